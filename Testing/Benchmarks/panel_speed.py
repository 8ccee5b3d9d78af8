"""CPU time of the panel's actions on a small and a large case: python Testing/Benchmarks/panel_speed.py DATA

"Longest stall" is the most that the main thread computes between two turns of the event loop.
"""

import os
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support import desktop


def measure(data, name, folder):
    import qt

    from support.desktop.reader import Reader
    from support.scenes import erase
    from vst_annotator.imaging.islands import islands
    from vst_annotator.reading.progress import is_pending
    from VSTAnnotatorLib.Scene import Segments

    def timed(title, action, until=None):
        turns, timer = [time.thread_time()], qt.QTimer()
        timer.connect("timeout()", lambda: turns.append(time.thread_time()))
        timer.start(0)
        start = time.process_time()
        action()
        reader.wait(until)
        turns.append(time.thread_time())
        timer.stop()
        stall = max(later - earlier for earlier, later in pairwise(turns))
        print(f"{name:10} {title:28} {time.process_time() - start:6.2f} s   longest stall {stall:5.2f} s")

    def first_is_ready():
        return reader.controller.hasReport and not is_pending(reader.report.lesions[0].answers)

    def click(control):
        return lambda: reader.click(control)

    reader = Reader()
    reader.scene.load_volume(data / "liver-ct" / f"{name}_ct.nrrd")
    outlines = reader.scene.load_segmentation(data / "liver-ct" / f"{name}_seg.nrrd")
    for segment in Segments.withRoles(outlines):
        reader.module.logic.setRole(outlines, segment.id, "liver" if segment.label == 1 else "lesion")
    reader.wait()
    timed("Annotate, to lesion 1", click("annotate"), first_is_ready)
    timed("Annotate, the rest", lambda: None)
    timed("Next and previous", lambda: reader.press("NP"))
    timed("Accept a term", lambda: reader.press("Y"), lambda: True)
    timed("Accept all, next", lambda: reader.press("A"), lambda: True)
    reader.wait()
    segment = next(each for each in Segments.segmentsOf(outlines) if each.role == "lesion")
    voxel = max(islands(segment.region), key=lambda part: part.count).indices()[0]
    erase(outlines, segment.id, lambda k, j, i: (k == voxel[0]) & (j == voxel[1]) & (i == voxel[2]))
    timed("Update after an edit", lambda: None)
    reader.open_tab("Outline")
    reader.select("lesions", "1")
    for control in ("refine", "similar", "couinaud"):
        timed(reader[control].text, click(control))
    for suffix in (".json", ".ttl", ".html"):
        path, export = folder / f"{name}{suffix}", click(f"export{suffix}")
        timed(f"Export {suffix}", lambda path=path, export=export: reader.with_file(path, export))
    reader.close()


def main(data):
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(XDG_CONFIG_HOME=home, XDG_STATE_HOME=home)
        desktop.install()
        for name in ("crlm_1100", "lits_117"):
            measure(data, name, Path(home))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
