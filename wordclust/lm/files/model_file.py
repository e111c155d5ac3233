"""Our own kind of model file, and how its older layouts become today's. docs/formats.md describes them.

`read_model` also opens an ARPA file.
"""

import re
from pathlib import Path
from typing import IO, Any

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict

from wordclust.lm import schema
from wordclust.lm.files.bounds import check_bounds
from wordclust.lm.mixture.mixture import Mixture
from wordclust.lm.schema import ModelRecord
from wordclust.runtime import store
from wordclust.runtime.errors import InputError
from wordclust.runtime.files import STORED, PathLike, is_url, open_bytes
from wordclust.runtime.store import StoredMatrix

_KIND, _VERSION = "model", 4
_ARPA_HEADER = re.compile(rb"\\data\\\s+ngram\s+1\s*=")


def write_model(record: ModelRecord, path: PathLike) -> None:
    store.save(path, _KIND, _VERSION, record)


def read_model(path: PathLike) -> ModelRecord:
    with open_bytes(path) as stream:
        if stream.peek(len(STORED)).startswith(STORED):  # type: ignore[attr-defined]
            return _read_stored(stream, path)
        from wordclust.lm.files.read_arpa import read_arpa

        return read_arpa(stream, path)


def is_model_file(path: PathLike) -> bool:
    """Whether `path` is one file that holds a model of either kind. A pipe is left unread, and taken for text."""
    if not (Path(path).expanduser().is_file() or (is_url(path) and "*" not in str(path) and Path(path).suffix)):
        return False
    with open_bytes(path) as stream:
        start = stream.read(1 << 16)
    return start.startswith((STORED, b"mmap lm ")) or bool(_ARPA_HEADER.search(start))


def _read_stored(stream: IO[bytes], path: PathLike) -> ModelRecord:
    # Version 4 only added a field with a default, so a file of version 3 is read as it is.
    stored = store.read(stream, path, _KIND, {1: _Model1, 2: _Model2, 3: ModelRecord, _VERSION: ModelRecord})
    try:
        record = stored if type(stored) is ModelRecord else _migrate(stored)
        check_bounds(record)
    except (ValueError, IndexError, TypeError):
        raise InputError(f"{path} is damaged: copy it or train it again") from None
    return record


def _migrate(stored: "_Model1 | _Model2") -> schema.ModelRecord:
    """Return an older model in today's layout. This raises ValueError or IndexError if the file is damaged."""
    record = _from_version_1(stored) if isinstance(stored, _Model1) else schema.ModelRecord(**asdict(stored))
    _mark_novel_tables(record.mixture)
    return record


class _Model2(schema.ModelRecord):
    """Version 3 only added fields."""


def _mark_novel_tables(mixture: schema.MixtureRecord) -> None:
    """Set each table's `novel`, which before version 3 could be told only from its name."""
    for component in mixture.parts:
        if isinstance(component, schema.BackgroundRecord):
            _mark_novel_tables(component.mixture)
        elif isinstance(component, schema.NgramsRecord):
            for ngram in component.ngrams:
                ngram.novel = "back-off" in ngram.name


# Version 1 kept counts and discounts, a class map wherever one was used, and weights by position.


class _Level1(Struct):
    children: np.ndarray  # those that extend each context of the level before
    symbols: np.ndarray
    scales: np.ndarray
    backoffs: np.ndarray
    starts: np.ndarray
    targets: np.ndarray
    counts: np.ndarray
    discounts: np.ndarray


class _Step1(Struct):
    distance: int
    classes: np.ndarray | None


class _Chain1(Struct):
    role: str
    steps: list[_Step1]
    levels: list[_Level1]  # from the empty context on
    outcomes: int
    classes: np.ndarray | None
    emissions: np.ndarray | None


class _Soft1(Struct):
    memberships: StoredMatrix
    transitions: np.ndarray
    emissions: StoredMatrix


class _Cache1(Struct):
    order: int
    half_life: int
    classes: np.ndarray | None
    emissions: np.ndarray | None


class _Network1(Struct):
    centre: np.ndarray
    spread: np.ndarray
    first: np.ndarray
    second: np.ndarray


class _Mixer1(Struct):
    weights: np.ndarray
    network: _Network1 | None


class _Mixture1(Struct):
    words: _Chain1
    chains: list[_Chain1]
    soft: list[_Soft1]
    caches: list[_Cache1]
    adaptive: bool
    class_only: bool
    mixer: _Mixer1


