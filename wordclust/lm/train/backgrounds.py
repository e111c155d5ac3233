"""Backgrounds, in `train` and in experiments alike: more text, or a model of it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from wordclust.lm.backoff.table import table_size, word_tables
from wordclust.lm.files.model_file import is_model_file
from wordclust.lm.mixture.mixture import Mixture, sample_tokens
from wordclust.lm.model import Model, load_model
from wordclust.lm.query import SEEN, Contexts
from wordclust.runtime.errors import InputError, notices
from wordclust.text.batch import Batch
from wordclust.text.corpus import Corpus, as_corpus, as_held_out
from wordclust.text.held_out import without_held_out
from wordclust.text.sources.arguments import Files, Sentences, Settled, Source, as_source, file_names

_MOST_LACKING = 0.2  # of a corpus's tokens; general text lacks about a tenth of a conversation's
_SAMPLED_TOKENS = 2_000_000  # that stand in for a background model's text
_TRIES = 8  # After a word that was seen once, nine in ten sets of so many draws have its one listed bigram.


def list_backgrounds(given: Source) -> list[Source]:
    """A `Model` or a settled source for each background.

    Each item of a list is a background of its own, unless the list is sentences by the rule for any corpus.
    """
    if given is None:
        return []
    items = given if isinstance(given, list | tuple) and not _is_sentences(given) else [given]
    return [item if isinstance(item, Model) else as_source(item) for item in items]


def read_background(source: Source, settings: Mapping[str, Any], *held_out: Source) -> Corpus | Model:
    """A model; or text, read with the training text's `settings`, less any of the files of `held_out`."""
    if isinstance(source, Model):
        return source
    names = file_names(source)
    if len(names) == 1 and is_model_file(names[0]):
        return load_model(names[0])
    return as_corpus(as_held_out(without_held_out(source, settings, *held_out), settings), {})


def check_background(corpus: Corpus, background: Corpus | Model) -> None:
    """Refuse a background that shares no word with the corpus, and warn of one that seems to be spelled another way."""
    words, counts = corpus.vocabulary.words[1:], corpus.vocabulary.counts[1:]
    lacking = np.array([word not in background.vocabulary.ids for word in words])
    if lacking.all():
        raise InputError(f"a background has no word in common with {corpus.name}: check its language and case")
    if (share := counts[lacking].sum() / counts.sum()) > _MOST_LACKING:
        commonest = ", ".join(repr(words[place]) for place in np.flatnonzero(lacking)[:4])
        notices.warning(
            "a background lacks %.0f%% of the tokens of %s, such as %s: it should be cased and tokenized the same way",
            *(100 * share, corpus.name, commonest),
        )


def as_text(background: Corpus | Model) -> Corpus:
    """The text itself, or a sample of the model's. A small model has little to tell, so it gives less."""
    if isinstance(background, Corpus):
        return background
    tokens = min(_SAMPLED_TOKENS, 2 * sum(table_size(table) for table, _ in word_tables(background.record.mixture)))
    sampled = sample_tokens(_ListedBigrams(background.mixture.without_cache().record), tokens, seed=0)
    lines = (line for ids in sampled for line in Batch(background.words, ids).sentences())
    return as_corpus(Sentences(lines), {"tokenize": "whitespace"})


class _ListedBigrams(Mixture):
    """Draws a word that the model lists after the last, if it can. The others would teach classes only noise."""

    def draw(self, contexts: Contexts, count: int, random: np.random.Generator) -> np.ndarray:
        drawn = super().draw(contexts, count, random)
        again = np.flatnonzero(~self._is_listed(contexts, drawn).all(axis=1))
        if len(again):
            contexts = contexts._replace(positions=contexts.positions[again])
            # The first draws lead, so they stay where nothing is listed, as in a model from `mix`.
            tries = np.hstack([drawn[again], super().draw(contexts, count * _TRIES, random)])
            listed_first = np.argsort(~self._is_listed(contexts, tries), kind="stable")
            drawn[again] = np.take_along_axis(tries, listed_first[:, :count], axis=1)
        return drawn

    def _is_listed(self, contexts: Contexts, words: np.ndarray) -> np.ndarray:
        return self.read(contexts, words).words[..., SEEN] > 0


def _is_sentences(items: list[Any] | tuple[Any, ...]) -> bool:
    if not items or any(isinstance(item, Model | Settled) for item in items):
        return False
    return not isinstance(as_source(items), Files)
