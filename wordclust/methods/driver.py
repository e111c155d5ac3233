"""From counts and settings to a `Clustering`, by whichever method the settings name."""

from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np

from wordclust.classes.clustering import Clustering
from wordclust.classes.quality import count_class_bigrams
from wordclust.counts.pairs import Counts
from wordclust.methods.partition import Partition
from wordclust.methods.settings import METHODS, ClusterSettings, default_k
from wordclust.runtime.errors import InputError, notices
from wordclust.runtime.memory import require_memory
from wordclust.runtime.parallel import serial_blas

if TYPE_CHECKING:
    from wordclust.vectors.space import WordVectors

MOST_CLASSES = 20_000  # exchange, trees and class models all keep a table with a cell for each pair of classes


def check_size(words: int, settings: ClusterSettings) -> int:
    """The number of classes to find. Refuses, before any work, one that is impossible or cannot fit."""
    k = settings.k or default_k(words)
    if k > words:
        raise InputError(f"k is {k:,} and the text has only {words:,} word types: choose a smaller -k")
    require_memory(50 * k**2, f"k = {k:,}", "choose a smaller -k")
    if k > MOST_CLASSES:
        raise InputError(f"k is {k:,} and the limit is {MOST_CLASSES:,}: choose a smaller -k")
    if METHODS[settings.method].module == "linkage":
        from wordclust.methods.linkage import core_size

        core_size(words, k, settings)
    return k


def find_classes(counts: Counts, settings: ClusterSettings, vectors: "WordVectors | None" = None) -> Clustering:
    """Run the method. `vectors` saves building them again."""
    k = check_size(len(counts.vocabulary.words) - 1, settings)
    method = METHODS[settings.method]
    fit = import_module(f"wordclust.methods.{method.module}").fit
    if method.on_vectors:
        from wordclust.vectors.space import build_vectors, word_weights

        with serial_blas():
            points = as_points(vectors or build_vectors(counts, settings), settings)
            partition = fit(points, word_weights(counts, settings), k, settings)
    else:
        partition = fit(counts.bigrams, k, settings)
    if settings.refine and settings.method != "exchange":
        from wordclust.methods.exchange import improve

        partition = improve(counts.bigrams, np.unique(partition.labels, return_inverse=True)[1], k, settings)
    classes = _as_clustering(partition, counts, settings.method)
    if classes.k < k:
        notices.warning("%s found %d distinct classes, not %d", settings.method, classes.k, k)
    return classes


def continue_from(start: Clustering, counts: Counts, settings: ClusterSettings) -> Clustering:
    """Exchange from existing classes. New words first go where they fit best."""
    from wordclust.methods.exchange import improve

    if settings.method != "exchange":
        raise InputError(f"--init starts exchange, not {settings.method}: leave out --method")
    words = counts.vocabulary.words[1:]
    places = start.cover(words, counts.vocabulary.counts[1:])
    labels = np.full(len(words), -1)
    labels[places >= 0] = np.unique(start.labels[places[places >= 0]], return_inverse=True)[1]
    k = check_size(len(words), ClusterSettings(k=settings.k or int(labels.max()) + 1))
    return _as_clustering(improve(counts.bigrams, labels, k, settings), counts, "exchange")


def as_points(vectors: "WordVectors", settings: ClusterSettings) -> np.ndarray:
    """On the unit sphere, Euclidean distance orders pairs as cosine distance does."""
    from wordclust.vectors.geometry import unit_length

    return unit_length(vectors.matrix) if settings.distance == "cosine" else vectors.matrix


def _as_clustering(partition: Partition, counts: Counts, method: str) -> Clustering:
    """Number the classes in the order of their commonest words."""
    _, firsts, labels = np.unique(partition.labels, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    numbers = np.argsort(order)
    labels = numbers[labels].astype(np.int32)
    return Clustering(
        counts.vocabulary.words[1:],
        labels,
        method,
        counts.vocabulary.counts[1:],
        count_class_bigrams(counts.bigrams, labels),
        own_tree=partition.tree and partition.tree.renumbered(numbers),
        memberships=None if partition.memberships is None else partition.memberships[:, order],
        objective=partition.objective,
        history=partition.history,
        settings=counts.settings,
    )
