"""Placing rare words by their spelling as well as their contexts.

A word seen once has two neighbours, which say little. So a regression learns from all the words how spelling predicts
class, and each rare word moves to the class that its contexts and its spelling favour together. The better the words
are placed, the better the regression gets, so the two take turns.

Moving the rare words changes what the classes' contexts are. So a common word that was in its best class, by exchange's
measure, may follow to stay in it. Any other common word is where its method wanted it, and stays there.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from wordclust.classes.memberships import Contexts, neighbours_of
from wordclust.classes.spelling import Regression, spelling_of
from wordclust.methods.exchange import in_best_class, resettle
from wordclust.runtime.parallel import blocks, parallel_map
from wordclust.runtime.terminal import progress

_RARE = 100  # words seen more often than this stay where they are
# The commonest words are contexts of their own. With rare ones among them, smoothing would make small classes alike.
_MOST_DISTINCT, _LEAST_DISTINCT_COUNT = 500, 10
_FIRST_SAMPLE = 10_000  # The regression is fitted on so many words before any moves. More would entrench their classes.
_LEAST_Z_SCORE = 4.0  # Spelling must predict the classes better than chance by so many standard errors.
_FEWEST_ROUNDS, _MOST_ROUNDS = 2, 6
_WORK = 40_000_000  # The rounds together score about so many pairs of a word and a class.
_ROUND_WORK = 56_000_000  # One round trains on at most so many pairs. The other words move only in the last round.
_BLOCK_CELLS = 1 << 16  # A block of so many log-likelihoods stays in the processor's cache.


def place_by_spelling(
    bigrams: csr_array, words: Sequence[str], counts: np.ndarray, labels: np.ndarray,
    seed: int = 0, common_follow: bool = False, pinned: np.ndarray | None = None, fewer_rounds: bool = False,
) -> np.ndarray:  # fmt: skip
    """`labels`, improved. Each class keeps its number, and none is left empty.

    `bigrams` has the boundary at 0, and `words`, `counts`, `labels` and the mask `pinned` start with the word after it.
    Where spelling says nothing of the classes, as with arbitrary ids, no word moves. Without `common_follow`, no
    common word moves. `fewer_rounds` allows a quarter of the work.
    """
    used, dense_labels = np.unique(labels, return_inverse=True)
    regression = Regression(spelling_of(tuple(words)), dense_labels)
    random = np.random.default_rng(seed)
    if not _informative(regression.learn(random.permutation(len(labels))[:_FIRST_SAMPLE])):
        return labels

    # Fix the number of rounds, and the words that may move.
    free = np.ones(len(labels), bool) if pinned is None else ~pinned
    by_count = np.argsort(-counts, kind="stable")
    neighbours = neighbours_of(bigrams)
    distinct = min(int(np.count_nonzero(counts >= _LEAST_DISTINCT_COUNT)), _MOST_DISTINCT)
    work = _WORK // 4 if fewer_rounds else _WORK
    rounds = np.clip(work // (len(labels) * len(used)), _FEWEST_ROUNDS, _MOST_ROUNDS)
    training_size = _ROUND_WORK // len(used)
    followers = np.flatnonzero(free & (counts > _RARE) & common_follow & (rounds > 2))
    if len(followers):
        followers = in_best_class(bigrams, dense_labels, followers)
    for done in progress(range(rounds), "spelling"):
        if len(followers) and done in (2, 4):
            regression.labels[:] = resettle(bigrams, regression.labels, sweeps=[followers, followers])
        # Each class keeps its commonest word, so that none is emptied.
        movable = free & (counts <= _RARE)
        movable[by_count[np.unique(regression.labels[by_count], return_index=True)[1]]] = False
        # Training words come in random order. The rest are sorted, which makes them quicker to fetch.
        order = random.permutation(np.flatnonzero(movable))
        order[training_size:].sort()
        parts = blocks(len(order), 1 + _BLOCK_CELLS // regression.width)
        if done < rounds - 1:
            parts = [part for part in parts if part.start < training_size]
        # Threads score the blocks' contexts, while this one moves the words of each block in turn.
        contexts = Contexts(neighbours, regression.labels, distinct, regression.width)
        regression.start_round()
        evidence = parallel_map(contexts.log_likelihoods, [order[part] for part in parts])
        for part, own in zip(parts, evidence, strict=True):
            regression.move(order[part], own, learn=part.start < training_size)
    return used[regression.labels].astype(labels.dtype)


def _informative(margins: np.ndarray) -> bool:
    """Whether the regression, before it had seen them, gave words' own classes a clear margin over other words'."""
    return bool(margins.mean() > _LEAST_Z_SCORE * margins.std() / math.sqrt(len(margins)))
