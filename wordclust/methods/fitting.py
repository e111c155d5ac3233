"""Running one method, on the input that it takes: bigrams, the text's own vectors or outside ones."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np

from wordclust.counts.pairs import Counts
from wordclust.methods.custom import CustomMethod, run_custom
from wordclust.methods.partition import Partition
from wordclust.methods.settings import METHODS, ClusterSettings
from wordclust.runtime.errors import Flag, InputError, notices
from wordclust.runtime.parallel import serial_blas
from wordclust.vectors.geometry import Points, centred_ranks, unit_length

if TYPE_CHECKING:
    from wordclust.vectors.space import WordVectors


def fit_method(
    counts: Counts, clustered: Counts, k: int, settings: ClusterSettings,
    vectors: "WordVectors | None", custom: CustomMethod | None, outside: "WordVectors | None",
) -> Partition:  # fmt: skip
    """The method's own classes of the words of `clustered`. Their vectors take contexts from all of `counts`."""
    method = METHODS[settings.method]
    if outside is not None:
        return _fit_outside(clustered, outside, k, settings, custom)
    if method.on_vectors or custom is not None:
        from wordclust.vectors.space import build_vectors, word_weights

        vectors = vectors or build_vectors(counts, settings)
        return fit_vectors(vectors, word_weights(clustered, settings), k, settings, custom, clustered)
    if settings.spelling and not method.is_control:  # Spelling will place the rare words again.
        from wordclust.methods.exchange import with_pooled_tail

        return with_pooled_tail(_fit_of(settings.method), clustered.bigrams, k, settings)
    return _fit_of(settings.method)(clustered.bigrams, k, settings)


def as_points(vectors: "WordVectors", settings: ClusterSettings) -> Points:
    """On the unit sphere, Euclidean distance orders pairs as cosine distance does."""
    if settings.distance == "euclidean":
        return vectors.matrix
    return unit_length(centred_ranks(vectors.matrix) if settings.distance == "spearman" else vectors.matrix)


def _fit_of(method: str) -> Callable[..., Partition]:
    fit: Callable[..., Partition] = import_module(f"wordclust.methods.{METHODS[method].module}").fit
    return fit


def fit_vectors(
    vectors: "WordVectors", weights: np.ndarray, k: int, settings: ClusterSettings,
    custom: CustomMethod | None, counts: Counts | None,
) -> Partition:  # fmt: skip
    """The method's own classes of the words of `vectors`. `counts` are only for a `custom` method to look at."""
    if custom is None and not METHODS[settings.method].on_vectors:
        remedy = (": choose ", Flag("method", "kmeans"), ", em or ward")
        raise InputError(f"{settings.method} makes no use of ", Flag("vectors"), *remedy)
    with serial_blas():
        points = as_points(vectors, settings)
        if custom is not None:
            return run_custom(custom, points, k, vectors.words, weights, settings.seed, counts)
        return _fit_of(settings.method)(points, weights, k, settings)


def _fit_outside(
    counts: Counts, vectors: "WordVectors", k: int, settings: ClusterSettings, custom: CustomMethod | None
) -> Partition:
    """Cluster the text's words by outside vectors. A word that has none goes where its contexts fit best."""
    from wordclust.methods.exchange import resettle
    from wordclust.vectors.space import word_weights

    words, frequencies = counts.vocabulary.words[1:], counts.vocabulary.counts[1:]
    found = np.fromiter(map(vectors.__contains__, words), bool, len(words))
    if found.sum() < max(k, 2):
        cause = f"only {found.sum():,} of the text's words have vectors, too few for {k:,} classes"
        raise InputError(f"{cause}: check ", Flag("lowercase", True), ", or choose a smaller ", Flag("k"))
    subset = vectors.subset([word for word, listed in zip(words, found.tolist(), strict=True) if listed])
    partition = fit_vectors(subset, word_weights(counts, settings)[found], k, settings, custom, counts).in_order()
    if found.all():
        return partition
    shares = (found.sum(), len(words), 100 * frequencies[found].sum() / frequencies.sum())
    notices.warning("the vectors cover %d of the text's %d word types, %.1f%% of its tokens", *shares)
    labels = np.zeros(len(words), np.int32)
    labels[found] = partition.labels
    return replace(partition, labels=resettle(counts.bigrams, labels, np.flatnonzero(~found)), memberships=None)
