"""What an image's source says of its patient, study and series.

These facts identify the patient, so they stay in memory. A report holds only what `reports/study.py` makes
of them.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date

import numpy as np
from numpy.typing import ArrayLike

from vst_annotator.case.geometry import Grid
from vst_annotator.errors import InputError

_FIRST_YEAR = 1902  # Anonymisers write 1900-01-01, 1901-01-01 or the year 1 for an unknown date.


@dataclass(frozen=True, eq=False)
class SourceSlices:
    """The parallel images of a series, under the numbers that viewers show."""

    numbers: tuple[int, ...]
    origins_mm: np.ndarray
    normal: np.ndarray

    def number_at(self, point_mm: ArrayLike) -> int:
        return self.numbers[int(np.abs((self.origins_mm - np.asarray(point_mm)) @ self.normal).argmin())]

    def lie_on(self, grid: Grid) -> bool:
        """Whether the grid's middle is the slices' middle, which is not so once a volume has been moved."""
        heights_mm = self.origins_mm @ self.normal
        middle_mm = grid.to_world((np.array(grid.shape) - 1) / 2) @ self.normal
        return bool(abs(middle_mm - (heights_mm.min() + heights_mm.max()) / 2) < grid.spacing_mm[0] / 2)


@dataclass(frozen=True, kw_only=True)
class Origin:
    """A fact that the source does not give is empty or None."""

    patient_name: str = field(default="", repr=False)
    patient_id: str = field(default="", repr=False)
    birth_date: date | None = field(default=None, repr=False)
    sex: str = ""  # "female", "male" or "other".
    age_years: int | None = field(default=None, repr=False)
    study_uid: str = field(default="", repr=False)
    study_date: date | None = field(default=None, repr=False)
    study_description: str = field(default="", repr=False)
    accession_number: str = field(default="", repr=False)
    series_uid: str = field(default="", repr=False)
    series_number: int | None = None
    slices: SourceSlices | None = field(default=None, repr=False)


def read_date(text: str) -> date | None:
    """The date in 2024-03-31 or 20240331, or None if there is none that a study could have."""
    digits = text.strip().replace("-", "").replace(".", "")
    with suppress(ValueError):
        if len(digits) == 8 and (found := date.fromisoformat(digits)).year >= _FIRST_YEAR:
            return found
    return None


def given_date(value: date | str) -> date:
    """A study's date as a user gave it."""
    found = read_date(value if isinstance(value, str) else f"{value:%Y-%m-%d}")
    if found is None:
        raise InputError(f"`study_date` takes a year, month and day such as 2024-03-31, not {str(value)!r}.")
    return found
