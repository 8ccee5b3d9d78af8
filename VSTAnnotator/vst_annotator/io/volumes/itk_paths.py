"""Giving ITK a path that is not ASCII."""

import locale
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_LOCALE_LOCK = threading.RLock()


@contextmanager
def utf8_paths() -> Iterator[None]:
    """ITK passes a path on as UTF-8, and Windows' C library reads it in the locale's code page."""
    if sys.platform != "win32":
        yield
        return
    with _LOCALE_LOCK:
        earlier = locale.setlocale(locale.LC_CTYPE)
        locale.setlocale(locale.LC_CTYPE, ".UTF-8")
        try:
            yield
        finally:
            locale.setlocale(locale.LC_CTYPE, earlier)
