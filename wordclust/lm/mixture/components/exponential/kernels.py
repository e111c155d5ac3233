"""A member's arithmetic: learning, scoring and drawing, which all share one softmax.

`rows` is always (contexts, templates): the features of each context, with -1 for none. `odds` is room for a number for
each output.
"""

import math

import numpy as np

from wordclust.lm.mixture.weights import vector_exp
from wordclust.runtime.jit import prefetch, vector_kernel

WIDTH = 128  # a constant, so that the compiler unrolls each loop over a vector
FEATURES = ("purity", "length")  # of a context, for the mixture's weights: Σ P(class)², and the hidden vector's
_CACHE_LINE = 64  # bytes

Outputs = tuple[np.ndarray, ...]  # the fields of an `OutputsRecord`

_real = np.float32


def aligned_vectors(*counts: int, dtype: type = np.float32) -> np.ndarray:
    """(*counts, WIDTH) zeros that start on a cache line."""
    size = math.prod(counts) * WIDTH
    room: np.ndarray = np.zeros(size + _CACHE_LINE, dtype)
    start = -room.ctypes.data % _CACHE_LINE // room.itemsize
    return room[start : start + size].reshape(*counts, WIDTH)


@vector_kernel
def learn(
    vectors: np.ndarray, squares: np.ndarray, outputs: Outputs, output_squares: np.ndarray, rows: np.ndarray,
    targets: np.ndarray, gain: float, rates: np.ndarray, output_rate: float, decay: float, least_error: float,
    work: np.ndarray, odds: np.ndarray,
) -> float:  # fmt: skip
    """A step of AdaGrad for each target, or none if `output_rate` is 0. Returns the log-likelihood of their outputs.

    The hidden vector is `gain` times the sum of the features' vectors. Each vector's step is its rate, by template in
    `rates`, over the root of its entry in `squares`, which sums the mean squares of its gradients.
    """
    starts, biases, output_vectors, paths, _ = outputs
    hidden, gradient = work[0], work[1]
    likelihood, owed = 0.0, _real(0)
    for i in range(len(rows)):
        _fetch_ahead(vectors, squares, rows, i + 1)
        for j in range(WIDTH):
            hidden[j] = gradient[j] = 0
        for row in rows[i]:
            if row >= 0:
                _add(hidden, vectors[row], _real(gain))
        hidden_square = _dot(hidden, hidden) / _real(WIDTH)

        first, stop = 0, starts[0]
        for level in range(2):
            right = paths[targets[i], level]
            inverse = _real(1 / _softmax(output_vectors, biases, first, stop, hidden, odds))
            likelihood += np.log(odds[right] * inverse)
            for output in range(first, stop if output_rate > 0 else first):
                error = odds[output] * inverse
                if output == right:
                    error -= _real(1)
                elif error < least_error:
                    # Most errors are tiny. They are saved up, and the one that fills the measure answers for them all.
                    owed += error
                    if owed < least_error:
                        continue
                    error = _real(least_error)
                    owed -= error
                output_squares[output] += error * error * hidden_square
                step = _real(output_rate) / np.sqrt(output_squares[output])
                kept, vector = _real(1) - step * _real(decay) * abs(error), output_vectors[output]
                for j in range(WIDTH):
                    before = vector[j]
                    gradient[j] += error * before
                    vector[j] = kept * before - step * error * hidden[j]
            if level == 0:
                first, stop = starts[right], starts[right + 1]

        square = _dot(gradient, gradient) / _real(WIDTH)
        for template in range(rows.shape[1] if output_rate > 0 else 0):
            row = rows[i, template]
            if row >= 0:
                squares[row] += square
                _add(vectors[row], gradient, -_real(gain) * rates[template] / np.sqrt(squares[row]))
    return likelihood


@vector_kernel
def add_up(vectors: np.ndarray, scales: np.ndarray, rows: np.ndarray, hidden: np.ndarray) -> None:
    """Add the stored vectors of each context's features to its (members, contexts, WIDTH) `hidden` vectors."""
    for i in range(len(rows)):
        _fetch_ahead(vectors, scales, rows, i + 1)
        for row in rows[i]:
            if row >= 0:
                for member in range(len(hidden)):
                    _add(hidden[member, i], vectors[row, member], scales[row])


