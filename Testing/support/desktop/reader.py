"""A reader at the panel, who can only do what a user can: click what is shown and enabled, type, and wait."""

import time

import qt
import slicer

from support.scenes import Scene


class Reader:
    def __init__(self, name="Reader A", scene=None):
        import VSTAnnotator

        self.scene = scene or Scene()
        slicer.mrmlScene = self.scene.mrml
        qt.QApplication.setFont(qt.QFont("DejaVu Sans", 9))
        self.window, self.page = qt.QScrollArea(), qt.QWidget()  # As Slicer's module panel.
        qt.QVBoxLayout(self.page).setContentsMargins(4, 4, 4, 4)
        self.window.widgetResizable = True
        self.window.setWidget(self.page)
        self.module = VSTAnnotator.VSTAnnotatorWidget(self.page)
        self.module.setup()
        self.window.resize(450, 780)
        self.window.show()
        self.window.activateWindow()
        qt.QTest.qWait(1)
        self.panel = self.module.panel
        if self.panel:
            self.controller = self.panel.controller
            self["reader"].text = name

    def close(self):
        self.module.cleanup()
        for found in self.descendants(self.window):
            if isinstance(found, slicer.qMRMLNodeComboBox):
                found.setMRMLScene(None)
        self.window.close()

    def __getitem__(self, name):
        return next(found for found in self.descendants(self.window) if found.objectName == name)

    @property
    def notice(self):
        return self["notice"].text

    @property
    def report(self):
        return self.controller.report

    def click(self, name):
        control = self[name]
        assert control.enabled, control.toolTip
        if control.isWidgetType():
            assert control.visible, f"{name} is not shown"
            control.click()
        else:
            control.trigger()

    def answer(self, words):
        """Click the choice of the open question that has these words."""
        choices = [each for each in self["noticeFrame"].children() if each.objectName.startswith("choice")]
        self.click(next(each.objectName for each in choices if each.visible and words in each.text))

    def press(self, keys):
        self.window.activateWindow()  # With no window manager, nothing does this after a dialog.
        self.wait(lambda: self.window.isActiveWindow)
        for key in keys:
            qt.QTest.keyClick(qt.QApplication.focusWidget() or self.window, getattr(qt.Qt, f"Key_{key}"))

    def enter(self, name, text):
        field = self[name]
        assert field.enabled, field.toolTip
        field.setFocus()
        field.selectAll()
        field.insert(text)
        qt.QTest.keyClick(field, qt.Qt.Key_Return)

    def choose(self, name, text):
        box = self[name]
        assert box.enabled
        box.currentIndex = next(index for index in range(box.count) if box.itemText(index).startswith(text))
        box.activated(box.currentIndex)

    def open_tab(self, text):
        tabs = self["tabs"]
        tabs.currentIndex = next(index for index in range(tabs.count) if tabs.tabText(index) == text)

    def items(self, name):
        tree = self[name]
        tops = [tree.topLevelItem(index) for index in range(tree.topLevelItemCount)]
        return [item for top in tops for item in (top, *map(top.child, range(top.childCount())))]

    def rows(self, name):
        return [[item.text(column) for column in range(self[name].columnCount)] for item in self.items(name)]

    def select(self, name, *texts):
        """The rows whose first cells are these."""
        first, *others = (next(item for item in self.items(name) if item.text(0) == text) for text in texts)
        self[name].setCurrentItem(first)
        for item in others:
            item.setSelected(True)

    def with_file(self, path, action, wait=True):
        """Do something that opens a file dialog, type the path into it, and wait for what that starts."""

        def fill():
            if dialog := qt.QApplication.activeModalWidget():
                timer.stop()
                field = next(each for each in self.descendants(dialog) if each.objectName == "fileNameEdit")
                field.text = str(path)
                dialog.accept()

        timer = qt.QTimer()
        timer.connect("timeout()", fill)
        timer.start(5)
        action()
        assert not timer.active, "No dialog was shown."
        if wait:
            self.wait()

    def wait(self, until=None):
        """Let the event loop run; by default until the panel has caught up with the scene."""
        self.panel.look()
        until = until or (lambda: not any(job.running for job in self.controller.jobs))
        deadline = time.monotonic() + 300
        while not until():
            assert time.monotonic() < deadline, self.notice
            qt.QTest.qWait(5)

    def annotate(self, case=None):
        inputs = case and self.scene.add_case(case)
        self.wait()
        self.click("annotate")
        self.wait()
        return inputs

    def descendants(self, parent):
        for child in parent.children():
            yield child
            yield from self.descendants(child)
