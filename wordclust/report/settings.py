"""What to draw, and how much of it."""

from dataclasses import dataclass
from typing import Literal

from wordclust.methods.settings import Distance
from wordclust.runtime.settings import Settings, setting
from wordclust.vectors.settings import VectorSettings

Linkage = Literal["single", "complete", "average", "ward", "divisive"]


@dataclass(frozen=True, kw_only=True)
class TreeSettings(Settings):
    word: str | None = setting(None, "show this word's neighbourhood")
    leaves: int = setting(40, "branches to draw in a terminal or a picture; the rest are folded", 1, 20_000)


@dataclass(frozen=True, kw_only=True)
class LinkSettings(VectorSettings):
    method: Linkage = setting("average", "how --words are linked")
    distance: Distance = setting("cosine", "distance between the vectors of --words")


@dataclass(frozen=True, kw_only=True)
class InspectSettings(Settings):
    top: int = setting(5, "classes, contexts and lines of text to show", 1, 1000)
