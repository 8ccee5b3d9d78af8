"""A reader's own words in the document, and that what was accepted is what is signed."""

import random
from dataclasses import replace

import pytest

from support.reads import LEFT, RIGHT, outlined
from support.reports import answers_of, finding, report_of, typical_lesion
from vst_annotator.errors import InputError, OutputError
from vst_annotator.packs.storage import load_pack
from vst_annotator.packs.vocabulary import Scale, Scope
from vst_annotator.reports.document.compose import compose
from vst_annotator.reports.formats import read_report, write_report
from vst_annotator.reports.phrasing import lesion_words
from vst_annotator.reports.report import Judgement
from vst_annotator.reports.text import dictate
from vst_annotator.review.autosave import Autosave
from vst_annotator.review.decisions import SignedError
from vst_annotator.review.progress import progress
from vst_annotator.review.session import Reading

KEY, WORDS = "lesion.L-1", "A bilobed mass under the dome."


@pytest.fixture
def reading():
    return Reading(report_of(typical_lesion(), finding("L-2", 12, shape="round")), "Reader A")


def unmarked(line):
    return line.replace("*", "").replace(" (unconfirmed)", "")


def body(report):
    return [line for section in compose(report).sections for line in section.lines]


def test_a_rewording_replaces_its_passage_and_keeps_a_mark_until_the_facts_are_confirmed(reading):
    reading.reword(KEY, WORDS)
    assert f"Lesion 1. {WORDS}*" in body(reading.report)
    reading.accept_all("L-1")
    assert f"Lesion 1. {WORDS}" in body(reading.report)
    reading.restore(KEY)
    assert reading.passages()[KEY].startswith("Segment VII: 32 × 27 mm")


def test_free_text_ends_its_section_and_no_text_removes_a_passage(reading):
    reading.reword("examination.free", "Colon cancer.\r\n\n  Staging. ")
    reading.reword("impression.lesions", "")
    reading.reword("impression.free", "Metastases.")
    examination, _, _, impression = compose(reading.report).sections
    assert examination.lines[1:] == ["Indication: Colon cancer.", "Staging."]
    assert impression.lines == ["Metastases."]


def test_the_drafted_words_are_no_rewording_and_each_edit_can_be_undone(reading):
    before = reading.report
    reading.reword(KEY, reading.passages()[KEY])
    assert reading.report is before
    reading.reword(KEY, WORDS)
    reading.undo()
    assert reading.report == before


@pytest.mark.parametrize("key", [KEY, "impression.lesions", "impression.free", "findings.free"])
@pytest.mark.parametrize(
    "change",
    [
        lambda reading: reading.decide("L-1", "shape", "round"),
        lambda reading: reading.decide("L-1", "conspicuity", "faint"),
        lambda reading: reading.cannot_assess("L-1", "calcification"),  # No sentence had spoken of it.
        lambda reading: reading.judge("L-1", Judgement.NOT_A_LESION),
    ],
)
def test_words_whose_facts_have_changed_leave_the_text_and_stop_the_signature(reading, key, change):
    reading.reword(key, WORDS)
    change(reading)
    assert not any(WORDS in line for line in body(reading.report))
    assert any(note.startswith("Left out") and WORDS in note for note in compose(reading.report).notes)
    with pytest.raises(InputError, match="findings have changed under 1 passage"):
        reading.sign()
    reading.restore(key)
    reading.sign()


def test_words_that_the_reader_writes_again_stand_again(reading):
    reading.reword(KEY, WORDS)
    reading.decide("L-1", "shape", "round")
    reading.reword(KEY, WORDS)
    reading.sign()
    assert f"Lesion 1. {WORDS}*" in body(reading.report)


def test_a_change_elsewhere_leaves_a_rewording_standing(reading):
    reading.reword(KEY, WORDS)
    reading.reword("examination.free", "Colon cancer.")
    reading.decide("L-2", "shape", "ovoid")
    assert {f"Lesion 1. {WORDS}*", "Indication: Colon cancer."} <= set(body(reading.report))


def test_an_edited_outline_puts_its_words_out_of_date_and_loses_none():
    pack = load_pack("liver-ct")
    reading = Reading.start(outlined(LEFT), pack, "Reader A")
    reading.finish()
    reading.reword("impression.free", WORDS)
    reading.update(outlined(LEFT, RIGHT), pack)
    reading.finish()
    assert [one.text for one in reading.report.rewordings] == [WORDS]
    assert WORDS not in body(reading.report)


