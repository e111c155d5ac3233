"""What an algorithm hands back. `methods.driver` adds the words and makes it a `Clustering`."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.sparse import csr_array

from wordclust.classes.tree import Tree


@dataclass(frozen=True, eq=False)
class Partition:
    labels: np.ndarray  # a class for each row
    tree: Tree | None = None  # leaf c is class c
    objective: str = ""
    history: list[float] = field(default_factory=list)
    memberships: csr_array | None = None  # (rows, classes)
    pinned: np.ndarray | None = None  # a mask of the rows that no step may move

    def relabelled(self, labels: np.ndarray, same_classes: bool) -> "Partition":
        """Take other labels. The tree stays if they stand for the `same_classes`, and none is left empty."""
        if np.array_equal(labels, self.labels):
            return self
        keep = same_classes and np.array_equal(np.unique(labels), np.unique(self.labels))
        return replace(self, labels=labels, tree=self.tree if keep else None, memberships=None)

    def in_order(self) -> "Partition":
        """The same classes, numbered from 0 in the order of their first rows."""
        _, firsts, labels = np.unique(self.labels, return_index=True, return_inverse=True)
        order = np.argsort(firsts)
        numbers = np.argsort(order)
        return replace(
            self,
            labels=numbers[labels].astype(np.int32),
            tree=self.tree and self.tree.renumbered(numbers),
            memberships=None if self.memberships is None else self.memberships[:, order],
        )
