"""The n-grams that may be worth listing, found level by level.

Each n-gram of one level may be a context of the next. A teacher gives the probabilities of the words that some table
lists there, and of any others that it thinks likely. Only the promising ones are kept, and only so many, so time and
memory follow the file that is asked for and not the tables.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wordclust.lm.backoff.layout import find_in_rows
from wordclust.lm.backoff.table import row_starts
from wordclust.lm.distill.levels import LinkedLevel, count, fit, new_level, unigram_level
from wordclust.lm.schema import BackoffTable
from wordclust.runtime.hashing import ABSENT
from wordclust.runtime.jit import inlined, kernel
from wordclust.runtime.memory import release_mapped_pages
from wordclust.runtime.parallel import blocks, parallel_map
from wordclust.runtime.sorting import number_pairs, order_pairs
from wordclust.runtime.terminal import progress
from wordclust.text.batch import BOUNDARY

AMPLE = 1 << 22  # candidates of one order, which any machine has room for
_BLOCK = 1 << 16  # entries, roughly
_TRIAL = 32  # one context in so many is tried first, to find the promise that leaves few enough entries
_FOR_LONGER = 0.7  # of its frequency, what an n-gram promises as the prefix or suffix of longer ones
_SURPLUS_WEIGHT = 1.4  # the contexts that text had also speak for those like them that it lacks


class Source(NamedTuple):
    """A table whose n-grams are candidates."""

    table: BackoffTable
    ours: np.ndarray  # our id for each of its words, or ABSENT
    # If it knows better than the chain rule: the frequencies of some contexts, from their length, numbers and those
    frequencies: Callable[[int, np.ndarray, np.ndarray], np.ndarray] | None = None


class Block(NamedTuple):
    """Some contexts of one length, in order, with the words that the sources list in them."""

    words: np.ndarray  # (contexts, length), oldest first
    frequencies: np.ndarray  # (contexts,) how often each is expected for each token, roughly
    shorter: np.ndarray  # (contexts,) in `below`
    in_source: np.ndarray  # (contexts,) the first source's number for each, or ABSENT
    starts: np.ndarray  # (contexts + 1,) of the entries
    suffixes: np.ndarray  # (entries,) in `below`
    below: LinkedLevel


Teacher = Callable[[Block], tuple[np.ndarray, np.ndarray, np.ndarray]]
"""Gives a block's `starts` and `suffixes` with any entries that it adds, and the float32 probability of each."""


class Limits(NamedTuple):
    least: float  # the promise that an entry needs, in nats for each token
    most: int  # entries of one level, roughly


class _Entries(NamedTuple):
    sizes: np.ndarray  # (contexts,)
    suffixes: np.ndarray
    values: np.ndarray
    frequencies: np.ndarray
    promise: np.ndarray
    first: int  # the entry of the level below at which `surplus` starts
    surplus: np.ndarray  # how much more often the entries that were left out have each word than backing off says