@pytest.mark.parametrize("extension", [".json", ".ttl"])
def test_the_signature_covers_the_words(reading, tmp_path, extension):
    reading.reword(KEY, WORDS)
    before = body(reading.report)
    reading.sign()
    reading.save(path := tmp_path / f"a{extension}")
    assert body(read_report(path)) == before
    with pytest.raises(SignedError):
        reading.reword(KEY, "Other words.")
    path.write_text(path.read_text("utf-8").replace("bilobed", "benign"), "utf-8")
    with pytest.raises(InputError, match="edited after it was signed"):
        read_report(path)


def test_a_signed_report_reads_as_it_did_whatever_the_phrases_become(reading, monkeypatch):
    reading.sign()
    signed = dictate(reading.report)
    monkeypatch.setattr("vst_annotator.reports.phrasing.Phraser.noun", lambda self, plural: "thing")
    assert dictate(reading.report) == signed
    reading.amend()
    assert "thing" in dictate(reading.report)


def test_words_are_autosaved_and_never_overwritten(reading, tmp_path):
    fresh, reading.autosave = reading.report, Autosave(tmp_path / "autosave")
    reading.decide("L-1", "shape", "round")
    without_words = reading.report
    reading.reword(KEY, WORDS)
    assert Autosave(tmp_path / "autosave").recover("case-1") == reading.report
    reading.save(tmp_path / "a.json")
    for other in (fresh, without_words):
        with pytest.raises(OutputError):
            write_report(other, tmp_path / "a.json")


def test_a_comment_is_signed_and_nobody_rewords_it(reading):
    reading.accept("L-1", "shape")
    reading.comment("L-1", "shape", "Bilobed.")
    with pytest.raises(InputError, match="beside its term"):
        Reading(reading.report, "Reader B").reword("comment.L-1.shape", "Round.")
    reading.sign()
    assert "Comment by Reader A on lesion 1 (Shape): Bilobed." in body(reading.report)


def test_bad_input_is_refused(reading):
    with pytest.raises(InputError, match=r"no passage 'lesion\.L-9'.*impression\.free"):
        reading.reword("lesion.L-9", WORDS)
    with pytest.raises(InputError, match="20000 at most"):
        reading.reword(KEY, "x" * 20_001)
    with pytest.raises(InputError, match="reader's name"):
        Reading(reading.report).reword(KEY, WORDS)


def test_accepting_all_leaves_out_a_proposal_that_the_reader_has_overruled():
    reading = Reading(report_of(finding(segment="II", lobe="left")), "Reader A")
    reading.decide("L-1", "segment", "VI")
    reading.accept_all("L-1")
    assert reading.report.lesions[0].answers["lobe"].decision is None
    assert progress(reading.report, "L-1").done


@pytest.mark.parametrize("pack", ["liver-ct", "lung-nodule-ct"])
@pytest.mark.parametrize("seed", range(20))
def test_accepting_changes_no_word_whatever_was_proposed(pack, seed):
    pack, chance = load_pack(pack), random.Random(seed)
    terms = {
        name: replace(term, values=tuple(replace(value, broader=()) for value in term.values))
        for name, term in pack.terms.items()
    }

    def proposed():
        # LI-RADS is left out: its category follows from what is confirmed, and is then proposed in turn.
        asked = [term for term in terms.values() if term.group != "LI-RADS" and chance.random() < 0.6]
        return {t.name: "12" if t.scale is Scale.NUMBER else chance.choice(t.value_names) for t in asked}

    lesions = [finding(f"L-{n}", 40 - n, terms=terms, **proposed()) for n in range(chance.randint(1, 12))]
    report = report_of(*lesions, terms=terms, answers=answers_of(proposed(), Scope.CASE, terms))
    reading = Reading(replace(report, pack=replace(report.pack, phrases=pack.manifest.phrases)), "Reader A")

    def words():
        report = reading.report
        return body(report) + [lesion_words(report, lesion, marks=True) for lesion in report.lesions]

    before = [unmarked(line) for line in words()]
    for lesion_id in ("", *(lesion.id for lesion in lesions)):
        reading.accept_all(lesion_id)
    reading.sign()
    assert [unmarked(line) for line in words()] == before
