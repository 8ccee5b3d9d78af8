"""Drawing lesions at random. Every trait varies continuously through the threshold that names it."""

from dataclasses import replace

import numpy as np

from support.simulation.truth import OVOID_ELONGATION
from vst_annotator.features.interior import nodule_threshold_hu
from vst_annotator.features.margin.contour import (
    noticeable_departure_mm,
    noticeable_undulation_mm,
    weight_in_shape,
)
from vst_annotator.organs.liver.simulation.lesion import Design, Ripple, Spot


def random_design(rng: np.random.Generator, radius_mm: float, liver_hu: float, pixel_mm: float) -> Design:
    elongation = (
        rng.uniform(1, OVOID_ELONGATION) if rng.random() < 0.5 else rng.uniform(OVOID_ELONGATION, 2.2)
    )
    height = elongation ** rng.uniform(-0.5, 0.5)
    if rng.random() < 0.05:
        height = rng.uniform(1.3, 2.0) ** rng.choice([-1, 1])
    design = Design(
        radius_mm,
        _attenuation(rng, liver_hu),
        elongation=elongation,
        angle=rng.uniform(0, np.pi),
        height=height,
        edge_mm=min(rng.uniform(-1, 10), 1.2 * radius_mm / np.sqrt(elongation)) * (rng.random() < 0.95),
        seed=int(rng.integers(2**31)),
    )
    design = replace(
        design,
        edge_mm=max(design.edge_mm, 0),
        ripples=_ripples(rng, radius_mm, max(5 * pixel_mm, 5, design.edge_mm)),
    )
    kind = rng.random()
    if kind < 0.38:
        design = _with_rim(rng, design, liver_hu)
    elif kind < 0.54 and radius_mm > 9:
        return _with_peripheral_nodules(rng, design, liver_hu)
    return _with_content(rng, design)


def _attenuation(rng: np.random.Generator, liver_hu: float) -> float:
    kind = rng.random()
    if kind < 0.25:
        return rng.uniform(-10, 25)
    if kind < 0.85:
        return rng.uniform(25, max(liver_hu - 25, 26))
    return liver_hu + rng.uniform(25, 80)


def _ripples(rng: np.random.Generator, radius_mm: float, finest_mm: float) -> tuple[Ripple, ...]:
    # No wave is drawn that the pixels or the fading edge could not show.
    most = min(2 * np.pi * radius_mm / finest_mm, 15)
    smooth = rng.random() < 0.42
    ratio = max(rng.uniform(-0.3, 1), 0) if smooth else rng.uniform(1, 3)
    depth = min(ratio * noticeable_undulation_mm(radius_mm) / radius_mm, 0.18)
    count = (
        rng.uniform(7.5, most)
        if most > 8 and rng.random() < 0.58
        else rng.uniform(3.5, min(7.5, max(most, 4.5)))
    )
    counts = np.arange(4, 18)
    heights = np.exp(-0.5 * ((counts - count) / rng.uniform(0.3, 0.16 * count + 0.3)) ** 2) * rng.rayleigh(
        size=14
    )
    heights *= depth * np.sqrt(2) / np.linalg.norm(heights)
    departure = rng.uniform(1, 2.1) * noticeable_departure_mm(radius_mm) / radius_mm
    bend = (
        np.sqrt(2 * max(departure**2 - weight_in_shape(counts) @ heights**2 / 2, 0))
        if rng.random() < 0.3
        else rng.uniform(0, 0.06)
    )
    waves = [(3, min(bend, 0.36)), *zip(counts.tolist(), heights.tolist(), strict=True)]
    return tuple(Ripple(k, height, rng.uniform(0, 2 * np.pi)) for k, height in waves if height > 0.003)


