"""The picture at 32 × 32 pixels."""

from vst_annotator.features.family import Family, Values, in_order, series
from vst_annotator.features.pictures.picture import resized, whole_picture
from vst_annotator.measure.patch import Patch

SIZE = 32


def compute(patch: Patch) -> Values:
    return in_order(FAMILY.features, resized(whole_picture(patch), SIZE, SIZE).ravel().tolist())


FAMILY = Family(
    "thumbnail",
    "The whole picture at 32 × 32 pixels, row by row, from about 0 for black to 1 for white.",
    series("pixel", "Brightness of pixel {} of the thumbnail", SIZE * SIZE),
    compute,
)
