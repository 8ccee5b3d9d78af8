"""Dice of outlines from boxes, on the lesions of the liver CTs that are 10 mm or more across.

Usage: python Testing/Benchmarks/box_outlines.py DATA
"""

import sys
from pathlib import Path

import numpy as np

from vst_annotator.errors import InputError
from vst_annotator.imaging.geometry import Region
from vst_annotator.imaging.matching import dice
from vst_annotator.imaging.reading import read_case
from vst_annotator.outlines.box import outline_from_box

LEAST_VOLUME_MM3 = np.pi / 6 * 10**3


def scores(case, lesion, margin_mm):
    """Of the outline, where a refusal counts as 0, and of the liver's part of the box's ellipsoid."""
    grid = case.image.grid
    box = lesion.region.padded_box(grid, margin_mm)
    start, stop = np.array([(axis.start, axis.stop) for axis in box]).T
    radius = sum(
        ((2 * x + 1 - a - b) / (b - a)) ** 2 for x, a, b in zip(np.ogrid[box], start, stop, strict=True)
    )
    baseline = dice(Region.of((radius <= 1) & case.liver.within(box), start), lesion.region)
    try:
        return dice(outline_from_box(case, grid.to_world([start, stop - 1])), lesion.region), baseline
    except InputError:
        return 0.0, baseline


def main(data):
    cases = [
        read_case(path, [path.with_name(path.name.replace("_ct", "_seg"))], roles=["liver=1", "lesion=2"])
        for path in sorted((data / "liver-ct").glob("*_ct.nrrd"))
    ]
    for margin_mm in (0, 3, 6):
        ours, baseline = np.transpose(
            [
                scores(case, lesion, margin_mm)
                for case in cases
                for lesion in case.lesions
                if lesion.region.count * case.image.grid.voxel_volume_mm3 >= LEAST_VOLUME_MM3
            ]
        )
        print(
            f"box {margin_mm} mm loose: {ours.size} lesions, mean Dice {ours.mean():.2f} "
            f"({np.count_nonzero(ours == 0)} refused); ellipsoid {baseline.mean():.2f}"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
