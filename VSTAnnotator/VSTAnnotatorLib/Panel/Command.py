"""Running `vst` in a process of its own, for work that takes minutes and must be stoppable."""

import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil
import qt

from VSTAnnotatorLib import Desktop, Installation


class Command:
    def __init__(self, onProgress: Callable[[], None], onEnd: Callable[[bool], None]) -> None:
        self.running, self.lastLine = False, ""
        self._onProgress, self._onEnd = onProgress, onEnd
        self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._process = qt.QProcess()
        self._timer = qt.QTimer()
        self._timer.connect("timeout()", self._poll)

    def scratch(self, name: str) -> Path:
        return Path(self._folder.name, name)

    def start(self, arguments: Sequence[str]) -> None:
        environment = qt.QProcessEnvironment.systemEnvironment()
        environment.insert("PYTHONIOENCODING", "utf-8")
        self._process.setProcessEnvironment(environment)
        self._process.setWorkingDirectory(str(Installation.MODULE_FOLDER))  # Where `-m` finds the engine.
        self._process.setStandardErrorFile(str(self.scratch("errors.txt")))
        self._process.setStandardOutputFile(qt.QProcess.nullDevice())
        self._process.start(Desktop.pythonExecutable(), ["-m", "vst_annotator", *arguments])
        self.running, self.lastLine = True, ""
        self._timer.start(200)

    def cancel(self) -> None:
        self._timer.stop()
        if self.running:
            self.running = False
            _killWithChildren(self._process.processId())
            self._process.waitForFinished(3000)

    def _poll(self) -> None:
        process, errors = self._process, self.scratch("errors.txt")
        ended = process.state() == qt.QProcess.NotRunning
        lines = errors.read_text("utf-8", "replace").strip().splitlines() if errors.exists() else []
        self.lastLine = lines[-1] if lines else ""
        if not ended:
            self._onProgress()
            return
        self.running = False
        self._timer.stop()
        failed = process.error() != qt.QProcess.UnknownError  # Which is Qt's word for no error.
        if failed:
            self.lastLine = process.errorString()
        self._onEnd(not failed and process.exitCode() == 0)


def _killWithChildren(processId: int) -> None:
    """PythonSlicer is only a launcher: Python runs in its child, and would outlive it."""
    if not processId:  # It has ended, or never began.
        return
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(processId)
        process.suspend()  # So that it starts no other child meanwhile.
        for child in process.children():
            _killWithChildren(child.pid)
        process.kill()
