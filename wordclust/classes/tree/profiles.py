"""The tree above classes whose method makes none. Its top is meant to be the parts of speech.

Merging by least loss of AMI, as Brown's tree does, keeps apart whatever predicts the next word, such as the genders of
nouns, and joins the parts of speech first. So each class gets a profile that stays fixed: the shares of its tokens that
follow each fine class, that precede each, and that have each shape. Ward's method then links the profiles' square
roots, between which Euclidean distance is Hellinger's, with each class weighed by its tokens.
"""

import numpy as np
from scipy.sparse import csr_array, hstack

from wordclust.classes.assignment import Assignment
from wordclust.classes.metrics import contingency, one_hot
from wordclust.classes.tree.link import link
from wordclust.classes.tree.tree import Tree, tree_from_joins
from wordclust.runtime.errors import Flag
from wordclust.runtime.memory import require_memory
from wordclust.runtime.parallel import serial_blas
from wordclust.text.batch import BOUNDARY
from wordclust.vectors.geometry import scale_rows

MEASURE = "Ward distance of contexts and shapes"

# The weights of a profile's parts. benchmarks/languages.py says on which languages they were chosen.
_BEFORE, _AFTER, _SHAPE = 1.6, 0.4, 1.5
_MOST_CONTEXTS = 500  # on each side. Any rarer classes count as one, which bounds time and memory.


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
    return tree_from_joins(np.array(leaves)[tree.merges], np.array(heights[tree.leaves :]), MEASURE)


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
