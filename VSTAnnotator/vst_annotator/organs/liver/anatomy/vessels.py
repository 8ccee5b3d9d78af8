"""The calibre of an outlined vessel, and what fills its lumen."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from vst_annotator.case.case import Case
from vst_annotator.case.geometry import Grid, Region
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.filters import bounded, smoothed
from vst_annotator.measure.morphology import erode
from vst_annotator.measure.surfaces import Surface
from vst_annotator.organs.liver.anatomy.cross_sections import SECTIONS, cross_sections

SUSTAINED_MM = 15.0  # A confluence is wide, but not for long.
MOST_CENTRES = 30_000
WALL_MM = 2.0


def diameter_mm(vessel: Region, grid: Grid) -> float:
    """The short axis of the vessel's own cross-section, where it is widest for 15 mm."""
    surface = Surface.of(vessel, grid)
    if vessel.voxels.shape[0] == 1 or not len(surface.points_mm):
        raise NotAssessable("Needs the vessel outlined on several slices.")
    # The widest stretch holds the deepest voxels, so outer layers need not be asked.
    deep = np.pad(vessel.voxels, 1)
    while (
        np.count_nonzero(deep) > MOST_CENTRES
        and (deeper := erode(deep, grid.spacing_mm, min(grid.spacing_mm))).any()
    ):
        deep = deeper
    centres = np.argwhere(deep) - 1 + vessel.start
    to_edge_mm = ((np.minimum(centres, np.subtract(grid.shape, 1) - centres) + 0.5) * grid.spacing_mm).min(
        axis=1
    )
    depths_mm = np.minimum(surface.distances_mm(grid.to_world(centres)), to_edge_mm)
    order = np.argsort(-depths_mm, kind="stable")
    deepest = grid.to_world(centres[order])
    spans = np.linalg.norm(np.maximum.accumulate(deepest) - np.minimum.accumulate(deepest), axis=1)
    if spans[-1] < SUSTAINED_MM:
        raise NotAssessable(f"Needs at least {SUSTAINED_MM:g} mm of the vessel outlined.")
    widest = centres[order[: max(SECTIONS, np.argmax(spans >= SUSTAINED_MM) + 1)]]
    return float(np.median([section.short_axis_mm for section in cross_sections(vessel, grid, widest)]))


@dataclass(frozen=True)
class Lumen:
    median_hu: float
    bright_hu: float  # Of its best-filled quarter.
    defect_mm3: float  # The largest part that is darker than the given level.
    defect_hu: float


def lumen(case: Case, vessel: Region, dark_hu: float) -> Lumen:
    grid = case.image.grid
    box = vessel.padded_box(grid, WALL_MM)
    thickness_mm, *pixel_mm = grid.spacing_mm
    core = erode(vessel.within(box), (min(thickness_mm, WALL_MM), *pixel_mm), WALL_MM)
    if not core.any():
        core = erode(vessel.within(box), grid.spacing_mm, WALL_MM / 2)
    if not core.any():
        raise NotAssessable("The vessel is too narrow, for these voxels, to show its lumen.")
    values = smoothed(bounded(case.image.voxels[box]), grid.spacing_mm, 3.0)
    median, bright = np.percentile(values[core], (50, 75))
    # What is darker than water is the fat that a loose outline takes in, and no thrombus.
    labels, count = ndimage.label(core & (values < dark_hu) & (values > 10))
    if not count:
        return Lumen(float(median), float(bright), 0.0, 0.0)
    defect = values[labels == np.bincount(labels[labels > 0]).argmax()]
    return Lumen(float(median), float(bright), defect.size * grid.voxel_volume_mm3, float(np.median(defect)))
