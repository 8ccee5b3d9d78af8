"""Fitting and trying the gates by which the radiograph pack refuses other pictures."""

import numpy as np
from PIL import Image

from Models.radiograph.not_radiology import made_up, real
from support.radiographs import picture_case
from vst_annotator.errors import NotAssessable
from vst_annotator.features.cache import cached_features
from vst_annotator.learning.learners.picture import LINK, PictureKernel
from vst_annotator.learning.targets import Targets
from vst_annotator.organs.radiograph.rules import Gate, radiological
from vst_annotator.packs.subject import Subject

FAMILIES = ("picture", "thumbnail")


def fit_gates(pictures, close_ups, seed=0):
    """For whole images, and for close-ups of ultrasound. Each close-up has the number of its source."""
    random = np.random.default_rng(seed)
    # Teaching images are cropped; a hospital's have collimator edges, which would pass for made-up shapes.
    framed = [(index, _collimated(pictures[index], random)) for index in range(0, len(pictures), 2)]
    whole = _measured([*enumerate(pictures), *framed])
    others = _measured((number, made_up(random)) for number in range(-900, 0))
    names, fitted = _fit(whole, others, 80, seed)
    gate = Gate(names, fitted.estimator, float(np.quantile(fitted.held_out[: len(whole), 0], 0.01)))
    names, fitted = _fit(_measured(close_ups), whole + others, 40, seed)
    return gate, Gate(names, fitted.estimator, float(LINK(np.array(0.5))))


def features_of(pixels, families=FAMILIES):
    case = picture_case(pixels)
    return cached_features(case, case.lesions[0], families).values


def _measured(numbered):
    """A blank picture has no features, and is left out."""
    return [(number, values) for number, pixels in numbered if (values := features_of(pixels))]


def _fit(admitted, refused, components, seed):
    sources, values = zip(*admitted, *refused, strict=True)
    targets = Targets.of(["yes"] * len(admitted) + ["no"] * len(refused), ["yes", "no"], patients=sources)
    names, inputs = tuple(values[0]), np.array([list(each.values()) for each in values])
    return names, PictureKernel(components=components, ridge=0.1, features=names)(inputs, targets, seed)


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
        radiological(Subject(case, pack).of(case.lesions[0]), close_ups=True)
    except NotAssessable:
        return False
    return True


def real_negatives(data):
    pictures = [picture for _, picture in real(data)]
    return {
        "other real pictures": list(map(picture_case, pictures)),
        "of those turned grey": [picture_case(picture.convert("L")) for picture in pictures],
    }
