"""A back-off table from the n-grams that an ARPA file lists, in whatever order they come."""

import numpy as np

from wordclust.lm.backoff.table import Entries, row_starts
from wordclust.lm.schema import BackoffTable, Level
from wordclust.runtime.parallel import parallel_map
from wordclust.runtime.sorting import number_pairs, order_pairs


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
        shorter, symbols, numbers = number_pairs(parents, symbols)
        nodes |= zip(going, np.split(numbers, np.cumsum([len(nodes[name]) for name in going])[:-1]), strict=True)
        if levels:
            levels[-1].children = row_starts(shorter, len(levels[-1].symbols))
        backoffs = np.zeros(len(symbols), np.float32)
        backoffs[nodes.pop(("weight", length))] = sections[length - 1].backoffs[weighted[length]]
        contexts, empty = nodes.pop(("entry", length)).copy(), np.zeros(0, np.uint32)
        levels.append(Level(symbols, empty, backoffs, row_starts(contexts, len(symbols)), empty, empty))
        unsorted.append((levels[-1], contexts, sections[length]))
    list(parallel_map(lambda job: _fill_entries(*job), unsorted))
    return BackoffTable(unigrams, levels, interpolated=False)


def _fill_entries(level: Level, contexts: np.ndarray, section: Entries) -> None:
    order = order_pairs(contexts, section.words[:, -1])
    level.targets, level.values = section.words[order, -1], section.probabilities[order].astype(np.float32)
