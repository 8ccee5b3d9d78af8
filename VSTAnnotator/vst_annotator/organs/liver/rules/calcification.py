"""Calcium in a lesion, told from contrast."""

from contextlib import suppress

import numpy as np

from vst_annotator.case.case import Phase
from vst_annotator.case.geometry import Box
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.clipping import clipped_range_hu
from vst_annotator.measure.core import lesion_core
from vst_annotator.measure.filters import smoothed
from vst_annotator.memo import memoised
from vst_annotator.organs.liver.anatomy.deposits import NOISE_MULTIPLE, Focus, foci, foci_words
from vst_annotator.organs.liver.anatomy.interior import SMOOTHING_MM, interior
from vst_annotator.organs.liver.anatomy.parenchyma import parenchyma
from vst_annotator.organs.liver.rules.phases import aligned_phases
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.rules import reads
from vst_annotator.packs.rules.answers import presence, require_present, settings_of
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Term

PEAK_NOISE_MULTIPLE = 3  # What noise adds to the peak of a patch of contrast.
ABOVE_LESION_HU = 80  # A bright tumour's brightest part is not calcium.
BRIGHTEST_CONTRAST_HU = 450  # What an artery within the liver can reach.
VESSEL_ELONGATION = 3
UNENHANCED_HU = (90, 130)  # Smoothed: tissue stays under the first, and only calcium passes the second.
# The thresholds that `calcium` and `kind_of` read.
CALCIUM_READS = ("calcification.above_hu", "calcification.above_vessels_hu", "calcification.least_volume_mm3")
KIND_READS = (
    "calcification_type.punctate_under_mm",
    "calcification_type.coarse_from_mm",
    "calcification_type.scattered_from_count",
)


@reads(*CALCIUM_READS)
def calcification(subject: Subject, term: Term, **thresholds: float) -> Proposal:
    found, none_seen = calcium(subject)
    if not found:
        return presence(False, none_seen)
    peak = max(focus.most_hu for focus in found)
    peak_text = f"{peak:.0f} HU or more" if peak >= clipped_range_hu(subject.case)[1] else f"{peak:.0f} HU"
    return presence(True, f"{foci_words(found)}, reaching {peak_text}.")


@reads("calcification", *CALCIUM_READS, *KIND_READS)
def calcification_type(
    subject: Subject,
    term: Term,
    *,
    punctate_under_mm: float,
    coarse_from_mm: float,
    scattered_from_count: float,
) -> Proposal:
    require_present(subject, "calcification")
    return kind_of(subject, calcium(subject)[0])


def kind_of(subject: Subject, found: list[Focus]) -> Proposal:
    if not found:  # A model has seen calcium where the measurement sees none.
        raise NotAssessable("No calcified focus could be traced.")
    limits, longest = settings_of(subject, "calcification_type"), max(focus.length_mm for focus in found)
    many = len(found) >= limits["scattered_from_count"]
    if longest >= limits["coarse_from_mm"]:
        kind = "coarse"
    elif longest < limits["punctate_under_mm"]:
        kind = "fine" if many else "punctate"
    else:
        kind = "scattered" if many else "focal"
    return Proposal.measured(kind, f"{foci_words(found)}.")


@memoised
def calcium(subject: Subject) -> tuple[list[Focus], str]:
    """The calcified foci, and what to say if there are none."""
    limits, inside = settings_of(subject, "calcification"), interior(subject.features.patch)
    threshold = limits["above_hu"]
    if (level := lesion_core(subject.features.patch).hu) < BRIGHTEST_CONTRAST_HU - 150:
        threshold = max(threshold, level + max(ABOVE_LESION_HU, NOISE_MULTIPLE * inside.noise_hu))
    ceiling = clipped_range_hu(subject.case)[1]
    found = foci(
        inside, (inside.raw >= min(threshold, ceiling)) & ~inside.window.vessels, limits["least_volume_mm3"]
    )
    if not found or (subject.case.phase is Phase.UNENHANCED and ceiling > threshold):
        return found, f"No focus over {threshold:.0f} HU."
    # Without a liver mask the vessels are not known, and only what no vessel reaches is sure.
    vessels_hu = None
    with suppress(NotAssessable):
        vessels_hu = parenchyma(subject.case).vessels_hu
        threshold = max(threshold, vessels_hu + limits["above_vessels_hu"])
    threshold += PEAK_NOISE_MULTIPLE * inside.noise_hu
    found = [focus for focus in found if focus.most_hu >= min(threshold, ceiling)]
    if found and ceiling <= threshold:
        raise NotAssessable(
            f"The scan is clipped at {ceiling:.0f} HU, where calcium and contrast look alike."
        )
    doubtful = [focus for focus in found if _could_be_contrast(subject, focus, vessels_hu)]
    before = {focus: _unenhanced_hu(subject, focus) for focus in doubtful}
    sure = [focus for focus in found if focus not in before or before[focus] > UNENHANCED_HU[1]]
    if not sure and (left := [focus for focus in doubtful if not before[focus] < UNENHANCED_HU[0]]):
        peak = max(focus.most_hu for focus in left)
        raise NotAssessable(
            f"A focus of {peak:.0f} HU may be calcium or a vessel. Needs thin unenhanced slices."
        )
    if doubtful and not sure:
        return [], "Its bright foci are vessels: the unenhanced scan does not show them."
    return sure, f"No focus over {threshold:.0f} HU, which contrast and noise can reach in this scan."


@memoised
def _unenhanced_scan(subject: Subject) -> tuple[Box, np.ndarray]:
    phase = aligned_phases(subject, Phase.UNENHANCED)[Phase.UNENHANCED]
    return phase.box, smoothed(phase.scan(), subject.features.patch.spacing_mm, SMOOTHING_MM)


def _unenhanced_hu(subject: Subject, focus: Focus) -> float:
    """The brightest that the focus's place is without contrast; not a number if that is unknown."""
    try:
        box, smooth = _unenhanced_scan(subject)
    except NotAssessable:
        return np.nan
    inside = interior(subject.features.patch)
    boxes = zip(focus.indices, inside.window.box, box, strict=True)
    hu = float(smooth[tuple(indices + own.start - wider.start for indices, own, wider in boxes)].max())
    # At the lesion's edge, another breath may have put a rib there.
    return hu if hu < UNENHANCED_HU[0] or inside.core[focus.indices].any() else np.nan


def _could_be_contrast(subject: Subject, focus: Focus, vessels_hu: float | None) -> bool:
    if focus.most_hu > BRIGHTEST_CONTRAST_HU:
        return False
    if subject.case.phase is Phase.ARTERIAL or focus.length_mm >= VESSEL_ELONGATION * focus.width_mm:
        return True
    return vessels_hu is None and focus.most_hu < BRIGHTEST_CONTRAST_HU - 150


RULES = (calcification, calcification_type)
