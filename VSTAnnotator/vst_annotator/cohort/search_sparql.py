"""A Search as SPARQL. The user's words reach it only as numbers, IRIs of known values, or quoted strings."""

import json

from vst_annotator.cohort.phrases import Choice
from vst_annotator.cohort.search import Bound, Search
from vst_annotator.packs.vocabulary import Scope, Term
from vst_annotator.reports.rdf.names import VALUE, local, value_iri

_MEASURES = {"long_axis_mm": "longAxisMm", "volume_ml": "volumeMl", "mean_hu": "meanHu"}
_CURRENT = '"proposed", "accepted", "changed", "answered"'


def to_sparql(search: Search) -> str:
    """One row per lesion: its size, and the value and status of each term that was asked for."""
    query = _Query(search.confirmed)
    for choice in search.choices:
        query.choose(choice)
    query.required.append("?_lesion vst:inReport ?report ; vst:id ?lesion_id . ?report vst:caseId ?case_id .")
    for bound in search.bounds:
        query.limit(bound)
    if search.case_ids:
        query.required.append(f"FILTER (?case_id IN ({', '.join(map(_quoted, search.case_ids))}))")
    if search.signed:
        query.required.append("?report vst:signature ?_signature .")
    if search.confirmed and not query.term_columns:
        query.required.append("FILTER EXISTS { ?_lesion vst:confirmedAs ?_any }")
    bounded = [bound.quantity for bound in search.bounds]
    for name, predicate in _MEASURES.items():
        if name not in bounded:
            query.optional.append(f"OPTIONAL {{ ?_lesion vst:{predicate} ?{name} }}")
    columns = " ".join(
        f"?{name}" for name in ("case_id", "lesion_id", *_MEASURES, *query.term_columns, "report")
    )
    body = "".join(f"  {line}\n" for line in dict.fromkeys(query.required + query.optional + query.bindings))
    return f"SELECT {columns} WHERE {{\n{body}}}\nORDER BY ?case_id ?lesion_id"


class _Query:
    """Variables that are no columns begin with an underscore, so no term's name can clash with them."""

    def __init__(self, confirmed: bool) -> None:
        self._confirmed = confirmed
        self.term_columns: list[str] = []
        self.required: list[str] = []
        self.optional: list[str] = []
        self.bindings: list[str] = []

    def choose(self, choice: Choice) -> None:
        name, owner = self._add_columns(choice.term), _owner(choice.term)
        predicate = "vst:confirmedAs" if self._confirmed else "vst:describedAs"
        iris = [value_iri(choice.term.name, value).replace(VALUE, "value:") for value in choice.values]
        if len(iris) == 1:
            self.required.append(f"{owner} {predicate} {iris[0]} .")
            self.bindings.append(f"BIND ({_quoted(choice.values[0])} AS ?{name})")
        else:
            pairs = " ".join(
                f"({iri} {_quoted(text)})" for iri, text in zip(iris, choice.values, strict=True)
            )
            self.required.append(
                f"VALUES (?_{name}_iri ?{name}) {{ {pairs} }} {owner} {predicate} ?_{name}_iri ."
            )

    def limit(self, bound: Bound) -> None:
        if isinstance(term := bound.quantity, Term):
            name = self._add_columns(term)
            decided = f" ; vst:decision ?_{name}_decision" if self._confirmed else ""
            self.required.append(f"{_owner(term)} term:{local(term.name)} [ vst:number ?{name}{decided} ] .")
        else:
            name = term
            # Pixels are not millimetres.
            self.required += [f"?_lesion vst:{_MEASURES[name]} ?{name} .", "?report vst:calibrated true ."]
        self.required.append(f"FILTER (?{name} {bound.operator} {bound.number!r})")

    def _add_columns(self, term: Term) -> str:
        """The status is the answer's own, or "implied" where the value only follows from a narrower one."""
        name = local(term.name).replace("-", "_")
        taken = {"case_id", "lesion_id", "report", *_MEASURES, *self.term_columns}
        while taken & {name, f"{name}_status"}:
            name += "_"
        self.term_columns += [name, f"{name}_status"]
        answer, own, bulk = f"?_{name}_answer", f"?_{name}_own", f"?_{name}_bulk"
        self.optional += [
            f"OPTIONAL {{ {_owner(term)} term:{local(term.name)} {answer} . {answer} vst:status {own} }}",
            f"OPTIONAL {{ {_owner(term)} term:{local(term.name)}/vst:decision/vst:bulk {bulk} }}",
        ]
        worded = f'IF(BOUND({bulk}), CONCAT({own}, " in bulk"), {own})'
        self.bindings.append(f'BIND (IF({own} IN ({_CURRENT}), {worded}, "implied") AS ?{name}_status)')
        return name


def _owner(term: Term) -> str:
    return "?_lesion" if term.scope is Scope.LESION else "?report"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
