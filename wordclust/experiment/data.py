"""The training, validation and test text of a group of runs, with its backgrounds and its tagged text."""

import hashlib
import pickle
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from wordclust.classes.leakage import lists_held_out_words
from wordclust.classes.metrics import TaggedWords
from wordclust.counts.pairs import Counts, count_corpus
from wordclust.counts.sources import count_tags
from wordclust.experiment.config import PARTS, CorpusConfig
from wordclust.experiment.results import TagMeasures, TextFacts
from wordclust.experiment.runs import GivenClasses, Run, Search, TextVersion
from wordclust.lm.model import Model
from wordclust.lm.train.backgrounds import read_background
from wordclust.lm.train.held_out import once
from wordclust.lm.train.vocabulary import check_held_out
from wordclust.runtime.errors import Flag, InputError, notices
from wordclust.text import copies
from wordclust.text.batch import Batch
from wordclust.text.corpus import Corpus, as_corpus, as_held_out
from wordclust.text.held_out import hold_out, sample, without_held_out
from wordclust.text.settings import CUTOFFS, OF_FILES, TextSettings
from wordclust.text.sources.arguments import Source, file_names
from wordclust.text.vocabulary import Vocabulary, require_words

_LEAST_LEFT = 0.1  # of a training text, without its copies of held-out text. Less means one text was given twice.


class HeldOut(NamedTuple):
    valid: list[Batch]
    test: list[Batch]
    settings: TextSettings


class Background(NamedTuple):
    """More text, or a model, that every model of a corpus is interpolated with."""

    source: Corpus | Model
    facts: TextFacts


@dataclass(frozen=True, eq=False)
class Tags:
    """A corpus's tagged text, over its training vocabulary."""

    tagged: TaggedWords
    spellings: list[str]  # of each tagged word in that vocabulary, which may have pooled it into <unk>

    @classmethod
    def of(cls, counts: Counter[tuple[str, str]], vocabulary: Vocabulary, name: str) -> "Tags":
        tagged = TaggedWords.of(counts)
        ids, tokens = vocabulary.encode(tagged.words), tagged.counts.sum(axis=1)
        unknown = tokens[ids == vocabulary.unknown].sum() / tokens.sum()
        if unknown == 1:
            cause = f"the tagged text has no word in common with {name}"
            raise InputError(f"{cause}: check its language and ", Flag("lowercase", True))
        if unknown:
            notice = "%.1f%% of the tagged tokens are not in the training text of %s, and share one class"
            notices.info(notice, 100 * unknown, name)
        return cls(tagged, [vocabulary.outcomes[index] for index in ids.tolist()])

    def measures(self, words: list[str], labels: np.ndarray, only_listed: bool) -> TagMeasures:
        """Score the classes `labels` of some `words`. Other tagged words are left out, or share one more class."""
        found, other = dict(zip(words, labels.tolist(), strict=True)), -1 if only_listed else labels.max() + 1
        labels = np.array([found.get(word, other) for word in self.spellings])
        return TagMeasures(**self.tagged.scores(labels)) if labels.max() >= 0 else TagMeasures()


@dataclass(frozen=True, eq=False)
class Split:
    """A corpus, tokenized one way, in parts that share no copies."""

    train: Corpus
    valid: Corpus
    test: Corpus
    removed: int  # tokens of the training text
    overlaps: dict[str, float]  # by part, before that
    tagged: Counter[tuple[str, str]] | None
    backgrounds: list[Background]

    def flattered(self, runs: Sequence[Run]) -> set[Run]:
        """The runs whose outside classes or vectors may have been made from the held-out text too."""
        given = {run: run.classes.vectors if isinstance(run.classes, Search) else run.classes for run in runs}
        texts = (self.train, self.valid, self.test)
        seen = {
            each
            for each in set(given.values())
            if each and lists_held_out_words(each.value.words, *texts, pretrained=not isinstance(each, GivenClasses))
        }
        return {run for run in runs if given[run] in seen}


