"""Rebuild the Couinaud model, from fixed seeds. Needs PyTorch.

Usage: python Testing/Models/couinaud/build.py DATA
"""

import sys
from pathlib import Path

import numpy as np

from vst_annotator.files import write_bytes
from vst_annotator.io.cases import read_image
from vst_annotator.learning.arrays import to_npz
from vst_annotator.organs.liver.couinaud.model import MODEL_PATH, SEGMENTS, CouinaudModel

sys.path.append(str(Path(__file__).parents[2]))
from Models.couinaud.examples import segment_example, shape_examples

WRITES = MODEL_PATH
MEMBERS = 3


def main(data):
    _, examples = labelled_livers(Path(data))
    write_bytes(WRITES, to_npz(train(examples)))


def labelled_livers(data):
    """The label maps, and for each its example of segments and its examples of whole and resected shapes."""
    images = [read_image(path) for path in sorted(data.glob("couinaud/*_couinaud.nrrd"))]
    rng = np.random.default_rng(0)
    return images, [(segment_example(image), shape_examples(image, rng)) for image in images]


def train(examples):
    from Models.couinaud.fitting import fit  # Only this needs PyTorch.

    segments = [segment for segment, _ in examples]
    # Whole livers count thrice, so that the screen meets about as many of each kind.
    shapes = [shape for _, own in examples for shape in own for _ in range(1 if shape.labels[0] else 3)]
    members = [
        fit(segments, seed, classes=SEGMENTS, rounds=3, steps=1300, livers=8, points=192)
        for seed in range(MEMBERS)
    ]
    return CouinaudModel(
        tuple(members), fit(shapes, 0, classes=2, rounds=2, steps=600, livers=12, points=128)
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
