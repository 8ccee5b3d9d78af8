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
_SEARCH_SHARE = 0.35  # Of scenes, whose view does not fit the lesion, as the first ones after a click.
_OVAL_WEIGHT = 0.35  # An oval through two axes teaches less than a mask.
_WIDEST_VIEW_MM = 320.0
_WIDEST_LESION_MM = 160.0  # The box around a wider one could pass the limit of a prompt.
_SHUFFLED = 64


def examples(
    sources: list[Source], flat: bool, real_share: float, rng: np.random.Generator
) -> Iterator[Example]:
    real = [(source, lesion) for source in sources for lesion in source.lesions]
    counts = Counter(source.patient for source, _ in real)
    # Patients with many lesions count for more, but not in proportion.
    real_odds = [counts[each.patient] ** -0.6 * (1 if each.has_liver else _OVAL_WEIGHT) for each, _ in real]
    # Livers with room between their own lesions take most of the simulated ones.
    livers = [source for source in sources if source.has_liver]
    liver_odds = [min(np.median(each.site_room_mm), 50) ** 2 / counts[each.patient] ** 0.3 for each in livers]

    waiting: list[Example] = []
    while True:
        is_empty = rng.random() < _EMPTY_SHARE
        is_real = not is_empty and rng.random() < real_share
        is_search = is_empty or rng.random() < _SEARCH_SHARE
        if is_real:
            source, lesion = real[_drawn(real_odds, rng)]
            diameter_mm = float(np.clip(lesion.diameter_mm * np.exp(rng.normal(0.05, 0.25)), 7, 160))
        else:
            source = livers[_drawn(liver_odds, rng)]
            diameter_mm = _log_uniform(rng, 7, 50) if rng.random() < 0.6 else rng.uniform(45, 160)
        most_diameters = min(9, _WIDEST_VIEW_MM / diameter_mm)
        diameters = _log_uniform(rng, 1.2, most_diameters) if is_search else WIDTH_IN_DIAMETERS
        width_mm = max(diameters * diameter_mm, LEAST_WIDTH_MM)
        scanner = Scanner(width_mm, diameter_mm, flat, rng)
        scene = real_scene(source, lesion, scanner) if is_real else simulated_scene(source, scanner, is_empty)

        region = Region.of(scene.lesion > 0.5)
        is_too_wide = np.multiply(region.voxels.shape, scene.grid.spacing_mm).max() > _WIDEST_LESION_MM
        if is_too_wide or (region.count < 4 and not is_empty):
            continue
        for _ in range(2):  # A scene costs about as much as learning from it once.
            seen = _searching(scene, region, width_mm, rng) if is_search else _fitting(scene, region, rng)
            waiting.append(_example(scene, *seen, rng))
        while len(waiting) > _SHUFFLED:
            yield waiting.pop(rng.integers(len(waiting)))


def _drawn(odds: list[float], rng: np.random.Generator) -> int:
    return rng.choice(len(odds), p=np.divide(odds, sum(odds)))


def _example(scene: Scene, view: PromptView, prompt: Prompt, rng: np.random.Generator) -> Example:
    mirrored = tuple(np.flatnonzero(rng.random(3) < 0.5))
    inputs = view.network_inputs(view.sample(scene.hu), prompt, mirrored)
    # A mask is whole voxels of a scan, and a coarse scene's voxel holds many of those.
    is_coarse = scene.grid.spacing_mm[1] > 1
    truth = view.sample(scene.lesion if is_coarse else scene.lesion > 0.5)
    return inputs, view.cells(np.flip(truth, mirrored))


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
