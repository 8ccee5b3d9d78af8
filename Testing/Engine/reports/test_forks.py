import os
import signal
import sys
import time
from dataclasses import replace

import psutil
import pytest

from support.command import vst
from vst_annotator.errors import InputError
from vst_annotator.reports.forks import helped_map
from vst_annotator.reports.formats import read_report

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks."),
    pytest.mark.filterwarnings("ignore:This process .* is multi-threaded"),
]


def wait_for(path):
    while not path.exists():
        time.sleep(0.01)


def test_a_helpers_results_take_their_places(tmp_path):
    def whose(item):
        (tmp_path / "begun").touch()
        return item, os.getpid()

    with helped_map(whose, range(50), tuple[int, int], 2) as finish:
        wait_for(tmp_path / "begun")
        items, processes = zip(*finish(), strict=True)
    assert items == tuple(range(50))
    assert processes[0] != os.getpid()


def test_the_work_of_a_helper_that_is_killed_is_done_again(tmp_path):
    def square(item, parent=os.getpid()):  # noqa: B008
        if item == 3 and os.getpid() != parent:
            (tmp_path / "dying").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return item * item

    with helped_map(square, range(6), int, 1) as finish:
        wait_for(tmp_path / "dying")
        assert finish() == [0, 1, 4, 9, 16, 25]


def test_a_helpers_error_is_raised_here_and_no_helper_is_left(tmp_path):
    def fail(item):
        if item:
            time.sleep(600)
        (tmp_path / "failing").touch()
        raise InputError("Bad lesion.")

    before = set(psutil.Process().children())
    with helped_map(fail, [0], int, 1) as finish:
        wait_for(tmp_path / "failing")
        with pytest.raises(InputError, match="Bad lesion"):
            finish()
    with pytest.raises(KeyboardInterrupt), helped_map(fail, [1], int, 1):
        raise KeyboardInterrupt
    assert set(psutil.Process().children()) <= before


def test_helpers_serve_a_process_that_ignores_its_childrens_ends():
    before = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        with helped_map(abs, [-1, -2], int, 1) as finish:
            assert finish() == [1, 2]
    finally:
        signal.signal(signal.SIGCHLD, before)


def test_the_command_writes_the_same_report_with_and_without_helpers(data, tmp_path):
    files = [data / "liver-ct" / f"lits_117_{part}.nrrd" for part in ("ct", "seg")]
    for jobs in (1, 2):
        vst(
            "annotate",
            *files,
            "--role=liver=1",
            "--role=lesion=2",
            f"--jobs={jobs}",
            "-o",
            tmp_path / f"{jobs}.json",
        )
    alone, helped = (read_report(tmp_path / f"{jobs}.json") for jobs in (1, 2))
    assert replace(helped, id=alone.id, created=alone.created) == alone
