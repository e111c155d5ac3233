"""The probabilities and back-off weights that make a trie's counts likeliest.

An entry is read only when no longer context lists its word. So its probability is not its share of its context's
draws, but the draws that reach it, over its exposure: the weight of the places from which it can be reached. This is
what Kneser-Ney's continuation counts approximate. Exposure depends on the back-off weights above, and those on the
probabilities below, so the two are refined in turn.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wordclust.lm.distill.trie import Tier, Trie

# What was taught counts as so many draws of each entry, and as so many more draws in its context.
_TAUGHT_DRAWS, _TAUGHT_EXPOSURE = 3.0, 100.0
_PRIOR_SHARE = 0.1  # of a draw for each word, imagined for the unigram
_MOST_BACKOFF = 100  # a higher weight would magnify the rounding of the file's numbers


class Usage(NamedTuple):
    """For each entry of a tier."""

    exposure: np.ndarray  # that it would have in another sample
    unlisted: np.ndarray  # the probability that backing off would give it


def start(trie: Trie) -> None:
    """Set the first probabilities, which are the marginal ones, and from them how often each context is expected."""
    tiers = trie.tiers
    tiers[0].taught, tiers[0].expected = trie.prior.clip(1e-20), trie.draws * tiers[0].places
    for below, tier in zip([None, *tiers], tiers, strict=False):
        tier.probabilities = _estimate(tier, tier.counts, np.float32(trie.draws) * tier.places[tier.contexts])
        if below:
            heads = below.expected[below.contexts[tier.heads]] * below.probabilities[tier.heads]
            tier.expected = heads.astype(np.float32)


def fit(trie: Trie, sweeps: int) -> list[Usage]:
    """Refine the trie in place, so that every context sums to 1. Returns each tier's usage in the last sweep."""
    tiers, usages = trie.tiers, list[Usage]()
    for _ in range(sweeps):
        usages.clear()
        passed = np.zeros(0)  # the exposure that each context of the tier above passes down
        for length in reversed(range(len(tiers))):
            usage, passed = _refit(trie, length, passed)
            usages.insert(0, usage)
    for below, tier in pairwise(tiers):
        _normalize(tier, below)
    return usages


def _refit(trie: Trie, length: int, passed: np.ndarray) -> tuple[Usage, np.ndarray]:
    tier = trie.tiers[length]
    totals = trie.draws * tier.places.astype(np.float64)
    arriving, draws = totals, tier.counts
    hidden: np.ndarray = np.zeros(1)
    if length + 1 < len(trie.tiers):
        # A longer context keeps its own places, and passes down only those that back off, for the words that it lacks.
        above = trie.tiers[length + 1]
        arriving = totals + np.bincount(above.shorter, passed - trie.draws * above.places, len(totals))
        draws = (draws - np.bincount(above.lower, above.counts, len(draws))).clip(0).astype(np.float32)
        hidden = np.bincount(above.lower, passed[above.contexts], len(draws))
    exposure = (arriving[tier.contexts] - hidden).clip(0).astype(np.float32)

    if length == 0:
        # A word that every context lists has no exposure. It keeps its prior, or it would crowd out the others.
        imagined = _PRIOR_SHARE * len(draws)
        weights = (draws + imagined * trie.prior).clip(1e-20) / (exposure + imagined)
        tier.probabilities = (weights / weights.sum()).astype(np.float32)
        return Usage(exposure, trie.prior), np.zeros(0)

    lower = trie.tiers[length - 1].probabilities[tier.lower]
    unlisted, room = tier.backoffs[tier.contexts] * lower, (1 - tier.by_context(lower)).clip(1e-7)
    backed_off = (totals - tier.by_context(tier.counts)).clip(0)
    weights = _estimate(tier, draws, exposure)
    untaught = (1 - tier.by_context(tier.taught)).clip(1e-7)
    left = (backed_off + _TAUGHT_EXPOSURE * untaught) / (arriving + _TAUGHT_EXPOSURE)
    sums = tier.by_context(weights) + left
    tier.probabilities = (weights / sums[tier.contexts]).astype(np.float32)
    tier.backoffs = (left / sums / room).astype(np.float32)
    # The sample tells what share of its context's draws an entry is exposed to, and `expected` how many those are.
    scale = (tier.expected / (totals + _TAUGHT_EXPOSURE)).astype(np.float32)
    return Usage((exposure + _TAUGHT_EXPOSURE) * scale[tier.contexts], unlisted), backed_off / room


def _estimate(tier: Tier, draws: np.ndarray, exposure: np.ndarray) -> np.ndarray:
    """Each entry's draws over its exposure, or with little of that, what it was taught."""
    imagined = _TAUGHT_DRAWS / tier.taught + _TAUGHT_EXPOSURE
    return np.asarray((draws + imagined * tier.taught) / (exposure + imagined), np.float32)


def _normalize(tier: Tier, below: Tier) -> None:
    """Set the back-off weights from the probabilities as they will be written."""
    room = (1 - tier.by_context(below.probabilities[tier.lower])).clip(0)
    listed = tier.by_context(tier.probabilities)
    tier.backoffs = ((1 - listed) / (room + 1e-30)).clip(1e-7, _MOST_BACKOFF).astype(np.float32)
    tier.probabilities *= ((1 - tier.backoffs * room) / listed).astype(np.float32)[tier.contexts]