class _Vocabulary1(Struct):
    words: list[str]
    counts: np.ndarray
    pooled: int


class _Model1(Struct):
    vocabulary: _Vocabulary1
    text_settings: dict[str, Any]
    settings: dict[str, Any]
    mixture: _Mixture1


def _from_version_1(old: _Model1) -> schema.ModelRecord:
    mixture, settings, vocabulary = old.mixture, old.settings, old.vocabulary
    views, numbers = [np.arange(mixture.words.outcomes)], dict[int, int]()

    def view(classes: np.ndarray | None) -> int:
        """A class map that was stored once has one address, however many parts use it."""
        if classes is None:
            return 0
        if classes.ctypes.data not in numbers:
            numbers[classes.ctypes.data] = len(views)
            views.append(classes)
        return numbers[classes.ctypes.data]

    ngrams = [
        schema.NgramRecord(
            f"{chain.role} {number}",
            _table_from_version_1(chain, mixture.adaptive),
            [schema.Step(step.distance, view(step.classes)) for step in chain.steps],
            view(chain.classes),
            chain.emissions,
            backs_off=chain.classes is not None and not mixture.class_only,
        )
        for number, chain in enumerate([mixture.words, *mixture.chains])
    ]
    parts: list[schema.PartRecord] = [schema.NgramsRecord(ngrams, mixture.adaptive, mixture.class_only)]
    for number, soft in enumerate(mixture.soft):
        tables = (soft.memberships, soft.transitions, soft.emissions)
        parts.append(schema.SoftRecord(f"soft bigram {number}", *tables, mixture.class_only))
    parts += [schema.CacheRecord(c.order, c.half_life, view(c.classes), c.emissions) for c in mixture.caches]
    new = schema.MixtureRecord(np.column_stack(views).astype(np.int32), parts)

    # The parts still list their columns and features in the order that version 1 stored.
    named, network = Mixture(new), mixture.mixer.network
    new.weights = schema.WeightsRecord([column.name for column in named.columns], mixture.mixer.weights)
    if network is not None:
        new.weights.network = schema.Network(
            named.features, network.centre, network.spread, network.first, network.second
        )
    kind = "class-only" if mixture.class_only else "class-smoothed" if mixture.chains else "word"
    return schema.ModelRecord(
        vocabulary.words,
        vocabulary.counts,
        vocabulary.pooled,
        old.text_settings,
        settings | {"spelling": False},
        "ensemble" if settings["ensemble"] else kind,
        new,
    )


def _table_from_version_1(chain: _Chain1, evidence: bool) -> schema.BackoffTable:
    levels = []
    for old, longer in zip(chain.levels, [*chain.levels[1:], None], strict=True):
        contexts = np.repeat(np.arange(len(old.symbols), dtype=np.int32), np.diff(old.starts))
        values = (old.counts - old.discounts[np.minimum(old.counts, 3)]) * old.scales[contexts]
        children = np.zeros(0, np.uint32) if longer is None else longer.children
        # A large file has no checksum, so check that the level is a trie of distributions.
        if not (
            np.allclose(np.bincount(contexts, values, len(old.symbols)) + old.backoffs, 1, atol=1e-3)
            and _rises_in_rows(old.targets, old.starts)
            and (longer is None or _rises_in_rows(longer.symbols, children))
        ):
            raise ValueError("not a trie of distributions")
        level = schema.Level(
            old.symbols.astype(np.int32),
            children.view(np.uint32),
            old.backoffs,
            old.starts.view(np.uint32),
            old.targets.astype(np.int32),
            values.astype(np.float32),
        )
        if evidence:
            level.evidence = np.log1p(np.divide(2, old.scales, out=np.zeros_like(old.scales), where=old.scales > 0))
        levels.append(level)
    unigrams = np.full(chain.outcomes, float(levels[0].backoffs[0]) / chain.outcomes)
    unigrams[levels[0].targets] += levels[0].values
    return schema.BackoffTable(unigrams, levels[1:], interpolated=True)


def _rises_in_rows(ids: np.ndarray, starts: np.ndarray) -> bool:
    opens = np.zeros(len(ids) + 1, bool)
    opens[starts] = True
    in_order = starts[0] == 0 and starts[-1] == len(ids) and (np.diff(starts) >= 0).all()
    return bool(in_order and (opens[1:-1] | (ids[1:] > ids[:-1])).all())
