"""Wall time of `vst batch` on the lung nodules with one job and with two. It needs two idle cores.

Usage: python Testing/Benchmarks/batch_speed.py DATA
"""

import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.batch_runs import finish, start


def main(table, scratch):
    seconds = {}
    for jobs in (2, 1):  # Two first, so that a cold disk cache cannot flatter the ratio.
        begun = time.perf_counter()
        summary = finish(start(table, scratch / str(jobs), "--jobs", jobs))
        seconds[jobs] = time.perf_counter() - begun
        print(f"--jobs {jobs}: {seconds[jobs]:.1f} s; {summary}")
    same = len({(scratch / str(jobs) / "lesions.csv").read_bytes() for jobs in seconds}) == 1
    print(f"Two jobs are {seconds[1] / seconds[2]:.2f} times as fast. The tables are the same: {same}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1], "lung-nodules/labels.csv"), Path(temporary))
