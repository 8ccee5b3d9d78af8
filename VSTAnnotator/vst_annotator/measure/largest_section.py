"""The slice on which a lesion is largest, with a little of what lies around it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vst_annotator.case.geometry import Region
from vst_annotator.measure.distribution import Distribution
from vst_annotator.measure.patch import Patch
from vst_annotator.memo import memoised

MARGIN = 8  # Pixels. Nothing further out is read, so a crop gives what the whole scan does.


@dataclass(frozen=True, eq=False)
class LargestSection:
    """2D arrays with a full margin. Beyond the image, `known` is False and `image` is mirrored."""

    image: np.ndarray
    mask: np.ndarray
    known: np.ndarray
    inside: Distribution

    @cached_property
    def levels(self) -> np.ndarray:
        return self.inside.level_map(self.image, self.mask & self.known)


@memoised
def largest_section(patch: Patch) -> LargestSection:
    region = largest_plane(patch)
    voxels = patch.case.image.voxels
    wanted = np.array([region.start, region.stop]).T[1:] + np.array([-MARGIN, MARGIN])
    held = wanted.clip(0, np.array(voxels.shape[1:])[:, None])
    image = voxels[region.start[0], slice(*held[0]), slice(*held[1])].astype(np.float64)
    inside, known, beyond = Distribution.within(voxels, region), np.isfinite(image), abs(wanted - held)
    image[~known] = inside.quantiles(0.5)[0]
    mask = np.pad(region.voxels[0], MARGIN)
    return LargestSection(np.pad(image, beyond, "symmetric"), mask, np.pad(known, beyond), inside)


def largest_plane(patch: Patch) -> Region:
    region, index = patch.lesion.region, patch.largest_slice
    return Region.of(region.voxels[None, index - region.start[0]], (index, *region.start[1:]))


def border_points(mask: np.ndarray) -> np.ndarray:
    """The (row, column) midpoints between a pixel inside and one outside. The mask must have a margin."""
    return np.vstack([np.argwhere(np.diff(mask, axis=axis)) + np.eye(2)[axis] / 2 for axis in (0, 1)])


def shares_by_bin(values: np.ndarray, low: float, high: float, count: int) -> np.ndarray:
    """A histogram that sums to 1, with what lies beyond its range in the outer bins."""
    bins = ((values - low) * (count / ((high - low) or 1))).clip(0, count - 1).astype(int)
    return np.bincount(bins, minlength=count) / bins.size
