"""An outline's surroundings on one slice, scaled so that every object has the same size."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image as Pillow

from vst_annotator.case.geometry import Box, Region, box_between
from vst_annotator.case.image import Image

RADIUS = 26.0  # Of the circle with the outline's area. All lengths in a view are in its own pixels.
MARGIN = 2.0  # Around the outline's extent, in radii.
MOST_ACROSS = 400


@dataclass(frozen=True, eq=False)
class View:
    """Points in a view are (row, column). What lies beyond the image is left out."""

    image: Image
    index: int  # Of the slice.
    start: np.ndarray  # The part of the slice that is seen.
    stop: np.ndarray
    shape: tuple[int, int]
    outline: Region

    @classmethod
    def around(cls, image: Image, outline: Region, margin: float = MARGIN) -> "View":
        """`outline` lies on one slice."""
        spacing = np.array(image.grid.spacing_mm[1:])
        radius_mm = np.sqrt(outline.count * spacing.prod() / np.pi)
        box = outline.padded_box(image.grid, (0, margin * radius_mm, margin * radius_mm))
        start, stop = np.array([(axis.start, axis.stop) for axis in box[1:]]).T
        size = (stop - start) * spacing * RADIUS / radius_mm
        size *= min(1, MOST_ACROSS / size.max())
        rows, columns = np.rint(size).clip(4).astype(int).tolist()
        return cls(image, outline.start[0], start, stop, (rows, columns), outline)

    @property
    def box(self) -> Box:
        return box_between((self.index, *self.start), (self.index + 1, *self.stop))

    @cached_property
    def channels(self) -> np.ndarray:
        """(row, column, 3); a grey image has three equal ones."""
        if self.image.colour is None:
            return self.grey[..., None].repeat(3, axis=2)
        return np.stack([self.scaled(self.image.colour[self.box][0, ..., n]) for n in range(3)], axis=2)

    @cached_property
    def grey(self) -> np.ndarray:
        values = self.image.voxels[self.box][0].astype(np.float32)
        if self.image.voxels.dtype.kind == "f":  # One wild value must not drown the rest.
            finite = values[np.isfinite(values)]
            low, middle, high = np.percentile(finite, [1, 50, 99]) if finite.size else (0, 0, 0)
            values = np.nan_to_num(values, nan=middle).clip(2 * low - high, 2 * high - low)
        return self.scaled(values)

    @cached_property
    def rough(self) -> np.ndarray:
        return self.mask(self.outline)

    @cached_property
    def radius(self) -> float:
        return float(np.sqrt(max(self.rough.sum(), 1) / np.pi))

    def mask(self, region: Region) -> np.ndarray:
        shares = self.scaled(region.within(self.box)[0])
        return shares >= max(shares.max() / 2, 1e-6)

    def scaled(self, values: np.ndarray) -> np.ndarray:
        return resized(values, self.shape)

    def region(self, level: np.ndarray) -> Region:
        """The image's pixels where `level`, an array over the view, is above 0."""
        inside = resized(level, tuple((self.stop - self.start).tolist())) > 0
        return Region.of(inside[None], (self.index, *self.start))


def resized(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    picture = Pillow.fromarray(np.ascontiguousarray(values, np.float32))
    return np.asarray(picture.resize((shape[1], shape[0]), Pillow.Resampling.BILINEAR))
