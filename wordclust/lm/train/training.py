"""What all models of one text share: its vocabulary, its counts and its word n-grams.

A plain model needs no more than this. It never imports `pipeline`, which would load scipy and the clustering code.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from wordclust.lm.backoff.estimate import Estimate, Recipe, Resources, estimate
from wordclust.lm.backoff.ngrams import TrainingText
from wordclust.lm.backoff.table import ngram_steps
from wordclust.lm.model import Model
from wordclust.lm.schema import MixtureRecord, ModelRecord, NgramRecord, NgramsRecord
from wordclust.lm.settings import ModelSettings, TrainSettings
from wordclust.lm.train.backgrounds import as_text, check_background
from wordclust.lm.train.vocabulary import model_vocabulary
from wordclust.runtime.errors import Flag, InputError
from wordclust.runtime.memory import memory_used
from wordclust.runtime.spill import Budget
from wordclust.text.copies import distinct, has_many_repeats
from wordclust.text.corpus import Corpus
from wordclust.text.vocabulary import Vocabulary, require_words

_LEAST_WORKING_BYTES = 100 << 20  # for the blocks in hand, and for saving
_SMALL_TEXT = 1_000_000  # tokens. Counting so few takes less memory than Python itself, so no budget is refused.


@dataclass(frozen=True, eq=False)
class Training:
    """The sources of a model, for one order and smoothing. Whatever is counted from them is kept for the next model."""

    corpus: Corpus
    backgrounds: Sequence[Corpus | Model]
    vocabulary: Vocabulary
    listed: np.ndarray  # (outcomes,) whether a word is in the vocabulary whatever the texts hold
    settings: ModelSettings
    resources: Resources
    tokens: int  # of all the texts, before any part is held out
    evidence: bool = True  # whether the word n-gram may have to serve weights that depend on the context
    whole: "Training | None" = None  # set while some text is held out: the training that this one is the rest of

    @cached_property
    def repeats(self) -> list[bool]:
        """Whether many lines recur in the text, and in each background. A part needs the same tables as its whole."""
        if self.whole:
            return self.whole.repeats
        return [isinstance(source, Corpus) and has_many_repeats(source) for source in (self.corpus, *self.backgrounds)]

    @cached_property
    def text(self) -> TrainingText:
        return self.text_of(self.corpus)

    @cached_property
    def background_texts(self) -> list[TrainingText]:
        return [self.text_of(source) for source in self.backgrounds if isinstance(source, Corpus)]

    @cached_property
    def distinct_text(self) -> TrainingText:
        """The text, with each line once if many recur. Classes serve new lines, so they learn from this."""
        return self.text_of(distinct(self.corpus)) if self.repeats[0] else self.text

    @cached_property
    def distinct_backgrounds(self) -> list[Corpus]:
        """The backgrounds, each with its lines once if many recur. A model is replaced by a sample of its text."""
        sources = zip(map(as_text, self.backgrounds), self.repeats[1:], strict=True)
        return [distinct(corpus) if repeats else corpus for corpus, repeats in sources]

    @cached_property
    def all_text(self) -> TrainingText:
        """All the text that classes can be found on."""
        if not self.backgrounds:
            return self.distinct_text
        return self.text_of(*self.distinct_text.corpora, *self.distinct_backgrounds)

    @cached_property
    def counts(self) -> np.ndarray:
        """Each outcome's count in the real texts, which a model's sample is not."""
        return sum((text.counts for text in self.background_texts), self.text.counts)

    @cached_property
    def word_ngrams(self) -> list[NgramRecord]:
        return self.estimate_word_ngrams()

    @property
    def word_symbols(self) -> np.ndarray:
        """The (outcomes, 1) symbols of a model that has no classes."""
        return np.arange(len(self.vocabulary.outcomes), dtype=np.int32)[:, None]

    def estimate_word_ngrams(self, least: tuple[int, ...] = ()) -> list[NgramRecord]:
        """The word n-gram of the text, and then that of each background text. `least` is as in a `Recipe`."""
        counts_of_counts = None
        if self.whole and self.repeats[0]:
            # Holding out some repeats can change the discounts a great deal, and the weights must suit the whole's.
            counts_of_counts = self._estimate_words(self.whole.text, least).counts_of_counts
        table = self._estimate_words(self.text, least, counts_of_counts).table
        ngrams = [NgramRecord("word n-gram", table, ngram_steps(self.settings.order))]
        for number, text in enumerate(self.background_texts, 1):
            ngrams.append(self.other_word_ngram(f"of background {number}", text, least))
        return ngrams

    def other_word_ngram(self, name: str, text: TrainingText, least: tuple[int, ...] = ()) -> NgramRecord:
        """The word n-gram of a text other than the training text, whose own n-gram may back off to it."""
        table = self._estimate_words(text, least).table
        return NgramRecord(f"word n-gram {name}", table, ngram_steps(self.settings.order), backs_off=True)

    def text_of(self, *corpora: Corpus) -> TrainingText:
        return TrainingText(corpora, self.vocabulary, self.settings.order, self.resources.budget)

    def _estimate_words(
        self, text: TrainingText, least: tuple[int, ...], counts_of_counts: np.ndarray | None = None
    ) -> Estimate:
        recipe = Recipe(ngram_steps(self.settings.order), 0, least, self.evidence, counts_of_counts)
        uniform = np.full(len(text.counts), 1 / len(text.counts))
        return estimate(text.tokens(), self.word_symbols, recipe, uniform, self.settings, self.resources)


def prepare(
    corpus: Corpus, settings: ModelSettings, backgrounds: Sequence[Corpus | Model] = (), *,
    vocab: Sequence[str] | None = None, members: Sequence[str] = (), resources: Resources | None = None,
) -> Training:  # fmt: skip
    """Settle the vocabulary: `vocab` if it is given, or else the words of all sources and the class `members`."""
    require_words(corpus.vocabulary, corpus.name)
    texts = [source for source in backgrounds if isinstance(source, Corpus)]
    models = [source for source in backgrounds if isinstance(source, Model)]
    listed = [*members, *(word for model in models for word in model.vocabulary.words[1:])] if vocab is None else vocab
    vocabulary = model_vocabulary([corpus, *texts], listed, fixed=vocab is not None)
    for source in backgrounds:
        check_background(corpus, source)
    is_listed = np.zeros(len(vocabulary.outcomes), bool)
    if listed:
        is_listed[vocabulary.encode(listed)] = True
    tokens = sum(text.tokens for text in (corpus, *texts))
    return Training(corpus, backgrounds, vocabulary, is_listed, settings, resources or Resources(Budget()), tokens)


def resources_for(
    sources: Sequence[Corpus | Model], limit: int | None, shard_map: Callable[..., Iterator[Any]]
) -> Resources:
    """The resources to count with under a memory `limit`. Refuse one that the `sources` and their words nearly fill."""
    # Counting the tokens through the vocabularies loads those, so that `memory_used` includes them.
    tokens = sum(int(source.vocabulary.counts.sum()) for source in sources if isinstance(source, Corpus))
    if limit is None:
        return Resources(Budget(), shard_map)
    if tokens > _SMALL_TEXT and limit < (needed := memory_used() + _LEAST_WORKING_BYTES):
        enough = Flag("memory", f"{math.ceil(needed / 2**20 / 50) * 50}M")
        raise InputError("this text's words leave too little memory to count in: give ", enough, " or more")
    return Resources(Budget(limit - _LEAST_WORKING_BYTES), shard_map)


def train_plain(training: Training, settings: TrainSettings) -> Model:
    """The word n-gram alone."""
    ngrams = NgramsRecord(replace(training, evidence=False).word_ngrams)
    return Model(model_record(training, settings, "word", MixtureRecord(training.word_symbols, [ngrams])))


def model_record(training: Training, settings: TrainSettings, kind: str, mixture: MixtureRecord) -> ModelRecord:
    vocabulary, text_settings = training.vocabulary, vars(training.corpus.settings)
    share = _unknown_share(vocabulary, mixture, is_plain=kind == "word" and not settings.cache)
    return ModelRecord(
        vocabulary.words, vocabulary.counts, vocabulary.pooled, text_settings, vars(settings), kind, mixture, [], share
    )


def _unknown_share(vocabulary: Vocabulary, mixture: MixtureRecord, is_plain: bool) -> float:
    """How much of `<unk>`'s probability one word outside the vocabulary gets, so that junk loses to real text."""
    if vocabulary.unknown < len(vocabulary.words):
        # One of the words that a trained <unk> stands for is worth less than one of its tokens. But if the text itself
        # had that <unk>, a plain model scores exactly as KenLM does.
        return 1.0 if is_plain and not vocabulary.pooled else 1 / (int(vocabulary.counts[vocabulary.unknown]) + 1)
    if mixture.symbols.shape[1] > 1:
        # Its class may suit the next words better than a real rare word's does. About as many words are unseen as
        # were seen once.
        return 1 / (int(np.count_nonzero(vocabulary.counts == 1)) + 1)
    return 1.0
