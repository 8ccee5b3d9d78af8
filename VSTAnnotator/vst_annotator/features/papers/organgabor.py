"""A 3D Gabor bank on the organ, at 3 wavelengths and 8 directions."""

from vst_annotator.features.family import Family
from vst_annotator.features.papers.descriptors import Descriptor, GaborBank

BANK = GaborBank((6, 12, 24), 8)
_STRIPES = Descriptor(BANK.features, BANK.describe)

FAMILY = Family(
    "organgabor",
    "A 3D Gabor bank on the organ, at 3 wavelengths and 8 directions.",
    _STRIPES.organ_features,
    _STRIPES.of_organ,
)
