"""A class bigram over soft memberships m:  P(w | v) = Σ_c Σ_d m(v, c) · P(d | c) · P(w | d).

Both tables come from expected counts. P(d | c) is smoothed by taking a fixed discount from each cell, or all of a
smaller one.
"""

import msgspec
import numpy as np
from scipy.sparse import csr_array

from wordclust.counts.files import StoredMatrix
from wordclust.counts.ngrams import Ngrams
from wordclust.runtime.parallel import blocks

_DISCOUNT = 0.6


class SoftBigram(msgspec.Struct):
    role: str
    memberships: StoredMatrix  # (words, classes)
    transitions: np.ndarray  # (classes, classes)
    emissions: StoredMatrix  # (words, classes); columns sum to 1

    def probabilities(self, ngrams: Ngrams) -> np.ndarray:
        memberships, emissions, previous = self.memberships.view(), self.emissions.view(), ngrams.history[0]
        if len(previous) == 1:
            return emissions[ngrams.targets] @ (memberships[previous] @ self.transitions)[0]
        parts = [
            emissions[ngrams.targets[block]].multiply(memberships[previous[block]] @ self.transitions).sum(axis=1)
            for block in blocks(len(previous), 1 + (1 << 20) // len(self.transitions))
        ]
        return np.concatenate(parts)


def train_soft(role: str, ngrams: Ngrams, memberships: csr_array) -> SoftBigram:
    bigrams = ngrams.bigrams(memberships.shape[0])
    emissions = csr_array(memberships.multiply(np.maximum(bigrams.sum(axis=0), 1)[:, None]))
    emissions.data /= emissions.sum(axis=0)[emissions.indices]

    expected = (memberships.T @ bigrams @ memberships).toarray()
    freed = np.minimum(expected, _DISCOUNT)
    lower = freed.sum(axis=0) + _DISCOUNT
    transitions = expected - freed + np.outer(freed.sum(axis=1) + 1e-6, lower / lower.sum())
    transitions /= transitions.sum(axis=1, keepdims=True)
    return SoftBigram(role, StoredMatrix.of(memberships), transitions, StoredMatrix.of(emissions))
