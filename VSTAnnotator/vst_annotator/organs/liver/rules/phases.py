"""The phases of a study, as the rules ask for them and word them."""

from vst_annotator.case.case import Phase
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.reference import reference_tissue
from vst_annotator.memo import memoised
from vst_annotator.organs.liver.anatomy.phases import AlignedPhase, align_phases
from vst_annotator.packs.subject import Subject

ENHANCED = (Phase.ARTERIAL, Phase.PORTAL, Phase.DELAYED)
LEAST_SHIFT_MM = 2


def given_phases(subject: Subject) -> set[Phase | None]:
    return {subject.case.phase, *subject.case.other_phases}


def require_given(subject: Subject, *choices: tuple[Phase, ...]) -> None:
    """Name all that is missing, before anything is measured."""
    missing = [" or ".join(phases) for phases in choices if not given_phases(subject) & set(phases)]
    if missing:
        raise NotAssessable(f"Needs the {' phase and the '.join(missing)} phase.")


def usable_phases(subject: Subject, *wanted: Phase) -> dict[Phase, AlignedPhase]:
    """Those of the wanted phases that were given and can be used, in the order asked for."""
    found = _aligned(subject) if given_phases(subject) & set(wanted) else {}
    return {phase: scan for phase in wanted if isinstance(scan := found.get(phase), AlignedPhase)}


def aligned_phases(subject: Subject, *wanted: Phase) -> dict[Phase, AlignedPhase]:
    """The same, but at least one."""
    require_given(subject, wanted)
    if not (usable := usable_phases(subject, *wanted)):
        raise NotAssessable(
            next(str(reason) for phase, reason in _aligned(subject).items() if phase in wanted)
        )
    return usable


def unenhanced_phase(subject: Subject) -> AlignedPhase | None:
    return usable_phases(subject, Phase.UNENHANCED).get(Phase.UNENHANCED)


def liver_hu(scan: AlignedPhase) -> float:
    if scan.liver_hu is None:
        raise NotAssessable(
            "There is no clear liver beside the lesion to compare it with. Give a liver mask."
        )
    return scan.liver_hu


def nearby_liver_hu(subject: Subject) -> float:
    """On the outlined scan. Without a mask, it is the liver with which the phases are compared."""
    try:
        return reference_tissue(subject.features.patch).mean_hu
    except NotAssessable:
        case = subject.case
        if not (case.phase and case.other_phases):
            raise
        if (found_hu := usable_phases(subject, case.phase)[case.phase].liver_hu) is None:
            raise
        return found_hu


def course(phases: dict[Phase, AlignedPhase]) -> str:
    """Such as "Unenhanced 40, arterial 120 HU; 10 mm of breathing allowed for."."""
    text = ", ".join(f"{phase} {scan.core_hu:.0f}" for phase, scan in phases.items())
    shift = max(scan.shift_mm for scan in phases.values())
    moved = f"; {shift:.0f} mm of breathing allowed for" if shift >= LEAST_SHIFT_MM else ""
    where = "" if all(scan.whole_core for scan in phases.values()) else " on the core's middle slices"
    return f"{text.capitalize()} HU{where}{moved}."


@memoised
def _aligned(subject: Subject) -> dict[Phase, AlignedPhase | str]:
    return align_phases(subject.features.patch)
