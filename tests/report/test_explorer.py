"""The explorer, in a real browser."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

import wordclust
from tests.report.browsing import CHOSEN, ROWS, random_classes, saved, view
from tests.samples import ODD_WORDS

LONG = "Donaudampfschifffahrtsgesellschaftskapitän" * 2


@pytest.fixture
def explorer(visit):
    words = ["F", "Fr", "Fra", "France", "Straße", "İzmir", "us", "US", "café", *(f"w{i}" for i in range(12_000))]
    wordclust.draw_tree(random_classes([*words, LONG], 120), "tree.html")
    return visit("tree.html")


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


def test_closed_neighbours_stay_closed_through_a_search(report):
    report.click("#details summary")
    report.type("#search", "c0w0", delay=20)  # Its first letters are no word, and empty the panel.
    assert report.get_attribute("#details details", "open") is None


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


def test_search_ignores_letter_case(explorer):
    typed = {"france": "France", "FRANCE ": "France", "STRASSE": "Straße", "izmir": "İzmir", "CAFE\u0301": "café"}
    for text, word in (typed | {"US": "US", "Us": "us"}).items():
        explorer.fill("#search", text)
        assert explorer.inner_text(f"{CHOSEN} mark") == word


def test_typing_leaves_no_trace_and_a_miss_chooses_nothing(explorer):
    def rows():
        return explorer.get_attribute("#branches", "height")

    at_first = rows()
    explorer.fill("#search", "France")
    pasted = rows()
    assert pasted != at_first
    explorer.fill("#search", "")
    explorer.type("#search", "France")
    assert rows() == pasted
    explorer.type("#search", "s")
    assert (rows(), explorer.locator(f"{CHOSEN}, mark").count()) == (at_first, 0)
    explorer.fill("#search", "fran")
    explorer.click("#details button")
    assert explorer.input_value("#search") == explorer.inner_text(f"{CHOSEN} mark") == "France"


def test_the_choice_follows_the_word_through_cuts(explorer):
    explorer.fill("#search", "w77")
    heading = explorer.inner_text("#details h3")
    for size in ("10", "100", "2", "120"):
        explorer.fill("#cut", size)
        assert explorer.inner_text(f"{CHOSEN} mark") == "w77"
        assert explorer.locator(ROWS).count() == int(size) or int(size) > 20  # only those in view are drawn
        before = view(explorer)
        explorer.reload()
        assert view(explorer) == before
    assert explorer.inner_text("#details h3") == heading


def test_a_finer_cut_keeps_a_row_chosen(explorer):
    explorer.fill("#search", "w77")
    explorer.fill("#cut", "5")
    explorer.click(CHOSEN)
    explorer.fill("#cut", "60")
    assert explorer.inner_text(f"{CHOSEN} mark") == "w77"
    explorer.fill("#cut", "5")
    explorer.click(f"{ROWS}:not(:has(mark)) >> nth=0")
    commonest = explorer.inner_text(f"{CHOSEN} bdi >> nth=0")
    explorer.fill("#cut", "60")
    assert explorer.inner_text(f"{CHOSEN} bdi >> nth=0") == commonest


def test_folds_survive_a_reload(explorer):
    explorer.fill("#cut", "6")
    explorer.fill("#search", "w77")
    for key in ("End", "ArrowRight", "Home", "ArrowLeft", "ArrowDown", "Enter"):
        explorer.press("#tree", key)
        before = view(explorer)
        explorer.reload()
        assert view(explorer) == before


def test_any_cut_can_be_typed(explorer):
    for typed, size in (("7", "7"), ("119", "119"), ("500", "120"), ("0", "1"), ("", "1")):
        explorer.fill("#cut-size", typed)
        explorer.press("#cut-size", "Tab")
        assert explorer.input_value("#cut") == explorer.input_value("#cut-size") == size
        assert f"cut={size}" in explorer.url


def test_a_finger_can_fold(visit):
    wordclust.draw_tree(random_classes([f"w{i}" for i in range(30)], 30), "tree.html")
    page = visit("tree.html", "#cut=2", width=390)
    dot = page.locator("circle:not([fill=white])").first.bounding_box()
    page.mouse.click(dot["x"] + dot["width"] / 2 - 3, dot["y"] + dot["height"] / 2 + 15)
    assert page.locator(ROWS).count() == 3


def test_another_run_keeps_the_word_and_the_cut(report):
    report.fill("#search", "c1w1")
    report.fill("#cut", "30")
    for run, size in (("kmeans k=6", "6"), ("kmeans k=40", "30")):
        report.select_option("#run", label=run)
        assert (report.input_value("#cut"), report.inner_text(f"{CHOSEN} mark")) == (size, "c1w1")
    report.go_back()
    assert report.inner_text("#run option:checked") == "kmeans k=6"


def test_a_view_survives_a_reload_and_back(report, result):
    report.select_option("#run", label="kmeans k=40")
    report.fill("#search", "#")
    report.fill("#cut", "9")
    report.click(f"{ROWS} >> nth=3")
    before = view(report)
    report.reload()
    assert view(report) == before
    report.goto("about:blank")
    report.go_back()
    assert view(report) == before
    assert saved(report, "#download").name == "text-kmeans-k40-cut9.paths"


def test_a_damaged_address_gives_the_defaults(visit, report_file):
    assert view(visit(report_file, "#run=%E0%&cut=-3&node=9999")) == view(visit(report_file))


def test_the_panel_starts_at_the_word_and_clips_nothing(explorer):
    explorer.evaluate("details.scrollTop = 2000")
    explorer.fill("#search", LONG)
    panel, mark = (explorer.locator(part).bounding_box() for part in ("#details", "#details mark"))
    assert panel["y"] < mark["y"] < mark["y"] + mark["height"] < panel["y"] + 200
    clipped = "nodes => nodes.filter((node) => node.scrollWidth > node.clientWidth + 1).length"
    assert explorer.eval_on_selector_all("#details, #details li, #details li > *", clipped) == 0


def test_a_huge_group_is_shown_by_pages_and_copied_whole(visit):
    words = [f"w{i}" for i in range(130_000)]
    wordclust.draw_tree(random_classes(words, 1000), "tree.html", word="w99999")
    page = visit("tree.html")
    assert page.inner_text(f"{CHOSEN} mark") == "w99999"
    page.fill("#cut", "1000")
    assert page.locator(ROWS).count() < 120
    page.fill("#cut", "1")
    for _ in range(2):
        page.press("text=Show more", "Enter")
    assert page.inner_text(":focus") == words[1300]
    assert page.eval_on_selector_all(".members bdi", "all => all.map((word) => word.textContent)") == words[:2300]
    page.click("#copy")
    page.wait_for_selector("text=Copied")
    assert page.evaluate("navigator.clipboard.readText()").split() == words


@pytest.mark.parametrize("k", [1, 9, 40])
def test_a_cut_downloads_as_python_cuts_it(report, result, k):
    report.fill("#cut", str(k))
    path, cut = saved(report, "#download"), result.classes["exchange k=40"].cut(k)
    read = wordclust.read_classes(path)
    assert {word: (read.names[read[word]], read.bits(word)) for word in read} == {
        word: (cut.names[cut[word]], cut.bits(word)) for word in cut
    }
    assert wordclust.draw_tree(path).count("  (") == k


def test_the_saved_tree_has_every_row(visit):
    words = ["</svg>", "a&b", "bell\x07", *(f"w{i}" for i in range(197))]
    wordclust.draw_tree(random_classes(words, 200), "tree.html")
    picture = ElementTree.parse(saved(visit("tree.html", "#cut=200", scheme="dark"), "#save")).getroot()
    assert picture.tag == "{http://www.w3.org/2000/svg}svg"
    assert set(words) - set(picture.itertext()) == {"bell\x07"}


def test_wide_characters_stay_clear_of_the_counts(visit):
    words = [chr(0x4E00 + i) * 6 for i in range(60)]
    wordclust.draw_tree(random_classes(["長" * 90, *words], 3), "tree.html")
    picture = ElementTree.parse(saved(visit("tree.html"), "#save")).getroot()
    labels = [text for text in picture.iterfind(".//{*}text") if text.get("font-size") == "13"]
    ends = [float(label.get("x")) + 13 * len(label.text.replace(" ", "")) for label in labels]
    assert len(ends) == 3
    assert all(750 < end < 900 for end in ends)


def test_a_page_names_no_folder_and_says_what_the_corpus_changed(visit):
    Path("a.paths").write_text("0\twe\t1\n10\tmet\t1\n11\tzebra\t1\n")
    wordclust.draw_tree(Path("a.paths").resolve(), "tree.html", corpus=["we met bob"])
    assert Path.cwd().name not in Path("tree.html").read_text("utf-8")
    header = visit("tree.html").inner_text("main > header")
    assert all(fact in header for fact in ("a.paths", "1 of the 3 words", "extra class"))
