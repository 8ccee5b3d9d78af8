"""Searching a liver for lesions that are not outlined."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from vst_annotator.case.case import Case, Lesion, with_why_no_organ
from vst_annotator.case.geometry import Region, covered
from vst_annotator.errors import InputError, NotAssessable
from vst_annotator.learning.arrays import read_npz
from vst_annotator.learning.network import Weights
from vst_annotator.measure.slices import largest_slice
from vst_annotator.organs.liver.roles import Role
from vst_annotator.organs.liver.similar import paper
from vst_annotator.organs.liver.similar.islands import suspects
from vst_annotator.organs.liver.similar.network import LiverView, lesion_probabilities, median_in
from vst_annotator.outlines.threshold import Intensities, ThresholdOutliner, ThresholdSettings

MODEL_PATH = Path(__file__).with_name("model.npz")
METHODS = ("default", "paper")
LEAST_LIVER_MM3 = 1600
_SMALL_MM3 = 14_000  # A ball of 30 mm.
_WELL_INSIDE = 0.95  # Of a candidate in the liver. The threshold outliner never leaves the liver.
_MOST_VARIATION = 0.15  # The deviation in a lesion's centre, as a share of its contrast.
_OUTLINING = ThresholdSettings(slack=0.8, pull=1.0, rim=False)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A possible lesion. It is none until a reader says so."""

    region: Region
    score: float  # From 0 to 1.


def find_similar(
    case: Case,
    lesion: Lesion | None = None,
    *,
    method: str = "default",
    in_plane: bool = False,
    weights: Weights | None = None,
) -> tuple[Candidate, ...]:
    """Places in the liver that look like lesions and are not outlined, the best first.

    With `lesion`, only those that are darker than the liver if it is, or brighter if it is. `in_plane` keeps
    to the slice on which that lesion, or the largest, is widest.
    """
    if method not in METHODS:
        raise InputError(f'"{method}" is not a method of search. The methods are: {", ".join(METHODS)}.')
    liver, outlined = _searched_liver(case), _outlined(case)
    primary = _primary(case, lesion, liver) if lesion or in_plane or method == "paper" else Region.union()
    if (liver.count - liver.overlap(outlined)) * case.image.grid.voxel_volume_mm3 < LEAST_LIVER_MM3:
        raise NotAssessable("There is too little liver to search.")
    only_slice = largest_slice(primary) if in_plane else None
    parenchyma = median_in(case.image, liver)
    if method == "paper":
        found = paper.search(case.image, liver, outlined, primary, only_slice)
    else:
        view = LiverView.of(case)
        found = suspects(lesion_probabilities(weights or _shipped_weights(), view), view, outlined)
        found = [
            (_trimmed(_sharpened(region, case, parenchyma), case, only_slice), score)
            for region, score in found
        ]
    candidates = _without_overlaps(sorted(found, key=lambda item: -item[1]), outlined)
    return _alike(candidates, primary, case, parenchyma) if lesion else candidates


@cache
def _shipped_weights() -> Weights:
    return read_npz(MODEL_PATH, dict[str, np.ndarray])


def _searched_liver(case: Case) -> Region:
    if case.organ is None:
        raise NotAssessable(with_why_no_organ(case, "The search for lesions needs a liver mask."))
    return case.organ


def _outlined(case: Case) -> Region:
    """What has a name already: lesions, vessels and the gallbladder."""
    gallbladder = case.anatomy.get(Role.GALLBLADDER, Region.union())
    return Region.union(*(lesion.region for lesion in case.lesions), *case.vessels, gallbladder)


def _primary(case: Case, lesion: Lesion | None, liver: Region) -> Region:
    """The lesion to go by."""
    lesion = lesion or next(iter(case.lesions), None)
    if lesion is None or not lesion.region.count:
        raise NotAssessable("This kind of search needs one outlined lesion.")
    if not lesion.region.overlap(liver):
        raise NotAssessable("The lesion lies outside the liver.")
    return lesion.region


def _sharpened(guess: Region, case: Case, parenchyma: float) -> Region:
    """A small, distinct lesion is outlined by a threshold, in the image's own voxels.

    The network's 2 mm are too coarse for it. For a large, faint or mixed lesion, its outline is the better.
    """
    volume_mm3 = guess.count * case.image.grid.voxel_volume_mm3
    if not 0 < volume_mm3 < _SMALL_MM3 or guess.overlap(_searched_liver(case)) < _WELL_INSIDE * guess.count:
        return guess
    outliner = ThresholdOutliner(case, guess, _OUTLINING)
    centre = outliner.values[outliner.seed]
    lesion = float(np.median(centre))
    if not centre.std() < _MOST_VARIATION * abs(lesion - parenchyma):
        return guess
    outline = outliner.outline(Intensities(lesion, organ=parenchyma))
    return outline if outline.overlap(guess) > guess.count / 2 else guess


def _trimmed(region: Region, case: Case, only_slice: int | None) -> Region:
    """A drawn liver ends where its reader says. An automatic one may cut through a lesion at its surface."""
    voxels = region.voxels
    if case.organ and not case.automatic_organ:
        voxels = voxels & case.organ.within(region.box)
    if only_slice is not None:
        voxels = voxels & (np.arange(region.start[0], region.stop[0]) == only_slice)[:, None, None]
    return Region.of(voxels, region.start)


def _without_overlaps(found: list[tuple[Region, float]], outlined: Region) -> tuple[Candidate, ...]:
    """No candidate shares a voxel with what is outlined, or with a better candidate."""
    taken, candidates = [outlined], []
    for region, score in found:
        if (rest := Region.of(region.voxels & ~covered(taken, region.box), region.start)).count:
            taken.append(rest)
            candidates.append(Candidate(rest, score))
    return tuple(candidates)


def _alike(
    candidates: tuple[Candidate, ...], primary: Region, case: Case, parenchyma: float
) -> tuple[Candidate, ...]:
    is_dark = median_in(case.image, primary) < parenchyma
    return tuple(each for each in candidates if (median_in(case.image, each.region) < parenchyma) == is_dark)
