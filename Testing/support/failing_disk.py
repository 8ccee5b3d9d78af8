"""Save in a process of its own, with a disk that fills or a kill at a chosen step."""

import os
import resource
import signal
import sys

from vst_annotator.errors import OutputError

DONE, REFUSED, KILLED, CUT_OFF = 0, 3, -signal.SIGKILL, -signal.SIGXFSZ


def _in_child(prepare, save):
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    status = 1
    try:
        prepare()
        save()
        status = DONE
    except OutputError:
        status = REFUSED
    finally:
        os._exit(status)


def with_room_for(size, save, fatal=False):
    """A file may grow to `size` bytes. Then writing fails or, if `fatal`, the process dies on the spot."""

    def prepare():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if fatal else signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return _in_child(prepare, save)


def killed_at(step, save):
    """The process kills itself just before it renames or removes something for the `step`th time, from 0."""
    steps = iter(range(step))

    def audit(event, _):
        if event in ("os.rename", "os.remove", "os.rmdir") and next(steps, None) is None:
            signal.raise_signal(signal.SIGKILL)

    return _in_child(lambda: sys.addaudithook(audit), save)
