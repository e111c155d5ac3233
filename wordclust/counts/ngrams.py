"""Counts of a target after contexts of growing length, as a trie.

A context is a sequence of symbols, most telling first. For a word n-gram those are the previous word, the one before
it and so on, but they may as well be classes, or skip a position. They never turn back towards the target, so a
context that reaches the start of its sentence has nothing more to tell.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from wordclust.text.batch import BOUNDARY


@dataclass(frozen=True, eq=False)
class Ngrams:
    """Words with the words before them. Every place before a sentence's first word holds `BOUNDARY`."""

    targets: np.ndarray
    history: list[np.ndarray]  # history[d - 1] is d places back; of length 1 if all targets share it
    weights: np.ndarray | None = None  # how often each occurs, if not once

    @classmethod
    def of_text(cls, ids: np.ndarray, order: int) -> "Ngrams":
        """One for each token of a text that starts with a sentence."""
        history = [np.insert(ids, 0, BOUNDARY)[:-1]]
        while len(history) < order - 1:
            history.append(np.where(history[-1] == BOUNDARY, BOUNDARY, np.insert(history[-1], 0, BOUNDARY)[:-1]))
        return cls(ids, history)

    @classmethod
    def of_bigrams(cls, bigrams: csr_array) -> "Ngrams":
        previous = np.repeat(np.arange(bigrams.shape[0], dtype=np.int32), np.diff(bigrams.indptr))
        return cls(bigrams.indices.astype(np.int32, copy=False), [previous], bigrams.data)

    def bigrams(self, size: int) -> csr_array:
        weights = np.ones(len(self.targets), np.int64) if self.weights is None else self.weights
        return csr_array((weights, (self.history[0], self.targets)), (size, size))

    def novel(self) -> "Ngrams":
        """The first occurrence of each distinct bigram: a sample of what a word model has to back off for."""
        if self.weights is not None:
            return Ngrams(self.targets, self.history)
        return self.select(np.unique((self.history[0].astype(np.int64) << 32) | self.targets, return_index=True)[1])

    def select(self, rows: np.ndarray | slice) -> "Ngrams":
        return Ngrams(self.targets[rows], [place[rows] for place in self.history])


class Layer(NamedTuple):
    """The contexts of one length, ordered by parent and then by last symbol. A parent lacks only that symbol."""

    parents: np.ndarray
    symbols: np.ndarray
    occurrences: np.ndarray  # rows with this context; 0 if it says no more than its parent
    counts: csr_array  # (contexts, targets)


def count_layers(
    contexts: list[np.ndarray], targets: np.ndarray, weights: np.ndarray | None, distinct: bool
) -> Iterator[Layer]:
    """The layers from the longest contexts down to the empty one. `contexts[j]` holds each row's jth symbol.

    With `distinct`, a shorter context counts in how many of its extensions a target occurs, as Kneser-Ney does. Only
    the start of a sentence keeps its true counts, since nothing can extend it.
    """
    order = np.arange(len(targets), dtype=np.int32)
    for symbols in reversed(contexts):
        order = _counting_sort(order, symbols[order])
    opens = np.zeros(len(order), bool)
    opens[0] = True
    starts, last_symbols, parents = [np.zeros(1, np.int32)], [np.full(1, -1)], [np.zeros(1, np.int32)]
    for symbols in contexts:
        symbols, nodes = symbols[order], np.cumsum(opens, dtype=np.int32)
        opens[1:] |= symbols[1:] != symbols[:-1]
        starts.append(np.flatnonzero(opens).astype(np.int32))
        last_symbols.append(symbols[starts[-1]])
        parents.append(nodes[starts[-1]] - 1)

    rows, width = np.int32(len(order)), int(targets.max()) + 1
    values = np.ones(rows, np.int32) if weights is None else weights[order]
    columns, edges = targets[order], np.append(starts[-1], rows)
    for length in range(len(contexts), -1, -1):
        counts = csr_array((values, columns, edges), (len(edges) - 1, width))
        counts.sum_duplicates()
        layer = Layer(parents.pop(), last_symbols.pop(), np.diff(starts.pop(), append=rows), counts)
        if length > 1:
            layer.occurrences[last_symbols[-1][layer.parents] == BOUNDARY] = 0
        if length:
            repeats_parent = np.repeat(layer.occurrences == 0, np.diff(counts.indptr))
            values = np.where(repeats_parent, counts.data, 1) if distinct else counts.data.copy()
            columns = counts.indices.copy()
            edges = counts.indptr[np.append(np.flatnonzero(np.diff(layer.parents, prepend=-1)), len(layer.parents))]
        yield layer


def _counting_sort(items: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """`items` in the stable order of `keys`. Transposing a sparse row does just that, in linear time."""
    return csr_array((items, keys, np.array([0, len(items)], np.int32))).tocsc().data
