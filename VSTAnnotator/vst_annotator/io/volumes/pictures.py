"""Reading PNG, JPEG, TIFF and BMP files, as images and as masks."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from html import unescape
from pathlib import Path
from typing import Any
from warnings import catch_warnings

import numpy as np

from vst_annotator.errors import InputError
from vst_annotator.io.choice import frame_index
from vst_annotator.io.volumes.itk_paths import utf8_paths
from vst_annotator.io.volumes.units import unit_mm

_DESCRIPTION, _X_RESOLUTION, _Y_RESOLUTION = 270, 282, 283  # TIFF tags.
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp")


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES


def read_pixels(path: Path, frame: int | None = None, *, is_mask: bool = False) -> np.ndarray:
    """(row, column) or (row, column, channel), turned as a viewer shows it.

    A mask keeps the indices of its palette, and if it has one page, that serves for any frame.
    """
    from PIL import ImageOps

    with _opened(path) as file:
        pages = getattr(file, "n_frames", 1) if file.format == "TIFF" else 1
        page = frame_index(pages, frame, path) if file.format == "TIFF" and (pages > 1 or not is_mask) else 0
        file.seek(page)
        if _has_deep_colour(file):
            return _deep_colour(path, page)
        picture = ImageOps.exif_transpose(file)
    if picture.mode == "1":
        picture = picture.convert("L")
    elif picture.mode in ("LA", "PA", "CMYK", "YCbCr") or (picture.mode == "P" and not is_mask):
        picture = picture.convert("RGBA")
    pixels = np.asarray(picture)
    return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)


def stated_pixel_mm(path: Path) -> tuple[float, float] | None:
    """A pixel's height and width, where OME or ImageJ states them. Dots per inch are for printing."""
    with _opened(path) as file:
        tags = dict(getattr(file, "tag_v2", {}))
        # Pillow takes the description for Latin-1, where OME writes UTF-8.
        description = str(tags.get(_DESCRIPTION, "")).encode("latin-1", "replace").decode(errors="replace")
        ome = dict(re.findall(r'\bPhysicalSize(\w+)="([^"]*)"', description)[::-1])  # The first image's.
        if "X" in ome and "Y" in ome:
            sizes = [
                float(ome[axis]) * (unit_mm(unescape(ome.get(f"{axis}Unit", "um"))) or 0) for axis in "YX"
            ]
        elif imagej_unit := re.match(r"(?s)ImageJ=.*\nunit=([^\n]*)", description):
            pixels_per_unit = [float(tags.get(tag) or math.inf) for tag in (_Y_RESOLUTION, _X_RESOLUTION)]
            sizes = [(unit_mm(imagej_unit[1]) or 0) / count for count in pixels_per_unit]
        else:
            return None
    height, width = sizes
    return (height, width) if height > 0 and width > 0 else None


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    from PIL import Image

    try:
        with (
            catch_warnings(action="ignore"),
            Image.open(path, formats=("PNG", "JPEG", "TIFF", "BMP")) as file,
        ):
            yield file
    except (OSError, SyntaxError, ValueError, RuntimeError, Image.DecompressionBombError) as error:
        cause = str(error).strip().rpartition("\n")[2].rstrip(".")
        raise InputError(f"Cannot read {path}: {cause}.") from error


def _has_deep_colour(file: Any) -> bool:
    """Whether it has 16 bits in each of its colours, of which Pillow would keep the upper 8."""
    is_colour = file.format in ("PNG", "TIFF") and file.mode in ("RGB", "RGBA")
    return is_colour and any("RGB" in str(tile[3]) and ";16" in str(tile[3]) for tile in file.tile)


def _deep_colour(path: Path, page: int) -> np.ndarray:
    import SimpleITK as sitk

    with utf8_paths():
        pixels = sitk.GetArrayFromImage(sitk.ReadImage(str(path)))
    return pixels[page] if pixels.ndim == 4 else pixels


def labels_of_colours(pixels: np.ndarray) -> np.ndarray:
    """A label for each colour: a grey's own value, else 0xRRGGBB. Black and clear pixels have none."""
    if pixels.max() > 255:
        pixels = pixels >> 8
    red, green, blue = np.moveaxis(pixels[..., :3], -1, 0).astype(np.int32)
    labels = np.where((red == green) & (green == blue), red, red << 16 | green << 8 | blue)
    if pixels.shape[-1] == 4 and np.ptp(alpha := pixels[..., 3]):
        painted = np.where(alpha > 0, labels, 0)
        return painted if painted.any() else alpha  # Black paint on a clear sheet.
    return labels
