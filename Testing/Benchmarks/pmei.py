"""Time PmEI against plain scikit-learn at 79 × 496, and show what the published protocol says of noise.

Usage: python Testing/Benchmarks/pmei.py
"""

import sys
import time
from pathlib import Path

import numpy as np

from vst_annotator.learning.selection import select_features

sys.path.append(str(Path(__file__).parents[1]))
from support.plain_pmei import paper_sized, plain_pmei


def timed(search, problem):
    start = time.process_time()
    return search(*problem)[0], time.process_time() - start


def main():
    for seed, signal in enumerate((0, 0.8, 1.5)):
        problem = paper_sized(seed, signal)
        (ours, fast), (plain, slow) = timed(select_features, problem), timed(plain_pmei, problem)
        print(f"Signal {signal}: {slow:.2f} s and {fast:.3f} s, {slow / fast:.0f}×; same: {ours == plain}")
    claimed = [select_features(*paper_sized(seed, signal=0))[1] for seed in range(20)]
    print(f"Accuracy on pure noise, on the folds that chose the features: {np.mean(claimed):.3f}")


if __name__ == "__main__":
    main()
