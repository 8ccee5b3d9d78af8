"""Simulated lesions, painted into real livers. Intensities are in HU, and axes are (z, y, x)."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from vst_annotator.measure.separable import along_axes


@dataclass(frozen=True)
class Canvas:
    """A lattice in the scanner, with its centre at 0."""

    axes_mm: tuple[np.ndarray, np.ndarray, np.ndarray]
    voxel_mm: float
    rng: np.random.Generator

    def clouds(self, scale_mm: float) -> np.ndarray:
        """Smooth noise with an SD of 1, whose blobs are about `scale_mm` wide."""
        scale_mm = max(scale_mm, 1.2 * self.voxel_mm)
        matrices = []
        for axis in self.axes_mm:
            knots = np.arange(axis[0] - scale_mm * self.rng.uniform(0.5, 1.5), axis[-1] + scale_mm, scale_mm)
            weights = np.exp(-(((axis[:, None] - knots) / (0.85 * scale_mm)) ** 2))
            matrices.append(weights / np.linalg.norm(weights, axis=1, keepdims=True))
        noise = self.rng.standard_normal([matrix.shape[1] for matrix in matrices], np.float32)
        return along_axes(noise, matrices)

    def ellipsoid(self, centre_mm: np.ndarray, radius_mm: float) -> np.ndarray:
        """About the depth in mm under the surface of an ellipsoid of random shape, negative outside."""
        stretch = np.exp(np.abs(self.rng.normal(0, 0.32, 3)))
        matrix = (Rotation.random(rng=self.rng).as_matrix() * stretch / stretch.min()).T.astype(np.float32)
        z, y, x = np.ix_(*(axis - np.float32(at) for axis, at in zip(self.axes_mm, centre_mm, strict=True)))
        return radius_mm - np.sqrt(sum((row[0] * z + row[1] * y + row[2] * x) ** 2 for row in matrix))

    def step(self, depth_mm: np.ndarray, blur_mm: float) -> np.ndarray:
        """From 0 to 1 across a border, no sharper than a scanner shows it."""
        return 0.5 + 0.5 * np.tanh(depth_mm / float(np.hypot(blur_mm, 0.5 * self.voxel_mm)))


def lesion_depth(canvas: Canvas, diameter_mm: float) -> np.ndarray:
    """The depth in a lesion at the centre, which is round, lobulated or irregular."""
    rng, radius_mm = canvas.rng, 0.53 * diameter_mm
    if rng.random() < 0.25:
        depth = canvas.ellipsoid(np.zeros(3), 0.85 * radius_mm)
        for _ in range(rng.integers(1, 4)):
            lobe = canvas.ellipsoid(rng.normal(0, 0.3 * radius_mm, 3), rng.uniform(0.4, 0.75) * radius_mm)
            depth = np.maximum(depth, lobe)
    else:
        depth = canvas.ellipsoid(np.zeros(3), radius_mm)
    waves = rng.uniform(0.02, 0.14) * canvas.clouds(0.8 * radius_mm)
    ripples = rng.uniform(0, 0.28) ** 2 * canvas.clouds(0.3 * radius_mm)
    return depth + radius_mm * (waves + ripples)


def neighbour_depth(canvas: Canvas, diameter_mm: float) -> np.ndarray:
    """The depth in a few further lesions nearby."""
    rng, depths = canvas.rng, []
    for _ in range(rng.integers(1, 5)):
        radius_mm = min(0.5 * diameter_mm * np.exp(rng.normal(-0.2, 0.5)), 30)
        direction = rng.normal(size=3) * (0.5 * (len(canvas.axes_mm[0]) > 1), 1, 1)
        distance_mm = (0.5 * diameter_mm + radius_mm) * (0.85 + rng.exponential(0.6))
        depths.append(canvas.ellipsoid(direction / np.linalg.norm(direction) * distance_mm, radius_mm))
    return np.maximum.reduce(depths) + 0.04 * diameter_mm * canvas.clouds(0.4 * diameter_mm)


def vessels(canvas: Canvas, diameter_mm: float) -> np.ndarray:
    """The share of each voxel in a few bent tubes that pass the lesion closely."""
    rng, depths = canvas.rng, []
    bend_mm = 3 * canvas.clouds(20)
    for _ in range(rng.integers(1, 4)):
        radius_mm = 0.8 + rng.exponential(1.6)
        passing_mm = rng.uniform(0.3, 0.7) * diameter_mm + radius_mm
        frame = (
            Rotation.from_euler("xzx", rng.uniform(0, 2 * np.pi, 3) * (1, 0.5, 1))
            .as_matrix()
            .astype(np.float32)
        )
        z, y, x = np.ix_(*canvas.axes_mm)
        first, second = (row[0] * z + row[1] * y + row[2] * x for row in frame[1:])
        depths.append(radius_mm - np.sqrt((first - passing_mm + bend_mm) ** 2 + second**2))
    return canvas.step(np.maximum.reduce(depths), 0.9)


def lesion_look(
    canvas: Canvas, depth: np.ndarray, diameter_mm: float, liver_hu: float
) -> tuple[np.ndarray, np.ndarray]:
    """The HU of lesions with this depth, and their opacity against the liver."""
    rng, radius_mm = canvas.rng, diameter_mm / 2
    is_large = rng.random() < diameter_mm / 90
    blur_mm = rng.uniform(0.5, 1.3) + rng.random() ** 3 * min(0.25 * radius_mm, 4)
    dark_hu = max(liver_hu - np.exp(rng.uniform(np.log(17), np.log(90))), rng.uniform(0, 25))
    bright_hu = liver_hu + np.exp(rng.uniform(np.log(16), np.log(100)))
    if liver_hu - dark_hu < 12:  # In a fatty liver, nearly any lesion is the brighter.
        dark_hu = liver_hu + rng.uniform(14, 45)
    uneven = depth + rng.uniform(0.03, 0.25) * radius_mm * canvas.clouds(rng.uniform(0.2, 0.6) * radius_mm)

    kinds = ("dark", "cyst", "bright", "rimmed", "mosaic", "hypervascular", "haemangioma")
    shares = (
        (0.25, 0.07, 0.06, 0.13, 0.15, 0.3, 0.04) if is_large else (0.52, 0.11, 0.15, 0.09, 0.04, 0.05, 0.04)
    )
    kind = rng.choice(kinds, p=shares)
    mottling_hu = rng.uniform(0, 12 if is_large else 6)
    hu: np.ndarray | float = bright_hu if kind == "bright" else dark_hu
    if kind == "cyst":
        hu, mottling_hu, blur_mm = min(rng.uniform(-5, 25), liver_hu - 20), 0, rng.uniform(0.5, 1.1)
        hu = rng.uniform(-90, -20) if rng.random() < 0.1 else hu  # Fat.
    elif kind == "rimmed":
        rim_mm = rng.uniform(1.2, max(0.35 * radius_mm, 2))
        rim = canvas.step(rim_mm - (depth + uneven) / 2, blur_mm)
        hu = dark_hu + rim * (liver_hu + rng.uniform(18, 60) - dark_hu)
    elif kind == "mosaic":  # Nodules that enhance more or less than the liver does, often in a capsule.
        nodules = np.tanh(rng.uniform(0.6, 2) * canvas.clouds(rng.uniform(0.12, 0.45) * radius_mm))
        hu = liver_hu + rng.choice([-1, 1]) * rng.uniform(12, 40) + rng.uniform(8, 26) * nodules
        if rng.random() < 0.5:
            capsule = canvas.step(rng.uniform(1, 3.5) - depth, 0.8)
            hu = hu + capsule * (liver_hu + rng.choice([-1, 1]) * rng.uniform(8, 30) - hu)
    elif kind == "hypervascular":  # Patchy enhancement, which fades towards a centre short of blood.
        patches = 1 + rng.uniform(0.2, 0.8) * canvas.clouds(rng.uniform(0.08, 0.3) * radius_mm)
        periphery = np.exp(-depth.clip(min=0) / (rng.uniform(0.1, 0.6) * radius_mm))
        centre_hu = liver_hu - rng.uniform(-5, 30)
        hu = centre_hu + periphery * (liver_hu - centre_hu + rng.uniform(16, 50) * patches)
    elif kind == "haemangioma":
        puddles = canvas.clouds(0.35 * radius_mm) * radius_mm * 0.25 + rng.uniform(0, 0.3) * radius_mm
        hu = dark_hu + canvas.step(puddles - depth, 1) * (bright_hu + 20 - dark_hu)

    if kind != "cyst" and rng.random() < (0.6 if is_large else 0.25):
        necrosis = canvas.step(
            uneven - rng.uniform(0.15, 0.65) * radius_mm, rng.uniform(0.03, 0.25) * radius_mm
        )
        hu = hu + necrosis * (min(rng.uniform(10, 55), dark_hu) - hu)
    hu = hu + mottling_hu * canvas.clouds(rng.uniform(2, 3 + 0.2 * radius_mm))
    return hu, canvas.step(depth, blur_mm)
