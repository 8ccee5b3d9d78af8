"""The demo phantom: a drawn abdomen with several kinds of liver lesion, and their outlines."""

import numpy as np

from vst_annotator.case.case import Case, Lesion, Phase
from vst_annotator.case.geometry import Grid, Region, Vector, box_between
from vst_annotator.case.image import Image
from vst_annotator.organs.liver.simulation.abdomen import BLUR_MM, draw_abdomen
from vst_annotator.organs.liver.simulation.fields import axes_mm, smooth_noise
from vst_annotator.organs.liver.simulation.lesion import Design, Ripple, Spot, depth_mm, render

SPACING_MM = (2.5, 1.0, 1.0)
NOISE_HU = 9.0

_PUDDLES = tuple(
    Spot((s, 13.5 * np.sin(angle), 13.5 * np.cos(angle)), 4.6, 150)
    for s, angle in ((0, 0.3), (1, 1.7), (-1, 3.1), (0, 4.8), (7, 0.9), (-7, 3.9))
)
# The name says how each was drawn; it is no diagnosis of ours.
DEMO_LESIONS: dict[str, tuple[Vector, Design]] = {
    "Ill-defined mass": (
        (-94, -24, 20),
        Design(20, 58, elongation=1.55, angle=2.0, edge_mm=7, mottle_hu=19, mottle_mm=14, seed=1),
    ),
    "Mass with peripheral nodules": ((-80, 48, 20), Design(17, 42, edge_mm=1, foci=_PUDDLES)),
    "Lobulated mass": ((-100, 14, -35), Design(15, 55, edge_mm=1, ripples=(Ripple(5, 0.12),))),
    "Ring lesion": ((-34, -62, 27.5), Design(13, 50, rim_mm=2.2, rim_hu=170)),
    "Cyst": ((22, -60, 20), Design(11, 6)),
    "Calcified lesion": ((-76, -2, 55), Design(10, 62, edge_mm=1, foci=(Spot((0, 1, 2), 3, 520),))),
    "Tiny lesion": ((-62, -62, 10), Design(3.5, 45)),
}


def demo_case() -> Case:
    """The same case every time, in the portal venous phase."""
    abdomen = draw_abdomen(SPACING_MM)
    hu, grid = abdomen.hu, abdomen.grid
    lesions = [
        Lesion.of(insert(hu, grid, centre_mm, design), name, f"lesion_{number}")
        for number, (name, (centre_mm, design)) in enumerate(DEMO_LESIONS.items(), 1)
    ]
    hu += NOISE_HU * smooth_noise(np.random.default_rng(0), grid.shape, (0, 0.55, 0.55))
    image = Image(hu.round().astype(np.int16), grid, modality="CT")
    lesions.sort(key=lambda lesion: -lesion.region.count)
    return Case("demo-phantom", image, tuple(lesions), abdomen.anatomy, Phase.PORTAL)


def insert(hu: np.ndarray, grid: Grid, centre_mm: Vector, design: Design) -> Region:
    """Draw a lesion into `hu`, which lies on an axial grid, and return its true outline."""
    centre, reach = grid.to_index(centre_mm), (design.extent_mm + design.edge_mm + 3) / grid.spacing_mm
    box = box_between(np.maximum(centre - reach, 0), np.minimum(centre + reach + 1, grid.shape))
    axes = axes_mm(grid.cropped(box), centre_mm)
    share, brought_hu = render(design, axes, BLUR_MM)
    hu[box] = hu[box] * (1 - share) + brought_hu
    return Region.of(depth_mm(design, axes) > 0, [axis.start for axis in box])
