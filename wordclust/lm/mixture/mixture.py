"""A model's parts and their weights: the one path by which any model gives a probability or draws a word."""

from itertools import accumulate
from typing import Any

import numpy as np
from msgspec.structs import replace

from wordclust.lm.mixture.components import open_part
from wordclust.lm.mixture.weights import Weights
from wordclust.lm.query import ABOVE, NOTHING, Contexts, Draws, Scores
from wordclust.lm.schema import MixtureRecord, NgramRecord, NgramsRecord

SOURCES = ("words", "classes", "cache")
_SCORE_CELLS = 1 << 17  # few enough to stay in the processor's cache


class Mixture:
    def __init__(self, record: MixtureRecord) -> None:
        self.record = record
        # A last row, which the id NOTHING selects.
        self.symbols = np.vstack([record.symbols, np.full(record.symbols.shape[1], NOTHING)], dtype=np.int32)
        parts = [open_part(part, self.symbols[:-1]) for part in record.parts]
        self.columns = [column for part in parts for column in part.columns]
        self.features = [feature for part in parts for feature in part.features]
        self.history_length = max(part.history_length for part in parts)
        self.weights = Weights(record.weights, [column.name for column in self.columns], self.features)
        first_columns = accumulate((len(part.columns) for part in parts), initial=0)
        first_features = accumulate((len(part.features) for part in parts), initial=0)
        self._parts = list(zip(parts, first_columns, first_features, strict=False))
        self._backs_off = np.array([column.backs_off for column in self.columns])

    @property
    def outcomes(self) -> int:
        return len(self.record.symbols)

    @property
    def ngrams(self) -> list[NgramRecord]:
        """The word n-gram, and then the other tables."""
        first = self.record.parts[0]
        assert isinstance(first, NgramsRecord)
        return first.ngrams

    @property
    def block(self) -> int:
        """How many tokens to read at a time. A part with a long memory reads all of that again for each block."""
        return max(_SCORE_CELLS // (len(self.columns) + 20), self.history_length // 2)

    def without_cache(self) -> "Mixture":
        """The parts that look no further back than the sentence, with the weights that they had."""
        kept = [
            record
            for record, (part, _, _) in zip(self.record.parts, self._parts, strict=True)
            if all(column.source != "cache" for column in part.columns)
        ]
        return self if len(kept) == len(self._parts) else Mixture(replace(self.record, parts=kept))

    def read(self, contexts: Contexts, targets: np.ndarray) -> Scores:
        """What every part makes of (contexts, targets) word ids."""
        size, width = targets.shape
        scores = Scores(
            targets,
            np.empty((size, width, len(self.columns))),
            np.empty((size, len(self.features)), np.float32),
            np.empty((size, width, 4)),
        )
        for part, column, feature in self._parts:
            part.score(contexts, scores, column, feature)
        return scores

    def score(self, contexts: Contexts, targets: np.ndarray) -> np.ndarray:
        """The probability of each of the (contexts, targets)."""
        scores = self.read(contexts, targets)
        return self.weights.mix(scores.features, scores.columns)

    def score_by_source(self, text: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """(sources, targets): what each of `SOURCES` gives to each target, as the next word of a text."""
        scores = self.read(Contexts(text, np.array([len(text)])), targets[None])
        weights = self.weights.at(scores.features)[0]
        sources = np.array([[column.source == source for column in self.columns] for source in SOURCES])
        # In a column that backs off, what lies above the unigram is the word n-gram's.
        above = scores.words[0, :, ABOVE]
        scores.columns[0][:, self._backs_off] -= above[:, None]
        shares: np.ndarray = np.einsum("sc,tc->st", sources * weights, scores.columns[0])
        shares[0] += weights[self._backs_off].sum() * above
        return shares

    def draw(self, contexts: Contexts, count: int, random: np.random.Generator) -> np.ndarray:
        """(contexts, count) next words."""
        features = np.empty((len(contexts.places), 0), np.float32)
        if self.features:
            features = self.read(contexts, np.empty((len(features), 0), np.int32)).features
        picks = self.weights.pick(features, count, random)
        draws = Draws(picks, self._backs_off, np.full(picks.shape, -1, np.int32), random)
        for part, column, _ in reversed(self._parts):
            part.draw(contexts, draws, column)
        return draws.words

    def __reduce__(self) -> tuple[Any, ...]:
        return Mixture, (self.record,)
