"""Rows for the user: a table in the terminal, CSV on standard output, or a CSV file."""

import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path

import click

from vst_annotator.errors import OutputError
from vst_annotator.files import atomic_path, require_other_file
from vst_annotator.reports.lines import one_line
from vst_annotator.reports.rdf.names import PREFIXES, URN
from vst_annotator.words import counted

MOST_ROWS = 100


def show_results(
    columns: Sequence[str],
    rows: Iterable[Mapping[str, str]],
    output: Path | None,
    as_csv: bool,
    most_rows: int | None = MOST_ROWS,
    total: int | None = None,
) -> None:
    """`total` is the number of all rows, if `rows` holds only those for the terminal."""
    if not (output or as_csv):
        _print_table(columns, rows, most_rows, total)
        return
    from vst_annotator.io.tables.csv_files import csv_lines

    if output is None:
        sys.stdout.buffer.writelines(line.encode() for line in csv_lines(columns, rows))
    elif output.suffix.lower() == ".csv":
        require_other_file(output)
        _write(output, (line.encode() for line in csv_lines(columns, rows)))
    else:
        raise OutputError(f"Results are written as CSV, so {output} should end in .csv.")


def _write(output: Path, lines: Iterable[bytes]) -> None:
    """The lines gather in a nameless file, so that a query ended by Ctrl+C leaves nothing behind."""
    with atomic_path(output) as temporary, tempfile.TemporaryFile(dir=temporary.parent) as gathered:
        gathered.writelines(lines)
        gathered.seek(0)
        with temporary.open("wb") as file:
            shutil.copyfileobj(gathered, file)


def _print_table(
    columns: Sequence[str], rows: Iterable[Mapping[str, str]], most_rows: int | None, total: int | None
) -> None:
    rows = iter(rows)
    lines = [
        list(columns),
        *([_short(name, row[name]) for name in columns] for row in islice(rows, most_rows)),
    ]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    for line in lines:
        text = "  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True))
        click.secho(text.rstrip(), bold=line is lines[0])
    shown = len(lines) - 1
    rest = sum(1 for _ in rows) if total is None else total - shown
    count = f"{shown} of {shown + rest} rows; --csv or -o gives all" if rest else counted(shown, "row")
    click.echo(count, err=True)


def _short(column: str, cell: str) -> str:
    if column.endswith("_id"):  # A case may be called 2024.00017.
        return one_line(cell)
    if re.fullmatch(r"-?\d+\.\d{4,}", cell):
        return f"{float(cell):.4g}" if abs(float(cell)) < 1000 else f"{float(cell):.0f}"
    for prefix, namespace in PREFIXES.items():
        if cell.startswith(namespace):
            cell = f"{prefix}:{cell.removeprefix(namespace)}"
    return one_line(cell.removeprefix(URN))
