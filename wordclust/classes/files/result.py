"""NAME.json, which holds a `Clustering` whole. docs/formats.md describes each key.

The explorer embeds this same record and saves it again with its edits made, so a change here is one in edits.js too.
"""

import os
import re
import zlib
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
import numpy as np
from scipy.sparse import csr_array

from wordclust.classes.assignment import UNLISTED, Expansion
from wordclust.classes.settings import ReadSettings, format_by_name
from wordclust.classes.tree import Origin, Tree, is_tree
from wordclust.runtime.errors import Flag, InputError, notices
from wordclust.runtime.files import PathLike, expand_home, is_url, read_chunks
from wordclust.text.settings import TextSettings

if TYPE_CHECKING:
    from wordclust.classes.clustering import Clustering

FORMAT, VERSION = "wordclust classes", 1
_MEASURED_ON_LABELS = ("support", "branch_support", "word_support", "memberships", "class_bigrams", "expansions")

Index = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
Count = Annotated[int, msgspec.Meta(ge=0, lt=2**62)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1.001)]  # rounding may take a sum of shares past 1
Shares = list[Share | None]  # null where an edit or another text has left a figure unknown


class _Header(msgspec.Struct):
    format: Any = None
    format_version: Any = None


class _Tree(msgspec.Struct):
    measure: str
    origin: Origin
    edited: bool
    merges: list[tuple[Index, Index]]
    heights: list[float]


class _Support(msgspec.Struct):
    reruns: Index
    classes: Shares
    branches: Shares | None
    words: Shares | None


class _Rows(msgspec.Struct):
    """A sparse matrix. Row i has the `values` from `starts[i]` up to `starts[i + 1]`, in their `columns`."""

    starts: list[Index]
    columns: list[Index]
    values: list[Count | Share]

    @classmethod
    def of(cls, matrix: csr_array | None) -> "_Rows | None":
        return None if matrix is None else cls(matrix.indptr.tolist(), matrix.indices.tolist(), matrix.data.tolist())

    def matrix(self, shape: tuple[int, int], dtype: type) -> csr_array:
        columns, starts = np.array(self.columns, np.int32), np.array(self.starts, np.int32)
        matrix = csr_array((np.array(self.values, dtype), columns, starts), shape)
        matrix.check_format()
        return matrix


class Record(msgspec.Struct, kw_only=True):
    """The file's keys, in order. The short ones come first, so that `head` tells what a file is."""

    format: str = FORMAT
    format_version: Literal[1] = 1
    method: str
    steps: tuple[str, ...] = ()
    found_with: dict[str, Any] = {}
    objective: str = ""
    history: list[float | None] = []
    text_files: tuple[str, ...] = ()
    text_settings: dict[str, Any] = {}
    names: list[str]
    pins: tuple[str, ...] = ()
    paths: list[Annotated[str, msgspec.Meta(pattern=r"\A[01]*\Z")]] | None = None
    tree: _Tree | None = None
    words: list[str]
    labels: list[Index]
    labels_crc32: int | None = None  # of the labels that the figures below were measured on
    counts: list[Count] | None = None
    support: _Support | None = None
    memberships: _Rows | None = None
    class_bigrams: _Rows | None = None
    expansions: list[tuple[Index, Share, tuple[str, ...]]] | None = None


def as_record(classes: "Clustering") -> Record:
    """All of the classes but their words' own bigrams, which are the text's and many times as large."""
    tree = support = None
    if classes.has_tree:
        whole = classes.tree
        tree = _Tree(whole.measure, whole.origin, whole.edited, whole.merges.tolist(), whole.heights.tolist())
    if classes.support is not None:
        others = _listed(classes.branch_support), _listed(classes.word_support)
        support = _Support(classes.reruns, classes.support.tolist(), *others)
    return Record(
        method=classes.method,
        steps=classes.steps,
        found_with=classes.found_with,
        objective=classes.objective,
        history=list(map(float, classes.history)),
        text_files=classes.text_files,
        text_settings=vars(classes.settings.self_contained()),
        names=classes.names,
        pins=classes.pinned,
        paths=classes.given_paths,
        tree=tree,
        words=classes.words,
        labels=classes.labels.tolist(),
        labels_crc32=_checksum(classes.labels),
        counts=_listed(classes.counts),
        support=support,
        memberships=_Rows.of(classes.memberships),
        class_bigrams=_Rows.of(classes.class_bigrams),
        expansions=classes.expansions,  # type: ignore[arg-type]
    )


def result_lines(classes: "Clustering") -> list[str]:
    """The file, with a line for each key."""
    values = msgspec.structs.asdict(as_record(classes))
    lines = [f'"{key}": {msgspec.json.encode(value).decode()}' for key, value in values.items()]
    return ["{\n", *(f"{line},\n" for line in lines[:-1]), f"{lines[-1]}\n", "}\n"]


