"""What Slicer runs: pytest on the file that VST_CHECK names. VST_OPTIONS may hold more of its options."""

import os
import shlex
import sys
from contextlib import redirect_stdout
from pathlib import Path

import slicer

here, check = Path(os.environ["VST_INSIDE"]), Path(os.environ["VST_CHECK"])
sys.path += [os.environ["VST_PYTEST"], str(here), str(here.parents[1])]
os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"

import pytest  # noqa: E402

# The project's own settings would put this checkout on the path before Slicer has loaded the module.
options = [
    "-c",
    os.devnull,
    f"--rootdir={check.parent}",
    "--noconftest",
    "-p",
    "desktop_fixtures",
]
options += [
    "-v",
    "--tb=short",
    "--capture=no",
    "-p",
    "no:cacheprovider",
    "-p",
    "no:faulthandler",
    "-p",
    "no:logging",
]
with Path(os.environ["VST_LOG"]).open("w", encoding="utf-8", buffering=1) as log, redirect_stdout(log):
    status = pytest.main([str(check), *options, *shlex.split(os.environ.get("VST_OPTIONS", ""))])
import sys  # noqa: E402  Slicer needs this name after the script, and deletes it on loading a module.

slicer.util.exit(int(status))
