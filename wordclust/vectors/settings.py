"""How counts become vectors."""

from dataclasses import dataclass
from typing import Any, Literal

from wordclust.runtime.errors import Flag, InputError
from wordclust.runtime.settings import Settings, setting

DEFAULT_DIMS = 100
_WIDEST = 20  # words of context on each side

ContextKind = Literal["positional", "bag"]
Weighting = Literal["sqrt", "ppmi", "raw"]


@dataclass(frozen=True, kw_only=True)
class WindowSettings(Settings):
    section = "vectors"

    window: int = setting(1, "words of context on each side", 1, _WIDEST)


def _tidy_positions(value: Any) -> str:
    """From "1,-1" or [1, -1] to "-1,1"."""
    parts = value if isinstance(value, list | tuple | range) else str(value).split(",")
    allowed = {text: number for number in range(-_WIDEST, _WIDEST + 1) for text in (f"{number}", f"{number:+}")}
    numbers = {allowed.get(str(part).strip().replace("−", "-"), 0) for part in parts}
    if not numbers or 0 in numbers:
        kinds = f"whole numbers from -{_WIDEST} to {_WIDEST} other than 0, such as -2,-1,1"
        raise InputError(f"positions must be {kinds}, not {value!r:.60}")
    return ",".join(map(str, sorted(numbers)))


@dataclass(frozen=True, kw_only=True)
class VectorSettings(WindowSettings):
    positions: str | None = setting(
        None,
        "the places of a word's contexts, such as -2,-1,1, in place of a window; -1 is the word before",
        has_commas=True,
        tidy=_tidy_positions,
    )
    commonest: int | None = setting(None, "take only the N commonest words, leaving out <unk>", 1)
    contexts: ContextKind = setting("positional", "positional tells a neighbour's positions apart, and bag does not")
    context_words: int = setting(2000, "tell the N commonest neighbours apart, and count the rest as one", 1)
    weighting: Weighting = setting("sqrt", "fill vectors with roots of probabilities, positive PMI, or counts")
    weighted: bool = setting(True, "weigh words by frequency, in PCA and in clustering")
    pca: bool = setting(True, "reduce the vectors by PCA")
    dims: int | None = setting(None, f"dimensions to keep (default: {DEFAULT_DIMS})", 1)
    variance: float | None = setting(None, "keep the fewest dimensions that retain this share of variance", 0.01, 1)
    scale: bool = setting(False, "scale each context to unit variance before PCA")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.dims is not None and self.variance is not None:
            raise InputError("dims and variance both set the number of dimensions: give one of them")
        if self.positions is not None and self.window != WindowSettings.window:
            raise InputError(Flag("positions"), " and ", Flag("window"), " both set the contexts: give one of them")

    @property
    def offsets(self) -> list[int]:
        """The places of a word's contexts, nearest first, and left before right."""
        if self.positions is None:
            return [offset for distance in range(1, self.window + 1) for offset in (-distance, distance)]
        return sorted(map(int, self.positions.split(",")), key=lambda offset: (abs(offset), offset))

    @property
    def needed_window(self) -> int:
        """How far apart the words of a counted pair must be allowed to lie."""
        return abs(self.offsets[-1])

    @staticmethod
    def for_building() -> set[str]:
        """The names of the settings that vectors from outside have no use for."""
        return VectorSettings.options().keys() - {"weighted", "commonest"}

    def relevant(self) -> dict[str, Any]:
        """The settings that bear on the vectors."""
        unused = [] if self.pca else ["dims", "variance", "scale"]
        unused += ["window"] if self.positions else []
        return {name: getattr(self, name) for name in VectorSettings.options() if name not in unused}


@dataclass(frozen=True, kw_only=True)
class VectorFileSettings(Settings):
    binary: bool = setting(False, "write word2vec's binary form, as a name ending in .bin also does")
