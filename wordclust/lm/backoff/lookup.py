"""Scoring with back-off tables: finding each table's contexts and entries, and adding them up by its formula."""

from typing import Any

import numpy as np

from wordclust.lm.backoff.index import context_seed, probe
from wordclust.lm.backoff.layout import SEARCH_ROWS, Layout, read_histories, search_contexts, search_rows
from wordclust.lm.query import ABOVE, BACKOFF, SEEN, WHOLE, Contexts, Scores
from wordclust.runtime.hashing import ABSENT, SEED, hash_step
from wordclust.runtime.jit import array_at, inlined, inner_kernel

EPSILON = 0.01  # what a level alone borrows from its whole table, which is all that it has in an unseen context

_LOG_10 = np.log(10.0)


def look_up(layout: Layout, slots: np.ndarray | None, contexts: Contexts, scores: Scores) -> None:
    """Fill in each table's outputs, and from the first table `scores.words`.

    `slots` are the index's. With none, the sorted arrays are searched, which gives the same numbers more slowly.
    """
    targets, rows = np.ascontiguousarray(scores.targets, np.int32), layout.depth + 1
    most = max(len(targets), targets.size)
    # The kernel allocates nothing, which makes it compile sooner. Each level has a row here, and one row is spare.
    room = np.empty((4 + rows, most), np.int32), np.empty((3, rows, most), np.float32), np.empty((2, most))
    # The slots and room for keys, or room for searches. numba compiles no branch that it can rule out by a None.
    ways: tuple[Any, ...]
    if slots is None:
        ways = (None, None, np.empty((SEARCH_ROWS + rows, most), np.int64))
    else:
        ways = (slots, np.empty(most, np.uint64), None)
    _score(layout.tables, layout.levels, layout.symbols, *contexts, targets, *scores[1:], *room, *ways)


@inner_kernel
def _score(
    tables: np.ndarray, levels: np.ndarray, symbols: np.ndarray, text: np.ndarray, positions: np.ndarray,
    targets: np.ndarray, columns: np.ndarray, features: np.ndarray, words: np.ndarray, numbers: np.ndarray,
    reals: np.ndarray, factors: np.ndarray, slots: np.ndarray | None, keys: np.ndarray, searches: np.ndarray | None,
) -> None:  # fmt: skip
    """N-gram number n is target n % width in context n // width, which is its owner."""
    size, ngrams, width = len(positions), targets.size, targets.shape[1]
    owners, wanted, going, depths = numbers[0, :ngrams], numbers[1, :ngrams], numbers[2], numbers[3, :size]
    histories = numbers[4:]
    backoffs, evidence, values = reals[0], reals[1], reals[2]  # (levels, contexts) twice, and (levels, n-grams)
    for i in range(size):
        for j in range(width):
            owners[i * width + j] = i
    for number in range(len(tables)):
        table = tables[number]
        own = levels[table.first_level : table.first_level + table.depth]
        read_histories(own, text, positions, histories)
        _read_targets(table, symbols, targets, wanted, factors)
        _clear(table, size, ngrams, backoffs, evidence, values)
        if slots is not None:
            _find_contexts(own, slots, histories, keys, going, depths, backoffs, evidence)
            _find_entries(own, table.interpolated, slots, histories, owners, wanted, keys, going, depths, reals)
        if searches is not None:
            _search(own, table.interpolated, histories, size, owners, wanted, searches, backoffs, evidence, values)
        if table.feature != ABSENT:
            _describe(table, backoffs, evidence, features)
        _add_up(table, number == 0, targets, factors, backoffs, values, columns, words)


@inlined
def _read_targets(
    table: Any, symbols: np.ndarray, targets: np.ndarray, wanted: np.ndarray, factors: np.ndarray
) -> None:
    """Fill in the symbol that the table predicts for each target, and as `factors` its emission and its unigram."""
    seen_as, words, has_emissions = np.uint64(table.seen_as), array_at(targets.ctypes.data, np.uint32), table.emissions
    unigrams, emissions = array_at(table.unigrams, np.float64), array_at(table.emissions, np.float64)
    for n in range(len(wanted)):
        wanted[n] = symbols[words[n], seen_as] if seen_as else words[n]
        factors[0, n], factors[1, n] = emissions[words[n]] if has_emissions else 1.0, unigrams[wanted[n]]


@inlined
def _clear(table: Any, size: int, ngrams: int, backoffs: np.ndarray, evidence: np.ndarray, values: np.ndarray) -> None:
    """As if nothing were found. A missing entry is NaN."""
    neutral = np.float32(table.interpolated)
    for length in range(table.depth):
        for i in range(size):
            backoffs[length, i], evidence[length, i] = neutral, 0
        for n in range(ngrams):
            values[length, n] = np.nan


@inlined
def _find_contexts(
    levels: np.ndarray, slots: np.ndarray, histories: np.ndarray, keys: np.ndarray, going: np.ndarray,
    depths: np.ndarray, backoffs: np.ndarray, evidence: np.ndarray,
) -> None:  # fmt: skip
    """Level by level, for the histories that are still `going`. `depths` tells how many levels have each."""
    found_evidence, found_backoffs, count = evidence[len(evidence) - 1], backoffs[len(backoffs) - 1], len(depths)
    seed = context_seed(levels[0]) if len(levels) else SEED
    for i in range(count):
        going[i], keys[i], depths[i] = i, seed, 0
    for length in range(len(levels)):
        symbols, own_backoffs, own_evidence = histories[length], backoffs[length], evidence[length]
        for k in range(count):
            keys[k] = hash_step(keys[k], symbols[np.uint32(going[k])])
        region = slots[levels[length].context_slots : levels[length].entry_slots]
        probe(region, keys, count, found_evidence, found_backoffs)
        # Move those that were found to the front, with no branch to guess wrong.
        still = np.uint64(0)
        for k in range(count):
            going[still], keys[still] = going[k], keys[k]
            found_evidence[still], found_backoffs[still] = found_evidence[k], found_backoffs[k]
            still += np.uint64(not np.isnan(found_backoffs[k]))
        count = np.int64(still)  # type: ignore[assignment]
        for k in range(count):
            i = np.uint32(going[k])  # type: ignore[assignment]
            own_backoffs[i], own_evidence[i], depths[i] = found_backoffs[k], found_evidence[k], length + 1


