"""Made-up slides with four round objects of two classes, and an outliner that learned from them."""

import numpy as np
from PIL import Image
from scipy import ndimage

from support.command import vst
from support.phantoms import ellipsoid

SHAPE = (1, 200, 200)
PLACES = [(0, y, x) for y in (-50, 50) for x in (-50, 50)]
CLASSES = (1, 1, 1, 2)


def discs(radii, shift=0):
    return [
        ellipsoid(SHAPE, (1, 1, 1), r, np.add(at, (0, shift, 0)))[0]
        for r, at in zip(radii, PLACES, strict=True)
    ]


def slide(seed):
    """Objects as bright as their surroundings: three finely grained and one smooth, in a coarse grain."""
    rng = np.random.default_rng(seed)
    masks = discs([(1, *rng.uniform(17, 24, 2)) for _ in PLACES])
    grey = 45 * ndimage.gaussian_filter(rng.standard_normal(SHAPE[1:]), 1.5)
    for mask, label in zip(masks, CLASSES, strict=True):
        grey[mask] = rng.normal(0, 35 if label == 1 else 1, mask.sum())
    return (grey[..., None] + (170, 110, 150)).clip(0, 255).astype(np.uint8), masks


def save(folder, name, pixels, masks, labels):
    Image.fromarray(pixels).save(folder / f"{name}.png")
    Image.fromarray(np.tensordot(labels, masks, 1).astype(np.uint8)).save(folder / f"{name}_mask.png")


def learn_slides(folder):
    """Write `pack`, and a slide that it never saw: `new.png`, with rough outlines in `new_mask.png`."""
    for seed in range(8):
        save(folder, f"s{seed}", *slide(seed), CLASSES)
    rows = "".join(f"{seed},s{seed}.png,s{seed}_mask.png,0.002\n" for seed in range(8))
    (folder / "table.csv").write_text(f"case_id,image,mask,pixel_mm\n{rows}")
    names = ("--class", "1=normal", "--class", "2==sclerosed")
    vst("learn-outlines", "table.csv", *names, "--steps", 120, "-o", "pack", cwd=folder)
    save(folder, "new", slide(99)[0], discs([28, 15, 27, 26], 4), (4, 5, 6, 9))
