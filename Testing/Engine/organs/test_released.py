"""What was stored before packs declared an organ and phrases still answers and says the same.

The samples are the first release's: its three manifests, and its report and dictation of the demo phantom,
as a draft and after random decisions.
"""

import json
import re
import shutil
from dataclasses import replace
from zipfile import ZipFile

import pytest

from support.damage import SAMPLES
from support.reads import LEFT, outlined
from vst_annotator.packs.storage import builtin_folder, load_pack
from vst_annotator.reports.annotation import annotate
from vst_annotator.reports.dicom.identifiers import site_of
from vst_annotator.reports.formats import read_report
from vst_annotator.reports.phrasing import lesion_words
from vst_annotator.reports.text import dictate
from vst_annotator.review.progress import is_pending
from vst_annotator.review.session import Reading

SIZE = re.compile(r"\d+ × \d+ mm")


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    shutil.copytree(SAMPLES.with_name("format-1-packs") / "liver-copy", folder / "liver-ct")
    for name in ("lung-nodule-ct", "radiograph"):
        shutil.copytree(builtin_folder(name), folder / name)
    with ZipFile(SAMPLES.with_name("format-1-built-in") / "samples.zip") as archive:
        archive.extractall(folder)
    return folder


@pytest.mark.parametrize("name", ["draft", "reviewed"])
def test_a_report_states_the_sizes_that_it_did_and_whose_word_it_is(released, name):
    report = read_report(released / f"{name}.json")
    then, now = (released / f"{name}.txt").read_text("utf-8"), dictate(report)
    assert now.splitlines()[0] == then.splitlines()[0]
    described = [lesion_words(report, lesion, marks=False) for lesion in report.kept_lesions]
    assert sorted(SIZE.findall(" ".join(described))) == sorted(SIZE.findall(then.replace("*", ""))) != []
    assert site_of(report).meaning == "Liver"
    assert report.organ_centre_mm is not None


@pytest.mark.parametrize(
    ("name", "organ"), [("liver-ct", "liver"), ("lung-nodule-ct", "lung"), ("radiograph", "")]
)
def test_a_copy_of_a_built_in_pack_has_the_organ_of_its_rules(released, name, organ):
    assert load_pack(released / name).manifest.organ == organ


def test_a_copy_of_the_liver_s_pack_that_declares_nothing_answers_and_reads_as_the_built_in_one(tmp_path):
    folder = shutil.copytree(builtin_folder("liver-ct"), tmp_path / "copy")
    manifest = json.loads((folder / "pack.json").read_bytes())
    for key in ("organ", "phrases", "window"):
        del manifest[key]
    (folder / "pack.json").write_text(json.dumps(manifest))
    copied, built_in = (annotate(outlined(LEFT), load_pack(pack)) for pack in (folder, "liver-ct"))
    assert (copied.lesions, copied.answers) == (built_in.lesions, built_in.answers)
    assert "mm hypodense, " in dictate(copied)
    assert dictate(copied) == dictate(built_in)


def test_a_draft_is_not_computed_again_because_its_pack_now_has_phrases_and_a_window():
    case, pack = outlined(LEFT), load_pack("liver-ct")
    report = annotate(case, pack)
    reading = Reading(replace(report, pack=replace(report.pack, site=None, phrases="", window=None)))
    reading.update(case, pack)
    assert not is_pending(reading.report.lesions[0].answers)
