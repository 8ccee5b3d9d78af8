"""Time every `vst` command as a whole process, on a small and a large input, and print a Markdown table.

    python Testing/Benchmarks/commands.py DATA [COMMAND...]

Each runs once, with one job. For one thread, set OMP_NUM_THREADS, OPENBLAS_NUM_THREADS and
ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS to 1.
"""

import argparse
import os
import resource
import shlex
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support import command_inputs
from support.command import vst
from vst_annotator.words import counted

ONE, SEVENTY = (
    f"data/liver-ct/{name}_ct.nrrd data/liver-ct/{name}_seg.nrrd --role liver=1 --role lesion=2"
    for name in ("crlm_1100", "lits_117")
)
LIVERS = {"1 lesion": ONE, "70 lesions": SEVENTY}
LEARN = "--terms margin,texture --ordinal margin,texture --jobs 1"
NODULES = {f"{n} nodules, 2 terms": f"nodules-{n}.csv {LEARN}" for n in command_inputs.NODULE_COUNTS}
READ = {f"{n} reviewed lesions": f"reviewed-{n}" for n in command_inputs.NODULE_COUNTS}
FEW, MANY = command_inputs.NODULE_COUNTS


def each(inputs, rest=""):
    return {title: f"{given} {rest}" for title, given in inputs.items()}


# For each command, the small and then the large input: its title and its arguments. OUT is a new name.
RUNS = {
    "demo": {"The phantom": "-o OUT"},
    "annotate": each(LIVERS, "--phase portal -o OUT.ttl"),
    "segment": each({n: f"data/liver-ct/{n}_ct.nrrd" for n in ("lits_000", "lits_056")}, "-o OUT.nrrd"),
    "features": each(LIVERS, "-o OUT.csv"),
    "stability": {f"{n} nodules": f"nodules-{n}.csv --disturb 5 --jobs 1 -o OUT.csv" for n in (FEW, MANY)},
    "couinaud": each({n: f"data/liver-ct/{n}_seg.nrrd" for n in ("lits_117", "lits_056")}, "-o OUT.nrrd"),
    "similar": each(LIVERS, "-o OUT.nrrd"),
    "refine": {
        "1 outline": "data/liver-ct/crlm_1100_ct.nrrd crlm_1100-objects.nrrd -o OUT.nrrd",
        "70 outlines": "data/liver-ct/lits_117_ct.nrrd lits_117-objects.nrrd -o OUT.nrrd",
    },
    "name-objects": {f"{n} objects": f"objects-{n}.nrrd objects-{n}.nrrd -o OUT.nrrd" for n in (3, 40)},
    "batch": {
        f"{n} nodules": f"nodules-{n}.csv --pack lung-nodule-ct --jobs 1 -o batch-{n}" for n in (FEW, MANY)
    },
    "train": each(NODULES, "-o OUT"),
    "evaluate": each(NODULES, "-o OUT.csv"),
    "teach": each(READ, "-o OUT"),
    "learn-outlines": {
        f"{n} pictures, {steps} steps": f"slides-{n}.csv --steps {steps} -o OUT"
        for n, steps in ((4, 50), (20, 300))
    },
    "vocabulary": {
        "ONLIRA": "data/terms/onlira.owl HepaticVascularity -o OUT.csv",
        "RadLex, 66 MB": "radlex.owl RID5958 -o OUT.csv",
    },
    "index": {f"{n} reports": f"reviewed-{n} --store store-{n}" for n in (FEW, MANY)},
    "query": {f"{n} lesions": f"--store store-{n} 'over 10 mm'" for n in (FEW, MANY)},
    "like": {f"{n} lesions": f"reviewed-{FEW}/0.json --store store-{n}" for n in (FEW, MANY)},
    "follow-up": {
        "1 lesion": "crlm_1100-earlier.json crlm_1100-later.json",
        "70 lesions": "lits_117-earlier.json lits_117-later.json",
    },
    "agreement": {
        f"{FEW} reports": f"reviewed-{FEW}",
        "5,084 readings, 2 terms": "data/lung-nodules/readers.csv --terms margin,texture "
        "--ordinal margin,texture --unnamed-readers",
    },
    "check-headers": {counted(n, "radiograph"): f"films-{n}" for n in command_inputs.FILM_COUNTS},
}


def timed(arguments, folder):
    """Wall and CPU seconds."""

    def now():
        return time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    os.environ["VST_CACHE"] = tempfile.mkdtemp(dir=folder)  # No run finds the features of another.
    before = now()
    vst(*arguments, cwd=folder)
    wall, cpu = (after - start for start, after in zip(before, now(), strict=True))
    return f"{wall:.2f} ({cpu:.2f})"


def main(data, chosen, folder):
    command_inputs.prepare(data.resolve(), folder)
    print("| Command | Small input | Seconds (CPU) | Large input | Seconds (CPU) |\n|---|---|---|---|---|")
    print(f"| `--help` | | {timed(['--help'], folder)} | | |")
    for command in chosen or RUNS:
        cells = []
        for size, (title, line) in enumerate(RUNS[command].items()):
            cells += [title, timed([command, *shlex.split(line.replace("OUT", f"{command}-{size}"))], folder)]
        print(f"| `{command}` | {' | '.join([*cells, '', ''][:4])} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("commands", nargs="*", help="Default: all. query and like need index before them.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        main(options.data, options.commands, Path(temporary))
