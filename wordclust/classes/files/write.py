"""Writing class files, for us, wcluster's users, GIZA++ and SRILM. docs/formats.md describes each format."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from wordclust.classes.clustering import Clustering
from wordclust.classes.files.read import CATS_START
from wordclust.classes.settings import Format
from wordclust.runtime.errors import InputError
from wordclust.runtime.files import PathLike, check_companion, write_compressible, write_text

_FIRST_MKCLS_CLASS = 2  # GIZA++ keeps 0 and 1 for itself


def class_lines(classes: Clustering, format: Format) -> Iterator[str]:
    return _WRITERS[format](classes)


def check_cats(path: PathLike) -> None:
    check_companion(f"{path}.cats", path, CATS_START.encode())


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
    if classes.expansions is not None:
        names = classes.names
        return (f"{names[label]} {share:#.9g} {' '.join(words)}\n" for label, share, words in classes.expansions)
    counts = np.maximum(_counts(classes, "srilm"), 1)
    emissions = counts / np.bincount(classes.labels, counts)[classes.labels]
    return srilm_lines(classes.words, srilm_names(classes.words, classes.k), classes.labels, emissions)


def _write_soft(classes: Clustering) -> Iterator[str]:
    shares = classes.membership_matrix
    cells = [f"{label}:{share:.6g}" for label, share in zip(shares.indices.tolist(), shares.data.tolist(), strict=True)]
    for line, (start, end) in zip(_write_tsv(classes), pairwise(shares.indptr.tolist()), strict=True):
        yield f"{line[:-1]}\t{' '.join(cells[start:end])}\n"


_WRITERS: dict[str, Callable[[Clustering], Iterator[str]]] = {
    "tsv": _write_tsv,
    "paths": _write_paths,
    "mkcls": _write_mkcls,
    "srilm": _write_srilm,
    "soft": _write_soft,
}
