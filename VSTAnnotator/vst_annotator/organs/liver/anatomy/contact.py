"""How far around a vessel a lesion reaches, on the vessel's own cross-section."""

import numpy as np

from vst_annotator.case.geometry import Region
from vst_annotator.measure.morphology import dilate
from vst_annotator.measure.patch import Patch
from vst_annotator.organs.liver.anatomy.cross_sections import cross_sections, holds


def contact_degrees(patch: Patch, vessel: Region) -> float:
    """The widest arc of the vessel's wall that the lesion touches."""
    grid, window = patch.case.image.grid, patch.window(patch.spacing_mm)
    touching = np.argwhere(dilate(window.mask, (1, 1, 1), 1) & vessel.within(window.box))
    if not len(touching):
        return 0.0
    touching += window.start
    shares = []
    for section in cross_sections(vessel, grid, touching, flat=patch.is_flat or len(vessel.voxels) == 1):
        # Half a voxel beyond the wall, so that the steps of two touching outlines leave no false gap.
        beyond_mm = 0.5 / np.linalg.norm(section.rays @ np.linalg.inv(grid.steps_mm), axis=1)
        points_mm = section.centre_mm + section.rays * (section.radii_mm + beyond_mm)[:, None]
        shares.append(holds(patch.lesion.region, grid, points_mm).mean())
    return 360 * float(max(shares))
