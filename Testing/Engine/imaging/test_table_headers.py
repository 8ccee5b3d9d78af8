"""Other people's headers: the usual ones, those of pyradiomics, and those that the user names."""

import numpy as np
import pytest
import SimpleITK as sitk
from openpyxl import Workbook

import vst_annotator as vst
from support import command
from vst_annotator.case.assembly import parse_phase
from vst_annotator.errors import InputError
from vst_annotator.io.tables.csv_files import read_csv
from vst_annotator.io.tables.table import read_columns, read_row, read_table
from vst_annotator.packs.outline_training import TrainingSet


@pytest.fixture
def folder(tmp_path):
    """An image, and a mask whose labels 1, 2 and 3 are cubes of 4, 5 and 6 voxels a side."""
    mask = np.zeros((12, 12, 40), np.uint8)
    for label in (1, 2, 3):
        mask[2 : 5 + label, 2 : 5 + label, 10 * label : 11 * label + 3] = label
    image = np.random.default_rng(0).normal(0, 20, mask.shape).astype(np.int16)
    for name, voxels in (("smith.nrrd", image), ("m.nrrd", mask)):
        sitk.WriteImage(sitk.GetImageFromArray(voxels), tmp_path / name)
    return tmp_path


def table(folder, text):
    (folder / "t.csv").write_text(text)
    return folder / "t.csv"


@pytest.mark.parametrize("header", ["CaseID", "ID", "Scan ID"])
def test_usual_headers_name_the_case(tmp_path, header):
    assert read_table(table(tmp_path, f"{header},Image\n007,a.png"))[0].case_id == "007"


@pytest.mark.parametrize(
    ("phase", "names"),
    [
        ("portal", ["portal venous", "Portal-Venous Phase", "portal_venous", "PVP", "venous"]),
        ("arterial", ["late arterial", "Hepatic arterial phase", "AP"]),
        ("unenhanced", ["non-contrast", "pre contrast", "native", "Plain"]),
        ("delayed", ["equilibrium", "delay", "Delayed phase"]),
    ],
)
def test_a_phase_has_its_usual_names(tmp_path, phase, names):
    lines = [f"{number},a.nrrd,{name}" for number, name in enumerate(names)]
    rows = read_table(table(tmp_path, "\n".join(["id,image,phase", *lines])))
    assert {row.phase for row in rows} == {phase}


@pytest.mark.parametrize("name", ["hepatobiliary", "arterial/portal", "contrast", "late venous", "phase"])
def test_a_doubtful_phase_is_refused(name):
    with pytest.raises(InputError, match="is not a phase"):
        parse_phase(name)


def test_label_picks_the_lesion_whatever_the_roles_say(folder):
    rows = read_table(table(folder, "ID,Image,Mask,Label\na,smith.nrrd,m.nrrd,2.0\na,smith.nrrd,m.nrrd,4"))
    case = read_row(rows[0], roles=["lesion=3", "liver=1"])
    assert [lesion.region.count for lesion in case.lesions] == [125]
    assert case.organ.count == 64
    with pytest.raises(InputError, match=r"No segment fits lesion=.*m\.nrrd:4"):
        read_row(rows[1])


@pytest.mark.parametrize(
    ("header", "last", "terms", "picks"),
    [
        ("CaseID,Image,Mask,Label", "2", [], True),
        ("id,image,mask,label", "", [], True),
        ("case_id,image,mask,mask_label", "cyst", [], True),
        ("case_id,image,mask,label", "2", [], False),
        ("ID,Image,Mask,Label", "0", [], False),
        ("ID,Image,Mask,Label", "benign", [], False),
        ("ID,Image,Mask,Label", "2", ["label"], False),
    ],
)
def test_a_column_of_classes_picks_no_lesion(tmp_path, header, last, terms, picks):
    path = table(tmp_path, f"{header}\na,a.nrrd,m.nrrd,1\nb,b.nrrd,m.nrrd,{last}")
    assert ("mask_label" in read_columns(path, terms=terms).used) == picks


