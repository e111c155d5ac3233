"""Fingerprints of a text's passages, by which copies are found in a few passes and little memory.

Whether a repeat is a copy depends on how much it says. Each word costs its surprisal, -log2 of its share of the text,
so one rule serves words, characters and every language. There are two kinds of passage:

- A *window* is the shortest run of words that ends at a given word and costs `WINDOW_BITS`. Windows pay no heed to
  sentence ends, so they find copies that were cut into lines another way.
- A *long sentence* costs `SENTENCE_BITS`. Sentences find copies that were shuffled.

A position counts the tokens of a corpus from 0, sentence ends included.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wordclust.runtime.jit import kernel
from wordclust.text.batch import BOUNDARY
from wordclust.text.corpus import Corpus
from wordclust.text.vocabulary import word_codes

WINDOW_BITS = 130  # about 13 words of English
SENTENCE_BITS = 55  # about 6 words; "thank you very much ." costs some 45
_LEAST_WORDS = 4  # in a long sentence
_MOST_WORDS = 128  # in a window. A run that says less than WINDOW_BITS in so many words is no passage.
_MOST_WINDOWS = 4_000_000  # remembered at a time. Of a larger text's windows, a sample is.
_BASE = np.uint64(0x9E3779B97F4A7C15)


class Windows(NamedTuple):
    """In the order of the text."""

    keys: np.ndarray
    starts: np.ndarray
    stops: np.ndarray


class SentenceKeys(NamedTuple):
    """In the order of the text."""

    keys: np.ndarray
    edges: np.ndarray  # sentence i lies from edges[i] to edges[i + 1]
    long: np.ndarray


@dataclass(frozen=True, eq=False)
class Passages:
    """A corpus, with a code and a cost for each word of its spool."""

    corpus: Corpus
    codes: np.ndarray
    costs: np.ndarray  # in sixteenths of a bit, so that sums are exact

    @classmethod
    def of(cls, corpus: Corpus) -> "Passages":
        counts = corpus.raw_counts
        costs = -16 * np.log2(np.maximum(counts, 1) / max(counts[1:].sum(), 1))
        costs[BOUNDARY] = 0
        return cls(corpus, _codes(corpus.spool.words), np.rint(costs).astype(np.int64))

    def alike(self, other: Corpus) -> "Passages":
        """Another text, in which the same words make the same passages."""
        words = other.spool.words
        if words is self.corpus.spool.words:
            return Passages(other, self.codes, self.costs)
        known, rarest = dict(zip(self.corpus.spool.words, self.costs.tolist(), strict=True)), int(self.costs.max())
        return Passages(other, _codes(words), np.array([known.get(word, rarest) for word in words], np.int64))

    def sentences(self) -> SentenceKeys:
        keys, lengths, long = [np.zeros(0, np.uint64)], [np.zeros(1, np.int64)], [np.zeros(0, bool)]
        for ids in self.corpus.raw_chunks():
            stops = np.flatnonzero(ids == BOUNDARY) + 1
            sentence_keys, costs = _sentence_keys(ids, stops, self.codes, self.costs)
            keys.append(sentence_keys)
            lengths.append(np.diff(stops, prepend=0))
            long.append((costs >= 16 * SENTENCE_BITS) & (lengths[-1] > _LEAST_WORDS))
        return SentenceKeys(np.concatenate(keys), np.cumsum(np.concatenate(lengths)), np.concatenate(long))

    def windows(self, one_in: int) -> Iterator[Windows]:
        """One in so many of the windows, chosen by their words, so that a copy gives the same ones."""
        words, positions, offset = np.zeros(0, np.int32), np.zeros(0, np.int64), 0
        highest_key = np.uint64((2**64 - 1) // one_in)
        for ids in self.corpus.raw_chunks():
            # The last words of the chunk before come along, since a window may begin there.
            places, carried = np.flatnonzero(ids != BOUNDARY), min(len(words), _MOST_WORDS)
            words = np.concatenate([words[len(words) - carried :], ids[places]])
            positions = np.concatenate([positions[len(positions) - carried :], places + offset])
            keys, firsts, lasts = _window_keys(words, carried, self.codes, self.costs, highest_key)
            yield Windows(keys, positions[firsts], positions[lasts] + 1)
            offset += len(ids)


class KeySet:
    """Room for `size` keys or, if they may be `sampled` and are very many, for `one_in` so many of them."""

    def __init__(self, size: int, sampled: bool = True) -> None:
        self.one_in = size // _MOST_WINDOWS + 1 if sampled else 1
        self._table = np.zeros(1 << (3 * size // (2 * self.one_in) + 1).bit_length(), np.uint64)

    def add(self, keys: np.ndarray) -> np.ndarray:
        """Also tells which of `keys` were there already."""
        return _look_up(self._table, keys, True)

    def has(self, keys: np.ndarray) -> np.ndarray:
        return _look_up(self._table, keys, False)


def _codes(words: list[str]) -> np.ndarray:
    codes = (word_codes(words).astype(np.uint64) + np.uint64(1)) * _BASE
    return np.asarray(codes ^ (codes >> np.uint64(29)))


@kernel
def _sentence_keys(
    ids: np.ndarray, stops: np.ndarray, codes: np.ndarray, costs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    keys, totals = np.zeros(len(stops), np.uint64), np.zeros(len(stops), np.int64)
    start = 0
    for sentence in range(len(stops)):
        for place in range(start, stops[sentence]):
            keys[sentence] = keys[sentence] * _BASE + codes[ids[place]]
            totals[sentence] += costs[ids[place]]
        start = stops[sentence]
    return keys, totals


@kernel
def _window_keys(
    words: np.ndarray, carried: int, codes: np.ndarray, costs: np.ndarray, highest_key: np.uint64
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The key, first word and last word of each window that ends after the `carried` words, by a rolling hash."""
    powers = np.zeros(_MOST_WORDS + 1, np.uint64)
    powers[0] = 1
    for length in range(_MOST_WORDS):
        powers[length + 1] = powers[length] * _BASE
    keys, firsts, lasts = (
        np.zeros(len(words), np.uint64),
        np.zeros(len(words), np.int64),
        np.zeros(len(words), np.int64),
    )
    rolling, cost, first, found = np.uint64(0), 0, 0, 0
    for last in range(len(words)):
        rolling = rolling * _BASE + codes[words[last]]
        cost += costs[words[last]]
        while cost - costs[words[first]] >= 16 * WINDOW_BITS or last - first == _MOST_WORDS:
            rolling -= codes[words[first]] * powers[last - first]
            cost -= costs[words[first]]
            first += 1
        key = (rolling ^ (rolling >> np.uint64(32))) * _BASE
        if last >= carried and cost >= 16 * WINDOW_BITS and key <= highest_key:
            keys[found], firsts[found], lasts[found] = key, first, last
            found += 1
    return keys[:found], firsts[:found], lasts[:found]


@kernel
def _look_up(table: np.ndarray, keys: np.ndarray, add: bool) -> np.ndarray:
    """Linear probing, in a table whose size is a power of two and in which 0 is a free slot."""
    present, mask = np.zeros(len(keys), np.bool_), len(table) - 1
    for index in range(len(keys)):
        slot = np.int64(keys[index] >> np.uint64(16)) & mask
        while table[slot] != 0 and table[slot] != keys[index]:
            slot = (slot + 1) & mask
        present[index] = table[slot] != 0
        if add:
            table[slot] = keys[index]
    return present
