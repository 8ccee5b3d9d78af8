"""The simulated quick outlines of the public data, with the true objects."""

import csv
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import ndimage
from skimage.draw import polygon

from support.liver_scenes import real_case
from vst_annotator.case.case import Case
from vst_annotator.case.geometry import Region
from vst_annotator.io.cases import read_image, read_labels


@dataclass(frozen=True, eq=False)
class Trial:
    case: Case  # Without any mask.
    rough: Region
    truth: Region
    fold: str
    group: str
    kind: str


def kidney_trials(folder):
    @cache
    def slide(name):
        image = read_image(folder / name)
        labels = np.zeros(image.grid.shape, np.uint8)
        mask = (folder / "masks" / name.partition("/")[2]).with_suffix(".png")
        for label, region in read_labels(mask, image).items():
            labels[region.box][region.voxels] = label
        return Case(name, image, ()), labels[0]

    return [
        _trial(*slide(row["image"]), row, 0, 1, row["fold"], row["slide_id"], row["class"])
        for row in _rows(folder)
    ]


def liver_trials(data):
    cases, trials = cache(lambda name: real_case(data, name)), []
    for row in _rows(data / "liver-ct"):
        case, index = cases(row["case"]), int(row["k"])
        plane = (slice(index, index + 1), *map(slice, (0, 0), case.image.grid.shape[1:]))
        labels = Region.union(*(lesion.region for lesion in case.lesions)).within(plane)[0]
        trials.append(
            _trial(Case("", case.image, ()), labels, row, index, 2, row["case"], row["case"], "lesion")
        )
    return trials


def _rows(folder):
    with (folder / "rough_outlines.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def _trial(case, labels, row, index, connectivity, *fields):
    x, y = np.array([point.split() for point in row["polygon"].split(";")], float).T
    rough, seed = np.zeros(labels.shape, bool), (int(row["seed_y"]), int(row["seed_x"]))
    rough[polygon(y, x, labels.shape)] = True
    parts, _ = ndimage.label(labels == labels[seed], ndimage.generate_binary_structure(2, connectivity))
    return Trial(
        case, *(Region.of(mask[None], (index, 0, 0)) for mask in (rough, parts == parts[seed])), *fields
    )
