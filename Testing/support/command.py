"""Running `vst` as a user does."""

import os
import subprocess
import sys
from pathlib import Path

import vst_annotator


def vst(*arguments, ok=True, **options):
    """The finished process. With `ok=False` it must be a refusal: a non-zero status and no traceback."""
    environment = os.environ | {"PYTHONPATH": str(Path(vst_annotator.__file__).parents[1])}
    command = [sys.executable, "-m", "vst_annotator", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", env=environment, **options)
    assert (done.returncode == 0) == ok, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done
