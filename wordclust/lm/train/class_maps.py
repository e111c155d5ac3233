"""Sets of classes as a model uses them: each maps the model's words to symbols, and gives P(word | class)."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack

from wordclust.classes.assignment import Assignment, Expansion
from wordclust.classes.spelling import Guesser
from wordclust.lm.schema import GuessRecord, Step
from wordclust.lm.settings import TrainSettings
from wordclust.lm.train.members import is_hand_written, to_expand
from wordclust.text.batch import BOUNDARY
from wordclust.text.vocabulary import Vocabulary

MOST_LEARNED_CLASSES = 4000  # more are too slow to learn spelling for, and come from a text that has little need of it
_LEAST_SHARE = 1e-9  # so that no word is impossible


class ClassMap(NamedTuple):
    """Classes over a model's outcomes. What they say of the boundary is not read."""

    name: str
    labels: np.ndarray  # from 0, or -1 for a word that has no class and is not in the text, such as <unk>
    guesser: Callable[[], Guesser] | None = None  # gives what guesses an unknown word's label, learning it on demand
    memberships: csr_array | None = None  # (outcomes, classes)
    shares: np.ndarray | None = None  # P(word | its class) where a class file states it, and NaN elsewhere
    expansions: Sequence[Expansion] = ()  # the members that get a word n-gram of their own

    def symbols(self) -> np.ndarray:
        """Each outcome's class. The boundary has class 0 to itself, and the words without one share the last."""
        classed = self.labels >= 0
        classed[BOUNDARY] = False
        used, numbers = np.unique(self.labels[classed], return_inverse=True)
        symbols = np.full(len(self.labels), len(used) + 1, np.int32)
        symbols[BOUNDARY], symbols[classed] = 0, numbers + 1
        return symbols

    def soft_symbols(self) -> csr_array:
        """The (outcomes, classes) memberships, with the boundary and the words without a class as in `symbols`."""
        boundary = np.arange(len(self.labels)) == BOUNDARY
        unclassed = (self.labels < 0) & ~boundary
        own = diags_array(1.0 * ~(boundary | unclassed)) @ self.memberships
        memberships = hstack([csr_array(1.0 * boundary[:, None]), own, csr_array(1.0 * unclassed[:, None])], "csr")
        memberships.eliminate_zeros()
        return memberships[:, np.unique(memberships.indices)]


class ClassMaps(NamedTuple):
    given: list[ClassMap]  # by the user
    found: list[ClassMap]  # by the ensemble


class Plan(NamedTuple):
    """A table to estimate over the views."""

    name: str
    steps: list[Step]
    view: int = 0  # of its targets
    novel: bool = False  # whether it learns from the first occurrence of each bigram only


class Views:
    """A model's symbols: the words themselves, and then each class map."""

    def __init__(self, maps: ClassMaps, counts: np.ndarray) -> None:
        """`counts` has each outcome's count in all the texts."""
        self._given, self._maps, self._counts = len(maps.given), [*maps.given, *maps.found], counts
        self.numbers = {classes.name: number for number, classes in enumerate(self._maps, 1)}
        words = np.arange(len(counts), dtype=np.int32)
        self.symbols = np.column_stack([words, *(classes.symbols() for classes in self._maps)])

    def floor(self, view: int) -> np.ndarray:
        """What a table's unigram backs off to: all targets alike.

        The class of the words without a class is the exception. It gets only what those words would get as words,
        since with a whole class's share, an unknown word would be likelier than a rare one.
        """
        symbols = self.symbols[:, view]
        floor = np.full(symbols.max() + 1, 1 / (symbols.max() + 1))
        if view and (unclassed := np.count_nonzero(self._maps[view - 1].labels[1:] < 0)):
            share = unclassed / len(symbols)
            floor[:-1], floor[-1] = (1 - share) / (len(floor) - 1), share
        return floor

    def emissions(self, view: int, counts: np.ndarray) -> np.ndarray:
        """P(word | class) from a text's counts.

        The words that this text lacks share as much as their class's words seen once have, as Good and Turing would
        estimate. They divide it by their counts in the other texts.
        """
        classes, elsewhere = self.symbols[:, view], np.where(counts == 0, self._counts + 0.5, 0)
        scales = (np.bincount(classes, counts == 1) + 0.5) / np.bincount(classes, elsewhere).clip(0.5)  # by class
        counts = counts + elsewhere * scales[classes]
        if (shares := self._maps[view - 1].shares) is not None:
            counts = np.where(np.isnan(shares), counts, shares)
        emissions: np.ndarray = counts / np.bincount(classes, counts)[classes]
        return emissions

    def guesses(self, unknown: int) -> list[GuessRecord]:
        """The symbols of an unknown word in a history. All of an ensemble's maps follow the one that has a guesser."""
        guesses = []
        for view, classes in enumerate(self._maps, 1):
            if classes.guesser is None:
                continue
            views = [view] if view <= self._given else list(range(self._given + 1, len(self._maps) + 1))
            guesser = classes.guesser()
            k = len(guesser.sizes)
            members = np.flatnonzero((classes.labels[1:] >= 0) & (classes.labels[1:] < k)) + 1
            columns = []
            for symbols in self.symbols.T[views]:
                # A guessed class takes the symbol that most of its words have or, if it has none here, that of <unk>.
                votes = np.zeros((k, symbols.max() + 1), np.int32)
                np.add.at(votes, (classes.labels[members], symbols[members]), 1)
                columns.append(np.where(votes.any(axis=1), votes.argmax(axis=1), symbols[unknown]))
            guesses.append(GuessRecord(guesser, views, np.column_stack(columns).astype(np.int32)))
        return guesses


def given_map(
    name: str, classes: Assignment, vocabulary: Vocabulary, counts: np.ndarray, settings: TrainSettings
) -> ClassMap:
    """A user's classes over a model's outcomes, which have `counts` in its texts."""
    words = vocabulary.outcomes
    if words[1 : len(classes) + 1] == classes.words:  # found on this very text, so no word needs looking up
        positions = np.pad(np.arange(len(classes)), (1, len(words) - len(classes) - 1), constant_values=-1)
    else:
        positions = classes.positions(words)
    unclassed = (counts == 0) & (positions < 0)
    # Where there is only one class, an unknown word is in it, whatever its spelling. But it is no member of a few
    # classes that were listed by hand.
    may_guess = settings.guesses or (classes.k == 1 and settings.order > 1)
    guessed = may_guess and classes.k <= MOST_LEARNED_CLASSES and not is_hand_written(classes, vocabulary)
    guesser = (lambda: classes.guesser) if guessed else None
    if classes.expansions is None:
        memberships = classes.classify_softly(words) if settings.soft else None
        unlisted = classes.k if positions[vocabulary.unknown] < 0 else classes.labels[positions[vocabulary.unknown]]
        labels = np.where(positions >= 0, classes.labels[positions], unlisted)
        return ClassMap(name, np.where(unclassed, -1, labels), guesser, memberships)

    # As in SRILM, a word that its file does not list stands for itself.
    labels = np.where(positions >= 0, classes.labels[positions], classes.k + np.arange(len(words)))
    stated = {(item.label, *item.words): max(item.probability, _LEAST_SHARE) for item in classes.expansions}
    shares = np.array([stated.get(key, np.nan) for key in zip(labels.tolist(), words, strict=True)])
    return ClassMap(name, np.where(unclassed, -1, labels), guesser, None, shares, to_expand(classes, vocabulary))
