"""Whether a lesion takes up contrast, and how much."""

import numpy as np

from vst_annotator.case.case import Phase
from vst_annotator.errors import NotAssessable
from vst_annotator.measure import ranks
from vst_annotator.measure.memo import memoised
from vst_annotator.organs.liver.anatomy.interior import interior
from vst_annotator.organs.liver.anatomy.phases import PhaseReading, liver_shifts, read_phases
from vst_annotator.organs.liver.rules.density import partial_volume_hu
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.rules.answers import number, settings_of
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Term

ENHANCED = (Phase.ARTERIAL, Phase.PORTAL, Phase.DELAYED)
PART_PERCENTILE = 80  # A fifth of the core is enough: a necrotic mass enhances though its mean does not.
PART_ALLOWANCE_HU = 10  # For the noise in that fifth.
BRIGHT_PERCENTILE = 98
LEAST_SHIFT_MM = 2


def enhancement(
    subject: Subject, term: Term, *, enhancing_above_hu: float, inferred_from_hu: float
) -> Proposal:
    given = _given(subject)
    if Phase.UNENHANCED in given:
        rise, evidence = _peak_rise(subject)
        if round(float(rise.mean())) > enhancing_above_hu:
            return Proposal.measured("enhancing", evidence)
        if (part := ranks.percentile(rise, PART_PERCENTILE)) > enhancing_above_hu + PART_ALLOWANCE_HU:
            return Proposal.measured("enhancing", f"A fifth of it rises by {part:.0f} HU or more. {evidence}")
        return Proposal.measured("nonenhancing", evidence)
    if subject.case.phase is None:
        raise NotAssessable("Needs the scan's phase to be stated.")
    if len(given) > 1 and len(usable := _usable(subject, ENHANCED)) > 1:
        means = [reading.mean_hu for reading in usable.values()]
        if np.ptp(means) > enhancing_above_hu:
            return Proposal.measured("enhancing", f"It changes by {np.ptp(means):.0f} HU. {course(usable)}")
    return _inferred(subject, inferred_from_hu)


def _inferred(subject: Subject, inferred_from_hu: float) -> Proposal:
    patch = subject.features.patch
    inside = interior(patch)
    # The liver shows through a small lesion, and calcium is bright without any contrast.
    calcified = subject.proposal("calcification").value == "present"
    median = ranks.median(inside.raw[inside.core] if calcified else inside.core_hu)
    blend_hu = partial_volume_hu(subject)
    if not calcified and median - blend_hu >= inferred_from_hu:
        return _inferred_enhancing(f"its inner part has a median of {median:.0f} HU")
    if not calcified and not blend_hu:
        if (
            part := ranks.percentile(inside.core_hu, PART_PERCENTILE)
        ) >= inferred_from_hu + PART_ALLOWANCE_HU:
            return _inferred_enhancing(f"a fifth of the core is over {part:.0f} HU")
        subject.features.compute(["contrast"])
        liver_hu = subject.features.values.get("contrast_liver_hu", np.inf)
        brightest = ranks.percentile(inside.smooth[inside.window.mask], BRIGHT_PERCENTILE)
        if brightest >= max(inferred_from_hu, liver_hu + 2 * PART_ALLOWANCE_HU):
            return _inferred_enhancing(f"part of it outshines the liver, at {brightest:.0f} HU")
    if subject.proposal("composition").value == "cystic":
        return Proposal.measured(
            "nonenhancing", f"Inferred from one phase: the core is fluid, at {median:.0f} HU."
        )
    raise NotAssessable(f"At {median:.0f} HU, one phase cannot tell. Needs the unenhanced phase.")


def _inferred_enhancing(seen: str) -> Proposal:
    return Proposal.measured("enhancing", f"Inferred from one phase: {seen}, more than unenhanced tissue.")


def contrast_uptake(subject: Subject, term: Term, *, dense_from_hu: float) -> Proposal:
    rise, evidence = _peak_rise(subject)
    mean = round(float(rise.mean()))
    least = settings_of(subject, "enhancement")["enhancing_above_hu"]
    return Proposal.measured(
        "dense" if mean >= dense_from_hu else "moderate" if mean > least else "minimal", evidence
    )


def peak_enhancement(subject: Subject, term: Term) -> Proposal:
    rise, evidence = _peak_rise(subject)
    return number(float(rise.mean()), evidence)


def readings(subject: Subject, *wanted: Phase) -> dict[Phase, PhaseReading]:
    """Those of the wanted phases that were given and can be used, in the order of time; at least one."""
    require_given(subject, wanted)
    if not (usable := _usable(subject, wanted)):
        raise NotAssessable(next(str(reason) for phase, reason in _read(subject).items() if phase in wanted))
    return usable


def require_given(subject: Subject, *choices: tuple[Phase, ...]) -> None:
    """Name all that is missing, before anything is measured."""
    missing = [" or ".join(phases) for phases in choices if not _given(subject) & set(phases)]
    if missing:
        raise NotAssessable(f"Needs the {' phase and the '.join(missing)} phase.")


def course(phases: dict[Phase, PhaseReading]) -> str:
    """Such as "Unenhanced 40, arterial 120 HU; 10 mm of breathing allowed for."."""
    text = ", ".join(f"{phase} {reading.mean_hu:.0f}" for phase, reading in phases.items())
    shift = max(reading.shift_mm for reading in phases.values())
    moved = f"; {shift:.0f} mm of breathing allowed for" if shift >= LEAST_SHIFT_MM else ""
    return f"{text.capitalize()} HU{moved}."


def _peak_rise(subject: Subject) -> tuple[np.ndarray, str]:
    require_given(subject, (Phase.UNENHANCED,), ENHANCED)
    before, after = readings(subject, Phase.UNENHANCED), readings(subject, *ENHANCED)
    rise = max(after.values(), key=lambda reading: reading.mean_hu).core_hu - before[Phase.UNENHANCED].core_hu
    return rise, f"The core changes by {round(float(rise.mean())):+d} HU. {course(before | after)}"


def _given(subject: Subject) -> set[Phase | None]:
    return {subject.case.phase, *subject.case.other_phases}


def _usable(subject: Subject, wanted: tuple[Phase, ...]) -> dict[Phase, PhaseReading]:
    found = _read(subject)
    return {phase: reading for phase in wanted if isinstance(reading := found.get(phase), PhaseReading)}


@memoised
def _read(subject: Subject) -> dict[Phase, PhaseReading | str]:
    return read_phases(subject.features.patch, liver_shifts(subject.case))


def not_ruled_out(subject: Subject) -> None:
    """A pattern is inferred from one phase, so it yields to what an unenhanced scan measures."""
    if Phase.UNENHANCED in _given(subject) and subject.proposal("enhancement").value == "nonenhancing":
        raise NotAssessable("Does not apply: the lesion does not enhance.")


RULES = (enhancement, contrast_uptake, peak_enhancement, not_ruled_out)
