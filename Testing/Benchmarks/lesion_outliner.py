"""Score the lesion outliner, beside the threshold outliner. No liver mask is given, and a refusal scores 0.

python Testing/Benchmarks/lesion_outliner.py DATA FOLDS [PART]...

FOLDS is the folder that Models/lesion_outliner/build.py wrote, with weights that never saw each fold.
The parts are dice, deeplesion, hcc and plain. The second and third score the shipped weights.

Prompts are disturbed at random: each end of an axis by an SD of 5% of its length (1 mm at least), a click by
an SD of 12% of each side, and each face of a box outwards by up to 20%. The HCC was never trained on, but the
mix of simulated lesions was adjusted after its outlines were seen, so it is no independent test.
"""

import math
import sys
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np

from vst_annotator.case.case import Case
from vst_annotator.case.geometry import Region
from vst_annotator.case.matching import dice
from vst_annotator.errors import NoLesionError
from vst_annotator.io.cases import read_image
from vst_annotator.learning.arrays import read_npz
from vst_annotator.measure.axes import lesion_axes
from vst_annotator.measure.distances import depth_in
from vst_annotator.outlines.prompt_network import OutlinerWeights
from vst_annotator.outlines.prompt_threshold import outline_by_threshold
from vst_annotator.outlines.prompted import outline_by_network
from vst_annotator.outlines.prompts import AxisPrompt, BoxPrompt, PointPrompt
from vst_annotator.packs.prompting import OUTLINER_FILE
from vst_annotator.packs.storage import builtin_folder

sys.path.append(str(Path(__file__).parents[1]))
from Models.lesion_outliner.scans import FOLDS, lesion_scans, measured_slices, oval_through
from support.hand_prompts import HAND_PROMPTS, hand_point

LEAST_MM = 10
CLICKS = 3  # On each lesion of DeepLesion.
HCC_ML = 575  # An estimate, as the scans have no masks.
HCC_BOX = ((4, 8, 11), (142, 172, 57))


def outliners(weights):
    """By name, a function from an image and a prompt to a region and whether it came with a doubt."""

    def by_network(image, prompt):
        outline = outline_by_network(image, prompt, weights)
        return outline.region, bool(outline.doubts)

    def by_threshold(image, prompt):
        return outline_by_threshold(Case("", image, ()), prompt), False

    def or_nothing(outliner, image, prompt):
        try:
            return outliner(image, prompt)
        except NoLesionError:
            return Region.union(), True

    return {"network": partial(or_nothing, by_network), "threshold": partial(or_nothing, by_threshold)}


def shipped():
    return outliners(read_npz(builtin_folder("liver-ct") / OUTLINER_FILE, OutlinerWeights))


def held_out(data, folds):
    """Each scan of the folds, with the outliners that never saw its patient."""
    for number, patients in enumerate(FOLDS):
        unseeing = outliners(read_npz(folds / f"fold{number}.npz", OutlinerWeights))
        yield from ((scan, unseeing) for scan in lesion_scans(data) if scan.patient in patients)


def long_axis_mm(region, grid):
    return math.dist(*lesion_axes(region, grid)[0]) if region.count else 0


def score_dice(data, folds):
    rng, rows = np.random.default_rng(1), defaultdict(list)
    for scan, unseeing in held_out(data, folds):
        image, _, lesions = scan.read_filled()
        for truth in [each for each in lesions if long_axis_mm(each, image.grid) >= LEAST_MM]:
            for kind, by_hand in HAND_PROMPTS.items():
                prompt = by_hand(truth, image.grid, rng)
                for name, outliner in unseeing.items():
                    start = time.process_time()
                    region, doubted = outliner(image, prompt)
                    seconds = time.process_time() - start
                    rows[kind, name].append((scan.patient, dice(region, truth), doubted, seconds))
    for (kind, name), row in rows.items():
        patients, scores, doubted, seconds = map(np.array, zip(*row, strict=True))
        means = [scores[patients == patient].mean() for patient in np.unique(patients)]
        by_fold = np.round([scores[np.isin(patients, fold)].mean() for fold in FOLDS], 3)
        print(
            f"{kind}, {name}: {len(scores)} lesions, Dice {scores.mean():.3f} (folds {by_fold}),",
            f"by patient {np.mean(means):.3f} ± {np.std(means, ddof=1) / np.sqrt(len(means)):.3f} SE;",
            f"doubted {doubted[scores < 0.5].sum()} of {(scores < 0.5).sum()} under 0.5",
            f"and {doubted[scores >= 0.5].sum()} of the rest;",
            f"CPU {np.median(seconds):.2f} s, at most {seconds.max():.2f}",
        )


