"""An endless stream of examples: a view of a scene with a prompt in it, and the lesion to be drawn."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from Models.lesion_outliner.scenes import Scanner, Scene, real_scene, simulated_scene
from Models.lesion_outliner.sources import Source
from support.hand_prompts import hand_axis, hand_box, hand_point
from vst_annotator.case.geometry import Region
from vst_annotator.outlines.prompt_view import LEAST_WIDTH_MM, WIDTH_IN_DIAMETERS, PromptView
from vst_annotator.outlines.prompts import AxisPrompt, PointPrompt, Prompt

Example = tuple[np.ndarray, np.ndarray]

_EMPTY_SHARE = 0.05  # Of scenes, in which a click finds nothing.
_SEARCH_SHARE = (
    0.35  # Of scenes, in which the view does not fit the lesion, as it cannot at first after a click.
)
_WIDEST_MM = 320.0
_WIDEST_LESION_MM = 160.0  # The box around a wider one could pass the limit of a prompt.
_SHUFFLED = 64


def examples(
    sources: list[Source], flat: bool, real_share: float, rng: np.random.Generator
) -> Iterator[Example]:
    """Each scene gives two, since it costs about as much as learning from one."""
    real = [(source, lesion) for source in sources for lesion in source.lesions]
    # Patients with many lesions count for more, but not in proportion. An oval teaches less than a mask.
    counts = Counter(source.patient for source, _ in real)
    odds = np.array(
        [counts[source.patient] ** -0.6 * (1 if len(source.sites_mm) else 0.35) for source, _ in real]
    )
    livers = [source for source in sources if len(source.sites_mm)]
    room = np.array(
        [
            np.median(source.site_room_mm).clip(max=50) ** 2 / counts.get(source.patient, 1) ** 0.3
            for source in livers
        ]
    )

    waiting: list[Example] = []
    while True:
        is_empty = rng.random() < _EMPTY_SHARE
        is_real = not is_empty and rng.random() < real_share
        is_search = is_empty or rng.random() < _SEARCH_SHARE
        if is_real:
            source, lesion = real[rng.choice(len(real), p=odds / odds.sum())]
            diameter_mm = float(np.clip(lesion.diameter_mm * np.exp(rng.normal(0.05, 0.25)), 7, 160))
        else:
            source = livers[rng.choice(len(livers), p=room / room.sum())]
            diameter_mm = _log_uniform(rng, 7, 50) if rng.random() < 0.6 else rng.uniform(45, 160)
        ratio = _log_uniform(rng, 1.2, min(9, _WIDEST_MM / diameter_mm)) if is_search else WIDTH_IN_DIAMETERS
        width_mm = max(ratio * diameter_mm, LEAST_WIDTH_MM)
        scanner = Scanner(width_mm, diameter_mm, flat, rng)
        scene = real_scene(source, lesion, scanner) if is_real else simulated_scene(source, scanner, is_empty)

        region = Region.of(scene.lesion > 0.5)
        is_too_wide = np.multiply(region.voxels.shape, scene.grid.spacing_mm).max() > _WIDEST_LESION_MM
        if is_too_wide or (region.count < 4 and not is_empty):
            continue
        for _ in range(2):
            view, prompt = (
                _searching(scene, region, width_mm, rng) if is_search else _fitting(scene, region, rng)
            )
            mirrored = tuple(np.flatnonzero(rng.random(3) < 0.5))
            inputs = view.network_inputs(view.sample(scene.hu), prompt, mirrored)
            truth = view.sample(scene.lesion > 0.5 if scanner.pixel_mm <= 1 else scene.lesion)
            waiting.append((inputs, view.cells(np.flip(truth, mirrored))))
        while len(waiting) > _SHUFFLED:
            yield waiting.pop(rng.integers(len(waiting)))


def _searching(
    scene: Scene, region: Region, width_mm: float, rng: np.random.Generator
) -> tuple[PromptView, Prompt]:
    grid = scene.grid
    if region.count:
        point = hand_point(region, grid, rng, rng.uniform(0.3, 2))
    else:
        point = PointPrompt(grid.to_world(np.subtract(grid.shape, 1) * rng.uniform(0.47, 0.53, 3)))
    return PromptView(grid, point.indices(grid)[0], width_mm * rng.uniform(0.85, 1.05)), point


def _fitting(scene: Scene, region: Region, rng: np.random.Generator) -> tuple[PromptView, Prompt]:
    grid, kind = scene.grid, rng.random()
    if kind < 0.38:
        view = PromptView.around(grid, region)
        shift = rng.normal(0, 0.04 * view.width_mm, 3) / grid.spacing_mm * (not view.is_flat, 1, 1)
        view = PromptView(grid, view.centre + shift, view.width_mm * np.exp(rng.normal(-0.03, 0.17)))
        return view, hand_point(region, grid, rng, rng.uniform(0.3, 2))
    if kind < 0.58:
        prompt = hand_box(region, grid, rng, rng.uniform(0, 2))
    elif kind < 0.66:
        prompt = _any_diameter(scene, region, rng)
    else:
        prompt = hand_axis(region, grid, rng, rng.uniform(0.2, 1.4))
    view = PromptView.of(grid, prompt)
    return PromptView(grid, view.centre, view.width_mm * np.exp(rng.normal(0, 0.08))), prompt


def _any_diameter(scene: Scene, region: Region, rng: np.random.Generator) -> AxisPrompt:
    """As on a neighbouring slice, or in a coronal or sagittal view."""
    points_mm = scene.grid.to_world(region.indices())
    along = points_mm @ (np.ptp(points_mm, axis=0) ** 3 * rng.normal(size=3))
    return AxisPrompt(points_mm[[along.argmin(), along.argmax()]])


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
