"""A part of the panel. Its buttons act through the controller, and say why when they cannot."""

from collections.abc import Callable
from functools import partial

import ctk
import qt

from VSTAnnotatorLib import Widgets
from VSTAnnotatorLib.Panel.Controller import Controller
from VSTAnnotatorLib.Panel.Notice import Action

Why = Callable[[], str]


class Section:
    def __init__(self, controller: Controller) -> None:
        self.controller = controller
        self.widget = self.keyScope = Widgets.column()
        self._controls: list[tuple[qt.QPushButton | qt.QAction, tuple[Why, ...], str]] = []
        controller.listeners.append(self.refresh)

    def add(self, *widgets: qt.QWidget, stretch: int = 0) -> None:
        for widget in widgets:
            self.widget.layout().addWidget(widget, stretch)

    def button(
        self, name: str, text: str, action: Action, *whys: Why, tip: str = "", key: str = ""
    ) -> qt.QPushButton:
        """It is disabled while any of `whys`, asked in order, gives a reason."""
        button = qt.QPushButton(f"{text} ({key})" if key else text)
        button.objectName = name
        button.connect("clicked()", partial(self.act, action, *whys))
        self._controls.append((button, whys, tip))
        if key:
            self.shortcut(key, action, *whys)
        return button

    def menuButton(self, name: str, text: str) -> tuple[qt.QPushButton, qt.QMenu]:
        button = qt.QPushButton(text)
        button.objectName = name
        menu = qt.QMenu(button)
        menu.toolTipsVisible = True
        button.setMenu(menu)
        return button, menu

    def menuItem(
        self, menu: qt.QMenu, name: str, text: str, action: Action, *whys: Why, tip: str = ""
    ) -> None:
        item = menu.addAction(text)
        item.objectName = name
        item.connect("triggered()", partial(self.act, action, *whys))
        self._controls.append((item, whys, tip))

    def shortcut(self, key: str, action: Action, *whys: Why) -> None:
        """It works while `keyScope` is shown, unless the focus is in a widget that takes keys itself."""
        self.controller.keys.add(key, self.keyScope, partial(self.act, action, *whys))

    def act(self, action: Action, *whys: Why) -> None:
        def checked() -> None:
            if reason := _reason(whys):
                self.controller.notice.refuse(reason)
            else:
                action()

        self.controller.act(checked)

    def refresh(self) -> None:
        for control, whys, tip in self._controls:
            reason = _reason(whys)
            control.enabled, control.toolTip = not reason, Widgets.tip(reason or tip)


def collapsible(name: str, text: str, content: qt.QWidget) -> ctk.ctkCollapsibleButton:
    box = Widgets.narrow(ctk.ctkCollapsibleButton())
    box.objectName, box.text, box.collapsedHeight = name, text, 0
    layout = qt.QVBoxLayout(box)
    layout.setContentsMargins(4, 4, 4, 4)
    layout.addWidget(content)
    return box


def _reason(whys: tuple[Why, ...]) -> str:
    return next((reason for why in whys if (reason := why())), "")
