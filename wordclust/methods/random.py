"""Random classes of equal size: the control that shows what classes add by chance."""

import numpy as np
from scipy.sparse import csr_array

from wordclust.methods.partition import Partition
from wordclust.methods.settings import ClusterSettings


def fit(bigrams: csr_array, k: int, settings: ClusterSettings) -> Partition:
    return Partition(np.random.default_rng(settings.seed).permutation(bigrams.shape[0] - 1) % k)
