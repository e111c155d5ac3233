"""What a run is. Settings that cannot change its row are left at their defaults, so equal runs give equal rows."""

import hashlib
import pickle
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import SimpleNamespace
from typing import Any, Generic, NamedTuple, TypeVar

from wordclust.classes.clustering import Clustering
from wordclust.experiment.settings import ENSEMBLE
from wordclust.lm.settings import ModelSettings, TrainSettings
from wordclust.methods.custom import CustomMethod
from wordclust.methods.settings import ClusterSettings, default_k
from wordclust.runtime.errors import InputError
from wordclust.text.settings import TextSettings
from wordclust.vectors.settings import VectorSettings
from wordclust.vectors.space import WordVectors

T = TypeVar("T")


class TextVersion(NamedTuple):
    """One way to make a training text of a corpus."""

    corpus: str | None  # its label
    settings: tuple[tuple[str, Any], ...]  # the text settings that the config gives
    share: float


def digest_of(*values: object) -> str:
    """A checksum of whatever can be pickled."""
    digest = hashlib.sha256()
    pickle.dump(values, SimpleNamespace(write=digest.update), protocol=5)  # large arrays go by without a copy
    return digest.hexdigest()


@dataclass(frozen=True)
class UserInput(Generic[T]):
    """Something of the user's, known by a name that nothing else in its sweep has."""

    name: str
    value: T = field(compare=False)


@dataclass(frozen=True)
class GivenClasses(UserInput[Clustering]):
    """Classes from a file or from Python."""

    @property
    def is_soft(self) -> bool:
        return self.value.memberships is not None

    def settings(self) -> dict[str, Any]:
        return {}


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
        """With those of the settings that bear on it."""
        return cls(ClusterSettings(**cls(cluster, custom, vectors)._relevant()), custom, vectors)

    @property
    def name(self) -> str:
        return self.custom.name if self.custom else str(self.cluster.method)

    @property
    def is_soft(self) -> bool:
        return bool(self.cluster.method == "em")

    def settings(self) -> dict[str, Any]:
        return self._relevant() | {"method": self.name} | ({"vectors": self.vectors.name} if self.vectors else {})

    def _relevant(self) -> dict[str, Any]:
        unused = {"seeding", "restarts"} if self.custom else set()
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
    label: str | None = field(default=None, compare=False)  # of its block in the config

    @classmethod
    def of(
        cls, text: TextVersion, values: Mapping[str, Any], classes: Search | GivenClasses | None = None, seed: int = 0
    ) -> "Run":
        """With those of the model settings among `values` that bear on it."""
        unused = _unused(values.get("smoothing"), values.get("ensemble", False), classes)
        ModelSettings.take(values)  # a setting that goes unused must still be valid
        model = TrainSettings.take({name: value for name, value in values.items() if name not in unused})
        return cls(text, model, classes, seed if model.ensemble else 0)

    @property
    def method(self) -> str:
        """As in the row."""
        if self.classes is not None:
            return self.classes.name
        if self.model.ensemble:
            return ENSEMBLE
        return f"{self.model.smoothing}+cache" if self.model.cache else self.model.smoothing

    @property
    def uses_classes(self) -> bool:
        return self.classes is not None or self.model.ensemble

    def settings(self) -> dict[str, Any]:
        """Those that bear on this run."""
        own = self.classes.settings() if self.classes else {"seed": self.seed} if self.model.ensemble else {}
        hidden = {"ensemble", "class_only", *_unused(self.model.smoothing, self.model.ensemble, self.classes)}
        model = {name: value for name, value in vars(self.model).items() if name not in hidden}
        return {"method": self.method, **own, **model, "share": self.text.share, **dict(self.text.settings)}

    def baseline(self) -> "Run | None":
        """The same model without classes; for a word model, plain Kneser-Ney; for that, None."""
        values = ModelSettings.select(vars(self.model)) if self.uses_classes else {"order": self.model.order}
        baseline = Run.of(self.text, values)
        return None if baseline == self else baseline

    def for_vocabulary(self, words: int) -> "Run":
        """With k filled in, if it was left open."""
        if not isinstance(self.classes, Search) or self.classes.cluster.k is not None:
            return self
        cluster = replace(self.classes.cluster, k=default_k(words))
        return replace(self, classes=replace(self.classes, cluster=cluster, k_is_default=True))


def _unused(smoothing: str | None, ensemble: bool, classes: Search | GivenClasses | None) -> set[str]:
    """The model settings that make no difference here. Any other is taken to make one."""
    matters = {
        "add": smoothing == "add-k",
        "soft": classes is not None and classes.is_soft,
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

    Without a label, it shows k, the cut and outside vectors too, and `+cache` after the method.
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
        if not run.label and name in ("k", "cut", "vectors", "cache"):
            return name != "cache"
        return len(seen[kind(run, name)]) > 1

    def varied(run: Run) -> dict[str, Any]:
        shown = {name: value for name, value in settings[run].items() if value is not None and is_shown(run, name)}
        return shown | {"corpus": run.text.corpus} if several_corpora else shown

    return {run: varied(run) for run in runs}
