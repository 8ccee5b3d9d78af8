"""What every run over a TABLE shares: knowing its input files, and going on when a case fails."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from vst_annotator import parallel
from vst_annotator.errors import InputError, VSTError
from vst_annotator.io.tables.csv_files import write_rows
from vst_annotator.io.tables.table import Row
from vst_annotator.parallel.processes import Lost

FAILURE_COLUMNS = ("line", "case_id", "cause")
_DETACHED_HEADERS = (".nhdr", ".mhd", ".hdr", ".img")
_MOST_MINUTES = 10_000


def input_files(row: Row) -> Iterator[tuple[str, Path]]:
    """Each with its name, less the folder that the table gives. Its reader will name a missing one."""
    for path in row.paths:
        if path.is_dir():
            files = sorted(path.rglob("*"))
        elif path.suffix.lower() in _DETACHED_HEADERS and path.exists():
            files = sorted(file for file in path.parent.iterdir() if file.name.startswith(f"{path.stem}."))
        else:
            yield from [(path.name, path)] if path.is_file() else []
            continue
        yield from ((file.relative_to(path.parent).as_posix(), file) for file in files if file.is_file())


def file_stamps(row: Row) -> list[tuple[int, int, int]]:
    """The size and the times of each input file. They change with its content, and cost no reading."""
    stats = (file.stat() for _, file in input_files(row))
    return [(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for stat in stats]


def cause_of(error: Exception) -> str:
    return str(error) if isinstance(error, VSTError) else f"Unexpected {type(error).__name__}: {error}"


def causes_of_loss(minutes: float) -> dict[Lost, str]:
    """What to say of a case whose worker gave no result, under this time limit."""
    if not 0 < minutes <= _MOST_MINUTES:
        raise InputError(f"A case's time limit must be over 0, and at most {_MOST_MINUTES:,} minutes.")
    return {
        Lost.DIED: parallel.DIED,
        Lost.TIMED_OUT: f"It was stopped after {minutes:g} minutes. If it is only slow, raise `minutes`.",
    }


def write_list(path: Path, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """An empty list has no file."""
    if rows:
        write_rows(path, columns, rows)
    else:
        path.unlink(missing_ok=True)
