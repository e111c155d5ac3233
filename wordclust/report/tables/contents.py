"""The tables of a result, apart from how they are written. formats.py and the pages write them."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from itertools import groupby
from operator import attrgetter
from statistics import fmean
from typing import Any, NamedTuple

from wordclust.experiment.results.findings import Findings
from wordclust.experiment.results.rows import Row, Spread, TagMeasures
from wordclust.runtime.errors import printable

MARK = "†"
_MARKED = f"{MARK} is the best, or not significantly behind it."
_SEEN = (
    "Ranked apart: these classes were found on the held-out text too, which flatters them. "
    "Give --valid and --test text that they have not seen."
)


class Column(NamedTuple):
    title: str
    meaning: str
    field: str = ""
    format: str = ""

    def cell(self, row: Row | Spread) -> "Cell":
        value = getattr(row, self.field)
        return Cell("" if value is None else self.format.format(value, row=row), value)


class Cell(NamedTuple):
    text: str
    value: float | None  # to sort by


class Line(NamedTuple):
    name: str  # with its mark
    cells: list[Cell]
    label: str | None = None  # if it shows one row
    best: bool = False
    plain: bool = False  # a model without classes


class Table(NamedTuple):
    """Figures that may be ranked against each other."""

    caption: str
    columns: Sequence[Column]
    lines: Sequence[Line]

    def texts(self) -> list[list[str]]:
        """The heading, and then each line."""
        heading = ["model", *(column.title for column in self.columns)]
        body = [[line.name, *(cell.text for cell in line.cells)] for line in self.lines]
        return [list(map(printable, texts)) for texts in (heading, *body)]


def tables(result: Findings) -> Iterator[Table]:
    """With several corpora, the summaries. Then a table for each group of rows, and for their means over seeds."""
    yield from _summaries(result)
    bests = {result.best, *(corpus.best for corpus in result.corpora.values())}
    for _, group in groupby((row for row in result.rows if not row.error), attrgetter("group")):
        rows = list(group)
        columns, marks = filled_columns(rows), len(rows) > 1
        lines = [
            Line(
                _marked(row.name("corpus"), marks and row.tied_with_best),
                [column.cell(row) for column in columns],
                label=row.label,
                best=row.label in bests,
                plain=row.gain is None,
            )
            for row in rows
        ]
        unknown = f"{rows[0].unknown_share:.1%} of test tokens are unknown or pooled."
        notes = [_SEEN] if rows[0].saw_held_out else []
        yield Table(_caption(rows[0], [*notes, _MARKED, unknown] if marks else [*notes, unknown]), columns, lines)

    names = {row.name("seed"): row.name("seed", "corpus") for row in result.rows}
    for _, same in groupby(result.spreads, attrgetter("corpus", "signature", "cache")):
        spreads = list(same)
        columns = filled_columns(spreads)
        lines = [
            Line(_marked(names[spread.label], spread.tied_with_best), [column.cell(spread) for column in columns])
            for spread in spreads
        ]
        yield Table(_caption(spreads[0], ["Mean and standard deviation over seeds.", _MARKED]), columns, lines)


def filled_columns(rows: Sequence[Row] | Sequence[Spread]) -> list[Column]:
    """The columns in which any of `rows` has a figure."""
    columns = _declared(type(rows[0])) if rows else []
    return [column for column in columns if any(getattr(row, column.field) is not None for row in rows)]


def _declared(kind: Any) -> list[Column]:
    headings = sorted((each.metadata["heading"], each.name) for each in fields(kind) if "heading" in each.metadata)
    return [Column(heading.title, heading.meaning, name, heading.format) for heading, name in headings]


def _marked(text: str, tied: bool | None) -> str:
    return f"{text} {MARK}" if tied else text


def _caption(first: Row | Spread, notes: list[str]) -> str:
    corpus = [f"On {first.corpus}."] if first.corpus else []
    cache = ["With a cache."] if first.cache else []
    background = [f"Every model is interpolated with the background {first.background}."] if first.background else []
    return " ".join([*corpus, *background, *cache, *notes, f"Signature {first.signature}"])


def _summaries(result: Findings) -> Iterator[Table]:
    """Settings by corpora, once for each of the main measures. With several seeds, a figure is their mean."""
    if not result.summary:
        return
    of_rows = {column.field: column for column in _declared(Row)}
    corpora = [Column(label, f"on {label}") for label in result.corpora]
    captions = {
        "perplexity": f"Test perplexity by corpus. In each column, {_MARKED}",
        "gain": "Gain in test perplexity over the same model without classes, by corpus.",
    }
    for name in (*captions, *(each.name for each in fields(TagMeasures))):
        measure = of_rows[name]
        lines = [_summary_line(setting, by_corpus, corpora, measure) for setting, by_corpus in result.summary.items()]
        if lines := [line for line in lines if any(cell.text for cell in line.cells)]:
            caption = captions.get(name, f"{measure.title[0].upper()}{measure.title[1:]} by corpus: {measure.meaning}.")
            mean = [] if name == "perplexity" else [Column("mean", "over the corpora")]
            yield Table(caption, [*corpora, *mean], lines)


def _summary_line(setting: str, by_corpus: dict[str, Spread], corpora: list[Column], measure: Column) -> Line:
    spreads = [by_corpus.get(corpus.title) for corpus in corpora]
    cells = [measure.cell(spread) if spread else Cell("", None) for spread in spreads]
    values = [cell.value for cell in cells if cell.value is not None]
    if measure.field == "perplexity":  # those of different texts have no mean. The mark leads, so that digits line up.
        tied = (spread is not None and spread.tied_with_best for spread in spreads)
        cells = [Cell(f"{MARK} {c.text}", c.value) if is_tied else c for c, is_tied in zip(cells, tied, strict=True)]
    elif len(values) == len(cells):
        cells.append(Cell(measure.format.format(fmean(values)), fmean(values)))
    else:
        cells.append(Cell("", None))
    return Line(setting, cells, plain=all(spread.gain is None for spread in by_corpus.values()))


def conclusion(result: Findings) -> str:
    """A few sentences on the winner."""
    return printable(_across_corpora(result) if result.summary else _on_one_corpus(result))


def _across_corpora(result: Findings) -> str:
    names = {spread.label: name for name, by_corpus in result.summary.items() for spread in by_corpus.values()}
    won: dict[str, list[str]] = {}
    clear = 0
    for label, corpus in result.corpora.items():
        if corpus.best is not None:
            won.setdefault(names[result.row(corpus.best).name("seed")], []).append(label)
            clear += corpus.lead is not None and corpus.lead.low > 0
    winners = "; ".join(f"{name} on {', '.join(labels)}" for name, labels in won.items())
    return (
        f"The best model on the validation text is {winners}. "
        f"Its lead over the runner-up on the test text is significant on {clear} of {len(result.corpora)} corpora."
    )


def _on_one_corpus(result: Findings) -> str:
    if result.best is None:
        return "No run on the whole text finished with classes that had not seen the held-out text."
    means = {spread.label: spread for spread in result.spreads}

    def with_seeds(label: str) -> Row | Spread:
        return means.get(result.row(label).name("seed"), result.row(label))

    def figure(row: Row | Spread) -> str:
        if isinstance(row, Spread):
            return f"a mean test perplexity of {row.perplexity:,.1f} over {row.seeds} seeds"
        return f"a test perplexity of {row.perplexity:,.1f}"

    best, signatures = with_seeds(result.best), len({row.signature for row in result.rows if not row.error})
    text = f"Under the first of {signatures} signatures, which cannot be compared, the" if signatures > 1 else "The"
    text += f" best model on the validation text is {best.label}, with {figure(best)}"
    if best.baseline is not None and best.gain is not None:
        text += f", {_gap(best.gain)} {best.baseline}'s {result.row(best.baseline).perplexity:,.1f}"
        text += f" (95% interval {best.gain_low:.1f}% to {best.gain_high:.1f}%)"
    text += "."
    if (lead := result.lead) and lead.other != best.baseline:
        verdict = "significant" if lead.low > 0 or lead.high < 0 else "not significant"
        text += f" That is {_gap(lead.gain)} the runner-up, {lead.other}"
        text += f" ({lead.low:.1f}% to {lead.high:.1f}%), which is {verdict}."
    if result.best_classes not in (None, result.best):
        single = with_seeds(str(result.best_classes))
        text += f" The best single set of classes is {single.label}, with {figure(single)}."
    return text


def _gap(gain: float) -> str:
    return f"{abs(gain):.1f}% {'below' if gain >= 0 else 'above'}"
