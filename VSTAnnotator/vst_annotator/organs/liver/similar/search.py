"""Searching a liver for lesions like a given one."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy import ndimage

from vst_annotator.case.case import Case, Lesion
from vst_annotator.case.geometry import Region, covered
from vst_annotator.errors import InputError, NotAssessable
from vst_annotator.learning.arrays import read_npz
from vst_annotator.learning.estimators import Pipeline
from vst_annotator.measure.filters import bounded
from vst_annotator.measure.patch import Patch
from vst_annotator.organs.liver.features.contrast import core_values
from vst_annotator.organs.liver.similar import paper
from vst_annotator.organs.liver.similar.contrast import SMOOTHING_MM, Contrast, contrast_of
from vst_annotator.organs.liver.similar.evidence import components
from vst_annotator.organs.liver.similar.field import Field, liver_field

MODEL_PATH = Path(__file__).with_name("model.npz")
METHODS = ("default", "paper")
LEAST_SCORE = 0.5
LEAST_CELLS = 200
_SIZE_PREFERENCE = 0.04  # Of two nested components that score alike, the whole beats its part.


@dataclass(frozen=True, eq=False)
class Candidate:
    """A possible lesion. It is none until a reader says so."""

    region: Region
    score: float  # From 0 to 1.


@dataclass(frozen=True, eq=False)
class Classifiers:
    """From a component's evidence to the log odds that it is a lesion."""

    volume: Pipeline
    plane: Pipeline


def find_similar(
    case: Case,
    lesion: Lesion | None = None,
    *,
    method: str = "default",
    in_plane: bool = False,
    classifiers: Classifiers | None = None,
) -> tuple[Candidate, ...]:
    """Places in the liver that look like `lesion` (or the largest) and are not outlined, the best first.

    `in_plane` searches only the slice on which the lesion is largest.
    """
    if method not in METHODS:
        raise InputError(f'"{method}" is no method of search. The methods are: {", ".join(METHODS)}.')
    field, patch = searched_field(case, lesion, in_plane)
    if method == "paper":
        found = [(field.voxels(cells), score) for cells, score in paper.search(field, patch.lesion.region)]
    else:
        classifiers = classifiers or _shipped_classifiers()
        contrast = primary_contrast(field, patch)
        judged = _judged(field, contrast, classifiers.plane if len(field.hu) == 1 else classifiers.volume)
        found = [(_outline(case, field, contrast, cells), score) for cells, score in judged]
    return _apart(sorted(found, key=lambda item: -item[1]), case)


def searched_field(case: Case, lesion: Lesion | None, in_plane: bool) -> tuple[Field, Patch]:
    if case.organ is None:
        raise NotAssessable("The search for similar lesions needs a liver mask.")
    lesion = lesion or next(iter(case.lesions), None)
    if lesion is None or not lesion.region.count:
        raise NotAssessable("The search for similar lesions needs one outlined lesion.")
    if not lesion.region.overlap(case.organ):
        raise NotAssessable("The lesion lies outside the liver.")
    patch = Patch(case, lesion)
    flat = in_plane or len(case.organ.voxels) == 1
    field = liver_field(case, case.organ, patch.largest_slice if flat else None)
    if np.count_nonzero(field.liver & ~field.known) < LEAST_CELLS:
        raise NotAssessable("There is too little liver beside the lesion to search.")
    return field, patch


def primary_contrast(field: Field, patch: Patch) -> Contrast:
    return contrast_of(field, float(np.median(core_values(patch))))


@cache
def _shipped_classifiers() -> Classifiers:
    return read_npz(MODEL_PATH, Classifiers)


def _judged(field: Field, contrast: Contrast, judge: Pipeline) -> list[tuple[Region, float]]:
    """The accepted components; of those that are nested, the best."""
    accepted = []
    for blobs, evidence in components(field, contrast):
        scores = 1 / (1 + np.exp(-judge(evidence)[:, 0].clip(-30, 30)))
        accepted += [
            (blobs.region(n), float(scores[n])) for n in np.flatnonzero(scores >= LEAST_SCORE).tolist()
        ]
    accepted.sort(key=lambda item: -item[1] - _SIZE_PREFERENCE * np.log(item[0].count))
    taken, kept = np.zeros(field.hu.shape, bool), []
    for cells, score in accepted:
        if not taken[cells.box][cells.voxels].any():
            taken[cells.box] |= cells.voxels
            kept.append((cells, score))
    return kept


def _outline(case: Case, field: Field, contrast: Contrast, cells: Region) -> Region:
    """The component at the image's own resolution, to half of its contrast."""
    coarse, grid = field.voxels(cells), case.image.grid
    assert case.organ is not None
    box = coarse.padded_box(grid, field.spacing_mm * (np.array(field.hu.shape) > 1))
    seed = coarse.within(box)
    near = ndimage.maximum_filter(seed, (2 * field.block + 1).tolist()) & case.organ.within(box)
    values = (bounded(case.image.voxels[box]) - contrast.parenchyma_hu[cells.box].mean()) / contrast.unit_hu
    sigma = SMOOTHING_MM / np.array(grid.spacing_mm) * 0.7
    sums, weights = (
        ndimage.gaussian_filter(v, sigma, output=np.float32, truncate=2) for v in (values * near, near)
    )
    half = np.percentile(contrast.raw[cells.box][cells.voxels], 70) / 2
    labels, _ = ndimage.label(near & (sums > half * weights))
    inside = labels[seed & (labels > 0)]
    if not inside.size:
        return coarse
    return Region.of(labels == np.bincount(inside).argmax(), [axis.start for axis in box])


def _apart(found: list[tuple[Region, float]], case: Case) -> tuple[Candidate, ...]:
    """No candidate shares a voxel with an outlined lesion or with a better candidate."""
    taken, candidates = [lesion.region for lesion in case.lesions], []
    for region, score in found:
        if (rest := Region.of(region.voxels & ~covered(taken, region.box), region.start)).count:
            taken.append(rest)
            candidates.append(Candidate(rest, score))
    return tuple(candidates)
