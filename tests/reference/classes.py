"""Naive mutual information, exchange and Brown clustering, on dense counts whose row 0 is the boundary."""

import math
from itertools import combinations


def information(bigrams, labels):
    """In bits. `labels` has one entry for each word; the boundary is a class of its own."""
    labels = ["boundary", *labels]
    cells, left, right = {}, {}, {}
    for v, row in enumerate(bigrams.tolist()):
        for w, count in enumerate(row):
            if count:
                cells[labels[v], labels[w]] = cells.get((labels[v], labels[w]), 0) + count
                left[labels[v]] = left.get(labels[v], 0) + count
                right[labels[w]] = right.get(labels[w], 0) + count
    total = sum(cells.values())
    return sum(n / total * math.log2(n * total / (left[c] * right[d])) for (c, d), n in cells.items())


def move_gains(bigrams, labels, word):
    """The bits gained by moving one word to each other class."""
    before = information(bigrams, labels)
    return {
        target: information(bigrams, [*labels[:word], target, *labels[word + 1 :]]) - before
        for target in set(labels) - {labels[word]}
    }


def merge_best(bigrams, labels):
    """The labels after the merge that loses least. Words labelled "rest" take no part."""
    names = sorted(set(labels) - {"rest"})
    merged = ([first if label == second else label for label in labels] for first, second in combinations(names, 2))
    return max(merged, key=lambda candidate: information(bigrams, candidate))


def brown(bigrams, k):
    labels = ["rest"] * (len(bigrams) - 1)
    for word in range(len(labels)):
        labels[word] = word
        if word >= k:
            labels = merge_best(bigrams, labels)
    return labels


def groups(labels):
    """A partition, whatever its classes are called."""
    labels = list(labels)
    return {frozenset(i for i, label in enumerate(labels) if label == name) for name in set(labels)}
