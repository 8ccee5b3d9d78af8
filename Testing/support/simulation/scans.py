"""Putting a random lesion into a liver's healthy tissue, scanning it anew, and outlining it carelessly."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from support.simulation.designs import random_design
from support.simulation.truth import true_terms
from vst_annotator.case.case import Case, Lesion, Phase
from vst_annotator.case.geometry import Grid, Region, covered
from vst_annotator.case.image import Image
from vst_annotator.organs.liver.roles import Role
from vst_annotator.organs.liver.simulation.fields import axes_mm, smooth_noise
from vst_annotator.organs.liver.simulation.lesion import Design, depth_mm, render

THICKNESSES_MM = (0.6, 1.0, 1.25, 1.5, 2.0, 2.5, 3.0, 5.0, 5.0)
RADII_MM = (5.5, 36.0)
MARGIN_MM = (7.0, 16.0, 16.0)
MOST_VOXELS = 600_000


@dataclass(frozen=True, eq=False)
class Host:
    """A liver on an axial grid, and the places in it that can take a lesion."""

    name: str
    grid: Grid
    hu: np.ndarray
    liver: np.ndarray
    lesions: np.ndarray
    places_mm: np.ndarray
    room_mm: np.ndarray  # The radius of the largest lesion that each place can take.
    liver_hu: float

    @classmethod
    def of(cls, case: Case) -> Host:
        grid, hu = case.image.grid, case.image.voxels
        box = (slice(0, grid.shape[0]), slice(0, grid.shape[1]), slice(0, grid.shape[2]))
        liver = case.anatomy[Role.LIVER].within(box)
        lesions = covered((lesion.region for lesion in case.lesions), box)
        steps = np.rint(3 / np.array(grid.spacing_mm)).clip(1).astype(int)
        coarse = tuple(slice(None, None, step) for step in steps)
        sampling = steps * grid.spacing_mm
        depth = ndimage.distance_transform_edt(np.pad(liver[coarse], 1), sampling)[1:-1, 1:-1, 1:-1]
        clearance = ndimage.distance_transform_edt(~lesions[coarse], sampling) if lesions.any() else np.inf
        room = np.minimum(1.1 * depth, 0.8 * clearance - 2)  # A lesion may bulge through the capsule.
        grid = Grid.axial(grid.shape, grid.spacing_mm)
        places = grid.to_world(np.argwhere(room > RADII_MM[0]) * steps)
        level = float(np.median(hu[liver & ~lesions]))
        return cls(
            case.id, grid, hu.astype(np.float32), liver, lesions, places, room[room > RADII_MM[0]], level
        )


@dataclass(frozen=True, eq=False)
class Simulated:
    case: Case  # Its first lesion is the simulated one.
    terms: dict[str, str]
    design: Design


def simulate(hosts: Sequence[Host], seed: int) -> Simulated:
    rng = np.random.default_rng(seed)
    while True:
        host = hosts[int(rng.integers(len(hosts)))]
        radius_mm = float(np.exp(rng.uniform(*np.log(RADII_MM))))
        pixel_mm = rng.uniform(0.6, 1.0) if rng.random() < 0.7 else rng.uniform(1.0, 1.55)
        spacing_mm = np.array([rng.choice(THICKNESSES_MM), pixel_mm, pixel_mm])
        places = np.flatnonzero(host.room_mm > radius_mm)
        design = random_design(rng, radius_mm, host.liver_hu, pixel_mm)
        shape = np.ceil(2 * (design.extent_mm + MARGIN_MM) / spacing_mm).astype(int)
        if places.size and shape.prod() <= MOST_VOXELS and radius_mm * design.height > spacing_mm[0]:
            break
    centre_mm = host.places_mm[rng.choice(places)]
    corner_mm = ((shape - 1) / 2 + rng.uniform(-0.5, 0.5, 3)) * spacing_mm
    grid = Grid.axial(shape, spacing_mm, centre_mm - corner_mm[::-1])
    tissue, liver, others = (
        _resampled(array, host.grid, grid) for array in (host.hu, host.liver, host.lesions)
    )
    local_hu = float(np.median(tissue[(liver > 0.9) & (others < 0.1)]))
    voxels = _scan(rng, design, tissue, local_hu, grid, centre_mm)

    one_slice = bool(rng.random() < 0.15)
    depth = depth_mm(design, axes_mm(grid, centre_mm))
    outline = _outline(rng, design, grid, centre_mm, one_slice)
    regions = [Region.of(outline), Region.of((others > 0.5) & ~outline)]
    anatomy: dict[str, Region] = {Role.LIVER: Region.of((liver > 0.5) | (depth > 0) | outline)}
    image = Image(voxels.round().astype(np.int16), grid, modality="CT")
    lesions = tuple(Lesion.of(region) for region in regions if region.count)
    case = Case(f"{host.name}-{seed}", image, lesions, anatomy, Phase.PORTAL)
    return Simulated(case, true_terms(design, local_hu, one_slice), design)


def _resampled(array: np.ndarray, source: Grid, target: Grid) -> np.ndarray:
    """Linear interpolation, widened to an average where the target's voxels are larger."""
    first = source.to_index(target.origin_mm)
    ratios = np.array(target.spacing_mm) / source.spacing_mm
    kernels, box = [], []
    for start, ratio, size, limit in zip(first, ratios, target.shape, source.shape, strict=True):
        centres, width = (start + ratio * np.arange(size)).clip(0, limit - 1), max(0.75 * ratio, 1)
        box.append(slice(max(int(centres[0] - width), 0), min(int(centres[-1] + width) + 1, limit)))
        kernel = (1 - np.abs(centres[:, None] - np.arange(box[-1].start, box[-1].stop)) / width).clip(0)
        kernels.append((kernel / kernel.sum(axis=1, keepdims=True)).astype(np.float32))
    result = array[tuple(box)].astype(np.float32)
    for kernel in kernels:
        result = np.tensordot(result, kernel, (0, 1))
    return result


