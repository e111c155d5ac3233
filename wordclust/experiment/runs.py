"""What a run is, and which runs the blocks of a config ask for, where any setting may be a list.

Settings that cannot change a run's row are left at their defaults, so equal runs give equal rows.
"""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from numbers import Integral
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from wordclust.classes.clustering import Clustering, as_clustering
from wordclust.classes.settings import ReadSettings
from wordclust.experiment.settings import ENSEMBLE, ONE_CLASS, ROW_METHODS, WORD_MODELS, RowModelSettings, ShareSettings
from wordclust.lm.settings import ModelSettings, TrainSettings
from wordclust.methods.custom import CustomMethod, is_custom_method, method_name
from wordclust.methods.settings import METHODS, UNUSED_BY_CUSTOM, ClusterSettings, default_k
from wordclust.runtime.errors import Flag, InputError, suggest
from wordclust.text.settings import TextSettings
from wordclust.vectors.settings import VectorSettings
from wordclust.vectors.space import WordVectors, as_vectors

T = TypeVar("T")

MOST_RUNS = 10_000  # a larger sweep is a slip of the pen, and would take hours just to list and rank


class TextVersion(NamedTuple):
    """One way to make a training text of a corpus."""

    corpus: str | None  # its label
    settings: tuple[tuple[str, Any], ...]  # the text settings that the config gives
    share: float


@dataclass(frozen=True)
class UserInput(Generic[T]):
    """Something of the user's, known by a name that nothing else in its sweep has."""

    name: str
    value: T = field(compare=False)


@dataclass(frozen=True)
class GivenClasses(UserInput[Clustering]):
    """Classes from a file or from Python. `cluster` has the settings of the steps that follow."""

    cluster: ClusterSettings = field(default_factory=ClusterSettings)

    def settings(self) -> dict[str, Any]:
        return self.cluster.of_steps()


@dataclass(frozen=True)
class Search:
    """Classes to be found on the training text. For a `custom` method, `cluster` names kmeans."""

    cluster: ClusterSettings
    custom: UserInput[CustomMethod] | None = None
    vectors: UserInput[WordVectors] | None = None  # to cluster in place of the text's
    k_is_default: bool = field(default=False, compare=False)

    @classmethod
    def of(
        cls, cluster: ClusterSettings, custom: UserInput[CustomMethod] | None, vectors: UserInput[WordVectors] | None
    ) -> "Search":
        """A search in which the settings that do not bear on it have their defaults."""
        return cls(ClusterSettings(**cls(cluster, custom, vectors)._relevant()), custom, vectors)

    @property
    def name(self) -> str:
        return self.custom.name if self.custom else str(self.cluster.method)

    def settings(self) -> dict[str, Any]:
        return self._relevant() | {"method": self.name} | ({"vectors": self.vectors.name} if self.vectors else {})

    def _relevant(self) -> dict[str, Any]:
        unused = set(UNUSED_BY_CUSTOM) if self.custom else set()
        if self.vectors:
            unused |= VectorSettings.for_building()
        return {name: value for name, value in self.cluster.relevant().items() if name not in unused}


@dataclass(frozen=True)
class Run:
    """One row to be: a model on one version of a training text."""

    text: TextVersion
    model: TrainSettings
    classes: Search | GivenClasses | None = None
    seed: int = 0  # of an ensemble
    one_class: bool = False  # whether it is the baseline of the rows with classes
    label: str | None = field(default=None, compare=False)  # of its block in the config

    @classmethod
    def of(
        cls,
        text: TextVersion,
        values: Mapping[str, Any],
        classes: Search | GivenClasses | None = None,
        seed: int = 0,
        one_class: bool = False,
    ) -> "Run":
        """A run that takes from `values` only the model settings that bear on it."""
        unused = _unused(values.get("smoothing"), values.get("ensemble", False), classes)
        ModelSettings.take(values)  # a setting that goes unused must still be valid
        values = {"soft": RowModelSettings.soft, **values}
        if classes is not None:
            values["spelling"] = classes.cluster.spelling
        model = TrainSettings.take({name: value for name, value in values.items() if name not in unused})
        return cls(text, model, classes, seed if model.ensemble else 0, one_class)

    @property
    def method(self) -> str:
        """What its row calls the method."""
        if self.classes is not None:
            return self.classes.name
        if self.model.ensemble:
            return ENSEMBLE
        if self.one_class:
            return ONE_CLASS
        return f"{self.model.smoothing}+cache" if self.model.cache else self.model.smoothing

    @property
    def uses_classes(self) -> bool:
        return self.classes is not None or self.model.ensemble

    def settings(self) -> dict[str, Any]:
        """The settings that bear on this run, as its row lists them."""
        own = self.classes.settings() if self.classes else {"seed": self.seed} if self.model.ensemble else {}
        hidden = {"ensemble", "class_only", *_unused(self.model.smoothing, self.model.ensemble, self.classes)}
        if own.get("textbook"):  # The textbook implies no spelling.
            hidden.add("spelling")
        model = {name: value for name, value in vars(self.model).items() if name not in hidden}
        return {"method": self.method, **own, **model, "share": self.text.share, **dict(self.text.settings)}

    def baseline(self) -> "Run | None":
        """The run that this one's gain is measured against.

        Classes are held against the same model with one class, and that against the same model with none. A word
        model is held against plain Kneser-Ney, which has no baseline.
        """
        if self.uses_classes or self.one_class:
            return Run.of(self.text, ModelSettings.select(vars(self.model)), one_class=self.uses_classes)
        plain = Run.of(self.text, {"order": self.model.order})
        return None if plain == self else plain

    def for_vocabulary(self, words: int) -> "Run":
        """This run with the default k for so many words, if its k was left open."""
        if not isinstance(self.classes, Search) or self.classes.cluster.k is not None:
            return self
        cluster = replace(self.classes.cluster, k=default_k(self.classes.cluster.clustered(words)))
        return replace(self, classes=replace(self.classes, cluster=cluster, k_is_default=True))


