"""Small phantoms whose answers are known. Shapes and spacings are (slice, row, column)."""

import numpy as np

from vst_annotator.case.case import Case, Lesion
from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.image import Image
from vst_annotator.organs.liver.roles import Role


def ellipsoid(shape, spacing, radii_mm, offset_mm=(0, 0, 0)):
    """The voxels of an ellipsoid, or with one radius a ball, that is offset from the grid's middle."""
    axes = np.ogrid[tuple(slice(size) for size in shape)]
    parts = zip(axes, shape, spacing, np.broadcast_to(radii_mm, 3), offset_mm, strict=True)
    return sum((((x - (n - 1) / 2) * step - shift) / r) ** 2 for x, n, step, r, shift in parts) <= 1


def case_of(voxels, *lesion_masks, spacing=(1, 1, 1), liver=None, **fields):
    image = Image(np.asarray(voxels), Grid.axial(np.shape(voxels), spacing))
    lesions = tuple(Lesion.of(Region.of(mask)) for mask in lesion_masks)
    anatomy = {} if liver is None else {Role.LIVER: Region.of(liver)}
    return Case("phantom", image, lesions, anatomy | fields.pop("anatomy", {}), **fields)


def ball_case(radii_mm=15, lesion_hu=40, liver_hu=110, noise_hu=8, spacing=(1, 1, 1), seed=0, **fields):
    """A sharp-edged lesion in a block of liver, which lies in fat."""
    shape = tuple(int((2 * np.max(radii_mm) + 50) / step) | 1 for step in spacing)
    lesion = ellipsoid(shape, spacing, radii_mm)
    liver = np.zeros(shape, bool)
    liver[1:-1, 4:-4, 4:-4] = True
    voxels = np.where(lesion, lesion_hu, np.where(liver, liver_hu, -100))
    voxels = voxels + np.random.default_rng(seed).normal(0, noise_hu, shape)
    return case_of(voxels.round().astype(np.int16), lesion, spacing=spacing, liver=liver, **fields)
