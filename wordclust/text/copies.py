"""What a text repeats, of itself or of another text. docs/held-out.md says what is done about it.

No rule can tell a copied line from a popular one, so this module seldom asks why a line recurs. It finds the repeats,
and its callers prepare for both answers.

A passage is about 100 words and a run about 2,000, wherever the lines end. All are compared by 64-bit fingerprints.
A position counts the tokens from 0, sentence ends included.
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
MANY_REPEATS = 0.1  # of the tokens. Conversation has 6%, all in short lines.
_SHORT_LINE = 5  # words
# Lengths are in letters, which mean the same whatever the tokens are.
_PASSAGE_LETTERS = 500  # about 100 words: longer than the fixed part of a template
_RUN_LETTERS = 10_000  # about 2,000 words: longer than a script or a canned answer
_LONGEST_LINE = 100  # tokens. A longer line is a document, and its pieces count as lines.
_PASSAGE_SPACING, _MOST_PASSAGES = 8, 4_000_000  # one passage in 8 is looked at, or fewer in a large text
_LEAK_ODDS = 3  # sources drift, so a smaller excess of shared lines is no sign of a leak
_BASE = 0x9E3779B97F4A7C15  # odd, so that it has an inverse modulo 2^64


class _Lines(NamedTuple):
    """A text's lines, in order."""

    keys: np.ndarray
    edges: np.ndarray  # line i lies from position edges[i] to edges[i + 1]
    is_ended: np.ndarray  # False for each piece of a long line but the last

    def share(self, chosen: np.ndarray) -> float:
        """Of the text's tokens, those in the `chosen` lines."""
        return float(np.diff(self.edges)[chosen].sum() / max(self.edges[-1], 1))


class _Passages(NamedTuple):
    """A sample of a text's sequences of so many words, in order. They find a repeat whose lines end at other places."""

    keys: np.ndarray
    starts: np.ndarray
    stops: np.ndarray

    def cover(self, chosen: np.ndarray, lines: _Lines) -> np.ndarray:
        """Whether the `chosen` passages cover half of each line or more."""
        # Those of a sparse sample do not touch, so a passage reaches to the next if that is chosen too.
        starts = self.starts[chosen]
        stops = np.where(np.append(chosen[1:], False), np.roll(self.starts, -1), self.stops)[chosen]
        stops[:-1] = np.minimum(stops[:-1], starts[1:])  # Now no two overlap.
        # Before an edge lies all of each passage that has begun by then, less what the last of those has left.
        begun = np.searchsorted(starts, lines.edges)
        before = np.append(0, np.cumsum(stops - starts))[begun] - (np.append(0, stops)[begun] - lines.edges).clip(0)
        return np.asarray(2 * np.diff(before) >= np.diff(lines.edges))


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


def without_copies(corpus: Corpus) -> Corpus:
    """`corpus` less each very long run of different lines that it had before, in the same order.

    Copies that are a small part of a text stay, so that figures on a published split can be compared with others'.
    """
    lines = _lines(corpus)
    if lines.share(_repeats(corpus)) <= NATURAL_SHARE:
        return corpus
    runs = _runs(corpus, like=corpus)
    recurs = _came_before(runs.keys)
    # Runs that recur one after another are one copy, if any of them is varied. So a sorted log goes whole.
    groups = np.cumsum(~recurs)
    copied = runs.cover(recurs & np.isin(groups, groups[recurs & _is_varied(runs, lines)]), lines)
    return _without(corpus, copied) if lines.share(copied) > NATURAL_SHARE else corpus


def repeats_copies(corpus: Corpus, held_out: Corpus) -> bool:
    """Whether most of `held_out` is passages that `corpus` has more than once."""
    lines, passages, held = _lines(held_out), _passages(corpus, like=corpus), _passages(held_out, like=corpus)
    return lines.share(held.cover(_counts(held.keys, passages.keys) > 1, lines)) > 1 / 2


def has_many_repeats(corpus: Corpus) -> bool:
    """Whether it repeats more of its lines than prose or conversation does."""
    lines, repeats = _lines(corpus), _repeats(corpus)
    is_long = np.diff(lines.edges) - 1 > _SHORT_LINE
    return lines.share(repeats) > MANY_REPEATS or lines.share(repeats & is_long) > NATURAL_SHARE


def distinct(corpus: Corpus) -> Corpus:
    """Only the first occurrence of each line."""
    return _without(corpus, _repeats(corpus))


def without_repeated_passages(corpus: Corpus) -> Corpus:
    """Only the first occurrence of each passage. A single line, such as "yeah", keeps its repeats."""
    return _without(corpus, _in_repeated_passage(corpus))


def unsorted(corpus: Corpus) -> Corpus:
    """`scattered`, if many lines recur. A cache would learn from a sorted log that each line is like the last."""
    return scattered(corpus) if has_many_repeats(corpus) else corpus


