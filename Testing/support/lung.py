"""The LIDC-IDRI nodules as a TABLE with a row per radiologist's reading, and the lung pack's recipe."""

import tempfile
from pathlib import Path

from vst_annotator.features.family import resolve_families
from vst_annotator.io.tables.csv_files import read_csv, write_csv
from vst_annotator.io.tables.table import read_table
from vst_annotator.packs.examples import examples_of_rows
from vst_annotator.packs.problems import Recipe
from vst_annotator.packs.storage import VOCABULARY, builtin_folder
from vst_annotator.packs.vocabulary_file import read_vocabulary

PACK = builtin_folder("lung-nodule-ct")
GRADED = ("subtlety", "sphericity", "margin", "lobulation", "spiculation", "texture")
TERMS = (*GRADED, "calcification")
FAMILIES = ("intensity", "shape", "margin", "spicules", "lobules", "surround")


def lung_recipe(**changes):
    settings = {"terms": TERMS, "vocabulary": read_vocabulary(PACK / VOCABULARY), "least_readers": 3}
    return Recipe(**settings | changes)


def write_readings(data, path, count=None):
    """The readings of the first `count` nodules, or of all."""
    folder = Path(data, "lung-nodules").absolute()
    nodules = {row["case_id"]: row for row in read_csv(folder / "labels.csv", ["case_id"])[:count]}
    rows = [
        reading.cells
        | {"image": folder / nodule["image"], "mask": folder / nodule["mask"], "fold": nodule["fold"]}
        | {"calcification": "absent" if reading["calcification"] == "6" else "present"}
        for reading in read_csv(folder / "readers.csv", ["case_id"])
        if (nodule := nodules.get(reading["case_id"]))
    ]
    write_csv(path, ["case_id", "patient_id", "reader", "image", "mask", "fold", *TERMS], rows)
    return path


def lung_examples(data, families=FAMILIES, count=None):
    with tempfile.TemporaryDirectory() as folder:
        rows = read_table(write_readings(data, Path(folder, "readings.csv"), count))
    return examples_of_rows(rows, TERMS, resolve_families(families))
