"""A corpus with only some stretches of its text, or with those in another order.

Edges are positions, in rising order. A position counts the corpus's tokens from 0, sentence ends included, so it does
not depend on the files or records that held them.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from wordclust.runtime.parallel import blocks
from wordclust.text.batch import BOUNDARY
from wordclust.text.corpus import Corpus, Spool

_LINES_AT_A_TIME = 50_000


def span_edges(corpus: Corpus) -> np.ndarray:
    """Span i lies from edge i to edge i + 1."""
    return np.append(0, np.cumsum(corpus.spans[:, 1] - corpus.spans[:, 0]))


def sentence_edges(corpus: Corpus) -> np.ndarray:
    """Sentence i lies from edge i to edge i + 1."""
    edges, offset = [np.zeros(1, np.int64)], 0
    for ids in corpus.raw_chunks():
        edges.append(np.flatnonzero(ids == BOUNDARY) + offset + 1)
        offset += len(ids)
    return np.concatenate(edges)


def select(corpus: Corpus, edges: np.ndarray, chosen: np.ndarray) -> Corpus:
    """Only the `chosen` among the pieces that lie between `edges`. A stretch of them must stop at a sentence end."""
    turns = edges[np.diff(chosen, prepend=False, append=False)]  # the start and the stop of each stretch
    span_starts = span_edges(corpus)
    # Cut at the ends of both spans and stretches, so that each piece lies in one span and is kept or dropped whole.
    cuts = np.union1d(span_starts, turns)
    inside = np.searchsorted(turns, cuts[:-1], "right") % 2 == 1
    starts, stops = cuts[:-1][inside], cuts[1:][inside]
    # Turn positions in the corpus into places in the spool.
    spans = np.searchsorted(span_starts, starts, "right") - 1
    shifts = corpus.spans[spans, 0] - span_starts[spans]
    return replace(corpus, spans=np.column_stack([starts + shifts, stops + shifts, corpus.spans[spans, 2]]))


def reordered(corpus: Corpus, edges: np.ndarray, order: np.ndarray) -> Corpus:
    """The lines between `edges` in another `order`, as one document."""
    ids = np.concatenate(list(corpus.raw_chunks()))

    def gather(lines: np.ndarray) -> np.ndarray:
        lengths = edges[lines + 1] - edges[lines]
        shifts = np.repeat(edges[lines + 1] - np.cumsum(lengths), lengths)  # from a token's new position to its old
        return np.asarray(ids[np.arange(len(shifts)) + shifts])

    return _one_document(corpus, (gather(order[block]) for block in blocks(len(order), _LINES_AT_A_TIME)))


def joined(*parts: Corpus) -> Corpus:
    """Parts of one corpus, one after another, as one document."""
    return _one_document(parts[0], (ids for part in parts for ids in part.raw_chunks()))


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
    return replace(corpus, spool=Spool(corpus.spool.words, chunks()), spans=spans)


def _one_document(corpus: Corpus, chunks: Iterable[np.ndarray]) -> Corpus:
    """`corpus` with other tokens in place of its own."""
    spool = Spool(corpus.spool.words, chunks)
    return replace(corpus, spool=spool, spans=np.array([[0, spool.size, 0]], np.int64))
