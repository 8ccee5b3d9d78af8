"""Keeping runs of small matrix products on one thread.

BLAS shares each product among all cores and waits for the last. A network or a learner makes thousands of
small ones, which gain little by that, and take ten times as long once another program is using a core.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import scipy.linalg  # noqa: F401 (SciPy has a BLAS of its own, which must be loaded to be found)
from threadpoolctl import ThreadpoolController

# The limit holds for the whole process, so the first thread to come sets it and the last to go lifts it.
_lock, _limit = threading.Lock(), ExitStack()
_users = 0
_libraries = cache(ThreadpoolController)  # Finding them takes longer than most products.


@contextmanager
def one_blas_thread() -> Iterator[None]:
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()
