"""From counts and settings to a `Clustering`.

Every method, a user's own too, gets the same steps: it finds classes, the pins are imposed, exchange refines them if
that is asked for, spelling places the rare words, and the tree is cut.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import block_diag, csr_array

from wordclust.classes.assignment import Assignment, number_the_rest
from wordclust.classes.clustering import Clustering
from wordclust.counts.pairs import Counts
from wordclust.methods.custom import CustomMethod, method_name, run_custom
from wordclust.methods.partition import Partition
from wordclust.methods.pins import as_spelled, impose, pin_labels
from wordclust.methods.settings import METHODS, ClusterSettings, default_k
from wordclust.runtime.errors import Flag, InputError, notices
from wordclust.runtime.memory import require_memory
from wordclust.runtime.parallel import serial_blas
from wordclust.text.batch import END, START
from wordclust.vectors.geometry import Points, class_means, nearest, unit_length

if TYPE_CHECKING:
    from wordclust.vectors.space import WordVectors

MOST_CLASSES = 20_000  # exchange, trees and class models all keep a table with a cell for each pair of classes


def check_size(words: int, settings: ClusterSettings) -> int:
    """The number of classes to find. Refuses, before any work, one that is impossible or cannot fit."""
    k, remedy = settings.k or default_k(words), ("choose a smaller ", Flag("k"))
    if k > words:
        raise InputError(f"k is {k:,} and there are only {words:,} word types: ", *remedy)
    require_memory(50 * k**2, f"k = {k:,}", *remedy)
    if k > MOST_CLASSES:
        raise InputError(f"k is {k:,} and the limit is {MOST_CLASSES:,}: ", *remedy)
    _check_cut(k, settings)
    if METHODS[settings.method].module == "linkage":
        from wordclust.methods.linkage import core_size

        core_size(words, k, settings)
    return k


def find_classes(
    counts: Counts, settings: ClusterSettings, vectors: "WordVectors | None" = None,
    custom: CustomMethod | None = None, outside: "WordVectors | None" = None, pins: Assignment | None = None,
) -> Clustering:  # fmt: skip
    """Run the method that `settings` names, or the user's `custom` one.

    `vectors` are those of `counts`, and save building them again. `outside` vectors are clustered in their place.
    """
    words, frequencies = counts.vocabulary.words[1:], counts.vocabulary.counts[1:]
    name = settings.method if custom is None else method_name(custom)
    pins = pins and as_spelled(pins, words, counts.settings)
    k, wanted = _make_room(words, settings, pins)
    if outside is not None:
        partition = _fit_outside(counts, outside, replace(settings, k=k, cut=None) if pins else settings, custom)
    elif custom is not None or METHODS[name].on_vectors:
        from wordclust.vectors.space import build_vectors, word_weights

        vectors = vectors or build_vectors(counts, settings)
        partition = _fit_vectors(vectors, word_weights(counts, settings), k, settings, custom, counts)
    elif settings.relevant().get("spelling"):  # which places the rare words again in any case
        from wordclust.methods.exchange import with_pooled_tail

        partition = with_pooled_tail(_fit_of(name), counts.bigrams, k, settings)
    else:
        partition = _fit_of(name)(counts.bigrams, k, settings)

    pinned, by_exchange = wanted >= 0, settings.method == "exchange"
    if pinned.any():
        from wordclust.methods.exchange import resettle

        labels, lost, loose = impose(partition.labels, wanted, frequencies, k)
        if settings.method != "random":
            labels = resettle(counts.bigrams, labels, lost, loose, loose)
        partition = partition.relabelled(labels, same_classes=not len(lost))
    if pinned.any() if by_exchange else settings.refine:
        from wordclust.methods.exchange import improve

        partition = improve(counts.bigrams, np.unique(partition.labels, return_inverse=True)[1], k, settings, pinned)
    exchanged = by_exchange or settings.refine
    partition = with_spelling(partition, counts, settings, exchanged, pinned)

    partition, extra, names = _named(replace(partition, memberships=None).in_order(), words, pins)
    classes = replace(over_text(partition, counts, name, extra), given_names=names)
    if (found := len(np.unique(partition.labels[: len(words)]))) != k and (custom is None or settings.k):
        notices.warning("%s found %d distinct classes, not %d", name, found, k)
    if settings.method == "brown" and classes.class_bigrams is not None:
        from wordclust.methods.brown import merge_tree

        classes = replace(classes, given_tree=merge_tree(classes.class_bigrams))
    classes = as_cut(classes, settings, pins)
    # Memberships from the text's contexts predict held-out text better than the Gaussians' own.
    return classes.soft() if settings.method == "em" and not exchanged else classes


def cluster_vectors(
    vectors: "WordVectors",
    settings: ClusterSettings,
    custom: CustomMethod | None = None,
    pins: Assignment | None = None,
) -> Clustering:
    """The classes of outside vectors, with no text. Every word weighs the same."""
    if settings.refine:
        raise InputError(Flag("refine", True), " needs the text: give a corpus as well as ", Flag("vectors"))
    if settings.cut and (pins or not METHODS[settings.method].makes_tree):
        raise InputError(Flag("cut"), " needs the text here, for a tree: give a corpus as well as ", Flag("vectors"))
    vectors = vectors.subset([word for word in vectors.words if word not in (START, END)])
    pins = pins and as_spelled(pins, vectors.words, vectors.settings)
    (k, wanted), weights = _make_room(vectors.words, settings, pins), np.ones(len(vectors))
    partition = _fit_vectors(vectors, weights, k, settings, custom, None)
    if (wanted >= 0).any():
        labels, lost, loose = impose(partition.labels, wanted, weights, k)
        points, settled = as_points(vectors, settings), np.setdiff1d(np.arange(len(labels)), lost)
        used, numbers = np.unique(labels[settled], return_inverse=True)
        labels[loose] = used[
            nearest(points[loose], class_means(points[settled], weights[settled], numbers, len(used)))[0]
        ]
        partition = partition.relabelled(labels, same_classes=not len(lost))
    partition, extra, names = _named(partition.in_order(), vectors.words, pins)
    classes = Clustering(
        [*vectors.words, *extra],
        partition.labels,
        settings.method if custom is None else method_name(custom),
        given_names=names,
        given_tree=partition.tree,
        memberships=partition.memberships,
        objective=partition.objective,
        history=partition.history,
    )
    return as_cut(classes, settings, None)


def with_spelling(
    partition: Partition, counts: Counts, settings: ClusterSettings, exchanged: bool, pinned: np.ndarray
) -> Partition:
    """`partition` with its rare words placed by spelling too, if the settings ask for that."""
    if not settings.relevant().get("spelling"):  # the random control has no such setting
        return partition
    from wordclust.methods.rare import place_by_spelling

    words, frequencies = counts.vocabulary.words[1:], counts.vocabulary.counts[1:]
    labels = place_by_spelling(counts.bigrams, words, frequencies, partition.labels, 0, exchanged, pinned)
    return replace(partition, labels=labels)


def over_text(partition: Partition, counts: Counts, method: str, extra: Sequence[str]) -> Clustering:
    """The classes of the text's words and then of the `extra` words, which have a count of 0."""
    bigrams = counts.bigrams
    if extra:
        bigrams = block_diag([bigrams, csr_array((len(extra), len(extra)), dtype=np.int64)], "csr")
    return Clustering(
        [*counts.vocabulary.words[1:], *extra],
        partition.labels.astype(np.int32),
        method,
        np.pad(counts.vocabulary.counts[1:], (0, len(extra))),
        given_tree=partition.tree,
        objective=partition.objective,
        history=partition.history,
        settings=counts.settings,
        bigrams=bigrams,
    )


