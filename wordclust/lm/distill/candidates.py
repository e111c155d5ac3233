"""The n-grams that may be worth listing, found level by level.

Each n-gram of one level may be a context of the next. A teacher gives the probabilities p of the words that some table
lists there, and of any others that it thinks likely. In a context of frequency f, an entry's *estimated gain* is

    f · max(2 (√p - √(α p'))², _PREFIX_GAIN · p)

The first term is about the divergence from backing off to p', and needs no logarithm. The second stands for the longer
n-grams that would need this one. Only entries of some least gain become candidates, and only so many, so time and
memory follow the file that is asked for and not the tables.

An n-gram that is left out gets α p' where the teacher gave it p. Its *residual*, f · (p - α p'), is added to the count
of its suffix, so that a fit makes up for it there.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wordclust.lm.backoff.layout import find_in_rows
from wordclust.lm.backoff.table import row_starts
from wordclust.lm.distill.levels import LinkedLevel, count, fit, unigram_level
from wordclust.lm.schema import BackoffTable
from wordclust.runtime.hashing import ABSENT
from wordclust.runtime.jit import inlined, kernel
from wordclust.runtime.memory import release_freed_memory, release_mapped_pages
from wordclust.runtime.parallel import blocks, parallel_map
from wordclust.runtime.sorting import number_pairs, order_pairs
from wordclust.runtime.terminal import progress
from wordclust.text.batch import BOUNDARY

AMPLE = 1 << 22  # Any machine has the memory for so many candidates of one order.
_BLOCK = 1 << 16  # A block has about so many entries.
_TRIAL_STEP = 32  # One context in so many is tried first, to find the least gain that leaves few enough entries.
_PREFIX_GAIN = 0.7
_RESIDUAL_WEIGHT = 1.4  # It is over 1 because the contexts that text had also speak for those like them that it lacks.


class Source(NamedTuple):
    """A table whose n-grams are candidates."""

    table: BackoffTable
    ours: np.ndarray  # our id for each of its words, or ABSENT
    # A source may know its contexts' frequencies better than the chain rule does. This is given their length, their
    # numbers in the table, and the chain rule's figures. Such a source must list the suffix of each of its entries.
    frequencies: Callable[[int, np.ndarray, np.ndarray], np.ndarray] | None = None

    def find(self, length: int, shorter: np.ndarray, symbols: np.ndarray) -> np.ndarray:
        """The table's numbers for some contexts, from its numbers for their `shorter` ones and our ids of `symbols`."""
        levels = self.table.levels
        if length > len(levels) or not len(symbols):
            return np.full(len(symbols), ABSENT, np.int32)
        theirs = np.full(max(self.ours.max(), symbols.max()) + 2, ABSENT, np.int32)  # ABSENT selects the last one.
        theirs[self.ours] = np.arange(len(self.ours))
        children = levels[length - 2].children if length > 1 else np.array([0, len(levels[0].symbols)])
        wanted = theirs[symbols]
        found = np.where(wanted == ABSENT, np.int32(ABSENT), shorter)
        for part in blocks(len(found), _BLOCK):
            found[part] = find_in_rows(children, levels[length - 1].symbols, found[part], wanted[part])
            release_mapped_pages()
        return found

    def successors(self, length: int, contexts: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The words that the table lists in some of its `contexts`: which of those each is in, and our id for it."""
        rows = np.flatnonzero(contexts != ABSENT).astype(np.int32)
        firsts, stops = contexts[rows], contexts[rows] + 1
        for level in self.table.levels[length - 1 :]:
            starts = level.starts[firsts].astype(np.int64)
            sizes = level.starts[stops] - starts
            entries = np.arange(sizes.sum()) + np.repeat(starts - np.cumsum(sizes) + sizes, sizes)
            yield np.repeat(rows, sizes), self.ours[level.targets[entries]]
            # Another tool's ARPA file may list a word in a longer context only. Then this context needs it too.
            if self.table.interpolated or self.frequencies or not len(level.children):
                break
            firsts, stops = level.children[firsts], level.children[stops]


class Block(NamedTuple):
    """Some contexts of one length, in order, with the words that the sources list in them."""

    words: np.ndarray  # (contexts, length), oldest first
    frequencies: np.ndarray  # (contexts,) how often each is expected for each token, roughly
    shorter: np.ndarray  # (contexts,) in `below`
    in_source: np.ndarray  # (contexts,) the first source's number for each, or ABSENT
    starts: np.ndarray  # (contexts + 1,) of the entries
    suffixes: np.ndarray  # (entries,) in `below`
    below: LinkedLevel


class Taught(NamedTuple):
    """A teacher's answer: a block's entries, with any that the teacher adds."""

    starts: np.ndarray  # (contexts + 1,)
    suffixes: np.ndarray  # (entries,)
    values: np.ndarray  # (entries,) float32 probabilities


Teacher = Callable[[Block], Taught]


class Limits(NamedTuple):
    """Which n-grams become candidates. By default, all do."""

    min_gain: float = 0.0  # in nats for each token
    max_entries: int = 0  # of one level, roughly
    keeps_listed: bool = False  # whether an entry that a source lists is a candidate whatever its gain


class _Entries(NamedTuple):
    """The candidates of one block."""

    sizes: np.ndarray  # (contexts,) how many each has
    suffixes: np.ndarray
    values: np.ndarray
    frequencies: np.ndarray  # empty at the highest order, whose n-grams are no contexts
    gains: np.ndarray
    below: slice  # the entries of the level below that the block's n-grams can have as suffixes
    residuals: np.ndarray  # for each of those


def grow(
    sources: list[Source], teacher: Teacher, unigrams: np.ndarray, order: int, limits: Limits, unknown_rate: float
) -> list[LinkedLevel]:
    """Levels with the teacher's probabilities, and the counts that it expects."""
    levels, residuals = [unigram_level(unigrams)], []
    frequencies, in_sources = levels[0].values, np.zeros((len(sources), 1), np.int32)
    while len(levels) < order and sources:
        contexts = _Contexts(levels, sources, in_sources, frequencies, is_last=len(levels) + 1 == order)
        residuals.append(np.zeros(len(frequencies), np.float32))
        # Below the highest order, longer contexts speak for the other half.
        weight, found = _RESIDUAL_WEIGHT if contexts.is_last else _RESIDUAL_WEIGHT / 2, []
        for entries in contexts.entries(teacher, contexts.tightened(limits, teacher)):
            residuals[-1][entries.below] += weight * entries.residuals
            found.append((entries.sizes, entries.suffixes, entries.values, entries.frequencies))
        if not any(sizes.any() for sizes, *_ in found):
            break
        sizes, suffixes, values, frequencies = map(np.concatenate, zip(*found, strict=True))
        del found
        release_freed_memory()
        used = sizes > 0  # A context with no candidate is left out.
        starts, in_sources = starts_of(sizes[used]), contexts.in_sources[:, used]
        links = contexts.symbols[used], contexts.shorter[used], contexts.prefixes[used]
        del contexts, sizes
        levels.append(LinkedLevel(*links, starts, levels[-1].targets[suffixes], suffixes, values))
    del frequencies, in_sources

    # A table that is to lose only its rarest entries needs no more than rough counts.
    few_steps = len(levels) * (len(levels) - 1) // 2
    count(levels, unknown_rate, few_steps if limits.keeps_listed else None)
    if any(residual.any() for residual in residuals):
        for level in levels[: len(residuals)]:
            # A residual rests on rough frequencies, so it may not take away all of a count.
            np.maximum(level.counts + residuals.pop(0), level.counts / 5, out=level.counts)
        fit(levels, 2)
        count(levels, unknown_rate, 1 if limits.keeps_listed else few_steps)
    return levels


def starts_of(sizes: np.ndarray) -> np.ndarray:
    """Where rows of these sizes start when they stand end to end, and then where the last one ends."""
    return np.append(0, np.cumsum(sizes)).astype(np.uint32)


class _Contexts:
    """The n-grams of the last of `levels`, as the contexts of a new level.

    `symbols`, `shorter` and `prefixes` are a `LinkedLevel`'s. `in_sources` is (sources, contexts), and has each
    source's number for each context, or ABSENT.
    """

    def __init__(
        self, levels: list[LinkedLevel], sources: list[Source], in_sources: np.ndarray, frequencies: np.ndarray,
        is_last: bool,
    ) -> None:  # fmt: skip
        """The `in_sources` given are for the last level's contexts, and the `frequencies` for its entries."""
        self.levels, self.sources, self.is_last = levels, sources, is_last
        last, length = levels[-1], len(levels)
        symbols, shorter, prefixes = last.targets, np.zeros_like(last.targets), last.targets
        if length > 1:
            # Without its oldest word, an n-gram is its suffix, which must have become a context itself.
            as_context = np.full(len(levels[-2].targets), ABSENT, np.int32)
            as_context[last.prefixes] = np.arange(len(last.prefixes))
            symbols, shorter = np.repeat(last.symbols, np.diff(last.starts)), as_context[last.suffixes]
            prefixes = np.flatnonzero((shorter != ABSENT) & (last.targets != BOUNDARY)).astype(np.int32)
            prefixes = prefixes[order_pairs(shorter[prefixes], symbols[prefixes])]
            symbols, shorter = symbols[prefixes], shorter[prefixes]

        # A context that no source has is left out.
        pairs = zip(sources, in_sources, strict=True)
        found = np.array([source.find(length, numbers[shorter], symbols) for source, numbers in pairs])
        kept = np.flatnonzero((found != ABSENT).any(axis=0))
        prefixes, found = prefixes[kept], found[:, kept]
        self.frequencies = frequencies[prefixes]
        for source, numbers in zip(sources, found, strict=True):
            for part in blocks(len(numbers), AMPLE):
                if source.frequencies and len(rows := part.start + np.flatnonzero(numbers[part] != ABSENT)):
                    self.frequencies[rows] = source.frequencies(length, numbers[rows], self.frequencies[rows])
        self.symbols, self.shorter, self.prefixes, self.in_sources = symbols[kept], shorter[kept], prefixes, found

    def tightened(self, limits: Limits, teacher: Teacher) -> Limits:
        """The limits for this level, with a least gain that leaves no more entries than they allow."""
        if not limits.min_gain or limits.keeps_listed:
            return limits
        if len(self.levels) >= 3:  # N-grams of four words or more are a small part of a file that is much pruned.
            limits = limits._replace(max_entries=min(limits.max_entries, max(limits.max_entries // 2, AMPLE)))
        trial = [entries.gains for entries in self.entries(teacher, limits, _TRIAL_STEP)]
        gains = np.sort(np.concatenate([[limits.min_gain], *trial]))
        return limits._replace(min_gain=float(gains[max(len(gains) - limits.max_entries // _TRIAL_STEP, 0)]))

    def entries(self, teacher: Teacher, limits: Limits, step: int = 1) -> Iterator[_Entries]:
        """Block by block, the candidates of one in every `step` contexts."""
        chosen, length = np.arange(step // 2, len(self.symbols), step, dtype=np.int32), len(self.levels)
        listed = sum(
            len(level.targets) for source in self.sources for level in source.table.levels[length - 1 : length]
        )
        # Contexts have entries roughly in proportion to their frequencies, and blocks are cut to have equally many.
        # A block's cost in memory is the stretch of the mapped tables that it spans, so skipped contexts count too.
        work = step * np.cumsum((listed + limits.max_entries) * self.frequencies[chosen] + 4, dtype=np.float64)
        edges = np.unique([*work.searchsorted(np.arange(0, work[-1:].sum(), _BLOCK)), len(chosen)])
        del work
        parts = [chosen[start:stop] for start, stop in pairwise(edges)]
        found = parallel_map(lambda block: self._entries_of(block, teacher, limits), parts)
        yield from progress(found, f"{length + 1}-grams", len(parts))

    def _entries_of(self, chosen: np.ndarray, teacher: Teacher, limits: Limits) -> _Entries:
        below, shorter, frequencies = self.levels[-1], self.shorter[chosen], self.frequencies[chosen]
        contexts, listed = self._listed(chosen)
        starts = row_starts(contexts, len(chosen))
        block = Block(self._words(chosen), frequencies, shorter, self.in_sources[0, chosen], starts, listed, below)
        taught = teacher(block)
        release_mapped_pages()

        gains = np.zeros(len(taught.values), np.float32)
        if limits.keeps_listed:  # This is more than any least gain.
            gains[find_in_rows(taught.starts, taught.suffixes, contexts, listed)] = 1
        span = slice(int(below.starts[shorter[0]]), int(below.starts[shorter[-1] + 1]))
        prefix_gain, min_gain = np.float32(0 if self.is_last else _PREFIX_GAIN), np.float32(limits.min_gain)
        lower = below.values[span]
        sizes, kept, residuals = _select(taught, frequencies, lower, span.start, prefix_gain, min_gain, gains)
        values = taught.values[kept]
        expected = values[:0] if self.is_last else np.repeat(frequencies, sizes) * values
        return _Entries(sizes, taught.suffixes[kept], values, expected, gains[kept], span, residuals)

    def _words(self, chosen: np.ndarray) -> np.ndarray:
        """The words of some contexts, oldest first."""
        columns, shorter = [self.symbols[chosen]], self.shorter[chosen]
        for level in self.levels[:0:-1]:
            columns.append(level.symbols[shorter])
            shorter = level.shorter[shorter]
        return np.column_stack(columns)

    def _listed(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sources' entries whose suffix is listed, in order: the context and the suffix of each."""
        below, pieces = self.levels[-1], list[tuple[np.ndarray, np.ndarray]]()
        for source, numbers in zip(self.sources, self.in_sources[:, chosen], strict=True):
            pieces.extend(source.successors(len(self.levels), numbers))
        contexts, targets = map(np.concatenate, zip(*pieces, strict=True))
        shorter = np.where(targets == ABSENT, ABSENT, self.shorter[chosen][contexts])
        suffixes = find_in_rows(below.starts, below.targets, shorter, targets)
        kept = np.flatnonzero(suffixes != ABSENT)
        return number_pairs(contexts[kept], suffixes[kept])[:2]


@partial(kernel, fastmath={"reassoc", "nsz", "nnan"})
def _select(
    taught: Taught, frequencies: np.ndarray, lower: np.ndarray, first: int, prefix_gain: np.float32,
    min_gain: np.float32, all_gains: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:  # fmt: skip
    """Add each entry's estimated gain to `all_gains`, and keep those that reach `min_gain`.

    `lower` has the probabilities of the level below, from its entry `first` on. Returns how many entries each context
    keeps, which entries those are, and the residuals of the others for each of `lower`.
    Each step is a loop of its own over one context's entries, so that it compiles to vector instructions.
    """
    starts, suffixes, all_values = taught
    sizes, kept = np.empty(len(frequencies), np.int32), np.empty(len(suffixes), np.int32)
    residuals, spare = np.zeros(len(lower), np.float32), np.empty(len(lower), np.float32)
    size, zero, two = 0, np.float32(0), np.float32(2)
    for context, frequency in enumerate(frequencies):
        start, stop = np.int64(starts[context]), np.int64(starts[context + 1])
        values, links, gains = all_values[start:stop], suffixes[start:stop], all_gains[start:stop]
        below = spare[: stop - start]
        for k in range(len(values)):
            below[k] = lower[np.uint32(links[k] - first)]
        # The first guess at the back-off weight assumes that the words which are likelier than below will be listed.
        listed = listed_below = zero
        for k in range(len(values)):
            listed += values[k] if values[k] > below[k] else zero
            listed_below += below[k] if values[k] > below[k] else zero
        backoff = _backoff(listed, listed_below)
        for k in range(len(values)):
            divergence = two * (np.sqrt(values[k]) - np.sqrt(backoff * below[k])) ** 2
            gains[k] += frequency * max(divergence, prefix_gain * values[k])
        # The residuals take the back-off weight of the entries that really are kept.
        listed = listed_below = zero
        for k in range(len(values)):
            listed += values[k] if gains[k] >= min_gain else zero
            listed_below += below[k] if gains[k] >= min_gain else zero
        backoff, before = _backoff(listed, listed_below), size
        for k in range(len(values)):
            if gains[k] >= min_gain:
                kept[size] = start + k
                size += 1
            else:
                residuals[np.uint32(links[k] - first)] += frequency * (values[k] - backoff * below[k])
        sizes[context] = size - before
    return sizes, kept[:size], residuals


@inlined
def _backoff(listed: np.float32, listed_below: np.float32) -> np.float32:
    return np.float32(max(1 - float(listed), 1e-5) / max(1 - float(listed_below), 1e-5))
