import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.sparse import csr_array
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

from tests.reference.classes import groups
from wordclust.classes.linkage import link
from wordclust.methods import divisive, em, kmeans, linkage
from wordclust.methods.settings import ClusterSettings
from wordclust.vectors.geometry import distortion, unit_length

COVARIANCES = pytest.mark.parametrize("covariance", ["spherical", "diagonal", "tied", "full"])
LINKAGES = pytest.mark.parametrize("method", ["single", "complete", "average", "ward"])
WEIGHTS = np.arange(150) % 3 + 1


def blobs(seed=0):
    random = np.random.default_rng(seed)
    return 2 * random.normal(size=(5, 4))[np.arange(150) % 5] + random.normal(size=(150, 4))


@pytest.mark.parametrize("weights", [np.ones(150), WEIGHTS])
@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_lloyd_agrees_with_scikit_learn(weights, form):
    points = blobs()
    theirs = KMeans(8, init=points[:8], n_init=1, tol=0).fit(points, sample_weight=weights)
    ours = kmeans.lloyd(form(points), weights, points[:8], tolerance=0)
    assert groups(ours.labels) == groups(theirs.labels_)
    assert ours.history[-1] == pytest.approx(theirs.inertia_ / weights.sum())
    assert ours.history == sorted(ours.history, reverse=True)


def test_an_empty_cluster_is_repaired():
    points = blobs()
    assert len(set(kmeans.lloyd(points, WEIGHTS, np.vstack([points[:3], np.full((2, 4), 99)])).labels)) == 5


@pytest.mark.parametrize("seeding", ["k-means++", "random"])
def test_restarts_keep_the_lowest_distortion(seeding):
    one, many = (kmeans.fit(blobs(), WEIGHTS, 12, ClusterSettings(seeding=seeding, restarts=n)) for n in (1, 20))
    assert many.history[-1] < one.history[-1]


@COVARIANCES
def test_em_agrees_with_scikit_learn(covariance):
    points, labels = blobs(), np.arange(150) % 5

    class FromLabels(GaussianMixture):
        def _initialize_parameters(self, rows, *_, **__):
            self._initialize(rows, np.eye(5)[labels])

    kind = "diag" if covariance == "diagonal" else covariance
    theirs = FromLabels(5, covariance_type=kind, reg_covar=0, tol=1e-12, max_iter=2000).fit(points)
    ours = em.iterate(points, np.ones(150), labels, covariance, floor=1e-9, steps=2000, tolerance=1e-12)
    assert ours.history[-1] == pytest.approx(theirs.score(points))
    np.testing.assert_allclose(ours.memberships.toarray(), theirs.predict_proba(points), atol=1e-3)


@COVARIANCES
def test_em_weights_equal_repeated_rows_and_likelihood_never_falls(covariance):
    labels, options = np.arange(150) % 4, {"floor": 0.5, "steps": 12, "tolerance": -1}
    weighted = em.iterate(blobs(), WEIGHTS, labels, covariance, **options)
    repeated = em.iterate(blobs().repeat(WEIGHTS, 0), np.ones(300), labels.repeat(WEIGHTS), covariance, **options)
    assert weighted.history == pytest.approx(repeated.history)
    assert (np.diff(weighted.history) > -1e-9).all()


@LINKAGES
@pytest.mark.parametrize("distance", ["euclidean", "cosine"])
def test_linkage_agrees_with_scipy(method, distance):
    points = unit_length(blobs()) if distance == "cosine" else blobs()
    theirs = hierarchy.linkage(points, method, "euclidean" if method == "ward" else distance)
    ours = link(points, np.ones(150), method, distance).linkage()
    np.testing.assert_allclose(hierarchy.cophenet(ours), hierarchy.cophenet(theirs), rtol=1e-4)


@LINKAGES
def test_linkage_weights_equal_repeated_rows(method):
    theirs = hierarchy.linkage(blobs().repeat(WEIGHTS, 0), method)[-149:, 2]
    np.testing.assert_allclose(link(blobs(), WEIGHTS, method, "euclidean").heights, theirs, rtol=1e-4)


def test_exact_links_every_word():
    found = linkage.fit(blobs(), np.ones(150), 5, ClusterSettings(method="average", distance="euclidean", exact=True))
    assert groups(found.labels) == groups(hierarchy.fcluster(hierarchy.linkage(blobs(), "average"), 5, "maxclust"))


def test_divisive_splits_the_least_coherent_cluster():
    points = np.array([[0.0], [1], [100], [110], [130]])
    found = divisive.fit(points, np.ones(5), 4, ClusterSettings(restarts=5))
    assert groups(found.labels) == groups([0, 0, 1, 2, 3])
    assert groups(found.tree.cut(2)[found.labels]) == groups([0, 0, 1, 1, 1])
    assert found.history[-1] == pytest.approx(distortion(points, np.ones(5), found.labels))


@COVARIANCES
def test_em_on_identical_float32_rows(covariance):
    found = em.fit(np.ones((20, 3), np.float32), np.ones(20), 4, ClusterSettings(covariance=covariance))
    assert set(found.labels) == {0}
    assert np.isfinite(found.history).all()
