"""Putting reports into the store."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from vst_annotator.cohort.precedents import PastReport, keep_precedents
from vst_annotator.cohort.store.copies import Entry, IndexedState, Outcome, Register, graph_iri
from vst_annotator.cohort.store.database import PREFIXES, open_store, select
from vst_annotator.cohort.store.loading import Loader, as_text
from vst_annotator.cohort.store.shortcuts import FORGET_UNUSED, shortcut_triples
from vst_annotator.errors import OutputError
from vst_annotator.extras import import_extra
from vst_annotator.files import PathLike
from vst_annotator.packs.vocabulary import Term
from vst_annotator.reports.rdf.graph import report_iri, report_triples, vocabulary_iri, vocabulary_triples
from vst_annotator.reports.rdf.names import VST, Triple, Typed, report_base
from vst_annotator.reports.report import Report

_MOST_DEFERRED = 200  # Reports held in memory.


def index_reports(reports: Iterable[Report], folder: PathLike) -> Counter[Outcome]:
    """Add each report, unless the store holds it already or holds a later state of it."""
    try:
        indexer = _Indexer(Path(folder))
        with indexer.loader:
            outcomes = Counter(map(indexer.add, reports))
            indexer.finish()
    except OSError as error:
        raise OutputError(f"Cannot write to the store {folder}: {error}.") from error
    return outcomes


class _NextLoad:
    """What is recorded of the reports in the next load.

    It stands apart from the indexer, as a reference cycle through the loader would keep the store locked.
    """

    def __init__(self, store: Any, folder: Path) -> None:
        self._store, self._folder = store, folder
        self.states: list[Triple] = []
        self.precedents: list[PastReport] = []

    def record(self) -> None:
        """A report counts as indexed once its state is in the store, so that comes last."""
        keep_precedents(self.precedents, self._folder)
        self._store.load(as_text(self.states), import_extra("pyoxigraph", "store").RdfFormat.N_TRIPLES)
        self.states, self.precedents = [], []


class _Indexer:
    def __init__(self, folder: Path) -> None:
        self._store = store = open_store(folder, writing=True)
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
        self._unsettled: set[str] = (
            set()
        )  # Reports that may still wait to be loaded, and so cannot be replaced yet.
        self._deferred: list[Entry] = []

    def add(self, report: Report) -> Outcome:
        entry = self._register.enter(report)
        if entry.is_new_or_updated:
            self._write(entry)
            if len(self._deferred) > _MOST_DEFERRED:
                self._settle()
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
        if report.id in self._unsettled:
            self._deferred.append(entry)
            return
        self._unsettled.add(report.id)
        graph = graph_iri(report_iri(report.id), report.version)
        self._remove(report.id, entry.latest_before if entry.is_latest else 0, graph)
        text = as_text(report_triples(report))
        parts = [self._vocabulary(report.terms), f"<{graph}> {{\n{text}}}\n"]
        if entry.is_latest:
            parts += [text, as_text(shortcut_triples(report))]
            self._next.precedents.append(PastReport.of(report))
        state = Typed(msgspec.json.encode(entry.state).decode())
        self._next.states.append((graph, f"{VST}indexedState", state))
        self.loader.add("".join(parts))

    def _vocabulary(self, terms: dict[str, Term]) -> str:
        if (iri := vocabulary_iri(terms)) in self._vocabularies:
            return ""
        self._vocabularies.add(iri)
        whole = (iri, f"{VST}asJson", Typed(msgspec.json.encode(terms).decode()))
        return as_text([*vocabulary_triples(terms), whole])

    def _remove(self, report_id: str, current_version: int, graph: str) -> None:
        """In one transaction. If the load that follows is lost, indexing again makes it good."""
        steps = []
        if current_version:  # Readers, cases and software are shared with other reports, and stay.
            source = graph_iri(report_iri(report_id), current_version)
            nodes = f"SELECT DISTINCT ?s {{ GRAPH <{source}> {{ ?s ?any ?thing }} }}"
            own = f'{{ {nodes} }} FILTER STRSTARTS(STR(?s), "{report_base(report_id)}")'
            steps.append(f"DELETE {{ ?s ?p ?o }} WHERE {{ {{ {own} }} LATERAL {{ ?s ?p ?o }} }}")
        # A graph may be there without its state, if a run was cut short.
        if self._store.contains_named_graph(self._oxigraph.NamedNode(graph)):
            steps += [f"DROP GRAPH <{graph}>", f"DELETE WHERE {{ <{graph}> ?p ?o }}"]
        if steps:
            self._store.update(" ; ".join(steps))
