"""How often outlines are flagged: as the data sets' authors drew them, and spoiled in known ways.

Usage: python Testing/Benchmarks/outline_flags.py DATA
"""

import sys
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import ndimage

from vst_annotator.case.case import Lesion
from vst_annotator.case.geometry import Region
from vst_annotator.io.cases import read_case
from vst_annotator.organs.liver.roles import Role
from vst_annotator.review.flags import flags

LEAST_WIDTH_MM = 10


def spoiled(case, lesion):
    """Faults of about a third of the lesion's width, and at least 5 mm."""
    grid, region = case.image.grid, lesion.region
    pixel_mm = grid.spacing_mm[1]
    width = max(region.voxels.shape[1:])
    step = round(max(5 / pixel_mm, width / 4))
    box = region.padded_box(grid, (0, 2 * width * pixel_mm, 2 * width * pixel_mm))
    mask, liver, start = region.within(box), case.organ.within(box), [axis.start for axis in box]
    free = liver & ~Region.union(*(each.region for each in case.lesions)).within(box)
    towards_liver = max(
        (np.roll(mask, shift, axis) for axis in (1, 2) for shift in (width, -width)),
        key=lambda moved: (moved & free).sum(),
    )
    plane = ndimage.generate_binary_structure(3, 1)[1:2]
    masks = {
        "shifted": np.roll(mask, step, 2),
        "too large": ndimage.binary_dilation(mask, plane, step),
        "too small": ndimage.binary_erosion(mask, plane, step),
        "leak into liver": mask | (towards_liver & free),
        "on plain liver": towards_liver & free,
    }
    regions = {name: Region.of(each, start) for name, each in masks.items()}
    return {name: each for name, each in regions.items() if each.count > 20}


def with_outline(case, old, region):
    new = Lesion.of(region)
    lesions = tuple(new if each is old else each for each in case.lesions)
    return replace(case, lesions=lesions, anatomy={Role.LIVER: Region.union(case.organ, region)}), new


def main(data):
    results, seconds = defaultdict(list), 0.0
    for image in sorted((data / "liver-ct").glob("*_ct.nrrd")):
        case = read_case(image, [str(image).replace("_ct.", "_seg.")], roles=["liver=1", "lesion=2"])
        for lesion in case.lesions:
            large = max(lesion.region.voxels.shape[1:]) * case.image.grid.spacing_mm[1] >= LEAST_WIDTH_MM
            start = time.process_time()
            results[f"as drawn, {'10 mm or more' if large else 'smaller'}"].append(flags(case, lesion))
            seconds += time.process_time() - start
            for name, region in spoiled(case, lesion).items() if large else ():
                results[name].append(flags(*with_outline(case, lesion, region)))
    for name, found in results.items():
        kinds = Counter(str(flag.kind) for each in found for flag in each)
        print(f"{name}: {sum(map(bool, found))} of {len(found)} flagged {dict(kinds)}")
    print(f"{seconds:.2f} CPU-seconds for the outlines as drawn")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
