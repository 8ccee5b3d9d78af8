"""Doubts on an outline, for a reader who reviews another model's segmentation."""

import math

import numpy as np

from vst_annotator.case.case import Case, Lesion
from vst_annotator.measure.axes import lesion_axes
from vst_annotator.measure.patch import Patch
from vst_annotator.outlines.splitting import propose_split
from vst_annotator.packs.organ_checks import Flag, organ_checks
from vst_annotator.words import counted

SPLIT = "touching nodules"  # The kind of flag for which `propose_split` has the parts.
SPECK_VOXELS = 5
SPECK_MM = 3.0
MOST_OUTSIDE = 0.5  # The share of a lesion's volume that may lie outside the organ.


def flags(case: Case, lesion: Lesion) -> tuple[Flag, ...]:
    """The outliner's own doubts first, as it knew what the reader had drawn."""
    return flags_of(Patch(case, lesion))


def flags_of(patch: Patch) -> tuple[Flag, ...]:
    """The same, for a caller whose rules share what is measured on the patch."""
    doubts = (Flag("doubtful", text) for text in patch.lesion.doubts)
    return (*doubts, *_faults(patch), *_touching_nodules(patch.case, patch.lesion))


def _touching_nodules(case: Case, lesion: Lesion) -> tuple[Flag, ...]:
    if not case.image.calibrated or case.image.picture:
        return ()
    grid = case.image.grid
    if not (nodules := propose_split(lesion.region, grid)):
        return ()
    lengths_mm = sorted((math.dist(*lesion_axes(nodule, grid)[0]) for nodule in nodules), reverse=True)
    listed = ", ".join(f"{length:.0f}" for length in lengths_mm)
    text = f"This may be {len(nodules)} nodules that touch, of {listed} mm. If so, split it."
    return (Flag(SPLIT, text),)


def _faults(patch: Patch) -> tuple[Flag, ...]:
    """Specks, and outlines outside the organ. Any other gets the organ's own checks, if it has any."""
    case, region = patch.case, patch.lesion.region
    organ, found = case.organ_type, []
    width_mm = float(np.max(np.multiply(region.voxels.shape, case.image.grid.spacing_mm)[1:]))
    if region.count < SPECK_VOXELS or (width_mm < SPECK_MM and case.image.calibrated):
        found.append(Flag("speck", f"A speck of {counted(region.count, 'voxel')}."))
    if case.organ is None or not region.count:
        return tuple(found)
    if (outside := 1 - region.overlap(case.organ) / region.count) > MOST_OUTSIDE:
        where = f"outside the {organ.words}"
        found.append(Flag(where, f"{outside:.0%} of the outline lies {where}."))
    return tuple(found) or organ_checks(case).outline(patch)
