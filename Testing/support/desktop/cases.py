"""A small liver for the panel's tests: a large lesion, two that touch, and one that nobody has outlined."""

import numpy as np

from support.phantoms import case_of, ellipsoid
from vst_annotator.case.case import Phase

SHAPE, SPACING = (24, 60, 90), (2.5, 1.5, 1.5)


def ball(radius_mm, *offset_mm):
    return ellipsoid(SHAPE, SPACING, radius_mm, offset_mm)


LARGE = ball(15, 0, 0, -32)
TOUCHING = ball(9, 0, -14, 12) | ball(8, 0, -14, 27)
SMALL = ball(7, 5, 18, 30)
MISSED = ball(9, -5, 16, 0)
LIVER = ellipsoid(SHAPE, SPACING, (27, 40, 62))


def liver_case(seed=0, lesions=(LARGE, TOUCHING, SMALL)):
    voxels = np.where(LARGE | TOUCHING | SMALL | MISSED, 45, np.where(LIVER, 110, -100))
    voxels = voxels + np.random.default_rng(seed).normal(0, 6, SHAPE)
    return case_of(
        voxels.round().astype(np.int16), *lesions, spacing=SPACING, liver=LIVER, phase=Phase.PORTAL
    )
