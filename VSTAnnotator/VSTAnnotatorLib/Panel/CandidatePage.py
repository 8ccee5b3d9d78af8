"""A candidate of the search, shown in place of the tabs until the reader adds or dismisses it."""

from slicer.i18n import tr as _

from VSTAnnotatorLib import Widgets
from VSTAnnotatorLib.Panel.Controller import Controller
from VSTAnnotatorLib.Panel.Section import Section
from VSTAnnotatorLib.Scene import Drawing


class CandidatePage(Section):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.text = Widgets.label()
        self.text.objectName = "candidateText"
        why = controller.why
        add = self.button("addCandidate", _("Add as a lesion"), self._add, why.noEdit, key="Y")
        dismiss = self.button("dismissCandidate", _("Dismiss"), self._dismiss, why.noDecision, key="D")
        # A reader presses A from lesion to lesion, and must not add a false candidate in passing.
        skip = self.button("skipCandidate", _("Leave open"), controller.selectNextOpen, key="A")
        self.add(self.text, Widgets.row(add, dismiss, skip))
        self.widget.layout().addStretch(1)

    def refresh(self) -> None:
        candidate = self.controller.candidate
        self.widget.visible = bool(candidate)
        if candidate:
            self.text.text = _(
                "The search found a possible lesion of {size:.0f} mm, shown in turquoise. It is not counted "
                "unless you add it. Until you add or dismiss it, the report says that it is open."
            ).format(size=candidate.measurements.long_axis_mm or 0)
        super().refresh()

    def _add(self) -> None:
        controller = self.controller
        if candidate := controller.candidate:
            shape = Drawing.oneLesion(controller.nextLesionName, candidate.outline.region(), automatic=True)
            controller.exchange([], [shape])

    def _dismiss(self) -> None:
        controller = self.controller
        if candidate := controller.candidate:
            controller.reading.dismiss_candidate(candidate.id)
            controller.selectNextOpen()
