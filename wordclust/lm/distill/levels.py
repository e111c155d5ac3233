"""A back-off table while it is grown, fitted and pruned: a list of levels, from the empty context up.

An entry is read only when no longer context lists its word. So its count is its probability times its exposure: the
weight of the histories from which it can be reached. Kneser-Ney's continuation counts approximate this.

`count` goes from probabilities to counts. `keep` hands the counts of dropped entries to their suffixes, and `fit` goes
from those counts back to probabilities.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from wordclust.lm.backoff.table import row_starts
from wordclust.lm.schema import BackoffTable, Level
from wordclust.runtime.jit import inner_kernel

_INERTIA = 1e-4  # of a context's histories: an entry with less exposure than that keeps its probability
_LEAST = 1e-7  # that a context leaves for the words it lacks; an ARPA file's digits could not tell less from none
_MOST_BACKOFF = 100  # a higher weight would magnify the rounding of the file's numbers


class LinkedLevel(Level, kw_only=True):
    """A level whose `values` and `backoffs` are not logarithms, with links into the level below.

    An n-gram is listed only if its prefix and its suffix are. KenLM demands the one, and the fit relies on the other.
    """

    shorter: np.ndarray  # (contexts,) the context without its oldest word
    prefixes: np.ndarray  # (contexts,) the entry that spells the context
    suffixes: np.ndarray  # (entries,) the entry of the same word in the shorter context
    # Expected counts for each token of text, which `fit.count` fills in.
    counts: np.ndarray  # (entries,) of the tokens that are read from this entry
    ending: np.ndarray  # (contexts,) of the histories that have no longer context than this
    backed_off: np.ndarray  # (contexts,) of the tokens that come to this context and are not listed in it

    def contexts(self) -> np.ndarray:
        """Each entry's context."""
        return np.repeat(np.arange(len(self.symbols), dtype=np.int32), np.diff(self.starts))


def new_level(
    symbols: np.ndarray, shorter: np.ndarray, prefixes: np.ndarray, starts: np.ndarray, targets: np.ndarray,
    suffixes: np.ndarray, values: np.ndarray,
) -> LinkedLevel:  # fmt: skip
    """With no counts yet."""
    backoffs, ending, backed_off = (np.zeros(len(symbols), np.float32) for _ in range(3))
    return LinkedLevel(
        symbols, np.zeros(0, np.uint32), backoffs, starts, targets, values, shorter=shorter, prefixes=prefixes,
        suffixes=suffixes, counts=np.zeros(len(targets), np.float32), ending=ending, backed_off=backed_off,
    )  # fmt: skip


def unigram_level(probabilities: np.ndarray) -> LinkedLevel:
    """The empty context, which lists every word. Its links lead nowhere."""
    zero, words = np.zeros(1, np.int32), np.arange(len(probabilities), dtype=np.int32)
    starts = np.array([0, len(words)], np.uint32)
    level = new_level(zero, zero, zero, starts, words, 0 * words, probabilities.astype(np.float32))
    level.ending[0] = 1
    return level


def keep(levels: list[LinkedLevel], kept: list[np.ndarray]) -> None:
    """Drop the entries that `kept` leaves out, and the contexts that are then empty. Their counts back off."""
    for below, level, mask in reversed(list(zip(levels, levels[1:], kept[1:], strict=False))):
        dropped = np.flatnonzero(~mask)
        np.add.at(below.counts, level.suffixes[dropped], level.counts[dropped])
        np.add.at(level.backed_off, level.contexts()[dropped], level.counts[dropped])
        before = np.append(np.uint32(0), np.cumsum(mask, dtype=np.uint32))
        level.starts = before[level.starts]
        empty = np.flatnonzero(np.diff(level.starts) == 0)
        np.add.at(below.ending, level.shorter[empty], level.ending[empty])

    # The new numbers of the entries and the contexts of the level below.
    entries, contexts = levels[0].targets, np.zeros(1, np.int32)
    for level, mask in zip(levels[1:], kept[1:], strict=True):
        rest, used = np.flatnonzero(mask), np.diff(level.starts) > 0
        level.targets, level.values, level.counts = level.targets[rest], level.values[rest], level.counts[rest]
        level.suffixes = entries[level.suffixes[rest]]
        rest = np.flatnonzero(used)
        level.starts = np.append(level.starts[rest], level.starts[-1])
        level.symbols, level.backoffs = level.symbols[rest], level.backoffs[rest]
        level.ending, level.backed_off = level.ending[rest], level.backed_off[rest]
        level.shorter, level.prefixes = contexts[level.shorter[rest]], entries[level.prefixes[rest]]
        entries, contexts = np.cumsum(mask, dtype=np.int32) - 1, np.cumsum(used, dtype=np.int32) - 1


