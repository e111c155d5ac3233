"""A back-off chain: a smoothed model of the next word, or of its class, given a sequence of symbols from the history.

The word n-gram, the class n-gram, skips, and histories that fade from word to fine class to coarse class are all
chains. They differ in their steps. A chain that predicts classes finishes with P(word | class).
"""

from typing import NamedTuple

import msgspec
import numpy as np

from wordclust.counts.ngrams import Layer, Ngrams, count_layers
from wordclust.lm.settings import ModelSettings
from wordclust.lm.smoothing import smooth
from wordclust.runtime.jit import checked_kernel
from wordclust.runtime.parallel import parallel_map
from wordclust.text.batch import BOUNDARY

# The roles that a chain can have in a mixture.
WORDS, CLASSES, BACKOFF, FADING, SKIPS = "word n-gram", "class n-grams", "class back-off", "fading histories", "skips"


class Step(msgspec.Struct):
    """One symbol of a context: the word `distance` places back, or its class."""

    distance: int
    classes: np.ndarray | None = None  # by word id; the boundary is alone in class 0

    def symbols(self, ngrams: Ngrams) -> np.ndarray:
        words = ngrams.history[self.distance - 1]
        return words if self.classes is None else self.classes[words]


class Level(msgspec.Struct):
    """The contexts of one length. `lm.smoothing` gives the formula."""

    children: np.ndarray  # those that extend the shorter context p are children[p] to children[p + 1]
    symbols: np.ndarray  # each context's last
    scales: np.ndarray
    backoffs: np.ndarray
    starts: np.ndarray  # context h has the targets and counts from starts[h] to starts[h + 1]
    targets: np.ndarray
    counts: np.ndarray
    discounts: np.ndarray


class Walk(NamedTuple):
    """What a chain finds for some n-grams, with a row for each level. An unseen context has scale 0 and backoff 1."""

    own: np.ndarray  # the discounted relative frequency of the word
    scales: np.ndarray
    backoffs: np.ndarray
    uniform: np.ndarray | float
    seen: np.ndarray  # whether the target occurred in this context

    def interpolate(self) -> np.ndarray:
        """The word's probability by the contexts up to each level."""
        probabilities, lower = np.empty_like(self.own), self.uniform
        for level, (own, backoff) in enumerate(zip(self.own, self.backoffs, strict=True)):
            probabilities[level] = lower = own + backoff * lower
        return probabilities


class Chain(msgspec.Struct):
    role: str
    steps: list[Step]
    levels: list[Level]  # from the empty context to the longest
    outcomes: int
    classes: np.ndarray | None = None  # what is predicted, if not the word itself
    emissions: np.ndarray | None = None  # P(word | its class)

    def walk(self, ngrams: Ngrams) -> Walk:
        targets = ngrams.targets if self.classes is None else self.classes[ngrams.targets]
        shape = (len(self.levels), len(ngrams.history[0]))
        own, scales, backoffs = np.zeros((len(self.levels), len(targets))), np.zeros(shape), np.ones(shape)
        contexts, seen = np.zeros(shape[1], np.int32), np.zeros(own.shape, bool)
        for length, level in enumerate(self.levels):
            if length:
                contexts = _find(level.children, level.symbols, contexts, self.steps[length - 1].symbols(ngrams))
            if (contexts < 0).all():
                break
            scales[length] = np.where(contexts < 0, 0, level.scales[contexts])
            backoffs[length] = np.where(contexts < 0, 1, level.backoffs[contexts])
            entries = _find(level.starts, level.targets, contexts, targets)
            seen[length] = entries >= 0
            counts = level.counts[entries] * seen[length]
            own[length] = (counts - level.discounts[np.minimum(counts, 3)]) * scales[length]
        emissions = 1.0 if self.emissions is None else self.emissions[ngrams.targets]
        return Walk(own * emissions, scales, backoffs, emissions / self.outcomes, seen)

    @property
    def uses_classes(self) -> bool:
        return self.classes is not None or any(step.classes is not None for step in self.steps)


def ngram_steps(order: int, classes: np.ndarray | None = None) -> list[Step]:
    return [Step(distance, classes) for distance in range(1, order)]


def train_chain(
    role: str, ngrams: Ngrams, words: int, steps: list[Step], classes: np.ndarray | None,
    settings: ModelSettings, least: int = 1,
) -> Chain:  # fmt: skip
    """A chain over `words` ids that predicts `classes`, or the words. It keeps contexts of at least `least` rows."""
    targets, outcomes, emissions = ngrams.targets, words, None
    if classes is not None:
        counts = np.maximum(np.bincount(targets, ngrams.weights, words), 1)
        targets, outcomes = classes[targets], int(classes.max()) + 1
        emissions = counts / np.bincount(classes, counts)[classes]

    def make_level(job: tuple[int, Layer]) -> tuple[Level, np.ndarray, np.ndarray]:
        depth, layer = job
        useful = layer.occurrences > 0
        counts = layer.counts if useful.all() else layer.counts[useful]
        smoothed = smooth(counts, (layer.symbols[useful] == BOUNDARY) | (depth == 0), outcomes, settings)
        kept = layer.occurrences >= (least if depth < len(steps) else 1)
        among = kept[useful]
        counts = counts if among.all() else counts[among]
        level = Level(
            np.zeros(0, np.int32),
            _compact(np.maximum(layer.symbols[kept], 0)),
            smoothed.scales[among].astype(np.float32),
            smoothed.backoffs[among].astype(np.float32),
            counts.indptr.astype(np.int32, copy=False),
            _compact(counts.indices),
            counts.data.astype(np.min_scalar_type(counts.data.max(initial=0))),
            smoothed.discounts,
        )
        return level, layer.parents[kept], kept

    contexts = [step.symbols(ngrams) for step in steps]
    layers = count_layers(contexts, targets, ngrams.weights, settings.smoothing == "kneser-ney")
    levels, above = [], np.ones(1, bool)
    for level, parents, kept in reversed(list(parallel_map(make_level, enumerate(layers)))):
        level.children = np.append(0, np.cumsum(np.bincount(parents, minlength=len(above))[above])).astype(np.int32)
        levels.append(level)
        above = kept
    return Chain(role, steps, levels, outcomes, classes, emissions)


def _compact(ids: np.ndarray) -> np.ndarray:
    return ids.astype(np.uint16 if ids.max(initial=0) < 1 << 16 else np.int32, copy=False)


def _find(starts: np.ndarray, values: np.ndarray, rows: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each of `wanted` is among its row's sorted `values`, or -1. A single row serves them all."""
    # Read-only views, as a mapped file gives, so that one compiled version serves trained and loaded models.
    starts, values = starts.view(), values.view()
    starts.flags.writeable = values.flags.writeable = False
    places = np.empty(len(wanted), np.int32)
    _search(starts, values, rows, np.require(wanted, np.int32, ["C", "W"]), places)
    return places


@checked_kernel
def _search(starts: np.ndarray, values: np.ndarray, rows: np.ndarray, wanted: np.ndarray, places: np.ndarray) -> None:
    for i in range(len(wanted)):
        row = rows[i if len(rows) > 1 else 0]
        places[i] = -1
        if row >= 0 and starts[row] < starts[row + 1]:
            low, size = np.int64(starts[row]), np.int64(starts[row + 1] - starts[row])
            while size > 1:
                half = size >> 1
                low += half * (values[low + half] <= wanted[i])
                size -= half
            if values[low] == wanted[i]:
                places[i] = low
