"""A language model as users hold it: words in, probabilities out, and a file to keep it in."""

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import repeat
from typing import Any, NamedTuple, NewType, Self, overload

import numpy as np

from wordclust.lm.files.model_file import read_model, write_model
from wordclust.lm.mixture.mixture import Mixture
from wordclust.lm.query import NOTHING, Contexts
from wordclust.lm.schema import ModelRecord
from wordclust.lm.scoring import Scored, guess_classes, score_text
from wordclust.lm.settings import SampleSettings, TopSettings, TrainSettings
from wordclust.runtime.files import PathLike
from wordclust.runtime.parallel import blocks
from wordclust.text.batch import BOUNDARY, END, UNKNOWN, Batch
from wordclust.text.corpus import Corpus, as_held_out
from wordclust.text.reader import Text, sentence_batches, sentence_splitter
from wordclust.text.settings import TextSettings
from wordclust.text.sources.arguments import Source
from wordclust.text.vocabulary import Vocabulary

Sentence = str | Iterable[str]

State = NewType("State", bytes)
"""What a model needs to know of the words so far. Equal states score every continuation alike."""

_LONGEST_SMALL_CALL = 2000  # characters; a longer sentence is scored as a batch is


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

    def __init__(self, record: ModelRecord) -> None:
        self.record = record
        self.vocabulary = Vocabulary(record.words, record.counts, record.pooled)
        self.text_settings = TextSettings.take(record.text_settings)
        self.settings = TrainSettings.take(record.settings)
        self.mixture = Mixture(record.mixture)
        self._split = sentence_splitter(self.text_settings)
        self._unknown, self._log10_share = self.vocabulary.unknown, math.log10(record.unknown_share)
        self._row_size = self.mixture.symbols[0].nbytes
        self._nothing = self.mixture.symbols[NOTHING].tobytes()
        self._places = np.arange(max(self.mixture.history_length, _LONGEST_SMALL_CALL) + 3)

    @property
    def words(self) -> list[str]:
        """Everything that can come next, `</s>` and `<unk>` included, in the order of `distribution`."""
        return self.vocabulary.outcomes

    @property
    def description(self) -> str:
        """What kind of model this is, such as "ensemble 5-gram, kneser-ney"."""
        description = f"{self.record.kind} {self.settings.order}-gram"
        if "smoothing" in self.record.settings:  # an ARPA file does not say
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
            if len(sentences) > _LONGEST_SMALL_CALL:
                return float(self.score([sentences], bos=bos, eos=eos)[0])
            return self._score_sentence(self._split(sentences), bos, eos)
        scores = [np.zeros(0)]
        for scored in self.stream(sentence_batches(sentences, self.text_settings), bos):
            log10 = self.word_scores(scored)
            scores.append(scored.by_sentence(log10 if eos else log10 * (scored.ids != BOUNDARY)))
        return np.concatenate(scores)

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
            for word, index, log10 in zip(words, scored.ids.tolist(), self.word_scores(scored).tolist(), strict=True):
                if eos or index != BOUNDARY:
                    tokens.append((_UnknownTokenScore if index == self._unknown else TokenScore)((word, log10)))
        return tokens

    def start(self, *, bos: bool = True) -> State:
        """The state at the start of a sentence, for `advance`. With `bos=False`, nothing is known so far."""
        return State(self.mixture.symbols[BOUNDARY].tobytes() if bos and self.mixture.history_length else b"")

    def advance(self, state: State, word: str) -> tuple[float, State]:
        """Score one more word, as a beam search does. States are immutable and hashable.

        Parameters:
            state: from `start`, or from an earlier call.
            word: one token, or `</s>` to end the sentence.

        Returns:
            The word's log10 probability, and the state after it.

        Example:
            >>> log10, state = model.advance(model.start(), "we")
            >>> log10, state = model.advance(state, "met")
        """
        index = self.vocabulary.ids.get(word)
        if index is None:
            word = self.text_settings.normalize(word)
            index = self.vocabulary.ids.get(word, self._unknown)
        mixture, length = self.mixture, len(state) // self._row_size
        row = self._rows([word], [index])[0] if index == self._unknown else mixture.symbols[index]
        text = np.ndarray((length + 1, len(row)), np.int32, bytearray(self._nothing + state))
        probability = mixture.score(Contexts(text, self._places[length + 1 : length + 2]), row[None, :1]).item()
        log10 = math.log10(probability)
        if index == self._unknown and word != UNKNOWN:
            log10 += self._log10_share
        if index == BOUNDARY and not self.settings.cache:
            return log10, self.start()
        return log10, State((state + row.tobytes())[0 if length < mixture.history_length else self._row_size :])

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
        index = self.vocabulary.encode([self.text_settings.normalize(word)])
        return self._prediction(int(index[0]), self.mixture.score_by_source(self._context(context), index)[:, 0])

    def sample(self, n: int = SampleSettings.n, *, seed: int = 0) -> list[str]:
        """Draw `n` sentences, each independent of the others. One `seed` and `n` always give the same ones.

        Example:
            >>> sentences = model.sample(3, seed=1)
        """
        return list(self.sample_lines(SampleSettings(n=n, seed=seed)))

    def sample_lines(self, settings: SampleSettings) -> Iterator[str]:
        """`sample`, in memory that does not grow with the number."""
        from wordclust.lm.mixture.sample import sample_sentences

        for ids in sample_sentences(self.mixture, settings.n, settings.seed):
            present, numbers = np.unique(ids, return_inverse=True)
            yield from Batch(list(map(self.words.__getitem__, present.tolist())), numbers).sentences()

    def save(self, path: PathLike) -> None:
        """Write a model file, which `load_model` reads."""
        write_model(self.record, path)

    def export(
        self,
        path: PathLike,
        part: str | None = None,
        *,
        ngrams: int | None = None,
        seed: int = 0,
        memory: str | None = None,
    ) -> list[str]:
        """Write the model as an ARPA file: a plain one exactly, and any other as the nearest back-off n-gram.

        Parameters:
            path: the file, which is compressed if its name ends in .gz, .bz2, .xz or .zst.
            part: "words" for only the word n-gram, or "classes" for only the class n-gram and its SRILM classes.
            ngrams: the most entries to write, of all orders. The default is the word n-gram's number.
            seed: of the text that is sampled from the model, to fit the entries on.
            memory: the most memory that this sample may take, such as "2G". The rest waits in TMPDIR.

        Returns:
            The paths written.

        Example:
            >>> model.export("small.arpa", ngrams=200)
            ['small.arpa']
        """
        from wordclust.lm.distill.export import export
        from wordclust.lm.settings import ExportSettings

        return export(self, path, ExportSettings(part=part, ngrams=ngrams, seed=seed, memory=memory)).written  # type: ignore[arg-type]

    def open_text(self, source: Source, given: Mapping[str, Any]) -> Text | Corpus:
        """Text to score, tokenized as the training text was. What describes a file is not inherited."""
        inherited = {name: getattr(self.text_settings, name) for name in ("tokenize", "lines", "lowercase")}
        return as_held_out(source, {**inherited, **given})

    def stream(self, batches: Iterable[Batch], bos: bool = True) -> Iterator[Scored]:
        """Score a running text."""
        symbols = self.mixture.symbols
        past = symbols[[NOTHING, BOUNDARY if bos else NOTHING]]
        for batch in batches:
            if not len(batch.ids):
                continue
            types = self.vocabulary.encode(batch.words)
            rows = self._rows(batch.words, types)
            rows[BOUNDARY] = symbols[BOUNDARY if bos else NOTHING]
            text = np.concatenate([past, rows.take(batch.ids, axis=0)])
            ids = types.take(batch.ids)
            log10, seen_bigram = score_text(self.mixture, text, ids)
            yield Scored(batch, ids, log10, seen_bigram if self.settings.order > 1 else None)
            past = np.concatenate([symbols[[NOTHING]], text[-self.mixture.history_length - 1 :]])

    def word_scores(self, scored: Scored) -> np.ndarray:
        """The log10 probability of each very word: one that the vocabulary lacks has only its share of `<unk>`'s."""
        if not self._log10_share:
            return scored.log10
        spelled_out = np.array([word != UNKNOWN for word in scored.batch.words])[scored.batch.ids]
        return np.where((scored.ids == self._unknown) & spelled_out, scored.log10 + self._log10_share, scored.log10)

    def _rows(self, words: list[str], ids: np.ndarray | list[int]) -> np.ndarray:
        """Each word's symbols, as a history has them."""
        rows = self.mixture.symbols.take(ids, axis=0)
        if self.record.guesses:
            guess_classes(self.record.guesses, words, rows, self._unknown)
        return rows

    def _score_sentence(self, words: list[str], bos: bool, eos: bool) -> float:
        """`score` with as few array operations as can be, since each takes as long as a word does."""
        ids = [BOUNDARY if bos else NOTHING, *map(self.vocabulary.ids.get, words, repeat(self._unknown)), BOUNDARY]
        end = len(ids) if eos else len(ids) - 1
        if end == 1:
            return 0.0
        array = np.array(ids, np.int32)
        contexts = Contexts(self._rows([END, *words, END], array), self._places[1:end])
        log10: float = sum(map(math.log10, self.mixture.score(contexts, array[1:end, None])[:, 0].tolist()))
        if self._log10_share:
            log10 += self._log10_share * (ids.count(self._unknown) - words.count(UNKNOWN))
        return log10

    def _context(self, context: Sentence) -> np.ndarray:
        batch = next(sentence_batches([context], self.text_settings))
        rows = self._rows(batch.words, self.vocabulary.encode(batch.words))
        return rows.take(np.roll(batch.ids, 1), axis=0)  # the sentence's end becomes its start

    def _next_words(self, context: Sentence) -> np.ndarray:
        text, outcomes = self._context(context), np.arange(self.mixture.outcomes, dtype=np.int32)
        parts = blocks(len(outcomes), self.mixture.block)
        return np.hstack([self.mixture.score_by_source(text, outcomes[block]) for block in parts])

    def _prediction(self, index: int, shares: np.ndarray) -> Prediction:
        return Prediction(self.words[index], float(shares.sum()), *shares.tolist())

    def __reduce__(self) -> tuple[type[Self], tuple[ModelRecord]]:
        return type(self), (self.record,)

    def __repr__(self) -> str:
        return f"<Model: {self.description}, {len(self.vocabulary.words) - 1:,} words>"


def load_model(path: PathLike) -> Model:
    """Open a model.

    Parameters:
        path: a file from `train`, whose tables are mapped and not copied; or an ARPA file, compressed or not.

    Returns:
        The model. One from an ARPA file splits sentences at white space, and scores them as KenLM does.

    Example:
        >>> wordclust.train("weekdays").export("weekdays.arpa")
        ['weekdays.arpa']
        >>> model = wordclust.load_model("weekdays.arpa")
    """
    return Model(read_model(path))
