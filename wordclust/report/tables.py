"""The tables of a result and its conclusion, apart from how they are written."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from itertools import groupby
from operator import attrgetter
from statistics import fmean
from typing import Any, NamedTuple

from wordclust.experiment.results import Findings, Row, Spread, TagMeasures, TextFacts
from wordclust.runtime.errors import printable

MARK, PLUS_MINUS = "†", " ± "
_MARKED = f"{MARK} is the best, or not significantly behind it."
_SEEN = (
    "Ranked apart: these classes were found on the held-out text too, which flatters them. "
    "Give validation and test text that they have not seen."
)
_ONE_RUN = "Each line is one run, so the intervals cover the test text, but not the luck of a seed."
_MEANS = "A figure with ± is a mean over seeds, with their standard deviation; any other is one run's."
_AGREEMENT = "Agreement is the share of tokens on which the classes of two seeds match."


class Cell(NamedTuple):
    text: str
    value: float | None  # to sort by
    label: str | None = None  # in a summary, of the best row behind it


class Column(NamedTuple):
    title: str
    meaning: str
    field: str = ""
    format: str = ""

    def cell(self, row: Row | Spread) -> Cell:
        value = getattr(row, self.field)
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

    def texts(self) -> list[list[str]]:
        """The heading, and then each line."""
        heading = ["model", *(column.title for column in self.columns)]
        body = [[line.name, *(cell.text for cell in line.cells)] for line in self.lines]
        return [list(map(printable, texts)) for texts in (heading, *body)]


def tables(result: Findings) -> Iterator[Table]:
    """With several corpora, the summaries. Then a table for each group of rows, and for their means over seeds."""
    if result.summary:
        for measure in ("perplexity", "gain", *(each.name for each in fields(TagMeasures))):
            if (table := _summary(result, measure)).lines:
                yield table
    for _, rows in groupby((row for row in result.rows if not row.error), attrgetter("group")):
        yield _runs(result, list(rows))
    for _, same in groupby(result.means.values(), lambda spread: result.row(spread.best_row).group):
        spreads = list(same)
        if any(spread.seeds > 1 for spread in spreads):
            yield _means(result, spreads)


def glossary(shown: Iterable[Table]) -> list[Column]:
    """Each measure that these tables have a column for."""
    return list({column.title: column for table in shown for column in table.columns if column.field}.values())


def _filled_columns(rows: Sequence[Row] | Sequence[Spread]) -> list[Column]:
    """The columns in which any of `rows` has a figure."""
    columns = _declared(type(rows[0])).values()
    return [column for column in columns if any(getattr(row, column.field) is not None for row in rows)]


def _declared(kind: Any) -> dict[str, Column]:
    headings = sorted((each.metadata["heading"], each.name) for each in fields(kind) if "heading" in each.metadata)
    return {name: Column(heading.title, heading.meaning, name, heading.format) for heading, name in headings}


def _runs(result: Findings, rows: list[Row]) -> Table:
    columns, bests = _filled_columns(rows), {result.best, *(corpus.best for corpus in result.corpora.values())}
    lines = [
        Line(
            _marked(row.name("corpus"), len(rows) > 1 and row.tied_with_best),
            [column.cell(row) for column in columns],
            label=row.label,
            best=row.label in bests,
            plain=row.gain is None,
        )
        for row in rows
    ]
    notes = [_ONE_RUN] if any(row.seed is not None for row in rows) else []
    return Table(
        f"runs {rows[0].corpus or ''}", _caption(result, "Perplexity of each run", rows, notes), columns, lines
    )


def _means(result: Findings, spreads: list[Spread]) -> Table:
    columns, rows = _filled_columns(spreads), [result.row(spread.best_row) for spread in spreads]
    lines = [
        Line(
            _marked(row.name("corpus", "seed"), len(rows) > 1 and spread.tied_with_best),
            [column.cell(spread) for column in columns],
            label=row.label,
            plain=row.gain is None,
        )
        for spread, row in zip(spreads, rows, strict=True)
    ]
    notes = [_MEANS, "The intervals cover the test text and the seeds."]
    if any(spread.seed_agreement is not None for spread in spreads):
        notes.append(_AGREEMENT)
    return Table(f"means {rows[0].corpus or ''}", _caption(result, "Mean perplexity", rows, notes), columns, lines)


def _marked(text: str, tied: bool | None) -> str:
    return f"{text} {MARK}" if tied else text


def _caption(result: Findings, subject: str, rows: Sequence[Row], notes: list[str]) -> str:
    """Of a table of one group's `rows`."""
    first = rows[0]
    place = f" on {first.corpus}" if first.corpus else ""
    sentences = [f"{subject}{place}{', with a cache' if first.cache else ''}."]
    if first.background:
        sentences.append(f"Every model is interpolated with the background {first.background}.")
    if first.saw_held_out:
        sentences.append(_SEEN)
    sentences += [*_meaning_of_gain(rows), *notes, *([_MARKED] if len(rows) > 1 else [])]
    texts = result.corpora[first.corpus].texts if first.corpus else result.corpus
    sentences.append(_kind_of_text({"": texts["test"]}))
    sentences.append(f"{first.unknown_share:.1%} of test tokens are unknown or pooled.")
    return " ".join([*sentences, f"Signature {first.signature}"])


