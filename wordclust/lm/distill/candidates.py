"""The n-grams that may be worth listing, and how often a mixture expects each.

Text sampled from the mixture has each context about as often as real text would, unseen ones included. Drawing many
words at each place then estimates what follows a context, averaged over all the longer histories that end in it.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wordclust.counts.shards import NgramSource, Shards, Windows, deal
from wordclust.lm.backoff.lookup import ABSENT
from wordclust.lm.distill.seen import Seen
from wordclust.lm.distill.trie import Tier, Trie, merge
from wordclust.lm.mixture.mixture import Mixture
from wordclust.lm.mixture.sample import as_contexts
from wordclust.runtime.memory import release_mapped_pages
from wordclust.runtime.parallel import parallel_map
from wordclust.runtime.progress import progress
from wordclust.runtime.spill import Budget, Spill
from wordclust.text.batch import BOUNDARY

_DRAWS = 32  # at each place
_STREAMS, _STEPS = 512, 256  # of one block of sampled text
_SHARD_ROWS = 1 << 15
_FEWEST_PLACES = 2  # of an unseen context; one that the sample has once is far rarer than that suggests
_LEAST_GAIN = 2.0  # in nats over all draws; less is chance
_FEWEST_UNSEEN = 8_000_000  # candidates to keep however few entries are wanted, since their first gains are rough
_CERTAIN = 2.0**100  # a gain that passes any threshold but that for seen n-grams alone
_GAIN_BINS = _LEAST_GAIN * 1.05 ** np.arange(400)


class _Piece(NamedTuple):
    """One shard's part of a tier. Its `shorter` count from the shard's first context in the tier below."""

    symbols: np.ndarray
    shorter: np.ndarray
    places: np.ndarray
    contexts: np.ndarray
    targets: np.ndarray
    counts: np.ndarray
    gains: np.ndarray  # a first estimate of what listing each entry, or one that rests on it, would add


def sample_size(entries: int) -> int:
    """How many places to sample. It grows more slowly than the entries do."""
    return int(max(min(25 * entries, 380_000 * entries**0.18), 20_000))


def collect_candidates(mixture: Mixture, order: int, entries: int, seed: int, budget: Budget) -> Trie:
    """The seen n-grams and the most promising unseen ones. A mixture that is one word table gets no unseen ones."""
    shards, drawn = _sample_into_shards(mixture, order, sample_size(entries), seed, budget)
    seen, unigram = Seen(mixture.record, order - 1), (drawn + 1) / drawn.sum()
    spill, counted, histogram = Spill(budget), [], np.zeros(len(_GAIN_BINS) + 1, np.int64)
    tasks = parallel_map(lambda job: _count_shard(*job, seen, unigram), _with_first_words(shards, order, len(drawn)))
    for pieces, continues in zip(progress(tasks, "counting", len(shards)), shards.continues, strict=True):
        gains = np.concatenate([piece.gains[piece.gains < _CERTAIN] for piece in pieces])
        histogram += np.bincount(_GAIN_BINS.searchsorted(gains, "right"), minlength=len(histogram))
        counted.append(([_Piece(*map(spill.keep, piece)) for piece in pieces], continues))  # type: ignore[arg-type]
    del shards, tasks

    above = np.cumsum(histogram[::-1])[::-1][1:]  # how many unseen n-grams have at least each bin's gain
    least = _GAIN_BINS[max(int(np.count_nonzero(above > max(entries // 2, _FEWEST_UNSEEN))) - 1, 0)]
    if len(mixture.columns) == 1 and mixture.ngrams[0].name == mixture.columns[0].name:
        least = np.inf
    zero, words = np.zeros(1, np.int32), np.arange(len(drawn), dtype=np.int32)
    unigrams = Tier(zero, zero, np.array([drawn.sum() / _DRAWS]), 0 * words, words, drawn.astype(np.float32))
    longer = merge([seen.tiers, list(_join(counted, least))], order - 1)
    return Trie([unigrams, *longer], _DRAWS, mixture.ngrams[0].table.unigrams)


def _sample_into_shards(
    mixture: Mixture, order: int, places: int, seed: int, budget: Budget
) -> tuple[Shards, np.ndarray]:
    """A row for each place, and how often each word was drawn."""
    drawn = np.zeros(mixture.outcomes)

    def blocks() -> Iterator[Windows]:
        count = -(-places // (_STREAMS * _STEPS))
        steps = places // (count * _STREAMS)
        seeds = [np.random.default_rng([seed, block]) for block in range(count)]
        sampled = parallel_map(lambda random: _sample(mixture, order, steps, random), seeds)
        for words in progress(sampled, "sampling", count):
            drawn[:] += np.bincount(words[:, order:].reshape(-1), minlength=len(drawn))
            yield Windows(words)

    # A row is the context from its newest word back, then the draws, and last the one that the text went on with.
    columns = [(column, 0) for column in (*range(1, order + _DRAWS), 0)]
    trial = _sample(mixture, order, 32, np.random.default_rng(seed))[:, order:].reshape(-1)
    expected = np.bincount(trial, minlength=len(drawn)) * (places / len(trial))
    identity = np.arange(len(drawn), dtype=np.int32)[:, None]
    shards = deal(NgramSource(blocks, expected), identity, columns, budget, _SHARD_ROWS)
    release_mapped_pages()
    return shards, drawn


def _sample(mixture: Mixture, order: int, steps: int, random: np.random.Generator) -> np.ndarray:
    """A row for each place: the next word of the text, the words before it from the newest back, and the draws."""
    rows = np.empty((steps, _STREAMS, order + _DRAWS), np.int32)
    histories, streams = np.full((_STREAMS, order - 1), BOUNDARY, np.int32), np.arange(_STREAMS)
    for row in rows:
        row[:, order:] = mixture.draw(as_contexts(mixture, histories[:, ::-1]), _DRAWS, random)
        row[:, 0], row[:, 1:order] = row[streams, order + random.integers(_DRAWS, size=_STREAMS)], histories
        histories = np.where(row[:, :1] == BOUNDARY, np.int32(BOUNDARY), row[:, : order - 1])
    return rows.reshape(-1, order + _DRAWS)


def _with_first_words(shards: Shards, order: int, outcomes: int) -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
    """Each shard's rows. If its one first word has several shards, with the counts of the draws in all of them."""
    for first, stop in pairwise([*np.flatnonzero(~shards.continues).tolist(), len(shards)]):
        whole = None
        if stop - first > 1:
            draws = (shards[number].rows[:, order - 1 : -1].reshape(-1) for number in range(first, stop))
            whole = sum((np.bincount(words, minlength=outcomes) for words in draws), np.zeros(outcomes, np.int64))
        for number in range(first, stop):
            yield shards[number].rows, whole


