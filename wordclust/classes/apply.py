"""Text with classes in place of its words."""

from collections.abc import Iterator

import numpy as np

from wordclust.classes.assignment import as_token
from wordclust.classes.clustering import Clustering
from wordclust.classes.settings import ApplySettings
from wordclust.runtime.errors import Flag, notices
from wordclust.runtime.parallel import use_threads
from wordclust.text.batch import BOUNDARY, UNKNOWN, Batch

_PATIENCE = 1_000_000  # unlisted tokens to read in search of one listed word


def rewrite(classes: Clustering, batches: Iterator[Batch], settings: ApplySettings, threads: int) -> Iterator[str]:
    """A line for each sentence of `batches`, which are read on `threads` threads whenever the caller asks for more."""
    bits = settings.bits
    names = map(as_token, classes.names) if bits is None else (path[:bits] or UNKNOWN for path in classes.paths)
    return _lines(classes, _limited(batches, threads), [*names, UNKNOWN], settings.guess)


def _limited(batches: Iterator[Batch], threads: int) -> Iterator[Batch]:
    while True:
        with use_threads(threads):  # the limit must not hold while the caller's own code runs
            batch = next(batches, None)
        if batch is None:
            return
        yield batch


def _lines(classes: Clustering, batches: Iterator[Batch], names: list[str], guess: bool) -> Iterator[str]:
    tokens = lacking = 0
    related = needs_lowercase = False
    held: list[str] = []  # until a listed word shows that these are the right classes; guessing needs none
    for batch in batches:
        ids = batch.ids[batch.ids != BOUNDARY]
        listed = classes.positions(batch.words) >= 0
        tokens, lacking = tokens + len(ids), lacking + int(np.count_nonzero(~listed[ids]))
        related = related or bool((listed & [word != UNKNOWN for word in batch.words])[ids].any())
        needs_lowercase = needs_lowercase or classes.needs_lowercase(batch.words)
        held += batch.sentences([names[label] for label in classes.classify(batch.words, guess).tolist()])
        if related or guess:
            yield from held
            held.clear()
        elif lacking > _PATIENCE:
            break
    if lacking and held:
        raise classes.nothing_in_common()
    yield from held
    if lacking:
        if guess:
            remedy = "their classes were guessed"
        elif needs_lowercase:
            remedy = f"its words are in lower case, so give {Flag('lowercase', True)}"
        else:
            remedy = f"{Flag('guess', True)} would classify them by spelling"
        notices.info("%s lacks %d of the text's %d tokens; %s", classes.method, lacking, tokens, remedy)
