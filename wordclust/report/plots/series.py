"""Choosing, grouping and colouring the rows that a plot shows."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import cycle

from wordclust.experiment.results.findings import Row
from wordclust.methods.settings import METHODS
from wordclust.report.palette import COLOURS

MOST_SERIES = len(COLOURS)

Series = dict[str, list[Row]]  # by the name in the legend


def families(rows: Iterable[Row], *ignored: str) -> Series:
    """The rows of one corpus, with those that differ only in their seed and the `ignored` settings together."""
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.name("corpus", "seed", *ignored)].append(row)
    return dict(grouped)


def first(series: Series, most: int = MOST_SERIES) -> Series:
    return dict(list(series.items())[:most])


def varied(rows: Sequence[Row]) -> list[Row]:
    """Each method's best row or, where there are few methods, the best few rows."""
    bests = {row.method: row for row in reversed(rows)}
    return [row for row in rows if len(bests) < 3 or bests[row.method] is row][:MOST_SERIES]


def colours(methods: Sequence[str]) -> list[str]:
    """A colour for each series. The first series of a method has that method's own colour in every plot."""
    own = dict(zip(METHODS, COLOURS, strict=False))
    chosen = [own.pop(method, None) for method in methods]
    spare = cycle([colour for colour in COLOURS if colour not in chosen] or COLOURS)
    return [colour or next(spare) for colour in chosen]


def coloured(series: Series) -> Iterable[tuple[str, list[Row], str]]:
    """The name, rows and colour of each series."""
    return zip(series, series.values(), colours([rows[0].method for rows in series.values()]), strict=True)
