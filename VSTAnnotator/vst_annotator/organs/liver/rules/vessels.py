"""The calibre and lumen of the liver's vessels, as far as they were outlined."""

from vst_annotator.case.case import Phase
from vst_annotator.case.geometry import Region
from vst_annotator.errors import NotAssessable
from vst_annotator.organs.liver.anatomy import vessels
from vst_annotator.organs.liver.anatomy.parenchyma import parenchyma
from vst_annotator.organs.liver.roles import Role
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.rules import reads
from vst_annotator.packs.rules.answers import change, number, presence, require_phase
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Term

HEPATIC_VEINS = (Role.RIGHT_HEPATIC_VEIN, Role.MIDDLE_HEPATIC_VEIN, Role.LEFT_HEPATIC_VEIN)


def diameter(subject: Subject, term: Term, *, vessel: str) -> Proposal:
    width = _diameter_mm(subject, vessel)
    return number(
        width, f"The short axis of the outlined vessel, along its widest {vessels.SUSTAINED_MM:g} mm.", 1
    )


def calibre(subject: Subject, term: Term, *, vessel: str, least_mm: float, most_mm: float) -> Proposal:
    width = round(_diameter_mm(subject, vessel), 1)
    return change(
        width, least_mm, most_mm, f"{width:.1f} mm as outlined; normal is {least_mm:g} to {most_mm:g} mm."
    )


def lumen(
    subject: Subject,
    term: Term,
    *,
    vessel: str,
    opacified_above_liver_hu: float,
    defect_below_liver_hu: float,
    least_defect_mm3: float,
) -> Proposal:
    """A vessel that is dark throughout may only be waiting for the contrast, so "occluded" is a reader's."""
    region = _outline(subject, vessel)
    require_phase(subject, Phase.ARTERIAL if vessel == Role.HEPATIC_ARTERY else Phase.PORTAL)
    liver_hu = parenchyma(subject.case).median_hu
    found = vessels.lumen(subject.case, region, liver_hu - defect_below_liver_hu)
    if found.bright_hu < liver_hu + opacified_above_liver_hu:
        raise NotAssessable(
            f"At {found.median_hu:.0f} HU it is not opacified: thrombus, or the scan's timing."
        )
    if found.defect_mm3 >= least_defect_mm3:
        evidence = f"A filling defect of {found.defect_mm3 / 1000:.1f} mL at {found.defect_hu:.0f} HU"
        return Proposal.measured("partly occluded", f"{evidence}, in a lumen of {found.bright_hu:.0f} HU.")
    return Proposal.measured("patent", f"The outlined part fills evenly, to {found.median_hu:.0f} HU.")


@reads("{vessel}_lumen", "{vessel}_calibre")
def cavernous_transformation(subject: Subject, term: Term, *, vessel: str) -> Proposal:
    if subject.answer(f"{vessel}_lumen") == "patent" and subject.answer(f"{vessel}_calibre") != "decreased":
        return presence(False, "The vein is patent and not narrowed.")
    raise NotAssessable("Needs a reader to look for collaterals around the narrowed vein.")


def _outline(subject: Subject, vessel: str) -> Region:
    anatomy = subject.case.anatomy
    roles = [role for role in anatomy if role == vessel]
    if not roles and vessel == Role.HEPATIC_VEIN and all(role in anatomy for role in HEPATIC_VEINS):
        roles = list(HEPATIC_VEINS)
    region = Region.union(*(anatomy[role] for role in roles))
    if not region.count:
        raise NotAssessable(f"Needs a mask of the {vessel.replace('_', ' ')}.")
    return region


def _diameter_mm(subject: Subject, vessel: str) -> float:
    return vessels.diameter_mm(_outline(subject, vessel), subject.case.image.grid)


RULES = (diameter, calibre, lumen, cavernous_transformation)
