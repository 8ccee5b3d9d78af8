"""A pack for another organ is data alone: this one lies wholly in the folder `kidney-ct` beside this file."""

import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import vst_annotator
from support.command import vst
from support.image_files import abdomen, save, save_segmentation
from vst_annotator.case.assembly import for_organ
from vst_annotator.case.names import role_of_name
from vst_annotator.errors import InputError, PackError
from vst_annotator.io.cases import read_case
from vst_annotator.packs.storage import load_pack
from vst_annotator.reports.annotation import annotate
from vst_annotator.reports.dicom.identifiers import site_of
from vst_annotator.reports.formats import read_report, write_report
from vst_annotator.reports.phrasing import lesion_words, sentence_terms
from vst_annotator.reports.text import dictate

FOLDER = Path(__file__).with_name("kidney-ct")
PACK = load_pack(FOLDER)
_, LABELS = abdomen()
ROLES = ["kidney=1", "lesion=2"]
SENTENCE = "8 × 6 mm fluid-filled renal mass (mean 5 HU), darker than the kidney. Parenchyma: 160 HU."


def scan(lesion_hu=5):
    return np.choose(LABELS, [-100, 160, lesion_hu]).astype(np.int16)


@pytest.fixture
def ct(tmp_path):
    return save(tmp_path / "ct.nrrd", scan())


@pytest.fixture
def mask(tmp_path):
    return save(tmp_path / "mask.nrrd", LABELS)


def test_the_command_dictates_the_pack_s_own_sentence_and_never_speaks_of_the_liver(tmp_path, ct, mask):
    outputs = [tmp_path / f"report.{extension}" for extension in ("txt", "json", "ttl", "html", "csv")]
    options = [f"--role={role}" for role in ROLES] + [f"--output={path}" for path in outputs]
    printed = vst("annotate", ct, mask, "--pack", FOLDER, *options).stdout
    assert SENTENCE in outputs[0].read_text("utf-8")
    assert "Window 400, level 40 HU" in outputs[3].read_text("utf-8")
    for text in (printed, *(path.read_text("utf-8") for path in outputs)):
        assert "liver" not in text.lower()


@pytest.mark.parametrize("known_when_read", [True, False])
def test_python_gives_the_same_whether_or_not_the_pack_was_known_when_the_case_was_read(
    ct, mask, known_when_read
):
    options = {"pack": FOLDER} if known_when_read else {}
    report = vst_annotator.annotate(vst_annotator.read_case(ct, [mask], roles=ROLES, **options), PACK)
    lesion = report.lesions[0]
    assert lesion_words(report, lesion, marks=False) == SENTENCE
    assert lesion.answers["brightness"].proposal.evidence == (
        "The core is -155 HU from nearby renal parenchyma, which is under -15 HU."
    )
    assert list(report.mask_hashes) == ["kidney"]
    assert (site_of(report).value, site_of(report).meaning) == ("64033007", "Kidney")
    assert sentence_terms(report) == ("size", "contents", "brightness", "parenchyma")


@pytest.mark.parametrize("extension", [".json", ".ttl", ".rdf", ".jsonld"])
def test_a_stored_report_keeps_its_phrases_without_the_pack(tmp_path, ct, mask, extension):
    report = annotate(read_case(ct, [mask], roles=ROLES), PACK)
    write_report(report, tmp_path / f"report{extension}")
    assert dictate(read_report(tmp_path / f"report{extension}")) == dictate(report)


def test_a_batch_takes_a_column_for_each_of_the_pack_s_roles(tmp_path, ct):
    vein = np.zeros_like(LABELS)
    vein[:, 26:28] = 1
    for name, voxels in {"k": LABELS > 0, "l": LABELS == 2, "v": vein}.items():
        save(tmp_path / f"{name}.nrrd", voxels)
    (tmp_path / "cases.csv").write_text(
        "case_id,image,mask_kidney,mask_lesion,mask_renal_vein\n"
        + "".join(f"{case},ct.nrrd,k.nrrd,l.nrrd,v.nrrd\n" for case in "ab")
    )
    vst("batch", tmp_path / "cases.csv", "--pack", FOLDER, "--jobs=2", "-o", tmp_path / "out")
    with (tmp_path / "out" / "lesions.csv").open(encoding="utf-8-sig") as file:
        assert [row["brightness"] for row in csv.DictReader(file)] == ["darker"] * 4
    assert list(read_report(next((tmp_path / "out").rglob("a.json"))).mask_hashes) == ["kidney", "renal_vein"]


