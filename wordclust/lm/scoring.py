"""From words to log10 probabilities: for a running text, for sentences, and for one word after a state."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from wordclust.lm.mixture.mixture import Mixture
from wordclust.lm.query import NOTHING, Contexts
from wordclust.lm.schema import GuessRecord, ModelRecord
from wordclust.runtime.parallel import blocks, parallel_map
from wordclust.text.batch import BOUNDARY, END, UNKNOWN, Batch
from wordclust.text.reader import sentence_batches, sentence_splitter
from wordclust.text.settings import TextSettings
from wordclust.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from wordclust.lm.backoff.sentences import SentenceScorer

_TASK_SENTENCES = 1024  # One thread scores so many at a time.
_CACHED_WORDS = 1 << 17


class Scored(NamedTuple):
    """A batch of sentences, with an entry in each array for each token."""

    batch: Batch
    ids: np.ndarray  # in the model's vocabulary
    log10: np.ndarray  # of that id, so an unknown word has all of `<unk>`'s probability, as perplexity counts it
    seen_bigram: np.ndarray | None  # None at order 1

    def by_sentence(self, values: np.ndarray) -> np.ndarray:
        """The sum of `values` over each sentence."""
        starts = np.append(0, np.flatnonzero(self.batch.ids[:-1] == BOUNDARY) + 1)
        return np.add.reduceat(values, starts, dtype=np.float64)

    def without_blanks(self) -> "Scored":
        """Leave out the sentences that have no words."""
        ends = self.batch.ids == BOUNDARY
        kept = ~(ends & np.append(True, ends[:-1]))
        if kept.all():
            return self
        seen = None if self.seen_bigram is None else self.seen_bigram[kept]
        return Scored(Batch(self.batch.words, self.batch.ids[kept]), self.ids[kept], self.log10[kept], seen)


def guess_classes(guesses: list[GuessRecord], words: Sequence[str], rows: np.ndarray, unknown: int) -> None:
    """Among the `rows` of symbols of some `words`, give the unknown ones their guessed classes."""
    lacking = [row for row, index in enumerate(rows[:, 0].tolist()) if index == unknown and words[row] != UNKNOWN]
    for guess in guesses if lacking else ():
        guessed = guess.symbols[guess.guesser.guess([words[row] for row in lacking])]
        rows[np.array(lacking)[:, None], guess.views] = guessed


class Scorer:
    """Scores any model through its mixture. A plain word n-gram hands what it can to a `SentenceScorer`.

    `sentence` and `last_word` are functions that are chosen once: a call takes only a microsecond or two.
    """

    def __init__(self, record: ModelRecord, vocabulary: Vocabulary, settings: TextSettings, mixture: Mixture) -> None:
        self._guesses, self._vocabulary, self._settings, self._mixture = record.guesses, vocabulary, settings, mixture
        self._unknown, self._log10_share = vocabulary.unknown, math.log10(record.unknown_share)
        self._has_bigrams = bool(mixture.ngrams[0].steps)
        self._split = sentence_splitter(settings)
        # Sentences and single words come from n-best lists and beams, which meet the same words again and again.
        self.row = lru_cache(_CACHED_WORDS)(partial(_row, record, vocabulary, settings, mixture.symbols))

    def stream(self, batches: Iterable[Batch], bos: bool = True) -> Iterator[Scored]:
        """Score a running text."""
        # `past` is the end of the text so far, which the next batch's first words have as their history.
        past = start = self._mixture.symbols[[NOTHING, BOUNDARY if bos else NOTHING]]
        for batch in batches:
            if not len(batch.ids):
                continue
            types = self._vocabulary.encode(batch.words)
            rows = self.rows(batch.words, types)
            rows[BOUNDARY] = start[-1]  # In a history, one sentence's end is the next one's start.
            text, ids = np.concatenate([past, rows.take(batch.ids, axis=0)]), types.take(batch.ids)
            log10, seen_bigram = self._mixture.score_text(text, ids)
            yield Scored(batch, ids, log10, seen_bigram if self._has_bigrams else None)
            past = np.concatenate([past[:1], text[-self._mixture.history_length - 1 :]])

    def word_scores(self, scored: Scored) -> np.ndarray:
        """Return each token's log10 probability. A word that the model lacks has only its share of `<unk>`'s."""
        if not self._log10_share:
            return scored.log10
        spelled_out = np.array([word != UNKNOWN for word in scored.batch.words])[scored.batch.ids]
        return np.where((scored.ids == self._unknown) & spelled_out, scored.log10 + self._log10_share, scored.log10)

    @cached_property
    def sentence(self) -> Callable[[str, bool, bool], float]:
        """The function that scores one string, given `bos` and `eos`."""
        if self._indexed is None:
            return partial(_sentence, self._mixture, self._split, self.row)
        return self._indexed.sentence(self._split, self._settings.splits_at_spaces)

    def sentences(self, sentences: Any, bos: bool, eos: bool) -> np.ndarray:
        """Score each of many strings or lists of words."""
        if isinstance(sentences, Iterator):
            sentences = list(sentences)
        are_strings = isinstance(sentences, list | tuple) and sentences and isinstance(sentences[0], str)
        if not (are_strings and self._settings.splits_at_spaces) or self._indexed is None:
            return self._totals(sentences, bos, eos)
        totals, tasks = [np.zeros(0)], [sentences[block] for block in blocks(len(sentences), _TASK_SENTENCES)]
        for scores in parallel_map(partial(self._indexed.sentences, bos=bos, eos=eos), tasks):
            if scores is None:  # The rest needs the tokenizer.
                totals.append(self._totals(sentences[(len(totals) - 1) * _TASK_SENTENCES :], bos, eos))
                break
            totals.append(scores)
        return np.concatenate(totals)

    @cached_property
    def last_word(self) -> Callable[[bytes], float]:
        """The function that scores the last of some words' `row`s. It gives NaN if they are not this model's."""
        if self._indexed is None:
            return partial(_last_word, self._mixture, self._mixture.symbols.max(axis=0).astype(np.uint32))
        return self._indexed.last_word()

    def rows(self, words: list[str], ids: np.ndarray) -> np.ndarray:
        """Each word's symbols, as a history has them."""
        rows = self._mixture.symbols.take(ids, axis=0)
        if self._guesses:
            guess_classes(self._guesses, words, rows, self._unknown)
        return rows

    @cached_property
    def _indexed(self) -> "SentenceScorer | None":
        """The faster path for a model that is only a word n-gram, if there is the memory for its index."""
        mixture = self._mixture
        if not len(mixture.components) == len(mixture.ngrams) == mixture.symbols.shape[1] == 1:
            return None
        from wordclust.lm.backoff.index import build_index
        from wordclust.lm.backoff.sentences import SentenceScorer

        if (index := build_index(mixture.layout)) is None:
            return None
        return SentenceScorer(mixture.ngrams[0].table, index, self._vocabulary.outcomes, self._log10_share)

    def _totals(self, sentences: Iterable[Any], bos: bool, eos: bool) -> np.ndarray:
        totals = [np.zeros(0)]
        for scored in self.stream(sentence_batches(sentences, self._settings), bos):
            log10 = self.word_scores(scored)
            totals.append(scored.by_sentence(log10 if eos else log10 * (scored.batch.ids != BOUNDARY)))
        return np.concatenate(totals)


