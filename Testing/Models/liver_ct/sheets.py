"""Draw the sheets from which a pass labels the items by GUIDE.md. They show no answer of ours.

Usage: python Testing/Models/liver_ct/sheets.py DATA PASS FOLDER

PASS is a, b or c. Each sees the items in another order, and mirrored another way.

items.csv holds the LiTS and CRLM lesions from 7.5 mm (10 mm in the coarse lits_117) at their largest slice,
up to four more slices of those from 17 mm, and DeepLesion's `train` lesions: from 7.5 mm in the liver, and
from 12 mm elsewhere but for the lung.
"""

import random
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from skimage.measure import find_contours

sys.path.append(str(Path(__file__).parents[2]))
from Models.liver_ct.items import index_of, located, read_items, section_at

SIDE, GAP, HEADING = 300, 6, 30  # In pixels.
ROWS, COLUMNS = 4, 4  # Of pictures on a sheet.
WIDE_HU, NARROW_HU = 350, 190
MIRRORS = {"a": np.asarray, "b": np.fliplr, "c": np.flipud}


def pictures_of(item, case, lesion, mirror):
    """The heading, then the marked slice, the same unmarked, and for a whole lesion a slice to each side."""
    index, voxels = index_of(item, case), case.image.voxels
    spacing_mm = np.array(case.image.grid.spacing_mm)
    section = section_at(lesion.region, index)
    size_mm = (section.voxels.shape * spacing_mm)[1:].max()
    half_mm = max(size_mm / 2 + 12, 0.75 * size_mm, 20)
    middle = (np.add(section.start, section.stop) - 1) / 2
    offsets_mm = np.linspace(-half_mm, half_mm, SIDE)
    points = np.meshgrid(*(middle[axis] + offsets_mm / spacing_mm[axis] for axis in (1, 2)), indexing="ij")

    def zoomed(plane, **options):
        return mirror(ndimage.map_coordinates(plane.astype(np.float32), points, **options))

    planes = [index[0]]
    if item.whole and len(voxels) > 1:
        diameter_mm = 2 * np.sqrt(section.count * spacing_mm[1:].prod() / np.pi)
        step = max(1, round(diameter_mm / 6 / spacing_mm[0]))
        planes += [max(index[0] - step, 0), min(index[0] + step, len(voxels) - 1)]
    images = [zoomed(voxels[plane], cval=-200) for plane in planes]
    whole_slice = (slice(index[0], index[0] + 1), *(slice(0, size) for size in voxels.shape[1:]))
    mask = zoomed(section.within(whole_slice)[0], order=1) > 0.5
    ring = ndimage.binary_dilation(mask, iterations=25) & ~mask
    level_hu = np.clip((np.median(images[0][mask]) + np.percentile(images[0][ring], 60)) / 2, 40, 130)

    marked = grey(images[0], level_hu, WIDE_HU)
    mark(marked, mask, SIDE / (2 * half_mm), boxed=item.file.startswith("deeplesion"))
    heading = f"#{item.number}   {size_mm:.0f} mm{'' if item.in_liver else '   (not liver)'}"
    return heading, [marked, *(grey(image, level_hu, NARROW_HU) for image in images)]


def grey(image, level_hu, width_hu):
    shades = ((image - level_hu) / width_hu + 0.5).clip(0, 1) * 255
    return Image.fromarray(shades.astype(np.uint8)).convert("RGB")


def mark(picture, mask, pixels_per_mm, boxed):
    """DeepLesion's masks are ellipses, which would suggest a shape, so a box stands for them."""
    pen = ImageDraw.Draw(picture)
    if boxed:
        points = np.argwhere(mask)[:, ::-1]
        pen.rectangle([*(points.min(axis=0) - GAP), *(points.max(axis=0) + GAP)], outline="yellow")
    else:
        for contour in find_contours(mask, 0.5):
            pen.line([(column, row) for row, column in contour], fill="yellow")
    pen.line([(8, SIDE - 8), (8 + 10 * pixels_per_mm, SIDE - 8)], fill="cyan", width=3)


def sheet_of(entries):
    sheet = Image.new("RGB", (COLUMNS * (SIDE + GAP), ROWS * (SIDE + HEADING)), (20, 20, 60))
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(20)
    for position, (heading, pictures) in enumerate(entries):
        row, column = divmod(position * len(pictures), COLUMNS)
        left, top = column * (SIDE + GAP), row * (SIDE + HEADING)
        pen.text((left, top), heading, font=font)
        for offset, picture in enumerate(pictures):
            sheet.paste(picture, (left + offset * (SIDE + GAP), top + HEADING))
    return sheet


def main(data, name, folder):
    entries = [pictures_of(*each, MIRRORS[name]) for each in located(data, read_items())]
    random.Random(name).shuffle(entries)
    folder.mkdir(parents=True, exist_ok=True)
    for width in (4, 2):
        alike, count = [entry for entry in entries if len(entry[1]) == width], ROWS * COLUMNS // width
        for start in range(0, len(alike), count):
            sheet_of(alike[start : start + count]).save(folder / f"{width}-{start // count + 1:02}.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
