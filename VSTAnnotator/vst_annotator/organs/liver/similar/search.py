"""Searching a liver for lesions like a given one."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import expit

from vst_annotator.case.case import Case, Lesion
from vst_annotator.case.geometry import Region, covered
from vst_annotator.errors import InputError, NotAssessable
from vst_annotator.learning.arrays import read_npz
from vst_annotator.learning.estimators import Pipeline
from vst_annotator.measure.core import lesion_core
from vst_annotator.measure.patch import Patch
from vst_annotator.measure.slices import largest_slice
from vst_annotator.organs.liver.similar import paper
from vst_annotator.organs.liver.similar.coarse import CoarseLiver
from vst_annotator.organs.liver.similar.contrast import ContrastMap, contrast_map
from vst_annotator.organs.liver.similar.descriptors import described_components
from vst_annotator.outlines.threshold import Intensities, ThresholdOutliner, ThresholdSettings

MODEL_PATH = Path(__file__).with_name("model.npz")
METHODS = ("default", "paper")
LEAST_SCORE = 0.5
LEAST_CELLS = 200
_SIZE_PREFERENCE = 0.04  # Of two nested components that score alike, the whole beats its part.
_OUTLINING = ThresholdSettings(threshold=0.5, slack=0.1, pull=2.0, rim=False)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A possible lesion. It is none until a reader says so."""

    region: Region
    score: float  # From 0 to 1.


@dataclass(frozen=True, eq=False)
class Classifiers:
    """From a component's descriptors to the log odds that it is a lesion."""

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
    if case.organ is not None and not case.lesions and lesion is None:
        return _unprompted(case, case.organ)
    coarse, patch = searched_liver(case, lesion, in_plane)
    if method == "paper":
        found = [(coarse.voxels(cells), score) for cells, score in paper.search(coarse, patch.lesion.region)]
    else:
        classifiers = classifiers or _shipped_classifiers()
        classifier = classifiers.plane if len(coarse.hu) == 1 else classifiers.volume
        contrast = contrast_map(coarse, lesion_core(patch).hu)
        accepted = _best_of_nested(_accepted(coarse, contrast, classifier))
        found = [(_outline(case, coarse, contrast, cells), score) for cells, score in accepted]
    return _without_overlaps(sorted(found, key=lambda item: -item[1]), case)


def _unprompted(case: Case, liver: Region) -> tuple[Candidate, ...]:
    """With no lesion to go by, dark ones are sought."""
    coarse = CoarseLiver.of(case, liver, None)
    contrast = contrast_map(coarse, float(np.median(coarse.hu[coarse.liver])) - 45)
    classifiers = _shipped_classifiers()
    classifier = classifiers.plane if len(coarse.hu) == 1 else classifiers.volume
    accepted = _best_of_nested(_accepted(coarse, contrast, classifier))
    found = [(_outline(case, coarse, contrast, cells), score) for cells, score in accepted]
    return _without_overlaps(sorted(found, key=lambda item: -item[1]), case)


def searched_liver(case: Case, lesion: Lesion | None, in_plane: bool) -> tuple[CoarseLiver, Patch]:
    """With the primary lesion."""
    if case.organ is None:
        raise NotAssessable("The search for similar lesions needs a liver mask.")
    lesion = lesion or next(iter(case.lesions), None)
    if lesion is None or not lesion.region.count:
        raise NotAssessable("The search for similar lesions needs one outlined lesion.")
    if not lesion.region.overlap(case.organ):
        raise NotAssessable("The lesion lies outside the liver.")
    flat = in_plane or len(case.organ.voxels) == 1
    coarse = CoarseLiver.of(case, case.organ, largest_slice(lesion.region) if flat else None)
    if np.count_nonzero(coarse.liver & ~coarse.outlined) < LEAST_CELLS:
        raise NotAssessable("There is too little liver beside the lesion to search.")
    return coarse, Patch(case, lesion)


@cache
def _shipped_classifiers() -> Classifiers:
    return read_npz(MODEL_PATH, Classifiers)


def _accepted(coarse: CoarseLiver, contrast: ContrastMap, classifier: Pipeline) -> list[tuple[Region, float]]:
    """The cells and the score of each component that may be a lesion, at any level."""
    accepted = []
    for components, descriptors in described_components(coarse, contrast):
        scores = expit(classifier(descriptors)[:, 0])
        for number in np.flatnonzero(scores >= LEAST_SCORE).tolist():
            accepted.append((components.region(number), float(scores[number])))
    return accepted


def _best_of_nested(accepted: list[tuple[Region, float]]) -> list[tuple[Region, float]]:
    """Non-maximum suppression: a component is dropped if it overlaps a better one."""

    def rank(item: tuple[Region, float]) -> float:
        cells, score = item
        return score + _SIZE_PREFERENCE * np.log(cells.count)

    kept: list[tuple[Region, float]] = []
    for cells, score in sorted(accepted, key=rank, reverse=True):
        if not any(cells.overlap(better) for better, _ in kept):
            kept.append((cells, score))
    return kept


def _outline(case: Case, coarse: CoarseLiver, contrast: ContrastMap, cells: Region) -> Region:
    """The component at the image's own resolution, to half of its contrast."""
    parenchyma_hu = float(contrast.parenchyma_hu[cells.box].mean())
    # The upper part of its cells, as the outer ones are partly parenchyma.
    own_contrast = float(np.percentile(contrast.raw[cells.box][cells.voxels], 70))
    intensities = Intensities(lesion=parenchyma_hu + own_contrast * contrast.unit_hu, organ=parenchyma_hu)
    guess = coarse.voxels(cells)
    outline = ThresholdOutliner(case, guess, _OUTLINING).outline(intensities)
    return outline if outline.count else guess


def _without_overlaps(found: list[tuple[Region, float]], case: Case) -> tuple[Candidate, ...]:
    """No candidate shares a voxel with an outlined lesion or with a better candidate."""
    taken, candidates = [lesion.region for lesion in case.lesions], []
    for region, score in found:
        if (rest := Region.of(region.voxels & ~covered(taken, region.box), region.start)).count:
            taken.append(rest)
            candidates.append(Candidate(rest, score))
    return tuple(candidates)
