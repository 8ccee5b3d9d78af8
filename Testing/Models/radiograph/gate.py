"""Fitting and trying the gate by which the radiograph pack refuses other pictures."""

import numpy as np
from PIL import Image

from Models.radiograph.not_radiology import made_up, real
from support.radiographs import picture_case
from vst_annotator.errors import NotAssessable
from vst_annotator.features.cache import cached_features
from vst_annotator.learning.learners.picture import PictureKernel
from vst_annotator.learning.targets import Targets
from vst_annotator.organs.radiograph.rules import Gate, radiological
from vst_annotator.packs.subject import Subject

FAMILIES = ("picture", "thumbnail")


def fit_gate(pictures, seed=0):
    random = np.random.default_rng(seed)
    # Teaching images are cropped; a hospital's have collimator edges, which would pass for made-up shapes.
    framed = range(0, len(pictures), 2)
    positives = [*pictures, *(_collimated(pictures[index], random) for index in framed)]
    negatives = [made_up(random) for _ in range(900)]
    cases = map(picture_case, positives + negatives)
    values = [cached_features(case, case.lesions[0], FAMILIES).values for case in cases]
    targets = Targets.of(
        ["yes"] * len(positives) + ["no"] * len(negatives),
        ["yes", "no"],
        patients=[*range(len(pictures)), *framed, *range(-len(negatives), 0)],
    )
    measured = np.flatnonzero(list(map(bool, values)))  # A blank picture has no features.
    names, inputs = tuple(values[0]), np.array([list(values[row].values()) for row in measured])
    fitted = PictureKernel(components=80, ridge=0.1, features=names)(inputs, targets[measured], seed)
    return Gate(
        names, fitted.estimator, float(np.quantile(fitted.held_out[measured < len(positives), 0], 0.01))
    )


def _collimated(pixels, random):
    picture = Image.fromarray(np.asarray(pixels, np.uint8))
    width, height = picture.size
    strip = picture.crop((random.uniform(0, 0.25) * width, 0, random.uniform(0.75, 1) * width, height))
    views, ground = int(random.choice([1, 1, 2])), int(random.integers(60))
    plate = Image.new("L", (int((strip.width + 8) * views * random.uniform(1, 1.4)), height + 16), ground)
    for view in range(views):
        plate.paste(strip, (4 + view * plate.width // views, int(random.integers(16))))
    return np.asarray(
        plate.rotate(random.choice([0, 0, random.normal(0, 25)]), Image.BILINEAR, fillcolor=ground)
    )


def admitted(pack, case):
    try:
        radiological(Subject(case, pack).of(case.lesions[0]))
    except NotAssessable:
        return False
    return True


def real_negatives(data):
    pictures = [picture for _, picture in real(data)]
    return {
        "other real pictures": list(map(picture_case, pictures)),
        "of those turned grey": [picture_case(picture.convert("L")) for picture in pictures],
    }
