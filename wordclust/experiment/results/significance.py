"""How sure a gap between two perplexities is, by paired bootstrap over the test sentences and over seeds."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np

_RESAMPLES = 1000
_AT_ONCE = 50  # resamples


class Estimate(NamedTuple):
    """A test perplexity, and what it would have been on each resample of the test text."""

    label: str
    text: tuple[str | None, ...]  # estimates are paired only if this is equal
    perplexity: float
    resampled: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Difference:
    """How far the test perplexity of `label` is below that of `other`, in percent."""

    label: str
    other: str
    gain: float
    low: float  # the 95% interval
    high: float
    p_value: float  # two-sided, and never below 0.002


def resample(logs: np.ndarray, tokens: np.ndarray, seed: int) -> np.ndarray:
    """(models, resamples): each model's perplexity on the same draws of the sentences.

    `logs` is (models, sentences), the log10 probability of each sentence. `tokens` is its length.
    """
    random, size, perplexities = np.random.default_rng(seed), len(tokens), []
    for _ in range(_RESAMPLES // _AT_ONCE):
        drawn = np.array(
            [np.bincount(random.integers(size, size=size), minlength=size) for _ in range(_AT_ONCE)], float
        )
        # einsum, unlike BLAS, gives a model the same sums whichever others there are.
        perplexities.append(10 ** (-np.einsum("ms,rs->mr", logs, drawn) / np.maximum(drawn @ tokens, 1)))
    return np.hstack(perplexities)


def mean_estimate(label: str, seeds: Sequence[Estimate]) -> Estimate:
    """The mean over seeds. Each resample draws the seeds anew too, so that the luck of the search counts."""
    drawn = np.random.default_rng(zlib.crc32(label.encode(errors="replace"))).integers(
        len(seeds), size=(len(seeds), _RESAMPLES)
    )
    resampled = np.take_along_axis(np.array([seed.resampled for seed in seeds]), drawn, axis=0).mean(axis=0)
    return Estimate(label, seeds[0].text, fmean(seed.perplexity for seed in seeds), resampled)


def difference(ours: Estimate, theirs: Estimate) -> Difference:
    gains = 100 * (1 - ours.resampled / theirs.resampled)
    low, high = np.percentile(gains, [2.5, 97.5]).tolist()
    rarer_side = min(np.count_nonzero(gains <= 0), np.count_nonzero(gains >= 0))
    return Difference(
        label=ours.label,
        other=theirs.label,
        gain=100 * (1 - ours.perplexity / theirs.perplexity),
        low=low,
        high=high,
        p_value=min(1.0, 2 * (int(rarer_side) + 1) / (_RESAMPLES + 1)),
    )
