"""The training, validation and test text of a group of runs."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from wordclust.classes.clustering import Clustering
from wordclust.experiment.config import PARTS, Config
from wordclust.experiment.results import TextFacts
from wordclust.experiment.tasks import HeldOut
from wordclust.lm.training import encode_held_out
from wordclust.runtime.errors import notices
from wordclust.text.batch import UNKNOWN
from wordclust.text.corpus import Corpus, as_corpus, as_held_out
from wordclust.text.overlap import is_held_out, without_held_out
from wordclust.text.settings import CUTOFFS
from wordclust.text.split import hold_out, sample
from wordclust.text.vocabulary import require_words


@dataclass(frozen=True, eq=False)
class Texts:
    train: Corpus
    valid: Corpus
    test: Corpus
    whole: Corpus  # the training text, before any share of it is taken

    @cached_property
    def facts(self) -> dict[str, TextFacts]:
        return {part: _facts(getattr(self, part)) for part in PARTS}

    @cached_property
    def held_out(self) -> HeldOut:
        return HeldOut(list(self.valid.batches()), list(self.test.batches()), self.train.settings)

    def were_seen_by(self, classes: Clustering) -> bool:
        """Whether the classes were found on these texts, held-out ones included, which flatters them.

        Such classes list the words that only held-out text has, and few that no text has.
        """
        others = set(classes.words) - self._trained_words - {UNKNOWN}
        foreign = others.difference(self.valid.spool.words, self.test.spool.words)
        return len(foreign) <= len(classes) // 100 and len(others) > 2 * len(foreign)

    @cached_property
    def _trained_words(self) -> set[str]:
        return set(as_corpus(self.whole, {"min_count": 1, "max_words": None}).vocabulary.words)

    @property
    def key(self) -> str:
        """Depends on the tokens, not on the names or the encoding of the files that held them."""
        return repr(([facts.sha256 for facts in self.facts.values()], replace(self.train.settings, encoding="utf-8")))


class TextReader:
    """Reads and splits a config's corpus once for each way of tokenizing it."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._read: dict[str, list[Corpus]] = {}

    def texts(self, given: dict[str, Any], share: float) -> Texts:
        tokenizing = {key: value for key, value in given.items() if key not in CUTOFFS}
        if repr(tokenizing) not in self._read:
            self._read[repr(tokenizing)] = self._read_parts(tokenizing)
        train, valid, test = self._read[repr(tokenizing)]
        texts = Texts(sample(as_corpus(train, given), share, self._config.split_seed), valid, test, train)
        require_words(texts.train.vocabulary, train.name)
        encode_held_out(texts.held_out.valid, texts.train.vocabulary, valid.name)
        encode_held_out(texts.held_out.test, texts.train.vocabulary, test.name)
        sources = self._config.sources
        shared = any(is_held_out(sources["train"], sources.get(part)) for part in PARTS[1:])
        if shared or len({facts.sha256 for facts in texts.facts.values()}) < len(PARTS):
            notices.warning("two of the training, validation and test texts are the same, which flatters the figures")
        return texts

    def _read_parts(self, given: dict[str, Any]) -> list[Corpus]:
        sources = self._config.sources
        train = as_corpus(without_held_out(sources["train"], given, sources.get("valid"), sources.get("test")), given)
        require_words(train.vocabulary, train.name)
        parts = {
            part: as_corpus(as_held_out(sources[part], vars(train.settings)), {})
            for part in PARTS[1:]
            if part in sources
        }
        if missing := [part for part in PARTS[1:] if part not in parts]:
            train, *held = hold_out(train, len(missing), self._config.split_seed)
            for part, text in zip(missing, held, strict=True):
                parts[part] = replace(text, name=f"the {part} part of {train.name}")
        return [train, parts["valid"], parts["test"]]


def _facts(corpus: Corpus) -> TextFacts:
    types = len(corpus.vocabulary.words) - 1
    return TextFacts(name=corpus.name, tokens=corpus.tokens, types=types, sha256=corpus.checksum())