@pytest.mark.parametrize(
    ("lesion_hu", "value"), [(-11, "fat"), (-10, "fluid"), (19, "fluid"), (20, "soft tissue")]
)
def test_a_feature_is_compared_with_each_limit(tmp_path, mask, lesion_hu, value):
    case = read_case(save(tmp_path / "ct.nrrd", scan(lesion_hu)), [mask], roles=ROLES)
    assert annotate(case, PACK).lesions[0].answers["contents"].value == value


def test_limits_in_hu_give_no_answer_on_another_kind_of_image(tmp_path, mask):
    case = read_case(save(tmp_path / "mr.nrrd", (scan() / 2 + 50).astype(np.uint8)), [mask], roles=ROLES)
    answer = annotate(case, PACK).lesions[0].answers["contents"]
    assert (answer.values, "Hounsfield" in answer.proposal.reason) == ((), True)


def test_segments_are_known_by_the_names_that_the_pack_declares():
    names = {
        "kidney_left": "kidney",
        "Niere": "kidney",
        "Left renal vein": "renal_vein",
        "renal pelvis": "collecting_system",
        "kidney_cyst_left": "lesion",
        "renal artery": "ignore",
        "adrenal_gland_left": "ignore",
        "liver": "ignore",
        "Segment VII": "ignore",
        "Segment_2": None,
    }
    assert {name: role_of_name(name, PACK.organ) for name in names} == names


def test_roles_are_assigned_again_for_the_pack_unless_the_case_was_edited(tmp_path, ct):
    segments = [{"Name": "kidney_left"}, {"Name": "kidney_cyst"}]
    case = read_case(ct, [save_segmentation(tmp_path / "s.seg.nrrd", [LABELS], segments)])
    assert case.organ is None
    assert for_organ(case, PACK.organ).organ.count == np.count_nonzero(LABELS)
    edited = replace(case, lesions=case.lesions[:1])
    assert for_organ(edited, PACK.organ).lesions == edited.lesions


def test_a_kidney_is_no_role_of_the_liver_s_pack(ct, mask):
    with pytest.raises(InputError, match='"kidney" is not a role for the liver'):
        annotate(read_case(ct, [mask], roles=ROLES), load_pack("liver-ct"))


def comparing(**settings):
    return {"rule": "features.compare", "settings": {"feature": "contrast_core_hu"} | settings}


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("organ", "kidny", "no organ 'kidny'"),
        ("organ.name", "Left kidney", "cannot be a role"),
        ("organ.structures.lesion", {}, "'lesion' cannot be a role"),
        ("organ.names", ["(a+)+b"], "lower-case words"),
        ("organ.code", "T-71000", "not a SNOMED CT code"),
        ("window.width", 0, "above 0"),
        ("phrases", "kidney", "no phrases 'kidney'"),
        ("phrases.adjectives.colour", "{}", "the term 'colour'"),
        ("phrases.adjectives.contents.gas", "gassy", "'gas', which is not a value of 'contents'"),
        ("predictors.contents", comparing(limits=[0]), "one limit between each two of its 3 values"),
        ("predictors.contents", comparing(limits=[20, 20]), "above the one before"),
        ("predictors.contents", comparing(limits=20), "a list of numbers"),
        ("predictors.contents", comparing(limits=[0, 1], feature="contrast_x"), "no feature 'contrast_x'"),
        ("predictors.contents.rule", "features.report", "does not fit the rule"),
        ("predictors.contents", comparing() | {"rule": "features.report"}, "scale must be number"),
        ("predictors.contents", {"rule": "place.peripheral"}, "reads the term 'central'"),
    ],
)
def test_a_mistake_in_the_pack_is_refused_on_loading(tmp_path, path, value, message):
    folder = shutil.copytree(FOLDER, tmp_path / "pack")
    owner = manifest = json.loads((folder / "pack.json").read_text())
    *parents, key = path.split(".")
    for parent in parents:
        owner = owner[parent]
    owner[key] = value
    (folder / "pack.json").write_text(json.dumps(manifest))
    with pytest.raises(PackError, match=message):
        load_pack(folder)
