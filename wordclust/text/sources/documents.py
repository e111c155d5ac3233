"""Documents: the files that a path, folder, glob or URL names, and sentences and tables in memory.

Each is read as a series of chunks.
"""

import glob
import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

from wordclust.runtime.errors import InputError, notices
from wordclust.runtime.files import CHUNK_CHARACTERS, decode_chunks, expand_home, is_http, is_url, open_bytes, url_parts
from wordclust.text.formats import delimited, records, tagged
from wordclust.text.formats.markup import Elements
from wordclust.text.formats.patterns import Pattern
from wordclust.text.formats.recognition import (
    DOC_LINE,
    FIRST_FIELD,
    SAMPLE_CHARACTERS,
    choose_format,
    format_by_name,
    is_xml,
    recipe_by_name,
)
from wordclust.text.settings import TokenSettings

Kind = Literal["running", "lines", "words", "tokens", "records"]
"""Running text may be hard-wrapped, and lines never are. Words and tokens are lines that were split: see `Given`."""

_PASSAGE_SENTENCES = 20_000  # joined at a time

# Names that hold no data. They count only if they are named outright.
_NOT_DATA = re.compile(
    r"""(?ix)
    \..* | ~\$.* | .*(~|\.bak|\.orig|\.swp) | \#.*\# | __macosx | thumbs\.db | desktop\.ini  # hidden files, backups
    | (readme|licen[cs]e|copying)(\.(md|txt|rst))? | citation\.(cff|bib)
    | _(success|metadata|common_metadata|temporary|delta_log|spark_metadata|(committed|started)_.*)  # Spark's
    | (dataset_infos?|dataset_dict|state)\.json  # Hugging Face's
    """
)
_SPLIT = re.compile(r"(?i)(?<![a-z])(train|test|valid|val|dev)(?:ing|ation)?(?![a-z])")


class Chunk(NamedTuple):
    """A piece of a document: one text of whole lines, or the texts of several records."""

    texts: list[str]
    kind: Kind
    skipped: int | None = None  # the lines that a pattern passed over, if one was used


@dataclass(frozen=True)
class File:
    """A path, an fsspec URL, or `-`."""

    path: str
    folder: str | None = None  # if the user named that, and not the file
    _begun: list[Iterator[Chunk]] = field(default_factory=list, compare=False, repr=False)  # of a sampled pipe

    @property
    def identity(self) -> str:
        """The same for every path to one local file."""
        return self.path if is_url(self.path) else os.path.realpath(self.path)

    @property
    def is_pipe(self) -> bool:
        return self.path == "-" or not (is_url(self.path) or os.path.isfile(self.path))  # noqa: PTH113

    def chunks(self, settings: TokenSettings) -> Iterator[Chunk]:
        return self._begun.pop() if self._begun else self._chunks(settings, CHUNK_CHARACTERS)

    def sample(self, settings: TokenSettings) -> Iterator[Chunk]:
        """Small chunks, for a caller that needs only the start. A pipe gives one, which `chunks` will give again."""
        if not self.is_pipe:
            return self._chunks(settings, SAMPLE_CHARACTERS)
        chunks = self.chunks(settings)
        first = list(islice(chunks, 1))
        self._begun.append(chain(first, chunks))
        return iter(first)

    def _chunks(self, settings: TokenSettings, size: int) -> Iterator[Chunk]:
        if recipe := recipe_by_name(self.path, settings):
            settings = TokenSettings(encoding=settings.encoding, text_pattern=recipe.value)
        return _matched(self._read(settings, size), settings.text_pattern, self.path)

    def _read(self, settings: TokenSettings, size: int) -> Iterator[Chunk]:
        """The text in the file's format, before any pattern. Parquet and XML are told and read as bytes."""
        with open_bytes(self.path) as stream:
            start = stream.peek(5)  # type: ignore[attr-defined]
            if not settings.text_format and (start.startswith(b"PAR1\x15") or format_by_name(self.path) == "parquet"):
                in_place = isinstance(stream, io.BufferedReader) and stream.seekable()
                whole = stream if in_place else io.BytesIO(stream.read())
                yield from _records(records.parquet_texts(whole, settings.text_field, self.path))
                return
            texts = decode_chunks(stream, self.path, settings.encoding, "encoding", size)
            if settings.text_field is not None and not settings.text_format and is_xml(self.path, start):
                pieces = iter(lambda: stream.read(size), b"") if settings.encoding == "utf-8" else texts
                yield from _records(Elements(settings.text_field, self.path).read(pieces))
            elif first := next(texts, ""):
                chosen = choose_format(self.path, first, texts, settings)
                yield from self._parse(chosen, chain([first], texts), settings.text_field)

    def _parse(self, chosen: str, texts: Iterator[str], wanted: str | None) -> Iterator[Chunk]:
        if chosen == "conll":
            return (Chunk([as_lines(block)], "words") for block in _blocks(tagged.sentence_lines(texts, self.path)))
        if chosen in ("csv", "tsv"):
            return _records(delimited.column_texts(texts, wanted, self.path, tabs=chosen == "tsv"))
        if chosen in ("json", "jsonl"):
            read = records.json_texts if chosen == "json" else records.jsonl_texts
            return _records(read(texts, wanted, self.path))
        if chosen == "kaldi":
            return _without_ids(texts, self.path)
        return (Chunk([DOC_LINE.sub("", text) if chosen == "doc" else text], "running") for text in texts)


