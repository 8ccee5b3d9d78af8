"""A reader at the panel, who can only do what a user can: click what is shown and enabled, type, and wait."""

import time

import numpy as np
import qt
import slicer


class Reader:
    """Subclasses seat the reader: they set `window` and `panel`, and say how input and time pass."""

    def key(self, widget, name):
        raise NotImplementedError

    def pause(self, milliseconds):
        raise NotImplementedError

    def mouse(self, view, *pixels):
        """Press at the first pixel, counted from the lower left as VTK does, and release at the last."""
        raise NotImplementedError

    def mouse_on_slice(self, name, *points_lps):
        view = slicer.app.layoutManager().sliceWidget(name).sliceView()
        to_xy = np.linalg.inv(np.reshape(view.mrmlSliceNode().GetXYToRAS().GetData(), (4, 4)))
        self.mouse(view, *((to_xy @ [-x, -y, z, 1])[:2] for x, y, z in points_lps))

    def settle(self):
        """Wait also for the features that are computed in the pauses."""
        self.wait()
        self.wait()

    def go_to(self, module):
        slicer.util.selectModule(module)
        self.pause(20)

    def sign(self):
        self.click("sign")
        self.answer("Sign")
        self.wait()
        assert self.report.signature, self.notice

    @property
    def controller(self):
        return self.panel.controller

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
            self.key(qt.QApplication.focusWidget() or self.window, key)

    def enter(self, name, text):
        field = self[name]
        assert field.enabled, field.toolTip
        field.setFocus()
        field.selectAll()
        field.insert(text)
        self.key(field, "Return")

    def choose(self, name, text):
        box = self[name]
        assert box.enabled
        box.currentIndex = next(index for index in range(box.count) if box.itemText(index).startswith(text))
        box.activated(box.currentIndex)

    def open_tab(self, text):
        tabs = self["tabs"]
        tabs.currentIndex = next(index for index in range(tabs.count) if tabs.tabText(index) == text)

    def click_passage(self, key):
        """Follow the link of a passage in the Report tab."""
        position = list(self.controller.reading.passages()).index(key)
        assert f'href="{position}"' in self["document"].toHtml()
        self["document"].anchorClicked(qt.QUrl(str(position)))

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
        deadline = time.monotonic() + 120
        while not until():
            assert time.monotonic() < deadline, self.notice
            self.pause(5)

    def annotate(self):
        self.wait()
        self.click("annotate")
        self.wait()

    def descendants(self, parent):
        for child in parent.children():
            yield child
            yield from self.descendants(child)
