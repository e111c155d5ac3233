"""From counts and settings to a `Clustering`, by whichever method the settings name."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np

from wordclust.classes.clustering import Clustering
from wordclust.classes.metrics import count_class_bigrams
from wordclust.counts.pairs import Counts
from wordclust.methods.custom import CustomMethod, method_name, run_custom
from wordclust.methods.partition import Partition
from wordclust.methods.settings import METHODS, ClusterSettings, default_k
from wordclust.runtime.errors import InputError, notices
from wordclust.runtime.memory import require_memory
from wordclust.runtime.parallel import serial_blas
from wordclust.text.batch import END, START

if TYPE_CHECKING:
    from wordclust.vectors.geometry import Points
    from wordclust.vectors.space import WordVectors

MOST_CLASSES = 20_000  # exchange, trees and class models all keep a table with a cell for each pair of classes


def check_size(words: int, settings: ClusterSettings) -> int:
    """The number of classes to find. Refuses, before any work, one that is impossible or cannot fit."""
    k = settings.k or default_k(words)
    if k > words:
        raise InputError(f"k is {k:,} and there are only {words:,} word types: choose a smaller -k")
    require_memory(50 * k**2, f"k = {k:,}", "choose a smaller -k")
    if k > MOST_CLASSES:
        raise InputError(f"k is {k:,} and the limit is {MOST_CLASSES:,}: choose a smaller -k")
    if METHODS[settings.method].module == "linkage":
        from wordclust.methods.linkage import core_size

        core_size(words, k, settings)
    return k


def find_classes(
    counts: Counts, settings: ClusterSettings, vectors: "WordVectors | None" = None,
    custom: CustomMethod | None = None, outside: "WordVectors | None" = None,
) -> Clustering:  # fmt: skip
    """Run the method that `settings` names, or the user's `custom` one.

    `vectors` are those of `counts`, and save building them again. `outside` vectors are clustered in their place.
    """
    k = check_size(len(counts.vocabulary.words) - 1, settings)
    name = settings.method if custom is None else method_name(custom)
    if outside is not None:
        partition = _fit_outside(counts, outside, settings, custom)
    elif custom is not None or METHODS[name].on_vectors:
        from wordclust.vectors.space import build_vectors, word_weights

        vectors = vectors or build_vectors(counts, settings)
        partition = _fit_vectors(vectors, word_weights(counts, settings), k, settings, custom, counts)
    else:
        partition = _fit_of(name)(counts.bigrams, k, settings)

    exchanged = custom is None and name == "exchange"
    if settings.refine and not exchanged:
        from wordclust.methods.exchange import improve

        partition = improve(counts.bigrams, np.unique(partition.labels, return_inverse=True)[1], k, settings)
        exchanged = True
    if "spelling" in settings.relevant():
        partition = with_spelling(partition, counts, settings, exchanged)
    classes = as_clustering(partition, counts, name)
    if classes.k != k and (custom is None or settings.k):
        notices.warning("%s found %d distinct classes, not %d", name, classes.k, k)
    # Memberships from the text's contexts predict held-out text better than the Gaussians' own.
    return classes.soft() if name == "em" and custom is None and not exchanged else classes


def cluster_vectors(
    vectors: "WordVectors", settings: ClusterSettings, custom: CustomMethod | None = None
) -> Clustering:
    """The classes of outside vectors, with no text. Every word weighs the same."""
    if settings.refine:
        raise InputError("--refine needs the text: give a corpus as well as --vectors")
    vectors = vectors.subset([word for word in vectors.words if word not in (START, END)])
    partition = _fit_vectors(vectors, np.ones(len(vectors)), check_size(len(vectors), settings), settings, custom, None)
    partition, name = partition.in_order(), settings.method if custom is None else method_name(custom)
    return Clustering(
        vectors.words,
        partition.labels,
        name,
        given_tree=partition.tree,
        memberships=partition.memberships,
        objective=partition.objective,
        history=partition.history,
    )


def with_spelling(partition: Partition, counts: Counts, settings: ClusterSettings, exchanged: bool) -> Partition:
    """`partition` with its rare words placed by spelling too, if the settings ask for that."""
    if not settings.spelling:
        return partition
    from wordclust.methods.rare import place_by_spelling

    words, frequencies = counts.vocabulary.words[1:], counts.vocabulary.counts[1:]
    labels = place_by_spelling(counts.bigrams, words, frequencies, partition.labels, exchange_common=exchanged)
    return replace(partition, labels=labels)


def as_points(vectors: "WordVectors", settings: ClusterSettings) -> "Points":
    """On the unit sphere, Euclidean distance orders pairs as cosine distance does."""
    from wordclust.vectors.geometry import unit_length

    return unit_length(vectors.matrix) if settings.distance == "cosine" else vectors.matrix


def as_clustering(partition: Partition, counts: Counts, method: str) -> Clustering:
    """The classes of the words of `counts`, numbered in the order of their commonest words."""
    partition = replace(partition, memberships=None).in_order()
    return Clustering(
        counts.vocabulary.words[1:],
        partition.labels,
        method,
        counts.vocabulary.counts[1:],
        count_class_bigrams(counts.bigrams, partition.labels),
        given_tree=partition.tree,
        objective=partition.objective,
        history=partition.history,
        settings=counts.settings,
        bigrams=counts.bigrams,
    )


def _fit_of(method: str) -> Callable[..., Partition]:
    fit: Callable[..., Partition] = import_module(f"wordclust.methods.{METHODS[method].module}").fit
    return fit


def _fit_vectors(
    vectors: "WordVectors", weights: np.ndarray, k: int, settings: ClusterSettings,
    custom: CustomMethod | None, counts: Counts | None,
) -> Partition:  # fmt: skip
    if custom is None and not METHODS[settings.method].on_vectors:
        raise InputError(f"{settings.method} makes no use of --vectors: choose --method kmeans, em or ward")
    with serial_blas():
        points = as_points(vectors, settings)
        if custom is not None:
            return run_custom(custom, points, k, vectors.words, weights, settings.seed, counts)
        return _fit_of(settings.method)(points, weights, k, settings)


def _fit_outside(
    counts: Counts, vectors: "WordVectors", settings: ClusterSettings, custom: CustomMethod | None
) -> Partition:
    """Cluster the text's words by outside vectors. A word that has none goes where its contexts fit best."""
    from wordclust.methods.exchange import resettle
    from wordclust.vectors.space import word_weights

    words, frequencies = counts.vocabulary.words[1:], counts.vocabulary.counts[1:]
    found = np.fromiter(map(vectors.__contains__, words), bool, len(words))
    k = settings.k or default_k(int(found.sum()))
    if found.sum() < max(k, 2):
        cause = f"only {found.sum():,} of the text's words have vectors, too few for {k:,} classes"
        raise InputError(f"{cause}: check --lowercase, or choose a smaller -k")
    subset = vectors.subset([word for word, listed in zip(words, found.tolist(), strict=True) if listed])
    partition = _fit_vectors(subset, word_weights(counts, settings)[found], k, settings, custom, counts).in_order()
    if found.all():
        return partition
    shares = (found.sum(), len(words), 100 * frequencies[found].sum() / frequencies.sum())
    notices.warning("the vectors cover %d of the text's %d word types, %.1f%% of its tokens", *shares)
    labels = np.zeros(len(words), np.int32)
    labels[found] = partition.labels
    return replace(partition, labels=resettle(counts.bigrams, labels, np.flatnonzero(~found), np.arange(0)))
