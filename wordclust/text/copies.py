"""Telling copies from popular lines, within a text and between two. docs/held-out.md has the rules.

A copy is an accident of collecting, which new text will not have. A popular line, such as a command or a retweet, is
a fact about the source, and new text will have it as often. A repeat counts as popular unless it shows itself a copy,
since that mistake costs a mixture a part of its gain, where the other makes it several times worse.
"""

from typing import NamedTuple

import numpy as np

from wordclust.text import stretches
from wordclust.text.batch import BOUNDARY
from wordclust.text.corpus import Corpus
from wordclust.text.vocabulary import word_codes

NATURAL_SHARE = 0.04  # quotations and formulas make up to 3% of edited text recur, as in the Penn Treebank
_PASSAGE_LETTERS = 500  # about 100 words: longer than a tweet. Letters mean the same whatever the tokens are.
_MOST_COPIES = 16  # a line that occurs more often than this is popular, wherever it stands
_MOST_PASSAGES = 4_000_000  # in memory. Of a larger text's passages, a sample is.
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


def without_copies(corpus: Corpus, tolerance: float = NATURAL_SHARE) -> Corpus:
    """`corpus` as its source would have written it. Copies that are no more than `tolerance` of it stay."""
    corpus = unsorted(corpus)
    lines = lines_of(corpus)
    passages = passages_of(corpus, *_passage_plan(corpus))
    once = stretches.remove(corpus, _copied(passages, _is_later(passages.keys), lines), lines.edges)
    if once is not corpus:
        lines = lines_of(once)
    if (times := _times_copied(lines)) > 1:
        once = stretches.select(once, stretches.between(lines.edges, lines.earlier % times == 0))
    return once if once.tokens < (1 - tolerance) * corpus.tokens else corpus


def unsorted(corpus: Corpus) -> Corpus:
    """`corpus`, shuffled if most of its repeated lines stand together. New text will not come in that order."""
    lines = lines_of(corpus)
    follows_itself = np.flatnonzero(lines.keys[1:] == lines.keys[:-1]) + 1
    if lines.share(follows_itself) <= max(lines.share(lines.earlier > 0) / 2, NATURAL_SHARE):
        return corpus
    return stretches.reordered(corpus, lines.edges, np.random.default_rng(0).permutation(len(lines.keys)))


class Leak(NamedTuple):
    training: Corpus  # without what leaked; the same text if nothing did
    overlap: float  # the share of the held-out text that the training text had too, by a leak or by nature


def without_leak(training: Corpus, held_out: Corpus) -> Leak:
    """Take out of `training` what is there only because `held_out` was copied into it, in order or shuffled."""
    lines, held_lines, plan = lines_of(training), lines_of(held_out), _passage_plan(training)
    passages, held_passages = passages_of(training, *plan), passages_of(held_out, *plan)
    leaked = _copied(passages, _is_among(passages.keys, held_passages.keys), lines)
    leaked_keys = passages.keys[stretches.contain(leaked, passages.starts)]
    copied = _covered(held_passages, _is_among(held_passages.keys, leaked_keys))
    recurring = stretches.between(held_lines.edges, held_lines.counts_in(lines) > 0)
    overlap = stretches.size(stretches.union(copied, recurring)) / max(held_out.tokens, 1)

    if stretches.size(copied) > NATURAL_SHARE * held_out.tokens:
        training = stretches.remove(training, leaked, lines.edges)
        lines = lines_of(training)
    if _recurs_too_much(held_lines, lines):
        # Each line goes as often as the held-out text has it, so a popular one keeps the rest of its count.
        kept = lines.earlier >= lines.counts_in(held_lines)
        training = stretches.select(training, stretches.between(lines.edges, kept))
    return Leak(training, overlap)


def recurring_share(training: Corpus, held_out: Corpus) -> float:
    """Of the tokens of `held_out`, those in lines that `training` has too."""
    lines = lines_of(held_out)
    return lines.share(lines.counts_in(lines_of(training)) > 0)


def _recurs_too_much(held_out: Lines, training: Lines) -> bool:
    """Whether the training text has much more of the held-out lines than it has of its own lines twice.

    By Good and Turing, those two shares are equal if both texts come from one source. Sources drift, so "much" is three
    times the odds. It is also beyond the natural share, and beyond three standard errors.
    """
    found, expected = held_out.share(held_out.counts_in(training) > 0), training.share(training.counts > 1)
    error = (expected * (1 - expected) / max(len(held_out.keys), 1)) ** 0.5
    return bool(found * (1 - expected) > 3 * expected * (1 - found) and found > expected + NATURAL_SHARE + 3 * error)


def _times_copied(lines: Lines) -> int:
    """k, if a tenth of the distinct lines occur exactly k times, as a shuffled copy leaves them. Otherwise 1.

    With n[k] lines that occur k times, any source keeps n[k]² below 1.5 · n[k - 1] · n[k + 1], but for chance.
    """
    n = np.bincount(lines.counts[lines.earlier == 0], minlength=_MOST_COPIES + 2)
    for k in range(2, _MOST_COPIES + 1):
        by_chance = 2 * np.sqrt((n[k - 1] + 3.0) * (n[k + 1] + 3.0)) + 5
        if n[k] > max(by_chance, n.sum() / 10):
            return k
    return 1


def _passage_plan(corpus: Corpus) -> tuple[int, int]:
    """How many words a passage of this text has, and one in how many passages is looked at."""
    counts = corpus.raw_counts[1:]
    letters = np.fromiter(map(len, corpus.spool.words[1:]), np.int64, len(counts)) @ counts
    return max(int(_PASSAGE_LETTERS * counts.sum() / max(letters, 1)), 2), corpus.tokens // _MOST_PASSAGES + 1


def _copied(passages: Passages, repeated: np.ndarray, lines: Lines) -> np.ndarray:
    """The stretches that `repeated` passages cover, but for those that chance explains.

    Popular lines fall into the same order by chance. So a stretch must have a passage that is mostly of other lines.
    """
    starts, stops = passages.starts[repeated], passages.stops[repeated]
    popular = stretches.between(lines.edges, lines.counts > _MOST_COPIES)
    in_popular = stretches.covered_before(popular, stops) - stretches.covered_before(popular, starts)
    covered = stretches.merged(starts, stops)
    holders = np.searchsorted(covered[:, 0], starts[2 * in_popular <= stops - starts], "right") - 1
    return np.asarray(covered[np.unique(holders)])


def _covered(passages: Passages, chosen: np.ndarray) -> np.ndarray:
    return stretches.merged(passages.starts[chosen], passages.stops[chosen])


def _is_later(keys: np.ndarray) -> np.ndarray:
    """Whether each key has occurred before. Most texts have few such, so the slow stable sort is kept for those."""
    ordered = np.sort(keys)
    later = _is_among(keys, ordered[1:][ordered[1:] == ordered[:-1]])
    repeated = np.flatnonzero(later)
    later[repeated[np.unique(keys[repeated], return_index=True)[1]]] = False
    return later


def _is_among(keys: np.ndarray, others: np.ndarray) -> np.ndarray:
    """`np.isin`, which is slow where it has to sort the `keys`. Some of their bits rule out most of them at once."""
    bits = len(others).bit_length() + 4
    mask, shift = np.uint64((1 << bits) - 1), np.uint64(16)
    taken = np.zeros(1 << bits, bool)
    taken[others >> shift & mask] = True
    among: np.ndarray = taken[keys >> shift & mask]
    among[among] = np.isin(keys[among], others)
    return among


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
