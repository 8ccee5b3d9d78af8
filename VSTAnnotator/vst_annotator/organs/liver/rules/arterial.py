"""Arterial phase hyperenhancement as LI-RADS defines it: brighter than the liver, after a greater rise."""

from dataclasses import dataclass

import numpy as np

from vst_annotator.case.case import Phase
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.morphology import erode
from vst_annotator.memo import memoised
from vst_annotator.organs.liver.anatomy.interior import SMOOTHING_MM
from vst_annotator.organs.liver.anatomy.phases import MARGIN_MM, NODULE_MM, AlignedPhase
from vst_annotator.organs.liver.anatomy.rim import Rim
from vst_annotator.organs.liver.rules.phases import aligned_phases, liver_hu, unenhanced_phase, usable_phases
from vst_annotator.organs.liver.rules.rim import borders, is_maybe_calcium, rim_words
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.rules import reads
from vst_annotator.packs.rules.answers import settings_of
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Term

NOISE_MULTIPLE = 1.5  # Noise alone then lifts a fifteenth of the core over the margin.
# A liver under these may be fatty, and so darker than a lesion that takes up less contrast than it does.
FATTY_LIVER_HU = {Phase.ARTERIAL: 65, Phase.PORTAL: 80}
# Beside such a liver, and without the unenhanced phase, only this much shows a greater rise.
SURELY_HYPERENHANCING_HU = 100
ARTERIAL_READS = ("enhancement", "calcification", "vascularity.least_share", "density.isodense_within_hu")


@dataclass(frozen=True, eq=False)
class Hyperenhancement:
    kind: str  # "absent", "non-rim" or "rim".
    evidence: str
    part: np.ndarray | None = None  # Which of the core's values, if it is non-rim.


@reads(*ARTERIAL_READS)
def hyperenhancement(subject: Subject, term: Term) -> Proposal:
    found = arterial_hyperenhancement(subject)
    return Proposal.measured(found.kind, found.evidence)


@reads(*ARTERIAL_READS)
def vascularity(subject: Subject, term: Term, *, least_share: float) -> Proposal:
    found, arterial = arterial_hyperenhancement(subject), arterial_phase(subject)
    if found.kind == "rim":
        raise NotAssessable(f"Does not apply: only its rim hyperenhances. {found.evidence}")
    if found.kind == "non-rim":
        return Proposal.measured("hypervascular", found.evidence)
    # A lesser rise counts too, since a fatty liver is dark before any contrast.
    excess_hu = round(arterial.core_hu) - round(liver_hu(arterial))
    if before := unenhanced_phase(subject):
        excess_hu -= max(round(before.core_hu) - round(liver_hu(before)), 0)
    is_less = excess_hu < -isodense_within_hu(subject) or does_not_enhance(subject)
    return Proposal.measured("hypovascular" if is_less else "isovascular", found.evidence)


@memoised
def arterial_hyperenhancement(subject: Subject) -> Hyperenhancement:
    """Part of a lesion is enough. It is "rim" only if nothing inside the rim hyperenhances."""
    arterial, before = arterial_phase(subject), unenhanced_phase(subject)
    whole = f"In the arterial phase the core {_comparison(arterial, before)}"
    if before and does_not_enhance(subject):
        return Hyperenhancement("absent", whole)

    border = borders(subject)[Phase.ARTERIAL]
    rim = border.rim
    inside = _inside_rim(subject, arterial, rim) if rim else np.ones(arterial.core_values.size, bool)
    excess_hu = arterial.core_values - liver_hu(arterial)
    if before:
        excess_hu = excess_hu - np.maximum(before.core_values - liver_hu(before), 0)
    # Noise can lift single values over the margin, but hardly a whole area.
    margin_hu = isodense_within_hu(subject)
    width_mm = arterial.widest_mm(inside & (excess_hu > margin_hu))
    part = inside & (excess_hu > max(margin_hu, NOISE_MULTIPLE * arterial.noise_hu))
    share = float(part[inside].mean()) if inside.any() else 0.0
    least_share = settings_of(subject, "vascularity")["least_share"]
    extent = f"{share:.0%} of {'what lies inside its rim' if rim else 'the core'}"

    if part.any() and (share >= least_share or width_mm >= NODULE_MM):
        doubt = _require_uptake(subject, float(arterial.core_values[part].mean()))
        if share < least_share:
            extent += f", in areas up to {width_mm:.0f} mm wide,"
        evidence = f"In the arterial phase {extent} {_comparison(arterial, before, part)}{doubt}"
        return Hyperenhancement("non-rim", evidence, part)
    if border.doubt:
        raise NotAssessable(border.doubt)
    if not rim:
        return Hyperenhancement("absent", whole)
    if share >= least_share / 2:
        raise NotAssessable(f"Needs a reader to choose between rim and non-rim: {extent} is bright too.")
    doubt = _require_uptake(subject, liver_hu(arterial) + rim.excess_hu)
    return Hyperenhancement("rim", rim_words(Phase.ARTERIAL, rim) + doubt)


def arterial_phase(subject: Subject) -> AlignedPhase:
    return aligned_phases(subject, Phase.ARTERIAL)[Phase.ARTERIAL]


def isodense_within_hu(subject: Subject) -> float:
    return settings_of(subject, "density")["isodense_within_hu"]


def does_not_enhance(subject: Subject) -> bool:
    return subject.proposal("enhancement").value == "nonenhancing"


def _inside_rim(subject: Subject, arterial: AlignedPhase, rim: Rim) -> np.ndarray:
    """Which of the core's values are clear of the rim, of its blur, and of its caps above and below."""
    patch = subject.features.patch
    thickness_mm, *pixel_mm = patch.spacing_mm
    depth_mm = rim.depth_mm + SMOOTHING_MM
    spacing_mm = (np.inf if patch.is_flat else min(thickness_mm, depth_mm), *pixel_mm)
    return erode(patch.window(MARGIN_MM).mask, spacing_mm, depth_mm)[arterial.core]


def _comparison(arterial: AlignedPhase, before: AlignedPhase | None, part: np.ndarray | None = None) -> str:
    def tissue_hu(scan: AlignedPhase) -> int:
        return round(scan.core_hu if part is None else float(scan.core_values[part].mean()))

    tissue, liver = tissue_hu(arterial), round(liver_hu(arterial))
    words = f"measures {tissue} HU against the liver's {liver}"
    if not before:
        return f"{words}."
    return (
        f"{words}, after a rise of {tissue - tissue_hu(before)} HU against {liver - round(liver_hu(before))}."
    )


def _require_uptake(subject: Subject, bright_hu: float) -> str:
    """Without the unenhanced phase, brightness must stand for the rise. Gives the words that say so."""
    if unenhanced_phase(subject):
        return ""
    if is_maybe_calcium(subject):
        raise NotAssessable("What is bright in it may be calcium. Needs the unenhanced phase.")
    scans = usable_phases(subject, *FATTY_LIVER_HU)
    may_be_fatty = any(liver_hu(scan) < FATTY_LIVER_HU[phase] for phase, scan in scans.items())
    if may_be_fatty and bright_hu < SURELY_HYPERENHANCING_HU:
        raise NotAssessable(
            f"At {bright_hu:.0f} HU it may outshine the liver only because that is fatty. "
            "Needs the unenhanced phase."
        )
    return " The greater rise is inferred, for want of an unenhanced phase."


RULES = (hyperenhancement,)
