"""A reader's list of cases, from a TABLE. Each reader has a folder, and sees no other's."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from vst_annotator.case.case import Case
from vst_annotator.case.organ_type import OrganType
from vst_annotator.errors import InputError
from vst_annotator.files import PathLike
from vst_annotator.io.tables.csv_files import spelling_key
from vst_annotator.io.tables.table import Row, read_row
from vst_annotator.reports.formats import read_report, write_report
from vst_annotator.reports.report import Report
from vst_annotator.review.autosave import Autosave
from vst_annotator.review.case_list import (
    distinct_cases,
    file_stem,
    latest_version,
    reported_rows,
    version_path,
)
from vst_annotator.review.decisions import reader_name


class CaseStatus(StrEnum):
    NEW = "new"
    STARTED = "started"
    SIGNED = "signed"


@dataclass(frozen=True, eq=False)
class Item:
    case_id: str
    row: Row


class Worklist:
    """Where the table has a `reader` column, the list holds this reader's rows and those without a name."""

    def __init__(
        self,
        table: PathLike,
        folder: PathLike,
        reader: str,
        roles: Iterable[str] = (),
        split: bool = True,
        organ: OrganType | None = None,
    ) -> None:
        self.reader, self.roles, self.split = reader_name(reader), tuple(roles), split
        self.organ = organ  # The pack's.
        self.folder = Path(folder) / file_stem(self.reader.casefold())
        rows = reported_rows(table, key_folder=Path(folder), organ=organ)
        mine = [row for row in rows if spelling_key(row.reader) in ("", spelling_key(self.reader))]
        if not mine:
            names = ", ".join(sorted({row.reader for row in rows}))
            raise InputError(f"{table} has no case for {self.reader!r}. Its readers are: {names}.")
        self.items = tuple(Item(row.case_id, row) for row in distinct_cases(mine))

    def state(self, item: Item) -> CaseStatus:
        report = self.report(item)
        return CaseStatus.NEW if not report else CaseStatus.SIGNED if report.signature else CaseStatus.STARTED

    def next_item(self) -> Item | None:
        """The first case that was left unsigned, or else the first new one; None once all are signed."""
        states = {item: self.state(item) for item in self.items}
        waiting = (
            item
            for wanted in (CaseStatus.STARTED, CaseStatus.NEW)
            for item in states
            if states[item] is wanted
        )
        return next(waiting, None)

    def read_case(self, item: Item) -> Case:
        return read_row(item.row, roles=self.roles, split=self.split, organ=self.organ)

    def report(self, item: Item) -> Report | None:
        """This reader's latest work on the case, whether it was saved or only autosaved."""
        path = latest_version(self.folder, item.case_id)
        saved, unsaved = read_report(path) if path else None, self.autosave(item).recover(item.case_id)
        return unsaved if unsaved and (not saved or unsaved.version >= saved.version) else saved

    def save(self, item: Item, report: Report) -> Path:
        """Each version has a file of its own."""
        if report.case_id != item.case_id:
            raise InputError(f"This report is of case {report.case_id!r}, not of {item.case_id!r}.")
        if others := [name for name in report.readers if spelling_key(name) != spelling_key(self.reader)]:
            raise InputError(f"This report holds work of {others[0]}, and the worklist is {self.reader}'s.")
        path = version_path(self.folder, item.case_id, report.version)
        write_report(report, path)
        self.autosave(item).discard(report)
        return path

    def autosave(self, item: Item) -> Autosave:
        """For the Reading of this case."""
        return _FiledAutosave(self, item)


class _FiledAutosave(Autosave):
    """A signed report goes straight to its place in the reader's folder."""

    def __init__(self, worklist: Worklist, item: Item) -> None:
        super().__init__(worklist.folder / ".autosave")
        self._worklist, self._item = worklist, item

    def save(self, report: Report, reader: str = "") -> None:
        super().save(report, reader)
        if report.signature:
            self._worklist.save(self._item, report)

    def _owner(self, report: Report, reader: str) -> str:
        """The folder is one reader's, however they spell their name, so a report has one file in it."""
        return next(iter(report.readers), "")

    def _path(self, report: Report, reader: str) -> Path:
        return super()._path(report, "")
