"""The LI-RADS category: every cell and boundary of the table, and that only confirmed features count."""

import uuid
from dataclasses import replace
from datetime import date, timedelta
from functools import cache

import pytest

import vst_annotator as vst
from support.liver import Scene
from vst_annotator.case.case import Phase
from vst_annotator.reports.report import Pair, Status

cases = pytest.mark.parametrize
FEATURES = {"W": "washout", "C": "enhancing_capsule", "G": "threshold_growth"}
SIZES_MM = (5, 9, 10, 19, 20, 80)
# By the additional features, the category at each of the sizes.
WITHOUT_HYPERENHANCEMENT = {
    "": "333333",
    "W": "333344",
    "C": "333344",
    "G": "333344",
    "WC": "444444",
    "WG": "444444",
    "CG": "444444",
    "WCG": "444444",
}
WITH_HYPERENHANCEMENT = {
    "": "333344",
    "W": "445555",
    "C": "444455",
    "G": "445555",
    "WC": "445555",
    "WG": "445555",
    "CG": "445555",
    "WCG": "445555",
}


def study(outline_mm=12):
    """A 25 mm lesion that hyperenhances and washes out."""
    arterial, portal = Scene(liver_hu=75), Scene()
    arterial.ball(12, hu=130)
    portal.ball(12, hu=80)
    case = portal.case(portal.ball(outline_mm), other_phases={Phase.ARTERIAL: arterial.case().image})
    return replace(case, patient_key="p-1")


@cache
def proposed():
    return vst.annotate(study())


def reading_of(risk="at risk", **decided):
    reading = vst.Reading(proposed(), "Dr A")
    if risk:
        reading.decide("", "hcc_risk", risk)
    for term, value in decided.items():
        if value is None:
            reading.cannot_assess(lesion_id(), term)
        else:
            reading.decide(lesion_id(), term, str(value))
    return reading


def lesion_id():
    return proposed().lesions[0].id


def category(reading):
    return reading.report.lesions[0].answers["li_rads"]


def major(size=24, arterial_hyperenhancement="non-rim", present="W"):
    features = {term: "present" if letter in present else "absent" for letter, term in FEATURES.items()}
    return {"size": size, "arterial_hyperenhancement": arterial_hyperenhancement, **features}


@cases(("kind", "table"), [("absent", WITHOUT_HYPERENHANCEMENT), ("non-rim", WITH_HYPERENHANCEMENT)])
@cases("present", WITH_HYPERENHANCEMENT)
def test_every_cell_on_both_sides_of_each_size_boundary(kind, table, present):
    found = [category(reading_of(**major(size, kind, present))).value for size in SIZES_MM]
    assert found == [f"LR-{digit}" for digit in table[present]]


@cases(("size", "expected"), [(9.4, "LR-4"), (9.6, "LR-5")])
def test_the_size_counts_as_the_report_states_it(size, expected):
    assert category(reading_of(**major(size))).value == expected


@cases(
    ("decided", "expected"),
    [
        ({"tumour_in_vein": "present"}, "LR-TIV"),
        (major() | {"tumour_in_vein": "present", "target_appearance": "present"}, "LR-TIV"),
        (major(arterial_hyperenhancement="rim"), "LR-M"),
        (major() | {"washout": "peripheral"}, "LR-M"),
        (major() | {"target_appearance": "present"}, "LR-M"),
        (major() | {"necrosis": "present"}, "LR-5"),
        (major(present="") | {"necrosis": "present"}, "LR-M"),
        (major(arterial_hyperenhancement=None), "LR-NC"),
        (major() | {"washout": None}, "LR-4"),
        (major() | {"treated": "yes"}, ""),
        (major(24, "absent", "") | {"enhancement": "nonenhancing"}, ""),
    ],
)
def test_the_steps_before_the_table(decided, expected):
    assert category(reading_of(**decided)).value == expected


@cases(("risk", "reason"), [("", "mark the patient as at risk"), ("not at risk", "Does not apply")])
def test_only_a_patient_at_risk_gets_a_category(risk, reason):
    answer = category(reading_of(risk, **major()))
    assert not answer.values
    assert reason in answer.proposal.reason


