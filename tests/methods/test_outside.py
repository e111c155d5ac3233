"""What users bring: vectors and methods."""

from pathlib import Path

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import wordclust
from tests.reference.classes import groups
from wordclust import InputError
from wordclust.methods import em, kmeans
from wordclust.methods.settings import ClusterSettings


def test_outside_vectors_with_and_without_text(cli):
    Path("glove.txt").write_text("red 1 0\npink 0.9 0.1\ndog 0 1\ncat 0.1 0.9\n")
    assert cli("cluster --vectors glove.txt -k 2").out == "red\t0\npink\t0\ndog\t1\ncat\t1\n"
    classes = wordclust.cluster(["red dog", "pink dog", "red fox", "pink cat"], 2, vectors="glove.txt", method="ward")
    assert sorted(map(sorted, classes.members)) == [["cat", "dog", "fox"], ["pink", "red"]]
    assert "--method kmeans" in cli.error("cluster --vectors glove.txt --method brown")
    assert "nothing to cluster" in cli.error("cluster")


def test_a_function_gets_what_it_names(text):
    def by_number(vectors, k, words, seed):
        assert (len(vectors), seed) == (len(words), 7)
        return [int(word[3:]) % k for word in words]

    classes = wordclust.cluster(text, 4, method=by_number, seed=7, spelling=False)
    assert (classes.method, groups(classes.labels)) == ("by_number", groups(int(word[3:]) % 4 for word in classes))


@pytest.mark.parametrize(
    "estimator", [KMeans(2), AgglomerativeClustering, GaussianMixture(), make_pipeline(StandardScaler(), KMeans())]
)
def test_an_estimator_is_given_k_and_left_as_it_was(text, estimator):
    before = repr(estimator)
    first, second = (wordclust.cluster(text, 5, method=estimator, dims=5) for _ in range(2))
    assert (first.k, dict(first), repr(estimator)) == (5, dict(second), before)


@pytest.mark.parametrize(("method", "cause"), [(lambda x, k: [0, 1], "for each of"), (lambda x: x, r"f\(vectors, k\)")])
def test_a_method_that_does_not_fit(text, method, cause):
    with pytest.raises(InputError, match=cause):
        wordclust.cluster(text, 4, method=method)


@pytest.mark.parametrize("method", [kmeans, em])
def test_many_points_are_searched_on_a_sample(method):
    random = np.random.default_rng(0)
    truth = random.integers(4, size=61_000)
    points = (10 * np.eye(4)[truth] + random.normal(0, 0.5, (len(truth), 4))).astype(np.float32)
    assert groups(method.fit(points, np.ones(len(truth)), 4, ClusterSettings()).labels) == groups(truth)


def test_em_is_unsure_of_a_point_between_two_classes():
    random = np.random.default_rng(0)
    points = np.vstack([random.normal(centre, 1, (500, 100)) for centre in (-0.5, 0.5)] + [np.full(100, 0.1)])
    tops = em.fit(points, np.ones(1001), 2, ClusterSettings()).memberships.max(axis=1).toarray()
    assert tops[-1] < 0.9 < np.median(tops)  # untempered, the last point's odds are e^10


@pytest.fixture
def some_vectors(text):
    """Those of every fourth word."""
    vectors = wordclust.word_vectors(text, dims=5)
    return vectors.subset(vectors.words[::4])


@pytest.mark.parametrize("refine", [False, True])
def test_the_default_k_follows_the_words_that_have_vectors(text, some_vectors, refine, caplog):
    classes = wordclust.cluster(text, vectors=some_vectors, refine=refine)
    assert classes.k == classes.found_with["k"] == round(1.2 * len(some_vectors) ** 0.5)
    assert "distinct classes" not in caplog.text


def test_textbook_em_on_vectors_that_lack_words_can_be_read_back(text, some_vectors, tmp_path):
    classes = wordclust.cluster(text, 3, vectors=some_vectors, method="em", textbook=True)
    classes.save(tmp_path / "em.json")
    assert dict(wordclust.read_classes(tmp_path / "em.json")) == dict(classes)
    assert classes.membership_matrix.shape == (len(classes), classes.k)


def test_a_functions_tree_that_pins_undo_is_said_to_be_rebuilt(text):
    def by_ward(vectors, k):
        return linkage(vectors, "ward")

    free = wordclust.cluster(text, 4, method=by_ward)
    first, second = max(free.members, key=len)[:2]
    pinned = wordclust.cluster(text, 4, method=by_ward, pin={first: "A", second: "B"})
    assert (free.tree.origin, pinned.tree.origin) == ("own", "text")
