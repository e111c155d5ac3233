"""What an experiment found, which is what results.json holds: a row for each model, their means, and the winners.

A measure is a field here, and the line in run/tasks.py that works it out. It then reaches results.json and the CSV
file, and with `column` every table too.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from wordclust.classes.clustering import Clustering
from wordclust.experiment.settings import ENSEMBLE, STEP_SETTINGS
from wordclust.experiment.significance import Difference, Estimate, difference
from wordclust.runtime.errors import InputError, suggest
from wordclust.text.copies import NATURAL_SHARE

FORMAT_VERSION = 3
MAPPED_WORDS = 300  # the commonest, which a map shows unless some are chosen
_NOT_IN_JSON = {"stored": False}


class Heading(NamedTuple):
    """How a measure is shown in tables."""

    place: int  # among the columns, from the left
    title: str
    format: str  # of the value. It may name others, as in {row.gain_high}.
    meaning: str


# Rows and their means both have these.
_TEST_ALONE = Heading(11, "test alone", "{:,.1f}", "test perplexity with the method's own classes, before any step")
_GAIN_ALONE = Heading(12, "gain alone", "{:z.1f}%", "how far that is below the baseline's")
_INTERVAL_ALONE = Heading(13, "interval alone", "{:z.1f} to {row.gain_alone_high:z.1f}", "of that gain, at 95%")
_VALID = Heading(20, "valid", "{:,.1f}", "perplexity on the validation text, which ranks the rows")
_TEST = Heading(30, "test", "{:,.1f}", "perplexity on the test text, after the steps")
_GAIN = Heading(40, "gain", "{:z.1f}%", "how far test perplexity is below the baseline's")
_INTERVAL = Heading(50, "95% interval", "{:z.1f} to {row.gain_high:z.1f}", "of the gain, by Student's t")


def column(place: int, title: str, format: str, meaning: str) -> Any:
    """Declare a measure that tables show."""
    return field(default=None, metadata={"heading": Heading(place, title, format, meaning)})


def alone(label: str) -> str:
    """What `Findings.difference` calls a row's method before any step."""
    return f"{label} alone"


@dataclass(frozen=True, kw_only=True)
class ClassMeasures:
    """Of a set of classes, and of the search for them."""

    k: int | None = None  # the true number of classes
    ami: float | None = column(
        10, "AMI", "{:.3f}", "mutual information of adjacent classes in the training text, in bits"
    )
    seconds: float | None = column(
        90, "seconds", "{:.2f}", "for the method and the steps; for the ensemble, to train it"
    )
    distortion: float | None = None  # weighted mean squared distance to the class centre, for vector methods
    distortion_by_cut: dict[int, float] = field(default_factory=dict)  # with the tree cut into fewer classes
    retained_variance: list[float] = field(default_factory=list)  # cumulative share, by PCA component
    objective: str = ""
    history: list[float] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class TagMeasures:
    """Of a set of classes, against tagged text: by its tokens, and then by its word types."""

    many_to_one: float | None = column(
        60, "many-to-one", "{:.1%}", "tagged tokens whose tag is the commonest in their class"
    )
    v_measure: float | None = column(61, "V-measure", "{:.1%}", "mean of the classes' homogeneity and completeness")
    one_to_one: float | None = None
    variation_of_information: float | None = None
    pairwise_precision: float | None = None
    pairwise_recall: float | None = None
    type_many_to_one: float | None = None
    type_v_measure: float | None = None
    type_one_to_one: float | None = None
    type_variation_of_information: float | None = None
    type_pairwise_precision: float | None = None
    type_pairwise_recall: float | None = None


TAG_MEASURES = tuple(each.name for each in fields(TagMeasures))


@dataclass(frozen=True, kw_only=True)
class Compared(TagMeasures):
    """What a row and the means of rows both have: the method alone, and the gaps to the baseline and to the best."""

    baseline: str | None = None  # the label of the same model with one class; for a model without any, of a plainer one
    gain: float | None = column(*_GAIN)
    gain_low: float | None = column(*_INTERVAL)
    gain_high: float | None = None
    behind_best: float | None = None  # how far the test perplexity of its group's winner is below its own, in percent
    tied_with_best: bool | None = None  # whether the 95% interval of that reaches down to 0
    valid_perplexity_alone: float | None = None
    perplexity_alone: float | None = column(*_TEST_ALONE)
    gain_alone: float | None = column(*_GAIN_ALONE)
    gain_alone_low: float | None = column(*_INTERVAL_ALONE)
    gain_alone_high: float | None = None
    behind_best_alone: float | None = None
    tied_with_best_alone: bool | None = None
    tags_alone: TagMeasures | None = None

    def figure(self, name: str) -> Any:
        """A field. A score against tags may end in `_alone` too, as the other figures do."""
        if name.endswith("_alone") and (of_tags := name.removesuffix("_alone")) in TAG_MEASURES:
            return getattr(self.tags_alone, of_tags, None)
        return getattr(self, name)


