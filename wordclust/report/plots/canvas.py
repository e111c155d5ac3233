"""The style of every picture, and turning one into a file in which each word shows as itself."""

import io
import logging
import textwrap
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any, cast

import matplotlib
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.rcsetup import cycler
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from matplotlib.transforms import Bbox, BboxBase

from wordclust.report.settings import COLOURS, GREY, GRID, INK
from wordclust.runtime.errors import notices, printable

WIDTH = 4.1  # inches: at this size a plot fills a phone's screen or a paper's column, and its text can still be read

_DPI, _SHOWN_DPI = 160, 110
_PAD = 0.05  # inches around each part of a picture
_USUAL_MARGINS = 0.6  # inches beside the axes, until their labels have been measured
_MOST_PIXELS = 30_000  # in height, which keeps the PNG of a tall tree within what Agg can draw
_CAPTION_LETTER = 0.0077  # inches for each point of the type's size
_FONT = "DejaVu Sans"  # matplotlib brings it
_STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "text.hinting": "none",  # it is slow, and at this resolution shows little
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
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
    "axes.titley": 1.0,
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

    missing: Sequence[str] = ()  # characters that no installed font has

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return render(self, "png"), {"width": round(_SHOWN_DPI * self.get_figwidth())}


class _Ruler(FigureCanvasBase):
    """A canvas that only measures, so it needs no pixels. All pictures share it, and the sizes that it remembers."""

    _renderer = RendererAgg(1, 1, _DPI)  # type: ignore[no-untyped-call]

    def get_renderer(self) -> RendererAgg:
        return self._renderer


def _lay_out(figure: Figure) -> None:
    """Put the axes one below the other, and then the legend. The picture becomes as high as they need.

    Axes keep their height, and so their ticks, which makes one measuring enough. matplotlib's own engines take two.
    """
    # In inches: each axes, and what it takes with its labels.
    inner = [_inches(figure, axes.bbox) for axes in figure.axes]
    outer = [_inches(figure, axes.get_tightbbox(for_layout_only=True)) for axes in figure.axes]
    left = _PAD + max(box.x0 - whole.x0 for box, whole in zip(inner, outer, strict=True))
    right = _PAD + max(whole.x1 - box.x1 for box, whole in zip(inner, outer, strict=True))
    width = figure.get_figwidth()

    bottom = _PAD + sum(_inches(figure, legend.get_window_extent()).height + _PAD for legend in figure.legends)
    height = bottom + sum(whole.height + 2 * _PAD for whole in outer) - _PAD
    figure.set_size_inches(width, height)
    for axes, box, whole in reversed(list(zip(figure.axes, inner, outer, strict=True))):
        place = Bbox.from_bounds(left, bottom + box.y0 - whole.y0, width - left - right, box.height)
        axes.set_position(place.transformed(figure.dpi_scale_trans + figure.transFigure.inverted()))
        bottom += whole.height + 2 * _PAD


def _inches(figure: Figure, pixels: BboxBase | None) -> Bbox:
    assert pixels is not None
    return pixels.transformed(figure.dpi_scale_trans.inverted())


def new_panels(count: int, height: float, width: float = WIDTH) -> list[Axes]:
    """Axes of this height in inches, one below the other, in a picture of this width."""
    picture = Picture((width, count * height), _DPI)
    picture.subplots_adjust(left=0, bottom=0, right=1 - _USUAL_MARGINS / width, top=1, hspace=0)
    _Ruler(picture)
    return [picture.add_subplot(count, 1, place + 1) for place in range(count)]


def new_axes(height: float = 2.4, width: float = WIDTH, **labels: str) -> Axes:
    """The axes of a picture with one panel."""
    (axes,) = new_panels(1, height, width)
    axes.set(**labels)
    return axes


def add_legend(axes: Axes, entries: Mapping[str, Artist]) -> None:
    """Below the axes, where it leaves them the whole width."""
    names = [textwrap.fill(printable(name), 46) for name in entries]
    columns = 2 if max(map(len, names)) <= 21 else 1
    legend = axes.figure.legend(entries.values(), ["name"] * len(names), loc="lower left", ncols=columns)
    for text, name in zip(legend.get_texts(), names, strict=True):  # given at once, a leading _ would hide a name
        text.set_text(name)


def add_caption(axes: Axes, text: str, width: float, size: float = 8.5) -> None:
    """Small print below the picture, `width` inches wide. It is a legend's title, so the layout leaves it room."""
    lines = textwrap.fill(printable(text), int(width / (_CAPTION_LETTER * size)))
    legend = axes.figure.legend([], [], loc="lower left", title=lines, title_fontsize=size, borderpad=0, labelspacing=0)
    legend.get_title().set(color=GREY, multialignment="left")


def note_left_out(axes: Axes, shown: int, total: int, kind: str) -> None:
    """Say so above the plot, if it shows only some."""
    if shown < total:
        axes.set_title(f"{shown} of {total} {kind} shown", loc="right", color=GREY, size=8)


def whole_ticks(axes: Axes) -> None:
    """An x axis that counts."""
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))


def log_axis(axes: Axes) -> None:
    """A logarithmic x axis with plain numbers."""
    axes.set_xscale("log")
    if axes.get_xlim()[1] < 100 * axes.get_xlim()[0]:
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    axes.xaxis.set_minor_locator(NullLocator())


def styled(draw: Callable[[], Axes]) -> Picture:
    """The picture of the axes that `draw` makes: in our style, with fonts that have its characters, and laid out."""
    with _style():
        picture = cast(Picture, draw().figure)
        _choose_fonts(picture, picture.findobj(Text))
        _lay_out(picture)
        return picture


def render(picture: Picture, format: str, transparent: bool = False, title: str = "") -> bytes:
    """A `styled` picture as svg, png or pdf. A `title` stands above it, in this file alone."""
    stream, whole = io.BytesIO(), None
    with _style(), ExitStack() as undo:
        if title:
            heading = picture.text(0.5, 1, textwrap.fill(printable(title), 50), ha="center", va="bottom")
            undo.callback(heading.remove)
            _choose_fonts(picture, [heading])
            top = _inches(picture, heading.get_window_extent()).y1 + _PAD
            whole = Bbox.from_bounds(0, 0, picture.get_figwidth(), top)
        dpi = min(_DPI, _MOST_PIXELS / picture.get_figheight())
        picture.savefig(
            stream, format=format, dpi=dpi, bbox_inches=whole, transparent=transparent, **_FILE_OPTIONS[format]
        )
    if picture.missing and format != "svg":  # whatever shows an SVG finds its own fonts
        missing = " ".join(picture.missing[:5])
        notices.warning("no installed font has %s: install one, such as Noto, or write .svg", missing)
    return stream.getvalue()


@contextmanager
def _style() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield


def _choose_fonts(picture: Picture, texts: Sequence[Text]) -> None:
    """Give the texts fonts that have their characters, and note on the picture the characters that no font has."""
    foreign = [text for text in texts if not text.get_text().isascii()]
    families, missing = _fonts_for(frozenset("".join(text.get_text() for text in foreign)))
    picture.missing = [*dict.fromkeys([*picture.missing, *missing])]
    for text in foreign:
        text.set_fontfamily([*families, "sans-serif"])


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
