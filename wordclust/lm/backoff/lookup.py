"""Scoring with back-off tables: finding each table's contexts and entries, and adding them up by its formula."""

from typing import Any

import numpy as np

from wordclust.lm.backoff.index import context_seed, probe
from wordclust.lm.backoff.layout import SEARCH_ROWS, Layout, read_histories, search_contexts, search_rows
from wordclust.lm.backoff.layout import find_in_rows as find_in_rows
from wordclust.lm.backoff.layout import locate as locate
from wordclust.lm.query import ABOVE, BACKOFF, SEEN, WHOLE, Contexts, Scores
from wordclust.runtime.hashing import ABSENT, SEED, hash_step
from wordclust.runtime.jit import array_at, inlined, kernel

EPSILON = 0.01  # what a level alone borrows from its whole table, which is all that it has in an unseen context

_UNLISTED = -np.inf  # as the value of an entry
_LOG_10 = np.log(10.0)


def look_up(layout: Layout, slots: np.ndarray | None, contexts: Contexts, scores: Scores) -> None:
    """Fill in each table's outputs, and from the first table `scores.words`.

    `slots` are the index's. With none, the sorted arrays are searched, which gives the same numbers more slowly.
    """
    unindexed = True if slots is None else None  # numba compiles no branch that it can rule out by a None
    _score(layout.tables, layout.levels, layout.symbols, slots, unindexed, *contexts, *scores)


@kernel
def _score(
    tables: np.ndarray, levels: np.ndarray, symbols: np.ndarray, slots: np.ndarray | None, unindexed: bool | None,
    text: np.ndarray, positions: np.ndarray, targets: np.ndarray, columns: np.ndarray, features: np.ndarray,
    words: np.ndarray,
) -> None:  # fmt: skip
    deepest, size, width = 0, len(positions), targets.shape[1]
    for number in range(len(tables)):
        deepest = max(deepest, tables[number].depth)
    # N-gram number n is target n % width in context n // width, which is its owner.
    ngrams, most = size * width, size * max(width, 1)
    histories, wanted = np.empty((deepest, size), np.int32), np.empty(ngrams, np.int32)
    backoffs, evidence = np.empty((deepest, size), np.float32), np.empty((deepest, size), np.float32)
    values, owners = np.empty((deepest, ngrams), np.float32), np.empty(most + size, np.uint32)
    for i in range(size):
        owners[most + i] = i
        for j in range(width):
            owners[i * width + j] = i
    if slots is not None:
        keys, going, depths = np.empty(most, np.uint64), np.empty(most, np.uint32), np.empty(size, np.uint32)
    if unindexed is not None:
        paths, searches = np.empty((deepest, size), np.int64), np.empty((SEARCH_ROWS + 1, most), np.int64)

    for number in range(len(tables)):
        table = tables[number]
        own = levels[table.first_level : table.first_level + table.depth]
        read_histories(own, text, positions, histories)
        _clear(table, symbols, targets, wanted, backoffs, evidence, values)
        if slots is not None and table.depth:
            for i in range(size):
                keys[i], depths[i] = context_seed(own[0]), 0
            gaps = not table.interpolated  # in an interpolated table, a context has seen only what its shorter one has
            for turn in range(2):
                entries = turn == 1
                for n in range(ngrams if entries else 0):
                    keys[n] = hash_step(SEED, wanted[n])
                probe(
                    own, slots, entries, gaps, histories, owners[0 if entries else most :], depths,
                    keys[: ngrams if entries else size], going, values if entries else evidence, backoffs,
                )  # fmt: skip
        if unindexed is not None:
            _search(own, table.interpolated, histories, owners, wanted, paths, searches, backoffs, evidence, values)
        if table.feature != ABSENT:
            _describe(table, backoffs, evidence, features)
        _add_up(table, number == 0, targets, wanted, backoffs, values, columns, words)


@inlined
def _clear(
    table: Any, symbols: np.ndarray, targets: np.ndarray, wanted: np.ndarray, backoffs: np.ndarray,
    evidence: np.ndarray, values: np.ndarray,
) -> None:  # fmt: skip
    """Fill in the `wanted` symbol of each target, and the rest as if nothing were found."""
    for i in range(len(targets)):
        for j in range(targets.shape[1]):
            wanted[i * targets.shape[1] + j] = symbols[targets[i, j], table.seen_as] if table.seen_as else targets[i, j]
    for length in range(table.depth):
        for i in range(len(targets)):
            backoffs[length, i], evidence[length, i] = 1 if table.interpolated else 0, 0
        for n in range(len(wanted)):
            values[length, n] = _UNLISTED


@inlined
def _search(
    levels: np.ndarray, interpolated: bool, histories: np.ndarray, owners: np.ndarray, wanted: np.ndarray,
    paths: np.ndarray, searches: np.ndarray, backoffs: np.ndarray, evidence: np.ndarray, values: np.ndarray,
) -> None:  # fmt: skip
    """What `probe` finds, from the sorted arrays."""
    search_contexts(levels, histories, paths, searches)
    rows = searches[SEARCH_ROWS, : len(wanted)]
    for length in range(len(levels)):
        level, path = levels[length], paths[length]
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
            features[i, first + length] = np.log(backoffs[length, i])
            features[i, first + depth + length] = evidence[length, i]


@inlined
def _add_up(
    table: Any, is_first: bool, targets: np.ndarray, wanted: np.ndarray, backoffs: np.ndarray, values: np.ndarray,
    columns: np.ndarray, words: np.ndarray,
) -> None:  # fmt: skip
    depth, width, column = table.depth, targets.shape[1], table.column
    for i in range(len(targets)):
        for j in range(width):
            n, above, backoff = np.uint64(i * width + j), 0.0, 1.0  # as in `Scores.words`
            if table.interpolated:
                for length in range(depth):
                    above = above * backoffs[length, i] + max(values[length, n], np.float32(0))
                    backoff *= backoffs[length, i]
            else:
                log10, listed = 0.0, False
                for length in range(depth):
                    log10 += backoffs[length, i]
                    if values[length, n] != _UNLISTED:
                        log10, listed = values[length, n], True
                above, backoff = (np.exp(_LOG_10 * log10), 0.0) if listed else (0.0, np.exp(_LOG_10 * log10))
            emission = array_at(table.emissions, np.float64)[targets[i, j]] if table.emissions else 1.0
            whole = (above + backoff * array_at(table.unigrams, np.float64)[wanted[n]]) * emission
            if is_first:
                words[i, j, WHOLE], words[i, j, ABOVE], words[i, j, BACKOFF] = whole, above, backoff
                words[i, j, SEEN] = depth > 0 and values[0, n] != _UNLISTED
            if column != ABSENT:
                columns[i, j, np.uint64(column)] = whole
            if table.backoff_column != ABSENT:
                columns[i, j, np.uint64(table.backoff_column)] = words[i, j, ABOVE] + words[i, j, BACKOFF] * whole
            for length in range(depth if table.by_level else 0):
                alone = max(values[length, n], np.float32(0)) * emission + EPSILON * whole
                columns[i, j, np.uint64(column + 1 + length)] = alone / (1.0 - backoffs[length, i] + EPSILON)
