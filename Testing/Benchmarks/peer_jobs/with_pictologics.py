"""pictologics: `warm`, or `features IMAGE LABELS OUTPUT`.

Its functions are called directly on each cropped lesion, which is quicker than its pipeline.
"""

import json
import sys
from pathlib import Path

import numpy as np
import warm
from pictologics import Image, load_image
from pictologics.features.intensity import calculate_intensity_features
from pictologics.features.morphology import calculate_morphology_features
from pictologics.features.texture import calculate_glcm_features
from pictologics.preprocessing import apply_mask, discretise_image
from scipy.ndimage import find_objects


def describe(voxels, mask, spacing):
    levels = discretise_image(voxels, "FBN", mask, n_bins=32)
    return {
        **calculate_intensity_features(apply_mask(voxels, mask)),
        **calculate_morphology_features(Image(mask, spacing, (0.0, 0.0, 0.0))),
        **calculate_glcm_features(levels, mask, 32),
    }


def prepare(voxels, mask):
    voxels, mask = voxels.astype(np.float64), mask.astype(np.uint8)
    return lambda: describe(voxels, mask, warm.SPACING_MM)


def features(image_path, labels_path, output):
    image, labels = load_image(image_path, stored_type=True), load_image(labels_path, stored_type=True).array
    rows = [
        describe(
            np.ascontiguousarray(image.array[box], np.float64),
            np.ascontiguousarray(labels[box] == label, np.uint8),
            image.spacing,
        )
        for label, box in enumerate(find_objects(labels.astype(np.uint8, copy=False)), 1)
    ]
    Path(output).write_text(json.dumps(rows, default=float))


warm.report(prepare) if sys.argv[1] == "warm" else features(*sys.argv[2:])
