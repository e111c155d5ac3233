"""A language model as users hold it: words in, probabilities out, and a file to keep it in."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import compress
from math import isnan
from typing import Any, NamedTuple, NewType, Self, overload
from zlib import crc32

import numpy as np

from wordclust.lm.files.model_file import read_model, write_model
from wordclust.lm.mixture.mixture import Mixture
from wordclust.lm.schema import ModelRecord
from wordclust.lm.scoring import Scored, Scorer
from wordclust.lm.settings import ExportSettings, SampleSettings, TopSettings, TrainSettings, is_arpa_name
from wordclust.runtime.errors import InputError
from wordclust.runtime.files import PathLike
from wordclust.runtime.parallel import blocks
from wordclust.runtime.settings import Effort
from wordclust.text.batch import BOUNDARY, Batch
from wordclust.text.corpus import Corpus, as_held_out
from wordclust.text.reader import Text, sentence_batches
from wordclust.text.settings import TextSettings
from wordclust.text.sources.arguments import Source
from wordclust.text.vocabulary import Vocabulary, as_written

Sentence = str | Iterable[str]

State = NewType("State", tuple[int, bytes])
"""What a model needs to know of the words so far. Equal states score every continuation alike.

It holds the model's fingerprint, and the bytes of the words' symbols.
"""

_SPACE = "▁"  # the token of a space, in a model of characters
_FOREIGN_STATE = "this state is not from this model: give one that its own start or advance returned"


class Prediction(NamedTuple):
    """A next word. The last three fields add up to its probability."""

    word: str
    probability: float
    from_words: float
    from_classes: float
    from_cache: float


class TokenScore(tuple[str, float]):
    """A pair of a token and its log10 probability. `unknown` says whether the model's vocabulary lacks the token."""

    __slots__ = ()
    unknown = False

    @property
    def word(self) -> str:
        return self[0]

    @property
    def log10(self) -> float:
        return self[1]


class _UnknownTokenScore(TokenScore):
    __slots__ = ()
    unknown = True


