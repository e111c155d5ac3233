"""The n-grams that may be worth listing, found level by level.

Each n-gram of one level may be a context of the next. Its candidates are the words that some table lists there, and
those that the teacher adds. A level keeps only so many, so memory follows the file and not the tables.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wordclust.lm.backoff.lookup import ABSENT, find_in_rows
from wordclust.lm.backoff.table import row_starts
from wordclust.lm.distill.levels import LinkedLevel, new_level, unigram_level
from wordclust.lm.schema import BackoffTable
from wordclust.runtime.memory import release_mapped_pages
from wordclust.runtime.parallel import parallel_map
from wordclust.runtime.progress import progress
from wordclust.runtime.sorting import number_pairs, order_pairs
from wordclust.text.batch import BOUNDARY

_BLOCK = 1 << 16  # entries, roughly


class Source(NamedTuple):
    """A table whose n-grams are candidates."""

    table: BackoffTable
    ours: np.ndarray  # our id for each of its words, or ABSENT
    marginals: list[np.ndarray] | None = None  # how often each of its n-grams is expected, by level, if that is known


class Block(NamedTuple):
    """Some contexts of one length, with the entries that the sources have for them."""

    words: np.ndarray  # (contexts, length), oldest first
    frequencies: np.ndarray  # (contexts,) how often each is expected for each token, roughly
    shorter: np.ndarray  # (contexts,) in `below`
    in_sources: np.ndarray  # (sources, contexts): each source's number for the context, or ABSENT
    starts: np.ndarray  # (contexts + 1,) of the entries
    suffixes: np.ndarray  # (entries,) in `below`
    below: LinkedLevel


Teacher = Callable[[Block], tuple[np.ndarray, np.ndarray, np.ndarray]]
"""Gives the block's `starts` and `suffixes` with any entries that it adds, and the probability of each."""


class _Entries(NamedTuple):
    contexts: np.ndarray
    suffixes: np.ndarray
    values: np.ndarray
    frequencies: np.ndarray
    promise: np.ndarray  # a first estimate of what listing it gains

    def above(self, floor: float) -> "_Entries":
        kept = np.flatnonzero(self.promise > floor)
        return self if len(kept) == len(self.promise) else _Entries(*(array[kept] for array in self))


def grow(sources: list[Source], teacher: Teacher, unigrams: np.ndarray, order: int, most: int) -> list[LinkedLevel]:
    """Levels with the teacher's probabilities, and with at most `most` entries each."""
    levels, frequencies, floor = [unigram_level(unigrams)], unigrams.astype(np.float32), 0.0
    for source in sources:
        if source.marginals:
            frequencies = source.marginals[0]
    in_sources = np.zeros((len(sources), 1), np.int32)
    for length in range(1, order):
        symbols, shorter, prefixes = _contexts(levels)
        before, in_sources = in_sources, np.empty((len(sources), len(symbols)), np.int32)
        frequencies = frequencies[prefixes]

        def fill(part: slice) -> _Entries:
            for number, source in enumerate(sources):
                in_sources[number, part] = _find_contexts(source, length, before[number, shorter[part]], symbols[part])
            words = _spell(levels, symbols[part], shorter[part])
            entries = _entries(
                sources, teacher, levels[-1], words, frequencies[part], shorter[part], in_sources[:, part]
            )
            release_mapped_pages()
            return entries._replace(contexts=entries.contexts + np.int32(part.start))

        listed = sum(len(level.targets) for source in sources for level in source.table.levels[length - 1 : length])
        work = np.cumsum(listed * frequencies.astype(np.float64) + 4)
        edges = np.unique([0, *work.searchsorted(np.arange(0, work[-1:].sum(), _BLOCK)), len(symbols)]).tolist()
        parts = [slice(*pair) for pair in pairwise(edges)]
        found, floor = _most_promising(
            progress(parallel_map(fill, parts), f"{length + 1}-grams", len(parts)), most, floor
        )
        if not sum(len(entries.values) for entries in found):
            break
        contexts, suffixes, values, frequencies = (np.concatenate(arrays) for arrays in list(zip(*found))[:-1])
        del found
        starts = row_starts(contexts, len(symbols))
        used = np.flatnonzero(np.diff(starts))
        starts, targets, in_sources = (
            np.append(starts[used], starts[-1]),
            levels[-1].targets[suffixes],
            in_sources[:, used],
        )
        levels.append(new_level(symbols[used], shorter[used], prefixes[used], starts, targets, suffixes, values))
    return levels


