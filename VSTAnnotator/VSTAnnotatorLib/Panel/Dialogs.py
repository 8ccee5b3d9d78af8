"""Asking for files. Each function gives nothing if the user cancels."""

from collections.abc import Callable, Iterable
from pathlib import Path

import qt
from slicer.i18n import tr as _

from vst_annotator.errors import OutputError
from VSTAnnotatorLib import Widgets


def openFile(parent: qt.QWidget, title: str, suffixes: Iterable[str]) -> Path | None:
    name = qt.QFileDialog.getOpenFileName(parent, title, "", _filter(title, suffixes))
    return Path(name) if name else None


def openFolder(parent: qt.QWidget, title: str) -> Path | None:
    name = qt.QFileDialog.getExistingDirectory(parent, title)
    return Path(name) if name else None


def saveFile(parent: qt.QWidget, title: str, stem: str, *suffixes: str) -> Path | None:
    name = qt.QFileDialog.getSaveFileName(parent, title, stem + suffixes[0], _filter(title, suffixes))
    if not name or name.lower().endswith(suffixes):
        return Path(name) if name else None
    path = Path(name + suffixes[0])
    if path.exists():  # The dialog has asked only about the name without its extension.
        raise OutputError(_("{path} exists. Type its whole name to replace it.").format(path=path))
    return path


def _filter(title: str, suffixes: Iterable[str]) -> str:
    return f"{title} ({' '.join(f'*{suffix}' for suffix in suffixes)})"


class FolderField:
    """A folder that is typed or browsed for, and remembered between sessions of Slicer."""

    def __init__(self, name: str, title: str, onChange: Callable[[], None]) -> None:
        self._title, self._setting, self._onChange = title, f"VSTAnnotator/{name}", onChange
        self.field = qt.QLineEdit(str(qt.QSettings().value(self._setting, "")))
        self.field.objectName, self.field.placeholderText = name, title
        self.field.connect("textChanged(QString)", self._changed)
        browse = qt.QToolButton()
        browse.text, browse.toolTip = "…", title
        browse.connect("clicked()", self._browse)
        self.field.toolTip = title
        self.widget = Widgets.row(self.field, browse)

    @property
    def path(self) -> Path:
        return Path(self.field.text.strip()).expanduser().absolute()

    def whyEmpty(self) -> str:
        return "" if self.field.text.strip() else _("Fill in: {title}.").format(title=self._title)

    def _browse(self) -> None:
        if folder := openFolder(self.widget, self._title):
            self.field.text = str(folder)

    def _changed(self, text: str) -> None:
        qt.QSettings().setValue(self._setting, text)
        self._onChange()
