"""The steps that may follow a method. Each is a function from classes to classes.

Those that move words work on a `Partition`, and do not know which method ran. The rest work on the `Clustering`.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wordclust.classes.clustering import Clustering
from wordclust.counts.pairs import Counts
from wordclust.methods.limits import check_cut
from wordclust.methods.partition import Partition
from wordclust.methods.settings import ClusterSettings
from wordclust.runtime.errors import Flag, InputError


def with_steps(partition: Partition, counts: Counts, settings: ClusterSettings) -> Partition:
    """`partition` after the steps that the settings ask for."""
    for name in settings.steps:
        partition = _STEPS[name](partition, counts, settings)
    return partition


def refined(partition: Partition, counts: Counts, settings: ClusterSettings) -> Partition:
    """The k classes that exchange finds from these. They are new classes, so the method's tree is dropped."""
    from wordclust.methods.exchange import improve

    used, labels = np.unique(partition.labels, return_inverse=True)
    found = improve(counts.bigrams, labels, settings.k or len(used), settings, partition.pinned)
    return replace(found, pinned=partition.pinned)


def spelled(partition: Partition, counts: Counts, settings: ClusterSettings) -> Partition:
    """The same classes, with their rare words placed by spelling too."""
    from wordclust.methods.rare import place_by_spelling

    words, frequencies = counts.vocabulary.words[1:], counts.vocabulary.counts[1:]
    labels = place_by_spelling(
        counts.bigrams, words, frequencies, partition.labels, common_follow=True, pinned=partition.pinned
    )
    return replace(partition, labels=labels, memberships=None)


_STEPS = {"refine": refined, "spelling": spelled}


def finished(classes: Clustering, counts: Counts, settings: ClusterSettings) -> Clustering:
    """The classes of a search with their tree and their words' true contexts, and cut if the settings ask for that."""
    if settings.method == "brown":  # Its tree is built last, above the classes as the steps have left them.
        from wordclust.methods.brown import merge_tree

        assert classes.class_bigrams is not None
        classes = replace(classes, given_tree=merge_tree(classes.class_bigrams))
    if settings.commonest:  # The search counted the other words as sentence boundaries, which the result must not show.
        bigrams = counts.among(counts.commonest(settings.commonest), pooled=False).bigrams
        bigrams.resize(len(classes) + 1, len(classes) + 1)  # Pinned words that the text lacks come last.
        classes = replace(classes, bigrams=bigrams, class_bigrams=None)
    return as_cut(classes, settings, apart=classes.pinned)


def as_cut(classes: Clustering, settings: ClusterSettings, apart: Sequence[str] = ()) -> Clustering:
    """The cut that the settings ask for, if any. The classes of the words `apart` never join one another in it."""
    if settings.cut is None:
        return classes
    check_cut(classes.k, settings)
    if not apart:
        return classes.cut(settings.cut)
    from wordclust.classes.linkage import profile_tree

    labels = np.unique(classes.classify(apart))
    if settings.cut < len(labels):
        raise InputError(f"the pins name {len(labels):,} classes: choose a ", Flag("cut"), " of at least as many")
    assert classes.class_bigrams is not None
    cut = replace(classes, given_tree=profile_tree(classes, classes.class_bigrams, labels)).cut(settings.cut)
    return replace(cut, given_tree=None)  # The merges that were held back have no true heights.


def with_memberships(classes: Clustering) -> Clustering:
    """The last step. Classes that still have memberships of their own keep those, and the textbook adds none."""
    if classes.memberships is not None or classes.found_with.get("textbook"):
        return classes
    return replace(classes.soft(), steps=(*classes.steps, "memberships"))
