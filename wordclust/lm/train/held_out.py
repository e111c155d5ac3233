"""The text that a mixture's weights are fitted on. A component that had seen it would get all the weight.

So the training text, the backgrounds and the user's classes each give way to a stand-in that has not seen it, for as
long as the weights are fitted. docs/held-out.md has the rules.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array

from wordclust.classes.clustering import Clustering
from wordclust.classes.leakage import lists_held_out_words
from wordclust.lm.backoff.ngrams import TrainingText
from wordclust.lm.mixture.mixture import Mixture
from wordclust.lm.model import Model
from wordclust.lm.schema import ModelRecord, WeightsRecord
from wordclust.lm.train.class_maps import MOST_LEARNED_CLASSES, ClassMap
from wordclust.lm.train.members import expand, is_hand_written
from wordclust.lm.train.training import Training
from wordclust.methods.exchange import resettle
from wordclust.methods.rare import place_by_spelling
from wordclust.runtime.errors import Flag, InputError, notices
from wordclust.text.batch import Batch
from wordclust.text.copies import (
    recurring_share,
    repeats_copies,
    subtract,
    unsorted,
    without_copies,
    without_leak,
    without_lines_of,
)
from wordclust.text.corpus import Corpus
from wordclust.text.held_out import hold_out, hold_out_both_kinds
from wordclust.text.vocabulary import Vocabulary

_ENOUGH_FOR_WEIGHTS = 20_000  # tokens
_RARE = 20  # a commoner word's class owes little to its few held-out contexts
_FEWEST_TOKENS = 4000  # from which any classes can be found; k classes need k² / 3 more


class Parts(NamedTuple):
    training: Training  # what is counted while the weights are fitted; the given one if nothing had to be taken out
    held_out: Corpus | None  # None if there is too little text
    is_new: np.ndarray | None = None  # for each held-out line, if there are both new lines and lines as they come


def once(corpus: Corpus, valid: Corpus | None = None) -> Corpus:
    """The corpus without its copies. They stay if `valid` repeats them too, as when a script is read many times."""
    kept = without_copies(corpus)
    if kept is corpus or (valid is not None and repeats_copies(corpus, valid)):
        return corpus
    share = 100 * (1 - kept.tokens / corpus.tokens)
    notices.info("%.0f%% of %s is copies of its other passages, which count once", share, corpus.name)
    return kept


def set_apart(training: Training, valid: Corpus | None, seed: int) -> Parts:
    """Hold out `valid`, unless that would take half of the training text with it; or else a part of that text."""
    corpus = training.corpus
    kept, held, is_new = corpus, None, None
    if valid is not None:
        kept = without_leak(corpus, valid)
        if 2 * kept.tokens >= corpus.tokens:
            held = unsorted(valid)
        if kept is not corpus:
            outcome = "those passages are held out" if held else "a part of that is held out instead"
            overlap = 100 * recurring_share(corpus, valid)
            notices.warning("%.0f%% of %s is also in the training text, so %s", overlap, valid.name, outcome)
    if held is None:
        least = min(corpus.tokens / 5, _ENOUGH_FOR_WEIGHTS)  # this part is counted later, so it can be large
        try:
            if training.repeats[0]:
                kept, held, is_new = hold_out_both_kinds(corpus, seed, least)
            else:
                kept, held = hold_out(corpus, 1, seed, least)
        except InputError:
            notices.warning("%s is too short to fit weights on, so they are equal: give %s", corpus.name, Flag("valid"))
            return Parts(training, None)
    new_lines = None if is_new is None else without_lines_of(held, kept)
    backgrounds = [_background_without(source, held, new_lines) for source in training.backgrounds]
    if kept is corpus and backgrounds == list(training.backgrounds):
        return Parts(training, held)
    return Parts(replace(training, corpus=kept, backgrounds=backgrounds, whole=training), held, is_new)


def _background_without(background: Corpus | Model, held: Corpus, new_lines: Corpus | None) -> Corpus | Model:
    """Take out what leaked. Among many repeats a leak cannot be seen, so there `held` and its `new_lines` always go."""
    if isinstance(background, Model):
        return background
    if new_lines is None:
        rest = without_leak(background, held)
    else:
        rest = subtract(without_lines_of(background, new_lines), held)
    if not rest.tokens:
        raise InputError(f"the background {background.name} is the validation text: give other text")
    return rest


def with_listed_members(held: Corpus, classes: Sequence[Clustering], vocabulary: Vocabulary) -> Iterator[Batch]:
    """The held-out text, and a copy for each hand-written class file in which its members occur as often as it says.

    The text alone has none of the members that training lacks, and would give the classes next to no weight.
    """
    yield from held.batches()
    for clustering in classes:
        if clustering.expansions and is_hand_written(clustering, vocabulary):
            yield from expand(held, clustering.expansions, use_all=False).batches()


def without_held_out_contexts(
    maps: list[ClassMap], classes: Sequence[Clustering], part: Training, held: Corpus, split: bool, spelling: bool
) -> list[ClassMap]:
    """The `maps` of some `classes`, as if those had been found on `part`. One that never saw `held` stays itself.

    Classes put a rare word where its few contexts fit, the held-out ones too. On a small text, weights fitted on those
    make the model up to 17% worse than one without classes. `split` says that `held` was a part of the same text.
    """
    corpus, kept = part.corpus, part.distinct_text
    saw = [_is_from(each, corpus) if split else lists_held_out_words(each.words, corpus, held) for each in classes]
    held_text = replace(kept, corpora=[held])
    return [_resettled(ours, kept, held_text, spelling) if seen else ours for ours, seen in zip(maps, saw, strict=True)]


def discount_classes(record: ModelRecord, views: list[int], tokens: int) -> WeightsRecord | None:
    """The weights, with some moved to the word n-gram from the `views` whose classes were stood in for.

    A stand-in mends only the rare words. On a text that is too short for them, the user's own classes also fit its
    chance patterns, and their full weight would make the model up to 7% worse than one without them.
    """
    weights = record.mixture.weights
    if weights is None or not views or record.settings["class_only"]:
        return weights
    fixed, columns = weights.fixed.copy(), Mixture(record.mixture).columns
    for view in views:
        needed = _FEWEST_TOKENS + int(record.mixture.symbols[:, view].max()) ** 2 / 3
        fixed[[view in column.views for column in columns]] /= 1 + (needed / tokens) ** 2
    fixed[0] += weights.fixed.sum() - fixed.sum()
    return WeightsRecord(weights.columns, fixed, weights.network)


def _is_from(classes: Clustering, corpus: Corpus) -> bool:
    """Whether most of the classes' words are this text's. A few classes listed by hand are from no text."""
    shared = np.count_nonzero(classes.positions(corpus.spool.words) >= 0)
    return bool(2 * shared >= len(classes)) and not is_hand_written(classes, corpus.vocabulary)


def _resettled(classes: ClassMap, kept: TrainingText, held: TrainingText, spelling: bool) -> ClassMap:
    """The classes with their rare words placed anew, by their contexts in `kept` alone."""
    seen = np.flatnonzero(kept.counts)
    words, labels = seen[1:], classes.labels.copy()
    used, before = np.unique(labels[words], return_inverse=True)
    if len(used) > MOST_LEARNED_CLASSES:
        return classes
    bigrams, counts = kept.bigrams[seen][:, seen], kept.counts[words]
    rare = np.flatnonzero(counts < _RARE)
    # The rare words of the held-out text lose their classes. Then all rare words move: twice, or once before spelling.
    after = resettle(bigrams, before, rare[held.counts[words[rare]] > 0], [rare] if spelling else [rare, rare])
    if spelling:
        spelled = [kept.vocabulary.outcomes[index] for index in words.tolist()]
        after = place_by_spelling(bigrams, spelled, counts, after, fewer_rounds=True)
    labels[words] = used[after]
    memberships = classes.memberships
    if memberships is not None:  # a word that moved is wholly in its new class
        moved = labels != classes.labels
        hard = csr_array((1.0 * moved, labels.clip(0), np.arange(len(labels) + 1)), memberships.shape)
        memberships = diags_array(1.0 * ~moved) @ memberships + hard
    return classes._replace(labels=labels, memberships=memberships, shares=None)
