"""The style of every picture, and turning one into a file in which each word shows as itself."""

import io
import logging
import math
import textwrap
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, cast

import matplotlib
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.rcsetup import cycler
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from wordclust.report.settings import COLOURS, GREY, GRID, INK
from wordclust.runtime.errors import notices, printable

WIDTH = 4.1  # inches: at this size a plot fills a phone's screen or a paper's column, and its text can still be read
MOST_TICKS = 8

_DPI, _SHOWN_DPI = 160, 110
_FONT = "DejaVu Sans"  # matplotlib brings it
_STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "text.hinting": "none",  # it is slow, and at this resolution shows little
    "savefig.bbox": "standard",
    "font.family": [_FONT, "sans-serif"],
    "font.size": 9,
    "svg.fonttype": "none",
    "svg.hashsalt": "wordclust",
    "pdf.fonttype": 42,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 9,
    "grid.color": GRID,
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "lines.markersize": 4,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), INK),
    **dict.fromkeys(("xtick.color", "ytick.color"), GREY),
}
_FILE_OPTIONS: Any = {  # no dates, so that one picture is always the same file
    "svg": {"metadata": dict.fromkeys(("Date", "Creator", "Format", "Type"))},
    "pdf": {"metadata": {"CreationDate": None}},
    "png": {"pil_kwargs": {"compress_level": 3}},
}

logging.getLogger("matplotlib").setLevel(logging.ERROR)


class Picture(Figure):
    """A figure that a notebook shows without pyplot."""

    grows = False  # whether its file takes in what lies outside it
    missing: Sequence[str] = ()  # characters that no installed font has

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return render(self, "png"), {"width": round(_SHOWN_DPI * self.get_figwidth())}


def new_axes(height: float = 2.9, width: float = WIDTH, **labels: str) -> Axes:
    """Axes in a picture of this size in inches, which holds their labels too."""
    axes = Picture((width, height), layout="constrained").add_subplot()
    axes.set(**labels)
    return axes


def add_legend(axes: Axes, entries: Mapping[str, Artist]) -> None:
    """Below the axes, where it leaves them the whole width. The picture grows to hold it."""
    names = [textwrap.fill(printable(name), 46) for name in entries]
    columns = 2 if max(map(len, names)) <= 21 else 1
    lines = math.ceil(sum(name.count("\n") + 1 for name in names) / columns)
    figure = cast(Picture, axes.figure)
    figure.set_figheight(figure.get_figheight() + 0.19 * lines + 0.1)
    legend = figure.legend(entries.values(), ["name"] * len(names), loc="outside lower left", ncols=columns)
    for text, name in zip(legend.get_texts(), names, strict=True):  # given at once, a leading _ would hide a name
        text.set_text(name)


def note_left_out(axes: Axes, shown: int, total: int, kind: str) -> None:
    """Say so above the plot, if it shows only some."""
    if shown < total:
        axes.set_title(f"{shown} of {total} {kind} shown", loc="right", color=GREY, size=8)


def whole_ticks(axes: Axes) -> None:
    """An x axis that counts."""
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))


def log_axis(axes: Axes, ticks: Sequence[float] | None = None) -> None:
    """A logarithmic x axis with plain numbers."""
    axes.set_xscale("log")
    if ticks is not None and len(ticks) <= MOST_TICKS:
        axes.set_xticks(ticks)
    elif axes.get_xlim()[1] < 100 * axes.get_xlim()[0]:
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    axes.xaxis.set_minor_locator(NullLocator())


def styled(draw: Callable[[], Axes]) -> Picture:
    """The picture of the axes that `draw` makes: in our style, with fonts that have its characters, and laid out."""
    with _style():
        picture = cast(Picture, draw().figure)
        texts = [text for text in picture.findobj(Text) if not text.get_text().isascii()]
        families, picture.missing = _fonts_for(frozenset("".join(text.get_text() for text in texts)))
        for text in texts:
            text.set_fontfamily([*families, "sans-serif"])
        if engine := picture.get_layout_engine():  # once, since a figure that keeps its engine is drawn twice
            engine.execute(picture)
            picture.set_layout_engine(None)
        return picture


def render(picture: Picture, format: str, transparent: bool = False) -> bytes:
    """A `styled` picture as svg, png or pdf."""
    if picture.missing and format != "svg":  # whatever shows an SVG finds its own fonts
        missing = " ".join(picture.missing[:5])
        notices.warning("no installed font has %s: install one, such as Noto, or write .svg", missing)
    stream = io.BytesIO()
    with _style():
        picture.savefig(
            stream,
            format=format,
            dpi=min(_DPI, 30_000 / picture.get_figheight()),
            bbox_inches="tight" if picture.grows else None,
            transparent=transparent,
            **_FILE_OPTIONS[format],
        )
    return stream.getvalue()


@contextmanager
def _style() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield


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
