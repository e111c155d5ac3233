"""A back-off table while it is grown, fitted and pruned, with the counts that it expects in its own text.

With h' for the context h less its oldest word, the table is

    P(w | h) = p(h, w) if h lists w, and otherwise α(h) · P(w | h')

A token starts at the longest listed context of its history, and backs off until its word is listed. If a share s(h) of
the tokens start at h, then for each token of text

    m(h)    = s(h) + Σ m(g) α(g)    over the contexts g with g' = h     the *context mass* of h
    m(h, w) = m(h) - Σ m(g) α(g)    over those of them that list w      the *entry mass* of w in h
    c(h, w) = m(h, w) · p(h, w)                                         the expected count of that entry

`count` goes from probabilities to counts, and `fit` back again, by p = c / m. In between, `keep_entries` hands the
counts of dropped entries to their suffixes. Kneser-Ney's continuation counts approximate the same thing.

`levels[n]` has the contexts of n words. The entry "a b c" has the *prefix* "a b" and the *suffix* "b c", which are both
entries of the level below. Kernels cast indices to uint32, which spares numba its test for negative ones.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from wordclust.lm.backoff.table import row_starts
from wordclust.lm.schema import BackoffTable, Level
from wordclust.runtime.jit import inner_kernel

_PRIOR_MASS = 1e-4  # An entry with less than this share of its context's mass keeps the probability that it had.
_MIN_UNLISTED = 1e-7  # A context leaves this much for the words it lacks, since an ARPA file could not show less.
_MAX_BACKOFF = 100  # A higher weight would magnify the rounding of the file's numbers.


@dataclass
class LinkedLevel:
    """The rows of a `schema.Level`, with links into the level below, and with probabilities in place of logarithms.

    A fit passes over the table dozens of times, and the links save it a search for each entry. An n-gram is listed only
    if its prefix and its suffix are. KenLM demands the one, and the formulas above rely on the other.
    """

    symbols: np.ndarray  # (contexts,) the oldest word of h
    shorter: np.ndarray  # (contexts,) h', among the contexts below
    prefixes: np.ndarray  # (contexts,) the entry below that spells h
    starts: np.ndarray  # (contexts + 1,) where each context's entries start
    targets: np.ndarray  # (entries,) w, rising within a context
    suffixes: np.ndarray  # (entries,) the entry of w in h'
    values: np.ndarray  # (entries,) p(h, w)

    def __post_init__(self) -> None:
        """`count` fills in these four."""
        self.backoffs = np.zeros(len(self.symbols), np.float32)  # α(h)
        self.occupancy = np.zeros(len(self.symbols), np.float32)  # s(h)
        self.backoff_counts = np.zeros(len(self.symbols), np.float32)  # of tokens that come to h and are not listed
        self.counts = np.zeros(len(self.targets), np.float32)  # c(h, w)

    def contexts(self) -> np.ndarray:
        """Each entry's context."""
        return np.repeat(np.arange(len(self.symbols), dtype=np.int32), np.diff(self.starts))


def unigram_level(probabilities: np.ndarray) -> LinkedLevel:
    """The empty context, which lists every word. Its links lead nowhere."""
    zero, words = np.zeros(1, np.int32), np.arange(len(probabilities), dtype=np.int32)
    starts = np.array([0, len(words)], np.uint32)
    level = LinkedLevel(zero, zero, zero, starts, words, np.zeros_like(words), probabilities.astype(np.float32))
    level.occupancy[0] = 1
    return level


def keep_entries(levels: list[LinkedLevel], kept: list[np.ndarray]) -> None:
    """Drop the entries that the masks in `kept` leave out, and the contexts that are then empty."""
    # From the top down, a dropped entry's count goes to its suffix, and an empty context's tokens to the shorter one.
    for below, level, mask in reversed(list(zip(levels, levels[1:], kept[1:], strict=False))):
        dropped = np.flatnonzero(~mask)
        np.add.at(below.counts, level.suffixes[dropped], level.counts[dropped])
        np.add.at(level.backoff_counts, level.contexts()[dropped], level.counts[dropped])
        kept_before = np.append(np.uint32(0), np.cumsum(mask, dtype=np.uint32))
        level.starts = kept_before[level.starts]
        empty = np.flatnonzero(np.diff(level.starts) == 0)
        np.add.at(below.occupancy, level.shorter[empty], level.occupancy[empty])

    # From the bottom up, the arrays are compacted, and the links follow the new numbers of the level below.
    entry_numbers, context_numbers = levels[0].targets, np.zeros(1, np.int32)
    for level, mask in zip(levels[1:], kept[1:], strict=True):
        level.targets, level.values, level.counts = level.targets[mask], level.values[mask], level.counts[mask]
        level.suffixes = entry_numbers[level.suffixes[mask]]
        used = np.diff(level.starts) > 0
        level.starts = level.starts[np.append(used, True)]
        level.symbols, level.backoffs = level.symbols[used], level.backoffs[used]
        level.occupancy, level.backoff_counts = level.occupancy[used], level.backoff_counts[used]
        level.shorter, level.prefixes = context_numbers[level.shorter[used]], entry_numbers[level.prefixes[used]]
        entry_numbers, context_numbers = np.cumsum(mask, dtype=np.int32) - 1, np.cumsum(used, dtype=np.int32) - 1


