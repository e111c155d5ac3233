"""The tables of a result, apart from how they are written."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from itertools import groupby
from operator import attrgetter
from statistics import fmean
from typing import NamedTuple

from wordclust.experiment.results import Compared, Findings, Row, Spread
from wordclust.report import captions
from wordclust.report.captions import MARK, doubted
from wordclust.report.conclusion import named_ties, winners
from wordclust.runtime.errors import printable

PLUS_MINUS = " ± "
_SUMMARIZED = ("perplexity", "gain", "gain_alone", "many_to_one", "many_to_one_alone", "v_measure", "v_measure_alone")
# The measures whose cells mark a tie with the best, and the field that says whether there is one.
_MARKED_BY = {"perplexity": "tied_with_best", "gain_alone": "tied_with_best_alone"}


class Cell(NamedTuple):
    text: str
    value: float | None  # to sort by
    label: str | None = None  # in a summary, of the best row behind it


class Column(NamedTuple):
    title: str
    meaning: str
    field: str = ""  # the name of a row's `figure`
    format: str = ""
    is_text: bool = False  # whether it holds names, and not figures

    def cell(self, row: Compared) -> Cell:
        value = row.figure(self.field)
        text = "" if value is None else self.format.format(value, row=row)
        if (deviation := getattr(row, f"{self.field}_deviation", None)) is not None:
            text += PLUS_MINUS + self.format.replace(".1", ".2").format(deviation).removesuffix("%")  # one more digit
        return Cell(text, value)


class Line(NamedTuple):
    name: str  # with its mark
    cells: list[Cell]
    label: str | None = None  # of the row that it shows, or of the best of those
    best: bool = False
    plain: bool = False  # a model without classes


class Table(NamedTuple):
    """Figures that may be ranked against each other."""

    name: str  # its kind and its corpus. Several tables may share one.
    caption: str
    columns: Sequence[Column]
    lines: Sequence[Line]
    subject: str = "model"  # the heading of the lines' names

    def texts(self) -> list[list[str]]:
        """The heading, and then each line."""
        heading = [self.subject, *(column.title for column in self.columns)]
        body = [[line.name, *(cell.text for cell in line.cells)] for line in self.lines]
        return [list(map(printable, texts)) for texts in (heading, *body)]


def _declared(kind: type[Compared]) -> dict[str, Column]:
    """The columns that the fields of `Row` or `Spread` declare, by field and from left to right."""
    headings = sorted((each.metadata["heading"], each.name) for each in fields(kind) if "heading" in each.metadata)
    return {name: Column(heading.title, heading.meaning, name, heading.format) for heading, name in headings}


_EMPTY, _NO_SEED = Cell("", None), Cell("no seed", 0)
_MEAN_COLUMNS = _declared(Spread)
_TAG_COLUMNS = (
    _MEAN_COLUMNS["many_to_one"],
    Column("one-to-one", "the same, if no two classes may have one tag", "one_to_one", "{:.1%}"),
    _MEAN_COLUMNS["v_measure"],
    Column("VI", "variation of information, in bits; lower is better", "variation_of_information", "{:.2f}"),
    Column("precision", "of the pairs that share a class, those that share a tag", "pairwise_precision", "{:.1%}"),
    Column("recall", "of the pairs that share a tag, those that share a class", "pairwise_recall", "{:.1%}"),
)


def tables(result: Findings) -> Iterator[Table]:
    """With several corpora, the winners and the summaries. Then, for each group of rows, the means and the runs."""
    finished = [row for row in result.rows if not row.error]
    if result.summary:
        has_steps = bool(captions.steps_phrase(finished))
        summaries = [_summary(result, name) for name in _SUMMARIZED if has_steps or not name.endswith("_alone")]
        yield from (table for table in (_winners(result), *summaries) if table.lines)
    for group, same in groupby(finished, attrgetter("group")):
        spreads = [spread for spread in result.means.values() if result.row(spread.best_row).group == group]
        if any(spread.seeds > 1 for spread in spreads):
            yield _means(result, spreads)
        yield _runs(result, list(same))
        if tagged := [spread for spread in spreads if spread.many_to_one is not None]:
            # These scores move with k, so the rows of one k stand together.
            tagged.sort(key=lambda spread: result.row(spread.best_row).k or 0)
            yield _tags(result, tagged, by_types=False)
            yield _tags(result, tagged, by_types=True)


def glossary(shown: Iterable[Table]) -> list[Column]:
    """Each measure that these tables have a column for."""
    return list({column.title: column for table in shown for column in table.columns if column.field}.values())


def _runs(result: Findings, rows: list[Row]) -> Table:
    columns, lines = _ranked(result, rows, rows, "corpus")
    return Table(f"runs {rows[0].corpus or ''}", captions.of_runs(result, rows), columns, lines)


def _means(result: Findings, spreads: list[Spread]) -> Table:
    rows = [result.row(spread.best_row) for spread in spreads]
    columns, lines = _ranked(result, spreads, rows, "corpus", "seed")
    return Table(f"means {rows[0].corpus or ''}", captions.of_means(result, rows, spreads), columns, lines)


def _ranked(
    result: Findings, figures: Sequence[Compared], rows: Sequence[Row], *unnamed: str
) -> tuple[list[Column], list[Line]]:
    """The `figures` of one group's runs or means. Each is named as its row in `rows`, less the `unnamed` settings."""
    kinds, is_ranked = captions.kinds_of_steps(rows), len(rows) > 1
    columns = [
        column
        for column in _declared(type(figures[0])).values()
        if any(each.figure(column.field) is not None for each in figures)
        and (any(kinds) or "_alone" not in column.field)
    ]
    bests = {result.best, *(corpus.best for corpus in result.corpora.values())}
    lines = []
    for each, row in zip(figures, rows, strict=True):
        cells = {column.field: column.cell(each) for column in columns}
        if "gain_alone" in cells:
            cells["gain_alone"] = _marked(cells["gain_alone"], is_ranked and each.tied_with_best_alone)
        if "seeds" in cells and row.seed is None:
            cells["seeds"] = _NO_SEED
        steps = [Cell(", ".join(row.steps) or ("" if row.k is None else "none"), None)] if len(kinds) > 1 else []
        name = doubted(row.name(*unnamed), row) + (f" {MARK}" if is_ranked and each.tied_with_best else "")
        lines.append(Line(name, [*steps, *cells.values()], row.label, row.label in bests, not row.uses_classes))
    if len(kinds) > 1:
        columns.insert(0, Column("steps", "those that followed the method", is_text=True))
    return columns, lines