def as_cut(classes: Clustering, settings: ClusterSettings, pins: Assignment | None) -> Clustering:
    """The cut that the settings ask for, if any. Pinned classes stay apart in it, and keep their names."""
    if settings.cut is None:
        return classes
    _check_cut(classes.k, settings)
    if not pins:
        return classes.cut(settings.cut)
    from wordclust.classes.linkage import profile_tree

    if settings.cut < pins.k:
        raise InputError(f"the pins name {pins.k:,} classes: choose a ", Flag("cut"), " of at least as many")
    assert classes.class_bigrams is not None
    firsts = [members[0] for members in pins.members]
    tree = profile_tree(classes, classes.class_bigrams, apart=classes.classify(firsts))
    cut = replace(classes, given_tree=tree).cut(settings.cut)
    names = dict(zip(cut.classify(firsts).tolist(), pins.names, strict=True))
    return replace(
        cut, given_tree=None, given_names=number_the_rest([names.get(*pair) for pair in enumerate(cut.chosen_names)])
    )


def as_points(vectors: "WordVectors", settings: ClusterSettings) -> Points:
    """On the unit sphere, Euclidean distance orders pairs as cosine distance does."""
    return unit_length(vectors.matrix) if settings.distance == "cosine" else vectors.matrix


def _check_cut(k: int, settings: ClusterSettings) -> None:
    if settings.cut and settings.cut > k:
        cause = f"{k:,} classes cannot be cut into {settings.cut:,}"
        raise InputError(f"{cause}: choose a smaller ", Flag("cut"), " or a larger ", Flag("k"))


