"""A full disk, or a kill in mid-write, leaves the earlier file whole."""

import shutil
import sys
from dataclasses import replace
from itertools import count

import pytest

if sys.platform != "linux":
    pytest.skip("Needs Linux's fork and resource limits.", allow_module_level=True)

from support.damage import SAMPLES
from support.dicom_files import save_series
from support.failing_disk import CUT_OFF, DONE, KILLED, REFUSED, killed_at, with_room_for
from support.image_files import GRID, abdomen, save
from support.reads import small_pack
from vst_annotator.io.cases import read_case
from vst_annotator.io.volumes.writing import write_labelmap
from vst_annotator.packs.models import model_file, model_of
from vst_annotator.packs.storage import load_pack, save_pack
from vst_annotator.reports.annotation import annotate
from vst_annotator.reports.formats import FORMATS, read_report, report_paths, write_report
from vst_annotator.review.autosave import Autosave
from vst_annotator.review.session import Reading

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    folder, (ct, labels) = tmp_path_factory.mktemp("ct"), abdomen()
    save_series(folder, ct, GRID.to_world([(k, 0, 0) for k in range(len(ct))]), GRID.spacing_mm[1:])
    return read_case(folder, save(tmp_path_factory.mktemp("mask") / "mask.nrrd", labels == 2))


def contents(folder, pattern="*"):
    return {path: path.read_bytes() for path in folder.rglob(pattern) if path.is_file()}


def assert_outlives_failures(folder, save_again, room):
    before = contents(folder)
    assert with_room_for(room, save_again) == REFUSED
    assert contents(folder) == before  # No scrap is left either.
    assert with_room_for(room, save_again, fatal=True) in (CUT_OFF, REFUSED)  # A library may stop first.
    assert killed_at(0, save_again) == KILLED
    assert before.items() <= contents(folder).items()


@pytest.mark.parametrize("extension", FORMATS)
def test_a_report(tmp_path, case, extension):
    path, report = tmp_path / f"report{extension}", annotate(case, small_pack())
    write_report(report, path, case)
    later = replace(report, lesions=report.lesions[:1])
    assert_outlives_failures(tmp_path, lambda: write_report(later, path, case), 100)
    if extension == ".json":  # What a kill leaves behind is never taken for a report.
        assert report_paths([tmp_path]) == [path]


@pytest.mark.parametrize("extension", [".nrrd", ".nii", ".nii.gz", ".mha"])
def test_a_label_map(tmp_path, case, extension):
    path, (large, small) = tmp_path / f"mask{extension}", (lesion.region for lesion in case.lesions)
    write_labelmap(path, case.image, {1: small})

    def save_again():
        write_labelmap(path, case.image, {1: small, 2: large})

    for room in (50, path.stat().st_size - 5):  # In the header, and among the last voxels.
        assert_outlives_failures(tmp_path, save_again, room)


def test_a_pack_is_the_earlier_or_the_later_one_whenever_the_kill_comes(tmp_path):
    folder, pack = tmp_path / "pack", load_pack(SAMPLES / "pack")
    models = {model_file("density"): (pack.folder / model_file("density")).read_bytes()}

    def save_as(version):
        save_pack(folder, replace(pack.manifest, version=version), pack.terms.values(), models)

    shutil.copytree(pack.folder, folder)
    assert_outlives_failures(tmp_path, lambda: save_as("later"), 2000)
    versions = []
    for step in count():
        save_as("earlier")
        outcome = killed_at(step, lambda: save_as("later"))
        assert model_of(load_pack(folder), "density").values
        versions.append(load_pack(folder).manifest.version)
        if outcome != KILLED:
            break
    assert (outcome, versions[0], versions[-1], versions) == (DONE, "earlier", "later", sorted(versions))


@pytest.mark.parametrize("fatal", [False, True])
def test_an_autosave_keeps_the_edits_before_the_one_that_found_no_room(tmp_path, fatal):
    reading = Reading(replace(read_report(SAMPLES / "report.json"), signature=None), "Reader A")
    reading.autosave, lesion = Autosave(tmp_path), reading.report.lesions[0].id
    reading.decide(lesion, "shape", "round")
    (path,) = tmp_path.iterdir()
    outcome = with_room_for(path.stat().st_size + 50, lambda: reading.decide(lesion, "shape", "ovoid"), fatal)
    assert outcome == (CUT_OFF if fatal else REFUSED)
    assert Autosave(tmp_path).recover(reading.report.case_id) == reading.report