class Model:
    """A language model, from `train` or `load_model`.

    A sentence is a string, which is tokenized as the training text was, or a list of words.

    Example:
        >>> model = wordclust.train("weekdays", order=3)
        >>> model.score("we met on monday") > model.score("monday on met we")
        True
    """

    def __init__(self, record: ModelRecord, vocabulary: Vocabulary | None = None) -> None:
        self.record = record
        self.vocabulary = vocabulary or Vocabulary(record.words, record.counts, record.pooled)
        self.text_settings = TextSettings.take(record.text_settings)
        self.settings = TrainSettings.take(record.settings)
        self.mixture = Mixture(record.mixture)
        self._scorer = Scorer(record, self.vocabulary, self.text_settings, self.mixture)
        # A sentence's end clears a state, unless a cache remembers past it.
        self._end = None if self.settings.cache else self.mixture.symbols[BOUNDARY].tobytes()
        self._space = _SPACE if self.text_settings.tokenize == "characters" else " "
        self._state_size = self.mixture.history_length * self.mixture.symbols[0].nbytes

    @cached_property
    def words(self) -> list[str]:
        """Everything that can come next, `</s>` and `<unk>` included, in the order of `distribution`."""
        return list(self.vocabulary.outcomes)  # This is a copy, since the kernels rely on the model's own list.

    @property
    def description(self) -> str:
        """What kind of model this is, such as "ensemble 5-gram, kneser-ney"."""
        description = f"{self.record.kind} {self.settings.order}-gram"
        if "smoothing" in self.record.settings:  # An ARPA file does not say how it was smoothed.
            description += f", {self.settings.smoothing}"
        return f"{description}, with a cache" if self.settings.cache else description

    @overload
    def score(self, sentences: str, *, bos: bool = True, eos: bool = True) -> float: ...  # type: ignore[overload-overlap]
    @overload
    def score(self, sentences: Iterable[Sentence], *, bos: bool = True, eos: bool = True) -> np.ndarray: ...
    def score(self, sentences: str | Iterable[Sentence], *, bos: bool = True, eos: bool = True) -> float | np.ndarray:
        """The log10 probability of each sentence. Unknown words count, and a cache runs on from one to the next.

        Parameters:
            sentences: one string, or many sentences.
            bos: whether each starts after `<s>`. Otherwise nothing is known of what comes before it.
            eos: whether the `</s>` after each is scored too.

        Returns:
            A number for one string, and otherwise an array with one for each sentence.

        Example:
            >>> better, worse = model.score(["we met on monday", "monday on met we"])
        """
        if isinstance(sentences, str):
            return self._scorer.sentence(sentences, bos, eos)
        return self._scorer.sentences(sentences, bos, eos)

    def score_tokens(
        self, sentences: str | Iterable[Sentence], *, bos: bool = True, eos: bool = True
    ) -> list[TokenScore]:
        """`score`, token by token.

        Returns:
            A pair of each token and its log10 probability. The pair's `unknown` is true if the model lacks the word.

        Example:
            >>> [token.word for token in model.score_tokens("we met on mars") if token.unknown]
            ['mars']
        """
        tokens: list[TokenScore] = []
        batches = sentence_batches([sentences] if isinstance(sentences, str) else sentences, self.text_settings)
        for scored in self.stream(batches, bos):
            words = map(scored.batch.words.__getitem__, scored.batch.ids.tolist())
            unknown, wanted = scored.ids == self.vocabulary.unknown, (scored.batch.ids != BOUNDARY) | bool(eos)
            pairs = zip(words, self.word_scores(scored).tolist(), strict=True)
            for pair, is_unknown in compress(zip(pairs, unknown.tolist(), strict=True), wanted.tolist()):
                tokens.append((_UnknownTokenScore if is_unknown else TokenScore)(pair))
        return tokens

    def start(self, *, bos: bool = True) -> State:
        """The state at the start of a sentence, for `advance`. With `bos=False`, nothing is known so far."""
        rows = self.mixture.symbols[BOUNDARY].tobytes() if bos and self.mixture.history_length else b""
        return State((self._fingerprint, rows))

    def advance(self, state: State, word: str) -> tuple[float, State]:
        """Score one more word, as a beam search does. States are immutable and hashable.

        Parameters:
            state: from this model's `start`, or from an earlier call.
            word: one token, or `</s>` to end the sentence.

        Returns:
            The word's log10 probability, and the state after it.

        Example:
            >>> log10, state = model.advance(model.start(), "we")
            >>> log10, state = model.advance(state, "met")
        """
        try:
            fingerprint, rows = state
            is_ours = fingerprint == self._fingerprint and type(rows) is bytes
        except (TypeError, ValueError):
            is_ours = False
        if not is_ours:
            raise InputError(_FOREIGN_STATE)
        row, share = self._scorer.row(self._space if word == " " else word)
        rows += row
        log10 = self._scorer.last_word(rows) + share
        if isnan(log10):
            raise InputError(_FOREIGN_STATE)
        if row == self._end:
            return log10, self.start()
        if len(rows) > self._state_size:
            rows = rows[len(row) :]
        return log10, (fingerprint, rows)  # type: ignore[return-value]

    def distribution(self, context: Sentence = "") -> np.ndarray:
        """The probability of each of `words` after `context`, which starts a sentence."""
        distribution: np.ndarray = self._next_words(context).sum(axis=0)
        return distribution

    def predict(self, context: Sentence = "", top: int = TopSettings.top) -> list[Prediction]:
        """The `top` likeliest next words after `context`, which starts a sentence.

        Example:
            >>> [prediction.word for prediction in model.predict("we met", top=1)]
            ['on']
        """
        shares = self._next_words(context)
        best = np.argsort(-shares.sum(axis=0), kind="stable")[: TopSettings(top=top).top]
        return [self._prediction(index, shares[:, index]) for index in best.tolist()]

    def explain(self, context: Sentence, word: str) -> Prediction:
        """Where the probability of `word` after `context` comes from. A word that the model lacks is `<unk>`."""
        word = self._space if word == " " else word
        index = self.vocabulary.encode([word if word in self.vocabulary.ids else self.text_settings.normalize(word)])
        return self._prediction(int(index[0]), self.mixture.score_by_source(self._context(context), index)[:, 0])

    def sample(self, n: int = SampleSettings.n, *, seed: int = 0) -> list[str]:
        """Draw `n` sentences, each independent of the others. One `seed` and `n` always give the same ones.

        Example:
            >>> sentences = model.sample(3, seed=1)
        """
        return list(self.sample_lines(SampleSettings(n=n, seed=seed)))

    def sample_lines(self, settings: SampleSettings) -> Iterator[str]:
        """Yield what `sample` returns, in memory that does not grow with the number of sentences."""
        from wordclust.lm.mixture.mixture import sample_sentences

        for ids in sample_sentences(self.mixture, settings.n, settings.seed):
            present, numbers = np.unique(ids, return_inverse=True)
            words = as_written(map(self.vocabulary.outcomes.__getitem__, present.tolist()), self.record.spellings)
            yield from Batch(words, numbers).sentences()

    def save(self, path: PathLike) -> None:
        """Write a model file, which `load_model` reads. A name that ends in .arpa, or .arpa.gz, is exported to."""
        if is_arpa_name(path):
            self.export(path)
        else:
            write_model(self.record, path)

    def export(
        self,
        path: PathLike,
        part: str | None = None,
        *,
        ngrams: int | None = None,
        effort: Effort = ExportSettings.effort,
        seed: int = 0,
        memory: str | None = None,
    ) -> list[str]:
        """Write the model as an ARPA file: a plain one exactly, and any other as the nearest back-off n-gram.

        Parameters:
            path: the file, which is compressed if its name ends in .gz, .bz2, .xz or .zst.
            part: "words" for only the word n-gram, or "classes" for only the class n-gram and its SRILM classes.
            ngrams: the most entries to write, of all orders. By default, no larger in a decoder than the word n-gram.
            effort: how widely to look for n-grams that the text never had: "fast", "normal" or "best".
            seed: of the text that is sampled from the model, to fit the entries on.
            memory: the most memory to use, such as "2G".

        Returns:
            The paths written.

        Example:
            >>> model.export("small.arpa", ngrams=200)
            ['small.arpa']
        """
        from wordclust.lm.distill.export import export

        settings = ExportSettings(part=part, ngrams=ngrams, effort=effort, seed=seed, memory=memory)  # type: ignore[arg-type]
        return export(self.record, path, settings).written

    def open_text(self, source: Source, given: Mapping[str, Any]) -> Text | Corpus:
        """Open a text to score. It is tokenized as the training text was, but may have another encoding or format."""
        return as_held_out(source, self.text_settings.passed_on(given))

    def stream(self, batches: Iterable[Batch], bos: bool = True) -> Iterator[Scored]:
        """Score a running text."""
        return self._scorer.stream(batches, bos)

    def word_scores(self, scored: Scored) -> np.ndarray:
        """Return each token's log10 probability. A word that the model lacks has only its share of `<unk>`'s."""
        return self._scorer.word_scores(scored)

    @cached_property
    def _fingerprint(self) -> int:
        """A checksum that tells this model's states from another's. A copy has the same one, in any process."""
        record, weights = self.record, self.record.mixture.weights
        names = repr((record.words, sorted(record.settings.items()), self.mixture.history_length, self.description))
        fingerprint = crc32(names.encode())
        for array in (
            self.mixture.symbols,
            self.mixture.ngrams[0].table.unigrams,
            *([weights.fixed] if weights else []),
        ):
            fingerprint = crc32(array.tobytes(), fingerprint)
        return fingerprint

    def _context(self, context: Sentence) -> np.ndarray:
        # The reader drops a sentence's last space. But a context goes on, so in a model of characters that is a token.
        if self._space == _SPACE and isinstance(context, str) and context.strip() and context[-1].isspace():
            context = context.rstrip() + _SPACE
        batch = next(sentence_batches([context], self.text_settings))
        rows = self._scorer.rows(batch.words, self.vocabulary.encode(batch.words))
        return rows.take(np.roll(batch.ids, 1), axis=0)  # The sentence's end becomes its start.

    def _next_words(self, context: Sentence) -> np.ndarray:
        text, outcomes = self._context(context), np.arange(self.mixture.outcomes, dtype=np.int32)
        parts = blocks(len(outcomes), self.mixture.block)
        return np.hstack([self.mixture.score_by_source(text, outcomes[block]) for block in parts])

    def _prediction(self, index: int, shares: np.ndarray) -> Prediction:
        return Prediction(self.vocabulary.outcomes[index], float(shares.sum()), *shares.tolist())

    def __reduce__(self) -> tuple[type[Self], tuple[ModelRecord]]:
        return type(self), (self.record,)

    def __repr__(self) -> str:
        return f"<Model: {self.description}, {len(self.vocabulary.words) - 1:,} words>"


def load_model(path: PathLike) -> Model:
    """Open a model.

    Parameters:
        path: a model file from `train` or `mix`, or an ARPA file, compressed or not.

    Returns:
        The model. One from an ARPA file splits sentences at white space, and scores them as KenLM does.

    Example:
        >>> wordclust.train("weekdays").export("weekdays.arpa")
        ['weekdays.arpa']
        >>> model = wordclust.load_model("weekdays.arpa")
    """
    return Model(read_model(path))
