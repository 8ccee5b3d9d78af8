"""What a liver looks like on CT, and so what shows that a mask or a lesion is not the liver's."""

import numpy as np

from vst_annotator.case.case import Case
from vst_annotator.case.hounsfield import is_hounsfield
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.border_fit import border_pairs, inner_values
from vst_annotator.measure.morphology import dilate
from vst_annotator.measure.organ_interior import organ_interior
from vst_annotator.measure.patch import Patch
from vst_annotator.organs.liver.anatomy.phase_order import require_phases_in_order
from vst_annotator.organs.liver.outline_flags import outline_flags
from vst_annotator.packs.mix_ups import (
    CHECK_THE_MASK,
    FAT_BELOW_HU,
    ROUGH_DEPTH_MM,
    misses_edges,
    organ_is_drawn_at,
)
from vst_annotator.packs.organ_checks import OrganChecks

LIVER_HU = (-50.0, 300.0)  # From the fattiest liver to the brightest.
FAT_BELOW_LIVER_HU = 40  # So that a very fatty liver is not itself taken for fat.
MOST_FAT_SHARE = 0.03
OTHER_TISSUE_HU = 50  # From the liver's median.
MOST_OTHER_SHARE, MOST_OTHER_SHARE_OF_RIM = 0.08, 0.12
RING_MM = (1.5, 8.0)  # Around a lesion, clear of its edge's blur.
LUNG_BELOW_HU = -400
ENHANCED_TISSUE_HU = (10, 250)
LEAST_TISSUE_SHARE = 0.25
LUNG_SHARE = 0.1
LEAST_TISSUE_SHARE_BESIDE_LUNG = 0.5  # A lesion at the dome has that much; a nodule on the pleura has not.


def require_liver_case(case: Case) -> None:
    if not is_hounsfield(case.image):
        return
    if case.organ is not None and not case.automatic_organ:
        _require_liver_in_mask(case)
    require_phases_in_order(case)


def _require_liver_in_mask(case: Case) -> None:
    values = organ_interior(case)
    if case.organ is None or not values.size:
        return
    median_hu = float(np.median(values))
    if not LIVER_HU[0] <= median_hu <= LIVER_HU[1]:
        raise NotAssessable(
            f"What the liver mask outlines measures {median_hu:.0f} HU, which no liver does. Check that the "
            "mask was drawn on this image, and that the image was rescaled to Hounsfield units just once."
        )
    # A mask that follows the liver's edge is right, whatever gas, fat or lesions the liver holds.
    if not misses_edges(case):
        return
    fat_share = np.mean(values < min(FAT_BELOW_HU, median_hu - FAT_BELOW_LIVER_HU))
    if fat_share > MOST_FAT_SHARE:
        raise NotAssessable(
            f"The liver mask does not fit the image: {fat_share:.0%} of it is fat or air. {CHECK_THE_MASK}"
        )
    # Other organs come in over the border, which a lesion without an outline need not.
    lesions = [lesion.region for lesion in case.lesions]
    rim = inner_values(case.image, border_pairs(case.organ, case.image.grid, lesions, ROUGH_DEPTH_MM))
    other_share, rim_share = (np.mean(np.abs(each - median_hu) > OTHER_TISSUE_HU) for each in (values, rim))
    if other_share > MOST_OTHER_SHARE and rim_share > MOST_OTHER_SHARE_OF_RIM:
        raise NotAssessable(
            f"The liver mask does not fit the image: its border follows no edge, and {other_share:.0%} of it "
            f"is other tissue. {CHECK_THE_MASK}"
        )


def require_liver_around(patch: Patch) -> None:
    """Without a liver mask, the lesion's surroundings on its largest slice must tell."""
    case = patch.case
    if (
        not patch.lesion.region.count
        or organ_is_drawn_at(case, patch.lesion)
        or not is_hounsfield(case.image)
    ):
        return
    window = patch.window((0, RING_MM[1], RING_MM[1]))
    index = patch.largest_slice - window.start[0]
    near, far = (dilate(window.mask[index], patch.spacing_mm[1:], reach_mm) for reach_mm in RING_MM)
    ring = case.image.voxels[window.box][index][far & ~near]
    if not ring.size:
        return
    lung = np.mean(ring < LUNG_BELOW_HU)
    tissue = np.mean((ring > ENHANCED_TISSUE_HU[0]) & (ring < ENHANCED_TISSUE_HU[1]))
    remedy = "Choose the pack of its organ or, if it is in the liver, give a liver mask."
    if lung >= LUNG_SHARE and tissue < LEAST_TISSUE_SHARE_BESIDE_LUNG:
        raise NotAssessable(
            f"The lesion does not seem to lie in the liver: lung or air surrounds it. {remedy}"
        )
    if np.mean((ring > FAT_BELOW_HU) & (ring < LIVER_HU[1])) < LEAST_TISSUE_SHARE:
        raise NotAssessable(
            f"The lesion does not seem to lie in the liver: what surrounds it measures {np.median(ring):.0f} "
            f"HU. {remedy}"
        )


CHECKS = OrganChecks(require_liver_case, require_liver_around, outline_flags)
