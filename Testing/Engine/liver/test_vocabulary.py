import csv
import gzip
import html
import re

from support.liver import liver_pack

# ONLIRA forbids a lesion the area's shape, and gives it one of its own.
RENAMED = {"Area.hasAreaShape": "Lesion.hasLesionShape"}


def codes_of(owner, scheme):
    return [code for code in owner.codes if code.scheme == scheme]


def every_code(scheme):
    owners = [owner for term in liver_pack().terms.values() for owner in (term, *term.values)]
    return {code for owner in owners for code in codes_of(owner, scheme)}


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def test_the_pack_asks_every_imageclef_question_with_onliras_values(data):
    questions = rows_of(data / "terms" / "imageclef_questions_reconstructed.csv")
    asked = {}
    for term in liver_pack().terms.values():
        for code in codes_of(term, "ONLIRA"):
            asked.setdefault(code.value, set()).update(
                c.value for v in term.values for c in codes_of(v, "ONLIRA")
            )
    assert len(questions) == 72
    for question in questions:
        name = f"{question['concept']}.{question['property']}"
        allowed = question["allowed values (from onlira.owl)"].replace("boolean", "true|false").split("|")
        given = asked.pop(RENAMED.get(name, name))
        assert given <= {*allowed, "spheric"}, name
        assert bool(given) == (allowed != ["sizeMM"]), name
    assert not asked


def test_every_radlex_code_bears_radlexs_own_name(data):
    radlex = gzip.decompress((data / "terms" / "RADLEX.owl.gz").read_bytes()).decode()
    entries = (entry.partition('"') for entry in radlex.split('rdf:about="http://radlex.org/RID/'))
    names = {
        (code, html.unescape(name))
        for code, _, text in entries
        for name in re.findall(r">([^<]*)</RID:Preferred_name>", text)
    }
    assert {(code.value, code.meaning) for code in every_code("RADLEX")} <= names


def test_every_snomed_and_dicom_code_is_a_checked_one(data):
    checked = {
        (row["scheme"], row["code"], row["preferred label"]) for row in rows_of(data / "terms" / "codes.csv")
    }
    assert {
        (code.scheme, code.value, code.meaning) for code in every_code("SCT") | every_code("DCM")
    } <= checked
