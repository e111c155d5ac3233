"""Stretches of a corpus, and the corpus with only some of them.

Stretches are an (n, 2) array of starts and stops, in order and apart. A position counts the corpus's tokens from 0,
sentence ends included, so it does not depend on the files or records that held them.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wordclust.runtime.parallel import blocks
from wordclust.text.batch import BOUNDARY
from wordclust.text.corpus import Corpus, Spool

_LONGEST_SENTENCE = 200  # tokens. A longer line is a document, and loses a copy that is only a part of it.
_LINES_AT_A_TIME = 50_000


def merged(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """Ranges in any order as stretches. Those that overlap or touch become one."""
    if not len(starts):
        return np.zeros((0, 2), np.int64)
    order = np.argsort(starts, kind="stable")
    starts, reach = starts[order], np.maximum.accumulate(stops[order])
    # A new stretch begins where a range starts beyond the reach of all those before it.
    apart = starts[1:] > reach[:-1]
    return np.column_stack([starts[np.append(True, apart)], reach[np.append(apart, True)]])


def union(*stretches: np.ndarray) -> np.ndarray:
    return merged(*np.concatenate([np.zeros((0, 2), np.int64), *stretches]).T)


def between(edges: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The stretches of the `chosen` among the pieces that lie between `edges`."""
    return merged(edges[:-1][chosen], edges[1:][chosen])


def size(stretches: np.ndarray) -> int:
    return int((stretches[:, 1] - stretches[:, 0]).sum())


def covered_before(stretches: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """How many tokens of `stretches` lie before each position."""
    # All of each stretch that has begun by then, less what the last of those has left.
    begun = np.searchsorted(stretches[:, 0], positions)
    totals, stops = np.append(0, np.cumsum(stretches[:, 1] - stretches[:, 0])), np.append(0, stretches[:, 1])
    return np.asarray(totals[begun] - np.maximum(stops[begun] - positions, 0))


def contain(stretches: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Whether each position lies in one of `stretches`."""
    return np.asarray(np.searchsorted(stretches.ravel(), positions, "right") % 2 == 1)


def coverage(stretches: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """How many tokens of each piece between `edges` lie in `stretches`."""
    return np.diff(covered_before(stretches, edges))


def span_edges(corpus: Corpus) -> np.ndarray:
    return np.append(0, np.cumsum(corpus.spans[:, 1] - corpus.spans[:, 0]))


def sentence_edges(corpus: Corpus) -> np.ndarray:
    """Sentence i lies from edge i to edge i + 1."""
    edges, offset = [np.zeros(1, np.int64)], 0
    for ids in corpus.raw_chunks():
        edges.append(np.flatnonzero(ids == BOUNDARY) + offset + 1)
        offset += len(ids)
    return np.concatenate(edges)


def select(corpus: Corpus, stretches: np.ndarray) -> Corpus:
    """Only `stretches`, each of which must stop at a sentence end."""
    edges = span_edges(corpus)
    # Cut at the ends of both spans and stretches, so that each piece lies in one span and is kept or dropped whole.
    cuts = np.union1d(edges, stretches)
    inside = coverage(stretches, cuts) > 0
    starts, stops = cuts[:-1][inside], cuts[1:][inside]
    # Turn positions in the corpus into places in the spool.
    spans = np.searchsorted(edges, starts, "right") - 1
    shifts = corpus.spans[spans, 0] - edges[spans]
    return replace(corpus, spans=np.column_stack([starts + shifts, stops + shifts, corpus.spans[spans, 2]]))


def remove(corpus: Corpus, stretches: np.ndarray, edges: np.ndarray) -> Corpus:
    """Without the lines between `edges` whose words all lie in `stretches`. A long line loses just what does."""
    if not len(stretches):
        return corpus
    lengths = np.diff(edges)
    words_covered = covered_before(stretches, edges[1:] - 1) - covered_before(stretches, edges[:-1])
    whole = between(edges, words_covered == lengths - 1)
    # Intersect the stretches with the long lines, by cutting at the ends of both.
    long_lines = between(edges, lengths > _LONGEST_SENTENCE)
    cuts = np.union1d(stretches, long_lines)
    stretches = union(whole, between(cuts, (coverage(stretches, cuts) > 0) & (coverage(long_lines, cuts) > 0)))
    if not len(stretches):
        return corpus
    # A stretch that takes a sentence's last word takes its end too.
    stretches = merged(stretches[:, 0], stretches[:, 1] + _are_edges(stretches[:, 1] + 1, edges))
    # A line that a stretch cuts into is ended there.
    breaks = stretches[~_are_edges(stretches[:, 0], edges), 0]
    corpus = break_lines(corpus, breaks)
    # Each new sentence end shifts what follows it by one. What is kept is the gaps between the stretches.
    moved = stretches + np.searchsorted(breaks, stretches, "right")
    kept = np.concatenate([[0], moved.ravel(), [corpus.tokens]]).reshape(-1, 2)
    return select(corpus, kept)


def reordered(corpus: Corpus, edges: np.ndarray, order: np.ndarray) -> Corpus:
    """The lines between `edges` in another `order`, as one document."""
    ids = np.concatenate(list(corpus.raw_chunks()))

    def gather(lines: np.ndarray) -> np.ndarray:
        lengths = edges[lines + 1] - edges[lines]
        shifts = np.repeat(edges[lines + 1] - np.cumsum(lengths), lengths)  # from a token's new position to its old
        return np.asarray(ids[np.arange(len(shifts)) + shifts])

    spool = Spool.of(corpus.spool.words, (gather(order[block]) for block in blocks(len(order), _LINES_AT_A_TIME)))
    return replace(corpus, spool=spool, spans=spool.spans)


def break_lines(corpus: Corpus, places: np.ndarray) -> Corpus:
    """With a sentence end before each of `places`, which are in order and lie between two words."""
    if not len(places):
        return corpus

    def chunks() -> Iterator[np.ndarray]:
        offset = 0
        for ids in corpus.raw_chunks():
            first, last = np.searchsorted(places, [offset, offset + len(ids)])
            yield np.insert(ids, places[first:last] - offset, BOUNDARY)
            offset += len(ids)

    edges = span_edges(corpus)
    edges += np.searchsorted(places, edges)
    spans = np.column_stack([edges[:-1], edges[1:], corpus.spans[:, 2]])
    return replace(corpus, spool=Spool.of(corpus.spool.words, chunks()), spans=spans)


def _are_edges(positions: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """`np.isin`, which is slow for not knowing that the `edges` are in order."""
    return np.asarray(edges.take(edges.searchsorted(positions), mode="clip") == positions)
