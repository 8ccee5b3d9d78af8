"""Work for other processes, some of which ends them."""

import os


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
