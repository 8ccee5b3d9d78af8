"""A drawn upper abdomen in the portal venous phase: body wall, spine, liver, veins and neighbours."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from vst_annotator.case.geometry import Grid, Region, Vector, box_between
from vst_annotator.organs.liver.roles import Role
from vst_annotator.organs.liver.simulation.fields import Axes, axes_mm, filled

LIVER_HU = 108.0
VEIN_HU = 175.0
BLUR_MM = 0.7

# Each vein as (start, end, radius), in LPS mm.
VEINS: dict[Role, tuple[tuple[Vector, Vector, float], ...]] = {
    Role.INFERIOR_VENA_CAVA: (((-24, 16, -200), (-24, 12, 200), 10.5),),
    Role.PORTAL_VEIN: (((4, -16, -62), (-38, -16, -12), 7.0),),
    Role.RIGHT_PORTAL_VEIN: (((-38, -16, -12), (-70, -6, -8), 5.0),),
    Role.LEFT_PORTAL_VEIN: (((-38, -16, -12), (-16, -38, 6), 4.5), ((-16, -38, 6), (-12, -58, 2), 4.0)),
    Role.RIGHT_HEPATIC_VEIN: (((-32, 16, 52), (-66, 26, 34), 4.5), ((-66, 26, 34), (-104, 26, -8), 3.0)),
    Role.MIDDLE_HEPATIC_VEIN: (((-27, 4, 54), (-48, -24, 34), 4.0), ((-48, -24, 34), (-66, -46, -4), 2.8)),
    Role.LEFT_HEPATIC_VEIN: (((-20, 4, 54), (2, -30, 40), 3.8), ((2, -30, 40), (34, -46, 30), 2.5)),
}


@dataclass(frozen=True, eq=False)
class Abdomen:
    grid: Grid
    hu: np.ndarray  # Free of noise.
    anatomy: dict[str, Region]


def draw_abdomen(spacing_mm: Vector) -> Abdomen:
    size_mm = np.array([190, 256, 340])
    grid = Grid.axial(size_mm // spacing_mm, spacing_mm, (-170, -128, -100))
    axes = axes_mm(grid)
    hu = _body_wall(axes, grid)
    cavity = _ellipsoid(axes, (0, -2, 0), (142, 100, 1e4))
    diaphragm = np.maximum(*(_ellipsoid(axes, (x, -6, -10), (112, 125, z)) for x, z in ((-52, 92), (52, 80))))
    _paint(
        hu, np.minimum(np.minimum(cavity, -diaphragm - 2), np.minimum(axes[0], np.abs(axes[2]) - 34)), -840
    )
    stomach = _ellipsoid(axes, (66, -8, 8), (36, 34, 52))
    _paint(hu, stomach, 75)
    _paint(hu, stomach - 4, 12)
    spleen = np.minimum(_ellipsoid(axes, (98, 46, 10), (30, 40, 48)), np.minimum(cavity - 2, -stomach - 5))
    _paint(hu, spleen, 122)
    kidneys = np.maximum(*(_ellipsoid(axes, (x, 52, -88), (25, 24, 50)) for x in (-58, 60)))
    _paint(hu, kidneys, 185)
    _paint(hu, kidneys - 7, 125)
    gallbladder = _ellipsoid(axes, (-56, -50, -44), (14, 22, 22))
    liver = _liver(axes, np.minimum(cavity - 1, diaphragm), np.maximum(kidneys, stomach), gallbladder)
    _paint(hu, liver, LIVER_HU)
    _paint(hu, gallbladder, 12)
    _paint(hu, _ellipsoid(axes, (14, 22, 0), (11, 11, 1e4)), 195)  # Aorta.
    _spine(hu, axes)
    anatomy: dict[str, Region] = {
        Role.LIVER: Region.of(liver > 0),
        Role.GALLBLADDER: Region.of(gallbladder > 0),
    }
    for role, tubes in VEINS.items():
        anatomy[role] = Region.union(*(_tube(hu, grid, *tube) for tube in tubes))
    _small_veins(hu, grid, liver)
    return Abdomen(grid, hu, anatomy)


def _ellipsoid(axes: Axes, centre_mm: Vector, radii_mm: Vector) -> np.ndarray:
    """Roughly the depth in mm below the surface."""
    parts = zip(axes[::-1], centre_mm, radii_mm, strict=True)
    squares = [((axis - centre) / radius) ** 2 for axis, centre, radius in parts if radius < 1e4]
    return (1 - np.sqrt(sum(squares))) * float(min(radii_mm))


def _paint(hu: np.ndarray, depth_mm: np.ndarray, value: float) -> None:
    depth_mm = np.broadcast_to(depth_mm, hu.shape)
    near = depth_mm > -3 * BLUR_MM
    hu[near] += filled(depth_mm[near], BLUR_MM) * (value - hu[near])


def _body_wall(axes: Axes, grid: Grid) -> np.ndarray:
    s, p, left = axes
    section = np.full((1, *grid.shape[1:]), -1000, np.float32)
    wall = _ellipsoid(axes, (0, 0, 0), (164, 122, 1e4))
    for depth_mm, value in ((0, 30), (1.5, -105), (8, 52), (17, -95)):  # Skin, fat, muscle, fat.
        _paint(section, wall - depth_mm, value)
    for x in (-32, 32):
        _paint(section, _ellipsoid(axes, (x, 92, 0), (30, 18, 1e4)), 55)
    hu = section.repeat(grid.shape[0], axis=0)
    ribs = 4 - np.hypot(wall - 13.5, 0.6 * ((s - 0.55 * p) % 30 - 15))
    _paint(hu, np.minimum(ribs, np.minimum(np.abs(left) - 30, p + 75)), 480)
    return hu


def _liver(axes: Axes, room: np.ndarray, organs: np.ndarray, gallbladder: np.ndarray) -> np.ndarray:
    s, p, left = axes
    right_lobe = _ellipsoid(axes, (-82, 0, 8), (62, 80, 84))
    left_lobe = _ellipsoid(axes, (-14, -52, 26), (88, 34, 40))
    caudate = _ellipsoid(axes, (-8, -4, 22), (15, 13, 26))
    lobes = 4 * np.log(np.exp(right_lobe / 4) + np.exp(left_lobe / 4) + np.exp(caudate / 4))
    underside = (s + 28 - 0.55 * (left + 40) - 0.08 * p) * 0.85
    spine = -_ellipsoid(axes, (0, 52, 0), (34, 38, 1e4))
    limits = (lobes, room, underside, spine, -organs - 4, -gallbladder - 1)
    return -2.5 * np.log(sum(np.exp(-limit.clip(-60, 60) / 2.5) for limit in limits))


def _spine(hu: np.ndarray, axes: Axes) -> None:
    body = _ellipsoid(axes, (0, 54, 0), (20, 17, 1e4))
    _paint(hu, body, 90)
    bone = np.minimum(body, 12 - np.abs(axes[0] % 30 - 15))
    arch = np.maximum(_ellipsoid(axes, (0, 80, 0), (14, 13, 1e4)), _ellipsoid(axes, (0, 96, 0), (4, 14, 1e4)))
    _paint(hu, np.maximum(bone, arch), 520)
    _paint(hu, bone - 2, 190)
    _paint(hu, _ellipsoid(axes, (0, 79, 0), (9, 8, 1e4)), 30)


def _tube(
    hu: np.ndarray, grid: Grid, start: Vector, end: Vector, radius_mm: float, room: np.ndarray | None = None
) -> Region:
    ends, margin = grid.to_index([start, end]), (radius_mm + 3) / np.array(grid.spacing_mm)
    low, high = (
        np.clip(corner, 0, grid.shape) for corner in (ends.min(0) - margin, ends.max(0) + margin + 1)
    )
    box = box_between(low, high)
    offsets, course = axes_mm(grid.cropped(box), start), np.subtract(end, start)[::-1]
    parts = list(zip(offsets, course, strict=True))
    along = np.clip(sum(offset * step for offset, step in parts) / (course @ course), 0, 1)
    depth = radius_mm - np.sqrt(sum((offset - along * step) ** 2 for offset, step in parts))
    _paint(hu[box], depth if room is None else np.minimum(depth, room[box] - 5), VEIN_HU)
    return Region.of(depth > 0, [axis.start for axis in box])


def _small_veins(hu: np.ndarray, grid: Grid, liver: np.ndarray) -> None:
    """Branches that fan out from each vein's end; too fine for anyone to outline."""
    rng = np.random.default_rng(3)
    tips = [
        (np.array(tubes[-1][1]), np.subtract(*tubes[-1][1::-1]), 2.6) for tubes in list(VEINS.values())[2:]
    ]
    while tips:
        start, heading, radius_mm = tips.pop()
        for _ in range(3 if radius_mm > 2 else 2):
            course = heading / np.linalg.norm(heading) + rng.normal(0, 0.65, 3)
            end = start + course / np.linalg.norm(course) * radius_mm * 11
            if ndimage.map_coordinates(liver, grid.to_index([end]).T, order=0)[0] > 0:
                _tube(hu, grid, tuple(start), tuple(end), radius_mm * 0.7, liver)
                if radius_mm > 1.5:
                    tips.append((end, course, radius_mm * 0.72))
