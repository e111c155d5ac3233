import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from wcwidth import wcswidth

import wordclust
from tests.samples import ODD_WORDS, odd_text
from wordclust.classes.tree import tree_from_joins
from wordclust.report.plots import canvas
from wordclust.report.plots.words import dendrogram
from wordclust.report.settings import TreeSettings

PATHS = "00\tcat\t5\n00\tdog\t9\n010\tran\t3\n011\tit's\t2\n1\tthe\t20\n"


def test_in_a_terminal(cli):
    Path("paths").write_text(PATHS)
    *rows, note = cli("tree paths").out.splitlines()
    assert "rebuilt from bit strings" in note
    assert rows == [
        "┬─┬──── dog cat  (2 words)",
        "│ └─┬── ran  (1 word)",
        "│   └── it's  (1 word)",
        "└────── the  (1 word)",
    ]
    assert cli("tree paths --leaves 2").out.splitlines()[0] == "┬── dog cat ran it's  (4 words in 3 classes)"
    assert cli("tree paths --word ran --leaves 2").out.splitlines()[:2] == ["┬─▶ ran  (1 word)", "└── it's  (1 word)"]
    assert "did you mean 'dog'" in cli.error("tree paths --word dogs")
    assert ".nwk" in cli.error("tree paths -o tree.jpg")


@pytest.mark.parametrize("typed", ["Caf\xe9", "cafe\u0301"])
def test_the_sought_word_is_shown_once_as_the_classes_spell_it(typed):
    classes = wordclust.cluster(["we met caf\xe9", "they left home"] * 3, 3, lowercase=True)
    assert wordclust.draw_tree(classes, word=typed) == wordclust.draw_tree(classes, word="caf\xe9")


def test_names_show_in_every_form(cli):
    Path("paths").write_text("00\tcat\t5\tPET\n00\tdog\t9\tPET\n01\tran\t3\tpast verb\n1\tthe\t20\t7\n")
    assert cli("tree paths").out.splitlines()[:3] == [
        "┬─┬── [PET] dog cat  (2 words)",
        "│ └── [past verb] ran  (1 word)",
        "└──── the  (1 word)",
    ]
    assert "[PET+past verb] dog cat ran" in cli("tree paths --leaves 2").out
    assert "[PET+past verb+…] the dog" in cli("tree paths --leaves 1").out
    for name, shown in (("tree.nwk", "('ran':0)'past verb'"), ("tree.svg", "[PET] dog cat")):
        wordclust.draw_tree("paths", name)
        assert shown in Path(name).read_text("utf-8")


def test_wide_characters_keep_to_the_terminals_width():
    Path("paths").write_text("".join(f"{i % 2}\t{chr(0x4E00 + i) * 6}\t1\n" for i in range(40)), "utf-8")
    assert all(80 < wcswidth(line) <= 100 for line in wordclust.draw_tree("paths").splitlines()[:2])


def test_a_word_cannot_drive_the_terminal(cli):
    Path("paths").write_text("0\t\x1b[31mred\t1\n1\tb\t1\n")
    assert "\\x1b[31mred" in cli("tree paths").out


def test_newick(cli):
    Path("paths").write_text(PATHS)
    cli("tree paths -o tree.nwk")
    assert Path("tree.nwk").read_text() == (
        "((('dog':0,'cat':0)'00':2,(('ran':0)'010':1,('it''s':0)'011':1):1):1,('the':0)'1':3)'rebuilt';\n"
    )


def test_the_summary_says_whether_a_tree_or_a_list_was_written(cli, files):
    wordclust.cluster("train.txt", 4).save("four.json")
    assert "drew the tree of four.json" in cli("tree four.json -o four.nwk").err
    assert "listed the classes of four.json" in cli("tree four.json -o four.csv").err


def test_a_tree_is_its_own_from_json_and_otherwise_says_that_it_was_rebuilt(cli, files):
    classes = wordclust.cluster("train.txt", 12, method="single")
    for name in ("s.json", "s.tsv", "s.paths"):
        classes.save(name)
        for output in ("tree.svg", "tree.html", "tree.nwk"):
            cli(f"tree {name} --corpus train.txt -o {output}")
        page = Path("tree.html").read_text("utf-8")
        views = [cli(f"tree {name} --corpus train.txt").out, Path("tree.svg").read_text("utf-8")]
        views += [Path("tree.nwk").read_text("utf-8"), "" if '"origin":"own"' in page else "rebuilt"]
        assert ["rebuilt" in view for view in views] == [name != "s.json"] * 4
    assert cli("tree s.json").out == wordclust.draw_tree(classes)
    assert "rebuilt" in wordclust.draw_tree(wordclust.cluster("train.txt", 12, method="single", refine=True))


