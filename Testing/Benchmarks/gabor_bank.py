"""Time the 3D Gabor bank on whole livers against one FFT convolution per filter, and compare the values.

Usage: python Testing/Benchmarks/gabor_bank.py DATA [CASE...]
"""

import sys
import time
from pathlib import Path

import numpy as np

from vst_annotator.features.papers.organgabor import BANK
from vst_annotator.io.cases import read_case

sys.path.append(str(Path(__file__).parents[1]))
from support.gabor_reference import gabor_by_fft


def main(data, *names):
    folder = Path(data, "liver-ct")
    print("| Case | Voxels in the liver's box | One FFT per filter | Ours | Ratio | Worst difference |")
    print("|---|---|---|---|---|---|")
    for name in names or sorted(path.name.removesuffix("_ct.nrrd") for path in folder.glob("*_ct.nrrd")):
        files = folder / f"{name}_ct.nrrd", [folder / f"{name}_seg.nrrd"]
        case = read_case(*files, roles=["liver=1", "lesion=2"])
        start = time.process_time()
        ours = list(BANK.describe(case.image, case.organ).values())
        between = time.process_time()
        plain = gabor_by_fft(BANK, case.image, case.organ)
        fast, slow = between - start, time.process_time() - between
        worst = abs(np.divide(ours, plain) - 1).max()
        size = case.organ.voxels.size
        print(f"| {name} | {size:,} | {slow:.1f} s | {fast:.2f} s | {slow / fast:.0f}× | {worst:.2%} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
