"""Learning which classes an unknown word has when it is in a history."""

import numpy as np

from wordclust.classes.spelling.guesser import fit_guesser
from wordclust.lm.schema import GuessRecord
from wordclust.lm.train.components import Classes
from wordclust.text.batch import UNKNOWN

_GUESSED_CLASSES = 200  # of an ensemble's sets, the one nearest in size is guessed, and the others follow from it
_MOST_CLASSES = 4000


def fit_guesses(classes: Classes, symbols: np.ndarray, words: list[str]) -> list[GuessRecord]:
    """A guess for each given set of classes, and one for all of the ensemble's."""
    sets = [*classes.given, *classes.found]
    # An SRILM file may list just a few words, and an unknown word is then none of its members.
    groups = [
        [view] for view, given in enumerate(classes.given, 1) if given.shares is None or _lists_most(given.shares)
    ]
    if classes.found:
        views = range(len(classes.given) + 1, len(sets) + 1)
        groups.append(sorted(views, key=lambda view: abs(int(symbols[:, view].max()) - _GUESSED_CLASSES)))
    guesses = []
    for group in groups:
        taught = np.flatnonzero((sets[group[0] - 1].labels >= 0) & np.array([word != UNKNOWN for word in words]))
        taught = taught[taught > 0]
        labels = np.unique(symbols[taught, group[0]], return_inverse=True)[1]
        if len(labels) and labels.max() < _MOST_CLASSES:
            guesser = fit_guesser([words[index] for index in taught.tolist()], labels)
            columns = [_commonest(labels, symbols[taught, view]) for view in group]
            guesses.append(GuessRecord(guesser, group, np.column_stack(columns).astype(np.int32)))
    return guesses


def _lists_most(shares: np.ndarray) -> bool:
    return bool(np.isnan(shares).mean() < 0.5)


def _commonest(labels: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each label, the one among `others` that most of its words have."""
    table = np.zeros((labels.max() + 1, others.max() + 1), np.int32)
    np.add.at(table, (labels, others), 1)
    commonest: np.ndarray = table.argmax(axis=1)
    return commonest
