"""Altered copies of a CT and its liver: some still show a whole liver, and the rest must be refused."""

from dataclasses import replace

import numpy as np

from vst_annotator.case.geometry import Region, box_between
from vst_annotator.case.image import Image


def _mask(image, liver):
    return liver.within(box_between((0, 0, 0), image.grid.shape))


def flipped(image, liver, axes):
    """As a wrong orientation in the header gives it."""
    return Image(np.flip(image.voxels, axes), image.grid), Region.of(np.flip(_mask(image, liver), axes))


def cut(image, liver, axis, share):
    """Without `share` of the liver: the start of the axis if positive, and the end if negative."""
    cumulative = np.cumsum(liver.profiles[axis]) / liver.count
    index = liver.start[axis] + int(np.searchsorted(cumulative, share % 1))
    start, stop = [0, 0, 0], list(image.grid.shape)
    if share > 0:
        start[axis] = index + 1
    else:
        stop[axis] = index
    box = box_between(start, stop)
    return Image(image.voxels[box], image.grid.cropped(box)), Region.of(liver.within(box))


def with_liver_at(image, liver, hu):
    mask = _mask(image, liver)
    shift = hu - np.median(image.voxels[mask])
    return Image(image.voxels + np.float32(shift) * mask, image.grid), liver


def noisy(image, liver, sd_hu):
    noise = np.random.default_rng(0).normal(0, sd_hu, image.grid.shape).astype(np.float32)
    return Image(image.voxels + noise, image.grid), liver


def thinned(image, liver, spacing_mm):
    """Slices are left out until the rest are about `spacing_mm` apart."""
    step = max(int(spacing_mm / image.grid.spacing_mm[0]), 1)
    voxels, (slices, *in_plane) = image.voxels[::step], image.grid.steps_mm
    grid = replace(image.grid, shape=voxels.shape, steps_mm=(tuple(step * mm for mm in slices), *in_plane))
    return Image(voxels, grid), Region.of(_mask(image, liver)[::step])


WHOLE = {
    "as it is": lambda *scan: scan,
    "fatty liver, 10 HU": lambda *scan: with_liver_at(*scan, 10),
    "bright liver, 170 HU": lambda *scan: with_liver_at(*scan, 170),
    "noise of 30 HU": lambda *scan: noisy(*scan, 30),
    "slices up to 10 mm apart": lambda *scan: thinned(*scan, 10),
}
NOT_WHOLE = {
    "upside down": lambda *scan: flipped(*scan, 0),
    "back to front": lambda *scan: flipped(*scan, 1),
    "mirrored": lambda *scan: flipped(*scan, 2),
    "turned over": lambda *scan: flipped(*scan, (1, 2)),
    "top 15% cut off": lambda *scan: cut(*scan, 0, -0.15),
    "bottom 15% cut off": lambda *scan: cut(*scan, 0, 0.15),
    "left 15% cut off": lambda *scan: cut(*scan, 2, -0.15),
    "chest, with 40% of the liver": lambda *scan: cut(*scan, 0, 0.6),
    "below the liver": lambda *scan: cut(*scan, 0, -0.99),
}
