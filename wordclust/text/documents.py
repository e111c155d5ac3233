"""The kinds of document that text comes from, and finding the files that a path stands for."""

import glob
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wordclust.runtime.errors import InputError
from wordclust.runtime.files import is_url, read_chunks


@dataclass(frozen=True)
class File:
    """A path, an fsspec URL, or `-`."""

    path: str
    tokenized = False
    wrapped = True

    @property
    def identity(self) -> str:
        """The same for every path to one local file."""
        return self.path if is_url(self.path) else os.path.realpath(self.path)

    def chunks(self, encoding: str) -> Iterator[str]:
        return read_chunks(self.path, encoding, "--encoding")


@dataclass(frozen=True)
class Passage:
    """Text in memory. If it is `tokenized`, it is split on whitespace whatever the settings say."""

    text: str
    tokenized: bool
    wrapped: bool = True  # whether a sentence of prose may run on to the next line

    def chunks(self, encoding: str) -> Iterator[str]:
        if "\0" in self.text:
            raise InputError("the text holds a NUL character: it may have been decoded with the wrong encoding")
        yield self.text


Document = File | Passage


def sentences_as_passages(sentences: Iterable[Any]) -> list[Passage]:
    """Sentences in memory, each a string or a list of words, as passages with a line for each."""
    passages: list[Passage] = []
    lines: list[str] = []
    tokenized = False

    def flush() -> None:
        if lines:
            passages.append(Passage("\n".join(lines) + "\n", tokenized, wrapped=False))
            lines.clear()

    for sentence in sentences:
        if isinstance(sentence, str) == tokenized or len(lines) == 20_000:
            flush()
            tokenized = not isinstance(sentence, str)
        lines.append((_join(sentence) if tokenized else sentence).replace("\n", " "))
    flush()
    return passages


def _join(words: Any) -> str:
    try:
        words = list(words)
        line = " ".join(words)
    except TypeError:
        raise InputError(f"a sentence is a string or a list of strings, not {words!r:.60}") from None
    if line.count(" ") >= len(words) or not line.isprintable():
        for word in words:
            if len(word.split()) > 1:
                raise InputError(f"the word {word!r:.60} holds a space: split it, or join its parts with _")
    return line


def find_files(pattern: str) -> list[File]:
    """The files that a path, folder, glob or URL names, in order. Hidden files count only if named outright."""
    if is_url(pattern):
        found = _find_remote(pattern)
    elif pattern == "-" or (Path(pattern).exists() and not Path(pattern).is_dir()):
        found = [pattern]
    elif Path(pattern).is_dir():
        found = _walk(pattern)
    else:
        matches = sorted(glob.glob(os.path.expanduser(pattern), recursive=True))  # noqa: PTH207, PTH111
        found = [file for match in matches for file in (_walk(match) if Path(match).is_dir() else [match])]
    if not found:
        raise InputError(f"{pattern} holds no files" if Path(pattern).is_dir() else f"there is no file {pattern}")
    return [File(path) for path in dict.fromkeys(found)]


def _hidden(name: str) -> bool:
    return name.startswith(".") or name.lower() in ("__macosx", "thumbs.db", "desktop.ini")


def _walk(folder: str) -> list[str]:
    def refuse(error: OSError) -> None:
        raise InputError(f"cannot read {error.filename}: {error.strerror}")

    found = []
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        inside = Path(parent).resolve()
        folders[:] = [f for f in folders if not _hidden(f) and not inside.is_relative_to(Path(parent, f).resolve())]
        found += [str(Path(parent, name)) for name in files if not _hidden(name)]
    return sorted(found)


def _find_remote(url: str) -> list[str]:
    import fsspec

    try:
        system, path = fsspec.url_to_fs(url)
        if "::" in url or system.isfile(path):  # a chain of protocols names one file
            return [url]
        found = system.glob(path) if "*" in path else system.find(path)
        top = path.partition("*")[0].rpartition("/")[0] if "*" in path else path
        visible = [file for file in found if not any(map(_hidden, file.removeprefix(top).split("/")))]
        return [system.unstrip_protocol(file) for file in sorted(visible) if system.isfile(file)]
    except (OSError, ValueError, ImportError) as error:
        raise InputError(f"cannot read {url}: {error}") from None
