"""A reader's own measurement of a lesion's axis, which then is the size that the report states."""

import math
from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from vst_annotator.case.geometry import Grid, Region, as_vector
from vst_annotator.errors import InputError
from vst_annotator.outlines.prompts import AxisPrompt, Prompt
from vst_annotator.reports.report import Report
from vst_annotator.reports.size import AXIS_TERMS, asks_for_axis
from vst_annotator.review.decisions import decide, finding_of


def measure_axis(
    report: Report, reader: str, lesion_id: str, axis: str, ends_mm: ArrayLike, *, blind: bool = False
) -> Report:
    """Enter the length between two points in LPS as the reader's decision on the "long" or "short" axis."""
    finding = finding_of(report, lesion_id)
    if axis not in AXIS_TERMS:
        raise InputError(f"An axis is 'long' or 'short', not {axis!r}.")
    if not asks_for_axis(report, finding, axis):
        raise InputError(f"The pack {report.pack.name!r} has no term for the {axis} axis.")
    ends = _checked_ends(ends_mm)
    if not lies_in_one_slice(ends, report.grid):
        raise InputError("Measure within one slice, in the plane in which the image was acquired.")
    length = round(math.dist(*ends), 1)
    if not length or not _crosses(ends, finding.outline.region(), report.grid):
        raise InputError("A calliper must cross the lesion that it measures.")

    term, calliper = AXIS_TERMS[axis], (as_vector(ends[0]), as_vector(ends[1]))
    return decide(report, reader, lesion_id, term, str(length), blind=blind, calliper=calliper)


def measure_prompt(report: Report, reader: str, lesion_id: str, prompt: Prompt) -> Report:
    """Enter the axis from which a lesion was outlined as its calliper. Other prompts measure nothing."""
    finding = finding_of(report, lesion_id)
    if not (isinstance(prompt, AxisPrompt) and asks_for_axis(report, finding, "long")):
        return report
    ends = np.array(prompt.positions_mm)
    if not (lies_in_one_slice(ends, report.grid) and _crosses(ends, finding.outline.region(), report.grid)):
        return report
    return measure_axis(report, reader, lesion_id, "long", ends)


def lies_in_one_slice(ends_mm: ArrayLike, grid: Grid) -> bool:
    """RECIST takes sizes in the acquisition plane, so a line in another plane is no size."""
    first, second = grid.to_index(ends_mm)[:, 0]
    return bool(abs(first - second) < 0.5)


def _checked_ends(ends_mm: ArrayLike) -> np.ndarray:
    with suppress(TypeError, ValueError):
        ends = np.asarray(ends_mm, float)
        if ends.shape == (2, 3) and np.isfinite(ends).all():
            return ends
    raise InputError("A calliper has two ends, of three coordinates each.")


def _crosses(ends_mm: np.ndarray, region: Region, grid: Grid) -> bool:
    first, second = grid.to_index(ends_mm)
    steps = min(2 * math.ceil(math.dist(first, second)), 2 * sum(grid.shape)) + 1
    return bool(region.contains(np.linspace(first, second, steps)).any())