@dataclass(frozen=True, kw_only=True)
class ModelMeasures:
    """Of a language model, on the held-out texts."""

    valid_perplexity: float | None = column(*_VALID)
    perplexity: float | None = column(*_TEST)
    class_only_perplexity: float | None = column(
        80, "class only", "{:,.1f}", "test perplexity of the class n-gram alone"
    )
    seen_bigram_perplexity: float | None = None
    unseen_bigram_perplexity: float | None = column(
        70, "unseen", "{:,.0f}", "test perplexity on bigrams not seen in training"
    )
    perplexity_by_frequency: dict[str, float] = field(default_factory=dict)  # by training count: "1", "2-9", ...
    tokens_by_frequency: dict[str, int] = field(default_factory=dict)
    unknown_share: float | None = None  # of test tokens, unknown or pooled into <unk>
    left_out_share: float | None = None  # of test tokens, unknown and so in no perplexity
    signature: str | None = None


@dataclass(frozen=True, kw_only=True)
class Identity:
    """What a row is."""

    label: str  # unique: the method and k, or the block's label, and whichever settings differ between its rows
    method: str  # a clustering method, "kneser-ney", "one-class", "ensemble", or the name of a class file
    block_label: str | None = None  # the `label` of its [[run]] block
    corpus: str | None = None  # its label in the config
    background: str | None = None  # the names of the texts and models that this one is interpolated with
    order: int
    cache: bool = False
    saw_held_out: bool = False  # whether outside classes or vectors may have seen the validation or test text
    steps: tuple[str, ...] = ()  # that followed the method: any of refine, spelling and memberships
    share: float = 1.0  # of the training text; each share has its own vocabulary, signature and baseline
    seed: int | None = None
    settings: dict[str, Any] = field(default_factory=dict)  # all that bear on this row, k as asked for
    varied: dict[str, Any] = field(default_factory=dict)  # those that the label shows


@dataclass(frozen=True, kw_only=True)
class Row(Compared, ModelMeasures, ClassMeasures, Identity):
    """One model. A figure that does not apply is None; a run that failed has only its `error`."""

    class_file: str | None = None  # relative to the output folder
    json_file: str | None = None  # the same classes, whole
    error: str | None = None

    @property
    def group(self) -> tuple[str | None, str | None, bool]:
        """Rows are ranked against each other only if this is equal."""
        return self.corpus, self.signature, self.cache

    @property
    def uses_classes(self) -> bool:
        return self.k is not None or self.method == ENSEMBLE

    def name(self, *without: str) -> str:
        """The label, less the settings named: `name("seed")` is the same for rows that differ only in their seed."""
        shown = {name: value for name, value in self.varied.items() if name not in without}
        return make_label(self.block_label, self.method, self.cache, shown)

    def method_name(self, *without: str) -> str:
        """`name`, for the method alone."""
        return self.name(*STEP_SETTINGS, *without)


def make_label(block_label: str | None, method: str, cache: bool, varied: Mapping[str, Any]) -> str:
    name = f"{method}+cache" if cache and not method.endswith("+cache") else method
    values = (f"{key}={str(value).lower() if isinstance(value, bool) else value}" for key, value in varied.items())
    return " ".join([block_label or name, *values])


@dataclass(frozen=True, kw_only=True)
class Spread(Compared):
    """Rows that differ only in their seed: their means, and with several seeds sample standard deviations.

    The intervals of the gains cover the test text and the seeds, and the best is the best mean.
    """

    label: str
    corpus: str | None
    background: str | None
    signature: str | None
    cache: bool
    seeds: int = column(10, "seeds", "{}", "how many runs the mean is of")
    valid_perplexity: float = column(*_VALID)
    perplexity: float = column(*_TEST)
    perplexity_deviation: float | None = None
    perplexity_alone_deviation: float | None = None
    gain_deviation: float | None = None
    gain_alone_deviation: float | None = None
    many_to_one_deviation: float | None = None
    many_to_one_alone_deviation: float | None = None
    v_measure_deviation: float | None = None
    v_measure_alone_deviation: float | None = None
    tag_intervals: dict[str, tuple[float, float]] = field(default_factory=dict)  # at 95%, by the name of a `figure`
    seed_agreement: float | None = column(
        70, "agreement", "{:.1%}", "training tokens on which the classes of two seeds match one to one"
    )
    best_row: str  # the label of the one that is best on the validation text


@dataclass(frozen=True, kw_only=True)
class Example:
    """A test word whose probability the best row changed most."""

    context: str  # the words before it
    word: str
    baseline: float  # probability
    with_classes: float


