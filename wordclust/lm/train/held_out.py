"""Setting apart the text that a mixture's weights are fitted on. A part that had seen it would get all the weight."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, diags_array

from wordclust.classes.clustering import Clustering
from wordclust.classes.leakage import saw_held_out
from wordclust.lm.backoff.ngrams import TrainingText
from wordclust.lm.model import Model
from wordclust.lm.schema import WeightsRecord
from wordclust.lm.train.backgrounds import has_seen
from wordclust.lm.train.class_maps import ClassSet, is_hand_written
from wordclust.lm.train.components import Training
from wordclust.methods.exchange import resettle
from wordclust.methods.rare import place_by_spelling
from wordclust.runtime.errors import Flag, InputError, notices
from wordclust.text.corpus import Corpus
from wordclust.text.held_out.copies import unsorted, without_copies, without_leak
from wordclust.text.held_out.split import hold_out

_ENOUGH_FOR_WEIGHTS = 20_000  # tokens; more lower the perplexity by under 0.3%
_RARE = 20  # a word of this count or more owes little to the held-out text
_HALF_TRUST = 0.3  # the share of rare tokens at which classes keep half their weight
_MOST_CLASSES = 4000  # more come from a text so large that it hardly matters, and would be costly


def once(corpus: Corpus) -> Corpus:
    """Without its copies, which would leave few n-grams seen once, and so too little for those never seen."""
    kept = without_copies(corpus)
    if kept.tokens < corpus.tokens:
        share = 100 * (1 - kept.tokens / corpus.tokens)
        notices.info("%.0f%% of %s is copies of its other passages, which count once", share, corpus.name)
    return kept


def set_apart(training: Training, valid: Corpus | None, seed: int) -> tuple[Training, Corpus | None]:
    """The text to fit the weights on, and what to train on meanwhile: `training` itself, if it has none of that."""
    corpus = training.corpus
    kept, held = corpus, None
    if valid is not None:
        kept, overlap = without_leak(corpus, valid)
        if 2 * kept.tokens >= corpus.tokens or kept is corpus:
            held = unsorted(valid)
        if kept is not corpus:
            outcome = "those passages are held out" if held else "a part of that is held out instead"
            notices.warning("%.0f%% of %s is also in the training text, so %s", 100 * overlap, valid.name, outcome)
    if held is None:
        try:  # the held-out part is counted later, so it can be large
            kept, held = hold_out(corpus, 1, seed, least=min(corpus.tokens / 5, _ENOUGH_FOR_WEIGHTS))
        except InputError:
            notices.warning("%s is too short to fit weights on, so they are equal: give %s", corpus.name, Flag("valid"))
            return training, None
    backgrounds = [_without_held_out(source, kept, held) for source in training.backgrounds]
    if kept is corpus and backgrounds == list(training.backgrounds):
        return training, held
    return replace(training, corpus=kept, backgrounds=backgrounds), held


def _without_held_out(background: Corpus | Model, kept: Corpus, held: Corpus) -> Corpus | Model:
    if isinstance(background, Model):
        if has_seen(background, kept, held):
            raise InputError(
                f"a background model was trained on {held.name} too, so its weight would be far too high: give ",
                Flag("valid"),
                " text that it has not seen, or give its own text as the background",
            )
        return background
    rest = without_leak(background, held).training
    if not rest.tokens:
        raise InputError(f"the background {background.name} is the validation text: give other text")
    return rest


def forget(
    sets: list[ClassSet], given: Sequence[Clustering], kept: TrainingText, held: Corpus, split: bool, spelling: bool
) -> list[ClassSet]:
    """`sets`, made from `given`, as if they had been found on the text `kept`. If none saw `held`, the same list.

    `split` says that `held` was a part of the same text.
    """
    if not given:
        return sets
    corpus = kept.corpora[0]
    saw = [_is_from(classes, corpus) for classes in given] if split else saw_held_out(given, corpus, held)
    if not any(saw):
        return sets
    held_text = replace(kept, corpora=[held])
    return [_resettled(ours, kept, held_text, spelling) if seen else ours for ours, seen in zip(sets, saw, strict=True)]


def distrust(weights: WeightsRecord, names: list[str], counts: np.ndarray) -> WeightsRecord:
    """Move weight from the columns of the sets of classes with these `names` to the word n-gram.

    Forgetting mends only the rare words' places. The true classes fit the whole text's chance patterns, and the more
    of its tokens are of rare words, the more there are of those. Near the best weights, a small shift costs little.
    """
    rare_share = counts[counts < _RARE].sum() / counts.sum()
    trust = 1 / (1 + (rare_share / _HALF_TRUST) ** 4)
    theirs = np.array([any(name in column for name in names) for column in weights.columns])
    fixed = np.where(theirs, trust * weights.fixed, weights.fixed)
    fixed[0] += weights.fixed.sum() - fixed.sum()
    return WeightsRecord(weights.columns, fixed, weights.network)


def _is_from(classes: Clustering, corpus: Corpus) -> bool:
    """Whether most of the classes' words are this text's. A few classes listed by hand are from no text."""
    shared = np.count_nonzero(classes.positions(corpus.spool.words) >= 0)
    return bool(2 * shared >= len(classes)) and not is_hand_written(classes, corpus.vocabulary)


def _resettled(classes: ClassSet, kept: TrainingText, held: TrainingText, spelling: bool) -> ClassSet:
    seen = np.flatnonzero(kept.counts)
    words, labels = seen[1:], classes.labels.copy()
    used, before = np.unique(labels[words], return_inverse=True)
    if len(used) > _MOST_CLASSES:
        return classes
    bigrams, counts = kept.bigrams[seen][:, seen], kept.counts[words]
    rare = np.flatnonzero(counts < _RARE)
    after = resettle(bigrams, before, rare[held.counts[words[rare]] > 0], rare)
    if spelling:
        after = place_by_spelling(bigrams, [kept.vocabulary.outcomes[index] for index in words.tolist()], counts, after)
    labels[words] = used[after]
    memberships = classes.memberships
    if memberships is not None:
        moved = labels != classes.labels
        hard = csr_array((1.0 * moved, labels.clip(0), np.arange(len(labels) + 1)), memberships.shape)
        memberships = diags_array(1.0 * ~moved) @ memberships + hard
    return classes._replace(labels=labels, memberships=memberships, shares=None)