@vector_kernel
def score(
    outputs: Outputs, hidden: np.ndarray, targets: np.ndarray, columns: np.ndarray, column: int, features: np.ndarray,
    feature: int, odds: np.ndarray, totals: np.ndarray,
) -> None:  # fmt: skip
    """Fill in a column of probabilities for the (contexts, targets), and `FEATURES` from `feature` on."""
    starts, biases, vectors, paths, shares = outputs
    for i in range(len(hidden)):
        total = _softmax(vectors, biases, 0, starts[0], hidden[i], odds)
        purity = 0.0
        for label in range(starts[0]):
            purity += odds[label] * odds[label]
            totals[label] = 0
        features[i, feature] = np.log(purity / total**2)
        features[i, feature + 1] = np.log1p(_dot(hidden[i], hidden[i]))
        for j in range(targets.shape[1]):
            word = targets[i, j]
            label, output = paths[word, 0], paths[word, 1]
            if totals[label] == 0:
                totals[label] = _softmax(vectors, biases, starts[label], starts[label + 1], hidden[i], odds)
            columns[i, j, column] = shares[word] * odds[label] * odds[output] / (total * totals[label])


@vector_kernel
def draw(
    outputs: Outputs, hidden: np.ndarray, contexts: np.ndarray, chances: np.ndarray, drawn: np.ndarray,
    odds: np.ndarray, totals: np.ndarray,
) -> None:  # fmt: skip
    """Draw an output for each of `contexts`, which are rising rows of `hidden`, by two `chances` from 0 to 1."""
    starts, biases, vectors, _, _ = outputs
    total = 0.0
    for i in range(len(contexts)):
        context = hidden[contexts[i]]
        if i == 0 or contexts[i] != contexts[i - 1]:
            total = _softmax(vectors, biases, 0, starts[0], context, odds)
            for label in range(starts[0]):
                totals[label] = 0
        label = _pick(odds, 0, starts[0], chances[i, 0] * total)
        if totals[label] == 0:
            totals[label] = _softmax(vectors, biases, starts[label], starts[label + 1], context, odds)
        drawn[i] = _pick(odds, starts[label], starts[label + 1], chances[i, 1] * totals[label])


@vector_kernel
def _pick(odds: np.ndarray, first: int, stop: int, chance: float) -> int:
    for output in range(first, stop - 1):
        chance -= odds[output]
        if chance < 0:
            return output
    return stop - 1


@vector_kernel
def _softmax(
    vectors: np.ndarray, biases: np.ndarray, first: int, stop: int, hidden: np.ndarray, odds: np.ndarray
) -> float:
    """Fill in the odds of the outputs from `first` to `stop`, and return their sum."""
    own, highest = odds[first:stop], _real(-1e30)
    rows, fours = vectors[first:stop], len(own) // 4 * 4
    for k in range(0, fours, 4):  # four dot products at a time, which read the hidden vector once
        a = b = c = d = _real(0)
        for j in range(WIDTH):
            a += rows[k, j] * hidden[j]
            b += rows[k + 1, j] * hidden[j]
            c += rows[k + 2, j] * hidden[j]
            d += rows[k + 3, j] * hidden[j]
        own[k], own[k + 1], own[k + 2], own[k + 3] = a, b, c, d
    for k in range(fours, len(own)):
        own[k] = _dot(rows[k], hidden)
    for k, bias in enumerate(biases[first:stop]):
        own[k] += bias
        highest = max(highest, own[k])
    total = 0.0
    for k in range(len(own)):
        own[k] = vector_exp(own[k] - highest)
        total += own[k]
    return total


@vector_kernel
def _dot(left: np.ndarray, right: np.ndarray) -> np.float32:
    total = _real(0)
    for j in range(WIDTH):
        total += left[j] * right[j]
    return total


@vector_kernel
def _add(total: np.ndarray, vector: np.ndarray, weight: np.float32) -> None:
    for j in range(WIDTH):
        total[j] += weight * _real(vector[j])


@vector_kernel
def _fetch_ahead(vectors: np.ndarray, numbers: np.ndarray, rows: np.ndarray, i: int) -> None:
    """Start reading the vectors of context `i`, and a number for each: they lie scattered far beyond the cache."""
    if i < len(rows):
        length = vectors.strides[0] // vectors.itemsize
        for row in rows[i]:
            if row >= 0:
                prefetch(numbers, np.int64(row))
                for j in range(0, length, _CACHE_LINE // vectors.itemsize):
                    prefetch(vectors, row * length + j)
