"""A 3D Gabor bank on the lesion, at 5 wavelengths and 16 directions."""

from vst_annotator.features.family import Family
from vst_annotator.features.papers.descriptors import Descriptor, GaborBank

BANK = GaborBank((3, 4, 6, 8, 12), 16)
_STRIPES = Descriptor(BANK.features, BANK.describe)

FAMILY = Family(
    "lesiongabor",
    "A 3D Gabor bank on the lesion, at 5 wavelengths and 16 directions.",
    _STRIPES.features,
    _STRIPES.of_lesion,
)
