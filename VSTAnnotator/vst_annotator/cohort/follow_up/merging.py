"""Telling a lesion that has merged with its neighbour from one that is gone; or split off, from a new one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vst_annotator.case.geometry import Grid, Region
from vst_annotator.reports.report import Finding

LEAST_SHARE = 0.5  # Of a lesion, inside the other study's outline, for it to be a part of that.
LEAST_FITTING_SHARE = 0.25  # The same, once the parts are centred on that outline.
MOST_CORRECTION_MM = 8.0  # How far centring them may depart from the studies' alignment.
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

    That shift is often a few millimetres off, which is much for a small lesion, and the lesion may have
    shrunk. So it is also tried with the centre of all the parts laid on that of the whole.
    """
    if part.share_inside(whole, shift_mm) >= LEAST_SHARE:
        return True
    parts = [*other_parts, part]
    centre_mm = np.average(
        [one.centre_mm for one in parts], axis=0, weights=[one.volume_mm3 for one in parts]
    )
    centring_mm = whole.centre_mm - centre_mm
    is_plausible = bool(other_parts) and bool(np.linalg.norm(centring_mm - shift_mm) < MOST_CORRECTION_MM)
    return is_plausible and part.share_inside(whole, centring_mm) >= LEAST_FITTING_SHARE
