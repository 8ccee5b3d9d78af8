"""Precision at 5 of "cases like this one" on the lung nodules, beside size alone and a random choice.

    python Testing/Benchmarks/retrieval.py DATA

Every nodule that three or more radiologists read is looked up by its features among the nodules of all
other patients. A neighbour is right for a term if it has the same median grade. Nothing is trained or tuned.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from vst_annotator.cohort.precedents import PastReport, lesions_like
from vst_annotator.features.cache import cached_features
from vst_annotator.io.tables.table import read_row, read_table
from vst_annotator.packs.pack import PACK_FORMAT, Manifest, Pack
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Scope, Term
from vst_annotator.reports.annotation import describe, empty_report

TERMS = ("subtlety", "sphericity", "margin", "lobulation", "spiculation", "texture", "calcification")


def main(data: Path) -> None:
    rows = read_table(data / "lung-nodules" / "labels.csv")
    # The reports answer no term, so the grades cannot reach the search.
    pack = Pack(
        Manifest(PACK_FORMAT, "nodules", "", "", {}), {"none": Term("none", "", scope=Scope.CASE)}, data
    )
    reports = []
    for row in rows:
        case = read_row(row, split=False)
        (lesion,) = case.lesions
        finding = replace(
            describe(Subject(case, pack).of(lesion)), features=cached_features(case, lesion).values
        )
        reports.append(replace(empty_report(case, pack), lesions=(finding,)))
    earlier = [PastReport.of(report) for report in reports]
    index = {report.id: number for number, report in enumerate(reports)}
    grades = np.array([[row.values(term)[0] for term in TERMS] for row in rows])
    patients = np.array([row.patient_id for row in rows])
    sizes = np.array([report.lesions[0].measurements.long_axis_mm for report in reports])
    scores = []
    for number in (number for number, row in enumerate(rows) if int(row.values("n_readers")[0]) >= 3):
        report, others = reports[number], np.flatnonzero(patients != patients[number])
        found = [
            index[one.report.id] for one in lesions_like(report, report.lesions[0], earlier, by="features")
        ]
        by_size = others[np.argsort(np.abs(sizes[others] - sizes[number]), kind="stable")[:5]]
        scores.append(
            [(grades[chosen] == grades[number]).mean(axis=0) for chosen in (found, by_size, others)]
        )
    table = np.array(scores)
    table = np.concatenate([table, table.mean(axis=2, keepdims=True)], axis=2)
    print(f"{len(table)} queries among {len(rows)} nodules\nterm           features  ±95%   size  random")
    for name, column in zip((*TERMS, "mean"), np.moveaxis(table, 2, 0), strict=True):
        ours, size, random = column.mean(axis=0)
        margin = 1.96 * column[:, 0].std() / np.sqrt(len(column))
        print(f"{name:15}{ours:8.3f} {margin:5.3f} {size:6.3f} {random:7.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
