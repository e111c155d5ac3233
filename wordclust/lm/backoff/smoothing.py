"""Every smoothing method in one form:

    P(w | h) = (count(h, w) - discount(count)) / total(h) + backoff(h) · P(w | h less its last symbol)

The backoff weight is the mass that the first term leaves. Methods differ in their discounts, and in what they add to
the total for the targets that a context has not seen.
"""

from typing import NamedTuple

import numpy as np

from wordclust.lm.settings import ModelSettings
from wordclust.runtime.jit import inner_kernel

FALLBACK_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)


class Smoothed(NamedTuple):
    values: np.ndarray  # (entries,) the first term
    backoffs: np.ndarray  # (contexts,)
    totals: np.ndarray  # (contexts,); 0 where the context leaves everything to a shorter one


def counts_of_counts(counts: np.ndarray) -> np.ndarray:
    """How many of `counts` are 0, 1, 2, 3 and 4."""
    return np.array([np.count_nonzero(counts == count) for count in range(5)])


def smooth(
    counts: np.ndarray, widths: np.ndarray, longest: np.ndarray, n: np.ndarray, outcomes: int, settings: ModelSettings
) -> Smoothed:
    """Smooth some contexts of one length. Each has the next `widths` of the `counts`.

    `longest` marks those that nothing extends, and `n` holds the counts of counts of all contexts of that length.
    """
    # A context's total gets `per_context` added, and `per_entry` for each of its entries. That mass is backed off.
    discounts, per_entry, per_context, used = np.zeros(4), 0.0, 0.0, np.ones(len(widths), bool)
    if settings.smoothing == "add-k":
        per_context, used = settings.add * outcomes, longest
    elif settings.smoothing == "witten-bell":
        per_entry = 1.0
    else:
        discounts = estimate_discounts(n, settings.smoothing == "kneser-ney")
    smoothed = Smoothed(*(np.empty(len(array), np.float32) for array in (counts, widths, widths)))
    _discount(counts.astype(np.int64), widths.astype(np.int32), used, discounts, per_entry, per_context, *smoothed)
    return smoothed


def estimate_discounts(n: np.ndarray, modified: bool) -> np.ndarray:
    """Chen and Goodman's three discounts, or Ney's one, from `n[c]`, the number of n-grams with count c.

    Class sequences and tiny texts lack the rare counts that the estimates need, and get fixed discounts.
    """
    if not (n[1] and n[2] and (n[3] or not modified)):
        return np.array(FALLBACK_DISCOUNTS if modified else (0, 0.5, 0.5, 0.5))
    # With Y = n1 / (n1 + 2 n2), Ney's discount is Y, and the modified one for count c is c - (c + 1) Y n[c + 1] / n[c].
    single = n[1] / (n[1] + 2 * n[2])
    discounts = np.array([c - (c + 1) * single * n[c + 1] / n[c] if modified else single for c in (1, 2, 3)])
    return np.array((0, *discounts) if (discounts > 0).all() else FALLBACK_DISCOUNTS)


@inner_kernel
def _discount(
    counts: np.ndarray, widths: np.ndarray, used: np.ndarray, discounts: np.ndarray, per_entry: float,
    per_context: float, values: np.ndarray, backoffs: np.ndarray, totals: np.ndarray,
) -> None:  # fmt: skip
    start = 0
    for context in range(len(widths)):
        stop = start + widths[context]
        total = freed = per_context + per_entry * widths[context]
        for entry in range(start, stop):
            total += counts[entry]
            freed += discounts[min(counts[entry], 3)]
        scale = 1 / total if used[context] else 0.0
        for entry in range(start, stop):
            values[entry] = (counts[entry] - discounts[min(counts[entry], 3)]) * scale
        backoffs[context], totals[context] = (freed * scale, total) if used[context] else (1.0, 0.0)
        start = stop
