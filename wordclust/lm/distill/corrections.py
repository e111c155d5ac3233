"""Corrections of a table's expected counts, where its training text tells better what new text will be like.

A smoothed n-gram's own text has too many rare words, and too few of the phrases that come again and again.
"""

import numpy as np

from wordclust.lm.distill.candidates import AMPLE, Source
from wordclust.lm.distill.levels import LinkedLevel, count_once, frequencies, normalize
from wordclust.lm.schema import BackoffTable
from wordclust.runtime.memory import release_mapped_pages
from wordclust.runtime.parallel import blocks

_BLOCK = 1 << 16  # Mapped pages are handed back after so many scattered reads.
_MIN_RARE_WORDS = 100  # Fewer words of one count give no trustworthy estimate.
_MIN_RARE_FACTOR = 0.3  # A rare word keeps at least this share of its unigram.


def discount_rare_words(levels: list[LinkedLevel], word_counts: np.ndarray) -> None:
    """Lower the unigrams of the words that training saw once or twice, and count again.

    Kneser-Ney expects a word that was seen once about 1.5 times in as much new text. Good and Turing's estimate is
    (c + 1) N(c + 1) / N(c), where N(c) words were seen c times. That is about 0.6 in prose, and real text bears it out.
    """
    unigrams, expected = levels[0], frequencies(levels)[0]
    n = np.bincount(word_counts.clip(0, 4), minlength=5)
    for seen in (1, 2):
        words = np.flatnonzero(word_counts == seen)
        if n[seen + 1] >= _MIN_RARE_WORDS and len(words):
            # Both are shares of the tokens of known words, and the whole excess is taken from the unigrams.
            excess = expected[words].sum() / expected.sum() - (seen + 1) * n[seen + 1] / (word_counts.sum() - n[1])
            unigrams.values[words] *= np.clip(1 - excess / unigrams.counts[words].sum(), _MIN_RARE_FACTOR, 1)
    normalize(levels)
    # As contexts, those words are rarer too.
    count_once(levels)
    levels[1].occupancy *= (frequencies(levels)[0] / expected.clip(1e-30))[levels[1].symbols]
    count_once(levels)


def raise_contexts(levels: list[LinkedLevel], source: Source) -> None:
    """Count again, with each context at least as frequent as in the training text of the levels' one `source`."""
    numbers, floors = np.zeros(1, np.int32), []
    for length, level in enumerate(levels[1:], 1):
        numbers = source.find(length, numbers[level.shorter], level.symbols)
        parts = (training_frequencies(source.table, length, numbers[part]) for part in blocks(len(numbers), AMPLE))
        floors.append(np.concatenate(list(parts), dtype=np.float32))

    totals = frequencies(levels)
    from_longer: np.ndarray = np.zeros(1)  # what each context has gained through the longer ones that end in it
    for length in range(len(levels) - 1, 0, -1):
        level = levels[length]
        added = (floors[length - 1] - totals[length - 1][level.prefixes] - from_longer).clip(0)
        level.occupancy += added
        from_longer = np.bincount(level.shorter, added + from_longer, len(levels[length - 1].symbols))
    count_once(levels)


def training_frequencies(
    table: BackoffTable, length: int, contexts: np.ndarray, at_least: np.ndarray | float = 0
) -> np.ndarray:
    """How often an interpolated table's text had some of its contexts, for each token.

    The chain rule will not do: to Kneser-Ney's lower orders, a phrase that is always repeated whole looks rare. But a
    context of the highest order leaves about one count for each of its words, so its back-off weight tells its count.
    """
    # The contexts of the highest order that end in one context stand together, between two places.
    places, top = np.column_stack([contexts, contexts + 1]).reshape(-1).astype(np.uint32), table.levels[-1]
    order = np.argsort(places, kind="stable")
    places = places[order]
    for level in table.levels[length - 1 : -1]:
        for part in blocks(len(places), _BLOCK):
            places[part] = level.children[places[part]]
            release_mapped_pages()
    # A context's count is the difference of the running sums of the counts at its two places.
    before, total = np.zeros(len(places)), 0.0
    for part in blocks(len(top.backoffs), 16 * _BLOCK):
        running = total + np.cumsum(np.diff(top.starts[part.start : part.stop + 1]) / top.backoffs[part].clip(1e-9))
        inside = slice(*places.searchsorted(np.array([part.start, part.stop], np.uint32), "right"))
        before[order[inside]], total = running[places[inside] - (part.start + 1)], running[-1]
        release_mapped_pages()
    # What the text had once will seldom come again.
    return np.asarray(np.maximum(at_least, (before[1::2] - before[::2] - 1) / max(total, 1)))
