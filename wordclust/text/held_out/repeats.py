"""Passages that a text has twice, or that two texts share. docs/held-out.md has the rules.

Windows and long sentences, which passages.py describes, are copies wherever they recur. A short sentence may recur by
nature, so it is judged by the long ones around it: if those were copied, it was copied with them.
"""

from dataclasses import dataclass

import numpy as np

from wordclust.text.corpus import Corpus
from wordclust.text.held_out import stretches
from wordclust.text.held_out.passages import KeySet, Passages, SentenceKeys, Windows

NATURAL_SHARE = 0.04  # quotations and formulas make up to 3% of edited text recur, as in the Penn Treebank
_LONGEST_SENTENCE = 200  # tokens. A longer line is a document, and loses only the words that are copied.


def without_repeats(corpus: Corpus) -> Corpus:
    """`corpus` with only the first copy of each passage; or `corpus` itself, if it repeats no more than is natural."""
    passages, seen = Passages.of(corpus), KeySet(corpus.tokens)
    by_windows = [_covered(windows, seen.add(windows.keys)) for windows in passages.windows(seen.one_in)]
    del seen
    sentences = passages.sentences()
    copied = stretches.union(*by_windows, stretches.between(sentences.edges, _later_copies(sentences)))
    dropped = _to_drop(copied, sentences.edges, 0.5)
    if stretches.size(dropped) <= NATURAL_SHARE * corpus.tokens:
        return corpus
    return stretches.remove(corpus, dropped, sentences.edges)


@dataclass(frozen=True, eq=False)
class _Side:
    """One of two texts, and its stretches that the other has too."""

    corpus: Corpus
    edges: np.ndarray  # of its sentences
    shared: np.ndarray

    def without_shared(self) -> Corpus:
        return stretches.remove(self.corpus, _to_drop(self.shared, self.edges, 0), self.edges)


@dataclass(frozen=True, eq=False)
class Overlap:
    """The passages that held-out texts share with a training text."""

    _training: _Side
    _held_out: list[_Side]

    @property
    def shares(self) -> list[float]:
        """For each held-out text, the share of its tokens that lie in such passages."""
        return [stretches.size(side.shared) / max(side.corpus.tokens, 1) for side in self._held_out]

    @property
    def is_leak(self) -> bool:
        """Whether there is more than separate texts of one kind have in common."""
        return max(self.shares, default=0) > NATURAL_SHARE

    def training_without(self) -> Corpus:
        """The training text less every sentence that a shared passage touches. It may be empty."""
        return self._training.without_shared()

    def held_out_without(self) -> list[Corpus]:
        """The same for each held-out text."""
        return [side.without_shared() for side in self._held_out]


def find_overlap(training: Corpus, *held_out: Corpus) -> Overlap:
    """What the `held_out` texts share with `training`. Only their windows are kept in memory."""
    trained = Passages.of(training)
    held = [trained.alike(text) for text in held_out]
    by_windows, by_sentences = _shared_windows(trained, held), _shared_sentences(trained, held)
    sides = [
        _Side(text, edges, stretches.union(windows, sentences))
        for text, windows, (edges, sentences) in zip((training, *held_out), by_windows, by_sentences, strict=True)
    ]
    return Overlap(sides[0], sides[1:])


def _shared_windows(training: Passages, held_out: list[Passages]) -> list[np.ndarray]:
    """The stretches that shared windows cover, in the training text and then in each held-out one."""
    tokens = sum(text.corpus.tokens for text in held_out)
    held, shared = KeySet(tokens), KeySet(tokens)
    for text in held_out:
        for windows in text.windows(held.one_in):
            held.add(windows.keys)
    found = []
    for windows in training.windows(held.one_in):
        in_held_out = held.has(windows.keys)
        shared.add(windows.keys[in_held_out])
        found.append(_covered(windows, in_held_out))
    return [stretches.union(*found)] + [
        stretches.union(*(_covered(windows, shared.has(windows.keys)) for windows in text.windows(held.one_in)))
        for text in held_out
    ]


def _shared_sentences(training: Passages, held_out: list[Passages]) -> list[tuple[np.ndarray, np.ndarray]]:
    """For the same texts, the edges of their sentences and the stretches of the shared ones."""
    trained, held = training.sentences(), [text.sentences() for text in held_out]
    ordered, shared = np.sort(trained.keys), KeySet(sum(len(sentences.keys) for sentences in held), sampled=False)
    for keys, _, long in held:
        # How often the training text has each sentence. A short one counts if no commoner than the long ones near it.
        times = np.searchsorted(ordered, keys, "right") - np.searchsorted(ordered, keys)
        shared.add(keys[(times > 0) & (long | (times <= _times_around(long, times)))])
    return [(edges, stretches.between(edges, shared.has(keys))) for keys, edges, _ in (trained, *held)]


def _covered(windows: Windows, chosen: np.ndarray) -> np.ndarray:
    """The text that the chosen windows cover, with any gap that sampling leaves between two chosen in a row."""
    places = np.flatnonzero(chosen)
    starts, in_a_row = windows.starts[places], np.flatnonzero(np.diff(places) == 1)
    starts[in_a_row + 1] = np.minimum(starts[in_a_row + 1], windows.stops[places[in_a_row]])
    return stretches.merged(starts, windows.stops[places])


def _later_copies(sentences: SentenceKeys) -> np.ndarray:
    """Whether each sentence is a copy of an earlier one."""
    _, firsts, kinds, counts = np.unique(sentences.keys, return_index=True, return_inverse=True, return_counts=True)
    later, times = np.ones(len(kinds), bool), counts[kinds]
    later[firsts] = False
    around = _times_around(sentences.long, times)
    # "yeah" among copied sentences is partly copied and partly natural. It goes the way of the long sentence before it,
    # which thins it out as much as the rest.
    after_a_copy = np.append(False, later[sentences.long])[np.cumsum(sentences.long)]
    return np.asarray(later & (sentences.long | (times <= around) | ((around > 1) & after_a_copy)))


def _times_around(long: np.ndarray, times: np.ndarray) -> np.ndarray:
    """For each short sentence, the lesser `times` of the nearest long one on each side, or 0 if there are none."""
    if not long.any():
        return np.zeros_like(times)
    padded, before = np.pad(times[long], 1, "edge"), np.cumsum(long)
    return np.asarray(np.minimum(padded[before], padded[before + 1]))


def _to_drop(copied: np.ndarray, edges: np.ndarray, share: float) -> np.ndarray:
    """Sentences of which more than `share` is copied, and of longer lines just what is copied."""
    lengths = np.diff(edges)
    is_sentence = lengths <= _LONGEST_SENTENCE
    whole = stretches.between(edges, is_sentence & (stretches.coverage(copied, edges) > share * (lengths - 1)))
    if is_sentence.all():
        return whole
    # Intersect the copied stretches with the long lines, by cutting at the ends of both.
    lines = stretches.between(edges, ~is_sentence)
    cuts = np.union1d(copied, lines)
    in_both = (stretches.coverage(copied, cuts) > 0) & (stretches.coverage(lines, cuts) > 0)
    return stretches.union(whole, stretches.between(cuts, in_both))
