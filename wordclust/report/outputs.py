"""The files of an experiment's folder."""

import json

from wordclust.classes.formats import class_lines
from wordclust.experiment.config import config_text
from wordclust.experiment.results import Result
from wordclust.report.canvas import render
from wordclust.report.dendrogram import dendrogram
from wordclust.report.pages import report_page
from wordclust.report.plots import plots
from wordclust.report.settings import TreeSettings
from wordclust.report.tables import as_csv, as_latex, as_markdown
from wordclust.runtime.errors import printable


def result_files(result: Result) -> dict[str, bytes]:
    """By name within the folder. results.json is last, so that a folder which has it is complete."""
    texts = {
        row.class_file: "".join(class_lines(result.classes[row.label], "tsv")) for row in result.rows if row.class_file
    }
    texts |= {
        "config.toml": config_text(result.config),
        "results.csv": as_csv(result),
        "results.md": as_markdown(result),
        "results.tex": as_latex(result),
        "report.html": report_page(result),
        "results.json": json.dumps(result.to_json(), indent=1, ensure_ascii=False) + "\n",
    }
    pictures = {"perplexity.png": render(next(plots(result)).draw, "png")}
    if label := result.best_classes:
        tree = result.classes[label]
        pictures["dendrogram.png"] = render(lambda: dendrogram(tree, TreeSettings(), printable(label)), "png")
    return pictures | {name: text.encode(errors="replace") for name, text in texts.items()}
