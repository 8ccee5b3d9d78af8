"""The liver just outside a lesion."""

import numpy as np

from vst_annotator.errors import NotAssessable
from vst_annotator.measure.distances import distance_to
from vst_annotator.measure.filters import bounded
from vst_annotator.measure.morphology import dilate
from vst_annotator.measure.reference import reference_tissue
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Term
from vst_annotator.words import with_article

BAND_MM = (3.0, 7.0)  # It starts clear of the edge's own blur.
CLEARANCE_MM = 2.0
LEAST_LIVER_SHARE = 0.15


def perilesional_tissue(subject: Subject, term: Term, *, normal_within_hu: float) -> Proposal:
    """Judged on the slice where the lesion is largest, which has the least partial volume."""
    patch, liver_hu = subject.features.patch, reference_tissue(subject.features.patch).mean_hu
    organ = subject.case.organ_type
    window = patch.window((patch.spacing_mm[0], *[BAND_MM[1] + CLEARANCE_MM] * 2))
    index = patch.largest_slice - window.start[0]
    distance = distance_to(window.mask[index], patch.spacing_mm[1:])
    band = (distance >= BAND_MM[0]) & (distance <= BAND_MM[1])
    # What borders the capsule or another lesion, in this slice or the next, is blurred with it.
    near = slice(max(0, index - 1), index + 2)
    foreign = window.other_lesions[near] | window.vessels[near]
    if window.organ is not None:
        drawn = window.organ[near].any(axis=(1, 2), keepdims=True)  # It may be outlined on one slice only.
        foreign = foreign | (~window.organ[near] & drawn)
    liver = band & ~dilate(foreign.any(axis=0), patch.spacing_mm[1:], CLEARANCE_MM)
    if np.count_nonzero(liver) <= LEAST_LIVER_SHARE * np.count_nonzero(band):
        raise NotAssessable(f"Too little {organ.reference_tissue} borders the lesion.")
    values = bounded(subject.case.image.voxels[window.box][index])[liver]
    difference = round(np.median(values) - liver_hu)
    band_words = f"{BAND_MM[0]:g} to {BAND_MM[1]:g} mm outside the outline"
    evidence = f"{band_words} is {difference:+d} HU from nearby {organ.reference_tissue}."
    if abs(difference) <= normal_within_hu:
        return Proposal.measured("normal", evidence)
    if window.organ is None:
        raise NotAssessable(
            f"{evidence} Needs {with_article(organ.words)} mask to tell a halo from another organ."
        )
    return Proposal.measured("hypodense halo" if difference < 0 else "hyperdense halo", evidence)


RULES = (perilesional_tissue,)
