"""The exponential model as a component of a mixture, with a column for each member, and the features that it reads.

The features of a history are its words and their classes, alone and in combination. Each is known by a 64-bit hash of
its template's family and its symbols, and the hash 0 stands for no feature.
"""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from msgspec.structs import astuple, replace

from wordclust.lm.mixture.components.exponential import kernels
from wordclust.lm.mixture.components.exponential.cache import ClassWeightedCache
from wordclust.lm.query import Column, Contexts, Draws, Rows, Scores
from wordclust.lm.schema import ExponentialRecord, FeaturesRecord, OutputsRecord
from wordclust.runtime.hashing import ABSENT, KeyTable, hash_step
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
# A bag has a word, or its class, wherever it stands from some distance on. These features tell the topic.
_BAGS = ((_WORD, 1), (300, 2))
_LEAST_ALONE, _LEAST_COMBINED = 2, 10  # occurrences, for a feature to get a vector
_MOST_FEATURES = 400_000


class Exponential:
    """Its columns are the members, and then their caches."""

    def __init__(self, record: ExponentialRecord, symbols: np.ndarray) -> None:
        templates, names, outputs = record.features.templates, list(record.members), list(record.members.values())
        views, history = frozenset(templates[templates > 0].tolist()), templates.shape[1]
        self._features = Features(record.features)
        self._vectors, self._scales = _read_only(record.vectors), _read_only(record.scales)
        self._members = [_Member(own) for own in outputs]
        self.columns = [Column(name, "classes", views=views) for name in names]
        self._caches: list[tuple[int, ClassWeightedCache]] = []  # each with the number of its member
        if record.repeats:
            self.columns.append(Column(f"history cache of {names[0]}", "words", views=views))
            self._caches.append((0, ClassWeightedCache(outputs[0], None, history)))
        for number, half_life in enumerate(record.cache_half_lives):
            self.columns.append(Column(f"cache of {names[number]}", "cache", views=views))
            self._caches.append((number, ClassWeightedCache(outputs[number], half_life, history)))
        self.features = [f"{feature} in {name}" for name in names for feature in kernels.FEATURES]
        self.features += [column.name for column in self.columns[len(names) :]]
        self.history_length = max([history, *(cache.history_length for _, cache in self._caches)])

    def score(self, contexts: Contexts, scores: Scores, column: int, feature: int) -> None:
        targets, hidden = np.ascontiguousarray(scores.targets), self._hidden(contexts)
        answers = [member.score(own, targets) for member, own in zip(self._members, hidden, strict=True)]
        for own in answers:
            scores.columns[..., column] = own.words
            scores.features[:, feature : feature + len(kernels.FEATURES)] = own.features
            column, feature = column + 1, feature + len(kernels.FEATURES)
        for number, cache in self._caches:
            probabilities, totals = cache.score(contexts, targets, answers[number].classes, answers[number].words)
            scores.columns[..., column], scores.features[:, feature] = probabilities, np.log(totals)
            column, feature = column + 1, feature + 1

    def draw(self, contexts: Contexts, draws: Draws, column: int) -> None:
        wanted = np.flatnonzero(((column <= draws.picks) & (draws.picks < column + len(self.columns))).any(axis=1))
        contexts, picks = Contexts(contexts.text, contexts.positions[wanted]), draws.picks[wanted] - column
        hidden, words = self._hidden(contexts), draws.words[wanted]
        for own_column, (number, cache) in enumerate(self._caches, len(self._members)):
            picked = picks == own_column
            rows = np.nonzero(picked)[0]
            classes = self._members[number].score(hidden[number, rows], np.empty((len(rows), 0), np.int32)).classes
            words[picked] = cache.draw(Contexts(contexts.text, contexts.positions[rows]), classes, draws.random)
            picks[picked & (words == ABSENT)] = number
        for number, member in enumerate(self._members):
            words[picks == number] = member.draw(hidden[number], np.nonzero(picks == number)[0], draws.random)
        draws.words[wanted] = words

    def _hidden(self, contexts: Contexts) -> np.ndarray:
        """Return each member's (contexts, WIDTH) hidden vectors."""
        hidden = np.zeros((len(self._members), len(contexts.positions), kernels.WIDTH), np.float32)
        kernels.add_up(self._vectors, self._scales, self._features.find(self._features.hashes(*contexts)), hidden)
        return hidden


