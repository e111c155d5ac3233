"""Counts of a target after contexts of growing length, as a trie.

A context is a sequence of symbols, most telling first. For a word n-gram those are the previous word, the one before
it and so on, but they may as well be classes, or skip a position. They never turn back towards the target, so a
context that reaches the start of its sentence has nothing more to tell.

The rows are sorted by target once. Each level then sorts each context's rows by their next symbol, stably, so the rows
of every longer context are together and still in the order of their targets.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wordclust.runtime.jit import inner_kernel
from wordclust.runtime.sorting import ROW_BITS, ROW_MASK, sort_spans
from wordclust.text.batch import BOUNDARY


class Layer(NamedTuple):
    """The contexts of one length, ordered by their shorter context and then by the symbol that they add to it."""

    symbols: np.ndarray  # (contexts,)
    children: np.ndarray  # (contexts,) how many of the next layer's contexts extend each
    widths: np.ndarray  # (contexts,) how many entries each has
    targets: np.ndarray  # (entries,)
    counts: np.ndarray  # (entries,)

    def select(self, kept: np.ndarray, kept_children: np.ndarray) -> "Layer":
        """Only the contexts `kept`, of whose children only `kept_children` remain."""
        remaining = np.append(0, np.cumsum(kept_children))[np.cumsum(self.children, dtype=np.int64)]
        children, entries = np.diff(remaining, prepend=0).astype(np.int32), np.repeat(kept, self.widths)
        return Layer(self.symbols[kept], children[kept], self.widths[kept], self.targets[entries], self.counts[entries])


def count_layers(rows: np.ndarray, depth: int, continuations: bool) -> Iterator[tuple[Layer, np.ndarray]]:
    """The layers from one symbol up to `depth`, each with its contexts' numbers of rows.

    A row is `depth` symbols, a target, and perhaps a weight. With `continuations`, a context that can be extended
    counts in how many of its extensions a target occurs, as Kneser-Ney does.
    """
    size = len(rows)
    keys = np.arange(size, dtype=np.int64)
    entries = np.zeros(size, np.int32)  # each row's entry in the layer before
    spans = np.array([[0, size]], np.int32)  # of each context's rows among the keys
    sort_spans(keys, rows[:, depth], spans)
    # The empty context, whose entries are not needed.
    shorter = _new_layer(1)
    shorter.symbols[0] = shorter.widths[0] = 1
    sizes = np.zeros(0, np.int32)
    for column in range(depth):
        spans[shorter.symbols == BOUNDARY] = 0
        sort_spans(keys, rows[:, column], spans)
        layer = _new_layer(size)
        longer_spans = np.empty((size, 2), np.int32)
        contexts, listed = _split_spans(rows, depth, spans, keys, entries, continuations, shorter, layer, longer_spans)
        if column:
            yield _compact(shorter), sizes
        shorter = Layer(*(array[:contexts] for array in layer[:3]), *(array[:listed] for array in layer[3:]))
        spans = longer_spans[:contexts]
        sizes = spans[:, 1] - spans[:, 0]
    yield _compact(shorter), sizes


def _new_layer(size: int) -> Layer:
    return Layer(*(np.empty(size, dtype) for dtype in (np.int32, np.int32, np.int32, np.int32, np.int64)))


def _compact(layer: Layer) -> Layer:
    """A copy in the smallest types, since it may have to wait on disk."""
    return Layer(*(array.astype(np.min_scalar_type(array.max(initial=0))) for array in layer))


@inner_kernel
def _split_spans(
    rows: np.ndarray, depth: int, spans: np.ndarray, keys: np.ndarray, entries: np.ndarray, continuations: bool,
    shorter: Layer, layer: Layer, longer_spans: np.ndarray,
) -> tuple[int, int]:  # fmt: skip
    """Fill in `layer` from the sorted spans of `shorter`, and finish that. Returns its contexts and entries."""
    context = entry = -1
    first_entry = 0
    for span in range(len(spans)):
        start, stop = spans[span, 0], spans[span, 1]
        if continuations and start < stop:
            for shorter_entry in range(first_entry, first_entry + shorter.widths[span]):
                shorter.counts[shorter_entry] = 0
        first_entry += shorter.widths[span]
        first_context, last_symbol, last_target = context, -1, -1
        for i in range(start, stop):
            symbol, row = keys[i] >> ROW_BITS, keys[i] & ROW_MASK
            if symbol != last_symbol:
                context += 1
                layer.symbols[context], layer.children[context], layer.widths[context] = symbol, 0, 0
                longer_spans[context, 0], last_symbol, last_target = i, symbol, -1
            if rows[row, depth] != last_target:
                entry += 1
                last_target = rows[row, depth]
                layer.targets[entry], layer.counts[entry] = last_target, 0
                layer.widths[context] += 1
                shorter.counts[entries[row]] += continuations
            layer.counts[entry] += rows[row, depth + 1] if rows.shape[1] > depth + 1 else 1
            longer_spans[context, 1], entries[row] = i + 1, entry
        shorter.children[span] = context - first_context
    return context + 1, entry + 1
