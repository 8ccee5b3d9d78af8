"""The warm timing that each contender runs in its own environment."""

import json
import time

import numpy as np

SPACING_MM = (1.0, 0.8, 0.8)  # Slice, row, column.
DIAMETERS_MM = (10, 30, 80)


def lesion(diameter_mm):
    """A noisy, slightly lobulated ball and its mask, cropped to two voxels around it."""
    reach = [int(0.55 * diameter_mm / step) + 2 for step in SPACING_MM]
    z, y, x = np.meshgrid(
        *(np.arange(-n, n + 1) * s for n, s in zip(reach, SPACING_MM, strict=True)), indexing="ij"
    )
    radius = (
        diameter_mm
        / 2
        * (1 + 0.05 * np.sin(3 * np.arctan2(y, x)) * np.cos(2 * np.arctan2(z, np.hypot(x, y))))
    )
    mask = x * x + y * y + z * z <= radius**2
    voxels = np.where(mask, 50, 110) + np.random.default_rng(0).normal(0, 12, mask.shape)
    return voxels.round().astype(np.int16), mask


def report(prepare):
    """Print the least CPU seconds for each size. `prepare(voxels, mask)` gives the call to time."""
    seconds = {}
    for diameter_mm in DIAMETERS_MM:
        call, times = prepare(*lesion(diameter_mm)), []
        while len(times) < 3 or sum(times[1:]) < 0.5:
            start = time.process_time()
            call()
            times.append(time.process_time() - start)
        seconds[f"{diameter_mm} mm"] = min(times)
    print(json.dumps(seconds))
