"""Where objects lie from one another, in words."""

from collections.abc import Iterator, Sequence

import numpy as np

from vst_annotator.case.geometry import Grid, Region, box_between
from vst_annotator.learning.neighbours import nearest
from vst_annotator.measure.morphology import with_corners

NEIGHBOURS = 6  # Directions are told to the nearest only, so that their number grows as that of the objects.
INSIDE_SHARE = 0.95
_APART = 0.25  # Of two objects' summed widths: how far their middles must differ for one to lie to a side.
# The relation, and the direction in which its subject lies from its object.
_IN_PICTURE = {"leftOf": (0, 0, -1), "above": (0, -1, 0)}  # As (slice, row, column).
_IN_PATIENT = {"patientLeftOf": (1, 0, 0), "anteriorTo": (0, -1, 0), "superiorTo": (0, 0, 1)}  # In LPS.

Relation = tuple[int, str, int]


def relations(regions: Sequence[Region], grid: Grid, neighbours: int = NEIGHBOURS) -> Iterator[Relation]:
    """(subject, relation, object), by index. `touches` is given both ways; no region may be empty."""
    if len(regions) < 2:
        return
    starts, stops = (np.array([getattr(region, end) for region in regions]) for end in ("start", "stop"))
    middles, flat = (starts + stops - 1) / 2, grid.shape[0] == 1
    directions = _IN_PICTURE if flat else _IN_PATIENT
    axes = np.transpose(list(directions.values()))  # From an index to a place along each direction.
    if not flat:
        axes = grid.steps_mm @ axes
    places, widths = middles @ axes, (stops - starts) @ np.abs(axes)

    for one, region in enumerate(regions):
        boxes_meet = ((starts <= stops[one]) & (stops >= starts[one])).all(axis=1)
        for other in np.flatnonzero(boxes_meet).tolist():
            if other > one:
                yield from _contact(one, region, other, regions[other])
    for one, other in _neighbouring_pairs(grid.to_world(middles), neighbours):
        beyond = places[one] - places[other] > _APART * (widths[one] + widths[other])
        yield from ((one, name, other) for name, holds in zip(directions, beyond, strict=True) if holds)


def _neighbouring_pairs(positions: np.ndarray, neighbours: int) -> list[tuple[int, int]]:
    """In both orders, the pairs of which one is among the other's nearest."""
    closest, _ = nearest(positions, positions, neighbours + 1)  # Each object is nearest to itself.
    pairs = {(one, other) for one, row in enumerate(closest.tolist()) for other in row if other != one}
    return sorted(pairs | {(other, one) for one, other in pairs})


def _contact(one: int, first: Region, other: int, second: Region) -> Iterator[Relation]:
    if first.count > second.count:
        one, first, other, second = other, second, one, first
    box = box_between(np.subtract(first.start, 1), np.add(first.stop, 1))
    small, large = first.within(box), second.within(box)
    if not large.any():
        return
    halo = with_corners(small)
    # A label map leaves a hole where one object lies in another, so being walled in counts too.
    wall = halo & ~small & small.any(axis=(1, 2), keepdims=True)
    if max(large[small].mean(), large[wall].mean()) >= INSIDE_SHARE:
        yield one, "inside", other
    elif (halo & large).any():
        yield from ((one, "touches", other), (other, "touches", one))
