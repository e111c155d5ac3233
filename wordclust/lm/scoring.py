"""Scoring a running text, batch by batch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordclust.lm.mixture.mixture import Mixture
from wordclust.lm.query import SEEN, Contexts, Scores
from wordclust.lm.schema import GuessRecord
from wordclust.runtime.parallel import blocks, parallel_map
from wordclust.text.batch import BOUNDARY, UNKNOWN, Batch


class Scored(NamedTuple):
    """A batch of sentences, with an entry in each array for each token."""

    batch: Batch
    ids: np.ndarray  # in the model's vocabulary
    log10: np.ndarray  # of that id, so an unknown word has all of `<unk>`'s probability, as perplexity counts it
    seen_bigram: np.ndarray | None  # None at order 1

    def by_sentence(self, values: np.ndarray) -> np.ndarray:
        """The sum of `values` over each sentence."""
        starts = np.append(0, np.flatnonzero(self.batch.ids[:-1] == BOUNDARY) + 1)
        return np.add.reduceat(values, starts, dtype=np.float64)

    def without_blanks(self) -> "Scored":
        """Without the sentences that have no words."""
        ends = self.batch.ids == BOUNDARY
        kept = ~(ends & np.append(True, ends[:-1]))
        if kept.all():
            return self
        seen = None if self.seen_bigram is None else self.seen_bigram[kept]
        return Scored(Batch(self.batch.words, self.batch.ids[kept]), self.ids[kept], self.log10[kept], seen)


def guess_classes(guesses: list[GuessRecord], words: Sequence[str], rows: np.ndarray, unknown: int) -> None:
    """Among the `rows` of symbols of some `words`, give the unknown ones their guessed classes."""
    places = [place for place, index in enumerate(rows[:, 0].tolist()) if index == unknown and words[place] != UNKNOWN]
    for guess in guesses if places else ():
        guessed = guess.symbols[guess.guesser.guess([words[place] for place in places])]
        rows[np.array(places)[:, None], guess.views] = guessed


def read_block(mixture: Mixture, text: np.ndarray, ids: np.ndarray, block: slice) -> Scores:
    """The scores for a block of `ids`, which are the last tokens of `text`."""
    first = len(text) - len(ids)
    return mixture.read(Contexts(text, np.arange(first + block.start, first + block.stop)), ids[block, None])


def score_text(mixture: Mixture, text: np.ndarray, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log10 probability of each of `ids`, the last tokens of `text`, and whether training had its bigram."""
    log10, seen = np.empty(len(ids)), np.empty(len(ids), bool)

    def score_block(block: slice) -> None:
        scores = read_block(mixture, text, ids, block)
        np.log10(mixture.weights.mix(scores.features, scores.columns)[:, 0], out=log10[block])
        seen[block] = scores.words[:, 0, SEEN]

    list(parallel_map(score_block, blocks(len(ids), mixture.block)))
    return log10, seen
