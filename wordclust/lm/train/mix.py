"""Interpolating finished models, with no training text: P(w | h) = Σ weight_i · P_i(w | h), over all their words."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import permutations

import numpy as np
from msgspec.structs import replace

from wordclust.lm import schema
from wordclust.lm.distill.export import distill
from wordclust.lm.mixture.fit import fit_weights
from wordclust.lm.mixture.mixture import Mixture
from wordclust.lm.model import Model
from wordclust.lm.query import Contexts
from wordclust.lm.settings import MixSettings
from wordclust.lm.train.examples import find_examples
from wordclust.lm.train.vocabulary import WordList, check_held_out, encode_held_out, other_case, spelled_alike
from wordclust.runtime.errors import Flag, InputError, notices
from wordclust.text.batch import END, UNKNOWN
from wordclust.text.corpus import Corpus
from wordclust.text.vocabulary import Vocabulary, as_read

_MOST_FOR_NEW_WORDS = 0.05  # of the probability; about what unknown words take of new text
_WORDS_FOR_CASE = 10_000  # So many of a model's likeliest words tell which letter case it is in.


def mix_models(
    models: Sequence[Model], weights: Sequence[float] | None, valid: Corpus | None, listed: WordList | None,
    additions: Mapping[str, list[str]], settings: MixSettings,
) -> Model:  # fmt: skip
    """Interpolate the models, add the `additions` with their examples, and keep only those and the `listed` words."""
    models, spellings = spelled_alike(models, listed)
    words = []  # those of the list that are not to be added
    if listed:
        written = {word: spellings.get(word, word) for word in listed.words}
        additions = _spelled_as_listed(additions, written, reader_of(models).text_settings.normalize)
        words = [word for word in listed.words if written[word] not in additions]
    _check_spelling(models, words)
    known = {word for model in models for word in model.vocabulary.words}
    if additions and len(models) == 1 and known.issuperset(words):  # A table that is left alone stays exact.
        _shares(weights, 1)
        record = replace(models[0].record, spellings=spellings)
    else:
        record = replace(_interpolate(models, weights, valid, words), spellings=spellings)
    kept = {END, UNKNOWN, *words}
    if additions:
        from wordclust.lm.train.new_words import with_words

        model = Model(distill(record, dataclasses.replace(settings, ngrams=None)))
        added, new_spellings = find_examples(additions, model)
        record = replace(with_words(model, added, settings), spellings=spellings | new_spellings)
        kept.update(added, additions, map(model.text_settings.normalize, additions))
    keep = None
    if listed:
        record.unknown_spelling = listed.unknown_spelling or record.unknown_spelling
        keep = np.array([word in kept for word in Vocabulary(record.words, record.counts).outcomes])
        notices.info("the vocabulary adds %d words, and drops %d", len(set(words) - known), np.count_nonzero(~keep))
    if settings.ngrams is not None or (keep is not None and not keep.all()):
        record = distill(record, settings, keep)
    return Model(record)


def _spelled_as_listed(
    additions: Mapping[str, list[str]], written: Mapping[str, str], normalize: Callable[[str], str]
) -> dict[str, list[str]]:
    """The additions, where one that is read as a word of the vocabulary is spelled as that word is `written`."""
    exact = set(written.values())
    words, _ = as_read(list(additions), lambda word: word if word in exact else written.get(normalize(word), word))
    return dict(zip(words, additions.values(), strict=True))


def _interpolate(
    models: Sequence[Model], weights: Sequence[float] | None, valid: Corpus | None, listed: Sequence[str]
) -> schema.ModelRecord:
    """Mix the models with the `weights` given, or those that suit `valid` best, or else equal ones.

    Each `listed` word that no model has is as likely as the average word, in any context.
    """
    known = _union(models, ())
    if valid is not None:
        weights = _fitted_weights(models, known, valid)
    shares = _shares(weights, len(models))
    vocabulary = _union(models, listed)
    is_new = np.array([word not in known.ids and word != UNKNOWN for word in vocabulary.outcomes])
    record = _side_by_side(models, vocabulary, is_new)
    if is_new.any():
        for_new = min(is_new.sum() / len(is_new), _MOST_FOR_NEW_WORDS)
        if for_new == _MOST_FOR_NEW_WORDS:
            notices.warning(
                "%d new words share %.0f%% of the probability, so each is unlikely; give those that matter as %s",
                *(is_new.sum(), 100 * for_new, Flag("add_words")),
            )
        shares = np.append(for_new, (1 - for_new) * shares)
    record.mixture.weights = schema.WeightsRecord([column.name for column in Mixture(record.mixture).columns], shares)
    return record


def reader_of(models: Sequence[Model]) -> Model:
    """The model whose way of reading text the mixture takes.

    An ARPA file does not say how its text was read. A back-off n-gram from `mix` has that kind too, but may say.
    """
    ours = [model for model in models if model.record.kind != "ARPA" or model.text_settings.signature != "whitespace"]
    if len({model.text_settings.signature for model in ours}) > 1:
        raise InputError("these models tokenize or case their text differently: train them the same way")
    return (ours or models)[0]


def _check_spelling(models: Sequence[Model], listed: Sequence[str]) -> None:
    """Refuse models in two cases, and a list of words that is in another case or has none of theirs."""
    if len(models) == 1 and not listed:
        return
    unigrams, wanted = list(map(_likeliest_words, models)), set(listed)
    for first, second in permutations(range(len(models)), 2):
        if case := other_case(unigrams[first], models[second].vocabulary.ids):
            cause = f"model {second + 1} is in {case} case, and model {first + 1} is not"
            raise InputError(f"{cause}: give models in one case")
    for number, own in enumerate(unigrams if listed else (), 1):
        if case := other_case(own, wanted):
            cause = f"the vocabulary is in {case} case, and model {number} is not"
            raise InputError(
                f"{cause}: give one in the model's case, or train the model with ", Flag(f"{case}case", True)
            )
    if listed and all(wanted.isdisjoint(model.vocabulary.words) for model in models):
        raise InputError("no model has a word of the vocabulary: give one in the models' case, language and tokens")


def _likeliest_words(model: Model) -> dict[str, float]:
    """The likeliest words with their unigram probabilities, but for those that have no case, such as a comma."""
    words, ids = model.words, np.arange(len(model.words), dtype=np.int32)[None]
    probabilities = model.mixture.score(Contexts.of(ids[:, :0], model.mixture.symbols), ids)[0]
    likeliest = {words[i]: float(probabilities[i]) for i in np.argsort(-probabilities)[:_WORDS_FOR_CASE].tolist()}
    return {word: p for word, p in likeliest.items() if word.lower() != word.upper() and word not in (END, UNKNOWN)}


def _shares(weights: Sequence[float] | None, models: int) -> np.ndarray:
    """The weights scaled to add up to 1. Refuse any but a positive one for each model."""
    refusal = InputError(Flag("weights"), f" must be {models} numbers above 0, one for each model")
    try:
        shares = np.ones(models) if weights is None else np.array(weights, float)
    except (TypeError, ValueError):
        raise refusal from None
    if shares.shape != (models,) or not (np.isfinite(shares) & (shares > 0)).all():
        raise refusal
    return np.asarray(shares / shares.sum())


def _fitted_weights(models: Sequence[Model], vocabulary: Vocabulary, valid: Corpus) -> list[float]:
    check_held_out(valid.batches(), vocabulary, valid.name)
    nothing_new = np.zeros(len(vocabulary.outcomes), bool)
    record = _side_by_side(models, vocabulary, nothing_new)
    held_out = encode_held_out(record, vocabulary, ~nothing_new, valid.batches())
    weights, _ = fit_weights(record.mixture, held_out, seed=0, check=False)
    notices.info("the weights that suit %s are %s", valid.name, ",".join(f"{share:.3g}" for share in weights.fixed))
    return list(weights.fixed)


def _union(models: Sequence[Model], listed: Sequence[str]) -> Vocabulary:
    counts = Counter({END: 0})
    for model in models:
        counts.update(dict(zip(model.vocabulary.words, model.vocabulary.counts.tolist(), strict=True)))
    counts.update(dict.fromkeys(listed, 0))
    return Vocabulary(list(counts), np.array(list(counts.values())), sum(model.vocabulary.pooled for model in models))


def _side_by_side(models: Sequence[Model], vocabulary: Vocabulary, is_new: np.ndarray) -> schema.ModelRecord:
    """A mixture with equal weights. Its first table is a unigram of the new words, which has no column without any."""
    unigrams = is_new / is_new.sum() if is_new.any() else np.full(len(is_new), 1 / len(is_new))
    table = schema.NgramRecord("new words", schema.BackoffTable(unigrams, [], True), [])
    parts: list[schema.PartRecord] = [schema.NgramsRecord([table], class_only=not is_new.any())]
    for number, model in enumerate(models, 1):
        ids, mixture = model.vocabulary.encode(vocabulary.outcomes), model.mixture.without_cache().record
        parts.append(schema.BackgroundRecord(f"model {number}", mixture, ids, vocabulary.unknown, peer=True))
    return schema.ModelRecord(
        vocabulary.words,
        vocabulary.counts,
        vocabulary.pooled,
        reader_of(models).record.text_settings,
        {"order": max(model.settings.order for model in models)},
        "interpolated",
        schema.MixtureRecord(np.arange(len(is_new), dtype=np.int32)[:, None], parts),
        unknown_share=min(model.record.unknown_share for model in models),
        unknown_spelling=models[0].record.unknown_spelling,
    )
