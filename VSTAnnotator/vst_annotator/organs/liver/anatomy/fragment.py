"""Telling a mask of a piece of the liver from that of a small or resected liver."""

import numpy as np

from vst_annotator.case.case import Case, require_organ
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.border_fit import border_pairs
from vst_annotator.organs.liver.couinaud.lattice import lattice_of
from vst_annotator.organs.liver.couinaud.model import MOST_DOUBT, shipped_model
from vst_annotator.packs.mix_ups import misses_edges

# Of the border. In an image clipped at −40 HU, fat and lung have the lowest value too, and take up to 0.34.
MOST_BLANK_SHARE = 0.4


def require_no_fragment(case: Case) -> None:
    """Raise NotAssessable if the mask has no liver's shape, and ends where the image shows no liver to end.

    Neither sign is enough: a resected liver has another shape, and a whole one may be cut out of its scan.
    """
    if case.automatic_organ:
        return
    if _blank_share(case) > MOST_BLANK_SHARE:
        cause = "the image is blank beyond it"
    elif misses_edges(case):
        cause = "its border follows no edge"
    else:
        return
    if not _is_shaped_like_a_liver(case):
        raise NotAssessable(f"The mask seems to hold only a part of the liver: {cause}.")


def _blank_share(case: Case) -> float:
    """The share of the liver's border beyond which the image has its lowest value."""
    voxels = case.image.voxels
    beyond = voxels[tuple(border_pairs(require_organ(case), case.image.grid)[:, 1].T)]
    return float(np.mean(beyond == voxels.min())) if beyond.size else 0.0


def _is_shaped_like_a_liver(case: Case) -> bool:
    try:
        lattice = lattice_of(require_organ(case), case.image.grid)
    except NotAssessable:  # No liver has its size.
        return False
    return shipped_model().doubt(lattice) <= MOST_DOUBT