def test_proposals_give_no_category_until_they_are_confirmed():
    reading = reading_of()
    for term in ("size", "arterial_hyperenhancement", "washout"):
        assert not category(reading).values
        assert proposed().terms[term].label.lower() in category(reading).proposal.reason
        reading.accept(lesion_id(), term)
    assert (category(reading).value, category(reading).status) == ("LR-5", Status.PROPOSED)
    reason = "25 mm, with non-rim arterial hyperenhancement and non-peripheral washout."
    assert category(reading).proposal.evidence == reason
    reading.undo()
    assert not category(reading).values


def test_marking_the_rest_normal_gives_no_category_from_one_phase():
    scene = Scene()
    reading = vst.Reading(vst.annotate(scene.case(scene.ball(12, hu=80))), "Dr A")
    reading.decide("", "hcc_risk", "at risk")
    reading.accept_all(reading.report.lesions[0].id)
    reading.mark_rest_normal(reading.report.lesions[0].id)
    assert "confirm: arterial hyperenhancement and washout" in category(reading).proposal.reason


def test_a_capsule_must_be_decided_where_it_would_change_the_category():
    reading = reading_of(size=24, arterial_hyperenhancement="non-rim", washout="absent")
    assert category(reading).proposal.reason == "Needs a reader to confirm: enhancing capsule."
    reading.decide(lesion_id(), "enhancing_capsule", "absent")
    assert category(reading).value == "LR-4"
    assert "not counted: threshold growth" in category(reading).proposal.evidence


def test_an_accepted_category_is_withdrawn_once_its_features_have_changed():
    reading = reading_of(**major())
    reading.accept(lesion_id(), "li_rads")
    reading.decide(lesion_id(), "washout", "absent")
    assert (category(reading).value, category(reading).status) == ("LR-4", Status.PROPOSED)
    assert [former.decision.values for former in reading.report.former_decisions] == [("LR-5",)]
    reading.undo()
    assert (category(reading).value, category(reading).status) == ("LR-5", Status.ACCEPTED)
    reading.decide("", "hcc_risk", "not at risk")
    reading.accept_all(lesion_id())
    assert not category(reading).values


def test_an_edited_outline_has_no_category_until_its_features_are_confirmed_again():
    reading, pack = reading_of(**major()), vst.load_pack("liver-ct")
    reading.accept(lesion_id(), "li_rads")
    reading.update(study(outline_mm=11), pack)
    reading.finish()
    assert not category(reading).values
    reading.accept_all(lesion_id())
    assert (category(reading).value, category(reading).status) == ("LR-5", Status.PROPOSED)


def compared(earlier_mm, current_mm, days):
    """A hyperenhancing lesion with no other feature, paired with itself in an earlier study."""
    earlier = vst.Reading(replace(proposed(), id=str(uuid.uuid4())), "Dr A")
    earlier.decide(lesion_id(), "size", str(earlier_mm))
    reading = reading_of(
        size=current_mm, arterial_hyperenhancement="non-rim", washout="absent", enhancing_capsule="absent"
    )
    if days:
        earlier.set_study_date(date(2024, 3, 1))
        reading.set_study_date(date(2024, 3, 1) + timedelta(days))
    reading.confirm_pairs(earlier.report, [Pair((lesion_id(),), (lesion_id(),))])
    return reading


@cases(
    ("current_mm", "days", "expected"),
    [(15, 184, "present"), (14, 184, "absent"), (15, 185, "absent"), (15, None, "")],
)
def test_threshold_growth_is_half_as_much_again_within_six_months(current_mm, days, expected):
    assert compared(10, current_mm, days).report.lesions[0].answers["threshold_growth"].value == expected


def test_growth_counts_once_the_reader_has_accepted_it():
    reading = compared(10, 16, 90)
    assert category(reading).proposal.reason == "Needs a reader to confirm: threshold growth."
    reading.accept(lesion_id(), "threshold_growth")
    assert category(reading).value == "LR-5"


def test_a_readers_own_category_stands_beside_the_tables():
    answer = category(reading_of(**major(12, "absent", ""), li_rads="LR-2"))
    assert (answer.value, answer.status, answer.proposal.value) == ("LR-2", Status.CHANGED, "LR-3")


@cases("extension", [".json", ".ttl", ".csv", ".txt", ".html"])
def test_the_category_reaches_the_exports(extension, tmp_path):
    reading, path = reading_of(**major()), tmp_path / f"report{extension}"
    reading.sign()
    reading.save(path)
    assert "LR-5" in path.read_text("utf-8")
    if extension in (".json", ".ttl"):
        assert vst.read_report(path) == reading.report
