import pytest

from support.reads import LEFT, RIGHT, A, B, outlined, small_pack, started
from vst_annotator.errors import InputError, OutputError
from vst_annotator.packs.proposal import Proposal
from vst_annotator.reports.annotation import annotate
from vst_annotator.reports.formats import read_report
from vst_annotator.reports.report import Judgement, Status
from vst_annotator.reports.standing import is_doubtful
from vst_annotator.review.decisions import WHOLE_CASE, SignedError, answer_of, finding_of
from vst_annotator.review.progress import next_open, progress
from vst_annotator.review.session import Reading


def test_a_reading_proposes_what_the_command_does():
    reading, *_ = started()
    direct = annotate(outlined(LEFT, RIGHT), small_pack())
    assert (reading.report.lesions, reading.report.answers) == (direct.lesions, direct.answers)


@pytest.mark.parametrize(
    ("term", "value", "status"),
    [
        ("density", "hypodense", Status.ACCEPTED),
        ("density", "isodense", Status.CHANGED),
        ("shape", "round", Status.ANSWERED),
    ],
)
def test_a_decision_stands_beside_the_proposal_with_its_readers_name(term, value, status):
    reading, left, _ = started()
    proposal = answer_of(reading.report, left, term).proposal
    reading.decide(left, term, value)
    answer = answer_of(reading.report, left, term)
    assert (answer.status, answer.value, answer.decision.reader, answer.proposal) == (
        status,
        value,
        A,
        proposal,
    )


@pytest.mark.parametrize(
    ("term", "values", "message"),
    [
        ("density", "dark", "Choose from: hypodense"),
        ("density", ["hypodense", "isodense"], "takes one value"),
        ("contents", [], "takes a value"),
        ("size", "-12", "cannot be negative"),
        ("size", "nan", "takes a number"),
        ("size", "1,5", "takes a number"),
        ("vein", "open", "not asked here"),
    ],
)
def test_a_value_that_the_term_does_not_allow_is_refused(term, values, message):
    reading, left, _ = started()
    with pytest.raises(InputError, match=message):
        reading.decide(left, term, values)
    assert not reading.can_undo


def test_several_values_are_stored_in_the_vocabularys_order():
    reading, left, _ = started()
    reading.decide(left, "contents", ["blood", "fat"])
    assert answer_of(reading.report, left, "contents").value == "fat|blood"


def test_nothing_is_decided_without_a_name():
    reading, left, _ = started(reader=" ")
    with pytest.raises(InputError, match="name"):
        reading.accept(left, "density")


def test_one_action_finishes_a_lesion_and_is_recorded_as_bulk():
    reading, left, right = started()
    reading.decide(left, "density", "isodense")
    reading.accept_all(left)
    finding = finding_of(reading.report, left)
    assert [answer.standing for answer in finding.answers.values()] == [
        "accepted in bulk",
        "changed",
        "not assessed",
        "not assessed",
    ]
    assert (finding.verdict.judgement, finding.verdict.bulk) == (Judgement.GOOD, True)
    assert progress(reading.report, left).done
    assert next_open(reading.report, left) == right
    reading.judge(right, Judgement.NOT_A_LESION)
    assert next_open(reading.report) is None


def test_the_rest_is_normal_only_when_the_reader_says_so():
    reading, *_ = started()
    reading.accept_all(WHOLE_CASE)
    assert reading.report.answers["vein"].status is Status.NOT_ASSESSED
    reading.mark_rest_normal()
    assert (reading.report.answers["vein"].value, reading.report.answers["vein"].standing) == (
        "open",
        "answered in bulk",
    )


def test_the_rest_is_not_marked_normal_before_it_has_been_measured():
    with pytest.raises(InputError, match="not computed yet"):
        Reading.start(outlined(LEFT), small_pack(), A).mark_rest_normal()


def test_a_comment_outlives_a_change_of_mind_and_undo_steps_back():
    reading, left, _ = started()
    before = reading.report
    reading.cannot_assess(left, "density")
    reading.comment(left, "density", "Motion")
    reading.accept(left, "density")
    assert answer_of(reading.report, left, "density").decision.comment == "Motion"
    while reading.can_undo:
        reading.undo()
    assert reading.report == before


def test_a_colleagues_decision_stays_on_record():
    reading, left, _ = started()
    reading.accept(left, "density")
    reading.reader = B
    reading.decide(left, "density", "isodense")
    assert [(old.term, old.decision.reader) for old in reading.report.former_decisions] == [("density", A)]


def test_blind_mode_hides_a_proposal_until_it_is_answered():
    reading, left, _ = started(blind=True)
    assert all((row.proposal, row.status, row.values) == (None, None, ()) for row in reading.rows(left))
    for action in (lambda: reading.accept(left, "density"), lambda: reading.accept_all(left)):
        with pytest.raises(InputError, match="blind"):
            action()
    reading.decide(left, "density", "isodense")
    shown = [(row.status, row.proposal.value) for row in reading.rows(left) if row.proposal]
    assert shown == [(Status.ANSWERED, "hypodense")]


@pytest.mark.parametrize("undone", [False, True])
def test_an_answer_after_a_look_at_the_proposal_is_not_blind_and_the_blind_one_is_kept(undone):
    reading, left, _ = started(blind=True)
    reading.decide(left, "density", "isodense")
    reading.rows(left)
    if undone:
        reading.undo()
    reading.decide(left, "density", "hypodense")
    assert answer_of(reading.report, left, "density").status is Status.ACCEPTED
    assert [old.decision.values for old in reading.report.former_decisions] == (
        [] if undone else [("isodense",)]
    )


def test_a_close_call_is_doubtful():
    assert is_doubtful(Proposal(("round",), probability=0.55))
    assert is_doubtful(Proposal(("VII",), runner_up="VIII"))
    assert not is_doubtful(Proposal(("round",), probability=0.95))


@pytest.mark.parametrize("extension", [".json", ".ttl"])
def test_a_signed_report_changes_only_as_a_new_version(tmp_path, extension):
    reading, left, right = started()
    reading.accept(left, "density")
    reading.sign()
    signed, path = reading.report, tmp_path / f"report{extension}"
    reading.save(path)
    assert finding_of(signed, left).features["intensity_mean"] == pytest.approx(40, abs=1)
    assert not finding_of(signed, right).features
    assert answer_of(signed, right, "density").status is Status.PROPOSED
    with pytest.raises(SignedError):
        reading.accept(right, "density")
    with pytest.raises(SignedError):
        reading.update(outlined(LEFT), reading.pack)
    reading.amend()
    reading.accept(right, "density")
    assert (reading.report.id, reading.report.version, reading.report.signature) == (signed.id, 2, None)
    with pytest.raises(OutputError, match="signed"):
        reading.save(path)
    assert read_report(path) == signed
