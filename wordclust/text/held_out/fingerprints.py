"""64-bit fingerprints of a text's lines and of its long passages, which are the same in every text that has them.

A position counts the tokens of a corpus from 0, sentence ends included.
"""

from typing import NamedTuple

import numpy as np

from wordclust.text.batch import BOUNDARY
from wordclust.text.corpus import Corpus
from wordclust.text.vocabulary import word_codes

_BASE = 0x9E3779B97F4A7C15


class Lines(NamedTuple):
    """In the order of the text."""

    keys: np.ndarray
    edges: np.ndarray  # line i lies from position edges[i] to edges[i + 1]
    counts: np.ndarray  # how often the text has each
    earlier: np.ndarray  # how many of those come before it

    def share(self, chosen: np.ndarray) -> float:
        """Of the text's tokens, those in the `chosen` lines."""
        return float(np.diff(self.edges)[chosen].sum() / max(self.edges[-1], 1))

    def counts_in(self, other: "Lines") -> np.ndarray:
        """How often another text has each."""
        keys = np.sort(other.keys)
        counts: np.ndarray = keys.searchsorted(self.keys, "right") - keys.searchsorted(self.keys)
        return counts


class Passages(NamedTuple):
    """In the order of the text."""

    keys: np.ndarray
    starts: np.ndarray
    stops: np.ndarray


def lines_of(corpus: Corpus) -> Lines:
    codes, found, lengths = _codes(corpus), [np.zeros(0, np.uint64)], [np.zeros(1, np.int64)]
    for ids in corpus.raw_chunks():
        edges = np.append(0, np.flatnonzero(ids == BOUNDARY) + 1)
        found.append(_fingerprints(codes[ids], edges[:-1], edges[1:]))
        lengths.append(np.diff(edges))
    keys = np.concatenate(found)
    # A stable sort brings equal lines together, in the order of the text.
    order = np.argsort(keys, kind="stable")
    _, firsts, sizes = np.unique(keys[order], return_index=True, return_counts=True)
    counts, earlier = np.empty((2, len(keys)), np.int64)
    counts[order], earlier[order] = np.repeat(sizes, sizes), np.arange(len(keys)) - np.repeat(firsts, sizes)
    return Lines(keys, np.cumsum(np.concatenate(lengths)), counts, earlier)


def passages_of(corpus: Corpus, length: int, one_in: int) -> Passages:
    """One in so many of the runs of `length` words, wherever the lines end.

    They are chosen by their words, so that a copy gives the same ones.
    """
    codes, highest = _codes(corpus), np.uint64((2**64 - 1) // one_in)
    words, positions, offset = np.zeros(0, np.int32), np.zeros(0, np.int64), 0
    found = [(np.zeros(0, np.uint64), positions, positions)]
    for ids in corpus.raw_chunks():
        # The last words of the chunk before come along, since a passage may begin there.
        in_chunk = np.flatnonzero(ids != BOUNDARY)
        words = np.concatenate([words[1 - length :], ids[in_chunk]])
        positions = np.concatenate([positions[1 - length :], in_chunk + offset])
        keys = _fingerprints(codes[words], slice(None, -length), slice(length, None))
        chosen = np.flatnonzero(keys <= highest)
        found.append((keys[chosen], positions[chosen], positions[chosen + length - 1] + 1))
        offset += len(ids)
    return Passages(*map(np.concatenate, zip(*found, strict=True)))


def _codes(corpus: Corpus) -> np.ndarray:
    codes = (word_codes(corpus.spool.words).astype(np.uint64) + np.uint64(1)) * np.uint64(_BASE)
    return np.asarray(codes ^ (codes >> np.uint64(29)))


def _fingerprints(codes: np.ndarray, starts: np.ndarray | slice, stops: np.ndarray | slice) -> np.ndarray:
    """Σ codes[i] · BASE^(i - start) over each range, modulo 2^64."""
    powers, inverses = (np.cumprod(np.full(len(codes) + 1, pow(_BASE, sign, 2**64), np.uint64)) for sign in (1, -1))
    sums = np.append(np.uint64(0), np.cumsum(codes * powers[:-1]))
    return np.asarray((sums[stops] - sums[starts]) * inverses[starts])