def _with_rim(rng: np.random.Generator, design: Design, liver_hu: float) -> Design:
    widest_mm = min(8.0, 0.65 * design.radius_mm / np.sqrt(design.elongation))
    rim_mm = (
        rng.uniform(3, widest_mm)
        if widest_mm > 4.5 and rng.random() < 0.7
        else rng.uniform(1.0, min(3, max(widest_mm, 1.3)))
    )
    contrast_hu = rng.uniform(5, 85) + 40 / rim_mm**2
    hu = liver_hu + rng.uniform(-25, 25) if rng.random() < 0.12 else design.hu
    dark = hu > liver_hu and rng.random() < 0.6
    rim_hu = liver_hu - contrast_hu if dark else max(hu, liver_hu) + contrast_hu
    # An edge that fades over much more than the rim's thickness leaves no rim.
    edge_mm = design.edge_mm if design.edge_mm < 1.3 * rim_mm else rng.uniform(0, 1.3 * rim_mm)
    # A rim cannot follow a wave that is not much longer than the rim is thick.
    finest = 2 * np.pi * design.radius_mm / (2 * rim_mm + 5)
    ripples = tuple(replace(r, height=r.height * min(finest / r.count, 1) ** 3) for r in design.ripples)
    return replace(design, hu=hu, ripples=ripples, rim_mm=rim_mm, rim_hu=rim_hu, edge_mm=edge_mm)


def _with_peripheral_nodules(rng: np.random.Generator, design: Design, liver_hu: float) -> Design:
    hu = min(design.hu, liver_hu - 30)
    size_mm = rng.uniform(0.14, 0.24) * design.radius_mm + 0.8
    count, turn = int(rng.integers(3, 6)), rng.uniform(0, 2 * np.pi)
    brighter_hu = max(liver_hu - hu + rng.uniform(-10, 120), 0)
    foci = []
    for angle in turn + (np.arange(count) + rng.uniform(-0.15, 0.15, count)) * 2 * np.pi / count:
        stretch = np.sqrt(design.elongation)
        point = design.radius_mm * complex(np.cos(angle) * stretch, np.sin(angle) / stretch)
        point *= (1 - 1.1 * size_mm / abs(point)) * np.exp(1j * design.angle)
        foci.append(Spot((rng.normal(0, 0.2 * size_mm), point.imag, point.real), size_mm, brighter_hu))
    ripples = tuple(replace(ripple, height=ripple.height / 2) for ripple in design.ripples)
    return replace(design, hu=hu, ripples=ripples, foci=tuple(foci))


def _with_content(rng: np.random.Generator, design: Design) -> Design:
    room_mm = (
        design.radius_mm * min(design.elongation**-0.5, design.height) - design.rim_mm - design.edge_mm / 2
    )
    # Patches need room to show, and none is as dark as fat.
    mottled = room_mm > 4.5 and rng.random() < (0.2 if design.hu < 25 else 0.65)
    most_hu = np.clip(0.6 * (design.hu + 25), 10, 42)
    design = replace(
        design,
        mottle_hu=rng.uniform(6, most_hu) if mottled else max(rng.uniform(-5, 6), 0),
        mottle_mm=rng.uniform(8, 6 + 1.5 * max(room_mm, 4)),
    )
    kind = rng.random()
    if room_mm < 6.5 or kind > 0.62:
        return design
    size_mm = rng.uniform(2.5, min(0.4 * room_mm + 0.3, 8))
    offset_mm = max(room_mm - size_mm - 2, 0) * rng.uniform(0, 0.9) * np.exp(2j * np.pi * rng.random())
    centre_mm = (rng.normal(0, 0.12 * room_mm), offset_mm.imag, offset_mm.real)
    if kind < 0.46:
        design = replace(design, mottle_hu=0.6 * design.mottle_hu)
        hu = min(rng.uniform(0.5, 5) * nodule_threshold_hu(0.7 * design.mottle_hu), 200 - design.hu)
        focus = Spot(centre_mm, size_mm, max(hu, 0))
    elif kind < 0.53:  # Calcium is no nodule.
        focus = Spot(centre_mm, rng.uniform(2, 3.5), rng.uniform(500, 900))
    else:  # A necrotic centre.
        hu = -rng.uniform(0, np.clip(design.hu - 5, 0, 60))
        focus = Spot((0, 0, 0), rng.uniform(0.3, 0.6) * room_mm, hu, rng.uniform(0, 0.15) * room_mm)
    return replace(design, foci=(focus,))
