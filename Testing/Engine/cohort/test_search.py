from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.reports import TERMS, TIME, answers_of, decided, finding, report_of
from vst_annotator.cohort.store.database import open_store, vocabularies
from vst_annotator.cohort.store.indexing import index_reports
from vst_annotator.cohort.store.queries import run_query
from vst_annotator.cohort.store.search import parse_search
from vst_annotator.cohort.store.search_sparql import count_sparql, to_sparql
from vst_annotator.errors import InputError
from vst_annotator.packs.storage import builtin_packs, load_pack
from vst_annotator.packs.vocabulary import Scale, Scope, Term
from vst_annotator.reports.report import Judgement, Signature, Verdict


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    a = finding("a", 32, density="hypodense", segment="VII", calcification="absent", capsule_distance="4")
    b = finding("b", 25, density="hypodense", segment="VII", shape="round", capsule_distance="12")
    c = finding("c", 8, density="hyperdense", segment="VI", calcification="present", shape="ovoid")
    d = finding("d", 20, segment="II", lobe="left", margin_contour="irregular")
    moved = decided(finding("e", 12, segment="II", lobe="left"), "segment", "VI")
    a = decided(decided(a, "density", "hypodense"), "segment", "VII", bulk=True)
    rejected = replace(b, id="rejected", verdict=Verdict("Reader A", TIME, Judgement.NOT_A_LESION))
    nodular = answers_of({"liver_contour": "nodular"}, Scope.CASE)
    reports = [
        report_of(
            a,
            b,
            rejected,
            id="1",
            signature=Signature("Reader A", TIME),
            former_lesions=(replace(a, id="gone"),),
        ),
        report_of(c, d, moved, id="2", case_id='x" }', answers=nodular),
        report_of(finding("pixels", 100), id="3", calibrated=False),
    ]
    folder = tmp_path_factory.mktemp("store")
    index_reports(reports, folder)
    return open_store(folder)


def search(store, words):
    return list(run_query(store, to_sparql(parse_search(words, vocabularies(store)))).rows)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("hypodense, segment VII, over 20 mm, confirmed by a reader", "a"),
        ("Hypodense and segment 7", "a b"),
        ("RID6042", "a b"),
        ("right lobe", "a b c e"),
        ("left lobe", "d"),
        ("right lobe, confirmed", "a e"),
        ("confirmed", "a e"),
        ("confirmed, under 20 mm", "e"),
        ("confirmed, signed", "a"),
        ("segment II or VI", "c d e"),
        ("not round", "c"),
        ("calcification", "c"),
        ("no calcification", "a"),
        ("margin_contour=irregular", "d"),
        ("over 20 mm", "a b"),
        ("at least 2 cm, under 2,6 cm", "b d"),
        ("between 8 and 12 mm", "c e"),
        ("over 10 mL", "a"),
        ("capsule distance under 5 mm", "a"),
        ("nodular liver, under 10 mm", "c"),
        ("signed", "a b"),
        ("signed, round", "b"),
        ("nodular liver", "c d e"),
        ("no calcification, hyperdense", ""),
        ('case x" }, hyperdense', "c"),
        ("", "a b c d e pixels"),
    ],
)
def test_plain_words_find_the_lesions_that_they_describe(store, words, expected):
    rows, asked = search(store, words), parse_search(words, vocabularies(store))
    assert sorted(row["lesion_id"] for row in rows) == expected.split()
    assert list(run_query(store, to_sparql(asked, most_rows=2)).rows) == rows[:2]
    assert list(run_query(store, count_sparql(asked)).rows) == [{"rows": str(len(rows))}]


def test_a_row_says_whose_word_each_value_is(store):
    rows = {row["lesion_id"]: row for row in search(store, "hypodense, segment VII")}
    assert (rows["a"]["density_status"], rows["a"]["segment_status"]) == ("accepted", "accepted in bulk")
    assert rows["b"]["density_status"] == "proposed"


def test_a_size_is_searched_as_a_reader_corrected_it(tmp_path):
    terms = TERMS | {"size": Term("size", "Long axis", Scale.NUMBER, unit="mm")}

    def measured(name, outline_mm, reader_mm, **fields):
        return decided(
            finding(name, outline_mm, terms=terms, size=str(outline_mm)), "size", reader_mm, **fields
        )

    lesions = (
        measured("up", 15, "25"),
        measured("down", 30, "12"),
        measured("edited", 40, "5", out_of_date=True),
    )
    index_reports([report_of(*lesions, terms=terms)], tmp_path)
    rows = search(open_store(tmp_path), "over 20 mm")
    assert [(row["lesion_id"], row["long_axis_mm"], row["long_axis_source"]) for row in rows] == [
        ("edited", "40", "outline"),
        ("up", "25", "reader"),
    ]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("hypodens", "Did you mean 'hypodense'"),
        ("irregular", "shape=irregular, margin_contour=irregular"),
        ("hypodense round", "commas"),
        ("over 20", "unit"),
        ("over 1,000 mL", "1000 or 1.000"),
        ("volume over 20 mm", "not in mm"),
        ("round or hypodense", "one term"),
        ("capsule distance over 3 HU", "not in HU"),
    ],
)
def test_words_that_are_unclear_are_refused_with_advice(store, words, message):
    with pytest.raises(InputError, match=message):
        search(store, words)


WORDS = [
    "not",
    "or",
    "and",
    "over",
    "20",
    "mm",
    "round",
    "segment",
    "VI",
    "case",
    ",",
    '"',
    "\\",
    "}",
    "to",
    "no",
    "=",
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=6).map(" ".join))
def test_any_words_are_refused_or_make_a_query_that_runs(store, words):
    try:
        sparql = to_sparql(parse_search(words, vocabularies(store)))
    except InputError:
        return
    assert len(list(run_query(store, sparql).rows)) <= 6


@pytest.mark.parametrize("pack", builtin_packs())
def test_every_value_of_a_built_in_pack_can_be_asked_for(pack):
    terms = load_pack(pack).terms
    for term in terms.values():
        for value in term.value_names:
            (choice,) = parse_search(f"{term.name}={value}", [terms]).choices
            assert (choice.term, choice.values) == (term, (value,))


@pytest.mark.parametrize(
    ("words", "meaning"),
    [
        ("segment VII", "segment=VII"),
        ("right lobe", "lobe=right"),
        ("heterogeneous", "uniformity=heterogeneous"),
        ("poorly defined margin", "margin_definition=poorly defined"),
        ("irregular margin", "margin_contour=irregular"),
        ("thick rim", "rim=thick"),
        ("subcapsular", "subcapsular=yes"),
        ("cystic", "composition=cystic"),
        ("calcification", "calcification=present"),
        ("nodular liver", "liver_contour=nodular"),
    ],
)
def test_a_radiologist_s_words_for_the_liver_are_understood(words, meaning):
    (choice,) = parse_search(words, [load_pack("liver-ct").terms]).choices
    assert f"{choice.term.name}={choice.values[0]}" == meaning
