"""A lesion's key image: its largest slice, with the outline, the axes, a scale and the orientation.

CT is shown in the pack's window. If the pack declares none, it is a lung window where lung surrounds the
lesion, and otherwise one for soft tissue.
"""

import io
import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont
from scipy import ndimage

from vst_annotator.case.geometry import box_between
from vst_annotator.case.image import Image
from vst_annotator.measure.axes import Line
from vst_annotator.measure.slices import largest_slice
from vst_annotator.packs.pack import DisplayWindow
from vst_annotator.reports.hanging import Hanging
from vst_annotator.reports.report import Candidate, Finding

SIZE = 640  # Pixels: twice what the page shows, so that lines are smooth and it prints well.
_OUTLINE, _AXES, _MARKS = (255, 196, 61), (94, 214, 255), (255, 255, 255)
_LEAST_FIELD_PIXELS = 48
_LEAST_FIELD_MM = 100.0  # Enough to see the vessels and the edges near a small lesion.
_SOFT_TISSUE_WINDOW, _LUNG_WINDOW = DisplayWindow(300, 70), DisplayWindow(1500, -600)


class KeyImage:
    """The slice of a lesion's long axis. Further phases can be shown in the same frame and window."""

    def __init__(
        self,
        image: Image,
        lesion: Finding | Candidate,
        axes: Sequence[Line | None],
        window: DisplayWindow | None = None,
    ) -> None:
        """`window` is the pack's. Without it, a CT gets the one that suits the lesion's surroundings."""
        self._image, self._view = image, Hanging.of(image)
        region, own_axis = lesion.outline.region(), lesion.measurements.long_axis
        long_axis = (axes[0] if axes else None) or own_axis
        index = round(image.grid.to_index(long_axis)[0][0]) if long_axis else largest_slice(region)
        self.index = int(np.clip(index, 0, image.grid.shape[0] - 1))
        lines = [image.grid.to_index(line) for line in axes if line]
        self._lines = [line for line in lines if round(line[0][0]) == self.index]
        whole_slice = box_between((self.index, 0, 0), (self.index + 1, *image.grid.shape[1:]))
        self._mask = self._view.hang(region.within(whole_slice)[0])
        # A reader may have measured on a slice that the outline misses.
        framed = self._mask if self._mask.any() else np.ones_like(self._mask)
        least_mm = 0.0 if image.picture else _LEAST_FIELD_MM
        self._corner, self._field = _field(framed, self._view.spacing, least_mm)
        self._window = None
        if lesion.measurements.mean_hu is not None:
            self._window = window or _suitable_window(self._view.hang(image.voxels[self.index]), self._mask)

    def outlined(self) -> bytes:
        """As a JPEG, with the outline, the axes, and the whole slice in a corner."""
        image, view, frame = self._image, self._view, (self._corner, self._field, self._view.spacing)
        is_colour = image.colour is not None and image.colour.dtype == np.uint8
        plane = (
            image.colour[self.index] if is_colour and image.colour is not None else image.voxels[self.index]
        )
        shown = _displayed(view.hang(plane), self._window)
        picture = _resampled(shown, *frame, Pillow.Resampling.BICUBIC).convert("RGB")
        if not self._mask.all():
            picture.paste(_OUTLINE, mask=_border(self._mask, *frame))
            for line in self._lines:
                ends = [tuple((view.point(end) - self._corner) * SIZE / self._field) for end in line]
                ImageDraw.Draw(picture).line(ends, _AXES, 4)
            _locator(picture, shown, *frame)
        return self._finished(picture)

    def bare(self, plane: np.ndarray) -> bytes:
        """Another phase's values on the same slice. Nothing is drawn over the lesion's edge."""
        shown = _displayed(self._view.hang(plane), self._window)
        frame = self._corner, self._field, self._view.spacing
        return self._finished(_resampled(shown, *frame, Pillow.Resampling.BICUBIC).convert("RGB"))

    def _finished(self, picture: Pillow.Image) -> bytes:
        _scale(picture, self._field, "mm" if self._image.calibrated else "pixels")
        if self._window:
            _write(picture, (12, 12), f"W {self._window.width:g} L {self._window.level:g}", "lt")
        if not self._image.picture:
            _orientation(picture, self._view)
        stream = io.BytesIO()
        picture.save(stream, "JPEG", quality=85, subsampling=0)
        return stream.getvalue()


def _field(mask: np.ndarray, spacing: np.ndarray, least_mm: float) -> tuple[np.ndarray, float]:
    """The top left corner and the side, in mm, of a square with room around the lesion."""
    used = [np.flatnonzero(mask.any(axis=axis)) for axis in (0, 1)]
    low, high = (np.array([axis[end] - end for axis in used]) * spacing for end in (0, -1))
    extent = np.array(mask.shape[::-1]) * spacing
    wanted = max(2 * float((high - low).max()), _LEAST_FIELD_PIXELS * float(spacing.max()), least_mm)
    field = min(wanted, extent.max())
    corner = np.where(
        field < extent, np.clip((low + high - field) / 2, 0, extent - field), (extent - field) / 2
    )
    return corner, float(field)