def grow(
    sources: list[Source], teacher: Teacher, unigrams: np.ndarray, order: int, limits: Limits, unknown_rate: float
) -> list[LinkedLevel]:
    """Levels with the teacher's probabilities, and the counts that it expects."""
    levels, surpluses = [unigram_level(unigrams)], []
    frequencies, in_sources = levels[0].values, np.zeros((len(sources), 1), np.int32)
    while len(levels) < order and sources:
        contexts = _Contexts.after(levels, sources, in_sources, frequencies, is_last=len(levels) + 1 == order)
        # N-grams of four words or more make up a small part of any file that has to be chosen from so many.
        most = limits.most if len(levels) < 3 else min(limits.most, max(limits.most // 2, AMPLE))
        least = _enough_promise(contexts, teacher, limits.least, most) if limits.least else 0.0
        surplus, found = np.zeros(len(frequencies), np.float32), []
        weight = _SURPLUS_WEIGHT if contexts.is_last else _SURPLUS_WEIGHT / 2  # longer contexts take the other half
        for entries in contexts.entries(teacher, least, most):
            surplus[entries.first : entries.first + len(entries.surplus)] += weight * entries.surplus
            found.append(entries[:4])
        surpluses.append(surplus)
        if not any(len(entries[1]) for entries in found):
            break
        sizes, suffixes, values, frequencies = map(np.concatenate, zip(*found, strict=True))
        used = np.flatnonzero(sizes)
        starts, in_sources = np.append(0, np.cumsum(sizes[used])).astype(np.uint32), contexts.in_sources[:, used]
        links = contexts.symbols[used], contexts.shorter[used], contexts.prefixes[used]
        del found, contexts
        levels.append(new_level(*links, starts, levels[-1].targets[suffixes], suffixes, values))

    count(levels, unknown_rate)
    if any(surplus.any() for surplus in surpluses):
        for level, surplus in zip(levels, surpluses, strict=False):
            # The surplus rests on rough frequencies, so it may not take away all of a count.
            np.maximum(level.counts + surplus, level.counts / 5, out=level.counts)
        fit(levels, 2)
        count(levels, unknown_rate, len(levels) * (len(levels) - 1) // 2)
    return levels


@dataclass
class _Contexts:
    """The n-grams of the last of `levels`, as the contexts of a new level."""

    levels: list[LinkedLevel]
    sources: list[Source]
    symbols: np.ndarray
    shorter: np.ndarray
    prefixes: np.ndarray
    frequencies: np.ndarray
    in_sources: np.ndarray  # (sources, contexts): each source's number for each, or ABSENT
    is_last: bool

    @classmethod
    def after(
        cls, levels: list[LinkedLevel], sources: list[Source], in_sources: np.ndarray, frequencies: np.ndarray,
        is_last: bool,
    ) -> "_Contexts":  # fmt: skip
        """`in_sources` is for the last level's contexts, and `frequencies` for its entries."""
        last = levels[-1]
        symbols, shorter, prefixes = last.targets, 0 * last.targets, last.targets
        if len(levels) > 1:
            # Without its oldest word, an n-gram is its suffix, which must have become a context itself.
            as_context = np.full(len(levels[-2].targets), ABSENT, np.int32)
            as_context[last.prefixes] = np.arange(len(last.prefixes))
            symbols, shorter = np.repeat(last.symbols, np.diff(last.starts)), as_context[last.suffixes]
            prefixes = np.flatnonzero((shorter != ABSENT) & (last.targets != BOUNDARY)).astype(np.int32)
            prefixes = prefixes[order_pairs(shorter[prefixes], symbols[prefixes])]
            symbols, shorter = symbols[prefixes], shorter[prefixes]
        found = np.array(
            [_find(source, len(levels), own[shorter], symbols) for source, own in zip(sources, in_sources, strict=True)]
        )
        kept = np.flatnonzero((found != ABSENT).any(axis=0))
        prefixes, found = prefixes[kept], found[:, kept]
        frequencies = frequencies[prefixes]
        for source, own in zip(sources, found, strict=True):
            for part in blocks(len(own), AMPLE):
                if source.frequencies and len(rows := part.start + np.flatnonzero(own[part] != ABSENT)):
                    frequencies[rows] = source.frequencies(len(levels), own[rows], frequencies[rows])
        return cls(levels, sources, symbols[kept], shorter[kept], prefixes, frequencies, found, is_last)

    def entries(self, teacher: Teacher, least: float, most: int, step: int = 1) -> Iterator[_Entries]:
        """Block by block, the entries with the `least` promise, in one of every `step` contexts."""
        chosen, length = np.arange(step // 2, len(self.symbols), step), len(self.levels)
        listed = sum(
            len(level.targets) for source in self.sources for level in source.table.levels[length - 1 : length]
        )
        # A block's cost in memory is the stretch of the mapped tables that it spans, so skipped contexts count too.
        work = step * np.cumsum((listed + most) * self.frequencies[chosen].astype(np.float64) + 4)
        edges = np.unique([*work.searchsorted(np.arange(0, work[-1:].sum(), _BLOCK)), len(chosen)])
        parts = [chosen[start:stop] for start, stop in pairwise(edges)]
        found = parallel_map(lambda block: self._entries_of(block, teacher, least), parts)
        yield from progress(found, f"{length + 1}-grams", len(parts))

    def _entries_of(self, chosen: np.ndarray, teacher: Teacher, least: float) -> _Entries:
        below, shorter, frequencies = self.levels[-1], self.shorter[chosen], self.frequencies[chosen]
        contexts, suffixes = self._listed(chosen)
        starts = row_starts(contexts, len(chosen))
        block = Block(self._words(chosen), frequencies, shorter, self.in_sources[0, chosen], starts, suffixes, below)
        starts, offered, values = teacher(block)
        release_mapped_pages()

        first, sizes = int(below.starts[shorter[0]]), np.empty(len(chosen), np.int32)
        surplus = np.zeros(below.starts[shorter[-1] + 1] - first, np.float32)
        kept, promise = np.empty(len(values), np.int32), np.empty(len(values), np.float32)
        for_longer = np.float32(0 if self.is_last else _FOR_LONGER)
        size = _select(
            starts.astype(np.int64), offered, values, below.values, frequencies, for_longer, np.float32(least),
            sizes, kept, promise, first, surplus,
        )  # fmt: skip
        offered, values = offered[kept[:size]], values[kept[:size]]
        expected = np.repeat(frequencies, sizes) * values
        return _Entries(sizes, offered, values, expected, promise[kept[:size]], first, surplus)

    def _words(self, chosen: np.ndarray) -> np.ndarray:
        columns, shorter = [self.symbols[chosen]], self.shorter[chosen]
        for level in self.levels[:0:-1]:
            columns.append(level.symbols[shorter])
            shorter = level.shorter[shorter]
        return np.column_stack(columns)

    def _listed(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sources' entries whose suffix is listed, in order: the context and the suffix of each."""
        below, own = self.levels[-1], zip(self.sources, self.in_sources[:, chosen], strict=True)
        pieces = [piece for source, contexts in own for piece in _successors(source, len(self.levels), contexts)]
        pieces.append((np.zeros(0, np.int32), np.zeros(0, np.int32)))
        contexts, targets = map(np.concatenate, zip(*pieces, strict=True))
        shorter = np.where(targets == ABSENT, ABSENT, self.shorter[chosen][contexts])
        suffixes = find_in_rows(below.starts, below.targets, shorter, targets)
        kept = np.flatnonzero(suffixes != ABSENT)
        return number_pairs(contexts[kept], suffixes[kept])[:2]


def training_frequencies(table: BackoffTable, length: int, contexts: np.ndarray, chained: np.ndarray) -> np.ndarray:
    """A `Source`'s frequencies for an interpolated table, from how often its text had each context.

    The chain rule will not do: to Kneser-Ney's lower orders, a phrase that is always repeated whole looks rare. But a
    context of the highest order leaves about one count for each of its words, so its back-off weight tells its count.
    """
    # The contexts of the highest order that end in one context stand together, between two places.
    places, top = np.column_stack([contexts, contexts + 1]).reshape(-1).astype(np.uint32), table.levels[-1]
    order = np.argsort(places, kind="stable")
    places = places[order]
    for level in table.levels[length - 1 : -1]:
        for part in blocks(len(places), _BLOCK):
            places[part] = level.children[places[part]]
            release_mapped_pages()
    before, total = np.zeros(len(places)), 0.0
    for part in blocks(len(top.backoffs), 16 * _BLOCK):
        running = total + np.cumsum(np.diff(top.starts[part.start : part.stop + 1]) / top.backoffs[part].clip(1e-9))
        own = slice(*places.searchsorted(np.array([part.start, part.stop], np.uint32), "right"))
        before[order[own]], total = running[places[own] - (part.start + 1)], running[-1]
        release_mapped_pages()
    # What the text had once will seldom come again.
    return np.asarray(np.maximum(chained, (before[1::2] - before[::2] - 1) / max(total, 1)))


def _enough_promise(contexts: _Contexts, teacher: Teacher, least: float, most: int) -> float:
    """`least`, or more if that would leave over `most` entries."""
    promise = np.concatenate(
        [[least], *(entries.promise for entries in contexts.entries(teacher, least, most, _TRIAL))]
    )
    return float(np.sort(promise)[max(len(promise) - most // _TRIAL, 0)])


def _find(source: Source, length: int, shorter: np.ndarray, symbols: np.ndarray) -> np.ndarray:
    """The source's numbers for some contexts, from its numbers for their `shorter` ones and our ids of `symbols`."""
    levels = source.table.levels
    if length > len(levels) or not len(symbols):
        return np.full(len(symbols), ABSENT, np.int32)
    theirs = np.full(max(source.ours.max(), symbols.max()) + 2, ABSENT, np.int32)  # ABSENT selects the last
    theirs[source.ours] = np.arange(len(source.ours))
    children = levels[length - 2].children if length > 1 else np.array([0, len(levels[0].symbols)])
    found, wanted = np.where(theirs[symbols] == ABSENT, np.int32(ABSENT), shorter), theirs[symbols]
    for part in blocks(len(found), _BLOCK):
        found[part] = find_in_rows(children, levels[length - 1].symbols, found[part], wanted[part])
        release_mapped_pages()
    return found


def _successors(source: Source, length: int, contexts: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
    """The words that a source lists in some of its contexts: the row of each, and our id."""
    rows = np.flatnonzero(contexts != ABSENT).astype(np.int32)
    firsts, stops = contexts[rows], contexts[rows] + 1
    for level in source.table.levels[length - 1 :]:
        starts = level.starts[firsts].astype(np.int64)
        sizes = level.starts[stops] - starts
        entries = np.arange(sizes.sum()) + np.repeat(starts - np.cumsum(sizes) + sizes, sizes)
        yield np.repeat(rows, sizes), source.ours[level.targets[entries]]
        # Another tool's ARPA file may list a word in a longer context only. Then this context needs it too.
        if source.table.interpolated or source.frequencies or not len(level.children):
            break
        firsts, stops = level.children[firsts], level.children[stops]


@partial(kernel, fastmath={"reassoc", "nsz", "nnan"})
def _select(
    starts: np.ndarray, suffixes: np.ndarray, values: np.ndarray, lower: np.ndarray, frequencies: np.ndarray,
    for_longer: np.float32, least: np.float32, sizes: np.ndarray, kept: np.ndarray, promises: np.ndarray, first: int,
    surplus: np.ndarray,
) -> int:  # fmt: skip
    """List the entries with the `least` promise in `kept`, and return how many. The others add to the `surplus`.

    An entry promises its own gain, or `for_longer` times its frequency, since longer n-grams may need it.
    """
    size, zero, two, spare = 0, np.float32(0), np.float32(2), np.empty(len(surplus), np.float32)
    for context, frequency in enumerate(frequencies):
        start, stop = starts[context], starts[context + 1]
        own, links, below = values[start:stop], suffixes[start:stop], spare[: stop - start]
        promise = promises[start:stop]
        for k in range(len(own)):
            below[k] = lower[np.uint32(links[k])]
        # A first guess at the back-off weight: that the words which are likelier than below will be listed.
        listed = hidden = zero
        for k in range(len(own)):
            listed += own[k] if own[k] > below[k] else zero
            hidden += below[k] if own[k] > below[k] else zero
        backoff = _backoff(listed, hidden)
        for k in range(len(own)):
            # Hellinger's distance is near enough to the divergence, and needs no logarithm.
            gain = two * (np.sqrt(own[k]) - np.sqrt(backoff * below[k])) ** 2
            promise[k] = frequency * max(gain, for_longer * own[k])
        listed = hidden = zero
        for k in range(len(own)):
            listed += own[k] if promise[k] >= least else zero
            hidden += below[k] if promise[k] >= least else zero
        backoff, before = _backoff(listed, hidden), size
        for k in range(len(own)):
            if promise[k] >= least:
                kept[size] = start + k
                size += 1
            else:
                surplus[np.uint32(links[k] - first)] += frequency * (own[k] - backoff * below[k])
        sizes[context] = size - before
    return size


@inlined
def _backoff(listed: np.float32, hidden: np.float32) -> np.float32:
    return np.float32(max(1 - float(listed), 1e-5) / max(1 - float(hidden), 1e-5))
