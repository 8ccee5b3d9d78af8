"""Double or halve decision thresholds of the liver pack, one at a time, and see whether a test notices.

python Testing/Benchmarks/threshold_mutations.py [--count 20] [--seed 0] [--only TEXT] [--list]

Each change is made in a scratch copy. The exit status is 1 if any went unnoticed.
"""

import argparse
import ast
import json
import os
import random
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).parents[2]
ENGINE = Path("VSTAnnotator/vst_annotator")
PACK = ENGINE / "organs/liver/liver-ct/pack.json"
SOURCES = (
    "organs/liver/rules/*.py",
    "organs/liver/anatomy/*.py",
    "organs/liver/couinaud/model.py",
    "organs/liver/couinaud/segments.py",
    "organs/liver/similar/islands.py",
    "organs/liver/similar/search.py",
    "packs/rules/size.py",
    "measure/clipping.py",
    "measure/core.py",
    "measure/reference.py",
    "measure/slices.py",
)
# Those that stand close to the thresholds run first, as the first failure ends a run.
# test_vocabulary.py is left out: it compares the manual with the pack, and so notices any edit.
LIVER_TESTS = sorted(ROOT.glob("Testing/Engine/liver/test_*.py"), key=lambda path: "limits" not in path.name)
TESTS = (
    *(path.relative_to(ROOT) for path in LIVER_TESTS if path.name != "test_vocabulary.py"),
    "Testing/Engine/features/test_shared_measures.py",
    "Testing/Engine/anatomy",
)
# Constants that are no decisions: how finely something is sampled, bounds on work, fitted or exact numbers.
NOT_THRESHOLDS = {
    "capsule": ("DIRECTIONS", "MOST_ENVELOPE_POINTS"),
    "clipping": ("SAMPLES_ACROSS",),
    "core": ("MOST_LAYERS",),
    "coverage": ("_LAWS", "_BEHIND"),
    "cross_sections": ("RAY_COUNT", "RAY_STEP_MM", "SECTIONS", "MOST_COURSE_POINTS"),
    "cysts": ("SD_TO_WIDTH",),
    "deposits": ("MOST_FOCI",),
    "liver_size": ("SAMPLE_STEP_MM",),
    "nodularity": ("SLICES", "STEP_MM", "OFFSETS_MM"),
    "parenchyma": ("SAMPLE_STEPS_MM",),
    "phases": ("indices",),  # Compared with the faces of the image's outermost voxels.
    "reference": ("SAMPLE_STEP_MM", "MOST_SAMPLES_ACROSS"),
    "model": ("SEGMENTS", "NODE_STRIDE"),
    "rim": ("DIRECTIONS", "STEP_MM"),
    "segments": ("LOBES", "_MOST_SAMPLES", "_SLAB_VOXELS"),
    "vessels": ("MOST_CENTRES",),
}

# In a comparison, 1 tells one from several and 1.01 allows for rounding.
NOT_LIMITS = (1, 1.01)


@dataclass(frozen=True)
class Threshold:
    name: str
    path: Path
    value: float
    place: (
        tuple  # In the pack, the keys that lead to it. In a module, its line and its first and last column.
    )

    def changed(self, text, factor):
        """The file's text with the threshold multiplied. A whole number stays one where it can."""
        value = self.value * factor
        value = int(value) if isinstance(self.value, int) and value == int(value) else value
        if self.path == PACK:
            manifest = json.loads(text)
            section, term, setting = self.place
            manifest[section][term]["settings"][setting] = value
            return json.dumps(manifest)
        row, start, stop = self.place
        lines = text.encode().splitlines(keepends=True)  # The parser counts columns in bytes.
        lines[row] = lines[row][:start] + repr(value).encode() + lines[row][stop:]
        return b"".join(lines).decode()


