"""What is asked of a lesion with a fluid part: its wall, septa, level and debris."""

from vst_annotator.case.case import Phase
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.reference import reference_tissue
from vst_annotator.memo import memoised
from vst_annotator.organs.liver.anatomy import cysts
from vst_annotator.organs.liver.rules.contents import require_fluid
from vst_annotator.organs.liver.rules.phases import require_given
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.rules import reads
from vst_annotator.packs.rules.answers import presence, require_present, settings_of
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Term

LEAST_SEPTATE_DEPTH_MM = 3 * cysts.EDGE_MM - 1
MOST_TILT = 0.95  # The cosine between the image's columns and the direction of gravity.


@reads("composition", "wall.stands_out_hu")
def wall(subject: Subject, term: Term, *, thick_from_mm: float, stands_out_hu: float) -> Proposal:
    require_fluid(subject)
    found = _wall(subject)
    if not found.thickness_mm:
        return Proposal.measured("thin", "Too thin to see: no band lies between the fluid and the liver.")
    value = "thick" if found.thickness_mm >= thick_from_mm else "thin"
    return Proposal.measured(value, f"A band of about {found.thickness_mm:.0f} mm, at {found.hu:.0f} HU.")


@reads("wall", "wall.stands_out_hu", "enhancement", "enhancement.inferred_from_hu", "calcification")
def wall_enhancement(subject: Subject, term: Term) -> Proposal:
    subject.answer("wall")
    found = _wall(subject)
    if not found.thickness_mm:
        require_given(subject, (Phase.UNENHANCED,))
        if subject.answer("enhancement") != "nonenhancing":
            raise NotAssessable("The lesion enhances, and its wall is too thin to see.")
        return presence(False, "The lesion does not enhance, and no wall stands out.")
    liver_hu = reference_tissue(subject.features.patch).mean_hu
    if found.hu < max(liver_hu, settings_of(subject, "enhancement")["inferred_from_hu"]):
        raise NotAssessable(f"At {found.hu:.0f} HU in the wall, one phase cannot tell.")
    if subject.proposal("calcification").value == "present":
        raise NotAssessable(f"The wall's {found.hu:.0f} HU may be calcium.")
    if subject.proposal("enhancement").value == "nonenhancing":
        raise NotAssessable(f"The wall measures {found.hu:.0f} HU, but the lesion is not seen to enhance.")
    evidence = f"Inferred from one phase. The wall measures {found.hu:.0f} HU, and the liver {liver_hu:.0f}."
    return presence(True, evidence)


@reads("composition", "septa.stands_out_hu")
def septa(subject: Subject, term: Term, *, stands_out_hu: float, least_length_mm: float) -> Proposal:
    require_fluid(subject)
    if _widest(subject).depth_mm.max() < LEAST_SEPTATE_DEPTH_MM:
        raise NotAssessable(f"Under {2 * LEAST_SEPTATE_DEPTH_MM:g} mm, the edge's blur would hide a septum.")
    found = _septum(subject)
    if found is not None and found.length_mm >= least_length_mm:
        return presence(
            True, f"A streak of {found.length_mm:.0f} mm, {found.excess_hu:.0f} HU denser than the fluid."
        )
    if subject.answer("composition") != "cystic":
        raise NotAssessable("Septa cannot be told from the solid part.")
    return presence(
        False, f"No streak over {stands_out_hu:g} HU denser than the fluid. CT misses the finest."
    )


@reads("septa", "septa.stands_out_hu")
def septa_thickness(subject: Subject, term: Term, *, thick_from_mm: float) -> Proposal:
    thickness = round(_present_septum(subject).thickness_mm, 1)
    return Proposal.measured("thick" if thickness >= thick_from_mm else "thin", f"About {thickness:.1f} mm.")


@reads("septa", "septa.stands_out_hu")
def septa_extent(subject: Subject, term: Term) -> Proposal:
    if _present_septum(subject).complete:
        return Proposal.measured("complete", "The longest runs from wall to wall.")
    return Proposal.measured("incomplete", "The longest does not part the fluid.")


@reads("gas", "fat", "composition", "level.stands_out_hu", "attenuation.fat_below_hu")
def level(subject: Subject, term: Term, *, stands_out_hu: float) -> Proposal:
    if subject.proposal("gas").value != "present":
        require_fluid(subject)
    grid = subject.case.image.grid
    if abs(grid.steps_mm[1][1]) < MOST_TILT * grid.spacing_mm[1]:
        raise NotAssessable("Needs axial slices, on which a level is horizontal.")
    if (layers := _layers(subject)) is None:
        return presence(False, f"No horizontal step of {stands_out_hu:g} HU or more.")
    if layers[0] < settings_of(subject, "attenuation")["fat_below_hu"] and "present" not in (
        subject.proposal(name).value for name in ("gas", "fat")
    ):
        raise NotAssessable("The outline takes in fat or lung. Check the outline.")
    return presence(True, f"A horizontal step from {layers[0]:.0f} to {layers[1]:.0f} HU.")


@reads("level", "level.stands_out_hu", "attenuation.gas_below_hu")
def level_type(subject: Subject, term: Term) -> Proposal:
    require_present(subject, "level")
    if (layers := _layers(subject)) is None:
        raise NotAssessable("No level could be traced.")
    gas = layers[0] < settings_of(subject, "attenuation")["gas_below_hu"]
    return Proposal.measured("gas-fluid" if gas else "fluid-fluid", subject.proposal("level").evidence)


@reads("composition")
def debris(subject: Subject, term: Term) -> Proposal:
    require_fluid(subject)
    raise NotAssessable("Needs ultrasound or MR: CT seldom shows debris.")


def _widest(subject: Subject) -> cysts.CystSection:
    return cysts.sections(subject.features.patch)[0]


@memoised
def _wall(subject: Subject) -> cysts.Wall:
    stands_out_hu = settings_of(subject, "wall")["stands_out_hu"]
    return cysts.wall(_widest(subject), reference_tissue(subject.features.patch).mean_hu, stands_out_hu)


@memoised
def _septum(subject: Subject) -> cysts.Septum | None:
    stands_out_hu = settings_of(subject, "septa")["stands_out_hu"]
    found = (cysts.longest_septum(each, stands_out_hu) for each in cysts.sections(subject.features.patch))
    return max(filter(None, found), key=lambda septum: septum.length_mm, default=None)


def _present_septum(subject: Subject) -> cysts.Septum:
    require_present(subject, "septa")
    found = _septum(subject)
    if found is None:
        raise NotAssessable("No septum could be traced.")
    return found


@memoised
def _layers(subject: Subject) -> tuple[float, float] | None:
    return cysts.layers_hu(_widest(subject), settings_of(subject, "level")["stands_out_hu"])


RULES = (wall, wall_enhancement, septa, septa_thickness, septa_extent, level, level_type, debris)
