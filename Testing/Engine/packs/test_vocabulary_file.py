import unicodedata
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vst_annotator.errors import InputError
from vst_annotator.packs.storage import builtin_packs, load_pack
from vst_annotator.packs.vocabulary import Code, Scale, Value
from vst_annotator.packs.vocabulary_file import COLUMNS, read_vocabulary, write_vocabulary


def read(folder, text):
    (folder / "terms.csv").write_text(text, encoding="utf-8")
    return read_vocabulary(folder / "terms.csv")


def test_two_columns_are_enough(tmp_path):
    term = read(tmp_path, "Term;Value\ncentral_scar;no\nCentral scar;yes\n")["central_scar"]
    assert (term.label, term.scale, term.value_names) == ("Central scar", Scale.NOMINAL, ("no", "yes"))


def test_a_meaning_names_the_value_and_codes_are_optional(tmp_path):
    text = "term,scale,value,meaning,codes\nm,Ordinal,1,Vague,\nm,,2,Sharp,RadLex:RID5707:a: b|NCIt:C1\n"
    codes = (Code("RADLEX", "RID5707", "a: b"), Code("NCIt", "C1"))
    assert read(tmp_path, text)["m"].values == (Value("Vague", key="1"), Value("Sharp", codes, key="2"))


@pytest.mark.parametrize("name", builtin_packs())
def test_a_vocabulary_reads_back_equal(name, tmp_path):
    terms = load_pack(name).terms
    write_vocabulary(tmp_path / "terms.csv", terms.values())
    assert read_vocabulary(tmp_path / "terms.csv") == terms


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("m,,yes\nm,,Yes ", 'line 3: "yes" is already a value'),
        ("m,graded,1", 'line 2: the scale "graded" is none of'),
        ("m,ordinal,1\nm,nominal,2", 'line 3: the scale is "nominal" here'),
        ("m,,1\n,,2", "line 3: the row names no term"),
        ("m,,a|b", "holds a |"),
        ("m,,a,,RID1", "SCHEME:code:meaning"),
        ("m,nominal,", "must either list its values"),
    ],
)
def test_a_mistake_is_refused_with_its_line(rows, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(tmp_path, f"{','.join(COLUMNS)}\n{rows}\n")


CELLS = st.sampled_from(
    ["", "", "", "a", "A", "1", "ordinal", "number", "case", "x:y", "a=b", "|", ":", "=1"]
)


@settings(max_examples=150)
@given(st.lists(st.lists(CELLS, min_size=2, max_size=11), max_size=4))
def test_any_table_is_refused_or_reads_back_equal(tmp_path_factory, rows):
    folder, terms = tmp_path_factory.getbasetemp(), {}
    with suppress(InputError):
        terms = read(folder, "\n".join(map(",".join, [COLUMNS, *rows])))
    write_vocabulary(folder / "again.csv", terms.values())
    assert read_vocabulary(folder / "again.csv", as_stored=True) == terms


FRENCH = "term,value,meaning\nécho,1,très faible\nécho,2,nette\n"


def terms_in(tmp_path, text, **options):
    (tmp_path / "terms.csv").write_text(text, "utf-8")
    return read_vocabulary(tmp_path / "terms.csv", **options)


@pytest.mark.parametrize(
    "text", [FRENCH + "Total,3,\n", unicodedata.normalize("NFD", FRENCH), FRENCH.replace(" ", "\xa0\u200b")]
)
def test_a_row_of_totals_and_characters_that_look_alike_change_nothing(tmp_path, text):
    assert terms_in(tmp_path, text) == terms_in(tmp_path, FRENCH)
    assert terms_in(tmp_path, text)["écho"].value_names == ("très faible", "nette")


def test_a_row_of_totals_by_another_name_is_refused_and_a_term_called_total_is_kept(tmp_path):
    with pytest.raises(InputError, match=r"line 4: .* row of totals"):
        terms_in(tmp_path, FRENCH + "Yhteensä,3,\n")
    assert terms_in(tmp_path, FRENCH + "total,0,\ntotal,1,\n")["total"].value_names == ("0", "1")


def test_a_pack_keeps_the_names_that_its_models_know(tmp_path):
    (term,) = terms_in(tmp_path, "term,value\nt,e\u0301\nt,a\nt,a.\n", as_stored=True).values()
    assert term.value_names == ("e\u0301", "a", "a.")
