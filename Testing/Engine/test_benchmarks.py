import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from vst_annotator.cli import COMMANDS

BENCHMARKS = Path(__file__).parents[1] / "Benchmarks"


def test_every_command_is_timed():
    runs = runpy.run_path(str(BENCHMARKS / "commands.py"))["RUNS"]
    assert runs.keys() == {name.replace("_", "-") for name in COMMANDS}


@pytest.mark.parametrize("name", sorted(path.stem for path in BENCHMARKS.glob("*.py")))
def test_a_benchmark_finds_its_imports_without_pytest(name):
    started = subprocess.run(
        [sys.executable, "-c", f"import {name}"], cwd=BENCHMARKS, capture_output=True, text=True
    )
    assert started.returncode == 0, started.stderr
