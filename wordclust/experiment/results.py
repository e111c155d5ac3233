"""What an experiment found."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from wordclust.classes.clustering import Clustering

FORMAT_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Row:
    """One model. A figure that does not apply is None; a run that failed has only its `error`."""

    label: str  # unique: the method, k and whichever settings differ between its rows
    method: str  # a clustering method, "kneser-ney", "ensemble", or the name of a class file
    k: int | None = None  # the true number of classes
    order: int
    cache: bool = False
    saw_held_out: bool = False  # classes from a file that were found on the validation or test text too
    share: float = 1.0  # of the training text; each share has its own vocabulary, signature and baseline
    seed: int | None = None
    settings: dict[str, Any] = field(default_factory=dict)  # all that bear on this row, k as asked for
    signature: str | None = None
    ami: float | None = None
    valid_perplexity: float | None = None
    perplexity: float | None = None
    class_only_perplexity: float | None = None
    seen_bigram_perplexity: float | None = None
    unseen_bigram_perplexity: float | None = None
    perplexity_by_frequency: dict[str, float] = field(default_factory=dict)  # by training count: "1", "2-9", ...
    tokens_by_frequency: dict[str, int] = field(default_factory=dict)
    baseline: str | None = None  # the label of the same model without classes
    gain: float | None = None  # percent below the baseline's test perplexity
    gain_low: float | None = None  # the 95% paired-bootstrap interval
    gain_high: float | None = None
    seconds: float | None = None  # to find the classes, vectors included; for the ensemble, to train it
    unknown_share: float | None = None  # of test tokens, unknown or pooled into <unk>
    distortion: float | None = None  # weighted mean squared distance to the class centre, for vector methods
    distortion_by_cut: dict[int, float] = field(default_factory=dict)  # with the tree cut into fewer classes
    retained_variance: list[float] = field(default_factory=list)  # cumulative share, by PCA component
    objective: str = ""
    history: list[float] = field(default_factory=list)
    class_file: str | None = None  # relative to the output folder
    error: str | None = None

    @property
    def group(self) -> tuple[str | None, bool, bool]:
        """Rows are ranked against each other only if this is equal."""
        return self.signature, self.cache, self.saw_held_out


@dataclass(frozen=True, kw_only=True)
class Spread:
    """Rows that differ only in their seed: means, and sample standard deviations."""

    label: str
    signature: str | None
    seeds: int
    valid_perplexity: float
    perplexity: float
    perplexity_deviation: float
    gain: float
    gain_deviation: float


@dataclass(frozen=True, kw_only=True)
class Example:
    """A test word whose probability the best row changed most."""

    context: str  # the words before it
    word: str
    baseline: float  # probability
    with_classes: float


@dataclass(frozen=True, kw_only=True)
class TextFacts:
    name: str
    tokens: int
    types: int
    sha256: str


@dataclass(frozen=True, eq=False)
class WordMap:
    """The commonest words on the first two principal components, with their classes in the row `label`."""

    label: str | None
    words: list[str]
    points: np.ndarray  # (words, 2)
    classes: np.ndarray | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    """Rows are grouped by signature, largest share first, and ranked within it by validation perplexity.

    Those with a cache rank apart, after those without, and so do classes that saw the held-out text.
    """

    signature: str
    rows: list[Row]
    best: str | None  # leads the first group that has classes; with several seeds, by the mean
    best_classes: str | None  # the same, among rows with one set of classes
    spreads: list[Spread]
    helped: list[Example]
    hurt: list[Example]
    corpus: dict[str, TextFacts]  # "train", "valid" and "test"
    config: dict[str, Any]
    versions: dict[str, str]
    # What follows stays out of results.json.
    classes: dict[str, Clustering] = field(default_factory=dict)  # by label
    word_map: WordMap | None = None
    written: list[Path] = field(default_factory=list)

    def row(self, label: str) -> Row:
        return {row.label: row for row in self.rows}[label]

    @property
    def failed(self) -> list[Row]:
        return [row for row in self.rows if row.error]

    def to_json(self) -> dict[str, Any]:
        stored = {name: value for name, value in vars(self).items() if name not in ("classes", "word_map", "written")}
        return {"format_version": FORMAT_VERSION, **msgspec.to_builtins(stored)}

    def __str__(self) -> str:
        from wordclust.report.tables import as_terminal

        return as_terminal(self)

    def __repr__(self) -> str:
        return f"<Result: {len(self.rows)} rows, best {self.best}>"

    def _repr_html_(self) -> str:
        from wordclust.report.pages import notebook_result

        return notebook_result(self)
