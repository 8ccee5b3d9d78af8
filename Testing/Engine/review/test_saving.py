"""No save drops a reader's work, and a signed file is never replaced, nor opened once it was edited."""

import json
import shutil
from dataclasses import replace

import pytest
from rdflib import Graph

from support.cohorts import write_case
from support.command import vst
from support.damage import SAMPLES
from support.phantoms import ball_case
from support.reads import A, B, started
from vst_annotator.errors import InputError, OutputError
from vst_annotator.io.volumes.writing import write_image
from vst_annotator.reports.formats import is_reviewed, read_report, write_report
from vst_annotator.reports.report import UNNAMED_READER, Judgement
from vst_annotator.review.autosave import Autosave
from vst_annotator.review.opinions import read_reports
from vst_annotator.review.session import Reading

STORED = (".json", ".ttl", ".rdf", ".jsonld")
EXPORTS = (".txt", ".html", ".csv")
FURTHER_WORK = {
    "decision": lambda reading, lesion: reading.decide(lesion, "density", "hyperdense"),
    "change": lambda reading, lesion: reading.decide(lesion, "shape", "ovoid"),
    "comment": lambda reading, lesion: reading.comment(lesion, "shape", "See slice 12."),
    "verdict": lambda reading, lesion: reading.judge(lesion, Judgement.GOOD),
    "whole case": lambda reading, lesion: reading.decide("", "vein", "closed"),
}


@pytest.fixture(scope="module")
def draft():
    return started()[0].report


def begun(draft, reader=A, **options):
    reading, lesion = Reading(draft, reader, **options), draft.lesions[0].id
    reading.decide(lesion, "shape", "round")
    return reading, lesion


