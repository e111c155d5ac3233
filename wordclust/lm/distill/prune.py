"""Dropping the entries that add least to the likelihood for their size, until the table fits its budget.

An entry's gain assumes that the others stay, so each round drops only a part of the excess before fitting again.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordclust.lm.distill.fit import fit
from wordclust.lm.distill.levels import LinkedLevel, keep
from wordclust.runtime.jit import inner_kernel
from wordclust.runtime.progress import progress

_SHARE_OF_EXCESS = 0.6
_LAST_STEP = 0.03  # of the size; an excess of less goes at once


class Size(NamedTuple):
    """The most that a table may have above its unigrams."""

    entries: int
    weight: float  # the sum of its entries' weights
    weights: Sequence[float]  # of an entry of each level


def prune(levels: list[LinkedLevel], size: Size) -> None:
    """Prune a table that has its counts, and refit it."""
    with progress(None, "pruning", total=_excess(levels, size)[0]) as bar:
        while True:
            excess, costs = _excess(levels, size)
            if not excess:
                break
            exposures = fit(levels, 1)
            gains = [np.zeros(len(levels[0].targets), np.float32)]
            for below, level, gain in zip(levels, levels[1:], exposures[1:], strict=False):
                _gains(level.starts, level.suffixes, below.values, level.values, level.backoffs, gain)
                gains.append(gain)
            count = excess if excess < _LAST_STEP * size.entries + 2 else int(_SHARE_OF_EXCESS * excess) + 1
            kept, price = _without_worst_leaves(levels, gains, costs, count)
            together = _worth_their_price(levels, gains, costs, price)
            dropped = sum(len(mask) - np.count_nonzero(mask) for mask in together)
            keep(levels, together if count // 2 < dropped < excess else kept)
            bar.update(excess - _excess(levels, size)[0])
    fit(levels, 2)


def _excess(levels: list[LinkedLevel], size: Size) -> tuple[int, Sequence[float]]:
    """How many entries must go at the least, and what an entry of each level costs by the limit that is further off."""
    entries = [0, *(len(level.targets) for level in levels[1:])]
    too_many = sum(entries) - size.entries
    too_heavy = int(np.ceil((np.dot(entries, size.weights[: len(levels)]) - size.weight) / max(size.weights)))
    return (too_heavy, size.weights[: len(levels)]) if too_heavy > 0 else (max(too_many, 0), [1.0] * len(levels))


def _without_worst_leaves(
    levels: list[LinkedLevel], gains: list[np.ndarray], costs: Sequence[float], count: int
) -> tuple[list[np.ndarray], float]:
    """All entries but up to `count` on which no other rests, and the highest gain for its cost among those."""
    leaves = [np.ones(len(level.targets), bool) for level in levels]
    leaves[0][:] = False
    for below, level in zip(leaves, levels[1:], strict=False):
        below[level.suffixes] = below[level.prefixes] = False
    worth = np.concatenate(
        [gain[leaf] / np.float32(cost) for gain, leaf, cost in zip(gains, leaves, costs, strict=True)]
    )
    count = min(count, len(worth) // 2 + 1)
    price = np.partition(worth, count - 1)[count - 1]
    stays = worth >= price
    stays[np.flatnonzero(worth == price)[: count - np.count_nonzero(~stays)]] = False
    kept = ~np.concatenate(leaves)
    kept[~kept] = stays
    return np.split(kept, np.cumsum([len(leaf) for leaf in leaves])[:-1]), float(price)


def _worth_their_price(
    levels: list[LinkedLevel], gains: list[np.ndarray], costs: Sequence[float], price: float
) -> list[np.ndarray]:
    """The entries whose gain is above their price, counting the profit of those that rest on them. Spoils `gains`."""
    for gain, cost in zip(gains, costs, strict=True):
        gain -= np.float32(price * cost)
    for length in range(len(levels) - 1, 1, -1):
        level, profit = levels[length], gains[length].clip(0)
        np.add.at(gains[length - 1], level.suffixes, profit)
        np.add.at(gains[length - 1], np.repeat(level.prefixes, np.diff(level.starts)), profit)
    kept = [np.ones(len(gains[0]), bool)]
    for level, profit in zip(levels[1:], gains[1:], strict=True):
        supported = kept[-1][level.suffixes] & np.repeat(kept[-1][level.prefixes], np.diff(level.starts))
        kept.append((profit > 0) & supported)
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
