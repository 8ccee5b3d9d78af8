"""Reading PNG, JPEG, TIFF and BMP files, as images and as masks."""

from pathlib import Path
from warnings import catch_warnings

import numpy as np

from vst_annotator.errors import InputError
from vst_annotator.io.frames import frame_index

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp")


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES


def read_pixels(path: Path, frame: int | None = None, *, palette_indices: bool = False) -> np.ndarray:
    """(row, column) or (row, column, channel), turned as a viewer shows it."""
    from PIL import Image, ImageOps

    try:
        with (
            catch_warnings(action="ignore"),
            Image.open(path, formats=("PNG", "JPEG", "TIFF", "BMP")) as file,
        ):
            if file.format == "TIFF":
                file.seek(frame_index(getattr(file, "n_frames", 1), frame, path))
            picture = ImageOps.exif_transpose(file)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"Cannot read {path}: {str(error).rstrip('.')}.") from error
    if picture.mode == "1":
        picture = picture.convert("L")
    elif picture.mode in ("LA", "PA", "CMYK", "YCbCr") or (picture.mode == "P" and not palette_indices):
        picture = picture.convert("RGBA")
    pixels = np.asarray(picture)
    return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)


def labels_of_colours(pixels: np.ndarray) -> np.ndarray:
    """A label for each colour: a grey's own value, else 0xRRGGBB. Black and clear pixels have none."""
    red, green, blue = np.moveaxis(pixels[..., :3], -1, 0).astype(np.int32)
    labels = np.where((red == green) & (green == blue), red, red << 16 | green << 8 | blue)
    if pixels.shape[-1] == 4 and np.ptp(alpha := pixels[..., 3]):
        painted = np.where(alpha > 0, labels, 0)
        return painted if painted.any() else alpha  # Black paint on a clear sheet.
    return labels
