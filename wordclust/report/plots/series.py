"""Choosing, grouping and colouring the rows that a plot shows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle
from typing import Any

from matplotlib.axes import Axes

from wordclust.experiment.results.rows import Row
from wordclust.experiment.settings import ENSEMBLE, WORD_MODELS
from wordclust.methods.settings import METHODS
from wordclust.report.palette import COLOURS, GREY, INK

MARKERS = "os^Dv"

_MOST_SERIES = 12  # as many as a comparison of every method has
_OWN_COLOURS = dict(zip(METHODS, COLOURS, strict=False)) | {ENSEMBLE: INK} | dict.fromkeys(WORD_MODELS, GREY)
_DASHES = ("-", "--", ":", "-.")

Series = dict[str, list[Row]]  # by the name in the legend


class Colours:
    """One colour for each method, in every plot of a result.

    Our own methods have the same one in every result. A user's methods and classes get those that are left, and so
    does a method under a second label.
    """

    def __init__(self, rows: Sequence[Row]) -> None:
        kinds = sorted({_kind(row) for row in rows})  # so that the ranking has no say
        own = dict(_OWN_COLOURS)
        chosen = {(label, method): own.pop(method, None) for label, method in kinds}
        chosen |= {_kind(row): GREY for row in rows if not row.uses_classes}
        spare = cycle([colour for colour in COLOURS if colour not in chosen.values()] or COLOURS)
        self._colours = {kind: colour or next(spare) for kind, colour in chosen.items()}

    def of(self, row: Row) -> str:
        return self._colours[_kind(row)]

    def styled(self, series: Series) -> Iterator[tuple[str, list[Row], dict[str, Any]]]:
        """The name, rows and style of each series. Dashes and markers tell apart those of one colour."""
        uses = Counter[str]()
        for name, rows in series.items():
            colour = self.of(rows[0])
            dashes, marker = _DASHES[uses[colour] % len(_DASHES)], MARKERS[uses[colour] % len(MARKERS)]
            uses[colour] += 1
            yield name, rows, {"color": colour, "linestyle": dashes, "marker": marker}


def _kind(row: Row) -> tuple[str, str]:
    return row.block_label or "", row.method


def by_setting(rows: Iterable[Row], *ignored: str) -> Series:
    """The rows of one corpus, with those that differ only in their seed and the `ignored` settings together."""
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.name("corpus", "seed", *ignored)].append(row)
    return dict(grouped)


def by_method(rows: Iterable[Row]) -> Series:
    """Each label counts as a method of its own."""
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.name(*(row.varied.keys() - {"method"}))].append(row)
    return dict(grouped)


def best_first(series: Series) -> Series:
    """As many as a legend can hold."""
    return dict(list(series.items())[:_MOST_SERIES])


def representatives(rows: Sequence[Row]) -> Series:
    """The best row of each method or, where there are few methods, of each setting."""
    methods = by_method(rows)
    series = methods if len(methods) > 2 else by_setting(rows)
    return best_first({same[0].name("corpus"): same[:1] for same in series.values()})


def note_left_out(axes: Axes, shown: int, total: int, kind: str) -> None:
    """Say so above the plot, if it shows only some."""
    if shown < total:
        axes.set_title(f"{shown} of {total} {kind} shown", loc="right", color=GREY, size=8)
