"""From text, and perhaps classes and backgrounds, to a model. `train` and experiments both come through here."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from wordclust.lm.backoff.estimate import Resources
from wordclust.lm.evaluation import require_known_words
from wordclust.lm.mixture.fit import HeldOut, fit_weights
from wordclust.lm.model import Model
from wordclust.lm.schema import ExponentialRecord, GuessRecord, MixtureRecord, ModelRecord
from wordclust.lm.scoring import guess_classes
from wordclust.lm.settings import ModelSettings, TrainSettings
from wordclust.lm.train.backgrounds import check_background
from wordclust.lm.train.class_maps import ClassSet
from wordclust.lm.train.components import Classes, Training, assemble
from wordclust.lm.train.vocabulary import model_vocabulary
from wordclust.runtime.errors import InputError
from wordclust.runtime.spill import Budget
from wordclust.text.batch import BOUNDARY, Batch
from wordclust.text.corpus import Corpus
from wordclust.text.vocabulary import Vocabulary, require_words

if TYPE_CHECKING:
    from wordclust.classes.clustering import Clustering

__all__ = ["Training", "check_held_out", "fit_model", "prepare", "train_model"]

_LARGE = 8_000_000  # tokens


def prepare(
    corpus: Corpus, settings: ModelSettings, backgrounds: Sequence[Corpus | Model] = (), *,
    vocab: Sequence[str] | None = None, members: Sequence[str] = (), resources: Resources | None = None,
) -> Training:  # fmt: skip
    """Settle the vocabulary: `vocab` if it is given, or else the words of all sources and the class `members`."""
    require_words(corpus.vocabulary, corpus.name)
    texts = [source for source in backgrounds if isinstance(source, Corpus)]
    models = [source for source in backgrounds if isinstance(source, Model)]
    for source in backgrounds:
        check_background(corpus, source)
    listed = [*members, *(word for model in models for word in model.vocabulary.words[1:])] if vocab is None else vocab
    vocabulary = model_vocabulary([corpus, *texts], listed, fixed=vocab is not None)
    is_listed = np.zeros(len(vocabulary.outcomes), bool)
    if listed:
        is_listed[vocabulary.encode(listed)] = True
    large = sum(text.tokens for text in (corpus, *texts)) > _LARGE and settings.order > 2
    return Training(corpus, backgrounds, vocabulary, is_listed, settings, resources or Resources(Budget()), large)


def fit_model(
    training: Training, valid: Iterable[Batch], classes: Sequence["Clustering"], settings: TrainSettings, seed: int
) -> tuple[Model, float]:
    """A model with weights fitted on `valid`, and the perplexity that it would have there if they had not been."""
    draft, perplexity = _fitted(training, _find_classes(training, classes, settings, seed), valid, settings, seed, True)
    return _as_model(training, draft, settings), perplexity


def train_model(
    training: Training, valid: Corpus | None, classes: Sequence["Clustering"], settings: TrainSettings, seed: int
) -> Model:
    """`fit_model`, with the weights fitted on text that no part has seen, whatever the user gave.

    Without `valid`, a part of the text is held out for the weights, and is then counted too.
    """
    if settings.class_only and not classes:
        raise InputError("a class-only model needs classes: give --classes")
    training = replace(training, evidence=settings.ensemble or settings.cache)
    if not (classes or training.backgrounds or settings.ensemble or settings.cache):
        return _as_model(training, _draft(training, Classes([], []), settings), settings)

    from wordclust.lm.train.held_out import distrust, forget, set_apart

    part, held = set_apart(training, valid, seed)
    found = _find_classes(part, classes, settings, seed)
    if held is None:  # there is too little text to hold any out, so the weights are equal
        return _as_model(training, _draft(training, found, settings), settings)
    forgetful = forget(found.given, classes, part.text, held, part.corpus is not training.corpus, settings.spelling)
    batches = _with_listed_members(held, classes, training.corpus.vocabulary)
    draft, _ = _fitted(part, Classes(forgetful, found.found), batches, settings, seed, check=False)
    stood_in = [ours.name for ours, real in zip(forgetful, found.given, strict=True) if ours is not real]
    if stood_in and draft.mixture.weights is not None and not settings.class_only:
        draft.mixture.weights = distrust(draft.mixture.weights, stood_in, training.text.counts)
    if part is not training:
        found = _find_classes(training, classes, settings, seed, found.found)
    if part is not training or stood_in:
        # What was learned by gradient descent is kept, and the rest is counted again.
        weights, symbols = draft.mixture.weights, draft.mixture.symbols
        learned = [record for record in draft.mixture.parts if isinstance(record, ExponentialRecord)]
        del draft, part
        draft = _draft(training, found, settings)
        draft.mixture.weights = weights
        for record in learned:
            from wordclust.lm.mixture.components.exponential.training import carry_over

            draft.mixture.parts.append(carry_over(record, symbols, draft.mixture.symbols))
    return _as_model(training, draft, settings)


def check_held_out(batches: Iterable[Batch], vocabulary: Vocabulary, name: str) -> None:
    """Refuse a held-out text that has no known word, before any work is spent on it."""
    counts = np.zeros(len(vocabulary.outcomes), np.int64)
    for batch in batches:
        counts += np.bincount(vocabulary.encode(batch.words)[batch.ids], minlength=len(counts))
    require_known_words(counts, vocabulary, name)


class _Draft(NamedTuple):
    """A model but for its weights."""

    mixture: MixtureRecord
    guesses: list[GuessRecord]


def _draft(training: Training, classes: Classes, settings: TrainSettings) -> _Draft:
    mixture = assemble(training, classes, settings)
    if not (settings.spelling and settings.order > 1 and any(classes)):
        return _Draft(mixture, [])
    from wordclust.lm.train.guessing import fit_guesses

    return _Draft(mixture, fit_guesses(classes, mixture.symbols, training.vocabulary.outcomes))


def _fitted(
    training: Training, classes: Classes, batches: Iterable[Batch], settings: TrainSettings, seed: int, check: bool
) -> tuple[_Draft, float]:
    """A draft with all that needs held-out text, and the perplexity that `fit_weights` expects of it."""
    draft = _draft(training, classes, settings)
    mixture, held_out = draft.mixture, _held_out(training, draft, batches)
    if settings.ensemble and settings.effort == "best":
        from wordclust.lm.mixture.components.exponential.training import train_exponential
        from wordclust.lm.train.ensemble import sizes

        views: dict[int, int] = {}
        for view, size in enumerate(sizes(settings, training.large), 1 + len(classes.given)):
            views.setdefault(size.classes, view)
        text, valid = training.everything, held_out.text[1:]
        mixture.parts.append(
            train_exponential(text.chunks(), valid, mixture.symbols, views, text.counts, settings.order, seed)
        )
    mixture.weights, perplexity = fit_weights(mixture, held_out, seed, check)
    return draft, perplexity


def _find_classes(
    training: Training, classes: Sequence["Clustering"], settings: TrainSettings, seed: int,
    start: list[ClassSet] | None = None,
) -> Classes:  # fmt: skip
    from wordclust.lm.train.class_maps import given_classes

    words = training.vocabulary.outcomes
    given = [
        given_classes(f"given classes {number}", clustering, words, training.counts, settings.soft)
        for number, clustering in enumerate(classes, 1)
    ]
    if not settings.ensemble:
        return Classes(given, [])
    from wordclust.lm.train.ensemble import find_classes

    return Classes(given, find_classes(training.everything.bigrams, words, settings, training.large, seed, start))


def _with_listed_members(held: Corpus, classes: Sequence["Clustering"], vocabulary: Vocabulary) -> Iterator[Batch]:
    """The held-out text, and a copy for each hand-written class file in which its members occur as often as it says.

    The text alone has none of the members that training lacks, and would give the classes next to no weight.
    """
    from wordclust.lm.train.class_maps import is_hand_written
    from wordclust.lm.train.phrases import expand

    yield from held.batches()
    for clustering in classes:
        if clustering.expansions and is_hand_written(clustering, vocabulary):
            yield from expand(held, clustering.expansions, use_all=False).batches()


def _held_out(training: Training, draft: _Draft, batches: Iterable[Batch]) -> HeldOut:
    """A word that only the held-out part of the text has is unknown, as it would be in any other text."""
    vocabulary, symbols = training.vocabulary, draft.mixture.symbols
    known = (training.counts > 0) | training.listed
    known[len(vocabulary.words) :] = False
    pieces = [symbols[[BOUNDARY]]]
    for batch in batches:
        ids = vocabulary.encode(batch.words)
        rows = symbols[np.where(known[ids], ids, vocabulary.unknown)]
        guess_classes(draft.guesses, batch.words, rows, vocabulary.unknown)
        pieces.append(rows[batch.ids])
    text = np.concatenate(pieces)
    ids = text[1:, 0].copy()
    return HeldOut(text, ids, known[ids])


def _as_model(training: Training, draft: _Draft, settings: TrainSettings) -> Model:
    mixture, guesses = draft
    vocabulary, has_classes = training.vocabulary, mixture.symbols.shape[1] > 1
    kind = "class-smoothed" if has_classes else "word"
    if settings.ensemble or settings.class_only:
        kind = "ensemble" if settings.ensemble else "class-only"
    if training.backgrounds and not settings.class_only:
        kind = f"adapted {kind}"
    text_settings = vars(training.corpus.settings)
    words = (vocabulary.words, vocabulary.counts, vocabulary.pooled)
    return Model(
        ModelRecord(*words, text_settings, vars(settings), kind, mixture, guesses, _unknown_share(vocabulary, mixture))
    )


def _unknown_share(vocabulary: Vocabulary, mixture: MixtureRecord) -> float:
    """How much of `<unk>`'s probability one word outside the vocabulary gets, so that junk loses to real text."""
    if vocabulary.unknown < len(vocabulary.words):
        # One of the words that a trained <unk> stands for is worth less than one of its tokens. But if the text itself
        # had that <unk>, a plain model scores exactly as KenLM does.
        as_kenlm = not vocabulary.pooled and mixture.weights is None
        return 1.0 if as_kenlm else 1 / (int(vocabulary.counts[vocabulary.unknown]) + 1)
    if mixture.symbols.shape[1] > 1:
        # Its class may suit the next words better than a real rare word's does. About as many words are unseen as
        # were seen once.
        return 1 / (int(np.count_nonzero(vocabulary.counts == 1)) + 1)
    return 1.0
