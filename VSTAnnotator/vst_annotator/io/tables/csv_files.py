"""Reading tables as spreadsheets save them, and writing CSV files that are safe to open in one."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import msgspec

from vst_annotator.errors import InputError
from vst_annotator.files import PathLike, atomic_path
from vst_annotator.io.tables import workbooks

SUFFIXES = (".csv", ".tsv", ".txt", *workbooks.SUFFIXES)
MOST_BYTES = 256 * 2**20
_END = csv.excel.lineterminator
_HEADER_WITHIN = 20  # Rows; a title may stand above it.
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
_INVISIBLE = re.compile(
    "\x1b\\[[\\d;]*m|[\x00-\x08\x7f\xad\u200b\u200e\u200f\u2060\ufeff]"
)  # And terminal colours.
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_TOTAL = re.compile(r"(grand )?totals?:?|sum(me)?:?|gesamt(ergebnis)?|ergebnis|totale|totaal|toplam")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
Naming = Callable[[str, str], bool]  # Whether a header names a column.
_Lacking = Callable[[Sequence[str]], list[str]]  # The required columns that a row does not name.


class MissingColumnError(InputError):
    def __init__(self, message: str, column: str = "") -> None:
        super().__init__(message)
        self.column = column


@dataclass(frozen=True)
class Record:
    """A row: its trimmed cells by `column_key`, and the line of the file on which it starts."""

    line: int
    cells: dict[str, str]
    headers: tuple[str, ...] = ()  # As they are written.

    def __getitem__(self, column: str) -> str:
        """The cell under a header in any letter case; empty if there is no such column."""
        return self.cells.get(column_key(column), "")


def tidy(text: str) -> str:
    """Text that looks the same is the same: composed accents, single plain spaces, nothing invisible."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


@lru_cache(maxsize=4096)
def column_key(header: str) -> str:
    """`Case ID`, `case-id` and `case_id` are one header."""
    return re.sub(r"[ _-]+", "_", _folded(header))


@lru_cache(maxsize=1024)
def spelling_key(value: str) -> str:
    """What stays of a value however it is typed: `Yes` and `yes. `, or `3` and `3,0`, have one key."""
    text = _folded(value)
    text = text.removesuffix(".") or text
    return f"{float(text.replace(',', '.')):.12g}" if _NUMBER.fullmatch(text) else text


def parse_number(text: str) -> float | None:
    """A finite number with a decimal point or comma; None if the text is none."""
    text = text.strip().translate(_FULL_WIDTH).replace("−", "-")
    number = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.nan
    return number if math.isfinite(number) else None


def may_be_thousands(text: str) -> bool:
    """Whether it is written like 1,200."""
    return bool(re.fullmatch(r"[-−]?[1-9]\d{0,2},\d{3}", text))


