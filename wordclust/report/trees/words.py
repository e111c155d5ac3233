"""A tree over a few chosen words, in which each word is a class of its own."""

from collections.abc import Iterable

import numpy as np

from wordclust.classes.clustering import Clustering
from wordclust.counts.pairs import Counts
from wordclust.methods.driver import MOST_CLASSES, as_points
from wordclust.methods.settings import ClusterSettings
from wordclust.runtime.errors import Flag, InputError, suggest
from wordclust.runtime.parallel import serial_blas
from wordclust.text.settings import TextSettings


def word_list(words: str | Iterable[str]) -> list[str]:
    """The words of a list, or of a string that parts them by commas. The comma itself is a word where it stands alone.

    So "a,b", "a, b" and "a b" are two words, and "a,,,b" and "a , b" are three.
    """
    if not isinstance(words, str):
        return [str(word) for word in words]
    found: list[str] = []
    for piece in words.replace(",,,", " , ").split():
        found += [piece] if piece == "," else filter(None, piece.split(","))
    return found


def rows_of(words: Iterable[str], known: list[str], settings: TextSettings) -> list[int]:
    """Where each distinct word is in `known`. Refuses words that are not there."""
    rows = {word: row for row, word in enumerate(known)}
    wanted = dict.fromkeys(word if word in rows else settings.normalize(word) for word in words)
    if missing := [word for word in wanted if word not in rows]:
        others = f" (nor {', '.join(map(repr, missing[1:6]))})" if missing[1:] else ""
        raise InputError(f"the text has no word {missing[0]!r}{others}: {suggest(missing[0], known, 'leave it out')}")
    return [rows[word] for word in wanted]


def link_words(counts: Counts, words: list[str], settings: ClusterSettings) -> Clustering:
    """The textbook tree of these words. Their vectors come from the whole text, and each word counts once."""
    from wordclust.methods import divisive, linkage
    from wordclust.vectors.space import build_vectors

    known = counts.vocabulary.words[1:]
    rows = rows_of(words, known, counts.settings)
    if not 2 <= len(rows) <= MOST_CLASSES:
        raise InputError(
            f"a tree takes 2 to {MOST_CLASSES:,} different words, not {len(rows):,}: give ", Flag("words", "a,b,c")
        )
    fit = divisive.fit if settings.method == "divisive" else linkage.fit
    with serial_blas():
        points = as_points(build_vectors(counts, settings), settings)[rows]
        found = fit(points, np.ones(len(rows)), len(rows), settings)
    chosen, frequencies = [known[row] for row in rows], counts.vocabulary.counts[1:][rows]
    return Clustering(
        chosen, found.labels, settings.method, frequencies, given_tree=found.tree, settings=counts.settings
    )
