"""Classes held against other classes, and against tags."""

from collections.abc import Mapping

import numpy as np

from wordclust.classes.clustering import Clustering
from wordclust.classes.metrics import adjusted_rand, contingency, many_to_one, v_measure
from wordclust.runtime.errors import InputError


def agreement(classes: Clustering, other: Clustering) -> dict[str, float]:
    """Over the word types that both list, each counting once."""
    places = other.positions(classes.words)
    shared = places >= 0
    if not shared.any():
        raise InputError(f"{classes.method} and {other.method} have no word in common: check their formats and case")
    table = contingency(classes.labels[shared], other.labels[places[shared]], np.ones(shared.sum()))
    return {
        "shared_words": int(shared.sum()),
        "adjusted_rand": adjusted_rand(table),
        "normalized_mutual_information": v_measure(table),
    }


def tag_accuracy(classes: Clustering, tagged: Mapping[tuple[str, str], int]) -> dict[str, float]:
    """Over tokens, given the count of each word with each tag. Words without a class are taken as one more."""
    words, counts = [word for word, _ in tagged], np.fromiter(tagged.values(), np.int64)
    covered = classes.cover(words, counts) >= 0
    tags = np.unique([str(tag) for _, tag in tagged], return_inverse=True)[1]
    table = contingency(classes.classify(words), tags, counts)
    return {
        "tagged_tokens": int(counts.sum()),
        "tagged_coverage": float(counts[covered].sum() / counts.sum()),
        "many_to_one": many_to_one(table),
        "v_measure": v_measure(table),
    }
