from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from support.image_files import abdomen, save
from vst_annotator.case.case import Phase
from vst_annotator.case.patients import SECRET_VARIABLE, patient_key
from vst_annotator.errors import InputError
from vst_annotator.io.tables.csv_files import read_csv, write_csv
from vst_annotator.io.tables.table import CLASS_TERM, read_row, read_table
from vst_annotator.organs.liver.roles import Role

CLEAN = """case_id,image,mask,pixel_mm,phase,cystic,grade
007,scans/a.nrrd,scans/m.nrrd,0.5,portal,yes,3
Läsion 肝,scans/b.nrrd,,,,no|yes,
=1+1,scans/c.nrrd,,1.25,arterial,yes,3
"""
HEADER, *LINES = CLEAN.splitlines()
SAVED_AGAIN = {
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace("0.5", "0,5").replace("1.25", "1,25"),
    "a row of totals": CLEAN + "Total,,,1.75,,,6\n",
    "unseen and full-width characters": CLEAN.replace("arterial,yes,3", "arterial,y\xades\u200b.\xa0,\uff13"),
    "a Markdown fence": f"```csv\n{CLEAN}```\n",
    "terminal colours": CLEAN.replace("portal,yes", "portal.,\x1b[32myes\x1b[0m"),
    "tabs": CLEAN.replace(",", "\t"),
    "a separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "a title and empty rows": "My cases,,\n\n" + CLEAN.replace("\n", "\n,,,,,,\n\n"),
    "other spellings": CLEAN.replace("portal,yes,3", "Portal ,Yes ,3.0"),
    "headers in capitals": CLEAN.replace(HEADER, HEADER.upper().replace("CASE_ID", "Case ID")),
    "marks for what is missing": CLEAN.replace(",,,,no|yes,", ",,NA,,no|yes,#N/A"),
    "a spare separator after each row": "\n".join([HEADER, *(f"{line}," for line in LINES)]),
    "backslashes": CLEAN.replace("/", "\\"),
    "spaces and quotes": "\n".join('"' + line.replace(",", '", "') + '"' for line in CLEAN.splitlines()),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "two tables joined": "\n".join([HEADER, LINES[0], HEADER, *LINES[1:]]),
}


