"""What the mixture itself says of each candidate, which is all that is known of one that the sample lacks."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from wordclust.lm.distill.trie import Trie
from wordclust.lm.mixture.mixture import Mixture
from wordclust.lm.mixture.sample import as_contexts
from wordclust.runtime.parallel import blocks, parallel_map
from wordclust.runtime.progress import progress

_WIDEST = 32  # targets that are scored with one reading of their context
_TASK = 1 << 15  # entries


def teach(trie: Trie, mixture: Mixture) -> None:
    """Fill in each entry's `taught` probability: the mixture's, when nothing is known before the entry's context."""
    for length, tier in enumerate(trie.tiers[1:], 1):
        tier.taught, starts = np.empty(len(tier.targets), np.float32), tier.starts().astype(np.int64)
        edges = np.unique(np.append(tier.contexts[::_TASK], len(tier.symbols))).tolist()
        tasks = [(length, starts, slice(*pair)) for pair in pairwise(edges)]
        for _ in progress(parallel_map(lambda task: _score(trie, mixture, *task), tasks), "scoring", len(tasks)):
            pass


def _score(trie: Trie, mixture: Mixture, length: int, starts: np.ndarray, block: slice) -> None:
    tier = trie.tiers[length]
    for contexts, entries in _as_rectangles(starts, block):
        for part in blocks(len(contexts), 1 + mixture.block // entries.shape[1]):
            histories = as_contexts(mixture, trie.words(length, contexts[part]))
            tier.taught[entries[part]] = mixture.score(histories, tier.targets[entries[part]]).clip(1e-20)


def _as_rectangles(starts: np.ndarray, block: slice) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """A block of contexts' entries in rows of 1, 2, 4 and so on, each row with its context."""
    contexts = np.arange(block.start, block.stop)
    firsts, sizes = starts[contexts], starts[contexts + 1] - starts[contexts]
    for width in (1 << power for power in reversed(range(_WIDEST.bit_length()))):
        # Each context gives as many full rows as it can, and keeps the rest for narrower ones.
        rows = sizes // width
        places = np.arange(rows.sum()) - np.repeat(np.cumsum(rows) - rows, rows)
        yield np.repeat(contexts, rows), (np.repeat(firsts, rows) + places * width)[:, None] + np.arange(width)
        firsts, sizes = firsts + rows * width, sizes - rows * width