def _count_shard(rows: np.ndarray, whole: np.ndarray | None, seen: Seen, unigram: np.ndarray) -> list[_Piece]:
    """A piece for each length of context. Seen n-grams get an infinite gain."""
    pieces: list[_Piece] = []
    links, size, depth = [], len(unigram), len(seen.tiers)
    numbers = np.zeros(len(rows), np.int64)  # of each row's context so far
    among_seen = np.zeros(1, np.int32)  # each of those contexts' number, or ABSENT
    shorter_keys, shorter_shares = np.arange(size), unigram
    for column in range(depth):
        # Number the contexts that are one word longer, and go on with the rows of those that are seen or common.
        distinct, numbers, places = np.unique(numbers * size + rows[:, column], return_inverse=True, return_counts=True)
        shorter, symbols = np.divmod(distinct, size)
        among_seen = seen.contexts(column, among_seen[shorter], symbols)
        kept = (places >= (_FEWEST_PLACES if column else 1)) | (among_seen != ABSENT)
        rows, numbers = rows[kept[numbers]], (np.cumsum(kept) - 1)[numbers[kept[numbers]]]
        shorter, symbols, places, among_seen = shorter[kept], symbols[kept], places[kept], among_seen[kept]

        # An entry's key is its context's number and its target.
        shared = column == 0 and whole is not None and len(rows) > 0
        if shared:
            assert whole is not None
            keys, counts, places = np.flatnonzero(whole), whole[whole > 0], np.array([whole.sum() // _DRAWS])
        else:
            keys, counts = np.unique(numbers[:, None] * size + rows[:, depth:-1], return_counts=True)
        contexts, targets = np.divmod(keys, size)
        is_seen = seen.entries(column, among_seen[contexts], targets) != ABSENT
        kept = np.flatnonzero(is_seen | ((counts > 1) & (places[contexts] >= _FEWEST_PLACES)))
        lower_keys = shorter[contexts[kept]] * size + targets[kept]
        lower = shorter_keys.searchsorted(lower_keys)
        has_lower = np.append(shorter_keys, -1)[lower] == lower_keys  # a pruned table may list an n-gram without it
        kept, lower = kept[has_lower], lower[has_lower]
        keys, counts, contexts, targets, is_seen = (array[kept] for array in (keys, counts, contexts, targets, is_seen))
        expected = _DRAWS * places[contexts] * shorter_shares[lower]
        gains = counts * np.log(counts / expected) - counts + expected
        if shared:  # other shards may have entries that rest on these
            gains[:] = _CERTAIN
        elif column + 1 < depth:  # an n-gram that the text repeats is a context, and may be needed as its head
            followed, times = np.unique(numbers * size + rows[:, -1], return_counts=True)
            heads = keys.searchsorted(followed[times >= _FEWEST_PLACES])
            gains[heads] = np.maximum(gains[heads], times[times >= _FEWEST_PLACES] * _DRAWS / 2)
        gains[is_seen] = np.inf
        pieces.append(_Piece(symbols, shorter, places, contexts, targets, counts, gains))
        links.append(lower)
        shorter_keys, shorter_shares = keys, counts / (_DRAWS * places[contexts])
        going = rows[:, column] != BOUNDARY
        rows, numbers = rows[going], numbers[going]

    for column in range(depth - 1, 0, -1):
        np.maximum.at(pieces[column - 1].gains, links[column], pieces[column].gains)
    return [_at_least(piece, _LEAST_GAIN) for piece in pieces]


def _at_least(piece: _Piece, gain: float) -> _Piece:
    kept = piece.gains >= gain
    integers = [array.astype(np.int32) for array in (*piece[:3], piece.contexts[kept], piece.targets[kept])]
    return _Piece._make([*integers, piece.counts[kept].astype(np.float32), piece.gains[kept].astype(np.float32)])


def _join(counted: list[tuple[list[_Piece], bool]], least: float) -> Iterator[Tier]:
    """The tiers, of the entries whose gain is at least `least`."""
    firsts = [0] * len(counted)  # the number of each shard's first context in the tier below
    for length in range(len(counted[0][0])):
        parts, contexts, has_word = [], 0, False
        for number, (pieces, continues) in enumerate(counted):
            piece = _at_least(_Piece(*(array[:] for array in pieces.pop(0))), least)
            if length == 0 and continues and has_word:  # an earlier shard gave its first word's entries
                firsts[number] = contexts - 1
                continue
            parts.append(
                piece._replace(shorter=piece.shorter + firsts[number], contexts=piece.contexts + contexts)[:-1]
            )
            firsts[number], contexts, has_word = contexts, contexts + len(piece.symbols), len(piece.symbols) > 0
        yield Tier(*map(np.concatenate, zip(*parts, strict=True)))
