"""pictologics: `warm`, `features|ibsi IMAGE LABELS OUTPUT`, or `table TABLE OUTPUT`.

Its functions are called directly on each cropped lesion, which is quicker than its pipeline.
"""

import csv
import json
import sys
from pathlib import Path

import numpy as np
import warm
from pictologics import Image, load_image
from pictologics.features.intensity import (
    calculate_intensity_features,
    calculate_intensity_histogram_features,
    calculate_ivh_features,
)
from pictologics.features.morphology import calculate_morphology_features
from pictologics.features.texture import calculate_all_texture_features, calculate_glcm_features
from pictologics.preprocessing import apply_mask, discretise_image
from scipy.ndimage import find_objects


def describe(voxels, mask, spacing):
    levels = discretise_image(voxels, "FBN", mask, n_bins=32)
    return {
        **calculate_intensity_features(apply_mask(voxels, mask)),
        **calculate_morphology_features(Image(mask, spacing, (0.0, 0.0, 0.0))),
        **calculate_glcm_features(levels, mask, 32),
    }


def describe_in_full(voxels, mask, spacing):
    """170 features: IBSI's, less the intensity peaks and Moran's and Geary's measures."""
    levels, values = discretise_image(voxels, "FBN", mask, n_bins=32), apply_mask(voxels, mask)
    origin = (0.0, 0.0, 0.0)
    return {
        **calculate_morphology_features(Image(mask, spacing, origin), Image(voxels, spacing, origin)),
        **calculate_intensity_features(values),
        **calculate_intensity_histogram_features(apply_mask(levels, mask), 32),
        **calculate_ivh_features(values),
        **calculate_all_texture_features(levels, mask, 32),
    }


def prepare(voxels, mask):
    voxels, mask = voxels.astype(np.float64), mask.astype(np.uint8)
    return lambda: describe(voxels, mask, warm.SPACING_MM)


def lesion_rows(image_path, labels_path, features_of):
    image, labels = load_image(image_path, stored_type=True), load_image(labels_path, stored_type=True).array
    return [
        features_of(
            np.ascontiguousarray(image.array[box], np.float64),
            np.ascontiguousarray(labels[box] == label, np.uint8),
            image.spacing,
        )
        for label, box in enumerate(find_objects(labels.astype(np.uint8, copy=False)), 1)
    ]


def table_rows(table):
    with table.open(encoding="utf-8") as file:
        files = [(table.parent / case["image"], table.parent / case["mask"]) for case in csv.DictReader(file)]
    return [row for image, mask in files for row in lesion_rows(str(image), str(mask), describe_in_full)]


job, *paths = sys.argv[1:]
if job == "warm":
    warm.report(prepare)
else:
    features_of = describe if job == "features" else describe_in_full
    rows = table_rows(Path(paths[0])) if job == "table" else lesion_rows(*paths[:2], features_of)
    Path(paths[-1]).write_text(json.dumps(rows, default=float))
