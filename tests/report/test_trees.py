import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from wcwidth import wcswidth

import wordclust
from tests.samples import ODD_WORDS, odd_text
from wordclust.classes.tree import tree_from_joins
from wordclust.report.plots import canvas

PATHS = "00\tcat\t5\n00\tdog\t9\n010\tran\t3\n011\tit's\t2\n1\tthe\t20\n"


def test_in_a_terminal(cli):
    Path("paths").write_text(PATHS)
    assert cli("tree paths").out.splitlines() == [
        "┬─┬──── dog cat  (2 words)",
        "│ └─┬── ran  (1 word)",
        "│   └── it's  (1 word)",
        "└────── the  (1 word)",
    ]
    assert cli("tree paths --leaves 2").out.splitlines()[0] == "┬── dog cat ran it's  (4 words in 3 classes)"
    assert cli("tree paths --word ran --leaves 2").out.splitlines() == ["┬─▶ ran  (1 word)", "└── it's  (1 word)"]
    assert "did you mean 'dog'" in cli.error("tree paths --word dogs")
    assert ".nwk" in cli.error("tree paths -o tree.jpg")


def test_names_show_in_every_form(cli):
    Path("paths").write_text("00\tcat\t5\tPET\n00\tdog\t9\tPET\n01\tran\t3\tpast verb\n1\tthe\t20\t7\n")
    assert cli("tree paths").out.splitlines() == [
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
    assert all(80 < wcswidth(line) <= 100 for line in wordclust.draw_tree("paths").splitlines())


def test_a_word_cannot_drive_the_terminal(cli):
    Path("paths").write_text("0\t\x1b[31mred\t1\n1\tb\t1\n")
    assert "\\x1b[31mred" in cli("tree paths").out


def test_newick(cli):
    Path("paths").write_text(PATHS)
    cli("tree paths -o tree.nwk")
    assert Path("tree.nwk").read_text() == (
        "((('dog':0,'cat':0)'00':2,(('ran':0)'010':1,('it''s':0)'011':1):1):1,('the':0)'1':3);\n"
    )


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
