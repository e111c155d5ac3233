"""Weighted k-means: minimize Σ weight · |x - centre of x's class|², by Lloyd's alternation."""

import math
from functools import partial

import numpy as np

from wordclust.methods.partition import Partition
from wordclust.methods.settings import ClusterSettings
from wordclust.runtime.errors import Flag
from wordclust.runtime.memory import require_memory
from wordclust.runtime.terminal import progress
from wordclust.vectors.geometry import Points, class_means, dense, nearest, squared_norms

_MOST_STEPS = 1000
_TOLERANCE = 1e-4  # a step that lowers the distortion by less than this share of it is the last
_SEEDING_POINTS = 15  # k-means++ looks at so many points for each centre.
# The search runs on a sample of so many points, or of so many for each centre if that is more.
_SAMPLE, _SAMPLE_EACH = 8000, 30


def fit(points: Points, weights: np.ndarray, k: int, settings: ClusterSettings) -> Partition:
    require_memory(
        16 * k * points.shape[1], f"k-means with {k:,} centres", "choose a smaller ", Flag("k"), " or ", Flag("dims")
    )
    random = np.random.default_rng(settings.seed)
    plus_plus = partial(plus_plus_centres, sampled=not settings.textbook)
    seeding = random_centres if settings.seeding == "random" else plus_plus
    tolerance = 0.0 if settings.textbook else _TOLERANCE
    rows, masses = thin_out(weights, k, settings, random)
    sample = points[rows]
    runs = (lloyd(sample, masses, seeding(sample, masses, k, random), tolerance) for _ in range(settings.restarts))
    best = min(runs, key=lambda run: run.history[-1])
    if len(masses) == len(weights):
        return best
    return lloyd(points, weights, class_means(sample, masses, best.labels, k), tolerance=math.inf)


def thin_out(
    weights: np.ndarray, k: int, settings: ClusterSettings, random: np.random.Generator
) -> tuple[slice | np.ndarray, np.ndarray]:
    """The rows to search on, and their weights: all of them, or a sample if that is under half as many."""
    size = max(_SAMPLE, _SAMPLE_EACH * k)
    if settings.textbook or len(weights) <= 2 * size:
        return slice(None), weights
    return _priority_sample(weights, size, random)


def _priority_sample(
    weights: np.ndarray, size: int, random: np.random.Generator
) -> tuple[slice | np.ndarray, np.ndarray]:
    """At most `size` rows, with new weights. The heavy ones are all kept, and each light one stands for others."""
    if len(weights) <= size:
        return slice(None), weights
    priorities = weights / (1 - random.random(len(weights)))
    threshold = np.partition(priorities, -size - 1)[-size - 1]
    rows = np.flatnonzero(priorities > threshold)
    return rows, np.maximum(weights[rows], threshold)


def lloyd(points: Points, weights: np.ndarray, centres: np.ndarray, tolerance: float = _TOLERANCE) -> Partition:
    """Alternate from `centres`. Fewer than k classes come back only if there are fewer than k distinct points."""
    k, norms = len(centres), squared_norms(points)
    labels, closeness = nearest(points, centres)
    history: list[float] = []
    changed = np.ones(k, bool)
    for _ in progress(iter(range(_MOST_STEPS)), "k-means", unit=" steps"):
        distances = np.maximum(norms - 2 * closeness, 0)
        previous = history[-1] if history else math.inf
        history.append(float(weights @ distances / weights.sum()))
        repaired = _repair(labels, weights * np.where(distances > 1e-5 * norms, distances, 0), changed)
        settled = previous - history[-1] <= tolerance * history[-1]
        if not changed.any() or (settled and not repaired):
            break

        # Only classes whose members changed have new centres. Points of other classes need compare with those alone.
        moved = np.flatnonzero(changed & (np.bincount(labels, minlength=k) > 0))
        inside, outside = np.flatnonzero(changed[labels]), np.flatnonzero(~changed[labels])
        members, before = points[inside], labels.copy()
        centres = centres.copy()
        centres[moved] = class_means(members, weights[inside], labels[inside], k)[moved]
        labels[inside], closeness[inside] = nearest(members, centres)
        if len(outside):
            rivals, rival_closeness = nearest(points[outside], centres[moved])
            closer = rival_closeness > closeness[outside]
            labels[outside[closer]], closeness[outside[closer]] = moved[rivals[closer]], rival_closeness[closer]
        changed[:] = False
        changed[before[before != labels]] = changed[labels[before != labels]] = True
    return Partition(labels, objective="distortion", history=history)


def _repair(labels: np.ndarray, costs: np.ndarray, changed: np.ndarray) -> bool:
    """Give each empty class the costliest point that another class can spare. Returns whether any was given."""
    sizes = np.bincount(labels, minlength=len(changed))
    empty = np.flatnonzero(sizes == 0).tolist()
    wanted = len(empty)
    for point in np.argsort(-costs, kind="stable") if empty else []:
        if not empty or costs[point] <= 0:
            break
        if sizes[labels[point]] > 1:
            sizes[labels[point]] -= 1
            changed[labels[point]] = changed[empty[-1]] = True
            labels[point] = empty.pop()
    return len(empty) < wanted


def random_centres(points: Points, weights: np.ndarray, k: int, random: np.random.Generator) -> np.ndarray:
    return dense(points[random.choice(len(weights), k, replace=False, p=weights / weights.sum())])


def plus_plus_centres(
    points: Points, weights: np.ndarray, k: int, random: np.random.Generator, sampled: bool = True
) -> np.ndarray:
    """Greedy k-means++: draw a few points by weight · distance² to the centres so far, and keep the best of them."""
    rows, weights = _priority_sample(weights, max(_SEEDING_POINTS * k, 1000) if sampled else len(weights), random)
    points = points[rows]
    norms, weights = squared_norms(points), weights.astype(points.dtype)
    transposed = np.ascontiguousarray(points.T) if isinstance(points, np.ndarray) else points.T.tocsr()
    distances, odds, chosen = np.full_like(norms, np.inf), weights, []
    for _ in range(k):
        edges = np.cumsum(odds, dtype=np.float64)
        trials = np.minimum(edges.searchsorted(random.random(2 + int(math.log(k))) * edges[-1]), len(edges) - 1)
        # (trials, points): each point's squared distance to its nearest centre, were that trial chosen.
        after = dense((-2 * points[trials]) @ transposed)
        after += norms
        after += norms[trials, None]
        np.minimum(after, distances, out=after)
        best = (after @ weights).argmin()
        chosen.append(trials[best])
        distances = np.maximum(after[best], 0)
        odds = weights * distances
    return dense(points[chosen])
