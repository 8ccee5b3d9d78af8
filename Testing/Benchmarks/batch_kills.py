"""The lung nodules with one job, with two and on Dask, where a worker and then the run itself are killed.

Usage: python Testing/Benchmarks/batch_kills.py DATA
"""

import sys
import tempfile
import time
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.batch_runs import finish, start
from support.cohorts import dask_cluster


def reports(output, at_least=0):
    """Each report has a random ID, so one that was computed again would differ."""
    while len(paths := list(output.glob("reports/[!.]*"))) < at_least:
        time.sleep(0.5)
    return {path.name: path.read_bytes() for path in paths}


def with_kills(table, output, worker_of, *options):
    run = start(table, output, *options)
    reports(output, 400)
    worker_of(run).kill()
    reports(output, 1000)
    run.kill()
    run.wait()
    finished = reports(output)
    summary = finish(start(table, output, *options))
    kept = finished.items() <= reports(output).items()
    print(f"{output.name}: killed after {len(finished)}; then {summary}; finished ones untouched: {kept}")


def busiest_child(run):
    return max(psutil.Process(run.pid).children(), key=lambda child: child.cpu_times().user)


def main(table, scratch):
    print("one job:", finish(start(table, scratch / "one job", "--jobs", 1)))
    with_kills(table, scratch / "two jobs", busiest_child, "--jobs", 2)
    with dask_cluster() as cluster:
        worker = psutil.Process(cluster.workers[0].pid)
        with_kills(table, scratch / "Dask", lambda _: worker, "--scheduler", cluster.scheduler_address)
    print(
        "The three tables are the same:",
        len({path.read_bytes() for path in scratch.glob("*/lesions.csv")}) == 1,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1], "lung-nodules/labels.csv"), Path(temporary))
