"""Any number of back-off tables in the form that kernels take, and the search of their sorted arrays.

A numba call costs time for each array that it is given, and an ensemble has hundreds. So the kernels get two small
arrays of records that hold the others' addresses.

The search tells where in the arrays an n-gram is, which listing and sampling need. Many searches take their steps side
by side, so that none waits for memory alone.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordclust.lm.query import Contexts
from wordclust.lm.schema import NgramRecord
from wordclust.runtime.hashing import ABSENT
from wordclust.runtime.jit import array_at, inlined, inner_kernel
from wordclust.runtime.parallel import blocks
from wordclust.text.batch import BOUNDARY


class Outputs(NamedTuple):
    """Where in a mixture's scores a table's answers go."""

    column: int = ABSENT
    by_level: bool = False  # whether a column for each level follows that
    backoff_column: int = ABSENT
    feature: int = ABSENT  # the first


_ARRAYS = {
    "symbols": np.int32, "children": np.uint32, "backoffs": np.float32, "starts": np.uint32,
    "targets": np.int32, "values": np.float32, "evidence": np.float32,
}  # fmt: skip
# `seen_as` is a view: numba keeps the name `view` for itself. Each last line is filled in by `index` or by `sample`.
_LEVEL_FIELDS = (
    *_ARRAYS, "contexts", "distance", "seen_as",
    "context_slots", "entry_slots", "end_of_slots", "cumulative",
)  # fmt: skip
_TABLE_FIELDS = (
    *Outputs._fields, "first_level", "depth", "interpolated", "seen_as", "unigrams", "emissions", "targets",
    "cumulative_unigrams", "members", "member_starts", "cumulative_emissions",
)  # fmt: skip
LEVEL, TABLE = (np.dtype([(name, np.int64) for name in names]) for names in (_LEVEL_FIELDS, _TABLE_FIELDS))

# The rows of `searches`, which has a column for each search.
SEARCH_ROWS = 5
_OWNER, _START, _SIZE, _WANTED, _GOING = range(SEARCH_ROWS)


class Layout:
    """It keeps alive every array whose address it holds."""

    def __init__(self, ngrams: list[NgramRecord], symbols: np.ndarray, outputs: Sequence[Outputs] = ()) -> None:
        self.ngrams, self.symbols, self._alive = ngrams, symbols, list[np.ndarray]()
        self.levels = np.zeros(sum(len(ngram.steps) for ngram in ngrams), LEVEL)
        self.tables = np.zeros(len(ngrams), TABLE)
        self.tables[list(Outputs._fields)] = list(map(tuple, outputs)) or tuple(Outputs())
        rows = iter(self.levels)
        for table, ngram in zip(self.tables, ngrams, strict=True):
            table["depth"], table["seen_as"] = len(ngram.steps), ngram.view
            table["interpolated"], table["targets"] = ngram.table.interpolated, len(ngram.table.unigrams)
            table["unigrams"] = self.address(ngram.table.unigrams, np.float64)
            table["emissions"] = self.address(ngram.emissions, np.float64)
            for step, level in zip(ngram.steps, ngram.table.levels, strict=True):
                row = next(rows)
                row["distance"], row["seen_as"], row["contexts"] = step.distance, step.view, len(level.symbols)
                for name, dtype in _ARRAYS.items():
                    row[name] = self.address(getattr(level, name), dtype)
        self.tables["first_level"] = np.cumsum(self.tables["depth"]) - self.tables["depth"]
        self.depth = int(self.tables["depth"].max())

    def address(self, array: np.ndarray | None, dtype: type) -> int:
        if array is None:
            return 0
        self._alive.append(np.ascontiguousarray(array, dtype))
        return int(self._alive[-1].ctypes.data)

    def levels_by_table(self) -> list[np.ndarray]:
        return np.split(self.levels, self.tables["first_level"][1:])


def locate(layout: Layout, contexts: Contexts) -> np.ndarray:
    """(levels, contexts): which of each level's contexts each position has, or ABSENT."""
    size = len(contexts.positions)
    paths, searches = np.empty((len(layout.levels), size), np.int64), np.empty((SEARCH_ROWS, size), np.int64)
    histories = np.empty((layout.depth + 1, size), np.int32)
    for first, depth in layout.tables[["first_level", "depth"]].tolist():
        levels = layout.levels[first : first + depth]
        read_histories(levels, *contexts, histories)
        search_contexts(levels, histories, size, paths[first:], searches)
    return paths