def _meaning_of_gain(rows: Sequence[Row]) -> list[str]:
    """What the gains of these rows are over, if they have any."""
    gaining = [row for row in rows if row.gain is not None]
    word_models = ", ".join(dict.fromkeys(row.block_label or row.method for row in gaining if not row.uses_classes))
    if not any(row.uses_classes for row in gaining):
        return ["Gain is over plain Kneser-Ney."] if word_models else []
    exception = f", but for {word_models} over plain Kneser-Ney" if word_models else ""
    return [f"Gain is over the same model without classes{exception}."]


def _kind_of_text(tests: dict[str, TextFacts]) -> str:
    """`tests` has each corpus's test text by its label, or a lone corpus's under ""."""
    popular = [
        f"{facts.recurring:.0%} of the test text{name and f' of {name}'}"
        for name, facts in tests.items()
        if facts.has_popular_lines
    ]
    new = "new text, with copied passages left out"
    if not popular:
        return f"The figures are for {new}."
    text = f"The figures are for text as it comes: popular lines, which training has too, make up {', '.join(popular)}."
    return text if len(popular) == len(tests) else f"{text} The other corpora's are for {new}."


def _summary(result: Findings, name: str) -> Table:
    """Settings by corpora, for one measure."""
    measure = _declared(Spread)[name]
    shown = {
        setting: by_corpus
        for setting, by_corpus in result.summary.items()
        if any(getattr(spread, name) is not None for spread in by_corpus.values())
    }
    spreads = [spread for by_corpus in shown.values() for spread in by_corpus.values()]
    rows = [result.row(spread.best_row) for spread in spreads]
    with_seeds = any(spread.seeds > 1 for spread in spreads)

    columns = [_declared(Spread)["seeds"]] if with_seeds else []
    columns += [Column(label, f"on {label}") for label in result.corpora]
    if name != "perplexity":  # those of different texts have no mean
        columns.append(Column("mean", "over the corpora"))

    if name == "perplexity":
        sentences = ["Test perplexity by corpus.", f"In each column, {_MARKED}"]
        if len({row.group for row in rows}) > len({row.corpus for row in rows}):
            sentences.append("Models with a cache, or with another vocabulary, rank apart.")
    elif name == "gain":
        sentences = ["Gain in test perplexity, by corpus.", *_meaning_of_gain(rows)]
    else:
        sentences = [f"{measure.title[0].upper()}{measure.title[1:]} by corpus: {measure.meaning}."]
    if with_seeds:
        sentences.append(_MEANS)
    if name in ("perplexity", "gain"):
        if adapted := ", ".join(dict.fromkeys(str(row.corpus) for row in rows if row.background)):
            sentences.append(f"On {adapted}, every model is interpolated with a background.")
        sentences.append(_kind_of_text({label: corpus.texts["test"] for label, corpus in result.corpora.items()}))
    lines = [_summary_line(result, setting, measure, with_seeds) for setting in shown]
    return Table(name.replace("_", " "), " ".join(sentences), columns, lines)


