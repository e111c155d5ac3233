"""The settings that each public function takes, in the form that editors and type checkers read.

Defaults, bounds and help are declared in each package's settings.py. tests/test_api.py holds these names and types
to those declarations.
"""

from collections.abc import Callable, Sequence
from typing import Any, Literal, Protocol, TypeAlias, TypedDict, TypeVar

from wordclust.classes.settings import ReadFormat
from wordclust.methods.settings import Covariance, Distance, Effort, Seeding
from wordclust.report.settings import Linkage
from wordclust.text.settings import Tagset, TextFormat, Tokenize
from wordclust.vectors.settings import ContextKind, Weighting


class Estimator(Protocol):
    """A clusterer in scikit-learn's style."""

    def fit_predict(self, vectors: Any, /) -> Any: ...


Method = str | Callable[..., Any] | Estimator
Smoothing = Literal["kneser-ney", "witten-bell", "absolute", "add-k"]

T = TypeVar("T")
Sweep: TypeAlias = T | Sequence[T]


class ThreadKeywords(TypedDict, total=False):
    threads: int | None


class TokenKeywords(ThreadKeywords, total=False):
    tokenize: Tokenize
    numbers: str | None
    tokenizer: str | None
    lines: bool
    lowercase: bool
    uppercase: bool
    encoding: str
    text_field: str | None
    text_format: TextFormat | None


class TextKeywords(TokenKeywords, total=False):
    min_count: int
    max_words: int | None


class CountKeywords(TextKeywords, total=False):
    window: int


class VectorKeywords(CountKeywords, total=False):
    contexts: ContextKind
    context_words: int
    weighting: Weighting
    weighted: bool
    pca: bool
    dims: int | None
    variance: float | None
    scale: bool


class _ClassFileKeywords(TypedDict, total=False):
    class_format: ReadFormat | None
    class_encoding: str


class ReadKeywords(TextKeywords, _ClassFileKeywords, total=False):
    pass


class ApplyKeywords(ReadKeywords, total=False):
    bits: int | None
    guess: bool


class ScoreKeywords(ReadKeywords, total=False):
    tagset: Tagset | None


class ClusterKeywords(VectorKeywords, _ClassFileKeywords, total=False):
    method: Method
    cut: int | None
    effort: Effort
    spelling: bool
    refine: bool
    distance: Distance
    seeding: Seeding
    restarts: int
    covariance: Covariance
    exact: bool
    seed: int


class TreeKeywords(VectorKeywords, _ClassFileKeywords, total=False):
    word: str | None
    leaves: int
    method: Linkage
    distance: Distance


class InspectKeywords(TokenKeywords, _ClassFileKeywords, total=False):
    top: int


class TrainKeywords(ReadKeywords, total=False):
    order: int
    smoothing: Smoothing
    add: float
    soft: bool
    cache: bool
    ensemble: bool
    effort: Effort
    spelling: bool
    compact_above: int
    class_only: bool
    memory: str | None
    seed: int


class MixKeywords(TokenKeywords, total=False):
    ngrams: int | None
    effort: Effort
    memory: str | None
    seed: int


class CompareKeywords(ThreadKeywords, total=False):
    """Those of `cluster` and of a model. Given a list, `compare` tries each value."""

    tokenize: Sweep[Tokenize]
    numbers: Sweep[str | None]
    tokenizer: Sweep[str | None]
    lines: Sweep[bool]
    lowercase: Sweep[bool]
    uppercase: Sweep[bool]
    encoding: Sweep[str]
    text_field: Sweep[str | None]
    text_format: Sweep[TextFormat | None]
    min_count: Sweep[int]
    max_words: Sweep[int | None]
    share: Sweep[float]
    tagset: Tagset | None
    class_format: Sweep[ReadFormat | None]
    class_encoding: Sweep[str]

    window: Sweep[int]
    contexts: Sweep[ContextKind]
    context_words: Sweep[int]
    weighting: Sweep[Weighting]
    weighted: Sweep[bool]
    pca: Sweep[bool]
    dims: Sweep[int | None]
    variance: Sweep[float | None]
    scale: Sweep[bool]

    method: Sweep[Method]
    k: Sweep[int | None]
    cut: Sweep[int | None]
    effort: Sweep[Effort]
    spelling: Sweep[bool]
    refine: Sweep[bool]
    distance: Sweep[Distance]
    seeding: Sweep[Seeding]
    restarts: Sweep[int]
    covariance: Sweep[Covariance]
    exact: Sweep[bool]
    seed: Sweep[int]

    order: Sweep[int]
    smoothing: Sweep[Smoothing]
    add: Sweep[float]
    soft: Sweep[bool]
    cache: Sweep[bool]
