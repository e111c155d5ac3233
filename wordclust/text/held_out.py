"""Holding text out: the files that the user names, or a seeded split in contiguous blocks that keep documents whole.

Neighbouring sentences share words and topics, so dealing out single sentences would flatter every model. Blocks are
laid out by the tokens, so a text splits alike as the lines of a file and as records of one sentence each.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from wordclust.runtime.errors import InputError, notices
from wordclust.text import copies, stretches
from wordclust.text.corpus import Corpus
from wordclust.text.formats.recognition import format_by_name
from wordclust.text.reader import find_text
from wordclust.text.sources.arguments import Files, Sentences, Source, as_source, file_names, input_paths
from wordclust.text.sources.documents import File, Table

HELD_OUT_SHARE = 0.05
HELD_OUT_TOKENS = 500_000  # enough to rank models, and a bound on the memory that held-out text takes
_BLOCKS = 200  # so a held-out part has about ten, from all over the text
_LARGEST_BLOCK = 20_000  # tokens, so that `HELD_OUT_TOKENS` are never from just a few places
_SLACK = 1.25  # a document or a line may be held out whole if it is at most this many times the wanted size
_NEVER_BROKEN = 50  # tokens: a line this short is a sentence, however small the corpus
_SHORTEST_PIECE, _LONGEST_PIECE = 20, 1000  # of a line that is broken: a sentence's length, and a document's


def without_held_out(
    source: Source, given: Mapping[str, Any], *held_out: Source, beside: Iterable[Source] = ()
) -> Source:
    """A training text less the files of `held_out`, which a folder or glob takes in, unless it has no others.

    `text_field` may be meant for one of `held_out`, or for a background `beside` the text.
    """
    if not isinstance(source := as_source(source), Files | Sentences):
        return source
    text = find_text(source, given, fields_elsewhere=any(map(_may_have_fields, [*held_out, *beside])))
    if not (held := input_paths(*held_out)):
        return text
    own = {file.identity for file in text.files}
    if own.isdisjoint(held) or own <= held:
        return text
    notices.info("held-out files are left out of the training text: %d of its %d", len(own & held), len(own))
    return replace(text, documents=[d for d in text.documents if not (isinstance(d, File) and d.identity in held)])


def hold_out(corpus: Corpus, parts: int, seed: int, least: float = 0) -> list[Corpus]:
    """The training text, then `parts` held-out texts, each of about `least` tokens or more."""
    return _split(corpus, parts, seed, max(_held_out_size(corpus), least))


def hold_out_both_kinds(corpus: Corpus, seed: int, least: float) -> tuple[Corpus, Corpus, np.ndarray]:
    """For a text with many repeats: the training text, a held-out text, and whether each line of that is new.

    A third of the held-out text is new lines, whose repeats have all left the training text. The rest is lines as
    they come. Weights that suit both kinds do well whether the repeats are popular lines or copies.
    """
    once = copies.distinct(corpus)
    wanted = max(_held_out_size(corpus), least)
    new = _split(once, 1, seed, min(wanted / 3, once.tokens / 5))[1]
    rest = copies.scattered(copies.without_lines_of(corpus, new))
    kept, as_they_come = _split(rest, 1, seed, min(2 * wanted / 3, rest.tokens / 5))
    # The two kinds are dealt into each other, or a cache would tell them apart. Each keeps its own order.
    held = stretches.joined(new, as_they_come)
    edges = stretches.sentence_edges(held)
    is_new = edges[1:] <= new.tokens
    places = np.argsort(~np.random.default_rng(seed).permutation(is_new), kind="stable")
    order = np.argsort(places)
    return kept, stretches.reordered(held, edges, order), is_new[order]


def _split(corpus: Corpus, parts: int, seed: int, wanted: float) -> list[Corpus]:
    """The training text, then `parts` held-out texts of about `wanted` tokens each."""
    text = _with_short_lines(corpus, wanted)
    edges = _block_edges(text, _SLACK * wanted)
    sizes = np.diff(edges)
    if len(sizes) <= parts:
        raise InputError(
            f"{corpus.name} has {len(sizes)} sentences or lines, too few to hold any out: give more, or held-out files"
        )

    # Deal the shuffled blocks to each part until it is full, leaving one for every later part and for training (0).
    owner = np.zeros(len(sizes), np.int64)
    waiting = np.random.default_rng(seed).permutation(len(sizes))
    for part in range(1, parts + 1):
        taken = min(np.searchsorted(np.cumsum(sizes[waiting]), wanted) + 1, len(waiting) - 1 - parts + part)
        owner[waiting[:taken]] = part
        waiting = waiting[taken:]
    return [stretches.select(text, edges, owner == part) for part in range(parts + 1)]


def sample(corpus: Corpus, share: float, seed: int) -> Corpus:
    """About `share` of `corpus`. With one seed, a smaller sample lies within a larger."""
    if share == 1:
        return corpus
    text = _with_short_lines(corpus, _held_out_size(corpus))
    edges = _block_edges(text, _block_size(text))
    order = np.random.default_rng(seed).permutation(len(edges) - 1)
    taken = np.searchsorted(np.cumsum(np.diff(edges)[order]), share * text.tokens) + 1
    return stretches.select(text, edges, np.argsort(order) < taken)


def _may_have_fields(source: Source) -> bool:
    """Judged by names alone, since a background may be a model."""
    if isinstance(source, Sentences):
        return any(isinstance(document, Table) for document in source.documents)
    return any(format_by_name(path) for path in [*file_names(source), *input_paths(source)])


def _held_out_size(corpus: Corpus) -> float:
    return min(HELD_OUT_SHARE * corpus.tokens, HELD_OUT_TOKENS)


def _block_size(corpus: Corpus) -> int:
    return max(1, min(corpus.tokens // _BLOCKS, _LARGEST_BLOCK))


def _block_edges(corpus: Corpus, largest: float) -> np.ndarray:
    """Blocks end where a document ends or, within one of more than `largest` tokens, where a sentence does."""
    sentences, spans = stretches.sentence_edges(corpus), stretches.span_edges(corpus)
    # The edges at which a block may end.
    documents = np.append(spans[:-1][np.diff(corpus.spans[:, 2], prepend=-1) != 0], corpus.tokens)
    firsts = np.searchsorted(sentences, documents)
    is_allowed = np.append(np.repeat(np.diff(documents) > largest, np.diff(firsts)), True)
    is_allowed[firsts] = True
    allowed = sentences[is_allowed]
    # Of those, the first at or after each multiple of the block size.
    multiples = np.arange(0, corpus.tokens, _block_size(corpus))
    return np.union1d(allowed[np.searchsorted(allowed, multiples)], [corpus.tokens])


def _with_short_lines(corpus: Corpus, wanted: float) -> Corpus:
    """With each line that is too long to be held out broken into pieces."""
    edges, piece = stretches.sentence_edges(corpus), min(max(_block_size(corpus), _SHORTEST_PIECE), _LONGEST_PIECE)
    too_long = np.flatnonzero(np.diff(edges) > max(_SLACK * wanted, _NEVER_BROKEN))
    places = [np.arange(edges[line] + piece, edges[line + 1] - 1, piece) for line in too_long]
    return stretches.break_lines(corpus, np.concatenate([np.zeros(0, np.int64), *places]))
