"""How often outlines are flagged: as the data sets' authors drew them, and spoiled in known ways.

Usage: python Testing/Benchmarks/outline_flags.py DATA

A fault is a quarter of the lesion's width, and at least 5 mm. The other patients include lits_117 and
crlm_1100, which served to choose all thresholds but the 45%.
"""

import sys
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import ndimage

sys.path.append(str(Path(__file__).parents[1]))
from support.mix_ups import liver_scans, read_scan
from vst_annotator.case.case import Lesion
from vst_annotator.case.geometry import Region
from vst_annotator.organs.liver.roles import Role
from vst_annotator.packs.flags import flags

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
    results = defaultdict(lambda: {True: [], False: []})
    for path, tuning in liver_scans(data):
        if path.parent.name in ("abdomens", "whole"):  # Their lesions are in the other folders too.
            continue
        case = read_scan(path)
        for lesion in case.lesions:
            large = max(lesion.region.voxels.shape[1:]) * case.image.grid.spacing_mm[1] >= LEAST_WIDTH_MM
            size = "10 mm or more" if large else "smaller"
            results[f"as drawn, {size}"][tuning].append(flags(case, lesion))
            for name, region in spoiled(case, lesion).items() if large else ():
                results[name][tuning].append(flags(*with_outline(case, lesion, region)))
    for name, by_tuning in results.items():
        for tuning, found in by_tuning.items():
            kinds = Counter(flag.kind for each in found for flag in each)
            patients = "limits chosen on them" if tuning else "other patients"
            print(f"{name} ({patients}): {sum(map(bool, found))} of {len(found)} flagged {dict(kinds)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
