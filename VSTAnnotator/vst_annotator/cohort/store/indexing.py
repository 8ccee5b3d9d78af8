"""Putting reports into the store."""

import traceback
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import msgspec

from vst_annotator.cohort.precedents import PastReport, keep_precedents
from vst_annotator.cohort.store.copies import Entry, IndexedState, IndexOutcome, Register, graph_iri
from vst_annotator.cohort.store.database import (
    PREFIXES,
    STORE_FORMAT,
    format_of,
    make_folder,
    open_store,
    select,
)
from vst_annotator.cohort.store.loading import Loader, as_text
from vst_annotator.cohort.store.locking import locked
from vst_annotator.cohort.store.shortcuts import FORGET_UNUSED, shortcut_triples
from vst_annotator.cohort.store.upgrade import upgrade
from vst_annotator.errors import OutputError
from vst_annotator.extras import import_extra
from vst_annotator.files import PathLike
from vst_annotator.packs.vocabulary import Term
from vst_annotator.reports.rdf.graph import report_triples, vocabulary_iri, vocabulary_triples
from vst_annotator.reports.rdf.names import VST, Triple, Typed, report_base, report_iri
from vst_annotator.reports.rdf.study_chain import SHARED_CLASSES
from vst_annotator.reports.report import Report

_MOST_DEFERRED = 200  # Reports held in memory.


def index_reports(
    reports: Iterable[Report], folder: PathLike, on_wait: Callable[[], None] | None = None
) -> Counter[IndexOutcome]:
    """Add each report, unless the store holds it already or holds a later state of it.

    It waits for queries and other runs, and calls `on_wait` if it has to.
    """
    folder = Path(folder)
    import_extra("pyoxigraph", "store")
    try:
        make_folder(folder)
        with locked(folder, writing=True, on_wait=on_wait):
            try:
                return _index(reports, folder)
            except BaseException as error:
                traceback.clear_frames(error.__traceback__)  # They would keep the store open past our turn.
                raise
    except OSError as error:
        raise OutputError(f"Cannot write to the store {folder}: {error}.") from error


def _index(reports: Iterable[Report], folder: Path) -> Counter[IndexOutcome]:
    indexer = _Indexer(folder)
    with indexer.loader:
        outcomes = Counter(map(indexer.add, reports))
        indexer.finish()
    return outcomes


class _NextLoad:
    """What is recorded of the reports in the next load.

    It stands apart from the indexer, as a reference cycle through the loader would keep the store locked.
    """

    def __init__(self, store: Any, folder: Path) -> None:
        self._store, self._folder = store, folder
        self.states: list[Triple] = []
        self.precedents: list[PastReport] = []
        self.outdated_states: list[str] = []  # By their graphs.

    def record(self) -> None:
        """A report counts as indexed once its state is in the store, so that comes last."""
        keep_precedents(self.precedents, self._folder)
        for graph in self.outdated_states:
            self._store.update(_forget_state(graph))
        self._store.load(as_text(self.states), import_extra("pyoxigraph", "store").RdfFormat.N_TRIPLES)
        self.states, self.precedents, self.outdated_states = [], [], []