def _make_room(words: list[str], settings: ClusterSettings, pins: Assignment | None) -> tuple[int, np.ndarray]:
    """How many classes to find among `words`, and their `pin_labels`. A name with none of them needs a class too."""
    if not pins:
        return check_size(len(words), settings), np.full(len(words), -1)
    wanted = pin_labels(pins, words)
    present = len(np.unique(wanted[wanted >= 0]))
    idle = pins.k - present
    least, most = idle + max(present, 1), pins.k + int(np.count_nonzero(wanted < 0))
    k = settings.k or min(max(default_k(len(words)), 2 * pins.k), most)
    if not least <= k <= most:
        raise InputError(f"k is {k:,}, and these pins allow {least:,} to {most:,} classes: change ", Flag("k"))
    return check_size(len(words), replace(settings, k=k - idle, cut=None)), wanted


def _named(
    partition: Partition, words: list[str], pins: Assignment | None
) -> tuple[Partition, list[str], list[str] | None]:
    """`partition` of `words` and then of the pinned words that are not among them; those words; the classes' names."""
    if not pins:
        return partition, [], None
    wanted, k = pin_labels(pins, words), int(partition.labels.max()) + 1
    homes = np.full(pins.k, -1)
    homes[wanted[wanted >= 0]] = partition.labels[wanted >= 0]
    idle = np.count_nonzero(homes < 0)
    homes[homes < 0] = k + np.arange(idle)
    names = number_the_rest(list(map(dict(zip(homes.tolist(), pins.names, strict=True)).get, range(k + idle))))
    known = set(words)
    if extra := [word for word in pins.words if word not in known]:
        partition = partition.relabelled(np.append(partition.labels, homes[pin_labels(pins, extra)]), not idle)
    return partition, extra, names


def _fit_of(method: str) -> Callable[..., Partition]:
    fit: Callable[..., Partition] = import_module(f"wordclust.methods.{METHODS[method].module}").fit
    return fit


def _fit_vectors(
    vectors: "WordVectors", weights: np.ndarray, k: int, settings: ClusterSettings,
    custom: CustomMethod | None, counts: Counts | None,
) -> Partition:  # fmt: skip
    if custom is None and not METHODS[settings.method].on_vectors:
        remedy = (": choose ", Flag("method", "kmeans"), ", em or ward")
        raise InputError(f"{settings.method} makes no use of ", Flag("vectors"), *remedy)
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
        raise InputError(f"{cause}: check ", Flag("lowercase", True), ", or choose a smaller ", Flag("k"))
    subset = vectors.subset([word for word, listed in zip(words, found.tolist(), strict=True) if listed])
    partition = _fit_vectors(subset, word_weights(counts, settings)[found], k, settings, custom, counts).in_order()
    if found.all():
        return partition
    shares = (found.sum(), len(words), 100 * frequencies[found].sum() / frequencies.sum())
    notices.warning("the vectors cover %d of the text's %d word types, %.1f%% of its tokens", *shares)
    labels = np.zeros(len(words), np.int32)
    labels[found] = partition.labels
    return replace(partition, labels=resettle(counts.bigrams, labels, np.flatnonzero(~found)))
