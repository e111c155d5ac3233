"""Measures of how good classes are, alone and held against other classes or tags."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from wordclust.classes.assignment import Assignment
from wordclust.counts.pairs import Counts, regroup
from wordclust.runtime.errors import InputError

_MOVED_WORDS = 30  # At most so many moved words are listed.
_EXAMPLES = 5  # words that stand for a part of a class
_NAMING_WORDS = 3  # words that stand for a whole class


def count_class_bigrams(bigrams: csr_array, labels: np.ndarray) -> csr_array:
    """Word bigram counts by class. The boundary stays at 0, so class c is at c + 1."""
    return regroup(bigrams, np.concatenate([[0], labels + 1]), int(labels.max()) + 2)


def one_hot(labels: np.ndarray, k: int) -> csr_array:
    """(labels, k): a 1 in the column of each row's class."""
    return csr_array((np.ones(len(labels)), labels, np.arange(len(labels) + 1)), (len(labels), k))


def entropy(counts: np.ndarray) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log2(shares)).sum())


def mutual_information(table: csr_array) -> float:
    """The mutual information of the rows and columns of a table of counts, in bits."""
    return max(entropy(table.sum(axis=0)) + entropy(table.sum(axis=1)) - entropy(table.data), 0.0)


def contingency(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> csr_array:
    return csr_array((weights.astype(np.float64), (first, second)))


def many_to_one(table: csr_array) -> float:
    """The share of the table that is right when each row is given its commonest column."""
    return float(table.max(axis=1).sum() / table.sum())


def one_to_one(table: csr_array) -> float:
    """The share of the table that is right when each row is given a column of its own."""
    cells = table.tocoo()
    return float(cells.data[best_matches(table)[cells.row] == cells.col].sum() / table.sum())


def best_matches(table: csr_array | np.ndarray) -> np.ndarray:
    """A different column for each row, so that their cells add up to the most. A row that would get 0 has -1."""
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    # Every row must be matched, so each has a spare column. Adding 1 to all its choices alike changes no match.
    (rows, columns), cells = table.shape, csr_array(table).tocoo()
    found, spares = cells.data > 0, np.arange(rows)
    places = np.append(cells.row[found], spares), np.append(cells.col[found], columns + spares)
    graph = csr_array(
        (np.append(cells.data[found] + 1, np.ones(rows)), tuple(side.astype(np.int32) for side in places))
    )
    matches = min_weight_full_bipartite_matching(graph, maximize=True)[1]
    return np.where(matches < columns, matches, -1)


def v_measure(table: csr_array) -> float:
    """The harmonic mean of homogeneity and completeness, which is the normalized mutual information."""
    spread = entropy(table.sum(axis=0)) + entropy(table.sum(axis=1))
    return min(2 * mutual_information(table) / spread, 1.0) if spread else 1.0


def variation_of_information(table: csr_array) -> float:
    """H(rows | columns) + H(columns | rows), in bits."""
    return max(entropy(table.data) - mutual_information(table), 0.0)


def adjusted_rand(table: csr_array) -> float:
    rows, columns = _pairs(table.sum(axis=1)), _pairs(table.sum(axis=0))
    chance = rows * columns / (_pairs(np.array([table.sum()])) or 1)
    most_above_chance = (rows + columns) / 2 - chance
    return (_pairs(table.data) - chance) / most_above_chance if most_above_chance else 1.0


def pairwise_precision(table: csr_array) -> float:
    """Of the pairs of items that share a row, the share that share a column too. With no such pair, it is 1."""
    together = _pairs(table.sum(axis=1))
    return _pairs(table.data) / together if together else 1.0


def pairwise_recall(table: csr_array) -> float:
    return pairwise_precision(table.T.tocsr())


def _pairs(sizes: np.ndarray) -> float:
    """How many pairs there are within groups of these sizes."""
    return float((sizes * (sizes - 1) / 2).sum())


def token_agreement(first: Assignment, second: Assignment) -> float:
    """The share of tokens that are in matching classes. Both are over the same words, whose counts `first` has."""
    assert first.counts is not None
    return one_to_one(contingency(first.labels, second.labels, first.counts))


def changes(before: Assignment, after: Assignment, text: Counts | None) -> dict[str, Any]:
    """How far two clusterings agree on the words that both list, and what became of the classes `before`.

    Tokens are those of `text`, or else of either clustering. If none has counts, there are no figures by tokens.
    """
    places = before.positions(after.words)
    rows = np.flatnonzero(places >= 0)
    if not len(rows):
        raise InputError(f"{after.method} and {before.method} have no word in common: check their formats and case")
    counts = None if before.counts is None else before.counts[places]
    counts = counts if after.counts is None else after.counts
    if text is not None:
        counts = np.append(text.vocabulary.counts, 0)[[text.vocabulary.ids.get(word, -1) for word in after.words]]
    if counts is not None:  # commonest first. A file without counts is in that order as a rule.
        rows = rows[np.argsort(-counts[rows], kind="stable")]
        counts = counts[rows] if counts[rows].any() else None
    old, new = before.labels[places[rows]], after.labels[rows]

    by_words = contingency(old, new, np.ones(len(rows)))
    scores: dict[str, Any] = {"shared_words": len(rows)}
    if counts is not None:
        by_tokens = contingency(old, new, counts)
        scores["token_agreement"] = one_to_one(by_tokens)
        scores["token_normalized_mutual_information"] = v_measure(by_tokens)
    scores["word_agreement"] = one_to_one(by_words)
    scores["adjusted_rand"] = adjusted_rand(by_words)
    scores["normalized_mutual_information"] = v_measure(by_words)

    # By words, the noise of rare ones would say what a class is. By tokens, a class would go wherever `the` goes.
    table = by_words if counts is None else contingency(old, new, np.log(2 + counts))
    words = [after.words[row] for row in rows.tolist()]
    return scores | _list_changes(table, words, counts, old, new, before.names, after.names)


def _list_changes(
    table: csr_array, words: list[str], counts: np.ndarray | None,
    old: np.ndarray, new: np.ndarray, old_names: list[str], new_names: list[str],
) -> dict[str, Any]:  # fmt: skip
    """The matches, splits, merges and moved words. `table` weighs the words that each old and new class share.

    A class split if it gave most of two or more new classes, and classes merged if most of each went to one. A word
    moved if it took no part in that, and is not in the class that its own is matched with.
    """
    pairs = list(zip(old.tolist(), new.tolist(), strict=True))
    members = defaultdict[tuple[int, int], list[str]](list)
    for pair, word in zip(pairs, words, strict=True):
        members[pair].append(word)
    cells, matched = table.tocoo(), best_matches(table)

    def pairs_where(mask: np.ndarray) -> set[tuple[int, int]]:
        return set(zip(cells.row[mask].tolist(), cells.col[mask].tolist(), strict=True))

    def part(pair: tuple[int, int]) -> dict[str, Any]:
        shared = members[pair]
        return {"from": old_names[pair[0]], "to": new_names[pair[1]], "size": len(shared), "words": shared[:_EXAMPLES]}

    def grouped(parts: set[tuple[int, int]], side: int) -> list[list[tuple[int, int]]]:
        groups = defaultdict[int, list[tuple[int, int]]](list)
        for pair in filter(parts.__contains__, members):  # in the order of their commonest words
            groups[pair[side]].append(pair)
        return [group for group in groups.values() if len(group) > 1]

    def commonest(labels: np.ndarray, names: list[str]) -> dict[str, list[str]]:
        found = defaultdict[str, list[str]](list)
        for label, word in zip(labels.tolist(), words, strict=True):
            if len(found[names[label]]) < _NAMING_WORDS:
                found[names[label]].append(word)
        return dict(found)

    matches = pairs_where(matched[cells.row] == cells.col)
    splits = grouped(pairs_where(2 * cells.data > table.sum(axis=0)[cells.col]), 0)
    merges = grouped(pairs_where(2 * cells.data > table.sum(axis=1)[cells.row]), 1)
    stayed = matches.union(*splits, *merges)
    moved = [row for row, pair in enumerate(pairs) if pair not in stayed]
    return {
        "moved_words": len(moved),
        "commonest": {"from": commonest(old, old_names), "to": commonest(new, new_names)},
        "matches": [part(pair) for pair in members if pair in matches],
        "splits": [list(map(part, group)) for group in splits],
        "merges": [list(map(part, group)) for group in merges],
        "moved": [
            {
                "word": words[row],
                "count": None if counts is None else int(counts[row]),
                "from": old_names[old[row]],
                "to": new_names[new[row]],
            }
            for row in moved[:_MOVED_WORDS]
        ],
    }


def tag_accuracy(classes: Assignment, tagged: Mapping[tuple[str, str], int]) -> dict[str, float]:
    """`TaggedWords.scores`, given the count of each word with each tag. Words without a class are taken as one more."""
    table = TaggedWords.of(tagged)
    tokens = table.counts.sum(axis=1)
    covered = classes.cover(table.words, tokens) >= 0
    return {
        "tagged_tokens": int(tokens.sum()),
        "tagged_types": len(table.words),
        "tagged_coverage": float(tokens[covered].sum() / tokens.sum()),
        **table.scores(classes.classify(table.words)),
    }


class TaggedWords(NamedTuple):
    """How often each word of a tagged text has each tag."""

    words: list[str]
    counts: csr_array  # (words, tags), with the tags in alphabetical order

    @classmethod
    def of(cls, tagged: Mapping[tuple[str, str], int]) -> "TaggedWords":
        numbers: dict[str, int] = {}
        rows = np.array([numbers.setdefault(word, len(numbers)) for word, _ in tagged])
        tags = np.unique([str(tag) for _, tag in tagged], return_inverse=True)[1]
        return cls(list(numbers), contingency(rows, tags, np.fromiter(tagged.values(), np.int64)))

    def scores(self, labels: np.ndarray) -> dict[str, float]:
        """Each score by tokens, and as `type_NAME` by word types, of which each has its commonest tag.

        `labels` has the class of each word, or -1 for one that is to be left out.
        """
        counts, labels = self.counts[labels >= 0], labels[labels >= 0]
        cells = counts.tocoo()
        by_tokens = contingency(labels[cells.row], cells.col, cells.data)
        # Sorted by word and then by falling count, a word's first cell has its commonest tag.
        commonest = cells.col[np.lexsort((cells.col, -cells.data, cells.row))[counts.indptr[:-1]]]
        by_types = contingency(labels, commonest, np.ones(len(labels)))
        scores = (many_to_one, one_to_one, v_measure, variation_of_information, pairwise_precision, pairwise_recall)
        tables = {"": by_tokens, "type_": by_types}
        return {prefix + score.__name__: score(table) for prefix, table in tables.items() for score in scores}
