"""Everyday mix-ups of the inputs: masks that belong elsewhere, swapped roles, a lesion of another organ.

Each check looks for evidence of the mix-up itself. A rough, partial or faint outline is no such evidence.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from vst_annotator.case.case import Case, Lesion, require_organ
from vst_annotator.case.geometry import Region
from vst_annotator.case.hounsfield import is_hounsfield
from vst_annotator.case.image import Image
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.border_fit import (
    DEPTH_MM,
    Placement,
    best_flip,
    best_shift,
    border_fit,
    border_pairs,
)
from vst_annotator.measure.morphology import dilate, with_corners, with_faces
from vst_annotator.measure.organ_interior import organ_interior
from vst_annotator.measure.patch import Patch
from vst_annotator.memo import memoised
from vst_annotator.packs.organ_checks import organ_checks

GOOD_FIT = 0.55  # Of a border to the edges. Right masks of organs reach 0.7, and wrong ones about 0.1.
ROUGH_DEPTH_MM = 8.0  # A loose or tight mask still has the edge within this distance.
MOST_LESIONS = 8  # The largest tell enough of where their mask belongs.
LEAST_GAIN = 0.35  # In fit, for another place to be the mask's own.
LEAST_GAIN_IN_ERRORS = 5  # The same in standard errors, as a small outline fits somewhere by chance.
FAT_BELOW_HU = -30
MIXED_SHARE = 0.2  # Of fat or air, and of soft tissue: no organ's mask holds this much of both.
CONTACT_MM = 2.0
AUTOMATIC_CONTACT_MM = 10.0  # A network may leave a lesion at the surface out of the organ.
FLAT_END_SHARE = 0.5  # An organ's last slice is this share of its largest only where the drawing stopped.
WHOLE_ORGAN_SHARE = 0.85

Search = Callable[[Image, Sequence[np.ndarray]], Placement]
CHECK_THE_MASK = "Check that the mask was drawn on this image, and saved with its geometry."


@memoised
def require_no_mix_up(case: Case) -> None:
    """Raise NotAssessable, with the cause, if the image, its masks and its phases do not belong together."""
    # A pack that describes pictures has the whole image as its one object, which is no outline.
    lesions = [lesion.region for lesion in case.lesions if lesion.region.count < case.image.voxels.size]
    if case.organ is not None:
        _require_roles_in_order(case, case.organ, Region.union(*lesions))
        if not case.automatic_organ:
            _require_organ_in_place(case, case.organ, lesions)
    borders = [border_pairs(region, case.image.grid) for region in lesions[:MOST_LESIONS]]
    _require_no_better_place(case.image, borders, "The lesions' mask", [best_flip])
    organ_checks(case).case(case)


def _require_roles_in_order(case: Case, organ: Region, lesions: Region) -> None:
    """Lesions lie in their organ. With the roles swapped, the "organ" lies in a larger "lesion"."""
    inside, words = lesions.overlap(organ), case.organ_type.words
    if case.automatic_organ:
        if inside > WHOLE_ORGAN_SHARE * organ.count:
            raise NotAssessable(
                f"The lesion's outline is the whole {words}. Give it the role of the {words}."
            )
        return
    if lesions.count <= organ.count - inside:
        return
    box = Region.union(organ, lesions).padded_box(case.image.grid, (0, CONTACT_MM, CONTACT_MM))
    lesion = lesions.within(box)
    rest = organ.within(box) & ~lesion
    if rest.any():
        swapped = _border_share(rest, lesion) > max(1 / 3, _border_share(lesion, rest))
    else:
        swapped = organ.count < WHOLE_ORGAN_SHARE * lesions.count
    if swapped:
        raise NotAssessable(
            f"The {words} mask lies inside a larger lesion, so their roles look swapped. "
            f"Check which segment is the {words}, and which the lesion."
        )


def _border_share(mask: np.ndarray, neighbour: np.ndarray) -> float:
    """The share of what borders the mask, in plane, that is the neighbour."""
    shell = with_faces(mask, (1, 2)) & ~mask
    return int(np.count_nonzero(shell & neighbour)) / max(int(np.count_nonzero(shell)), 1)


def _require_organ_in_place(case: Case, organ: Region, lesions: Sequence[Region]) -> None:
    title = f"The {case.organ_type.words} mask"
    pairs = border_pairs(organ, case.image.grid, without=lesions)
    _require_no_better_place(case.image, [pairs], title, [best_flip, best_shift])
    if not is_hounsfield(case.image) or not misses_edges(case):
        return
    values = organ_interior(case)
    if values.size and MIXED_SHARE < (share := np.mean(values < FAT_BELOW_HU)) < 1 - MIXED_SHARE:
        raise NotAssessable(
            f"{title} does not fit the image: {share:.0%} of it is fat or air. {CHECK_THE_MASK}"
        )


@memoised
def misses_edges(case: Case) -> bool:
    """Whether the organ's mask has a border that follows no edge of the image, not even roughly."""
    lesions = [lesion.region for lesion in case.lesions]
    for depth_mm in (DEPTH_MM, ROUGH_DEPTH_MM):
        pairs = border_pairs(require_organ(case), case.image.grid, lesions, depth_mm)
        if not len(pairs) or border_fit(case.image, [pairs]) >= GOOD_FIT:
            return False
    return True


