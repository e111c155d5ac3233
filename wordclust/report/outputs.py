"""A result as text for the terminal, Markdown, LaTeX and spreadsheets, and as the files of an experiment's folder."""

import csv
import io
import json
import re
import textwrap
from collections.abc import Sequence
from dataclasses import fields
from typing import Any, get_origin

from anyascii import anyascii

from wordclust.experiment.config import config_text
from wordclust.experiment.results.findings import Findings
from wordclust.experiment.results.rows import Row, Spread
from wordclust.experiment.run.folder import RESULTS, TABLES, numbered
from wordclust.report.latex import latex_table
from wordclust.report.tables import PLUS_MINUS, Table, conclusion, tables
from wordclust.runtime.errors import printable
from wordclust.runtime.terminal import align

_PICTURES = ("perplexity.png", "elbow.png", "variance.png", "map.png", "dendrogram.png")
_TEXT_FILES = ("config.toml", "results.csv", "results.md", "results.tex", "report.html", RESULTS)
_OF_SEVERAL_CORPORA = ("summary.csv", "corpora.png")

# A document class defines \thetable, so that tells whether the file is part of another.
_LATEX_START = r"""% Compile this file by itself, or \input it in a document that uses the package booktabs.
\ifdefined\thetable
  \def\wordclustend{}
\else
  \def\wordclustend{\end{document}}
  \documentclass{article}\usepackage{booktabs}\begin{document}
\fi
"""


def file_names(corpora: int) -> list[str]:
    """Of all that `result_files` may give for so many corpora, but the class files and the LaTeX tables."""
    return [*_PICTURES, *_TEXT_FILES, *(_OF_SEVERAL_CORPORA if corpora > 1 else ())]


def result_files(result: Findings) -> dict[str, bytes]:
    """By name within the folder. results.json is last, so that a folder which has it is complete."""
    # matplotlib is slow to import, and errors should not wait for it.
    from wordclust.report.pages import report_page
    from wordclust.report.plots.catalogue import picture_files

    texts = {row.class_file: "".join(result.classes[row.label].lines("tsv")) for row in result.rows if row.class_file}
    texts |= {f"{TABLES}{name}.tex": text for name, text in latex_tables(result).items()}
    if result.summary:
        texts["summary.csv"] = summary_as_csv(result)
    texts |= {
        "config.toml": config_text(result.config),
        "results.csv": as_csv(result),
        "results.md": as_markdown(result),
        "results.tex": as_latex(result),
        "report.html": report_page(result),
        RESULTS: json.dumps(result.to_json(), indent=1, ensure_ascii=False) + "\n",
    }
    return picture_files(result) | {name: text.encode(errors="replace") for name, text in texts.items()}


def as_terminal(result: Findings) -> str:
    def wrapped(text: str) -> str:
        return textwrap.fill(printable(text), 104, break_on_hyphens=False) + "\n"

    parts = ["".join(align(_lined_up(table))) + wrapped(table.caption) for table in tables(result)]
    parts += [printable(f"{row.label} failed: {row.error}") + "\n" for row in result.failed]
    return "\n".join([*parts, wrapped(conclusion(result))])


def _lined_up(table: Table) -> list[list[str]]:
    """With room for a standard deviation after each figure, in columns that have any."""
    heading, *body = table.texts()
    for column in range(1, len(heading)):
        parts = [line[column].partition(PLUS_MINUS) for line in body]
        room = max(len(sign + deviation) for _, sign, deviation in parts)
        for line, (figure, sign, deviation) in zip(body, parts, strict=True):
            line[column] = figure + (sign + deviation).ljust(room)
    return [heading, *body]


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
    return "\n".join([_LATEX_START, *latex_tables(result).values(), "\\wordclustend\n"])


def latex_tables(result: Findings) -> dict[str, str]:
    """Each table, by a name that is safe for a file and for a `\\label`."""
    found: dict[str, str] = {}
    for table in tables(result):
        stem = re.sub("[^a-z0-9]+", "-", anyascii(table.name).lower())[:60].strip("-")
        name = next(each for each in numbered(stem) if each not in found)
        found[name] = latex_table(table, name)
    return found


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
