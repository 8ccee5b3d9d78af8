"""A reader at the panel, on the real scene and the stand-in widgets."""

import qt
import slicer

from support import reader
from support.desktop import application
from support.desktop.views import qMRMLLayoutManager
from support.scenes import Scene


class ModulePage(qt.QWidget):
    isEntered = False


class Reader(reader.Reader):
    def __init__(self, name="Reader A", scene=None):
        import VSTAnnotator

        self.scene = scene or Scene()
        slicer.mrmlScene = self.scene.mrml
        application.app._layout = qMRMLLayoutManager(self.scene.mrml)
        qt.QApplication.setFont(qt.QFont("DejaVu Sans", 9))
        self.window, self.page = qt.QScrollArea(), ModulePage()  # As Slicer's module panel.
        qt.QVBoxLayout(self.page).setContentsMargins(4, 4, 4, 4)
        self.window.widgetResizable = True
        self.window.setWidget(self.page)
        self.module = VSTAnnotator.VSTAnnotatorWidget(self.page)
        self.module.setup()
        application.widgets.clear()
        application.widgets["VSTAnnotator"], application.selector.selected = self.module, ""
        application.selector.select("VSTAnnotator")
        self.window.resize(450, 780)
        self.window.show()
        self.window.activateWindow()
        self.pause(1)
        self.panel = self.module.panel
        if self.panel:
            self["reader"].text = name

    def key(self, widget, name):
        qt.QTest.keyClick(widget, getattr(qt.Qt, f"Key_{name}"))

    def click_at(self, widget, point):
        qt.QTest.mouseClick(widget, qt.Qt.LeftButton, qt.Qt.NoModifier, point)

    def pause(self, milliseconds):
        qt.QTest.qWait(milliseconds)

    def mouse(self, view, *pixels):
        moves = [(pixel, "MouseMoveEvent") for pixel in pixels[1:]]
        for pixel, event in (
            (pixels[0], "LeftButtonPressEvent"),
            *moves,
            (pixels[-1], "LeftButtonReleaseEvent"),
        ):
            view.interactor().SetEventPosition(*map(round, pixel))
            view.interactor().InvokeEvent(event)

    def close(self):
        self.module.cleanup()
        for found in self.descendants(self.window):
            if isinstance(found, slicer.qMRMLNodeComboBox):
                found.setMRMLScene(None)
        self.window.close()

    def annotate(self, case=None):
        inputs = case and self.scene.add_case(case)
        super().annotate()
        return inputs
