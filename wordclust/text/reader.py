"""From a source to a stream of batches."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from wordclust.runtime.errors import InputError, notices
from wordclust.runtime.parallel import parallel_map
from wordclust.runtime.progress import progress
from wordclust.text.batch import END, START, UNKNOWN, UPPER_UNKNOWN, Batch
from wordclust.text.formats.recognition import SAMPLE_CHARACTERS, is_raw, refuse_unsegmented
from wordclust.text.lexicon import composed, split_whitespace
from wordclust.text.settings import TextSettings, TokenSettings
from wordclust.text.sources.arguments import Files, Sentences, Settled, Source, as_source
from wordclust.text.sources.catalogue import is_named, read_named
from wordclust.text.sources.documents import (
    Chunk,
    Document,
    File,
    as_lines,
    find_files,
    refuse_nul,
    sentences_as_passages,
)

R = TypeVar("R")

_GROUP_CHARACTERS = 2 << 20
_SAMPLED_DOCUMENTS = 8
_SEAM = "\0"  # a sentence that stands between texts which are tokenized together; no text may hold it

Group = list[tuple[int, Chunk]]  # chunks, each with the number of its document


class Piece(NamedTuple):
    """A batch, and where its texts came from. A text is a record, or a stretch of any other document."""

    batch: Batch
    edges: np.ndarray  # text i is tokens edges[i] to edges[i + 1]
    documents: np.ndarray  # the number of each text's document
    is_record: np.ndarray


@dataclass(frozen=True)
class Text(Settled):
    """Documents, and the settings with which to read them. They are read each time that they are asked for."""

    name: str
    documents: list[Document]
    settings: TextSettings

    @property
    def paths(self) -> list[str]:
        return [document.path for document in self.documents if isinstance(document, File)]

    def batches(self, blanks: bool = False) -> Iterator[Batch]:
        """The sentences in order. With `blanks` there is exactly one for each line or record, even an empty one."""
        return self.map(lambda batch: batch, blanks)

    def map(self, function: Callable[[Batch], R], blanks: bool = False) -> Iterator[R]:
        """Tokenize as `batches` does and apply `function`, on every thread, in order."""

        def work(group: Group) -> R:
            return function(self._tokenize(group, "", blanks))

        return self._on_threads(work, blanks)

    def located(self) -> Iterator[Piece]:
        """`batches`, with the edges of files and records."""

        def work(group: Group) -> Piece:
            sizes = [len(chunk.texts) for _, chunk in group]
            if sizes == [1]:
                batch = self._tokenize(group, "", False)
                seams = np.array([len(batch.ids)])
            else:
                batch, seams = self._tokenize(group, _SEAM + "\n", False).parted_at(_SEAM)
            documents = np.repeat([number for number, _ in group], sizes)
            is_record = np.repeat([chunk.kind == "records" for _, chunk in group], sizes)
            return Piece(batch, np.append(0, seams), documents, is_record)

        return self._on_threads(work, False)

    def resolved(self) -> "Text":
        """This text with `auto` replaced by the way of tokenizing that suits it, which is announced."""
        if self.settings.tokenize != "auto":
            return self
        sample = self.sample()
        refuse_unsegmented(sample, self.name)
        raw = is_raw(sample)
        what = f"{self.name} ({len(self.paths):,} files)" if len(self.paths) > 1 else self.name
        if raw:
            notices.info("reading %s as raw prose; if it is already tokenized, give --tokenize whitespace", what)
        else:
            notices.info("reading %s as tokenized text, split at whitespace", what)
        return replace(self, settings=replace(self.settings, tokenize="prose" if raw else "whitespace"))

    def sample(self) -> str:
        """The starts of a few evenly spread documents, leaving out those that are words already."""
        step = max(math.ceil(len(self.documents) / _SAMPLED_DOCUMENTS), 1)
        chunks = [chunk for document in self.documents[::step] for chunk in document.sample(self.settings)]
        starts = ["\n".join(chunk.texts)[:SAMPLE_CHARACTERS] for chunk in chunks if chunk.kind != "words"]
        return "\n".join(start[: 2 * SAMPLE_CHARACTERS // len(starts)] for start in starts)

    def _on_threads(self, work: Callable[[Group], R], blanks: bool) -> Iterator[R]:
        with progress(None, "reading", unit=" characters") as bar:
            yield from parallel_map(work, _groups(self._chunks(blanks), bar.update))

    def _chunks(self, blanks: bool) -> Iterator[tuple[int, Chunk]]:
        """Chunks in which no sentence runs on past the end of a line."""
        is_prose = self.settings.tokenize == "prose"
        for number, document in enumerate(self.documents):
            chunks = document.chunks(self.settings)
            if is_prose and not (blanks or self.settings.lines):
                chunks = _unwrapped(chunks)
            for chunk in chunks:
                # Records that are known to be a sentence each are read as the lines of a file are.
                if chunk.kind == "records" and (blanks or not (is_prose or "\n" in "".join(chunk.texts))):
                    chunk = Chunk([as_lines(chunk.texts)], "lines")
                yield number, chunk

    def _tokenize(self, group: Group, seam: str, blanks: bool) -> Batch:
        texts = (text for _, chunk in group for text in chunk.texts)
        text = "".join([text + seam if text.endswith("\n") else text + "\n" + seam for text in texts])
        if self.settings.tokenize == "prose" and group[0][1].kind != "words":
            from wordclust.text.tokenizers.prose import split_prose

            batch = split_prose(text, blanks or self.settings.lines)
        else:
            batch = split_whitespace(text)
        if self.settings.lowercase:
            batch = Batch([word.lower() for word in batch.words], batch.ids)
        return batch.without_markers(split=False) if blanks else batch.without_markers(split=True).without_blanks()


def open_text(source: Source, given: Mapping[str, Any]) -> Text:
    """`source`, ready to be read. `given` holds the text settings that the user chose, among others."""
    return find_text(source, given).resolved()


def find_text(source: Source, given: Mapping[str, Any]) -> Text:
    """`source`'s documents. None is opened, so `tokenize` may still be `auto`."""
    source, chosen = as_source(source), TextSettings.chosen(given)
    if isinstance(source, Text):
        return replace(source, settings=replace(source.settings, **chosen))
    if isinstance(source, Sentences):
        return Text("the text", source.documents, TextSettings(**chosen))
    if not isinstance(source, Files):
        raise InputError(f"text is needed here, not {type(source).__name__}")
    names = source.names
    documents: list[Document] = []
    for name in names:
        if is_named(name):
            if Path(name).exists():
                notices.warning("reading the named corpus %s; for the file or folder, write ./%s", name, name)
            passages, tokenize = read_named(name)
            chosen.setdefault("tokenize", tokenize)
            documents += passages
        else:
            documents += find_files(name)
    files = Counter(document.identity for document in documents if isinstance(document, File))
    for path, times in files.most_common(1):
        if times > 1:
            notices.warning("%s is named %d times, and counts that often", path, times)
    title = names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1} more"
    text = Text("standard input" if title == "-" else title, documents, TextSettings(**chosen))
    if text.settings.tokenize != "auto" and len(files) > len(names):
        notices.info("reading %s (%d files)", title, len(files))
    return text


