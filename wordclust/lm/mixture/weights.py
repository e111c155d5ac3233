"""A mixture's weights: P(w | h) = Σ weight_i(h) · P_i(w | h).

They are fixed, or adjusted by a network with one hidden layer that reads the components' features of the context. It
never sees the word, so the mixture sums to 1. `fit` finds them.
"""

from functools import partial

import numpy as np

from wordclust.lm.schema import WeightsRecord
from wordclust.runtime.jit import inner_kernel, kernel

LOWEST_SCORE = -30.0  # below the highest; it keeps every weight above 0

_vector_kernel = partial(kernel, fastmath={"reassoc", "contract"})


class Weights:
    """Stored weights, matched by name to a mixture's `columns` and `features`, which may be fewer."""

    def __init__(self, record: WeightsRecord | None, columns: list[str], features: list[str]) -> None:
        record = record or WeightsRecord(columns, np.ones(len(columns)))
        kept = _rows_of(columns, record.columns)
        self._log_fixed = np.log(record.fixed[kept]).astype(np.float32)
        self._fixed = record.fixed[None, kept] / record.fixed[kept].sum()
        self._layers = None
        if (network := record.network) is not None:
            read = _rows_of(features, network.features)  # a feature that is left out stays at its mean
            first = network.first[read] / network.spread[read, None].astype(np.float64)
            bias = network.first[-1] - network.centre[read] @ first
            self._layers = [np.array(layer, np.float32, order="C") for layer in (first, bias, network.second[:, kept])]

    def at(self, features: np.ndarray) -> np.ndarray:
        """The (contexts, columns) weights for (contexts, features). Fixed weights have one row for all."""
        if self._layers is None:
            return self._fixed
        weights = np.empty((len(features), len(self._log_fixed)), np.float32)
        first, bias, second = self._layers
        _log_weights(features, first, bias, second, self._log_fixed, weights)
        normalized = np.exp(weights, out=weights).astype(np.float64)
        normalized /= normalized.sum(axis=1, keepdims=True)
        return normalized

    def mix(self, features: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The (contexts, targets) probabilities from (contexts, targets, columns)."""
        if columns.shape[2] == 1:
            return columns[:, :, 0]
        mixed = np.empty(columns.shape[:2])
        _mix(self.at(features), columns, mixed)
        return mixed

    def pick(self, features: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
        """(contexts, count) columns, each as often as its weight says, to within one."""
        picks = np.empty((len(features), count), np.int32)
        _pick(self.at(features), random.random(len(features)), picks)
        return picks


def _rows_of(names: list[str], stored: list[str]) -> np.ndarray:
    positions = {name: position for position, name in enumerate(stored)}
    return np.array([positions[name] for name in names], np.int64)


@_vector_kernel
def _log_weights(
    features: np.ndarray, first: np.ndarray, bias: np.ndarray, second: np.ndarray, log_fixed: np.ndarray,
    scores: np.ndarray,
) -> None:  # fmt: skip
    hidden, room = np.empty(len(bias), np.float32), max(len(first), len(second)) + 8
    inputs, rows = np.empty(room, np.float32), np.empty(room, np.uint32)
    for i in range(len(scores)):
        _layer(features[i], first, bias, hidden, inputs, rows)
        for unit in range(len(hidden)):
            hidden[unit] = max(hidden[unit], np.float32(0))
        _layer(hidden, second, log_fixed, scores[i], inputs, rows)
        highest = scores[i, 0]
        for column in range(len(log_fixed)):
            highest = max(highest, scores[i, column])
        for column in range(len(log_fixed)):
            scores[i, column] = max(scores[i, column] - highest, np.float32(LOWEST_SCORE))


@partial(_vector_kernel, _nrt=False)
def _layer(
    given: np.ndarray, matrix: np.ndarray, bias: np.ndarray, result: np.ndarray, inputs: np.ndarray, rows: np.ndarray
) -> None:
    """bias + given · matrix. About half of what is given is 0, so the rest is gathered, and taken eight at a time."""
    count = 0
    for row in range(len(given)):
        inputs[count], rows[count] = given[row], row
        count += given[row] != 0
    for spare in range(count, count + 8):
        inputs[spare], rows[spare] = 0, 0
    for column in range(len(result)):
        result[column] = bias[column]
    for k in range(0, count, 8):
        a, b, c, d = inputs[k], inputs[k + 1], inputs[k + 2], inputs[k + 3]
        e, f, g, h = inputs[k + 4], inputs[k + 5], inputs[k + 6], inputs[k + 7]
        p, q, r, s = matrix[rows[k]], matrix[rows[k + 1]], matrix[rows[k + 2]], matrix[rows[k + 3]]
        t, u, v, w = matrix[rows[k + 4]], matrix[rows[k + 5]], matrix[rows[k + 6]], matrix[rows[k + 7]]
        for j in range(len(result)):
            result[j] += (a * p[j] + b * q[j] + c * r[j] + d * s[j]) + (e * t[j] + f * u[j] + g * v[j] + h * w[j])


@_vector_kernel
def _mix(weights: np.ndarray, columns: np.ndarray, mixed: np.ndarray) -> None:
    for i in range(len(mixed)):
        row = min(i, len(weights) - 1)  # fixed weights have one row for all
        for j in range(mixed.shape[1]):
            total = 0.0
            for column in range(columns.shape[2]):
                total += weights[row, column] * columns[i, j, column]
            mixed[i, j] = total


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
