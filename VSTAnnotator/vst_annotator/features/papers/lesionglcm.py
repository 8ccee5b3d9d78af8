"""Co-occurrence throughout the lesion, in each of 4 directions of the slice's plane."""

from vst_annotator.features.family import Family
from vst_annotator.features.papers.descriptors import COOCCURRENCE

FAMILY = Family(
    "lesionglcm",
    "Co-occurrence throughout the lesion, in each of 4 directions of the slice's plane.",
    COOCCURRENCE.features,
    COOCCURRENCE.of_lesion,
)
