"""One case of a batch run, as a worker does it. Workers write nothing that lasts: they hand back bytes."""

import hashlib
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

from vst_annotator.case.patients import patient_key
from vst_annotator.cohort.running import cause_of, file_stamps, input_files
from vst_annotator.files import file_hash
from vst_annotator.io.tables.table import Row, read_row
from vst_annotator.packs.for_workers import PackTicket, worker_pack
from vst_annotator.reports import json_format
from vst_annotator.reports.annotation import annotate
from vst_annotator.reports.content import within_limit
from vst_annotator.reports.formats import write_report
from vst_annotator.review.case_list import file_stem
from vst_annotator.version import __version__


@dataclass(frozen=True)
class Settings:
    pack: PackTicket
    roles: tuple[str, ...] = ()
    split: bool = True
    modality: str | None = None


@dataclass(frozen=True)
class Task:
    row: Row
    exports: tuple[str, ...] = ()  # Extensions to write beside the JSON.
    earlier_hash: str = ""  # Of the report that is there already.
    earlier_id: str = ""  # The new report takes it, so that a store replaces the earlier one.
    reviewed: bool = False  # That report must stay, so the inputs are only compared.


@dataclass(frozen=True)
class Outcome:
    """With neither files nor a cause, the inputs were only touched, and the earlier report stands."""

    files: dict[str, bytes] = field(default_factory=dict)  # By name; the JSON report comes last.
    cause: str = ""


def process(settings: Settings, task: Task) -> Outcome:
    row = task.row
    try:
        stamp, content = stamp_of(row, settings), _content_hash(row, settings)
        if task.earlier_hash.endswith(f"-{content}"):
            return Outcome()
        if task.reviewed:
            return Outcome(cause="The inputs have changed.")
        pack = worker_pack(settings.pack)
        case = read_row(
            row, roles=settings.roles, split=settings.split, organ=pack.organ, modality=settings.modality
        )
        report = annotate(case, pack)
        report = replace(report, id=task.earlier_id or report.id, input_hash=f"{stamp}-{content}")
        stem, files = file_stem(row.case_id), {}
        stored = within_limit(json_format.encode(report), "Its report")
        json_format.decode(stored, "Its report")  # One that would not open fails here, and is never filed.
        if task.exports:
            with tempfile.TemporaryDirectory() as folder:
                for extension in task.exports:
                    write_report(report, Path(folder, stem + extension), case)
                files = {path.name: path.read_bytes() for path in Path(folder).iterdir()}
        return Outcome(files | {f"{stem}.json": stored})
    except Exception as error:  # noqa: BLE001 (whatever one case raises, the others must finish)
        return Outcome(cause=cause_of(error))


def stamp_of(row: Row, settings: Settings) -> str:
    """A hash that costs no reading. Where it differs from a report's, the files' content decides."""
    return _hash(row, settings, file_stamps(row))


def _content_hash(row: Row, settings: Settings) -> str:
    return _hash(row, settings, [file_hash(file) for _, file in input_files(row)])


def _hash(row: Row, settings: Settings, of_files: object) -> str:
    """The names of files count, as they can give roles; their folders do not, so data may be moved."""
    inputs = (row.case_id, patient_key(row.patient_id), row.phase, row.pixel_mm, row.series, row.frame)
    files = ([name for name, _ in input_files(row)], list(row.role_masks), of_files)
    parts = (__version__, settings.pack.files_hash, settings.roles, settings.split, inputs, files)
    # Hashes made without these still hold.
    given = tuple(filter(None, (settings.modality, row.study_date, row.mask_labels)))
    return hashlib.sha256(repr(parts + given).encode(errors="replace")).hexdigest()[:24]
