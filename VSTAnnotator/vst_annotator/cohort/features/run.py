"""A TABLE of cases to one feature table. A second run measures only the rows that are new or have changed."""

import hashlib
import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from vst_annotator import parallel
from vst_annotator.arguments import require_within
from vst_annotator.cohort.features.done import DoneRows, done_rows
from vst_annotator.cohort.features.worker import Outcome, Request, measure_rows
from vst_annotator.cohort.running import FAILURE_COLUMNS, causes_of_loss, file_stamps, write_list
from vst_annotator.features.table import LEADING, Cell, feature_columns, require_output, write_feature_table
from vst_annotator.files import require_other_file
from vst_annotator.io.tables.columns import Renaming
from vst_annotator.io.tables.csv_files import column_key
from vst_annotator.io.tables.table import CLASS_TERM, Row, read_columns, read_table, table_records
from vst_annotator.parallel.processes import Lost
from vst_annotator.version import __version__

# What a worker takes at a time. Many small cases share the overhead, and a large one goes alone.
_CHUNK_ROWS, _CHUNK_BYTES = 128, 4 << 20


@dataclass
class FeatureSummary:
    """What `run_features` did: how many of the table's `total` rows were `computed`, or were `up_to_date`.

    `failures` has the line, the case and the cause of each bad row.
    """

    total: int
    computed: int = 0
    up_to_date: int = 0
    failures: list[tuple[int, str, str]] = field(default_factory=list)

    @property
    def done(self) -> int:
        """How many rows are dealt with so far, the failed ones too."""
        return self.computed + self.up_to_date + len(self.failures)

    def __str__(self) -> str:
        counts = f"{self.computed} computed, {self.up_to_date} up to date, {len(self.failures)} failed"
        return f"{self.total} rows: {counts}"

    def __repr__(self) -> str:
        return f"<FeatureSummary of {self}>"


def failures_path(output: Path) -> Path:
    return output.with_suffix(".failures.csv")


def run_features(
    table: Path,
    output: Path,
    request: Request,
    *,
    renaming: Renaming = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    minutes: float = 30,
    on_progress: Callable[[FeatureSummary], None] = lambda _: None,
    reword: Callable[[str], str] = str,
) -> FeatureSummary:
    """See `api.run_features`. `reword` puts the cause of each failure in the caller's terms."""
    require_within("jobs", jobs, 1)
    require_output(output, [table])
    require_other_file(failures_path(output), [table])
    causes, rows = causes_of_loss(minutes), read_table(table, labels=False, renaming=renaming)
    headers, carried = _other_columns(table, rows, renaming)
    summary = FeatureSummary(len(rows))
    keys, sizes = zip(*(_key_and_size(row, request) for row in rows), strict=True)
    lines: dict[str, list[Row]] = {}  # Rows that differ only in their reader or labels are measured once.
    for key, row in zip(keys, rows, strict=True):
        lines.setdefault(key, []).append(row)

    with done_rows(output.with_suffix(".resume.sqlite")) as done:
        stored = done.stored_keys()
        summary.up_to_date = sum(key in stored for key in keys)
        needed = {key: size for key, size in zip(keys, sizes, strict=True) if key not in stored}
        tasks = [{key: lines[key][0] for key in chunk} for chunk in _chunks(needed, jobs)]
        for outcomes in _outcomes(request, tasks, jobs, scheduler, minutes, causes):
            done.add({key: each for key, each in outcomes.items() if not isinstance(each, str)})
            for key, outcome in outcomes.items():
                if isinstance(outcome, str):
                    summary.failures += [(row.line, row.case_id, reword(outcome)) for row in lines[key]]
                else:
                    summary.computed += len(lines[key])
            on_progress(summary)
        columns = _joined_columns(feature_columns(request.families), headers)
        write_feature_table(output, columns, _lesions(done, keys, carried), request.families)
        done.keep_only(keys)
    summary.failures.sort()
    write_list(failures_path(output), FAILURE_COLUMNS, summary.failures)
    return summary


def _key_and_size(row: Row, request: Request) -> tuple[str, int]:
    """A hash of all that the row's features depend on, and the bytes of its files."""
    stamps = []
    with suppress(OSError):  # Its reader will name the fault.
        stamps = file_stamps(row)
    inputs = replace(row, line=0, patient_id="", reader="", fold="", cells={})
    digest = hashlib.sha256(repr((__version__, request, inputs, stamps)).encode(errors="replace"))
    return digest.hexdigest(), sum(size for size, _, _ in stamps)


def _chunks(sizes: Mapping[str, int], jobs: int | None) -> Iterator[list[str]]:
    """A short table too is cut into enough of them to keep every worker busy."""
    most_rows = min(_CHUNK_ROWS, math.ceil(len(sizes) / (2 * (jobs or os.cpu_count() or 1))))
    chunk: list[str] = []
    held = 0
    for key, size in sizes.items():
        if chunk and (len(chunk) == most_rows or held + size > _CHUNK_BYTES):
            yield chunk
            chunk, held = [], 0
        chunk.append(key)
        held += size
    if chunk:
        yield chunk


def _outcomes(
    request: Request,
    tasks: Sequence[dict[str, Row]],
    jobs: int | None,
    scheduler: str | None,
    minutes: float,
    causes: Mapping[Lost, str],
) -> Iterator[dict[str, Outcome]]:
    """As the tasks finish. The rows of one that was lost are tried singly, so that only the bad one fails."""
    while tasks:
        singly = []
        for task, result in parallel.run(
            partial(measure_rows, request), tasks, jobs, scheduler, 60 * minutes
        ):
            if not isinstance(result, Lost):
                yield result
            elif len(task) == 1:
                yield dict.fromkeys(task, causes[result])
            else:
                singly += [{key: row} for key, row in task.items()]
        tasks = singly


def _other_columns(table: Path, rows: Sequence[Row], renaming: Renaming) -> tuple[list[str], list[list[str]]]:
    """The table's headers and each row's cells, as they are written, less the case's ID."""
    if table.is_dir():
        return [CLASS_TERM], [list(row.values(CLASS_TERM)) for row in rows]
    records = {record.line: record for record in table_records(table, renaming=renaming)}
    case_id = read_columns(table, renaming=renaming).used.get("case_id")
    headers = [header for header in records[rows[0].line].headers if header != case_id]
    keys = list(map(column_key, headers))
    return headers, [[records[row.line].cells[key] for key in keys] for row in rows]


def _joined_columns(ours: Sequence[str], headers: Sequence[str]) -> list[str]:
    """The table's columns come before the features. One that has a name of ours gets "table_" in front."""
    ours = [*ours, "input_notes"]
    reserved, carried = set(map(column_key, ours)), []
    taken = reserved | set(map(column_key, headers))
    for header in headers:
        if column_key(header) in reserved:
            while column_key(header) in taken:
                header = f"table_{header}"
        carried.append(header)
    return [*LEADING, *carried, *ours[len(LEADING) :]]


def _lesions(done: DoneRows, keys: Sequence[str], carried: Sequence[list[str]]) -> Iterator[list[Cell]]:
    """In the table's order, whatever the order of the work."""
    stored = done.stored_keys()
    for key, cells in zip(keys, carried, strict=True):
        for lesion in done[key] if key in stored else ():
            yield [*lesion[: len(LEADING)], *cells, *lesion[len(LEADING) :]]
