"""A corpus's tagged text, against which each row's classes are scored."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from wordclust.classes.clustering import Clustering
from wordclust.classes.metrics import contingency, many_to_one, v_measure
from wordclust.experiment.results.rows import TagMeasures
from wordclust.runtime.errors import InputError, notices
from wordclust.text.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class Tags:
    """How often each word of a vocabulary has each tag."""

    words: np.ndarray
    tags: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, tagged: Counter[tuple[str, str]], vocabulary: Vocabulary, name: str) -> "Tags":
        words, counts = vocabulary.encode([word for word, _ in tagged]), np.fromiter(tagged.values(), np.int64)
        unknown = counts[words == vocabulary.unknown].sum() / counts.sum()
        if unknown == 1:
            raise InputError(f"the tagged text has no word in common with {name}: check its language and --lowercase")
        if unknown:
            notice = "%.1f%% of the tagged tokens are not in the training text of %s, and share one class"
            notices.info(notice, 100 * unknown, name)
        return cls(words, np.unique([str(tag) for _, tag in tagged], return_inverse=True)[1], counts)

    def measures(self, classes: Clustering) -> TagMeasures:
        """`classes` are over the vocabulary."""
        # The boundary, before the words, and the unknown word, after them, are in a class of their own.
        by_word = np.concatenate([[classes.k], classes.labels, [classes.k]])
        table = contingency(by_word[self.words], self.tags, self.counts)
        return TagMeasures(many_to_one=many_to_one(table), v_measure=v_measure(table))
