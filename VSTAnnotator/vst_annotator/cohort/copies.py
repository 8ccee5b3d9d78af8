"""Telling a later state of a report from a copy that another reader took their own way."""

import hashlib
import math
import uuid
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import msgspec

from vst_annotator.reports.report import Decision, Report


class State(NamedTuple):
    """Of one version of a report, which changes until it is signed."""

    progress: tuple[bool, float]  # Whether it is signed, and when a reader last touched it.
    digest: str
    decided: tuple[tuple[str, float], ...] = ()  # Each reader, and when they last decided a term.
    signer: str = ""

    @classmethod
    def of(cls, report: Report) -> "State":
        acts, signature = report.acts, report.signature
        touched = max((act.time.timestamp() for act in acts), default=0.0)
        digest = hashlib.sha256(msgspec.json.encode(report, order="deterministic")).hexdigest()
        decided: dict[str, float] = {}
        for act in acts:
            if act is not signature:
                # Only a decision stays on record when a colleague replaces it.
                time = act.time.timestamp() if isinstance(act, Decision) else 0.0
                decided[act.reader] = max(time, decided.get(act.reader, 0.0))
        signer = signature.reader if signature else ""
        return cls((signature is not None, touched), digest, tuple(sorted(decided.items())), signer)

    def is_ahead_of(self, other: "State", *, same_version: bool = True) -> bool:
        """Whether it holds some reader's work that `other` lacks. A signature belongs to one version."""
        ours, theirs = (
            dict(one.decided) | ({one.signer: math.inf} if one.signer and same_version else {})
            for one in (self, other)
        )
        return any(time > theirs.get(reader, -math.inf) for reader, time in ours.items())

    def has_parted_from(self, other: "State", *, same_version: bool) -> bool:
        return all(a.is_ahead_of(b, same_version=same_version) for a, b in ((self, other), (other, self)))


def copy_ids(report_id: str) -> Iterator[str]:
    """The report's own ID, then one for each further copy."""
    yield report_id
    for number in count(2):
        yield str(uuid.uuid5(uuid.NAMESPACE_OID, f"{report_id} copy {number}"))
