"""Interpolating finished models, with no training text: P(w | h) = Σ weight_i · P_i(w | h), over all their words."""

from collections.abc import Sequence

import numpy as np

from wordclust.lm import schema
from wordclust.lm.mixture.fit import fit_weights
from wordclust.lm.mixture.mixture import Mixture
from wordclust.lm.model import Model
from wordclust.lm.train.backgrounds import has_seen
from wordclust.lm.train.pipeline import check_held_out, encode_held_out
from wordclust.runtime.errors import Flag, InputError, notices
from wordclust.text.batch import END, UNKNOWN
from wordclust.text.corpus import Corpus
from wordclust.text.vocabulary import Vocabulary

_MOST_FOR_NEW_WORDS = 0.05  # of the probability; about what unknown words take of new text


def interpolate(
    models: Sequence[Model], weights: Sequence[float] | None, valid: Corpus | None, listed: Sequence[str] = ()
) -> schema.ModelRecord:
    """With the `weights` given, or those that suit `valid` best, or else equal ones.

    Each `listed` word that no model has is as likely as the average word, in any context.
    """
    known = _union(models, ())
    if listed and known.ids.keys().isdisjoint(listed):
        raise InputError("no model has a word of the vocabulary: give one in the models' case, language and tokens")
    if valid is not None:
        weights = _fitted_weights(models, known, valid)
    shares = _checked(weights, len(models))
    vocabulary = _union(models, listed)
    is_new = np.array([word not in known.ids and word != UNKNOWN for word in vocabulary.outcomes])
    record = _side_by_side(models, vocabulary, is_new)
    if is_new.any():
        for_new = min(is_new.sum() / len(is_new), _MOST_FOR_NEW_WORDS)
        shares = np.append(for_new, (1 - for_new) * shares)
    record.mixture.weights = schema.WeightsRecord([column.name for column in Mixture(record.mixture).columns], shares)
    return record


def reader_of(models: Sequence[Model]) -> Model:
    """The model whose way of reading text the mixture takes. An ARPA file does not say how its text was read."""
    ours = [model for model in models if model.record.kind != "ARPA"]
    if len({model.text_settings.signature for model in ours}) > 1:
        raise InputError("these models tokenize or case their text differently: train them the same way")
    return (ours or models)[0]


def _checked(weights: Sequence[float] | None, models: int) -> np.ndarray:
    shares = np.ones(models) if weights is None else np.array(weights, float)
    if shares.shape != (models,) or not (np.isfinite(shares) & (shares > 0)).all():
        raise InputError(Flag("weights"), f" must be {models} numbers above 0, one for each model")
    return np.asarray(shares / shares.sum())


def _fitted_weights(models: Sequence[Model], vocabulary: Vocabulary, valid: Corpus) -> list[float]:
    check_held_out(valid.batches(), vocabulary, valid.name)
    for number, model in enumerate(models, 1):
        if len(models) > 1 and has_seen(model, valid):
            notices.warning("model %d seems to have been trained on %s, so its weight is too high", number, valid.name)
    nothing_new = np.zeros(len(vocabulary.outcomes), bool)
    record = _side_by_side(models, vocabulary, nothing_new)
    weights, _ = fit_weights(
        record.mixture, encode_held_out(record, vocabulary, ~nothing_new, valid.batches()), 0, False
    )
    notices.info("the weights that suit %s are %s", valid.name, ",".join(f"{share:.3g}" for share in weights.fixed))
    return list(weights.fixed)


def _union(models: Sequence[Model], listed: Sequence[str]) -> Vocabulary:
    counts = {END: 0}
    for model in models:
        for word, count in zip(model.vocabulary.words, model.vocabulary.counts.tolist(), strict=True):
            counts[word] = counts.get(word, 0) + count
    counts |= {word: 0 for word in listed if word not in counts}
    return Vocabulary(list(counts), np.array(list(counts.values())), sum(model.vocabulary.pooled for model in models))


def _side_by_side(models: Sequence[Model], vocabulary: Vocabulary, is_new: np.ndarray) -> schema.ModelRecord:
    """A mixture with equal weights. Its first table is a unigram of the new words, if there are any."""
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
