"""Outlining a pack's organ where the user gave no mask of it."""

from dataclasses import replace

import numpy as np

from vst_annotator.case.assembly import for_organ, with_automatic_organ
from vst_annotator.case.case import Case
from vst_annotator.case.geometry import Region
from vst_annotator.case.image import Image
from vst_annotator.errors import NotAssessable
from vst_annotator.learning.arrays import read_npz
from vst_annotator.learning.network import Weights
from vst_annotator.memo import memoised
from vst_annotator.packs.pack import Pack
from vst_annotator.packs.storage import blaming_damage, pack_file
from vst_annotator.registry import ORGAN_FINDERS

FINDER_FILE = "models/organ.finder.npz"  # No term's model has a dot in its name.


def find_organ_outline(image: Image, pack: Pack) -> Region:
    """The pack's organ on the image's grid. Raises NotAssessable, with the reason, if none can be trusted."""
    if not pack.manifest.organ_finder:
        raise NotAssessable(f"The pack {pack.manifest.name!r} cannot find an organ by itself.")
    with blaming_damage(pack, "organ finder", FINDER_FILE):
        return ORGAN_FINDERS[pack.manifest.organ_finder](image, _weights(pack))


def with_found_organ(case: Case, pack: Pack) -> Case:
    """The case as the pack sees it. With no organ mask, it gains the outline, or why there is none."""
    case = for_organ(case, pack.organ)
    if case.organ is not None or case.why_no_organ or not pack.manifest.organ_finder:
        return case
    try:
        return with_automatic_organ(case, find_organ_outline(case.image, pack))
    except NotAssessable as reason:
        return replace(case, why_no_organ=str(reason))


@memoised
def _weights(pack: Pack) -> Weights:
    return read_npz(pack_file(pack.folder, FINDER_FILE), dict[str, np.ndarray])
