"""Finding, reading, applying, scoring and drawing classes."""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from wordclust.api.keywords import takes
from wordclust.classes.clustering import Clustering
from wordclust.classes.formats import read_class_file
from wordclust.classes.scoring import agreement, tag_accuracy
from wordclust.classes.settings import ApplySettings, ReadSettings
from wordclust.counts.sources import as_counts
from wordclust.methods.driver import continue_from, find_classes
from wordclust.methods.settings import ClusterSettings
from wordclust.report.settings import TreeSettings
from wordclust.report.trees import terminal_tree, tree_format, write_tree
from wordclust.runtime.errors import InputError, notices
from wordclust.runtime.files import PathLike
from wordclust.text.batch import BOUNDARY, UNKNOWN, Batch
from wordclust.text.corpus import as_held_out
from wordclust.text.overlap import check_apart
from wordclust.text.reader import Source
from wordclust.text.settings import TaggedSettings, TextSettings
from wordclust.text.tagged import count_tags

Classes = Clustering | PathLike


@takes(TextSettings, ClusterSettings, ReadSettings)
def cluster(
    corpus: Source, k: int | None = None, *, init: Classes | None = None, scheduler: str | None = None, **settings: Any
) -> Clustering:
    """Find k word classes. `init` gives classes to start from; `scheduler` a Dask cluster to count on."""
    wanted = ClusterSettings.take(settings | {"k": k})
    if unused := sorted(ClusterSettings.select(settings).keys() - {"seed", *wanted.relevant()}):
        notices.warning("%s makes no use of %s", wanted.method, ", ".join(unused))
    start = None if init is None else as_classes(init, settings)
    counts = as_counts(corpus, settings, wanted.needed_window, scheduler)
    return find_classes(counts, wanted) if start is None else continue_from(start, counts, wanted)


@takes(TextSettings, ReadSettings)
def read_classes(classes: Classes, corpus: Source = None, **settings: Any) -> Clustering:
    """A class file of any tool. With a `corpus`, over its words and with its counts, AMI and tree."""
    read = as_classes(classes, settings)
    reading = read.text_settings(settings)
    if corpus is not None:
        return read.on(as_counts(corpus, reading))
    return replace(read, settings=TextSettings(**reading)) if TextSettings.select(settings) else read


@takes(TextSettings, ReadSettings, ApplySettings)
def apply_classes(classes: Classes, text: Source, **settings: Any) -> Iterator[str]:
    """Each line of `text`, blank ones too, with class names or bit strings in place of its words.

    A word without a class gets that of `<unk>` or, failing that, becomes `<unk>`.
    """
    read, bits = as_classes(classes, settings), ApplySettings.take(settings).bits
    names = [*(read.names if bits is None else (path[:bits] or UNKNOWN for path in read.paths)), UNKNOWN]

    def rewrite(batches: Iterator[Batch]) -> Iterator[str]:
        words = unlisted = 0
        for batch in batches:
            yield from batch.sentences([names[label] for label in read.classify(batch.words).tolist()])
            tokens = batch.ids[batch.ids != BOUNDARY]
            words, unlisted = words + len(tokens), unlisted + int((read.positions(batch.words) < 0)[tokens].sum())
        if unlisted:
            notices.info("%s lacks %d of the text's %d tokens", read.method, unlisted, words)

    return rewrite(as_held_out(text, read.text_settings(settings) | {"lines": True}).batches(blanks=True))


@takes(TextSettings, ReadSettings, TaggedSettings)
def score_classes(
    classes: Classes, corpus: Source = None, *, against: Classes | None = None, tagged: Source = None, **settings: Any
) -> dict[str, Any]:
    """The classes' AMI on a corpus, their agreement with other classes, and how well they predict tags."""
    if corpus is None and against is None and tagged is None:
        raise InputError("there is nothing to score against: give a corpus, --against CLASSES or --tagged TEXT")
    read = as_classes(classes, settings)
    scores: dict[str, Any] = {"k": read.k, "words": len(read)}
    if corpus is not None:
        counts = as_counts(corpus, read.text_settings(settings))
        frequencies, covered = counts.vocabulary.counts[1:], read.positions(counts.vocabulary.words[1:]) >= 0
        scores |= {"ami": read.on(counts).ami, "coverage": float(frequencies[covered].sum() / frequencies.sum())}
    if against is not None:
        scores |= agreement(read, as_classes(against, settings))
    if tagged is not None:
        scores |= tag_accuracy(read, count_tags(tagged, read.text_settings(settings), TaggedSettings.take(settings)))
    return scores


@takes(TextSettings, ReadSettings, TreeSettings)
def draw_tree(
    classes: Classes, output: PathLike | None = None, *, corpus: Source = None, **settings: Any
) -> str | None:
    """Write a dendrogram as .html, .svg, .png, .pdf or .nwk; with no `output`, return it as text.

    A class file without bit strings needs its `corpus`.
    """
    shown = TreeSettings.take(settings)
    if output is not None:
        tree_format(output)
        check_apart(output, classes, corpus)
    read = read_classes(classes, corpus, **TextSettings.select(settings), **ReadSettings.select(settings))
    if output is None:
        return "".join(terminal_tree(read, shown))
    write_tree(read, output, shown)
    return None


def as_classes(classes: Classes, settings: dict[str, Any]) -> Clustering:
    if isinstance(classes, Clustering):
        return classes
    if not isinstance(classes, str | os.PathLike):
        raise InputError(f"classes are a class file or a Clustering, not {type(classes).__name__}")
    return read_class_file(classes, ReadSettings.take(settings))
