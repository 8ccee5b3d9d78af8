"""Entering a term's value: numbered buttons, a list where there are many, or a field for a number."""

from collections.abc import Callable, Sequence
from functools import partial

import qt
from slicer.i18n import tr as _

from vst_annotator.packs.vocabulary import Scale
from vst_annotator.review.rows import TermRow
from VSTAnnotatorLib import Widgets

MOST_BUTTONS = 9
LETTERS_ACROSS = 54


class ValueChooser:
    """The values of a multiple-choice term gather in `ticked`, and are entered together."""

    def __init__(self, onValues: Callable[[Sequence[str]], None], onTick: Callable[[], None]) -> None:
        self.ticked: list[str] | None = None
        self._onValues, self._onTick = onValues, onTick
        self._row: TermRow | None = None
        self._listed: list[str] = []
        self._grid = Widgets.grid()
        self._buttons = [Widgets.narrow(qt.QPushButton(self._grid)) for _index in range(MOST_BUTTONS)]
        for index, button in enumerate(self._buttons):
            button.objectName, button.checkable = f"value{index + 1}", True
            button.connect("clicked()", partial(self.pick, index))
        self.list = Widgets.comboBox("valueList", self.pick)
        self.number = qt.QLineEdit()
        self.number.objectName = "valueNumber"
        self.number.connect("returnPressed()", lambda: self._enterNumber())
        self.widget = Widgets.column(self._grid, self.list, self.number)

    def show(self, row: TermRow | None, why: str, restart: bool) -> None:
        names = row.term.value_names if row else ()
        if restart or row != self._row:
            self._row, self.ticked = row, None
            self._arrange(names)
            self.number.text = row.values[0] if row and row.values and not names else ""
            self.number.placeholderText = (
                _("A number, in {unit}").format(unit=row.term.unit)
                if row and row.term.unit
                else _("A number")
            )
        chosen = self.ticked if self.ticked is not None else row.values if row else ()
        for button, name in zip(self._buttons, names, strict=False):
            button.checked, button.toolTip = name in chosen, Widgets.tip(why or name)
            font = button.font
            font.setBold(name in chosen)  # A dark palette hardly shows that a button is down.
            button.font = font
        listed = [f"✓ {name}" if name in chosen else name for name in names]
        if listed != self._listed:  # The list may be open while results arrive.
            self._listed = listed
            self.list.clear()
            self.list.addItems(listed)
            self.list.currentIndex = names.index(chosen[0]) if chosen and chosen[0] in names else -1
        self.list.visible = len(names) > MOST_BUTTONS
        self.number.visible = bool(row and row.term.scale is Scale.NUMBER)
        self.widget.enabled, self.widget.toolTip = not why, Widgets.tip(why)

    def pick(self, index: int) -> None:
        row = self._row
        if not row or index >= len(row.term.value_names):
            return
        name = row.term.value_names[index]
        if row.term.scale is not Scale.MULTIPLE:
            self._onValues([name])
            return
        ticked = set(row.values if self.ticked is None else self.ticked) ^ {name}
        self.ticked = [each for each in row.term.value_names if each in ticked]
        self._onTick()

    def _enterNumber(self) -> None:
        self.number.clearFocus()
        self._onValues([self.number.text])

    def _arrange(self, names: Sequence[str]) -> None:
        names = names if len(names) <= MOST_BUTTONS else ()
        across = max(1, min(len(names), 5, LETTERS_ACROSS // (max(map(len, names), default=0) + 5)))
        layout = self._grid.layout()
        for index, button in enumerate(self._buttons):
            layout.removeWidget(button)
            button.visible = index < len(names)
            if index < len(names):
                button.text = Widgets.caption(f"{index + 1}  {names[index]}")
                layout.addWidget(button, *divmod(index, across))
        for column in range(layout.columnCount()):
            layout.setColumnStretch(column, int(column < across))
        self._grid.visible = bool(names)
