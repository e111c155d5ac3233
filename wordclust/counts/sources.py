"""Counts of word pairs from any corpus: text, count files, or shards spread over a cluster. And counts of tags."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from wordclust.counts.pairs import Counts, PairShard, add_shards, count_corpus, count_text
from wordclust.runtime import store
from wordclust.runtime.errors import Flag, InputError
from wordclust.runtime.files import PathLike, is_url, open_raw
from wordclust.runtime.scheduler import open_scheduler
from wordclust.runtime.store import StoredMatrix
from wordclust.runtime.terminal import progress
from wordclust.text.batch import composed
from wordclust.text.corpus import Corpus, as_corpus, new_cutoffs
from wordclust.text.formats.tagged import Tagged, one_word, read_tagged
from wordclust.text.reader import Text, find_text
from wordclust.text.settings import CUTOFFS, TaggedSettings, TextSettings
from wordclust.text.sources.arguments import Source, file_names
from wordclust.text.sources.catalogue import nltk_tagged
from wordclust.text.sources.documents import Document, File, find_files
from wordclust.text.vocabulary import Vocabulary, require_words

KIND, VERSION = "counts", 2  # version 1 lacks only settings that have defaults
_MOST_SHARDS = 512  # tasks; each one's counts must be sent and added, so many small files share one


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
        if not all(part.is_sound() for part in source):
            raise InputError("these counts were changed and no longer add up: leave out words with ", Flag("min_count"))
        return _add(iter(source), source[0].name, given, window, len(source))
    if isinstance(source, Corpus):
        settings = new_cutoffs(source.settings, given, source.name)
        whole = replace(source, settings=replace(settings, min_count=1, max_words=None))
        return replace(count_corpus(whole, window or 1), settings=settings)
    text = find_text(source, given)
    paths = [file.path for file in text.files]
    if paths and store.stored_kind(paths[0]) == KIND:
        if len(paths) < len(text.documents):
            raise InputError("count files and text cannot be mixed: count the text first")
        return _add(map(read_counts, paths), text.name, given, window, len(paths))
    if scheduler and any(file.is_pipe for file in text.files):
        remedy = "give files or URLs, or leave out ", Flag("scheduler")
        raise InputError("workers cannot read standard input or a pipe: ", *remedy)
    text = text.resolved()
    return _count_remotely(text, window or 1, scheduler) if scheduler else count_text(text, window or 1)


class _StoredCounts(msgspec.Struct):
    settings: TextSettings
    vocabulary: Vocabulary
    pairs: list[StoredMatrix]


def write_counts(counts: Counts, path: PathLike) -> None:
    pairs = [StoredMatrix.of(matrix) for matrix in counts.pairs]
    store.save(path, KIND, VERSION, _StoredCounts(counts.settings, counts.vocabulary, pairs))


def read_counts(path: PathLike) -> Counts:
    with open_raw(path) as stream:
        stored: _StoredCounts = store.read(stream, path, KIND, {1: _StoredCounts, VERSION: _StoredCounts})
    with suppress(ValueError, IndexError):
        counts = Counts(str(path), stored.settings, stored.vocabulary, [part.view().copy() for part in stored.pairs])
        if counts.is_sound():
            return counts
    raise InputError(f"{path} is damaged: count the text again")


def _add(parts: Iterator[Counts], name: str, given: Mapping[str, Any], window: int | None, number: int) -> Counts:
    """The sum of `number` parts, which must have been counted alike."""
    first = next(parts)
    settings, window = new_cutoffs(first.settings, given, name), window or len(first.pairs)
    if number == 1 and window <= len(first.pairs):
        return replace(first, settings=settings, pairs=first.pairs[:window])

    def as_shard(part: Counts) -> PairShard:
        for cutoff in CUTOFFS - given.keys():
            if getattr(part.settings, cutoff) != getattr(settings, cutoff):
                raise InputError(f"{first.name} and {part.name} differ in ", Flag(cutoff), ": give one for their sum")
        if part.settings.signature != settings.signature:
            raise InputError(f"{part.name} was tokenized or cased differently: count every shard the same way")
        if len(part.pairs) < window:
            raise InputError(f"{part.name} has a window of {len(part.pairs)}: count it with ", Flag("window", window))
        return PairShard(part.vocabulary.words, part.pairs[:window])

    return add_shards(name, settings, map(as_shard, chain([first], parts)), window)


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
    if isinstance(document, File) and not is_url(document.path):
        return File(str(Path(document.path).absolute()))
    return document


def count_tags(source: Source, given: dict[str, object], tagged: TaggedSettings) -> Counter[Tagged]:
    """How often each word has each tag. `source` is paths or `nltk:NAME`, or sentences of (word, tag) pairs."""
    settings, found = TextSettings.take(given), Counter[Tagged]()
    for item in file_names(source) or source:
        if not isinstance(item, str | os.PathLike):
            found.update(_checked(item))
        elif str(item).startswith("nltk:"):
            found.update(nltk_tagged(str(item).removeprefix("nltk:"), tagged.tagset))
        else:
            for file in find_files(os.fspath(item)):
                found.update(read_tagged(file.path, settings.encoding))
    if not found:
        raise InputError("the tagged text is empty: give word/TAG lines, CoNLL-U or nltk:NAME")
    counts = Counter[Tagged]()
    for (word, tag), count in found.items():
        counts[settings.normalize(one_word(composed(word))), composed(str(tag))] += count
    return counts


def _checked(sentence: Iterable[Tagged]) -> Iterator[Tagged]:
    for pair in sentence:
        if isinstance(pair, str) or len(pair) != 2:
            raise InputError(f"a tagged sentence is a list of (word, tag) pairs, and {pair!r:.40} is no pair")
        yield pair[0], pair[1]
