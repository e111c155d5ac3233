"""Exchange: move one word at a time to the class that most raises the class bigram likelihood.

Moves alone stall, because no single word can leave two classes that ought to be one or found a class that is
missing. So the search starts with a surplus of classes and merges down to k; at best effort it then splits and merges
again and again, and keeps the best classes seen.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from wordclust.classes.metrics import count_class_bigrams
from wordclust.counts.pairs import regroup
from wordclust.methods import moves
from wordclust.methods.partition import Partition
from wordclust.methods.settings import ClusterSettings
from wordclust.runtime.parallel import serial_blas, thread_pool
from wordclust.runtime.terminal import progress


class Effort(NamedTuple):
    surplus: bool  # whether the search starts with more than k classes
    rounds: int  # how often it then splits and merges them
    tolerance: float  # the search ends with a sweep that gains fewer bits than this
    rough_tolerance: float  # the same, where the last sweeps would leave held-out perplexity as it was


EFFORTS = {
    "fast": Effort(False, 0, 4e-3, 3e-2),
    "normal": Effort(True, 0, 4e-4, 3e-3),
    "best": Effort(True, 18, 1e-5, 1e-5),
}
_TEXTBOOK = Effort(False, 0, 0, 0)  # only moves, until no word makes one
_MOST_SWEEPS = 200
_LONG_TEXT = 5_000_000  # A text of more tokens is searched to the rough tolerance.
_COMMON_WORDS = 10_000  # These shape the classes, and so are worth more sweeps.
_SEARCHED_WORDS = 50_000  # In a large vocabulary, searching the words after these would not repay its time.
_NO_WORDS = np.arange(0)


def fit(bigrams: csr_array, k: int, settings: ClusterSettings) -> Partition:
    # A surplus matters less, and costs more, the more classes there are.
    surplus = max(min(3 * k, 80_000 // k), k // 10) if _effort(settings).surplus else 0
    words = bigrams.shape[0] - 1
    return improve(bigrams, np.minimum(np.arange(words), k + surplus - 1), k, settings)


def improve(
    bigrams: csr_array, labels: np.ndarray, k: int, settings: ClusterSettings, pinned: np.ndarray | None = None
) -> Partition:
    """Search from `labels`, which use every class from 0 up and are -1 for words that have none yet.

    With fewer or more than k classes, they are split or merged. With k, each class keeps its number, up to best effort.
    Words in the mask `pinned` never move, and at most k classes may have any: those never merge with one another.
    """
    effort = _effort(settings)
    # The last sweeps mostly move rare words, which spelling places again, and which matter little in a long text.
    if settings.spelling or (settings.effort == "normal" and bigrams.sum() > _LONG_TEXT):
        effort = effort._replace(tolerance=effort.rough_tolerance)
    with thread_pool() as pool, progress(None, "exchange", unit=" sweeps") as bar:
        search = _Search(bigrams, np.zeros(len(labels), bool) if pinned is None else pinned, settings.seed, pool, bar)
        search.start(labels)
        search.resize(k)
        search.converge(EFFORTS["normal"].tolerance if effort.rounds else effort.tolerance)
        if effort.rounds:
            most, best = moves.information(search.state), search.labels
            for _ in range(effort.rounds):
                search.resize(min(k + max(2, 2 * k // 5), len(labels)))
                search.resize(k)
                search.converge(np.inf, least=2)
                if (information := moves.information(search.state)) > most:
                    most, best = information, search.labels
            search.start(best)
            search.converge(effort.tolerance)
    return Partition(search.labels, objective="AMI (bits)", history=search.history)


def _effort(settings: ClusterSettings) -> Effort:
    return _TEXTBOOK if settings.textbook else EFFORTS[settings.effort]


def with_pooled_tail(
    fit: Callable[[csr_array, int, ClusterSettings], Partition], bigrams: csr_array, k: int, settings: ClusterSettings
) -> Partition:
    """A method's `fit`, in which the tail of a large vocabulary counts as one word, and is placed afterwards."""
    words = bigrams.shape[0] - 1
    if words <= 2 * _SEARCHED_WORDS:
        return fit(bigrams, k, settings)
    pooled = np.arange(words + 1).clip(max=_SEARCHED_WORDS)
    found = fit(regroup(bigrams, pooled, _SEARCHED_WORDS + 1), k, settings)
    tail = np.arange(_SEARCHED_WORDS, words)
    labels = resettle(bigrams, found.labels[pooled[1:] - 1], lost=tail)
    # The pool may have had a class nearly to itself. Emptied, that suits every rare word, until they are all in it.
    crowd = tail[labels[tail] == found.labels[-1]]
    return replace(found, labels=resettle(bigrams, labels, sweeps=[crowd, crowd]))


def coarsen(bigrams: csr_array, labels: np.ndarray, k: int, rounds: int = 1) -> np.ndarray:
    """k classes from finer ones: Ward's method joins those whose contexts are alike, and exchange mends them."""
    from wordclust.classes.linkage import link

    table = count_class_bigrams(bigrams, labels).toarray()
    sizes = table.sum(axis=1)[1:]
    with serial_blas():  # between the roots of two distributions, Euclidean distance is Hellinger's
        tree = link(np.sqrt(np.hstack([table[1:], table.T[1:]]) / sizes[:, None]), sizes, "ward", "euclidean")
    words = np.arange(len(labels))
    common = words[:_COMMON_WORDS]
    return resettle(bigrams, tree.cut(k)[labels], sweeps=[words[:_SEARCHED_WORDS], common, common] * rounds)


