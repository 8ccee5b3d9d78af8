"""Time VSTAnnotator, pictologics and pyradiomics in turn, each in its own environment, and print ratios.

    python Testing/Benchmarks/peers.py DATA

It needs Python 3.11 and 3.12 on the PATH, a C compiler, and `uv` to make environments outside the checkout.
An untimed first run caches each contender's byte code and compiled kernels. The libraries get one thread,
as pyradiomics is no faster with more.

Where the work differs: the peers are handed a label map with one label for each lesion and no liver, while we
split the lesions ourselves. pictologics' morphology also fits a hull, boxes and an ellipsoid, and cannot be
asked for less. Beside our `ibsi` it leaves out the two intensity peaks. pyradiomics averages its GLCM over
directions, and skips lesions that are a point or a line.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import platformdirs
import SimpleITK as sitk

from vst_annotator.io.cases import read_case
from vst_annotator.io.volumes.writing import write_labelmap

JOBS = Path(__file__).parent / "peer_jobs"
PEERS_FOLDER = platformdirs.user_cache_path("vst-peers")
ROLES = ("liver=1", "lesion=2")
# Each peer's Python, and the arguments of the installs that it needs.
PEERS = {
    "pictologics": ("3.12", [["pictologics==0.9.*"]]),
    "pyradiomics": (
        "3.11",
        [
            ["numpy<2", "setuptools", "wheel", "versioneer"],
            ["--no-build-isolation", "numpy<2", "pyradiomics==3.0.1"],
        ],
    ),
}
_THREADS = ("OMP", "OPENBLAS", "NUMBA", "PICTOLOGICS")
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"} | {
    **{f"{name}_NUM_THREADS": "1" for name in _THREADS},
    "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS": "1",
    "PICTOLOGICS_DISABLE_WARMUP": "1",
    "VST_CACHE": "off",
}


def peer_command(name, folder):
    version, installs = PEERS[name]
    home = folder / name
    python, ready = home / "bin" / "python", home / "ready"
    if not ready.exists():
        subprocess.run(
            ["uv", "venv", "-q", "--clear", "--no-python-downloads", "--python", version, home], check=True
        )
        for arguments in installs:
            subprocess.run(["uv", "pip", "install", "-q", "--python", python, *arguments], check=True)
        ready.touch()
    return [python, JOBS / f"with_{name}.py"]


def run(command):
    """The output of a whole process, and its seconds by each clock."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(command, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True, check=True)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return done.stdout, {"wall": wall, "cpu": sum(after[:2]) - sum(before[:2])}


def in_turn(commands, settings, progress=None):
    """The least seconds of each command, over rounds in which they take turns. No run resumes `progress`."""
    rounds = []
    for _ in range(settings.repeats + 1):
        if progress:
            progress.unlink(missing_ok=True)
        rounds.append([run(command)[1][settings.clock] for command in commands])
    return [min(seconds) for seconds in zip(*rounds[1:], strict=True)]


def print_table(title, names, rows, scale=1):
    print(f"\n{title}\n\n| | VSTAnnotator | " + " | ".join(f"{name} | ratio" for name in names) + " |")
    print("|---" * (2 + 2 * len(names)) + "|")
    for label, (ours, *theirs) in rows.items():
        cells = (f"{seconds * scale:.2f} | {seconds / ours:.1f}×" for seconds in theirs)
        print(f"| {label} | {ours * scale:.2f} | {' | '.join(cells)} |", flush=True)


def as_nifti(folder, copies):
    copies.mkdir()
    for file in folder.glob("*.nrrd"):
        sitk.WriteImage(sitk.ReadImage(file), copies / f"{file.stem}.nii.gz")
    return copies


def inputs(folder, scratch, suffix=".nrrd"):
    """For each case, the arguments that we are given and those that the peers are."""
    for image in sorted(folder.glob(f"*_ct{suffix}")):
        name = image.name.replace("_ct", "")
        mask, labels = image.with_name(image.name.replace("_ct", "_seg")), scratch / name
        case = read_case(image, [mask], roles=ROLES)
        write_labelmap(labels, case.image, {n: lesion.region for n, lesion in enumerate(case.lesions, 1)})
        yield (
            name,
            [image, mask, *(f"--role={role}" for role in ROLES)],
            [image, labels, scratch / "out.json"],
        )


def all_features(vst, pictologics, cases, settings, scratch):
    """The table for the family `ibsi`: each liver, and the lung nodules as one cohort."""
    options, rows = ["--families", "ibsi", "--bins", "32", "-o", scratch / "out.csv"], {}
    for name, ours, theirs in cases:
        rows[name] = in_turn([[*vst, "features", *ours, *options], [*pictologics, "ibsi", *theirs]], settings)
    table = settings.data / "lung-nodules" / "labels.csv"
    commands = [
        [*vst, "features", table, "--jobs", "1", *options],
        [*pictologics, "table", table, scratch / "out.json"],
    ]
    rows["lung-nodules"] = in_turn(commands, settings, scratch / "out.resume.sqlite")
    return f"Files to all of IBSI's features, whole process ({settings.clock} s)", ["pictologics"], rows


def main(settings, scratch):
    peers = {name: peer_command(name, settings.environments) for name in PEERS}
    vst, cases = [sys.executable, "-m", "vst_annotator"], list(inputs(settings.data / "liver-ct", scratch))
    if "features" in settings.parts:
        rows, whole = {}, settings.data / "lits" / "whole"
        uncropped = [*inputs(whole, scratch), *inputs(as_nifti(whole, scratch / "nifti"), scratch, ".nii.gz")]
        for name, ours, theirs in cases + uncropped:
            commands = [[*peer, "features", *theirs] for peer in peers.values()]
            rows[name] = in_turn([[*vst, "features", *ours, "-o", scratch / "out.csv"], *commands], settings)
        print_table(f"Files to intensity, shape and GLCM, whole process ({settings.clock} s)", peers, rows)
    if "ibsi" in settings.parts:
        print_table(*all_features(vst, peers["pictologics"], cases, settings, scratch))
    if "warm" in settings.parts:
        commands = [[sys.executable, JOBS / "with_vst.py"], *peers.values()]
        found = [json.loads(run([*command, "warm"])[0]) for command in commands]
        rows = {size: [seconds[size] for seconds in found] for size in found[0]}
        print_table("The same features, warm, on a cropped lesion (cpu ms)", peers, rows, 1000)
    if "annotate" in settings.parts:
        rows = {}
        for name, ours, theirs in cases:
            annotate = [*vst, "annotate", *ours, "--phase", "portal", "-o", scratch / "out.ttl"]
            rows[name] = in_turn([annotate, [*peers["pyradiomics"], "defaults", *theirs]], settings)
        rows["sum"] = [sum(column) for column in zip(*rows.values(), strict=True)]
        print_table(
            f"`vst annotate` to RDF against default features ({settings.clock} s)", ["pyradiomics"], rows
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--environments", type=Path, default=PEERS_FOLDER)
    parts = ("features", "ibsi", "warm", "annotate")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--clock", choices=("wall", "cpu"), default="wall", help="cpu suits a busy machine")
    with tempfile.TemporaryDirectory() as folder:
        main(parser.parse_args(), Path(folder))