def rows(folder, text):
    (folder / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return [replace(row, line=0) for row in read_table(folder / "t.csv")]


def test_a_clean_table_gives_its_rows(tmp_path):
    first, second, third = rows(tmp_path, CLEAN)
    assert (first.case_id, first.pixel_mm, first.phase) == ("007", 0.5, Phase.PORTAL)
    assert first.paths == (tmp_path / "scans/a.nrrd", tmp_path / "scans/m.nrrd")
    assert (second.values("Cystic"), second.values("grade"), second.has("other")) == (
        ("no", "yes"),
        (),
        False,
    )
    assert third.case_id == "=1+1"


def test_labels_can_be_left_unread(tmp_path):
    expected = [(row.paths, row.phase, {}) for row in rows(tmp_path, CLEAN)]
    assert [(r.paths, r.phase, r.cells) for r in read_table(tmp_path / "t.csv", labels=False)] == expected


@pytest.mark.parametrize("variant", SAVED_AGAIN)
def test_a_table_saved_again_gives_the_same_rows(tmp_path, variant):
    assert rows(tmp_path, SAVED_AGAIN[variant]) == rows(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (HEADER, "no rows"),
        (CLEAN.replace("image", "scan"), "no column image"),
        (CLEAN.replace("grade", "Cystic"), 'two columns named "cystic"'),
        (CLEAN.replace("1.25", "1,25"), "line 4: the row has 8 cells"),
        (CLEAN.replace("no|yes", "no,yes"), "line 3: the row has 8 cells"),
        (CLEAN.replace("007", "1.23457E+15"), "line 2: a spreadsheet rounded the case_id"),
        (CLEAN.replace("0.5", "half"), 'line 2: pixel_mm .* "half"'),
        (CLEAN.replace("arterial", "late"), 'line 4: "late" is not a phase'),
        (CLEAN.replace("007", ""), "line 2: the row has no case_id"),
        (CLEAN.replace("007", '"007'), "line 2.*quotation marks"),
        (CLEAN.encode("cp1252", "replace"), "line 3: the text is not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_table_that_cannot_be_trusted_is_refused_with_the_line_and_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        rows(tmp_path, text)


@settings(max_examples=150)
@given(st.integers(0, len(CLEAN)), st.integers(0, 12), st.text('",;|\t\n\r\0\\é9e-. ', max_size=6))
def test_a_damaged_table_gives_rows_or_our_own_error(tmp_path_factory, at, cut, noise):
    try:
        found = rows(tmp_path_factory.getbasetemp(), CLEAN[:at] + noise + CLEAN[at + cut :])
    except InputError as error:
        found = str(error)
    assert "t.csv" in found or all(row.case_id for row in found)


@given(st.lists(st.text("=+-@'\",;ä 1\n", min_size=1).map(str.strip).filter(bool), min_size=1, max_size=4))
def test_written_text_reads_back_unchanged(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    write_csv(path, ["name", "n"], [{"name": text, "n": 1} for text in texts])
    assert [record["name"] for record in read_csv(path, ["name", "n"])] == texts


def test_written_text_cannot_run_as_a_formula_and_numbers_stay_numbers(tmp_path):
    cells = ["=1+1", "@x", "-2+3", "-2.5", -2.5, None, float("nan")]
    write_csv(tmp_path / "t.csv", list("abcdefg"), [dict(zip("abcdefg", cells, strict=True))])
    assert (tmp_path / "t.csv").read_text("utf-8").splitlines()[1] == "'=1+1,'@x,'-2+3,-2.5,-2.5,,"


def test_a_row_becomes_a_case_with_its_roles_and_a_pseudonym(tmp_path):
    ct, labels = abdomen()
    for name, voxels in {"ct": ct, "a": labels == 2, "b": labels}.items():
        save(tmp_path / f"{name}.nrrd", voxels)
    header = "case_id,image,mask,Mask_Liver,mask_note,patient_id"
    (masked,) = map(read_row, rows(tmp_path, f"{header}\n../x,ct.nrrd,a.nrrd,b.nrrd,y,MRN-1"))
    (bare,) = map(read_row, rows(tmp_path, f"{header}\nall,ct.nrrd"))
    assert (masked.id, len(masked.lesions), list(masked.anatomy)) == ("../x", 2, [Role.LIVER])
    assert masked.patient_key == patient_key("MRN-1")
    assert ([lesion.region.count for lesion in bare.lesions], bare.patient_key) == ([ct.size], "")


def test_a_missing_file_fails_its_own_row_only(tmp_path):
    with pytest.raises(InputError, match=r"a\.nrrd|m\.nrrd"):
        read_row(rows(tmp_path, CLEAN)[0])


def test_a_folder_per_class_is_a_table(tmp_path):
    for name in ("chest/a.png", "hand/left/a.png", "hand/.hidden.png"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.zeros((4, 4), np.uint8)).save(tmp_path / name)
    table = read_table(tmp_path)
    assert [row.values(CLASS_TERM) for row in table] == [("chest",), ("hand",)]
    assert len({row.case_id for row in table}) == 2
    assert read_row(table[1]).lesions[0].region.count == 16


def test_a_patient_key_is_stable_at_one_site_and_differs_between_sites(monkeypatch):
    monkeypatch.delenv(SECRET_VARIABLE, raising=False)
    own = patient_key("MRN-1")
    assert own == patient_key(" MRN-1 ") != patient_key("MRN-2")
    monkeypatch.setenv(SECRET_VARIABLE, "another site")
    assert own != patient_key("MRN-1")


def test_a_last_row_whose_label_is_total_is_a_case_and_no_and_no_dot_are_two_columns(tmp_path):
    (tmp_path / "t.csv").write_text("occlusion,case_id,No,No.\npartial,1,1,1\ntotal,2,2,2\n")
    rows = read_table(tmp_path / "t.csv", images=False)
    assert [row.values("occlusion") for row in rows] == [("partial",), ("total",)]


def test_a_last_case_that_is_called_total_is_a_case(tmp_path):
    (tmp_path / "t.csv").write_text("case_id,image\na,a.nrrd\nTotal,total.nrrd\n")
    assert [row.case_id for row in read_table(tmp_path / "t.csv")] == ["a", "Total"]


@pytest.mark.parametrize("second", ["e\u0301 1,P", "é\xa01,P", "b,p"])
def test_ids_that_only_look_alike_are_refused_with_their_lines(tmp_path, second):
    (tmp_path / "t.csv").write_text(f"case_id,patient_id\né 1,P\n{second}\n", "utf-8")
    with pytest.raises(InputError, match=r"lines 2 and 3: the \w+_id is spelt"):
        read_table(tmp_path / "t.csv", images=False)


def test_a_path_with_its_accents_taken_apart_finds_its_file(tmp_path):
    (tmp_path / "é.nrrd").touch()
    (tmp_path / "t.csv").write_text("case_id,image\na,e\u0301.nrrd\n", "utf-8")
    assert read_table(tmp_path / "t.csv")[0].image.exists()
