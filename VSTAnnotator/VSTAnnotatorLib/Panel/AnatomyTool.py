"""Taking the liver and its vessels from the TotalSegmentator extension. It is shown only where that is."""

from slicer.i18n import tr as _

from vst_annotator.case.placement import place
from vst_annotator.errors import VSTError
from vst_annotator.organs.liver.roles import LIVER
from VSTAnnotatorLib import Desktop
from VSTAnnotatorLib.Desktop import TotalSegmentator
from VSTAnnotatorLib.Panel.Controller import Controller
from VSTAnnotatorLib.Panel.Section import Section
from VSTAnnotatorLib.Scene import Drawing, Segments


class AnatomyTool(Section):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        tip = _("Add the liver, gallbladder and vessels that you have not outlined yourself.")
        text = _("Liver and vessels by TotalSegmentator…")
        self.add(self.button("totalSegmentator", text, self._ask, controller.why.noEdit, tip=tip))

    def refresh(self) -> None:
        controller = self.controller
        isLiver = controller.hasReport and controller.reading.case and controller.case.organ_type == LIVER
        self.widget.visible = bool(isLiver) and TotalSegmentator.isInstalled()
        super().refresh()

    def _ask(self) -> None:
        text = _(
            "TotalSegmentator takes minutes, in which Slicer waits. It downloads its packages and models "
            "when first used, and sends its makers usage statistics unless you have turned that off."
        )
        self.controller.notice.ask(text, {_("Run it"): self._run, _("Not now"): lambda: None})

    def _run(self) -> None:
        controller, session = self.controller, self.controller.session
        try:
            with Desktop.waitCursor():
                found = TotalSegmentator.anatomyOf(controller.inputs.volume)
        except Exception as error:  # It raises many kinds, and some are its own.
            raise VSTError(_("TotalSegmentator failed. {error}").format(error=error)) from error
        if not (session and controller.session is session and session.isCurrent):
            raise VSTError(_("The case changed meanwhile, so nothing was added."))

        node, grid = controller.inputs.segmentation, controller.snapshot.worldGrid
        present = Segments.withRoles(node, LIVER)
        drawnByUser = {each.role for each in present if not each.automatic}
        shapes = [
            Drawing.Shape(
                f"{LIVER.title(each.role)} (TotalSegmentator)",
                place(each.region, each.grid, grid),
                each.role,
                automatic=True,
            )
            for each in found
            if each.role and each.role not in drawnByUser
        ]
        if not shapes:
            raise VSTError(_("TotalSegmentator found nothing that is not outlined already."))
        roles = {shape.role for shape in shapes}
        session.exchange([], shapes, dropped=[each.id for each in present if each.role in roles])
        controller.update()
