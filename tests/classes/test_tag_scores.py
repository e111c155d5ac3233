"""Scores against tags, beside scikit-learn's and scipy's."""

from collections import Counter

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.stats import entropy
from sklearn.metrics import mutual_info_score, pair_confusion_matrix, v_measure_score
from sklearn.metrics.cluster import contingency_matrix

import wordclust


def theirs(tags, classes):
    table, pairs = contingency_matrix(classes, tags), pair_confusion_matrix(tags, classes)
    entropies = entropy(table.sum(axis=0)) + entropy(table.sum(axis=1))
    return {
        "many_to_one": table.max(axis=1).sum() / len(tags),
        "one_to_one": table[linear_sum_assignment(-table)].sum() / len(tags),
        "v_measure": v_measure_score(tags, classes),
        "variation_of_information": (entropies - 2 * mutual_info_score(tags, classes)) / np.log(2),
        "pairwise_precision": pairs[1, 1] / (pairs[1, 1] + pairs[0, 1]),
        "pairwise_recall": pairs[1, 1] / (pairs[1, 1] + pairs[1, 0]),
    }


@pytest.mark.parametrize("seed", range(3))
def test_by_tokens_and_by_word_types(seed):
    random = np.random.default_rng(seed)
    classes = {f"w{word}": int(random.integers(7)) for word in range(40)}
    tokens = [(f"w{word}", "NVAP"[(word + (random.random() < 0.3)) % 4]) for word in random.zipf(1.3, 600) % 40]
    by_type = {}
    for (word, tag), _ in sorted(Counter(tokens).items(), key=lambda item: (-item[1], item[0][1])):
        by_type.setdefault(word, tag)

    ours = wordclust.score_classes(classes, tagged=[tokens])
    for prefix, items in (("", tokens), ("type_", by_type.items())):
        expected = theirs([tag for _, tag in items], [classes[word] for word, _ in items])
        assert {name: ours[prefix + name] for name in expected} == pytest.approx(expected)


def test_tags_that_look_the_same_are_one_tag():
    tagged = [[("we", "PR\xd3"), ("they", "PRO\u0301"), ("met", "V")]]
    assert wordclust.score_classes({"we": 0, "they": 0, "met": 1}, tagged=tagged)["many_to_one"] == 1
