"""Telling a lesion that has merged with its neighbour from one that is gone; or split off, from a new one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vst_annotator.case.geometry import Grid, Region
from vst_annotator.reports.report import Finding

LEAST_SHARE = 0.5  # Of a lesion, inside the other study's outline, for it to be a part of that.
_MOST_POINTS = 2000


@dataclass(frozen=True)
class Body:
    """A lesion's outline in space."""

    finding: Finding
    grid: Grid

    @property
    def volume_mm3(self) -> float:
        return self.finding.measurements.voxel_count * self.grid.voxel_volume_mm3

    @property
    def radius_mm(self) -> float:
        """Of a ball of its volume."""
        return float(np.cbrt(self.volume_mm3 * 3 / (4 * np.pi)))

    @property
    def reach_mm(self) -> float:
        """Half the diagonal of its box."""
        return float(np.linalg.norm(np.multiply(self.finding.outline.shape, self.grid.spacing_mm))) / 2

    @property
    def centre_mm(self) -> np.ndarray:
        return np.array(self.finding.measurements.centroid_mm)

    def share_inside(self, other: "Body", shift_mm: np.ndarray) -> float:
        return float(other.region.contains(other.grid.to_index(self._points_mm + shift_mm)).mean())

    @cached_property
    def region(self) -> Region:
        return self.finding.outline.region()

    @cached_property
    def _points_mm(self) -> np.ndarray:
        indices = self.region.indices()
        return self.grid.to_world(indices[:: len(indices) // _MOST_POINTS + 1])


def is_part_of(part: Body, whole: Body, shift_mm: np.ndarray, other_parts: Sequence[Body]) -> bool:
    """`shift_mm` leads from the part's study to the whole's. `other_parts` are paired with it already.

    That shift is often a few millimetres off, which is much for a small lesion. So a lesion also counts if
    the parts together have the whole's shape more nearly with it than without it.
    """
    if part.share_inside(whole, shift_mm) >= LEAST_SHARE:
        return True
    return bool(other_parts) and _dice([*other_parts, part], whole) > _dice(other_parts, whole)


def _dice(parts: Sequence[Body], whole: Body) -> float:
    """With the centre of the parts laid on that of the whole."""
    volumes = np.array([part.volume_mm3 for part in parts])
    shift_mm = whole.centre_mm - np.average([part.centre_mm for part in parts], axis=0, weights=volumes)
    shares = [part.share_inside(whole, shift_mm) for part in parts]
    shared = min(float(volumes @ shares), whole.volume_mm3)
    return float(2 * shared / (volumes.sum() + whole.volume_mm3))
