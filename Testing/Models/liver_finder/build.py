"""Rebuild the network that finds the liver, from fixed seeds. Needs PyTorch.

python Testing/Models/liver_finder/build.py DATA           the shipped network, in 15 CPU minutes
python Testing/Models/liver_finder/build.py DATA FOLDER    a network for each fold, in 30, for the benchmarks

The shipped weights and those of the third fold had their learning rate scheduled by time, so a rebuild gives
similar weights, and not the same.
"""

import sys
from pathlib import Path

from vst_annotator.files import write_bytes
from vst_annotator.learning.arrays import to_npz
from vst_annotator.packs.organ_finding import FINDER_FILE
from vst_annotator.packs.storage import builtin_folder

sys.path.append(str(Path(__file__).parents[2]))
from Models.liver_finder.scans import folds, labelled_scans

WRITES = builtin_folder("liver-ct") / FINDER_FILE


def main(data, folder=None):
    from Models.liver_finder.fitting import fit, fit_further  # Only this needs PyTorch.

    scans = labelled_scans(Path(data))
    training_sets = [training for training, _ in folds(scans)]
    if folder:
        for fold, training in enumerate(training_sets):
            write_bytes(Path(folder) / f"liver{fold}.npz", to_npz(fit(training).weights()))
    else:
        network = fit(training_sets[-1])
        fit_further(network, scans, steps=2900, rate=0.003)
        write_bytes(WRITES, to_npz(network.weights()))


if __name__ == "__main__":
    main(*sys.argv[1:])