@dataclass(frozen=True)
class Passage:
    """Text in memory."""

    text: str
    kind: Kind

    def chunks(self, settings: TokenSettings) -> Iterator[Chunk]:
        refuse_nul(self.text)
        pattern = settings.text_pattern if self.kind == "lines" else None  # The others are words, or a named corpus.
        return _matched(iter([Chunk([self.text], self.kind)]), pattern, "the text")

    sample = chunks


@dataclass(frozen=True, eq=False)
class Table:
    """Records in memory: a list of dicts, or anything with columns."""

    rows: Any

    def chunks(self, settings: TokenSettings) -> Iterator[Chunk]:
        read = records.record_texts if isinstance(self.rows, list) else records.frame_texts
        return _matched(_records(read(self.rows, settings.text_field, "the table")), settings.text_pattern, "the table")

    sample = chunks


Document = File | Passage | Table


def find_files(pattern: str) -> list[File]:
    """The files that a path, folder, glob or URL names, in order."""
    found = _find_remote(pattern) if is_url(pattern) else _find_local(expand_home(pattern))
    if not found:
        raise InputError(f"{pattern} holds no files" if Path(pattern).is_dir() else f"there is no file {pattern}")
    is_glob = glob.escape(pattern) != pattern and not os.path.isdir(pattern)  # noqa: PTH112
    folder = None if is_glob or found == [pattern] else pattern
    return [File(path, folder) for path in dict.fromkeys(found)]


def refuse_splits(files: list[File]) -> None:
    """Refuse a folder that holds a data set's training and held-out parts."""
    for folder in dict.fromkeys(file.folder for file in files if file.folder):
        paths = [file.path.replace(os.sep, "/") for file in files if file.folder == folder]
        shared = os.path.commonprefix(paths).rfind("/") + 1  # noqa: RUF071
        names = [path[shared:] for path in paths]
        spelled = [split[1] for name in names if (split := _SPLIT.search(name))]
        splits = [split.lower() for split in spelled]
        if 2 * len(splits) > len(names) and len(set(splits)) > 1:  # in most names, so not by chance
            one = spelled[splits.index("train") if "train" in splits else 0]
            parts, example = ", ".join(sorted(set(splits))), f"{folder.rstrip('/')}/**/*{one}*"
            raise InputError(f"{folder} holds several splits ({parts}): name the files of one, as in {example!r}")


def _find_local(pattern: str) -> list[str]:
    if os.path.isdir(pattern):  # noqa: PTH112
        return _walk(pattern)
    if pattern == "-" or os.path.exists(pattern):  # noqa: PTH110
        return [pattern]
    # A folder that exists is meant as it is spelled, even if it is called `proj [2020]`.
    folder = next((str(parent) for parent in Path(pattern).parents if os.path.isdir(parent)), ".")  # noqa: PTH112
    if pattern.startswith(folder) and folder != ".":
        pattern = glob.escape(folder) + pattern.removeprefix(folder)
    matches = sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207
    if not _NOT_DATA.fullmatch(Path(pattern).name):
        matches = [match for match in matches if not _NOT_DATA.fullmatch(Path(match).name)]
    return [file for match in matches for file in (_walk(match) if Path(match).is_dir() else [match])]


def _walk(folder: str) -> list[str]:
    def refuse(error: OSError) -> None:
        raise InputError(f"cannot read {error.filename}: {error.strerror}")

    found = []
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        kept = (name for name in folders if not _NOT_DATA.fullmatch(name))
        # A link to a folder above would be followed for ever.
        folders[:] = [name for name in kept if not Path(parent).resolve().is_relative_to(Path(parent, name).resolve())]
        found += [str(Path(parent, name)) for name in files if not _NOT_DATA.fullmatch(name)]
    return sorted(found)