def find_in_rows(starts: np.ndarray, ids: np.ndarray, rows: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each of `wanted` is among its row's rising `ids`, or ABSENT, which a row may be too.

    Row r has the ids from `starts[r]` to `starts[r + 1]`.
    """
    ids, starts = np.ascontiguousarray(ids, np.int32), np.ascontiguousarray(starts, np.uint32)
    found = np.empty(len(rows), np.int32)
    for block in blocks(len(rows), 1 << 14):
        own = rows[block].astype(np.int64)
        searches = np.empty((SEARCH_ROWS, len(own)), np.int64)
        search_rows(starts.ctypes.data, ids.ctypes.data, own, wanted[block].astype(np.int32), searches)
        found[block] = own
    return found


@inner_kernel
def read_histories(levels: np.ndarray, text: np.ndarray, positions: np.ndarray, histories: np.ndarray) -> None:
    """Fill in the symbols that each of one table's levels reads, but never past the start of a sentence.

    `histories` is (levels, positions), with one more row to work in.
    """
    rows, distance = histories[len(histories) - 1, : len(positions)], 1
    for i in range(len(positions)):
        rows[i] = positions[i] - 1
    for length in range(len(levels)):
        symbols, seen_as = histories[length], np.uint64(levels[length].seen_as)
        while distance < levels[length].distance:
            for i in range(len(rows)):
                rows[i] -= text[np.uint32(rows[i]), 0] > BOUNDARY
            distance += 1
        for i in range(len(rows)):
            symbols[i] = text[np.uint32(rows[i]), seen_as]


@inner_kernel
def search_contexts(
    levels: np.ndarray, histories: np.ndarray, size: int, paths: np.ndarray, searches: np.ndarray
) -> None:
    """Fill in the context that each of one table's levels has for each of `size` histories, or ABSENT."""
    for length in range(len(levels)):
        level, path = levels[length], paths[length, :size]
        if length:
            for i in range(len(path)):
                path[i] = paths[length - 1, i]
            search_rows(levels[length - 1].children, level.symbols, path, histories[length], searches)
            continue
        count = 0
        for i in range(len(path)):
            path[i] = symbol = histories[0, i]
            # Most first levels have every symbol, each at its own number.
            if not (0 <= symbol < level.contexts and array_at(level.symbols, np.int32)[symbol] == symbol):
                path[i], searches[_OWNER, count], searches[_WANTED, count] = ABSENT, i, symbol
                searches[_START, count], searches[_SIZE, count] = 0, level.contexts
                count += 1
        _bisect(level.symbols, searches, count, path)


@inner_kernel
def search_rows(starts: int, ids: int, rows: np.ndarray, wanted: np.ndarray, searches: np.ndarray) -> None:
    """`find_in_rows` for the arrays at two addresses. The answers replace the `rows`."""
    edges, count = array_at(starts, np.uint32), 0
    for i in range(len(rows)):
        if rows[i] != ABSENT:
            searches[_OWNER, count], searches[_WANTED, count] = i, wanted[i]
            searches[_START, count], searches[_SIZE, count] = edges[rows[i]], edges[rows[i] + 1] - edges[rows[i]]
            rows[i] = ABSENT
            count += 1
    _bisect(ids, searches, count, rows)


@inlined
def _bisect(address: int, searches: np.ndarray, count: int, found: np.ndarray) -> None:
    """Search for each of `count` ids among the distinct, rising ones of its range, and tell its owner where it is."""
    ids = array_at(address, np.int32)
    going = 0
    for k in range(count):
        # An id cannot lie further into its range than its own value, and common words have low ids.
        searches[_SIZE, k] = min(searches[_SIZE, k], searches[_WANTED, k] + 1)
        searches[_GOING, going] = k
        going += searches[_SIZE, k] > 1
    while going:
        still = 0
        for turn in range(going):
            k = np.uint64(searches[_GOING, turn])  # type: ignore[assignment]
            start, half = searches[_START, k], searches[_SIZE, k] >> 1
            searches[_START, k] = start + (half & (ids[start + half] - searches[_WANTED, k] - 1) >> 63)
            searches[_SIZE, k] -= half
            searches[_GOING, still] = k
            still += searches[_SIZE, k] > 1
        going = still
    for k in range(count):
        if searches[_SIZE, k] > 0 and ids[searches[_START, k]] == searches[_WANTED, k]:
            found[searches[_OWNER, k]] = searches[_START, k]
