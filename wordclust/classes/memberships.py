"""How well each class's contexts explain a word's. A context is the class of the next word, or of the previous one.

The likelihood of class c for a word is Π P(d | c) over the contexts d of its tokens. A word that is in several classes
draws each context from one of them, and its memberships are the shares that make its contexts likeliest.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from wordclust.classes.spelling import argmax
from wordclust.runtime.jit import inlined, inner_kernel
from wordclust.runtime.memory import require_memory
from wordclust.runtime.parallel import blocks, parallel_map

_SMOOTHING = 0.2  # tokens added to the average cell of the class bigram counts
_CANDIDATES = 12  # most classes that one word can be in
_STEPS = 30  # EM takes so many steps for each word.
# A word is taken to have had some more contexts in its own class: a few, and a share of its real number. The share
# keeps a class that is much like its own from taking half of it.
_PRIOR, _PRIOR_SHARE = 2.0, 0.08
_DAMPING = 0.8  # the power to which counts are raised, since one phrase can repeat a context many times
_ODDS = 5.0  # When candidates are picked, these are the prior odds in favour of the word's own class.
_LEAST_SHARE = 0.01


def neighbours_of(bigrams: csr_array) -> csr_array:
    """A row for each word: the counts of its successors by id, then those of its predecessors."""
    return hstack([bigrams, bigrams.T.tocsr()], "csr")[1:]


class _Text(NamedTuple):
    """Each word's class, and its neighbours as the arrays of a sparse matrix."""

    labels: np.ndarray
    starts: np.ndarray
    neighbours: np.ndarray
    counts: np.ndarray
    context_of: np.ndarray  # for each neighbour, the context that it counts as


class _Scratch(NamedTuple):
    """Working arrays of `_fit_mixtures`, for one word at a time."""

    tallies: np.ndarray  # (contexts,) how often the word has each
    seen: np.ndarray  # the contexts that it has
    claims: np.ndarray  # (width,) how many of them each class would take from its own
    expected: np.ndarray  # (candidates,) the sums of a step of EM
    table: np.ndarray  # (contexts, candidates) P(seen[i] | candidate j)


class Contexts:
    """The contexts of each class, when word i is in class `labels[i]`.

    The first `distinct` words, which are the commonest, are contexts of their own and do not count as their class.
    """

    def __init__(self, neighbours: csr_array, labels: np.ndarray, distinct: int = 0, width: int = 0) -> None:
        self.k = int(labels.max()) + 1
        groups = np.concatenate([[0], labels + 1])  # the boundary is a context of its own too
        groups[1 : distinct + 1] = self.k + 1 + np.arange(min(distinct, len(labels)))
        per_side = int(groups.max()) + 1
        require_memory(48 * self.k * per_side, f"the contexts of {self.k:,} classes", "use fewer classes")
        context_of = np.concatenate([groups, groups + per_side]).astype(np.int32)
        self._text = _Text(labels.astype(np.int32), neighbours.indptr, neighbours.indices, neighbours.data, context_of)

        by_class = np.zeros((self.k, 2 * per_side))
        _count(self._text, by_class)
        overall = by_class.sum(axis=0) + 1
        by_class += _SMOOTHING * overall / overall.mean()
        self._counts, self._sizes = by_class, by_class.sum(axis=1) / 2
        # (contexts, width) P(d | c). Columns past the last class are padding, and all but impossible.
        self._probabilities = np.full((by_class.shape[1], max(width, self.k)), 1e-30, np.float32)
        self._probabilities[:, : self.k] = (by_class / self._sizes[:, None]).T
        self._logs = np.log(self._probabilities)

    def log_likelihoods(self, words: np.ndarray) -> np.ndarray:
        """(words, width) log P(a word's contexts | class). Its own class is taken without the word."""
        scores = np.zeros((len(words), self._logs.shape[1]), np.float32)
        _score(self._text, self._counts, self._sizes, self._logs, words, scores, *self._tallies())
        return scores

    def memberships(self, words: np.ndarray) -> csr_array:
        """(words, k): the share of each word's tokens that belongs to each class. Its own class has the largest."""
        (contexts, width), candidates = self._probabilities.shape, min(_CANDIDATES, self.k)
        classes, shares = np.zeros((len(words), candidates), np.int32), np.zeros((len(words), candidates))

        def fit(block: slice) -> None:
            claims, table = np.empty(width, np.float32), np.empty((contexts, candidates))
            scratch = _Scratch(*self._tallies(), claims, np.empty(candidates), table)
            _fit_mixtures(self._text, self._probabilities, words[block], classes[block], shares[block], scratch)

        list(parallel_map(fit, blocks(len(words), 500)))
        # Keep each rival below the word's own class, which is first, and drop the smallest shares.
        np.minimum(shares[:, 1:], 0.999 * shares[:, :1], out=shares[:, 1:])
        shares[shares < _LEAST_SHARE * shares.sum(axis=1, keepdims=True)] = 0
        shares /= shares.sum(axis=1, keepdims=True)
        rows, places = np.nonzero(shares)
        return csr_array((shares[rows, places], (rows, classes[rows, places])), (len(words), self.k))

    def _tallies(self) -> tuple[np.ndarray, np.ndarray]:
        """Scratch arrays for `_tally`: a count for each context, and a list of the contexts seen."""
        return np.zeros(len(self._logs)), np.zeros(len(self._logs) + 1, np.int64)


