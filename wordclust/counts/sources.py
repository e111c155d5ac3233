"""Counts from any corpus: text, text already read, count files, or shards spread over a cluster."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from wordclust.counts.files import KIND, read_counts
from wordclust.counts.pairs import Counts, add_counts, count_corpus, count_text
from wordclust.runtime.errors import Flag, InputError
from wordclust.runtime.files import is_url
from wordclust.runtime.progress import progress
from wordclust.runtime.scheduler import open_scheduler
from wordclust.runtime.store import stored_kind
from wordclust.text.corpus import Corpus, as_corpus, new_cutoffs
from wordclust.text.reader import Text, find_text
from wordclust.text.settings import CUTOFFS
from wordclust.text.sources.arguments import Source
from wordclust.text.sources.documents import Document, File
from wordclust.text.vocabulary import require_words

_MOST_SHARDS = 512


def as_counts(source: Source, given: Mapping[str, Any], window: int = 1, scheduler: str | None = None) -> Counts:
    """The counts of `source`, with the text settings among `given` and their cut-offs applied."""
    if isinstance(source, Corpus):
        counts = count_corpus(as_corpus(source, given), window)
    else:
        counts = uncut_counts(source, given, window, scheduler).with_cutoffs(given)
    require_words(counts.vocabulary, counts.name)
    return counts


def uncut_counts(source: Source, given: Mapping[str, Any], window: int | None, scheduler: str | None) -> Counts:
    """Counts of every word, which is what lets shards add up. The cut-offs wait in their settings.

    With no `window`, text is counted at 1 and count files keep theirs.
    """
    if isinstance(source, Counts):
        source = [source]
    if isinstance(source, list | tuple) and source and all(isinstance(part, Counts) for part in source):
        return _add(iter(source), source[0].name, given, window, len(source))
    if isinstance(source, Corpus):
        settings = new_cutoffs(source.settings, given, source.name)
        whole = replace(source, settings=replace(settings, min_count=1, max_words=None))
        return replace(count_corpus(whole, window or 1), settings=settings)
    text = find_text(source, given)
    if text.paths and stored_kind(text.paths[0]) == KIND:
        if len(text.paths) < len(text.documents):
            raise InputError("count files and text cannot be mixed: count the text first")
        return _add(map(read_counts, text.paths), text.name, given, window, len(text.paths))
    if scheduler and any(isinstance(document, File) and document.is_pipe for document in text.documents):
        raise InputError(
            "workers cannot read standard input or a pipe: give files or URLs, or leave out ", Flag("scheduler")
        )
    text = text.resolved()
    return _count_remotely(text, window or 1, scheduler) if scheduler else count_text(text, window or 1)


def _add(parts: Iterator[Counts], name: str, given: Mapping[str, Any], window: int | None, number: int) -> Counts:
    first = next(parts)
    settings, window = new_cutoffs(first.settings, given, name), window or len(first.pairs)
    if number == 1 and window <= len(first.pairs):
        return replace(first, settings=settings, pairs=first.pairs[:window])

    def checked(part: Counts) -> Counts:
        for cutoff in CUTOFFS - given.keys():
            if getattr(part.settings, cutoff) != getattr(settings, cutoff):
                raise InputError(f"{first.name} and {part.name} differ in ", Flag(cutoff), ": give one for their sum")
        return part

    return add_counts(chain([first], map(checked, parts)), name, settings, window)


def _count_remotely(text: Text, window: int, address: str) -> Counts:
    """Each worker counts whole documents, and the workers add their counts up in pairs."""
    documents = [_absolute(document) for document in text.documents]
    with open_scheduler(address) as scheduler:
        tasks = [
            scheduler.submit(count_text, replace(text, documents=documents[first::_MOST_SHARDS]), window)
            for first in range(min(len(documents), _MOST_SHARDS) or 1)
        ]
        with progress(None, "counting shards", total=len(tasks)) as bar:
            for task in tasks:
                task.add_done_callback(lambda _: bar.update())
            while len(tasks) > 1:
                tasks = [scheduler.submit(_add_two, *tasks[i : i + 2]) for i in range(0, len(tasks), 2)]
            total: Counts = tasks[0].result()
            return total


def _add_two(*parts: Counts) -> Counts:
    return _add(iter(parts), parts[0].name, {}, None, len(parts))


def _absolute(document: Document) -> Document:
    """Workers have working folders of their own."""
    local = isinstance(document, File) and not is_url(document.path)
    return File(str(Path(document.path).absolute())) if local else document  # type: ignore[union-attr]
