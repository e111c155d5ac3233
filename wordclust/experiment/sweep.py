"""Spreading blocks of settings, any of which may be a list, out into runs."""

import math
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from wordclust.classes.clustering import Clustering
from wordclust.classes.formats import read_class_file
from wordclust.classes.settings import ReadSettings
from wordclust.experiment.settings import ENSEMBLE, ROW_METHODS, WORD_MODELS, ShareSettings
from wordclust.lm.settings import ModelSettings
from wordclust.methods.settings import METHODS, ClusterSettings
from wordclust.runtime.errors import InputError, suggest
from wordclust.text.settings import TextSettings

MOST_RUNS = 10_000


@dataclass(frozen=True)
class Run:
    """One row to be: a model on one version of the training text."""

    method: str  # as in the row
    text: tuple[tuple[str, Any], ...]  # the text settings that the config gives
    share: float
    model: ModelSettings
    cluster: ClusterSettings = field(default_factory=ClusterSettings)
    given: Clustering | None = None  # classes from a file

    @property
    def has_classes(self) -> bool:
        return self.given is not None or self.method in METHODS

    @property
    def key(self) -> str:
        """Equal for runs that would give the same row."""
        return repr(self.settings())

    def settings(self) -> dict[str, Any]:
        """Those that bear on this run."""
        own = {"seed": self.cluster.seed} if self.method == ENSEMBLE else {}
        if self.method in METHODS:
            own = self.cluster.relevant()
        model = vars(self.model).copy()
        if self.model.smoothing != "add-k":
            del model["add"]
        if not (self.method == "em" or (self.given is not None and self.given.memberships is not None)):
            del model["soft"]
        return {"method": self.method, **own, **model, "share": self.share, **dict(self.text)}

    def baseline(self) -> "Run | None":
        """The same model without classes; for a word model, plain Kneser-Ney; for that, None."""
        model = self.model if self.has_classes or self.method == ENSEMBLE else ModelSettings(order=self.model.order)
        baseline = Run(_word_method(model), self.text, self.share, model)
        return None if baseline.key == self.key else baseline


def values_of(key: str, value: Any) -> list[Any]:
    values = value.tolist() if hasattr(value, "dtype") else value
    if not isinstance(values, list | tuple | range):
        return [values]
    if not values:
        raise InputError(f"{key} is an empty list: give it a value, or leave it out")
    return list(values)


def expand(blocks: Sequence[Mapping[str, Any]]) -> list[Run]:
    """Each distinct run of the blocks, and each baseline that they need."""
    sweeps = [{key: values_of(key, value) for key, value in block.items()} for block in blocks]
    size = sum(math.prod(map(len, sweep.values())) for sweep in sweeps)
    if size > MOST_RUNS:
        raise InputError(f"the sweep has {size:,} runs and the limit is {MOST_RUNS:,}: shorten its lists")
    files = _ClassFiles([item for sweep in sweeps for item in sweep.get("classes", [])])
    runs: dict[str, Run] = {}
    for number, sweep in enumerate(sweeps, 1):
        try:
            for combination in product(*sweep.values()):
                run = _make_run(dict(zip(sweep, combination, strict=True)), files)
                while run is not None:
                    run = runs.setdefault(run.key, run).baseline()
        except InputError as error:
            raise InputError(f"in [[run]] {number}, {error}" if len(sweeps) > 1 else str(error)) from None
    if not runs:
        raise InputError("an ensemble has nothing to go on at order 1: raise the order")
    return list(runs.values())


class _ClassFiles:
    """Reads each class file once, and names its rows: by the file's name if that is enough, else by its path."""

    def __init__(self, items: list[Any]) -> None:
        paths = {str(item) for item in items if isinstance(item, str | os.PathLike)}
        self._names = Counter([*ROW_METHODS, *(Path(path).name for path in paths)])
        self._read: dict[object, tuple[str, Clustering]] = {}

    def get(self, item: Any, settings: ReadSettings) -> tuple[str, Clustering]:
        if isinstance(item, Clustering):
            return self._read.setdefault(id(item), (f"{Path(item.method).name}#{len(self._read) + 1}", item))
        if not isinstance(item, str | os.PathLike):
            raise InputError(f"classes must be a class file or a Clustering, not {item!r:.60}")
        if (item, settings) not in self._read:
            path = Path(item)
            name = path.name if self._names[path.name] == 1 else str(path) if path.parent.name else f"./{path}"
            self._read[item, settings] = name, read_class_file(item, settings)
        return self._read[item, settings]


def _make_run(values: dict[str, Any], files: _ClassFiles) -> Run | None:
    if "classes" in values and values.keys() & {"method", "k", "refine"}:
        raise InputError("method, k and refine do not apply to classes from a file: give those a block of their own")
    method, given = values.pop("method", ClusterSettings.method), None
    if method not in ROW_METHODS:
        raise InputError(f"method cannot be {method!r}: {suggest(str(method), ROW_METHODS)}")
    text = tuple((key, getattr(TextSettings.take(values), key)) for key in sorted(TextSettings.select(values)))
    model = ModelSettings.take(values | {"smoothing": method} if method in WORD_MODELS else values)
    cluster = ClusterSettings.take(values | {"method": method} if method in METHODS else values)
    if method in WORD_MODELS:
        method = _word_method(model)
    if "classes" in values:
        method, given = files.get(values["classes"], ReadSettings.take(values))
    if method == ENSEMBLE and model.order == 1:
        return None
    return Run(method, text, ShareSettings.take(values).share, model, cluster, given)


def _word_method(model: ModelSettings) -> str:
    return model.smoothing + ("+cache" if model.cache else "")


def label_runs(runs: Sequence[Run], without: str = "") -> list[str]:
    """A name for each run: its method and k, and those settings in which it differs from others of its kind."""
    settings = [run.settings() for run in runs]
    shared = {"order", "share", *TextSettings.options()}
    seen: dict[tuple[str, str], set[Any]] = {}
    for run, values in zip(runs, settings, strict=True):
        for key, value in values.items():
            seen.setdefault(("" if key in shared else run.method, key), set()).add(value)

    def label(run: Run, values: dict[str, Any]) -> str:
        words = [run.method + ("+cache" if run.model.cache and "+cache" not in run.method else "")]
        for key, value in values.items():
            differs = key == "k" or len(seen["" if key in shared else run.method, key]) > 1
            if differs and value is not None and key not in ("cache", without):
                words.append(f"{key}={str(value).lower()}")
        return " ".join(words)

    return [label(run, values) for run, values in zip(runs, settings, strict=True)]