def is_table_file(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES or workbooks.is_workbook(path)


def read_csv(path: PathLike, required: Sequence[str]) -> list[Record]:
    return list(csv_records(path, required, lambda header, column: column_key(header) == column_key(column)))


def csv_records(path: PathLike, required: Sequence[str], names: Naming) -> Iterator[Record]:
    """The rows below the header, which is the first row that `names` every `required` column.

    The file is a workbook, or text with commas, semicolons or tabs between its cells. Empty rows, repeats of
    the header and a last row of totals are skipped.
    """

    def lacking(cells: Sequence[str]) -> list[str]:
        return [column for column in required if not any(names(cell, column) for cell in cells)]

    rows = (_sheet_rows if workbooks.is_workbook(Path(path)) else _text_rows)(Path(path), lacking)
    _, header = next(rows)
    keys = [column_key(name) for name in header]
    if repeated := [key for key, count in Counter(keys).items() if key and count > 1]:
        raise InputError(f'{path} has two columns named "{repeated[0]}". Rename or remove one.')
    naming = next(index for index, name in enumerate(header) if names(name, required[0]))
    yield from _records(_without_totals((row for row in rows if row[1] != header), naming), header, path)


def write_csv(path: PathLike, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    """Write UTF-8, atomically and a row at a time. A cell that a row lacks, None and NaN are left empty."""
    write_rows(path, columns, ([row.get(column) for column in columns] for row in rows))


def write_rows(
    path: PathLike, columns: Sequence[str], rows: Iterable[Sequence[object]], numbers: slice | None = None
) -> None:
    """The same, from rows that are in the order of the columns.

    The columns `numbers`, with others on both sides, hold only floats and None. In a wide table it saves
    most of the time to write them in one call, as JSON, whose numbers are as exact.
    """

    def line(row: Sequence[object]) -> str:
        if not numbers:
            return _line(row)
        middle = msgspec.json.encode(row[numbers])[1:-1].decode().replace("null", "")
        return f"{_line(row[: numbers.start]).removesuffix(_END)},{middle},{_line(row[numbers.stop :])}"

    with atomic_path(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        file.writelines(chain([_line(columns)], map(line, rows)))


def csv_lines(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> Iterator[str]:
    """The header and each row as CSV text, in which no text can run as a formula."""
    yield _line(columns)
    for row in rows:
        yield _line([row.get(column) for column in columns])


def _folded(text: str) -> str:
    return tidy(text).translate(_FULL_WIDTH).casefold()


def _line(cells: Iterable[object]) -> str:
    text = io.StringIO()
    csv.writer(text).writerow(map(_guarded, cells))
    return text.getvalue()


def _guarded(cell: object) -> object:
    if isinstance(cell, str) and _FORMULA.match(cell.lstrip(" ")) and not _NUMBER.fullmatch(cell):
        return f"'{cell}"
    return None if isinstance(cell, float) and math.isnan(cell) else cell


def _unguarded(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


@contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(
                f"{path} is larger than {MOST_BYTES // 2**20} MiB, the limit for a table. Split it."
            )
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except csv.Error as error:
        raise InputError(f"Cannot read {path}: {error}. Check its quotation marks.") from error
    except UnicodeDecodeError as error:
        with path.open(encoding="utf-8", errors="replace") as file:
            line = next((number for number, text in enumerate(file, 1) if "\ufffd" in text), 1)
        raise InputError(
            f'{path}, line {line}: the text is not UTF-8. Save the table as "CSV UTF-8".'
        ) from error


def _rows(lines: Iterable[str], delimiter: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for row in reader:
            cells = [_unguarded(cell) for cell in row]
            is_fence = len(cells) == 1 and cells[0].startswith("```")  # Of a table pasted from Markdown.
            if any(cells) and not is_fence:
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"line {line}: {error}") from error


def _text_rows(path: Path, lacking: _Lacking) -> Iterator[tuple[int, list[str]]]:
    """From the header on."""
    with _opened(path) as file:
        start = file.read(100_000)
        candidates = [
            (-len(lacking(cells)), -index, len(cells), delimiter, cells)
            for delimiter in ",;\t"
            for index, (_, cells) in enumerate(
                islice(_rows(io.StringIO(start), delimiter, False), _HEADER_WITHIN)
            )
        ]
        if not candidates:
            raise InputError(f"{path} is empty.")
        _, above, _, delimiter, header = max(candidates)
        _require_columns(str(path), header, lacking)
        lines = chain(io.StringIO(start + file.readline()), file)
        yield from islice(_rows(lines, delimiter, True), -above, None)


def _sheet_rows(path: Path, lacking: _Lacking) -> Iterator[tuple[int, list[str]]]:
    """From the header on, of the one sheet that has the columns."""
    candidates = []
    for sheet in workbooks.read_sheets(path):
        top = {row: list(cells.values()) for row, cells in islice(sheet.rows.items(), _HEADER_WITHIN)}
        if top:
            row = min(top, key=lambda row: (len(lacking(top[row])), len(top[row]) < 2))
            candidates.append((sheet, row, top[row]))
    if not candidates:
        raise InputError(f"{path} is empty.")
    if len(fitting := [sheet.name for sheet, _, header in candidates if not lacking(header)]) > 1:
        raise InputError(
            f"{path} has such a table on several sheets: {', '.join(fitting)}. "
            f'Name one, as in "{path.name}#{fitting[0]}", or hide the others.'
        )
    sheet, row, _ = min(candidates, key=lambda candidate: len(lacking(candidate[2])))
    rows, where = sheet.table(row), f'{path}, sheet "{sheet.name}",'
    _require_columns(where, list(filter(None, rows[0][1])), lacking)
    if sheet.unsaved:
        raise InputError(
            f"{where} holds no result for the formula in {sheet.unsaved[0]}. "
            "Open it in a spreadsheet program, and save it."
        )
    return ((row, list(map(_unguarded, cells))) for row, cells in rows)


def _require_columns(where: str, header: Sequence[str], lacking: _Lacking) -> None:
    if missing := lacking(header):
        shown = "".join(filter(str.isprintable, ", ".join(header)[:200]))
        raise MissingColumnError(
            f"{where} has no column {' and no column '.join(missing)}. Its header reads: {shown}", missing[0]
        )


def _without_totals(rows: Iterable[tuple[int, list[str]]], naming: int) -> Iterator[tuple[int, list[str]]]:
    """A spreadsheet's last row: a word such as "Total", which starts no other row, and then only numbers.

    A row that has anything else in the column `naming` is a real one, whatever its other cells say.
    """

    def says_total(cells: list[str]) -> bool:
        first = next(filter(None, cells))
        return bool(_TOTAL.fullmatch(first.casefold())) and "".join(cells[naming : naming + 1]) in ("", first)

    last, is_name = None, False
    for row in rows:
        if last:
            is_name = is_name or says_total(last[1])
            yield last
        last = row
    if last:
        numbers = list(filter(None, last[1]))[1:]
        if is_name or not says_total(last[1]) or any(parse_number(cell) is None for cell in numbers):
            yield last


def _records(rows: Iterable[tuple[int, list[str]]], header: list[str], path: PathLike) -> Iterator[Record]:
    keys, headers = list(map(column_key, header)), tuple(filter(None, map(tidy, header)))
    lengths = set()
    for line, cells in rows:
        lengths.add(len(cells))
        # Every row may end in spare separators. If only some do, their cells have slipped.
        if any(cells[len(keys) :]) or (len(lengths) > 1 and max(lengths) > len(keys)):
            raise InputError(
                f"{path}, line {line}: the row has {len(cells)} cells, unlike the header ({len(keys)}) or "
                "an earlier row. Put quotation marks around a cell that holds the separator."
            )
        padded = cells + [""] * (len(keys) - len(cells))
        yield Record(line, {key: cell for key, cell in zip(keys, padded, strict=False) if key}, headers)
