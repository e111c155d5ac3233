"""What to draw, how much of it, and in which colours."""

from dataclasses import dataclass
from typing import Literal

from wordclust.methods.settings import Distance
from wordclust.runtime.settings import Settings, setting
from wordclust.vectors.settings import VectorSettings

COLOURS = ("#0b6fb3", "#d9600f", "#1a9a6c", "#b8488f", "#c49a00", "#6a51b5", "#3fb0d9", "#8c5a3c", "#7ba428", "#d23b3b")
INK, GREY, GRID, PAPER = "#1f2933", "#6f7b88", "#e9edf1", "#ffffff"
_LIGHTER = (
    "#5aaeea",
    "#f59148",
    "#3ec795",
    "#e283bf",
    "#e0be3f",
    "#a995ec",
    "#86dcf5",
    "#c79a7c",
    "#a5cf52",
    "#f27878",
)
DARK = dict(
    zip((*COLOURS, INK, GREY, GRID, PAPER), (*_LIGHTER, "#e4e9ee", "#95a1ae", "#2a333d", "#14191f"), strict=True)
)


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
