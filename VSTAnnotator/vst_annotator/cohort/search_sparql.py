"""A Search as SPARQL. The user's words reach it only as numbers, IRIs of known values, or quoted strings."""

import json

from vst_annotator.cohort.phrases import Choice
from vst_annotator.cohort.search import Bound, Search
from vst_annotator.packs.vocabulary import Scope, Term
from vst_annotator.reports.rdf.names import VALUE, local, value_iri

_MEASURES = {"long_axis_mm": "statedLongAxisMm", "volume_ml": "volumeMl", "mean_hu": "meanHu"}
_LEADING, _TRAILING = ("case_id", "lesion_id", *_MEASURES), ("long_axis_source", "report")
_LESION, _REPORT = "?_lesion", "?report"
_CURRENT = '"proposed", "accepted", "changed", "answered"'


def to_sparql(search: Search) -> str:
    """One row per lesion: its size, and the value and status of each term that was asked for.

    Oxigraph keeps no statistics to order its joins by. So the narrowest condition is put first, and
    each later step is LATERAL: looked up for the rows that are left.
    """
    query = _Query(search.confirmed)
    choices = [(choice, query.add_columns(choice.term)) for choice in search.choices]
    steps = [(_share(choice), _owner(choice.term), query.choice(choice, name)) for choice, name in choices]
    steps += [
        (0.9, _LESION if isinstance(one.quantity, str) else _owner(one.quantity), query.bound(one))
        for one in search.bounds
    ]
    if search.case_ids:
        cases = " ".join(map(_quoted, search.case_ids))
        steps.append((0, _REPORT, f"VALUES ?case_id {{ {cases} }} ?report vst:caseId ?case_id"))
    if search.signed:
        steps.append((0.9, _REPORT, "?report vst:signature ?_signature"))
    if search.confirmed and not query.term_columns:
        steps.append((1, _LESION, "?_lesion a vst:Lesion FILTER EXISTS { ?_lesion vst:confirmedAs ?_any }"))
    steps.sort()
    first = [step for _, owner, step in steps if owner == steps[0][1]]
    then = [step for _, owner, step in steps if owner != steps[0][1]]
    patterns = [
        *first,
        "?_lesion vst:inReport ?report",
        *then,
        "?_lesion vst:id ?lesion_id . ?report vst:caseId ?case_id",
    ]
    bounded = [name for name in _MEASURES if name in (bound.quantity for bound in search.bounds)]
    patterns += ["?report vst:calibrated true"] if bounded else []  # Pixels are not millimetres.
    patterns += [
        f"OPTIONAL {{ ?_lesion vst:{_MEASURES[name]} ?{name} }}" for name in _MEASURES if name not in bounded
    ]
    patterns.append("OPTIONAL { ?_lesion vst:longAxisBy ?_by }")
    lines = [
        f"{{ {patterns[0]} }}",
        *(f"LATERAL {{ {one} }}" for one in patterns[1:] + query.statuses),
        *query.bindings,
        'BIND (IF(BOUND(?_by), "reader", IF(BOUND(?long_axis_mm), "outline", "")) AS ?long_axis_source)',
    ]
    columns = " ".join(f"?{name}" for name in (*_LEADING, *query.term_columns, *_TRAILING))
    return "\n  ".join([f"SELECT {columns} WHERE {{", *lines]) + "\n}\nORDER BY ?case_id ?lesion_id"


class _Query:
    """Variables that are no columns begin with an underscore, so no term's name can clash with them."""

    def __init__(self, confirmed: bool) -> None:
        self._confirmed = confirmed
        self.term_columns: list[str] = []
        self.statuses: list[str] = []
        self.bindings: list[str] = []

    def choice(self, choice: Choice, name: str) -> str:
        predicate = "vst:confirmedAs" if self._confirmed else "vst:describedAs"
        names = {value: value_iri(choice.term.name, value).removeprefix(VALUE) for value in choice.values}
        branches = [
            f"{{ {_owner(choice.term)} {predicate} value:{short} BIND ({_quoted(value)} AS ?{name}) }}"
            for value, short in names.items()
        ]
        return " UNION ".join(branches) or "FILTER (false)"

    def bound(self, bound: Bound) -> str:
        if isinstance(term := bound.quantity, Term):
            name = self.add_columns(term)
            decided = " ; vst:decision []" if self._confirmed else ""
            pattern = f"{_owner(term)} term:{local(term.name)} [ vst:number ?{name}{decided} ]"
        else:
            name, pattern = term, f"?_lesion vst:{_MEASURES[term]} ?{term}"
        return f"{pattern} FILTER (?{name} {bound.operator} {bound.number!r})"

    def add_columns(self, term: Term) -> str:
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


def _share(choice: Choice) -> float:
    """A guess at the share of lesions that meet it."""
    if choice.term.normal:
        return 0.9 if choice.term.normal in choice.values else 0.05
    return len(choice.values) / len(choice.term.values)


def _owner(term: Term) -> str:
    return _LESION if term.scope is Scope.LESION else _REPORT


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
