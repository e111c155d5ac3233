"""`inspect`, on a text that is small enough to count by hand."""

from pathlib import Path

import pytest

import wordclust

TEXT = [
    *["we met on monday"] * 3,
    "monday was cold",
    *["we met on tuesday"] * 2,
    "we met until tuesday",
    "we met until friday",
    *["we met in paris"] * 3,
    "we met on paris",
]
CLASSES = {"WHO": "we", "DID": "met was", "AT": "on until", "IN": "in", "DAY": "monday tuesday", "CITY": "paris lima"}


@pytest.fixture(autouse=True)
def _files(_in_own_folder):
    Path("text.txt").write_text("\n".join(TEXT) + "\n")
    lines = [f"{word}\t{name}\n" for name, words in (CLASSES | {"HOW": "cold"}).items() for word in words.split()]
    Path("classes.tsv").write_text("".join(lines))


def test_a_worked_example():
    Path("text.txt").write_text("\n".join(line for line in TEXT if "friday" not in line))
    found = wordclust.inspect_word("classes.tsv", "Monday", "text.txt", lowercase=True)
    assert (found.word, found.count, found.guessed) == ("monday", 4, False)
    assert (found.word_class.name, found.word_class.words, found.runner_up.name) == (
        "DAY",
        ["monday", "tuesday"],
        "CITY",
    )
    assert found.lead > 0
    assert [tuple(vars(context).values()) for context in found.contexts] == [
        ("before", ["on"], 3, 3 / 4, 3 / 3, 1 / 4, "AT", 2),
        ("before", ["<s>"], 1, 1 / 4, 0, 0, "", 1),
        ("after", ["</s>"], 3, 3 / 4, 3 / 3, 4 / 4, "", 1),
        ("after", ["was"], 1, 1 / 4, 0, 0, "DID", 2),
    ]
    assert found.memberships[0].name == "DAY"
    assert sum(part.share for part in found.memberships) == pytest.approx(1)
    assert found.lines == ["we met on monday", "monday was cold"]


def test_a_word_is_folded_like_the_text():
    Path("upper.tsv").write_text(Path("classes.tsv").read_text().upper())
    found = wordclust.inspect_word("upper.tsv", "monday", "text.txt", uppercase=True)
    assert (found.word, found.count, found.guessed) == ("MONDAY", 4, False)


def test_the_command(cli):
    shown = cli("inspect classes.tsv monday --corpus text.txt --top 1").out
    assert shown.startswith("monday is in class DAY: monday tuesday\nIt occurs 4 times.\nThe runner-up is class CITY")
    assert "  [AT: on …] _  " in shown
    assert shown.endswith("In the text\n  we met on monday\n")
    assert cli.json("inspect classes.tsv monday --corpus text.txt")["runner_up"]["name"] == "CITY"
    assert "no word in common" in cli.error("inspect", "classes.tsv", "monday", "--corpus", _other_text())


def _other_text():
    Path("other.txt").write_text("x y z\n")
    return "other.txt"


def test_words_that_the_classes_or_the_corpus_lack(cli):
    unlisted = wordclust.inspect_word("classes.tsv", "friday", "text.txt")
    assert (unlisted.guessed, unlisted.lines) == (True, ["we met until friday"])
    assert cli("inspect classes.tsv lima --corpus text.txt").out.startswith(
        "lima is in class CITY: paris lima\nThe corpus does not have it."
    )
    assert "did you mean 'monday'" in cli("inspect classes.tsv mondey").err


def test_spelling_explains_a_guess():
    stems = [a + b + c for a in "bdfg" for b in "aeo" for c in "klmp"]
    Path("spelt.tsv").write_text("".join(f"{stem}ing\t0\n{stem}ed\t1\n" for stem in stems))
    found = wordclust.inspect_word("spelt.tsv", "zuzzing")
    assert (found.guessed, found.word_class.name) == (True, "0")
    assert found.spelling["-ing"] > 0


def test_one_class_and_a_long_line():
    text = [[f"w{i}" for i in range(40)]]
    found = wordclust.inspect_word(wordclust.cluster(text, 1), "w20", text)
    assert found.runner_up is None
    assert found.lines == ["… " + " ".join(text[0][13:28]) + " …"]
    assert "runner-up is" not in str(found)
