"""A back-off table while it is grown, fitted and pruned: a list of levels, from the empty context up."""

from itertools import pairwise

import numpy as np

from wordclust.lm.backoff.table import row_starts
from wordclust.lm.schema import BackoffTable, Level


def _unset() -> np.ndarray:
    return np.zeros(0, np.float32)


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
