"""Training the members by stochastic gradient descent, each on one thread, so that threads cannot change the result.

Whole features are dropped at random, and the rate falls in a straight line to 0. The length of that line is set by the
size of the text and a budget of work, and is cut short once the validation text gets less likely.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from msgspec.structs import astuple

from wordclust.lm.mixture.components.exponential.component import (
    Features,
    is_combined,
    is_in_bag,
    nearest_view,
    plan_features,
    select_features,
)
from wordclust.lm.mixture.components.exponential.kernels import (
    Outputs,
    Parameters,
    Rates,
    Scratch,
    aligned_vectors,
    learn,
)
from wordclust.lm.schema import ExponentialRecord, OutputsRecord
from wordclust.runtime.parallel import blocks, parallel_map
from wordclust.runtime.terminal import progress
from wordclust.text.batch import BOUNDARY

_MEMBERS = (200, 300)  # about how many classes each predicts
_PASSES = 4
_MOST_STEPS = 20_000_000  # tokens that a member learns from, over all passes
_MOST_COUNTED = 2_000_000  # tokens in which features are counted
_MOST_VALIDATION = 50_000  # tokens
_FEWEST_VALIDATION = 1000  # fewer tokens would stop training by chance
_CHECKS = 8  # of the validation text
_TOLERANCE = 0.005  # nats a token by which a check may fall short of the best: the steps are noisy
_WIND_DOWN = 0.05  # the share of the steps in which the rate falls to 0 after a failed check
_BLOCK = 2048  # tokens in a call of the kernel
_ROUND = 16  # blocks between looks at the progress bar and at Ctrl-C
_LEAST_COUNT = 3  # for a word to have an output of its own
_MOST_WORDS = 40_000  # that have one
_SPREAD = 0.05  # of the first output vectors

_DROPOUT = 0.2
_RATE_ALONE, _RATE_COMBINED, _RATE_IN_BAG, _OUTPUT_RATE = 0.03, 0.025, 0.036, 0.035
_DECAY = 0.1  # of an output vector, for each unit of its error
_LEAST_ERROR = 0.01  # that is worth a step of an output vector


def train_exponential(
    chunks: Iterable[np.ndarray], valid: np.ndarray, symbols: np.ndarray, views: Mapping[int, int], counts: np.ndarray,
    order: int, seed: int,
) -> ExponentialRecord:  # fmt: skip
    """Train on `chunks` of word ids, in which the outcomes have these `counts`.

    `symbols` is (outcomes, views), and `views` has its column for each nominal number of classes. `valid` is held-out
    text as (tokens, views) symbols, and may be empty.
    """
    random, *randoms = np.random.default_rng(seed).spawn(1 + len(_MEMBERS))
    text = _Text(_read(chunks, _MOST_STEPS / counts.sum(), random), symbols, order - 1)
    counted = _read([text.ids[1:]], _MOST_COUNTED / text.tokens, random)
    features = select_features(plan_features(symbols, views, order), symbols[counted])
    validation = _validation(features, valid, counts)
    members = [
        _Member(text, features, nearest_view(views, size), counts, own)
        for size, own in zip(_MEMBERS, randoms, strict=True)
    ]
    with progress(None, "training the exponential model", sum(member.steps for member in members), "token") as bar:
        while running := [member for member in members if member.done < member.steps]:
            bar.update(sum(parallel_map(lambda member: member.advance(validation), running)))
    outputs = {f"exponential model {number}": member.outputs for number, member in enumerate(members, 1)}
    return ExponentialRecord(features.record, *_rounded([member.vectors for member in members]), outputs)


class _Text(NamedTuple):
    ids: np.ndarray  # from a boundary on
    symbols: np.ndarray
    history: int

    @property
    def tokens(self) -> int:
        return len(self.ids) - 1

    def around(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A text of symbols that has the histories of `positions`, and where they end in it."""
        windows = self.ids.take(positions[:, None] + np.arange(-self.history, 0), mode="clip")
        return self.symbols.take(windows.ravel(), axis=0), self.history * np.arange(1, len(positions) + 1)


class _Examples(NamedTuple):
    rows: np.ndarray  # (tokens, templates)
    targets: np.ndarray


