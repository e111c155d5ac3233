"""A binary tree above classes. Nothing here recurses, so a chain of any length works."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Integral
from os.path import commonprefix
from typing import Literal

import numpy as np

from wordclust.runtime.errors import InputError

# own: made with the classes. text: rebuilt from their contexts. bits: rebuilt from bit strings. remeasured: an earlier
# tree's branches with new heights.
Origin = Literal["own", "text", "bits", "remeasured"]


@dataclass(frozen=True, eq=False)
class Tree:
    """Merge i joins the two nodes `merges[i]` into node `leaves + i`, as in scipy. Heights never fall."""

    merges: np.ndarray  # (leaves - 1, 2)
    heights: np.ndarray  # (leaves - 1,)
    measure: str  # what a height means, for the axis of a picture
    origin: Origin = "own"
    edited: bool = False  # whether words have changed classes in the explorer since it was made

    @property
    def leaves(self) -> int:
        return len(self.merges) + 1

    def nodes(self) -> tuple[list[list[int]], list[float]]:
        """The children and the height of each node, leaves included."""
        return [[] for _ in range(self.leaves)] + self.merges.tolist(), [0.0] * self.leaves + self.heights.tolist()

    def cut(self, k: int) -> np.ndarray:
        """Each leaf's group when the last k - 1 merges are undone, numbered in the order of the groups' nodes."""
        return np.unique(self._tops(k)[: self.leaves], return_inverse=True)[1].astype(np.int32)

    def tops(self, k: int) -> np.ndarray:
        """The highest node of each group of `cut(k)`."""
        return np.unique(self._tops(k)[: self.leaves])

    def above(self, k: int) -> "Tree":
        """The tree whose leaves are the groups of `cut(k)`."""
        done = self.leaves - k
        # The nodes that remain, in order: the top of each group, then the merges above them.
        nodes = np.concatenate([self.tops(k), self.leaves + np.arange(done, done + k - 1)])
        return replace(self, merges=np.searchsorted(nodes, self.merges[done:]), heights=self.heights[done:])

    def renumbered(self, new_leaves: np.ndarray) -> "Tree":
        nodes = np.concatenate([new_leaves, np.arange(self.leaves, 2 * self.leaves - 1)])
        return replace(self, merges=nodes[self.merges])

    def bits(self) -> list[str]:
        """Each leaf's path from the root: 0 for the first child, 1 for the second."""
        paths = [""] * (2 * self.leaves - 1)
        for node, (left, right) in reversed(list(enumerate(self.merges.tolist(), self.leaves))):
            paths[left], paths[right] = paths[node] + "0", paths[node] + "1"
        return paths[: self.leaves] if self.leaves > 1 else ["0"]

    def linkage(self) -> np.ndarray:
        """The (leaves - 1, 4) matrix that scipy.cluster.hierarchy takes."""
        sizes = [1] * self.leaves
        for left, right in self.merges.tolist():
            sizes.append(sizes[left] + sizes[right])
        return np.column_stack([self.merges, self.heights, sizes[self.leaves :]]).astype(np.float64)

    def _tops(self, k: int) -> np.ndarray:
        """Each node's highest ancestor once the last k - 1 merges are undone."""
        if not (isinstance(k, Integral) and 1 <= k <= self.leaves):
            raise InputError(f"a tree of {self.leaves} classes cannot be cut into {k}: choose 1 to {self.leaves}")
        tops = np.arange(2 * self.leaves - k)
        for step in reversed(range(self.leaves - k)):
            tops[self.merges[step]] = tops[self.leaves + step]
        return tops


def is_tree(merges: np.ndarray) -> bool:
    """Whether the (k - 1, 2) `merges` take in each node but the root once, and only after that node was made."""
    k = len(merges) + 1
    each_once = np.array_equal(np.sort(merges, axis=None), np.arange(2 * k - 2))
    return each_once and bool((k + np.arange(k - 1) > merges.T).all())


def tree_from_joins(joins: np.ndarray, heights: np.ndarray, measure: str) -> Tree:
    """The tree in which, lowest first, each join unites the groups that hold its two leaves."""
    leaves = len(joins) + 1
    order = np.argsort(heights, kind="stable")
    above, merges = list(range(2 * leaves - 1)), []  # an ancestor of each node, or at the top the node itself

    def top(node: int) -> int:
        while above[node] != node:
            above[node] = above[above[node]]  # which keeps the paths short
            node = above[node]
        return node

    for node, (first, second) in enumerate(joins[order].tolist(), leaves):
        left, right = top(first), top(second)
        above[left] = above[right] = node
        merges.append((left, right))
    return Tree(np.array(merges, np.int64).reshape(-1, 2), np.asarray(heights, np.float64)[order], measure)


def tree_from_bits(bits: Sequence[str]) -> Tree:
    """The tree that distinct bit strings describe. A string that is a prefix of others becomes their sibling."""
    # In sorted order, neighbours join at the depth of their common prefix.
    order = sorted(range(len(bits)), key=bits.__getitem__)
    joins = np.array(list(pairwise(order)), np.int64).reshape(-1, 2)[::-1]
    shared = np.array([len(commonprefix([bits[a], bits[b]])) for a, b in joins.tolist()])  # noqa: RUF071
    tree = tree_from_joins(joins, max(map(len, bits)) - shared, "levels above the longest bit string")
    return replace(tree, origin="bits")