def test_support_shows_in_every_form(cli):
    Path("paths").write_text(PATHS)
    read = wordclust.read_classes("paths")
    support = {"support": np.array([0.1, 1, np.nan, 0.456]), "branch_support": np.array([0.7, 0.08, np.nan])}
    read = replace(read, given_tree=replace(read.tree, origin="own"))
    replace(read, reruns=3, word_support=np.array([0.5, 1, 1, 1, 1]), **support).save("s.json")
    assert cli("tree s.json").out.splitlines() == [
        "┬──8┬──────── dog cat  (2 words, support 10)",
        "│   └─70┬──── ran  (1 word, support 100)",
        "│       └──── it's  (1 word)",
        "└──────────── the  (1 word, support 46)",
        "Support, in percent, is how well a class or a branch recurs in 3 random halves of the text.",
    ]
    cli("tree s.json -o tree.nwk")
    assert ")70:1)8:1" in Path("tree.nwk").read_text()
    cli("tree s.json -o tree.svg")
    assert {"support", "8", "70", "10", "100", "46"} < set(ElementTree.parse("tree.svg").getroot().itertext())
    assert re.findall(r"\d+%", cli("inspect s.json cat").out)[:2] == ["10%", "50%"]


@pytest.mark.parametrize("width", [2.5, 7])
def test_a_picture_has_its_width_and_the_size_of_each_row(cli, width):
    words = [f"{'W' * 30}{i}" for i in range(1234)]
    classes = wordclust.read_classes(
        dict.fromkeys(words, "A NAME THAT IS LONG") | {"a": 1, "b": 1}, [[*words, "a", "b"]]
    )
    picture = canvas.styled(lambda: dendrogram(classes, TreeSettings(width=width)))
    extent = picture.get_tightbbox()
    assert (picture.get_figwidth(), extent.x0 >= 0, extent.x1 <= width) == (width, True, True)
    assert picture.axes[0].get_position().width > 0.1
    assert {"1,234", "2"} < {text.get_text() for text in picture.axes[0].texts}
    assert "Colours mark" in picture.legends[0].get_title().get_text()
    Path("paths").write_text(PATHS)
    assert "is for pictures" in cli.error("tree paths --width 3")


def test_odd_words_show_as_themselves():
    classes = wordclust.cluster(odd_text(), 8)
    for name in ("tree.svg", "tree.nwk", "tree.png", "tree.pdf"):
        wordclust.draw_tree(classes, name)
    drawn = " ".join(ElementTree.parse("tree.svg").getroot().itertext())
    for shown in (drawn, wordclust.draw_tree(classes)):
        assert set(ODD_WORDS) <= set(shown.replace("\u200e", "").split())
    labels = re.findall(r"'((?:[^']|'')*)':0[,)]", Path("tree.nwk").read_text("utf-8"))
    assert {label.replace("''", "'") for label in labels} >= set(ODD_WORDS)
    assert Path("tree.pdf").read_bytes().startswith(b"%PDF")


def test_a_missing_font_is_named(caplog, monkeypatch):
    monkeypatch.setattr(canvas.font_manager, "findSystemFonts", list)
    wordclust.draw_tree(wordclust.cluster(["a 龘", "龘 a"], 2), "tree.png")
    assert "no installed font has 龘" in caplog.text


@pytest.mark.parametrize("leaves", [1, 5000])
def test_a_chain_cuts_draws_and_exports(leaves):
    joins = np.column_stack([np.zeros(leaves - 1, int), np.arange(1, leaves)])
    tree = tree_from_joins(joins, np.arange(leaves - 1), "height")
    classes = wordclust.Clustering(
        [f"w{i}" for i in range(leaves)], np.arange(leaves), "chain", np.ones(leaves, int), None, tree
    )
    assert classes.cut(leaves // 2 + 1).k == leaves // 2 + 1
    assert len(wordclust.draw_tree(classes, leaves=leaves).splitlines()) == leaves
    for name in ("tree.nwk", "tree.svg", "tree.html"):
        wordclust.draw_tree(classes, name)
        assert f"w{leaves - 1}" in Path(name).read_text("utf-8")
    classes.save("paths", "paths")
    assert wordclust.read_classes("paths").bits("w0") == classes.bits("w0")
