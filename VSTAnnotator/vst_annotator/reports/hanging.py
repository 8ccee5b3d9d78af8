"""Turning a slice the way that radiologists view it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from vst_annotator.case.geometry import Grid
from vst_annotator.case.image import Image

_SIDES = ("RL", "AP", "IS")  # The negative and positive end of each LPS axis.


@dataclass(frozen=True)
class Hanging:
    """The patient's left is on the right, and the head, or else the front, at the top."""

    axes: tuple[int, int]  # The image's axes that run down and across.
    signs: tuple[int, int]
    image: Image

    @classmethod
    def of(cls, image: Image) -> Hanging:
        if image.picture:
            return cls((1, 2), (1, 1), image)
        steps = np.array(image.grid.steps_mm)
        nearest = np.abs(steps).argmax(axis=1)
        down, across = (1, 2) if nearest[1] >= nearest[2] else (2, 1)
        # Downward is posterior or inferior; across is left or posterior.
        signs = [int(np.sign(steps[axis, nearest[axis]])) for axis in (down, across)]
        return cls((down, across), (-signs[0] if nearest[down] == 2 else signs[0], signs[1]), image)

    def hang(self, plane: np.ndarray) -> np.ndarray:
        return (plane if self.axes == (1, 2) else plane.swapaxes(0, 1))[:: self.signs[0], :: self.signs[1]]

    @property
    def spacing(self) -> np.ndarray:
        return np.array(self.image.grid.spacing_mm)[list(self.axes[::-1])]

    def point(self, index: np.ndarray) -> np.ndarray:
        """An index as (x, y) in mm from the hung slice's top left corner."""
        shape = self.image.grid.shape
        places = [
            index[a] + 0.5 if s > 0 else shape[a] - index[a] - 0.5
            for a, s in zip(self.axes, self.signs, strict=True)
        ]
        return np.array(places[::-1]) * self.spacing

    def letters(self, which: int) -> tuple[str, str]:
        """The sides of the patient at the start and the end of the downward (0) or the across (1) axis."""
        step = np.array(self.image.grid.steps_mm[self.axes[which]]) * self.signs[which]
        step = step / np.linalg.norm(step)
        order = [axis for axis in np.argsort(-np.abs(step)) if abs(step[axis]) > 0.35]
        start, end = ("".join(_SIDES[axis][int(side * step[axis] > 0)] for axis in order) for side in (-1, 1))
        return start, end


def position_words(grid: Grid, point_mm: ArrayLike) -> str:
    """The LPS position of a point's slice. Its index would depend on the order of storage."""
    axis = int(np.abs(grid.steps_mm[0]).argmax())
    position_mm = round(float(np.asarray(point_mm)[axis]), 1) + 0.0  # Adding 0.0 turns −0 into 0.
    return f"{'xyz'[axis]} = {position_mm:g} mm".replace("-", "−")
