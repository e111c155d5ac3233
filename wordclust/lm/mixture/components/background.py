"""Another model as a part: an ARPA file or a model of general text, behind a model of the domain.

The words that it lacks share its `<unk>` equally, and the words that only it has count as our `<unk>`.
"""

import numpy as np

from wordclust.lm.mixture.mixture import Mixture
from wordclust.lm.query import ABOVE, BACKOFF, NOTHING, Column, Contexts, Draws, Scores
from wordclust.lm.schema import BackgroundRecord
from wordclust.runtime.parallel import blocks


class Background:
    def __init__(self, record: BackgroundRecord, symbols: np.ndarray) -> None:
        self._inner, self._unknown = Mixture(record.mixture), record.unknown
        backing_off = Column(f"words backing off to {record.name}", "words", backs_off=True)
        self.columns, self.features = [Column(record.name, "words"), backing_off], list[str]()
        self.history_length = self._inner.history_length
        self._ids = np.append(record.ids, NOTHING).astype(np.int32)
        sharers = np.bincount(record.ids, minlength=self._inner.outcomes)
        self._shares = 1 / sharers[record.ids]
        self._only_theirs = np.flatnonzero(sharers == 0).astype(np.int32)
        self._only_ours = np.flatnonzero(record.ids == record.ids[record.unknown])
        self._our_ids = record.our_ids()

    def score(self, contexts: Contexts, scores: Scores, column: int, feature: int) -> None:
        if not scores.targets.size:
            return
        text, places = self._translate(contexts)
        probabilities = self._inner.score(Contexts(text, places), self._ids[scores.targets])
        probabilities *= self._shares[scores.targets]
        for i, j in np.argwhere(scores.targets == self._unknown) if len(self._only_theirs) else ():
            for block in blocks(len(self._only_theirs), self._inner.block):
                theirs = self._only_theirs[None, block]
                probabilities[i, j] += self._inner.score(Contexts(text, places[i : i + 1]), theirs).sum()
        scores.columns[..., column] = probabilities
        scores.columns[..., column + 1] = scores.words[..., ABOVE] + scores.words[..., BACKOFF] * probabilities

    def draw(self, contexts: Contexts, draws: Draws, column: int) -> None:
        picked = (draws.picks == column) | (draws.picks == column + 1)
        counts = picked.sum(axis=1)
        if not counts.any():
            return
        inner = self._translate(Contexts(contexts.text, contexts.places[counts > 0]))
        drawn = self._inner.draw(inner, counts.max(), draws.random)
        # The draws of one context come in the order of their columns, so take a random few of them.
        drawn = draws.random.permuted(drawn, axis=1)[np.arange(counts.max()) < counts[counts > 0, None]]
        words, unknown = self._our_ids[drawn], drawn == self._ids[self._unknown]
        words[unknown] = draws.random.choice(self._only_ours, unknown.sum())
        draws.words[picked] = words

    def _translate(self, contexts: Contexts) -> Contexts:
        """Only the stretch of the text that bears on the places, in the other model's symbols."""
        first = max(contexts.places[0] - self.history_length - 1, 0)
        ids = self._ids[contexts.text[first : contexts.places[-1], 0]]
        return Contexts(self._inner.symbols.take(ids, axis=0), contexts.places - first)
