"""Choosing the image, the segmentation, the pack and the phases."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from vst_annotator.case.case import Phase
from vst_annotator.errors import VSTError
from vst_annotator.packs.storage import builtin_packs, load_pack
from VSTAnnotatorLib import Widgets
from VSTAnnotatorLib.Panel import Dialogs
from VSTAnnotatorLib.Panel.Controller import Controller
from VSTAnnotatorLib.Panel.RoleList import RoleList
from VSTAnnotatorLib.Panel.Section import Section, collapsible
from VSTAnnotatorLib.Scene import Drawing, Pairing
from VSTAnnotatorLib.Scene.Inputs import IMAGES, SEGMENTATIONS, Inputs

# A mask file loads as a volume unless the user says otherwise.
MASKS = ("vtkMRMLLabelMapVolumeNode", *IMAGES)
PHASES = (None, *Phase)


class CaseSection(Section):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._refreshing = self._folded = False
        self._packs = list(builtin_packs())
        self.volume = Widgets.nodeBox("volume", IMAGES, _("Choose an image"))
        self.segmentation = Widgets.nodeBox("segmentation", (*SEGMENTATIONS, *MASKS), _("None"))
        self.others = {phase: Widgets.nodeBox(f"{phase}Volume", IMAGES, _("None")) for phase in Phase}
        for box in self.nodeBoxes:
            box.connect("currentNodeChanged(vtkMRMLNode*)", self._onNode)
        self.pack = Widgets.comboBox("pack", lambda index: self.act(partial(self._choosePack, index)))
        self.phase = Widgets.comboBox("phase", lambda index: self._change(phase=PHASES[index]))
        names = [_("Not stated"), _("Unenhanced"), _("Arterial"), _("Portal"), _("Delayed")]
        self.phase.addItems(names)
        self.phase.toolTip = _("While it is not stated, enhancement and steatosis are not assessed.")
        self.more = qt.QCheckBox(_("Further phases"))
        self.more.objectName = "morePhases"
        self.otherRows = Widgets.form(
            *((f"{name}:", box) for name, box in zip(names[1:], self.others.values(), strict=True))
        )
        self.otherRows.hide()
        self.more.connect("clicked(bool)", lambda on: self._change(**({} if on else {"otherPhases": {}})))
        self.split = qt.QCheckBox(_("Each island of a segment is a lesion"))
        self.split.objectName = "split"
        self.split.connect("clicked(bool)", lambda on: self._change(split=on))
        fields = Widgets.form(
            (_("Image:"), self.volume),
            (_("Segmentation:"), self.segmentation),
            (_("Pack:"), self.pack),
            (_("Phase:"), Widgets.row(self.phase, self.more)),
        )
        self.roles = RoleList(controller)
        self.box = collapsible(
            "caseBox", _("Case"), Widgets.column(fields, self.otherRows, self.roles.widget, self.split)
        )
        self.add(self.box)

    @property
    def nodeBoxes(self) -> list[slicer.qMRMLNodeComboBox]:
        return [self.volume, self.segmentation, *self.others.values()]

    def refresh(self) -> None:
        controller, inputs = self.controller, self.controller.inputs
        self._refreshing = True
        nodes = (inputs.volume, inputs.segmentation, *map(inputs.otherPhases.get, Phase))
        for box, node in zip(self.nodeBoxes, nodes, strict=True):
            if box.currentNode() is not node:
                box.setCurrentNode(node)
        self._refreshing = False
        for box in (self.volume, self.segmentation):
            box.enabled, box.toolTip = not controller.inWorklist, controller.why.inWorklist()
        if inputs.pack not in self._packs:
            self._packs.append(inputs.pack)
        if self.pack.count != len(self._packs) + 1:
            self.pack.clear()
            self.pack.addItems([*(Path(pack).name for pack in self._packs), _("From a folder…")])
        self.pack.currentIndex = self._packs.index(inputs.pack)
        self.phase.currentIndex = PHASES.index(inputs.phase)
        self.more.checked = self.otherRows.visible = self.more.checked or bool(inputs.otherPhases)
        self.split.checked, self.split.visible = inputs.split, bool(inputs.segmentation)
        summary = (
            [inputs.volume.GetName(), self.pack.currentText, self.phase.currentText]
            if controller.hasReport
            else []
        )
        self.box.text = Widgets.caption("  ·  ".join([_("Case"), *summary]))
        self.roles.refresh()
        folded = controller.hasReport and self.roles.areKnown
        if folded != self._folded:  # Only on a change, so that the user can open it.
            self.box.collapsed = self._folded = folded

    def _onNode(self) -> None:
        if not self._refreshing:
            others = {phase: node for phase, box in self.others.items() if (node := box.currentNode())}
            nodes = {"volume": self.volume.currentNode(), "segmentation": self.segmentation.currentNode()}
            if replace(self.controller.inputs, otherPhases=others, **nodes) != self.controller.inputs:
                self._change(otherPhases=others, **nodes)

    def _change(self, **fields: Any) -> None:
        self.act(lambda: self._choose(replace(self.controller.inputs, **fields)))

    def _choose(self, inputs: Inputs) -> None:
        before = self.controller.inputs.volume
        if before and inputs.volume and inputs.volume is not before:  # The outlines were the other image's.
            inputs = replace(inputs, segmentation=Pairing.pairOf(inputs.volume)[1])
        if (mask := inputs.segmentation) and mask.GetClassName() in MASKS:
            if mask is inputs.volume:
                raise VSTError(_("That is the image itself. Choose its segmentation or its mask."))
            inputs = replace(inputs, segmentation=Drawing.segmentationFrom(mask))
            self.controller.notice.tell(_("The mask was copied into a segmentation."))
        self.controller.choose(inputs)

    def _choosePack(self, index: int) -> None:
        pack = self._packs[index] if index < len(self._packs) else Dialogs.openFolder(self.widget, _("Pack"))
        if pack:
            self.controller.notice.tell(load_pack(pack).manifest.summary)
            self.controller.choose(replace(self.controller.inputs, pack=str(pack)))
