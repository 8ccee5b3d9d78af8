"""Haralick's texture statistics on the largest slice."""

from vst_annotator.features.family import Family, Values
from vst_annotator.features.radiomics.cooccurrence import HARALICK, cooccurrence, statistics
from vst_annotator.measure.largest_section import largest_section
from vst_annotator.measure.lattice import neighbour_steps
from vst_annotator.measure.patch import Patch


def compute(patch: Patch) -> Values:
    return statistics(cooccurrence(largest_section(patch).levels, neighbour_steps(2)))


FAMILY = Family(
    "haralick",
    "Co-occurrence of 32 grey levels on the largest slice, merged over 4 directions (IBSI).",
    HARALICK,
    compute,
)
