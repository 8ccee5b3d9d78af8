"""The nearest-case search.

It compares all pairs, by a matrix product: cases have too many features for a k-d tree to skip any.
"""

from typing import Literal

import numpy as np

# On bits, "manhattan" is the Hamming distance.
Metric = Literal["euclidean", "manhattan"]
_BLOCK = 2**22  # Numbers held at a time, so that memory does not grow with the number of queries.


def nearest(
    queries: np.ndarray, cases: np.ndarray, count: int, metric: Metric = "euclidean"
) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the `count` cases nearest to each query, and their distances; both (queries, count).

    The nearest comes first and, among equals, the earliest. The caller scales the columns.
    """
    count = min(count, len(cases))
    indices, distances = np.empty((len(queries), count), np.intp), np.empty((len(queries), count))
    rows = max(1, _BLOCK // max(1, cases.size if metric == "manhattan" else len(cases)))
    for start in range(0, len(queries), rows):
        block = slice(start, start + rows)
        found = _distances(queries[block], cases, metric)
        order = found.argmin(axis=1)[:, None] if count == 1 else found.argsort(axis=1, kind="stable")
        indices[block] = order[:, :count]
        distances[block] = np.take_along_axis(found, indices[block], axis=1)
    return indices, distances


def squared_distances(queries: np.ndarray, cases: np.ndarray) -> np.ndarray:
    """|q|² + |c|² − 2 q·c between all pairs, in single precision if the cases are stored in that or less."""
    cases = np.asarray(cases, np.promote_types(cases.dtype, np.float32))
    queries = np.asarray(queries, cases.dtype)
    squares = (-2 * queries) @ cases.T
    squares += np.einsum("ij,ij->i", cases, cases)
    squares += np.einsum("ij,ij->i", queries, queries)[:, None]
    return np.maximum(squares, 0, out=squares)


def _distances(queries: np.ndarray, cases: np.ndarray, metric: Metric) -> np.ndarray:
    if metric == "manhattan":
        return np.abs(queries[:, None, :].astype(np.float32) - cases).sum(axis=2)
    return np.sqrt(squared_distances(queries, cases))
