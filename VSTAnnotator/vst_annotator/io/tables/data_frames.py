"""Rows as a pandas DataFrame."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from vst_annotator.extras import import_extra

if TYPE_CHECKING:
    import pandas


def data_frame(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> "pandas.DataFrame":
    """The table that `write_csv` would write. A cell that it leaves empty is NaN."""
    frame = import_extra("pandas", "pandas").DataFrame
    return frame([[_cell(row.get(column)) for column in columns] for row in rows], columns=columns)


def _cell(value: object) -> object:
    if value is None or value == "":
        return math.nan
    return str(value) if isinstance(value, str) else value  # A member of an enumeration becomes its text.
