"""The values in a table's cells, however they were typed."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container

from vst_annotator.io.tables.csv_files import Record, spelling_key, tidy

# What R, pandas and spreadsheets write where there is no value.
MISSING = re.compile(r"NA|<NA>|NULL|(?i:nan|#?n/a|#(div/0|value|ref|num|null)!|#name\?)")
Spellings = dict[str, dict[str, tuple[str, ...]]]


def patient_id(cell: str) -> str:
    """It keeps its letters, on which the pseudonym rests."""
    return "|".join(_parts(cell, lambda text: " ".join(text.split())))


def _parts(cell: str, clean: Callable[[str], str] = tidy) -> list[str]:
    return [] if MISSING.fullmatch(cell) else list(filter(None, map(clean, cell.split("|"))))


def usual_spellings(records: list[Record], but: Container[str]) -> Spellings:
    """For each column, each distinct cell's values in the spelling that the column uses most."""
    spellings = {}
    for column in (key for record in records[:1] for key in record.cells if key not in but):
        cells = Counter(record.cells[column] for record in records)
        uses: dict[str, Counter[str]] = defaultdict(Counter)
        for cell, count in cells.items():
            for part in _parts(cell):
                uses[spelling_key(part)][part] += count
        usual = {
            key: max(counts, key=lambda part: (counts[part], -len(part), part.isascii(), part))
            for key, counts in uses.items()
        }
        spellings[column] = {
            cell: tuple(dict.fromkeys(usual[spelling_key(part)] for part in _parts(cell))) for cell in cells
        }
    return spellings
