"""Dropping the entries that add least to the likelihood, until the table fits its budget.

In the terms of `levels`, let an entry have the probability p, the mass m and the count c = m p. Without it, its context
would have the back-off weight α⁻, and its word the probability p⁻ = α⁻ p(h', w). Stolcke's pruning counts the loss

    c log(p / p⁻) + m (1 - Σ p) log(α / α⁻)

But the suffix, whose count is c', is then fitted to both counts, which wins some of that back:

    (c + c') log((c + c') / (m p⁻ + c')) - (c - m p⁻)

An entry's *gain* is the difference. It assumes that the others stay, so each round drops only a part of the excess.

The gain is only as true as the teacher. Classes were fitted to held-out text, but a word n-gram overrates the n-grams
that it saw once, and those have the highest ratios p / p⁻. So without classes, entries are ranked by √(gain · c), which
lies between pruning by entropy and pruning by count. Dividing by an entry's size in a decoder gains nothing.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wordclust.lm.distill.levels import LinkedLevel, fit, keep_entries
from wordclust.runtime.jit import inner_kernel
from wordclust.runtime.terminal import progress

_SHARE_OF_EXCESS = 0.6  # A quarter takes three times the rounds, and gains nothing.
_LAST_STEP = 0.05  # An excess of less than this share of the budget goes at once.

Costs = Callable[[list[int]], list[int]]
"""Gives the cost of one entry of each order, from how many entries each order has."""


class Budget(NamedTuple):
    """The most that the entries above the unigrams may cost."""

    total: float
    costs: Costs

    def excess(self, levels: list[LinkedLevel]) -> float:
        return _cost(sizes_of(levels), self.costs) - self.total


def decoder_budgets(sizes: list[int], spare_bits: int) -> list[Budget]:
    """The budgets within which a table is no larger in KenLM than one with so many entries of each order.

    A middle order costs more in the trie than in the probing structure, so each of those has a budget of its own.
    """
    return [Budget(max(_cost(sizes, trie_bits) - spare_bits, 0), trie_bits), Budget(_cost(sizes, one_each), one_each)]


def _cost(sizes: list[int], costs: Costs) -> float:
    return float(np.dot(sizes[1:], costs(sizes)[1:]))


def sizes_of(levels: list[LinkedLevel]) -> list[int]:
    return [len(level.targets) for level in levels]


def one_each(sizes: list[int]) -> list[int]:
    return [1] * len(sizes)


def trie_bits(sizes: list[int]) -> list[int]:
    """KenLM's trie stores a word and a probability, and below the highest order a back-off weight and a pointer."""
    entry = (sizes[0] + 1).bit_length() + 31
    return [*(entry + 32 + above.bit_length() for above in sizes[1:]), entry]


def prune(levels: list[LinkedLevel], budgets: list[Budget], trusts_gains: bool) -> None:
    """Prune a table that has its counts until it is within each budget, and refit it."""
    for budget in budgets:
        with progress(None, "pruning", total=max(int(budget.excess(levels)), 0)) as bar:
            while (excess := budget.excess(levels)) > 0:
                amount = excess if excess < _LAST_STEP * budget.total else _SHARE_OF_EXCESS * excess
                keep_entries(levels, _without_worst_leaves(levels, budget, amount, trusts_gains))
                bar.update(int(excess - budget.excess(levels)))
    fit(levels, 2)


def _without_worst_leaves(
    levels: list[LinkedLevel], budget: Budget, amount: float, trusts_gains: bool
) -> list[np.ndarray]:
    """Masks of all entries but some leaves, which cost about `amount` together and are worth least.

    A leaf is neither the prefix nor the suffix of another entry. Every unigram stays.
    """
    costs = budget.costs(sizes_of(levels))
    gains = fit(levels, 1)  # These are the masses, until `_gains` has turned them into gains.
    leaves = [np.full(size, length > 0) for length, size in enumerate(sizes_of(levels))]
    for length, (below, level) in enumerate(pairwise(levels), 1):
        _gains(level.starts, level.suffixes, below.values, below.counts, level.values, level.backoffs, gains[length])
        leaves[length - 1][level.suffixes] = leaves[length - 1][level.prefixes] = False
        if not trusts_gains:
            gains[length] = np.sqrt(gains[length].clip(0)) * np.sqrt(level.counts)
    # The leaves of all levels stand end to end.
    worth = np.concatenate([gains.pop(0)[leaf] for leaf in leaves])
    ends = np.cumsum([np.count_nonzero(leaf) for leaf in leaves])

    # The better half stays for now, since the entries that become leaves may be worse than it.
    most = min(len(worth) // 2, int(amount / min(costs)))
    worst = np.argpartition(worth, most)[: most + 1]
    worst = worst[np.argsort(worth[worst])]
    saved = np.cumsum(np.array(costs)[ends.searchsorted(worst, "right")])
    stays = np.ones(len(worth), bool)
    stays[worst[: saved.searchsorted(amount) + 1]] = False
    kept = [~leaf for leaf in leaves]
    for mask, leaf, leaf_stays in zip(kept, leaves, np.split(stays, ends[:-1]), strict=True):
        mask[leaf] = leaf_stays
    return kept


@inner_kernel
def _gains(
    starts: np.ndarray, suffixes: np.ndarray, lower: np.ndarray, lower_counts: np.ndarray, values: np.ndarray,
    backoffs: np.ndarray, masses: np.ndarray,
) -> None:  # fmt: skip
    """Turn each entry's mass into its gain."""
    for context in range(len(backoffs)):
        unlisted = 1.0
        for entry in range(starts[context], starts[context + 1]):
            unlisted -= values[entry]
        unlisted = max(unlisted, 1e-9)
        unlisted_below = unlisted / backoffs[context]
        for entry in range(starts[context], starts[context + 1]):
            mass, listed, below = np.float64(masses[entry]), values[entry], lower[suffixes[entry]]
            new_backoff = (unlisted + listed) / (unlisted_below + below)
            backed_off = new_backoff * below
            loss = mass * (listed * np.log(listed / backed_off) + unlisted * np.log(backoffs[context] / new_backoff))
            actual = lower_counts[suffixes[entry]] + mass * listed + 1e-300
            predicted = lower_counts[suffixes[entry]] + mass * backed_off + 1e-300
            masses[entry] = loss - (actual * np.log(actual / predicted) - (actual - predicted))
