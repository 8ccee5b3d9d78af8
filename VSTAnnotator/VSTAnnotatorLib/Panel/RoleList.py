"""Each segment's role, which the user can change."""

from functools import partial

import qt
from slicer.i18n import tr as _

from vst_annotator.case.organ_type import OrganType
from vst_annotator.case.roles import named_organ
from vst_annotator.errors import VSTError
from vst_annotator.packs.storage import load_pack
from VSTAnnotatorLib import Widgets
from VSTAnnotatorLib.Panel.Controller import Controller
from VSTAnnotatorLib.Panel.Section import Section
from VSTAnnotatorLib.Scene import Segments


class RoleList(Section):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._shown: list[tuple[str, str, str | None]] = []
        self._organ: OrganType | None = None  # Whose roles the list offers.
        self._roles: tuple[str, ...] = ()
        self._packOrgan: tuple[str, OrganType | None] = ("", None)
        self.tree = Widgets.tree("roles", [_("Segment"), _("Role")], 5)
        self.tree.selectionMode = qt.QAbstractItemView.ExtendedSelection
        self.tree.connect("itemSelectionChanged()", self._showRole)
        self.role = Widgets.comboBox("role", lambda index: self.act(partial(self._setRole, index)))
        self.add(self.tree, Widgets.form((_("Role of the selected:"), self.role)))
        self.tree.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Fixed)
        self.tree.setFixedHeight(self.tree.minimumHeight)

    @property
    def areKnown(self) -> bool:
        return all(role for *_names, role in self._shown)

    def refresh(self) -> None:
        node = self.controller.inputs.segmentation
        self.widget.visible = bool(node)
        packOrgan = self._organOfPack()
        segments = Segments.withRoles(node, packOrgan) if node else []
        organ = packOrgan or named_organ(segments)
        shown = [(segment.id, segment.name, segment.role) for segment in segments]
        if (shown, organ) == (self._shown, self._organ):
            return
        if organ != self._organ:
            self._organ, self._roles = organ, organ.roles
            self.role.clear()
            self.role.addItems([organ.title(role) for role in organ.roles])
        same = [each[0] for each in shown] == [each[0] for each in self._shown]
        if not same:
            self.tree.clear()
        self._shown = shown
        for index, (_id, name, role) in enumerate(shown):
            item = self.tree.topLevelItem(index) if same else Widgets.addItem(self.tree.invisibleRootItem())
            Widgets.setCells(
                item,
                [name, organ.title(role) if role else _("Choose a role")],
                None if role else Widgets.AMBER,
                name,
            )
        if shown and not same:
            first = next((index for index, each in enumerate(shown) if not each[2]), 0)
            self.tree.setCurrentItem(self.tree.topLevelItem(first))
        self._showRole()

    def _organOfPack(self) -> OrganType | None:
        """The pack is read once, as the list is refreshed after every action."""
        pack = self.controller.inputs.pack
        if pack != self._packOrgan[0]:
            try:
                self._packOrgan = pack, load_pack(pack).organ
            except VSTError:  # Annotating with it will show the reason.
                self._packOrgan = pack, None
        return self._packOrgan[1]

    def _selected(self) -> list[tuple[str, str, str | None]]:
        return [self._shown[self.tree.indexOfTopLevelItem(item)] for item in self.tree.selectedItems()]

    def _showRole(self) -> None:
        roles = {role for *_names, role in self._selected()}
        self.role.enabled = bool(roles)
        self.role.toolTip = "" if roles else _("Select one or more segments above.")
        self.role.currentIndex = self._roles.index(role) if len(roles) == 1 and (role := roles.pop()) else -1

    def _setRole(self, index: int) -> None:
        for segmentId, *_rest in self._selected():
            Segments.setRole(self.controller.inputs.segmentation, segmentId, self._roles[index])
