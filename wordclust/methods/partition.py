"""What an algorithm hands back. `methods.driver` adds the words and makes it a `Clustering`."""

from dataclasses import dataclass, field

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
