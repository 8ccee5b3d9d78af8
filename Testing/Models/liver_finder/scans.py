"""The labelled scans, by patient, and the folds in which they are cross-validated."""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from vst_annotator.case.case import Case
from vst_annotator.io.cases import read_case
from vst_annotator.learning.arrays import read_npz
from vst_annotator.learning.network import Weights

Prepared = TypeVar("Prepared")

FOLDS = 3
LIVER_CT = {"lits_000": "p000", "lits_056": "p056", "lits_117": "p117", "crlm_1100": "crlm_1100"}
ABDOMENS = ("liver-ct", "lits/abdomens")  # Whole cross-sections.
FINEST = ("liver-ct", "lits/livers", "lits/whole", "lits/abdomens")  # Whole livers, in the finest pixels.


@dataclass(frozen=True)
class LabelledScan:
    patient: str
    stem: Path

    def case(self) -> Case:
        return read_case(f"{self.stem}_ct.nrrd", f"{self.stem}_seg.nrrd", roles=["liver=1", "lesion=2"])


def labelled_scans(data: Path, folders: tuple[str, ...] = ABDOMENS) -> list[LabelledScan]:
    """Each scan once, from the first of the folders that holds it."""
    with (data / "lits/cases.csv").open(encoding="utf-8") as table:
        patients = {row["case"]: row["patient"] for row in csv.DictReader(table)}
    scans = []
    for name, patient in (patients | LIVER_CT).items():
        stems = (data / folder / name for folder in folders)
        scans.append(LabelledScan(patient, next(stem for stem in stems if Path(f"{stem}_ct.nrrd").exists())))
    return scans


def by_patient(scans: list[LabelledScan], prepare: Callable[[Case], Prepared]) -> list[list[Prepared]]:
    """So that training draws patients equally often, however many scans they have."""
    prepared = defaultdict(list)
    for scan in scans:
        prepared[scan.patient].append(prepare(scan.case()))
    return list(prepared.values())


def folds(scans: list[LabelledScan]) -> Iterator[tuple[list[LabelledScan], list[LabelledScan]]]:
    """The scans to learn from and those to score. Patients are dealt to the folds in turn."""
    patients = list(dict.fromkeys(scan.patient for scan in scans))
    for fold in range(FOLDS):
        held_out = patients[fold::FOLDS]
        yield (
            [scan for scan in scans if scan.patient not in held_out],
            [scan for scan in scans if scan.patient in held_out],
        )


def held_out_scans(
    scans: list[LabelledScan], folder: Path, name: str
) -> Iterator[tuple[LabelledScan, Weights]]:
    """Each scan, with the network of that name which never saw its patient."""
    for fold, (_, held_out) in enumerate(folds(scans)):
        weights = read_npz(folder / f"{name}{fold}.npz", dict[str, np.ndarray])
        for scan in held_out:
            yield scan, weights
