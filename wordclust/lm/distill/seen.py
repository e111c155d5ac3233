"""The n-grams that a mixture's word tables list. They are always candidates, since a sample misses the rare ones."""

from collections.abc import Iterator

import numpy as np

from wordclust.lm import schema
from wordclust.lm.backoff.lookup import find_in_rows
from wordclust.lm.backoff.table import row_starts, word_tables
from wordclust.lm.distill.trie import Tier, merge


class Seen:
    """`tiers` has those with contexts of 1 to `depth` words, with no places and no counts."""

    def __init__(self, mixture: schema.MixtureRecord, depth: int) -> None:
        self.tiers = merge([list(_as_tiers(*source)) for source in word_tables(mixture)], depth)
        parents = [1, *(len(tier.symbols) for tier in self.tiers)]
        self._children = [row_starts(tier.shorter, count) for tier, count in zip(self.tiers, parents, strict=False)]
        self._starts = [tier.starts() for tier in self.tiers]

    def contexts(self, tier: int, shorter: np.ndarray, symbols: np.ndarray) -> np.ndarray:
        """The numbers of some contexts, each given by its number in the tier below and its oldest word; or ABSENT."""
        return find_in_rows(self._children[tier], self.tiers[tier].symbols, shorter, symbols)

    def entries(self, tier: int, contexts: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """The numbers of some entries, or ABSENT."""
        return find_in_rows(self._starts[tier], self.tiers[tier].targets, contexts, targets)


def _as_tiers(table: schema.BackoffTable, ids: np.ndarray) -> Iterator[Tier]:
    children = np.array([0, len(table.levels[0].symbols) if table.levels else 0])
    for level in table.levels:
        places, counts = (np.zeros(len(array), np.float32) for array in (level.symbols, level.targets))
        yield Tier(ids[level.symbols], _rows(children), places, _rows(level.starts), ids[level.targets], counts)
        children = level.children


def _rows(starts: np.ndarray) -> np.ndarray:
    """Each item's row."""
    return np.repeat(np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts))
