"""Sets of classes as a model uses them: as views of its words, with P(word | class)."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from wordclust.classes.clustering import Clustering
from wordclust.lm.schema import Step
from wordclust.runtime.errors import InputError
from wordclust.text.batch import BOUNDARY
from wordclust.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from wordclust.classes.clustering import Expansion


class ClassSet(NamedTuple):
    """Classes over a model's outcomes. What they say of the boundary is not read."""

    name: str
    labels: np.ndarray  # from 0, or -1 for a word that has no class and is not in the text, such as <unk>
    memberships: "csr_array | None" = None  # (outcomes, classes)
    shares: np.ndarray | None = None  # P(word | its class) where a class file states it, and NaN elsewhere
    expansions: Sequence["Expansion"] = ()  # all members of the classes that have a phrase, or share a word

    def soft_symbols(self) -> "csr_array":
        """`symbols` as (outcomes, classes) memberships."""
        from scipy.sparse import csr_array, diags_array, hstack

        boundary = np.arange(len(self.labels)) == BOUNDARY
        unclassed = (self.labels < 0) & ~boundary
        own = diags_array(1.0 * ~(boundary | unclassed)) @ self.memberships
        memberships = hstack([csr_array(1.0 * boundary[:, None]), own, csr_array(1.0 * unclassed[:, None])], "csr")
        memberships.eliminate_zeros()
        return memberships[:, np.unique(memberships.indices)]

    def symbols(self) -> np.ndarray:
        """Each outcome's class. The boundary has class 0 to itself, and the words without one share the last."""
        classed = self.labels >= 0
        classed[BOUNDARY] = False
        used, numbers = np.unique(self.labels[classed], return_inverse=True)
        symbols = np.full(len(self.labels), len(used) + 1, np.int32)
        symbols[BOUNDARY], symbols[classed] = 0, numbers + 1
        return symbols


class Plan(NamedTuple):
    """A table to estimate."""

    name: str
    steps: list[Step]
    view: int = 0  # of its targets
    novel: bool = False  # whether it learns from the first occurrence of each bigram only


class Views:
    """A model's symbols: the words themselves, and then each set of classes."""

    def __init__(self, sets: list[ClassSet], counts: np.ndarray) -> None:
        """`counts` has each outcome's count in all the texts."""
        self.numbers = {classes.name: number for number, classes in enumerate(sets, 1)}
        self.symbols = np.column_stack(
            [np.arange(len(counts), dtype=np.int32), *(classes.symbols() for classes in sets)]
        )
        self._sets, self._counts = sets, counts

    def floor(self, view: int) -> np.ndarray:
        """What a table's unigram backs off to: all targets alike.

        The class of the words without a class is the exception. It gets only what those words would get as words,
        since with a whole class's share, an unknown word would be likelier than a rare one.
        """
        symbols = self.symbols[:, view]
        floor = np.full(symbols.max() + 1, 1 / (symbols.max() + 1))
        if view and (unclassed := np.count_nonzero(self._sets[view - 1].labels[1:] < 0)):
            share = unclassed / len(symbols)
            floor[:-1], floor[-1] = (1 - share) / (len(floor) - 1), share
        return floor

    def emissions(self, view: int, counts: np.ndarray) -> np.ndarray:
        """P(word | class) from a text's counts.

        The words that this text lacks share as much as their class's words seen once have, as Good and Turing would
        estimate. They divide it by their counts in the other texts.
        """
        classes, elsewhere = self.symbols[:, view], np.where(counts == 0, self._counts + 0.5, 0)
        for_unseen = (np.bincount(classes, counts == 1) + 0.5) / np.bincount(classes, elsewhere).clip(0.5)
        counts = counts + elsewhere * for_unseen[classes]
        if (shares := self._sets[view - 1].shares) is not None:
            counts = np.where(np.isnan(shares), counts, shares)
        emissions: np.ndarray = counts / np.bincount(classes, counts)[classes]
        return emissions


_LEAST_SHARE = 1e-9  # so that no word is impossible


def given_classes(name: str, classes: Clustering, words: list[str], counts: np.ndarray, soft: bool) -> ClassSet:
    """Over a model's outcomes `words`, which have `counts` in its texts."""
    places = classes.positions(words)
    unclassed = (counts == 0) & (places < 0)
    if classes.expansions is None:
        memberships = classes.classify_softly(words) if soft else None
        return ClassSet(name, np.where(unclassed, -1, classes.classify(words)), memberships)

    # As in SRILM, a word that its file does not list stands for itself.
    labels = np.where(places >= 0, classes.labels[places], classes.k + np.arange(len(words)))
    stated = {(item.label, *item.words): max(item.probability, _LEAST_SHARE) for item in classes.expansions}
    shares = np.array([stated.get(key, np.nan) for key in zip(labels.tolist(), words, strict=True)])
    listings = Counter(item.words for item in classes.expansions)
    irregular = {item.label for item in classes.expansions if len(item.words) > 1 or listings[item.words] > 1}
    expansions = [item for item in classes.expansions if item.label in irregular]
    return ClassSet(name, np.where(unclassed, -1, labels), None, shares, expansions)


def member_words(classes: Clustering) -> list[str]:
    """The words that an SRILM file brings into a model's vocabulary."""
    return list(dict.fromkeys(word for item in classes.expansions or () for word in item.words))


def is_hand_written(classes: Clustering, vocabulary: Vocabulary) -> bool:
    """Whether they are an SRILM file of a few classes, such as CITY, that leaves most words to stand for themselves."""
    if classes.expansions is None:
        return False
    return bool(2 * np.count_nonzero(classes.positions(vocabulary.words) >= 0) < len(vocabulary.words))


def check_coverage(classes: Clustering, vocabulary: Vocabulary) -> None:
    """Say how much of the text the classes cover, and refuse them if they have nothing to do with it."""
    if classes.expansions is None:
        classes.cover(vocabulary.words[1:], vocabulary.counts[1:])
    elif set(member_words(classes)).isdisjoint(vocabulary.words):
        raise InputError(f"{classes.method} has no word in common with the text: check its format and --lowercase")
