"""Any number of tables, in the form that kernels take.

A numba call costs time for each array that it is given, and an ensemble has hundreds. So the kernels get two small
arrays of records that hold the others' addresses.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wordclust.lm.query import ABOVE, BACKOFF, SEEN, WHOLE, Contexts, Scores
from wordclust.lm.schema import NgramRecord
from wordclust.runtime.jit import array_at, inlined, inner_kernel, kernel
from wordclust.runtime.parallel import blocks
from wordclust.text.batch import BOUNDARY

ABSENT = -1

_ARRAYS = {
    "symbols": np.int32, "children": np.uint32, "backoffs": np.float32, "starts": np.uint32,
    "targets": np.int32, "values": np.float32, "evidence": np.float32,
}  # fmt: skip
_OUTPUTS = ("column", "by_level", "backoff_column", "feature")
# `seen_as` is a view: numba keeps the name `view` for itself. The running sums and members are for drawing only.
_LEVEL = np.dtype([(name, np.int64) for name in (*_ARRAYS, "contexts", "distance", "seen_as", "cumulative")])
_TABLE = np.dtype(
    [
        (name, np.int64)
        for name in (
            *("first_level", "depth", "interpolated", "seen_as", "unigrams", "emissions", "targets", *_OUTPUTS),
            *("cumulative_unigrams", "members", "member_starts", "cumulative_emissions"),
        )
    ]
)

Outputs = tuple[int, bool, int, int]
"""A table's column, whether its levels' columns follow that, its back-off column and its first feature; or ABSENT."""


class Layout:
    """It keeps alive every array whose address it holds."""

    def __init__(self, ngrams: list[NgramRecord], symbols: np.ndarray, outputs: Sequence[Outputs] = ()) -> None:
        self.ngrams, self.symbols, self._alive = ngrams, symbols, list[np.ndarray]()
        self.levels = np.zeros(sum(len(ngram.steps) for ngram in ngrams), _LEVEL)
        self.tables = np.zeros(len(ngrams), _TABLE)
        self.tables[list(_OUTPUTS)] = list(outputs) or (ABSENT, False, ABSENT, ABSENT)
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

    def address(self, array: np.ndarray | None, dtype: type) -> int:
        if array is None:
            return 0
        self._alive.append(np.ascontiguousarray(array, dtype))
        return int(self._alive[-1].ctypes.data)


EPSILON = 0.01  # what a level alone borrows from its whole table, which is all that it has in an unseen context

# The rows of `searches`, which has a column for each search.
_OWNER, _START, _SIZE, _WANTED, _GOING, _REACH = range(6)
_LOG_10 = np.log(10.0)


def look_up(layout: Layout, contexts: Contexts, scores: Scores) -> None:
    """Fill in each table's outputs, and from the first table `scores.words`."""
    _score(layout.tables, layout.levels, layout.symbols, *contexts, *scores)


def locate(layout: Layout, contexts: Contexts) -> np.ndarray:
    """(levels, contexts): which of each level's contexts each place has, or ABSENT."""
    size = len(contexts.places)
    paths, searches = np.empty((len(layout.levels), size), np.int64), np.empty((6, size), np.int64)
    for first, depth in layout.tables[["first_level", "depth"]].tolist():
        _walk(layout.levels[first : first + depth], *contexts, paths[first:], searches)
    return paths