def restrict(levels: list[LinkedLevel], words: np.ndarray) -> None:
    """Keep only the `words` of a mask, numbered anew, and share out the others' probability in each context."""
    # An n-gram stays if its prefix and its suffix do. A context's total is that of the words that stay.
    kept, totals = [words], [np.array([levels[0].values[words].sum(dtype=np.float64)])]
    for below, level in pairwise(levels):
        contexts = level.contexts()
        kept.append(kept[-1][level.suffixes] & kept[-1][level.prefixes][contexts])
        listed = np.bincount(contexts, level.values * words[level.targets])
        listed_below = np.bincount(contexts, below.values[level.suffixes] * words[level.targets])
        totals.append(listed + level.backoffs * (totals[-1][level.shorter] - listed_below).clip(0))
    for level, total in zip(levels, totals, strict=True):
        level.values /= total.clip(1e-30)[level.contexts()]
    keep_entries(levels, kept)

    # The words get their new numbers, and `count` will start afresh from the empty context.
    new_ids = np.cumsum(words, dtype=np.int32) - 1
    levels[0] = unigram_level(levels[0].values[words])
    for level in levels[1:]:
        level.occupancy[:] = 0
        level.symbols, level.targets = new_ids[level.symbols], new_ids[level.targets]
    if len(levels) > 1:  # A word's unigram has the word's own number.
        levels[1].prefixes, levels[1].suffixes = levels[1].symbols, levels[1].targets


def as_table(levels: list[LinkedLevel]) -> BackoffTable:
    """The table in the form of an ARPA file, without the highest orders if they have no entries."""
    plain: list[Level] = []
    for level in levels[1:]:
        if not len(level.targets):
            break
        if plain:
            plain[-1].children = row_starts(level.shorter, len(plain[-1].symbols))
        backoffs, values = np.log10(level.backoffs), np.log10(level.values)
        plain.append(Level(level.symbols, np.zeros(0, np.uint32), backoffs, level.starts, level.targets, values))
    return BackoffTable(levels[0].values.astype(np.float64), plain, interpolated=False)


def normalize(levels: list[LinkedLevel]) -> None:
    """Set the back-off weights, so that every context sums to 1."""
    levels[0].values /= levels[0].values.sum(dtype=np.float64)
    for below, level in pairwise(levels):
        _normalize(level.starts, level.suffixes, below.values, level.values, level.backoffs)


def count(levels: list[LinkedLevel], unknown_rate: float, steps: int | None = None) -> None:
    """Fill in the counts that the table expects in its own text.

    No text is drawn: s(h) is the stationary distribution of a Markov chain, which `steps` of power iteration approach.
    Real text has unknown words, after which no context is left. They also make the chain forget how it started.
    Long phrases fill up slowly, so by default higher orders take more steps: 9 at order 3, and 35 at order 5.
    """
    normalize(levels)
    known_rate = np.float32(1 - unknown_rate)
    for steps_left in reversed(range(steps or len(levels) * (2 * len(levels) - 3))):
        # The last steps go halfway, since whole ones go round in circles where all lines are equally long.
        rate = np.float32(0.5 if steps_left < 2 else 1)
        count_once(levels)
        # The next token starts at the longest context that this token's n-gram ends in. So an entry that spells a
        # context gives its count to that, and any other entry passes it on to its suffix.
        for length in reversed(range(len(levels))):
            level = levels[length]
            if length + 1 < len(levels):
                above = levels[length + 1]
                above.occupancy += rate * (known_rate * level.counts[above.prefixes] - above.occupancy)
                level.counts[above.prefixes] = 0
            if length:
                np.add.at(levels[length - 1].counts, level.suffixes, level.counts)
        levels[0].occupancy += rate * (levels[0].counts.sum() + unknown_rate - levels[0].occupancy)
    count_once(levels)


def count_once(levels: list[LinkedLevel]) -> None:
    """Work out the counts for the occupancies as they are."""
    for length, context_mass, entry_mass in _masses(levels):
        level = levels[length]
        np.multiply(entry_mass, level.values, out=level.counts)
        _count_backoffs(level.starts, level.values, context_mass, level.backoff_counts)


def frequencies(levels: list[LinkedLevel]) -> list[np.ndarray]:
    """How often each n-gram is expected, whichever entry it is read from."""
    totals = [level.counts.copy() for level in levels]
    for length in range(len(levels) - 1, 0, -1):
        np.add.at(totals[length - 1], levels[length].suffixes, totals[length])
    return totals


