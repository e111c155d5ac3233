"""Agglomerative trees, and by them the tree above classes whose method makes none.

`link` follows chains of nearest neighbours, by single, complete, average or Ward linkage.

The top of `profile_tree` is meant to be the parts of speech.
Merging by least loss of AMI, as Brown's tree does, keeps apart whatever predicts the next word, such as the genders of
nouns, and joins the parts of speech first. So each class gets a profile that stays fixed: the shares of its tokens that
follow each fine class, that precede each, and that have each shape. Ward's method then links the profiles' square
roots, between which Euclidean distance is Hellinger's, with each class weighed by its tokens.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from wordclust.classes.assignment import Assignment
from wordclust.classes.metrics import contingency, one_hot
from wordclust.classes.tree import Tree, tree_from_joins
from wordclust.runtime.errors import Flag
from wordclust.runtime.jit import inner_kernel
from wordclust.runtime.memory import require_memory
from wordclust.runtime.parallel import blocks, parallel_map, serial_blas
from wordclust.runtime.terminal import progress
from wordclust.text.batch import BOUNDARY
from wordclust.vectors.geometry import Points, dense, scale_rows, squared_norms

MEASURE = "Ward distance of contexts and shapes"
# The weights of a profile's parts. benchmarks/languages.py says on which languages they were chosen.
_BEFORE, _AFTER, _SHAPE = 1.6, 0.4, 1.5
_MOST_CONTEXTS = 500  # on each side. Any rarer classes count as one, which bounds time and memory.
_SINGLE, _COMPLETE, _AVERAGE, _WARD = range(4)
_LINKAGES = {"single": _SINGLE, "complete": _COMPLETE, "average": _AVERAGE, "ward": _WARD}
_FAR = 1e30
_LARGEST_INT32 = 0x7FFFFFFF


class _Clusters(NamedTuple):
    """The state of `link`. A merged cluster lives on in the lower of its two rows."""

    distances: np.ndarray  # (size, size) float32
    bits: np.ndarray  # the same memory seen as integers, which order the same way and whose minimum vectorizes
    masses: np.ndarray
    gone_mask: np.ndarray  # the largest integer for a row that has been merged away, so or-ing it in hides that row
    chain: np.ndarray  # each cluster in it is the nearest neighbour of the one before


def profile_tree(classes: Assignment, class_bigrams: csr_array, apart: np.ndarray | None = None) -> Tree:
    """The tree above `classes`. Those with the labels `apart` join one another only after all other merges."""
    require_memory(4 * classes.k**2, f"a tree above {classes.k:,} classes", "choose a smaller ", Flag("k"))
    with serial_blas():
        tree = link(*_profiles(classes, class_bigrams), "ward", "euclidean", apart)
    return Tree(tree.merges, tree.heights, MEASURE)


def measured(tree: Tree, classes: Assignment, class_bigrams: csr_array) -> Tree:
    """The same merges, with the heights that `profile_tree` would give them. None is lower than those below it."""
    points, weights = (list(array) for array in _profiles(classes, class_bigrams))
    leaves, heights = list(range(tree.leaves)), [0.0] * tree.leaves  # a leaf of each node, and its height
    for left, right in tree.merges.tolist():
        total, gap = weights[left] + weights[right], points[right] - points[left]
        distance = np.sqrt(2 * weights[left] * weights[right] / total * (gap @ gap))
        points.append(points[left] + gap * weights[right] / total)
        weights.append(total)
        leaves.append(leaves[left])
        heights.append(max(distance, heights[left], heights[right]))
    found = tree_from_joins(np.array(leaves)[tree.merges], np.array(heights[tree.leaves :]), MEASURE)
    return replace(found, origin="remeasured")


def _profiles(classes: Assignment, class_bigrams: csr_array) -> tuple[np.ndarray, np.ndarray]:
    """A point for each class, and its share of the tokens. A word or class that the text lacks counts once."""
    assert classes.counts is not None
    labels, counts, tokens = classes.labels, np.maximum(classes.counts, 1), class_bigrams.sum(axis=1)
    ranks = np.argsort(np.argsort(-tokens, kind="stable")).clip(max=_MOST_CONTEXTS)
    pooling = one_hot(ranks, int(ranks.max()) + 1)
    before, after = class_bigrams.T.tocsr()[1:] @ pooling, class_bigrams[1:] @ pooling
    shapes = contingency(labels, np.fromiter(map(_shape, classes.words), np.int64), counts)
    parts = [_BEFORE * _shares(before), _AFTER * _shares(after), _SHAPE * _shares(shapes)]
    profiles = hstack(parts, "csr").toarray()

    # `The` has a class of its own for starting sentences. There, a word that is commoner in lower case counts as that.
    lower = classes.positions(map(str.lower, classes.words))
    twins = np.where((lower >= 0) & (counts[lower] > counts), labels[lower], labels)
    stands_for = _shares(csr_array((counts.astype(np.float64), (labels, twins)), (classes.k, classes.k)))
    starting = _shares(class_bigrams.T.tocsr()[1:])[:, [BOUNDARY]].toarray()
    profiles = starting * (stands_for @ profiles) + (1 - starting).clip(0) * profiles
    weights = np.maximum(tokens[1:], 1)
    return np.sqrt(profiles), weights / weights.sum()


def _shares(table: csr_array) -> csr_array:
    return scale_rows(table.astype(np.float64), 1 / np.maximum(table.sum(axis=1), 1))


def _shape(word: str) -> int:
    """0 for a number, 1 for a word with a capital, 2 for any other word and 3 for punctuation."""
    first = word[:1]
    if first.isdigit():
        return 0
    if first.isupper():
        return 1
    return 2 if first.isalpha() or any(map(str.isalnum, word)) else 3


def link(points: Points, weights: np.ndarray, method: str, distance: str, apart: np.ndarray | None = None) -> Tree:
    """The whole tree. A point of weight w counts as w points in one place. Points have unit length unless
    the distance is Euclidean.

    Under Ward linkage, the points `apart` join one another only after all other merges.
    """
    size, linkage = len(weights), _LINKAGES[method]
    distances = _distances(points.astype(np.float64), weights, linkage, distance)
    if apart is not None:
        distances[np.ix_(apart, apart)] = _FAR  # a cluster that takes one in stays far from the others
        np.fill_diagonal(distances, np.inf)
    gone_mask, chain, length = np.zeros(size, np.int32), np.zeros(size + 1, np.int64), 0
    clusters = _Clusters(distances, distances.view(np.int32), weights.astype(np.float64), gone_mask, chain)
    joins, heights = np.empty((size - 1, 2), np.int64), np.empty(size - 1)
    for steps in progress(blocks(size - 1, 1 + 20_000_000 // size), "linking"):
        length = _follow_chain(clusters, linkage, length, joins[steps], heights[steps])
    if linkage == _WARD:
        return tree_from_joins(joins, np.sqrt(heights), "Ward distance")
    return tree_from_joins(joins, heights, f"{distance} distance, {method} link")


def _distances(points: Points, weights: np.ndarray, linkage: int, distance: str) -> np.ndarray:
    size, norms = len(weights), squared_norms(points)
    distances = np.empty((size, size), np.float32)

    def fill(tile: tuple[slice, slice]) -> None:
        # |x - y|² = |x|² + |y|² - 2x·y. For points of unit length, half of that is 1 less their cosine.
        rows, columns = tile
        values = dense((-2 * points[rows]) @ points[columns].T)
        values += norms[rows, None]
        values += norms[columns]
        values = np.abs(values, dtype=np.float32)
        if linkage == _WARD:
            values /= np.add.outer(0.5 / weights[rows], 0.5 / weights[columns], dtype=np.float32)
        elif distance != "euclidean":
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
def _follow_chain(clusters: _Clusters, linkage: int, length: int, joins: np.ndarray, heights: np.ndarray) -> int:
    """Make `len(joins)` merges, going on from a chain of this `length`, and return its new length."""
    distances, bits, masses, gone_mask, chain = clusters
    size = len(masses)
    for step in range(len(joins)):
        if length == 0:
            chain[0], length = 0, 1
        # Follow nearest neighbours until two clusters are each other's nearest.
        while True:
            tip = chain[length - 1]
            least = np.int32(_LARGEST_INT32)
            for j in range(size):
                least = min(least, np.int32(bits[tip, j] | gone_mask[j]))
            if length > 1 and bits[tip, chain[length - 2]] == least:
                break
            neighbour = 0
            while (bits[tip, neighbour] | gone_mask[neighbour]) != least:
                neighbour += 1
            chain[length] = neighbour
            length += 1
        length -= 2
        kept, gone = min(chain[length], chain[length + 1]), max(chain[length], chain[length + 1])
        height = distances[kept, gone]
        joins[step, 0], joins[step, 1], heights[step] = kept, gone, height
        gone_mask[gone] = _LARGEST_INT32

        # The Lance-Williams formulas give the merged cluster's distance to each other one.
        first, second = masses[kept], masses[gone]
        masses[kept] += second
        for j in range(size):
            if gone_mask[j] or j == kept:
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
