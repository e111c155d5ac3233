"""Measures of how good classes are, and of how far two labellings agree."""

import numpy as np
from scipy.sparse import csr_array

from wordclust.counts.pairs import regroup


def count_class_bigrams(bigrams: csr_array, labels: np.ndarray) -> csr_array:
    """Word bigram counts by class. The boundary stays at 0, so class c is at c + 1."""
    return regroup(bigrams, np.concatenate([[0], labels + 1]), int(labels.max()) + 2)


def one_hot(labels: np.ndarray, k: int) -> csr_array:
    """(labels, k): a 1 in the column of each row's class."""
    return csr_array((np.ones(len(labels)), labels, np.arange(len(labels) + 1)), (len(labels), k))


def entropy(counts: np.ndarray) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log2(shares)).sum())


def mutual_information(table: csr_array) -> float:
    """Of the rows and columns of a table of counts, in bits."""
    return max(entropy(table.sum(axis=0)) + entropy(table.sum(axis=1)) - entropy(table.data), 0.0)


def contingency(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> csr_array:
    return csr_array((weights.astype(np.float64), (first, second)))


def many_to_one(table: csr_array) -> float:
    """The share of the table that is right when each row is given its commonest column."""
    return float(table.max(axis=1).sum() / table.sum())


def one_to_one(table: csr_array) -> float:
    """The share of the table that is right when each row is given a column of its own."""
    cells = table.tocoo()
    return float(cells.data[best_matches(table)[cells.row] == cells.col].sum() / table.sum())


def best_matches(table: csr_array | np.ndarray) -> np.ndarray:
    """A different column for each row, so that their cells add up to the most. A row that would get 0 has -1."""
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    # Every row must be matched, so each has a spare column. Adding 1 to all its choices alike changes no match.
    (rows, columns), cells = table.shape, csr_array(table).tocoo()
    found, spares = cells.data > 0, np.arange(rows)
    places = np.append(cells.row[found], spares), np.append(cells.col[found], columns + spares)
    graph = csr_array(
        (np.append(cells.data[found] + 1, np.ones(rows)), tuple(side.astype(np.int32) for side in places))
    )
    matches = min_weight_full_bipartite_matching(graph, maximize=True)[1]
    return np.where(matches < columns, matches, -1)


def v_measure(table: csr_array) -> float:
    """The harmonic mean of homogeneity and completeness, which is the normalized mutual information."""
    spread = entropy(table.sum(axis=0)) + entropy(table.sum(axis=1))
    return min(2 * mutual_information(table) / spread, 1.0) if spread else 1.0


def adjusted_rand(table: csr_array) -> float:
    def pairs(counts: np.ndarray) -> float:
        return float((counts * (counts - 1) / 2).sum())

    rows, columns = pairs(table.sum(axis=1)), pairs(table.sum(axis=0))
    chance = rows * columns / (pairs(np.array([table.sum()])) or 1)
    room = (rows + columns) / 2 - chance
    return (pairs(table.data) - chance) / room if room else 1.0
