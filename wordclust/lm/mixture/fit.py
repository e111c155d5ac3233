"""Fitting a mixture's weights on held-out text.

Fixed weights come from EM. Weights that depend on the context come from a network, trained from those by Adam.
"""

from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from wordclust.lm.mixture.components.ngrams import IN_ALL_TEXT
from wordclust.lm.mixture.mixture import Background, Mixture
from wordclust.lm.mixture.weights import Weights, vector_exp
from wordclust.lm.query import Contexts
from wordclust.lm.schema import BackgroundRecord, ExponentialRecord, MixtureRecord, Network, WeightsRecord
from wordclust.runtime.jit import inlined, prefetch, vector_kernel
from wordclust.runtime.parallel import blocks, parallel_map, serial_blas
from wordclust.runtime.terminal import progress

_FEWEST_TOKENS = 5000  # for a network; with fewer, fixed weights are up to 2% better
_FEWEST_OF_TWO_KINDS = 500  # no fixed weights suit both new lines and repeated ones
_MOST_TOKENS = 500_000  # whose scores are held in memory
_SAMPLE = 100_000  # tokens, enough for fixed weights and for the features' means
_SETTLED = 5e-5  # EM stops when no weight moves by more
_STRETCHES = 16  # that the text is cut into, at the least
_LONGEST_STRETCH = 4000  # tokens; a longer one may hold all there is of a genre or a language

# The shares of new lines in the weights' text that are tried.
_FIRST_SHARE, _HIGHER_SHARES, _LOWER_SHARES = 1 / 4, (3 / 8, 1 / 2, 5 / 8, 3 / 4, 7 / 8), (3 / 16, 1 / 8, 1 / 16)
# A network can learn a few new lines by heart. So one token in so many is fitted with the word n-gram alone.
_PLAIN_ONE_IN = 50

_BEYOND_UNIGRAM = 0.25  # A background model may get this much more weight than its unigram earns.
_MOST_FOR_BACKGROUND = 0.8
_SMALL_SAMPLE = 20_000  # tokens, enough to tell whether a background model is within its limit

_HIDDEN = 64
_TOKENS_FOR_MORE = 200_000  # with more, the network is twice as wide and decays less, which gains 0.5%
_BATCH, _MOST_EPOCHS, _MOST_UPDATES = 256, 14, 8000  # half the epochs lose 0.25%
_RATE, _DECAY, _DROPOUT = 9e-3, 0.3, 0.15
_LEAST_SPREAD = 0.05  # added to a feature's, since it may never vary


class HeldOut(NamedTuple):
    """Text that no component has seen."""

    text: np.ndarray  # (tokens + 1, views), from a first boundary on
    ids: np.ndarray  # (tokens,)
    counted: np.ndarray  # (tokens,) whether the components know the word
    is_new: np.ndarray | None = None  # (tokens,) if the text is of two kinds: new lines, and lines as they come


class _Attempt(NamedTuple):
    """Weights, and what they gain on new lines and on lines as they come."""

    weights: WeightsRecord
    on_new: float
    on_others: float

    @property
    def smaller_gain(self) -> float:
        return min(self.on_new, self.on_others)


