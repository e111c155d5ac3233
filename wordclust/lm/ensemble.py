"""The ensemble's recipe: which classes it finds, and which chains it builds on them.

results/README.md has what each role adds.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from wordclust.lm.chain import BACKOFF, CLASSES, FADING, SKIPS, Step, ngram_steps
from wordclust.methods import exchange
from wordclust.methods.settings import ClusterSettings
from wordclust.runtime.parallel import parallel_map
from wordclust.runtime.progress import progress
from wordclust.text.batch import BOUNDARY

_TOKEN_SIZES = (1600, 800, 400, 200, 100, 50, 25)
_PAIR_SIZES = (900, 300, 100)  # fitted on distinct pairs, where rare words have their say
_WORDS_PER_CLASS = 3  # at the least


class Plan(NamedTuple):
    """A chain to train. Those for `BACKOFF` learn from novel bigrams only."""

    role: str
    steps: list[Step]
    classes: np.ndarray | None


def find_labels(bigrams: csr_array, seed: int, start: list[np.ndarray] | None = None) -> list[np.ndarray]:
    """The words' classes at each size. With `start`, which has -1 for new words, they are only brought up to date."""
    pairs = _distinct_pairs(bigrams)
    jobs = [(bigrams, size) for size in _TOKEN_SIZES] + [(pairs, size) for size in _PAIR_SIZES]
    most = np.clip((bigrams.shape[0] - 1) // _WORDS_PER_CLASS, 1, _TOKEN_SIZES[0])
    shrink = np.log(most) / np.log(_TOKEN_SIZES[0])  # a small vocabulary gets as many sizes, all smaller

    def find(job: int) -> np.ndarray:
        counts, size = jobs[job]
        if start is not None:
            settings = ClusterSettings(seed=seed, effort="fast")
            return exchange.improve(counts, start[job], int(start[job].max()) + 1, settings).labels
        return exchange.fit(counts, round(size**shrink), ClusterSettings(seed=seed)).labels

    return list(progress(parallel_map(find, range(len(jobs))), "finding classes", len(jobs)))


def plan_chains(class_maps: list[np.ndarray], order: int) -> Iterator[Plan]:
    """`class_maps` are in the order of `find_labels`."""
    sized = dict(zip(_TOKEN_SIZES, class_maps, strict=False))

    def steps(*recipe: tuple[int, int | None]) -> list[Step]:
        """From pairs of a distance and a number of classes, or None for the word."""
        return [Step(distance, sized.get(size or 0)) for distance, size in recipe if distance < order]

    for classes in sized.values():
        yield Plan(CLASSES, ngram_steps(order, classes), classes)
    for classes in class_maps[len(sized) :]:
        yield Plan(BACKOFF, ngram_steps(min(order, 4), classes), classes)
        if order == 2:
            yield Plan(CLASSES, ngram_steps(order, classes), classes)

    through_words = steps((1, 100), (1, None), (2, 25), (2, 200), (2, None), (3, 50))
    yield Plan(FADING, through_words, None)
    yield Plan(FADING, through_words, sized[100])
    yield Plan(FADING, steps((1, 50), (1, 400), (1, None), (2, 50), (2, 400), (3, 25)), sized[400])
    yield Plan(FADING, steps((1, 50), (1, 400), (2, 50), (2, 400), (3, 50), (4, 25)), None)

    if order > 2:
        yield Plan(SKIPS, steps((2, None), (3, None)), None)
        yield Plan(SKIPS, steps((1, 50), (2, None), (3, None)), None)
    if order > 3:
        yield Plan(SKIPS, steps((1, None), (3, None), (4, None)), None)
        yield Plan(SKIPS, steps((1, 25), (2, 25), (3, None)), None)


def _distinct_pairs(bigrams: csr_array) -> csr_array:
    """Each pair once. Exchange needs a word's row and column to have one sum, so the boundary makes up the gap."""
    pairs = bigrams.sign()
    gaps = pairs.sum(axis=0) - pairs.sum(axis=1)
    words = np.flatnonzero(gaps[1:]) + 1
    short_rows = gaps[words] > 0
    cells = (np.where(short_rows, words, BOUNDARY), np.where(short_rows, BOUNDARY, words))
    return pairs + csr_array((np.abs(gaps[words]), cells), pairs.shape)