@dataclass(frozen=True, eq=False)
class Dataset:
    """A split, with its training text cut down to a share and a vocabulary."""

    split: Split
    train: Corpus
    backgrounds: list[Background]
    tags: Tags | None
    _counts: dict[int, Counts] = field(default_factory=dict)  # by window

    def counts(self, window: int = 1) -> Counts:
        """The counts of the training text, with a window at least this wide."""
        if window > max(self._counts, default=0):
            self._counts[window] = count_corpus(self.train, window)
        return self._counts[max(self._counts)]

    @cached_property
    def facts(self) -> dict[str, TextFacts]:
        """The facts of each part, and then of each background."""
        facts = {"train": _facts(self.train, removed=self.split.removed)}
        for part, text in (("valid", self.split.valid), ("test", self.split.test)):
            recurring = copies.recurring_share(self.train, text)
            facts[part] = _facts(text, overlap=self.split.overlaps.get(part, 0), recurring=recurring)
        return facts | {f"background {number}": each.facts for number, each in enumerate(self.backgrounds, 1)}

    @property
    def background_names(self) -> str | None:
        """The backgrounds' names as rows show them, without their folders."""
        return ", ".join(Path(each.facts.name).name for each in self.backgrounds) or None

    @cached_property
    def held_out(self) -> HeldOut:
        return HeldOut(list(self.split.valid.batches()), list(self.split.test.batches()), self.train.settings)

    @property
    def digests(self) -> dict[str, str]:
        """Each text's key for the stages. It depends on the tokens and the settings, not on the files that held it."""
        settings = {name: value for name, value in vars(self.train.settings).items() if name not in OF_FILES}
        return {part: f"{facts.sha256} {settings}" for part, facts in self.facts.items()}


class DatasetReader:
    """Reads and splits a corpus once for each way of tokenizing it."""

    def __init__(self, config: CorpusConfig) -> None:
        self._config = config
        self._splits: dict[tuple[Any, ...], Split] = {}

    def dataset(self, version: TextVersion) -> Dataset:
        tokenizing = tuple((name, value) for name, value in version.settings if name not in CUTOFFS)
        if tokenizing not in self._splits:
            self._splits[tokenizing] = self._split(dict(tokenizing))
        split, seed = self._splits[tokenizing], self._config.seed
        train = sample(as_corpus(split.train, dict(version.settings)), version.share, seed)
        require_words(train.vocabulary, train.name)
        cutoffs = {name: value for name, value in version.settings if name in CUTOFFS}
        backgrounds = [_with_cutoffs(background, cutoffs) for background in split.backgrounds]
        tags = Tags.of(split.tagged, train.vocabulary, train.name) if split.tagged else None
        dataset = Dataset(split, train, backgrounds, tags)
        check_held_out(dataset.held_out.valid, train.vocabulary, split.valid.name)
        check_held_out(dataset.held_out.test, train.vocabulary, split.test.name)
        return dataset

    def _split(self, given: dict[str, Any]) -> Split:
        sources = self._config.sources
        others = (sources.get("valid"), sources.get("test"))
        read = as_corpus(without_held_out(sources["train"], given, *others, beside=self._config.backgrounds), given)
        if np.count_nonzero(read.raw_counts[1:]) < 2:  # a vocabulary is slow to rank, and this one has no other use
            require_words(read.vocabulary, read.name)
        settings = vars(read.settings)
        tagged = count_tags(sources["tagged"], settings, self._config.tags) if "tagged" in sources else None
        held = {part: as_corpus(as_held_out(sources[part], settings), {}) for part in PARTS[1:] if part in sources}
        if len(held) == 2 and 2 * copies.without_leak(held["test"], held["valid"]).tokens < held["test"].tokens:
            notices.warning("the test text is largely the validation text, which flatters the figures")
        if "valid" in held:
            held["valid"] = copies.unsorted(held["valid"])

        missing = [part for part in PARTS[1:] if part not in held]
        unseen, overlaps = _without_leaks(once(read), held)
        train, *drawn = hold_out(_to_split(unseen, held), len(missing), self._config.seed) if missing else [unseen]
        for part, text in zip(missing, drawn, strict=True):
            held[part] = replace(text, name=f"the {part} part of {read.name}")
        kept = sum(text.tokens for text in (train, *drawn))
        backgrounds = [self._background(source, train, held) for source in self._config.backgrounds]
        return Split(train, held["valid"], held["test"], max(read.tokens - kept, 0), overlaps, tagged, backgrounds)

    def _background(self, source: Source, train: Corpus, held: dict[str, Corpus]) -> Background:
        """Text loses its copies of the `held` texts, as the training text does. A model can only be checked."""
        sources = self._config.sources
        read = read_background(source, vars(train.settings), sources.get("valid"), sources.get("test"))
        if isinstance(read, Corpus):
            require_words(read.vocabulary, read.name)
            kept = _without_leaks(once(read), held)[0]
            return Background(kept, _facts(kept, removed=max(read.tokens - kept.tokens, 0)))
        name, words = (file_names(source) or [read.description])[0], read.vocabulary.words[1:]
        if lists_held_out_words(words, train, *held.values()):
            notices.warning("%s may have been trained on the held-out text too, which flatters every row", name)
        tokens = int(read.vocabulary.counts.sum())
        return Background(read, TextFacts(name=name, tokens=tokens, types=len(words), sha256=digest_of(read.record)))