def _suitable_window(plane_hu: np.ndarray, mask: np.ndarray) -> DisplayWindow:
    near = np.roll(mask, 4, 0) | np.roll(mask, -4, 0) | np.roll(mask, 4, 1) | np.roll(mask, -4, 1)
    around = np.nan_to_num(plane_hu[near & ~mask])
    in_lung = around.size and np.percentile(around, 25) < -500 and np.median(around) < -100
    return _LUNG_WINDOW if in_lung else _SOFT_TISSUE_WINDOW


def _displayed(plane: np.ndarray, window: DisplayWindow | None) -> Pillow.Image:
    if plane.dtype == np.uint8:
        return Pillow.fromarray(plane)
    plane = np.nan_to_num(plane.astype(np.float32))
    if window:
        low, high = window.level - window.width / 2, window.level + window.width / 2
    else:
        low, high = np.percentile(plane, (0.5, 99.5)).tolist()
    grey = np.clip((plane - low) / max(high - low, 1e-30), 0, 1) * 255
    return Pillow.fromarray(grey.round().astype(np.uint8))


def _resampled(
    source: Pillow.Image, corner: np.ndarray, field: float, spacing: np.ndarray, method: Pillow.Resampling
) -> Pillow.Image:
    low, high = corner / spacing, (corner + field) / spacing
    # Resizing is many times quicker than a transform, but stays within the picture, so that is padded first.
    start, stop = np.minimum(np.floor(low), 0), np.maximum(np.ceil(high), source.size)
    return source.crop((*start, *stop)).resize((SIZE, SIZE), method, (*low - start, *high - start))


def _border(mask: np.ndarray, corner: np.ndarray, field: float, spacing: np.ndarray) -> Pillow.Image:
    """A line just outside the lesion, so that it hides none of it."""
    source = Pillow.fromarray(mask.astype(np.uint8) * 255)
    inside = np.asarray(_resampled(source, corner, field, spacing, Pillow.Resampling.BILINEAR)) > 120
    return Pillow.fromarray(ndimage.binary_dilation(inside, iterations=3) & ~inside)


def _locator(
    picture: Pillow.Image, whole: Pillow.Image, corner: np.ndarray, field: float, spacing: np.ndarray
) -> None:
    """The whole slice in a corner, with a frame where the picture lies in it."""
    extent = np.array(whole.size) * spacing
    if field > 0.7 * extent.max():
        return
    zoom = 0.24 * SIZE / extent.max()
    width, height = np.maximum(extent * zoom, 1).astype(int).tolist()
    inset = whole.resize((width, height), Pillow.Resampling.BOX).convert("RGB")
    draw = ImageDraw.Draw(inset)
    draw.rectangle((*corner * zoom, *(corner + field) * zoom), outline=_OUTLINE, width=2)
    draw.rectangle((0, 0, width - 1, height - 1), outline=(128, 128, 128))
    picture.paste(inset, (SIZE - width - 8, SIZE - height - 8))


def _scale(picture: Pillow.Image, field: float, unit: str) -> None:
    power = 10.0 ** math.floor(math.log10(field / 4))
    length = max(power * step for step in (1, 2, 5) if power * step <= field / 4)
    left, right, y = 24, 24 + length * SIZE / field, SIZE - 26
    ImageDraw.Draw(picture).rectangle((left - 1, y - 3, right + 1, y + 3), _MARKS, "black")
    _write(picture, (left, y - 12), f"{length:g} {unit}", "ls")


def _orientation(picture: Pillow.Image, view: Hanging) -> None:
    middle, far = SIZE // 2, SIZE - 12
    places = ((middle, 12), "mt"), ((middle, far), "ms"), ((12, middle), "lm"), ((far, middle), "rm")
    for (place, anchor), letters in zip(places, (*view.letters(0), *view.letters(1)), strict=True):
        _write(picture, place, letters, anchor)


def _write(picture: Pillow.Image, place: tuple[int, int], text: str, anchor: str) -> None:
    label, (left, top) = _label(text, anchor)
    picture.paste(label, (place[0] + left, place[1] + top), label)


@lru_cache
def _label(text: str, anchor: str) -> tuple[Pillow.Image, tuple[int, int]]:
    """With its corner's offset from the anchor. Every key image has the same few, and letters are slow."""
    font = ImageFont.load_default(30)
    left, top, right, bottom = map(int, font.getbbox(text, stroke_width=4, anchor=anchor))
    label = Pillow.new("RGBA", (right - left, bottom - top))
    draw = ImageDraw.Draw(label)
    draw.text((-left, -top), text, "black", font, anchor, stroke_width=3)
    draw.text((-left, -top), text, _MARKS, font, anchor, stroke_width=0.6)
    return label, (left, top)
