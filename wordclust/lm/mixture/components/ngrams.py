"""The word n-gram, and every other table over words or classes. This component is always a mixture's first.

Each table gives these columns:

- its own probability;
- if it predicts classes or comes from other text, the word n-gram with this table in place of its unigram;
- where the weights depend on the context, each of its levels alone, so that the weights can undo a discount.
"""

from functools import cached_property

import numpy as np

from wordclust.lm.backoff.layout import Layout, Outputs
from wordclust.lm.backoff.lookup import look_up
from wordclust.lm.query import Column, Contexts, Draws, Scores
from wordclust.lm.schema import NgramsRecord
from wordclust.runtime.hashing import ABSENT

# A table's record does not say what it was counted on, so its name does. Model files store these names.
GIVEN_CLASSES = "given classes"  # is in the name of a table over the user's classes
IN_ALL_TEXT = " in all text"  # ends the name of a table that was counted on the backgrounds too


class Ngrams:
    def __init__(self, record: NgramsRecord, symbols: np.ndarray) -> None:
        self.columns: list[Column] = []
        self.features: list[str] = []
        self.history_length = max((step.distance for ngram in record.ngrams for step in ngram.steps), default=0)
        # `owners` has each column's table, and its level if it is one level alone.
        outputs, owners = [], []
        for number, ngram in enumerate(record.ngrams):
            if record.class_only and number == 0:
                outputs.append(Outputs())
                continue
            whole = Column(ngram.name, "classes" if ngram.views else "words", views=ngram.views)
            column, backoff_column, feature = len(self.columns), ABSENT, ABSENT
            self.columns.append(whole)
            owners.append((number, ABSENT))
            if record.by_level:
                levels, feature = [f"{ngram.name}, level {n + 1}" for n in range(len(ngram.steps))], len(self.features)
                self.columns += [whole._replace(name=level) for level in levels]
                owners += [(number, length) for length in range(len(levels))]
                self.features += [f"{level}, {measure}" for measure in ("back-off", "evidence") for level in levels]
            if ngram.backs_off:
                backoff_column = len(self.columns)
                self.columns.append(whole._replace(name=f"words backing off to {ngram.name}", backs_off=True))
                owners.append((number, ABSENT))
            outputs.append(Outputs(column, record.by_level, backoff_column, feature))
        self.layout, self._owners = Layout(record.ngrams, symbols, outputs), np.array(owners, np.int64).reshape(-1, 2)

    def score(self, contexts: Contexts, scores: Scores, column: int, feature: int) -> None:
        """As the first component, it has the columns and features from 0 on."""
        look_up(self.layout, contexts, scores)

    def draw(self, contexts: Contexts, draws: Draws, column: int) -> None:
        from wordclust.lm.backoff.sample import draw

        draw(self._drawing_layout, contexts, draws, self._owners)

    @cached_property
    def _drawing_layout(self) -> Layout:
        from wordclust.lm.backoff.sample import add_running_sums

        return add_running_sums(Layout(self.layout.ngrams, self.layout.symbols))
