"""Finding, reading, applying and scoring classes."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, Unpack

from wordclust.api.keywords import ApplyKeywords, ClusterKeywords, ReadKeywords, ScoreKeywords, takes
from wordclust.classes.assignment import Assignment, bare_names, check_names, rewrite
from wordclust.classes.clustering import Classes, Clustering, as_clustering
from wordclust.classes.files.read import read_mapping, read_pins
from wordclust.classes.files.result import is_result, read_result
from wordclust.classes.metrics import changes, tag_accuracy
from wordclust.classes.settings import ApplySettings, ReadSettings
from wordclust.counts.sources import as_counts, count_tags
from wordclust.methods.custom import is_custom_method
from wordclust.methods.driver import cluster_vectors, find_classes
from wordclust.methods.settings import ClusterSettings
from wordclust.methods.support import with_support
from wordclust.runtime.errors import Flag, InputError, notices
from wordclust.runtime.parallel import thread_count
from wordclust.runtime.store import stored_kind
from wordclust.text.batch import UNKNOWN
from wordclust.text.corpus import Corpus, as_corpus, as_held_out
from wordclust.text.settings import TaggedSettings, TextSettings
from wordclust.text.sources.arguments import Files, Sentences, Source, as_source, input_paths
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
    each row, or a scipy linkage matrix, whose tree is kept.
    The function also gets any of `words`, `weights`, `seed` and `counts` that it names as parameters.

    Parameters:
        corpus: text, or counts. With `vectors` it may be left out.
        k: the number of classes.
        init: classes for exchange to start from. Their words are all kept, and the text's new words join them.
            A class that carries on keeps its name or number. Those of a NAME.json or a `Clustering` also keep their
            pins, and the way in which their text was read.
        pin: a file of words and names, or such a dict. These words stay in classes of these names.
        vectors: a word2vec or GloVe file, or `WordVectors`, to cluster in place of the text's own. The default method
            is then k-means.
        scheduler: the address of a Dask cluster to count on.
        settings: the `method`, its options such as `effort`, `seed` and `support`, and how to read the text.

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
    pins = None if pin is None else _as_pins(pin, start, settings)
    outside = None if vectors is None else as_vectors(vectors)
    if wanted.support and not _is_text(corpus):
        raise InputError(Flag("support"), " clusters halves of the text: give the text itself as the corpus")
    if corpus is None:
        if outside is None:
            raise InputError("there is nothing to cluster: give a corpus, or ", Flag("vectors"))
        return cluster_vectors(outside, wanted, custom, pins)

    # A text that is still to be read is tokenized as that of the starting classes was.
    is_unread = isinstance(corpus, Files | Sentences)
    reading = start.text_settings(settings, corpus) if start and is_unread else settings
    text = as_corpus(corpus, reading) if wanted.support else corpus
    counts = as_counts(text, reading, wanted.needed_window if outside is None else 1, scheduler)
    if start is None:
        classes = find_classes(counts, wanted, custom=custom, outside=outside, pins=pins)
    else:
        from wordclust.methods.continuing import continue_from

        classes = continue_from(start, counts, wanted, pins)
    return with_support(replace(classes, text_files=bare_names(corpus)), text, wanted, custom, outside)


def _is_text(corpus: Source) -> bool:
    """Whether the corpus has sentences to take halves of. Counts have none."""
    if isinstance(corpus, Files):
        return all(stored_kind(path) is None for path in sorted(input_paths(corpus))[:1])
    return isinstance(corpus, Sentences | Corpus)


def _as_pins(pin: Classes, start: Clustering | None, settings: Mapping[str, Any]) -> Assignment | None:
    """Read pins from a dict, from a file of words and names, or from those that a NAME.json holds."""
    reading = ReadSettings.take(settings)
    pins: Assignment | None
    if not isinstance(pin, str | os.PathLike):
        pins = None if pin == {} else as_classes(pin, settings)
    elif not is_result(pin, replace(reading, class_format=None)):
        pins = read_pins(pin, reading.class_encoding)
    elif stored := Clustering(**read_result(pin, reading.class_encoding)).pins:
        pins = read_mapping(stored)
    else:
        raise InputError(f"{pin} has no pinned words: to go on from its classes, give it as ", Flag("init"))
    if pins:
        check_names(name for name in pins.names if not (start and name in start.names))
    return pins


def _warn_of_unused(given: Mapping[str, Any], wanted: ClusterSettings, outside_vectors: bool) -> None:
    used = {"seed", "spelling", "support", *wanted.relevant()}
    if outside_vectors:
        used -= VectorSettings.for_building()
    if unused := sorted(ClusterSettings.select(given).keys() - used):
        notices.warning("%s makes no use of %s", wanted.method, ", ".join(unused))


@takes(TextSettings, ReadSettings)
def read_classes(classes: Classes, corpus: Source = None, **settings: Unpack[ReadKeywords]) -> Clustering:
    """Read the classes of any tool.

    Parameters:
        classes: NAME.json; another class file of wordclust, wcluster, ClusterCat, mkcls, SRILM or Clark's program; or
            a dict from each word to its class.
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
    if corpus is not None:
        return replace(over_corpus(read, corpus, settings), text_files=bare_names(corpus))
    if TextSettings.select(settings):
        return replace(read, settings=TextSettings(**read.text_settings(settings)))
    return read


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
    reading = read.text_settings(settings, text)
    if corpus is not None:
        read = over_corpus(read, corpus, settings)
        reading |= read.text_settings(settings)
    batches = as_held_out(text, reading).batches(blanks=True)
    wanted = ApplySettings.take(settings)
    if wanted.bits is not None and read.given_paths is None and read.tree.origin == "text":
        notices.info("these bit strings are those of a tree that was rebuilt from the text")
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
        tagged: tagged text, or sentences of (word, tag) pairs, for `many_to_one`, `one_to_one`, `v_measure`,
            `variation_of_information`, `pairwise_precision` and `pairwise_recall`. Those are by tokens, and each
            comes again by word types with the prefix `type_`.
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
    counts = None if corpus is None else as_counts(corpus, read.text_settings(settings, corpus))
    if counts is not None:
        frequencies, covered = counts.vocabulary.counts[1:], read.positions(counts.vocabulary.words[1:]) >= 0
        scores |= {"ami": read.on(counts).ami, "coverage": float(frequencies[covered].sum() / frequencies.sum())}
    if against is not None:
        scores |= changes(as_classes(against, settings), read, counts)
    if tagged is not None:
        scores |= tag_accuracy(read, count_tags(tagged, read.text_settings(settings), TaggedSettings.take(settings)))
    return scores


def as_classes(classes: Classes, settings: Mapping[str, Any]) -> Clustering:
    """Turn whatever a user may give as classes into a `Clustering`."""
    return as_clustering(classes, ReadSettings.take(settings))


def over_corpus(classes: Clustering, corpus: Source, settings: Mapping[str, Any]) -> Clustering:
    """The classes over the words of a text, which is read as their own was unless `settings` say otherwise."""
    return classes.on(as_counts(corpus, classes.text_settings(settings, corpus)))


def _notebook_view(classes: Clustering) -> str:
    from wordclust.report.pages import notebook_clustering

    return notebook_clustering(classes)


Clustering.notebook_view = _notebook_view
