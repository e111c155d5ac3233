"""A model's parts, and the one path by which any of them gives a probability.

Each part yields one or more components, and each component sums to 1 in every context:

- every chain's own probability;
- for a part that predicts classes, the word n-gram with that part in place of its unigram as back-off distribution;
- where the weights depend on the context, each level of each chain alone, so that the weights can undo a discount.
"""

from typing import NamedTuple

import msgspec
import numpy as np

from wordclust.counts.ngrams import Ngrams
from wordclust.lm.cache import Cache
from wordclust.lm.chain import CLASSES, Chain, Walk
from wordclust.lm.mixing import Mixer, fit_mixer
from wordclust.lm.soft import SoftBigram
from wordclust.runtime.parallel import blocks, parallel_map, serial_blas

SOURCES = ("words", "classes", "cache")
_BLOCK = 1 << 14
_MOST_VALIDATION = 300_000  # tokens; more would not change the weights
_EPSILON = 0.01  # what a level alone borrows from its chain, which is all that it has in an unseen context


class Component(NamedTuple):
    source: str
    own: np.ndarray
    from_words: np.ndarray | float = 0.0


class Reading(NamedTuple):
    """What the parts make of some n-grams."""

    components: list[Component]
    features: np.ndarray  # (contexts, features)
    seen_bigram: np.ndarray | None

    def probabilities(self) -> np.ndarray:
        """(n-grams, components)"""
        return np.array([component.own + component.from_words for component in self.components]).T


class Mixture(msgspec.Struct):
    words: Chain
    chains: list[Chain] = []
    soft: list[SoftBigram] = []
    caches: list[Cache] = []
    adaptive: bool = False  # whether the weights may depend on the context
    class_only: bool = False
    mixer: Mixer = msgspec.field(default_factory=lambda: Mixer(np.ones(1)))

    @property
    def memory(self) -> int:
        """How many earlier tokens bear on a probability."""
        return max([len(self.words.levels), *(cache.memory for cache in self.caches)])

    def class_part(self) -> "Mixture":
        """The class n-grams on their own. The weights are still to fit."""
        chains = [chain for chain in self.chains if chain.role == CLASSES]
        return Mixture(self.words, chains, [soft for soft in self.soft if soft.role == CLASSES], class_only=True)

    def fitted(self, ids: np.ndarray, known: int, seed: int = 0) -> "Mixture":
        """This mixture with weights fitted on a text, or rather on its words with ids below `known`."""
        if not (self.chains or self.caches):
            return self
        parts = blocks(len(ids), _BLOCK)
        parts = parts[:: 1 + len(ids) // _MOST_VALIDATION]  # spread out, since a long text may drift

        def read(block: slice) -> tuple[np.ndarray, np.ndarray]:
            reading, counted = self._read(*self._split(ids, block)), ids[block] < known
            return reading.probabilities()[counted], reading.features[counted]

        with serial_blas():
            probabilities, features = map(np.concatenate, zip(*parallel_map(read, parts), strict=True))
            mixer = fit_mixer(probabilities, features if self.adaptive else None, seed)
        return msgspec.structs.replace(self, mixer=mixer)

    def score(self, ids: np.ndarray, start: int = 0) -> tuple[np.ndarray, np.ndarray | None]:
        """The probability of each token of a text from `start` on, and whether its bigram was seen in training."""

        def score_block(block: slice) -> tuple[np.ndarray, np.ndarray | None]:
            reading = self._read(*self._split(ids, slice(start + block.start, start + block.stop)))
            return self._by_source(reading).sum(axis=0), reading.seen_bigram

        with serial_blas():
            probabilities, seen = zip(*parallel_map(score_block, blocks(len(ids) - start, _BLOCK)), strict=True)
        return np.concatenate(probabilities), None if seen[0] is None else np.concatenate(seen)

    def next_words(self, ids: np.ndarray) -> np.ndarray:
        """(sources, outcomes): what each of `SOURCES` gives to each possible next word of a text."""
        following, past = self._split(np.append(ids, np.int32(0)), slice(len(ids), len(ids) + 1))
        outcomes = np.arange(self.words.outcomes, dtype=np.int32)

        def score_block(block: slice) -> np.ndarray:
            return self._by_source(self._read(Ngrams(outcomes[block], following.history), past))

        return np.hstack([score_block(block) for block in blocks(len(outcomes), 4 * _BLOCK)])

    def _split(self, ids: np.ndarray, block: slice) -> tuple[Ngrams, Ngrams]:
        """The n-grams of a block of a text, and those before it that still matter."""
        first = max(block.start - self.memory, 0)
        ngrams = Ngrams.of_text(ids[first : block.stop], max([len(self.words.levels), *(c.order for c in self.caches)]))
        return ngrams.select(slice(block.start - first, None)), ngrams.select(slice(block.start - first))

    def _by_source(self, reading: Reading) -> np.ndarray:
        totals = np.zeros((len(SOURCES), len(reading.components[0].own)))
        for component, weight in zip(reading.components, self.mixer.weigh(reading.features).T.copy(), strict=True):
            totals[SOURCES.index(component.source)] += weight * component.own
            totals[0] += weight * component.from_words
        return totals

    def _read(self, ngrams: Ngrams, past: Ngrams) -> Reading:
        components: list[Component] = []
        features = [np.zeros((0, len(ngrams.history[0])))]

        def add_chain(source: str, walk: Walk, whole: np.ndarray) -> None:
            components.append(Component(source, whole))
            if self.adaptive:
                scales, backoffs = walk.scales[1:], walk.backoffs[1:]
                alone = (walk.own[1:] + _EPSILON * whole) / (1 - backoffs + _EPSILON)
                components.extend(Component(source, level) for level in alone)
                features.extend([np.log(backoffs), np.log1p(np.divide(2, scales, out=0 * scales, where=scales > 0))])

        word_walk = self.words.walk(ngrams)
        by_level = word_walk.interpolate()
        backoff = word_walk.backoffs[1:].prod(axis=0)
        above_unigram = np.maximum(by_level[-1] - backoff * by_level[0], 0)

        def add_backoff(distribution: np.ndarray) -> None:
            if not self.class_only:
                components.append(Component("classes", backoff * distribution, above_unigram))

        if not self.class_only:
            add_chain("words", word_walk, by_level[-1])
        for chain in self.chains:
            walk = chain.walk(ngrams)
            whole = walk.interpolate()[-1]
            add_chain("classes" if chain.uses_classes else "words", walk, whole)
            if chain.classes is not None:
                add_backoff(whole)
        for soft in self.soft:
            components.append(Component("classes", soft.probabilities(ngrams)))
            add_backoff(components[-1].own)
        for cache in self.caches:
            recalled, held = cache.recall(ngrams, past, by_level[-1])
            components.append(Component("cache", recalled))
            features.append(np.log(held)[None])
        seen_bigram = word_walk.seen[1] if len(by_level) > 1 else None
        return Reading(components, np.vstack(features, dtype=np.float32).T, seen_bigram)