def _row(
    record: ModelRecord, vocabulary: Vocabulary, settings: TextSettings, symbols: np.ndarray, word: str
) -> tuple[bytes, float]:
    """One word's symbols as a history has them, and its log10 share of their probability."""
    word = word if word in vocabulary.ids else settings.normalize(word)
    index = vocabulary.ids.get(word, vocabulary.unknown)
    if index != vocabulary.unknown or word == UNKNOWN:
        return symbols[index].tobytes(), 0.0
    rows = symbols[index : index + 1].copy()
    guess_classes(record.guesses, [word], rows, index)
    return rows.tobytes(), math.log10(record.unknown_share)


def _as_text(mixture: Mixture, rows: bytes) -> np.ndarray:
    """Return the (tokens, views) text of some words' `row`s, after a first row that says nothing is known before."""
    start = mixture.symbols[NOTHING]
    return np.frombuffer(bytearray(start.tobytes() + rows), np.int32).reshape(-1, len(start))


def _sentence(
    mixture: Mixture, split: Callable[[str], list[str]], row: Callable[[str], tuple[bytes, float]], sentence: str,
    bos: bool, eos: bool,
) -> float:  # fmt: skip
    rows, shares = zip(*map(row, [*split(sentence), END]), strict=True)
    text = _as_text(mixture, b"".join([row(END)[0], *rows] if bos else rows))
    log10, _ = mixture.score_text(text, text[-len(rows) :, 0])
    return float(sum(log10.tolist()[: None if eos else -1], sum(shares)))


def _last_word(mixture: Mixture, limits: np.ndarray, rows: bytes) -> float:
    # The rows come from a caller's state, and kernels index by their symbols.
    if len(rows) % limits.nbytes or (np.frombuffer(rows, np.uint32).reshape(-1, len(limits)) > limits).any():
        return math.nan
    text = _as_text(mixture, rows)
    return math.log10(mixture.score(Contexts(text, np.array([len(text) - 1])), text[-1:, :1]).item())