def scattered(corpus: Corpus) -> Corpus:
    """With the lines that recur shuffled among their places, so that it does not matter whether a log was sorted."""
    lines = _lines(corpus)
    is_whole = lines.is_ended & np.append(True, lines.is_ended[:-1])
    order, places = np.arange(len(lines.keys)), np.flatnonzero(is_whole & (_counts(lines.keys, lines.keys) > 1))
    order[places] = np.random.default_rng(0).permutation(places)
    return stretches.reordered(corpus, lines.edges, order)


def without_lines_of(corpus: Corpus, other: Corpus) -> Corpus:
    """`corpus` less every occurrence of each line that `other` has."""
    return _without(corpus, _shared(corpus, other, like=corpus))


def subtract(corpus: Corpus, other: Corpus) -> Corpus:
    """`corpus` less each line as often as `other` has it."""
    keys = _lines(corpus).keys
    return _without(corpus, _ranks(keys) < _counts(keys, _lines(other).keys))


def recurring_share(training: Corpus, held_out: Corpus) -> float:
    """Of the tokens of `held_out`, those in lines that `training` has too."""
    return _lines(held_out).share(_shared(held_out, training, like=training))


def without_leak(training: Corpus, held_out: Corpus) -> Corpus:
    """`training`, less `held_out` if that was copied into it. A popular line keeps the rest of its count."""
    if recurring_share(training, held_out) <= NATURAL_SHARE:
        return training
    # A very long run that both texts have, and the training text only once, is certainly a leak.
    lines, runs = _lines(training), _runs(training, like=training)
    is_shared = _is_among(runs.keys, _runs(held_out, like=training).keys) & (_counts(runs.keys, runs.keys) == 1)
    kept = _without(training, runs.cover(is_shared & _is_varied(runs, lines), lines))

    # Each round takes out one more copy of the held-out lines.
    held_lines, held_passages = _lines(held_out), _passages(held_out, like=training)
    while _shares_too_much(kept, held_out):
        lines, passages = _lines(kept), _passages(kept, like=training)
        leaked = _ranks(lines.keys) < _counts(lines.keys, held_lines.keys)
        # What is held out may have leaked with other line ends. Then its passages find it.
        is_recut = ~_is_among(held_lines.keys, lines.keys)
        recut = held_passages.keys[is_recut[held_lines.edges.searchsorted(held_passages.starts, "right") - 1]]
        leaked |= passages.cover(_is_among(passages.keys, recut) & ~_came_before(passages.keys), lines)
        if not leaked.any():
            break
        kept = _without(kept, leaked)
    return kept


def _shares_too_much(training: Corpus, held_out: Corpus) -> bool:
    """Whether the training text has much more of the held-out lines than either text has of its own lines twice.

    By Good and Turing, those shares are equal if both texts come from one source. "Much" is `_LEAK_ODDS` times the
    odds. It is also beyond the natural share, and beyond three standard errors.
    """
    found, expected = recurring_share(training, held_out), max(map(_share_seen_twice, (training, held_out)))
    error = (expected * (1 - expected) / max(len(_lines(held_out).keys), 1)) ** 0.5
    has_the_odds = found * (1 - expected) > _LEAK_ODDS * expected * (1 - found)
    return bool(has_the_odds and found > expected + NATURAL_SHARE + 3 * error)


def _share_seen_twice(corpus: Corpus) -> float:
    """Of its tokens, those in lines that it has more than once. A line's first occurrence counts too."""
    lines = _lines(corpus)
    return lines.share(_repeats(corpus) | (_counts(lines.keys, lines.keys) > 1))


def _is_varied(runs: _Passages, lines: _Lines) -> np.ndarray:
    """Whether a quarter of each run is lines that have not just occurred, unlike a heartbeat or a sorted log."""
    lengths, order = runs.stops - runs.starts, np.argsort(lines.keys, kind="stable")
    # Sorted by key, each line follows its last occurrence.
    is_different = np.ones(len(order), bool)
    is_far = np.diff(lines.edges[order]) > lengths.min(initial=lines.edges[-1])
    is_different[order[1:]] = (np.diff(lines.keys[order]) != 0) | is_far
    # Running sums give the tokens of such lines within each run.
    different = np.append(0, np.cumsum(np.diff(lines.edges) * is_different))
    before, through = (different[lines.edges.searchsorted(places)] for places in (runs.starts, runs.stops))
    return np.asarray(4 * (through - before) >= lengths)


@_remembered
def _repeats(corpus: Corpus) -> np.ndarray:
    """Whether each line came before, as a line or within a passage."""
    return np.asarray(_came_before(_lines(corpus).keys) | _in_repeated_passage(corpus))


def _in_repeated_passage(corpus: Corpus) -> np.ndarray:
    passages = _passages(corpus, like=corpus)
    return passages.cover(_came_before(passages.keys), _lines(corpus))


