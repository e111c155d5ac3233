"""Telling copies from popular lines, within a text and between two. docs/held-out.md has the rules.

A copy is an accident of collecting, which new text will not have. A popular line, such as a command or a retweet, is
a fact about the source, and new text will have it as often. A repeat counts as popular unless it shows itself a copy,
since that mistake costs a mixture a part of its gain, where the other makes it several times worse.

Lines and passages are compared by 64-bit fingerprints. A position counts the tokens from 0, sentence ends included.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from wordclust.runtime.hashing import ABSENT, KeyTable, spread
from wordclust.runtime.parallel import parallel_map
from wordclust.text import stretches
from wordclust.text.batch import BOUNDARY
from wordclust.text.corpus import Corpus

T = TypeVar("T")

NATURAL_SHARE = 0.04  # quotations and formulas make up to 3% of edited text recur, as in the Penn Treebank
_PASSAGE_LETTERS = 500  # about 100 words: longer than a tweet. Letters mean the same whatever the tokens are.
_MOST_COPIES = 16  # a line that occurs more often than this is popular, wherever it stands
_MOST_PASSAGES = 4_000_000  # in memory. Of a larger text's passages, a sample is.
_LEAST_COPIED = 0.1  # of the distinct lines. A few templates that each recur k times must not thin the rest.
_LEAK_ODDS = 3  # sources drift, so a smaller excess of shared lines is no sign of a leak
_BASE = 0x9E3779B97F4A7C15  # odd, so that it has an inverse modulo 2^64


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
        return np.asarray(np.append(other.counts, 0)[_places(self.keys, other.keys)])


class Passages(NamedTuple):
    """In the order of the text."""

    keys: np.ndarray
    firsts: np.ndarray  # how many words of the text come before each
    length: int  # in words

    def ranges(self, chosen: np.ndarray, lines: Lines) -> tuple[np.ndarray, np.ndarray]:
        """The positions at which the `chosen` start and stop. One reaches to the next, if that is chosen too.

        So a long copy is covered whole, however far apart the passages of a sample lie.
        """
        numbers = np.arange(len(self.keys))[chosen]
        firsts = self.firsts[numbers]
        lasts = firsts + self.length - 1
        lasts[:-1] = np.where(np.diff(numbers) == 1, np.maximum(lasts[:-1], firsts[1:]), lasts[:-1])
        # A word's position is its number, plus one for each line that has ended before it.
        words_before = lines.edges[1:] - np.arange(1, len(lines.edges))
        starts, ends = (word + words_before.searchsorted(word, "right") for word in (firsts, lasts))
        return starts, ends + 1


def _remembered(function: Callable[..., T]) -> Callable[..., T]:
    """`functools.cache` for a function of a corpus, which forgets a result when its corpus goes."""
    known = WeakKeyDictionary[Corpus, dict[tuple[Any, ...], T]]()

    @wraps(function)
    def look_up(corpus: Corpus, *arguments: Any) -> T:
        results = known.setdefault(corpus, {})
        if arguments not in results:
            results[arguments] = function(corpus, *arguments)
        return results[arguments]

    return look_up


def without_copies(corpus: Corpus, tolerance: float = NATURAL_SHARE) -> Corpus:
    """`corpus` as its source would have written it. Copies that are no more than `tolerance` of it stay."""
    corpus = unsorted(corpus)
    lines = lines_of(corpus)
    passages = _passages(corpus, *_passage_plan(corpus))
    once = stretches.remove(corpus, _copied(*passages.ranges(_later(passages.keys), lines), lines), lines.edges)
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
    passages, held_passages = _passages(training, *plan), _passages(held_out, *plan)
    shared = _places(passages.keys, held_passages.keys) != ABSENT
    starts, stops = passages.ranges(shared, lines)
    leaked = _copied(starts, stops, lines)
    leaked_keys = passages.keys[shared][stretches.contain(leaked, starts)]
    copied = stretches.merged(*held_passages.ranges(_places(held_passages.keys, leaked_keys) != ABSENT, held_lines))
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

    By Good and Turing, those two shares are equal if both texts come from one source. "Much" is `_LEAK_ODDS`
    times the odds. It is also beyond the natural share, and beyond three standard errors.
    """
    found, expected = held_out.share(held_out.counts_in(training) > 0), training.share(training.counts > 1)
    error = (expected * (1 - expected) / max(len(held_out.keys), 1)) ** 0.5
    has_the_odds = found * (1 - expected) > _LEAK_ODDS * expected * (1 - found)
    return bool(has_the_odds and found > expected + NATURAL_SHARE + 3 * error)


def _times_copied(lines: Lines) -> int:
    """k, if many of the distinct lines occur exactly k times, as a shuffled copy leaves them. Otherwise 1.

    With n[k] lines that occur k times, any source keeps n[k]² below 1.5 · n[k - 1] · n[k + 1], but for chance.
    """
    n = np.bincount(lines.counts[lines.earlier == 0], minlength=_MOST_COPIES + 2)
    for k in range(2, _MOST_COPIES + 1):
        by_chance = 2 * np.sqrt((n[k - 1] + 3.0) * (n[k + 1] + 3.0)) + 5
        if n[k] > max(by_chance, _LEAST_COPIED * n.sum()):
            return k
    return 1


