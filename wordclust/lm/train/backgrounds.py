"""Backgrounds, in `train` and in experiments alike: more text, or a model of it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from wordclust.lm.backoff.table import table_size, word_tables
from wordclust.lm.files.model_file import is_model_file
from wordclust.lm.model import Model, load_model
from wordclust.runtime.errors import InputError, notices
from wordclust.text.batch import Batch
from wordclust.text.copies import lines_of
from wordclust.text.corpus import Corpus, as_corpus, as_held_out
from wordclust.text.held_out import without_held_out
from wordclust.text.sources.arguments import Files, Sentences, Settled, Source, as_source, file_names

_MOST_LACKING = 0.2  # of a corpus's tokens; general text lacks about a tenth of a conversation's
_SAMPLED_TOKENS = 2_000_000  # that stand in for a background model's text
_TRIAL_TOKENS = 20_000  # enough to tell how often a model expects a bigram that it does not list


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
    lines = (line for batch in _sample(background, tokens) for line in batch.sentences())
    return as_corpus(Sentences(lines), {"tokenize": "whitespace"})


def has_seen(model: Model, held_out: Corpus, training: Corpus | None = None) -> bool:
    """Whether `model` was trained on `held_out`.

    New text has bigrams that a model does not list: by the model's own estimate, about as many as text sampled from it
    has. The text that it was trained on has next to none, and under a tenth of that estimate is the test.
    """
    if not model.mixture.ngrams[0].steps:  # a unigram model, or one from `mix`
        return False
    sampled, found = (
        ~np.concatenate(list(_listed(model, batches)))
        for batches in (_sample(model, _TRIAL_TOKENS), held_out.batches())
    )
    # A line that recurs, here or in `training`, is popular, so any model of this source may know it.
    lines = lines_of(held_out)
    counts = lines.counts if training is None else lines.counts + lines.counts_in(lines_of(training))
    found = found[np.repeat(counts == 1, np.diff(lines.edges))]
    return bool(found.sum() + 3 < sampled.mean() * len(found) / 10)  # the 3 keeps a few tokens from being evidence


def _listed(model: Model, batches: Iterable[Batch]) -> Iterator[np.ndarray]:
    """Whether the model lists the bigram that ends at each token."""
    return (scored.seen_bigram for scored in model.stream(batches) if scored.seen_bigram is not None)


def _sample(model: Model, tokens: int) -> Iterator[Batch]:
    from wordclust.lm.mixture.mixture import sample_tokens

    return (Batch(model.words, ids) for ids in sample_tokens(model.mixture.without_cache(), tokens, seed=0))


def _is_sentences(items: list[Any] | tuple[Any, ...]) -> bool:
    if not items or any(isinstance(item, Model | Settled) for item in items):
        return False
    return not isinstance(as_source(items), Files)