def is_result(path: PathLike, settings: ReadSettings) -> bool:
    """Whether to read a class file as JSON. Release 0.3 wrote tabs under any name, so the name alone cannot tell."""
    if settings.class_format:
        return settings.class_format == "json"
    is_named = format_by_name(path) == "json"
    if not (os.path.isfile(expand_home(path)) or (is_url(path) and is_named)):  # noqa: PTH113
        return False  # a pipe can be read only once
    start = next(read_chunks(path, settings.class_encoding, "class_encoding", 100), "")
    return bool(re.match(r'\s*\{\s*("|\Z)' if is_named else r'\{\s*"format":', start))


def read_result(path: PathLike, encoding: str) -> dict[str, Any]:
    """The fields of the `Clustering` in a file."""
    text = "".join(read_chunks(path, encoding, "class_encoding"))
    try:
        header = msgspec.json.decode(text, type=_Header)
        if header.format != FORMAT:
            remedy = "write it with wordclust cluster ", Flag("output", "NAME.json")
            raise InputError(f"{path} is JSON, but not a class file: ", *remedy)
        if isinstance(header.format_version, int) and header.format_version > VERSION:
            cause = f"{path} has format version {header.format_version}, and this release reads {VERSION}"
            raise InputError(f"{cause}: upgrade to a newer wordclust")
        record = msgspec.json.decode(text, type=Record)
        found = _as_fields(record)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is truncated or damaged ({error!s:.100}): mend it, or save it again") from None
    if record.labels_crc32 not in (None, _checksum(found["labels"])):
        notices.warning("the labels of %s were edited, so its support, memberships and AMI no longer hold", path)
        found |= dict.fromkeys(_MEASURED_ON_LABELS)
        if found["given_tree"]:
            found["given_tree"] = replace(found["given_tree"], edited=True)
    return found | {"file": str(path)}


def _checksum(labels: np.ndarray) -> int:
    return zlib.crc32(labels.astype("<i4").tobytes())


def _as_fields(record: Record) -> dict[str, Any]:
    """Raises ValueError if the record's parts do not fit together."""
    size, k = len(record.words), len(record.names)
    labels = _array(record.labels, size, "labels", np.int32)
    _require(size and labels.max() < k, "it has no words, or a label with no name")
    _require(len(set(labels.tolist())) == k or record.expansions, "a class has no words")
    _require(len(known := set(record.words)) == size, "a word is listed twice")
    for word in record.pins:
        _require(word in known, f"the pinned word {word!r} is not listed")
    _require(all(record.words) and all(record.names), "a word or a name is empty")
    _require(not re.search("[\t\n\r]", "".join(record.names)), "a name holds a tab or a line end")
    _require(record.paths is None or len(record.paths) == len(set(record.paths)) == k, "paths do not match names")
    _require(record.counts or not record.class_bigrams, "it has class bigrams and no counts")
    _require(all(label < k for label, _, _ in record.expansions or ()), "an expansion has no class")
    try:
        settings = replace(TextSettings(), **record.text_settings)
    except (InputError, TypeError) as error:
        raise ValueError(f"in text_settings, {error}") from None

    named_by_paths = record.paths and record.names == [path or UNLISTED for path in record.paths]
    found: dict[str, Any] = {
        "words": record.words,
        "labels": labels,
        "method": record.method,
        "counts": None if record.counts is None else _array(record.counts, size, "counts", np.int64),
        "given_names": None if named_by_paths else record.names,
        "given_paths": record.paths,
        "given_tree": record.tree and _as_tree(record.tree, k),
        "memberships": record.memberships.matrix((size, k), np.float64) if record.memberships else None,
        "class_bigrams": record.class_bigrams.matrix((k + 1, k + 1), np.int64) if record.class_bigrams else None,
        "expansions": record.expansions and [Expansion(*line) for line in record.expansions],
        "settings": settings,
        "text_files": record.text_files,
        "objective": record.objective,
        "history": np.array(record.history, np.float64).tolist(),
        "steps": record.steps,
        "found_with": record.found_with,
        "pinned": record.pins,
    }
    if support := record.support:
        found |= {"reruns": support.reruns, "support": _array(support.classes, k, "support.classes")}
        if support.branches is not None:
            found["branch_support"] = _array(support.branches, k - 1, "support.branches")
        if support.words is not None:
            found["word_support"] = _array(support.words, size, "support.words")
    return found


def _as_tree(stored: _Tree, k: int) -> Tree:
    merges = _array(stored.merges, k - 1, "tree.merges", np.int64).reshape(-1, 2)
    heights = _array(stored.heights, k - 1, "tree.heights")
    _require(is_tree(merges), "its merges are no tree")
    return Tree(merges, heights, stored.measure, stored.origin, stored.edited)


def _array(values: list[Any], length: int, key: str, dtype: type = np.float64) -> np.ndarray:
    _require(len(values) == length, f"{key} has {len(values):,} entries, not {length:,}")
    return np.array(values, dtype)


def _listed(values: np.ndarray | None) -> Any:
    return None if values is None else values.tolist()


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
