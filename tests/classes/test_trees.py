import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.sparse import csr_array

import wordclust
from tests.reference import classes as naive
from tests.samples import random_bigrams
from wordclust.classes.tree import tree_from_bits, tree_from_joins
from wordclust.methods.brown import merge_tree


@pytest.mark.parametrize("scale", [1, 2**31])
@pytest.mark.parametrize("seed", range(3))
def test_merges_are_those_of_least_loss(seed, scale):
    bigrams = random_bigrams(seed, 10, scale)
    tree, labels = merge_tree(csr_array(bigrams)), list(range(10))
    whole = naive.information(bigrams, labels)
    for step in range(9):
        labels = naive.merge_best(bigrams, labels)
        assert naive.groups(tree.cut(9 - step)) == naive.groups(labels)
        assert tree.heights[step] == pytest.approx(whole - naive.information(bigrams, labels))


def test_cuts_are_exact_and_nest_under_ties():
    random = np.random.default_rng(0)
    tree = tree_from_joins(np.array([(i, random.integers(i)) for i in range(1, 30)]), random.integers(0, 3, 29), "")
    assert hierarchy.is_valid_linkage(tree.linkage())
    assert len(set(tree.cut(30))) == 30
    for k in range(1, 30):
        assert len(set(tree.cut(k))) == k
        assert len(set(zip(tree.cut(k), tree.cut(k + 1), strict=True))) == k + 1


def test_bit_strings_make_the_tree_that_makes_them():
    bits = ["00", "010", "011", "10", "110", "111"]
    assert tree_from_bits(bits).bits() == bits


def test_a_cut_of_classes_is_classes(text):
    fine = wordclust.cluster(text, 12)
    coarse = fine.cut(5)
    theirs = hierarchy.fcluster(fine.linkage(), 5, "maxclust")[fine.labels]
    assert naive.groups(coarse.labels) == naive.groups(theirs)
    assert coarse.ami == pytest.approx(wordclust.score_classes(coarse, text)["ami"])
    assert all(fine.bits(word).startswith(coarse.bits(word)) for word in fine)


@pytest.mark.parametrize("k", [1, 2, 20])
def test_bit_strings_get_heights_from_their_text(text, k):
    found = wordclust.cluster(text, k, method="ward")
    found.save("paths", "paths")
    read = wordclust.read_classes("paths", text)
    assert read.tree.bits() == read.paths
    assert hierarchy.is_valid_linkage(read.linkage()) if k > 1 else not len(read.tree.heights)


def test_a_tree_read_with_its_text_cuts_as_it_did(text):
    found = wordclust.cluster(text, 20)
    found.save("paths", "paths")
    read = wordclust.read_classes("paths", text)
    assert read.tree.heights == pytest.approx(found.tree.heights, abs=1e-5)
    assert naive.groups(read.cut(6).labels) == naive.groups(found.cut(6).labels)


def test_the_tree_is_wards_on_the_roots_of_contexts_and_shapes():
    """Each word is a class of two tokens. Their profiles are written out by hand."""
    text = ["a X", "b 7", "a 7", "b X", "c .", ". c"]
    words = "a b c X 7 .".split()
    classes = wordclust.read_classes({word: label for label, word in enumerate(words)}, text)
    before = {"a": "^^", "b": "^^", "c": "^.", "X": "ab", "7": "ab", ".": "c^"}
    after = {"a": "X7", "b": "X7", "c": ".^", "X": "^^", "7": "^^", ".": "c^"}
    shape = {"a": "ww", "b": "ww", "c": "ww", "X": "XX", "7": "77", ".": ".."}
    parts = ((before, 1.6), (after, 0.4), (shape, 1.5))
    points = [[weight * part[word].count(c) / 2 for part, weight in parts for c in "^abcX7.w"] for word in words]
    theirs = hierarchy.linkage(np.sqrt(points), "ward")
    assert classes.tree.heights == pytest.approx(theirs[:, 2] / np.sqrt(6), abs=1e-5)


def test_a_capital_at_the_start_of_a_sentence_makes_no_other_part_of_speech():
    text = ["The dog saw the cat near the Rhine", "Ann saw the dog near the cat"] * 20
    given = {"The": 0, "the": 1, "dog": 2, "cat": 2, "saw": 3, "near": 4, "Ann": 5, "Rhine": 6}
    coarse = wordclust.read_classes(given, text).cut(6)
    assert coarse["The"] == coarse["the"]


def test_brown_keeps_browns_tree(text):
    found = wordclust.cluster(text, 12, method="brown")
    assert found.tree.heights == pytest.approx([found.ami - found.cut(size).ami for size in range(11, 0, -1)])


@pytest.mark.parametrize("method", ["exchange", "em", "ward"])
def test_cut_gives_the_cut_of_k_classes(text, method):
    cut = wordclust.cluster(text, 12, cut=4, method=method)
    assert dict(cut) == dict(wordclust.cluster(text, 12, method=method).cut(4))
    assert list(dict.fromkeys(cut.values())) == [0, 1, 2, 3]
    with pytest.raises(wordclust.InputError, match="12 classes cannot be cut into 13"):
        wordclust.cluster(text, 12, cut=13, method=method)
