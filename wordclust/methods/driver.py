"""From counts and settings to a `Clustering`. This file only wires the stages together.

A method finds classes, any pins are imposed on them, and the steps of steps.py follow. Every method goes this way, and
so does a user's own. Pinned words travel with the classes, so no step is told of them.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from wordclust.classes.assignment import Assignment
from wordclust.classes.clustering import Clustering
from wordclust.counts.pairs import Counts
from wordclust.methods.custom import CustomMethod, method_name
from wordclust.methods.fitting import as_points, fit_method, fit_vectors
from wordclust.methods.limits import check_size
from wordclust.methods.partition import Partition
from wordclust.methods.pins import as_spelled, impose_in_space, impose_in_text, k_with_pins, with_names
from wordclust.methods.settings import UNUSED_BY_CUSTOM, ClusterSettings, default_k
from wordclust.methods.steps import as_cut, finished, with_memberships, with_steps
from wordclust.runtime.errors import Flag, InputError, notices
from wordclust.text.batch import END, START, UNKNOWN

if TYPE_CHECKING:
    from wordclust.vectors.space import WordVectors


class Found(NamedTuple):
    """A method's own labels, and the classes that the steps made of them."""

    alone: np.ndarray
    classes: Clustering


def find_classes(
    counts: Counts, settings: ClusterSettings,
    custom: CustomMethod | None = None, outside: "WordVectors | None" = None, pins: Assignment | None = None,
) -> Clustering:  # fmt: skip
    """Run the method that `settings` names, or the user's `custom` one, and then the steps.

    `outside` vectors are clustered in place of the text's own.
    """
    _, classes = _search(counts, settings, None, custom, outside, pins)
    # Memberships from the text's contexts predict held-out text better than the Gaussians' own.
    return with_memberships(classes) if settings.method == "em" and not settings.refine else classes


def find_both(
    counts: Counts, settings: ClusterSettings, vectors: "WordVectors | None",
    custom: CustomMethod | None, outside: "WordVectors | None",
) -> Found:  # fmt: skip
    """`find_classes` for a comparison, which also measures the method alone, and gives memberships to all or none.

    `vectors` are those of `counts`, and save building them again.
    """
    own, classes = _search(counts, settings, vectors, custom, outside, None)
    if not settings.steps:
        return Found(classes.labels, classes)
    if not settings.cut:
        return Found(own.in_order().labels, classes)
    uncut = over_text(own.in_order(), _to_cluster(counts, settings), classes.method)
    return Found(finished(uncut, counts, settings).labels, classes)


def _search(
    counts: Counts, settings: ClusterSettings, vectors: "WordVectors | None",
    custom: CustomMethod | None, outside: "WordVectors | None", pins: Assignment | None,
) -> tuple[Partition, Clustering]:  # fmt: skip
    """What the method found by itself, and the finished classes."""
    name = settings.method if custom is None else method_name(custom)
    clustered = _to_cluster(counts, settings)
    words = clustered.vocabulary.words[1:]
    pins = pins and as_spelled(pins, words, counts.settings)
    k = _choose_k(words, settings, pins, outside)

    own = fit_method(counts, clustered, k, settings, vectors, custom, outside)
    partition = impose_in_text(own, pins, clustered, k, settings) if pins else own
    found = len(np.unique(partition.labels))
    if found != k and not settings.refine and (custom is None or settings.k):
        notices.warning("%s found %d distinct classes, not %d", name, found, k)
    partition = with_steps(partition, clustered, replace(settings, k=k)).in_order()

    classes = replace(
        over_text(partition, clustered, name),
        memberships=partition.memberships if settings.textbook else None,
        tree_is_lost=own.tree is not None and partition.tree is None,
        steps=settings.steps,
        found_with=found_with(settings, settings.k or k, custom),
    )
    return own, finished(with_names(classes, pins) if pins else classes, counts, settings)


def adopt(given: Clustering, counts: Counts, settings: ClusterSettings) -> Found:
    """Classes from elsewhere, over the words of `counts`, as they are and after the same steps as any method's."""
    alone = given.on(counts)
    if not settings.steps:
        return Found(alone.labels, alone)
    partition = with_steps(Partition(alone.labels), counts, settings)
    if settings.refine:
        classes = over_text(partition.in_order(), counts, alone.method)
    else:  # Spelling empties no class, so each keeps its name and its place in the tree.
        classes = replace(alone, labels=partition.labels, class_bigrams=None, memberships=None, pinned=())
        classes = replace(classes, reruns=0, support=None, branch_support=None, word_support=None)
    return Found(alone.labels, replace(classes, steps=(*alone.steps, *settings.steps)))


def cluster_vectors(
    vectors: "WordVectors", settings: ClusterSettings, custom: CustomMethod | None, pins: Assignment | None
) -> Clustering:
    """The classes of outside vectors, with no text. Every word weighs the same."""
    if settings.refine:
        raise InputError(Flag("refine", True), " needs the text: give a corpus as well as ", Flag("vectors"))
    left_out = (START, END, UNKNOWN) if settings.commonest else (START, END)
    vectors = vectors.subset([word for word in vectors.words if word not in left_out][: settings.commonest])
    pins = pins and as_spelled(pins, vectors.words, vectors.settings)
    k = _choose_k(vectors.words, settings, pins, None)

    own = fit_vectors(vectors, np.ones(len(vectors)), k, settings, custom, None)
    if settings.cut and (pins or own.tree is None):
        raise InputError(Flag("cut"), " needs the text here, for a tree: give a corpus as well as ", Flag("vectors"))
    partition = impose_in_space(own, pins, vectors.words, as_points(vectors, settings), k) if pins else own
    partition = partition.in_order()

    classes = Clustering(
        list(vectors.words),
        partition.labels,
        settings.method if custom is None else method_name(custom),
        given_tree=partition.tree,
        memberships=partition.memberships,
        objective=partition.objective,
        history=partition.history,
        tree_is_lost=own.tree is not None and partition.tree is None,
        found_with=found_with(replace(settings, spelling=False), settings.k or k, custom),
    )
    return with_names(classes, pins) if pins else as_cut(classes, settings)


def _to_cluster(counts: Counts, settings: ClusterSettings) -> Counts:
    """The counts of the words that are to get a class. Any other word counts as a sentence boundary."""
    return counts.among(counts.commonest(settings.commonest), pooled=True) if settings.commonest else counts


def _choose_k(
    words: list[str], settings: ClusterSettings, pins: Assignment | None, outside: "WordVectors | None"
) -> int:
    """How many classes the method is to find."""
    if pins:
        return k_with_pins(words, settings, pins)
    if outside is not None and not settings.k:  # The method will see only the words that have a vector.
        settings = replace(settings, k=default_k(sum(word in outside for word in words)))
    return check_size(len(words), settings)


def found_with(settings: ClusterSettings, k: int, custom: CustomMethod | None = None) -> dict[str, Any]:
    """The settings that a result records."""
    unused = ("method",) if custom is None else ("method", *UNUSED_BY_CUSTOM)
    return {name: value for name, value in settings.relevant().items() if name not in unused} | {"k": k}


def over_text(partition: Partition, counts: Counts, method: str) -> Clustering:
    """The partition as classes of the text's words."""
    return Clustering(
        counts.vocabulary.words[1:],
        partition.labels.astype(np.int32),
        method,
        counts.vocabulary.counts[1:].copy(),
        given_tree=partition.tree,
        objective=partition.objective,
        history=partition.history,
        settings=counts.settings,
        bigrams=counts.bigrams,
    )
