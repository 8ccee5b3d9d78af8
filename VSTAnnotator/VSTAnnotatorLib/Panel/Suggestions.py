"""Outlines that the engine suggests. They enter the user's segmentation only when the reader accepts them."""

from collections.abc import Sequence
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
    note: str = ""
    replaces: Lesion | None = None


class Suggestions(Section):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._waiting: list[Suggestion] = []
        self._about: object = None
        self._preview: slicer.vtkMRMLModelNode | None = None
        self.tree = Widgets.tree("suggestions", [_("Suggested outline"), _("Size"), ""], 1)
        self.tree.connect("itemSelectionChanged()", self._show)
        self.accept = self.button(
            "acceptSuggestion", _("Add as a lesion"), self._accept, controller.why.locked
        )
        dismiss = self.button("dismissSuggestion", _("Dismiss"), self._remove)
        dismissAll = self.button("dismissSuggestions", _("Dismiss all"), lambda: self.offer([]))
        self.add(self.tree, stretch=1)
        self.add(Widgets.row(self.accept, dismiss, dismissAll))

    def offer(self, suggestions: Sequence[Suggestion], current: int = 0) -> None:
        self._waiting, self._about = [], self._subject()
        self.tree.clear()
        self._waiting = list(suggestions)
        for each in suggestions:
            image = self.controller.case.image
            millilitres = each.region.count * image.grid.voxel_volume_mm3 / 1000
            flat = image.picture or not image.calibrated
            size = _("{count} pixels").format(count=each.region.count) if flat else f"{millilitres:.2f} ml"
            Widgets.addItem(self.tree.invisibleRootItem(), [each.name, size, each.note])
        if suggestions:
            self.tree.setCurrentItem(self.tree.topLevelItem(min(current, len(suggestions) - 1)))
        else:
            self._show()

    def refresh(self) -> None:
        if self._waiting and self._about != self._subject():
            self.offer([])
        elif self._waiting and bool(self._preview) != self._isInView:
            self._show()
        self.widget.visible = bool(self._waiting)
        super().refresh()

    def _subject(self) -> object:
        """Suggestions lie on one image's grid, and lapse with it."""
        return self.controller.hasReport and (self.controller.session, self.controller.report.grid)

    @property
    def _isInView(self) -> bool:
        controller = self.controller
        return controller.entered and controller.isCurrent and not controller.why.notInView()

    @property
    def _index(self) -> int:
        return self.tree.indexOfTopLevelItem(self.tree.currentItem())

    def _show(self) -> None:
        Drawing.remove(self._preview)
        self._preview = None
        if self._waiting and self._index >= 0 and self._isInView:
            chosen, grid = self._waiting[self._index], self.controller.snapshot.worldGrid
            self._preview = Surfaces.addPreview(Desktop.scene(), chosen.region, grid)
            size_mm = np.multiply(chosen.region.voxels.shape, grid.spacing_mm).max()
            Views.zoom(Desktop.scene(), Views.fieldAround(size_mm, grid))
            Views.centre(Desktop.scene(), grid.to_world(chosen.region.centroid))
            self.accept.text = _("Replace the outline") if chosen.replaces else _("Add as a lesion")

    def _accept(self) -> None:
        chosen, controller = self._waiting[self._index], self.controller
        if not chosen.replaces and any(
            lesion.region.overlap(chosen.region) for lesion in controller.case.lesions
        ):
            controller.notice.tell(_("The new outline overlaps another lesion. Merge them if they are one."))
        controller.exchange(
            [chosen.replaces] if chosen.replaces else [], [Drawing.oneLesion(chosen.name, chosen.region)]
        )
        self._remove()

    def _remove(self) -> None:
        index = self._index
        self.offer(self._waiting[:index] + self._waiting[index + 1 :], index)
