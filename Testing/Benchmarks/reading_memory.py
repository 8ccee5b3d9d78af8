"""Peak memory and CPU time of reading a 512 × 512 × 1,000 CT with a liver and 200 lesions.

Usage: python reading_memory.py SCRATCH_FOLDER
"""

import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from vst_annotator.imaging.geometry import Grid, Region
from vst_annotator.imaging.image import Image
from vst_annotator.imaging.reading import read_case
from vst_annotator.imaging.writing import write_image, write_labelmap

GRID = Grid.axial((1000, 512, 512), (0.7, 0.7, 0.7))
CT_MB = 2 * np.prod(GRID.shape) / 1e6
# The NIfTI has its rows stored backwards, as dcm2niix leaves them, which costs a copy.
FILES = {".nrrd": GRID, ".nii.gz": Grid(GRID.shape, (0, 0, 0), ((0, 0, 0.7), (0, -0.7, 0), (0.7, 0, 0)))}


def write(folder):
    random = np.random.default_rng(0)
    voxels = np.broadcast_to(random.normal(110, 10, GRID.shape[1:]).astype(np.int16), GRID.shape)
    ball = np.linalg.norm(np.indices((21, 21, 21)) - 10, axis=0) <= 10
    places = random.permutation(np.argwhere(np.ones((15, 7, 7))))[:200] * 60 + 40
    lesions = Region.union(*(Region.of(ball, place + random.integers(0, 35, 3)) for place in places))
    liver = Region((20, 20, 20), np.ones((960, 470, 470), bool))  # Far larger than any real one.
    for suffix, grid in FILES.items():
        write_image(folder / f"ct{suffix}", Image(voxels, grid))
        write_labelmap(folder / f"seg{suffix}", Image(voxels, grid), {1: liver, 2: lesions})


def read(folder, suffix):
    case = read_case(folder / f"ct{suffix}", folder / f"seg{suffix}", roles=["liver=1", "lesion=2"])
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    print(
        f"{suffix}: {len(case.lesions)} lesions, {time.process_time():.1f} CPU s, "
        f"peak {peak_mb:.0f} MB of {3 * CT_MB + 300:.0f} allowed"
    )


if __name__ == "__main__":
    folder, *step = sys.argv[1:]
    if not step:  # Each step has a process, and so a peak, of its own.
        for name in ("write", *FILES):
            subprocess.run([sys.executable, __file__, folder, name], check=True)
    elif step == ["write"]:
        write(Path(folder))
    else:
        read(Path(folder), *step)
