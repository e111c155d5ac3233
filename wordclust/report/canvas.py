"""The style of every picture, and turning one into a file in which each word shows as itself."""

import io
import logging
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.rcsetup import cycler
from matplotlib.text import Text

from wordclust.runtime.errors import notices

COLOURS = ("#0b6fb3", "#d9600f", "#1a9a6c", "#b8488f", "#c49a00", "#6a51b5", "#3fb0d9", "#8c5a3c", "#7ba428", "#d23b3b")
INK, GREY = "#1f2933", "#7b8794"

_FONT = "DejaVu Sans"  # matplotlib brings it
_STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.family": [_FONT, "sans-serif"],
    "font.size": 9.5,
    "svg.fonttype": "none",
    "svg.hashsalt": "wordclust",
    "pdf.fonttype": 42,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "grid.color": "#e9edf1",
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), INK),
    **dict.fromkeys(("xtick.color", "ytick.color"), GREY),
}
_NO_METADATA: Any = {
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "pdf": {"CreationDate": None},
    "png": {},
}

logging.getLogger("matplotlib").setLevel(logging.ERROR)


def new_axes(width: float = 5.0, height: float = 3.4, **labels: str) -> Axes:
    """Axes of this size in inches. The picture grows to hold whatever lies around them."""
    axes = Figure((width, height)).add_axes((0, 0, 1, 1))
    axes.set(**labels)
    return axes


def render(draw: Callable[[], Any], format: str) -> bytes:
    """The picture on the axes that `draw` makes, as svg, png or pdf."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure = draw().figure
        texts = [text for text in figure.findobj(Text) if not text.get_text().isascii()]
        families, missing = _fonts_for(frozenset("".join(text.get_text() for text in texts)))
        for text in texts:
            text.set_fontfamily([*families, "sans-serif"])
        if missing and format != "svg":  # whatever shows an SVG finds its own fonts
            notices.warning("no installed font has %s: install one, such as Noto, or write .svg", " ".join(missing[:5]))
        stream = io.BytesIO()
        dpi = min(160, 30_000 / figure.get_figheight())
        figure.savefig(stream, format=format, dpi=dpi, bbox_inches="tight", metadata=_NO_METADATA[format])
        return stream.getvalue()


@cache
def _fonts_for(characters: frozenset[str]) -> tuple[list[str], list[str]]:
    """Font families that together have these characters, and the characters that none has."""
    families, missing = [_FONT], set(map(ord, characters)) - FT2Font(font_manager.findfont(_FONT)).get_charmap().keys()
    missing = {code for code in missing if chr(code).isprintable()}
    paths = font_manager.findSystemFonts() if missing else []
    for path in sorted(paths, key=lambda path: ("Regular" not in path, "Sans" not in path, path)):
        with suppress(OSError, RuntimeError, NotImplementedError):
            font = FT2Font(path)
            if found := {code for code in missing if font.get_char_index(code)}:
                font_manager.fontManager.addfont(path)
                families.append(font.family_name)
                missing -= found
        if not missing:
            break
    return families, sorted(map(chr, missing))
