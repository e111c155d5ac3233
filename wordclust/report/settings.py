"""How much of a tree to show."""

from dataclasses import dataclass

from wordclust.runtime.settings import Settings, setting


@dataclass(frozen=True, kw_only=True)
class TreeSettings(Settings):
    word: str | None = setting(None, "show this word's neighbourhood")
    leaves: int = setting(40, "branches to draw in a terminal or a picture; the rest are folded", 1, 20_000)