def resettle(
    bigrams: csr_array, labels: np.ndarray, lost: np.ndarray = _NO_WORDS, sweeps: Sequence[np.ndarray] = ()
) -> np.ndarray:
    """New labels, with the words `lost` placed afresh, and then the words of each sweep exchanged. The others stay."""
    neighbours = moves.Neighbours.of(bigrams)
    with thread_pool() as pool:
        state = _start(neighbours, labels, pool, lost)
        for words in sweeps:
            moves.sweep(neighbours, state, words + 1, pool)
    return np.asarray(state.labels[1:] - 1)


def in_best_class(bigrams: csr_array, labels: np.ndarray, words: np.ndarray) -> np.ndarray:
    """Those of `words` that no move would put in a better class."""
    neighbours = moves.Neighbours.of(bigrams)
    with thread_pool() as pool:
        gains = moves.propose(neighbours, _start(neighbours, labels, pool, _NO_WORDS), words + 1, pool)[1]
    return np.asarray(words[gains <= 0])


def _start(neighbours: moves.Neighbours, labels: np.ndarray, pool: Executor, lost: np.ndarray) -> moves.State:
    """The state of `labels`, with each of the words `lost` in the class where it fits best, given the others."""
    labels = np.concatenate([[0], labels + 1])
    if len(lost):
        labels[lost + 1] = spare = int(labels.max()) + 1
        labels[lost + 1] = moves.propose(neighbours, moves.start(neighbours, labels, spare), lost + 1, pool)[0]
    return moves.start(neighbours, labels, int(labels.max()))


class _Search:
    """The state of one search, and the steps that change it."""

    def __init__(self, bigrams: csr_array, pinned: np.ndarray, seed: int, pool: Executor, bar: Any) -> None:
        self.neighbours = moves.Neighbours.of(bigrams)
        self.counts = bigrams.sum(axis=1)
        self.random = np.random.default_rng(seed)
        # Common words go first, since they shape the classes; the seed shuffles words of like frequency.
        self.order = np.argsort(-self.counts[1:] * self.random.uniform(1, 1.2, len(self.counts) - 1), kind="stable") + 1
        self.pinned = np.flatnonzero(pinned) + 1
        self.order = self.order[~pinned[self.order - 1]]
        self.history: list[float] = []  # at k classes, after each sweep
        self.pool, self.bar = pool, bar

    @property
    def k(self) -> int:
        return len(self.state.sizes) - 1

    @property
    def labels(self) -> np.ndarray:
        """A copy of the words' classes, from 0 and without the boundary."""
        return np.asarray(self.state.labels[1:] - 1)

    def start(self, labels: np.ndarray) -> None:
        self.state = _start(self.neighbours, labels, self.pool, np.flatnonzero(labels < 0))

    def sweep(self) -> float:
        self.bar.update()
        return moves.sweep(self.neighbours, self.state, self.order, self.pool)

    def converge(self, tolerance: float, least: int = 1) -> None:
        information = moves.information(self.state)
        for done in range(1, _MOST_SWEEPS + 1):
            gain = self.sweep()
            information += gain
            self.history.append(information)
            if gain <= tolerance and done >= least:
                break

    def resize(self, k: int) -> None:
        if self.k < k:
            self._split(k)
        while self.k > k:
            self.sweep()
            self.sweep()
            self._merge(max(k, self.k // 2 if self.k > 3 * k else k))

    def _split(self, k: int) -> None:
        """Found new classes on words drawn by frequency. Each class keeps its pinned words, or else its commonest."""
        labels = self.state.labels.copy()
        classes, commonest = np.unique(labels, return_index=True)
        keepers = commonest[~np.isin(classes, labels[self.pinned])]
        spare = np.delete(np.arange(len(labels)), np.append(keepers, self.pinned))
        # The smallest of these keys are a draw without replacement, in proportion to the counts.
        keys = self.random.exponential(size=len(spare)) / self.counts[spare]
        founders = spare[np.argsort(keys, kind="stable")[: k - self.k]]
        labels[founders] = self.k + 1 + np.arange(len(founders))
        self.start(labels[1:] - 1)

    def _merge(self, k: int) -> None:
        """Merge down to k classes, many disjoint pairs at a time. Moving a class as if it were a word merges it."""
        labels, bigrams = self.state.labels, csr_array(self.state.bigrams)
        candidates = np.arange(1, self.k + 1)
        del self.state
        while (excess := bigrams.shape[0] - 1 - k) > 0:
            into = np.arange(bigrams.shape[0])
            free = np.setdiff1d(into[1:], labels[self.pinned])  # a class with pins only takes others in
            candidates = np.intersect1d(candidates, free) if np.isin(candidates, free).any() else free
            classes = moves.Neighbours.of(bigrams)
            partners, gains = moves.propose(classes, moves.start(classes, into, k + excess), candidates, self.pool)
            # Take the cheapest merges in which no class appears twice.
            cheapest = np.argsort(-gains, kind="stable")
            taken: set[int] = set()
            for i in cheapest[: max(excess, 8)].tolist():
                pair = (int(candidates[i]), int(partners[i]))
                if len(taken) < 2 * excess and taken.isdisjoint(pair):
                    taken.update(pair)
                    into[pair[0]] = pair[1]
            # Renumber the classes. Only those that were nearly cheap enough are tried again.
            into = np.unique(into, return_inverse=True)[1]
            candidates = np.unique(into[candidates[cheapest[: 3 * excess + 8]]])
            labels, bigrams = into[labels], regroup(bigrams, into, int(into.max()) + 1)
        self.start(labels[1:] - 1)
