"""The size of the liver and its lobes, and how much of it is tumour."""

import numpy as np

from vst_annotator.case.case import Case, require_organ
from vst_annotator.case.geometry import Region
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.filters import strides
from vst_annotator.memo import memoised
from vst_annotator.organs.liver.anatomy.coverage import cut_off_share, require_whole_liver
from vst_annotator.organs.liver.anatomy.fragment import require_no_fragment
from vst_annotator.organs.liver.couinaud import liver_segments
from vst_annotator.organs.liver.rules.segments import LOBES, sourced
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.rules.answers import change, number
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Term

SAMPLE_STEP_MM = 3.0
STRAY_MM3 = 100.0  # Left out at each end, so that a speck of the mask adds no length.


@memoised
def whole_liver(case: Case) -> Region:
    """The liver, if the scan and the mask hold all of it but a sliver."""
    liver = require_organ(case)
    require_whole_liver(liver, case.image.grid)
    require_no_fragment(case)
    return liver


def volume(subject: Subject, term: Term) -> Proposal:
    outline = "automatic outline" if subject.case.automatic_organ else "liver mask"
    missed = cut_off_share(whole_liver(subject.case), subject.case.image.grid)
    caveat = f" The scan misses about {missed:.0%} of the liver." if missed >= 0.01 else ""
    return number(_volume_ml(subject), f"The {outline}, with the lesions inside it.{caveat}")


def size_change(subject: Subject, term: Term, *, least_ml: float, most_ml: float) -> Proposal:
    millilitres = round(_volume_ml(subject))
    return change(
        millilitres, least_ml, most_ml, f"{millilitres} mL; normal is {least_ml:g} to {most_ml:g} mL."
    )


def length(subject: Subject, term: Term) -> Proposal:
    stride = _stride(subject)
    length_mm = _length_mm(subject, whole_liver(subject.case).voxels[:, ::stride, ::stride])
    return number(length_mm, "From the dome to the lowest tip, which is more than at the midclavicular line.")


def tumour_burden(subject: Subject, term: Term) -> Proposal:
    liver, lesions = whole_liver(subject.case), subject.case.lesions
    if not lesions:
        raise NotAssessable("Needs outlined lesions.")
    if any(lesion.region.voxels.shape[0] == 1 and _is_wide(lesion.region, subject) for lesion in lesions):
        raise NotAssessable("Needs every lesion outlined on all of its slices.")
    share = Region.union(*(lesion.region for lesion in lesions)).overlap(liver) / liver.count
    total_ml = _volume_ml(subject)
    evidence = f"The outlined lesions take up {share * total_ml:.1f} of the liver's {total_ml:.0f} mL."
    return number(100 * share, evidence, decimals=1 if share >= 0.001 else 3)


def lobe_size_change(subject: Subject, term: Term, *, lobe: str, least_ml: float, most_ml: float) -> Proposal:
    _require_lobe(subject, lobe)
    millilitres = round(liver_segments(subject.case).volumes_ml[LOBES[lobe]].sum())
    evidence = f"{millilitres} mL; most measure {least_ml:g} to {most_ml:g} mL."
    return sourced(subject, change(millilitres, least_ml, most_ml, evidence))


def lobe_length(subject: Subject, term: Term, *, lobe: str) -> Proposal:
    _require_lobe(subject, lobe)
    length_mm = _length_mm(subject, np.isin(np.arange(-1, 8), LOBES[lobe]).take(_segment_labels(subject)))
    return sourced(subject, number(length_mm, "From its highest to its lowest point."))


@memoised
def _segment_labels(subject: Subject) -> np.ndarray:
    return liver_segments(subject.case).labels(_stride(subject))


def _stride(subject: Subject) -> int:
    return int(strides(subject.case.image.grid, SAMPLE_STEP_MM)[1:].min())


def _require_lobe(subject: Subject, lobe: str) -> None:
    whole_liver(subject.case)
    if not liver_segments(subject.case).volumes_ml[LOBES[lobe]].all():
        raise NotAssessable(f"Needs a mask of every segment of the {lobe} lobe.")


def _is_wide(region: Region, subject: Subject) -> bool:
    """Whether a lesion drawn on one slice must go on in the next ones."""
    thickness_mm, *pixel_mm = subject.case.image.grid.spacing_mm
    return bool(min(np.multiply(region.voxels.shape[1:], pixel_mm)) > max(10, 3 * thickness_mm))


def _volume_ml(subject: Subject) -> float:
    return whole_liver(subject.case).count * subject.case.image.grid.voxel_volume_mm3 / 1000


def _length_mm(subject: Subject, sampled: np.ndarray) -> float:
    """The extent along the patient's long axis of a part of the liver, at every few rows and columns."""
    grid, stride = subject.case.image.grid, _stride(subject)
    rises_mm = np.array(grid.steps_mm)[:, 2]
    k, j, i = np.ogrid[tuple(map(slice, sampled.shape))]
    heights = np.sort((k * rises_mm[0] + stride * (j * rises_mm[1] + i * rises_mm[2]))[sampled])
    stray = int(STRAY_MM3 / (grid.voxel_volume_mm3 * stride**2))
    if heights.size <= 2 * stray:
        raise NotAssessable("Its mask is too small to measure.")
    return float(heights[-1 - stray] - heights[stray] + np.abs(rises_mm).max())


RULES = (volume, size_change, length, tumour_burden, lobe_size_change, lobe_length)