def _with_cutoffs(background: Background, cutoffs: dict[str, Any]) -> Background:
    if isinstance(background.source, Model) or not cutoffs:
        return background
    text = as_corpus(background.source, cutoffs)
    return Background(text, replace(background.facts, types=len(text.vocabulary.words) - 1))


def _to_split(corpus: Corpus, given: dict[str, Corpus]) -> Corpus:
    """The text to draw held-out parts from. A repeat that crossed into one would flatter every model, if it is a copy.

    So the parts are new lines, as a share of `train`'s are. Only `given` text can show that the repeats are popular.
    """
    if not copies.has_many_repeats(corpus):
        return copies.without_repeated_passages(corpus)
    if any(copies.recurring_share(corpus, text) > copies.MANY_REPEATS for text in given.values()):
        return copies.scattered(corpus)
    kept = copies.distinct(corpus)
    notices.warning(
        "%.0f%% of %s repeats its earlier lines, and is left out. If new text repeats them too, give some as %s",
        *(100 * (1 - kept.tokens / corpus.tokens), corpus.name, Flag("valid" if "test" in given else "test")),
    )
    return kept


def _without_leaks(train: Corpus, held: dict[str, Corpus]) -> tuple[Corpus, dict[str, float]]:
    """The training text less what the `held` texts leaked into it, and how much of each it had."""
    overlaps = {}
    for part, text in held.items():
        left, overlaps[part] = copies.without_leak(train, text), copies.recurring_share(train, text)
        if left is train:
            continue
        finding = f"{overlaps[part]:.0%} of {text.name} is also in {train.name}, which flatters a model"
        if left.tokens < _LEAST_LEFT * train.tokens:
            raise InputError(f"{finding}, and little else is: give other text as ", Flag(part), ", or leave that out")
        notices.warning("%s; those %d tokens are left out of training", finding, train.tokens - left.tokens)
        train = left
    return train, overlaps


def digest_of(*values: object) -> str:
    """A checksum of whatever can be pickled."""
    digest = hashlib.sha256()
    pickle.dump(values, SimpleNamespace(write=digest.update), protocol=5)  # large arrays go by without a copy
    return digest.hexdigest()


def _facts(corpus: Corpus, **measured: Any) -> TextFacts:
    types = len(corpus.vocabulary.words) - 1
    return TextFacts(name=corpus.name, tokens=corpus.tokens, types=types, sha256=corpus.checksum(), **measured)