class _Indexer:
    def __init__(self, folder: Path) -> None:
        self._store = store = open_store(folder, writing=True)
        if format_of(store) < STORE_FORMAT:
            upgrade(store, folder)
        self._oxigraph = import_extra("pyoxigraph", "store")
        self._next = _NextLoad(store, folder)
        self.loader = Loader(store, folder, self._next.record)
        self._vocabularies = {iri for (iri,) in select(store, "?vocabulary { ?vocabulary vst:asJson ?any }")}
        latest = select(store, "?report ?version { ?report vst:vocabulary ?any ; vst:version ?version }")
        states = select(store, "?graph ?state { ?graph vst:indexedState ?state }")
        self._register = Register(
            {iri: int(version) for iri, version in latest},
            {graph: msgspec.json.decode(state, type=IndexedState) for graph, state in states},
        )
        # Reports that may still wait to be loaded, and so cannot be replaced yet.
        self._unsettled: set[str] = set()
        self._deferred: list[Entry] = []

    def add(self, report: Report) -> IndexOutcome:
        entry = self._register.enter(report)
        if entry.is_new_or_updated:
            self._write(entry)
            if len(self._deferred) > _MOST_DEFERRED:
                self._settle()
        elif entry.completes_state:
            self._unsettled.add(entry.report.id)
            self._next.outdated_states.append(entry.graph)
            self._next.states.append(_state_triple(entry))
        return entry.outcome

    def finish(self) -> None:
        self._settle()
        self.loader.load()
        self._store.update(FORGET_UNUSED, prefixes=PREFIXES)
        self._store.flush()  # Or each query would first replay the log.

    def _settle(self) -> None:
        while self._deferred:
            self.loader.load()
            entries, self._deferred, self._unsettled = self._deferred, [], set()
            for entry in entries:
                self._write(entry)

    def _write(self, entry: Entry) -> None:
        report = entry.report
        involved = {report.id, *entry.replaced}
        must_wait = not self._unsettled.isdisjoint(involved)
        self._unsettled |= involved
        if must_wait:
            self._deferred.append(entry)
            return
        text = as_text(report_triples(report))
        parts = [self._vocabulary(report.terms), f"GRAPH <{entry.graph}> {{\n{text}}}\n"]
        if entry.is_latest:
            parts += [text, as_text(shortcut_triples(report))]
            self._next.precedents.append(PastReport.of(report))
        for draft_id in entry.replaced:
            self._next.precedents.append(PastReport.dropped(draft_id))
            self._next.outdated_states.append(graph_iri(report_iri(draft_id), 1))
        self._next.states.append(_state_triple(entry))
        if removals := self._removals(entry):
            # In one transaction, so that a run that is cut short leaves the old report or the new.
            self._store.update(" ; ".join([*removals, f"INSERT DATA {{ {''.join(parts)} }}"]))
        else:
            self.loader.add("".join(parts))

    def _vocabulary(self, terms: dict[str, Term]) -> str:
        if (iri := vocabulary_iri(terms)) in self._vocabularies:
            return ""
        self._vocabularies.add(iri)
        whole = (iri, f"{VST}asJson", Typed(msgspec.json.encode(terms).decode()))
        return as_text([*vocabulary_triples(terms), whole])

    def _removals(self, entry: Entry) -> list[str]:
        """SPARQL updates that take out all that the entry replaces."""
        steps, graph = [], entry.graph
        if entry.is_latest and entry.latest_before:
            steps += _leave_default_graph(entry.report.id, entry.latest_before)
        # A graph may be there without its state, if a run was cut short.
        if self._store.contains_named_graph(self._oxigraph.NamedNode(graph)):
            steps += [f"DROP GRAPH <{graph}>", _forget_state(graph)]
        for draft_id in entry.replaced:
            draft_graph = graph_iri(report_iri(draft_id), 1)
            steps += [*_leave_default_graph(draft_id, 1), f"DROP SILENT GRAPH <{draft_graph}>"]
        return steps


def _leave_default_graph(report_id: str, version: int) -> list[str]:
    """Readers, cases and software stay. So does what another report also says of a patient or a study."""
    source, base = graph_iri(report_iri(report_id), version), report_base(report_id)
    nodes = f"SELECT DISTINCT ?s {{ GRAPH <{source}> {{ ?s ?any ?thing }} }}"
    own_nodes = f'{{ {nodes} }} FILTER STRSTARTS(STR(?s), "{base}")'
    classes = " ".join(f"<{VST}{name}>" for name in SHARED_CLASSES)
    of_shared_nodes = f"VALUES ?class {{ {classes} }} GRAPH <{source}> {{ ?s a ?class ; ?p ?o }}"
    said_elsewhere = f'GRAPH ?other {{ ?s ?p ?o }} FILTER (!STRSTARTS(STR(?other), "{base}"))'
    return [
        f"DELETE {{ ?s ?p ?o }} WHERE {{ {{ {own_nodes} }} LATERAL {{ ?s ?p ?o }} }}",
        f"DELETE {{ ?s ?p ?o }} WHERE {{ {of_shared_nodes} FILTER NOT EXISTS {{ {said_elsewhere} }} }}",
    ]


def _state_triple(entry: Entry) -> Triple:
    return entry.graph, f"{VST}indexedState", Typed(msgspec.json.encode(entry.state).decode())


def _forget_state(graph: str) -> str:
    return f"DELETE WHERE {{ <{graph}> ?p ?o }}"
