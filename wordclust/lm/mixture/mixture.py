"""A model's components and their weights: the one path by which any model gives a probability or draws a word."""

from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
from msgspec.structs import replace

from wordclust.lm import schema
from wordclust.lm.mixture.components.ngrams import Ngrams
from wordclust.lm.mixture.weights import Weights
from wordclust.lm.query import ABOVE, BACKOFF, NOTHING, SEEN, Column, Component, Contexts, Draws, Scores
from wordclust.runtime.parallel import blocks, parallel_map
from wordclust.text.batch import BOUNDARY

SOURCES = ("words", "classes", "cache")
_SCORE_CELLS = 1 << 18  # few enough to stay in the processor's cache
LONGEST_SENTENCE = 2000  # words; a model of text with no sentence ends would go on for ever
_SIDE_BY_SIDE = 4096  # sentences that are drawn together, a word at a time
_TRIAL = 200  # sentences that are drawn first, to tell how long the model's sentences are


class Mixture:
    def __init__(self, record: schema.MixtureRecord) -> None:
        self.record = record
        # The id NOTHING is -1, so it selects the row that is added here.
        self.symbols = np.vstack([record.symbols, np.full(record.symbols.shape[1], NOTHING)], dtype=np.int32)
        components = [_open(component, self.symbols[:-1]) for component in record.parts]
        assert isinstance(components[0], Ngrams)
        self.layout = components[0].layout
        self.columns = [column for component in components for column in component.columns]
        self.features = [feature for component in components for feature in component.features]
        self.history_length = max(component.history_length for component in components)
        self.weights = Weights(record.weights, [column.name for column in self.columns], self.features)
        first_columns = accumulate((len(component.columns) for component in components), initial=0)
        first_features = accumulate((len(component.features) for component in components), initial=0)
        # Each component is listed with the mixture's numbers for its first column and its first feature.
        self.components = list(zip(components, first_columns, first_features, strict=False))
        self._backs_off = np.array([column.backs_off for column in self.columns])

    @property
    def outcomes(self) -> int:
        return len(self.record.symbols)

    @property
    def ngrams(self) -> list[schema.NgramRecord]:
        """All its tables. The first is the word n-gram."""
        return self.layout.ngrams

    @cached_property
    def block(self) -> int:
        """How many tokens to read at a time. A component with a long memory reads all of that again for each block."""
        return max(_SCORE_CELLS // (len(self.columns) + 20), self.history_length // 2)

    def without_cache(self) -> "Mixture":
        """Keep only what looks no further back than the sentence, with the weights that it had."""
        if all(column.source != "cache" for column in self.columns):
            return self
        parts = [
            replace(part, cache_half_lives=[]) if isinstance(part, schema.ExponentialRecord) else part
            for part in self.record.parts
            if not isinstance(part, schema.CacheRecord)
        ]
        return Mixture(replace(self.record, parts=parts))

    def read(self, contexts: Contexts, targets: np.ndarray) -> Scores:
        """Ask every component about (contexts, targets) word ids."""
        scores = Scores.empty(targets, len(self.columns), len(self.features))
        for component, column, feature in self.components:
            component.score(contexts, scores, column, feature)
        return scores

    def score(self, contexts: Contexts, targets: np.ndarray) -> np.ndarray:
        """Return the probability of each of the (contexts, targets)."""
        scores = self.read(contexts, targets)
        return self.weights.mix(scores.features, scores.columns)

    def read_block(self, text: np.ndarray, ids: np.ndarray, block: slice) -> Scores:
        """Do `read` for a block of `ids`, which are the last tokens of `text`."""
        first = len(text) - len(ids)
        return self.read(Contexts(text, np.arange(first + block.start, first + block.stop)), ids[block, None])

    def score_text(self, text: np.ndarray, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the log10 probability of each of `ids`, which end `text`, and whether training had its bigram."""

        def score_block(block: slice) -> tuple[np.ndarray, np.ndarray]:
            scores = self.read_block(text, ids, block)
            return np.log10(self.weights.mix(scores.features, scores.columns)[:, 0]), scores.words[:, 0, SEEN] > 0

        if len(ids) <= self.block:
            return score_block(slice(0, len(ids)))
        log10, seen = zip(*parallel_map(score_block, blocks(len(ids), self.block)), strict=True)
        return np.concatenate(log10), np.concatenate(seen)

    def score_by_source(self, text: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Return (sources, targets): what each of `SOURCES` gives to each target, as the next word of a text."""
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
        """Draw (contexts, count) next words. The weights pick a column for each, and its component draws from it."""
        features = np.empty((len(contexts.positions), 0), np.float32)
        if self.features:
            features = self.read(contexts, np.empty((len(features), 0), np.int32)).features
        picks = self.weights.pick(features, count, random)
        draws = Draws(picks, self._backs_off, np.full(picks.shape, -1, np.int32), random)
        for component, column, _ in reversed(self.components):
            component.draw(contexts, draws, column)
        return draws.words

    def __reduce__(self) -> tuple[Any, ...]:
        return Mixture, (self.record,)


class Background:
    """Another model as a component: an ARPA file or a model of general text, behind a model of the domain.

    The words that it lacks share its `<unk>` equally, unless it is a peer. Those that only it has count as our `<unk>`.
    """

    def __init__(self, record: schema.BackgroundRecord) -> None:
        self.inner, self.is_peer, self._unknown = Mixture(record.mixture), record.peer, record.unknown
        self.columns, self.features = [Column(record.name, "words")], list[str]()
        if not record.peer:
            self.columns.append(Column(f"words backing off to {record.name}", "words", backs_off=True))
        self.history_length = self.inner.history_length
        # These map our ids to its ids, and list the words that only it has and those that only we have.
        self._ids = np.append(record.ids, NOTHING).astype(np.int32)
        self._only_theirs = np.flatnonzero(np.bincount(record.ids, minlength=self.inner.outcomes) == 0).astype(np.int32)
        lacking = np.flatnonzero(record.ids == record.ids[record.unknown])
        self._sharers = np.array([record.unknown]) if record.peer else lacking  # the words that share its <unk>
        self._shares = np.ones(len(record.ids))
        self._shares[lacking] = 0
        self._shares[self._sharers] = 1 / len(self._sharers)
        self._our_ids = record.our_ids()

    def score(self, contexts: Contexts, scores: Scores, column: int, feature: int) -> None:
        if not scores.targets.size:
            return
        text, positions = self._translate(contexts)
        probabilities = self.inner.score(Contexts(text, positions), self._ids[scores.targets])
        probabilities *= self._shares[scores.targets]
        # Our <unk> stands for all the words that only it has.
        for i, j in np.argwhere(scores.targets == self._unknown) if len(self._only_theirs) else ():
            for block in blocks(len(self._only_theirs), self.inner.block):
                theirs = self._only_theirs[None, block]
                probabilities[i, j] += self.inner.score(Contexts(text, positions[i : i + 1]), theirs).sum()
        scores.columns[..., column] = probabilities
        if len(self.columns) > 1:
            scores.columns[..., column + 1] = scores.words[..., ABOVE] + scores.words[..., BACKOFF] * probabilities

    def draw(self, contexts: Contexts, draws: Draws, column: int) -> None:
        picked = (column <= draws.picks) & (draws.picks < column + len(self.columns))
        counts = picked.sum(axis=1)
        if not counts.any():
            return
        inner = self._translate(Contexts(contexts.text, contexts.positions[counts > 0]))
        drawn = self.inner.draw(inner, counts.max(), draws.random)
        # The draws of one context come in the order of their columns, so take a random few of them.
        drawn = draws.random.permuted(drawn, axis=1)[np.arange(counts.max()) < counts[counts > 0, None]]
        words, unknown = self._our_ids[drawn], drawn == self._ids[self._unknown]
        words[unknown] = draws.random.choice(self._sharers, unknown.sum())
        draws.words[picked] = words

    def _translate(self, contexts: Contexts) -> Contexts:
        """Return only the stretch of the text that bears on the positions, in the other model's symbols."""
        first = max(contexts.positions[0] - self.history_length - 1, 0)
        ids = self._ids[contexts.text[first : contexts.positions[-1], 0]]
        return Contexts(self.inner.symbols.take(ids, axis=0), contexts.positions - first)


def _open(record: schema.PartRecord, symbols: np.ndarray) -> Component:
    """The rarer kinds are imported on first use, so that a plain model pays for none of them."""
    if isinstance(record, schema.NgramsRecord):
        return Ngrams(record, symbols)
    if isinstance(record, schema.BackgroundRecord):
        return Background(record)
    if isinstance(record, schema.CacheRecord):
        from wordclust.lm.mixture.components.cache import Cache

        return Cache(record, symbols)
    if isinstance(record, schema.SoftRecord):
        from wordclust.lm.mixture.components.soft import SoftBigram

        return SoftBigram(record, symbols)
    from wordclust.lm.mixture.components.exponential.component import Exponential

    return Exponential(record, symbols)


def sample_sentences(mixture: Mixture, sentences: int, seed: int) -> Iterator[np.ndarray]:
    """Draw runs of whole sentences, each ended by `BOUNDARY`."""

    def sample_run(first: int) -> np.ndarray:
        return _sample(mixture, min(_SIDE_BY_SIDE, sentences - first), np.random.default_rng([seed, first]))

    return parallel_map(sample_run, range(0, sentences, _SIDE_BY_SIDE))


def sample_tokens(mixture: Mixture, tokens: int, seed: int) -> Iterator[np.ndarray]:
    """Do `sample_sentences` for about so many tokens."""
    trial = next(sample_sentences(mixture, _TRIAL, seed))
    return sample_sentences(mixture, max(_TRIAL, tokens * _TRIAL // len(trial)), seed)


def _sample(mixture: Mixture, size: int, random: np.random.Generator) -> np.ndarray:
    unfinished, histories = np.arange(size), np.full((size, 1), BOUNDARY, np.int32)
    sentences, words = list[np.ndarray](), list[np.ndarray]()  # Each step adds its words, and the sentence of each.
    while len(unfinished):
        drawn = mixture.draw(Contexts.of(histories, mixture.symbols), 1, random)
        if len(words) == LONGEST_SENTENCE:
            drawn[:] = BOUNDARY
        sentences.append(unfinished)
        words.append(drawn[:, 0])
        going = drawn[:, 0] != BOUNDARY
        unfinished = unfinished[going]
        histories = np.hstack([histories, drawn])[going, -max(mixture.history_length, 1) :]
    # Sort the words by sentence. numpy sorts 16-bit numbers in linear time.
    ids: np.ndarray = np.concatenate(words)[np.argsort(np.concatenate(sentences).astype(np.uint16), kind="stable")]
    return ids
