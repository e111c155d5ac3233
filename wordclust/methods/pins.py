"""Pins: words that a user has put in named classes, and that no step may move.

A method first finds classes as it would without them. Each name then takes the class that has most of its words'
tokens, and its other words join them there. Every later step leaves those words alone.
"""

from dataclasses import replace
from itertools import compress

import numpy as np
from scipy.sparse import block_diag, csr_array

from wordclust.classes.assignment import Assignment, number_the_rest
from wordclust.classes.clustering import Clustering
from wordclust.classes.metrics import best_matches, contingency
from wordclust.counts.pairs import Counts
from wordclust.methods.limits import check_size
from wordclust.methods.partition import Partition
from wordclust.methods.settings import METHODS, ClusterSettings, default_k
from wordclust.methods.steps import refined
from wordclust.runtime.errors import Flag, InputError, notices
from wordclust.text.settings import TextSettings
from wordclust.vectors.geometry import Points, class_means, nearest


def as_spelled(pins: Assignment, words: list[str], settings: TextSettings) -> Assignment:
    """`pins` with their words cased as a text's `words` are, and a notice of those that the text lacks."""
    known, labels = set(words), dict[str, int]()
    for word, label in zip(pins.words, pins.labels.tolist(), strict=True):
        spelled = word if word in known else settings.normalize(word)
        if labels.setdefault(spelled, label) != label:
            raise InputError(f"{pins.method} pins {spelled!r:.40} to two classes, once case is folded: keep one line")
    if absent := [word for word in labels if word not in known]:
        advice = f"; check {Flag('lowercase', True)}" if any(word.title() in known for word in absent) else ""
        notices.warning(
            "the text lacks %d of the %d pinned words, such as %r%s", len(absent), len(labels), absent[0], advice
        )
    return Assignment(list(labels), np.array(list(labels.values())), pins.method, given_names=pins.names)


def pin_labels(pins: Assignment, words: list[str]) -> np.ndarray:
    """The label among `pins` of each of `words`, or -1 for a word that is free."""
    places = pins.positions(words)
    return np.where(places >= 0, pins.labels[places], -1)


def k_with_pins(words: list[str], settings: ClusterSettings, pins: Assignment) -> int:
    """How many classes to find among `words`. A name with none of them needs a class too."""
    wanted = pin_labels(pins, words)
    present = len(np.unique(wanted[wanted >= 0]))
    idle = pins.k - present
    least, most = idle + max(present, 1), pins.k + int(np.count_nonzero(wanted < 0))
    k = settings.k or min(max(default_k(len(words)), 2 * pins.k), most)
    if not least <= k <= most:
        raise InputError(f"k is {k:,}, and these pins allow {least:,} to {most:,} classes: change ", Flag("k"))
    return check_size(len(words), replace(settings, k=k - idle, cut=None))


def impose_in_text(
    partition: Partition, pins: Assignment, counts: Counts, k: int, settings: ClusterSettings
) -> Partition:
    """The k classes with the pinned words in theirs. Words that this unsettles go where they fit best."""
    from wordclust.methods.exchange import resettle

    method, wanted = METHODS[settings.method], pin_labels(pins, counts.vocabulary.words[1:])
    if (wanted < 0).all():
        return partition
    labels, lost, loose = _impose(partition.labels, wanted, counts.vocabulary.counts[1:], k)
    if not method.is_control:
        labels = resettle(counts.bigrams, labels, lost, sweeps=[loose, loose])
    partition = replace(partition.relabelled(labels, same_classes=not len(lost)), pinned=wanted >= 0)
    return refined(partition, counts, replace(settings, k=k)) if method.resumes else partition


def impose_in_space(partition: Partition, pins: Assignment, words: list[str], points: Points, k: int) -> Partition:
    """`impose_in_text` for vectors with no text. Words that the pins unsettle go to the class with the nearest mean."""
    wanted, weights = pin_labels(pins, words), np.ones(len(words))
    if (wanted < 0).all():
        return partition
    labels, lost, loose = _impose(partition.labels, wanted, weights, k)
    settled = np.setdiff1d(np.arange(len(labels)), lost)
    used, numbers = np.unique(labels[settled], return_inverse=True)
    means = class_means(points[settled], weights[settled], numbers, len(used))
    labels[loose] = used[nearest(points[loose], means)[0]]
    return partition.relabelled(labels, same_classes=not len(lost))


def _impose(labels: np.ndarray, pins: np.ndarray, weights: np.ndarray, k: int) -> tuple[np.ndarray, ...]:
    """Put the pinned words in one of the k classes for each name. `pins` is from `pin_labels`.

    Where names compete for a class, the losers take over the lightest classes that are left. Returns the new labels,
    the free words of those classes, which need a new place, and the free words of every class that has changed.
    """
    held = pins >= 0
    names = np.unique(pins[held], return_inverse=True)[1]
    homes = best_matches(contingency(names, labels[held], weights[held]))
    lightest = np.argsort(np.bincount(labels[~held], weights[~held], k), kind="stable")
    taken_over = lightest[~np.isin(lightest, homes)][: np.count_nonzero(homes < 0)]
    homes[homes < 0] = taken_over
    new = labels.copy()
    new[held] = homes[names]
    changed = np.union1d(labels[new != labels], new[new != labels])
    return new, np.flatnonzero(~held & np.isin(new, taken_over)), np.flatnonzero(~held & np.isin(new, changed))


def with_names(classes: Clustering, pins: Assignment) -> Clustering:
    """The classes under the names of their pinned words. A name whose words the text all lacks adds a class."""
    places = classes.positions(pins.words)
    absent = places < 0
    homes = np.full(pins.k, -1)  # the class of each name
    homes[pins.labels[~absent]] = classes.labels[places[~absent]]
    idle = np.count_nonzero(homes < 0)
    homes[homes < 0] = classes.k + np.arange(idle)
    chosen = dict(zip(homes.tolist(), pins.names, strict=True))
    names = number_the_rest([chosen.get(label) for label in range(classes.k + idle)])
    if idle and classes.given_tree:
        classes = replace(classes, given_tree=None, tree_is_lost=True)
    classes = with_absent_words(classes, list(compress(pins.words, absent)), homes[pins.labels[absent]])
    return replace(classes, given_names=names, pinned=tuple(pins.words))


def with_absent_words(classes: Clustering, words: list[str], labels: np.ndarray) -> Clustering:
    """Add `words` that the text lacks to the classes `labels`, with a count of 0."""
    if not words:
        return classes
    no_pairs = csr_array((len(words), len(words)), dtype=np.int64)
    return replace(
        classes,
        words=[*classes.words, *words],
        labels=np.append(classes.labels, labels).astype(np.int32),
        counts=None if classes.counts is None else np.pad(classes.counts, (0, len(words))),
        bigrams=None if classes.bigrams is None else block_diag([classes.bigrams, no_pairs], "csr"),
        class_bigrams=None,
        memberships=None,
    )
