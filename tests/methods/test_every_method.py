import numpy as np
import pytest

import wordclust
from tests.samples import grammar_text
from wordclust.methods.settings import METHODS

pytestmark = pytest.mark.parametrize("method", METHODS)


@pytest.fixture(scope="module")
def wide():
    """Large enough that the work is shared among threads."""
    return wordclust.count(grammar_text(5000, classes=30, words=120))


def test_classes_and_tree_are_the_same_for_any_threads(wide, method):
    one, three = (wordclust.cluster(wide, 200, method=method, threads=threads) for threads in (1, 3))
    assert (one.labels.tolist(), one.paths) == (three.labels.tolist(), three.paths)
    paths = sorted(one.paths)
    assert len(paths) == one.k == 200
    assert not any(later.startswith(path) for path, later in zip(paths, paths[1:], strict=False))  # noqa: RUF007


@pytest.mark.parametrize("k", [1, 10, 17])
@pytest.mark.parametrize("pca", [True, False])
def test_few_distinct_vectors(method, k, pca):
    """17 words with 9 distinct vectors, in more dimensions than their rank."""
    twins = [[f"key{i}", f"twin{i}{side}"] for i in range(4) for side in "abc"]
    classes = wordclust.cluster([*twins, ["alone"]], k, method=method, pca=pca, dims=50)
    assert len(classes) == 17
    assert min(k, 9) <= classes.k == len(set(classes.values())) <= k
    assert np.isfinite([classes.ami, *classes.history, *classes.linkage().ravel()]).all()
