import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.sparse import csr_array

import wordclust
from tests.reference import classes as naive
from tests.samples import random_bigrams
from wordclust.classes.tree.merge import merge_tree
from wordclust.classes.tree.tree import tree_from_bits, tree_from_joins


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
    lost = [found.ami - read.cut(size).ami for size in range(k - 1, 0, -1)]
    assert read.tree.heights == pytest.approx(lost)
