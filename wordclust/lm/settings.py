"""What kind of language model to train."""

from dataclasses import dataclass
from typing import Literal

from wordclust.runtime.errors import InputError
from wordclust.runtime.settings import Settings, setting


@dataclass(frozen=True, kw_only=True)
class ModelSettings(Settings):
    section = "language model"

    order: int = setting(2, "n-gram order, for words and for classes", 1, 6)
    smoothing: Literal["kneser-ney", "witten-bell", "absolute", "add-k"] = setting(
        "kneser-ney", "interpolated modified Kneser-Ney, or a baseline for teaching"
    )
    add: float = setting(1.0, "what add-k adds to every count", 1e-9, 1000)
    soft: bool = setting(True, "learn from soft memberships too, where the classes have them")
    cache: bool = setting(False, "add a decaying cache of the words and classes already scored")


@dataclass(frozen=True, kw_only=True)
class TrainSettings(ModelSettings):
    ensemble: bool = setting(False, "find classes at several sizes and combine them: the best model, and the slowest")
    class_only: bool = setting(False, "leave the word n-gram out: P(class | classes) times P(word | class)")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.class_only and (self.ensemble or self.cache):
            raise InputError("a class-only model has no ensemble and no cache: leave out --class-only, or those")
        if self.ensemble and self.order == 1:
            raise InputError("an ensemble has nothing to go on at order 1: raise --order")


@dataclass(frozen=True, kw_only=True)
class ExportSettings(Settings):
    part: Literal["words", "classes"] | None = setting(
        None, "of a mixed model, write only its word n-gram, or only its class n-gram"
    )


@dataclass(frozen=True, kw_only=True)
class TopSettings(Settings):
    top: int = setting(10, "how many words to list", 1)
