"""A user's own method: a function, or an estimator in scikit-learn's style."""

import copy
import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np

from wordclust.classes.tree import Tree, is_tree
from wordclust.counts.pairs import Counts
from wordclust.methods.partition import Partition
from wordclust.runtime.errors import InputError
from wordclust.vectors.geometry import Points

CustomMethod = Any
"""A function `f(vectors, k)`, or an object or class with `fit_predict`."""


def is_custom_method(value: object) -> bool:
    return callable(value) or hasattr(value, "fit_predict")


def method_name(method: CustomMethod) -> str:
    """The name of a function, of the one inside a `functools.partial`, or of an estimator's class."""
    named = getattr(method, "func", method)
    return str(getattr(named, "__name__", type(named).__name__)).strip("<>")


def run_custom(
    method: CustomMethod,
    points: Points,
    k: int,
    words: list[str],
    weights: np.ndarray,
    seed: int,
    counts: Counts | None,
) -> Partition:
    """The classes that `method` gives to `points`, which are the vectors of `words`."""
    points = points.copy()  # The method may change what it is given, which later steps and other runs need.
    if hasattr(method, "fit_predict"):
        estimator = _prepared(method, k, seed)
        takes_weights = "sample_weight" in _parameters(estimator.fit_predict)
        found = estimator.fit_predict(points, **({"sample_weight": weights} if takes_weights else {}))
    else:
        offered = {"words": words, "weights": weights, "seed": seed, "counts": counts}
        wanted = {name: copy.deepcopy(offered[name]) for name in _parameters(method)[2:] if name in offered}
        try:
            inspect.signature(method).bind(points, k, **wanted)
        except TypeError:
            usage = "f(vectors, k), with any of words, weights, seed and counts as further parameters"
            raise InputError(f"{method_name(method)} cannot be called as a method: write {usage}") from None
        found = method(points, k, **wanted)

    if isinstance(found, Mapping):
        found = [found[word] for word in words if word in found]
    labels = np.asarray(found)
    if labels.shape == (len(words) - 1, 4):
        tree = _as_tree(labels, method_name(method))
        return Partition(tree.cut(k), tree.above(k))
    if labels.shape != (len(words),) or labels.dtype == object:
        cause = f"{method_name(method)} returned {type(found).__name__} of shape {labels.shape}"
        remedy = f"return a class, a number or a string, for each of the {len(words):,} words; or a linkage matrix"
        raise InputError(f"{cause}: {remedy}")
    return Partition(np.unique(labels, return_inverse=True)[1])


def _as_tree(linkage: np.ndarray, name: str) -> Tree:
    """A merge that is lower than the one before it, as centroid linkage can make, is drawn at that one's height."""
    if linkage.dtype.kind in "fiu" and np.isfinite(linkage).all():
        merges, heights = linkage[:, :2], linkage[:, 2].astype(np.float64)
        if is_tree(merges) and (heights >= 0).all():
            return Tree(merges.astype(np.int64), np.maximum.accumulate(heights), f"height in the linkage of {name}")
    raise InputError(f"{name} returned a linkage matrix that is no tree: return one as scipy's linkage does")


def _prepared(method: CustomMethod, k: int, seed: int) -> Any:
    """A fresh estimator that is set to find k classes. In a pipeline, that concerns the last step."""
    estimator = method() if isinstance(method, type) else copy.deepcopy(method)
    last = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
    if hasattr(last, "n_clusters"):
        last.n_clusters = k
    elif hasattr(last, "n_components"):
        last.n_components = k
    if hasattr(last, "random_state") and (seed or last.random_state is None):
        last.random_state = seed % 2**32
    return estimator


def _parameters(function: Any) -> list[str]:
    return list(inspect.signature(function).parameters)
