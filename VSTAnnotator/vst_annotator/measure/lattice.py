"""Steps between neighbouring voxels, on arrays that are padded and laid flat so that a step is an offset."""

from collections.abc import Iterable
from functools import cache
from itertools import product

import numpy as np

Step = tuple[int, ...]


@cache
def neighbour_steps(dimensions: int) -> tuple[Step, ...]:
    """One of each two opposite steps to a touching voxel: 4 in a plane, 13 in a volume."""
    return tuple(step for step in product((-1, 0, 1), repeat=dimensions) if step > (0,) * dimensions)


def flat_offsets(array: np.ndarray, steps: Iterable[Step]) -> list[int]:
    return (np.array(steps) @ array.strides // array.itemsize).tolist()
