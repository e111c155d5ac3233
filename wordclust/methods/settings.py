"""The table of methods, and the settings that steer them."""

import math
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from wordclust.runtime.errors import Flag, InputError
from wordclust.runtime.settings import Effort, Seeded, setting
from wordclust.vectors.settings import VectorSettings

Distance = Literal["cosine", "euclidean", "spearman"]
Seeding = Literal["k-means++", "random"]
Covariance = Literal["spherical", "diagonal", "tied", "full"]


class Method(NamedTuple):
    module: str  # in this package, with a function `fit`
    on_vectors: bool  # fit(points, weights, k, settings) if so, else fit(bigrams, k, settings)
    settings: tuple[str, ...]  # those that it reads, besides the vectors' and the steps'
    resumes: bool = False  # whether it is exchange, whose search can go on from given classes and around pins
    is_control: bool = False  # whether its classes must owe nothing to the words' contexts


_LINKAGE = Method("linkage", True, ("distance", "exact"))
METHODS = {
    "exchange": Method("exchange", False, ("effort", "seed"), resumes=True),
    "brown": Method("brown", False, ()),
    "kmeans": Method("kmeans", True, ("distance", "seeding", "restarts", "seed")),
    "em": Method("em", True, ("distance", "covariance", "seeding", "restarts", "seed")),
    "ward": _LINKAGE,
    "average": _LINKAGE,
    "complete": _LINKAGE,
    "single": _LINKAGE,
    "divisive": Method("divisive", True, ("distance", "seeding", "restarts", "seed")),
    "random": Method("random", False, ("seed",), is_control=True),
}
UNUSED_BY_CUSTOM = ("seeding", "restarts")  # A user's own method runs under the settings of kmeans, but for these.
_FIXED_BY_TEXTBOOK = {"weighted": False, "exact": True, "spelling": False, "effort": "normal"}


@dataclass(frozen=True, kw_only=True)
class ClusterSettings(VectorSettings, Seeded):
    section = "classes"

    method: Literal[*METHODS] = setting("exchange", "clustering method")  # type: ignore[valid-type]
    k: int | None = setting(None, "number of classes (default: 1.2 times the square root of the vocabulary size)", 1)
    cut: int | None = setting(None, "find k classes, then merge them along their tree into this many", 1)
    effort: Effort = setting("normal", "how long the exchange method searches")
    spelling: bool = setting(True, "place rare words by their spelling as well as their contexts")
    refine: bool = setting(False, "afterwards, improve the classes by the exchange method")
    textbook: bool = setting(
        False, "run the plain algorithm, with no weighting by frequency, no short cuts and no spelling step"
    )
    distance: Distance = setting("cosine", "distance between word vectors; spearman is rank correlation")
    seeding: Seeding = setting("k-means++", "how k-means picks its first centres")
    restarts: int = setting(1, "run k-means this many times, and keep the best run", 1, 1000)
    covariance: Covariance = setting("tied", "shape of EM's Gaussians")
    exact: bool = setting(False, "in the linkage methods, link all words and not only the commonest")
    support: int | None = setting(None, "measure how well each class recurs in N random halves of the text", 1, 1000)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.textbook:
            if self.refine:
                raise InputError(Flag("textbook", True), " has no later step: leave it out, or ", Flag("refine", True))
            for name, value in _FIXED_BY_TEXTBOOK.items():
                object.__setattr__(self, name, value)

    @property
    def needed_window(self) -> int:
        return super().needed_window if METHODS[self.method].on_vectors else 1

    @property
    def steps(self) -> tuple[str, ...]:
        """Those that follow the method, in order."""
        return tuple(name for name in ("refine", "spelling") if getattr(self, name))

    def clustered(self, words: int) -> int:
        """How many of a vocabulary's words get a class, at most."""
        return min(words, self.commonest or words)

    def of_steps(self) -> dict[str, Any]:
        """The settings that bear on the steps after the method."""
        names = ("refine", "spelling", *(METHODS["exchange"].settings if self.refine else ()))
        return {name: getattr(self, name) for name in names}

    def relevant(self) -> dict[str, Any]:
        """The settings that bear on the result."""
        method = METHODS[self.method]
        names = ("method", "k", "cut", "commonest", "textbook", *method.settings)
        values = {name: getattr(self, name) for name in names} | self.of_steps()
        if method.on_vectors:
            values |= super().relevant()
        if self.support:  # the halves are drawn by lot
            values |= {"support": self.support, "seed": self.seed}
        return {name: value for name, value in values.items() if not (self.textbook and name in _FIXED_BY_TEXTBOOK)}


def default_k(words: int) -> int:
    """1.2 times the square root of the vocabulary size, to one or two round figures, up to 1,000."""
    k = 1.2 * math.sqrt(words)
    return max(1, min(words, 1000, int(round(k, -1)) if k > 30 else round(k)))
