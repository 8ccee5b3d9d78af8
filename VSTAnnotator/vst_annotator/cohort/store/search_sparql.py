"""A Search as SPARQL. The user's words reach it only as numbers, IRIs of known values, or quoted strings."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from vst_annotator.cohort.store.phrases import ValueChoice
from vst_annotator.cohort.store.search import Bound, Search
from vst_annotator.packs.vocabulary import Scope, Term
from vst_annotator.reports.rdf.names import VALUE, local, value_iri

_MEASURES = {"long_axis_mm": "statedLongAxisMm", "volume_ml": "volumeMl", "mean_hu": "meanHu"}
_LEADING, _TRAILING = ("case_id", "lesion_id", *_MEASURES), ("long_axis_source", "report")
_LESION, _REPORT = "?_lesion", "?report"
_IN_REPORT, _IN_CASE = "?_lesion vst:inReport ?report", "?_lesion vst:inCase ?case_id"
_ORDER = "ORDER BY ?case_id ?lesion_id"
_CURRENT = '"proposed", "accepted", "changed", "answered"'
# Guesses at the share of lesions that meet a condition, by which the conditions are put in order.
_HARDLY_ANY, _FEW, _MOST, _ALL = 0.0, 0.05, 0.9, 1.0


class _Condition(NamedTuple):
    share: float
    owner: str  # The variable that it is about: the lesion, or its report.
    pattern: str


def to_sparql(search: Search, most_rows: int | None = None) -> str:
    """One row per lesion: its size, and the value and status of each term that was asked for.

    Oxigraph keeps no statistics to order its joins by. So the narrowest condition is put first, and
    each later step is LATERAL: looked up for the rows that are left.
    """
    query = _Query(search.confirmed)
    found = [*_patterns(search, query), "?_lesion vst:id ?lesion_id"]
    if most_rows:
        found = [f"SELECT * {{ {_in_turn(found)} }} {_ORDER} LIMIT {most_rows}"]
    bounded = [bound.quantity for bound in search.bounds]
    measures = [name for name in _MEASURES if name not in bounded]  # A bound has looked up its own.
    details = [
        _IN_REPORT,
        *(f"OPTIONAL {{ ?_lesion vst:{_MEASURES[name]} ?{name} }}" for name in measures),
        "OPTIONAL { ?_lesion vst:longAxisBy ?_by }",
        *query.statuses,
    ]
    source = 'BIND (IF(BOUND(?_by), "reader", IF(BOUND(?long_axis_mm), "outline", "")) AS ?long_axis_source)'
    columns = " ".join(f"?{name}" for name in (*_LEADING, *query.term_columns, *_TRAILING))
    lines = [f"SELECT {columns} WHERE {{", _in_turn(found + details), *query.bindings, source]
    return "\n  ".join(lines) + f"\n}}\n{_ORDER}"


def count_sparql(search: Search) -> str:
    return f"SELECT (COUNT(*) AS ?rows) {{ {_in_turn(_patterns(search, _Query(search.confirmed)))} }}"


def _patterns(search: Search, query: "_Query") -> list[str]:
    """The narrowest condition and the others on its owner, and then those on the other owner."""
    conditions = sorted(_conditions(search, query))
    first = [one.pattern for one in conditions if one.owner == conditions[0].owner]
    then = [one.pattern for one in conditions if one.owner != conditions[0].owner]
    if any(one.owner == _REPORT for one in conditions):
        first.append(_IN_REPORT)
    return [*first, *then, _IN_CASE]  # A finding that is no lesion now is in no case.


def _conditions(search: Search, query: "_Query") -> Iterator[_Condition]:
    for choice in search.choices:
        yield _Condition(_share(choice), _owner(choice.term), query.choice(choice))
    for bound in search.bounds:
        owner = _owner(bound.quantity) if isinstance(bound.quantity, Term) else _LESION
        yield _Condition(_MOST, owner, query.bound(bound))
    if search.case_ids:
        cases = " ".join(map(_quoted, search.case_ids))
        yield _Condition(_HARDLY_ANY, _LESION, f"VALUES ?case_id {{ {cases} }} {_IN_CASE}")
    if search.signed:
        yield _Condition(_MOST, _REPORT, "?report vst:signature ?_signature")
    if any(bound.quantity in ("volume_ml", "mean_hu") for bound in search.bounds):
        yield _Condition(_ALL, _REPORT, "?report vst:calibrated true")
    if search.confirmed and not query.term_columns:  # No term is asked for, so any decision will do.
        yield _Condition(_ALL, _LESION, "SELECT DISTINCT ?_lesion { ?_lesion vst:confirmedAs ?_any }")


def _in_turn(patterns: list[str]) -> str:
    return "\n  LATERAL ".join(f"{{ {pattern} }}" for pattern in dict.fromkeys(patterns))


class _Query:
    """Makes the pattern of each condition, and gathers the columns that show its term.

    Variables that are no columns begin with an underscore, so no term's name can clash with them.
    """

    def __init__(self, confirmed: bool) -> None:
        self._confirmed = confirmed
        self.term_columns: list[str] = []
        self.statuses: list[str] = []
        self.bindings: list[str] = []

    def choice(self, choice: ValueChoice) -> str:
        name = self._add_columns(choice.term)
        predicate = "vst:confirmedAs" if self._confirmed else "vst:describedAs"
        names = {value: value_iri(choice.term.name, value).removeprefix(VALUE) for value in choice.values}
        branches = [
            f"{{ {_owner(choice.term)} {predicate} value:{short} BIND ({_quoted(value)} AS ?{name}) }}"
            for value, short in names.items()
        ]
        return " UNION ".join(branches) or "FILTER (false)"

    def bound(self, bound: Bound) -> str:
        if isinstance(term := bound.quantity, Term):
            name = self._add_columns(term)
            decided = " ; vst:decision []" if self._confirmed else ""
            pattern = f"{_owner(term)} term:{local(term.name)} [ vst:number ?{name}{decided} ]"
        else:
            name, pattern = term, f"?_lesion vst:{_MEASURES[term]} ?{term}"
        return f"{pattern} FILTER (?{name} {bound.operator} {bound.number!r})"

    def _add_columns(self, term: Term) -> str:
        """The status is the answer's own, or "implied" where the value only follows from a narrower one."""
        name = local(term.name).replace("-", "_")
        while {*_LEADING, *_TRAILING, *self.term_columns} & {name, f"{name}_status"}:
            name += "_"
        self.term_columns += [name, f"{name}_status"]
        answer, own, bulk = f"?_{name}_answer", f"?_{name}_own", f"?_{name}_bulk"
        self.statuses += [
            f"OPTIONAL {{ {_owner(term)} term:{local(term.name)} {answer} . {answer} vst:status {own} "
            f"LATERAL {{ OPTIONAL {{ {answer} vst:decision/vst:bulk {bulk} }} }} }}"
        ]
        worded = f'IF(BOUND({bulk}), CONCAT({own}, " in bulk"), {own})'
        self.bindings.append(f'BIND (IF({own} IN ({_CURRENT}), {worded}, "implied") AS ?{name}_status)')
        return name


def _share(choice: ValueChoice) -> float:
    """A guess at the share of lesions that meet it."""
    if choice.term.normal:
        return _MOST if choice.term.normal in choice.values else _FEW
    return len(choice.values) / len(choice.term.values)


def _owner(term: Term) -> str:
    return _LESION if term.scope is Scope.LESION else _REPORT


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
