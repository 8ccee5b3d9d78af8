import runpy
from pathlib import Path

from vst_annotator.cli import COMMANDS


def test_every_command_is_timed():
    runs = runpy.run_path(str(Path(__file__).parents[1] / "Benchmarks" / "commands.py"))["RUNS"]
    assert runs.keys() == {name.replace("_", "-") for name in COMMANDS}
