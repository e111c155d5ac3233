"""Stretches of a corpus, and the corpus with only some of them.

Stretches are an (n, 2) array of starts and stops, in order and apart. A position counts the corpus's tokens from 0,
sentence ends included, so it does not depend on the files or records that held them.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from wordclust.runtime.parallel import blocks
from wordclust.text.batch import BOUNDARY
from wordclust.text.corpus import Corpus, Spool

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


def coverage(stretches: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """How many tokens of each piece between `edges` lie in `stretches`."""
    # Before an edge lies all of each stretch that has begun by then, less what the last of those has left.
    begun = np.searchsorted(stretches[:, 0], edges)
    totals, stops = np.append(0, np.cumsum(stretches[:, 1] - stretches[:, 0])), np.append(0, stretches[:, 1])
    return np.asarray(np.diff(totals[begun] - np.maximum(stops[begun] - edges, 0)))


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
    """Only the `chosen` among the pieces that lie between `edges`. Each run of them must stop at a sentence end."""
    stretches, span_starts = merged(edges[:-1][chosen], edges[1:][chosen]), span_edges(corpus)
    # Cut at the ends of both spans and stretches, so that each piece lies in one span and is kept or dropped whole.
    cuts = np.union1d(span_starts, stretches)
    inside = coverage(stretches, cuts) > 0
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
