"""Mixing models: P(w | h) = Σ weight_i(h) · P_i(w | h), with weights fitted on validation text.

Fixed weights come from EM. Weights that depend on the context come from a network with one hidden layer, which reads
how often each model has seen the context and how sure it is there. It never sees the word, so the mixture sums to 1.
"""

import msgspec
import numpy as np

from wordclust.runtime.progress import progress

_HIDDEN = 64
_BATCH = 256
_UPDATES = 3000
_MOST_EPOCHS = 12
_RATE = 3e-3
_DECAY = 0.3
_DROPOUT = 0.15
_FEWEST_TOKENS = 3000  # for a network; with fewer, fixed weights do as well


class Network(msgspec.Struct):
    centre: np.ndarray  # of the features
    spread: np.ndarray
    first: np.ndarray  # (features + 1, hidden); the last row is the bias
    second: np.ndarray  # (hidden, models)

    def inputs(self, features: np.ndarray) -> np.ndarray:
        standard = (features - self.centre) / self.spread
        return np.column_stack([standard, np.ones(len(features))]).astype(np.float32)


class Mixer(msgspec.Struct):
    weights: np.ndarray  # (models,) fixed weights, which the network then adjusts
    network: Network | None = None

    def weigh(self, features: np.ndarray) -> np.ndarray:
        """(contexts, models) weights, or one row for all."""
        if self.network is None:
            return self.weights[None]
        hidden = np.maximum(self.network.inputs(features) @ self.network.first, 0)
        return _softmax(hidden @ self.network.second + np.log(self.weights))  # float64, so that it sums to 1


def fit_mixer(probabilities: np.ndarray, features: np.ndarray | None, seed: int = 0) -> Mixer:
    """From (tokens, models) probabilities and, for weights that vary, (tokens, features) of the contexts."""
    if features is None or len(features) < _FEWEST_TOKENS:
        return Mixer(fit_weights(probabilities))
    weights = fit_weights(probabilities, steps=10)
    return Mixer(weights, _fit_network(probabilities, features, weights, np.random.default_rng(seed)))


def fit_weights(probabilities: np.ndarray, steps: int = 500) -> np.ndarray:
    """EM, with one imagined token shared among the models so that no weight reaches 0."""
    tokens, models = probabilities.shape
    weights = np.full(models, 1 / models)
    for _ in range(steps):
        before = weights
        weights = (before * ((1 / (probabilities @ before)) @ probabilities) + 1 / models) / (tokens + 1)
        if np.abs(weights - before).max() < 2e-5:
            break
    return weights


def _fit_network(
    probabilities: np.ndarray, features: np.ndarray, weights: np.ndarray, random: np.random.Generator
) -> Network:
    """Adam with weight decay and dropout, at a rate that falls to 0. It starts from the fixed weights."""
    width = features.shape[1] + 1
    network = Network(
        features.mean(axis=0),
        features.std(axis=0) + 0.05,
        random.normal(0, width**-0.5, (width, _HIDDEN)).astype(np.float32),
        np.zeros((_HIDDEN, len(weights)), np.float32),
    )
    inputs, prior = network.inputs(features), np.log(weights).astype(np.float32)
    probabilities = (probabilities / probabilities.max(axis=1, keepdims=True)).astype(np.float32)
    layers = (network.first, network.second)
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    order = np.concatenate([random.permutation(len(inputs)) for _ in range(_MOST_EPOCHS)])
    updates = min(_UPDATES, len(order) // _BATCH)
    for update in progress(range(1, updates + 1), "weighing"):
        rows = order[(update - 1) * _BATCH : update * _BATCH]
        batch = inputs[rows]
        hidden = batch @ network.first
        active = (hidden > 0) * (random.random(hidden.shape, np.float32) > _DROPOUT) / np.float32(1 - _DROPOUT)
        hidden *= active
        mixed = _softmax(hidden @ network.second + prior)
        posterior = mixed * probabilities[rows]
        error = (mixed - posterior / (posterior.sum(axis=1, keepdims=True) + 1e-30)) / _BATCH
        gradients = (batch.T @ (error @ network.second.T * active), hidden.T @ error)
        rate = _RATE * (1 - update / (updates + 1))
        for layer, gradient, mean, square in zip(layers, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += max(0.01, 1 / update) * (gradient**2 - square)
            layer -= rate * (mean / (np.sqrt(square) + 1e-8) + _DECAY * layer)
    return network


def _softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -30))
    return odds / odds.sum(axis=1, keepdims=True)
