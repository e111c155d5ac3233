"""How sure a gain is: over the sentences of the test text, and over seeds."""

import statistics
from collections.abc import Sequence

import numpy as np

from wordclust.experiment.results import Row, Spread

_RESAMPLES = 1000


def gain_intervals(differences: np.ndarray, tokens: np.ndarray, seed: int) -> np.ndarray:
    """(models, 2): the 95% paired-bootstrap interval of each model's percentage gain in perplexity.

    `differences` is (models, sentences): a sentence's log10 probability less the baseline's. `tokens` is its length.
    """
    random, gains = np.random.default_rng(seed), []
    for _ in range(_RESAMPLES):
        drawn = np.bincount(random.integers(len(tokens), size=len(tokens)), minlength=len(tokens)).astype(np.float64)
        gains.append(100 * (1 - 10 ** (-(differences @ drawn) / (tokens @ drawn))))
    return np.percentile(gains, [2.5, 97.5], axis=0).T


def spread(label: str, rows: Sequence[Row]) -> Spread:
    """Of two or more finished rows that differ only in their seed."""
    valid, test, gains = ([getattr(row, name) for row in rows] for name in ("valid_perplexity", "perplexity", "gain"))
    return Spread(
        label=label,
        signature=rows[0].signature,
        seeds=len(rows),
        valid_perplexity=statistics.fmean(valid),
        perplexity=statistics.fmean(test),
        perplexity_deviation=statistics.stdev(test),
        gain=statistics.fmean(gains),
        gain_deviation=statistics.stdev(gains),
    )
