"""The report and the explorer, in a real browser."""

from pathlib import Path

import numpy as np
import pytest

import wordclust
from tests.samples import ODD_WORDS, grammar_text, odd_text
from wordclust.classes.tree import tree_from_joins

ROWS = "[role=treeitem]"
CHOSEN = "[role=treeitem][aria-selected=true]"


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    text = [*grammar_text(900), *odd_text(), *[["<img/src=x/onerror=alert(1)>", "<!--", "<script>"]] * 40]
    np.random.default_rng(0).shuffle(text)
    return wordclust.compare(text, methods=["exchange", "kmeans"], k=[6, 40], output=tmp_path_factory.mktemp("report"))


@pytest.fixture
def visit(browser):
    """Opens a page, which must make no request and log no error."""
    page, problems = browser.new_page(viewport={"width": 1200, "height": 1400}), []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("dialog", problems.append)
    page.on("request", lambda request: request.is_navigation_request() or problems.append(request.url))

    def visit(path):
        page.goto(Path(path).resolve().as_uri())
        return page

    yield visit
    page.close()
    assert problems == []


@pytest.fixture
def report(visit, result):
    page = visit(next(path for path in result.written if path.name == "report.html"))
    page.select_option("#run", label="exchange k=40")
    return page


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
        assert report.locator(".sortable td:first-child").all_inner_texts() == [*expected, "kneser-ney"]


def test_search_reveals_each_word_as_text(report, result):
    classes = result.classes["exchange k=40"]
    for word in [*ODD_WORDS, "<img/src=x/onerror=alert(1)>", "<!--"]:
        report.fill("#search", word)
        assert report.inner_text(f"{CHOSEN} mark") == report.inner_text("#details mark") == word
        assert report.inner_text("#details h3") == f"Class {classes[word]}"
    assert f"path {classes.bits('<!--')}" in report.inner_text("#details")
    report.fill("#search", "constructor")
    assert "No word" in report.inner_text("#status")


def test_a_class_shows_its_counts_and_neighbours(report, result):
    classes = result.classes["exchange k=40"]
    report.fill("#search", "c0w0")
    label = classes["c0w0"]
    assert report.inner_text(".members li:has(mark) .size") == f"{classes.counts[classes.words.index('c0w0')]:,}"
    table = classes.class_bigrams.toarray()
    for place, counts in enumerate((table[:, label + 1], table[label + 1])):
        assert (
            report.inner_text(f".neighbours >> nth={place} >> .size >> nth=0") == f"{counts.max() / counts.sum():.1%}"
        )


def test_folding_by_mouse_and_keyboard(report):
    report.fill("#cut", "2")
    assert report.locator(ROWS).count() == 2
    report.click("circle:not([fill=white]) >> nth=0")
    assert report.locator(ROWS).count() == 3
    report.keyboard.press("ArrowLeft")
    assert report.locator(ROWS).count() == 2
    report.keyboard.press("ArrowRight")
    report.keyboard.press("End")
    assert report.locator(ROWS).nth(2).get_attribute("aria-selected") == "true"
    report.keyboard.press("ArrowUp")
    assert report.locator(ROWS).nth(1).get_attribute("aria-selected") == "true"


@pytest.mark.parametrize("k", [1, 9, 40])
def test_a_cut_downloads_as_python_cuts_it(report, result, k):
    report.fill("#cut", str(k))
    with report.expect_download() as download:
        report.click("#download")
    assert dict(wordclust.read_classes(download.value.path())) == dict(result.classes["exchange k=40"].cut(k))


def test_a_narrow_window_does_not_scroll_sideways(report):
    report.set_viewport_size({"width": 360, "height": 700})
    assert report.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_large_tree_draws_only_what_is_in_view(visit):
    random = np.random.default_rng(0)
    tree = tree_from_joins(np.array([(i, random.integers(i)) for i in range(1, 1000)]), random.random(999), "height")
    classes = wordclust.Clustering([f"w{i}" for i in range(100_000)], np.arange(100_000) % 1000, "large", own_tree=tree)
    wordclust.draw_tree(classes, "tree.html", word="w99999")
    page = visit("tree.html")
    assert page.inner_text(f"{CHOSEN} mark") == "w99999"
    page.fill("#cut", "1000")
    assert page.locator(ROWS).count() < 120


def test_notebooks(visit, result):
    result.classes[result.best].save("flat.tsv")
    shown = [result, result.classes["exchange k=6"], wordclust.read_classes("flat.tsv")]
    Path("notebook.html").write_text("<meta charset=utf-8>" + "".join(item._repr_html_() for item in shown), "utf-8")
    page = visit("notebook.html")
    assert result.best in page.frames[1].inner_text("#conclusion")
    assert page.frames[2].locator(ROWS).count() == 6
    assert page.locator("table tr").count() == shown[2].k
