"""The commands as a user runs them, in a folder whose name is not ASCII. CI runs this file on Windows too."""

import csv
import locale
import os
import subprocess
import sys

import numpy as np
import pytest

from support.dicom_files import save_as_series
from support.phantoms import ball_case
from vst_annotator import read_case, read_report
from vst_annotator.io.cases import read_image
from vst_annotator.io.volumes.writing import write_image, write_labelmap
from vst_annotator.reports.formats import FORMATS, READABLE

CASE = ball_case(9, lesion_hu=-40)  # Fat, so that the output has a minus sign.
(LESION,) = CASE.lesions
TYPESET = (".pdf", ".pdf.dcm")


def vst(*arguments):
    """With the output redirected, in the code page of a Western Windows."""
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    command = [sys.executable, "-m", "vst_annotator", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, env=environment, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout


@pytest.fixture
def folder(tmp_path):
    made = tmp_path / "Müller 肝"
    made.mkdir()
    return made


def save(folder, suffix):
    image, mask = folder / f"ct{suffix}", folder / f"Läsion{suffix}"
    write_image(image, CASE.image)
    write_labelmap(mask, CASE.image, {1: LESION.region})
    return image, mask


@pytest.mark.parametrize("suffix", [".nrrd", ".nii", ".nii.gz", ".mha"])
def test_volumes_are_written_and_read(folder, suffix):
    settings = locale.setlocale(locale.LC_ALL)
    case = read_case(*save(folder, suffix))
    assert locale.setlocale(locale.LC_ALL) == settings
    assert np.array_equal(case.image.voxels, CASE.image.voxels)
    assert [lesion.id for lesion in case.lesions] == [LESION.id]


def annotate_a_series_twice(folder, suffixes):
    image, mask = save(folder, ".nrrd")
    series = save_as_series(folder / "series", read_image(image))
    outputs = [word for suffix in suffixes for word in ("-o", folder / f"Befund ü{suffix}")]
    vst("annotate", series, mask, *outputs)
    vst("annotate", series, mask, *outputs)


def test_a_dicom_series_is_annotated_into_each_format_and_again_over_the_files(folder):
    annotate_a_series_twice(folder, [suffix for suffix in FORMATS if suffix not in TYPESET])
    reports = [read_report(folder / f"Befund ü{suffix}") for suffix in READABLE]
    assert reports.count(reports[0]) == len(READABLE)
    assert "−40 HU" in (folder / "Befund ü.txt").read_text("utf-8")


def test_so_it_is_into_those_that_are_typeset(folder):
    annotate_a_series_twice(folder, TYPESET)
    assert all(b"%PDF" in (folder / f"Befund ü{suffix}").read_bytes() for suffix in TYPESET)


def test_findings_are_printed_to_a_pipe(folder):
    assert "−40 HU".encode() in vst("annotate", *save(folder, ".nrrd"))


def test_a_batch_runs_in_two_processes(folder):
    image, mask = save(folder, ".nii.gz")
    rows = "".join(f"{name},{image.name},{mask.name}\n" for name in ("Müller", "con", "a:b"))
    (folder / "cases.csv").write_text(f"case_id,image,mask\n{rows}", "utf-8")
    vst("batch", folder / "cases.csv", "--jobs", 2, "-o", folder / "out")
    with (folder / "out" / "lesions.csv").open(encoding="utf-8-sig") as table:
        assert [row["case_id"] for row in csv.DictReader(table)] == ["Müller", "con", "a:b"]


def test_a_report_is_indexed_and_searched(folder):
    vst("annotate", *save(folder, ".nrrd"), "-o", folder / "report.ttl")
    vst("index", folder / "report.ttl", "--store", folder / "store")
    assert vst("query", "--store", folder / "store", "hypodense").count(LESION.id.encode()) == 1
