import csv
import subprocess
import sys

import numpy as np
import pytest

from support.command import vst
from support.nodules import SPACING, nodule, nodule_case, write_nodule_table, write_volume
from support.phantoms import case_of
from vst_annotator import annotate, load_pack
from vst_annotator.errors import InputError
from vst_annotator.io.tables.table import read_table
from vst_annotator.packs.examples import examples_of_rows

TERMS = ("--terms", "border,density,rare", "--ordinal", "density")


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return write_nodule_table(tmp_path_factory.mktemp("nodules"))


@pytest.fixture(scope="module")
def pack(table):
    vocabulary = table.with_name("terms.csv")
    vocabulary.write_text(
        "term,value,meaning\nborder,smooth,<b>Smooth $x^$\nborder,lobed,Lobed 肝\n", "utf-8"
    )
    done = vst("train", table, *TERMS, "--vocabulary", vocabulary, "-o", table.with_name("pack"))
    assert "rare: Left out: too few examples. It takes 5 patients with a value and 5 without" in done.stdout
    assert "Warning" not in done.stderr
    return load_pack(table.with_name("pack"))


def proposals(case, pack):
    return {term: answer.proposal for term, answer in annotate(case, pack).lesions[0].answers.items()}


def test_a_trained_pack_describes_a_new_nodule_and_says_why(pack):
    said = proposals(nodule_case(radius_mm=6.5, lobes=5, hu=-310, seed=99), pack)
    assert {term: one.value for term, one in said.items()} == {"border": "Lobed 肝", "density": "2"}
    assert said["density"].score == pytest.approx(2, abs=0.3)
    assert "HU" in said["density"].evidence
    assert said["border"].probability > 0.8


def test_it_refuses_another_kind_of_image_and_abstains_on_another_kind_of_lesion(pack):
    voxels, mask = nodule()
    windowed = case_of(((voxels + 1000) // 5).astype("uint8"), mask, spacing=SPACING)
    assert "Hounsfield" in proposals(windowed, pack)["border"].reason
    assert (
        "Unlike the cases" in proposals(nodule_case(hu=2500, spicules=9, stretch=3), pack)["density"].reason
    )


def test_the_card_gives_the_figures_and_keeps_names_as_text(pack):
    card = (pack.folder / "card.html").read_text("utf-8")
    assert all(
        text in card for text in ("Balanced accuracy", "grouped by patient", "too few examples", "<img")
    )
    assert "<b>Smooth" not in card


def test_prediction_needs_no_scikit_learn(pack, table):
    script = (
        "import sys, vst_annotator as v; image, mask, pack = sys.argv[1:];"
        "report = v.annotate(v.read_case(image, [mask]), v.load_pack(pack));"
        "print(report.lesions[0].answers['density'].value, 'sklearn' in sys.modules)"
    )
    files = [table.with_name("ct0.nrrd"), table.with_name("mask0.nrrd"), pack.folder]
    assert subprocess.check_output([sys.executable, "-c", script, *files], text=True).split() == [
        "1",
        "False",
    ]


def test_evaluate_writes_a_row_per_term(table, tmp_path):
    renamed = table.with_name("renamed.csv")
    renamed.write_text(table.read_text().replace("patient_id", "PatientID").replace("mask,", "mask_path,"))
    printed = vst("evaluate", renamed, *TERMS, "-o", tmp_path / "figures.csv").stdout
    assert all(
        text in printed for text in ("15 patients", "PatientID (as patient_id)", "grouped by patient.")
    )
    with (tmp_path / "figures.csv").open(encoding="utf-8") as file:
        border, density, rare = csv.DictReader(file)
    assert list(border)[:6] == ["term", "n", "accuracy", "majority_accuracy", "balanced_accuracy", "kappa"]
    assert (border["n"], border["patients"], border["majority_accuracy"], border["mae"]) == (
        "30",
        "15",
        "0.5",
        "",
    )
    assert float(border["accuracy"]) > 0.9
    assert float(density["correlation_low"]) > 0.9
    assert "too few" in rare["left_out"]


def test_neither_command_writes_over_its_input(table):
    assert "is one of the inputs" in vst("evaluate", table, *TERMS, "-o", table, ok=False).stderr
    assert "is not a pack" in vst("train", table, *TERMS, "-o", table.parent, ok=False).stderr


def examples(table, rows, term="t", **options):
    path = table.with_name("other.csv")
    path.write_text(f"case_id,patient_id,image,mask,t\n{rows}\n")
    return examples_of_rows(read_table(path), [term], ["intensity"], **options)


def test_rows_that_share_an_image_or_a_patient_are_one_patients(table):
    rows = "\n".join(
        f"{who},ct{i}.nrrd,mask{i}.nrrd,x" for who, i in [("a,", 0), ("b,P", 0), ("c,P", 2), ("d,", 3)]
    )
    assert [example.patient for example in examples(table, rows)] == ["a", "a", "a", "d"]


def test_every_bad_row_is_named_and_so_is_a_missing_column(table):
    with pytest.raises(InputError, match=r"(?s)line 2: there is no .*gone.nrrd.*line 3"):
        examples(table, "a,,gone.nrrd,mask0.nrrd,x\nb,,ct1.nrrd,lost.nrrd,x")
    with pytest.raises(InputError, match=r'no column "u"\. It has: t'):
        examples(table, "a,,ct0.nrrd,mask0.nrrd,x", "u")


def test_a_row_without_a_mask_is_refused_unless_it_is_unlabelled(table):
    with pytest.raises(InputError, match="line 3: The row gives no mask"):
        examples(table, "a,,ct0.nrrd,mask0.nrrd,x\nb,,ct1.nrrd,,x")
    assert len(examples(table, "a,,ct0.nrrd,mask0.nrrd,x\nb,,ct1.nrrd,,")) == 1


def test_separate_islands_are_not_pooled_into_one_lesion_unless_asked(table):
    mask = nodule(radius_mm=4)[1]
    write_volume(table.with_name("two.nrrd"), mask | np.roll(mask, 25, axis=2))
    with pytest.raises(InputError, match=r"line 2: a row is one lesion, but its mask has 2 separate islands"):
        examples(table, "a,,ct0.nrrd,two.nrrd,x")
    assert len(examples(table, "a,,ct0.nrrd,two.nrrd,x", split=False)) == 1
    mask[5, 36, 44] = True
    write_volume(table.with_name("speck.nrrd"), mask)
    assert len(examples(table, "a,,ct0.nrrd,speck.nrrd,x")) == 1
