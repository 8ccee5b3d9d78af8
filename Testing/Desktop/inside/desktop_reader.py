"""A reader at Slicer's own window. Keys and clicks are Qt events, so they work on any system."""

import os
import time
from pathlib import Path

import qt
import slicer

from support import reader

WINDOW = (1366, 728)  # What is left of a small laptop's screen.
MODULE = "VSTAnnotator"


class Reader(reader.Reader):
    def __init__(self):
        self.window = slicer.util.mainWindow()
        self.window.showNormal()
        self.window.resize(*WINDOW)
        self.go_to(MODULE)
        self["reader"].text = "Reader A"
        self.open_tab("Terms")  # One panel serves all tests.
        if self["blind"].checked:
            self.click("blind")

    @property
    def panel(self):
        return slicer.util.getModuleWidget(MODULE).panel

    def __getitem__(self, name):
        return next(found for found in self.descendants(self.panel.widget) if found.objectName == name)

    def key(self, widget, name):
        code, text = getattr(qt.Qt, f"Key_{name}"), name.lower() * (len(name) == 1)
        for kind in (qt.QEvent.KeyPress, qt.QEvent.KeyRelease):
            qt.QApplication.sendEvent(widget, qt.QKeyEvent(kind, code, qt.Qt.NoModifier, text))

    def click_at(self, widget, point):
        left = qt.Qt.LeftButton
        for kind, held in (
            (qt.QEvent.MouseButtonPress, left),
            (qt.QEvent.MouseButtonRelease, qt.Qt.NoButton),
        ):
            qt.QApplication.sendEvent(
                widget, qt.QMouseEvent(kind, qt.QPointF(point), left, held, qt.Qt.NoModifier)
            )

    def pause(self, milliseconds):
        loop = qt.QEventLoop()
        qt.QTimer.singleShot(milliseconds, loop.quit)
        loop.exec_()

    def until(self, condition, seconds=60):
        """As `wait`, but without the panel's help."""
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline
            self.pause(20)

    def mouse(self, view, *pixels):
        widget, ratio = view.VTKWidget(), view.devicePixelRatioF()
        places = [qt.QPointF(x / ratio, widget.height - 1 - y / ratio) for x, y in pixels]
        left, none = qt.Qt.LeftButton, qt.Qt.NoButton
        steps = [
            (qt.QEvent.MouseMove, places[0], none, none),
            (qt.QEvent.MouseButtonPress, places[0], left, left),
        ]
        steps += [(qt.QEvent.MouseMove, place, none, left) for place in places[1:]]
        for step in (*steps, (qt.QEvent.MouseButtonRelease, places[-1], left, none)):
            qt.QApplication.sendEvent(widget, qt.QMouseEvent(*step, qt.Qt.NoModifier))
            self.pause(30)

    def drop(self, *paths):
        """Drop files on the window, and accept the dialog that opens. Returns the types that it chose."""
        chosen = []

        def accept():
            if (dialog := qt.QApplication.activeModalWidget()) and dialog.objectName == "qSlicerDataDialog":
                timer.stop()
                table = slicer.util.findChild(dialog, "FileWidget")
                chosen.extend(table.cellWidget(row, 1).currentText for row in range(table.rowCount))
                dialog.accept()

        timer = qt.QTimer()
        timer.connect("timeout()", accept)
        timer.start(50)
        data = qt.QMimeData()
        data.setUrls([qt.QUrl.fromLocalFile(str(path)) for path in paths])
        where = (qt.Qt.CopyAction, data, qt.Qt.LeftButton, qt.Qt.NoModifier)
        qt.QApplication.sendEvent(self.window, qt.QDragEnterEvent(qt.QPoint(700, 300), *where))
        qt.QApplication.sendEvent(self.window, qt.QDropEvent(qt.QPointF(700, 300), *where))
        self.until(lambda: not timer.active)
        self.pause(300)
        return chosen

    def in_sight(self, name):
        """Whether all of a widget is on the screen, with no scrolling."""
        widget = self[name]
        return widget.visible and widget.visibleRegion().boundingRect().height() == widget.height

    def photograph(self, name):
        """Save the whole window, if VST_PICTURES names a folder."""
        if folder := os.environ.get("VST_PICTURES"):
            self.pause(500)
            slicer.util.forceRenderAllViews()
            self.window.grab().save(str(Path(folder, f"{name}.png")))
