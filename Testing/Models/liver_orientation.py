"""Rebuild the model of an upright liver's shape, from a fixed seed.

Usage: python Testing/Models/liver_orientation.py DATA
"""

import sys
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from vst_annotator.case.geometry import Region
from vst_annotator.files import write_bytes
from vst_annotator.io.cases import read_image
from vst_annotator.learning.arrays import to_npz
from vst_annotator.organs.liver.anatomy.orientation import MODEL_PATH, UprightLivers, moments, shape_points

WRITES = MODEL_PATH
TILTS, TILT_RADIANS = 8, 0.12  # Each liver is also shown as if the patient lay askew.


def main(data):
    write_bytes(WRITES, to_npz(fit(tilted_moments(livers(Path(data))))))


def livers(data):
    images = map(read_image, sorted(data.glob("couinaud/*_couinaud.nrrd")))
    return [(Region.of(image.voxels), image.grid) for image in images]


def tilted_moments(masks):
    """(liver, tilt, moment)."""
    rng = np.random.default_rng(0)
    samples = [shape_points(liver, grid) for liver, grid in masks]
    tilts = [[Rotation.from_rotvec(rng.normal(0, TILT_RADIANS, 3)) for _ in range(TILTS)] for _ in masks]
    return np.array(
        [[moments(tilt.apply(points)) for tilt in own] for points, own in zip(samples, tilts, strict=True)]
    )


def fit(values):
    values = values.reshape(-1, values.shape[-1])
    # The second moments add up to 1, so the covariance needs a little more variance to have an inverse.
    covariance = np.cov(values.T) + 1e-5 * np.eye(values.shape[1])
    return UprightLivers(values.mean(axis=0), np.linalg.inv(covariance))


if __name__ == "__main__":
    main(*sys.argv[1:])
