"""Running and watching `vst batch` on the lung nodules, for benchmarks."""

import os
import subprocess
import sys


def start(table, output, *options, pack="lung-nodule-ct"):
    command = ["batch", table, "--pack", pack, "--no-split", "-o", output, *options]
    return subprocess.Popen(
        [sys.executable, "-m", "vst_annotator", *map(str, command)],
        env=os.environ | {"VST_CACHE": "off"},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    )


def finish(process):
    """Its summary line."""
    summary = process.communicate()[0]
    assert process.returncode == 0, summary
    return summary.partition(". Wrote")[0]