def find_in_rows(starts: np.ndarray, ids: np.ndarray, rows: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each of `wanted` is among its row's rising `ids`, or ABSENT, which a row may be too.

    Row r has the ids from `starts[r]` to `starts[r + 1]`.
    """
    ids, places = np.ascontiguousarray(ids, np.int32), np.full(len(rows), ABSENT, np.int32)
    for block in blocks(len(rows), 1 << 14):
        owners = block.start + np.flatnonzero(rows[block] != ABSENT)
        searches = np.empty((6, len(owners)), np.int64)
        searches[_OWNER], searches[_START], searches[_WANTED] = owners, starts[rows[owners]], wanted[owners]
        searches[_SIZE] = starts[rows[owners] + 1] - searches[_START]
        found = _search(ids.ctypes.data, searches, len(owners))
        places[searches[_OWNER, :found]] = searches[_START, :found]
    return places


@inner_kernel
def _search(address: int, searches: np.ndarray, count: int) -> int:
    """Search for each of the first `count` wanted ids among the distinct, rising ones of its range.

    Returns how many were found. Their owners come first, in order, each with the id's place as its start.
    """
    ids = array_at(address, np.int32)
    going = 0
    for k in range(count):
        # An id cannot lie further into its range than its own value, and common words have low ids.
        searches[_SIZE, k] = min(searches[_SIZE, k], searches[_WANTED, k] + 1)
        searches[_GOING, going] = k
        going += searches[_SIZE, k] > 1
    while going:
        still = 0
        for place in range(going):
            k = np.uint64(searches[_GOING, place])  # type: ignore[assignment]
            start, half = searches[_START, k], searches[_SIZE, k] >> 1
            searches[_START, k] = start + (half & (ids[start + half] - searches[_WANTED, k] - 1) >> 63)
            searches[_SIZE, k] -= half
            searches[_GOING, still] = k
            still += searches[_SIZE, k] > 1
        going = still
    found = 0
    for k in range(count):
        if searches[_SIZE, k] > 0:
            start = searches[_START, k]
            searches[_OWNER, found], searches[_START, found] = searches[_OWNER, k], start
            found += ids[start] == searches[_WANTED, k]
    return found


@inner_kernel
def _walk(levels: np.ndarray, text: np.ndarray, places: np.ndarray, paths: np.ndarray, searches: np.ndarray) -> None:
    """Fill in the context that each of one table's levels has for each place."""
    count = len(places)
    for i in range(count):
        searches[_OWNER, i], searches[_REACH, i] = i, 1
    for length in range(len(levels)):
        level = levels[length]
        further = level.distance - (levels[length - 1].distance if length else 1)
        for k in range(count):
            i = searches[_OWNER, k]
            for _ in range(further):  # but never past the start of the sentence
                searches[_REACH, i] += text[places[i] - searches[_REACH, i], 0] > BOUNDARY
            symbol = searches[_WANTED, k] = text[places[i] - searches[_REACH, i], level.seen_as]
            if length:
                children, parent = array_at(levels[length - 1].children, np.uint32), searches[_START, k]
                searches[_START, k], searches[_SIZE, k] = children[parent], children[parent + 1] - children[parent]
            elif 0 <= symbol < level.contexts and array_at(level.symbols, np.int32)[symbol] == symbol:
                searches[_START, k], searches[_SIZE, k] = symbol, 1  # most first levels have every symbol
            else:
                searches[_START, k], searches[_SIZE, k] = 0, level.contexts
        count = _search(level.symbols, searches, count)
        for i in range(len(places)):
            paths[length, i] = ABSENT
        for k in range(count):
            paths[length, searches[_OWNER, k]] = searches[_START, k]


@kernel
def _score(
    tables: np.ndarray, levels: np.ndarray, symbols: np.ndarray, text: np.ndarray, places: np.ndarray,
    targets: np.ndarray, columns: np.ndarray, features: np.ndarray, words: np.ndarray,
) -> None:  # fmt: skip
    deepest, ngrams = 0, targets.size  # n-gram number n is target n % width in context n // width
    for table in tables:
        deepest = max(deepest, table.depth)
    paths, searches = np.empty((deepest, len(places)), np.int64), np.empty((6, max(ngrams, len(places))), np.int64)
    sums, terms, masses = np.empty((ngrams, 4)), np.empty((deepest, ngrams)), np.empty((deepest, ngrams))
    pairs = np.empty((2, ngrams), np.int64)
    for number, table in enumerate(tables):
        own = levels[table.first_level : table.first_level + table.depth]
        _walk(own, text, places, paths, searches)
        if table.feature != ABSENT:
            _describe(own, paths, features, table.feature)
        _sum_levels(table, own, symbols, targets, paths, searches, pairs, sums, terms, masses)
        _write(table, number == 0, targets, pairs, sums, terms, masses, columns, words)


@inlined
def _describe(levels: np.ndarray, paths: np.ndarray, features: np.ndarray, first: int) -> None:
    """How much each level leaves to the one below, and then how often each has seen its context."""
    for length, level in enumerate(levels):
        backoff, evidence = first + length, first + len(levels) + length
        for i, context in enumerate(paths[length]):
            features[i, backoff], features[i, evidence] = 1, 0
            if context != ABSENT:
                features[i, backoff] = array_at(level.backoffs, np.float32)[context]
                features[i, evidence] = array_at(level.evidence, np.float32)[context]
        for i in range(len(features)):
            features[i, backoff] = np.log(features[i, backoff])


@inlined
def _sum_levels(
    table: Any, levels: np.ndarray, symbols: np.ndarray, targets: np.ndarray, paths: np.ndarray, searches: np.ndarray,
    pairs: np.ndarray, sums: np.ndarray, terms: np.ndarray, masses: np.ndarray,
) -> None:  # fmt: skip
    """For each n-gram, fill in its place and target in `pairs`, and its `sums` as in `Scores.words` but for WHOLE.

    If each level is a column, also fill in its `terms` of that sum, and the `masses` of all that its context lists.
    """
    alive, count = searches[_REACH], 0  # the n-grams whose context the level before had
    for i in range(len(targets)):
        for word in targets[i]:
            pairs[0, count], pairs[1, count] = i, symbols[word, table.seen_as] if table.seen_as else word
            sums[count, ABOVE], sums[count, BACKOFF], sums[count, SEEN], alive[count] = 0, 1, 0, count
            count += 1
    for length, level in enumerate(levels):
        for n in range(len(sums) if table.by_level else 0):
            terms[length, n] = masses[length, n] = 0
        still = 0
        for n in alive[:count]:
            alive[still] = n
            still += paths[length, pairs[0, n]] != ABSENT
        count, wanted, starts = still, 0, array_at(level.starts, np.uint32)
        for n in alive[:count]:
            context = paths[length, pairs[0, n]]
            weight = _as_probability(array_at(level.backoffs, np.float32)[context], table.interpolated)
            sums[n, ABOVE] *= weight
            sums[n, BACKOFF] *= weight
            masses[length, n] = 1 - weight
            searches[_OWNER, wanted], searches[_WANTED, wanted] = n, pairs[1, n]
            searches[_START, wanted], searches[_SIZE, wanted] = starts[context], starts[context + 1] - starts[context]
            # Until the end, SEEN counts the levels that list the target. In an interpolated table, a context has seen
            # only what its shorter context has.
            wanted += (sums[n, SEEN] == length) | (not table.interpolated)
        for k in range(_search(level.targets, searches, wanted)):
            n = searches[_OWNER, k]
            value = _as_probability(array_at(level.values, np.float32)[searches[_START, k]], table.interpolated)
            if table.interpolated:
                terms[length, n] = value
                sums[n, ABOVE] += value
                sums[n, SEEN] += 1
            else:
                sums[n, ABOVE], sums[n, BACKOFF] = value, 0
                sums[n, SEEN] += length == 0


@inlined
def _as_probability(value: float, interpolated: bool) -> Any:
    return value if interpolated else np.exp(_LOG_10 * value)


@inlined
def _write(
    table: Any, is_first: bool, targets: np.ndarray, pairs: np.ndarray, sums: np.ndarray, terms: np.ndarray,
    masses: np.ndarray, columns: np.ndarray, words: np.ndarray,
) -> None:  # fmt: skip
    n = 0
    for i in range(len(targets)):
        for j, word in enumerate(targets[i]):
            emission = array_at(table.emissions, np.float64)[word] if table.emissions else 1.0
            whole = (sums[n, ABOVE] + sums[n, BACKOFF] * array_at(table.unigrams, np.float64)[pairs[1, n]]) * emission
            if is_first:
                words[i, j, WHOLE], words[i, j, ABOVE] = whole, sums[n, ABOVE]
                words[i, j, BACKOFF], words[i, j, SEEN] = sums[n, BACKOFF], min(sums[n, SEEN], 1)
            if table.column != ABSENT:
                columns[i, j, table.column] = whole
            if table.backoff_column != ABSENT:
                columns[i, j, table.backoff_column] = words[i, j, ABOVE] + words[i, j, BACKOFF] * whole
            for length in range(table.depth if table.by_level else 0):
                alone = (terms[length, n] * emission + EPSILON * whole) / (masses[length, n] + EPSILON)
                columns[i, j, table.column + 1 + length] = alone
            n += 1
