"""Rebuild the network that searches a liver for lesions, from fixed seeds. Needs PyTorch.

python Testing/Models/lesion_search/build.py DATA           the shipped network, in 4 CPU minutes
python Testing/Models/lesion_search/build.py DATA FOLDER    a network for each fold, in 12, for the benchmark
"""

import sys
from pathlib import Path

from vst_annotator.files import write_bytes
from vst_annotator.learning.arrays import to_npz
from vst_annotator.organs.liver.similar.search import MODEL_PATH

sys.path.append(str(Path(__file__).parents[2]))
from Models.liver_finder.scans import FINEST, folds, labelled_scans

WRITES = MODEL_PATH


def main(data, folder=None):
    from Models.lesion_search.fitting import fit  # Only this needs PyTorch.

    scans = labelled_scans(Path(data), FINEST)
    if folder:
        for fold, (training, _) in enumerate(folds(scans)):
            write_bytes(Path(folder) / f"search{fold}.npz", to_npz(fit(training)))
    else:
        write_bytes(WRITES, to_npz(fit(scans)))


if __name__ == "__main__":
    main(*sys.argv[1:])
