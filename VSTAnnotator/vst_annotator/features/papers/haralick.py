"""Haralick's texture statistics on the largest slice."""

from vst_annotator.features.family import Family, Values
from vst_annotator.features.radiomics.cooccurrence import HARALICK, statistics_of
from vst_annotator.features.radiomics.stack import IN_PLANE
from vst_annotator.measure.largest_section import largest_section
from vst_annotator.measure.patch import Patch


def compute(patch: Patch) -> Values:
    return statistics_of(largest_section(patch).levels[None], IN_PLANE)


FAMILY = Family(
    "haralick",
    "Co-occurrence of 32 grey levels on the largest slice, merged over 4 directions (IBSI).",
    HARALICK,
    compute,
)
