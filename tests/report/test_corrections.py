"""Naming classes and moving words in the explorer, in a real browser."""

from pathlib import Path

import pytest

import wordclust
from tests.report.browsing import CHOSEN, ROWS, saved

CLASSES = {
    "00": "monday tuesday friday paris",
    "01": "rome oslo",
    "10": "on in",
    "11": " ".join(f"w{i}" for i in range(400)),
}


def write_page(classes=CLASSES):
    lines = [f"{bits}\t{word}\t{900 - i}\n" for bits, words in classes.items() for i, word in enumerate(words.split())]
    Path("days.paths").write_text("".join(lines))
    wordclust.draw_tree("days.paths", "tree.html")


@pytest.fixture
def page(visit):
    write_page()
    page = visit("tree.html")
    yield page
    page.evaluate("localStorage.clear()")


def enter(page, form, text):
    page.fill(f"{form} input", text)
    page.press(f"{form} input", "Enter")


def name(page, word, text):
    page.fill("#search", word)
    enter(page, "#name", text)


def move(page, word, text):
    page.fill("#search", word)
    enter(page, ".sought .move", text)


def pins(page):
    """Each name's words in the pin file."""
    found = {}
    for line in saved(page, "#download-pins").read_text("utf-8").splitlines():
        word, name = line.split("\t")
        found.setdefault(name, set()).add(word)
    return found


def test_naming_and_moving(page):
    assert page.is_disabled("#download-pins")
    name(page, "monday", "DAY")
    name(page, "rome", " <b>big\tcity ")
    move(page, "paris", "<b>big city")
    assert page.inner_text("#details h3") == "Class <b>big city"
    assert page.inner_text(f"{CHOSEN} .words").strip() == "<b>big city paris rome oslo"
    assert pins(page) == {"DAY": {"monday", "tuesday", "friday"}, "<b>big city": {"paris", "rome", "oslo"}}
    name(page, "oslo", "CITY")
    assert pins(page) == {"DAY": {"monday", "tuesday", "friday"}, "CITY": {"paris", "rome", "oslo"}}
    page.fill("#cut", "2")
    cut = wordclust.read_classes(saved(page, "#download"))
    assert cut.names[cut["paris"]] == "DAY+CITY"


def test_a_word_moves_to_an_unnamed_class_or_a_new_one(page):
    move(page, "paris", "01")
    move(page, "in", "INSIDE")
    assert "in → INSIDE" in page.inner_text("#details")
    assert pins(page) == {"01": {"paris", "rome", "oslo"}, "INSIDE": {"in"}}


@pytest.mark.parametrize("start", [{"k": 7}, {"init": "old.tsv"}])
def test_the_corrections_come_back_from_cluster(visit, start):
    wordclust.cluster("weekdays", 7).save("old.tsv")
    wordclust.draw_tree("old.tsv", "tree.html", corpus="weekdays")
    page = visit("tree.html")
    name(page, "monday", "week day")
    move(page, "paris", "week day")
    page.fill("#search", "we")
    move(page, "cold", page.inner_text("#details h3").removeprefix("Class "))
    new = wordclust.cluster("weekdays", pin=saved(page, "#download-pins"), seed=1, **start)
    assert new.names[new["tuesday"]] == new.names[new["paris"]] == "week day"
    assert new["cold"] == new["we"]


def test_a_number_is_no_name(page):
    name(page, "monday", "12")
    move(page, "paris", "12")
    assert page.locator("#edit-list li").count() == 0
    move(page, "paris", "CITY")
    assert pins(page) == {"CITY": {"paris"}}


def test_a_group_takes_one_name_and_keeps_those_within_it(page):
    name(page, "rome", "CITY")
    page.fill("#cut", "1")
    assert page.inner_text(f"{CHOSEN} .tag") == "CITY+…"
    enter(page, "#name", "REST")
    found = pins(page)
    assert found["CITY"] == {"rome", "oslo"}
    assert {"monday", "on", "w0"} < found["REST"]
    assert "w399" not in found["REST"]
    page.click("#edit-list button >> nth=0")
    assert wordclust.read_classes(saved(page, "#download")).names == ["CITY+…"]


def test_working_down_a_list_keeps_its_place(page):
    page.fill("#search", "w0")
    page.click("text=Show more")
    page.click(".members :text-is('w350')")
    page.keyboard.type("10\n")
    words = page.locator(".members bdi").all_inner_texts()
    assert words[349:351] == ["w349", "w351"]
    panel, word = (page.locator(part).bounding_box() for part in ("#details", "#details :text-is('w351')"))
    assert panel["y"] < word["y"] < panel["y"] + panel["height"]


def test_edits_survive_a_reload_and_each_can_be_undone(page):
    at_first = page.locator(ROWS).all_inner_texts()
    name(page, "rome", "CITY")
    move(page, "paris", "CITY")
    page.reload()
    assert page.locator("#edit-list span").all_inner_texts() == ["Moved “paris” to class CITY", "Named class 01 “CITY”"]
    page.click("#edit-list li:has-text('Named') button")
    assert pins(page) == {"01": {"paris", "rome", "oslo"}}
    page.click("#edit-list button")
    page.fill("#search", "")
    page.reload()
    assert page.locator(ROWS).all_inner_texts() == at_first
    assert page.is_disabled("#download-pins")


def test_edits_that_cannot_be_kept_are_not_lost_in_silence(page):
    def warns():
        return not page.evaluate("dispatchEvent(new Event('beforeunload', { cancelable: true }))")

    name(page, "rome", "CITY")
    assert not warns()
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full') } }")
    name(page, "monday", "DAY")
    assert "cannot keep" in page.inner_text("#edit-note")
    assert warns()
    assert pins(page).keys() == {"CITY", "DAY"}
    assert not warns()


def test_an_earlier_pin_file_is_added_to(page):
    for text, fault in (("rome\tCITY\nparis CITY\n", "line 2"), ("CITY\trome\n", "its first column")):
        Path("wrong.tsv").write_text(text)
        page.set_input_files("#pin-file", "wrong.tsv")
        page.wait_for_selector(f"#status:has-text('wrong.tsv: {fault}')")
    Path("old.tsv").write_bytes("\ufeffrome\tCITY\r\nparis\tCITY\t\r\n\r\nlima\tCITY\r\nin\tINSIDE\r\n".encode())
    page.set_input_files("#pin-file", "old.tsv")
    page.wait_for_selector("#edit-list li:has-text('4 pins from old.tsv, 1 of them not in')")
    name(page, "paris", "TOWN")
    assert pins(page) == {"TOWN": {"rome", "paris", "lima"}, "INSIDE": {"in"}}


def test_new_classes_written_over_a_page_offer_its_pins(page):
    name(page, "rome", "CITY")
    write_page(CLASSES | {"00": "monday oslo", "01": "rome paris"})
    page.reload()
    assert page.locator(".tag").count() == 0
    page.click("text=Take up 2 pins")
    assert page.inner_text(CHOSEN).split()[:2] == ["CITY", "rome"]
    assert pins(page) == {"CITY": {"rome", "oslo"}}