class _Member:
    """A member in training."""

    def __init__(
        self, text: _Text, features: Features, view: int, counts: np.ndarray, random: np.random.Generator
    ) -> None:
        self.done, self.steps = 0, min(_PASSES * text.tokens, _MOST_STEPS)
        self._text, self._features, self._random = text, features, random
        self.outputs = plan_outputs(text.symbols[:, view], counts, random)
        self.vectors = aligned_vectors(len(features.record.keys))
        squares, output_squares = (np.ones(len(own), np.float32) for own in (self.vectors, self.outputs.vectors))
        self._parameters = Parameters(self.vectors, squares, Outputs(*astuple(self.outputs)), output_squares)
        self._rates = np.where(is_combined(features.record.templates), _RATE_COMBINED, _RATE_ALONE).astype(np.float32)
        self._rates[is_in_bag(features.record.families)] = _RATE_IN_BAG
        self._places = self._shuffled()
        self._pace = 1.0  # the share of the first rates that is left
        self._checks, self._best = 0, -np.inf

    def advance(self, validation: _Examples) -> int:
        """Learn for a round. Returns by how many steps the end came nearer."""
        before = self.steps - self.done
        for _ in range(_ROUND):
            if self.done == self.steps:
                break
            positions = next(self._places)[: self.steps - self.done]
            hashes = self._features.hashes(*self._text.around(positions))
            hashes *= self._random.random(hashes.shape, np.float32) >= _DROPOUT
            self._learn(
                _Examples(self._features.find(hashes), self._text.ids[positions]), 1 / (1 - _DROPOUT), self._pace
            )
            self._pace *= 1 - len(positions) / (self.steps - self.done)
            self.done += len(positions)
        checks = _CHECKS * self.done // self.steps
        if self._checks < checks < _CHECKS and len(validation.targets) >= _FEWEST_VALIDATION:
            likelihood = self._learn(validation, gain=1.0, pace=0.0) / len(validation.targets)
            if likelihood < self._best - _TOLERANCE:
                self.steps, checks = min(self.steps, self.done + int(_WIND_DOWN * self.steps)), _CHECKS
            self._checks, self._best = checks, max(self._best, likelihood)
        return before - (self.steps - self.done)

    def _learn(self, examples: _Examples, gain: float, pace: float) -> float:
        rates = Rates(pace * self._rates, pace * _OUTPUT_RATE, _DECAY, _LEAST_ERROR)
        return learn(self._parameters, *examples, gain, rates, Scratch.empty(self._parameters.outputs))

    def _shuffled(self) -> Iterator[np.ndarray]:
        """Blocks of positions, pass after pass."""
        positions = np.arange(1, self._text.tokens + 1, dtype=np.int32)
        while True:
            self._random.shuffle(positions)
            for block in blocks(len(positions), _BLOCK):
                yield positions[block].astype(np.int64)


def _read(chunks: Iterable[np.ndarray], share: float, random: np.random.Generator) -> np.ndarray:
    """A boundary and then the text, or about that `share` of its sentences, but never none."""
    kept = [np.array([BOUNDARY], np.int32)]
    for ids in chunks:
        ends = ids == BOUNDARY
        chosen = random.random(np.count_nonzero(ends) + 1) < share
        chosen[0] |= len(kept) == 1
        kept.append(ids[chosen[np.cumsum(ends) - ends]])
    return np.concatenate(kept, dtype=np.int32)


def _rounded(members: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The members' vectors side by side, with a byte for each number, and a scale for each feature."""
    rounded = aligned_vectors(len(members[0]), len(members), dtype=np.int8)
    scales = np.empty(len(rounded), np.float32)
    for block in blocks(len(rounded), _BLOCK):
        vectors = np.stack([member[block] for member in members], axis=1)
        scales[block] = np.abs(vectors).max(axis=(1, 2)).clip(1e-12) / 127
        rounded[block] = np.rint(vectors / scales[block, None, None])
    return rounded, scales


def _validation(features: Features, valid: np.ndarray, counts: np.ndarray) -> _Examples:
    """Evenly spread tokens of the validation text, of words that training sees."""
    text = np.vstack([np.full(valid.shape[1], BOUNDARY), valid], dtype=np.int32)
    positions = 1 + np.flatnonzero(counts[valid[:, 0]])
    positions = positions[:: 1 + len(positions) // _MOST_VALIDATION].copy()
    return _Examples(features.find(features.hashes(text, positions)), text[positions, 0])


def plan_outputs(classes: np.ndarray, counts: np.ndarray, random: np.random.Generator) -> OutputsRecord:
    """Untrained outputs, from each outcome's class and count. With a hidden vector of 0 they give the unigram.

    The rare words of a class share one output, and divide its probability by their counts.
    """
    seen = np.flatnonzero(counts)
    seen = seen[np.argsort(-counts[seen], kind="stable")]
    counted = counts[seen]
    labels = np.unique(classes[seen], return_inverse=True)[1]
    # Sort by class and then by rank, with all rare words ranked last.
    last = min(int(np.count_nonzero(counted >= _LEAST_COUNT)), _MOST_WORDS)
    keys, outputs = np.unique(labels * (last + 1) + np.minimum(np.arange(len(seen)), last), return_inverse=True)
    class_counts, output_counts = np.bincount(labels, counted), np.bincount(outputs, counted)
    first = len(class_counts)
    starts = first + np.searchsorted(keys // (last + 1), np.arange(first + 1))

    paths, shares = np.full((len(counts), 2), (0, first), np.int32), np.zeros(len(counts))
    paths[seen] = np.column_stack([labels, first + outputs])
    shares[seen] = counted / output_counts[outputs]
    biases = np.log(np.concatenate([class_counts, output_counts])).astype(np.float32)
    vectors = aligned_vectors(len(biases))
    vectors[:] = random.normal(0, _SPREAD, vectors.shape)
    return OutputsRecord(starts, biases, vectors, paths, shares)
