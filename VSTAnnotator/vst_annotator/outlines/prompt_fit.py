"""Whether an outline fills its prompt."""

import numpy as np

from vst_annotator.case.geometry import Grid, Region
from vst_annotator.outlines.prompts import AxisPrompt, BoxPrompt, Prompt

LEAST_AXIS_SHARE, MOST_AXIS_SHARE = 0.75, 1.35
LEAST_BOX_SHARE = 0.65  # Of each side.
_SLACK_VOXELS = 2  # A hand is no more exact than this, however small the lesion.


def misfits(region: Region, prompt: Prompt, grid: Grid) -> tuple[str, ...]:
    """A sentence for each way in which the outline departs from what the reader drew."""
    if isinstance(prompt, AxisPrompt):
        return _against_axis(region, prompt, grid)
    if isinstance(prompt, BoxPrompt):
        return _against_box(region, prompt.voxels(grid), grid)
    return _against_point(region, prompt, grid)


def _against_point(region: Region, point: Prompt, grid: Grid) -> tuple[str, ...]:
    miss_mm = distance_mm(region, point, grid)
    is_near = miss_mm <= _SLACK_VOXELS * min(grid.spacing_mm)
    return () if is_near else (f"The outline lies {miss_mm:.0f} mm from its point.",)


def distance_mm(region: Region, point: Prompt, grid: Grid) -> float:
    if region.contains(point.indices(grid)).all():
        return 0.0
    return float(np.linalg.norm(grid.to_world(region.indices()) - point.positions_mm[0], axis=1).min())


def _against_axis(region: Region, axis: AxisPrompt, grid: Grid) -> tuple[str, ...]:
    start, end = np.array(axis.positions_mm)
    along_mm = grid.to_world(region.indices()) @ (end - start) / axis.length_mm
    pixel_mm = min(grid.spacing_mm)
    extent_mm, slack_mm = np.ptp(along_mm) + pixel_mm, _SLACK_VOXELS * pixel_mm
    least_mm = min(LEAST_AXIS_SHARE * axis.length_mm, axis.length_mm - slack_mm)
    most_mm = max(MOST_AXIS_SHARE * axis.length_mm, axis.length_mm + slack_mm)
    if least_mm <= extent_mm <= most_mm:
        return ()
    fault = "does not fill" if extent_mm < least_mm else "reaches beyond"
    return (f"The outline {fault} its axis: it spans {extent_mm:.0f} mm of {axis.length_mm:.0f}.",)


def _against_box(region: Region, box: Region, grid: Grid) -> tuple[str, ...]:
    spans, sides = np.array(region.voxels.shape), np.array(box.voxels.shape)
    if (spans >= np.minimum(LEAST_BOX_SHARE * sides, sides - 2 * _SLACK_VOXELS)).all():
        return ()
    spans_mm, sides_mm = (
        " × ".join(f"{length:.0f}" for length in (voxels * grid.spacing_mm)[::-1])
        for voxels in (spans, sides)
    )
    return (f"The outline does not fill its box: it spans {spans_mm} mm of {sides_mm}.",)
