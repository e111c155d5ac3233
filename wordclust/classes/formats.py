"""Class files: ours, wcluster's, ClusterCat's, mkcls's and SRILM's. docs/formats.md describes each."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import takewhile

import numpy as np
from scipy.sparse import csr_array

from wordclust.classes.clustering import Clustering
from wordclust.classes.settings import Format, ReadSettings
from wordclust.runtime.errors import InputError
from wordclust.runtime.files import PathLike, check_companion, read_lines, write_compressible, write_text
from wordclust.text.batch import END, START

_FIRST_MKCLS_CLASS = 2  # GIZA++ keeps 0 and 1 for itself


def class_lines(classes: Clustering, format: Format) -> Iterator[str]:
    return _WRITERS[format](classes)


def check_cats(path: PathLike) -> None:
    check_companion(f"{path}.cats", path, rb"0:")


def write_classes(classes: Clustering, path: PathLike, format: Format) -> list[str]:
    if format != "mkcls":
        write_text(path, "".join(class_lines(classes, format)))
        return [str(path)]
    check_cats(path)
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
        yield f"{names[labels[i]]} {emissions[i]:#.9g} {words[i]}\n"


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
        yield from (f"{bits}\t{word}\t{counts[word]}\n" for word in words if bits)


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
    "paths": re.compile(rf"(?m)^(?P<name>[01]+) (?P<word>\S+) {_COUNT}$"),
    "tsv": re.compile(rf"(?m)^(?P<word>\S+) (?P<name>-?[0-9]+)(?: {_COUNT})?$"),
    "soft": re.compile(rf"(?m)^(?P<word>\S+) (?P<name>[0-9]+)(?P<shares>(?: [0-9]+:{_NUMBER})+)$"),
    "srilm": re.compile(rf"(?m)^(?P<name>\S+) {_NUMBER} (?P<word>\S+)$"),
    "named": re.compile(r"(?m)^(?P<word>\S+) (?P<name>\S+)$"),
}
_HEADER = re.compile(r"(?i)(word|token|bits|path)s? (class|cluster|label|id|word)\w*( \w+)?")

Columns = dict[str, list[str]]  # by the names of a line's fields


class _Lines:
    """The lines of a class file, without blank ones or a header."""

    def __init__(self, path: PathLike, encoding: str) -> None:
        lines = [
            " ".join(unicodedata.normalize("NFC", line).split())
            for line in read_lines(path, encoding, "--class-encoding")
        ]
        self.path, self.texts = path, list(filter(None, lines))
        self._numbers = [number for number, line in enumerate(lines, 1) if line]
        if self.texts and _HEADER.fullmatch(self.texts[0]):
            del self.texts[0], self._numbers[0]

    def error(self, row: int, fault: str) -> InputError:
        return InputError(f"{self.path}, line {self._numbers[row]}: {self.texts[row]!r:.60} {fault}")


def read_class_file(path: PathLike, settings: ReadSettings) -> Clustering:
    lines = _Lines(path, settings.class_encoding)
    kind, columns = _match(lines, "tsv" if settings.class_format == "mkcls" else settings.class_format)
    if kind == "named":
        _refuse_doubtful_names(lines, columns)
    columns = _each_word_once(lines, columns)
    if not columns["word"]:
        raise InputError(f"{path} lists no words: give a class file, such as one from wordclust cluster")
    if all(len(word) > 2 and word[0] == word[-1] == '"' for word in columns["word"]):
        raise InputError(f"{path} has every word in quotes: save it without quoting")

    names = sorted(set(columns["name"]), key=lambda name: (kind != "paths" and len(name), name))
    labels = {name: label for label, name in enumerate(names)}
    counts = columns.get("count", [""])
    return Clustering(
        columns["word"],
        np.fromiter(map(labels.get, columns["name"]), np.int32),
        str(path),
        counts=np.fromiter(map(int, counts), np.int64) if all(counts) else None,
        memberships=_memberships(path, columns["shares"], labels) if kind == "soft" else None,
        own_names=names,
        named_by_bits=kind == "paths",
    )


def _match(lines: _Lines, format: str | None) -> tuple[str, Columns]:
    """The first format that every line fits. Failing that, an error at the line where the likeliest one stops."""
    kinds = ["tsv", "named"] if format == "tsv" else [format] if format else list(_LINES)
    for kind in kinds:
        pattern = _LINES[kind]
        if all(map(pattern.match, lines.texts[:100])):
            rows = pattern.findall("\n".join(lines.texts))
            if len(rows) == len(lines.texts):
                return kind, {name: [row[group - 1] for row in rows] for name, group in pattern.groupindex.items()}
    furthest = max(len(list(takewhile(_LINES[kind].match, lines.texts))) for kind in kinds)
    expected = "'word class', 'bits word count' or 'CLASS probability word'"
    raise lines.error(furthest, f"is not a line of a class file; expected {expected} throughout")


def _refuse_doubtful_names(lines: _Lines, columns: Columns) -> None:
    """Classes may have any names, but a few among numbers are stray lines, such as a title."""
    strays = [row for row, name in enumerate(columns["name"]) if not (name.isascii() and name.isdigit())]
    if 0 < len(strays) < len(lines.texts) / 2:
        raise lines.error(strays[0], "has no class number; remove it")
    if lines.texts and all(map(str.isdigit, columns["word"])):
        raise InputError(f"{lines.path} has the class before the word: swap its columns")


def _each_word_once(lines: _Lines, columns: Columns) -> Columns:
    """Without repeated lines, and without the sentence markers that ClusterCat lists."""
    names, firsts = columns["name"], dict[str, int]()
    for row, word in enumerate(columns["word"]):
        if word not in (START, END) and names[firsts.setdefault(word, row)] != names[row]:
            raise lines.error(row, f"puts {word!r:.40} in two classes; keep one of its lines")
    return {name: [column[row] for row in firsts.values()] for name, column in columns.items()}


def _memberships(path: PathLike, fields: list[str], labels: dict[str, int]) -> csr_array:
    cells = [(row, *pair.split(":")) for row, field in enumerate(fields) for pair in field.split()]
    rows, names, shares = zip(*cells, strict=True)
    values = np.array(shares).astype(np.float64)
    totals = np.bincount(rows, values)
    if not set(names) <= labels.keys() or not np.allclose(totals, 1, atol=0.01):
        raise InputError(f"{path}: each word's memberships must name listed classes and add up to 1")
    return csr_array((values / totals[list(rows)], (rows, [labels[n] for n in names])), (len(fields), len(labels)))
