"""Every smoothing method in one form:

    P(w | h) = (count(h, w) - discount(count)) · scale(h) + backoff(h) · P(w | h less its last symbol)

The empty context backs off to the uniform distribution. Methods differ only in the three functions.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from wordclust.lm.settings import ModelSettings

FALLBACK_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)


class Smoothed(NamedTuple):
    discounts: np.ndarray  # for counts of 0, 1, 2, and 3 or more
    scales: np.ndarray
    backoffs: np.ndarray


def smooth(counts: csr_array, longest: np.ndarray, outcomes: int, settings: ModelSettings) -> Smoothed:
    """For the contexts of one length, the rows of `counts`. `longest` marks those that nothing extends."""
    firsts = counts.indptr[:-1]
    totals = np.add.reduceat(counts.data, firsts, dtype=np.float64)
    discounts = np.zeros(4)
    if settings.smoothing == "add-k":
        freed = np.full(len(totals), settings.add * outcomes)
        return Smoothed(
            discounts, np.where(longest, 1 / (totals + freed), 0), np.where(longest, freed / (totals + freed), 1)
        )
    if settings.smoothing == "witten-bell":
        freed = np.diff(counts.indptr)
        totals += freed
    else:
        capped = np.minimum(counts.data, 5).astype(np.uint8)
        discounts = estimate_discounts(np.bincount(capped, minlength=5), settings.smoothing == "kneser-ney")
        freed = np.add.reduceat(discounts[np.minimum(capped, 3)], firsts)
    return Smoothed(discounts, 1 / totals, freed / totals)


def estimate_discounts(n: np.ndarray, modified: bool) -> np.ndarray:
    """Chen and Goodman's three discounts, or Ney's one, from `n[c]`, the number of n-grams with count c.

    Class sequences and tiny texts lack the rare counts that the estimates need, and get fixed discounts.
    """
    if not (n[1] and n[2] and (n[3] or not modified)):
        return np.array(FALLBACK_DISCOUNTS if modified else (0, 0.5, 0.5, 0.5))
    single = n[1] / (n[1] + 2 * n[2])
    discounts = np.array([c - (c + 1) * single * n[c + 1] / n[c] if modified else single for c in (1, 2, 3)])
    return np.array((0, *discounts) if (discounts > 0).all() else FALLBACK_DISCOUNTS)