def sentence_batches(sentences: Iterable[Any], settings: TextSettings) -> Iterator[Batch]:
    """Exactly one sentence for each string or list of words. `auto` counts as `whitespace`."""
    return Text("the text", list(sentences_as_passages(sentences)), settings).batches(blanks=True)


def sentence_splitter(settings: TokenSettings) -> Callable[[str], list[str]]:
    """A function that gives one string's words as `sentence_batches` would, without the cost of a batch."""
    split: Callable[[str], list[str]] = str.split
    if settings.tokenize == "prose":
        from wordclust.text.tokenizers.prose import prose_words as split
    lowercase, composes = settings.lowercase, settings.tokenize != "prose"

    def words(sentence: str) -> list[str]:
        refuse_nul(sentence)
        found = split(composed(sentence) if composes and not sentence.isascii() else sentence)
        if lowercase:
            found = " ".join(found).lower().split()
        if "<" in sentence:
            found = [UNKNOWN if word == UPPER_UNKNOWN else word for word in found if word not in (START, END)]
        return found

    return words


def _unwrapped(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """One document's prose, with a line for each paragraph."""
    from wordclust.text.tokenizers.prose import unwrap

    for first in islice(chunks, 1):
        whole = chain([first], chunks)
        if first.kind == "running":
            yield from (Chunk([text], "lines") for text in unwrap(chunk.texts[0] for chunk in whole))
        elif first.kind == "records":
            for chunk in whole:
                yield Chunk(["".join(unwrap([text])) if "\n" in text else text for text in chunk.texts], "records")
        else:
            yield from whole


def _groups(chunks: Iterable[tuple[int, Chunk]], report: Callable[[int], Any]) -> Iterator[Group]:
    """Short chunks together, since much of the work is done once for each distinct word of a batch."""
    group: Group = []
    size = 0
    for number, chunk in chunks:
        if group and (chunk.kind == "words") != (group[0][1].kind == "words"):
            yield group
            group, size = [], 0
        group.append((number, chunk))
        size += sum(map(len, chunk.texts)) + len(chunk.texts)
        if size >= _GROUP_CHARACTERS:
            report(size)
            yield group
            group, size = [], 0
    if group:
        yield group
