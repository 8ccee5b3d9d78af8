"""Dice of outlines from boxes whose faces are each padded by 0 to 40% of the lesion's extent, at random.

python Testing/Benchmarks/box_outlines.py DATA

Each lesion gets five boxes and a liver mask. The settings were chosen on 73 other LiTS lesions, after
earlier choices had been tried on these.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from vst_annotator.case.geometry import Region, box_between
from vst_annotator.case.matching import dice
from vst_annotator.errors import InputError
from vst_annotator.outlines.prompt_threshold import outline_by_threshold, threshold_in_box
from vst_annotator.outlines.prompts import BoxPrompt

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.liver_scenes import CASES, real_case

ELLIPSOID_SCALES = (0.6, 0.65, 0.7, 0.75, 0.8, 0.9)
BOXES_PER_LESION = 5  # With one, the median moves by 0.01 from draw to draw.


def outlines(case, start, stop):
    """A refusal counts as an empty outline."""
    box, prompt = box_between(start, stop), BoxPrompt(case.image.grid.to_world([start, stop - 1]))
    radius = sum(
        ((2 * x + 1 - a - b) / (b - a)) ** 2 for x, a, b in zip(np.ogrid[box], start, stop, strict=True)
    )
    yield from ((f"ellipsoid at {scale}", Region.of(radius <= scale**2, start)) for scale in ELLIPSOID_SCALES)
    try:
        published, ours = threshold_in_box(case, prompt), outline_by_threshold(case, prompt)
    except InputError:
        published = ours = Region.union()
    yield "threshold and dilation, as published", published
    yield "ours", ours


def main(data):
    rng, scores, diameters_mm = np.random.default_rng(0), defaultdict(list), []
    for case in (real_case(data, name) for name in CASES):
        for truth in [lesion.region for lesion in case.lesions] * BOXES_PER_LESION:
            diameters_mm.append(np.cbrt(truth.count * case.image.grid.voxel_volume_mm3 * 6 / np.pi))
            before, after = np.rint(truth.voxels.shape * rng.uniform(0, 0.4, (2, 3))).astype(int)
            start, stop = (
                np.maximum(truth.start - before, 0),
                np.minimum(truth.stop + after, case.image.grid.shape),
            )
            for name, region in outlines(case, start, stop):
                scores[name].append(dice(region, truth))
    large = np.array(diameters_mm) >= 10
    print(f"Median Dice of {large.sum()} boxes around lesions from 10 mm, and of all {large.size}")
    for name, values in scores.items():
        print(f"{name}: {np.median(np.array(values)[large]):.3f}, {np.median(values):.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