def thresholds():
    manifest = json.loads((ROOT / PACK).read_text("utf-8"))
    for section in ("checks", "predictors"):
        for term, step in manifest[section].items():
            for setting, value in step.get("settings", {}).items():
                if type(value) in (int, float):
                    yield Threshold(f"{term}.{setting}", PACK, value, (section, term, setting))
    for pattern in SOURCES:
        for path in sorted((ROOT / ENGINE).glob(pattern)):
            for label, number in numbers_in(path):
                place = (number.lineno - 1, number.col_offset, number.end_col_offset)
                name = f"{path.parent.name}/{path.name}:{number.lineno} {label}"
                yield Threshold(name, path.relative_to(ROOT), number.value, place)


def numbers_in(path):
    """The numbers of a module's constants, and those that its functions compare something with."""
    module = ast.parse(path.read_text("utf-8"))
    for statement in module.body:
        if isinstance(statement, ast.Assign):
            name = ast.unparse(statement.targets[0])
            if name not in NOT_THRESHOLDS.get(path.stem, ()):
                yield from ((name, number) for number in numbers_of(statement.value))
    for comparison in ast.walk(module):
        is_order = isinstance(comparison, ast.Compare) and not isinstance(
            comparison.ops[0], ast.Eq | ast.NotEq
        )
        if is_order and ast.unparse(comparison.left) not in NOT_THRESHOLDS.get(path.stem, ()):
            for side in (comparison.left, *comparison.comparators):
                yield from (
                    (ast.unparse(comparison), n) for n in numbers_of(side) if n.value not in NOT_LIMITS
                )


def numbers_of(node):
    """Those in arithmetic and tuples, but not in powers, indices or the arguments of calls."""
    if isinstance(node, ast.Constant) and type(node.value) in (int, float) and node.value:
        yield node
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow):
        return
    elif isinstance(node, ast.Tuple | ast.UnaryOp | ast.BinOp):
        for child in ast.iter_child_nodes(node):
            yield from numbers_of(child)


def first_failure(copy):
    """The first test that fails in the copy, or nothing."""
    command = [sys.executable, "-B", "-m", "pytest", "-x", "-q", "--tb=no", *TESTS]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment.setdefault("VST_DATA", str(ROOT.parent / "shared" / "data"))  # As in conftest.py.
    done = subprocess.run(command, cwd=copy, env=environment, capture_output=True, encoding="utf-8")
    if done.returncode not in (0, 1):
        sys.exit(f"The tests could not run:\n{done.stdout}{done.stderr}")
    return next((line.split()[1] for line in done.stdout.splitlines() if line.startswith("FAILED")), "")


def try_each(changes, copy):
    """The number of changes that no test noticed."""
    for name in ("VSTAnnotator", "Testing"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", copy)
    if failure := first_failure(copy):
        sys.exit(f"{failure} fails without any change.")
    unnoticed = 0
    for threshold, factor in changes:
        path = copy / threshold.path
        text = path.read_text("utf-8")
        path.write_text(threshold.changed(text, factor), "utf-8")
        failure = first_failure(copy)
        path.write_text(text, "utf-8")
        unnoticed += not failure
        print(f"{threshold.name} = {threshold.value} × {factor}: {failure or 'UNNOTICED'}", flush=True)
    return unnoticed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="Draw among the thresholds whose name holds this.")
    parser.add_argument("--list", action="store_true")
    options = parser.parse_args()
    found = [threshold for threshold in thresholds() if options.only in threshold.name]
    if options.list:
        print(*(f"{threshold.name} = {threshold.value}" for threshold in found), sep="\n")
        return
    rng = random.Random(options.seed)
    drawn = rng.sample(found, min(options.count, len(found)))
    with TemporaryDirectory() as scratch:
        unnoticed = try_each([(threshold, rng.choice((0.5, 2))) for threshold in drawn], Path(scratch))
    print(f"Tests noticed {len(drawn) - unnoticed} of {len(drawn)} changes, among {len(found)} thresholds.")
    sys.exit(1 if unnoticed else 0)


if __name__ == "__main__":
    main()