def restrict(levels: list[LinkedLevel], words: np.ndarray) -> None:
    """Keep only the `words` of a mask, numbered anew, and share out the others' probability in each context."""
    kept, totals = [words], [np.array([levels[0].values[words].sum(dtype=np.float64)])]
    for below, level in pairwise(levels):
        contexts = level.contexts()
        kept.append(kept[-1][level.suffixes] & kept[-1][level.prefixes][contexts])
        listed, lower = (
            np.bincount(contexts, values * words[level.targets])
            for values in (level.values, below.values[level.suffixes])
        )
        totals.append(listed + level.backoffs * (totals[-1][level.shorter] - lower).clip(0))
    for level, total in zip(levels, totals, strict=True):
        level.values /= total.clip(1e-30)[level.contexts()]
    keep(levels, kept)
    numbers = np.cumsum(words, dtype=np.int32) - 1
    levels[0] = unigram_level(levels[0].values[words])
    for level in levels[1:]:
        level.ending[:] = 0
        level.symbols, level.targets = numbers[level.symbols], numbers[level.targets]
    for level in levels[1:2]:
        level.prefixes, level.suffixes = level.symbols, level.targets


def as_table(levels: list[LinkedLevel]) -> BackoffTable:
    """In the form of an ARPA file, without the highest orders if they have no entries."""
    plain: list[Level] = []
    for level in levels[1:]:
        if not len(level.targets):
            break
        if plain:
            plain[-1].children = row_starts(level.shorter, len(plain[-1].symbols))
        backoffs, values = np.log10(level.backoffs), np.log10(level.values)
        plain.append(Level(level.symbols, level.children, backoffs, level.starts, level.targets, values))
    return BackoffTable(levels[0].values.astype(np.float64), plain, interpolated=False)


def normalize(levels: list[LinkedLevel]) -> None:
    """Set the back-off weights, so that every context sums to 1."""
    levels[0].values /= levels[0].values.sum(dtype=np.float64)
    for below, level in pairwise(levels):
        _normalize(level.starts, level.suffixes, below.values, level.values, level.backoffs)


def count(levels: list[LinkedLevel], unknown_rate: float, steps: int | None = None) -> None:
    """Fill in the counts that the table expects in its own text, by power iteration: no text is drawn.

    Real text has unknown words, after which no context is left. They also make the text forget how it started. That
    takes more `steps` at higher orders, whose long phrases fill up slowly: 9 at order 3, and 35 at order 5.
    """
    normalize(levels)
    for steps_left in reversed(range(steps or len(levels) * (2 * len(levels) - 3))):
        # The last steps go halfway, since whole ones go round in circles where all lines are equally long.
        rate = np.float32(0.5 if steps_left < 2 else 1)
        _count_once(levels)
        # After a token, the context is the longest that its n-gram ends in.
        for length in reversed(range(len(levels))):
            level = levels[length]
            if length + 1 < len(levels):
                above = levels[length + 1]
                above.ending += rate * ((1 - unknown_rate) * level.counts[above.prefixes] - above.ending)
                level.counts[above.prefixes] = 0
            if length:
                _add_at(levels[length - 1].counts, level.suffixes, level.counts)
        levels[0].ending += rate * (levels[0].counts.sum() + unknown_rate - levels[0].ending)
    _count_once(levels)


def frequencies(levels: list[LinkedLevel]) -> list[np.ndarray]:
    """How often each n-gram is expected, whichever entry it is read from."""
    totals = [level.counts.copy() for level in levels]
    for length in range(len(levels) - 1, 0, -1):
        _add_at(totals[length - 1], levels[length].suffixes, totals[length])
    return totals


def fit(levels: list[LinkedLevel], sweeps: int) -> list[np.ndarray]:
    """Refit the probabilities to the counts. Returns each entry's exposure.

    Exposure depends on the back-off weights above, and those on the probabilities below, so they are refined in turn.
    """
    exposures: list[np.ndarray] = []
    for _ in range(sweeps):
        exposures.clear()
        for length, arriving, exposure in _exposures(levels):
            level, lower = levels[length], levels[max(length - 1, 0)].values
            _refit(level.starts, level.counts, level.backed_off, arriving, exposure, level.values)
            if length:
                _normalize(level.starts, level.suffixes, lower, level.values, level.backoffs)
            exposures.insert(0, exposure)
        normalize(levels)
    return exposures


