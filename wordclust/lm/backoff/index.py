"""The hash index by which an n-gram is found, for a batch, a sentence and a word.

An n-gram's key is a hash chained over its symbols from the newest back, so the next slot can be fetched as soon as one
is found. A slot holds the n-gram's value as an entry, and its back-off weight as a context. Each table has a region of
slots for each length of n-gram.

The index is built from the sorted arrays, and is never stored: it takes two or three times their bytes. A large one
waits until it has been asked enough to repay building it, and one that does not fit in memory is never built.
"""

import threading
from functools import partial
from typing import Any

import numpy as np

from wordclust.lm.backoff.layout import Layout
from wordclust.lm.schema import NgramRecord
from wordclust.runtime.hashing import AHEAD, SEED, fetch_slot, find_slot, hash_step
from wordclust.runtime.jit import array_at, inlined, inner_kernel
from wordclust.runtime.memory import memory_left, release_mapped_pages
from wordclust.runtime.parallel import parallel_map

SLOT = np.dtype([("key", np.uint64), ("value", np.float32), ("backoff", np.float32)])  # NaN for what it is not

_FREE = np.array([(0, np.nan, np.nan)], SLOT).view("V16")
_SMALL = 1 << 21  # slots, which take no time or memory worth saving
_SLOTS_REPAID = 5  # building so many takes about the time that the index saves on one n-gram


class Index:
    """`slots` is None until it is built. It may take `room` bytes, or by default half of the free memory."""

    def __init__(self, layout: Layout, room: float | None = None) -> None:
        self.slots: np.ndarray | None = None
        self._layout, self._room, self._lock = layout, room, threading.Lock()
        self._size = self._asked = 0
        for ngram, levels in zip(layout.ngrams, layout.levels_by_table(), strict=True):
            edges = self._size + np.cumsum([0, *_region_sizes(ngram)])
            levels["context_slots"], levels["entry_slots"], levels["end_of_slots"] = edges[:-2], edges[1:-1], edges[2:]
            self._size = int(edges[-1])

    def expect(self, contexts: float = np.inf) -> np.ndarray | None:
        """Be ready for so many more contexts. Returns the slots, if there are any."""
        if self.slots is None:
            with self._lock:
                self._asked += contexts * len(self._layout.tables)  # type: ignore[assignment]
                if self.slots is None and self._size <= _SMALL + _SLOTS_REPAID * self._asked and self._fits():
                    self.slots = self._build()
        return self.slots

    def _fits(self) -> bool:
        if self._size <= _SMALL:
            return True
        if self._room is None:
            self._room = memory_left() / 2
        return self._size * SLOT.itemsize <= self._room

    def _build(self) -> np.ndarray:
        slots = np.empty(self._size, SLOT)
        regions = [
            (levels, length)
            for levels in self._layout.levels_by_table()
            if len(levels)
            for length in range(len(levels), -1, -1)  # the largest first, so that the threads end together
        ]
        list(parallel_map(partial(_fill_region, slots), regions))
        release_mapped_pages()
        return slots


def _region_sizes(ngram: NgramRecord) -> list[int]:
    """For n-grams of one symbol, of two and so on. A region is two thirds full, and can never be quite full."""
    levels = ngram.table.levels
    contexts, entries = [*(len(level.symbols) for level in levels), 0], [0, *(len(level.targets) for level in levels)]
    # Nearly every context of a plain n-gram is an entry too, and shares its slot.
    shared = ngram.role != "other" and all(level.evidence is None for level in levels)
    return [
        int(max(1.5 * max(sizes), (1.1 if shared else 1.5) * sum(sizes))) + 1
        for sizes in zip(contexts, entries, strict=True)
    ]


def _fill_region(slots: np.ndarray, region: tuple[np.ndarray, int]) -> None:
    """The entries of one level, and the contexts of the next."""
    levels, length = region
    if length:
        own = slots[levels[length - 1]["entry_slots"] : levels[length - 1]["end_of_slots"]]
    else:
        own = slots[levels[0]["context_slots"] : levels[0]["entry_slots"]]
    own.view("V16")[:] = _FREE  # far faster than field by field
    for depth, entries in ((length, True), (length + 1, False)):
        if 0 < depth <= len(levels):
            _insert(levels[:depth], entries, own, np.zeros(depth + 1, np.int64), np.empty(AHEAD, np.uint64))


@inlined
def context_seed(level: Any) -> np.uint64:
    """A context with evidence keeps that as its value, so it cannot share a slot with an entry."""
    return ~SEED if level.evidence else SEED


@inner_kernel
def _insert(levels: np.ndarray, entries: bool, slots: np.ndarray, path: np.ndarray, waiting: np.ndarray) -> None:
    """The `entries` of the last of the levels, or else its contexts. Each key waits while its slot is fetched."""
    depth, level = len(levels), levels[len(levels) - 1]
    starts = array_at(level.starts, np.uint32)
    size = np.int64(starts[level.contexts]) if entries else level.contexts
    for item in range(size + AHEAD):
        if item >= AHEAD:
            key = waiting[item % AHEAD]
            slot = slots[find_slot(slots, key)]
            slot.key = key
            if entries:
                slot.value = array_at(level.values, np.float32)[item - AHEAD]
            else:
                slot.backoff = array_at(level.backoffs, np.float32)[item - AHEAD]
                if level.evidence:
                    slot.value = array_at(level.evidence, np.float32)[item - AHEAD]
        if item >= size:
            continue
        # Items come in the trie's order, so the path to each is found by moving on from the last one's.
        if entries:
            key = hash_step(SEED, array_at(level.targets, np.int32)[item])
            path[depth - 1] = _owner(level.starts, path[depth - 1], item)
        else:
            key, path[depth - 1] = context_seed(level), item
        for length in range(depth - 2, -1, -1):
            path[length] = _owner(levels[length].children, path[length], path[length + 1])
        for length in range(depth):
            key = hash_step(key, array_at(levels[length].symbols, np.int32)[path[length]])
        fetch_slot(slots, key)
        waiting[item % AHEAD] = key


@inlined
def _owner(address: int, row: Any, item: int) -> Any:
    """The row from `row` on that holds `item`, by the rows' starts. It is mostly this one or the next."""
    starts = array_at(address, np.uint32)
    row += starts[row + 1] <= item
    while starts[row + 1] <= item:
        row += 1
    return row


@inlined
def probe(slots: np.ndarray, keys: np.ndarray, count: int, values: np.ndarray, backoffs: np.ndarray) -> None:
    """Fill in what the slots of the first `count` keys hold."""
    for k in range(count + AHEAD):
        if k < count:
            fetch_slot(slots, keys[k])
        if k >= AHEAD:
            earlier = np.uint64(k - AHEAD)
            slot = slots[find_slot(slots, keys[earlier])]
            values[earlier], backoffs[earlier] = slot.value, slot.backoff
