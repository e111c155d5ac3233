"""PCA, k-means, EM and linkage on ptb's words, in process, beside scikit-learn, faiss and fastcluster."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial

import faiss
import fastcluster
import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture

import wordclust
from benchmarks.measure import Bench, table, timed
from wordclust.classes.linkage import link
from wordclust.methods import em, kmeans
from wordclust.methods.settings import ClusterSettings
from wordclust.runtime.parallel import serial_blas
from wordclust.vectors.geometry import distortion, unit_length
from wordclust.vectors.pca import fit_pca
from wordclust.vectors.space import context_matrix, word_weights

K, DIMS, EM_STEPS = 200, 100, 15
Side = Callable[[], float]


def run(bench: Bench) -> None:
    warnings.simplefilter("ignore")  # scikit-learn warns that a fixed number of steps did not converge

    def rows() -> Iterator[list[str]]:
        for name, objective, ours, theirs in _pairs(bench):
            with serial_blas():
                ours()
                our_seconds, our_value = timed(ours)
            their_seconds, their_value = timed(theirs)
            figures = (f"{our_value:.4g}", f"{their_value:.4g}", f"{our_seconds:.3f}", f"{their_seconds:.3f}")
            yield [name, objective, *figures, f"{their_seconds / our_seconds:.1f}×"]

    table(["step", "objective", "ours", "theirs", "our seconds", "their seconds", "speed"], rows(), left=2)


def _pairs(bench: Bench) -> Iterator[tuple[str, str, Side, Side]]:
    counts, settings = wordclust.count(bench.corpus("ptb")), ClusterSettings()
    matrix, weights = context_matrix(counts, settings), word_weights(counts, settings)
    points, ones = unit_length(wordclust.word_vectors(counts).matrix), np.ones(len(weights))
    yield (
        "PCA, scikit-learn",
        "variance retained",
        lambda: fit_pca(matrix, DIMS).explained_variance_ratio.sum(),
        lambda: PCA(DIMS, random_state=0).fit(matrix).explained_variance_ratio_.sum(),
    )
    yield (
        "k-means, scikit-learn",
        "distortion",
        lambda: kmeans.fit(points, weights, K, settings).history[-1],
        lambda: KMeans(K, random_state=0).fit(points, sample_weight=weights).inertia_ / weights.sum(),
    )

    def their_kmeans() -> float:
        found = faiss.Kmeans(DIMS, K)
        found.train(points, weights=weights.astype(np.float32))
        return distortion(points, weights, found.assign(points)[1])

    yield "k-means, faiss", "distortion", lambda: kmeans.fit(points, weights, K, settings).history[-1], their_kmeans

    def our_em(covariance: str) -> float:
        labels = kmeans.fit(points, ones, K, settings).labels
        return em.iterate(points, ones, labels, covariance, 1e-6, EM_STEPS, -1).history[-1]

    def their_em(covariance: str) -> float:
        return float(
            GaussianMixture(K, covariance_type=covariance, tol=0, max_iter=EM_STEPS, random_state=0)
            .fit(points)
            .lower_bound_
        )

    for covariance, their_name in (("diagonal", "diag"), ("tied", "tied")):
        yield (
            f"EM {covariance}, scikit-learn",
            "log-likelihood",
            partial(our_em, covariance),
            partial(their_em, their_name),
        )
    for method in ("single", "complete", "average", "ward"):
        yield (
            f"{method} link, fastcluster",
            "sum of heights",
            partial(lambda method: link(points, ones, method, "euclidean").heights.sum(), method),
            partial(lambda method: fastcluster.linkage(points, method)[:, 2].sum(), method),
        )