@_remembered
def _passage_plan(corpus: Corpus) -> tuple[int, int]:
    """How many words a passage of this text has, and one in how many passages is looked at."""
    counts = corpus.raw_counts[1:]
    letters = np.fromiter(map(len, corpus.spool.words[1:]), np.int64, len(counts)) @ counts
    return max(int(_PASSAGE_LETTERS * counts.sum() / max(letters, 1)), 2), corpus.tokens // _MOST_PASSAGES + 1


def _copied(starts: np.ndarray, stops: np.ndarray, lines: Lines) -> np.ndarray:
    """The stretches that these repeated passages cover, but for those that chance explains.

    Popular lines fall into the same order by chance. So a stretch must have a passage that is mostly of other lines.
    """
    popular = stretches.between(lines.edges, lines.counts > _MOST_COPIES)
    in_popular = stretches.covered_before(popular, stops) - stretches.covered_before(popular, starts)
    covered = stretches.merged(starts, stops)
    holders = np.searchsorted(covered[:, 0], starts[2 * in_popular <= stops - starts], "right") - 1
    return np.asarray(covered[np.unique(holders)])


def _later(keys: np.ndarray) -> np.ndarray:
    """Where a key has occurred before. Sorting finds the few that recur, and needs less memory than a table of all."""
    ordered = np.sort(keys)
    recurring = np.flatnonzero(_places(keys, ordered[1:][ordered[1:] == ordered[:-1]]) != ABSENT)
    return np.asarray(recurring[_places(keys[recurring], keys[recurring]) < np.arange(len(recurring))])


def _places(keys: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Where each key first occurs among `others`, or `ABSENT`."""
    # Sampled keys are all small, and a table needs them spread. Spare slots end the search for an absent key sooner.
    table = KeyTable(2 * len(others))
    table.add(spread(others))
    return table.find(spread(keys))


@_remembered
def lines_of(corpus: Corpus) -> Lines:
    codes = _codes(corpus)

    def of_chunk(ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        edges = np.append(0, np.flatnonzero(ids == BOUNDARY) + 1)
        return _fingerprints(codes[ids], edges[:-1], edges[1:]), np.diff(edges)

    found = [(np.zeros(0, np.uint64), np.zeros(1, np.int64)), *parallel_map(of_chunk, corpus.raw_chunks())]
    keys, lengths = map(np.concatenate, zip(*found, strict=True))
    # A stable sort by first occurrence brings equal lines together, in the order of the text.
    firsts = _places(keys, keys)
    order, counts, earlier = np.argsort(firsts, kind="stable"), np.bincount(firsts), np.empty(len(keys), np.int64)
    earlier[order] = np.arange(len(keys)) - np.repeat(np.cumsum(counts) - counts, counts)
    return Lines(keys, np.cumsum(lengths), counts[firsts], earlier)


@_remembered
def _passages(corpus: Corpus, length: int, one_in: int) -> Passages:
    """One in so many of the runs of `length` words, wherever the lines end.

    They are chosen by their words, so that a copy gives the same ones.
    """
    codes, highest = _codes(corpus), np.uint64((2**64 - 1) // one_in)
    words, offset = np.zeros(0, np.int32), 0
    found, firsts = [np.zeros(0, np.uint64)], [np.zeros(0, np.int64)]
    for ids in corpus.raw_chunks():
        # The last words of the chunk before come along, since a passage may begin there.
        words = np.concatenate([words[1 - length :], ids[ids != BOUNDARY]])
        keys = _fingerprints(codes[words], slice(None, -length), slice(length, None))
        chosen = np.flatnonzero(keys <= highest)
        found.append(keys[chosen])
        firsts.append(chosen + offset)
        offset += len(keys)
    return Passages(np.concatenate(found), np.concatenate(firsts), length)


def _codes(corpus: Corpus) -> np.ndarray:
    """The checksum of each word, spread over 64 bits."""
    codes = spread(corpus.spool.codes)
    return np.asarray(codes ^ (codes >> np.uint64(29)))


def _fingerprints(codes: np.ndarray, starts: np.ndarray | slice, stops: np.ndarray | slice) -> np.ndarray:
    """Σ codes[i] · BASE^(i - start) over each range, modulo 2^64.

    Unlike `hashing.hash_step`, this rolls: with running sums, a passage costs the same however long it is.
    """
    sums = np.zeros(len(codes) + 1, np.uint64)
    np.cumsum(codes * _powers(_BASE, len(codes)), out=sums[1:])
    return np.asarray((sums[stops] - sums[starts]) * _powers(pow(_BASE, -1, 2**64), len(sums))[starts])


def _powers(base: int, count: int) -> np.ndarray:
    """base^1 to base^count, modulo 2^64. An outer product is several times as fast as one long `cumprod`."""
    low = np.cumprod(np.full(1024, base, np.uint64))
    high = low[-1] ** np.arange(count // len(low) + 1, dtype=np.uint64)
    return np.outer(high, low).ravel()[:count]
