"""Logistic regression from spelling to class: P(c | word) ∝ exp Σ weights[f, c] over the word's features f.

It learns one word at a time, by gradient steps that shrink as a feature recurs. Each word type counts once, so the rare
words, which need it, are the ones that teach it.
"""

import math
from functools import partial

import numpy as np

from wordclust.classes.spelling.features import Spelling
from wordclust.runtime.jit import kernel
from wordclust.runtime.parallel import blocks

_MOST_WEIGHTS = 4_000_000  # the more classes, the fewer features; this bounds time, memory and model files
_RATE, _PATIENCE = 0.5, 10.0  # a feature's nth step has the size _RATE / √(n + _PATIENCE)
_LANES = 16  # rows are padded to a multiple of this, which spares the vector loops a scalar tail
_BLOCK_CELLS = 1 << 16
_IMPOSSIBLE = -1e30  # a log-probability


class Regression:
    """The regression for the words of `spelling`, and each word's present class in `labels`."""

    def __init__(self, spelling: Spelling, labels: np.ndarray) -> None:
        self.labels, self.k = labels.astype(np.int32), int(labels.max()) + 1
        self.width = -(-self.k // _LANES) * _LANES
        self.weights = np.zeros((min(len(spelling.keys), _MOST_WEIGHTS // self.width), self.width), np.float32)
        self._features = spelling.features
        self._steps = np.zeros(len(self.weights), np.float32)  # that each feature has made
        self._credits = np.zeros(len(labels), np.float32)  # what each word's last step added to its own class's logit

    def blocks(self, words: np.ndarray) -> list[np.ndarray]:
        """`words` in pieces whose evidence stays in cache."""
        return [words[part] for part in blocks(len(words), 1 + _BLOCK_CELLS // self.width)]

    def learn(self, words: np.ndarray, evidence: np.ndarray, trust: float) -> np.ndarray:
        """Give each of `words` its likeliest class, and learn from it. Returns its logits from before that step.

        A word's score in each class is its row of the (words, width) `evidence`, plus `trust` times its logit.
        """
        logits = np.zeros_like(evidence)
        logits[:, self.k :] = _IMPOSSIBLE
        state = (self.weights, self._steps, self._credits, self.labels)
        _learn(self._features, *state, words, evidence, np.float32(trust), logits)
        return logits

    def learn_labels(self, words: np.ndarray) -> np.ndarray:
        """Learn the classes that `words` have. Returns how much likelier each was than the previous word's, in nats."""
        leads = [np.zeros(0, np.float32)]
        for block in self.blocks(words):
            rows, labels = np.arange(len(block)), self.labels[block]
            evidence = np.full((len(block), self.width), _IMPOSSIBLE, np.float32)
            evidence[rows, labels] = 0
            logits = self.learn(block, evidence, 0)
            leads.append(logits[rows, labels] - logits[rows, np.roll(labels, 1)])
        return np.concatenate(leads)


@partial(kernel, fastmath=True, _nrt=False)  # fastmath lets the sum vectorize
def _softmax(scores: np.ndarray, bits: np.ndarray, shares: np.ndarray) -> int:
    """Fill `shares`, and return the first best place. `bits` is `scores` as integers, whose maximum vectorizes."""
    top, best = np.int32(-0x80000000), np.int32(len(bits))
    for c in range(len(bits)):
        top = max(top, np.int32(bits[c] ^ ((bits[c] >> 31) & 0x7FFFFFFF)))
    wanted = np.int32(top ^ ((top >> 31) & 0x7FFFFFFF))
    for c in range(len(bits)):
        best = min(best, np.int32(c if bits[c] == wanted else 0x7FFFFFFF))
    peak, total = scores[best], np.float32(0)
    for c in range(len(scores)):
        # exp(x) ≈ (1 + x / 64)^64 is close enough for a gradient, and it vectorizes. Far below the peak it is 0.
        gap = scores[c] - peak
        share = np.float32(1) + gap * np.float32(1 / 64) if gap > np.float32(-16) else np.float32(0)
        for _ in range(6):
            share *= share
        shares[c] = share
        total += share
    for c in range(len(scores)):
        shares[c] *= np.float32(1) / total
    return int(best)


@kernel
def _learn(
    features: np.ndarray, weights: np.ndarray, steps: np.ndarray, credits: np.ndarray, labels: np.ndarray,
    words: np.ndarray, evidence: np.ndarray, trust: np.float32, logits: np.ndarray,
) -> None:  # fmt: skip
    width = weights.shape[1]
    scores, predicted, gradient = np.empty(width, np.float32), np.empty(width, np.float32), np.empty(width, np.float32)
    bits = scores.view(np.int32)
    for row in range(len(words)):
        word = words[row]
        for column in range(features.shape[1]):
            feature = features[word, column]
            if feature < len(weights):
                for c in range(width):
                    logits[row, c] += weights[feature, c]
        for c in range(width):
            scores[c] = logits[row, c]
        _softmax(scores, bits, predicted)

        for c in range(width):
            scores[c] = evidence[row, c] + trust * logits[row, c]
        scores[labels[word]] -= trust * credits[word]  # a word is no witness for itself
        labels[word] = _softmax(scores, bits, gradient)

        for c in range(width):
            gradient[c] -= predicted[c]
        credits[word] = 0
        for column in range(features.shape[1]):
            feature = features[word, column]
            if feature < len(weights):
                steps[feature] += 1
                rate = np.float32(_RATE / math.sqrt(steps[feature] + _PATIENCE))
                credits[word] += rate * gradient[labels[word]]
                for c in range(width):
                    weights[feature, c] += rate * gradient[c]
