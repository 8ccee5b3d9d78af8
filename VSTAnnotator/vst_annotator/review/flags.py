"""Doubts on an outline, for a reader who reviews another model's segmentation."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from vst_annotator.case.case import Case, Lesion
from vst_annotator.case.hounsfield import require_hounsfield
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.patch import Patch
from vst_annotator.words import counted

SPECK_VOXELS = 5
SPECK_MM = 3.0
MOST_FOREIGN = 0.1  # Shares of the volume.
MOST_LEAKED = 0.2
MOST_OFF = 0.4  # A share of the border.


class Kind(StrEnum):
    SPECK = "speck"
    LEAK = "leak"
    OUTSIDE_LIVER = "outside the liver"
    OFF_EDGE = "off the edge"


@dataclass(frozen=True)
class Flag:
    kind: Kind
    text: str


def flags(case: Case, lesion: Lesion) -> tuple[Flag, ...]:
    """Leaks and edges are judged against the liver, so only on CT with a liver mask."""
    from vst_annotator.review.outline_fit import outline_fit

    region, found = lesion.region, []
    width_mm = float(np.max(np.multiply(region.voxels.shape, case.image.grid.spacing_mm)[1:]))
    if region.count < SPECK_VOXELS or (width_mm < SPECK_MM and case.image.calibrated):
        found.append(Flag(Kind.SPECK, f"A speck of {counted(region.count, 'voxel')}."))
    if case.organ is None or not region.count:
        return tuple(found)
    if (outside := 1 - region.overlap(case.organ) / region.count) > 0.5:
        found.append(Flag(Kind.OUTSIDE_LIVER, f"{outside:.0%} of the outline lies outside the liver."))
    if found:
        return tuple(found)
    try:
        require_hounsfield(case.image)
        fit = outline_fit(Patch(case, lesion))
    except NotAssessable:
        return ()
    if fit.foreign > MOST_FOREIGN:
        found.append(
            Flag(Kind.LEAK, f"{fit.foreign:.0%} of the outline runs into fat, lung or bone at its border.")
        )
    elif fit.leaked > MOST_LEAKED:
        found.append(Flag(Kind.LEAK, f"{fit.leaked:.0%} of the outline runs on into what looks like liver."))
    if fit.invisible:
        found.append(Flag(Kind.OFF_EDGE, "No edge is visible here: inside and outside measure the same."))
    elif fit.loose > MOST_OFF or fit.tight > MOST_OFF:
        side = "outside" if fit.loose > fit.tight else "inside"
        share = max(fit.loose, fit.tight)
        found.append(Flag(Kind.OFF_EDGE, f"{share:.0%} of the outline lies well {side} the visible edge."))
    return tuple(found)
