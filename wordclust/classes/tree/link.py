"""Agglomerative trees by single, complete, average or Ward linkage, along chains of nearest neighbours."""

import numpy as np

from wordclust.classes.tree.tree import Tree, tree_from_joins
from wordclust.runtime.jit import inner_kernel
from wordclust.runtime.parallel import blocks, parallel_map
from wordclust.runtime.terminal import progress
from wordclust.vectors.geometry import Points, dense, squared_norms

_SINGLE, _COMPLETE, _AVERAGE, _WARD = range(4)
_LINKAGES = {"single": _SINGLE, "complete": _COMPLETE, "average": _AVERAGE, "ward": _WARD}
_FAR = 1e30


def link(points: Points, weights: np.ndarray, method: str, distance: str, apart: np.ndarray | None = None) -> Tree:
    """The whole tree. A point of weight w counts as w points in one place. For cosine, points have unit length.

    Under Ward linkage, the points `apart` join one another only after all other merges.
    """
    size, linkage = len(weights), _LINKAGES[method]
    distances = _distances(points.astype(np.float64), weights, linkage, distance)
    if apart is not None:
        distances[np.ix_(apart, apart)] = _FAR  # a cluster that takes one in stays far from the others
        np.fill_diagonal(distances, np.inf)
    masses, chain = weights.astype(np.float64), np.zeros(size + 1, np.int64)
    joins, heights = np.empty((size - 1, 2), np.int64), np.empty(size - 1)
    penalties, length = np.zeros(size, np.int32), 0
    for steps in progress(blocks(size - 1, 1 + 20_000_000 // size), "linking"):
        bits = distances.view(np.int32)
        length = _follow_chain(distances, bits, masses, penalties, linkage, chain, length, joins[steps], heights[steps])
    if linkage == _WARD:
        return tree_from_joins(joins, np.sqrt(heights), "Ward distance")
    return tree_from_joins(joins, heights, f"{distance} distance, {method} link")


def _distances(points: Points, weights: np.ndarray, linkage: int, distance: str) -> np.ndarray:
    size, norms = len(weights), squared_norms(points)
    distances = np.empty((size, size), np.float32)

    def fill(tile: tuple[slice, slice]) -> None:
        rows, columns = tile
        values = dense((-2 * points[rows]) @ points[columns].T)
        values += norms[rows, None]
        values += norms[columns]
        values = np.abs(values, dtype=np.float32)
        if linkage == _WARD:
            values /= np.add.outer(0.5 / weights[rows], 0.5 / weights[columns], dtype=np.float32)
        elif distance == "cosine":
            values *= 0.5
        else:
            np.sqrt(values, out=values)
        if rows == columns:  # the chain needs exact symmetry
            values = np.minimum(values, values.T)
        distances[rows, columns], distances[columns, rows] = values, values.T

    parts = blocks(size, 400)
    list(parallel_map(fill, [(rows, columns) for i, rows in enumerate(parts) for columns in parts[: i + 1]]))
    np.fill_diagonal(distances, np.inf)
    return distances


@inner_kernel
def _follow_chain(
    distances: np.ndarray, bits: np.ndarray, masses: np.ndarray, penalties: np.ndarray, linkage: int,
    chain: np.ndarray, length: int, joins: np.ndarray, heights: np.ndarray,
) -> int:  # fmt: skip
    """Make `len(joins)` merges, and return the chain's length. A merged cluster lives on in the lower of its rows.

    `bits` is `distances` seen as integers, which order the same way and whose minimum vectorizes. Or-ing in
    `penalties` hides the rows that are gone.
    """
    size = len(masses)
    for step in range(len(joins)):
        if length == 0:
            chain[0], length = 0, 1
        while True:
            tip = chain[length - 1]
            least = np.int32(0x7FFFFFFF)
            for j in range(size):
                least = min(least, np.int32(bits[tip, j] | penalties[j]))
            if length > 1 and bits[tip, chain[length - 2]] == least:
                break
            neighbour = 0
            while (bits[tip, neighbour] | penalties[neighbour]) != least:
                neighbour += 1
            chain[length] = neighbour
            length += 1
        length -= 2
        kept, gone = min(chain[length], chain[length + 1]), max(chain[length], chain[length + 1])
        height = distances[kept, gone]
        joins[step, 0], joins[step, 1], heights[step] = kept, gone, height
        penalties[gone] = 0x7FFFFFFF

        first, second = masses[kept], masses[gone]
        masses[kept] += second
        for j in range(size):
            if penalties[j] or j == kept:
                continue
            a, b = distances[kept, j], distances[gone, j]
            if linkage == _SINGLE:
                merged = min(a, b)
            elif linkage == _COMPLETE:
                merged = max(a, b)
            elif linkage == _AVERAGE:
                merged = (first * a + second * b) / (first + second)
            else:
                third = masses[j]
                merged = ((first + third) * a + (second + third) * b - third * height) / (first + second + third)
            # Rounding must not bring a merged cluster nearer than both its parts were, or the chain could loop.
            distances[kept, j] = distances[j, kept] = max(merged, min(a, b))
    return length