def _scan(
    rng: np.random.Generator,
    design: Design,
    tissue: np.ndarray,
    liver_hu: float,
    grid: Grid,
    centre_mm: np.ndarray,
) -> np.ndarray:
    thickness_mm, pixel_mm, _ = grid.spacing_mm
    s, p, left = axes_mm(grid, centre_mm)
    layers = int(np.ceil(thickness_mm / 1.5))
    offsets_mm = ((np.arange(layers, dtype=np.float32) + 0.5) / layers - 0.5) * thickness_mm
    rendered = sum(np.stack(render(design, (s + offset, p, left), 0.4)) for offset in offsets_mm) / layers
    blur = np.sqrt(max(rng.uniform(0.45, 0.95) ** 2 - (0.4 / pixel_mm) ** 2, 0))
    share, brought_hu = ndimage.gaussian_filter(rendered, (0, 0, blur, blur), truncate=3)
    # The lesion keeps the host's noise, but displaces its vessels and anything beyond the capsule.
    local = ndimage.gaussian_filter(tissue, (0, 1.5 / pixel_mm, 1.5 / pixel_mm), truncate=2)
    spread_hu = 1.5 * np.median(np.abs(local - liver_hu)[np.abs(local - liver_hu) < 25])
    foreign = ndimage.maximum_filter(np.abs(local - liver_hu) > 2.5 * spread_hu + 2, (1, 3, 3))
    grain = tissue - 0.5 * (local + liver_hu)
    noise = smooth_noise(rng, grid.shape, (0, *[rng.uniform(0.3, 0.8)] * 2))
    grain = np.where(foreign, noise[::-1, ::-1] * grain[~foreign].std(), grain)
    added_hu = rng.uniform(0, 22) / np.sqrt(max(thickness_mm, 1.5) / 1.5)
    return tissue * (1 - share) + brought_hu + share * grain + added_hu * noise


def _outline(
    rng: np.random.Generator, design: Design, grid: Grid, centre_mm: np.ndarray, one_slice: bool
) -> np.ndarray:
    """From exact to careless: too wide or tight, unsteady, blind to fine detail, or inside the rim."""
    carelessness = max(rng.uniform(-0.2, 1), 0)
    detail = 1 - carelessness * rng.random()
    ripples = tuple(replace(r, height=r.height * (detail if r.count > 7 else 1)) for r in design.ripples)
    axes = axes_mm(grid, centre_mm)
    depth = depth_mm(replace(design, ripples=ripples), axes)
    offset_mm = carelessness * rng.uniform(-1.2, 2.5) - design.rim_mm * (rng.random() < 0.3)
    tremor = smooth_noise(rng, grid.shape, np.array([1.5, *[rng.uniform(1.2, 3.5)] * 2]) / grid.spacing_mm)
    outline = (
        depth + max(offset_mm, -0.4 * depth.max()) + carelessness * (0.8 + 0.015 * design.radius_mm) * tremor
        > 0
    )
    if one_slice:
        outline &= np.abs(axes[0]) == np.abs(axes[0]).min()
    pieces, _ = ndimage.label(outline, np.ones((3, 3, 3)))
    return pieces == np.bincount(pieces[outline]).argmax()
