"""What kind of language model to train."""

import os
import re
from dataclasses import dataclass
from typing import Literal

from wordclust.runtime.errors import Flag, InputError
from wordclust.runtime.memory import parse_size
from wordclust.runtime.settings import Effort, Seeded, Settings, setting

MOST_ORDER = 10

Smoothing = Literal["kneser-ney", "witten-bell", "absolute", "add-k"]


def is_arpa_name(path: str | os.PathLike[str]) -> bool:
    """Whether a model that is written under this name should be an ARPA file."""
    return re.search(r"(?i)\.arpa(\.(gz|bz2|xz|zst))?$", os.fspath(path)) is not None


@dataclass(frozen=True, kw_only=True)
class ModelSettings(Settings):
    section = "language model"

    order: int = setting(2, "n-gram order, for words and for classes", 1, MOST_ORDER)
    smoothing: Smoothing = setting("kneser-ney", "interpolated modified Kneser-Ney, or a baseline for teaching")
    add: float = setting(1.0, "what add-k adds to every count", 1e-9, 1000)
    soft: bool = setting(True, "learn from soft memberships too, where the classes have them")
    cache: bool = setting(False, "favour the words and classes that the scored text has used recently")


@dataclass(frozen=True, kw_only=True)
class TrainSettings(ModelSettings):
    ensemble: bool = setting(False, "find and combine many sets of classes, for a much better but slower model")
    effort: Effort = setting(
        "normal", "which parts an ensemble has: fast keeps a few, and best adds an exponential model"
    )
    spelling: bool = setting(True, "let spelling help to place rare words, and guess the classes of unknown ones")
    compact_above: int = setting(
        8_000_000, "above this many tokens, an ensemble keeps fewer tables and rare contexts, to save memory", 0
    )
    class_only: bool = setting(False, "train a class n-gram alone, without the word n-gram")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.class_only and (self.ensemble or self.cache):
            raise InputError(
                "a class-only model has no ensemble and no cache: leave out those, or ", Flag("class_only")
            )
        if self.ensemble and self.order == 1:
            raise InputError("an ensemble has nothing to go on at order 1: raise ", Flag("order"))

    @property
    def adaptive(self) -> bool:
        """Whether the mixture's weights depend on the context."""
        return self.ensemble or self.cache

    @property
    def guesses(self) -> bool:
        """Whether an unknown word in a history takes the class that its spelling suggests."""
        return self.spelling and self.order > 1


@dataclass(frozen=True, kw_only=True)
class MemorySettings(Settings):
    memory: str | None = setting(None, "the most memory to use, such as 800M or 4G (default: 60% of what is free)")

    def __post_init__(self) -> None:
        super().__post_init__()
        _ = self.limit

    @property
    def limit(self) -> int | None:
        return None if self.memory is None else parse_size(self.memory)


@dataclass(frozen=True, kw_only=True)
class DistillSettings(Seeded, MemorySettings):
    ngrams: int | None = setting(
        None, "the most n-grams in the ARPA file (default: about the size of a plain n-gram of the same text)", 1
    )
    effort: Effort = setting("normal", "how widely to look for n-grams that the text never had")


@dataclass(frozen=True, kw_only=True)
class MixSettings(DistillSettings):
    new_share: float | None = setting(
        None, "the most probability that added words take (default: 0.008 per hundred words, up to 0.05)", 1e-9, 0.5
    )


@dataclass(frozen=True, kw_only=True)
class ExportSettings(DistillSettings):
    part: Literal["words", "classes"] | None = setting(
        None, "write only a mixture's word n-gram, or only its class n-gram"
    )


@dataclass(frozen=True, kw_only=True)
class SampleSettings(Seeded):
    n: int = setting(10, "how many sentences to draw", 0)


@dataclass(frozen=True, kw_only=True)
class TopSettings(Settings):
    top: int = setting(10, "how many words to list", 1)
