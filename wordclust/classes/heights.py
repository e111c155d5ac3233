"""Merge heights for a tree that has only a shape, as one from bit strings does."""

import heapq
import math

import numpy as np
from scipy.sparse import csr_array
from scipy.special import xlogy

from wordclust.classes.tree import INFORMATION_LOST, Tree, tree_from_joins
from wordclust.runtime.memory import require_memory


def measured(tree: Tree, class_bigrams: csr_array) -> Tree:
    """The same merges, made cheapest first. A node's height is the information lost by all merges up to its own."""
    require_memory(8 * tree.leaves**2, f"a tree above {tree.leaves:,} classes", "leave out --corpus")
    counts, merges = class_bigrams.toarray(), tree.merges.tolist()
    merge_above = {child: step for step, children in enumerate(merges) for child in children}
    leaf_of: dict[int, int] = {}  # the class whose row and column hold a finished node's counts
    ready: list[tuple[float, int]] = []

    def finish(node: int, leaf: int) -> None:
        leaf_of[node], step = leaf, merge_above.get(node)
        if step is not None and all(child in leaf_of for child in merges[step]):
            heapq.heappush(ready, (_loss(counts, [leaf_of[child] + 1 for child in merges[step]]), step))

    for leaf in range(tree.leaves):
        finish(leaf, leaf)
    joins, losses = [], []
    while ready:
        _, step = heapq.heappop(ready)
        kept, gone = (leaf_of[child] for child in merges[step])
        joins.append((kept, gone))
        losses.append(_loss(counts, [kept + 1, gone + 1]))
        for side in (counts, counts.T):
            side[kept + 1] += side[gone + 1]
            side[gone + 1] = 0
        finish(tree.leaves + step, kept)
    heights = np.cumsum(losses) / counts.sum() / math.log(2)
    return tree_from_joins(np.array(joins).reshape(-1, 2), heights, INFORMATION_LOST)


def _loss(counts: np.ndarray, pair: list[int]) -> float:
    """The fall in log-likelihood when two classes merge. `classes.merging` has the formula."""

    def pooled(cells: np.ndarray) -> float:
        return float(xlogy(cells.sum(axis=0), cells.sum(axis=0)).sum() - xlogy(cells, cells).sum())

    rows, columns = counts[pair], counts[:, pair].T
    meeting = rows[:, pair]
    gain = pooled(rows) + pooled(columns) - pooled(meeting) - pooled(meeting.T) + pooled(meeting.ravel())
    return max(2 * pooled(rows.sum(axis=1)) - gain, 0.0)
