import csv
from dataclasses import replace

import pytest
from rdflib import PROV, RDF, Literal, Namespace

from support.reports import TERMS, decided, finding, report_of
from vst_annotator.packs.vocabulary import Code, Scale, Term
from vst_annotator.reports import page
from vst_annotator.reports.formats import write_report
from vst_annotator.reports.rdf import names
from vst_annotator.reports.rdf.syntax import to_graph
from vst_annotator.reports.size import Axis, stated_axes
from vst_annotator.reports.text import dictate

ONLIRA = Namespace(names.PREFIXES["onlira"])
SIZE = Term("size", "Long axis", Scale.NUMBER, unit="mm")


def sized(*values, term=SIZE, out_of_date=False, **fields):
    """A lesion of 32.3 × 26.8 mm, of whose long axis a reader said `values`."""
    terms = TERMS | {"size": term, "short_axis": Term("short_axis", "Short axis", Scale.NUMBER, unit="mm")}
    lesion = finding(terms=terms, size="32", short_axis="27")
    return report_of(decided(lesion, "size", *values, out_of_date=out_of_date), terms=terms, **fields)


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        (sized("40"), Axis(40, reader="Reader A")),
        (sized("32"), Axis(32.3)),
        (sized(), Axis(32.3, open=True)),
        (sized("40", out_of_date=True), Axis(32.3, open=True)),
        (sized("4", term=replace(SIZE, unit="cm")), Axis(32.3)),
        (sized("40", calibrated=False), Axis(32.3)),
    ],
    ids=["changed", "accepted", "cannot assess", "out of date", "centimetres", "millimetres among pixels"],
)
def test_only_a_current_length_in_the_report_s_unit_replaces_the_outline_s(report, expected):
    assert replace(stated_axes(report, report.lesions[0])[0], ends=None) == expected


def test_the_table_holds_the_corrected_size_and_says_whose_each_axis_is(tmp_path):
    write_report(sized("40"), tmp_path / "a.csv")
    (row,) = csv.DictReader((tmp_path / "a.csv").read_text("utf-8").splitlines())
    assert (float(row["long_axis_mm"]), row["size"], row["long_axis_source"]) == (40, "40", "reader")
    assert (float(row["short_axis_mm"]), row["short_axis_source"]) == (pytest.approx(26.809), "outline")


@pytest.mark.parametrize("words", [dictate, page.render])
def test_text_and_page_mark_the_axis_that_no_reader_confirmed(words):
    assert "40 × 27* mm" in words(sized("40"))
    assert "32 ×" not in words(sized("40"))
    assert "32 × 27* mm" in words(sized("32"))
    assert "32* × 27* mm" in words(sized())
    assert "* An automatic proposal" in words(sized("40"))


@pytest.mark.parametrize("codes", [(), (Code("ONLIRA", "Area.hasAreaLengthFirst"),)])
def test_onlira_holds_the_corrected_size_and_credits_the_reader_only_with_both_axes(codes):
    report = sized("40", term=replace(SIZE, codes=codes))
    both = replace(report, lesions=(decided(report.lesions[0], "short_axis", "30"),))
    for stated, agent in ((report, PROV.SoftwareAgent), (both, PROV.Person)):
        graph = to_graph(stated)
        lesion = graph.value(None, RDF.type, ONLIRA.Lesion)
        assert list(graph.objects(lesion, ONLIRA.hasAreaLengthFirst)) == [Literal(40)]
        assert graph.value(graph.value(lesion, PROV.wasAttributedTo), RDF.type) == agent
