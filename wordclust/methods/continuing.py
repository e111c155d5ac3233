"""Exchange from existing classes. It takes in the text's new words, and keeps the words that the text lacks."""

from dataclasses import replace

import numpy as np
from scipy.sparse import block_diag, csr_array

from wordclust.classes.clustering import Clustering
from wordclust.classes.metrics import contingency
from wordclust.classes.spelling.guesser import fit_guesser
from wordclust.counts.pairs import Counts
from wordclust.methods.driver import as_clustering, check_size, with_spelling
from wordclust.methods.exchange import improve
from wordclust.methods.settings import ClusterSettings
from wordclust.runtime.errors import InputError
from wordclust.text.vocabulary import Vocabulary


def continue_from(start: Clustering, counts: Counts, settings: ClusterSettings) -> Clustering:
    """Classes for the words of both `start` and the text. New words first go where they fit best."""
    if settings.method != "exchange":
        raise InputError(f"--init starts exchange, not {settings.method}: leave out --method")
    words, frequencies = counts.vocabulary.words[1:], counts.vocabulary.counts[1:]
    places = start.cover(words, frequencies)
    listed, absent = places >= 0, np.setdiff1d(np.arange(len(start)), places)

    # Exchange sees only the classes that have a word in the text. The others stay as they are, if k leaves room.
    labels = np.full(len(words), -1)
    active, labels[listed] = np.unique(start.labels[places[listed]], return_inverse=True)
    idle = np.setdiff1d(np.arange(start.k), active)
    k = settings.k or start.k
    kept = idle if k >= start.k else idle[: max(k - len(active), 0)]
    if k - len(kept) > len(words):
        most = len(kept) + len(words)
        raise InputError(f"k is {k:,}, and these classes and this text can make only {most:,}: choose a smaller -k")
    searched = check_size(len(words), ClusterSettings(k=k - len(kept)))
    partition = with_spelling(improve(counts.bigrams, labels, searched, settings), counts, settings, exchanged=True)

    # The words that the text lacks follow their old class to its successor.
    successors = np.full(start.k, -1)
    successors[kept] = searched + np.arange(len(kept))
    if searched == len(active) and settings.effort != "best":
        successors[active] = np.arange(searched)
    else:
        successors[active] = contingency(labels[listed], partition.labels[listed], frequencies[listed]).argmax(axis=1)
    labels = np.concatenate([partition.labels, successors[start.labels[absent]]])
    words = [*words, *(start.words[i] for i in absent.tolist())]
    if len(homeless := np.flatnonzero(labels < 0)):
        labels[homeless] = fit_guesser(words, labels).guess([words[i] for i in homeless.tolist()])

    # A text that has not seen every class cannot say how they relate, so the old tree is kept where it can be.
    tree = None
    if len(idle) and (start.named_by_bits or start.given_tree) and np.array_equal(np.sort(successors), np.arange(k)):
        tree = start.tree.renumbered(successors)
    return as_clustering(replace(partition, labels=labels, tree=tree), _extended(counts, words), "exchange")


def _extended(counts: Counts, words: list[str]) -> Counts:
    """`counts` over `words`, which start with its own. The others have a count of 0."""
    old = counts.vocabulary
    added = len(words) + 1 - len(old.words)
    vocabulary = Vocabulary([old.words[0], *words], np.pad(old.counts, (0, added)), old.pooled)
    bigrams = block_diag([counts.bigrams, csr_array((added, added), dtype=np.int64)], "csr")
    return replace(counts, vocabulary=vocabulary, pairs=[bigrams])
