"""The report, in a real browser."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

import wordclust
from tests.report.browsing import CHOSEN, ROWS
from wordclust.report.captions import short_name
from wordclust.report.report_page import report_page

# The size on the screen of the smallest text in a plot, and whether any text sticks out of its plot.
PLOT_TEXT = """() => {
  const texts = [...document.querySelectorAll("figure text")].filter((text) => text.getBoundingClientRect().width);
  const size = (text) => parseFloat(getComputedStyle(text).fontSize) * text.ownerSVGElement.getScreenCTM().a;
  const outside = (text) => {
    const [inner, outer] = [text, text.ownerSVGElement].map((node) => node.getBoundingClientRect());
    return inner.left < outer.left - 2 || inner.right > outer.right + 2;
  };
  return [Math.min(...texts.map(size)), texts.filter(outside).map((text) => text.textContent)];
}"""


def test_every_view_is_there(report, result):
    assert result.best in report.inner_text("#conclusion")
    drawn = {figure.get_attribute("id") for figure in report.locator("figure:has(svg)").all()}
    assert drawn == {f"plot-{name}" for name in "k ranking unseen frequency time elbow pca convergence map".split()}
    assert report.inner_text("#helped mark >> nth=0") == result.helped[0].word
    assert report.inner_text("#hurt mark >> nth=0") == result.hurt[0].word


def test_sorting(report, result):
    by_ami = [row.label for row in sorted((row for row in result.rows if row.ami), key=lambda row: row.ami)]
    for expected in (by_ami, by_ami[::-1]):
        report.click("th:has-text('AMI') button")
        names = [name.strip("*† ") for name in report.locator(".name").all_inner_texts()]
        assert names == [*expected, "one-class", "kneser-ney"]


def test_rows_and_words_open_the_explorer(report, result):
    def run():
        return report.inner_text("#run option:checked")

    report.click("tr:has-text('kmeans k=6') td >> nth=2")
    assert (run(), report.locator(ROWS).count()) == ("kmeans k=6", 6)
    assert 0 <= report.locator("#search").bounding_box()["y"] < 900
    report.click("#hurt a >> nth=0")
    assert (run(), report.inner_text("#details mark")) == (result.best_classes, result.hurt[0].word)
    report.go_back()
    assert (run(), report.input_value("#search"), report.locator(ROWS).count()) == ("kmeans k=6", "", 6)


def test_no_folder_is_named(report):
    assert "text.txt" in report.title()
    assert "private" not in report.content()


@pytest.mark.parametrize(
    ("name", "short"),
    [("/home/me/a.txt and 2 more", "a.txt and 2 more"), (r"C:\me\news\\", "news"), ("~/news/*.txt", "news/*.txt"),
     ("en/train.txt", "train.txt"), ("the test part of my clients/acme/mail.txt", "the test part of mail.txt"),
     ("nltk:brown", "nltk:brown")],
)  # fmt: skip
def test_short_names(name, short):
    assert short_name(name) == short


def test_a_right_to_left_example_starts_on_the_right(visit, result):
    example = replace(result.helped[0], context="<s> این یک", word="کتاب")
    Path("report.html").write_text(report_page(replace(result, helped=[example], word_map=None)), "utf-8")
    page = visit("report.html")
    start, word = (page.locator(f"#helped {part}").bounding_box() for part in ("bdi", "mark"))
    assert word["x"] + word["width"] < start["x"]


def test_on_a_phone(visit, report_file):
    page = visit(report_file, width=390)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    smallest, outside = page.evaluate(PLOT_TEXT)
    assert smallest >= 10
    assert outside == []
    assert page.eval_on_selector(".scroll", "(table) => { table.scrollLeft = 999; return table.scrollLeft }") > 100
    assert page.locator(".name").first.bounding_box()["x"] >= 0


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_stands_out_in_both_themes(visit, report_file, scheme):
    page = visit(report_file, scheme=scheme)

    def brightness(selector, property):
        script = f"all => [...new Set(all.map((node) => getComputedStyle(node).{property}))]"
        return [sum(map(int, re.findall(r"\d+", rgb))) / 765 for rgb in page.eval_on_selector_all(selector, script)]

    (paper,) = brightness("body", "backgroundColor")
    assert (paper < 0.5) == (scheme == "dark")
    inks = brightness("svg text", "fill") + brightness("h1, td, a, .note, .words, button", "color")
    assert min(abs(ink - paper) for ink in inks) > 0.35


@pytest.fixture
def two_corpora(visit, files, text):
    Path("tagged.txt").write_text("".join(" ".join(f"{w}/{w[:2].upper()}" for w in line) + "\n" for line in text))
    Path("other.txt").write_text(Path("test.txt").read_text().replace("c0w0", "c0other"))
    corpora = [{"label": "big", "train": "train.txt", "tagged": "tagged.txt"}, {"label": "small", "train": "other.txt"}]
    result = wordclust.run({"corpus": corpora, "run": [{"method": ["random", "exchange"], "k": 6, "seed": [0, 1]}]})
    Path("report.html").write_text(report_page(result), "utf-8")
    return result, visit("report.html")


def test_several_corpora_with_seeds_and_tags(two_corpora):
    result, page = two_corpora
    assert page.locator(".sortable >> nth=1 >> th").all_inner_texts()[2:4] == ["big", "small"]
    assert page.locator("#plot-corpora, #plot-tags, #plot-ranking-2").count() == 3
    means = page.locator(".sortable:has(th:has-text('seeds')):has(th:has-text('valid'))").all()
    assert means
    for table in means:
        column = table.locator("th").all_inner_texts().index("valid") + 1
        figures = list(map(float, table.locator(f"td:nth-child({column})").all_inner_texts()))
        assert figures == sorted(figures)
    small = result.corpora["small"].best_classes
    page.fill("#search", "c0w0")
    page.select_option("#run", label=small)
    assert (page.input_value("#search"), page.locator(CHOSEN).count(), page.locator(".failed").count()) == ("", 1, 0)
    page.fill("#cut", "1")
    assert f"{result.classes[small].counts.sum():,} tokens" in page.inner_text("#details")


def test_summaries_and_means_open_the_explorer(two_corpora):
    result, page = two_corpora
    for heading, column, corpus in (("small", 3, "small"), ("valid", 0, "big")):
        table = page.locator(".sortable", has_text="seeds").filter(has=page.locator("th", has_text=heading)).first
        table.locator("tr", has_text="random").locator("td").nth(column).click()
        row = result.row(page.inner_text("#run option:checked"))
        assert (row.method, row.corpus) == ("random", corpus)


def test_all_fits_on_paper(two_corpora):
    _, page = two_corpora
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    for width in (680, 500):  # the printed part of A4 and of A5
        page.set_viewport_size({"width": width, "height": 1000})
        edges = page.eval_on_selector_all("td, pre, figure", "all => all.map((e) => e.getBoundingClientRect().right)")
        assert 0 < min(edges) <= max(edges) <= width
    assert page.is_visible("pre")
    # A browser repeats headings on later sheets, but leaves out any button in them.
    assert (page.locator("th button:visible").count(), page.inner_text("th")) == (0, "corpus")
    assert page.locator("#printed text[font-size='13']").count() == 6


def test_notebooks(visit, result):
    result.classes[result.best].save("flat.tsv")
    shown = [result, result.classes["exchange k=6"], wordclust.read_classes("flat.tsv")]
    Path("notebook.html").write_text("<meta charset=utf-8>" + "".join(item._repr_html_() for item in shown), "utf-8")
    page = visit("notebook.html")
    assert result.best in page.frames[1].inner_text("#conclusion")
    assert page.frames[2].locator(ROWS).count() == 6
    assert page.locator("table tr").count() == shown[2].k
    page.frames[1].click("a:has-text('kmeans k=6')")
    assert page.frames[1].locator(ROWS).count() == 6
