"""A result's tables as text: for the terminal, Markdown, LaTeX and spreadsheets."""

import csv
import io
import re
import textwrap
from collections.abc import Sequence
from dataclasses import fields
from typing import Any, get_origin

from wordclust.experiment.results.findings import Findings
from wordclust.experiment.results.rows import Row, Spread
from wordclust.report.tables.contents import MARK, conclusion, tables
from wordclust.report.terminal import align
from wordclust.runtime.errors import printable

_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}", MARK: r"$^\dagger$"}
)


def as_terminal(result: Findings) -> str:
    def wrapped(text: str) -> str:
        return textwrap.fill(printable(text), 104, break_on_hyphens=False) + "\n"

    parts = ["".join(align(table.texts())) + wrapped(table.caption) for table in tables(result)]
    parts += [printable(f"{row.label} failed: {row.error}") + "\n" for row in result.failed]
    return "\n".join([*parts, wrapped(conclusion(result))])


def as_markdown(result: Findings) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|$&~]", r"\\\g<0>", printable(text))

    parts = [escape(conclusion(result)) + "\n"]
    for table in tables(result):
        header, *body = (list(map(escape, line)) for line in table.texts())
        lines = [header, ["---", *["---:"] * len(table.columns)], *body]
        parts += ["".join(f"| {' | '.join(line)} |\n" for line in lines), escape(table.caption) + "\n"]
    return "\n".join(parts)


def as_latex(result: Findings) -> str:
    parts = ["% Needs \\usepackage{booktabs}.\n"]
    for table in tables(result):
        header, *body = (" & ".join(text.translate(_LATEX) for text in line) + " \\\\\n" for line in table.texts())
        parts.append(
            f"% {printable(table.caption)}\n\\begin{{tabular}}{{l{'r' * len(table.columns)}}}\n"
            f"\\toprule\n{header}\\midrule\n{''.join(body)}\\bottomrule\n\\end{{tabular}}\n"
        )
    return "\n".join(parts)


def as_csv(result: Findings) -> str:
    """A line for each row, with each of its fields that holds one value."""
    names = [each.name for each in fields(Row) if get_origin(each.type) not in (dict, list)]
    return _csv([names, *([getattr(row, name) for name in names] for row in result.rows)])


def summary_as_csv(result: Findings) -> str:
    """A line for each setting on each corpus, with its means over seeds."""
    names = ["corpus", *(each.name for each in fields(Spread) if each.name not in ("label", "corpus"))]
    lines = (
        [setting, *(getattr(spread, name) for name in names)]
        for setting, by_corpus in result.summary.items()
        for spread in by_corpus.values()
    )
    return _csv([["model", *names], *lines])


def _csv(lines: Sequence[Sequence[Any]]) -> str:
    def cell(value: Any) -> Any:
        """A spreadsheet would run text that starts like a formula."""
        return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")) else value

    stream = io.StringIO()
    csv.writer(stream, lineterminator="\n").writerows(map(cell, line) for line in lines)
    return stream.getvalue()
