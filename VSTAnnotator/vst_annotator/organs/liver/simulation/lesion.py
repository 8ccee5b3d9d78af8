"""A synthetic lesion: its parameters, and how it looks at any point in space."""

from dataclasses import dataclass

import numpy as np

from vst_annotator.measure.margin.profile import WIDTH_PER_SIGMA
from vst_annotator.organs.liver.simulation.fields import Axes, filled


@dataclass(frozen=True)
class Ripple:
    """A wave on the border: `count` bulges around the lesion, of `height` times its radius."""

    count: int
    height: float
    phase: float = 0.0


@dataclass(frozen=True)
class Spot:
    """A ball inside the lesion, `hu` brighter than the rest. Its centre is (S, P, L) from the lesion's."""

    centre_mm: tuple[float, float, float]
    radius_mm: float
    hu: float
    sigma_mm: float = 0.0


@dataclass(frozen=True)
class Design:
    """An ellipsoid with a rippled border, a fading edge, a rim, mottling and foci."""

    radius_mm: float  # Of the circle with the area of its middle section.
    hu: float
    elongation: float = 1.0  # Of that section.
    angle: float = 0.0
    height: float = 1.0  # The radius across slices, as a multiple of `radius_mm`.
    ripples: tuple[Ripple, ...] = ()
    edge_mm: float = 0.0  # The distance over which the edge fades from 10% to 90%.
    rim_mm: float = 0.0
    rim_hu: float = 0.0
    mottle_hu: float = 0.0  # A standard deviation.
    mottle_mm: float = 12.0  # A wavelength.
    foci: tuple[Spot, ...] = ()
    seed: int = 0

    @property
    def extent_mm(self) -> np.ndarray:
        """How far the surface can reach along S, P and L."""
        bulge = 1 + min(sum(abs(ripple.height) for ripple in self.ripples), 0.6)
        in_plane = self.radius_mm * np.sqrt(self.elongation) * bulge
        return np.array([self.radius_mm * self.height * 1.1, in_plane, in_plane])


def depth_mm(design: Design, axes: Axes) -> np.ndarray:
    """The depth below the lesion's surface; negative outside."""
    s, p, left = axes
    cos, sin, stretch = (
        np.float32(x) for x in (np.cos(design.angle), np.sin(design.angle), design.elongation**0.5)
    )
    u, v, w = (
        (left * cos + p * sin) / stretch,
        (p * cos - left * sin) * stretch,
        s / np.float32(design.height),
    )
    in_plane = u * u + v * v
    distance = np.sqrt(in_plane + w * w) + np.float32(1e-3)
    theta = np.arctan2(v, u)
    wave = np.zeros_like(theta)
    for ripple in design.ripples:
        wave += np.float32(ripple.height) * np.cos(ripple.count * theta + np.float32(ripple.phase))
    # Ripples die away towards the poles, where all meridians meet.
    surface = np.float32(design.radius_mm) * (1 + wave * in_plane / distance**2)
    slope = np.sqrt((u / stretch) ** 2 + (v * stretch) ** 2 + (w / np.float32(design.height)) ** 2) / distance
    return (surface - distance) / np.maximum(slope, 0.4)


def interior_hu(design: Design, axes: Axes, blur_mm: float) -> np.ndarray:
    """The attenuation that the inside would have at each point, after the scanner's blur."""
    s, p, left = axes
    values = np.full(np.broadcast_shapes(s.shape, p.shape, left.shape), design.hu, np.float32)
    if design.mottle_hu:
        rng, count = np.random.default_rng(design.seed), 12
        waves = rng.standard_normal((count, 3))
        waves *= (
            (rng.uniform(0.6, 1.4, count) / np.linalg.norm(waves, axis=1))[:, None]
            * 2
            * np.pi
            / design.mottle_mm
        )
        gains = design.mottle_hu * np.sqrt(2 / count) * np.exp(-0.5 * blur_mm**2 * (waves**2).sum(axis=1))
        along = gains * np.exp(1j * (s.reshape(-1, 1) * waves[:, 0] + rng.uniform(0, 2 * np.pi, count)))
        across = np.exp(1j * p[0, ..., None] * waves[:, 1]) * np.exp(1j * left[0, ..., None] * waves[:, 2])
        values += np.tensordot(along, across, (1, 2)).real
    for focus in design.foci:
        distance = np.sqrt(
            sum((axis - np.float32(at)) ** 2 for axis, at in zip(axes, focus.centre_mm, strict=True))
        )
        values += np.float32(focus.hu) * filled(focus.radius_mm - distance, np.hypot(blur_mm, focus.sigma_mm))
    return values


def render(design: Design, axes: Axes, blur_mm: float) -> tuple[np.ndarray, np.ndarray]:
    """The share of each point that the lesion fills, and the attenuation that this share brings."""
    depth = depth_mm(design, axes)
    sigma_mm = float(np.hypot(blur_mm, design.edge_mm / WIDTH_PER_SIGMA))
    share = filled(depth, sigma_mm)
    inner = filled(depth - design.rim_mm, sigma_mm) if design.rim_mm else share
    return share, inner * interior_hu(design, axes, blur_mm) + (share - inner) * design.rim_hu
