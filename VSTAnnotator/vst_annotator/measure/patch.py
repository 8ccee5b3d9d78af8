"""A lesion with its surroundings, cropped before any work, and shared by all feature families."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from vst_annotator.case.case import Case, Lesion
from vst_annotator.case.geometry import Box, Vector, covered
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.slices import largest_slice

FLAT = "The outline lies on one slice, so its third dimension is unknown."


@dataclass(frozen=True, eq=False)
class Window:
    """Arrays of one shape over a box of the case's grid."""

    case: Case
    lesion: Lesion
    box: Box

    @property
    def start(self) -> np.ndarray:
        """The index, in the image, of the window's first voxel."""
        return np.array([axis.start for axis in self.box])

    def plane(self, index: int) -> Window:
        """One slice of it, counted from its first. Its arrays take a fraction of the memory."""
        level = self.box[0].start + int(index)
        return Window(self.case, self.lesion, (slice(level, level + 1), *self.box[1:]))

    @cached_property
    def image(self) -> np.ndarray:
        return self.case.image.voxels[self.box].astype(np.float32)

    @cached_property
    def mask(self) -> np.ndarray:
        return self.lesion.region.within(self.box)

    @cached_property
    def organ(self) -> np.ndarray | None:
        return None if self.case.organ is None else self.case.organ.within(self.box)

    @cached_property
    def other_lesions(self) -> np.ndarray:
        return covered((other.region for other in self.case.lesions if other is not self.lesion), self.box)

    @cached_property
    def vessels(self) -> np.ndarray:
        """Outlined vessels; empty if none was given."""
        return covered(self.case.vessels, self.box)

    @cached_property
    def parenchyma(self) -> np.ndarray:
        """Where the reference tissue may lie: in the organ, if outlined, and in no lesion or vessel."""
        free = ~(self.mask | self.other_lesions | self.vessels)
        return free if self.organ is None else free & self.organ


class Patch:
    """What feature families are given."""

    def __init__(self, case: Case, lesion: Lesion) -> None:
        self.case = case
        self.lesion = lesion
        self.spacing_mm: Vector = case.image.grid.spacing_mm

    def window(self, margin_mm: ArrayLike = 0.0) -> Window:
        """The lesion's extent with a margin (one, or one per axis), as far as the image reaches."""
        return Window(self.case, self.lesion, self.lesion.region.padded_box(self.case.image.grid, margin_mm))

    def surroundings(self, margin_mm: float) -> Window:
        """A window with a margin, but only in plane around a lesion that is drawn on one slice.

        The next slices may hold the rest of such a lesion, and no organ mask.
        """
        return self.window((0 if self.is_flat else margin_mm, margin_mm, margin_mm))

    @property
    def values(self) -> np.ndarray:
        """The lesion's voxel values, less any that are not numbers. They are too large to keep."""
        region = self.lesion.region
        values = self.case.image.voxels[region.box][region.voxels]
        values = values[np.isfinite(values)].astype(np.float64)
        if not values.size:
            raise NotAssessable("No voxel of the lesion holds a number.")
        return values

    @cached_property
    def largest_slice(self) -> int:
        """The index, in the image, of the slice on which the lesion has its largest area."""
        return largest_slice(self.lesion.region)

    @property
    def is_flat(self) -> bool:
        """Whether the lesion is drawn on one slice, so that nothing is known of its third dimension."""
        return self.lesion.region.voxels.shape[0] == 1
