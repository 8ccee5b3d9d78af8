"""Which reports the store keeps: a report's latest state, each reader's copy, and a case's latest draft."""

import math
import uuid
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import count
from typing import NamedTuple

from vst_annotator.cohort.store.digest import digest
from vst_annotator.cohort.store.runs import Run
from vst_annotator.reports.history import descends, lineage
from vst_annotator.reports.rdf.names import report_iri
from vst_annotator.reports.report import Decision, Report


class IndexOutcome(StrEnum):
    ADDED = "added"
    UPDATED = "updated"
    UNCHANGED = "unchanged"
    STALE = "older than the store's"


class IndexedState(NamedTuple):
    """Of one version of a report, which changes until it is signed."""

    progress: tuple[bool, float]  # Whether it is signed, and when a reader last touched it.
    digest: str
    decided: tuple[tuple[str, float], ...] = ()  # Each reader, and when they last decided a term.
    signer: str = ""
    lineage: tuple[str, ...] = ()
    run: Run | None = None

    @classmethod
    def of(cls, report: Report) -> "IndexedState":
        acts, signature = report.acts, report.signature
        touched = max((act.time.timestamp() for act in acts), default=0.0)
        decided: dict[str, float] = {}
        for act in acts:
            if act is not signature:
                # Only a decision stays on record when a colleague replaces it.
                time = act.time.timestamp() if isinstance(act, Decision) else 0.0
                decided[act.reader] = max(time, decided.get(act.reader, 0.0))
        signer = signature.reader if signature else ""
        return cls(
            progress=(signature is not None, touched),
            digest=digest(report),
            decided=tuple(sorted(decided.items())),
            signer=signer,
            lineage=lineage(report),
            run=Run.of(report),
        )

    def follows(self, other: "IndexedState", *, same_version: bool = True) -> bool:
        """Whether readers came to this state from `other`, perhaps by undoing. A signed version is final."""
        if not other.lineage or (other.signer and same_version):
            return False
        return descends(self.lineage, other.lineage)

    def is_older_than(self, other: "IndexedState") -> bool:
        """By history where one follows the other, and else by time."""
        if self.follows(other) or other.follows(self):
            return other.follows(self)
        if self.progress != other.progress:
            return self.progress < other.progress
        is_earlier_run = bool(self.run and other.run and self.run.created < other.run.created)
        return other.is_ahead_of(self) or is_earlier_run

    def is_ahead_of(self, other: "IndexedState", *, same_version: bool = True) -> bool:
        """Whether it holds some reader's work that `other` lacks. A signature belongs to one version."""
        ours, theirs = (
            dict(one.decided) | ({one.signer: math.inf} if one.signer and same_version else {})
            for one in (self, other)
        )
        return any(time > theirs.get(reader, -math.inf) for reader, time in ours.items())

    def has_parted_from(self, other: "IndexedState", *, same_version: bool) -> bool:
        return all(
            one.is_ahead_of(another, same_version=same_version)
            and not one.follows(another, same_version=same_version)
            for one, another in ((self, other), (other, self))
        )


@dataclass(frozen=True)
class Entry:
    report: Report  # Under the ID of its copy.
    state: IndexedState
    outcome: IndexOutcome
    latest_before: int  # The copy's latest version until now; 0 if it had none.
    replaced: tuple[str, ...] = ()  # The IDs of the case's earlier drafts, which give way to it.
    completes_state: bool = False  # It is unchanged, but the first release recorded less of it.

    @property
    def graph(self) -> str:
        return graph_iri(report_iri(self.report.id), self.report.version)

    @property
    def is_new_or_updated(self) -> bool:
        return self.outcome in (IndexOutcome.ADDED, IndexOutcome.UPDATED)

    @property
    def is_latest(self) -> bool:
        return self.report.version >= self.latest_before


@dataclass
class Register:
    """The reports met so far."""

    latest: dict[str, int] = field(default_factory=dict)  # The version, by the report's IRI.
    states: dict[str, IndexedState] = field(default_factory=dict)  # By the IRI of the version's graph.

    def __post_init__(self) -> None:
        self._runs: dict[str, dict[str, Run]] = defaultdict(dict)  # By case, then by graph.
        for graph, state in self.states.items():
            if state.run:
                self._runs[state.run.case][graph] = state.run

    def enter(self, report: Report) -> Entry:
        state, version = IndexedState.of(report), report.version
        own_id = next(one for one in _copy_ids(report.id) if self._continues(report_iri(one), version, state))
        iri = report_iri(own_id)
        graph, run = graph_iri(iri, version), Run.of(report)
        latest, known = self.latest.get(iri, 0), self.states.get(graph)
        other_runs = [other for other in self._runs[run.case].values() if other.report_id != report.id]
        outcome = IndexOutcome.UPDATED if known else IndexOutcome.ADDED
        if known and latest >= version:
            if known.digest == state.digest:
                outcome = IndexOutcome.UNCHANGED
            elif state.is_older_than(known):
                outcome = IndexOutcome.STALE
        elif any(run.gives_way_to(other) and other.is_later_than(run) for other in other_runs):
            outcome = IndexOutcome.STALE
        entry = Entry(replace(report, id=own_id), state, outcome, latest)
        if outcome is IndexOutcome.UNCHANGED and known and not known.run:
            self.states[graph], self._runs[run.case][graph] = state, run
            return replace(entry, completes_state=True)
        if not entry.is_new_or_updated:
            return entry
        self.latest[iri], self.states[graph] = max(latest, version), state
        self._runs[run.case][graph] = run
        drafts = [other for other in other_runs if other.gives_way_to(run) and self._is_only_a_draft(other)]
        for draft in drafts:
            self._forget(draft)
        return replace(entry, replaced=tuple(draft.report_id for draft in drafts))

    def _is_only_a_draft(self, run: Run) -> bool:
        """False once a later version shows that a reader has signed it."""
        return self.latest.get(report_iri(run.report_id), 1) == 1

    def _forget(self, draft: Run) -> None:
        iri = report_iri(draft.report_id)
        self.latest.pop(iri, None)
        del self.states[graph_iri(iri, 1)], self._runs[draft.case][graph_iri(iri, 1)]

    def _continues(self, iri: str, version: int, state: IndexedState) -> bool:
        """Whether `state` can go under this IRI without its work, or another reader's, being hidden."""
        versions = (version, self.latest.get(iri, 0))
        known = {each: one for each in versions if (one := self.states.get(graph_iri(iri, each)))}
        if version in known and known[version].digest == state.digest:
            return True
        return not any(
            state.has_parted_from(one, same_version=each == version) for each, one in known.items()
        )


def graph_iri(report: str, version: int) -> str:
    """Of a version of the report that has the IRI `report`."""
    return f"{report.removesuffix('report')}version{version}"


def _copy_ids(report_id: str) -> Iterator[str]:
    """The report's own ID, then one for each further copy."""
    yield report_id
    for number in count(2):
        yield str(uuid.uuid5(uuid.NAMESPACE_OID, f"{report_id} copy {number}"))
