"""What an experiment found, which is what results.json holds."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from wordclust.classes.clustering import Clustering
from wordclust.experiment.results.ranking import Difference, Estimate, difference
from wordclust.experiment.results.rows import Row, Spread
from wordclust.runtime.errors import InputError, suggest
from wordclust.text.copies import NATURAL_SHARE

FORMAT_VERSION = 2
MAPPED_WORDS = 300  # the commonest, which a map shows unless some are chosen
_NOT_IN_JSON = {"stored": False}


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
    best: str | None  # leads the first group that has classes; with several seeds, by the mean
    best_classes: str | None  # the same, among rows with one set of classes
    lead: Difference | None  # of the best over the runner-up; with several seeds, of their means


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Findings:
    """Rows are grouped by corpus and signature, largest share first, and ranked there by validation perplexity.

    Those with a cache rank apart, after those without, and so do classes that saw the held-out text. `signature`,
    `best`, `best_classes`, `lead`, `helped`, `hurt`, `corpus` and `word_map` are those of the first corpus.
    """

    signature: str
    rows: list[Row]
    best: str | None
    best_classes: str | None
    lead: Difference | None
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
            first, second: rows with one signature, or their labels. A label without its seed stands for the mean.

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