@dataclass(frozen=True, kw_only=True)
class TextFacts:
    """A text as it was used."""

    name: str
    tokens: int
    types: int
    sha256: str
    removed: int = 0  # tokens left out of the training text, as repeats or as copies of held-out text
    overlap: float = 0.0  # of held-out text that was given, the share in passages that the training text had too
    recurring: float = 0.0  # of held-out text, the share of tokens in lines that the training text, as used, has too

    @property
    def has_popular_lines(self) -> bool:
        """Whether its source repeats lines by nature, as a log does, beyond what any edited text does."""
        return self.recurring > NATURAL_SHARE


@dataclass(frozen=True, eq=False)
class WordMap:
    """The commonest words on the first two principal components, with their classes in the row `label`."""

    label: str | None
    words: list[str]
    points: np.ndarray  # (words, 2)
    classes: np.ndarray | None = None


@dataclass(frozen=True, kw_only=True)
class CorpusFindings:
    """The winners on one corpus."""

    texts: dict[str, TextFacts]  # "train", "valid", "test", and any "background 1", "background 2"...
    signature: str
    best: str | None  # the winner of the first group that has classes; with several seeds, by the mean
    best_classes: str | None  # the same, unless no row has one set of classes
    lead: Difference | None  # of the best over the runner-up; with several seeds, of their means
    best_alone: str | None  # the row whose method is best before any step
    lead_alone: Difference | None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Findings:
    """Rows are grouped by corpus and signature, largest share first, and ranked there by validation perplexity.

    Those with a cache rank apart, after those without. `signature`, the winners, their leads, `helped`, `hurt`,
    `corpus` and `word_map` are those of the first corpus.
    """

    signature: str
    rows: list[Row]
    best: str | None
    best_classes: str | None
    lead: Difference | None
    best_alone: str | None
    lead_alone: Difference | None
    spreads: list[Spread]  # of the settings that ran with several seeds
    helped: list[Example]
    hurt: list[Example]
    corpus: dict[str, TextFacts]
    corpora: dict[str, CorpusFindings]  # by label, if the corpora have labels
    summary: dict[str, dict[str, Spread]]  # by setting and then by corpus, if there are several corpora
    config: dict[str, Any]
    versions: dict[str, str]
    classes: dict[str, Clustering] = field(metadata=_NOT_IN_JSON)  # by label
    causes: dict[str, Exception] = field(metadata=_NOT_IN_JSON)  # what each failed row raised, by label
    means: dict[str, Spread] = field(metadata=_NOT_IN_JSON)  # of every setting, ranked, by `row.name("seed")`
    estimates: dict[str, Estimate] = field(metadata=_NOT_IN_JSON)  # by the label of a row or a spread
    word_map: WordMap | None = field(metadata=_NOT_IN_JSON)
    written: list[Path] = field(default_factory=list, metadata=_NOT_IN_JSON)

    def row(self, label: str) -> Row:
        """One model's figures.

        Parameters:
            label: as the table shows it. Any other raises `KeyError`.

        Returns:
            The `Row`, whose fields docs/formats.md lists.

        Example:
            >>> result.row("exchange k=4").k
            4
        """
        return self._by_label[label]

    @cached_property
    def _by_label(self) -> dict[str, Row]:
        return {row.label: row for row in self.rows}

    @property
    def failed(self) -> list[Row]:
        """The rows whose run failed. `causes` has the exception of each."""
        return [row for row in self.rows if row.error]

    def difference(self, first: str | Row | Spread, second: str | Row | Spread) -> Difference:
        """Test whether one row's test perplexity is really below another's, by a paired t test.

        Parameters:
            first, second: rows with one signature, or their labels. A label without its seed stands for the mean,
                and one that ends in " alone" for the method before any step.

        Returns:
            How far `first` is below `second` in percent, the 95% interval of that, and a two-sided p-value.

        Example:
            >>> result.difference("exchange k=10", "random k=10").gain > 0
            True
        """
        labels = [row if isinstance(row, str) else row.label for row in (first, second)]
        for label in labels:
            if label not in self.estimates:
                raise InputError(f"no finished row is called {label!r}: {suggest(label, self.estimates)}")
        ours, theirs = (self.estimates[label] for label in labels)
        if ours.text != theirs.text:
            raise InputError(
                f"{ours.label} and {theirs.label} differ in test text or vocabulary: choose rows of one table"
            )
        return difference(ours, theirs)

    def to_json(self) -> dict[str, Any]:
        """What results.json holds.

        Returns:
            Plain dicts and lists, which docs/formats.md describes.

        Example:
            >>> result.to_json()["best"] == result.best
            True
        """
        stored = {each.name: getattr(self, each.name) for each in fields(self) if each.metadata.get("stored", True)}
        return {"format_version": FORMAT_VERSION, **msgspec.to_builtins(stored)}