def fit_weights(record: MixtureRecord, held_out: HeldOut, seed: int, check: bool) -> tuple[WeightsRecord, float]:
    """The weights, and the held-out text's perplexity.

    Weights suit the text that they were fitted on a little too well. With `check`, a second set is fitted without a
    quarter of the text, and the perplexity is raised by how much worse that set does on the quarter.
    """
    mixture = Mixture(replace(record, weights=None))
    probabilities, features, positions = _read_columns(mixture, held_out)
    names, tokens = [column.name for column in mixture.columns], np.arange(len(features))
    is_new = np.ones(len(tokens), bool) if held_out.is_new is None else held_out.is_new[positions]
    has_two_kinds = is_new.any() and not is_new.all()
    adaptive = bool(mixture.features) and len(tokens) >= (_FEWEST_OF_TWO_KINDS if has_two_kinds else _FEWEST_TOKENS)
    fitted_on = _with_backgrounds_bounded(mixture, held_out.ids[positions], probabilities)
    if has_two_kinds and adaptive:
        fitted_on = fitted_on.copy()
        fitted_on[::_PLAIN_ONE_IN, 1:] = 0

    def fit(rows: np.ndarray) -> WeightsRecord:
        """Fit weights on some of the tokens."""
        sample = fitted_on[rows[:: 1 + len(rows) // _SAMPLE]]
        if not adaptive:
            return WeightsRecord(names, fixed_weights(sample))
        fixed, random = fixed_weights(sample, steps=10), np.random.default_rng(seed)
        return WeightsRecord(names, fixed, fit_network(fitted_on, features, rows, mixture.features, fixed, random))

    def losses(weights: WeightsRecord) -> np.ndarray:
        """The negative log probability of each token."""
        mix = Weights(weights, names, mixture.features).mix
        mixed = [mix(features[b], probabilities[b, None].astype(np.float64)) for b in blocks(len(tokens), 4096)]
        return np.asarray(-np.log(np.concatenate(mixed)[:, 0]))

    # The text is cut into stretches, of which every fourth is in the quarter.
    quarter = tokens * max(_STRETCHES, len(tokens) // _LONGEST_STRETCH) // len(tokens) % 4 == 3
    with serial_blas():
        if has_two_kinds:
            plain = -np.log(probabilities[:, 0].clip(1e-30))
            weights = _fit_both_kinds(fit, lambda weights: plain - losses(weights), tokens[is_new], tokens[~is_new])
            second = []
        else:
            weights, *second = parallel_map(fit, [tokens, tokens[~quarter]] if check and adaptive else [tokens])
        own = losses(weights)
        optimism = max((losses(second[0]) - own)[quarter].mean(), 0) if second else 0
    return weights, float(np.exp(own.mean() + optimism))


def _fit_both_kinds(
    fit: Callable[[np.ndarray], WeightsRecord], gains: Callable[[WeightsRecord], np.ndarray], new: np.ndarray,
    as_they_come: np.ndarray,
) -> WeightsRecord:  # fmt: skip
    """Weights that beat the word n-gram on both kinds of token, which `gains` measures.

    They are fitted on a sample in which a share of the tokens are new. That share starts at a quarter. It rises while
    the new tokens gain less than the others, or falls while the others lose.
    """
    random, size = np.random.default_rng(0), len(new) + len(as_they_come)

    def attempt(share: float) -> _Attempt:
        counts = [(new, round(share * size)), (as_they_come, round((1 - share) * size))]
        weights = fit(np.concatenate([np.resize(random.permutation(kind), count) for kind, count in counts]))
        gained = gains(weights)
        return _Attempt(weights, gained[new].mean(), gained[as_they_come].mean())

    best = attempt(_FIRST_SHARE)
    is_rising = best.on_new < best.on_others
    for share in _HIGHER_SHARES if is_rising else _LOWER_SHARES:
        is_settled = best.on_new >= best.on_others if is_rising else best.on_others > 0
        if is_settled or (step := attempt(share)).smaller_gain < best.smaller_gain:
            break
        best = step
    return best.weights


def _with_backgrounds_bounded(mixture: Mixture, ids: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """The probabilities to fit on, so that the user's own text keeps a share of the weight.

    A background model may have seen the held-out text, and would then take all of it. Its unigram cannot remember a
    text, so the weight which that earns against our unigram sets its limit. As many tokens as it takes to keep it
    there are fitted without it, and without whatever learned from its sample.
    """
    # The first of a background model's columns is the model itself.
    own = [column for part, column, _ in mixture.components if isinstance(part, Background) and not part.is_peer]
    if not own:
        return probabilities
    sample = slice(None, None, 1 + len(ids) // _SMALL_SAMPLE)
    words, places = np.unique(ids[sample], return_inverse=True)
    unigrams = mixture.read(Contexts.of(words[None, :0], mixture.symbols), words[None]).columns[0]
    earned = np.array([fixed_weights(unigrams[:, [0, column]][places])[1] for column in own])
    limits = np.minimum(earned + _BEYOND_UNIGRAM, _MOST_FOR_BACKGROUND)

    # The exponential model learns from the backgrounds' samples, as the tables of all text do.
    is_derived = np.array([
        isinstance(record, BackgroundRecord | ExponentialRecord) or IN_ALL_TEXT in column.name
        for record, (part, _, _) in zip(mixture.record.parts, mixture.components, strict=True)
        for column in part.columns
    ])  # fmt: skip
    lots = np.random.default_rng(0).random(len(ids))

    def without(share: float, tokens: slice = slice(None)) -> np.ndarray:
        """The probabilities, with the derived columns at 0 for a `share` of the tokens."""
        return np.where((lots[tokens, None] < share) & is_derived, 0, probabilities[tokens])

    def is_enough(share: float) -> bool:
        return bool((fixed_weights(without(share, sample), steps=100)[own] <= limits).all())

    # Find the least share that keeps every background within its limit.
    if is_enough(0):
        return probabilities
    shares = np.linspace(0, 1, 64).tolist()
    return without(shares[bisect_left(shares, True, key=is_enough)])


def _read_columns(mixture: Mixture, held_out: HeldOut) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The (tokens, columns) probabilities, the (tokens, features) and the positions of the tokens that count."""
    text, ids, counted, _ = held_out
    chosen = blocks(len(ids), mixture.block)[:: 1 + len(ids) // _MOST_TOKENS]  # spread out, since a text may drift
    edges = np.cumsum([0, *(np.count_nonzero(counted[block]) for block in chosen)])
    probabilities = np.empty((edges[-1], len(mixture.columns)), np.float32)
    features = np.empty((edges[-1], len(mixture.features)), np.float32)
    read = parallel_map(lambda block: mixture.read_block(text, ids, block), chosen)
    for block, scores, start, stop in zip(chosen, read, edges, edges[1:], strict=False):
        probabilities[start:stop] = scores.columns[counted[block], 0]
        features[start:stop] = scores.features[counted[block]]
    return probabilities, features, np.concatenate([block.start + np.flatnonzero(counted[block]) for block in chosen])


def fixed_weights(probabilities: np.ndarray, steps: int = 500) -> np.ndarray:
    """EM, with one imagined token shared among the columns so that no weight reaches 0."""
    tokens, columns = probabilities.shape
    weights, by_column = np.full(columns, 1 / columns), np.ascontiguousarray(probabilities.T)
    for _ in range(steps):
        before = weights
        inverses = 1 / (before.astype(by_column.dtype) @ by_column)
        weights = (before * (by_column @ inverses) + 1 / columns) / (tokens + 1)
        if np.abs(weights - before).max() < _SETTLED:
            break
    return weights


def fit_network(
    probabilities: np.ndarray, features: np.ndarray, tokens: np.ndarray, names: list[str], fixed: np.ndarray,
    random: np.random.Generator,
) -> Network:  # fmt: skip
    """Adam on some `tokens`, with weight decay and dropout, at a rate that falls to 0. It starts from `fixed`."""
    sample = features[tokens[:: 1 + len(tokens) // _SAMPLE]]
    centre, spread = sample.mean(axis=0), sample.std(axis=0) + _LEAST_SPREAD
    width = features.shape[1] + 1
    units, decay = (2 * _HIDDEN, _DECAY / 3) if len(tokens) > _TOKENS_FOR_MORE else (_HIDDEN, _DECAY)
    # Both layers are views of one array, and so are their gradients, so that Adam takes one step for all.
    values, gradient, mean, square = np.zeros((4, (width + len(fixed)) * units), np.float32)
    (first, second), (first_gradient, second_gradient) = (
        (array[: width * units].reshape(width, units), array[width * units :].reshape(units, -1))
        for array in (values, gradient)
    )
    first[:] = random.normal(0, width**-0.5, first.shape)
    order = np.concatenate([random.permutation(tokens) for _ in range(_MOST_EPOCHS)])
    updates = min(_MOST_UPDATES, len(order) // _BATCH)
    batch, prior = np.ones((_BATCH, width), np.float32), np.log(fixed).astype(np.float32)
    # Each batch takes its dropout masks from somewhere among these, which is far cheaper than drawing them.
    kept = (random.random((16 * _BATCH, units)) > _DROPOUT) / np.float32(1 - _DROPOUT)
    for update in progress(range(1, updates + 1), "weighing"):
        rows, masks = order[(update - 1) * _BATCH : update * _BATCH], kept[random.integers(len(kept) - _BATCH) :]
        # Forward. The last column of the batch stays 1, for the bias.
        _standardize(features, rows, centre, 1 / spread, batch)
        hidden = batch @ first
        active = (hidden > 0) * masks[:_BATCH]
        hidden *= active
        errors = hidden @ second
        # Backward, from the errors of the softmax to the gradients of both layers.
        _scores_to_errors(errors, prior, probabilities, rows)
        np.matmul(hidden.T, errors, out=second_gradient)
        np.matmul(batch.T, np.multiply(errors @ second.T, active, out=active), out=first_gradient)
        # Adam's running means of the gradient and of its square, and its step.
        mean += 0.1 * (gradient - mean)
        square += max(0.01, 1 / update) * (gradient**2 - square)
        values -= _RATE * (1 - update / (updates + 1)) * (mean / (np.sqrt(square) + 1e-8) + decay * values)
    return Network(names, centre, spread, first.copy(), second.copy())


@vector_kernel
def _standardize(
    features: np.ndarray, rows: np.ndarray, centre: np.ndarray, scale: np.ndarray, batch: np.ndarray
) -> None:
    """Gather and scale the `rows` in one pass. With numpy in its place, fitting takes about a tenth longer."""
    for i in range(len(rows)):
        _fetch_row(features, rows, i + 2)
        own = features[rows[i]]
        for feature in range(len(own)):
            batch[i, feature] = (own[feature] - centre[feature]) * scale[feature]


@vector_kernel
def _scores_to_errors(scores: np.ndarray, prior: np.ndarray, probabilities: np.ndarray, rows: np.ndarray) -> None:
    """The gradient of the batch's mean loss: each column's weight, less its share of the word's probability."""
    for i in range(len(rows)):
        _fetch_row(probabilities, rows, i + 2)
        own, offered = scores[i], probabilities[rows[i]]
        highest, total, mixed = np.float32(-1e30), np.float32(0), np.float32(1e-30)
        for column in range(len(own)):
            own[column] += prior[column]
            highest = own[column] if own[column] > highest else highest
        for column in range(len(own)):
            own[column] = vector_exp(own[column] - highest)
            total += own[column]
            mixed += own[column] * offered[column]
        per_weight, per_share = np.float32(1 / len(rows)) / total, np.float32(1 / len(rows)) / mixed
        for column in range(len(own)):
            own[column] *= per_weight - offered[column] * per_share


@inlined
def _fetch_row(matrix: np.ndarray, rows: np.ndarray, i: int) -> None:
    """Start reading a row that is needed soon. A cache line holds 16 numbers."""
    for column in range(0, matrix.shape[1] if i < len(rows) else 0, 16):
        prefetch(matrix, rows[i] * matrix.shape[1] + column)