@inner_kernel
def _count(text: _Text, by_class: np.ndarray) -> None:
    for word in range(len(text.labels)):
        for entry in range(text.starts[word], text.starts[word + 1]):
            by_class[text.labels[word], text.context_of[text.neighbours[entry]]] += text.counts[entry]


@inlined
def _tally(text: _Text, word: int, tallies: np.ndarray, seen: np.ndarray) -> int:
    """Add up a word's contexts in `tallies`, list them in `seen`, and return how many there are."""
    found = 0
    for entry in range(text.starts[word], text.starts[word + 1]):
        # The context is always written, and the list grows only if it is new. That spares a hard-to-predict branch.
        seen[found] = context = text.context_of[text.neighbours[entry]]
        found += tallies[context] == 0
        tallies[context] += text.counts[entry]
    return found


@inner_kernel
def _score(
    text: _Text, by_class: np.ndarray, sizes: np.ndarray, logs: np.ndarray, words: np.ndarray, scores: np.ndarray,
    tallies: np.ndarray, seen: np.ndarray,
) -> None:  # fmt: skip
    for row in range(len(words)):
        own, tokens, left_out = text.labels[words[row]], 0.0, 0.0
        for i in range(_tally(text, words[row], tallies, seen)):
            context = seen[i]
            times, tallies[context] = tallies[context], 0
            for c in range(scores.shape[1]):
                scores[row, c] += np.float32(times) * logs[context, c]
            tokens += times / 2
            left_out += times * math.log(by_class[own, context] - times)
        scores[row, own] = left_out - 2 * tokens * math.log(sizes[own] - tokens)


@inlined
def _mixed(shares: np.ndarray, row: int, table: np.ndarray, context: int) -> float:
    """A context's probability in one word's mixture."""
    total = 0.0
    for j in range(table.shape[1]):
        total += shares[row, j] * table[context, j]
    return total


@inner_kernel
def _fit_mixtures(
    text: _Text, probabilities: np.ndarray, words: np.ndarray, classes: np.ndarray, shares: np.ndarray,
    scratch: _Scratch,
) -> None:  # fmt: skip
    """For each of `words`, pick its candidate `classes`, its own first, and fit their `shares` by EM."""
    tallies, seen, claims, expected, table = scratch
    k, candidates = probabilities.shape[1], classes.shape[1]
    for row in range(len(words)):
        own = text.labels[words[row]]
        found = _tally(text, words[row], tallies, seen)
        prior = _PRIOR
        for i in range(found):
            tallies[seen[i]] **= _DAMPING
            prior += _PRIOR_SHARE * tallies[seen[i]]

        # The candidates are the classes that would claim most contexts from the word's own class, one against one.
        for c in range(k):
            claims[c] = 0
        for i in range(found):
            context = seen[i]
            times, rival = np.float32(tallies[context]), np.float32(_ODDS) * probabilities[context, own]
            for c in range(k):
                claims[c] += times * probabilities[context, c] / (probabilities[context, c] + rival)
        best = own
        for j in range(candidates):
            classes[row, j], claims[best], shares[row, j] = best, -1, 1 / candidates
            for i in range(found):
                table[i, j] = probabilities[seen[i], best]
            best = argmax(claims)

        # EM: each share becomes the number of contexts that its class is expected to have drawn.
        for _ in range(_STEPS):
            for j in range(candidates):
                expected[j] = 0
            for i in range(found):
                weight = tallies[seen[i]] / _mixed(shares, row, table, i)
                for j in range(candidates):
                    expected[j] += weight * table[i, j]
            for j in range(candidates):
                shares[row, j] *= expected[j]
            shares[row, 0] += prior

        # A rival keeps only the contexts that it explains better than the word's own class, and by how much it does.
        for j in range(candidates):
            expected[j] = 0
        for i in range(found):
            weight = tallies[seen[i]] / _mixed(shares, row, table, i)
            for j in range(1, candidates):
                expected[j] += weight * max(table[i, j] - table[i, 0], 0)
        for j in range(1, candidates):
            kept = shares[row, j] * expected[j]
            shares[row, 0] += shares[row, j] - kept
            shares[row, j] = kept
        for i in range(found):
            tallies[seen[i]] = 0
