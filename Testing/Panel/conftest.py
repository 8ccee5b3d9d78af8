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
