"""Whether a lesion takes up contrast, and how much."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from vst_annotator.case.case import Phase
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.core import lesion_core
from vst_annotator.organs.liver.anatomy.interior import interior
from vst_annotator.organs.liver.anatomy.phases import NODULE_MM, AlignedPhase
from vst_annotator.organs.liver.rules.phases import (
    ENHANCED,
    aligned_phases,
    course,
    given_phases,
    nearby_liver_hu,
    require_given,
    usable_phases,
)
from vst_annotator.organs.liver.rules.rim import clearest_rim, is_maybe_calcium, nodule_words, rim_words
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.rules import reads
from vst_annotator.packs.rules.answers import number, settings_of
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Term

BRIGHT_PERCENTILE = 98
LEAST_PART_SHARE = 0.2  # Of the core: a necrotic mass enhances though its mean does not.
NOISE_ALLOWANCE_HU = 10


@dataclass(frozen=True, eq=False)
class Rise:
    """The core in its brightest phase, less the unenhanced one."""

    hu: int
    by_voxel_hu: np.ndarray
    peak: AlignedPhase
    evidence: str


@reads("calcification", "composition", optional=["wall"])
def enhancement(
    subject: Subject, term: Term, *, enhancing_above_hu: float, inferred_from_hu: float
) -> Proposal:
    given = given_phases(subject)
    if Phase.UNENHANCED in given:
        return _against_unenhanced(subject, enhancing_above_hu)
    if subject.case.phase is None:
        raise NotAssessable("Needs the scan's phase to be stated.")
    if len(given) > 1 and len(usable := usable_phases(subject, *ENHANCED)) > 1:
        change_hu = np.ptp([scan.core_hu for scan in usable.values()])
        if change_hu > enhancing_above_hu:
            return Proposal.measured("enhancing", f"It changes by {change_hu:.0f} HU. {course(usable)}")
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
    rising = rise.by_voxel_hu > enhancing_above_hu + NOISE_ALLOWANCE_HU
    if rising.mean() > LEAST_PART_SHARE or rise.peak.widest_mm(rising) >= NODULE_MM:
        part = f"{rising.mean():.0%} of it rises by {np.median(rise.by_voxel_hu[rising]):.0f} HU."
        return Proposal.measured("enhancing", f"{part} {rise.evidence}")
    if border := _bright_border(subject):
        return Proposal.measured("enhancing", f"{border} {rise.evidence}")
    return Proposal.measured("nonenhancing", rise.evidence)


def _inferred(subject: Subject, inferred_from_hu: float) -> Proposal:
    """Without a rise to measure, only what outshines the enhanced liver is seen to enhance."""
    core_hu = round(lesion_core(subject.features.patch).hu)
    if not is_maybe_calcium(subject) and (
        seen := _bright_part(subject, inferred_from_hu) or _bright_border(subject)
    ):
        return Proposal.measured("enhancing", f"Inferred from one phase. {seen}")
    if _is_plain_fluid(subject, inferred_from_hu):
        return Proposal.measured(
            "nonenhancing", f"Inferred from one phase. The core is fluid, at {core_hu} HU."
        )
    raise NotAssessable(f"At {core_hu} HU, one phase cannot tell. Needs the unenhanced phase.")


def _is_plain_fluid(subject: Subject, inferred_from_hu: float) -> bool:
    """Fluid cannot have risen, but a wall or a nodule may have."""
    has_wall = "wall" in subject.pack.terms and subject.proposal("wall").value == "thick"
    brightest_hu = np.percentile(interior(subject.features.patch).core_values, BRIGHT_PERCENTILE)
    return (
        subject.proposal("composition").value == "cystic" and not has_wall and brightest_hu < inferred_from_hu
    )


def _bright_part(subject: Subject, inferred_from_hu: float) -> str:
    """Words for the core, or a part of it, that is brighter than the liver and than unenhanced tissue."""
    patch = subject.features.patch
    try:
        liver_hu = round(nearby_liver_hu(subject))
    except NotAssessable:
        return ""
    core_hu = round(lesion_core(patch).hu)
    least_hu = max(inferred_from_hu, liver_hu + NOISE_ALLOWANCE_HU)
    if core_hu > least_hu:
        return f"The core measures {core_hu} HU, and the liver {liver_hu}."
    part_hu = np.percentile(interior(patch).core_values, BRIGHT_PERCENTILE)
    if part_hu > least_hu + 2 * NOISE_ALLOWANCE_HU:
        return f"Part of the core is over {part_hu:.0f} HU, and the liver measures {liver_hu}."
    return ""


def _bright_border(subject: Subject) -> str:
    return rim_words(*seen) if (seen := clearest_rim(subject)) else nodule_words(subject)


@reads("enhancement", "enhancement.enhancing_above_hu")
def contrast_uptake(subject: Subject, term: Term, *, dense_from_hu: float) -> Proposal:
    rise = _peak_rise(subject)
    if rise.hu > settings_of(subject, "enhancement")["enhancing_above_hu"]:
        return Proposal.measured("dense" if rise.hu >= dense_from_hu else "moderate", rise.evidence)
    if (whole := subject.proposal("enhancement")).value == "enhancing" and term.allows("heterogeneous"):
        return Proposal.measured("heterogeneous", whole.evidence)  # Only a part of it enhances.
    return Proposal.measured("minimal", rise.evidence)


def peak_enhancement(subject: Subject, term: Term) -> Proposal:
    rise = _peak_rise(subject)
    return number(rise.hu, rise.evidence)


def _peak_rise(subject: Subject) -> Rise:
    require_given(subject, (Phase.UNENHANCED,), ENHANCED)
    unenhanced, enhanced = aligned_phases(subject, Phase.UNENHANCED), aligned_phases(subject, *ENHANCED)
    before, peak = unenhanced[Phase.UNENHANCED], max(enhanced.values(), key=lambda scan: scan.core_hu)
    rise_hu = round(peak.core_hu) - round(before.core_hu)
    evidence = f"The core changes by {rise_hu:+d} HU. {course(unenhanced | enhanced)}"
    return Rise(rise_hu, peak.core_values - before.core_values, peak, evidence)


@reads(optional=["enhancement"])
def not_ruled_out(subject: Subject) -> None:
    """A check for a pack whose pattern is a model's, which yields to what an unenhanced scan measures."""
    if Phase.UNENHANCED not in given_phases(subject) or "enhancement" not in subject.pack.terms:
        return
    if subject.proposal("enhancement").value == "nonenhancing":
        raise NotAssessable("Does not apply: the lesion does not enhance.")


RULES = (enhancement, contrast_uptake, peak_enhancement, not_ruled_out)