class _Member:
    def __init__(self, record: OutputsRecord) -> None:
        self._outputs = kernels.Outputs(*map(_read_only, astuple(record)))

    def score(self, hidden: np.ndarray, targets: np.ndarray) -> kernels.Answers:
        classes = np.empty((len(hidden), self._outputs.starts[0]), np.float32)
        answers = kernels.Answers(np.empty(targets.shape), classes, np.empty((len(hidden), len(kernels.FEATURES))))
        kernels.score(self._outputs, hidden, targets, answers, kernels.Scratch.empty(self._outputs))
        return answers

    def draw(self, hidden: np.ndarray, contexts: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Draw a word for each of `contexts`, which are rising rows of `hidden`."""
        drawn, chances = contexts.copy(), random.random((len(contexts), 2))
        kernels.draw(self._outputs, hidden, drawn, chances, kernels.Scratch.empty(self._outputs))
        return self._words.draw(drawn, random)

    @cached_property
    def _words(self) -> Rows:
        """P(word | output)."""
        from scipy.sparse import csr_array

        shares, paths = self._outputs.shares, self._outputs.paths
        seen = np.flatnonzero(shares)
        return Rows(csr_array((shares[seen], (paths[seen, 1], seen))))


def _read_only(array: np.ndarray) -> np.ndarray:
    """An array from a file is read-only, and numba would compile each kernel again for one that is not."""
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

    def view(size: int) -> int:
        return 0 if size == _WORD else nearest_view(views, size)

    wanted: list[tuple[int | None, ...]] = [
        (*[_SKIP] * skipped, size) for skipped, sizes in enumerate(_ALONE) for size in sizes
    ]
    wanted += _COMBINED
    # Each template becomes a row of views by distance. Those that reach beyond the order are dropped, as are repeats.
    own = np.full((len(wanted), max(order - 1, *map(len, wanted))), -1)
    for template, sizes in zip(own, wanted, strict=True):
        for position, size in enumerate(sizes):
            if size is not _SKIP:
                template[position] = view(size)
    within_order = (own[:, order - 1 :] < 0).all(axis=1)
    own = np.unique(own[within_order, : order - 1], axis=0)
    families = [*own[:, None]]
    for size, nearest in _BAGS:
        # Template n reads distance n + 1 alone. A bag of one position would only repeat a template above.
        bag = np.where(np.eye(order - 1, dtype=bool), view(size), -1)[nearest - 1 :]
        if len(bag) > 1:
            families.append(bag)
    templates = np.vstack(families).astype(np.int32)
    family_numbers = np.repeat(np.arange(len(families), dtype=np.uint64), list(map(len, families)))
    numbering = np.tile(np.arange(symbols[:, 1:].max() + 1, dtype=np.int32), (symbols.shape[1], 1))
    return Features(FeaturesRecord(templates, family_numbers, numbering, np.zeros(0, np.uint64)))


def select_features(planned: Features, text: np.ndarray) -> Features:
    """Keep the features that are frequent enough in a text of symbols, or the most frequent if they are too many."""
    record, positions, keys, merits = planned.record, np.arange(1, len(text)), [], []
    for family in np.unique(record.families):
        chosen = record.families == family
        own = replace(record, templates=record.templates[chosen], families=record.families[chosen])
        distinct, counts = np.unique(Features(own).hashes(text, positions), return_counts=True)
        least = _LEAST_COMBINED if is_combined(own.templates).any() else _LEAST_ALONE
        keys.append(distinct[counts >= least])
        merits.append(counts[counts >= least] / least)
    best = np.argsort(-np.concatenate(merits), kind="stable")[:_MOST_FEATURES]
    return Features(replace(record, keys=np.sort(np.concatenate(keys)[best])))


def is_combined(templates: np.ndarray) -> np.ndarray:
    """Whether each template reads more than one position."""
    combined: np.ndarray = np.count_nonzero(templates >= 0, axis=1) > 1
    return combined


def is_in_bag(families: np.ndarray) -> np.ndarray:
    """Whether each template shares its features with others."""
    numbers = families.astype(np.int64)
    return np.bincount(numbers)[numbers] > 1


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
