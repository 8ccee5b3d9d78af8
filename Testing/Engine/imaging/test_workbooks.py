"""A workbook, however it was laid out, gives the rows of the clean CSV."""

import re
import zipfile
from dataclasses import replace
from datetime import date

import pytest
from openpyxl import Workbook

from vst_annotator.errors import InputError
from vst_annotator.io.tables import workbooks
from vst_annotator.io.tables.csv_files import read_csv
from vst_annotator.io.tables.table import read_table
from vst_annotator.packs.vocabulary_file import read_vocabulary

CLEAN = """case_id,patient_id,image,mask,pixel_mm,study_date,cystic,grade
7,123456789012,a.nrrd,m.nrrd,0.3,2024-03-31,TRUE,3
8,123456789012,b.nrrd,n.nrrd,1,2024-04-01,FALSE,
"""
HEADER = CLEAN.splitlines()[0].split(",")
ROWS = [
    [7, 123456789012, "a.nrrd", "m.nrrd", 0.1 + 0.2, date(2024, 3, 31), True, 3.0],
    [8.0, 123456789012, "b.nrrd", "n.nrrd", 1, date(2024, 4, 1), False, "#N/A"],
]


def sheet_of(rows, book=None, title="Cases"):
    sheet = book.create_sheet(title) if book else Workbook().active
    sheet.title = title
    for row in rows:
        sheet.append(row)
    return sheet


def saved(sheet, folder):
    sheet.parent.save(folder / "t.xlsx")
    return folder / "t.xlsx"


def unnumbered(path):
    return [replace(row, line=0) for row in read_table(path)]


def with_a_title_and_a_margin(sheet):
    sheet.move_range("A1:H3", rows=3, cols=1)
    sheet["B1"] = "Images"
    sheet.merge_cells("B1:I1")
    sheet["K5"] = "a remark beside the table"


def with_other_sheets(sheet):
    sheet_of([["Columns"], ["case_id", "the case"], ["image", "its file"]], sheet.parent, "Read me")
    sheet_of([HEADER, ROWS[0]], sheet.parent, "Old").sheet_state = "hidden"
    sheet.parent.create_sheet("Empty")
    sheet.parent.move_sheet(sheet, 2)


def with_a_header_of_two_rows(sheet):
    sheet.move_range("A2:H3", rows=1)
    sheet.move_range("G1:H1", rows=1)
    sheet["G1"] = "Findings"
    for area in ("G1:H1", *(f"{column}1:{column}2" for column in "ABCDEF")):
        sheet.merge_cells(area)


def with_a_heading_and_a_footnote(sheet):
    sheet.insert_rows(3)
    sheet["A3"], sheet["A6"] = "Second visit", "Read in March."
    sheet.merge_cells("A3:H3")
    sheet.merge_cells("A6:C6")


def with_a_merged_patient(sheet):
    sheet.merge_cells("B2:B3")


def with_a_far_formatted_cell(sheet):
    sheet["XFD1048576"].number_format = "0.0"


def with_rounding_formats(sheet):
    sheet["E2"].number_format, sheet["B2"].number_format, sheet["F2"].number_format = "0", "#,##0", "d-mmm"


def with_totals(sheet):
    sheet.append(["Total", None, None, None, 1.3])


@pytest.mark.parametrize(
    "change",
    [
        with_a_title_and_a_margin,
        with_other_sheets,
        with_a_header_of_two_rows,
        with_a_heading_and_a_footnote,
        with_a_merged_patient,
        with_a_far_formatted_cell,
        with_rounding_formats,
        with_totals,
    ],
)
def test_a_workbook_reads_as_the_clean_csv(tmp_path, change):
    (tmp_path / "t.csv").write_text(CLEAN)
    change(sheet := sheet_of([HEADER, *ROWS]))
    assert unnumbered(saved(sheet, tmp_path)) == unnumbered(tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("number", "shown_as", "text"),
    [(7, "000", "007"), (7, '"P-"00', "P-07"), (0.07, "0%", "7%"), (10**15 - 1, "General", "9" * 15)],
)
def test_a_number_reads_as_it_is_meant(tmp_path, number, shown_as, text):
    sheet = sheet_of([["n"], [number]])
    sheet["A2"].number_format = shown_as
    assert read_csv(saved(sheet, tmp_path), ["n"])[0]["n"] == text


def test_an_id_that_lost_digits_is_refused_with_its_row(tmp_path):
    sheet = sheet_of([["Title"], [], ["case_id", "image"], [1234567890123450000, "a.nrrd"]])
    with pytest.raises(InputError, match="line 4: a spreadsheet rounded the case_id"):
        read_table(saved(sheet, tmp_path))


def test_a_formula_gives_its_saved_result_and_is_refused_without_one(tmp_path):
    path = saved(sheet_of([["case_id", "image", "note"], ["a", '=A2&".nrrd"', '=""']]), tmp_path)
    with pytest.raises(InputError, match="no result for the formula in B2"):
        read_table(path)
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:  # As a spreadsheet program would save it.
        for name, xml in parts.items():
            for cell, result in (("B2", "a.nrrd"), ("C2", "")):
                xml = re.sub(f'"{cell}">(<f>.*?</f>).*?</c>', rf'"{cell}" t="str">\1<v>{result}</v></c>', xml)
            archive.writestr(name, xml)
    (row,) = read_table(path)
    assert (row.image, row.values("note")) == (tmp_path / "a.nrrd", ())


def test_one_of_several_tables_must_be_named(tmp_path):
    sheet = sheet_of([HEADER, ROWS[0]], title="Train")
    sheet_of([HEADER, ROWS[1]], sheet.parent, "Test 2.0")
    path = saved(sheet, tmp_path)
    with pytest.raises(InputError, match=r'Train, Test 2\.0\. Name one, as in "t\.xlsx#Train"'):
        read_table(path)
    assert [row.case_id for row in read_table(f"{path}#test 2.0")] == ["8"]
    with pytest.raises(InputError, match='no sheet "Other"'):
        read_table(f"{path}#Other")


def test_the_cases_and_their_vocabulary_may_share_a_workbook(tmp_path):
    (tmp_path / "v.csv").write_text("term,scale,value\ngrade,ordinal,1\ngrade,ordinal,2\n")
    book = sheet_of([HEADER, *ROWS]).parent
    sheet = sheet_of([["Term", "Scale", "Value"], ["grade", "ordinal", 1], [None, None, 2]], book, "Terms")
    sheet.merge_cells("A2:A3")
    sheet.merge_cells("B2:B3")
    assert read_vocabulary(saved(sheet, tmp_path)) == read_vocabulary(tmp_path / "v.csv")
    assert len(read_table(tmp_path / "t.xlsx")) == 2


@pytest.mark.parametrize(
    ("name", "cause"), [("t.xlsx", "damaged, has a password"), ("t.xls", "Save it as"), ("u.xlsx", "No such")]
)
def test_what_is_no_workbook_is_refused(tmp_path, name, cause):
    (tmp_path / "t.xlsx").write_text(CLEAN)
    with pytest.raises(InputError, match=cause):
        read_table(tmp_path / name)


def test_the_limit_is_on_the_unpacked_size(tmp_path, monkeypatch):
    path = saved(sheet_of([HEADER, *ROWS * 300]), tmp_path)
    monkeypatch.setattr(workbooks, "MOST_BYTES", 2 * path.stat().st_size)
    with pytest.raises(InputError, match="the limit for a workbook"):
        read_table(path)
