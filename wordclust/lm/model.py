"""A language model as users hold it: words in, probabilities out, and a file to keep it in."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from wordclust.lm.mixture import Mixture
from wordclust.lm.settings import TopSettings, TrainSettings
from wordclust.runtime import store
from wordclust.runtime.errors import InputError
from wordclust.runtime.files import PathLike
from wordclust.text.batch import BOUNDARY, END, Batch
from wordclust.text.corpus import Corpus, as_held_out
from wordclust.text.documents import sentences_as_passages
from wordclust.text.reader import Source, Text
from wordclust.text.settings import TextSettings
from wordclust.text.vocabulary import Vocabulary

KIND, VERSION = "model", 1

Sentence = str | Iterable[str]


class Scored(NamedTuple):
    """A batch of sentences, with an entry in each array for each token."""

    batch: Batch
    ids: np.ndarray  # in the model's vocabulary
    log10: np.ndarray
    seen_bigram: np.ndarray | None  # None at order 1

    def by_sentence(self, values: np.ndarray) -> np.ndarray:
        """The sum of `values` over each sentence."""
        return np.add.reduceat(values, np.append(0, np.flatnonzero(self.ids[:-1] == BOUNDARY) + 1), dtype=np.float64)


class Prediction(NamedTuple):
    """A next word. The last three add up to its probability."""

    word: str
    probability: float
    from_words: float
    from_classes: float
    from_cache: float


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    vocabulary: Vocabulary
    text_settings: TextSettings
    settings: TrainSettings
    mixture: Mixture

    @property
    def words(self) -> list[str]:
        """Everything that can come next, `</s>` and `<unk>` included, in the order of `distribution`."""
        return self.vocabulary.outcomes

    @property
    def description(self) -> str:
        settings = self.settings
        kind = "class-only" if settings.class_only else "class-smoothed" if self.mixture.chains else "word"
        kind = "ensemble" if settings.ensemble else kind
        return f"{kind} {settings.order}-gram, {settings.smoothing}{', with a cache' if settings.cache else ''}"

    def score(self, sentences: str | Iterable[Sentence]) -> Any:
        """The log10 probability of each sentence, as an array; of a single string, as a number.

        `</s>` and unknown words count. A cache runs on from each sentence to the next.
        """
        if isinstance(sentences, str):
            return float(self.score([sentences])[0])
        return np.concatenate(
            [[], *(scored.by_sentence(scored.log10) for scored in self.stream(self._read(sentences)))]
        )

    def score_tokens(self, sentences: str | Iterable[Sentence]) -> list[tuple[str, float]]:
        """Each token of the sentences, `</s>` included, with its log10 probability."""
        return [
            (scored.batch.words[index], value)
            for scored in self.stream(self._read([sentences] if isinstance(sentences, str) else sentences))
            for index, value in zip(scored.batch.ids.tolist(), scored.log10.tolist(), strict=True)
        ]

    def distribution(self, context: Sentence = "") -> np.ndarray:
        """The probability of each of `words` after the start of a sentence."""
        return self._next_words(context).sum(axis=0)

    def predict(self, context: Sentence = "", top: int = TopSettings.top) -> list[Prediction]:
        """The likeliest next words after the start of a sentence."""
        shares = self._next_words(context)
        best = np.argsort(-shares.sum(axis=0), kind="stable")[: TopSettings(top=top).top]
        return [self._prediction(index, shares) for index in best.tolist()]

    def explain(self, context: Sentence, word: str) -> Prediction:
        """Where a word's probability comes from. A word that the model does not know is `<unk>`."""
        index = self.vocabulary.encode([self.text_settings.normalize(word)])[0]
        return self._prediction(int(index), self._next_words(context))

    def open_text(self, source: Source, given: Mapping[str, Any]) -> Text | Corpus:
        """Text to score, tokenized as the training text was. The encoding belongs to a file, and is not inherited."""
        return as_held_out(source, {**vars(self.text_settings), "encoding": TextSettings.encoding, **given})

    def stream(self, batches: Iterable[Batch]) -> Iterator[Scored]:
        """Score a running text."""
        past = np.zeros(0, np.int32)
        for batch in batches:
            if len(batch.ids):
                ids = self.vocabulary.encode(batch.words)[batch.ids]
                text = np.concatenate([past, ids])
                try:
                    probabilities, seen_bigram = self.mixture.score(text, len(past))
                except IndexError:  # a large file is mapped without its checksum being checked
                    raise InputError("the model's file is damaged: copy it or train it again") from None
                yield Scored(batch, ids, np.log10(probabilities), seen_bigram)
                past = text[-self.mixture.memory :]

    def save(self, path: PathLike) -> None:
        store.save(path, KIND, VERSION, self)

    def export(self, path: PathLike, part: str | None = None) -> list[str]:
        """Write an ARPA file, and for a class model SRILM classes beside it. Returns the paths written."""
        from wordclust.lm.arpa import export

        return export(self.mixture, self.vocabulary, path, part)

    def _read(self, sentences: Iterable[Sentence]) -> Iterator[Batch]:
        """Exactly one sentence for each given, blank or not."""
        passages = sentences_as_passages(sentences)
        text = Text("the text", list(passages), replace(self.text_settings, lines=True))
        for batch, numbers, _ in text.pieces(lambda batch: batch, blanks=True):
            if np.count_nonzero(batch.ids == BOUNDARY) != sum(passages[number].text.count("\n") for number in numbers):
                raise InputError(f"a sentence has {END} within it: give its parts as sentences of their own")
            yield batch

    def _next_words(self, context: Sentence) -> np.ndarray:
        batch = next(self._read([context]))
        return self.mixture.next_words(self.vocabulary.encode(batch.words)[batch.ids[:-1]])

    def _prediction(self, index: int, shares: np.ndarray) -> Prediction:
        return Prediction(self.words[index], float(shares[:, index].sum()), *shares[:, index].tolist())

    def __repr__(self) -> str:
        return f"<Model: {self.description}, {len(self.vocabulary.words) - 1:,} words>"


def load_model(path: PathLike) -> Model:
    """A saved model. Its tables are mapped, not read, so even a large one is ready at once."""
    return store.load(path, KIND, VERSION, Model)
