"""CPU time per case and peak memory of `vst batch`, on the lung nodules once and ten times over (Linux).

Usage: python Testing/Benchmarks/batch_scale.py DATA [PACK]
"""

import csv
import re
import resource
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.batch_runs import finish, start


def repeated(folder, times, path):
    with (folder / "labels.csv").open() as source, path.open("w", newline="") as target:
        rows = list(csv.DictReader(source))
        writer = csv.DictWriter(target, rows[0])
        writer.writeheader()
        for copy in range(times):
            for row in rows:
                paths = {column: folder / row[column] for column in ("image", "mask")}
                writer.writerow(row | paths | {"case_id": f"{row['case_id']}-{copy}"})
    return times * len(rows)


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main(folder, scratch, pack):
    for times in (1, 10):
        count, before = repeated(folder, times, scratch / "cases.csv"), cpu_seconds()
        run, peaks = start(scratch / "cases.csv", scratch / str(times), "--jobs", 1, pack=pack), {}
        while run.poll() is None:
            with suppress(psutil.Error, OSError, TypeError):
                for pid in (run.pid, *(child.pid for child in psutil.Process(run.pid).children())):
                    peaks[pid] = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
            time.sleep(0.5)
        summary, command = finish(run), peaks.pop(run.pid)
        print(
            f"{summary}: {1000 * (cpu_seconds() - before) / count:.1f} ms of CPU a case; peak memory "
            f"{command / 1024:.0f} MB in the command, {max(peaks.values()) / 1024:.0f} MB in its worker",
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1], "lung-nodules").resolve(), Path(temporary), (*sys.argv, "lung-nodule-ct")[2])
