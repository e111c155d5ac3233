"""The n-grams of an approximation while it is fitted and pruned, with their counts and their links to one another."""

from dataclasses import dataclass, field

import numpy as np

from wordclust.lm.backoff.lookup import find_in_rows
from wordclust.lm.backoff.table import row_starts
from wordclust.lm.schema import BackoffTable, Level


def _unset() -> np.ndarray:
    return np.zeros(0, np.int32)


@dataclass
class Tier:
    """The contexts of one length and their entries, ordered as in a `Level`. Links point into the tier below."""

    symbols: np.ndarray  # (contexts,) the oldest word of each
    shorter: np.ndarray  # (contexts,) the context without that word
    places: np.ndarray  # (contexts,) how often the sampled text has it
    contexts: np.ndarray  # (entries,) the context of each
    targets: np.ndarray  # (entries,)
    counts: np.ndarray  # (entries,) draws of the target at those places
    # An entry may be listed only if these two are, as KenLM demands.
    heads: np.ndarray = field(default_factory=_unset)  # (contexts,) the entry that spells the context
    lower: np.ndarray = field(default_factory=_unset)  # (entries,) the entry of the target in the shorter context
    taught: np.ndarray = field(default_factory=_unset)  # (entries,) see `teaching`
    expected: np.ndarray = field(default_factory=_unset)  # (contexts,) draws that it would have in another sample
    probabilities: np.ndarray = field(default_factory=_unset)  # (entries,)
    backoffs: np.ndarray = field(default_factory=_unset)  # (contexts,)

    def by_context(self, values: np.ndarray) -> np.ndarray:
        """The sum of `values` over each context's entries."""
        return np.bincount(self.contexts, values, len(self.symbols))

    def starts(self) -> np.ndarray:
        return row_starts(self.contexts, len(self.symbols))


def merge(sources: list[list[Tier]], depth: int) -> list[Tier]:
    """The union of lists of tiers that start at contexts of one word. It adds places and counts, and empties them."""
    merged, empty = [], Tier(*(_unset() for _ in range(6)))
    numbers = [np.zeros(1, np.int32) for _ in sources]  # of each source's contexts of the last length, in the union
    for _ in range(depth):
        tiers = [source.pop(0) if source else empty for source in sources]
        shorter, symbols, places, numbers = _union(
            [(below[tier.shorter], tier.symbols, tier.places) for tier, below in zip(tiers, numbers, strict=True)]
        )
        contexts, targets, counts, _ = _union(
            [(own[tier.contexts], tier.targets, tier.counts) for tier, own in zip(tiers, numbers, strict=True)]
        )
        merged.append(Tier(symbols, shorter, places, contexts, targets, counts))
    return merged


def _union(
    parts: list[tuple[np.ndarray, np.ndarray, np.ndarray]],
) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[np.ndarray]]:
    """From rows, ids and amounts: the distinct pairs in order, their summed amounts, and where each part's went."""
    keys = [rows.astype(np.int64) << 32 | ids for rows, ids, _ in parts]
    distinct = np.concatenate(keys)
    distinct.sort()
    distinct = distinct[np.diff(distinct, prepend=-1) > 0]
    places = [distinct.searchsorted(keys.pop(0)).astype(np.int32) for _ in parts]
    totals = np.zeros(len(distinct), np.float32)
    for where, (_, _, amounts) in zip(places, parts, strict=True):
        np.add.at(totals, where, amounts.astype(np.float32, copy=False))
    return (distinct >> 32).astype(np.int32), distinct.astype(np.int32), totals, places


class Trie:
    """`tiers[0]` has the empty context, which lists every word. `draws` words were drawn at each place."""

    def __init__(self, tiers: list[Tier], draws: int, prior: np.ndarray) -> None:
        """`prior` is a unigram, for words that were never drawn. Entries that lack their links are dropped."""
        self.tiers, self.draws, self.prior = tiers, draws, prior
        for tier in tiers:
            tier.taught = tier.probabilities = np.ones(len(tier.targets), np.float32)
            tier.expected = tier.backoffs = np.ones(len(tier.symbols), np.float32)
        self._link()
        self.keep([np.ones(len(tier.targets), bool) for tier in tiers])

    @property
    def size(self) -> int:
        """Its entries above the unigrams."""
        return sum(len(tier.targets) for tier in self.tiers[1:])

    def supported(self, wanted: list[np.ndarray]) -> list[np.ndarray]:
        """Of each tier's `wanted` entries, those whose head and lower entry are kept too. All unigrams are."""
        kept = [np.ones(len(self.prior), bool)]
        for tier, mask in zip(self.tiers[1:], wanted[1:], strict=True):
            below = np.append(kept[-1], False)  # which ABSENT selects
            kept.append(mask & below[tier.lower] & below[tier.heads][tier.contexts])
        return kept

    def keep(self, wanted: list[np.ndarray]) -> None:
        """Drop the entries that are not `supported`, and the contexts that are then empty."""
        entry_numbers, context_numbers = np.arange(len(self.prior), dtype=np.int32), np.zeros(1, np.int32)
        for tier, kept in zip(self.tiers[1:], self.supported(wanted)[1:], strict=True):
            used = np.zeros(len(tier.symbols), bool)
            used[tier.contexts[kept]] = True
            tier.shorter, tier.heads = context_numbers[tier.shorter[used]], entry_numbers[tier.heads[used]]
            tier.symbols, tier.places = tier.symbols[used], tier.places[used]
            tier.expected, tier.backoffs = tier.expected[used], tier.backoffs[used]
            tier.lower = entry_numbers[tier.lower[kept]]
            tier.targets, tier.counts = tier.targets[kept], tier.counts[kept]
            tier.taught, tier.probabilities = tier.taught[kept], tier.probabilities[kept]
            entry_numbers, context_numbers = (np.cumsum(mask, dtype=np.int32) - 1 for mask in (kept, used))
            tier.contexts = context_numbers[tier.contexts[kept]]

    def words(self, length: int, contexts: np.ndarray) -> np.ndarray:
        """(contexts, length): the words of some contexts of one length, oldest first."""
        words = np.empty((len(contexts), length), np.int32)
        for place, tier in enumerate(self.tiers[length:0:-1]):
            words[:, place], contexts = tier.symbols[contexts], tier.shorter[contexts]
        return words

    def table(self) -> BackoffTable:
        """Without the highest orders, if they have no entries left."""
        levels: list[Level] = []
        for tier in self.tiers[1:]:
            if not len(tier.targets):
                break
            if levels:
                levels[-1].children = row_starts(tier.shorter, len(levels[-1].symbols))
            backoffs, values = np.log10(tier.backoffs), np.log10(tier.probabilities)
            levels.append(Level(tier.symbols, np.zeros(0, np.uint32), backoffs, tier.starts(), tier.targets, values))
        return BackoffTable(self.tiers[0].probabilities.astype(np.float64), levels, interpolated=False)

    def _link(self) -> None:
        # A context's head is its newest word, as an entry of the context that its other words make.
        newest, others = self.tiers[1].symbols, np.zeros(len(self.tiers[1].symbols), np.int32)
        for length, tier in enumerate(self.tiers[1:], 1):
            below = self.tiers[length - 1]
            if length > 1:
                children = row_starts(below.shorter, len(self.tiers[length - 2].symbols))
                newest = newest[tier.shorter]
                others = find_in_rows(children, below.symbols, others[tier.shorter], tier.symbols)
            starts = below.starts()
            tier.heads = find_in_rows(starts, below.targets, others, newest)
            tier.lower = find_in_rows(starts, below.targets, tier.shorter[tier.contexts], tier.targets)
