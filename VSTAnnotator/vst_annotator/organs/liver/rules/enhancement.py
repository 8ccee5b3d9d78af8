"""Whether a lesion takes up contrast, and how much."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from vst_annotator.case.case import Phase
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.core import lesion_core
from vst_annotator.measure.reference import reference_tissue
from vst_annotator.memo import memoised
from vst_annotator.organs.liver.anatomy.interior import interior
from vst_annotator.organs.liver.anatomy.phases import AlignedPhase, align_phases
from vst_annotator.organs.liver.rules.density import partial_volume_hu
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.rules import reads
from vst_annotator.packs.rules.answers import number, settings_of
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Term

ENHANCED = (Phase.ARTERIAL, Phase.PORTAL, Phase.DELAYED)
PART_PERCENTILE = 80  # A fifth of the core is enough: a necrotic mass enhances though its mean does not.
PART_ALLOWANCE_HU = 10  # For the noise in that fifth.
BRIGHT_PERCENTILE = 98
LEAST_SHIFT_MM = 2


@dataclass(frozen=True, eq=False)
class Rise:
    """The core in its brightest phase, less the unenhanced one."""

    hu: int
    by_voxel_hu: np.ndarray
    evidence: str


@reads("calcification", "composition")
def enhancement(
    subject: Subject, term: Term, *, enhancing_above_hu: float, inferred_from_hu: float
) -> Proposal:
    given = _given(subject)
    if Phase.UNENHANCED in given:
        return _against_unenhanced(subject, enhancing_above_hu)
    if subject.case.phase is None:
        raise NotAssessable("Needs the scan's phase to be stated.")
    if len(given) > 1 and len(usable := _usable(subject, ENHANCED)) > 1:
        means = [scan.core_hu for scan in usable.values()]
        if np.ptp(means) > enhancing_above_hu:
            return Proposal.measured("enhancing", f"It changes by {np.ptp(means):.0f} HU. {course(usable)}")
    return _inferred(subject, inferred_from_hu)


def measured_not_to_enhance(subject: Subject) -> bool:
    """Whether an unenhanced phase shows that it does not.

    For `composition`, which cannot ask for the term `enhancement`, as that may follow from it.
    """
    if "enhancement" not in subject.pack.terms:
        return False
    with suppress(NotAssessable):
        least_hu = settings_of(subject, "enhancement")["enhancing_above_hu"]
        return _against_unenhanced(subject, least_hu).value == "nonenhancing"
    return False


def _against_unenhanced(subject: Subject, enhancing_above_hu: float) -> Proposal:
    rise = _peak_rise(subject)
    if rise.hu > enhancing_above_hu:
        return Proposal.measured("enhancing", rise.evidence)
    part_hu = np.percentile(rise.by_voxel_hu, PART_PERCENTILE)
    if part_hu > enhancing_above_hu + PART_ALLOWANCE_HU:
        evidence = f"A fifth of it rises by {part_hu:.0f} HU or more. {rise.evidence}"
        return Proposal.measured("enhancing", evidence)
    return Proposal.measured("nonenhancing", rise.evidence)


def _inferred(subject: Subject, inferred_from_hu: float) -> Proposal:
    core_hu = round(lesion_core(subject.features.patch).hu)
    # Calcium is bright without any contrast, and the liver shows through a small lesion.
    if subject.proposal("calcification").value != "present":
        blend_hu = partial_volume_hu(subject)
        if core_hu - blend_hu >= inferred_from_hu:
            return _inferred_enhancing(f"the core measures {core_hu} HU")
        if not blend_hu and (part := _bright_part(subject, inferred_from_hu)):
            return _inferred_enhancing(part)
    if subject.proposal("composition").value == "cystic":
        return Proposal.measured(
            "nonenhancing", f"Inferred from one phase: the core is fluid, at {core_hu} HU."
        )
    raise NotAssessable(f"At {core_hu} HU, one phase cannot tell. Needs the unenhanced phase.")


def _bright_part(subject: Subject, inferred_from_hu: float) -> str:
    """Words for a part of the lesion that is too bright to be unenhanced, if there is one."""
    patch = subject.features.patch
    inside = interior(patch)
    part_hu = np.percentile(inside.core_values, PART_PERCENTILE)
    if part_hu >= inferred_from_hu + PART_ALLOWANCE_HU:
        return f"a fifth of the core is over {part_hu:.0f} HU"
    with suppress(NotAssessable):
        above_liver_hu = reference_tissue(patch).mean_hu + 2 * PART_ALLOWANCE_HU
        brightest_hu = np.percentile(inside.smooth[inside.window.mask], BRIGHT_PERCENTILE)
        if brightest_hu >= max(inferred_from_hu, above_liver_hu):
            tissue = subject.case.organ_type.reference_tissue
            return f"part of it outshines the {tissue}, at {brightest_hu:.0f} HU"
    return ""


def _inferred_enhancing(seen: str) -> Proposal:
    return Proposal.measured("enhancing", f"Inferred from one phase: {seen}, more than unenhanced tissue.")


@reads("enhancement.enhancing_above_hu")
def contrast_uptake(subject: Subject, term: Term, *, dense_from_hu: float) -> Proposal:
    rise = _peak_rise(subject)
    least = settings_of(subject, "enhancement")["enhancing_above_hu"]
    uptake = "dense" if rise.hu >= dense_from_hu else "moderate" if rise.hu > least else "minimal"
    return Proposal.measured(uptake, rise.evidence)


def peak_enhancement(subject: Subject, term: Term) -> Proposal:
    rise = _peak_rise(subject)
    return number(rise.hu, rise.evidence)


def aligned_phases(subject: Subject, *wanted: Phase) -> dict[Phase, AlignedPhase]:
    """Those of the wanted phases that were given and can be used, in the order of time; at least one."""
    require_given(subject, wanted)
    if not (usable := _usable(subject, wanted)):
        raise NotAssessable(
            next(str(reason) for phase, reason in _aligned(subject).items() if phase in wanted)
        )
    return usable


def require_given(subject: Subject, *choices: tuple[Phase, ...]) -> None:
    """Name all that is missing, before anything is measured."""
    missing = [" or ".join(phases) for phases in choices if not _given(subject) & set(phases)]
    if missing:
        raise NotAssessable(f"Needs the {' phase and the '.join(missing)} phase.")


def course(phases: dict[Phase, AlignedPhase]) -> str:
    """Such as "Unenhanced 40, arterial 120 HU; 10 mm of breathing allowed for."."""
    text = ", ".join(f"{phase} {scan.core_hu:.0f}" for phase, scan in phases.items())
    shift = max(scan.shift_mm for scan in phases.values())
    moved = f"; {shift:.0f} mm of breathing allowed for" if shift >= LEAST_SHIFT_MM else ""
    where = "" if all(scan.whole_core for scan in phases.values()) else " on the core's middle slices"
    return f"{text.capitalize()} HU{where}{moved}."


def _peak_rise(subject: Subject) -> Rise:
    require_given(subject, (Phase.UNENHANCED,), ENHANCED)
    unenhanced, enhanced = aligned_phases(subject, Phase.UNENHANCED), aligned_phases(subject, *ENHANCED)
    before, peak = unenhanced[Phase.UNENHANCED], max(enhanced.values(), key=lambda scan: scan.core_hu)
    rise_hu = round(peak.core_hu) - round(before.core_hu)
    evidence = f"The core changes by {rise_hu:+d} HU. {course(unenhanced | enhanced)}"
    return Rise(rise_hu, peak.core_values - before.core_values, evidence)


def _given(subject: Subject) -> set[Phase | None]:
    return {subject.case.phase, *subject.case.other_phases}


def _usable(subject: Subject, wanted: tuple[Phase, ...]) -> dict[Phase, AlignedPhase]:
    found = _aligned(subject)
    return {phase: scan for phase in wanted if isinstance(scan := found.get(phase), AlignedPhase)}


@memoised
def _aligned(subject: Subject) -> dict[Phase, AlignedPhase | str]:
    return align_phases(subject.features.patch)


@reads(optional=["enhancement"])
def not_ruled_out(subject: Subject) -> None:
    """A pattern is inferred from one phase, so it yields to what an unenhanced scan measures."""
    if Phase.UNENHANCED not in _given(subject) or "enhancement" not in subject.pack.terms:
        return
    if subject.proposal("enhancement").value == "nonenhancing":
        raise NotAssessable("Does not apply: the lesion does not enhance.")


RULES = (enhancement, contrast_uptake, peak_enhancement, not_ruled_out)
