"""Steps between neighbouring voxels."""

from functools import cache
from itertools import product

Step = tuple[int, ...]


@cache
def neighbour_steps(dimensions: int) -> tuple[Step, ...]:
    """One of each two opposite steps to a touching voxel: 4 in a plane, 13 in a volume."""
    return tuple(step for step in product((-1, 0, 1), repeat=dimensions) if step > (0,) * dimensions)