@inlined
def _find_entries(
    levels: np.ndarray, interpolated: bool, slots: np.ndarray, histories: np.ndarray, owners: np.ndarray,
    wanted: np.ndarray, keys: np.ndarray, going: np.ndarray, depths: np.ndarray, reals: np.ndarray,
) -> None:  # fmt: skip
    """Level by level too. In an interpolated table, a context has seen only what its shorter context has."""
    found, unused, count = reals[2, reals.shape[1] - 1], reals[0, reals.shape[1] - 1], len(wanted)
    for n in range(count):
        going[n], keys[n], found[n] = n, hash_step(SEED, wanted[n]), 0
    for length in range(len(levels)):
        # Of those that the level before had, keep the ones whose context this level has, and extend their keys.
        symbols, values, still = histories[length], reals[2, length], np.uint64(0)
        for k in range(count):
            owner = np.uint32(owners[np.uint32(going[k])])
            going[still], keys[still] = going[k], hash_step(keys[k], symbols[owner])
            still += np.uint64((depths[owner] > length) & ((not np.isnan(found[k])) | (not interpolated)))
        count = np.int64(still)  # type: ignore[assignment]
        probe(slots[levels[length].entry_slots : levels[length].end_of_slots], keys, count, found, unused)
        for k in range(count):
            values[np.uint32(going[k])] = found[k]


@inlined
def _search(
    levels: np.ndarray, interpolated: bool, histories: np.ndarray, size: int, owners: np.ndarray, wanted: np.ndarray,
    room: np.ndarray, backoffs: np.ndarray, evidence: np.ndarray, values: np.ndarray,
) -> None:  # fmt: skip
    """Contexts and entries from the sorted arrays."""
    searches, rows, paths = room[:SEARCH_ROWS], room[SEARCH_ROWS, : len(wanted)], room[SEARCH_ROWS + 1 :]
    search_contexts(levels, histories, size, paths, searches)
    for length in range(len(levels)):
        level, path = levels[length], paths[length, :size]
        for i in range(len(path)):
            if path[i] != ABSENT:
                backoffs[length, i] = array_at(level.backoffs, np.float32)[path[i]]
                evidence[length, i] = array_at(level.evidence, np.float32)[path[i]] if level.evidence else 0
        for n in range(len(rows)):
            rows[n] = ABSENT if length and interpolated and rows[n] == ABSENT else path[owners[n]]
        search_rows(level.starts, level.targets, rows, wanted, searches)
        for n in range(len(rows)):
            if rows[n] != ABSENT:
                values[length, n] = array_at(level.values, np.float32)[rows[n]]


@inlined
def _describe(table: Any, backoffs: np.ndarray, evidence: np.ndarray, features: np.ndarray) -> None:
    """How much each level leaves to the one below, and then how often each has seen its context."""
    first, depth = np.uint64(table.feature), np.uint64(table.depth)
    for i in range(len(features)):
        for length in range(depth):
            features[i, first + length], features[i, first + depth + length] = backoffs[length, i], evidence[length, i]


@inlined
def _add_up(
    table: Any, is_first: bool, targets: np.ndarray, factors: np.ndarray, backoffs: np.ndarray, values: np.ndarray,
    columns: np.ndarray, words: np.ndarray,
) -> None:  # fmt: skip
    # The table's fields are read once: the compiler must assume that any store could change them.
    depth, width, interpolated, by_level = table.depth, targets.shape[1], table.interpolated, table.by_level
    column, backoff_column = table.column, table.backoff_column
    for i in range(len(targets)):
        for j in range(width):
            n, above, backoff = np.uint64(i * width + j), 0.0, 1.0  # as in `Scores.words`
            if interpolated:
                for length in range(depth):
                    above = above * backoffs[length, i] + _or_0(values[length, n])
                    backoff *= backoffs[length, i]
            else:
                log10, listed = 0.0, False
                for length in range(depth):
                    log10 += backoffs[length, i]
                    if not np.isnan(values[length, n]):
                        log10, listed = values[length, n], True
                above, backoff = (np.exp(_LOG_10 * log10), 0.0) if listed else (0.0, np.exp(_LOG_10 * log10))
            emission, own, first = factors[0, n], columns[i, j], words[i, j]
            whole = (above + backoff * factors[1, n]) * emission
            if is_first:
                first[WHOLE], first[ABOVE], first[BACKOFF] = whole, above, backoff
                first[SEEN] = depth > 0 and not np.isnan(values[0, n])
            if column != ABSENT:
                own[np.uint64(column)] = whole
            if backoff_column != ABSENT:
                own[np.uint64(backoff_column)] = first[ABOVE] + first[BACKOFF] * whole
            for length in range(depth if by_level else 0):
                alone = _or_0(values[length, n]) * emission + EPSILON * whole
                own[np.uint64(column + 1 + length)] = alone / (1.0 + EPSILON - backoffs[length, i])


@inlined
def _or_0(value: np.float32) -> np.float32:
    """An interpolated entry's value, or 0 for NaN."""
    return value if value > np.float32(0) else np.float32(0)
