"""How much of a liver the scan misses.

Touching the image's border proves nothing, since masks come cropped to their extent. A cut leaves a flat
face, and the face's area and how fast the liver widens behind it tell how much lay beyond.
"""

import numpy as np

from vst_annotator.case.geometry import Grid, Region
from vst_annotator.errors import NotAssessable

MOST_CUT_OFF = 0.05

# log(missing / kept volume) from `face_terms`, by the direction in which the face looks: towards the
# patient's right and left, front and back, feet and head. Fitted by Benchmarks/liver_coverage.py.
_LAWS = np.array(
    [
        [[3.01, -1.64, -1.77], [2.02, -0.52, -0.70]],
        [[3.37, -2.51, -1.31], [2.89, -1.34, -0.99]],
        [[2.35, -1.06, -1.09], [2.25, -0.94, -1.91]],
    ]
)
_SIDES = (("right", "left"), ("front", "back"), ("bottom", "top"))
_BEHIND = (0.1, 0.2)  # The slab behind a face, in cube roots of the volume.


def cut_off_share(liver: Region, grid: Grid) -> float:
    """The estimated share of the liver that lies beyond the scan."""
    return _share(_missing(liver, grid, at_border_only=True))


def require_whole_liver(liver: Region, grid: Grid, *, at_border_only: bool = True) -> None:
    """Raise NotAssessable if more than a sliver is missing.

    With `at_border_only=False`, a mask that ends in a flat face inside the scan counts as cut too.
    """
    if min(liver.voxels.shape) < 3:
        raise NotAssessable("The liver is outlined on fewer than three slices.")
    missing = _missing(liver, grid, at_border_only=True)
    cause = "The scan misses"
    if _share(missing) <= MOST_CUT_OFF and not at_border_only:
        missing = _missing(liver, grid, at_border_only=False)
        cause = "The mask ends in a flat face, as if resected or unfinished, and misses"
    if (share := _share(missing)) > MOST_CUT_OFF:
        # The laws were fitted to cuts of up to 30%.
        amount = f"about {share:.0%}" if share < 0.3 else "a large part"
        raise NotAssessable(f"{cause} {amount} of the liver, at the {max(missing, key=missing.__getitem__)}.")


def face_terms(areas_mm2: np.ndarray, step_mm: float) -> np.ndarray:
    """The logs of a face's area and of the area behind it, free of scale, and 1. Areas run inwards."""
    volumes = np.concatenate([[0], np.cumsum(areas_mm2) * step_mm])
    size_mm = volumes[-1] ** (1 / 3)
    slab = np.interp(np.multiply(_BEHIND, size_mm), np.arange(volumes.size) * step_mm, volumes)
    behind_mm2 = max((slab[1] - slab[0]) / ((_BEHIND[1] - _BEHIND[0]) * size_mm), areas_mm2[0] / 2)
    return np.array([*np.log(np.array([areas_mm2[0], behind_mm2]) / size_mm**2), 1])


def _missing(liver: Region, grid: Grid, at_border_only: bool) -> dict[str, float]:
    """The missing volume over the kept one, by side."""
    missing = {}
    for axis, (step, step_mm) in enumerate(zip(grid.steps_mm, grid.spacing_mm, strict=True)):
        ends = [
            end
            for end, at_border in ((1, liver.start[axis] == 0), (-1, liver.stop[axis] == grid.shape[axis]))
            if at_border or not at_border_only
        ]
        if ends and liver.count:
            areas_mm2 = liver.profiles[axis] * grid.voxel_volume_mm3 / step_mm
            along = int(np.abs(step).argmax())
            for end in ends:
                side = int(end * step[along] < 0)
                terms = face_terms(areas_mm2[::end], step_mm)
                missing[_SIDES[along][side]] = float(np.exp(terms @ _LAWS[along, side]))
    return missing


def _share(missing: dict[str, float]) -> float:
    total = sum(missing.values())
    return total / (1 + total)
