"""What the explorer's script needs to know of some classes, as JSON."""

from typing import Any

import msgspec
import numpy as np
from markupsafe import Markup
from scipy.sparse import csr_array

from wordclust.classes.clustering import Clustering

_NEIGHBOURS = 6


def words_data(classes: Clustering) -> Markup:
    """The part that classes over one vocabulary share."""
    return _embed({"words": classes.words, "counts": None if classes.counts is None else classes.counts.tolist()})


def tree_data(classes: Clustering) -> Markup:
    tree, bigrams = classes.tree, classes.class_bigrams
    return _embed(
        {
            "labels": classes.labels.tolist(),
            "names": classes.names,
            "merges": tree.merges.tolist(),
            "heights": [float(f"{height:.5g}") for height in tree.heights.tolist()],
            "measure": tree.measure,
            "after": None if bigrams is None else _neighbours(bigrams, tree.merges),
            "before": None if bigrams is None else _neighbours(bigrams.T.tocsr(), tree.merges),
        }
    )


def _neighbours(bigrams: csr_array, merges: np.ndarray) -> list[list[tuple[int, float]]]:
    """For each node, the classes that most often follow it, with percentages. The boundary is class -1."""
    size = bigrams.shape[0]
    merged: dict[int, np.ndarray] = {}

    def row(node: int) -> np.ndarray:
        if node in merged:
            return merged.pop(node)
        span = slice(bigrams.indptr[node + 1], bigrams.indptr[node + 2])
        return np.bincount(bigrams.indices[span], bigrams.data[span], size)

    def commonest(counts: np.ndarray) -> list[tuple[int, float]]:
        best = np.argpartition(-counts, min(_NEIGHBOURS, size - 1))[:_NEIGHBOURS]
        best = best[np.argsort(-counts[best], kind="stable")]
        best = best[counts[best] > 0]
        return list(zip((best - 1).tolist(), np.round(100 * counts[best] / counts.sum(), 1).tolist(), strict=True))

    found = [commonest(row(leaf)) for leaf in range(size - 1)]
    for node, (left, right) in enumerate(merges.tolist(), size - 1):
        merged[node] = row(left) + row(right)
        found.append(commonest(merged[node]))
    return found


def _embed(value: Any) -> Markup:
    """With no `<` left in it, no word can end the script element that holds it."""
    return Markup(msgspec.json.encode(value).decode().replace("<", "\\u003c"))