def _summary_line(result: Findings, setting: str, measure: Column, with_seeds: bool) -> Line:
    by_corpus, cells = result.summary[setting], []
    for corpus in result.corpora:
        spread = by_corpus.get(corpus)
        cell = measure.cell(spread)._replace(label=spread.best_row) if spread else Cell("", None)
        if spread and spread.tied_with_best and measure.field == "perplexity":
            cell = cell._replace(text=f"{MARK} {cell.text}")  # the mark leads, so that digits line up
        cells.append(cell)
    if measure.field != "perplexity":
        values = [cell.value for cell in cells if cell.value is not None]
        is_whole = len(values) == len(cells)
        cells.append(Cell(measure.format.format(fmean(values)), fmean(values)) if is_whole else Cell("", None))
    if with_seeds:
        seeds = sorted({spread.seeds for spread in by_corpus.values()})
        cells.insert(0, Cell(", ".join(map(str, seeds)), seeds[0]))
    first = next(iter(by_corpus.values()))
    return Line(setting, cells, first.best_row, plain=first.gain is None)


def conclusion(result: Findings) -> str:
    """A few sentences on the winner."""
    return printable(_across_corpora(result) if result.summary else _on_one_corpus(result))


def _across_corpora(result: Findings) -> str:
    names = {spread.label: name for name, by_corpus in result.summary.items() for spread in by_corpus.values()}
    winners = {label: _mean_of(result, corpus.best) for label, corpus in result.corpora.items() if corpus.best}
    won: dict[str, list[str]] = {}
    for label, best in winners.items():
        won.setdefault(names[best.label], []).append(label)
    text = "The best model on the validation text is "
    text += "; ".join(f"{name} on {', '.join(labels)}" for name, labels in won.items())
    if gains := [best.gain for best in winners.values() if best.gain is not None]:
        text += f", with a mean gain in test perplexity of {fmean(gains):z.1f}%"
    text += ". " + " ".join(f"On {label} it has {_figures(result, best)}." for label, best in winners.items())
    clear = sum(corpus.lead is not None and corpus.lead.low > 0 for corpus in result.corpora.values())
    return f"{text} Its lead over the runner-up is significant on {clear} of {len(result.corpora)} corpora."


def _on_one_corpus(result: Findings) -> str:
    if result.best is None:
        return "No run on the whole text finished with classes that had not seen the held-out text."
    best, signatures = _mean_of(result, result.best), len({row.signature for row in result.rows if not row.error})
    text = f"Under the first of {signatures} signatures, which cannot be compared, the" if signatures > 1 else "The"
    text += f" best model on the validation text is {best.label}, with {_figures(result, best)}."
    if (lead := result.lead) and lead.other != best.baseline:
        verdict = "significant" if lead.low > 0 or lead.high < 0 else "not significant"
        text += f" That is {_gap(lead.gain)} the runner-up, {lead.other}"
        text += f" ({lead.low:z.1f}% to {lead.high:z.1f}%), which is {verdict}."
    if result.best_classes and result.best_classes != result.best:
        single = _mean_of(result, result.best_classes)
        text += f" The best single set of classes is {single.label}, with {_perplexity(single)}."
    return text


def _mean_of(result: Findings, label: str) -> Spread:
    return result.means[result.row(label).name("seed")]


def _perplexity(mean: Spread) -> str:
    if mean.seeds > 1:
        return f"a mean test perplexity of {mean.perplexity:,.1f} over {mean.seeds} seeds"
    return f"a test perplexity of {mean.perplexity:,.1f}"


def _figures(result: Findings, mean: Spread) -> str:
    if mean.baseline is None or mean.gain is None:
        return _perplexity(mean)
    baseline = result.row(mean.baseline)
    gap = f"{_gap(mean.gain)} {baseline.name('corpus')}'s {baseline.perplexity:,.1f}"
    return f"{_perplexity(mean)}, {gap} (95% interval {mean.gain_low:z.1f}% to {mean.gain_high:z.1f}%)"


def _gap(gain: float) -> str:
    return f"{abs(gain):.1f}% {'below' if gain >= 0 else 'above'}"
