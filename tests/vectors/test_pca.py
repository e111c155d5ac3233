import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from wordclust.vectors.pca import fit_pca


def sparse_rows(rows=80, features=30, seed=0):
    random = np.random.default_rng(seed)
    return random.random((rows, features)) * (random.random((rows, features)) < 0.3) / np.arange(1, features + 1)


@pytest.mark.parametrize("scale", [False, True])
def test_agrees_with_scikit_learn(scale):
    rows, new = sparse_rows(), sparse_rows(9, seed=1)
    scaler = StandardScaler(with_std=scale).fit(rows)
    theirs, ours = PCA(5).fit(scaler.transform(rows)), fit_pca(csr_array(rows), 5, scale=scale)
    np.testing.assert_allclose(ours.explained_variance_ratio, theirs.explained_variance_ratio_)
    projected = theirs.transform(scaler.transform(new))
    np.testing.assert_allclose(ours.project(csr_array(new)), projected, atol=1e-9)
    np.testing.assert_allclose(
        ours.reconstruct(projected), scaler.inverse_transform(theirs.inverse_transform(projected))
    )
    lost = ((scaler.transform(new) - theirs.inverse_transform(projected)) ** 2).sum(axis=1).mean()
    assert ours.reconstruction_error(csr_array(new)) == pytest.approx(lost)


def test_iteration_finds_what_the_full_decomposition_does():
    rows = sparse_rows(900, 700)
    expected = PCA(10, svd_solver="full").fit(rows).explained_variance_ratio_
    np.testing.assert_allclose(fit_pca(csr_array(rows), 10).explained_variance_ratio, expected, rtol=1e-3)


def test_weights_equal_repeated_rows():
    rows, weights = sparse_rows(), np.arange(80) % 4 + 1
    weighted, repeated = fit_pca(rows, 4, weights=weights), fit_pca(np.repeat(rows, weights, axis=0), 4)
    np.testing.assert_allclose(weighted.components, repeated.components, atol=1e-9)


@pytest.mark.parametrize("share", [0.5, 0.9, 0.99])
@pytest.mark.parametrize("features", [30, 700])
def test_the_fewest_dimensions_that_retain_a_share(share, features):
    rows = sparse_rows(800, features)
    assert len(fit_pca(rows, variance=share).components) == PCA(share, svd_solver="full").fit(rows).n_components_


def test_dimensions_stop_at_the_rank():
    rows = np.tile(sparse_rows(4), (5, 1))
    pca = fit_pca(rows, 25)
    assert len(pca.components) == 3
    assert pca.reconstruction_error(csr_array(rows)) == pytest.approx(0, abs=1e-12)
