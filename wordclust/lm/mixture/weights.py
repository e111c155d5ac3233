"""A mixture's weights: P(w | h) = Σ weight_i(h) · P_i(w | h).

They are fixed, or adjusted by a network with one hidden layer that reads the components' features of the context. It
never sees the word, so the mixture sums to 1. `fit` finds them.
"""

import numpy as np

from wordclust.lm.schema import WeightsRecord
from wordclust.runtime.jit import inlined, inner_kernel, vector_kernel

_LANES = 32  # a loop whose length is a multiple of this runs wholly in vector instructions
_LOWEST_EXPONENT = -30.0  # it keeps every weight above 0
_MANTISSA_BITS, _BITS_OF_1 = 23, 0x3F800000  # of a float32
_LOG_2 = np.log(2.0)
_real = np.float32


class Weights:
    """Stored weights, matched by name to a mixture's `columns` and `features`, which may be fewer."""

    def __init__(self, record: WeightsRecord | None, columns: list[str], features: list[str]) -> None:
        record = record or WeightsRecord(columns, np.ones(len(columns)))
        kept = _rows_of(columns, record.columns)
        self._fixed: np.ndarray = record.fixed[None, kept] / record.fixed[kept].sum()
        self._layers = None
        if (network := record.network) is not None:
            read = _rows_of(features, network.features)  # a feature that is left out stays at its mean
            # Standardizing is folded into the first layer, and the fixed weights are the bias of the last.
            first = network.first[read] / network.spread[read, None].astype(np.float64)
            bias = network.first[-1] - network.centre[read] @ first
            last = np.vstack([network.second[:, kept], np.log(record.fixed[kept])])
            last = np.pad(last, ((0, 0), (0, -len(kept) % _LANES)), "edge")
            self._layers = [np.array(layer, np.float32, order="C") for layer in (np.vstack([first, bias]), last)]

    def at(self, features: np.ndarray) -> np.ndarray:
        """The (contexts, columns) weights for (contexts, features). Fixed weights have one row for all."""
        if self._layers is None:
            return self._fixed
        (first, last), weights = self._layers, np.empty((len(features), self._fixed.size))
        # The rows are for the hidden units, the scores, and a layer's inputs with the eight that `_layer` pads them by.
        scratch = np.empty((3, max(*first.shape, *last.shape) + 8), np.float32)
        _weigh(features, first, last, scratch, np.empty(scratch.shape[1], np.uint32), weights)
        return weights

    def mix(self, features: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The (contexts, targets) probabilities from (contexts, targets, columns)."""
        if columns.shape[2] == 1:
            return columns[:, :, 0]
        mixed: np.ndarray = np.einsum("ijc,ic->ij", columns, self.at(features))
        return mixed

    def pick(self, features: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
        """(contexts, count) columns, each as often as its weight says, to within one."""
        picks = np.empty((len(features), count), np.int32)
        _pick(self.at(features), random.random(len(features)), picks)
        return picks


def _rows_of(names: list[str], stored: list[str]) -> np.ndarray:
    rows = {name: row for row, name in enumerate(stored)}
    return np.array([rows[name] for name in names], np.int64)


@vector_kernel
def _weigh(
    features: np.ndarray, first: np.ndarray, last: np.ndarray, scratch: np.ndarray, rows: np.ndarray,
    weights: np.ndarray,
) -> None:  # fmt: skip
    """Fill in softmax(relu(features · first) · last) for each context. The last row of each layer is its bias."""
    hidden, scores, inputs = scratch[0, : first.shape[1]], scratch[1, : last.shape[1]], scratch[2]
    for i in range(len(weights)):
        _layer(features[i], first, hidden, inputs, rows)
        for unit in range(len(hidden)):
            hidden[unit] = hidden[unit] if hidden[unit] > 0 else np.float32(0)
        _layer(hidden, last, scores, inputs, rows)
        # The padding repeats the last score, so it changes no maximum. It is left out of the sum.
        highest, total, own = scores[0], 0.0, weights[i]
        for column in range(len(scores)):
            highest = scores[column] if scores[column] > highest else highest
        for column in range(len(scores)):
            scores[column] = vector_exp(scores[column] - highest)
        for column in range(len(own)):
            total += scores[column]
        for column in range(len(own)):
            own[column] = scores[column] * (1 / total)


@vector_kernel
def _layer(given: np.ndarray, matrix: np.ndarray, result: np.ndarray, inputs: np.ndarray, rows: np.ndarray) -> None:
    """bias + given · matrix. About half of what is given is 0, so the rest is gathered, and taken eight at a time."""
    count = 0
    for row in range(len(given)):
        inputs[count], rows[count] = given[row], row
        count += given[row] != 0
    for spare in range(count, count + 8):
        inputs[spare], rows[spare] = 0, 0
    for column in range(len(result)):
        result[column] = matrix[len(given), column]
    for k in range(0, count, 8):
        a, b, c, d = inputs[k], inputs[k + 1], inputs[k + 2], inputs[k + 3]
        e, f, g, h = inputs[k + 4], inputs[k + 5], inputs[k + 6], inputs[k + 7]
        p, q, r, s = matrix[rows[k]], matrix[rows[k + 1]], matrix[rows[k + 2]], matrix[rows[k + 3]]
        t, u, v, w = matrix[rows[k + 4]], matrix[rows[k + 5]], matrix[rows[k + 6]], matrix[rows[k + 7]]
        for j in range(len(result)):
            result[j] += (a * p[j] + b * q[j] + c * r[j] + d * s[j]) + (e * t[j] + f * u[j] + g * v[j] + h * w[j])


@inlined
def vector_exp(x: np.float32) -> np.float32:
    """exp(x) for x up to 0, as 2^-halvings · exp(r) with a series for the small r. The library's is not vectorized."""
    x = x if x > _real(_LOWEST_EXPONENT) else _real(_LOWEST_EXPONENT)
    halvings = np.int32(_real(0.5) - x * _real(1 / _LOG_2))
    r = x + _real(halvings) * _real(_LOG_2)
    series = _real(1 / 6) + r * (_real(1 / 24) + r * (_real(1 / 120) + r * _real(1 / 720)))
    series = _real(1) + r * (_real(1) + r * (_real(1 / 2) + r * series))
    return series * np.int32(_BITS_OF_1 - (halvings << _MANTISSA_BITS)).view(np.float32)


@inner_kernel
def _pick(weights: np.ndarray, offsets: np.ndarray, picks: np.ndarray) -> None:
    """Systematic sampling: evenly spaced points from a random offset, on the line of the weights end to end."""
    for i in range(len(picks)):
        row, column = min(i, len(weights) - 1), 0
        end = weights[row, 0]
        for j in range(picks.shape[1]):
            while end * picks.shape[1] <= j + offsets[i] and column + 1 < weights.shape[1]:
                column += 1
                end += weights[row, column]
            picks[i, j] = column
