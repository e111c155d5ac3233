"""The exponential model as a component of a mixture, with a column for each member, and the features that it reads.

The features of a history are its words and their classes, alone and in combination. Each is known by a 64-bit hash of
its template's family and its symbols, and the hash 0 stands for no feature.
"""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from msgspec.structs import astuple, replace

from wordclust.lm.mixture.components.exponential import kernels
from wordclust.lm.query import Column, Contexts, Draws, Rows, Scores
from wordclust.lm.schema import ExponentialRecord, FeaturesRecord, OutputsRecord
from wordclust.runtime.hashing import KeyTable, hash_step
from wordclust.runtime.jit import inner_kernel
from wordclust.text.batch import BOUNDARY

# A template has what it reads at each distance from 1 on: the word, its class among about so many, or nothing.
_WORD, _SKIP = 0, None
_ALONE = ((_WORD, 1600, 800, 400, 200, 50, 300), (_WORD, 800, 200, 50, 300), (_WORD, 400, 50), (_WORD, 200, 25))
_COMBINED = (
    *((size, size) for size in (_WORD, 800, 400, 300, 200, 100, 25)),
    (_WORD, 50), (50, _WORD), (_WORD, 200), (200, _WORD),
    (_WORD, _SKIP, _WORD), (_WORD, _SKIP, 50), (200, _SKIP, 200), (50, _SKIP, 50),
    (_SKIP, _WORD, _WORD), (_SKIP, 200, 200), (_SKIP, 50, 50),
    (_WORD, _WORD, _WORD), (_WORD, 25, 25), (100, 100, 100), (50, 50, 50),
    (50, _SKIP, _SKIP, 50), (25, 25, 25, 25),
)  # fmt: skip
_LEAST_ALONE, _LEAST_COMBINED = 2, 8  # occurrences, for a feature to get a vector
_MOST_FEATURES = 400_000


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


class Features:
    """Finds the features of histories."""

    def __init__(self, record: FeaturesRecord) -> None:
        self.record = record
        self._tables = (record.templates.copy(), record.families.copy(), record.numbering.copy())
        self._rows = KeyTable(len(record.keys))
        self._rows.add(record.keys)

    def hashes(self, text: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """(positions, templates) hashes for positions in a text of (tokens, views) symbols."""
        hashes = np.empty((len(positions), len(self.record.templates)), np.uint64)
        _hash(*self._tables, text, positions, hashes)
        return hashes

    def find(self, hashes: np.ndarray) -> np.ndarray:
        """The row of each hash's vector, or -1."""
        return self._rows.find(hashes)


def nearest_view(views: Mapping[int, int], size: int) -> int:
    """The view whose number of classes is nearest to `size`."""
    return views[min(views, key=lambda other: max(other / size, size / other))]


def plan_features(symbols: np.ndarray, views: Mapping[int, int], order: int) -> Features:
    """The templates for histories of `order - 1` words. No feature has a vector yet."""
    wanted: list[tuple[int | None, ...]] = [
        (*[_SKIP] * skipped, size) for skipped, sizes in enumerate(_ALONE) for size in sizes
    ]
    wanted += _COMBINED
    own = np.full((len(wanted), max(order - 1, *map(len, wanted))), -1)
    for template, sizes in zip(own, wanted, strict=True):
        for position, size in enumerate(sizes):
            if size is not _SKIP:
                template[position] = 0 if size == _WORD else nearest_view(views, size)
    within_order = (own[:, order - 1 :] < 0).all(axis=1)
    own = np.unique(own[within_order, : order - 1], axis=0)
    # One family has every word but the last, wherever it stands. It tells the topic.
    anywhere = np.eye(order - 1, dtype=int)[1:] - 1
    templates = np.vstack([own, anywhere]).astype(np.int32)
    families = np.minimum(np.arange(len(templates)), len(own)).astype(np.uint64)
    numbering = np.tile(np.arange(symbols[:, 1:].max() + 1, dtype=np.int32), (symbols.shape[1], 1))
    return Features(FeaturesRecord(templates, families, numbering, np.zeros(0, np.uint64)))


def select_features(planned: Features, text: np.ndarray) -> Features:
    """Keep the features that are frequent enough in a text of symbols, or the most frequent if they are too many."""
    record, positions, keys, merits = planned.record, np.arange(1, len(text)), [], []
    for family in np.unique(record.families):
        chosen = record.families == family
        templates = record.templates[chosen]
        hashes = Features(replace(record, templates=templates, families=record.families[chosen])).hashes(
            text, positions
        )
        distinct, counts = np.unique(hashes, return_counts=True)
        least = _LEAST_COMBINED if is_combined(templates).any() else _LEAST_ALONE
        keys.append(distinct[counts >= least])
        merits.append(counts[counts >= least] / least)
    best = np.argsort(-np.concatenate(merits), kind="stable")[:_MOST_FEATURES]
    return Features(replace(record, keys=np.sort(np.concatenate(keys)[best])))


def is_combined(templates: np.ndarray) -> np.ndarray:
    """Whether each template reads more than one position."""
    combined: np.ndarray = np.count_nonzero(templates >= 0, axis=1) > 1
    return combined


@inner_kernel
def _hash(
    templates: np.ndarray, families: np.ndarray, numbering: np.ndarray, text: np.ndarray, positions: np.ndarray,
    hashes: np.ndarray,
) -> None:  # fmt: skip
    for i in range(len(positions)):
        # A boundary, or a position of which nothing is known, stands for all positions before it.
        last = first = positions[i] - 1
        while last - first + 1 < templates.shape[1] and text[first, 0] > BOUNDARY:
            first -= 1
        for t in range(len(templates)):
            key = hash_step(np.uint64(0), families[t] + np.uint64(1))
            for back in range(templates.shape[1]):
                view = templates[t, back]
                if view < 0:
                    continue
                symbol = text[max(last - back, first), view]
                if symbol < 0:
                    key = np.uint64(0)
                    break
                if view > 0:
                    symbol = numbering[view, symbol]
                key = hash_step(key, symbol)
            hashes[i, t] = key
