"""A lesion's key image: its largest slice, with the outline, the axes, a scale and the orientation."""

import io
import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from vst_annotator.case.geometry import box_between
from vst_annotator.case.image import Image
from vst_annotator.measure.slices import largest_slice
from vst_annotator.packs.pack import DisplayWindow
from vst_annotator.reports.hanging import Hanging
from vst_annotator.reports.report import Finding

SIZE = 640  # Pixels: twice what the page shows, so that lines are smooth and it prints well.
_OUTLINE, _AXES, _MARKS = (255, 196, 61), (94, 214, 255), (255, 255, 255)
_LEAST_FIELD_PIXELS = 48
_SOFT_TISSUE_WINDOW, _LUNG_WINDOW = DisplayWindow(300, 70), DisplayWindow(1500, -600)


@dataclass(frozen=True)
class KeyImage:
    jpeg: bytes
    caption: str


def key_image(image: Image, lesion: Finding, window: DisplayWindow | None = None) -> KeyImage:
    """`window` is the pack's. Without it, a CT gets the one that suits the lesion's surroundings."""
    region, measured, view = lesion.outline.region(), lesion.measurements, Hanging.of(image)
    lines = [image.grid.to_index(line) for line in (measured.long_axis, measured.short_axis) if line]
    index = round(lines[0][0][0]) if lines else largest_slice(region)
    mask = view.hang(region.within(box_between((index, 0, 0), (index + 1, *image.grid.shape[1:])))[0])
    is_whole = bool(mask.all())
    corner, field = _field(mask, view.spacing)
    if measured.mean_hu is None:
        window = None
    elif window is None:
        window = _suitable_window(view.hang(image.voxels[index]), mask)
    shown, window_words = _displayed(image, index, view, window)
    picture = _resampled(shown, corner, field, view.spacing, Pillow.Resampling.BICUBIC).convert("RGB")
    draw = ImageDraw.Draw(picture)
    if not is_whole:
        picture.paste(_OUTLINE, mask=_border(mask, corner, field, view.spacing))
        for line in lines:
            draw.line([tuple((view.point(end) - corner) * SIZE / field) for end in line], _AXES, 3)
        _locator(picture, shown, corner, field, view.spacing)
    _scale(picture, field, "mm" if image.calibrated else "pixels")
    if not image.picture:
        _orientation(picture, view)
    stream = io.BytesIO()
    picture.save(stream, "JPEG", quality=85, subsampling=0)
    place = "" if image.picture else view.position_words(np.array([index, *region.centroid[1:]]))
    return KeyImage(stream.getvalue(), " · ".join(filter(None, (place, window_words))))


def _field(mask: np.ndarray, spacing: np.ndarray) -> tuple[np.ndarray, float]:
    """The top left corner and the side, in mm, of a square with room around the lesion."""
    used = [np.flatnonzero(mask.any(axis=axis)) for axis in (0, 1)]
    low, high = (np.array([axis[end] - end for axis in used]) * spacing for end in (0, -1))
    extent = np.array(mask.shape[::-1]) * spacing
    field = min(max(2 * float((high - low).max()), _LEAST_FIELD_PIXELS * float(spacing.max())), extent.max())
    corner = np.where(
        field < extent, np.clip((low + high - field) / 2, 0, extent - field), (extent - field) / 2
    )
    return corner, float(field)


def _suitable_window(plane_hu: np.ndarray, mask: np.ndarray) -> DisplayWindow:
    near = np.roll(mask, 4, 0) | np.roll(mask, -4, 0) | np.roll(mask, 4, 1) | np.roll(mask, -4, 1)
    around = np.nan_to_num(plane_hu[near & ~mask])
    in_lung = around.size and np.percentile(around, 25) < -500 and np.median(around) < -100
    return _LUNG_WINDOW if in_lung else _SOFT_TISSUE_WINDOW


def _displayed(
    image: Image, index: int, view: Hanging, window: DisplayWindow | None
) -> tuple[Pillow.Image, str]:
    if image.colour is not None and image.colour.dtype == np.uint8:
        return Pillow.fromarray(view.hang(image.colour[index])), ""
    plane = view.hang(image.voxels[index])
    if plane.dtype == np.uint8:
        return Pillow.fromarray(plane), ""
    plane = np.nan_to_num(plane.astype(np.float32))
    if window:
        low, high = window.level - window.width / 2, window.level + window.width / 2
        words = f"window {window.width:g}, level {window.level:g} HU"
    else:
        (low, high), words = np.percentile(plane, (0.5, 99.5)).tolist(), ""
    grey = np.clip((plane - low) / max(high - low, 1e-30), 0, 1) * 255
    return Pillow.fromarray(grey.round().astype(np.uint8)), words.replace("-", "−")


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
    grown = inside.copy()
    for axes in (0, 1, 0, 1):
        turned = grown.swapaxes(0, axes)
        turned[1:] |= turned[:-1]
        turned[:-1] |= turned[1:]
    return Pillow.fromarray(grown & ~inside)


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