def _marked(cell: Cell, is_tied: bool | None) -> Cell:
    """The mark leads, so that digits line up."""
    return cell._replace(text=f"{MARK} {cell.text}") if is_tied else cell


def _tags(result: Findings, spreads: list[Spread], by_types: bool) -> Table:
    """Every score against tags, of each setting alone and after its steps."""
    prefix, unit = ("type_", "types") if by_types else ("", "tokens")
    rows, lines = [result.row(spread.best_row) for spread in spreads], []
    for spread, row in zip(spreads, rows, strict=True):
        name = doubted(row.name("corpus", "seed"), row)
        for way in ("_alone", "") if row.steps else ("",):
            cells = [_tag_cell(spread, prefix + column.field + way, column.format) for column in _TAG_COLUMNS]
            lines.append(Line(f"{name} alone" if way else name, cells, row.label))
    caption = captions.of_tags(rows, by_types, with_seeds=any(spread.seeds > 1 for spread in spreads))
    return Table(f"tags by {unit} {rows[0].corpus or ''}", caption, _TAG_COLUMNS, lines)


def _tag_cell(spread: Spread, name: str, format: str) -> Cell:
    text = format.format(spread.figure(name))
    if interval := spread.tag_intervals.get(name):
        text += " [{}, {}]".format(*(format.format(end).removesuffix("%") for end in interval))
    return Cell(text, spread.figure(name))


def _winners(result: Findings) -> Table:
    """A line for each corpus, and each way of ranking."""
    columns = [
        Column("winner", "the best on the validation text", is_text=True),
        *(_MEAN_COLUMNS[name] for name in ("perplexity", "gain", "gain_low")),
        Column("tied with it", "those that are not significantly behind it on the test text", is_text=True),
    ]
    lines, rows = [], []
    for label, corpus in result.corpora.items():
        found = winners(result, corpus)
        for winner in found:
            perplexity, gain, low, high = winner.figures()
            cells = [
                Cell(doubted(winner.name, winner.row), None),
                Cell(f"{perplexity:,.1f}", perplexity),
                _EMPTY if gain is None else Cell(f"{gain:z.1f}%", gain),
                _EMPTY if gain is None else Cell(f"{low:z.1f} to {high:z.1f}", low),
                Cell(named_ties(winner) if winner.ties else "none", None),
            ]
            way = "alone" if winner.way else captions.steps_phrase([winner.row])
            lines.append(Line(f"{label}, {way}" if way and len(found) > 1 else label, cells, winner.row.label))
            rows.append(winner.row)
    return Table("winners", captions.of_winners(result, rows), columns, lines, "corpus")


def _summary(result: Findings, field: str) -> Table:
    """Settings by corpora, for one measure."""
    measure = _MEAN_COLUMNS[field.removesuffix("_alone")]._replace(field=field)
    shown = {
        setting: by_corpus
        for setting, by_corpus in result.summary.items()
        if any(spread.figure(field) is not None for spread in by_corpus.values())
    }
    spreads = [spread for by_corpus in shown.values() for spread in by_corpus.values()]
    rows = [result.row(spread.best_row) for spread in spreads]
    with_seeds = any(spread.seeds > 1 for spread in spreads)

    columns = [_MEAN_COLUMNS["seeds"]] if with_seeds else []
    columns += [Column(label, f"on {label}") for label in result.corpora]
    if field != "perplexity":  # Perplexities of different texts have no mean.
        columns.append(Column("mean", "over the corpora"))
    lines = [_summary_line(result, setting, measure, with_seeds) for setting in shown]
    caption = captions.of_summary(result, rows, field, measure.title, measure.meaning, with_seeds, field in _MARKED_BY)
    return Table(field.replace("_", " "), caption, columns, lines)


def _summary_line(result: Findings, setting: str, measure: Column, with_seeds: bool) -> Line:
    by_corpus, cells = result.summary[setting], []
    rows = [result.row(spread.best_row) for spread in by_corpus.values()]
    for corpus in result.corpora:
        if spread := by_corpus.get(corpus):
            is_tied = measure.field in _MARKED_BY and spread.figure(_MARKED_BY[measure.field])
            cells.append(_marked(measure.cell(spread)._replace(label=spread.best_row), is_tied))
        else:
            cells.append(_EMPTY)
    if measure.field != "perplexity":
        values = [cell.value for cell in cells if cell.value is not None]
        is_whole = len(values) == len(cells)
        cells.append(Cell(measure.format.format(fmean(values)), fmean(values)) if is_whole else _EMPTY)
    if with_seeds:
        seeds = sorted({spread.seeds for spread in by_corpus.values()})
        cells.insert(0, _NO_SEED if rows[0].seed is None else Cell(", ".join(map(str, seeds)), seeds[0]))
    return Line(doubted(setting, *rows), cells, rows[0].label, plain=not rows[0].uses_classes)
