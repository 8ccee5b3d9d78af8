"""How a TABLE was read, for its author to check."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from vst_annotator.io.tables.columns import Columns, Renaming
from vst_annotator.io.tables.csv_files import tidy
from vst_annotator.io.tables.table import CLASS_TERM, Row, Terms, read_columns, read_table, table_records
from vst_annotator.words import counted

_MOST_SHOWN = 40  # Values of one term.


@dataclass(frozen=True, repr=False)
class TableSummary:
    """How a table was read. Print it to see all.

    `columns.used` gives the header that served as each of `case_id`, `mask`, `patient_id` and so on.
    `values[term]` counts the rows that have each value, `unlabelled[term]` those that have none, and
    `respelt[term]` gives the values of each cell that was not taken as it is written.
    """

    name: str
    rows: int
    cases: int
    patients: int
    rows_without_patient: int
    rows_without_mask: int
    columns: Columns
    folds: Mapping[str, int]
    values: Mapping[str, Mapping[str, int]]
    unlabelled: Mapping[str, int]
    respelt: Mapping[str, Mapping[str, tuple[str, ...]]]

    def __repr__(self) -> str:
        return f"<TableSummary of {self._size()}>"

    def __str__(self) -> str:
        lines = [self._size(), *self.columns.text(list(self.values)).splitlines()]
        if self.rows_without_mask == self.rows and "image" in self.columns.used:
            lines.append("No masks: each row is a whole image")
        elif 0 < self.rows_without_mask < self.rows:
            lines.append(f"Rows without a mask: {self.rows_without_mask}")
        if self.folds:
            lines.append(f"Folds: {_counts(self.folds)}")
        for term, counts in self.values.items():
            lines.append(f"{term}: {_counts(counts) or 'no values'}; {self.unlabelled[term]} unlabelled")
            for cell, values in self.respelt[term].items():
                lines.append(f'  "{cell}" is read as {"|".join(values) or "unlabelled"}')
        return "\n  ".join(lines)

    def _size(self) -> str:
        patients = counted(self.patients, "patient") if self.patients else "no patient IDs"
        if self.patients and self.rows_without_patient:
            patients += f", and {counted(self.rows_without_patient, 'row')} without a patient ID"
        return f"{self.name}: {counted(self.rows, 'row')}, {counted(self.cases, 'case')}, {patients}"


def summarise_table(path: Path, terms: Terms, images: bool = True, renaming: Renaming = ()) -> TableSummary:
    """Without `terms`, each column that could be one is counted."""
    rows = read_table(path, images=images, terms=terms, renaming=renaming)
    names = [term for term in terms if rows[0].has(term)] if terms else list(rows[0].cells)
    if path.is_dir():
        columns, records = Columns({"image": "image"}, (CLASS_TERM,), {}), []
    else:
        columns = read_columns(path, images=images, terms=list(terms), renaming=renaming)
        records = list(table_records(path, images, renaming))
    respelt = {
        term: {
            tidy(record[term]): row.values(term)
            for record, row in zip(records, rows, strict=False)
            if tidy(record[term]) != "|".join(row.values(term))
        }
        for term in names
    }
    return TableSummary(
        name=path.name,
        rows=len(rows),
        cases=len({row.case_id for row in rows}),
        patients=len({row.patient_id for row in rows} - {""}),
        rows_without_patient=sum(not row.patient_id for row in rows),
        rows_without_mask=sum(not (row.masks or row.role_masks) for row in rows),
        columns=columns,
        folds=dict(sorted(Counter(row.fold for row in rows if row.fold).items())),
        values={term: _value_counts(rows, term) for term in names},
        unlabelled={term: sum(not row.values(term) for row in rows) for term in names},
        respelt=respelt,
    )


def _value_counts(rows: Sequence[Row], term: str) -> dict[str, int]:
    """The commonest first."""
    counts = Counter(value for row in rows for value in row.values(term))
    return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))


def _counts(counts: Mapping[str, int]) -> str:
    shown = [f"{value} ({count})" for value, count in counts.items()]
    more = [f"and {len(shown) - _MOST_SHOWN} more"] if len(shown) > _MOST_SHOWN else []
    return ", ".join(shown[:_MOST_SHOWN] + more)