def _unused(smoothing: str | None, ensemble: bool, classes: Search | GivenClasses | None) -> set[str]:
    """The model settings that make no difference here. Any other is taken to make one."""
    matters = {
        "add": smoothing == "add-k",
        "soft": classes is not None,
        "effort": ensemble,
        "compact_above": ensemble,
        "spelling": ensemble or classes is not None,
    }
    return {name for name, does in matters.items() if not does}


def distinct(runs: Iterable[Run]) -> list[Run]:
    """Each run once, with its label if any block gives it one."""
    found: dict[Run, Run] = {}
    for run in runs:
        earlier = found.setdefault(run, run).label
        if run.label and earlier and run.label != earlier:
            raise InputError(f"the labels {earlier!r} and {run.label!r} are for one and the same run: keep one of them")
        if run.label:
            found[run] = run
    return list(found.values())


def varied_settings(runs: Sequence[Run]) -> dict[Run, dict[str, Any]]:
    """The settings that each row's name shows: what tells it from others of its method or label, and its corpus.

    Without a label, it shows k, the cut, `textbook` and outside vectors too, and `+cache` after the method.
    """
    for_all_methods = {"order", "share", *TextSettings.options()}

    def kind(run: Run, name: str) -> tuple[str | None, ...]:
        method = None if run.label or name in for_all_methods else run.method
        return run.text.corpus, run.label, method, name

    settings = {run: run.settings() for run in runs}
    seen = defaultdict(set)
    for run, values in settings.items():
        for name, value in values.items():
            seen[kind(run, name)].add(value)
    several_corpora = len({run.text.corpus for run in runs}) > 1

    def is_shown(run: Run, name: str) -> bool:
        if not run.label and name in ("k", "cut", "vectors"):
            return True
        if not run.label and name == "cache":  # The method's name shows it.
            return False
        if not run.label and name == "textbook":
            return bool(settings[run][name])
        return len(seen[kind(run, name)]) > 1

    def varied(run: Run) -> dict[str, Any]:
        shown = {name: value for name, value in settings[run].items() if value is not None and is_shown(run, name)}
        return shown | {"corpus": run.text.corpus} if several_corpora else shown

    return {run: varied(run) for run in runs}


def values_of(key: str, value: Any) -> list[Any]:
    values = value.tolist() if hasattr(value, "dtype") and hasattr(value, "tolist") else value
    if not isinstance(values, list | tuple | range):
        return [values]
    if key == "positions" and values and all(isinstance(item, Integral) for item in values):
        return [",".join(map(str, values))]  # A list of numbers is one value here, and a list of lists is a sweep.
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
    """The run for one value of each key. An ensemble at order 1 gives None, so a sweep over orders skips it."""
    reading = TextSettings.take(values)
    given = tuple((key, getattr(reading, key)) for key in sorted(TextSettings.select(values)))
    text = TextVersion(values["corpus"], given, ShareSettings.take(values).share)
    method = values.pop("method")
    cluster = ClusterSettings.take(values)
    if "classes" in values:
        given_classes = outside.classes(values["classes"], ReadSettings.take(values))
        return Run.of(text, values, replace(given_classes, cluster=ClusterSettings(**cluster.of_steps())))
    if method == ONE_CLASS:
        return Run.of(text, values, one_class=True)
    if method in WORD_MODELS:
        return Run.of(text, values | {"smoothing": method})
    if method == ENSEMBLE:
        has_context = ModelSettings.take(values).order > 1
        return Run.of(text, values | {"ensemble": True}, seed=cluster.seed) if has_context else None
    custom = outside.method(method) if is_custom_method(method) else None
    vectors = outside.vectors(values["vectors"]) if _on_vectors(method) and values.get("vectors") is not None else None
    return Run.of(text, values, Search.of(replace(cluster, method="kmeans" if custom else method), custom, vectors))


def _check_methods(sweep: dict[str, list[Any]]) -> None:
    """Fill in the default method, and refuse methods that are unknown or do not go with the block's other keys."""
    if "classes" in sweep and sweep.keys() & {"method", "k", "cut", "commonest", "support", "vectors"}:
        cause = "method, k, cut, commonest, support and vectors do not apply to classes from a file"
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
        if not isinstance(item, str | os.PathLike | Mapping):
            raise InputError(f"classes must be a class file, a Clustering or a dict, not {item!r:.60}")
        path = None if isinstance(item, Mapping) else Path(item)
        if (key := (path, settings) if path else id(item)) not in self._classes:
            classes = as_clustering(item, settings)
            name = self._file_name(path) if path else f"{Path(classes.title).name}#{len(self._classes) + 1}"
            self._classes[key] = GivenClasses(name, classes)
        return self._classes[key]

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
        free, number = name, 1
        while free in self._names:
            number += 1
            free = f"{name}#{number}"
        self._names.add(free)
        return free
