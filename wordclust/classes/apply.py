"""Text with classes in place of its words."""

from collections.abc import Iterator

import numpy as np

from wordclust.classes.clustering import Clustering
from wordclust.classes.settings import ApplySettings
from wordclust.runtime.errors import notices
from wordclust.runtime.parallel import use_threads
from wordclust.text.batch import BOUNDARY, UNKNOWN, Batch

_PATIENCE = 1_000_000  # tokens to read in search of one listed word


def rewrite(classes: Clustering, batches: Iterator[Batch], settings: ApplySettings, threads: int) -> Iterator[str]:
    """A line for each sentence of `batches`, which are read on `threads` threads whenever the caller asks for more."""
    bits = settings.bits
    names = classes.names if bits is None else [path[:bits] or UNKNOWN for path in classes.paths]
    return _lines(classes, _limited(batches, threads), [*names, UNKNOWN], settings.guess)


def _limited(batches: Iterator[Batch], threads: int) -> Iterator[Batch]:
    while True:
        with use_threads(threads):  # the limit must not hold while the caller's own code runs
            batch = next(batches, None)
        if batch is None:
            return
        yield batch


def _lines(classes: Clustering, batches: Iterator[Batch], names: list[str], guess: bool) -> Iterator[str]:
    tokens = listed = 0
    needs_lowercase = False
    held: list[str] = []  # until a listed word shows that these are the right classes; guessing needs none
    for batch in batches:
        ids = batch.ids[batch.ids != BOUNDARY]
        known = (classes.positions(batch.words) >= 0) & np.array([word != UNKNOWN for word in batch.words])
        tokens, listed = tokens + len(ids), listed + int(known[ids].sum())
        needs_lowercase = needs_lowercase or classes.needs_lowercase(batch.words)
        held += batch.sentences([names[label] for label in classes.classify(batch.words, guess).tolist()])
        if listed or guess:
            yield from held
            held.clear()
        elif tokens > _PATIENCE:
            break
    if tokens and held:
        raise classes.nothing_in_common()
    yield from held
    if listed < tokens:
        remedy = "their classes were guessed" if guess else "--guess would classify them by spelling"
        if needs_lowercase and not guess:
            remedy = "its words are in lower case, so give --lowercase"
        notice = "%s lacks %d of the text's %d tokens; " + remedy  # in the template, where Python respells its flags
        notices.info(notice, classes.method, tokens - listed, tokens)
