"""Files that the snippets of several pages name. Each function writes some into a folder."""

import numpy as np

from support.image_files import save
from support.phantoms import ellipsoid
from vst_annotator.case.geometry import Grid

SHAPE, SPACING = (30, 100, 110), (2.5, 0.8, 0.8)


def liver_files(folder):
    """`ct.nrrd`, with a liver and two lesions: 1 and 2 in `seg.nrrd`, or `liver.nrrd` and `lesions.nrrd`."""
    labels = ellipsoid(SHAPE, SPACING, (32, 35, 40)).astype(np.uint8)
    labels[ellipsoid(SHAPE, SPACING, (12, 11, 10), (2, -5, 12))] = 2
    labels[ellipsoid(SHAPE, SPACING, 7, (-10, 8, -18))] = 2
    ct = np.choose(labels, [-100, 110, 40]) + np.random.default_rng(0).normal(0, 8, SHAPE)
    ct[:, :2] = -1000
    grid = Grid.axial(SHAPE, SPACING)
    save(folder / "ct.nrrd", ct.astype(np.int16), grid)
    save(folder / "seg.nrrd", labels, grid)
    save(folder / "liver.nrrd", (labels > 0).astype(np.uint8), grid)
    save(folder / "lesions.nrrd", (labels == 2).astype(np.uint8), grid)
