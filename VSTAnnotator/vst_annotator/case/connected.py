"""The connected components of a graph. SciPy takes longer to import than most commands need for them."""

import numpy as np


def components(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each of `count` nodes, the least node of its component. Each edge joins a `first` to a `second`.

    In each round, every root hooks onto the least root beside it, and the trees are flattened.
    """
    roots = np.arange(count)
    while first.size:
        higher = np.maximum(first, second)
        np.minimum.at(roots, higher, np.minimum(first, second))
        while not np.array_equal(above := roots.take(roots), roots):
            roots = above
        first, second = roots.take(first), roots.take(second)
        (apart,) = (first != second).nonzero()
        first, second = first.take(apart), second.take(apart)
    return roots
