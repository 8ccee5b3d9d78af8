"""Plain Qt widgets, set up as the panel wants them. Whatever text they are given stays text."""

import html
from collections.abc import Callable, Sequence

import qt
import slicer

from VSTAnnotatorLib import Desktop

# Translucent, so that they suit a light and a dark palette alike.
AMBER, RED, BLUE, GREEN = (255, 170, 0, 80), (230, 60, 60, 70), (60, 140, 230, 55), (50, 170, 90, 55)


def label(text: str = "", *, wrap: bool = True) -> qt.QLabel:
    made = qt.QLabel(text)
    made.textFormat = qt.Qt.PlainText
    made.wordWrap = wrap
    if wrap:
        narrow(made)
    return made


def heading(text: str) -> qt.QLabel:
    made = label(text)
    made.styleSheet = "font-weight: bold; margin-top: 4px"
    return made


def tinted(widget: qt.QWidget, name: str, tint: tuple[int, ...]) -> qt.QWidget:
    widget.objectName = name
    widget.styleSheet = f"#{name} {{ background: rgba{tint}; border-radius: 3px }}"
    widget.layout().setContentsMargins(6, 4, 6, 4)
    return widget


def narrow(widget: qt.QWidget) -> qt.QWidget:
    """A long name or path must not widen Slicer's module panel."""
    policy = widget.sizePolicy
    policy.setHorizontalPolicy(qt.QSizePolicy.Ignored)
    widget.sizePolicy = policy
    return widget


def tip(text: str) -> str:
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>" if text else ""


def caption(text: str) -> str:
    """For a button or a menu, where a single ampersand would vanish."""
    return text.replace("&", "&&")


def row(*widgets: qt.QWidget, stretch: int | None = None) -> qt.QWidget:
    """The widget at the index `stretch` takes the spare width."""
    layout = qt.QHBoxLayout()
    holder = _filled(layout, widgets)
    if stretch is not None:
        layout.setStretch(stretch, 1)
    return holder


def column(*widgets: qt.QWidget) -> qt.QWidget:
    return _filled(qt.QVBoxLayout(), widgets)


def form(*rows: tuple[str, qt.QWidget]) -> qt.QWidget:
    layout = qt.QGridLayout()
    layout.setColumnStretch(1, 1)
    for index, (text, field) in enumerate(rows):
        layout.addWidget(label(text, wrap=False), index, 0)
        layout.addWidget(field, index, 1)
    return _filled(layout, ())


def grid() -> qt.QWidget:
    return _filled(qt.QGridLayout(), ())


def comboBox(name: str, onChoice: Callable[[int], None]) -> qt.QComboBox:
    """`onChoice` hears the user, and never the panel's own refreshing."""
    box = qt.QComboBox()
    box.objectName = name
    box.sizeAdjustPolicy = qt.QComboBox.AdjustToMinimumContentsLengthWithIcon
    box.connect("activated(int)", onChoice)
    return box


def nodeBox(name: str, classes: Sequence[str], nothing: str) -> slicer.qMRMLNodeComboBox:
    box = slicer.qMRMLNodeComboBox()
    box.objectName = name
    box.nodeTypes = list(classes)
    box.showChildNodeTypes = box.addEnabled = box.removeEnabled = False
    box.noneEnabled, box.noneDisplay = True, nothing
    box.setMRMLScene(Desktop.scene())
    return box


def tree(name: str, headers: Sequence[str], rows: int, stretching: int = 0) -> qt.QTreeWidget:
    """A table that is at least `rows` high, and whose column `stretching` takes the spare width."""
    made = qt.QTreeWidget()
    made.objectName = name
    made.setHeaderLabels(list(headers))
    made.rootIsDecorated = False
    made.uniformRowHeights = made.allColumnsShowFocus = True
    made.horizontalScrollBarPolicy = qt.Qt.ScrollBarAlwaysOff
    made.minimumHeight = (rows + 1) * (made.fontMetrics().height() + 3) + 6
    made.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Ignored)
    header = made.header()
    header.stretchLastSection = False
    header.minimumSectionSize = 20
    for index in range(len(headers)):
        header.setSectionResizeMode(
            index, qt.QHeaderView.Stretch if index == stretching else qt.QHeaderView.ResizeToContents
        )
    return made


def addItem(parent: qt.QTreeWidgetItem, texts: Sequence[str] = ()) -> qt.QTreeWidgetItem:
    item = qt.QTreeWidgetItem(list(texts))
    parent.addChild(item)
    return item


def addHeading(parent: qt.QTreeWidgetItem, title: str) -> qt.QTreeWidgetItem:
    """A bold row across all columns, which cannot be selected."""
    item = addItem(parent, [title])
    item.setFlags(qt.Qt.ItemIsEnabled)
    item.setFirstColumnSpanned(True)
    font = item.font(0)
    font.setBold(True)
    item.setFont(0, font)
    return item


def setCells(item: qt.QTreeWidgetItem, texts: Sequence[str], tint: tuple[int, ...] | None, hint: str) -> None:
    brush = qt.QBrush(qt.QColor(*tint)) if tint else qt.QBrush()
    for index, text in enumerate(texts):
        item.setText(index, text)
        item.setBackground(index, brush)
        item.setToolTip(index, tip(hint))


def _filled(layout: qt.QLayout, widgets: Sequence[qt.QWidget]) -> qt.QWidget:
    holder = qt.QWidget()
    holder.setLayout(layout)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(4)
    for widget in widgets:
        layout.addWidget(widget)
    return holder
