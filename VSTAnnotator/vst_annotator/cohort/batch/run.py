"""A TABLE of cases to a folder of reports and one lesion table.

The reports are the only state: each names its inputs by a hash and is written whole or not at all,
so a run can be killed at any moment and started again.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from vst_annotator import parallel
from vst_annotator.arguments import require_within
from vst_annotator.case.modality import parse_modality
from vst_annotator.case.role_options import RoleOption, parse_role
from vst_annotator.cohort.batch.case import Outcome, Settings, Task, process, stamp_of
from vst_annotator.cohort.batch.rows import cases_of
from vst_annotator.cohort.running import FAILURE_COLUMNS, causes_of_loss, write_list
from vst_annotator.errors import InputError, OutputError
from vst_annotator.files import PathLike, require_other_file, write_bytes
from vst_annotator.io.tables.columns import Renaming
from vst_annotator.io.tables.csv_files import write_csv
from vst_annotator.io.tables.table import Row
from vst_annotator.packs.for_workers import PackTicket
from vst_annotator.packs.pack import Pack
from vst_annotator.parallel.processes import Lost
from vst_annotator.reports import lesion_table
from vst_annotator.reports.formats import FORMATS, files_of, is_reviewed, read_report
from vst_annotator.review.case_list import file_stem, latest_version

REPORTS, LESIONS, FAILURES = "reports", "lesions.csv", "failures.csv"
WITHOUT_LESION = "without_lesion.csv"


@dataclass
class Summary:
    """What a batch run did: how many cases were `computed`, `up_to_date` or kept as `reviewed`, of `total`.

    `failures` maps the ID of each bad case to its line and the cause. `changed_since_review` lists the
    reviewed cases whose inputs have changed, and `without_lesion` the cases with no outlined lesion.
    """

    total: int
    computed: int = 0
    up_to_date: int = 0
    reviewed: int = 0  # Left as they are, because they hold a reader's work.
    changed_since_review: list[str] = field(default_factory=list)  # Those of them with other inputs now.
    failures: dict[str, tuple[int, str]] = field(default_factory=dict)  # Line and cause, by case.
    without_lesion: list[str] = field(default_factory=list)  # Known once all cases are done.

    @property
    def done(self) -> int:
        """How many cases are dealt with so far, the failed ones too."""
        return self.computed + self.up_to_date + self.reviewed + len(self.failures)

    def __str__(self) -> str:
        empty = f"; {len(self.without_lesion)} without a lesion" if self.without_lesion else ""
        return (
            f"{self.total} cases: {self.computed} computed, {self.up_to_date} up to date, "
            f"{self.reviewed} kept as reviewed, {len(self.failures)} failed{empty}"
        )

    def __repr__(self) -> str:
        return f"<Summary of {self}>"


def run_batch(
    table: PathLike,
    output: PathLike,
    pack: Pack,
    *,
    renaming: Renaming = (),
    roles: Iterable[str] = (),
    split: bool = True,
    modality: str | None = None,
    exports: Iterable[str] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    minutes: float = 30,
    on_progress: Callable[[Summary], None] = lambda _: None,
    reword: Callable[[str], str] = str,
) -> Summary:
    """See `api.run_batch`. `reword` puts the cause of each failure in the caller's terms."""
    output = Path(output)
    settings = Settings(PackTicket.of(pack), tuple(roles), split, modality and parse_modality(modality))
    require_within("jobs", jobs, 1)
    for text in settings.roles:  # Or every case would fail for it.
        parse_role(RoleOption.parse(text).role, pack.organ)
    extensions = _extensions(exports)
    causes = causes_of_loss(minutes)
    with cases_of(Path(table), output, pack.organ, renaming) as cases:
        _prepare(output, Path(table))
        summary, folder = Summary(cases.count), output / REPORTS

        def tasks() -> Iterator[Task]:
            for row in cases:
                if task := _plan(row, settings, extensions, folder, summary):
                    yield task
                on_progress(summary)

        for task, result in parallel.run(partial(process, settings), tasks(), jobs, scheduler, 60 * minutes):
            outcome = Outcome(cause=causes[result]) if isinstance(result, Lost) else result
            _file(task, replace(outcome, cause=reword(outcome.cause)), folder, summary)
            on_progress(summary)
        write_csv(output / LESIONS, lesion_table.columns(pack.terms), _lesions(cases, folder, summary))
    failures = sorted((line, case_id, cause) for case_id, (line, cause) in summary.failures.items())
    write_list(output / FAILURES, FAILURE_COLUMNS, failures)
    write_list(output / WITHOUT_LESION, ("case_id",), [(case_id,) for case_id in summary.without_lesion])
    return summary


