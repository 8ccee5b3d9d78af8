"""Image and mask files, written without the engine's own writer."""

from itertools import permutations, product

import numpy as np
import SimpleITK as sitk

from support.phantoms import ellipsoid
from vst_annotator.case.geometry import Grid

SHAPE, SPACING = (16, 36, 40), (2.0, 0.7, 0.7)
GRID = Grid.axial(SHAPE, SPACING, (-101.3, 20.7, 1300.1))
ORDERS = list(product(permutations(range(3)), product((False, True), repeat=3)))


def abdomen():
    """A CT and its labels: 1 liver, and 2 a large and a small lesion. Nothing in it is symmetric."""
    labels = ellipsoid(SHAPE, SPACING, (14, 11.5, 13)).astype(np.uint8)
    labels[ellipsoid(SHAPE, SPACING, (5, 4, 3), (2, -2, 4))] = 2
    labels[ellipsoid(SHAPE, SPACING, 2.5, (-5, 3, -5))] = 2
    ct = np.choose(labels, [-100, 110, 40]) + np.random.default_rng(0).normal(0, 8, SHAPE)
    return ct.round().astype(np.int16), labels


def stored_as(voxels, grid, order):
    """The same voxels in the same places, in another of the 48 storage orders."""
    axes, flips = order
    steps = np.array(grid.steps_mm)
    origin = grid.to_world((np.array(grid.shape) - 1) * flips)
    voxels = np.flip(voxels, tuple(np.flatnonzero(flips))).transpose(axes)
    steps = np.where(np.array(flips)[:, None], -steps, steps)[list(axes)]
    return voxels, Grid(voxels.shape, tuple(origin), tuple(map(tuple, steps)))


def save(path, voxels, grid=GRID, **fields):
    image = sitk.GetImageFromArray(
        voxels.astype(np.uint8) if voxels.dtype == bool else voxels, voxels.ndim == 4
    )
    spacing = np.array(grid.spacing_mm[::-1])
    image.SetSpacing(spacing.tolist())
    image.SetOrigin([float(x) for x in grid.origin_mm])
    image.SetDirection((np.array(grid.steps_mm[::-1]).T / spacing).ravel().tolist())
    for key, value in fields.items():
        image.SetMetaData(key, str(value))
    path.parent.mkdir(parents=True, exist_ok=True)
    sitk.WriteImage(image, str(path))
    return path


def save_segmentation(path, layers, segments, grid=GRID):
    """A .seg.nrrd. Each segment is a dict of Slicer's fields, such as Name, Layer and LabelValue."""
    fields = {
        f"Segment{number}_{key}": value
        for number, segment in enumerate(segments)
        for key, value in (
            {"ID": f"Segment_{number + 1}", "Layer": 0, "LabelValue": number + 1} | segment
        ).items()
    }
    voxels = np.stack(layers, axis=-1) if len(layers) > 1 else layers[0]
    return save(path, voxels.astype(np.uint8), grid, **fields)


def summary(case):
    """What must be equal where two inputs give the same Case."""
    lesions = [(lesion.id, lesion.region.digest, lesion.lost_share) for lesion in case.lesions]
    anatomy = {role: region.digest for role, region in case.anatomy.items()}
    return case.id, case.image.grid, case.image.voxels.tobytes(), lesions, anatomy, case.notes
