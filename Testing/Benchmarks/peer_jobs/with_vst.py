"""Our warm timing. For files, the benchmark runs the `vst` command itself."""

import warm

from vst_annotator.case.case import Case, Lesion
from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.image import Image
from vst_annotator.features.extraction import extract_features


def prepare(voxels, mask):
    def call():
        lesion = Lesion.of(Region.of(mask))
        return extract_features(
            Case("", Image(voxels, Grid.axial(mask.shape, warm.SPACING_MM)), (lesion,)), lesion
        )

    return call


warm.report(prepare)
