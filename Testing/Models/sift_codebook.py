"""Learn the visual words and principal axes of dense SIFT from the training images of radiology-keywords.

Usage: python Testing/Models/sift_codebook.py DATA

The families `keypoints` and `covariance` are defined by the result, so another codebook needs new names.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.cluster import MiniBatchKMeans

from vst_annotator.features.pictures.covariance import AXES
from vst_annotator.features.pictures.keypoints import WORDS
from vst_annotator.features.pictures.sift import CODEBOOK, descriptors
from vst_annotator.io.tables.table import read_row, read_table
from vst_annotator.measure.patch import Patch

WRITES = CODEBOOK


def main(data):
    random, samples = np.random.default_rng(0), []
    for row in read_table(Path(data, "radiology-keywords", "labels.csv")):
        if row.values("split") == ("train",) and row.values("is_radiograph") == ("1",):
            case = read_row(row)
            samples.append(random.choice(descriptors(Patch(case, case.lesions[0])), 150, replace=False))
    samples = np.vstack(samples)
    words = MiniBatchKMeans(WORDS, n_init=1, batch_size=4096, random_state=0).fit(samples).cluster_centers_
    variances, axes = np.linalg.eigh(np.cov(samples.T))
    # Half-whitened: the weaker axes count for more, but their noise does not take over.
    arrays = {
        "words": words,
        "centre": samples.mean(axis=0),
        "axes": axes[:, -AXES:] / variances[-AXES:] ** 0.25,
    }
    np.savez_compressed(WRITES, **{name: array.astype(np.float16) for name, array in arrays.items()})


if __name__ == "__main__":
    main(*sys.argv[1:])
