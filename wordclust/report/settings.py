"""The settings of `tree` and `inspect`, and the colours that pages and plots share. It is quick to import."""

from dataclasses import dataclass
from typing import Literal

from wordclust.methods.settings import Distance
from wordclust.runtime.settings import Settings, setting
from wordclust.vectors.settings import VectorSettings

# Each colour, and what stands for it in a page's dark theme.
_SERIES = {
    "#0b6fb3": "#5aaeea", "#d9600f": "#f59148", "#1a9a6c": "#3ec795", "#b8488f": "#e283bf", "#c49a00": "#e0be3f",
    "#6a51b5": "#a995ec", "#3fb0d9": "#86dcf5", "#8c5a3c": "#c79a7c", "#7ba428": "#a5cf52", "#d23b3b": "#f27878",
}  # fmt: skip
COLOURS = tuple(_SERIES)
INK, GREY, GRID, PAPER = "#1f2933", "#6f7b88", "#e9edf1", "#ffffff"
DARK = _SERIES | {INK: "#e4e9ee", GREY: "#95a1ae", GRID: "#2a333d", PAPER: "#14191f"}

Linkage = Literal["single", "complete", "average", "ward", "divisive"]


@dataclass(frozen=True, kw_only=True)
class TreeSettings(Settings):
    word: str | None = setting(None, "show the part of the tree around this word")
    leaves: int = setting(40, "number of rows to draw in a terminal or a picture", 1, 20_000)
    width: float | None = setting(None, "a picture's width in inches; 3.3 fits a column (default: about 8)", 2.5, 40)


@dataclass(frozen=True, kw_only=True)
class LinkSettings(VectorSettings):
    method: Linkage = setting("average", "how --words are linked")
    distance: Distance = setting("cosine", "distance between the vectors of --words")


@dataclass(frozen=True, kw_only=True)
class InspectSettings(Settings):
    top: int = setting(5, "how many classes, contexts and lines of text to show", 1, 1000)
