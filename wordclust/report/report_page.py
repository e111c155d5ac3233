"""The report of a result: its conclusion, tables, plots and dendrograms, as one page."""

import re
from collections.abc import Sequence

from markupsafe import Markup

from wordclust.experiment.config import config_text
from wordclust.experiment.results import Findings
from wordclust.report.captions import steps_phrase
from wordclust.report.conclusion import conclusion
from wordclust.report.pages import framed, render_page, result_trees
from wordclust.report.plots.canvas import Picture, render, styled
from wordclust.report.plots.catalogue import Plot, report_plots
from wordclust.report.tables import Table, glossary, tables
from wordclust.report.trees import right_to_left

_MARKER = re.compile(r"</?s>|<unk>")
_NAME_CHARACTERS = 22  # the least that style.css leaves a printed table's first column


def report_page(result: Findings, shown: Sequence[Plot] | None = None) -> str:
    """`shown` is the result's `report_plots`, for a caller who needs their pictures too."""
    trees, vocabularies = result_trees(result)
    all_tables = list(tables(result))
    headline, *further = conclusion(result)
    figures = [
        {"plot": plot, "svg": _inline(plot.picture), "narrow": plot.draw_narrow and _inline(styled(plot.draw_narrow))}
        for plot in shown or report_plots(result)
    ]
    return render_page(
        "report.html",
        result=result,
        headline=headline,
        further=further,
        steps=steps_phrase([result.row(result.best)]) if result.best else "",
        tables=all_tables,
        columns=glossary(all_tables),
        figures=figures,
        trees=trees,
        runs={tree["label"] for tree in trees},
        vocabularies=vocabularies,
        config=config_text(result.config, folders=False),
        characters=_characters,
        direction=_direction,
        markers_apart=_markers_apart,
    )


def notebook_result(result: Findings) -> str:
    return framed(report_page(result))


def _inline(picture: Picture) -> Markup:
    svg = render(picture, "svg", transparent=True).decode()
    return Markup(svg[svg.index("<svg") :])


def _characters(table: Table) -> int:
    """The width of a table in print, where headings and models' names may wrap."""
    heading, *body = table.texts()
    _, *columns = zip([max(title.split(), key=len, default="") for title in heading], *body, strict=True)
    return _NAME_CHARACTERS + sum(max(map(len, column)) + 2 for column in columns)


def _direction(text: str) -> str:
    """The direction of most letters. A browser would go by the first, which may be the s of `<s>`."""
    letters = [letter for letter in _MARKER.sub("", text) if letter.isalpha()]
    return "rtl" if 2 * sum(map(right_to_left, letters)) > len(letters) else "ltr"


def _markers_apart(text: str) -> Markup:
    """Isolated, a marker keeps its brackets the right way round in right-to-left text."""
    words = [Markup("<bdi>{}</bdi>").format(word) if _MARKER.fullmatch(word) else word for word in text.split(" ")]
    return Markup(" ").join(words)
