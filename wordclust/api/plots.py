"""Plots as matplotlib figures. A notebook shows each as it is, and `savefig` writes it to a file."""

from collections.abc import Iterable
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from wordclust.api.classes import as_classes
from wordclust.api.words import rows_of, word_list
from wordclust.classes.clustering import Classes
from wordclust.experiment.results import MAPPED_WORDS, Findings, WordMap
from wordclust.report.plots.canvas import styled
from wordclust.report.plots.catalogue import figure
from wordclust.report.plots.words import variance, word_map
from wordclust.runtime.errors import InputError
from wordclust.vectors.pca import fit_pca
from wordclust.vectors.space import WordVectors


def plot_perplexity(result: Findings, against: str = "k", *, corpus: str | None = None) -> Figure:
    """Test perplexity against k, or against another setting that was swept.

    Parameters:
        result: what `compare` or `run` returned.
        against: k, cut, dims, variance, window, order or share.
        corpus: the label of one of several corpora; by default the first.

    Returns:
        A figure with a line for each method, and the model without classes as a level.

    Example:
        >>> result = wordclust.compare("weekdays", methods="exchange", k=[4, 8, 12])
        >>> wordclust.plot_perplexity(result).savefig("perplexity.pdf")
    """
    return figure(_checked(result), against, corpus)


def plot_elbow(result: Findings, *, corpus: str | None = None) -> Figure:
    """Distortion against k, for the methods that work on vectors.

    Parameters:
        result: what `compare` or `run` returned.
        corpus: the label of one of several corpora; by default the first.

    Returns:
        A figure with a dot for each run, and a line for the cuts of each method's largest tree.

    Example:
        >>> result = wordclust.compare("weekdays", methods="kmeans", k=[4, 8, 12])
        >>> wordclust.plot_elbow(result).savefig("elbow.pdf")
    """
    return figure(_checked(result), "elbow", corpus)


def plot_variance(source: WordVectors | Findings, *, corpus: str | None = None) -> Figure:
    """The share of variance that PCA retains, against the number of components.

    Parameters:
        source: what `word_vectors`, `compare` or `run` returned.
        corpus: the label of one of a result's several corpora; by default the first.

    Returns:
        A figure with a curve for each kind of vector.

    Example:
        >>> wordclust.plot_variance(wordclust.word_vectors("weekdays")).savefig("variance.pdf")
    """
    if not isinstance(source, WordVectors):
        return figure(_checked(source, "word_vectors, compare or run"), "pca", corpus)
    if source.pca is None:
        raise InputError("these vectors hold no PCA: make them with word_vectors, and leave pca on")
    return styled(partial(variance, {"": np.cumsum(source.pca.explained_variance_ratio).tolist()}))


def plot_map(
    source: WordVectors | Findings, words: str | Iterable[str] | None = None, *, classes: Classes | None = None
) -> Figure:
    """Words on two principal components.

    Parameters:
        source: what `word_vectors`, `read_vectors`, `compare` or `run` returned.
        words: the words to show, as a list or parted by commas; by default the 300 commonest. From vectors, the
            components are those of these words alone, which spreads them out most.
        classes: a `Clustering` or a class file that colours the words; by default a result's best.

    Returns:
        A figure in which every chosen word is labelled, or as many of the commonest as fit.

    Example:
        >>> vectors = wordclust.word_vectors("weekdays")
        >>> wordclust.plot_map(vectors, "monday,friday,paris,rome,met,left").savefig("map.pdf")
    """
    chosen = None if words is None else word_list(words)
    if chosen == []:
        raise InputError("there are no words to map: give some, or leave them out")
    found = _map_of_vectors(source, chosen) if isinstance(source, WordVectors) else _map_of_result(source, chosen)
    if classes is not None:
        read = as_classes(classes, {})
        found = WordMap(read.method, found.words, found.points, np.array([read.get(word, -1) for word in found.words]))
    if chosen is None and len(found.words) > 60:
        return styled(partial(word_map, found))
    return styled(partial(word_map, found, 6.0, every_word=True))


def _map_of_vectors(vectors: WordVectors, chosen: list[str] | None) -> WordMap:
    if chosen is None:
        rows = list(range(min(len(vectors), MAPPED_WORDS)))
    else:
        rows = rows_of(chosen, vectors.words, vectors.settings)
    points = vectors.matrix[rows]
    if chosen is not None or vectors.pca is None:
        points = fit_pca(points, 2).project(points)
    plane = np.pad(points, ((0, 0), (0, 1)))[:, :2]  # there may be only one component
    return WordMap(None, [vectors.words[row] for row in rows], plane)


def _map_of_result(result: Findings, chosen: list[str] | None) -> WordMap:
    found = _checked(result, "word_vectors, compare or run").word_map
    if found is None:
        raise InputError("this result has no classes, and so no map: give word_vectors(corpus) in its place")
    if chosen is None:
        return found
    if absent := [word for word in chosen if word not in found.words]:
        raise InputError(f"a result maps only the commonest words, not {absent[0]!r}: give word_vectors(corpus)")
    rows = [found.words.index(word) for word in dict.fromkeys(chosen)]
    labels = None if found.classes is None else found.classes[rows]
    return WordMap(found.label, [found.words[row] for row in rows], found.points[rows], labels)


def _checked(result: object, makers: str = "compare or run") -> Findings:
    if not isinstance(result, Findings):
        raise InputError(f"a plot needs what {makers} returns, not {type(result).__name__}")
    return result
