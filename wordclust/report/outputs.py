"""A result as the files of its folder, and its tables for the terminal, Markdown and spreadsheets."""

import csv
import io
import json
import re
import textwrap
from collections.abc import Sequence
from dataclasses import fields
from importlib import import_module
from typing import Any, get_origin

from wordclust.experiment.config import config_text
from wordclust.experiment.results import TAG_MEASURES, Compared, Findings, Row, Spread
from wordclust.experiment.run.folder import RESULTS, TABLES
from wordclust.report.conclusion import conclusion
from wordclust.report.latex import as_latex, latex_tables
from wordclust.report.tables import PLUS_MINUS, Table, tables
from wordclust.runtime.errors import printable
from wordclust.runtime.terminal import align, width

_PICTURES = ("perplexity.png", "elbow.png", "variance.png", "map.png", "dendrogram.png", "tags.png")
_TEXT_FILES = ("config.toml", "results.csv", "results.md", "results.tex", "report.html", RESULTS)
_OF_SEVERAL_CORPORA = ("summary.csv", "corpora.png")


def file_names(corpora: int) -> list[str]:
    """The names of all that `result_files` may give for so many corpora, but the class files and the LaTeX tables."""
    return [*_PICTURES, *_TEXT_FILES, *(_OF_SEVERAL_CORPORA if corpora > 1 else ())]


def load_libraries() -> None:
    """Import what `result_files` needs. After an install, matplotlib also lists the fonts here."""
    import_module("wordclust.report.report_page")
    import_module("matplotlib.backends.backend_svg")


def result_files(result: Findings) -> dict[str, bytes]:
    """Each file, by its name within the folder. results.json is last, so that a folder which has it is complete."""
    # matplotlib is slow to import, and errors should not wait for it.
    from wordclust.report.plots.catalogue import picture_files, report_plots
    from wordclust.report.report_page import report_page

    shown = list(report_plots(result))
    texts = {row.class_file: "".join(result.classes[row.label].lines("tsv")) for row in result.rows if row.class_file}
    texts |= {row.json_file: "".join(result.classes[row.label].lines("json")) for row in result.rows if row.json_file}
    texts |= {f"{TABLES}{name}.tex": text for name, text in latex_tables(result).items()}
    if result.summary:
        texts["summary.csv"] = summary_as_csv(result)
    texts |= {
        "config.toml": config_text(result.config),
        "results.csv": as_csv(result),
        "results.md": as_markdown(result),
        "results.tex": as_latex(result),
        "report.html": report_page(result, shown),
        RESULTS: json.dumps(result.to_json(), indent=1, ensure_ascii=False) + "\n",
    }
    return picture_files(result, shown) | {name: text.encode(errors="replace") for name, text in texts.items()}


def as_terminal(result: Findings) -> str:
    def wrapped(text: str) -> str:
        return textwrap.fill(printable(text), 104, break_on_hyphens=False) + "\n"

    parts = ["".join(align(_lined_up(table))) + wrapped(table.caption) for table in tables(result)]
    parts += [printable(f"{row.label} failed: {row.error}") + "\n" for row in result.failed]
    return "\n".join([*parts, wrapped(" ".join(conclusion(result)))])


def _lined_up(table: Table) -> list[list[str]]:
    """The table's texts, padded so that figures line up whether or not a standard deviation follows them."""
    heading, *body = table.texts()
    for column in range(1, len(heading)):
        parts = [line[column].partition(PLUS_MINUS) for line in body]
        widest = max(len(sign + deviation) for _, sign, deviation in parts)
        for line, (figure, sign, deviation) in zip(body, parts, strict=True):
            line[column] = figure + (sign + deviation).ljust(widest)
        if table.columns[column - 1].is_text:  # Names are flush left.
            widest = max(width(line[column]) for line in (heading, *body))
            for line in (heading, *body):
                line[column] += " " * (widest - width(line[column]))
    return [heading, *body]


def as_markdown(result: Findings) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|$&~]", r"\\\g<0>", printable(text))

    parts = [escape(" ".join(conclusion(result))) + "\n"]
    for table in tables(result):
        header, *body = (list(map(escape, line)) for line in table.texts())
        lines = [header, ["---", *("---" if column.is_text else "---:" for column in table.columns)], *body]
        parts += ["".join(f"| {' | '.join(line)} |\n" for line in lines), escape(table.caption) + "\n"]
    return "\n".join(parts)


def as_csv(result: Findings) -> str:
    """A line for each row, with each of its fields that holds one value, and each setting that varies."""
    names, varying = _figure_names(Row), _varying_settings(result.rows)
    lines = ([*map(row.figure, names), *map(row.settings.get, varying)] for row in result.rows)
    return _csv([[*names, *varying], *lines])


def summary_as_csv(result: Findings) -> str:
    """A line for each setting on each corpus, with its means over seeds."""
    names = ["corpus", *(name for name in _figure_names(Spread) if name not in ("label", "corpus"))]
    scores = [name + way for way in ("", "_alone") for name in TAG_MEASURES]
    varying = [name for name in ("method", "k", "order", "share") if _varies(result.rows, name)]
    varying += _varying_settings(result.rows)
    heading = ["model", *names, *(f"{name}_{end}" for name in scores for end in ("low", "high")), "steps", *varying]
    lines = []
    for setting, by_corpus in result.summary.items():
        for spread in by_corpus.values():
            row = result.row(spread.best_row)
            ends = [end for name in scores for end in spread.tag_intervals.get(name, (None, None))]
            lines.append([setting, *map(spread.figure, names), *ends, row.steps, *map(row.settings.get, varying)])
    return _csv([heading, *lines])


def _figure_names(kind: type[Compared]) -> list[str]:
    """The names of the fields that hold one value, and then a name for each score in the field `tags_alone`."""
    names = [
        each.name for each in fields(kind) if get_origin(each.type) not in (dict, list) and each.name != "tags_alone"
    ]
    return [*names, *(f"{name}_alone" for name in TAG_MEASURES)]


def _varying_settings(rows: Sequence[Row]) -> list[str]:
    """The settings that differ between rows, but for those that are a field of a row already."""
    own = {each.name for each in fields(Row)}
    names = dict.fromkeys(name for row in rows for name in row.settings if name not in own)
    return [name for name in names if _varies(rows, name)]


def _varies(rows: Sequence[Row], name: str) -> bool:
    values = {row.settings[name] for row in rows if name in row.settings}
    return len(values) > 1 or any(name in row.varied for row in rows)


def _csv(lines: Sequence[Sequence[Any]]) -> str:
    def cell(value: Any) -> Any:
        """A spreadsheet would run text that starts like a formula."""
        if isinstance(value, tuple):
            return " ".join(value)
        return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")) else value

    stream = io.StringIO()
    csv.writer(stream, lineterminator="\n").writerows(map(cell, line) for line in lines)
    return stream.getvalue()