def test_rows_without_ids_get_ones_that_outlast_sorting_and_name_nobody(tmp_path):
    lines = ["smith.nrrd,m.nrrd", "smith.nrrd,n.nrrd"]
    first, second = (
        [row.case_id for row in read_table(table(tmp_path, "\n".join(["Image,Mask", *order])))]
        for order in (lines, lines[::-1])
    )
    assert first == second[::-1] != second
    assert "smith" not in first[0]
    readings = read_table(table(tmp_path, "Image,Mask,Reader\na.nrrd,m.nrrd,A\na.nrrd,n.nrrd,B"))
    assert readings[0].case_id == readings[1].case_id


def test_a_pyradiomics_workbook_gives_each_label_its_features_and_the_case_one_report(folder):
    book = Workbook()
    for row in (["Image", "Mask", "Label"], ["smith.nrrd", "m.nrrd", 3], ["smith.nrrd", "m.nrrd", 1]):
        book.active.append(row)
    book.save(folder / "t.xlsx")
    vst.run_features(folder / "t.xlsx", folder / "f.csv", "shape", jobs=1)
    rows = read_csv(folder / "f.csv", ["case_id"])
    assert [(row["Label"], float(row["shape_voxel_volume_mm3"])) for row in rows] == [("3", 216), ("1", 64)]
    vst.run_batch(folder / "t.xlsx", folder / "out", "lung-nodule-ct", modality="CT", jobs=1)
    (path,) = (folder / "out" / "reports").glob("*.json")
    assert [one.outline.region().count for one in vst.read_report(path).lesions] == [216, 64]


def test_outlines_are_learned_from_the_picked_label_alone(folder):
    rows = read_table(table(folder, "ID,Image,Mask,Label\na,smith.nrrd,m.nrrd,3\na,smith.nrrd,m.nrrd,4"))
    training = TrainingSet({}, 0)
    training.add_row(rows[0])
    assert [example.labels["class"] for example in training.examples] == [("3",)]
    with pytest.raises(InputError, match="no label 4"):
        training.add_row(rows[1])


def test_given_headers_go_before_those_that_would_be_recognised(tmp_path):
    path = table(tmp_path, "My study\nNr,Bild,mask,Kontur,Rand\n1,a.nrrd,old.nrrd,m.nrrd,glatt")
    columns = {"case_id": "nr", "patient_id": "Nr", "image": "Bild", "mask": "Kontur", "margin": "Rand"}
    (row,) = read_table(path, renaming=columns)
    assert (row.case_id, row.patient_id, row.masks) == ("1", "1", (tmp_path / "m.nrrd",))
    assert row.cells == {"table_mask": ("old.nrrd",), "margin": ("glatt",)}
    assert "Kontur (as mask), Nr (as patient_id), Rand (as margin)" in str(
        vst.describe_table(path, "margin", columns=columns)
    )


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"case_id": "Nr"}, r"no column image\. .*\n.*`columns={'image': 'HEADER'}`"),
        ({"case_id": "Nr", "image": "Foto"}, 'no column "Foto"'),
        (["image"], "NAME=HEADER"),
        (["image=Nr", "Image=Bild"], "Two headers"),
    ],
)
def test_a_faulty_mapping_is_refused(tmp_path, columns, cause):
    with pytest.raises(InputError, match=cause):
        read_table(table(tmp_path, "Nr,Bild\n1,a.png"), renaming=columns)


@pytest.mark.parametrize(
    "name", ["batch", "features", "stability", "train", "evaluate", "agreement", "learn-outlines"]
)
def test_every_command_that_takes_a_table_takes_the_mapping(tmp_path, name):
    terms = ["--terms", "grade"] if name in ("train", "evaluate") else []
    path = table(tmp_path, "case_id,image,mask,grade\n1,a.nrrd,m.nrrd,2")
    refused = command.vst(name, path, "-o", tmp_path / "out.csv", "--column", "mask=Kontur", *terms, ok=False)
    assert 'no column "Kontur"' in refused.stderr
