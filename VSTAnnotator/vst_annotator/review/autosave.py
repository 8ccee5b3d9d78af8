"""Keeping each edit on disk at once, to be offered back after a crash."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import platformdirs

from vst_annotator.case.case import Case
from vst_annotator.errors import InputError, OutputError
from vst_annotator.files import PathLike, write_bytes
from vst_annotator.reports import json_format
from vst_annotator.reports.content import read_content
from vst_annotator.reports.report import Answer, Finding, Report
from vst_annotator.reports.validation import check_findings

MOST_EDITS = 500  # After these the file is written afresh, so that it stays small.


@dataclass(frozen=True)
class _Edit:
    lesions: tuple[Finding, ...]
    answers: dict[str, Answer] | None
    history: tuple[str, ...] = ()  # What the edit added to the report's.


class Autosave:
    """A file per report version and reader: the report, then a line with what each edit changed.

    An edit so costs the same whether the case has one lesion or two hundred.
    """

    def __init__(self, folder: PathLike | None = None) -> None:
        self.folder = Path(
            folder or platformdirs.user_state_path("vst-annotator", appauthor=False) / "autosave"
        )
        self._saved: Report | None = None
        self._edits = 0
        self._written: list[Path] = []  # In this sitting, the latest last. Readers may take turns in it.

    def save(self, report: Report, reader: str = "") -> None:
        """A report that holds no work of `reader` is not kept: it can be computed or opened again."""
        reader = self._owner(report, reader)
        path = self._path(report, reader)
        if reader not in report.readers:
            # All was undone. A file from an earlier sitting stays, to be recovered.
            ours = self._of_sitting(report)
            self._remove([each for each in ours if each == path or not report.readers])
            return
        saved = self._saved if self._written[-1:] == [path] else None
        self._saved = None  # After a failed write, the next one starts afresh.
        if saved and self._edits < MOST_EDITS and _is_edit_of(report, saved) and path.exists():
            lesions = tuple(
                new for old, new in zip(saved.lesions, report.lesions, strict=True) if old is not new
            )
            answers = None if report.answers is saved.answers else report.answers
            _append(path, _Edit(lesions, answers, report.history[len(saved.history) :]))
            self._edits += 1
        else:
            write_bytes(path, json_format.encode(report) + b"\n")
            self._edits = 0
            self._written = [*(other for other in self._written if other != path), path]
        self._saved = report

    def recover(self, case: Case | str, reader: str = "") -> Report | None:
        """The latest unsaved work on a case or a case ID; with `reader`, only work that is theirs."""
        paths = list(self.folder.glob(f"{_key(case if isinstance(case, str) else case.id)}-*.jsonl"))
        if reader := " ".join(reader.split()):  # A colleague's file is theirs, whoever else has spoken in it.
            paths = [path for path in paths if path.stem.split("-")[3:] in ([], [_key(reader)])]
        damaged = None
        for path in sorted(paths, key=lambda path: path.stat().st_mtime_ns, reverse=True):
            try:
                report = _replay(path)
            except InputError as error:
                damaged = error
                continue
            if not reader or reader in report.readers:
                return report
        if damaged:
            raise damaged
        return None

    def discard(self, report: Report, reader: str = "") -> None:
        """The file of `reader`, and those of this sitting. Other readers' files stay."""
        nameless = self.folder / f"{_stem(report)}.jsonl"  # The format allows a file without a reader.
        self._remove([self._path(report, self._owner(report, reader)), nameless, *self._of_sitting(report)])

    def _of_sitting(self, report: Report) -> list[Path]:
        return [path for path in self._written if path.stem.startswith(f"{_stem(report)}-")]

    def _remove(self, paths: list[Path]) -> None:
        self._saved, self._written = None, [path for path in self._written if path not in paths]
        for path in paths:
            with suppress(OSError):
                path.unlink()

    def _owner(self, report: Report, reader: str) -> str:
        """Where no reader is named, the work is that of whoever acted last."""
        if reader.strip() or not (acts := report.acts):
            return " ".join(reader.split())
        return max(acts, key=lambda act: act.time).reader

    def _path(self, report: Report, reader: str) -> Path:
        return self.folder / f"{_stem(report)}-{_key(reader)}.jsonl"


def _stem(report: Report) -> str:
    return f"{_key(report.case_id)}-{_key(report.id)}-{report.version}"


def _key(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _is_edit_of(report: Report, saved: Report) -> bool:
    """Whether a line can say all that differs."""
    return _frame(saved) == _frame(report) and report.history[: len(saved.history)] == saved.history


def _frame(report: Report) -> tuple[Report, list[str]]:
    """All that an edit line cannot change."""
    return replace(report, lesions=(), answers={}), [finding.id for finding in report.lesions]


def _append(path: Path, edit: _Edit) -> None:
    try:
        with path.open("ab") as file:
            file.write(msgspec.json.encode(edit) + b"\n")
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror}.") from error


def _replay(path: Path) -> Report:
    first, *lines = read_content(path).split(b"\n")
    report = json_format.decode(first, str(path))
    lesions, answers = {finding.id: finding for finding in report.lesions}, report.answers
    history = list(report.history)
    for line in lines:
        try:
            edit = msgspec.json.decode(line, type=_Edit)
            check_findings(replace(report, lesions=edit.lesions, answers=edit.answers or {}))
        except (msgspec.MsgspecError, ValueError, RecursionError):
            break  # The end of the file, or a line that the crash cut short or spoilt.
        if any(finding.id not in lesions for finding in edit.lesions):
            break
        lesions |= {finding.id: finding for finding in edit.lesions}
        answers = answers if edit.answers is None else edit.answers
        history += edit.history
    return replace(report, lesions=tuple(lesions.values()), answers=answers, history=tuple(history))