def _contexts(levels: list[LinkedLevel]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The last level's n-grams as contexts, in order: the oldest word, the shorter context and the entry of each."""
    last = levels[-1]
    if len(levels) == 1:
        return last.targets, 0 * last.targets, last.targets
    as_context = np.full(len(levels[-2].targets), ABSENT, np.int32)
    as_context[last.prefixes] = np.arange(len(last.prefixes))
    shorter, symbols = as_context[last.suffixes], np.repeat(last.symbols, np.diff(last.starts))
    prefixes = np.flatnonzero((shorter != ABSENT) & (last.targets != BOUNDARY)).astype(np.int32)
    prefixes = prefixes[order_pairs(shorter[prefixes], symbols[prefixes])]
    return symbols[prefixes], shorter[prefixes], prefixes


def _spell(levels: list[LinkedLevel], symbols: np.ndarray, shorter: np.ndarray) -> np.ndarray:
    """(contexts, length): the words of contexts that are one longer than the last level's, oldest first."""
    columns = [symbols]
    for level in levels[:0:-1]:
        columns.append(level.symbols[shorter])
        shorter = level.shorter[shorter]
    return np.column_stack(columns)


def _find_contexts(source: Source, length: int, shorter: np.ndarray, symbols: np.ndarray) -> np.ndarray:
    levels = source.table.levels
    if length > len(levels):
        return np.full(len(symbols), ABSENT)
    theirs = np.full(max(source.ours.max(), symbols.max()) + 2, ABSENT, np.int32)
    theirs[source.ours] = np.arange(len(source.ours))
    children = levels[length - 2].children if length > 1 else np.array([0, len(levels[0].symbols)], np.uint32)
    wanted = theirs[symbols]
    return find_in_rows(children, levels[length - 1].symbols, np.where(wanted == ABSENT, ABSENT, shorter), wanted)


def _entries(
    sources: list[Source], teacher: Teacher, below: LinkedLevel, words: np.ndarray, frequencies: np.ndarray,
    shorter: np.ndarray, in_sources: np.ndarray,
) -> _Entries:  # fmt: skip
    """The candidates of some contexts."""
    pieces = [
        piece for source, own in zip(sources, in_sources, strict=True) for piece in _listed(source, words.shape[1], own)
    ]
    contexts, targets, known = (np.concatenate(arrays) for arrays in zip(*pieces, strict=True))
    suffixes = find_in_rows(
        below.starts, below.targets, np.where(targets == ABSENT, ABSENT, shorter[contexts]), targets
    )
    kept = np.flatnonzero(suffixes != ABSENT)
    contexts, suffixes, known = contexts[kept], suffixes[kept], known[kept]
    keys = contexts.astype(np.int64) << 32 | suffixes
    if (np.diff(keys) <= 0).any():
        contexts, suffixes, _ = number_pairs(contexts, suffixes)
    starts = row_starts(contexts, len(words))
    starts, suffixes, values = teacher(Block(words, frequencies, shorter, in_sources, starts, suffixes, below))

    contexts = np.repeat(np.arange(len(words), dtype=np.int32), np.diff(starts))
    values = values.astype(np.float32).clip(1e-30)
    expected = frequencies[contexts] * values
    if known.any():
        places = (contexts.astype(np.int64) << 32 | suffixes).searchsorted(keys[known > 0])
        expected[places] = np.maximum(known[known > 0], expected[places])
    promise = expected * (K("plus", 1.0) + np.abs(np.log(values / below.values[suffixes])))
    return _Entries(contexts, suffixes, values, expected, promise)


def _listed(source: Source, length: int, contexts: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The words that a source lists in some of its contexts: the context of each, its id, and its marginal or 0."""
    rows = np.flatnonzero(contexts != ABSENT).astype(np.int32)
    yield rows[:0], rows[:0], np.zeros(0, np.float32)
    firsts, stops = contexts[rows], contexts[rows] + 1
    for number, level in enumerate(source.table.levels[length - 1 :], length):
        starts = level.starts[firsts].astype(np.int64)
        sizes = level.starts[stops] - starts
        entries = np.arange(sizes.sum()) + np.repeat(starts - np.cumsum(sizes) + sizes, sizes)
        known = source.marginals[number][entries] if source.marginals else np.zeros(len(entries), np.float32)
        yield np.repeat(rows, sizes), source.ours[level.targets[entries]], known
        # A pruned ARPA file may list a word in a longer context and not in this one, which then needs it too.
        if source.table.interpolated or source.marginals or not len(level.children):
            break
        firsts, stops = level.children[firsts], level.children[stops]


def _most_promising(blocks: Iterable[_Entries], most: int, floor: float) -> tuple[list[_Entries], float]:
    """At most `most` of the entries whose promise is above `floor`, and the floor that leaves so few."""
    found: list[_Entries] = []
    size = 0
    for entries in blocks:
        found.append(entries.above(floor))
        size += len(found[-1].promise)
        if size > most:  # make some room, or every block would need this
            size = most * 7 // 8
            promise = np.concatenate([entries.promise for entries in found])
            promise.partition(len(promise) - size)
            floor = float(promise[-size])
            for number, earlier in enumerate(found):
                found[number] = earlier.above(floor)
    return found, floor
