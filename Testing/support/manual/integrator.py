"""The files that the snippets of the integrator's and the contributor's pages name."""

from dataclasses import replace

import numpy as np

import vst_annotator as vst
from support.dicom_files import save_series
from support.dicom_segs import EMPTY, save_seg
from support.image_files import GRID, abdomen
from support.manual.files import liver_files


def dicom_files(folder):
    """`series/` with its SEG `masks.dcm`, and `study/`, which holds it as series 3 beside another phase."""
    ct, labels = abdomen()
    origins = GRID.to_world([(k, 0, 0) for k in range(len(ct))])
    attributes = EMPTY | {"StudyDate": "20240331"}
    portal = save_series(folder / "series", ct, origins, GRID.spacing_mm[1:], SeriesNumber=3, **attributes)
    save_seg(folder / "masks.dcm", portal, labels)
    arterial = np.where(labels == 1, ct - 30, ct)
    save_series(folder / "study", arterial, origins, GRID.spacing_mm[1:], SeriesNumber=2, **attributes)
    for file in portal:
        (folder / "study" / file.name).write_bytes(file.read_bytes())


def reviewed_reports(folder):
    """Two cases in `reports/`, in each of which a reader confirmed one term and changed another."""
    case = vst.read_case(folder / "ct.nrrd", folder / "seg.nrrd", roles={"liver": 1, "lesion": 2})
    for number in (1, 2):
        reading = vst.Reading(vst.annotate(replace(case, id=f"case-{number}")), "Dr A")
        lesion = reading.report.lesions[0].id
        reading.decide(lesion, "density", "hypodense")
        reading.decide(lesion, "shape", "irregular")
        vst.write_report(reading.report, folder / "reports" / f"case-{number}.json")


# For each page, the functions that write its files into a folder. Any other page gets `liver_files`.
FILES = {
    "python.md": [],
    "architecture.md": [],
    "dicom.md": [dicom_files],
    "privacy.md": [liver_files, dicom_files],
    "search.md": [liver_files, reviewed_reports],
}
