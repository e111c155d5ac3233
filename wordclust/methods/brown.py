"""Brown clustering: words enter a window of k classes by frequency, and the pair that loses least merges."""

import numpy as np
from scipy.sparse import csr_array

from wordclust.classes.tree.merge import agglomerate
from wordclust.methods.partition import Partition
from wordclust.methods.settings import ClusterSettings


def fit(bigrams: csr_array, k: int, settings: ClusterSettings) -> Partition:
    joins, losses = agglomerate(bigrams, window=k, remaining=k)
    # A class goes by one of its words, and a merge keeps the first name.
    names = list(range(bigrams.shape[0] - 1))
    for kept, gone in reversed(joins.tolist()):
        names[gone] = names[kept]
    lost = np.cumsum(losses)
    history = lost[np.linspace(0, len(lost) - 1, min(len(lost), 100)).astype(int)].tolist()
    return Partition(np.unique(names, return_inverse=True)[1], objective="information lost (bits)", history=history)
