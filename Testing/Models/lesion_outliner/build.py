"""Rebuild the networks that outline a lesion from a prompt. Needs PyTorch, 5 GB and 45 CPU minutes.

The network for volumes learns first without the patients of either fold. From there it goes on three
times: without each fold, into FOLDS for Benchmarks/lesion_outliner.py to score, and with every patient,
which ships. The network for single slices learns from every patient, and from DeepLesion's training split.

Usage: python Testing/Models/lesion_outliner/build.py DATA FOLDS
"""

import sys
from copy import deepcopy
from pathlib import Path

from vst_annotator.files import write_bytes
from vst_annotator.learning.arrays import to_npz
from vst_annotator.outlines.prompt_network import OutlinerWeights
from vst_annotator.packs.prompting import OUTLINER_FILE
from vst_annotator.packs.storage import builtin_folder

sys.path.append(str(Path(__file__).parents[2]))
from Models.lesion_outliner.scans import FOLDS, lesion_scans, measured_slices

WRITES = builtin_folder("liver-ct") / OUTLINER_FILE


def main(data, folds):
    from Models.lesion_outliner.fitting import fit, new_network
    from Models.lesion_outliner.sources import scan_source, slice_source

    scans = [scan_source(scan) for scan in lesion_scans(data)]
    measured = measured_slices(data, "train", "liver") + measured_slices(data, "train", "other")[::2]

    def without(patients):
        return [scan for scan in scans if scan.patient not in patients]

    for_slices = new_network(flat=True)
    fit(for_slices, scans + list(map(slice_source, measured)), real_share=0.4, steps=5000, rate=0.004)
    base = new_network(flat=False)
    fit(base, without(sum(FOLDS, ())), real_share=0.2, steps=6000, rate=0.004)

    runs = [(folds / f"fold{number}.npz", patients, 800) for number, patients in enumerate(FOLDS)]
    for path, left_out, steps in [*runs, (WRITES, (), 2000)]:
        for_volumes = deepcopy(base)
        fit(for_volumes, without(left_out), real_share=0.45, steps=steps, rate=0.0015)
        write_bytes(path, to_npz(OutlinerWeights(for_volumes.weights(), for_slices.weights())))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
