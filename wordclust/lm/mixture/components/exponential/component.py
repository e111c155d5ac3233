"""The exponential model as a component of a mixture, with a column for each member."""

from functools import cached_property

import numpy as np
from msgspec.structs import astuple

from wordclust.lm.mixture.components.exponential import kernels
from wordclust.lm.mixture.components.exponential.features import Features
from wordclust.lm.query import Column, Contexts, Draws, Rows, Scores
from wordclust.lm.schema import ExponentialRecord, OutputsRecord


class Exponential:
    def __init__(self, record: ExponentialRecord, symbols: np.ndarray) -> None:
        views = frozenset(record.features.templates[record.features.templates > 0].tolist())
        self.columns = [Column(name, "classes", views=views) for name in record.members]
        self.features = [f"{feature} in {name}" for name in record.members for feature in kernels.FEATURES]
        self.history_length = record.features.templates.shape[1]
        self._features = Features(record.features)
        self._vectors, self._scales = _read_only(record.vectors), _read_only(record.scales)
        self._members = [_Member(outputs) for outputs in record.members.values()]

    def score(self, contexts: Contexts, scores: Scores, column: int, feature: int) -> None:
        hidden = self._hidden(*contexts)
        for number, member in enumerate(self._members):
            answers = (scores.columns, column + number, scores.features, feature + number * len(kernels.FEATURES))
            kernels.score(member.outputs, hidden[number], scores.targets, *answers, *member.room())

    def draw(self, contexts: Contexts, draws: Draws, column: int) -> None:
        ours = (column <= draws.picks) & (draws.picks < column + len(self.columns))
        wanted = np.flatnonzero(ours.any(axis=1))
        hidden, picks = self._hidden(contexts.text, contexts.positions[wanted]), draws.picks[wanted]
        for number, member in enumerate(self._members):
            rows, turns = np.nonzero(picks == column + number)
            draws.words[wanted[rows], turns] = member.draw(hidden[number], rows.copy(), draws.random)

    def _hidden(self, text: np.ndarray, positions: np.ndarray) -> np.ndarray:
        hidden = np.zeros((len(self._members), len(positions), kernels.WIDTH), np.float32)
        kernels.add_up(self._vectors, self._scales, self._features.find(self._features.hashes(text, positions)), hidden)
        return hidden


class _Member:
    def __init__(self, record: OutputsRecord) -> None:
        self._record = record
        self.outputs = tuple(map(_read_only, astuple(record)))

    def room(self) -> tuple[np.ndarray, np.ndarray]:
        """For the odds of each output and the total of each class. Each call has its own, for threads' sake."""
        return np.empty(len(self._record.biases), np.float32), np.empty(len(self._record.starts))

    def draw(self, hidden: np.ndarray, contexts: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """A word for each of `contexts`, which are rising rows of `hidden`."""
        drawn = np.empty(len(contexts), np.int64)
        kernels.draw(self.outputs, hidden, contexts, random.random((len(contexts), 2)), drawn, *self.room())
        return self._words.draw(drawn, random)

    @cached_property
    def _words(self) -> Rows:
        """P(word | output)."""
        from scipy.sparse import csr_array

        shares, paths = self._record.shares, self._record.paths
        seen = np.flatnonzero(shares)
        return Rows(csr_array((shares[seen], (paths[seen, 1], seen))))


def _read_only(array: np.ndarray) -> np.ndarray:
    """As it would be from a file, so that the kernels are compiled once."""
    view = array.view()
    view.flags.writeable = False
    return view
