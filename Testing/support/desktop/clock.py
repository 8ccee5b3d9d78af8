"""Timing a reader's actions. In brackets is the longest that the window stands still."""

import time
from collections import defaultdict
from itertools import pairwise

import qt


class Clock:
    def __init__(self):
        self.cells = defaultdict(dict)
        self.clicked = set()

    def watch(self, reader, case):
        self.reader, self.case, click = reader, case, reader.click
        reader.click = lambda name: (self.clicked.add(name), click(name))

    def time(self, title, action, until=None):
        notice, refusals = self.reader.controller.notice, []
        refuse, notice.refuse = notice.refuse, lambda text: (refusals.append(text), refuse(text))
        turns, timer = [time.perf_counter()], qt.QTimer()
        timer.connect("timeout()", lambda: turns.append(time.perf_counter()))
        timer.start(5)
        try:
            action()
            self.reader.wait(until)
        finally:
            timer.stop()
            del notice.refuse
        turns.append(time.perf_counter())
        stall = max(later - earlier for earlier, later in pairwise(turns))
        self.cells[title][self.case] = " ".join([f"{turns[-1] - turns[0]:.2f} ({stall:.2f})", *refusals])

    def click(self, name, title="", path=None, until=None):
        """The title is the control's own by default. `path` is typed into its file dialog."""
        reader = self.reader

        def click():
            reader.click(name)

        action = (lambda: reader.with_file(path, click, wait=False)) if path else click
        self.time(title or reader[name].text.rstrip("…"), action, until)

    def table(self, cases):
        """In Markdown, with a column for each case."""
        rows = [
            ["Action", *(f"`{name}`, {size}" for name, size in cases.items())],
            ["---"] * (len(cases) + 1),
        ]
        rows += [[title, *(cells.get(name, "") for name in cases)] for title, cells in self.cells.items()]
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)
