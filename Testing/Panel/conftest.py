import sys

import pytest

pytest.importorskip("slicer")
pytest.importorskip("PySide6")

from support import desktop

desktop.install()


@pytest.fixture(autouse=True)
def slot_errors(monkeypatch):
    """PythonQt hands an exception in a slot to `sys.excepthook`. Here that fails the test."""
    errors = []
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, traceback: errors.append(error))
    yield errors
    if errors:
        raise errors[0]


@pytest.fixture
def readers(tmp_path, monkeypatch):
    """Seats a reader at a new panel, with settings and autosaves that last for the test."""
    import qt

    from support.desktop.application import calls
    from support.desktop.reader import Reader

    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    qt.QSettings().remove("VSTAnnotator")
    calls.clear()
    seated = []

    def seat(*arguments):
        while seated:
            seated.pop().close()
        seated.append(Reader(*arguments))
        return seated[0]

    yield seat
    while seated:
        seated.pop().close()


@pytest.fixture
def reader(readers):
    return readers()


@pytest.fixture
def phantom(reader):
    """A small liver, annotated."""
    from support.desktop.cases import liver_case

    return reader.annotate(liver_case())


@pytest.fixture(autouse=True)
def without_extras(monkeypatch):
    """The panel must need only Slicer's own packages and requirements.txt."""
    for name in ("distributed", "huggingface_hub", "pyoxigraph", "pyshacl", "transformers"):
        monkeypatch.setitem(sys.modules, name, None)
