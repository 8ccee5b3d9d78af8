import csv
from dataclasses import replace

import numpy as np
import pytest

from support.command import vst
from support.phantoms import ball_case
from support.reads import A, B, small_pack
from vst_annotator.case.case import Lesion
from vst_annotator.case.geometry import Region
from vst_annotator.errors import InputError
from vst_annotator.organs.radiograph.rules import GATE_FILE
from vst_annotator.packs.pack import Predictor
from vst_annotator.packs.storage import load_pack, save_pack
from vst_annotator.packs.training import write_pack
from vst_annotator.reports.annotation import annotate
from vst_annotator.reports.formats import write_report
from vst_annotator.reports.report import Judgement
from vst_annotator.review.examples import examples_of_reports
from vst_annotator.review.opinions import latest
from vst_annotator.review.session import Reading
from vst_annotator.review.teaching import inherited_files, teach

COUNT = 20


def case_number(number):
    """Even ones are round, odd ones ovoid."""
    radius = 6 + number / 8
    radii = (radius, radius, radius * (1.7 if number % 2 else 1))
    case = ball_case(radii, spacing=(3, 1.5, 1.5), seed=number)
    case.image.voxels[:, 0] = -1000
    return replace(case, id=f"case {number}")


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    pack = small_pack()
    manifest = replace(
        pack.manifest, predictors={name: pack.manifest.predictors[name] for name in pack.terms}
    )
    return save_pack(
        tmp_path_factory.mktemp("old") / "old",
        manifest,
        pack.terms.values(),
        {"NOTICE": b"Credit", GATE_FILE: b"Gate"},
    )


@pytest.fixture(scope="module")
def reports(old):
    reviewed = []
    for number in range(COUNT):
        reading = Reading.start(case_number(number), old, A)
        reading.finish()
        lesion = reading.report.lesions[0].id
        reading.decide(lesion, "shape", "ovoid" if number % 2 else "round")
        if number < 3:
            reading.decide(lesion, "contents", "fat")
        reading.accept_all(lesion)
        reading.sign()
        reviewed.append(reading.report)
    return reviewed


