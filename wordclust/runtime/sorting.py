"""The one sorter of n-grams.

Rows of symbols are sorted a column at a time, and each column only within the spans of rows that agree so far. What
moves is a key for each row: its symbol in the column in hand, above its number.
"""

import numpy as np

from wordclust.runtime.jit import inlined, inner_kernel

ROW_BITS = 32
ROW_MASK = (1 << ROW_BITS) - 1

_FEW_ROWS = 24  # Up to this many are sorted by insertion.
_WIDEST_DIGIT = 12  # With more bits in a digit, its buckets would not stay in the processor's cache.


def order_pairs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The stable order of pairs of int32 numbers from 0 up. It is several times as fast as `np.lexsort`."""
    return _sort_pairs(first, second)[2].copy()


def number_pairs(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first and the second numbers of the distinct pairs, in order; and which of those each pair is."""
    first, second, order = _sort_pairs(first, second)
    is_new = np.ones(len(order), bool)
    is_new[1:] = (first[1:] != first[:-1]) | (second[1:] != second[:-1])
    numbers = np.empty(len(order), np.int32)
    numbers[order] = np.cumsum(is_new, dtype=np.int32) - 1
    return first[is_new], second[is_new], numbers


def sort_spans(keys: np.ndarray, symbols: np.ndarray, spans: np.ndarray) -> None:
    """In each of the (spans, 2) of keys, put each row's symbol into its key, and sort by that, stably."""
    symbols = np.require(symbols, np.int32, ("C", "W"))
    _sort_spans(keys, symbols, spans, np.empty_like(keys), np.empty(1 << _WIDEST_DIGIT, np.uint32))


def _sort_pairs(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the first and the second numbers of the sorted pairs, and where each pair was before."""
    keys = np.arange(len(first), dtype=np.int64)
    rows, symbols = keys.view(np.int32).reshape(-1, 2).T  # the two halves of each key
    sort_spans(keys, first, np.array([[0, len(keys)]], np.int32))
    first = symbols.copy()
    edges = np.concatenate([[0], np.flatnonzero(first[1:] != first[:-1]) + 1, [len(keys)]], dtype=np.int32)
    sort_spans(keys, second, np.column_stack([edges[:-1], edges[1:]]))
    return first, symbols, rows


@inner_kernel
def _sort_spans(
    keys: np.ndarray, symbols: np.ndarray, spans: np.ndarray, spare: np.ndarray, buckets: np.ndarray
) -> None:
    for span in range(len(spans)):
        own = keys[spans[span, 0] : spans[span, 1]]
        for i in range(len(own)):
            row = own[i] & ROW_MASK
            own[i] = np.int64(symbols[np.uint64(row)]) << ROW_BITS | row
        if len(own) > _FEW_ROWS:
            _radix_sort(own, spare, buckets)
            continue
        for i in range(1, len(own)):
            key, place = own[i], i
            while place > 0 and own[place - 1] >> ROW_BITS > key >> ROW_BITS:
                own[place] = own[place - 1]
                place -= 1
            own[place] = key


@inlined
def _radix_sort(keys: np.ndarray, spare: np.ndarray, buckets: np.ndarray) -> None:
    # Take as few digits as cover the bits that differ, with not many more buckets than keys.
    differing = bits = widest = 0
    for i in range(len(keys)):
        differing |= keys[i] ^ keys[0]
    while differing >> ROW_BITS + bits:
        bits += 1
    while len(keys) >> widest and widest < _WIDEST_DIGIT - 1:
        widest += 1
    digits = (bits + widest) // (widest + 1)
    width = (bits + digits - 1) // digits if digits else 0
    source, target, mask = keys, spare[: len(keys)], (1 << width) - 1
    # Each digit, from the lowest, takes a counting sort: count each bucket, find where it starts, and deal the keys.
    for digit in range(digits):
        shift, start = ROW_BITS + digit * width, 0
        for bucket in range(mask + 1):
            buckets[bucket] = 0
        for i in range(len(keys)):
            buckets[np.uint64(source[i] >> shift & mask)] += 1
        for bucket in range(mask + 1):
            buckets[bucket], start = start, start + buckets[bucket]
        for i in range(len(keys)):
            own = np.uint64(source[i] >> shift & mask)
            target[buckets[own]] = source[i]
            buckets[own] += 1
        source, target = target, source
    if digits % 2:  # The last pass wrote into `spare`.
        for i in range(len(keys)):
            keys[i] = source[i]
