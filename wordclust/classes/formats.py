"""Class files: ours, wcluster's, ClusterCat's, mkcls's and SRILM's. docs/formats.md describes each."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from wordclust.classes.clustering import Clustering
from wordclust.classes.settings import WriteSettings
from wordclust.runtime.errors import InputError
from wordclust.runtime.files import PathLike, read_lines, write_compressible, write_text
from wordclust.text.batch import END, START

_FIRST_MKCLS_CLASS = 2  # GIZA++ keeps 0 and 1 for itself


def class_lines(classes: Clustering, format: str) -> Iterator[str]:
    return _WRITERS[WriteSettings(format=format).format](classes)  # type: ignore[arg-type]


def write_classes(classes: Clustering, path: PathLike, format: str) -> list[str]:
    if format != "mkcls":
        write_text(path, "".join(class_lines(classes, format)))
        return [str(path)]
    categories = [list[str]()] * _FIRST_MKCLS_CLASS + classes.members
    with write_compressible(path) as stream:  # the main file appears last
        stream.write("".join(_write_mkcls(classes)).encode())
        write_text(f"{path}.cats", (f"{i}:{''.join(f'{w},' for w in words)}\n" for i, words in enumerate(categories)))
    return [str(path), f"{path}.cats"]


def srilm_names(words: list[str], count: int) -> list[str]:
    """`count` class names that differ from every word."""
    prefix = "CLASS-"
    while any(word.startswith(prefix) and word[len(prefix) :].isdigit() for word in words):
        prefix = "_" + prefix
    return [f"{prefix}{label}" for label in range(count)]


def srilm_lines(words: list[str], names: list[str], labels: np.ndarray, emissions: np.ndarray) -> Iterator[str]:
    for i in np.argsort(labels, kind="stable").tolist():
        yield f"{names[labels[i]]} {emissions[i]:.9g} {words[i]}\n"


def _counts(classes: Clustering, format: str) -> np.ndarray:
    if classes.counts is None:
        raise InputError(f"the {format} format needs word counts, which {classes.method} lacks: give --corpus")
    return classes.counts


def _write_tsv(classes: Clustering) -> Iterator[str]:
    return (f"{word}\t{label}\n" for word, label in zip(classes.words, classes.labels.tolist(), strict=True))


def _write_mkcls(classes: Clustering) -> Iterator[str]:
    pairs = sorted(zip(classes.words, classes.labels.tolist(), strict=True))
    return (f"{word}\t{label + _FIRST_MKCLS_CLASS}\n" for word, label in pairs)


def _write_paths(classes: Clustering) -> Iterator[str]:
    counts = dict(zip(classes.words, _counts(classes, "paths").tolist(), strict=True))
    for bits, words in sorted(zip(classes.paths, classes.members, strict=True)):
        yield from (f"{bits}\t{word}\t{counts[word]}\n" for word in words)


def _write_srilm(classes: Clustering) -> Iterator[str]:
    counts = np.maximum(_counts(classes, "srilm"), 1)
    emissions = counts / np.bincount(classes.labels, counts)[classes.labels]
    return srilm_lines(classes.words, srilm_names(classes.words, classes.k), classes.labels, emissions)


def _write_soft(classes: Clustering) -> Iterator[str]:
    shares = classes.memberships
    for i, line in enumerate(_write_tsv(classes)):
        pairs = [(classes.labels[i], 1.0)]
        if shares is not None:
            span = slice(shares.indptr[i], shares.indptr[i + 1])
            pairs = list(zip(shares.indices[span], shares.data[span], strict=True))
        yield f"{line[:-1]}\t{' '.join(f'{label}:{share:.6g}' for label, share in pairs)}\n"


_WRITERS: dict[str, Callable[[Clustering], Iterator[str]]] = {
    "tsv": _write_tsv,
    "paths": _write_paths,
    "mkcls": _write_mkcls,
    "srilm": _write_srilm,
    "soft": _write_soft,
}

_NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_COUNT = r"(?P<count>[0-9]{1,15})"
# In the order in which they are tried, on lines whose fields are parted by single spaces.
_LINES = {
    "paths": re.compile(rf"(?P<name>[01]+) (?P<word>\S+) {_COUNT}"),
    "tsv": re.compile(rf"(?P<word>\S+) (?P<name>-?[0-9]+)(?: {_COUNT})?"),
    "soft": re.compile(rf"(?P<word>\S+) (?P<name>[0-9]+)(?P<shares>(?: [0-9]+:{_NUMBER})+)"),
    "srilm": re.compile(rf"(?P<name>\S+) {_NUMBER} (?P<word>\S+)"),
    "named": re.compile(r"(?P<word>\S+) (?P<name>\S+)"),
}
_HEADER = re.compile(r"(?i)(word|token|bits|path)s? (class|cluster|label|id|word)\w*( \w+)?")


class _Line(NamedTuple):
    number: int
    text: str


def read_class_file(path: PathLike, format: str | None = None, encoding: str = "utf-8") -> Clustering:
    lines = [
        _Line(number, " ".join(unicodedata.normalize("NFC", line).split()))
        for number, line in enumerate(read_lines(path, encoding), 1)
        if line.strip()
    ]
    if lines and _HEADER.fullmatch(lines[0].text):
        del lines[0]
    kind, matches = _match(path, lines, "tsv" if format == "mkcls" else format)

    entries: dict[str, re.Match[str]] = {}
    for line, match in zip(lines, matches, strict=True):
        word = match["word"]
        if word not in (START, END) and entries.setdefault(word, match)["name"] != match["name"]:
            raise InputError(f"{path}, line {line.number}: {word!r:.40} is in two classes; keep one of its lines")
    if not entries:
        raise InputError(f"{path} lists no words: give a class file, such as one from wordclust cluster")

    names = sorted(
        {entry["name"] for entry in entries.values()}, key=lambda name: (kind != "paths" and len(name), name)
    )
    labels = {name: label for label, name in enumerate(names)}
    counts = [entry.groupdict().get("count") for entry in entries.values()]
    return Clustering(
        list(entries),
        np.array([labels[entry["name"]] for entry in entries.values()], np.int32),
        str(path),
        counts=None if None in counts else np.array(counts).astype(np.int64),
        memberships=_memberships(path, list(entries.values()), labels) if kind == "soft" else None,
        own_names=names,
        named_by_bits=kind == "paths",
    )


def _match(path: PathLike, lines: list[_Line], format: str | None) -> tuple[str, list[re.Match[str]]]:
    """The first format that every line fits. Failing that, an error at the line where the likeliest one stops."""
    furthest = 0
    for kind in ["tsv", "named"] if format == "tsv" else [format] if format else _LINES:
        matches = []
        for line in lines:
            if not (match := _LINES[kind].fullmatch(line.text)):
                break
            matches.append(match)
        else:
            if kind == "named" and lines:
                _refuse_doubtful_names(path, lines, matches)
            return kind, matches
        furthest = max(furthest, len(matches))
    raise InputError(
        f"{path}, line {lines[furthest].number}: {lines[furthest].text!r:.60} is not a line of a class file; "
        "expected 'word class', 'bits word count' or 'CLASS probability word' throughout"
    )


def _refuse_doubtful_names(path: PathLike, lines: list[_Line], matches: list[re.Match[str]]) -> None:
    """Classes may have any names, but a few among numbers are stray lines, such as a title."""
    strays = [line for line, match in zip(lines, matches, strict=True) if not match["name"].isdigit()]
    if 0 < len(strays) < len(lines) / 2:
        raise InputError(f"{path}, line {strays[0].number}: {strays[0].text!r:.60} has no class number; remove it")
    if all(match["word"].isdigit() for match in matches):
        raise InputError(f"{path} has the class before the word: swap its columns")


def _memberships(path: PathLike, entries: list[re.Match[str]], labels: dict[str, int]) -> csr_array:
    cells = [(row, *pair.split(":")) for row, entry in enumerate(entries) for pair in entry["shares"].split()]
    rows, names, shares = zip(*cells, strict=True)
    values = np.array(shares).astype(np.float64)
    totals = np.bincount(rows, values)
    if not set(names) <= labels.keys() or not np.allclose(totals, 1, atol=0.01):
        raise InputError(f"{path}: each word's memberships must name listed classes and add up to 1")
    return csr_array((values / totals[list(rows)], (rows, [labels[n] for n in names])), (len(entries), len(labels)))