def _count_once(levels: list[LinkedLevel]) -> None:
    for length, arriving, exposure in _exposures(levels):
        level = levels[length]
        np.multiply(exposure, level.values, out=level.counts)
        _leftover(level.starts, level.values, arriving, level.backed_off)


def _exposures(levels: list[LinkedLevel]) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """From the highest level down: the weight of the histories that come to each context, and each entry's exposure.

    The caller may change a level before the next one is worked out from it.
    """
    for length in reversed(range(len(levels))):
        level = levels[length]
        arriving, hidden = level.ending.astype(np.float64), np.zeros(len(level.targets))
        if length + 1 < len(levels):
            above = levels[length + 1]
            _pass_down(above.starts, above.shorter, above.suffixes, above.backed_off, level.values, arriving, hidden)
        exposure = np.empty(len(hidden), np.float32)
        _expose(level.starts, arriving, hidden, exposure)
        del hidden
        yield length, arriving, exposure


@inner_kernel
def _pass_down(
    starts: np.ndarray, shorter: np.ndarray, suffixes: np.ndarray, backed_off: np.ndarray, lower: np.ndarray,
    arriving: np.ndarray, hidden: np.ndarray,
) -> None:  # fmt: skip
    """Each context passes its histories to the shorter one, and hides them from the words that it lists itself."""
    for context in range(len(shorter)):
        room = 1.0
        for entry in range(starts[context], starts[context + 1]):
            room -= lower[suffixes[entry]]
        passed = backed_off[context] / max(room, _LEAST)
        arriving[shorter[context]] += passed
        for entry in range(starts[context], starts[context + 1]):
            hidden[suffixes[entry]] += passed


@inner_kernel
def _expose(starts: np.ndarray, arriving: np.ndarray, hidden: np.ndarray, exposure: np.ndarray) -> None:
    for context in range(len(arriving)):
        for entry in range(starts[context], starts[context + 1]):
            exposure[entry] = max(arriving[context] - hidden[entry], 0.0)


@inner_kernel
def _leftover(starts: np.ndarray, values: np.ndarray, arriving: np.ndarray, backed_off: np.ndarray) -> None:
    for context in range(len(arriving)):
        left = 1.0
        for entry in range(starts[context], starts[context + 1]):
            left -= values[entry]
        backed_off[context] = arriving[context] * max(left, 0.0)


@inner_kernel
def _refit(
    starts: np.ndarray, counts: np.ndarray, backed_off: np.ndarray, arriving: np.ndarray, exposure: np.ndarray,
    values: np.ndarray,
) -> None:  # fmt: skip
    """Each probability becomes its count over its exposure, scaled to sum to 1 with the share that backs off."""
    for context in range(len(arriving)):
        if arriving[context] < 1e-30:
            continue
        inertia, total = _INERTIA * arriving[context], backed_off[context] / arriving[context]
        for entry in range(starts[context], starts[context + 1]):
            values[entry] = (counts[entry] + inertia * values[entry]) / (exposure[entry] + inertia)
            total += values[entry]
        for entry in range(starts[context], starts[context + 1]):
            values[entry] = max(values[entry] / total, 1e-30)


@inner_kernel
def _normalize(
    starts: np.ndarray, suffixes: np.ndarray, lower: np.ndarray, values: np.ndarray, backoffs: np.ndarray
) -> None:
    for context in range(len(backoffs)):
        listed, room = 0.0, 1.0
        for entry in range(starts[context], starts[context + 1]):
            listed += values[entry]
            room -= lower[suffixes[entry]]
        room = max(room, 1e-30)
        backoff = max(1 - listed, _LEAST) / room
        backoffs[context] = min(backoff, _MOST_BACKOFF)
        if backoff > _MOST_BACKOFF or listed > 1 - _LEAST:
            for entry in range(starts[context], starts[context + 1]):
                values[entry] *= (1 - backoffs[context] * room) / listed


@inner_kernel
def _add_at(totals: np.ndarray, places: np.ndarray, values: np.ndarray) -> None:
    for i in range(len(places)):
        totals[places[i]] += values[i]
