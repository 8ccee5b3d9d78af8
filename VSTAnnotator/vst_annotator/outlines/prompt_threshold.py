"""A lesion from a prompt, by the threshold outliner: for a pack with no network, or an image not in HU."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from vst_annotator.case.case import Case
from vst_annotator.case.geometry import Grid, Region
from vst_annotator.errors import NoLesionError
from vst_annotator.measure.morphology import with_faces
from vst_annotator.outlines.prompts import WIDEST_MM, AxisPrompt, BoxPrompt, Prompt
from vst_annotator.outlines.refining import smooth_border
from vst_annotator.outlines.threshold import Intensities, ThresholdOutliner, ThresholdSettings

GUESS_SCALE = 0.9  # The guess is the ellipsoid that the box holds, scaled by this.
# A box is drawn around the whole lesion, so reaching beyond the guess costs more than for a rough outline.
_SETTINGS = ThresholdSettings(threshold=0.5, slack=0.1, pull=2.0)
_SIDE_IN_AXES = 1.15
_SIDES_MM = (16, 24, 36, 54, 80, 120)  # Of the cubes that are tried around a point.
_MOST_SIDE_SHARE = 0.8  # An outline that is wider was cut off by its cube.


def outline_by_threshold(case: Case, prompt: Prompt) -> Region:
    """An axis stands for the cube around it, and a point for the smallest cube that holds its lesion."""
    grid = case.image.grid
    if isinstance(prompt, BoxPrompt):
        return _outline_in_box(case, prompt.voxels(grid))
    centre = prompt.indices(grid).mean(axis=0)
    if isinstance(prompt, AxisPrompt):
        return _outline_in_box(case, _cube(grid, centre, _SIDE_IN_AXES * prompt.length_mm))
    for side_mm in _SIDES_MM:
        cube = _cube(grid, centre, side_mm)
        with suppress(NoLesionError):
            found = _outline_in_box(case, cube)
            is_whole = max(found.voxels.shape[1:]) < _MOST_SIDE_SHARE * max(cube.voxels.shape[1:])
            if is_whole and found.contains(centre):
                return found
    raise NoLesionError("Nothing stands out at the point. Draw the lesion's long axis, or a box around it.")


def _cube(grid: Grid, centre: np.ndarray, side_mm: float) -> Region:
    half = min(side_mm, WIDEST_MM / 2) / 2 / np.array(grid.spacing_mm)
    return BoxPrompt(grid.to_world([centre - half, centre + half])).voxels(grid)


def _outline_in_box(case: Case, box: Region) -> Region:
    outliner, intensities = _outliner_in_box(case, box, _SETTINGS)
    found = _clipped(outliner.outline(intensities), box)
    if not found.count:
        raise _nothing_stands_out(intensities)
    smooth = _clipped(smooth_border(case.image, found), box)
    return smooth if smooth.count else found


def threshold_in_box(case: Case, prompt: BoxPrompt) -> Region:
    """The method of Nedjar et al.: a threshold inside the box, and a dilation. Ours lies at half contrast."""
    box = prompt.voxels(case.image.grid)
    outliner, intensities = _outliner_in_box(case, box, replace(_SETTINGS, pull=0))
    thresholded = _clipped(outliner.outline(intensities), box).within(outliner.box)
    dilated = with_faces(thresholded, axes=(1, 2))
    return _clipped(outliner.region(dilated & outliner.organ), box)


def _outliner_in_box(
    case: Case, box: Region, settings: ThresholdSettings
) -> tuple[ThresholdOutliner, Intensities]:
    outliner = ThresholdOutliner(case, _ellipsoid(box), settings)
    intensities = outliner.intensities()
    beyond_box = outliner.values[outliner.organ & ~box.within(outliner.box)]
    centred = case.organ is None or case.organ.within(outliner.box)[outliner.seed].any()
    if intensities is None or not beyond_box.size or not centred:
        organ = case.organ_type
        raise NoLesionError(
            f"The box must be centred on a lesion in the {organ.words}, "
            f"with some {organ.reference_tissue} around it."
        )
    # A centre of plain organ stands out from lesions near the box's faces, but not from what lies beyond.
    against_beyond = Intensities(intensities.lesion, float(np.median(beyond_box)))
    for compared in (against_beyond, intensities):
        if not outliner.stands_out(compared):
            raise _nothing_stands_out(compared)
    return outliner, intensities


def _nothing_stands_out(intensities: Intensities) -> NoLesionError:
    return NoLesionError(
        f"Nothing in the box stands out: its centre measures {intensities.lesion:.0f} and its surroundings "
        f"{intensities.organ:.0f}. Draw the box closer around the lesion, or outline it."
    )


def _ellipsoid(box: Region) -> Region:
    """At least the box's middle voxels, however small it is."""
    offsets = [(2 * np.arange(size) + 1) / size - 1 for size in box.voxels.shape]  # ±1 at the faces.
    across, rows, columns = np.ix_(*offsets)
    radius = np.sqrt(across**2 + rows**2 + columns**2)
    return Region.of(radius <= max(GUESS_SCALE, radius.min()), box.start)


def _clipped(region: Region, box: Region) -> Region:
    return Region.of(region.within(box.box), box.start)
