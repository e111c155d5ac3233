"""A class for any word, from its spelling. All that it needs is a list of words and their classes."""

from collections.abc import Sequence

import msgspec
import numpy as np

from wordclust.classes.spelling.features import describe, feature_keys, find_keys, spelling_of
from wordclust.classes.spelling.regression import Regression
from wordclust.runtime.parallel import blocks

_MOST_PASSES = 3
_WORK = 5_000_000  # words times classes. Within it, small vocabularies get more than one pass.
_MOST_WORK = 100_000_000  # beyond this, a sample of the words teaches


class Guesser(msgspec.Struct):
    """The weights of a `Regression`, rounded to a byte each, so that they take at most 4 MB."""

    keys: np.ndarray  # (features,) uint32, sorted
    weights: np.ndarray  # (features + 1, k) int8; the last row, of zeros, stands for every other feature
    sizes: np.ndarray  # (k,) each class's share of the words, in (0, 1); it settles ties. -inf for a class with none
    unit: float  # nats for each step of a weight

    def guess(self, words: Sequence[str]) -> np.ndarray:
        """The likeliest class of each of `words`."""
        rows, labels = find_keys(self.keys, feature_keys(words)), np.empty(len(words), np.int32)
        for block in blocks(len(words), 1 + 100_000 // len(self.sizes)):
            labels[block] = (self.weights[rows[block]].sum(axis=1, dtype=np.int16) + self.sizes).argmax(axis=1)
        return labels

    def reasons(self, word: str, label: int) -> list[tuple[str, float]]:
        """Each known feature of `word`, such as `-ing`, and the nats by which it favours class `label`, most first."""
        rows = find_keys(self.keys, feature_keys([word]))[0].tolist()
        known = [(name, row) for name, row in zip(describe(word), rows, strict=True) if row < len(self.keys)]
        return sorted(((name, self.unit * int(self.weights[row, label])) for name, row in known), key=lambda x: -x[1])


def fit_guesser(words: Sequence[str], labels: np.ndarray) -> Guesser:
    """Learn to guess `labels`, which count from 0. Words with the label -1 are left out."""
    spelling = spelling_of(tuple(words))
    regression, random = Regression(spelling, labels), np.random.default_rng(0)
    taught = np.flatnonzero(labels >= 0)
    for _ in range(np.clip(_WORK // (len(labels) * regression.k), 1, _MOST_PASSES)):
        regression.learn(random.permutation(taught)[: _MOST_WORK // regression.k])

    weights = regression.weights[:-1, : regression.k]
    order = np.argsort(spelling.keys[: len(weights)])
    unit = float(np.abs(weights).max(initial=1e-6)) / 127
    rounded = np.vstack([np.rint(weights / unit).astype(np.int8)[order], np.zeros(regression.k, np.int8)])
    sizes = np.bincount(labels[taught]) / (len(taught) + 1)
    return Guesser(spelling.keys[order], rounded, np.where(sizes > 0, sizes, -np.inf), unit)
