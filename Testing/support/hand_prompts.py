"""Prompts on a known lesion, disturbed as a hand would. A `tremor` of 1 is the one that is scored."""

import numpy as np

from vst_annotator.measure.axes import lesion_axes
from vst_annotator.outlines.prompts import AxisPrompt, BoxPrompt, PointPrompt


def hand_axis(region, grid, rng, tremor=1.0):
    """The long axis. Each end is off in its slice by an SD of 5% of the length, and of 1 mm at least."""
    ends_mm = np.array(lesion_axes(region, grid)[0])
    error_mm = tremor * max(0.05 * np.linalg.norm(ends_mm[1] - ends_mm[0]), 1.0)
    ends = grid.to_index(ends_mm) + rng.normal(0, error_mm, (2, 3)) * (0, 1, 1) / grid.spacing_mm
    return AxisPrompt(grid.to_world(ends.clip(0, np.subtract(grid.shape, 1))))


def hand_point(region, grid, rng, tremor=1.0):
    """The lesion's voxel nearest to an aim that misses its centre by an SD of 12% of each side."""
    aim = region.centroid + rng.normal(0, 0.12 * tremor, 3) * region.voxels.shape
    indices = region.indices()
    nearest = np.linalg.norm((indices - aim) * grid.spacing_mm, axis=1).argmin()
    return PointPrompt(grid.to_world(indices[nearest]))


def hand_box(region, grid, rng, tremor=1.0):
    """Each face lies up to 20% of the side beyond the lesion."""
    margins = rng.uniform(0, 0.2 * tremor, (2, 3)) * region.voxels.shape
    corners = np.array([region.start - margins[0], region.stop + margins[1] - 1])
    return BoxPrompt(grid.to_world(corners))


HAND_PROMPTS = {"axis": hand_axis, "point": hand_point, "box": hand_box}
