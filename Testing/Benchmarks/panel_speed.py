"""Seconds of the panel's actions on a small and a large case: python Testing/Benchmarks/panel_speed.py DATA

This needs no Slicer. `Testing/Desktop/inside/check_every_action.py` prints the same table in the real one.
It fails if the panel has a button or a menu item that it has not timed.
"""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path

import pydicom

sys.path.insert(0, str(Path(__file__).parents[1]))

from support import desktop
from vst_annotator.io.cases import read_image


def load(scene, series, mask):
    """As the DICOM browser would leave the volume."""
    import slicer

    from VSTAnnotatorLib.Scene import Geometry

    image = read_image(series)
    files = {pydicom.dcmread(path).SOPInstanceUID: str(path) for path in image.dicom_files}
    slicer.dicomDatabase.files.update(files)
    volume = scene.add_volume(image.voxels)
    volume.SetIJKToRASMatrix(Geometry.ijkToRasOf(image.grid))
    volume.SetAttribute("DICOM.instanceUIDs", " ".join(files))
    return scene.load_segmentation(mask)


def main(data, home):
    os.environ.update(XDG_CONFIG_HOME=home, XDG_STATE_HOME=home, VST_CACHE=home)
    desktop.install()
    from support.desktop import tour
    from support.desktop.clock import Clock
    from support.desktop.reader import Reader

    clock = Clock()
    for name in tour.CASES:
        reader = Reader()
        clock.watch(reader, name)
        tour.take(clock, data / "liver-ct", Path(home, name), partial(load, reader.scene))
        controls = tour.controls(reader)
        reader.close()
    print(clock.table(tour.CASES))
    if missing := controls - clock.clicked:
        sys.exit(f"Not timed: {', '.join(sorted(missing))}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]).resolve(), temporary)
