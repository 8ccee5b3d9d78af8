"""Naming the objects of a fixed layout from their relations in one labelled example."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.optimize import linear_sum_assignment

from vst_annotator.case.geometry import Grid, Region
from vst_annotator.errors import InputError
from vst_annotator.outlines.relations import relations

MOST_OBJECTS = 40
LEAST_AGREEMENT = 0.7


@dataclass(frozen=True)
class Naming:
    example: int | None  # The index of the example's object, or None with a reason.
    agreement: float = 0.0  # The share of its relations that the example has too.
    reason: str = ""


def name_objects(
    objects: Sequence[Region], grid: Grid, example: Sequence[Region], example_grid: Grid
) -> list[Naming]:
    """For each object, which of the example's it is. Either side may hold some that the other lacks."""
    if not all(2 <= len(side) <= MOST_OBJECTS for side in (objects, example)):
        raise InputError(
            f"Naming by relations needs 2 to {MOST_OBJECTS} objects on each side; the example has "
            f"{len(example)} and the mask {len(objects)}."
        )
    if (grid.shape[0] == 1) != (example_grid.shape[0] == 1):
        raise InputError("The example and the mask must both be pictures, or both volumes.")
    size = max(len(objects), len(example))
    found = [list(relations(*side, neighbours=size)) for side in ((objects, grid), (example, example_grid))]
    kinds = sorted({kind for side in found for _, kind, _ in side})
    ours, theirs = np.zeros((2, size, size, len(kinds)), bool)
    for table, side in zip((ours, theirs), found, strict=True):
        for one, kind, other in side:
            table[one, other, kinds.index(kind)] = True

    def count_relations(order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each object's shared relations and disputed ones, where object i is the example's order[i]."""
        paired = (np.arange(size) < len(objects)) & (order < len(example))
        mapped, both = theirs[np.ix_(order, order)], np.outer(paired, paired)
        shared, disputed = ((table.sum(axis=2) * both) for table in (ours & mapped, ours ^ mapped))
        return shared.sum(0) + shared.sum(1), disputed.sum(0) + disputed.sum(1)

    def agreement_score(order: np.ndarray) -> int:
        shared, disputed = count_relations(order)
        return int(shared.sum() - disputed.sum())

    # Place and size give a first assignment. Pairs are then swapped while that makes more relations agree.
    costs = np.zeros((size, size))
    costs[: len(objects), : len(example)] = np.linalg.norm(
        _layout(objects, grid)[:, None] - _layout(example, example_grid), axis=2
    )
    order = linear_sum_assignment(costs)[1]
    while True:
        after_swap = {pair: agreement_score(_swapped(order, pair)) for pair in combinations(range(size), 2)}
        best = max(after_swap, key=after_swap.__getitem__)
        if after_swap[best] <= agreement_score(order):
            break
        order = _swapped(order, best)
    tied = {one for pair, value in after_swap.items() if value == agreement_score(order) for one in pair}
    shared, disputed = count_relations(order)
    agreements = (shared / np.maximum(shared + disputed, 1)).tolist()
    return [_naming(int(order[n]), agreements[n], n in tied, len(example)) for n in range(len(objects))]


def _naming(match: int, agreement: float, tied: bool, count: int) -> Naming:
    if tied:
        return Naming(None, agreement, "its relations fit another name, or none, equally well")
    if match >= count or agreement < LEAST_AGREEMENT:
        return Naming(None, agreement, "no object of the example lies as it does")
    return Naming(match, agreement)


def _layout(regions: Sequence[Region], grid: Grid) -> np.ndarray:
    places = grid.to_world([region.centroid for region in regions])
    sizes = np.log([region.count for region in regions])
    places -= places.mean(axis=0)
    return np.column_stack([places / (places.std() + 1e-9), sizes - sizes.mean()])


def _swapped(order: np.ndarray, pair: tuple[int, int]) -> np.ndarray:
    swapped = order.copy()
    swapped[list(pair)] = order[list(pair[::-1])]
    return swapped
