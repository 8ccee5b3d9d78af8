"""Made-up pictures of three kinds that are easy to tell apart."""

import numpy as np
from PIL import Image

from vst_annotator.case.assembly import whole_image
from vst_annotator.case.case import Case
from vst_annotator.case.stacking import image_from_picture

KINDS = ("knee", "hand", "skull")


def picture_case(pixels):
    return whole_image(Case("picture", image_from_picture(np.asarray(pixels), None), ()))


def drawn(kind, seed):
    """Two upright bones, five fanned ones, or a disc; each moved, scaled and noisy."""
    random = np.random.default_rng(seed)
    y, x = (np.mgrid[:72, :64] - random.normal(34, 2, (2, 1, 1))) / random.uniform(26, 32)
    if kind == "knee":
        bone = (abs(x) < 0.3) & (abs(y) > 0.08)
    elif kind == "hand":
        bone = (np.cos(22 * np.arctan2(x, 1.2 - y)) > 0.2) & (abs(x) < 0.6 * (1.2 - y))
    else:
        bone = np.hypot(x, y) < 0.8
    return (30 + 170 * bone + random.normal(0, 4, x.shape)).clip(0, 255).astype(np.uint8)


def class_folders(folder, count=8, first_seed=0):
    for number, kind in enumerate(KINDS):
        (folder / kind).mkdir(parents=True)
        for index in range(count):
            Image.fromarray(drawn(kind, first_seed + 100 * number + index)).save(
                folder / kind / f"{index}.png"
            )
    return folder
