"""All of IBSI's texture matrices, from one look at each voxel's neighbours."""

from collections.abc import Sequence

from vst_annotator.features.radiomics.cooccurrence import cooccurrence_statistics
from vst_annotator.features.radiomics.histograms import Columns
from vst_annotator.features.radiomics.roi import Roi
from vst_annotator.features.radiomics.sizes import dependence_statistics, run_statistics, zone_statistics
from vst_annotator.features.radiomics.stack import Stack
from vst_annotator.features.radiomics.tones import tone_statistics


def texture_statistics(stack: Stack, rois: Sequence[Roi]) -> Columns:
    """Each name starts with that of its matrix."""
    merged = rois[0].settings.merges_directions
    pairs = cooccurrence_statistics(stack, merged)
    sizes, distances = zone_statistics(stack, [roi.outline.voxels for roi in rois])
    by_matrix = {
        # IBSI lists two of its features under two names each.
        "glcm": pairs
        | {"sum_variance": pairs["cluster_tendency"], "dissimilarity": pairs["difference_average"]},
        "glrlm": run_statistics(stack, merged),
        "glszm": sizes,
        "gldzm": distances,
        "ngtdm": tone_statistics(stack),
        "ngldm": dependence_statistics(stack),
    }
    return {
        f"{matrix}_{name}": column
        for matrix, columns in by_matrix.items()
        for name, column in columns.items()
    }
