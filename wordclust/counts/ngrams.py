"""Counts of a target after contexts of growing length, as a trie.

A context is a sequence of symbols, most telling first. For a word n-gram those are the previous word, the one before
it and so on, but they may as well be classes, or skip a position. They never turn back towards the target, so a
context that reaches the start of its sentence has nothing more to tell.

The rows are sorted by target once. Each level then sorts each context's rows by their next symbol, stably, so the rows
of every longer context are together and still in the order of their targets.
"""

from collections.abc import Iterator, Sequence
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


def count_layers(rows: np.ndarray, least: Sequence[int], continuations: bool) -> Iterator[tuple[Layer, int]]:
    """A layer for each of `least`, which is the fewest rows that a context of that length needs to be kept.

    Each comes with the number of rows that are left out of it for that reason. A row is a symbol for each layer, a
    target, and perhaps a weight. With `continuations`, a context that can be extended counts in how many of its
    extensions a target occurs, as Kneser-Ney does.
    """
    size, depth, columns = len(rows), len(least), np.ascontiguousarray(rows.T)
    targets, weights = columns[depth], columns[depth + 1] if len(columns) > depth + 1 else np.ones(size, np.int32)
    keys, spans = np.arange(size, dtype=np.int64), np.array([[0, size]], np.int32)  # of each context's rows
    entries = np.zeros(size, np.int32)  # each row's entry in the layer before
    sort_spans(keys, targets, spans)
    # The empty context, whose entries are not needed.
    shorter, left_out = _new_layer(1), 0
    shorter.symbols[0] = shorter.widths[0] = 1
    for column, fewest in enumerate(least):
        spans[shorter.symbols == BOUNDARY] = 0
        sort_spans(keys, columns[column], spans)
        layer, longer_spans = _new_layer(size), np.empty((size, 2), np.int32)
        arrays = (targets, weights, spans, keys, entries, longer_spans)
        contexts, listed = _split_spans(*arrays, fewest, continuations, shorter, layer)
        if column:
            yield _compact(shorter), left_out
        shorter = Layer(*(array[:contexts] for array in layer[:3]), *(array[:listed] for array in layer[3:]))
        left_out += int(np.diff(spans).sum() - np.diff(longer_spans[:contexts]).sum())
        spans = longer_spans[:contexts]
    yield _compact(shorter), left_out


def _new_layer(size: int) -> Layer:
    return Layer(*(np.empty(size, dtype) for dtype in (np.int32, np.int32, np.int32, np.int32, np.int64)))


def _compact(layer: Layer) -> Layer:
    """A copy in the smallest types, since it may have to wait on disk."""
    return Layer(*(array.astype(np.min_scalar_type(array.max(initial=0))) for array in layer))


@inner_kernel
def _split_spans(
    targets: np.ndarray, weights: np.ndarray, spans: np.ndarray, keys: np.ndarray, entries: np.ndarray,
    longer_spans: np.ndarray, least: int, continuations: bool, shorter: Layer, layer: Layer,
) -> tuple[int, int]:  # fmt: skip
    """Fill in `layer` from the sorted spans of `shorter`, and finish that. Returns its contexts and entries."""
    contexts = listed = first_entry = 0
    for span in range(len(spans)):
        start, end, first_context = spans[span, 0], spans[span, 1], contexts
        if continuations and start < end:
            for shorter_entry in range(first_entry, first_entry + shorter.widths[span]):
                shorter.counts[np.uint64(shorter_entry)] = 0
        first_entry += shorter.widths[span]
        while start < end:
            # One context: the rows that share a symbol. A new target opens an entry, with no branch to guess wrong.
            symbol, stop, entry, last_target, count = keys[np.uint64(start)] >> ROW_BITS, start, listed - 1, -1, 0
            while stop < end and keys[np.uint64(stop)] >> ROW_BITS == symbol:
                row = np.uint64(keys[np.uint64(stop)] & ROW_MASK)
                is_new, last_target = targets[row] != last_target, targets[row]
                entry += is_new
                count = count * (not is_new) + weights[row]
                layer.targets[np.uint64(entry)], layer.counts[np.uint64(entry)] = last_target, count
                shorter.counts[np.uint32(entries[row])] += is_new & continuations
                entries[row] = entry
                stop += 1
            # A context that is too rare is overwritten by the next.
            own = np.uint64(contexts)
            layer.symbols[own], layer.children[own], layer.widths[own] = symbol, 0, entry + 1 - listed
            longer_spans[own, 0], longer_spans[own, 1] = start, stop
            contexts, listed = (contexts + 1, entry + 1) if stop - start >= least else (contexts, listed)
            start = stop
        shorter.children[span] = contexts - first_context
    return contexts, listed
