"""Reports are drawn from the dataclasses' own annotations, so a new field is tested without a line here."""

from dataclasses import fields, is_dataclass, replace
from datetime import UTC, datetime
from types import UnionType
from typing import get_args, get_origin, get_type_hints

import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from support.reports import decided, report_of, typical_lesion
from vst_annotator.case.geometry import Grid, Region
from vst_annotator.packs.vocabulary import Scale, Term, Value
from vst_annotator.reports.formats import read_report, write_report
from vst_annotator.reports.outline import Outline
from vst_annotator.reports.rdf.names import from_local, local
from vst_annotator.reports.report import Pair, Report, Status
from vst_annotator.reports.validation import DECISION_STATUSES

EXTENSIONS = (".json", ".ttl", ".rdf", ".jsonld")
AWKWARD = [
    "",
    " ",
    'a/"b" <i>',
    "Läsion 肝",
    "=1+1",
    "../x",
    "a\r\nb\x00",
    '"""\\',
    "%41",
    "_x41_",
    "a-b c.",
    "]]>&amp;",
]
AWKWARD += ["@id", "1", "true", "a:b|c", "\ufffe\x85\u2028", "\\u0041", " a\t\n"]
TEXT = st.sampled_from(AWKWARD) | st.text(max_size=6)
SCALARS = {
    str: TEXT,
    float: st.floats(allow_nan=False, allow_infinity=False),
    int: st.integers(-(2**31), 2**31),
    datetime: st.datetimes(timezones=st.just(UTC)),
    Status: st.sampled_from(DECISION_STATUSES),
}


def anything(hint):
    arguments = get_args(hint)
    if hint is Outline:  # The graph tells which outlines lie within others, so they must be real.
        masks = arrays(bool, array_shapes(min_dims=3, max_dims=3, max_side=3))
        return masks.map(Region.of).filter(lambda region: region.count).map(Outline.of)
    if hint is Grid:
        lengths = st.tuples(*[st.floats(1e-3, 1e3)] * 3)
        return st.builds(Grid.axial, st.tuples(*[st.integers(3, 999)] * 3), lengths, lengths)
    if is_dataclass(hint):
        hints = get_type_hints(hint)
        return st.builds(hint, **{field.name: anything(hints[field.name]) for field in fields(hint)})
    if isinstance(hint, UnionType):
        return st.one_of(*map(anything, arguments))
    if get_origin(hint) is dict:
        return st.dictionaries(*map(anything, arguments), max_size=2)
    if get_origin(hint) is tuple:
        if arguments[-1] is ...:
            return st.lists(anything(arguments[0]), max_size=2 if is_dataclass(arguments[0]) else 3).map(
                tuple
            )
        return st.tuples(*map(anything, arguments))
    return SCALARS[hint] if hint in SCALARS else st.from_type(hint)


def consistent(report):
    """The same, with a vocabulary that holds what it answers, and a different ID for each lesion."""
    terms = {term.name: term for term in report.terms.values()}
    for owner in (report, *report.lesions):
        for name, answer in owner.answers.items():
            term = terms.get(name, Term(name, name))
            values = term.values + tuple(map(Value, answer.proposal.values + answer.values))
            terms[name] = replace(term, scale=Scale.MULTIPLE, values=values)
    lesions = tuple({lesion.id: lesion for lesion in report.lesions}.values())
    signature = report.signature and replace(report.signature, seal="")  # Writing seals it.
    pairing = report.pairing and with_fitting_pairs(report.pairing)
    return replace(report, format=1, terms=terms, lesions=lesions, signature=signature, pairing=pairing)


def with_fitting_pairs(pairing):
    """With one earlier study at most, whose lesions had true sizes and have all gone."""
    if not pairing.earlier:
        return pairing
    sized = {"long_axis_mm": 12.5, "centre_mm": (1.0, -2.5, 3.0)}
    lesions = {lesion.id: replace(lesion, **sized) for lesion in pairing.earlier[0].lesions}
    point = replace(pairing.earlier[0], lesions=tuple(lesions.values()))
    return replace(pairing, earlier=(point,), pairs=tuple(Pair((name,), ()) for name in lesions))


@settings(max_examples=30, suppress_health_check=list(HealthCheck), phases=[Phase.explicit, Phase.generate])
@given(anything(Report).map(consistent))
@example(report_of(decided(typical_lesion(), "shape", "round"), notes=tuple(AWKWARD * 2)))
def test_any_report_reads_back_equal_from_every_format(tmp_path_factory, report):
    folder = tmp_path_factory.mktemp("reports")
    for extension in EXTENSIONS:
        write_report(report, folder / f"report{extension}")
        back = read_report(folder / f"report{extension}")
        assert (back, back.history) == (report, report.history), extension


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_terms_and_answers_keep_the_vocabulary_s_order(tmp_path, extension):
    report = report_of(typical_lesion())
    write_report(report, tmp_path / f"report{extension}")
    back = read_report(tmp_path / f"report{extension}")
    assert list(back.terms) == list(report.terms)
    assert list(back.lesions[0].answers) == list(report.lesions[0].answers)


@settings(max_examples=200)
@given(TEXT | st.text("_x4- A", max_size=8))
def test_a_name_comes_back_from_its_iri(text):
    assert from_local(local(text)) == text