def _find_remote(url: str) -> list[str]:
    if is_http(url):  # where ? starts a query, and nothing lists a folder
        return [url]
    import fsspec

    before, link, after = url_parts(url)
    try:
        system, path = fsspec.url_to_fs(link + after)
        if system.isfile(path):
            return [url]
        wildcard = re.search(r"[*?[]", path)
        found = system.glob(path) if wildcard and not system.isdir(path) else system.find(path)
        top = (path[: wildcard.start()] if wildcard else path).rpartition("/")[0]  # the folders that the user named
        kept = [file for file in sorted(found) if not any(map(_NOT_DATA.fullmatch, file.removeprefix(top).split("/")))]
        return [before + system.unstrip_protocol(file) + after for file in kept if system.isfile(file)]
    except Exception as error:  # each file system has error types of its own
        raise InputError(f"cannot read {url}: {error}") from None


def is_table(given: object) -> bool:
    """Whether `given` has named columns, as a DataFrame has."""
    return hasattr(type(given), "columns") or hasattr(type(given), "column_names")


def documents_in_memory(sentences: Iterable[Any]) -> list[Document]:
    """A table, records, or sentences that are each a string or a list of words."""
    if is_table(sentences):
        return [Table(sentences)]
    items = iter(sentences)
    first = list(islice(items, 1))
    if first and isinstance(first[0], Mapping):
        return [Table([*first, *items])]
    return list(sentences_as_passages(chain(first, items)))


def sentences_as_passages(sentences: Iterable[Any], lists: Kind = "tokens") -> list[Passage]:
    """Passages with a line for each sentence. Those that are lists of strings are of the kind `lists`."""
    passages = []
    for block in _blocks(iter(sentences)):
        for kind, group in groupby(block, type):
            if issubclass(kind, str):
                passages.append(Passage(as_lines(list(group)), "lines"))
            else:
                passages.append(Passage("\n".join(map(_join, group)) + "\n", lists))
    return passages


def as_lines(texts: list[str]) -> str:
    """Exactly one line for each text."""
    joined = "\n".join([*texts, ""])
    if joined.count("\n") == len(texts):
        return joined
    return "".join([text.replace("\n", " ") + "\n" for text in texts])


def refuse_nul(text: str) -> None:
    if "\0" in text:
        raise InputError("the text holds a NUL character: it may have been decoded with the wrong encoding")


def _matched(chunks: Iterator[Chunk], pattern: str | None, name: str) -> Iterator[Chunk]:
    """What `pattern` picks out of lines or of each record. A last chunk may have only skipped lines."""
    if pattern is None:
        yield from chunks
        return
    read = Pattern(pattern, name).read
    for kind, group in groupby(chunks, lambda chunk: chunk.kind):
        if kind == "records":
            for chunk in group:
                found = [next(read([record or "\n"])) for record in chunk.texts]
                yield Chunk(["\n\n".join(texts) for texts, _ in found], kind, sum(skipped for _, skipped in found))
            continue
        skipped = 0
        for matches in read(chunk.texts[0] for chunk in group):
            skipped += matches.skipped
            if matches.texts:
                yield Chunk([as_lines(matches.texts)], "lines", skipped)
                skipped = 0
        if skipped:
            yield Chunk([], "lines", skipped)


def _without_ids(texts: Iterator[str], name: str) -> Iterator[Chunk]:
    """Kaldi's transcripts. The option holds for every file of a command, so one with no ids draws a warning."""
    ids: list[str] = []
    for text in texts:
        ids = ids or FIRST_FIELD.findall(text, 0, SAMPLE_CHARACTERS)
        yield Chunk([FIRST_FIELD.sub("", text.removesuffix("\n") + "\n")], "lines")
    if len(set(ids)) < len(ids) and 2 * sum(map(str.isalpha, ids)) > len(ids):
        notices.warning("the lines of %s start with words such as %r, which were dropped as ids", name, ids[0][:40])


def _join(words: Any) -> str:
    try:
        if isinstance(words, Mapping):
            raise TypeError
        words = words if isinstance(words, list) else list(words)
        line = " ".join(words)
    except TypeError:
        raise InputError(f"a sentence is a string or a list of strings, not {words!r:.60}") from None
    if line.count(" ") < len(words) and line.isprintable():
        return line
    for word in words:
        if len(word.split()) > 1:
            raise InputError(f"the word {word!r:.60} holds a space: split it, or join its parts with _")
    return line.replace("\n", " ")


def _blocks(items: Iterator[Any]) -> Iterator[list[Any]]:
    while block := list(islice(items, _PASSAGE_SENTENCES)):
        yield block


def _records(blocks: Iterable[list[str]]) -> Iterator[Chunk]:
    """Escapes can put into a record what a text file's reader never lets through."""
    for texts in filter(None, blocks):
        joined = "".join(texts)
        if "\r" in joined or "\0" in joined:
            texts = [text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", " ") for text in texts]
        yield Chunk(texts, "records")
