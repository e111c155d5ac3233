"""A back-off table from the n-grams that an ARPA file lists, in whatever order they come."""

import numpy as np

from wordclust.lm.backoff.table import Entries, row_starts
from wordclust.lm.schema import BackoffTable, Level
from wordclust.runtime.jit import inner_kernel
from wordclust.runtime.parallel import parallel_map


def build_table(unigrams: np.ndarray, sections: list[Entries]) -> BackoffTable:
    """From the probability of each target, and the entries of each length from 1 up.

    Of the first section only the back-off weights are read, and there id 0 is `<s>`.
    """
    # Each n-gram needs two paths in the trie: to its context, and if it has a back-off weight, to itself.
    listed = {section.words.shape[1] - 1: section.words[:, :-1] for section in sections[1:]}
    weighted = {section.words.shape[1]: section.backoffs != 0 for section in sections[:-1]}
    paths = {("entry", length): words for length, words in listed.items()}
    paths |= {("weight", length): sections[length - 1].words[kept] for length, kept in weighted.items()}
    nodes = {name: np.zeros(len(words), np.int32) for name, words in paths.items()}  # how far each has come
    levels: list[Level] = []
    unsorted = []
    for length in range(1, len(sections)):
        # A context is its parent's number and one more symbol. Sorting those numbers this level's contexts.
        going = [name for name in paths if name[1] >= length]
        parents = np.concatenate([nodes[name] for name in going])
        symbols = np.concatenate([paths[name][:, -length] for name in going])
        sorted_pairs = _sort_pairs(parents, symbols)
        distinct = sorted_pairs[: _number_pairs(sorted_pairs, parents)]
        nodes |= zip(going, np.split(parents, np.cumsum([len(nodes[name]) for name in going])[:-1]), strict=True)
        if levels:
            levels[-1].children = row_starts(distinct[:, 0], len(levels[-1].symbols))
        backoffs = np.zeros(len(distinct), np.float32)
        backoffs[nodes.pop(("weight", length))] = sections[length - 1].backoffs[weighted[length]]
        contexts, empty = nodes.pop(("entry", length)).copy(), np.zeros(0, np.uint32)
        levels.append(Level(distinct[:, 1].copy(), empty, backoffs, row_starts(contexts, len(distinct)), empty, empty))
        unsorted.append((levels[-1], contexts, sections[length]))
    list(parallel_map(lambda job: _fill_entries(*job), unsorted))
    return BackoffTable(unigrams, levels, interpolated=False)


def _fill_entries(level: Level, contexts: np.ndarray, section: Entries) -> None:
    _, targets, places = _sort_pairs(contexts, section.words[:, -1]).T
    level.targets, level.values = targets.copy(), section.probabilities[places].astype(np.float32)


def _sort_pairs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Rising rows of two small numbers and the place that they had. Two counting sorts are far faster than argsort."""
    rows = np.column_stack([first, second, np.arange(len(first), dtype=np.int32)])
    for column, keys in ((1, second), (0, first)):
        if keys.any():
            unsorted, rows = rows, np.empty_like(rows)
            _sort_by_column(unsorted, column, np.zeros(keys.max() + 2, np.uint32), rows)
    return rows


@inner_kernel
def _sort_by_column(rows: np.ndarray, column: int, starts: np.ndarray, result: np.ndarray) -> None:
    for i in range(len(rows)):
        starts[rows[i, column] + 1] += 1
    for key in range(1, len(starts)):
        starts[key] += starts[key - 1]
    for i in range(len(rows)):
        place = starts[rows[i, column]]
        starts[rows[i, column]] += 1
        result[place, 0], result[place, 1], result[place, 2] = rows[i, 0], rows[i, 1], rows[i, 2]


@inner_kernel
def _number_pairs(rows: np.ndarray, numbers: np.ndarray) -> int:
    """Move the distinct pairs of sorted `rows` to the front, and return how many. Each place gets its pair's number."""
    count = 0
    for i in range(len(rows)):
        count += i == 0 or rows[i, 0] != rows[count - 1, 0] or rows[i, 1] != rows[count - 1, 1]
        rows[count - 1, 0], rows[count - 1, 1] = rows[i, 0], rows[i, 1]
        numbers[rows[i, 2]] = count - 1
    return count
