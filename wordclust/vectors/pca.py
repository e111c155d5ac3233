"""Principal component analysis of a sparse matrix that is never made dense.

The covariance is C = XᵀWX - μμᵀ, with W the rows' weights. Its product with a thin matrix needs only sparse products,
so subspace iteration finds a few leading components; where most are wanted, C itself is formed and decomposed.
"""

import math
from dataclasses import dataclass

import numpy as np
import scipy.linalg
from scipy.sparse import csr_array, diags_array

from wordclust.runtime.errors import Flag, InputError
from wordclust.runtime.memory import require_memory
from wordclust.runtime.parallel import blocks, parallel_map, serial_blas
from wordclust.runtime.terminal import progress
from wordclust.vectors.geometry import Points, scale_rows, squared_norms, unit_length

_MOST_STEPS = 100
_TOLERANCE = 1e-3  # iteration ends when the retained variance grows by less than this share of itself
_MARGIN = 1.12  # on an estimate of the components needed, since too few means starting again
_MOST_EXACT_FEATURES = 12_000  # the full decomposition is cubic, and takes minutes beyond this


@dataclass(frozen=True, eq=False)
class PCA:
    """The principal components of some rows, as `WordVectors.pca` holds them.

    Example:
        >>> wordclust.word_vectors("weekdays", dims=5).pca.explained_variance_ratio.shape
        (5,)
    """

    mean: np.ndarray  # (features,)
    scale: np.ndarray  # (features,) what each centred feature is divided by
    components: np.ndarray  # (dims, features), orthonormal rows
    explained_variance: np.ndarray  # (dims,), falling; without Bessel's correction
    total_variance: float

    @property
    def explained_variance_ratio(self) -> np.ndarray:
        return np.asarray(self.explained_variance / (self.total_variance or 1))

    def project(self, rows: Points, dtype: type = np.float64) -> np.ndarray:
        """(rows, dims) coordinates of any rows, by the training mean, scale and components."""
        mapping = np.ascontiguousarray((self.components / self.scale).T)
        offset = self.mean @ mapping
        parts = parallel_map(lambda part: (rows[part] @ mapping - offset).astype(dtype), blocks(rows.shape[0], 4096))
        return np.concatenate(list(parts))

    def reconstruct(self, coordinates: np.ndarray) -> np.ndarray:
        """The dense rows that `coordinates` stand for."""
        return np.asarray(coordinates @ self.components * self.scale + self.mean)

    def reconstruction_error(self, rows: Points, weights: np.ndarray | None = None) -> float:
        """The mean squared distance from `rows` to their reconstructions, in scaled features."""
        scaled, mean = rows @ diags_array(1 / self.scale), self.mean / self.scale
        lost = squared_norms(scaled) - 2 * (scaled @ mean) + mean @ mean - squared_norms(self.project(rows))
        return max(float(np.average(lost, weights=weights)), 0.0)


def fit_pca(
    rows: Points,
    dims: int | None = None,
    variance: float | None = None,
    weights: np.ndarray | None = None,
    scale: bool = False,
) -> PCA:
    """The first `dims` components, or the fewest that retain the share `variance`; never more than the rank."""
    matrix = csr_array(rows, dtype=np.float64)
    shares = np.full(matrix.shape[0], 1 / matrix.shape[0]) if weights is None else weights / weights.sum()
    with serial_blas():
        mean, squares = shares @ matrix, shares @ (matrix * matrix)
        variances = np.where(squares - mean**2 > 1e-13 * squares, squares - mean**2, 0)
        divisors = np.sqrt(np.where(variances > 0, variances, 1)) if scale else np.ones(len(mean))
        total = float((variances / divisors**2).sum())
        weighted = scale_rows(matrix @ diags_array(1 / divisors), np.sqrt(shares))

        wanted = min(dims or 64, *matrix.shape)
        while True:
            values, vectors = _leading_eigenpairs(weighted, np.sqrt(shares), mean / divisors, wanted)
            rank = max(1, int((values > 1e-12 * (squares / divisors**2).sum()).sum()))
            gap = 0.0 if variance is None else variance * total * (1 - 1e-9) - values.sum()
            if gap <= 0 or rank < len(values) or len(values) >= min(matrix.shape):
                break
            # The nth eigenvalue is about 1 / n of the first, as with word counts. That tells how many fill the gap.
            growth = math.exp(min(_MARGIN * gap / (values[-1] * len(values)), 5))
            wanted = min(math.ceil(_MARGIN * growth * len(values)), *matrix.shape)
    if variance is not None:
        dims = int(np.searchsorted(np.cumsum(values), variance * total * (1 - 1e-9))) + 1
    components = vectors[:, : min(dims or rank, rank)].T
    signs = np.sign(components[np.arange(len(components)), np.abs(components).argmax(axis=1)])
    return PCA(mean, divisors, components * signs[:, None], np.maximum(values[: len(components)], 0), total)


