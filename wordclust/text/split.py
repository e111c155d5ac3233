"""Seeded splits in whole documents or contiguous blocks.

Neighbouring sentences share words and topics, so dealing out single sentences would flatter every model.
"""

from dataclasses import replace

import numpy as np

from wordclust.runtime.errors import InputError
from wordclust.text.corpus import Corpus

HELD_OUT_SHARE = 0.05
HELD_OUT_TOKENS = 500_000  # enough to rank models, and a bound on the memory that held-out text takes


def hold_out(corpus: Corpus, parts: int, seed: int, least: float = 0) -> list[Corpus]:
    """The training text, then `parts` held-out texts, each of about `least` tokens or more."""
    wanted = max(min(HELD_OUT_SHARE * corpus.tokens, HELD_OUT_TOKENS), least)
    spans, units = corpus.spans, np.unique(corpus.spans[:, 2], return_inverse=True)[1]
    sizes = np.bincount(units, spans[:, 1] - spans[:, 0])
    small = sizes <= 1.25 * wanted
    if small.sum() < 10 or sizes[small].sum() < corpus.tokens / 2:
        spans = _blocks(corpus)
        units, sizes, small = np.arange(len(spans)), spans[:, 1] - spans[:, 0], np.ones(len(spans), bool)
    if len(sizes) <= parts:
        raise InputError(
            f"{corpus.name} has {len(sizes)} sentences or lines, too few to hold any out: "
            "give more, or held-out files, or for raw prose --tokenize prose"
        )

    owner = np.zeros(len(sizes), np.int64)
    waiting = np.random.default_rng(seed).permutation(np.flatnonzero(small))
    for part in range(1, parts + 1):
        taken = min(np.searchsorted(np.cumsum(sizes[waiting]), wanted) + 1, len(waiting) - 1 - parts + part)
        owner[waiting[:taken]] = part
        waiting = waiting[taken:]
    return [replace(corpus, spans=spans[owner[units] == part]) for part in range(parts + 1)]


def sample(corpus: Corpus, share: float, seed: int) -> Corpus:
    """About `share` of `corpus`. With one seed, a smaller sample lies within a larger."""
    if share == 1:
        return corpus
    spans = _blocks(corpus)
    order = np.random.default_rng(seed).permutation(len(spans))
    taken = np.searchsorted(np.cumsum((spans[:, 1] - spans[:, 0])[order]), share * corpus.tokens) + 1
    return replace(corpus, spans=spans[np.sort(order[:taken])])


def _blocks(corpus: Corpus) -> np.ndarray:
    return corpus.in_blocks(max(1, min(corpus.tokens // 200, 20_000)))
