"""Dropping the entries that add least to the likelihood, until few enough are left.

An entry's gain assumes that the others stay, so each round drops only a part of the excess before fitting again.
"""

import numpy as np

from wordclust.lm.distill.fit import Usage, fit
from wordclust.lm.distill.trie import Tier, Trie
from wordclust.runtime.progress import progress

_SHARE_OF_EXCESS = 0.25
_LAST_STEP = 0.02  # of the size; an excess of less goes at once


def prune(trie: Trie, entries: int) -> None:
    fit(trie, 2)
    with progress(None, "pruning", total=max(trie.size - entries, 0)) as bar:
        while (excess := trie.size - entries) > 0:
            gains = [_gains(tier, usage) for tier, usage in zip(trie.tiers, fit(trie, 2), strict=True)]
            count = excess if excess < _LAST_STEP * entries + 2 else int(_SHARE_OF_EXCESS * excess) + 1
            wanted, price = _without_worst_leaves(trie, gains, count)
            together = _worth_their_price(trie, gains, price)
            if entries < sum(np.count_nonzero(mask) for mask in together[1:]) < trie.size - count // 2:
                wanted = together
            trie.keep(wanted)
            bar.update(excess - (trie.size - entries))


def _gains(tier: Tier, usage: Usage) -> np.ndarray:
    """How much the log-likelihood of new text would fall without each entry."""
    listed, unlisted = tier.probabilities, usage.unlisted
    gains: np.ndarray = usage.exposure * (listed * np.log(listed / unlisted.clip(1e-30)) - listed + unlisted)
    return gains


def _without_worst_leaves(trie: Trie, gains: list[np.ndarray], count: int) -> tuple[list[np.ndarray], float]:
    """All entries but up to `count` on which no other rests, and the highest gain among those."""
    leaves = [np.ones(len(tier.targets), bool) for tier in trie.tiers]
    leaves[0][:] = False
    for below, tier in zip(leaves, trie.tiers[1:], strict=False):
        below[tier.lower] = below[tier.heads] = False
    candidates = np.flatnonzero(np.concatenate(leaves))
    values = np.concatenate([gain[leaf] for gain, leaf in zip(gains, leaves, strict=True)])
    count = min(count, len(values) // 2 + 1)
    worst = np.argpartition(values, count - 1)[:count]
    wanted = np.ones(sum(map(len, leaves)), bool)
    wanted[candidates[worst]] = False
    return np.split(wanted, np.cumsum([len(leaf) for leaf in leaves])[:-1]), float(values[worst].max())


def _worth_their_price(trie: Trie, gains: list[np.ndarray], price: float) -> list[np.ndarray]:
    """The entries whose gain is above `price`, counting the profit of those that rest on them."""
    profits = [gain - np.float32(price) for gain in gains]
    for length in range(len(profits) - 1, 1, -1):
        tier, profit, below = trie.tiers[length], profits[length].clip(0), profits[length - 1]
        below += np.bincount(tier.lower, profit, len(below)) + np.bincount(
            tier.heads, tier.by_context(profit), len(below)
        )
    return trie.supported([profit > 0 for profit in profits])