def _leading_eigenpairs(
    matrix: csr_array, roots: np.ndarray, mean: np.ndarray, dims: int
) -> tuple[np.ndarray, np.ndarray]:
    """At least `dims` eigenvalues of matrixᵀ·matrix - mean·meanᵀ, falling, and their eigenvectors as columns.

    The rows of `matrix` have been scaled by the `roots` of their weights.
    """
    features, width = len(mean), dims + 10 + dims // 5
    remedy = ("lower ", Flag("dims"), ", ", Flag("variance"), ", ", Flag("window"), " or ", Flag("context_words"))
    if min(matrix.shape) <= 600 or width > min(matrix.shape) // 2:
        if min(matrix.shape) > _MOST_EXACT_FEATURES:
            raise InputError(f"PCA to {dims:,} or more of {features:,} dimensions would take too long: ", *remedy)
        require_memory(40 * features * min(matrix.shape), f"PCA of {features:,} contexts", *remedy)
        if features <= matrix.shape[0]:
            values, vectors = np.linalg.eigh((matrix.T @ matrix).toarray() - np.outer(mean, mean))
            return values[::-1], vectors[:, ::-1]
        # With few rows, their own products are a smaller matrix with the same eigenvalues.
        centred = matrix.toarray() - np.outer(roots, mean)
        values, vectors = np.linalg.eigh(centred @ centred.T)
        return values[::-1], unit_length(vectors[:, ::-1].T @ centred).T

    require_memory(8 * width * (6 * features + matrix.shape[0]), f"PCA to {dims:,} dimensions", *remedy)
    # The subspace is found in float32, at twice the speed. The last step, which gives the figures, is in float64.
    single = matrix.astype(np.float32)
    basis = np.random.default_rng(0).standard_normal((features, width), np.float32)
    image, retained = _times_covariance(single, mean, basis), -np.inf
    for _ in progress(range(_MOST_STEPS), "PCA"):
        basis = _orthonormal(image)
        image = _times_covariance(single, mean, basis)
        # The variance along each column stands for an eigenvalue, since the columns tend to the eigenvectors.
        values = np.sort(np.einsum("ij,ij->j", basis, image))
        before, retained = retained, values[-dims:].sum()
        image -= values[0] / 2 * basis  # this shift centres the unwanted eigenvalues on 0, so that they fade sooner
        if retained - before <= _TOLERANCE * abs(retained):
            break
    basis = _orthonormal(image.astype(np.float64))
    values, rotation = np.linalg.eigh(basis.T @ _times_covariance(matrix, mean, basis))
    kept = dims + dims // 8  # the last few have not settled
    return values[::-1][:kept], basis @ rotation[:, ::-1][:, :kept]


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    """A basis of their span: by Cholesky's factor, which is quick, unless the columns are all but dependent."""
    products = columns.T @ columns
    factor, failed = scipy.linalg.get_lapack_funcs("potrf", [products])(products)
    if failed or (factor.diagonal() ** 2 < 1e-3 * products.diagonal()).any():
        return np.asarray(scipy.linalg.qr(columns, mode="economic", check_finite=False)[0])
    return np.asarray(scipy.linalg.solve_triangular(factor, columns.T, trans="T", check_finite=False).T)


def _times_covariance(matrix: csr_array, mean: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Threads take columns, whose results do not depend on one another."""
    columns = (basis[:, part].copy() for part in blocks(basis.shape[1], 32))
    image = np.hstack(list(parallel_map(lambda part: matrix.T @ (matrix @ part), columns)))
    mean = mean.astype(basis.dtype)
    image -= np.outer(mean, mean @ basis)
    return image
