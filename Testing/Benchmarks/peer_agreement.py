"""Compare the family `ibsi` with pyradiomics' defaults on lung nodules, by the names of docs/pyradiomics.md.

    python Testing/Benchmarks/peer_agreement.py DATA

pyradiomics runs in the environment that peers.py makes.
"""

import argparse
import json
import re
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import platformdirs
from peers import peer_command

import vst_annotator as vst
from vst_annotator.io.tables.table import read_table

PAGE = Path(__file__).parents[2] / "docs" / "pyradiomics.md"
SETTINGS = vst.FeatureSettings(bin_width=25, aggregation="3d-averaged")
NODULES, EQUAL = 30, 1e-6


def identifiers():
    """By pyradiomics' name."""
    rows = re.findall(r"(?m)^\| `(\w+)` \|.*\|(.*)\|$", PAGE.read_text("utf-8").partition("## Names")[2])
    return {
        f"original_{kind}_{name}": code
        for kind, cell in rows
        for name, code in re.findall(r"(\w+) `(\w+)`", cell)
    }


def main(settings, output):
    command, worst = peer_command("pyradiomics", settings.environments), defaultdict(float)
    for row in read_table(settings.data / "lung-nodules" / "labels.csv")[:NODULES]:
        subprocess.run(
            [*command, "defaults", row.image, row.masks[0], output], check=True, capture_output=True
        )
        (theirs,) = json.loads(output.read_text("utf-8"))
        case = vst.read_case(row.image, row.masks, split=False)
        values = vst.extract_features(case, case.lesions[0], "ibsi", SETTINGS).values
        ours = {name[-4:]: value for name, value in values.items()}
        ours["IPH6"] += 3  # Kurtosis.
        for name, code in identifiers().items():
            worst[name] = max(worst[name], abs(ours[code] - theirs[name]) / max(abs(theirs[name]), EQUAL))
    print(f"{sum(share < EQUAL for share in worst.values())} of {len(worst)} features are equal. The others:")
    for name, share in worst.items():
        if share >= EQUAL:
            print(f"  {name} differs by at most {share:.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--environments", type=Path, default=platformdirs.user_cache_path("vst-peers"))
    with tempfile.TemporaryDirectory() as folder:
        main(parser.parse_args(), Path(folder, "out.json"))