def _extensions(exports: Iterable[str]) -> set[str]:
    extensions = {f".{name.strip().lstrip('.').lower()}" for name in exports} - {".json"}
    if unknown := extensions - FORMATS.keys():
        raise InputError(f"{min(unknown)} names no format. Choose from: {', '.join(FORMATS)}.")
    return extensions


def _prepare(output: Path, table: Path) -> None:
    for name in (LESIONS, FAILURES, WITHOUT_LESION):
        if table.resolve() == (output / name).resolve():
            raise OutputError(
                f"The run would overwrite its own table, {table}. Choose another output folder."
            )
        require_other_file(output / name)
    try:
        (output / REPORTS).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"Cannot make the folder {output}: {error.strerror}.") from error


def _plan(row: Row, settings: Settings, exports: set[str], folder: Path, summary: Summary) -> Task | None:
    """The work that a case needs, if any."""
    path = latest_version(folder, row.case_id)
    if not path:
        return Task(row, tuple(exports))
    # Exports of earlier runs are renewed with their report, so that none describes other inputs.
    present = {suffix for suffix in FORMATS.keys() - {".json"} if path.with_suffix(suffix).exists()}
    task = Task(row, tuple(exports | present))
    try:
        report = read_report(path)
        same = report.input_hash.startswith(f"{stamp_of(row, settings)}-")
    except (InputError, OSError) as error:
        with suppress(InputError):
            if not is_reviewed(path):
                return task
        summary.failures[row.case_id] = row.line, f"{error} The report may hold a reader's work, and is kept."
        return None
    if report.readers:
        summary.reviewed += 1
        return Task(row, (), report.input_hash, reviewed=True) if report.input_hash and not same else None
    task = replace(task, earlier_id=report.id)
    if exports - present:
        return task
    summary.up_to_date += same
    return None if same else replace(task, earlier_hash=report.input_hash)


def _file(task: Task, outcome: Outcome, folder: Path, summary: Summary) -> None:
    row = task.row
    if task.reviewed:
        if outcome.cause:
            summary.changed_since_review.append(row.case_id)
    elif outcome.cause:
        summary.failures[row.case_id] = row.line, outcome.cause
    elif not outcome.files:
        summary.up_to_date += 1
    else:
        try:
            _write_files(task, outcome.files, folder, summary)
        except InputError as error:
            summary.failures[row.case_id] = row.line, str(error)


def _write_files(task: Task, files: Mapping[str, bytes], folder: Path, summary: Summary) -> None:
    """The JSON comes last, as it says that the case is done. An export with a reader's work stays."""
    stem = file_stem(task.row.case_id)
    if is_reviewed(folder / f"{stem}.json"):  # A reader saved while the case was running.
        summary.reviewed += 1
        return
    reports = [folder / (stem + extension) for extension in (*task.exports, ".json")]
    paths = [path for report in reports if not is_reviewed(report) for path in files_of(report)]
    inputs = {path.resolve() for path in task.row.paths}
    if replaced := [path for path in paths if path.resolve() in inputs]:
        raise InputError(f"{replaced[0]} is one of its inputs, and would be replaced. Move it elsewhere.")
    for path in paths:
        if path.name in files:
            write_bytes(path, files[path.name])
        else:  # The SEG of lesions that the case no longer has.
            path.unlink(missing_ok=True)
    summary.computed += 1


def _lesions(rows: Iterable[Row], folder: Path, summary: Summary) -> Iterator[dict[str, lesion_table.Cell]]:
    """From the files, in the table's order, so readers' decisions show and the order of work does not."""
    for row in rows:
        if row.case_id in summary.failures or not (path := latest_version(folder, row.case_id)):
            continue
        try:
            report = read_report(path)
        except InputError as error:
            summary.failures[row.case_id] = row.line, str(error)
            continue
        if not any(lesion.measurements.voxel_count for lesion in report.kept_lesions):  # Or an empty mask.
            summary.without_lesion.append(row.case_id)
        yield from lesion_table.rows(report)
