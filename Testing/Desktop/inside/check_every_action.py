"""Every button of the panel, on a small and a large real case. It prints how long each takes."""

import slicer
from DICOMLib import DICOMUtils


def test_every_action_runs(reader, data, database, tmp_path, monkeypatch):
    from support.desktop import tour
    from support.desktop.clock import Clock

    def load(series, mask):
        database.initializeDatabase()  # Both cases bear one made-up patient and study.
        DICOMUtils.importDicom(str(series), database)
        DICOMUtils.loadPatientByUID(*database.patients())
        return slicer.util.loadSegmentation(str(mask))

    monkeypatch.setenv("VST_CACHE", str(tmp_path))
    clock = Clock()
    for name in tour.CASES:
        slicer.mrmlScene.Clear()
        reader.open_tab("Terms")
        clock.watch(reader, name)
        tour.take(clock, data / "liver-ct", tmp_path / name, load)
    print(f"\n{clock.table(tour.CASES)}")
    assert tour.controls(reader) <= clock.clicked
