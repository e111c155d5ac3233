"""A sparse row of weighted context counts for each word."""

import numpy as np
from scipy.sparse import csr_array, hstack

from wordclust.counts.pairs import Counts
from wordclust.vectors.settings import VectorSettings


def context_matrix(counts: Counts, settings: VectorSettings) -> csr_array:
    """(words, contexts), weighted. Positional columns run left 1, right 1, left 2 and so on, each boundary first."""
    size = len(counts.vocabulary.words)
    columns = np.minimum(np.arange(size, dtype=np.int32), min(settings.context_words + 1, size))
    pooling = csr_array((np.ones(size), columns, np.arange(size + 1, dtype=np.int32)))
    sides = [side.tocsr()[1:] @ pooling for pairs in counts.pairs[: settings.window] for side in (pairs.T, pairs)]
    matrix = hstack(sides, "csr") if settings.contexts == "positional" else sum(sides[1:], sides[0])
    matrix.sort_indices()
    return weigh(matrix, settings.weighting)


def weigh(counts: csr_array, weighting: str) -> csr_array:
    """`sqrt` is √P(context | word), so Euclidean distance is Hellinger's. `ppmi` is max(0, log P(c | w) / P(c))."""
    if weighting == "raw":
        return counts
    shares = counts.data / np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
    if weighting == "sqrt":
        values = np.sqrt(shares)
    else:
        values = np.maximum(np.log(shares * counts.sum() / counts.sum(axis=0)[counts.indices]), 0)
    weighted = csr_array((values, counts.indices, counts.indptr), counts.shape, copy=True)
    weighted.eliminate_zeros()
    return weighted