def fit(levels: list[LinkedLevel], sweeps: int) -> list[np.ndarray]:
    """Refit the probabilities to the counts, and return each entry's mass.

    A mass depends on the back-off weights above it, and those on the probabilities below, so they are refined in turn.
    """
    masses: list[np.ndarray] = []
    for _ in range(sweeps):
        masses.clear()
        for length, context_mass, entry_mass in _masses(levels):
            level = levels[length]
            _refit(level.starts, level.counts, level.backoff_counts, context_mass, entry_mass, level.values)
            if length:
                _normalize(level.starts, level.suffixes, levels[length - 1].values, level.values, level.backoffs)
            masses.insert(0, entry_mass)
        normalize(levels)
    return masses


def _masses(levels: list[LinkedLevel]) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """From the highest level down: the length of its contexts, each m(h), and each m(h, w).

    The caller may change a level before the next one is worked out from it.
    """
    for length in reversed(range(len(levels))):
        level = levels[length]
        context_mass, entry_mass = level.occupancy.astype(np.float64), np.empty(len(level.targets), np.float32)
        if length + 1 < len(levels):
            above, excluded = levels[length + 1], np.zeros(len(level.targets))
            _pass_down(
                above.starts, above.shorter, above.suffixes, above.backoff_counts, level.values, context_mass, excluded
            )
        else:
            excluded = np.zeros(0)
        _entry_masses(level.starts, context_mass, excluded, entry_mass)
        del excluded
        yield length, context_mass, entry_mass


@inner_kernel
def _pass_down(
    starts: np.ndarray, shorter: np.ndarray, suffixes: np.ndarray, backoff_counts: np.ndarray, lower: np.ndarray,
    context_mass: np.ndarray, excluded: np.ndarray,
) -> None:  # fmt: skip
    """Each context g adds m(g) α(g) to the mass of g', and to what is `excluded` there from the words that g lists."""
    for context in range(len(shorter)):
        unlisted_below = 1.0
        for entry in range(starts[context], starts[context + 1]):
            unlisted_below -= lower[np.uint32(suffixes[entry])]
        passed = backoff_counts[context] / max(unlisted_below, _MIN_UNLISTED)
        context_mass[np.uint32(shorter[context])] += passed
        for entry in range(starts[context], starts[context + 1]):
            excluded[np.uint32(suffixes[entry])] += passed


@inner_kernel
def _entry_masses(starts: np.ndarray, context_mass: np.ndarray, excluded: np.ndarray, entry_mass: np.ndarray) -> None:
    """At the highest order nothing is excluded, and that array is empty."""
    for context in range(len(context_mass)):
        for entry in range(starts[context], starts[context + 1]):
            entry_mass[entry] = max(context_mass[context] - (excluded[entry] if len(excluded) else 0.0), 0.0)


@inner_kernel
def _count_backoffs(starts: np.ndarray, values: np.ndarray, context_mass: np.ndarray, counts: np.ndarray) -> None:
    for context in range(len(context_mass)):
        unlisted = 1.0
        for entry in range(starts[context], starts[context + 1]):
            unlisted -= values[entry]
        counts[context] = context_mass[context] * max(unlisted, 0.0)


@inner_kernel
def _refit(
    starts: np.ndarray, counts: np.ndarray, backoff_counts: np.ndarray, context_mass: np.ndarray,
    entry_mass: np.ndarray, values: np.ndarray,
) -> None:  # fmt: skip
    """Each probability becomes c / m, scaled to sum to 1 with the share that backs off."""
    for context in range(len(context_mass)):
        if context_mass[context] < 1e-30:
            continue
        prior, total = _PRIOR_MASS * context_mass[context], backoff_counts[context] / context_mass[context]
        for entry in range(starts[context], starts[context + 1]):
            values[entry] = (counts[entry] + prior * values[entry]) / (entry_mass[entry] + prior)
            total += values[entry]
        for entry in range(starts[context], starts[context + 1]):
            values[entry] = max(values[entry] / total, 1e-30)


@inner_kernel
def _normalize(
    starts: np.ndarray, suffixes: np.ndarray, lower: np.ndarray, values: np.ndarray, backoffs: np.ndarray
) -> None:
    """α(h) = (1 - Σ p(h, w)) / (1 - Σ p(h', w)), over the words that h lists. If α is capped, the p make up for it."""
    for context in range(len(backoffs)):
        listed, unlisted_below = 0.0, 1.0
        for entry in range(starts[context], starts[context + 1]):
            listed += values[entry]
            unlisted_below -= lower[np.uint32(suffixes[entry])]
        unlisted_below = max(unlisted_below, 1e-30)
        backoff = max(1 - listed, _MIN_UNLISTED) / unlisted_below
        backoffs[context] = min(backoff, _MAX_BACKOFF)
        if backoff > _MAX_BACKOFF or listed > 1 - _MIN_UNLISTED:
            for entry in range(starts[context], starts[context + 1]):
                values[entry] *= (1 - backoffs[context] * unlisted_below) / listed
