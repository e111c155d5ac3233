"""Spreading blocks of settings, any of which may be a list, out into runs."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count, product
from pathlib import Path
from typing import Any

from wordclust.classes.clustering import as_clustering
from wordclust.classes.settings import ReadSettings
from wordclust.experiment.config.runs import GivenClasses, Run, Search, TextVersion, UserInput, distinct
from wordclust.experiment.settings import ENSEMBLE, ROW_METHODS, WORD_MODELS, ShareSettings
from wordclust.lm.settings import ModelSettings
from wordclust.methods.custom import CustomMethod, is_custom_method, method_name
from wordclust.methods.settings import METHODS, ClusterSettings
from wordclust.runtime.errors import Flag, InputError, suggest
from wordclust.text.settings import TextSettings
from wordclust.vectors.space import WordVectors, as_vectors

MOST_RUNS = 10_000  # a larger sweep is a slip of the pen, and would take hours just to list and rank


def values_of(key: str, value: Any) -> list[Any]:
    values = value.tolist() if hasattr(value, "dtype") and hasattr(value, "tolist") else value
    if not isinstance(values, list | tuple | range):
        return [values]
    if not values:
        raise InputError(f"{key} is an empty list: give it a value, or leave it out")
    return list(values)


def expand(corpora: Mapping[str | None, Mapping[str, Any]], blocks: Sequence[Mapping[str, Any]]) -> list[Run]:
    """Each distinct run of each block on each corpus, and each baseline that they need.

    `corpora` has the settings of each corpus by its label. A block's `corpus` limits it to some of them.
    """
    sweeps = [
        (number, {key: values_of(key, value) for key, value in {**corpora[label], **block, "corpus": label}.items()})
        for number, block in enumerate(blocks, 1)
        for label in _corpora_of(block, list(corpora))
    ]
    size = sum(math.prod(map(len, sweep.values())) for _, sweep in sweeps)
    if size > MOST_RUNS:
        raise InputError(f"the sweep has {size:,} runs and the limit is {MOST_RUNS:,}: shorten its lists")
    outside = _Outside(item for _, sweep in sweeps for key in ("classes", "vectors") for item in sweep.get(key, []))
    runs = []
    for number, sweep in sweeps:
        try:
            _check_methods(sweep)
            for combination in product(*sweep.values()):
                values = dict(zip(sweep, combination, strict=True))
                run = _make_run(values, outside)
                run = run and replace(run, label=values.get("label"))
                while run is not None:
                    runs.append(run)
                    run = run.baseline()
        except InputError as error:
            raise InputError(f"in [[run]] {number}, " if len(blocks) > 1 else "", *error.args) from None
    if not runs:
        raise InputError("an ensemble has nothing to go on at order 1: raise ", Flag("order"))
    return distinct(runs)


def _corpora_of(block: Mapping[str, Any], labels: list[str | None]) -> list[str | None]:
    wanted = values_of("corpus", block.get("corpus", labels))
    for label in wanted:
        if label not in labels:
            remedy = suggest(str(label), filter(None, labels)) if any(labels) else "give [corpus] that label"
            raise InputError(f"no corpus has the label {label!r:.60}: {remedy}")
    return wanted


def _make_run(values: dict[str, Any], outside: "_Outside") -> Run | None:
    """None for an ensemble at order 1, which a sweep over orders skips."""
    reading = TextSettings.take(values)
    given = tuple((key, getattr(reading, key)) for key in sorted(TextSettings.select(values)))
    text = TextVersion(values["corpus"], given, ShareSettings.take(values).share)
    method = values.pop("method")
    cluster = ClusterSettings.take(values)
    if "classes" in values:
        return Run.of(text, values, outside.classes(values["classes"], ReadSettings.take(values)))
    if method in WORD_MODELS:
        return Run.of(text, values | {"smoothing": method})
    if method == ENSEMBLE:
        has_context = ModelSettings.take(values).order > 1
        return Run.of(text, values | {"ensemble": True}, seed=cluster.seed) if has_context else None
    custom = outside.method(method) if is_custom_method(method) else None
    vectors = outside.vectors(values["vectors"]) if _on_vectors(method) and values.get("vectors") is not None else None
    return Run.of(text, values, Search.of(replace(cluster, method="kmeans" if custom else method), custom, vectors))


def _check_methods(sweep: dict[str, list[Any]]) -> None:
    """Also fills in the default method."""
    if "classes" in sweep and sweep.keys() & {"method", "k", "cut", "refine", "vectors"}:
        cause = "method, k, cut, refine and vectors do not apply to classes from a file"
        raise InputError(f"{cause}: give those their own block")
    methods = sweep.setdefault("method", ["kmeans" if "vectors" in sweep else ClusterSettings.method])
    for method in methods:
        if not is_custom_method(method) and method not in ROW_METHODS:
            raise InputError(f"method cannot be {method!r:.60}: {suggest(str(method), ROW_METHODS)}")
    if "vectors" in sweep and not any(map(_on_vectors, methods)):
        raise InputError("none of these methods makes use of ", Flag("vectors"), ": add kmeans, em or ward")


def _on_vectors(method: Any) -> bool:
    return is_custom_method(method) or (method in METHODS and METHODS[method].on_vectors)


class _Outside:
    """What users bring to a sweep. Each is read once, and gets a name that no other has."""

    def __init__(self, items: Iterable[Any]) -> None:
        self._paths = {Path(item) for item in items if isinstance(item, str | os.PathLike)}
        self._names = set(ROW_METHODS)
        self._classes: dict[object, GivenClasses] = {}
        self._vectors: dict[object, UserInput[WordVectors]] = {}
        self._methods: dict[int, UserInput[CustomMethod]] = {}

    def classes(self, item: Any, settings: ReadSettings) -> GivenClasses:
        if isinstance(item, str | os.PathLike):
            if (key := (Path(item), settings)) not in self._classes:
                self._classes[key] = GivenClasses(self._file_name(Path(item)), as_clustering(item, settings))
            return self._classes[key]
        if not isinstance(item, Mapping):
            raise InputError(f"classes must be a class file, a Clustering or a dict, not {item!r:.60}")
        if id(item) not in self._classes:
            classes = as_clustering(item, settings)
            self._classes[id(item)] = GivenClasses(f"{Path(classes.method).name}#{len(self._classes) + 1}", classes)
        return self._classes[id(item)]

    def vectors(self, item: Any) -> UserInput[WordVectors]:
        key = Path(item) if isinstance(item, str | os.PathLike) else id(item)
        if key not in self._vectors:
            name = self._file_name(key) if isinstance(key, Path) else f"given#{len(self._vectors) + 1}"
            self._vectors[key] = UserInput(name, as_vectors(item))
        return self._vectors[key]

    def method(self, item: CustomMethod) -> UserInput[CustomMethod]:
        if id(item) not in self._methods:
            self._methods[id(item)] = UserInput(self._unique(method_name(item)), item)
        return self._methods[id(item)]

    def _file_name(self, path: Path) -> str:
        """As little of the end of the path as tells it from the others."""
        length = 1
        while any(other.parts[-length:] == path.parts[-length:] for other in self._paths - {path}):
            length += 1
        name = Path(*path.parts[-length:]).as_posix()
        return self._unique(f"./{name}" if name in ROW_METHODS else name)

    def _unique(self, name: str) -> str:
        numbered = (name if number == 1 else f"{name}#{number}" for number in count(1))
        self._names.add(free := next(each for each in numbered if each not in self._names))
        return free
