"""The panel's one place for messages and questions. It is not modal, so the views stay in reach."""

from collections.abc import Callable, Mapping
from functools import partial

import qt

from VSTAnnotatorLib import Widgets

Action = Callable[[], object]


class Notice:
    def __init__(self, attempt: Callable[[Action], None]) -> None:
        self._attempt = attempt
        self._actions: list[Action] = []
        self._buttons: list[qt.QPushButton] = []
        self.label = Widgets.label()
        self.label.objectName = "notice"
        self.label.textInteractionFlags = qt.Qt.TextSelectableByMouse
        self.widget = qt.QFrame()
        self._layout = qt.QVBoxLayout(self.widget)
        self._layout.setSpacing(3)
        self._layout.addWidget(self.label)
        self.clear()

    @property
    def asking(self) -> bool:
        return bool(self._actions)

    def tell(self, text: str) -> None:
        self._show(text, Widgets.BLUE, {})

    def warn(self, text: str) -> None:
        self._show(text, Widgets.AMBER, {})

    def refuse(self, text: str) -> None:
        self._show(text, Widgets.RED, {})

    def ask(self, text: str, choices: Mapping[str, Action]) -> None:
        """The question lapses with the reader's next action."""
        self._show(text, Widgets.AMBER, choices)

    def clear(self) -> None:
        self._show("", Widgets.BLUE, {})

    def _show(self, text: str, tint: tuple[int, ...], choices: Mapping[str, Action]) -> None:
        self.label.text = text
        self._actions = list(choices.values())
        for index in range(len(self._buttons), len(choices)):
            button = Widgets.narrow(qt.QPushButton())
            button.objectName = f"choice{index}"
            button.connect("clicked()", partial(self._choose, index))
            self._layout.addWidget(button)
            self._buttons.append(button)
        for button, choice in zip(self._buttons, [*choices, *[""] * len(self._buttons)], strict=False):
            button.text, button.toolTip, button.visible = (
                Widgets.caption(choice),
                Widgets.tip(choice),
                bool(choice),
            )
        Widgets.tinted(self.widget, "noticeFrame", tint)
        self.widget.visible = bool(text)

    def _choose(self, index: int) -> None:
        action = self._actions[index]
        self.clear()
        self._attempt(action)
