"""What a model is made of, as plain data. These records are the model file's format.

A change to them needs a new format version, and a migration in `lm.files.model_file`.
"""

from typing import Any, Literal

import numpy as np
from msgspec import Struct

from wordclust.classes.spelling import Guesser
from wordclust.runtime.store import StoredMatrix
from wordclust.text.batch import UNKNOWN


class Level(Struct):
    """The contexts of one length, ordered by their shorter context and then by the symbol that they add to it."""

    symbols: np.ndarray  # (contexts,) int32
    children: np.ndarray  # uint32: in the next level, contexts children[h] to children[h + 1] extend h
    backoffs: np.ndarray  # (contexts,) float32
    starts: np.ndarray  # uint32: context h lists the entries from starts[h] to starts[h + 1]
    targets: np.ndarray  # (entries,) int32, rising within a context
    values: np.ndarray  # (entries,) float32
    evidence: np.ndarray | None = None  # (contexts,) float32: log(1 + 2 count), where mixture weights read it


class BackoffTable(Struct):
    """A back-off n-gram, as a trie whose first symbol is the most recent. Symbol 0 is `<s>`, and target 0 `</s>`.

    With h' for the context h less its oldest symbol, the probability of a target w takes one of two forms:

        interpolated:   value(h, w) + backoff(h) · P(w | h')
        otherwise:      10^value(h, w) if h lists w, else 10^backoff(h) · P(w | h'), as in an ARPA file

    The last level has no `children`. A context that ends a sentence's history at `<s>` is never extended.
    """

    unigrams: np.ndarray  # (targets,) float64 probabilities
    levels: list[Level]
    interpolated: bool


class Step(Struct, frozen=True):
    """One symbol of a context: the word `distance` places back, in one of the model's views."""

    distance: int
    view: int = 0


class NgramRecord(Struct):
    """A table with the meaning of its symbols. One that predicts classes finishes with P(word | class)."""

    name: str
    table: BackoffTable
    steps: list[Step]
    view: int = 0  # of its targets
    emissions: np.ndarray | None = None  # (outcomes,) float64
    backs_off: bool = False  # whether the word n-gram backs off to it too, as a second column
    novel: bool = False  # whether it was counted on the first occurrence of each bigram, or of each line, alone

    @property
    def views(self) -> frozenset[int]:
        """The sets of classes that it reads or predicts."""
        return frozenset({self.view, *(step.view for step in self.steps)} - {0})

    @property
    def role(self) -> Literal["word n-gram", "class n-gram", "other"]:
        """An n-gram reads the last symbols in order, in the view that it predicts, and was counted on whole text."""
        if self.novel or any(step != Step(distance, self.view) for distance, step in enumerate(self.steps, 1)):
            return "other"
        return "class n-gram" if self.view else "word n-gram"


class NgramsRecord(Struct, tag="n-grams"):
    ngrams: list[NgramRecord]  # the first is the word n-gram
    by_level: bool = False  # whether each level is a column too, and has features
    class_only: bool = False  # whether the word n-gram is only there to tell seen bigrams from unseen ones


class SoftRecord(Struct, tag="soft bigram"):
    name: str
    memberships: StoredMatrix  # (outcomes, classes)
    transitions: np.ndarray  # (classes, classes)
    emissions: StoredMatrix  # (outcomes, classes); columns sum to 1
    class_only: bool = False
    view: int = 0  # of the same classes as hard ones; files before version 3 do not say


class CacheRecord(Struct, tag="cache"):
    order: int
    half_life: int
    view: int = 0  # of what is remembered
    emissions: np.ndarray | None = None


class BackgroundRecord(Struct, tag="background"):
    """Another model, with a vocabulary of its own."""

    name: str
    mixture: "MixtureRecord"
    ids: np.ndarray  # (outcomes,) its id for each of our outcomes
    unknown: int  # our id of `<unk>`
    peer: bool = False  # whether it is only interpolated: it has one column, and gives 0 to the words that it lacks

    def our_ids(self) -> np.ndarray:
        """Return the outer model's id for each of the background's outcomes. Those that it lacks are its `<unk>`."""
        ours = np.full(len(self.mixture.symbols), self.unknown, np.int32)
        ours[self.ids] = np.arange(len(self.ids))
        ours[self.ids[self.unknown]] = self.unknown
        return ours


class FeaturesRecord(Struct):
    """The features that have a vector. A feature is a template filled in with the symbols of a history."""

    templates: np.ndarray  # (templates, history) int32: the view that is read at each distance from 1 on, or -1
    families: np.ndarray  # (templates,) uint64: templates of one family share their features
    numbering: np.ndarray  # (views, classes) int32: each class's number in training, which version 2 could change
    keys: np.ndarray  # (features,) uint64 hashes, rising


class OutputsRecord(Struct):
    """What a member predicts. The first outputs are the classes. Each other is a word, or a class's rare words."""

    starts: np.ndarray  # (classes + 1,) int64: class c has the outputs from starts[c] to starts[c + 1]
    biases: np.ndarray  # (outputs,) float32
    vectors: np.ndarray  # (outputs, width) float32
    paths: np.ndarray  # (outcomes, 2) int32: each word's class and output
    shares: np.ndarray  # (outcomes,) float64: P(word | its output), which is 0 for a word that training never saw


class ExponentialRecord(Struct, tag="exponential"):
    features: FeaturesRecord
    vectors: np.ndarray  # (features, members, width) int8
    scales: np.ndarray  # (features,) float32: what each feature's vectors are multiplied by
    members: dict[str, OutputsRecord]  # by name
    # Version 4 added these two.
    repeats: bool = False  # whether the first member has a cache of the words in the history
    cache_half_lives: list[int] = []  # of each member's cache of the running text


PartRecord = NgramsRecord | SoftRecord | CacheRecord | BackgroundRecord | ExponentialRecord


class Network(Struct):
    """Adjusts the log weights by relu(standardized features · first + bias) · second."""

    features: list[str]
    centre: np.ndarray  # (features,)
    spread: np.ndarray  # (features,)
    first: np.ndarray  # (features + 1, hidden); the last row is the bias
    second: np.ndarray  # (hidden, columns)


class WeightsRecord(Struct):
    columns: list[str]
    fixed: np.ndarray  # (columns,)
    network: Network | None = None


class GuessRecord(Struct):
    """The classes that an unknown word has in a history, by its spelling."""

    guesser: Guesser
    views: list[int]
    symbols: np.ndarray  # (the guesser's classes, views) int32


class MixtureRecord(Struct):
    symbols: np.ndarray  # (outcomes, views) int32. View 0 is the word's own id, and each other view a set of classes.
    parts: list[PartRecord]
    weights: WeightsRecord | None = None  # None is equal weights


class ModelRecord(Struct):
    words: list[str]
    counts: np.ndarray
    pooled: int
    text_settings: dict[str, Any]
    settings: dict[str, Any]
    kind: str  # such as "word" or "ensemble", for its description
    mixture: MixtureRecord
    guesses: list[GuessRecord] = []
    unknown_share: float = 1.0  # of `<unk>`'s probability, what one word outside the vocabulary gets
    unknown_spelling: str = UNKNOWN  # in an exported file: `<UNK>` if the ARPA file or the list of words had that
    lacks_unknown: bool = False  # whether it is from an ARPA file without `<unk>`, which then has log10 -100
    spellings: dict[str, str] = {}  # a word as `--vocab` or an ARPA file spelled it, where text is read another way
