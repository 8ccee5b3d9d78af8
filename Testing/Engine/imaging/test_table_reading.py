"""Headers that nearly name a column, blank masks, placeholders, and the account of how a table was read."""

import pytest

import vst_annotator as vst
from vst_annotator.errors import InputError
from vst_annotator.io.tables.table import read_row, read_table, stream_table


@pytest.fixture
def table(tmp_path):
    def write(*lines):
        (tmp_path / "t.csv").write_text("\n".join(lines), "utf-8")
        return tmp_path / "t.csv"

    return write


@pytest.mark.parametrize(
    "header",
    ["PatientID", "patient", "Patient No.", "subject_id", "MRN", "pid", "patinet_id", "Patienten-ID"],
)
def test_a_header_that_nearly_names_the_patient_does(table, header):
    assert read_table(table(f"case_id,image,{header}", "a,a.nii,P1"))[0].patient_id == "P1"


@pytest.mark.parametrize("header", ["patient_age", "PatientSex", "patient_dob", "inpatient"])
def test_other_facts_of_a_patient_do_not_group_rows(table, header):
    (row,) = read_table(table(f"case_id,image,{header}", "a,a.nii,1"))
    assert (row.patient_id, row.values(header)) == ("", ("1",))


def test_the_exact_header_comes_first_and_a_term_stays_a_term(table):
    path = table("case_id,image,PatientName,patient_id,rater", "a,a.nii,Doe,P1,x")
    (row,) = read_table(path, terms={"rater": ()})
    assert (row.patient_id, row.reader, row.values("rater")) == ("P1", "", ("x",))


@pytest.mark.parametrize(
    "header", ["mask_path", "MaskFile", "masks", "Segmentation", "seg_path", "tumor_mask"]
)
def test_a_header_that_nearly_names_the_mask_does_in_a_batch_too(table, header):
    path = table(f"CaseID,ImagePath,{header},LiverMask", "a,a.nii,m.nii,l.nii")
    for (row,) in (read_table(path), stream_table(path, {}.setdefault)):
        assert [file.name for file in row.paths] == ["a.nii", "m.nii", "l.nii"]


@pytest.mark.parametrize("header", ["label", "roi", "mask_tumour", "Kontur"])
def test_masks_under_an_unknown_header_never_mean_whole_images(table, tmp_path, header):
    (tmp_path / "m.nii").touch()
    with pytest.raises(InputError, match=f'line 2: the column "{header}" names the file m.nii'):
        read_table(table(f"case_id,image,{header}", "a,a.nii,m.nii"), labels=False)
    assert not read_table(table(f"case_id,image,{header},mask", "a,a.nii,m.nii,"))[0].lacks_mask


def test_a_rating_of_the_outline_and_a_former_file_name_are_no_masks(table):
    (row,) = read_table(table("case_id,image,segmentation,source", "a,a.png,very good,IM1.dcm"))
    assert (row.masks, row.values("segmentation")) == ((), ("very good",))


@pytest.mark.parametrize("blank", ["", "NA", "-"])
def test_a_blank_mask_among_others_is_no_whole_image(table, blank):
    path = table("case_id,image,mask", f"a,a.nii,{blank}", "b,b.nii,m.nii")
    for first, second in (read_table(path), stream_table(path, {}.setdefault)):
        assert not second.lacks_mask
        with pytest.raises(InputError, match="gives no mask, though other rows do"):
            read_row(first)


@pytest.mark.parametrize(
    ("cells", "listed", "expected"),
    [
        ("a,?,-,—,.,n.a.,TBD,Unknown,a|?", (), "a,,,,,,,,a"),
        ("none,None,none,thin", (), "none,none,none,thin"),
        ("unknown,?,a", ("unknown", "a"), "unknown,,a"),
        ("+,-,++,?", (), "+,-,++,"),
        ("yes,yes,Y,Y,Y,no,no,n,TRUE,0", (), "yes,yes,yes,yes,yes,no,no,no,yes,no"),
        ("Y,N,Y,N,1,0", (), "Y,N,Y,N,Y,N"),
        ("yes,Y,maybe,1", (), "yes,yes,maybe,1"),
        ("T,N,F", (), "T,N,F"),
        ("no,N", ("no", "n"), "no,N"),
        ("ill defined,ill defined,Ill-defined,ill_defined", (), ",".join(["ill defined"] * 4)),
    ],
)
def test_placeholders_are_no_values_and_spellings_are_one(table, cells, listed, expected):
    path = table("case_id,image,t", *(f"{n},a.png,{cell}" for n, cell in enumerate(cells.split(","))))
    assert ",".join("|".join(row.values("t")) for row in read_table(path, terms={"t": listed})) == expected


def test_a_placeholder_is_no_patient_but_initials_are_a_reader(table):
    (row,) = read_table(table("case_id,image,patient_id,reader", "a,a.png,?,N.D."))
    assert (row.patient_id, row.reader) == ("", "N.D.")


def test_the_summary_says_how_the_table_was_read(table):
    path = table(
        "case_id,PatientID,image,mask_path,Cystic,note,fold",
        "a,P1,a.nii,m.nii,yes,,train",
        "b,P1,b.nii,m.nii,Y,,train",
        "c,,c.nii,,?,new,test",
    )
    summary = vst.describe_table(path, "cystic")
    assert (summary.patients, summary.values) == (1, {"cystic": {"yes": 2}})
    assert [line.strip() for line in str(summary).splitlines()] == [
        "t.csv: 3 rows, 3 cases, 1 patient, and 1 row without a patient ID",
        "Columns used: case_id, image, mask_path (as mask), PatientID (as patient_id), fold, Cystic",
        "Columns ignored: note",
        "Rows without a mask: 1",
        "Folds: test (1), train (2)",
        "cystic: yes (2); 1 unlabelled",
        '"Y" is read as yes',
        '"?" is read as unlabelled',
    ]
