"""Making classes forget the part of their text that is held out to fit weights on.

Classes put a rare word where its few contexts fit, the held-out ones too. Weights fitted on those would trust the
classes so much that, on a small text, the model would be worse than one without them.
"""

import numpy as np
from scipy.sparse import csr_array, diags_array

from wordclust.classes.clustering import Clustering
from wordclust.methods.exchange import resettle
from wordclust.text.corpus import Corpus

_RARE = 20  # a word of this count or more owes little to the held-out text
_MOST_CLASSES = 4000  # more come from a text so large that it hardly matters, and would be costly


def forget(classes: Clustering, held: np.ndarray, kept: Corpus, bigrams: csr_array) -> Clustering:
    """`classes` with their rare words placed by the `bigrams` of the text `kept`. The rest of it has the ids `held`."""
    words = kept.vocabulary.words[1:]
    from_other_text = 2 * np.count_nonzero(classes.positions(kept.spool.words) >= 0) < len(classes)
    if from_other_text or classes.k > _MOST_CLASSES:
        return classes
    before, memberships = classes.classify(words), classes.classify_softly(words)
    rare = np.flatnonzero(kept.vocabulary.counts[1:] < _RARE)
    labels = resettle(bigrams, before, np.intersect1d(rare, held - 1), rare)
    if memberships is not None:
        moved = labels != before
        hard = csr_array((1.0 * moved, labels, np.arange(len(words) + 1)), memberships.shape)
        memberships = diags_array(1.0 * ~moved) @ memberships + hard
    return Clustering(words, labels, classes.method, memberships=memberships)