def _shared(corpus: Corpus, other: Corpus, like: Corpus) -> np.ndarray:
    """Whether `other` has each line of `corpus`, as a line or within a passage."""
    lines, passages = _lines(corpus), _passages(corpus, like)
    in_passages = passages.cover(_is_among(passages.keys, _passages(other, like).keys), lines)
    return np.asarray(in_passages | _is_among(lines.keys, _lines(other).keys))


def _without(corpus: Corpus, dropped: np.ndarray) -> Corpus:
    """Without some of its lines. A long line that loses a piece is ended before it."""
    if not dropped.any():
        return corpus
    lines = _lines(corpus)
    breaks = lines.edges[1:-1][~dropped[:-1] & dropped[1:] & ~lines.is_ended[:-1]]
    edges = lines.edges + breaks.searchsorted(lines.edges, "right")  # each new sentence end shifts what follows it
    return stretches.select(stretches.break_lines(corpus, breaks), edges, ~dropped)


def _came_before(keys: np.ndarray) -> np.ndarray:
    return np.asarray(_places(keys, keys) < np.arange(len(keys)))


def _is_among(keys: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.asarray(_places(keys, others) != ABSENT)


def _counts(keys: np.ndarray, others: np.ndarray) -> np.ndarray:
    """How often each key occurs among `others`."""
    counts = np.bincount(_places(others, others), minlength=len(others) + 1)  # `ABSENT` selects the last, which is 0
    return np.asarray(counts[_places(keys, others)])


def _ranks(keys: np.ndarray) -> np.ndarray:
    """How often each key has occurred before."""
    order, ranks = np.argsort(keys, kind="stable"), np.empty(len(keys), np.int64)
    ranks[order] = np.arange(len(keys)) - keys[order].searchsorted(keys[order])
    return ranks


def _places(keys: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Where each key first occurs among `others`, or `ABSENT`."""
    table = KeyTable(len(others))
    earlier = table.add(spread(others))  # sampled keys are all small, and a table needs them spread
    if keys is others:
        return np.where(earlier == ABSENT, np.arange(len(keys)), earlier)
    return table.find(spread(keys))


@_remembered
def _lines(corpus: Corpus) -> _Lines:
    codes = _codes(corpus)

    def of_chunk(ids: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        lengths = np.diff(np.flatnonzero(ids == BOUNDARY), prepend=-1)
        # A long line is cut into equal pieces, and its last piece takes what is left over.
        pieces = -(-lengths // _LONGEST_LINE)
        sizes = np.repeat(lengths // pieces, pieces)
        sizes[np.cumsum(pieces) - 1] += lengths % pieces
        stops = np.cumsum(sizes)
        return _fingerprints(codes[ids], stops - sizes, stops), sizes, ids[stops - 1] == BOUNDARY

    nothing = np.zeros(0, np.uint64), np.zeros(1, np.int64), np.zeros(0, bool)
    keys, sizes, is_ended = map(np.concatenate, zip(nothing, *parallel_map(of_chunk, corpus.raw_chunks()), strict=True))
    return _Lines(keys, np.cumsum(sizes), is_ended)


def _passages(corpus: Corpus, like: Corpus) -> _Passages:
    """A sample of passages. The text `like` sets their length and spacing, which must agree if two are compared."""
    return _sequences(corpus, _words_in(like, _PASSAGE_LETTERS), max(_PASSAGE_SPACING, like.tokens // _MOST_PASSAGES))


def _runs(corpus: Corpus, like: Corpus) -> _Passages:
    """The same for very long runs. All are looked at if they can be, so that a copy leaves no scraps."""
    return _sequences(corpus, _words_in(like, _RUN_LETTERS), 1 + like.tokens // _MOST_PASSAGES)


@_remembered
def _words_in(corpus: Corpus, letters: int) -> int:
    """How many of this text's words have so many letters."""
    counts = corpus.raw_counts[1:]
    total = np.fromiter(map(len, corpus.spool.words[1:]), np.int64, len(counts)) @ counts
    return max(int(letters * counts.sum() / max(total, 1)), 2)


@_remembered
def _sequences(corpus: Corpus, length: int, one_in: int) -> _Passages:
    """One in so many sequences of `length` words. They are chosen by their words, so a copy gives the same ones."""
    codes, highest = _codes(corpus), np.uint64((2**64 - 1) // one_in)
    words, positions, offset = np.zeros(0, np.int32), np.zeros(0, np.int64), 0
    found = [(np.zeros(0, np.uint64), positions, positions)]
    for ids in corpus.raw_chunks():
        # The last words of the chunk before come along, since a passage may begin there.
        places = np.flatnonzero(ids != BOUNDARY)
        words = np.concatenate([words[1 - length :], ids[places]])
        positions = np.concatenate([positions[1 - length :], places + offset])
        keys = _fingerprints(codes[words], slice(-length), slice(length, None))
        chosen = np.flatnonzero(keys <= highest)
        found.append((keys[chosen], positions[chosen], positions[chosen + length - 1] + 1))
        offset += len(ids)
    return _Passages(*map(np.concatenate, zip(*found, strict=True)))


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
