"""The trunks and main branches of the outlined vessels. A mask often holds the whole tree, twigs and all."""

import math
from contextlib import suppress

import numpy as np
from scipy import ndimage

from vst_annotator.case.case import Case
from vst_annotator.case.geometry import Grid, Region, covered
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.morphology import dilate, erode, padded, with_corners
from vst_annotator.memo import memoised
from vst_annotator.organs.liver.anatomy.vessels import SUSTAINED_MM, diameter_mm
from vst_annotator.organs.liver.couinaud import liver_segments
from vst_annotator.organs.liver.roles import VESSEL_ROLES, Role

# The least calibre of a main branch.
PORTAL_MM, ARTERY_MM, OTHER_MM = 6.0, 2.5, 5.0
SURELY_MAIN_MM = 8.0
TRUNK_SHARE, BRANCH_SHARE = 0.75, 0.5  # Of the widest calibre in the mask.
PORTAL_BRANCHES = {Role.LEFT_PORTAL_VEIN: (2, 3, 4), Role.RIGHT_PORTAL_VEIN: (5, 6, 7, 8)}  # Their segments.
_NEIGHBOURS = np.ones((3, 3, 3))


@memoised
def main_vessels(case: Case) -> dict[Role, Region]:
    """By role, without those that are nothing but twigs."""
    outlined = [role for role in VESSEL_ROLES if role in case.anatomy and case.anatomy[role].count]
    if not outlined:
        raise NotAssessable("Needs vessel masks.")
    vessels = {
        role: _main_part(case.anatomy[role], case.image.grid, _least_mm(case, role)) for role in outlined
    }
    if Role.PORTAL_VEIN in vessels and vessels[Role.PORTAL_VEIN].count:
        with suppress(NotAssessable):  # Without the lobes, a branch keeps the name of its tree.
            branches = _portal_branches(case, vessels[Role.PORTAL_VEIN])
            vessels[Role.PORTAL_VEIN] = branches.pop(Role.PORTAL_VEIN)
            for role, branch in branches.items():
                vessels[role] = Region.union(branch, vessels.get(role, branch))
    if not any(region.count for region in vessels.values()):
        raise NotAssessable("Needs a mask of a trunk or main branch: the outlined vessels are only twigs.")
    return {role: region for role, region in vessels.items() if region.count}


def _least_mm(case: Case, role: Role) -> float:
    """Masks draw vessels more or less generously, so a main branch must also keep up with its trunk."""
    least_mm = ARTERY_MM if role == Role.HEPATIC_ARTERY else PORTAL_MM if "portal" in role else OTHER_MM
    try:
        trunk_mm = diameter_mm(case.anatomy[role], case.image.grid)
    except NotAssessable:
        return least_mm
    return float(np.clip(BRANCH_SHARE * trunk_mm, least_mm, SURELY_MAIN_MM))


def _main_part(vessel: Region, grid: Grid, least_mm: float) -> Region:
    """What is `least_mm` wide for some length, and any stretch between, which a tumour may narrow."""
    if not vessel.count:
        return vessel
    wide = _opening(vessel, grid, least_mm)
    stretches, _ = ndimage.label(wide, _NEIGHBOURS)
    least_mm3 = math.pi * (least_mm / 2) ** 2 * SUSTAINED_MM
    if len(vessel.voxels) > 1:
        stretches[np.bincount(stretches.ravel())[stretches] * grid.voxel_volume_mm3 < least_mm3] = 0
    main = stretches > 0

    narrow, _ = ndimage.label(vessel.voxels & ~main, _NEIGHBOURS)
    touches = np.zeros(narrow.max() + 1, int)
    for label in np.unique(stretches[main]):
        touches[np.unique(narrow[with_corners(stretches == label)])] += 1
    touches[0] = 0
    return Region.of(main | (touches[narrow] > 1), vessel.start)


def _opening(vessel: Region, grid: Grid, width_mm: float) -> np.ndarray:
    """Over the vessel's extent, where it is that wide.

    A slice through a tube is as wide as the tube at any angle, so thick slices do no harm.
    """
    _, *pixel_mm = grid.spacing_mm
    centres = erode(padded(vessel.voxels), (np.inf, *pixel_mm), (width_mm - min(pixel_mm)) / 2)
    reach_mm = 0.75 * width_mm + min(pixel_mm)  # Over the radius, as a vessel's section is no perfect circle.
    return dilate(centres[1:-1, 1:-1, 1:-1], grid.spacing_mm, reach_mm) & vessel.voxels


def _portal_branches(case: Case, tree: Region) -> dict[Role, Region]:
    """The trunk, and each main branch by the lobe in which it runs."""
    grid, segments = case.image.grid, liver_segments(case).regions()
    beyond_trunk = tree.voxels & ~_opening(tree, grid, TRUNK_SHARE * diameter_mm(tree, grid))
    parts = {}
    for role, numbers in PORTAL_BRANCHES.items():
        lobe = covered((segments[number] for number in numbers if number in segments), tree.box)
        parts[role] = _main_part(Region.of(beyond_trunk & lobe, tree.start), grid, PORTAL_MM)
    return parts | {Role.PORTAL_VEIN: Region.of(tree.voxels & ~covered(parts.values(), tree.box), tree.start)}
