"""Rebuild the network that finds the liver, from fixed seeds. Needs PyTorch, and 15 CPU minutes.

It learns first without five patients, and those weights are written to HELD_OUT.npz, for
Benchmarks/liver_finder.py to score. It then goes on with every patient, and those weights ship.

Usage: python Testing/Models/liver_finder/build.py DATA HELD_OUT.npz
"""

import sys
from pathlib import Path

from vst_annotator.files import write_bytes
from vst_annotator.learning.arrays import to_npz
from vst_annotator.packs.organ_finding import FINDER_FILE
from vst_annotator.packs.storage import builtin_folder

sys.path.append(str(Path(__file__).parents[2]))
from Models.liver_finder.scans import HELD_OUT, labelled_scans

WRITES = builtin_folder("liver-ct") / FINDER_FILE


def main(data, held_out_weights):
    import torch

    from Models.liver_finder.fitting import fit
    from Models.networks.unet import UNet

    torch.manual_seed(0)
    network, scans = UNet(), labelled_scans(Path(data))
    fit(network, [scan for scan in scans if scan.patient not in HELD_OUT], steps=5650, rate=0.005)
    write_bytes(held_out_weights, to_npz(network.weights()))
    fit(network, scans, steps=2900, rate=0.003)
    write_bytes(WRITES, to_npz(network.weights()))


if __name__ == "__main__":
    main(*sys.argv[1:])