def assert_kept(path, reading, message="Choose another name"):
    before = path.read_bytes()
    with pytest.raises(OutputError, match=message):
        reading.save(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("work", FURTHER_WORK)
@pytest.mark.parametrize("extension", STORED + EXPORTS)
@pytest.mark.parametrize("second_reader", [A, B])
def test_a_copy_does_not_replace_what_was_saved_since(draft, tmp_path, extension, work, second_reader):
    path = tmp_path / f"r{extension}"
    first, lesion = begun(draft)
    first.save(path)
    second = Reading(first.report, second_reader)
    FURTHER_WORK[work](first, lesion)
    first.save(path)
    second.decide(draft.lesions[1].id, "shape", "round")
    assert_kept(path, second, "that this report lacks")
    second.sign()
    assert_kept(path, second, "that this report lacks")


@pytest.mark.parametrize("extension", STORED + EXPORTS)
def test_readers_save_their_changes_undoings_and_signature_in_turn(draft, tmp_path, extension):
    path, stored = tmp_path / f"r{extension}", tmp_path / "between.ttl"
    reading, lesion = begun(draft)
    for step in (lambda: reading.decide(lesion, "shape", "ovoid"), reading.undo, reading.undo):
        write_report(reading.report, path)
        step()
    reading.save(path)
    assert A.encode() not in path.read_bytes()
    reading.decide(lesion, "shape", "round")
    reading.save(path)
    reading.save(stored)
    colleague = Reading(read_report(stored), B)
    colleague.decide(lesion, "shape", "ovoid")
    colleague.sign()
    colleague.save(path)
    colleague.save(path)
    assert b"ovoid" in path.read_bytes()


def test_an_undone_decision_in_an_older_file_is_no_opinion_to_learn_from(draft, tmp_path):
    reading, lesion = begun(draft)
    reading.decide(lesion, "density", "hyperdense")
    reading.save(tmp_path / "older.ttl")
    reading.undo()
    reading.save(tmp_path / "newer.json")
    assert read_reports([tmp_path]) == [reading.report]


def test_work_recovered_after_a_crash_replaces_the_file_that_it_changed(draft, tmp_path):
    reading, lesion = begun(draft, autosave=Autosave(tmp_path))
    reading.decide(lesion, "density", "hyperdense")
    write_report(reading.report, tmp_path / "r.json")
    reading.undo()
    write_report(Autosave(tmp_path).recover(draft.case_id), tmp_path / "r.json")
    assert not read_report(tmp_path / "r.json").lesions[0].answers["density"].decision


@pytest.mark.parametrize("extension", STORED + EXPORTS)
@pytest.mark.parametrize("has_decisions", [True, False])
def test_a_signed_file_is_replaced_by_nothing_else(draft, tmp_path, extension, has_decisions):
    path = tmp_path / f"r{extension}"
    reading = begun(draft)[0] if has_decisions else Reading(draft, A)
    unsigned = Reading(reading.report, B)
    reading.sign()
    reading.save(path)
    another_case = replace(draft, id="another", case_id="another")
    for other in (unsigned, Reading(another_case), begun(another_case)[0]):
        assert_kept(path, other)
    unsigned.sign()
    assert_kept(path, unsigned, "signed report")
    reading.amend()
    assert_kept(path, reading, "signed report")
    reading.sign()
    assert_kept(path, reading, "signed report")


def test_a_reviewed_export_of_the_first_release_is_kept(draft, tmp_path):
    (tmp_path / "r.txt").write_text("Signed by Reader A on 2025-03-04 10:30 UTC.\n")
    assert_kept(tmp_path / "r.txt", begun(draft)[0])


def test_no_other_table_replaces_a_signed_one(draft, tmp_path):
    reading = Reading(draft, A)
    reading.sign()
    reading.save(tmp_path / "lesions.csv")
    reading.save(tmp_path / "r.json")
    write_case(tmp_path, "a")
    (tmp_path / "cases.csv").write_text("case_id,image,mask\na,a.nrrd,a_mask.nrrd")
    for command in (
        ["features", "a.nrrd", "a_mask.nrrd", "-o", "lesions.csv"],
        ["follow-up", "r.json", "-o", "lesions.csv"],
        ["batch", "cases.csv", "-o", "."],
    ):
        assert "reader's decisions or signature" in vst(*command, ok=False, cwd=tmp_path).stderr


@pytest.fixture(scope="module")
def signed(draft):
    reading, lesion = begun(draft)
    reading.comment(lesion, "shape", "first thought")
    reading.sign()
    return reading.report


@pytest.mark.parametrize("extension", STORED)
@pytest.mark.parametrize(
    ("old", "new"),
    [("first thought", "second thought"), (A, B), ("phantom", "other"), ("answered", "accepted")],
)
def test_a_signed_file_that_was_edited_is_refused(signed, tmp_path, extension, old, new):
    path = tmp_path / f"r{extension}"
    write_report(signed, path)
    assert read_report(path) == signed
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(InputError, match="edited after it was signed"):
        read_report(path)


@pytest.mark.parametrize(
    "edit",
    [
        lambda fields: fields["lesions"].pop(),
        lambda fields: fields["lesions"][0]["measurements"].update(volume_ml=1.0),
        lambda fields: fields["lesions"][0]["answers"]["shape"]["decision"].update(values=["ovoid"]),
        lambda fields: fields["signature"].update(time="2020-01-01T00:00:00Z"),
        lambda fields: fields["signature"].pop("seal"),
    ],
)
def test_an_edited_file_opens_only_once_its_signature_is_deleted(signed, tmp_path, edit):
    path = tmp_path / "r.json"
    write_report(signed, path)
    fields = json.loads(path.read_bytes())
    edit(fields)
    path.write_text(json.dumps(fields))
    with pytest.raises(InputError, match="edited after it was signed"):
        read_report(path)
    path.write_text(json.dumps(fields | {"signature": None}))
    assert read_report(path).readers == (A,)


def test_a_signed_file_that_another_tool_only_saved_again_is_still_signed(signed, tmp_path):
    json_path, turtle_path = tmp_path / "r.json", tmp_path / "r.ttl"
    write_report(signed, json_path)
    write_report(signed, turtle_path)
    json_path.write_text(json.dumps(json.loads(json_path.read_bytes()), indent=2, sort_keys=True))
    Graph().parse(turtle_path).serialize(turtle_path)
    assert read_report(json_path).signature == read_report(turtle_path).signature == signed.signature


def test_a_signed_report_that_a_script_changed_is_not_written(signed, tmp_path):
    with pytest.raises(OutputError, match="changed after it was signed"):
        write_report(replace(signed, lesions=()), tmp_path / "r.txt")


def test_a_signed_report_of_the_first_release_is_sealed_when_it_is_written_again(tmp_path):
    path = shutil.copy(SAMPLES / "report.json", tmp_path / "r.json")
    released = read_report(path)
    write_report(released, path)
    assert (read_report(path), bool(read_report(path).signature.seal)) == (released, True)


def test_a_command_with_an_axis_can_be_run_again_until_a_reader_has_added_to_its_report(tmp_path):
    case = ball_case(9)
    write_image(tmp_path / "ct.nrrd", case.image)
    k, j, i = map(round, case.lesions[0].region.centroid)
    paths = [tmp_path / f"report{suffix}" for suffix in (*STORED, *EXPORTS, ".pdf")]
    outputs = [word for path in paths for word in ("-o", path)]
    for _ in range(2):
        vst("annotate", tmp_path / "ct.nrrd", "--axis", f"{i - 9},{j},{k},{i + 9},{j},{k}", *outputs)
    report = read_report(paths[0])
    assert report.readers == (UNNAMED_READER,)
    reading = Reading(report, UNNAMED_READER)
    reading.decide(report.lesions[0].id, "shape", "irregular")
    for path in paths:
        reading.save(path)
    assert all(map(is_reviewed, paths))
