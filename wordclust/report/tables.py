"""A result as a table: for the terminal, Markdown, LaTeX and spreadsheets."""

import csv
import io
import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

from wordclust.experiment.results import Result, Row
from wordclust.report.terminal import align
from wordclust.runtime.errors import printable


class Column(NamedTuple):
    title: str
    field: str
    format: str
    meaning: str

    def text(self, row: Any) -> str:
        value = getattr(row, self.field)
        return "" if value is None else self.format.format(value, row=row)


COLUMNS = (
    Column("AMI", "ami", "{:.3f}", "mutual information of adjacent classes in the training text, in bits"),
    Column("valid", "valid_perplexity", "{:,.1f}", "perplexity on the validation text, which ranks the rows"),
    Column("test", "perplexity", "{:,.1f}", "perplexity on the test text"),
    Column("gain", "gain", "{:.1f}%", "how far test perplexity is below that of the same model without classes"),
    Column("95% interval", "gain_low", "{:.1f} to {row.gain_high:.1f}", "of the gain, by paired bootstrap"),
    Column("unseen", "unseen_bigram_perplexity", "{:,.0f}", "test perplexity on bigrams not seen in training"),
    Column("class only", "class_only_perplexity", "{:,.1f}", "test perplexity of the class n-gram alone"),
    Column("seconds", "seconds", "{:.2f}", "to find the classes; for the ensemble, to train it"),
)
SPREAD_COLUMNS = (
    Column("seeds", "seeds", "{}", "how many"),
    Column("valid", "valid_perplexity", "{:,.1f}", "mean"),
    Column("test", "perplexity", "{:,.1f} ± {row.perplexity_deviation:.2f}", "mean and standard deviation"),
    Column("gain", "gain", "{:.1f} ± {row.gain_deviation:.2f}%", "mean and standard deviation"),
)
_SEEN = (
    "Ranked apart: these classes were found on the held-out text too, which flatters them. "
    "Give --valid and --test text that they have not seen. "
)
_CSV_FIELDS = (
    "label method k order cache saw_held_out share seed ami valid_perplexity perplexity class_only_perplexity "
    "seen_bigram_perplexity unseen_bigram_perplexity baseline gain gain_low gain_high seconds distortion "
    "unknown_share signature class_file error"
).split()


class Table(NamedTuple):
    """Figures that may be ranked against each other."""

    caption: str
    columns: Sequence[Column]
    rows: Sequence[Any]

    def cells(self, escape: Callable[[str], str] = str) -> list[list[str]]:
        body = [[row.label, *(column.text(row) for column in self.columns)] for row in self.rows]
        return [
            [escape(printable(cell)) for cell in line] for line in [["model", *(c.title for c in self.columns)], *body]
        ]


def filled_columns(rows: Sequence[Row]) -> list[Column]:
    return [column for column in COLUMNS if any(map(column.text, rows))]


def tables(result: Result) -> Iterator[Table]:
    for (signature, cache, seen), same in groupby((row for row in result.rows if not row.error), attrgetter("group")):
        rows = list(same)
        caption = f"{rows[0].unknown_share:.1%} of test tokens are unknown or pooled. Signature {signature}"
        yield Table(_SEEN * seen + "With a cache. " * cache + caption, filled_columns(rows), rows)
    for signature, spreads in groupby(result.spreads, attrgetter("signature")):
        yield Table(f"Mean and standard deviation over seeds. Signature {signature}", SPREAD_COLUMNS, list(spreads))


def conclusion(result: Result) -> str:
    """One sentence."""
    if result.best is None:
        return "No run on the whole text finished."
    best = result.row(result.best)
    signatures = len({row.signature for row in result.rows if not row.error})
    sentence = f"Under the first of {signatures} signatures, which cannot be compared, the" if signatures > 1 else "The"
    sentence += f" best model on the validation text is {best.label}, with a test perplexity of {best.perplexity:,.1f}"
    if best.baseline is not None and best.gain is not None:
        sentence += f", {abs(best.gain):.1f}% {'below' if best.gain >= 0 else 'above'}"
        sentence += f" {best.baseline}'s {result.row(best.baseline).perplexity:,.1f}"
        sentence += f" (95% interval {best.gain_low:.1f}% to {best.gain_high:.1f}%)"
    if best.k is None and result.best_classes:
        single = result.row(result.best_classes)
        sentence += f"; the best single set of classes is {single.label}, with {single.perplexity:,.1f}"
    return printable(sentence) + "."


def as_terminal(result: Result) -> str:
    parts = [f"{''.join(align(table.cells()))}{_wrapped(table.caption)}\n" for table in tables(result)]
    parts += [printable(f"{row.label} failed: {row.error}") + "\n" for row in result.failed]
    return "\n".join([*parts, _wrapped(conclusion(result))]) + "\n"


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 104, break_on_hyphens=False)


def as_markdown(result: Result) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|$&~]", r"\\\g<0>", text)

    parts = [escape(conclusion(result)) + "\n"]
    for table in tables(result):
        header, *body = table.cells(escape)
        lines = [header, ["---", *["---:"] * len(table.columns)], *body]
        parts += ["".join(f"| {' | '.join(line)} |\n" for line in lines), escape(table.caption) + "\n"]
    return "\n".join(parts)


_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
)


def as_latex(result: Result) -> str:
    parts = ["% Needs \\usepackage{booktabs}.\n"]
    for table in tables(result):
        header, *body = (" & ".join(line) + " \\\\\n" for line in table.cells(lambda text: text.translate(_LATEX)))
        parts.append(
            f"% {table.caption}\n\\begin{{tabular}}{{l{'r' * len(table.columns)}}}\n"
            f"\\toprule\n{header}\\midrule\n{''.join(body)}\\bottomrule\n\\end{{tabular}}\n"
        )
    return "\n".join(parts)


def as_csv(result: Result) -> str:
    def cell(value: Any) -> Any:
        """A spreadsheet would run text that starts like a formula."""
        return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")) else value

    stream = io.StringIO()
    lines = ([cell(getattr(row, name)) for name in _CSV_FIELDS] for row in result.rows)
    csv.writer(stream, lineterminator="\n").writerows([_CSV_FIELDS, *lines])
    return stream.getvalue()
