"""Writing class files, for us, wcluster's users, GIZA++ and SRILM. docs/formats.md describes each format."""

import operator
from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from wordclust.classes.assignment import UNLISTED, Assignment, as_token, check_names, is_number, number_the_rest
from wordclust.classes.files.read import CATS_START
from wordclust.classes.files.spreadsheet import csv_lines
from wordclust.classes.settings import Format
from wordclust.runtime.errors import Flag, InputError, notices
from wordclust.runtime.files import PathLike, check_companion, write_compressible, write_text

_FIRST_MKCLS_CLASS = 2  # GIZA++ keeps 0 and 1 for itself


def class_lines(classes: Assignment, format: Format) -> Iterator[str]:
    """`paths` needs the classes' `given_paths`, and `soft` their `memberships`."""
    # In a column with no whole number, 2.1 is plainly a name. Before memberships, it would pass for a probability.
    if format == "soft" or (format in ("tsv", "csv") and any(map(is_number, classes.names))):
        check_names(classes.names)
    return _WRITERS[format](classes)


def check_cats(path: PathLike) -> None:
    """Refuse to write mkcls's second file over one that is something else."""
    check_companion(f"{path}.cats", path, CATS_START.encode())


def write_mkcls(classes: Assignment, path: PathLike) -> list[str]:
    """Write mkcls's two files, the list by word and the list by class, and return their paths."""
    check_cats(path)
    categories = [list[str]()] * _FIRST_MKCLS_CLASS + classes.members
    with write_compressible(path) as stream:  # the main file appears last
        stream.write("".join(_as_mkcls(classes)).encode())
        write_text(f"{path}.cats", (f"{i}:{''.join(f'{w},' for w in words)}\n" for i, words in enumerate(categories)))
    return [str(path), f"{path}.cats"]


def srilm_names(words: list[str], count: int) -> list[str]:
    """`count` class names that differ from every word."""
    prefix = _srilm_prefix(words)
    return [f"{prefix}{label}" for label in range(count)]


def _srilm_prefix(words: list[str]) -> str:
    prefix = "CLASS-"
    while any(word.startswith(prefix) and word[len(prefix) :].isdigit() for word in words):
        prefix = "_" + prefix
    return prefix


def srilm_lines(words: list[str], names: list[str], labels: np.ndarray, emissions: np.ndarray) -> Iterator[str]:
    for i in np.argsort(labels, kind="stable").tolist():
        yield f"{names[labels[i]]} {emissions[i]:#.9g} {words[i]}\n"


def _counts(classes: Assignment, format: str) -> np.ndarray:
    if classes.counts is None:
        raise InputError(f"the {format} format needs word counts, which {classes.title} lacks: give ", Flag("corpus"))
    return classes.counts


def written_names(classes: Assignment) -> list[str]:
    """The names and numbers that the classes were given. Any other class is written as a number, not as its bits."""
    given = classes.given_names or [UNLISTED] * classes.k
    return number_the_rest([None if name == UNLISTED else name for name in given])


def _as_tsv(classes: Assignment) -> Iterator[str]:
    endings = np.array([f"\t{name}\n" for name in written_names(classes)], object)
    return map(operator.add, classes.words, endings[classes.labels].tolist())


def _as_csv(classes: Assignment) -> Iterator[str]:
    return csv_lines(classes.words, map(written_names(classes).__getitem__, classes.labels.tolist()))


def _as_mkcls(classes: Assignment) -> Iterator[str]:
    if any(classes.chosen_names):
        notices.warning("the mkcls format holds only numbers, so the names of the classes are left out")
    pairs = sorted(zip(classes.words, classes.labels.tolist(), strict=True))
    return (f"{word}\t{label + _FIRST_MKCLS_CLASS}\n" for word, label in pairs)


def _as_paths(classes: Assignment) -> Iterator[str]:
    """Only classes with names get a fourth column, since other programs expect three."""
    assert classes.given_paths is not None
    counts = dict(zip(classes.words, _counts(classes, "paths").tolist(), strict=True))
    endings = [f"\t{name}\n" for name in classes.names] if any(classes.chosen_names) else ["\n"] * classes.k
    for bits, words, ending in sorted(zip(classes.given_paths, classes.members, endings, strict=True)):
        yield from (f"{bits}\t{word}\t{counts[word]}{ending}" for word in words if bits)


def _as_srilm(classes: Assignment) -> Iterator[str]:
    if classes.expansions is not None:
        names = classes.names
        return (f"{names[label]} {share:#.9g} {' '.join(words)}\n" for label, share, words in classes.expansions)
    counts = np.maximum(_counts(classes, "srilm"), 1)
    emissions = counts / np.bincount(classes.labels, counts)[classes.labels]
    # SRILM would take a class that is spelled as a word for that word.
    prefix, words = _srilm_prefix(classes.words), set(classes.words)
    own = map(as_token, written_names(classes))
    names = [prefix + name if is_number(name) or name in words else name for name in own]
    return srilm_lines(classes.words, names, classes.labels, emissions)


def _as_soft(classes: Assignment) -> Iterator[str]:
    shares, names = classes.memberships, list(map(as_token, written_names(classes)))
    assert shares is not None
    pairs = zip(shares.indices.tolist(), shares.data.tolist(), strict=True)
    cells = [f"{names[label]}:{share:.6g}" for label, share in pairs]
    spans = pairwise(shares.indptr.tolist())
    for word, label, (start, end) in zip(classes.words, classes.labels.tolist(), spans, strict=True):
        yield f"{word}\t{names[label]}\t{' '.join(cells[start:end])}\n"


_WRITERS: dict[str, Callable[[Assignment], Iterator[str]]] = {
    "tsv": _as_tsv,
    "csv": _as_csv,
    "paths": _as_paths,
    "mkcls": _as_mkcls,
    "srilm": _as_srilm,
    "soft": _as_soft,
}
