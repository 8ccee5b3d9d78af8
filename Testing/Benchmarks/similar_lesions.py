"""Score the search for similar lesions, leaving each case out.

python Testing/Benchmarks/similar_lesions.py DATA
"""

import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from vst_annotator.case.geometry import Region
from vst_annotator.case.matching import jaccard
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.slices import largest_slice
from vst_annotator.organs.liver.similar import find_similar

sys.path.insert(0, str(Path(__file__).parents[1]))
from Models.similar_lesions import FOUND_IOU, examples_of, fit
from support.liver_scenes import CASES, real_case, real_scene, simulated_scene

COUNTED_MM = 10


def main(data):
    cases = {name: real_case(data, name) for name in CASES}
    examples = {name: examples_of(case, np.random.default_rng(0)) for name, case in cases.items()}
    totals = defaultdict(list)
    for name, case in cases.items():
        classifiers = fit([rows for other, rows in examples.items() if other != name])
        rng = np.random.default_rng(1)
        scenes = [("real", real_scene(case)), ("simulated bright", simulated_scene(case, rng, bright=True))]
        scenes += [("simulated dark", simulated_scene(case, rng)) for _ in range(3)]
        for kind, scene in scenes:
            for in_plane in (False, True):
                for method in ("default", "paper"):
                    key = f"{kind}, {'2D' if in_plane else '3D'}, {method}"
                    totals[key].append(
                        score(*scene, method=method, in_plane=in_plane, classifiers=classifiers)
                    )
                    if kind == "real" and not in_plane:
                        print(f"{name}, {method}: {summary(totals[key][-1:])}", flush=True)
    for key, rows in totals.items():
        print(f"{key}: {summary(rows)}")


def summary(rows):
    found, counted, false, seconds = np.sum(rows, axis=0)
    return f"{found:.0f} of {counted:.0f}, {false / len(rows):.1f} false a case, {seconds / len(rows):.2f} s"


def score(case, truth, **options):
    started = time.process_time()
    try:
        candidates = [candidate.region for candidate in find_similar(case, **options)]
    except NotAssessable:
        candidates = []
    seconds, grid = time.process_time() - started, case.image.grid
    diameters = [np.cbrt(region.count * grid.voxel_volume_mm3 * 6 / np.pi) for region in truth]
    if options["in_plane"]:
        index = largest_slice(case.lesions[0].region)
        plane = (slice(index, index + 1), slice(0, grid.shape[1]), slice(0, grid.shape[2]))
        truth = [Region.of(region.within(plane), (index, 0, 0)) for region in truth]
        diameters = [np.sqrt(region.count * np.prod(grid.spacing_mm[1:]) * 4 / np.pi) for region in truth]
    hits = np.array([[jaccard(a, b) >= FOUND_IOU for b in truth] for a in candidates], bool)
    hits, counted = hits.reshape(len(candidates), len(truth)), np.array(diameters) >= COUNTED_MM
    return hits.any(axis=0)[counted].sum(), counted.sum(), (~hits.any(axis=1)).sum(), seconds


if __name__ == "__main__":
    main(Path(sys.argv[1]))
