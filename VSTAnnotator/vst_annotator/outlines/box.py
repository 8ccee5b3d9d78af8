"""A lesion from a box around it."""

from dataclasses import replace
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from vst_annotator.case.case import Case, Lesion
from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.image import Image
from vst_annotator.errors import InputError
from vst_annotator.measure.morphology import with_faces
from vst_annotator.outlines.refining import smooth_border
from vst_annotator.outlines.threshold import Intensities, ThresholdOutliner, ThresholdSettings

WIDEST_MM = 300.0
GUESS_SCALE = 0.9  # The guess is the ellipsoid that the box holds, scaled by this.
# A box is drawn around the whole lesion, so reaching beyond the guess costs more than for a rough outline.
_SETTINGS = ThresholdSettings(threshold=0.5, slack=0.1, pull=2.0)


def parse_box(text: str, image: Image | None = None) -> np.ndarray:
    """Corners from six numbers: LPS mm or, given the image, its file's (column, row, slice) indices."""
    try:
        corners = np.array(text.replace(",", " ").split(), float).reshape(2, 3)
    except ValueError:
        raise InputError(f"The box {text!r} is not six numbers, such as 120,85,30,160,130,42.") from None
    if image is None:
        return corners
    low, high = np.sort(corners[:, ::-1], axis=0)
    all_corners = list(product(*zip(low, high, strict=True)))  # A file's axes may be turned in LPS.
    return (image.stored_grid or image.grid).to_world(all_corners)


def with_boxed_lesion(case: Case, corners_mm: ArrayLike, name: str = "Box") -> Case:
    """The case with one more lesion, outlined in the box."""
    region, organ = outline_from_box(case, corners_mm), case.organ_type
    for lesion in case.lesions:
        if region.overlap(lesion.region) > region.count / 2:
            example = {organ.name: 1}
            raise InputError(
                f"The box lies on what is already outlined as a lesion ({lesion.name or lesion.id}). "
                f"If that is the {organ.words}, give it the role {organ.name}, as in `roles={example!r}`."
            )
    lesions = sorted((*case.lesions, Lesion.of(region, name)), key=lambda lesion: -lesion.region.count)
    return replace(case, lesions=tuple(lesions))


def outline_from_box(case: Case, corners_mm: ArrayLike) -> Region:
    """The lesion in a box, which is given in LPS by two opposite corners, or by all eight if it is turned."""
    box = _voxels_in_box(case.image.grid, corners_mm)
    outliner, intensities = _outliner_in_box(case, box, _SETTINGS)
    found = _clipped(outliner.outline(intensities), box)
    if not found.count:
        raise _nothing_stands_out(intensities)
    smooth = _clipped(smooth_border(case.image, found), box)
    return smooth if smooth.count else found


def threshold_in_box(case: Case, corners_mm: ArrayLike) -> Region:
    """The method of Nedjar et al.: a threshold inside the box, and a dilation. Ours lies at half contrast."""
    box = _voxels_in_box(case.image.grid, corners_mm)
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
        raise InputError(
            f"The box must be centred on a lesion in the {organ.words}, "
            f"with some {organ.reference_tissue} around it."
        )
    # A centre of plain organ stands out from lesions near the box's faces, but not from what lies beyond.
    against_beyond = Intensities(intensities.lesion, float(np.median(beyond_box)))
    for compared in (against_beyond, intensities):
        if not outliner.stands_out(compared):
            raise _nothing_stands_out(compared)
    return outliner, intensities


def _nothing_stands_out(intensities: Intensities) -> InputError:
    return InputError(
        f"Nothing in the box stands out: its centre measures {intensities.lesion:.0f} and its surroundings "
        f"{intensities.organ:.0f}. Draw the box closer around the lesion, or outline it."
    )


def _voxels_in_box(grid: Grid, corners_mm: ArrayLike) -> Region:
    corners = np.asarray(corners_mm, float).reshape(-1, 3)
    if len(corners) not in (2, 8) or not np.isfinite(corners).all():
        raise InputError("A box is two opposite corners: six numbers.")
    if np.ptp(corners, axis=0).max() > WIDEST_MM:
        raise InputError(f"The box is wider than {WIDEST_MM:g} mm. Draw it closely around one lesion.")
    indices = np.clip(grid.to_index(corners), -1, grid.shape)
    low, high = indices.min(axis=0), indices.max(axis=0)
    # The allowance leaves out a voxel that the box's face only touches.
    start = np.rint(low + 1e-3).clip(0).astype(int)
    last = np.maximum(np.rint(high - 1e-3).astype(int), start)
    stop = np.minimum(last + 1, grid.shape)
    if (stop <= start).any() or (high < -0.5).any():
        ends = grid.to_world(np.outer((0, 1), np.subtract(grid.shape, 1))).round().tolist()
        raise InputError(f"The box lies outside the image, which spans {ends[0]} to {ends[1]} mm (LPS).")
    return Region.of(np.ones(stop - start, bool), start)


def _ellipsoid(box: Region) -> Region:
    """At least the box's middle voxels, however small it is."""
    offsets = [(2 * np.arange(size) + 1) / size - 1 for size in box.voxels.shape]  # ±1 at the faces.
    across, rows, columns = np.ix_(*offsets)
    radius = np.sqrt(across**2 + rows**2 + columns**2)
    return Region.of(radius <= max(GUESS_SCALE, radius.min()), box.start)


def _clipped(region: Region, box: Region) -> Region:
    return Region.of(region.within(box.box), box.start)
