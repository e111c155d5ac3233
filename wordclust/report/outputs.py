"""The files of an experiment's folder."""

import json

from wordclust.experiment.config.read import config_text
from wordclust.experiment.results.findings import Findings
from wordclust.experiment.run.folder import RESULTS, TABLES
from wordclust.report.tables.formats import as_csv, as_latex, as_markdown, latex_tables, summary_as_csv

_PICTURES = ("perplexity.png", "elbow.png", "variance.png", "map.png", "dendrogram.png")
_TEXT_FILES = ("config.toml", "results.csv", "results.md", "results.tex", "report.html", RESULTS)
_OF_SEVERAL_CORPORA = ("summary.csv", "corpora.png")


def file_names(corpora: int) -> list[str]:
    """Of all that `result_files` may give for so many corpora, but the class files and the LaTeX tables."""
    return [*_PICTURES, *_TEXT_FILES, *(_OF_SEVERAL_CORPORA if corpora > 1 else ())]


def result_files(result: Findings) -> dict[str, bytes]:
    """By name within the folder. results.json is last, so that a folder which has it is complete."""
    # matplotlib is slow to import, and errors should not wait for it.
    from wordclust.report.html.pages import report_page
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
