"""The labelled scans, by patient."""

import csv
from dataclasses import dataclass
from pathlib import Path

from vst_annotator.case.geometry import Region
from vst_annotator.case.image import Image
from vst_annotator.io.cases import read_image, read_labels

# Every third patient, from the fourth. The first stage of training never sees them.
HELD_OUT = ("p003", "p006", "p014", "p022", "p056")
LIVER_CT = {"lits_000": "p000", "lits_056": "p056", "lits_117": "p117", "crlm_1100": "crlm_1100"}


@dataclass(frozen=True)
class LabelledScan:
    patient: str
    stem: Path

    def read(self) -> tuple[Image, Region]:
        """The CT, and the liver with its lesions."""
        image = read_image(f"{self.stem}_ct.nrrd")
        return image, Region.union(*read_labels(f"{self.stem}_seg.nrrd", image).values())


def labelled_scans(data: Path) -> list[LabelledScan]:
    with (data / "lits/cases.csv").open(encoding="utf-8") as table:
        patients = {row["case"]: row["patient"] for row in csv.DictReader(table)}
    folders = dict.fromkeys(patients, "lits/abdomens") | dict.fromkeys(LIVER_CT, "liver-ct")
    return [
        LabelledScan(patient, data / folders[case] / case) for case, patient in (patients | LIVER_CT).items()
    ]
