"""Every button of the panel, on a small and a large real case. It prints how long each takes."""

import pytest
import slicer
from DICOMLib import DICOMUtils

FOR_CANDIDATES = {"skipCandidate", "dismissCandidate", "addCandidate"}


@pytest.mark.parametrize(("name", "left_out"), [("crlm_1100", FOR_CANDIDATES), ("lits_117", set())])
def test_every_action_runs(reader, data, database, tmp_path, monkeypatch, name, left_out):
    from support.desktop import tour
    from support.desktop.clock import Clock

    def load(series, mask):
        DICOMUtils.importDicom(str(series), database)
        DICOMUtils.loadPatientByUID(*database.patients())
        return slicer.util.loadSegmentation(str(mask))

    monkeypatch.setenv("VST_CACHE", str(tmp_path / "cache"))
    clock = Clock()
    clock.watch(reader, name)
    tour.take(clock, data / "liver-ct", tmp_path, load)
    print(f"\n{clock.table({name: tour.CASES[name]})}")
    assert tour.controls(reader) - clock.clicked == left_out
