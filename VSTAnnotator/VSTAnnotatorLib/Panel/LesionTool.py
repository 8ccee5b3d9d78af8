"""Adding lesions with one click or one drag in a slice view."""

from collections import deque
from functools import partial

import numpy as np
import slicer
from slicer.i18n import tr as _

from vst_annotator.case.case import Lesion
from vst_annotator.case.geometry import Region, covered
from vst_annotator.errors import VSTError
from vst_annotator.packs.prompting import PromptedOutline, outline_lesion
from VSTAnnotatorLib import Desktop
from VSTAnnotatorLib.Desktop.Strokes import Strokes
from VSTAnnotatorLib.Panel.Controller import Controller
from VSTAnnotatorLib.Panel.Section import Section
from VSTAnnotatorLib.Scene import Drawing, Views
from VSTAnnotatorLib.Scene.Outliner import promptOf


class LesionTool(Section):
    """It stays on from one lesion to the next, as a viewer's calliper does."""

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._strokes = Strokes(self._onStroke)
        self._waiting: deque[np.ndarray] = deque()  # A reader is quicker than the lesion before is computed.
        tip = _("Click a lesion in a slice view, or drag along its long axis. Press again to stop.")
        self.toggle = self.button(
            "addLesions", _("Add lesions"), self._toggle, self._whyNot, tip=tip, key="L"
        )
        self.toggle.checkable = True
        self.add(self.toggle)

    def refresh(self) -> None:
        controller = self.controller
        if not (controller.entered and controller.session) or self._whyNot():
            controller.addingLesions = False
        self.toggle.checked = controller.addingLesions
        if controller.addingLesions:
            self._strokes.listen()
        else:
            self._strokes.stop()
        if not controller.session:
            self._waiting.clear()
        super().refresh()
        if self._waiting and controller.isCurrent and not controller.sideJob.running:
            controller.attempt(partial(self._use, self._waiting.popleft()))

    def _toggle(self) -> None:
        controller = self.controller
        if controller.addingLesions:
            controller.addingLesions = False
            return
        if not controller.session:
            controller.annotate()
        if controller.inputs.segmentation:
            controller.startAddingLesions()

    def _onStroke(self, view: slicer.vtkMRMLSliceNode, points: np.ndarray) -> None:
        def take() -> None:
            shown = Desktop.scene().GetNodeByID(Views.layersOf(view).GetBackgroundVolumeID() or "")
            if shown is not self.controller.inputs.volume:
                text = _('Outlines lie on "{name}". Point the lesion out in a view of that image.')
                raise VSTError(text.format(name=self.controller.inputs.volume.GetName()))
            self._waiting.append(points)

        self.act(take)

    def _use(self, inWorld: np.ndarray) -> None:
        controller = self.controller
        points = controller.snapshot.motion.inverse.ofPoints(inWorld)
        known = self._lesionAt(points.mean(axis=0))
        if known and len(points) == 1:
            controller.select(known.id)
            return
        # An axis is the reader's own measurement, and so needs a name.
        if reason := controller.why.noEdit() or (controller.why.noDecision() if len(points) == 2 else ""):
            raise VSTError(reason)
        if known:
            controller.select(known.id, moveViews=False)
            controller.reading.measure(known.id, "long", points)
            return
        work = partial(outline_lesion, controller.case, promptOf(points), controller.snapshot.pack)
        controller.sideJob.run(_("Outlining"), work, partial(addLesion, controller))

    def _lesionAt(self, point: np.ndarray) -> Lesion | None:
        case = self.controller.case
        index = case.image.grid.to_index(point)
        return next((lesion for lesion in case.lesions if lesion.region.contains(index).any()), None)

    def _whyNot(self) -> str:
        controller = self.controller
        if not controller.session:
            return controller.why.noImage()
        if controller.hasReport and controller.report.signature:
            return controller.why.locked()
        return "" if controller.inputs.segmentation else _("There is no segmentation to change.")


def addLesion(controller: Controller, outline: PromptedOutline) -> None:
    """Draw the outline into the segmentation, without what belongs to other lesions, and show its terms."""
    taken = covered((lesion.region for lesion in controller.case.lesions), outline.region.box)
    region = Region.of(outline.region.voxels & ~taken, outline.region.start)
    if region.count < outline.region.count / 2:  # What is left is only that lesion's rim.
        raise VSTError(_("That lesion is outlined already."))

    def show() -> None:
        controller.select(controller.lesionId, moveViews=False)  # The reader is looking at it.
        middle = np.mean(outline.prompt.positions_mm, axis=0)
        Views.passThrough(Desktop.scene(), controller.snapshot.motion.ofPoints(middle))
        controller.reading.record_prompt(controller.lesion.id, outline)
        if outline.doubts:
            controller.notice.warn(" ".join([*outline.doubts, _("U takes it back, and E corrects it.")]))

    controller.exchange([], [Drawing.oneLesion(controller.nextLesionName, region, automatic=True)], show)
