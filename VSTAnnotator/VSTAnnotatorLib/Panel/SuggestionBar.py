"""A refined outline. It enters the user's segmentation only when the reader accepts it."""

from dataclasses import dataclass

import numpy as np
import slicer
from slicer.i18n import tr as _

from vst_annotator.case.case import Lesion
from vst_annotator.case.geometry import Region
from VSTAnnotatorLib import Desktop, Widgets
from VSTAnnotatorLib.Panel.Controller import Controller
from VSTAnnotatorLib.Panel.Section import Section
from VSTAnnotatorLib.Scene import Drawing, Surfaces, Views


@dataclass(frozen=True, eq=False)
class Suggestion:
    name: str
    region: Region
    replaces: Lesion | None = None


class SuggestionBar(Section):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._waiting: Suggestion | None = None
        self._about: object = None
        self._preview: slicer.vtkMRMLModelNode | None = None
        self.text = Widgets.label()
        self.text.objectName = "suggestion"
        self.accept = self.button("acceptSuggestion", "", self._accept, controller.why.locked)
        dismiss = self.button("dismissSuggestion", _("Dismiss"), lambda: self.offer(None))
        self.add(self.text, Widgets.row(self.accept, dismiss))

    def offer(self, suggestion: Suggestion | None) -> None:
        self._waiting, self._about = suggestion, self._subject()
        if suggestion:
            image, count = self.controller.case.image, suggestion.region.count
            flat = image.picture or not image.calibrated
            millilitres = count * image.grid.voxel_volume_mm3 / 1000
            size = _("{count} pixels").format(count=count) if flat else f"{millilitres:.2f} ml"
            self.text.text = _("The turquoise outline, of {size}, is suggested.").format(size=size)
            self.accept.text = _("Replace the outline") if suggestion.replaces else _("Add as a lesion")
        self._show()

    def refresh(self) -> None:
        if self._waiting and self._about != self._subject():
            self.offer(None)
        elif self._waiting and bool(self._preview) != self._isInView:
            self._show()
        self.widget.visible = bool(self._waiting)
        super().refresh()

    def _subject(self) -> object:
        """A suggestion lies on one image's grid, and lapses with it."""
        return self.controller.hasReport and (self.controller.session, self.controller.report.grid)

    @property
    def _isInView(self) -> bool:
        controller = self.controller
        return controller.entered and controller.isCurrent and not controller.why.notInView()

    def _show(self) -> None:
        Drawing.remove(self._preview)
        self._preview = None
        if self._waiting and self._isInView:
            region, grid = self._waiting.region, self.controller.snapshot.worldGrid
            self._preview = Surfaces.addPreview(Desktop.scene(), region, grid)
            size_mm = np.multiply(region.voxels.shape, grid.spacing_mm).max()
            Views.zoom(Desktop.scene(), Views.fieldAround(size_mm, grid))
            Views.centre(Desktop.scene(), grid.to_world(region.centroid))

    def _accept(self) -> None:
        chosen, controller = self._waiting, self.controller
        if not chosen:
            return
        overlaps = any(lesion.region.overlap(chosen.region) for lesion in controller.case.lesions)
        if overlaps and not chosen.replaces:
            controller.notice.tell(_("The new outline overlaps another lesion. Merge them if they are one."))
        replaced = [chosen.replaces] if chosen.replaces else []
        controller.exchange(replaced, [Drawing.oneLesion(chosen.name, chosen.region, automatic=True)])
        self.offer(None)
