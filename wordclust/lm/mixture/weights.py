"""A mixture's weights: P(w | h) = Σ weight_i(h) · P_i(w | h).

They are fixed, or adjusted by a network with one hidden layer that reads the parts' features of the context. It never
sees the word, so the mixture sums to 1. `lm.fitting` finds them.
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
        kept = _positions(columns, record.columns)
        self._log_fixed = np.log(record.fixed[kept])
        # Without a network, there are no hidden units.
        self._first, self._second = np.zeros((0, len(features)), np.float32), np.zeros((len(columns), 0), np.float32)
        self._centre, self._bias = np.zeros(len(features), np.float32), np.zeros(0, np.float32)
        if (network := record.network) is not None:
            read = _positions(features, network.features)  # a feature that is left out stays at its mean
            self._first = np.ascontiguousarray(network.first[read].T / network.spread[read], np.float32)
            self._second = np.ascontiguousarray(network.second.T[kept], np.float32)
            self._centre, self._bias = network.centre[read].astype(np.float32), network.first[-1].astype(np.float32)

    def at(self, features: np.ndarray) -> np.ndarray:
        """The (contexts, columns) weights for (contexts, features)."""
        weights = np.empty((len(features) if len(self._bias) else 1, len(self._log_fixed)))
        _weigh(features, self._centre, self._first, self._bias, self._second, self._log_fixed, weights)
        return weights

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


def _positions(names: list[str], stored: list[str]) -> np.ndarray:
    places = {name: place for place, name in enumerate(stored)}
    return np.array([places[name] for name in names], np.int64)


@_vector_kernel
def _weigh(
    features: np.ndarray, centre: np.ndarray, first: np.ndarray, bias: np.ndarray, second: np.ndarray,
    log_fixed: np.ndarray, weights: np.ndarray,
) -> None:  # fmt: skip
    centred, hidden = np.empty(len(centre), np.float32), np.empty(len(bias), np.float32)
    for i in range(len(weights)):
        for feature in range(len(centre)):
            centred[feature] = features[i, feature] - centre[feature]
        for unit in range(len(hidden)):
            activation = bias[unit]
            for feature in range(len(centred)):
                activation += first[unit, feature] * centred[feature]
            hidden[unit] = max(activation, np.float32(0))
        highest = -np.inf
        for column in range(len(log_fixed)):
            adjustment = np.float32(0)
            for unit in range(len(hidden)):
                adjustment += second[column, unit] * hidden[unit]
            weights[i, column] = log_fixed[column] + adjustment
            highest = max(highest, weights[i, column])
        total = 0.0
        for column in range(len(log_fixed)):
            weights[i, column] = np.exp(np.float32(max(weights[i, column] - highest, LOWEST_SCORE)))
            total += weights[i, column]
        for column in range(len(log_fixed)):
            weights[i, column] *= 1 / total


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
