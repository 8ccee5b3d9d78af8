"""CPU time of the panel's actions on a small and a large case: python Testing/Benchmarks/panel_speed.py DATA

In brackets is the longest that the window's thread computes between two turns of the event loop.
It fails if the panel has a button or a menu item that it has not timed.
"""

import os
import resource
import sys
import tempfile
import time
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support import desktop

CASES = {"crlm_1100": "1 lesion", "lits_117": "70 lesions"}


class Clock:
    def __init__(self):
        self.cells = defaultdict(dict)
        self.clicked, self.refusals = set(), []

    def watch(self, reader, case):
        self.reader, self.case, click = reader, case, reader.click
        reader.click = lambda name: (self.clicked.add(name), click(name))
        notice, refuse = reader.controller.notice, reader.controller.notice.refuse
        notice.refuse = lambda text: (
            self.refusals.append(text),
            print(case, text, file=sys.stderr),
            refuse(text),
        )

    def time(self, title, action, until=None):
        import qt

        def cpu():  # Teaching runs in a process of its own.
            return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

        turns, timer = [time.thread_time()], qt.QTimer()
        timer.connect("timeout()", lambda: turns.append(time.thread_time()))
        timer.start(0)
        start = cpu()
        action()
        self.reader.wait(until)
        turns.append(time.thread_time())
        timer.stop()
        stall = max(later - earlier for earlier, later in pairwise(turns))
        self.cells[title][self.case] = f"{cpu() - start:.2f} ({stall:.2f})" + ", refused" * bool(
            self.refusals
        )
        self.refusals.clear()

    def click(self, name, title="", path=None, until=None):
        """The title is the control's own by default. `path` is typed into its file dialog."""
        reader = self.reader

        def click():
            reader.click(name)

        action = (lambda: reader.with_file(path, click, wait=False)) if path else click
        self.time(title or reader[name].text.rstrip("…"), action, until)


def main(data, home):
    os.environ.update(XDG_CONFIG_HOME=home, XDG_STATE_HOME=home, VST_CACHE=home)
    desktop.install()
    from support.desktop import tour
    from support.desktop.reader import Reader

    clock = Clock()
    for name in CASES:
        reader, folder = Reader(), Path(home, name)
        clock.watch(reader, name)
        tour.take(clock, data / "liver-ct", folder)
        controls = tour.controls(reader)
        reader.close()
    print(f"| Action | {' | '.join(f'`{name}`, {size}' for name, size in CASES.items())} |\n|---|---|---|")
    for title, cells in clock.cells.items():
        print(f"| {title} | {' | '.join(cells.get(name, '') for name in CASES)} |")
    if missing := controls - clock.clicked:
        sys.exit(f"Not timed: {', '.join(sorted(missing))}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]).resolve(), temporary)
