"""A tree of chosen words, and a class file's tree over another corpus."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy.cluster.hierarchy import cophenet, linkage

import wordclust
from tests.samples import WEEKDAYS
from wordclust.api.words import draw_tree, link_words, word_list
from wordclust.methods.settings import ClusterSettings

WORDS = [f"c{label}w{word}" for label in range(5) for word in range(4)]


@pytest.mark.parametrize("method", ["single", "complete", "average", "ward"])
def test_the_tree_is_scipys(text, method):
    distance = "euclidean" if method == "ward" else "cosine"
    vectors = wordclust.word_vectors(text)
    expected = linkage(np.array([vectors[word] for word in WORDS]), method, distance)
    tree = link_words(wordclust.count(text), WORDS, ClusterSettings(method=method, distance=distance))
    assert tree.words == WORDS
    np.testing.assert_allclose(cophenet(tree.linkage()), cophenet(expected), atol=1e-4)


@pytest.mark.parametrize("method", ["complete", "divisive"])
def test_only_the_chosen_words_are_drawn(method):
    words = "monday,Paris,tuesday,rome,monday"
    drawn = draw_tree(corpus=WEEKDAYS["train"], words=words, method=method, lowercase=True)
    leaves = re.findall("monday|tuesday|paris|rome|friday", drawn)
    assert {frozenset(leaves[:2]), frozenset(leaves[2:])} == {
        frozenset({"monday", "tuesday"}),
        frozenset({"paris", "rome"}),
    }


def test_no_chosen_word_is_folded_away(text):
    words = wordclust.count(text).vocabulary.words[1:51]
    assert sorted(re.findall(r"\w+", draw_tree(corpus=text, words=words))) == sorted(words)


@pytest.mark.parametrize("typed", ["a,,,b", "a , b", " a, , b,", ["a", ",", "b"]])
def test_a_comma_can_be_a_word(typed):
    assert word_list(typed) == ["a", ",", "b"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"words": "monday,fridy,zzz"}, r"no word 'fridy' \(nor 'zzz'\): did you mean 'friday'"),
        ({"words": "monday,monday"}, "different words, not 1"),
        ({"words": "monday,friday", "classes": "a.tsv"}, "no classes"),
        ({"classes": "a.tsv", "method": "single"}, "have their own tree"),
        ({}, "nothing to draw"),
    ],
)
def test_mistakes(given, message):
    with pytest.raises(wordclust.InputError, match=message):
        draw_tree(corpus=WEEKDAYS["train"], **given)


def test_what_another_corpus_changes_is_said(caplog):
    Path("a.tsv").write_text("we\t0\nthey\t0\nmet\t1\nleft\t1\nzebra\t2\n")
    draw_tree("a.tsv", "tree.svg", corpus=["we met bob", "they met"])
    assert "2 of the 5 words, which are left out, and so are 1 of the 3 classes" in caplog.text
    assert "lack 1 of the corpus's 4 words, which form the extra class 'unlisted'" in caplog.text
    assert "2 of the 5 words" in Path("tree.svg").read_text("utf-8")
    caplog.clear()
    draw_tree("a.tsv", corpus=["we met zebra", "they left"])
    assert "WARNING" not in caplog.text
