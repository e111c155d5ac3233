"""The explorer, and what it shares with the report. Each page works offline as one file, and notebooks show it too."""

import hashlib
import re
from dataclasses import replace
from functools import cache
from html import escape
from pathlib import PurePath
from typing import Any, NamedTuple

import jinja2
import msgspec
from markupsafe import Markup

from wordclust.classes.clustering import Clustering
from wordclust.classes.files.result import as_record
from wordclust.experiment.results import Findings
from wordclust.report.captions import short_name
from wordclust.report.settings import COLOURS, DARK, GREY, INK
from wordclust.report.trees import TREE_NOTES, class_of, support_note

_MOST_NUMBERS = 10_000_000  # in all the dendrograms of one report, which keeps it to some 40 MB


class _Words(NamedTuple):
    """The part of a page that classes over one vocabulary share."""

    number: int
    data: Markup
    checksum: str

    @classmethod
    def of(cls, classes: Clustering, number: int) -> "_Words":
        data = _embed({"words": classes.words, "counts": None if classes.counts is None else classes.counts.tolist()})
        return cls(number, data, _checksum(data))


def explorer_page(classes: Clustering, word: str | None = None, remark: str = "") -> str:
    if word is not None:
        class_of(classes, word)  # This refuses a word that the page could not show.
    label, words = short_name(classes.title), _Words.of(classes, 0)
    trees = [_tree(classes, label, PurePath(label).stem, words)]
    return render_page("tree.html", classes=classes, word=word, remark=remark, trees=trees, vocabularies=[words])


def notebook_clustering(classes: Clustering) -> str:
    return framed(explorer_page(classes)) if classes.has_tree else render_page("classes.html", classes=classes)


def framed(page: str) -> str:
    """A frame keeps the page's styles and script apart from the notebook's."""
    style = "width: 100%; height: 760px; border: 0"
    return f'<iframe srcdoc="{escape(page)}" allow="clipboard-write" style="{style}"></iframe>'


def result_trees(result: Findings) -> tuple[list[dict[str, Any]], list[_Words]]:
    """The dendrograms that fit, and the vocabularies that they share. Each corpus's best is sure of a place."""
    bests = {result.best_classes, *(findings.best_classes for findings in result.corpora.values())}
    corpus = PurePath(short_name(result.corpus["train"].name)).stem
    trees: list[dict[str, Any]] = []
    vocabularies: dict[object, _Words] = {}
    numbers = 0
    for row in result.rows:
        if (classes := result.classes.get(row.label)) and (numbers < _MOST_NUMBERS or row.label in bests):
            classes = replace(classes, memberships=None)  # They would make the report several times as large.
            numbers += len(classes) * (1 if classes.word_support is None else 2)
            numbers += 0 if classes.class_bigrams is None else 2 * classes.class_bigrams.nnz
            text = row.corpus, row.share, row.signature, len(classes)
            if text not in vocabularies:
                vocabularies[text] = _Words.of(classes, len(vocabularies))
            title = row.label if row.corpus else f"{corpus} {row.label}"
            trees.append(_tree(classes, row.label, title, vocabularies[text]))
    return trees, list(vocabularies.values())


def _tree(classes: Clustering, label: str, title: str, words: _Words) -> dict[str, Any]:
    """A choice in the Run menu. Its downloads are named after `title`, and a browser keeps its edits under `id`."""
    # The page holds NAME.json's record, and puts the shared words back into it when it saves the file.
    data = _embed(msgspec.structs.replace(as_record(classes), words=[], counts=None, method=short_name(classes.method)))
    return {
        "label": label,
        "words": words.number,
        "data": data,
        "support": support_note(classes),
        "file": "-".join(re.findall(r"\w+", title.replace("=", "")))[-80:] or "classes",
        "id": _checksum(words.checksum + str(data)),
    }


def _checksum(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _embed(value: Any) -> Markup:
    """With no `<` left in it, no word can end the script element that holds it."""
    return Markup(msgspec.json.encode(value).decode().replace("<", "\\u003c"))


def render_page(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("wordclust.report", "assets")
    templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    templates.filters["short_name"] = short_name
    templates.globals["palette"] = {"colours": COLOURS, "ink": INK, "grey": GREY}
    templates.globals["tree_notes"] = TREE_NOTES
    templates.globals["dark_colours"] = DARK
    return templates
