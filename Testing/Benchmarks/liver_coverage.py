"""Fit the laws of `anatomy.coverage` to simulated cuts, and score the refusal leaving each liver out.

python Testing/Benchmarks/liver_coverage.py DATA
"""

import sys
from pathlib import Path

import numpy as np

from vst_annotator.io.cases import read_image
from vst_annotator.organs.liver.anatomy.coverage import MOST_CUT_OFF, face_terms

BANDS = ((0, 0.005), (0.005, 0.03), (0.03, 0.07), (0.07, 0.1), (0.1, 0.3))


def main(data):
    images = [read_image(path) for path in sorted(data.glob("couinaud/*_couinaud.nrrd"))]
    scored = []
    for name, axis, end in (
        *(("right", 2, 1), ("left", 2, -1), ("front", 1, 1)),
        *(("back", 1, -1), ("bottom", 0, 1), ("top", 0, -1)),
    ):
        rows = np.array([(n, *cut) for n, image in enumerate(images) for cut in cuts(image, axis, end)])
        liver, share, terms = rows[:, 0], rows[:, 1], rows[:, 2:]
        print(f"{name:7}", fit(terms, share).round(2))
        for n in range(len(images)):
            odds = np.exp(terms[liver == n] @ fit(terms[liver != n], share[liver != n]))
            scored += zip(share[liver == n], odds / (1 + odds) > MOST_CUT_OFF, strict=True)
    share, refused = np.array(scored).T
    for low, high in BANDS:
        band = (share >= low) & (share < high)
        print(f"{low:.1%} to {high:.1%} cut off: {refused[band].mean():.1%} of {band.sum()} refused")


def cuts(image, axis, end):
    step_mm = image.grid.spacing_mm[axis]
    counts = np.count_nonzero(np.moveaxis(image.voxels, axis, 0), axis=(1, 2))[::end]
    areas_mm2 = counts[counts > 0] * image.grid.voxel_volume_mm3 / step_mm
    for index in range(len(areas_mm2)):
        if (share := areas_mm2[:index].sum() / areas_mm2.sum()) < BANDS[-1][1]:
            yield share, *face_terms(areas_mm2[index:], step_mm)


def fit(terms, share):
    used = share > BANDS[0][1]
    return np.linalg.lstsq(terms[used], np.log(share[used] / (1 - share[used])))[0]


if __name__ == "__main__":
    main(Path(sys.argv[1]))