@pytest.fixture(scope="module")
def folder(reports, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    for number, report in enumerate(reports):
        write_report(report, folder / f"{number}.json")
    return folder


def test_a_proposal_is_never_a_label(old):
    with pytest.raises(InputError, match="No report holds a reader's decision"):
        examples_of_reports([annotate(case_number(0), old)], ["density"])


def test_what_was_accepted_in_bulk_is_never_scored_nor_learned_from_alone(reports):
    assert examples_of_reports(reports, ["density", "shape"])[0].labels == {"shape": ("round",)}
    checked = [Reading(replace(report, signature=None), A) for report in reports[10:]]
    for reading in checked:
        reading.accept(reading.report.lesions[0].id, "density")
    example = examples_of_reports([reports[0], *(each.report for each in checked)], ["density", "shape"])[0]
    assert (example.labels, example.unscored) == (
        {"density": ("hypodense",), "shape": ("round",)},
        {"density"},
    )


def test_an_amendment_replaces_its_readers_version_and_not_a_colleagues_copy(reports):
    amended, copy = Reading(reports[0], A), Reading(replace(reports[0], signature=None), B)
    lesion = reports[0].lesions[0].id
    amended.amend()
    amended.judge(lesion, Judgement.NOT_A_LESION)
    copy.decide(lesion, "shape", "ovoid")
    assert latest([reports[0], amended.report, reports[0]]) == [amended.report]
    examples = examples_of_reports(latest([reports[0], amended.report, copy.report]), ["shape"])
    assert [(each.reader, each.labels["shape"]) for each in examples] == [(B, ("ovoid",))]


def test_teaching_improves_the_terms_it_can_and_keeps_the_others(old, reports, folder, tmp_path):
    vst(
        "teach",
        folder,
        "--pack",
        old.folder,
        "-o",
        tmp_path / "new",
        "--comparison",
        tmp_path / "figures.csv",
    )
    with (tmp_path / "figures.csv").open() as file:
        rows = {(row["term"], row["figure"]): row for row in csv.DictReader(file)}
    shape = rows["shape", "accuracy"]
    assert (shape["outcome"], shape["n"], shape["old"], shape["constant"]) == (
        "taught",
        "20",
        "0.000",
        "0.500",
    )
    assert float(shape["new"]) >= 0.85
    assert "one by one" in rows["density", ""]["reason"]
    assert "too few" in rows["contents", ""]["reason"]

    new = load_pack(tmp_path / "new")
    assert new.manifest.predictors["density"] == old.manifest.predictors["density"]
    assert (new.folder / "NOTICE").read_bytes() == b"Credit"
    assert (new.folder / GATE_FILE).read_bytes() == b"Gate"
    answers = annotate(case_number(COUNT + 1), new).lesions[0].answers
    assert (answers["shape"].value, answers["density"].value) == ("ovoid", "hypodense")

    # The new pack has learned from all of them, so they can no longer judge it.
    trained, lessons = teach(reports, new, "again")
    assert trained is None
    assert all("new to the pack" in lesson.reason for lesson in lessons)


def test_a_taught_measurement_keeps_the_thresholds_that_other_rules_read(old, reports):
    measured = Predictor("density.density", {"isodense_within_hu": 7.0})
    manifest = replace(old.manifest, predictors=old.manifest.predictors | {"shape": measured})
    trained, _ = teach(reports, replace(old, manifest=manifest), "new")
    taught = trained.manifest.predictors["shape"]
    assert (taught.rule, taught.all_thresholds) == ("model.predict", {"isodense_within_hu": 7.0})


def test_reports_are_evaluated_as_a_table_is(folder, tmp_path):
    vst("evaluate", folder, "--terms", "shape", "-o", tmp_path / "figures.csv")
    with (tmp_path / "figures.csv").open() as file:
        (row,) = csv.DictReader(file)
    assert (row["term"], row["n"], row["majority_accuracy"]) == ("shape", "20", "0.5")


@pytest.mark.parametrize("same", ["image", "patient"])
def test_a_new_outline_does_not_make_a_training_patient_new_to_the_pack(old, reports, same):
    if same == "patient":
        reports = [replace(report, patient_key=f"P-{report.case_id}") for report in reports]
    manifest = replace(old.manifest, learned_from=teach(reports, old, "new")[0].manifest.learned_from)
    edited = [
        replace(
            report,
            lesions=tuple(replace(lesion, mask_hash=f"edited {lesion.id}") for lesion in report.lesions),
            image_hash=report.image_hash if same == "image" else f"later {report.case_id}",
        )
        for report in reports
    ]
    trained, lessons = teach(edited, replace(old, manifest=manifest), "again")
    assert trained is None
    assert all("new to the pack" in lesson.reason for lesson in lessons)


def test_a_pack_that_kept_no_hash_of_a_lesion_knows_it_by_its_features(old, reports, tmp_path):
    def reviewed(number, pack):
        case = case_number(number)
        region = case.lesions[0].region
        voxels = region.voxels.copy()
        voxels[tuple(np.argwhere(voxels)[0])] = False
        reading = Reading.start(replace(case, lesions=(Lesion.of(Region.of(voxels, region.start)),)), pack, A)
        reading.finish()
        reading.decide(reading.report.lesions[0].id, "shape", "ovoid" if number % 2 else "round")
        reading.finish()
        return reading.report

    trained, _ = teach(reports, old, "new")
    forgetful = replace(trained, manifest=replace(trained.manifest, learned_from=()))
    pack = write_pack(tmp_path / "new", forgetful, inherited_files(old))
    _, (lesson,) = teach([reviewed(number, pack) for number in range(COUNT)], pack, "again")
    assert lesson.old is None
