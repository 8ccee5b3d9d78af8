"""Co-occurrence throughout the organ, in each of 4 directions of the slice's plane."""

from vst_annotator.features.family import Family
from vst_annotator.features.papers.descriptors import COOCCURRENCE

FAMILY = Family(
    "organglcm",
    "Co-occurrence throughout the organ, in each of 4 directions of the slice's plane.",
    COOCCURRENCE.organ_features,
    COOCCURRENCE.of_organ,
)
