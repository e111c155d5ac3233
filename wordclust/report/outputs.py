"""The files of an experiment's folder."""

import json

from wordclust.classes.files.write import class_lines
from wordclust.experiment.config.read import config_text
from wordclust.experiment.results.findings import Findings
from wordclust.report.settings import PICTURE_FILES
from wordclust.report.tables.formats import as_csv, as_latex, as_markdown, summary_as_csv

_TEXT_FILES = ("config.toml", "results.csv", "results.md", "results.tex", "report.html", "results.json")
_SUMMARY = "summary.csv"


def file_names(corpora: int) -> list[str]:
    """Of all that `result_files` may give for so many corpora, but the class files."""
    return [*PICTURE_FILES, *_TEXT_FILES, _SUMMARY] if corpora > 1 else [*PICTURE_FILES, *_TEXT_FILES]


def result_files(result: Findings) -> dict[str, bytes]:
    """By name within the folder. results.json is last, so that a folder which has it is complete."""
    from wordclust.report.html.pages import (
        report_page,  # matplotlib is slow to import, and errors should not wait for it
    )
    from wordclust.report.plots.catalogue import picture_files

    texts = {
        row.class_file: "".join(class_lines(result.classes[row.label], "tsv")) for row in result.rows if row.class_file
    }
    if result.summary:
        texts[_SUMMARY] = summary_as_csv(result)
    texts |= {
        "config.toml": config_text(result.config),
        "results.csv": as_csv(result),
        "results.md": as_markdown(result),
        "results.tex": as_latex(result),
        "report.html": report_page(result),
        "results.json": json.dumps(result.to_json(), indent=1, ensure_ascii=False) + "\n",
    }
    return picture_files(result) | {name: text.encode(errors="replace") for name, text in texts.items()}
