"""Slow work in a thread, with its results handed back to the main one."""

import threading
import time
from collections.abc import Callable, Iterable
from functools import partial
from queue import SimpleQueue
from typing import Any

import qt

LEAST_PAUSE_S = 0.1  # Between deliveries, as each redraws the panel.


class Job:
    """Runs one piece of work at a time. The work must touch neither the scene nor Qt."""

    def __init__(self, attempt: Callable[[Callable[[], None]], None]) -> None:
        self.title, self.done, self.total = "", 0, 0
        self._attempt = attempt
        self._calls: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None
        self._delivered = 0.0
        self._timer = qt.QTimer()
        self._timer.connect("timeout()", self._tick)

    @property
    def running(self) -> bool:
        return bool(self.title)

    def run(self, title: str, work: Callable[[], Any], onResult: Callable[[Any], object]) -> None:
        """The job is over by the time that `onResult` is called, so that may start the next."""
        results: list[Any] = []
        self.stream(title, (work() for _ in range(1)), results.append, onEnd=lambda: onResult(results[0]))

    def stream(
        self,
        title: str,
        items: Iterable[Any],
        onItem: Callable[[Any], object],
        total: int = 0,
        onEnd: Callable[[], object] = lambda: None,
    ) -> None:
        self.cancel()
        self.title, self.done, self.total, self._delivered = title, 0, total, 0.0
        calls, stop = self._calls, self._stop

        def deliver(item: Any) -> None:
            self.done += 1
            onItem(item)

        def end(error: Exception | None) -> None:
            self.cancel()
            if error:
                raise error
            onEnd()

        def work() -> None:
            try:
                for item in items:
                    if stop.is_set():
                        return
                    calls.put(partial(deliver, item))
                calls.put(partial(end, None))
            except Exception as error:  # noqa: BLE001  It is raised again in the main thread.
                calls.put(partial(end, error))

        self._thread = threading.Thread(target=work, name="VSTAnnotator", daemon=True)
        self._thread.start()
        self._timer.start(1)

    def cancel(self) -> None:
        """Nothing more is delivered. The thread ends after the item that it is at."""
        self._stop.set()
        self._timer.stop()
        self.title, self._calls, self._stop = "", SimpleQueue(), threading.Event()

    def close(self) -> None:
        self.cancel()
        if self._thread:
            self._thread.join(10)

    def _tick(self) -> None:
        time.sleep(0.005)  # Slicer's event loop holds the interpreter lock; only this lets the thread run.
        due = not self.total or time.monotonic() - self._delivered > LEAST_PAUSE_S
        if due and not self._calls.empty():
            self._delivered = time.monotonic()
            self._attempt(self._drain)

    def _drain(self) -> None:
        calls = self._calls
        for _ in range(calls.qsize()):
            if calls is self._calls:
                calls.get()()
