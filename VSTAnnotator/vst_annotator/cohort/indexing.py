"""Putting reports into the store."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from enum import StrEnum
from pathlib import Path

import msgspec

from vst_annotator.cohort.copies import State, copy_ids
from vst_annotator.cohort.precedents import keep_precedents
from vst_annotator.cohort.store import open_store
from vst_annotator.errors import OutputError
from vst_annotator.extras import import_extra
from vst_annotator.files import PathLike
from vst_annotator.packs.vocabulary import Term
from vst_annotator.reports.rdf.graph import report_iri, report_triples, vocabulary_iri, vocabulary_triples
from vst_annotator.reports.rdf.names import PREFIXES, VST, Triple, Typed, report_base
from vst_annotator.reports.report import Report

_BATCH_LINES = 400_000  # Held in memory at a time. Each load costs a few files.


class Outcome(StrEnum):
    ADDED = "added"
    UPDATED = "updated"
    UNCHANGED = "unchanged"
    STALE = "older than the store's"


def index_reports(reports: Iterable[Report], folder: PathLike) -> Counter[Outcome]:
    """Add each report, unless the store holds it already or holds a later state of it."""
    try:
        indexer = _Indexer(Path(folder))
        outcomes = Counter(map(indexer.add, reports))
        indexer.flush()
        if indexer.loads > 1:
            indexer.store.optimize()  # Each load leaves files of its own, which every look-up would search.
    except OSError as error:
        raise OutputError(f"Cannot write to the store {folder}: {error}.") from error
    return outcomes


class _Indexer:
    def __init__(self, folder: Path) -> None:
        self.store = open_store(folder, writing=True)
        self.loads = 0
        self._oxigraph = import_extra("pyoxigraph", "store")
        self._folder = folder
        self._lines: list[str] = []
        self._pending: dict[str, Triple] = {}  # By report: its state, to be recorded once it is loaded.
        self._vocabularies = set(self._select("?vocabulary ?terms { ?vocabulary vst:asJson ?terms }"))
        self._latest = self._select("?report ?version { ?report vst:vocabulary ?any ; vst:version ?version }")
        self._states = self._select("?graph ?state { ?graph vst:indexedState ?state }")

    def add(self, report: Report) -> Outcome:
        state = State.of(report)
        own_id = next(each for each in copy_ids(report.id) if self._continues(each, report.version, state))
        report = replace(report, id=own_id)
        iri, graph = report_iri(report.id), _graph_iri(report.id, report.version)
        latest, known = int(self._latest.get(iri, 0)), self._state(report.id, report.version)
        if known and latest >= report.version:
            if known.digest == state.digest:
                return Outcome.UNCHANGED
            if known.progress > state.progress or (
                known.progress == state.progress and known.is_ahead_of(state)
            ):
                return Outcome.STALE
        if iri in self._pending or len(self._lines) > _BATCH_LINES:
            self.flush()
        is_latest = report.version >= latest
        self._remove(report.id, latest if is_latest else 0, graph)
        lines = list(_lines(report_triples(report)))
        self._lines += [f"{line} <{graph}> .\n" for line in lines]
        self._states[graph] = msgspec.json.encode(state).decode()
        self._add_vocabulary(report.terms)
        if is_latest:
            self._add_default(lines)
            self._latest[iri] = str(report.version)
            keep_precedents(report, self._folder)
        self._pending[iri] = graph, f"{VST}indexedState", Typed(self._states[graph])
        return Outcome.UPDATED if known else Outcome.ADDED

    def flush(self) -> None:
        if self._lines:
            syntax = self._oxigraph.RdfFormat.N_QUADS
            self.store.bulk_load("".join(self._lines), syntax, lenient=True)  # Our IRIs need no second check.
            self.store.load("".join(f"{line} .\n" for line in _lines(self._pending.values())), syntax)
            self._lines, self._pending, self.loads = [], {}, self.loads + 1

    def _state(self, report_id: str, version: int) -> State | None:
        stored = self._states.get(_graph_iri(report_id, version))
        return msgspec.json.decode(stored, type=State) if stored else None

    def _continues(self, report_id: str, version: int, state: State) -> bool:
        """Whether `state` can go under this ID without its work, or another reader's, being hidden."""
        latest = int(self._latest.get(report_iri(report_id), 0))
        known = {each: one for each in (version, latest) if (one := self._state(report_id, each))}
        if version in known and known[version].digest == state.digest:
            return True
        return not any(
            state.has_parted_from(one, same_version=each == version) for each, one in known.items()
        )

    def _add_default(self, lines: Iterable[str]) -> None:
        self._lines += [f"{line} .\n" for line in lines]

    def _add_vocabulary(self, terms: dict[str, Term]) -> None:
        if (iri := vocabulary_iri(terms)) not in self._vocabularies:
            whole = (iri, f"{VST}asJson", Typed(msgspec.json.encode(terms).decode()))
            self._add_default(_lines([*vocabulary_triples(terms), whole]))
            self._vocabularies.add(iri)

    def _remove(self, report_id: str, current_version: int, graph: str) -> None:
        """In one transaction. If the load that follows is lost, indexing again makes it good."""
        steps = []
        if current_version:  # Readers, cases and software are shared with other reports, and stay.
            own = f'FILTER STRSTARTS(STR(?s), "{report_base(report_id)}")'
            source = _graph_iri(report_id, current_version)
            steps.append(f"DELETE {{ ?s ?p ?o }} WHERE {{ GRAPH <{source}> {{ ?s ?p ?o }} {own} }}")
        # A graph may be there without its state, if a run was cut short.
        if self.store.contains_named_graph(self._oxigraph.NamedNode(graph)):
            steps += [f"DROP GRAPH <{graph}>", f"DELETE WHERE {{ <{graph}> ?p ?o }}"]
        if steps:
            self.store.update(" ; ".join(steps))

    def _select(self, query: str) -> dict[str, str]:
        return {
            key.value: value.value for key, value in self.store.query(f"SELECT {query}", prefixes=PREFIXES)
        }


def _graph_iri(report_id: str, version: int) -> str:
    return f"{report_base(report_id)}version{version}"


def _lines(triples: Iterable[Triple]) -> Iterator[str]:
    """N-Triples without the full stop. Oxigraph parses text faster than Python can build its objects."""
    for subject, predicate, value in triples:
        if isinstance(value, str):
            yield f"<{subject}> <{predicate}> <{value}>"
        else:
            datatype = f"^^<{value.datatype}>" if value.datatype else ""
            yield f"<{subject}> <{predicate}> {json.encoder.encode_basestring(value.text)}{datatype}"
