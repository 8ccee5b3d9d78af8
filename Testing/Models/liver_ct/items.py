"""The labelled lesions: where each lies in the public data, and what three passes said of it."""

import csv
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import ndimage

from vst_annotator.case.case import Lesion
from vst_annotator.case.geometry import Region
from vst_annotator.io.cases import read_case
from vst_annotator.outlines.prompts import PointPrompt

FOLDER = Path(__file__).parent
TERMS = ("shape", "margin_definition", "margin_contour", "uniformity")
LATER_REPEATS = ("lits_007", "lits_008", "lits_009", "lits_010")  # They show the lesions of lits_006 again.


@dataclass(frozen=True, eq=False)
class Item:
    number: int
    file: str  # In DATA, without "_ct.nrrd".
    patient: str
    voxel: tuple  # Column, row and slice of a voxel in the lesion, on the slice that was shown.
    whole: bool  # The lesion at its largest slice; else a further slice of a large lesion.
    untouched: bool  # Its patient was set aside while features and settings were chosen.
    labels: dict  # By term, each pass's value. "?" is none.

    @property
    def in_liver(self):
        return not self.file.startswith("deeplesion/other")

    @property
    def scored(self):
        """Whether it counts in the figures, if it is large enough to be described."""
        return self.in_liver and self.whole and not self.file.endswith(LATER_REPEATS)

    def shares(self, term):
        """The share of the passes that gave each of a term's values."""
        counts = np.array([self.labels[term.name].count(value) for value in term.value_names])
        return counts / counts.sum()


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def read_items():
    passes = defaultdict(list)
    for row in read_rows(FOLDER / "labels.csv"):
        passes[row["item"]].append(row)
    return [
        Item(
            number=int(row["item"]),
            file=row["file"],
            patient=row["patient"],
            voxel=tuple(int(row[f"seed_{axis}"]) for axis in "xyz"),
            whole=row["kind"] == "lesion",
            untouched=row["part"] == "check",
            labels={term: [each[term] for each in passes[row["item"]]] for term in TERMS},
        )
        for row in read_rows(FOLDER / "items.csv")
    ]


def read_scan(data, file):
    roles = ["lesion=2"] if file.startswith("deeplesion") else ["liver=1", "lesion=2"]
    return read_case(data / f"{file}_ct.nrrd", [data / f"{file}_seg.nrrd"], roles=roles)


def located(data, items):
    """Each item with its case and its lesion, a scan at a time."""
    for file in sorted({item.file for item in items}):
        case = read_scan(data, file)
        for item in items:
            if item.file == file:
                index = index_of(item, case)
                lesion = next(each for each in case.lesions if each.region.contains([index])[0])
                if item.whole:
                    yield item, case, lesion
                else:
                    yield item, *redrawn(case, lesion, section_at(lesion.region, index))


def index_of(item, case):
    return PointPrompt.at_voxels(case.image, item.voxel).indices(case.image.grid)[0].round().astype(int)


def section_at(region, index):
    """The piece of a region that holds this voxel, on its slice."""
    plane, row, column = index - region.start
    pieces, _ = ndimage.label(region.voxels[plane], np.ones((3, 3)))
    return Region.of(pieces[None] == pieces[row, column], (index[0], *region.start[1:]))


def redrawn(case, lesion, region):
    """The case with another outline for this lesion, and the new lesion."""
    new = Lesion.of(region)
    return replace(case, lesions=tuple(new if each is lesion else each for each in case.lesions)), new