def _require_no_better_place(
    image: Image, borders: Sequence[np.ndarray], title: str, searches: Sequence[Search]
) -> None:
    borders = [pairs for pairs in borders if len(pairs)]
    if not borders or (fit := border_fit(image, borders)) >= GOOD_FIT:
        return
    standard_error = 1 / math.sqrt(sum(map(len, borders)))
    least_fit = max(GOOD_FIT, fit + max(LEAST_GAIN, LEAST_GAIN_IN_ERRORS * standard_error))
    for search in searches:
        if (better := search(image, borders)).fit >= least_fit:
            raise NotAssessable(
                f"{title} does not fit the image, but would if {better.words}. {CHECK_THE_MASK}"
            )


@memoised
def require_organs_lesion(patch: Patch) -> None:
    """Raise NotAssessable if the lesion is not one of the case's organ."""
    if lies_outside_organ(patch.case, patch.lesion):
        raise NotAssessable(f"The lesion lies outside the {patch.case.organ_type.words}.")
    organ_checks(patch.case).lesion(patch)


def organ_is_drawn_at(case: Case, lesion: Lesion) -> bool:
    """Whether a mask tells if the organ is there. One that was drawn on other slices only does not."""
    if case.organ is None or not case.organ.count:
        return False
    organ, region = case.organ, lesion.region
    if region.stop[0] <= organ.start[0]:
        last_slice = organ.voxels[0]
    elif region.start[0] >= organ.stop[0]:
        last_slice = organ.voxels[-1]
    else:
        shared = slice(max(region.start[0] - organ.start[0], 0), region.stop[0] - organ.start[0])
        return bool(organ.voxels[shared].any())
    return bool(np.count_nonzero(last_slice) < FLAT_END_SHARE * organ.profiles[0].max())


def lies_outside_organ(case: Case, lesion: Lesion) -> bool:
    """Whether the organ's mask shows that the lesion is neither in the organ nor grows out of it."""
    region, grid = lesion.region, case.image.grid
    if case.organ is None or not region.count or region.overlap(case.organ):
        return False
    if not organ_is_drawn_at(case, lesion):
        return False
    reach_mm = AUTOMATIC_CONTACT_MM if case.automatic_organ else CONTACT_MM
    box = region.padded_box(grid, np.add(grid.spacing_mm, reach_mm))
    # The next voxel touches the lesion, however thick the slices are.
    around = dilate(with_corners(region.within(box)), grid.spacing_mm, reach_mm)
    return not (around & case.organ.within(box)).any()
