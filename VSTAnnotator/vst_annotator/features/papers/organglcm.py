"""Co-occurrence throughout the liver, in each of 4 directions of the slice's plane."""

from vst_annotator.features.family import Family
from vst_annotator.features.papers.descriptors import COOCCURRENCE

FAMILY = Family(
    "organglcm",
    "Co-occurrence throughout the liver, in each of 4 directions of the slice's plane.",
    COOCCURRENCE.liver_features,
    COOCCURRENCE.of_liver,
)
