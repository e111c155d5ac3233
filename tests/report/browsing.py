"""What the tests of the pages share."""

from pathlib import Path

import numpy as np

import wordclust
from wordclust.classes.tree import tree_from_joins

ROWS = "[role=treeitem]"
CHOSEN = "[role=treeitem][aria-selected=true]"


def random_classes(words, k):
    """Word i is in class i % k, and earlier words are commoner."""
    random = np.random.default_rng(0)
    tree = tree_from_joins(np.array([(i, random.integers(i)) for i in range(1, k)]), random.random(k - 1), "height")
    numbers = np.arange(len(words))
    return wordclust.Clustering(words, numbers % k, "random", len(words) - numbers, given_tree=tree)


def saved(page, button):
    with page.expect_download() as download:
        page.click(button)
    download.value.save_as(download.value.suggested_filename)
    return Path(download.value.suggested_filename)


def view(page):
    """All that a reader sees of the state."""
    controls = [page.input_value(control) for control in ("#run", "#search", "#cut")]
    return (
        controls,
        page.locator(ROWS).all_inner_texts(),
        page.locator(CHOSEN).all_inner_texts(),
        page.inner_text("#details"),
    )
