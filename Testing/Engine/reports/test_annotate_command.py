import re
from dataclasses import replace

import numpy as np
import pytest

from support.command import vst
from support.phantoms import ball_case
from support.reports import decided
from vst_annotator.io.volumes.writing import write_image, write_labelmap
from vst_annotator.reports.formats import read_report, write_report

EXTENSIONS = (".ttl", ".rdf", ".jsonld", ".json", ".csv", ".html", ".pdf", ".txt")
ROLES = ("--role", "liver=1", "--role", "lesion=2")


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """Files whose names and folder identify a patient."""
    folder, case = tmp_path_factory.mktemp("Läsion 肝 Mustermann"), ball_case(12, spacing=(2, 1, 1))
    write_image(folder / "Mustermann.nrrd", case.image)
    write_labelmap(folder / "Mustermann labels.nrrd", case.image, {1: case.organ, 2: case.lesions[0].region})
    return folder / "Mustermann.nrrd", folder / "Mustermann labels.nrrd"


def test_one_run_prints_the_findings_and_writes_every_format_without_a_name_or_path(inputs, tmp_path):
    paths = [tmp_path / f"report{extension}" for extension in EXTENSIONS]
    done = vst(
        "annotate", *inputs, *ROLES, "--phase", "portal", *(part for path in paths for part in ("-o", path))
    )
    assert "mm hypodense, " in done.stdout
    assert "darker than nearby liver" in done.stdout
    assert re.search(r"IMPRESSION\nSolitary 2\d mm hypodense", done.stdout)
    first, *others = map(read_report, paths[:4])
    assert others == [first] * 3
    assert np.isclose(first.lesions[0].measurements.long_axis_mm, 24, atol=1.5)
    assert not [path for path in paths if b"Mustermann" in path.read_bytes()]

    reviewed = replace(first, lesions=(decided(first.lesions[0], "density", "isodense"),))
    write_report(reviewed, paths[0])
    assert "reader's decisions" in vst("annotate", *inputs, *ROLES, "-o", paths[0], ok=False).stderr
    assert read_report(paths[0]) == reviewed


def test_a_bad_output_or_a_missing_mask_is_refused_before_the_image_is_read(tmp_path):
    done = vst(
        "annotate", "no.nrrd", "none.nrrd", "-o", tmp_path / "a.json", "-o", tmp_path / "a.docx", ok=False
    )
    assert "a.docx names no format" in done.stderr
    assert "Give a MASK" in vst("annotate", "no.nrrd", "--pack", "lung-nodule-ct", ok=False).stderr
    assert not list(tmp_path.iterdir())
