"""The liver's attenuation, uniformity and contour."""

import numpy as np

from vst_annotator.case.case import Phase, require_organ
from vst_annotator.errors import NotAssessable
from vst_annotator.organs.liver.anatomy.nodularity import surface_roughness_mm
from vst_annotator.organs.liver.anatomy.parenchyma import Parenchyma, parenchyma, parenchyma_in
from vst_annotator.organs.liver.rules.phases import given_phases, require_given
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.rules import reads
from vst_annotator.packs.rules.answers import change, following, number, require_phase
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Term

DENSITY_PHASES = (Phase.UNENHANCED, Phase.PORTAL)
LEAST_BLOCKS = 10
# From the liver's median. Contrast makes vessels brighter than the liver; without it they are darker.
BRIGHT_VESSELS_HU, DARK_VESSELS_HU = 25, 15


def attenuation(subject: Subject, term: Term) -> Proposal:
    return number(parenchyma(subject.case).median_hu, "The median, away from lesions and the capsule.")


def unenhanced_attenuation(subject: Subject, term: Term) -> Proposal:
    require_given(subject, (Phase.UNENHANCED,))
    _, tissue = _first_usable(subject, [Phase.UNENHANCED])
    return number(tissue.median_hu, "The median, away from lesions and the capsule.")


def density_change(
    subject: Subject,
    term: Term,
    *,
    portal_least_hu: float,
    unenhanced_least_hu: float,
    unenhanced_most_hu: float,
) -> Proposal:
    phase, tissue = _best_phase(subject)
    median = round(tissue.median_hu)
    above_hu, below_hu = tissue.vessels_hu - median, median - tissue.darkest_hu
    if phase is Phase.PORTAL:
        if (
            median < portal_least_hu
            and below_hu > DARK_VESSELS_HU
            and above_hu < min(below_hu, BRIGHT_VESSELS_HU)
        ):
            raise NotAssessable(
                "The scan is given as portal, but its vessels hold no contrast. Check the phase."
            )
        evidence = f"{median} HU in the portal phase; under {portal_least_hu:g} HU is low."
        return change(median, portal_least_hu, np.inf, evidence)
    if median > unenhanced_most_hu and above_hu > BRIGHT_VESSELS_HU:
        raise NotAssessable(
            "The scan is given as unenhanced, but its vessels hold contrast. Check the phase."
        )
    evidence = f"{median} HU unenhanced; normal is {unenhanced_least_hu:g} to {unenhanced_most_hu:g} HU."
    return change(median, unenhanced_least_hu, unenhanced_most_hu, evidence)


def _best_phase(subject: Subject) -> tuple[Phase, Parenchyma]:
    """The unenhanced phase shows fat best, whichever scan was outlined. The portal one only suggests it."""
    require_organ(subject.case)
    given = [phase for phase in DENSITY_PHASES if phase in given_phases(subject)]
    return _first_usable(subject, given or [require_phase(subject, *DENSITY_PHASES)])


def _first_usable(subject: Subject, phases: list[Phase]) -> tuple[Phase, Parenchyma]:
    reasons = []
    for phase in phases:
        try:
            return phase, parenchyma_in(subject.case, phase)
        except NotAssessable as reason:
            is_outlined = phase is subject.case.phase
            reasons.append(str(reason) if is_outlined else f"The {phase} phase cannot be used. {reason}")
    raise NotAssessable(reasons[0])


@reads("liver_density")
def steatosis(subject: Subject, term: Term) -> Proposal:
    value = "suggested" if subject.answer("liver_density") == "decreased" else "not suggested"
    basis = subject.proposal("liver_density")
    return following(basis, value, basis.evidence)


def uniformity(subject: Subject, term: Term, *, heterogeneous_from_hu: float) -> Proposal:
    blocks = parenchyma(subject.case).block_hu
    if blocks.size < LEAST_BLOCKS:
        raise NotAssessable("The mask holds too little liver to compare its regions.")
    low, high = (round(value) for value in np.percentile(blocks, (5, 95)))
    value = "heterogeneous" if high - low >= heterogeneous_from_hu else "homogeneous"
    return Proposal.measured(value, f"Outside the outlined lesions, its regions measure {low} to {high} HU.")


def contour(subject: Subject, term: Term, *, smooth_below_mm: float, nodular_from_mm: float) -> Proposal:
    roughness = surface_roughness_mm(subject.case, parenchyma(subject.case).median_hu)
    evidence = f"Where it borders fat, the surface strays {roughness:.2f} mm from a smooth line"
    if smooth_below_mm <= roughness < nodular_from_mm:
        raise NotAssessable(f"{evidence}, which is borderline.")
    return Proposal.measured("smooth" if roughness < smooth_below_mm else "nodular", f"{evidence}.")


RULES = (attenuation, unenhanced_attenuation, density_change, steatosis, uniformity, contour)
