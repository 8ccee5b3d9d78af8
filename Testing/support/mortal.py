"""Work for other processes, some of which ends them."""

import os
import re
import threading


def square(item):
    """Item 3 always ends its worker. A path does so once."""
    if item == 3:
        os._exit(1)
    if isinstance(item, int):
        return item * item
    if not item.exists():
        item.touch()
        os._exit(1)
    return "second try"


def stuck(item):
    """Items 0 and 1 never end: one waits, and one spins without giving up the interpreter's lock."""
    if item == 0:
        threading.Event().wait()
    if item == 1:
        re.match(r"(a+)+b", "a" * 99)
    return square(item)