def score_deeplesion(data, _):
    rng, ratios, methods = np.random.default_rng(1), defaultdict(list), shipped()
    for folder in ("liver", "other"):
        for measured in measured_slices(data, "test", folder):
            image = measured.read()
            length_mm = math.dist(*measured.ends[:2]) * image.grid.spacing_mm[1]
            oval = Region.of(oval_through(measured.ends, image.grid.shape))
            for _ in range(CLICKS * (length_mm >= LEAST_MM)):
                click = hand_point(oval, image.grid, rng)
                for name, outliner in methods.items():
                    ratios[folder, name].append(
                        long_axis_mm(outliner(image, click)[0], image.grid) / length_mm
                    )
    for (folder, name), own in ratios.items():
        share = np.mean(np.abs(np.subtract(own, 1)) <= 0.2)
        print(
            f"DeepLesion, {folder}, {name}: {share:.1%} on {len(own) // CLICKS} lesions are within 20%;",
            f"median ratio {np.median(own):.2f}, {own.count(0)} refused",
        )


def score_hcc(data, _):
    """The clicks lie at the box's centre, and 15 mm from it in each direction within the slice."""
    centre = np.mean(HCC_BOX, axis=0)
    for phase in ("arterial", "portal"):
        image = read_image(data / f"liver-phases/hcc_007_{phase}.nrrd")
        offsets = (
            np.array([(0, 0, 0), (15, 0, 0), (-15, 0, 0), (0, 15, 0), (0, -15, 0)]) / image.grid.spacing_mm[1]
        )
        prompts = [
            BoxPrompt.at_voxels(image, HCC_BOX),
            AxisPrompt.at_voxels(image, ((85, 10, 34), (62, 170, 34))),
        ]
        prompts += [PointPrompt.at_voxels(image, centre + offset) for offset in offsets]
        for name, outliner in shipped().items():
            volumes_ml = [
                outliner(image, each)[0].count * image.grid.voxel_volume_mm3 / 1000 for each in prompts
            ]
            listed = ", ".join(f"{each.kind} {ml:.0f}" for each, ml in zip(prompts, volumes_ml, strict=True))
            print(f"HCC of about {HCC_ML} mL, {phase}, {name}: {listed}")


def score_plain(data, folds):
    """Clicks on liver, vessels included, that lie 10 mm from its lesions and from its surface."""
    rng, answers = np.random.default_rng(1), defaultdict(list)
    for scan, unseeing in held_out(data, folds):
        image, liver, lesions = scan.read_filled()
        plain = (liver.voxels & ~Region.union(*lesions).within(liver.box))[:, ::3, ::3]
        deep = np.argwhere(depth_in(plain, np.multiply(image.grid.spacing_mm, (1, 3, 3))) > 10)
        for index in rng.choice(deep, 6) * (1, 3, 3) + liver.start:
            for name, outliner in unseeing.items():
                region, doubted = outliner(image, PointPrompt(image.grid.to_world(index)))
                answers[name].append("refused" if not region.count else "doubted" if doubted else "outlined")
    for name, own in answers.items():
        print(f"Plain liver, {name}:", {answer: own.count(answer) for answer in sorted(set(own))})


PARTS = {"dice": score_dice, "deeplesion": score_deeplesion, "hcc": score_hcc, "plain": score_plain}

if __name__ == "__main__":
    for part in sys.argv[3:] or PARTS:
        PARTS[part](Path(sys.argv[1]), Path(sys.argv[2]))
