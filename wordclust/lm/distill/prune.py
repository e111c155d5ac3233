"""Dropping the entries that add least to the likelihood for their size, until the table fits its budget.

An entry's gain assumes that the others stay, so each round drops only a part of the excess before fitting again.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wordclust.lm.distill.levels import LinkedLevel, fit, keep
from wordclust.runtime.jit import inner_kernel
from wordclust.runtime.terminal import progress

_SHARE_OF_EXCESS = 0.6  # a quarter takes three times the rounds, and gains nothing
_LAST_STEP = 0.05  # of the budget; an excess of less goes at once


class Budget(NamedTuple):
    """The most that the entries above the unigrams may cost."""

    total: float
    costs: Callable[[list[int]], list[int]]  # of one entry of each order, from how many each order has

    @classmethod
    def of(cls, levels: list[LinkedLevel], costs: Callable[[list[int]], list[int]], spare: int = 0) -> "Budget":
        """What `levels` cost now, less some to `spare`."""
        return cls(max(cls(spare, costs).excess(levels), 0), costs)

    def excess(self, levels: list[LinkedLevel]) -> float:
        sizes = [len(level.targets) for level in levels]
        return float(np.dot(sizes[1:], self.costs(sizes)[1:])) - self.total


def one_each(sizes: list[int]) -> list[int]:
    return [1] * len(sizes)


def trie_bits(sizes: list[int]) -> list[int]:
    """In KenLM's trie: a word and a probability, and below the highest order a back-off weight and a pointer."""
    entry = (sizes[0] + 1).bit_length() + 31
    return [*(entry + 32 + above.bit_length() for above in sizes[1:]), entry]


def prune(levels: list[LinkedLevel], budget: Budget) -> None:
    """Prune a table that has its counts, and refit it."""
    with progress(None, "pruning", total=max(int(budget.excess(levels)), 0)) as bar:
        while (excess := budget.excess(levels)) > 0:
            gains = fit(levels, 1)  # the exposures, at first
            for below, level, gain in zip(levels, levels[1:], gains[1:], strict=False):
                _gains(level.starts, level.suffixes, below.values, level.values, level.backoffs, gain)
            amount = excess if excess < _LAST_STEP * budget.total else _SHARE_OF_EXCESS * excess
            keep(levels, _without_worst_leaves(levels, gains, budget.costs([len(gain) for gain in gains]), amount))
            del gains
            bar.update(int(excess - budget.excess(levels)))
    fit(levels, 2)


def _without_worst_leaves(
    levels: list[LinkedLevel], gains: list[np.ndarray], costs: list[int], amount: float
) -> list[np.ndarray]:
    """All entries but some that cost up to `amount`, on which no other rests, and that gain least for their cost."""
    leaves = [np.full(len(level.targets), length > 0) for length, level in enumerate(levels)]
    for below, level in zip(leaves, levels[1:], strict=False):
        below[level.suffixes] = below[level.prefixes] = False
    sizes = [np.count_nonzero(leaf) for leaf in leaves]
    cost = np.repeat(np.array(costs, np.float32), sizes)
    worth = np.concatenate([gain[leaf] for gain, leaf in zip(gains, leaves, strict=True)]) / cost
    # The better half stays for now, since the entries that the worse half sets free may be worse than it.
    worst = np.argsort(worth)[: len(worth) // 2 + 1]
    stays = np.ones(len(worth), bool)
    stays[worst[: np.cumsum(cost[worst], dtype=np.float64).searchsorted(amount) + 1]] = False
    kept = [~leaf for leaf in leaves]
    for mask, leaf, own in zip(kept, leaves, np.split(stays, np.cumsum(sizes)[:-1]), strict=True):
        mask[leaf] = own
    return kept


@inner_kernel
def _gains(
    starts: np.ndarray, suffixes: np.ndarray, lower: np.ndarray, values: np.ndarray, backoffs: np.ndarray,
    exposure: np.ndarray,
) -> None:  # fmt: skip
    """Turn each entry's exposure into how much the log-likelihood would fall without it, as in Stolcke's pruning."""
    for context in range(len(backoffs)):
        left = 1.0
        for entry in range(starts[context], starts[context + 1]):
            left -= values[entry]
        left = max(left, 1e-9)
        room = left / backoffs[context]
        for entry in range(starts[context], starts[context + 1]):
            listed, below = values[entry], lower[suffixes[entry]]
            backoff = (left + listed) / (room + below)  # what it would become
            exposure[entry] *= listed * np.log(listed / (backoff * below)) + left * np.log(backoffs[context] / backoff)
