"""Placing rare words by their spelling as well as their contexts.

A word seen once has two neighbours, which say little. So a regression learns from all the words how spelling predicts
class, and each rare word moves to the class c with the highest

    log P(its contexts | c) + 2 log P(c | its spelling).

The better the words are placed, the better the regression gets, so the two take turns.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from wordclust.classes.memberships import Contexts, neighbours_of
from wordclust.classes.spelling.features import spelling_of
from wordclust.classes.spelling.regression import Regression
from wordclust.methods.exchange import resettle
from wordclust.runtime.parallel import parallel_map
from wordclust.runtime.progress import progress

_RARE = 100  # words seen more often than this stay where they are
_DISTINCT = 500  # commonest words that are contexts of their own
_TRUST = 2.0  # the weight of spelling against contexts
_FEWEST_ROUNDS, _MOST_ROUNDS = 2, 12
_WORK = 80_000_000  # words times classes, in all rounds together
_FIRST_LESSONS = 50_000  # most words that are learnt from before any moves
_LEAST_CERTAINTY = 4.0  # that spelling says something, in standard errors


def place_by_spelling(
    bigrams: csr_array, words: Sequence[str], counts: np.ndarray, labels: np.ndarray,
    seed: int = 0, exchange_common: bool = False,
) -> np.ndarray:  # fmt: skip
    """`labels`, improved. Each class keeps its number, and none is left empty.

    `bigrams` has the boundary at 0, and `words`, `counts` and `labels` start with the word after it. Where spelling
    says nothing of the classes, as with arbitrary ids, no word moves. With `exchange_common`, the common words
    follow the rare ones by exchange; otherwise they stay.
    """
    used, dense_labels = np.unique(labels, return_inverse=True)
    regression = Regression(spelling_of(tuple(words)), dense_labels)
    random = np.random.default_rng(seed)
    if not _informative(regression.learn_labels(random.permutation(len(labels))[:_FIRST_LESSONS])):
        return labels

    by_count = np.argsort(-counts, kind="stable")
    neighbours = neighbours_of(bigrams)
    rounds = min(max(_WORK // (len(labels) * len(used)), _FEWEST_ROUNDS), _MOST_ROUNDS)
    for done in progress(range(rounds), "spelling"):
        if exchange_common and done % 3 == 2:
            regression.labels[:] = resettle(bigrams, regression.labels, np.arange(0), np.flatnonzero(counts > _RARE))
        movable = counts <= _RARE
        movable[by_count[np.unique(regression.labels[by_count], return_index=True)[1]]] = False  # a class's commonest
        contexts = Contexts(neighbours, regression.labels, _DISTINCT, regression.width)
        parts = regression.blocks(random.permutation(np.flatnonzero(movable)))
        for part, evidence in zip(parts, parallel_map(contexts.log_likelihoods, parts), strict=True):
            regression.learn(part, evidence, _TRUST)
    return used[regression.labels].astype(labels.dtype)


def _informative(leads: np.ndarray) -> bool:
    """Whether the regression, before it had seen them, gave words' own classes a clear lead over other words'."""
    return bool(leads.mean() > _LEAST_CERTAINTY * leads.std() / math.sqrt(len(leads)))
