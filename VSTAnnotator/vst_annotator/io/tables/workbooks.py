"""The sheets of an Excel workbook, as the text that each would hold if it were saved as CSV."""

import io
import re
import warnings
import zipfile
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, time
from functools import lru_cache
from pathlib import Path
from typing import Any

from vst_annotator.errors import InputError

SUFFIXES = (".xlsx", ".xlsm")
UNREAD_SUFFIXES = (".xls", ".xlsb", ".ods", ".numbers")
MOST_BYTES = 64 * 2**20  # Of the file, and of its unpacked cells: about a million of them.
_EXACT_BELOW = 1e15  # A spreadsheet keeps 15 digits.
_PADDED = re.compile(r'(?P<prefix>(?:"[^"]*"|\\.)*)(?P<zeros>0+)')  # A number format such as "P"000.
_WITH_SHEET = re.compile(r"(?P<file>.*?\.xls[xm])#(?P<sheet>.+)", re.IGNORECASE)

Place = tuple[int, int]  # A row and a column, from 1.


@dataclass(frozen=True)
class Sheet:
    name: str
    is_hidden: bool
    rows: dict[int, dict[int, str]]  # The cells that are not empty, by row and then by column.
    merged: tuple[tuple[range, range], ...]  # The rows and the columns of each merged cell.
    unsaved: tuple[str, ...]  # The addresses of formulas that were saved without their result.

    def cells(self, row: int, width: int) -> list[str]:
        return [self.rows.get(row, {}).get(column, "") for column in range(1, width + 1)]

    def table(self, header_row: int) -> list[tuple[int, list[str]]]:
        """The header and the rows below it. A merged cell's text stands in each cell that it covers."""
        # Under titles of groups, the header has several rows, and its other cells are merged down them.
        last = max((rows[-1] for rows, _ in self.merged if header_row in rows), default=header_row)
        width = max(max(self.rows.get(row, [0])) for row in range(header_row, last + 1))
        levels = [self.cells(row, width) for row in range(last, header_row - 1, -1)]
        header = [next(filter(None, column), "") for column in zip(*levels, strict=True)]
        body = {row: self.cells(row, width) for row in self.rows if row > last}
        for rows, columns in self.merged:
            if rows[0] not in body or not (text := self.rows[rows[0]].get(columns[0])):
                continue
            if len(columns) > 1 and len(self.rows[rows[0]]) == 1:  # A heading between rows, or a footnote.
                del body[rows[0]]
                continue
            for row in filter(body.__contains__, rows):
                for column in range(columns[0], min(columns[-1], width) + 1):
                    body[row][column - 1] = text
        return [(header_row, header), *((row, cells) for row, cells in body.items() if any(cells))]


def file_and_sheet(path: Path) -> tuple[Path, str]:
    """From FILE or FILE#SHEET."""
    parts = _WITH_SHEET.fullmatch(path.name)
    return (path.with_name(parts["file"]), parts["sheet"]) if parts and not path.exists() else (path, "")


def is_workbook(path: Path) -> bool:
    return file_and_sheet(path)[0].suffix.lower() in SUFFIXES + UNREAD_SUFFIXES


def read_sheets(path: Path) -> list[Sheet]:
    """The sheet that the path names, or else all that are not hidden."""
    file, name = file_and_sheet(path)
    if file.suffix.lower() in UNREAD_SUFFIXES:
        raise InputError(f"{file} is in a format that is not read. Save it as .xlsx.")
    try:
        _require_small(file.stat().st_size)
        sheets = _sheets(file.read_bytes())
    except InputError as error:
        raise InputError(f"{file} {error}") from error
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror or 'it holds no workbook'}.") from error
    except Exception as error:  # Damage surfaces as any error of zipfile, zlib, the XML parser or openpyxl.
        raise InputError(
            f"Cannot read {file}: it is damaged, has a password or is not a workbook. Save it again as .xlsx."
        ) from error
    if not name:
        return [sheet for sheet in sheets if not sheet.is_hidden]
    if not (named := [sheet for sheet in sheets if sheet.name.strip().casefold() == name.strip().casefold()]):
        raise InputError(f'{file} has no sheet "{name}". It has: {", ".join(one.name for one in sheets)}.')
    return named


def _require_small(size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"holds over {MOST_BYTES // 2**20} MiB, the limit for a workbook. Save the table as CSV."
        )


@lru_cache(maxsize=2)  # A command goes through its table and its vocabulary several times.
def _sheets(content: bytes) -> tuple[Sheet, ...]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        _require_small(sum(member.file_size for member in archive.infolist()))
    book = _load(content, results=False)
    formulas = {
        sheet.title: [place for place, cell in _stored_cells(sheet).items() if cell.data_type == "f"]
        for sheet in book.worksheets
    }
    if any(formulas.values()):
        book = _load(content, results=True)
    return tuple(_sheet(sheet, formulas[sheet.title]) for sheet in book.worksheets)


def _load(content: bytes, results: bool) -> Any:
    """With either its formulas or their results."""
    import openpyxl  # Slow to import.

    with warnings.catch_warnings(action="ignore"):  # They tell of styles that saving it would lose.
        return openpyxl.load_workbook(io.BytesIO(content), data_only=results, keep_links=False)


def _stored_cells(sheet: Any) -> dict[Place, Any]:
    """`iter_rows` would make every cell up to the last formatted one, which may lie a million rows down."""
    return sheet._cells


def _sheet(sheet: Any, formulas: list[Place]) -> Sheet:
    rows: dict[int, dict[int, str]] = defaultdict(dict)
    for (row, column), cell in sorted(_stored_cells(sheet).items()):
        if cell.value is not None and (text := _text(cell.value, cell.number_format).strip()):
            rows[row][column] = text
    merged = tuple(
        (range(area.min_row, area.max_row + 1), range(area.min_col, area.max_col + 1))
        for area in sheet.merged_cells.ranges
    )
    # A formula that gives empty text has no value either, but it has the type of text.
    results = (sheet.cell(*place) for place in formulas)
    unsaved = tuple(cell.coordinate for cell in results if cell.value is None and cell.data_type == "n")
    return Sheet(sheet.title, sheet.sheet_state != "visible", dict(rows), merged, unsaved)


def _text(value: object, number_format: str) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number_text(value, number_format)
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value).replace("_x000D_", "")  # How Excel stores a carriage return.


def _number_text(number: float, number_format: str) -> str:
    """With all its digits. The format counts only where it changes what is meant: 007, P007 and 50%."""
    if abs(number) >= _EXACT_BELOW:
        return f"{number:.14E}"
    if number_format.endswith("0%"):
        return f"{100 * number:.15g}%"
    if (padded := _PADDED.fullmatch(number_format)) and number >= 0 and number == int(number):
        return re.sub(r'["\\]', "", padded["prefix"]) + str(int(number)).zfill(len(padded["zeros"]))
    return f"{number:.15g}"
