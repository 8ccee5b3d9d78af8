"""Slow work stays off the window's thread."""

import threading

import pytest
import qt

from support.desktop.cases import LARGE, SMALL, liver_case
from support.scenes import erase
from vst_annotator import read_report
from vst_annotator.review import computing, exporting
from vst_annotator.review.autosave import Autosave


@pytest.fixture
def held(monkeypatch):
    """Makes a module's function wait in its thread until the event is set."""
    released = threading.Event()

    def hold(module, name):
        function = getattr(module, name)

        def waiting(*arguments):
            assert threading.current_thread() is not threading.main_thread()
            released.wait(60)
            return function(*arguments)

        monkeypatch.setattr(module, name, waiting)
        return released

    yield hold
    released.set()


def test_reading_goes_on_during_an_export_and_what_the_file_lacks_stays_autosaved(reader, held, tmp_path):
    reader.annotate(liver_case())
    reader.press("A")
    released = held(exporting, "write_report")
    reader.with_file(tmp_path / "a.json", lambda: reader.click("export.json"), wait=False)
    assert (reader["progress"].visible, reader["export.ttl"].enabled) == (True, False)
    reader.press("A")
    released.set()
    reader.wait()
    assert reader.notice.startswith("Wrote")
    first, second, _ = read_report(tmp_path / "a.json").lesions
    assert (bool(first.features), second.verdict) == (True, None)
    assert Autosave().recover(reader.report.case_id).lesions[1].verdict
    reader.with_file(tmp_path / "b.json", lambda: reader.click("export.json"))
    assert Autosave().recover(reader.report.case_id) is None


def test_an_export_that_fails_after_the_scene_was_closed_says_so(reader, held, tmp_path):
    reader.annotate(liver_case())
    released = held(exporting, "write_report")
    reader.with_file(tmp_path / "a.html", lambda: reader.click("export.html"), wait=False)
    (tmp_path / "a.html").mkdir()
    reader.scene.mrml.Clear(False)
    released.set()
    reader.wait()
    assert "Cannot write" in reader["exportFailure"].text


def test_a_failed_export_stays_in_view_until_the_next(reader, held, tmp_path):
    reader.annotate(liver_case())
    released = held(exporting, "write_report")
    reader.with_file(tmp_path / "a.html", lambda: reader.click("export.html"), wait=False)
    (tmp_path / "a.html").mkdir()
    released.set()
    reader.wait()
    reader.press("N")
    assert (reader["exportFailure"].visible, "Cannot write" in reader["exportFailure"].text) == (True, True)
    reader.with_file(tmp_path / "b.html", lambda: reader.click("export.html"))
    assert not reader["exportFailure"].visible


def test_a_finished_export_leaves_a_question_open(reader, held, tmp_path):
    reader.annotate(liver_case())
    released = held(exporting, "write_report")
    reader.with_file(tmp_path / "a.html", lambda: reader.click("export.html"), wait=False)
    reader.click("sign")
    released.set()
    reader.wait()
    assert reader.notice.startswith("Sign as")


def test_a_count_that_a_verdict_overtakes_is_taken_back_at_once(reader):
    reader.annotate(liver_case(lesions=(LARGE, SMALL)))
    reader.press("AD")
    assert reader.report.lesions[0].answers["lesion_count"].value != "2"
    assert ("2",) in [former.decision.values for former in reader.report.former_decisions]


@pytest.mark.parametrize("edit", [False, True])
def test_signing_locks_the_panel_while_features_are_computed_and_yields_to_an_edit(reader, held, edit):
    inputs = reader.annotate(liver_case(lesions=[LARGE]))
    reader.panel._timer.stop()  # Or it would compute them in a pause.
    reader.press("A")
    released = held(computing, "learner_for")
    reader.click("sign")
    reader.answer("Sign")
    assert (reader["progress"].visible, reader["undo"].enabled) == (True, False)
    if edit:
        erase(inputs.segmentation, reader.report.lesions[0].segment_id, lambda k, j, i: i < 3)
    released.set()
    while reader.controller.exportJob.running:
        qt.QTest.qWait(5)
    assert (bool(reader.report.signature), bool(reader.report.lesions[0].features)) == (not edit, not edit)
    assert (reader["open"].enabled, "not signed" in reader.notice) == (True, edit)
