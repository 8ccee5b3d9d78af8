"""The reading keys. They are plain letters, so they must give way to any widget that takes letters itself."""

from collections.abc import Callable

import qt

from VSTAnnotatorLib import Desktop

# Text fields, and lists that jump to the entry that is typed.
TAKE_KEYS = ("QAbstractItemView", "QAbstractSpinBox", "QComboBox", "QLineEdit", "QPlainTextEdit", "QTextEdit")
_FOCUS_CHANGED = "focusChanged(QWidget*,QWidget*)"


class Keys:
    def __init__(self) -> None:
        self._shortcuts: list[qt.QShortcut] = []
        self._lists: list[qt.QWidget] = []
        self._onLeaving: list[tuple[qt.QWidget, Callable[[], None]]] = []
        Desktop.application().connect(_FOCUS_CHANGED, self._onFocus)

    def add(self, key: str, scope: qt.QWidget, action: Callable[[], None]) -> None:
        """The key works while `scope` is shown, in the views too."""
        shortcut = qt.QShortcut(scope)
        shortcut.key = qt.QKeySequence(key)
        shortcut.autoRepeat = False  # A held key must not accept lesion after lesion unseen.
        shortcut.enabled = self._isFree(qt.QApplication.focusWidget())
        shortcut.connect("activated()", action)
        self._shortcuts.append(shortcut)

    def workIn(self, ownList: qt.QWidget) -> None:
        """For the lists in which the reading is done."""
        self._lists.append(ownList)

    def onLeaving(self, field: qt.QWidget, action: Callable[[], None]) -> None:
        """For a text of several lines, which has no signal that its editing is finished."""
        self._onLeaving.append((field, action))

    def close(self) -> None:
        Desktop.application().disconnect(_FOCUS_CHANGED, self._onFocus)

    def _isFree(self, focus: qt.QWidget | None) -> bool:
        return not focus or focus in self._lists or not any(map(focus.inherits, TAKE_KEYS))

    def _onFocus(self, old: qt.QWidget | None, new: qt.QWidget | None) -> None:
        free = self._isFree(new)
        for shortcut in self._shortcuts:
            shortcut.enabled = free
        for field, action in self._onLeaving:
            if old and old == field:
                action()
