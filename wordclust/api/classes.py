"""Finding, reading, applying and scoring classes."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, Unpack

from wordclust.api.keywords import ApplyKeywords, ClusterKeywords, ReadKeywords, ScoreKeywords, takes
from wordclust.classes.assignment import Assignment, rewrite
from wordclust.classes.clustering import Classes, Clustering, as_clustering
from wordclust.classes.files.read import read_pins
from wordclust.classes.metrics import changes, tag_accuracy
from wordclust.classes.settings import ApplySettings, ReadSettings
from wordclust.counts.sources import as_counts, count_tags
from wordclust.methods.custom import is_custom_method
from wordclust.methods.driver import cluster_vectors, find_classes
from wordclust.methods.settings import ClusterSettings
from wordclust.runtime.errors import Flag, InputError, notices
from wordclust.runtime.parallel import thread_count
from wordclust.text.batch import UNKNOWN
from wordclust.text.corpus import as_held_out
from wordclust.text.settings import TaggedSettings, TextSettings
from wordclust.text.sources.arguments import Source, as_source
from wordclust.vectors.settings import VectorSettings
from wordclust.vectors.space import Vectors, as_vectors


@takes(TextSettings, ClusterSettings, ReadSettings)
def cluster(
    corpus: Source = None,
    k: int | None = None,
    *,
    init: Classes | None = None,
    pin: Classes | None = None,
    vectors: Vectors | None = None,
    scheduler: str | None = None,
    **settings: Unpack[ClusterKeywords],
) -> Clustering:
    """Find word classes.

    Besides a name, `method` may be a scikit-learn estimator, or a function `f(vectors, k)` that returns a class for
    each row. The function also gets any of `words`, `weights`, `seed` and `counts` that it names as parameters.

    Parameters:
        corpus: text, or counts. With `vectors` it may be left out.
        k: the number of classes.
        init: classes for exchange to start from. Their words are all kept, and the text's new words join them.
            A class that carries on keeps its name or number.
        pin: a file of words and names, or such a dict. These words stay in classes of these names.
        vectors: a word2vec or GloVe file, or `WordVectors`, to cluster in place of the text's own. The default method
            is then k-means.
        scheduler: the address of a Dask cluster to count on.
        settings: the `method`, its options such as `effort` and `seed`, and how to read the text.

    Returns:
        A `Clustering`, which maps each word to its class.

    Example:
        >>> classes = wordclust.cluster("weekdays", k=10)
        >>> sorted(classes.members[classes["paris"]])
        ['lima', 'oslo', 'paris', 'rome']
    """
    corpus = as_source(corpus)
    given, custom = dict(settings), None
    if is_custom_method(given.get("method")):
        custom = given.pop("method")
    if custom is not None or vectors is not None:
        if init is not None:
            remedy = ("leave out ", Flag("vectors"), " and ", Flag("method"))
            raise InputError(Flag("init"), " starts exchange, which uses no vectors: ", *remedy)
        given.setdefault("method", "kmeans")
    wanted = ClusterSettings.take(given | {"k": k})
    _warn_of_unused(given, wanted, outside_vectors=vectors is not None)

    start = None if init is None else as_classes(init, settings)
    pins = None if pin is None else _as_pins(pin, settings)
    outside = None if vectors is None else as_vectors(vectors)
    if corpus is None:
        if outside is None:
            raise InputError("there is nothing to cluster: give a corpus, or ", Flag("vectors"))
        return cluster_vectors(outside, wanted, custom, pins)
    counts = as_counts(corpus, settings, wanted.needed_window if outside is None else 1, scheduler)
    if start is None:
        return find_classes(counts, wanted, custom=custom, outside=outside, pins=pins)
    from wordclust.methods.continuing import continue_from

    return continue_from(start, counts, wanted, pins)


def _as_pins(pin: Classes, settings: Mapping[str, Any]) -> Assignment | None:
    if isinstance(pin, str | os.PathLike):
        return read_pins(pin, ReadSettings.take(settings).class_encoding)
    return None if pin == {} else as_classes(pin, settings)


def _warn_of_unused(given: Mapping[str, Any], wanted: ClusterSettings, outside_vectors: bool) -> None:
    used = {"seed", "spelling", *wanted.relevant()}
    if outside_vectors:
        used -= VectorSettings.for_building()
    if unused := sorted(ClusterSettings.select(given).keys() - used):
        notices.warning("%s makes no use of %s", wanted.method, ", ".join(unused))


@takes(TextSettings, ReadSettings)
def read_classes(classes: Classes, corpus: Source = None, **settings: Unpack[ReadKeywords]) -> Clustering:
    """Read the classes of any tool.

    Parameters:
        classes: a class file of wordclust, wcluster, ClusterCat, mkcls, SRILM or Clark's program; or a dict from each
            word to its class.
        corpus: text. The result is then over its words, and has its counts, AMI, memberships and a tree.
        settings: how to read the file and the text, such as `class_format` and `lowercase`.

    Returns:
        A `Clustering`.

    Example:
        >>> classes = wordclust.read_classes({"monday": "DAY", "friday": "DAY", "we": "WHO"})
        >>> classes.names[classes["friday"]]
        'DAY'
    """
    corpus, read = as_source(corpus), as_classes(classes, settings)
    reading = read.text_settings(settings)
    if corpus is not None:
        return read.on(as_counts(corpus, reading))
    return replace(read, settings=TextSettings(**reading)) if TextSettings.select(settings) else read


@takes(TextSettings, ReadSettings, ApplySettings)
def apply_classes(
    classes: Classes, text: Source, *, corpus: Source = None, **settings: Unpack[ApplyKeywords]
) -> Iterator[str]:
    """Rewrite text with class names, or bit strings, in place of its words.

    Parameters:
        classes: a `Clustering`, a class file or a dict.
        text: the text to rewrite. A word that the classes lack gets its guessed class with `guess=True`. Otherwise it
            gets the class of `<unk>` or, failing that, becomes `<unk>`.
        corpus: the text that the classes were found on, which gives bit strings to classes that have none.
        settings: `guess`, `bits`, and how to read the file and the text.

    Returns:
        An iterator with one string for each line of the text, blank lines too.

    Example:
        >>> list(wordclust.apply_classes({"we": "WHO", "met": "DID"}, ["we met", "they met"]))
        ['WHO DID', '<unk> DID']
    """
    text, corpus, read = as_source(text), as_source(corpus), as_classes(classes, settings)
    if corpus is not None:
        read = read.on(as_counts(corpus, read.text_settings(settings)))
    batches = as_held_out(text, read.text_settings(settings)).batches(blanks=True)
    wanted = ApplySettings.take(settings)
    names = read.names if wanted.bits is None else [path[: wanted.bits] or UNKNOWN for path in read.paths]
    return rewrite(read, batches, names, wanted.guess, thread_count())


@takes(TextSettings, ReadSettings, TaggedSettings)
def score_classes(
    classes: Classes,
    corpus: Source = None,
    *,
    against: Classes | None = None,
    tagged: Source = None,
    **settings: Unpack[ScoreKeywords],
) -> dict[str, Any]:
    """Measure classes against a text, other classes or tags.

    Parameters:
        classes: a `Clustering`, a class file or a dict.
        corpus: text on which to measure `ami` and `coverage`.
        against: earlier classes, for `token_agreement`, `word_agreement`, `adjusted_rand` and more, and for lists of
            the `matches`, `splits`, `merges` and `moved` words. Tokens are those of `corpus`, or else of either.
        tagged: tagged text, or sentences of (word, tag) pairs, for `many_to_one` and `v_measure`.
        settings: how to read the files and the text, such as `class_format` and `lowercase`.

    Returns:
        A dict of those scores, with `k` and `words`.

    Example:
        >>> tagged = [[("we", "PRON"), ("met", "VERB")], [("they", "PRON"), ("left", "VERB")]]
        >>> wordclust.score_classes({"we": 0, "they": 0, "met": 0, "left": 1}, tagged=tagged)["many_to_one"]
        0.75
    """
    corpus = as_source(corpus)
    if corpus is None and against is None and tagged is None:
        raise InputError("there is nothing to score against: give a corpus, ", Flag("against"), " or ", Flag("tagged"))
    read = as_classes(classes, settings)
    scores: dict[str, Any] = {"k": read.k, "words": len(read)}
    counts = None if corpus is None else as_counts(corpus, read.text_settings(settings))
    if counts is not None:
        frequencies, covered = counts.vocabulary.counts[1:], read.positions(counts.vocabulary.words[1:]) >= 0
        scores |= {"ami": read.on(counts).ami, "coverage": float(frequencies[covered].sum() / frequencies.sum())}
    if against is not None:
        scores |= changes(as_classes(against, settings), read, counts)
    if tagged is not None:
        scores |= tag_accuracy(read, count_tags(tagged, read.text_settings(settings), TaggedSettings.take(settings)))
    return scores


def as_classes(classes: Classes, settings: Mapping[str, Any]) -> Clustering:
    """Whatever a user may give as classes, as a `Clustering`."""
    return as_clustering(classes, ReadSettings.take(settings))


def _notebook_view(classes: Clustering) -> str:
    from wordclust.report.pages import notebook_clustering

    return notebook_clustering(classes)


Clustering.notebook_view = _notebook_view
