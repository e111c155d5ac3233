"""A piece of text as integers."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

BOUNDARY = 0
START, END, UNKNOWN = "<s>", "</s>", "<unk>"
UPPER_UNKNOWN = "<UNK>"  # the same word, as in KenLM
_MARKERS = {START, END, UPPER_UNKNOWN}


class Batch(NamedTuple):
    """Whole sentences. `words[ids[i]]` is token i, and `BOUNDARY` ends each sentence. `words` may hold repeats.

    In a batch of *rows*, `BOUNDARY` ends each line or record, and the sentences within one are parted by another id
    whose word is `</s>` too. A model takes both for the end of a sentence.
    """

    words: list[str]
    ids: np.ndarray

    def sentences(self, spellings: Sequence[str] | None = None) -> list[str]:
        """Each sentence as a line, with `spellings[id]` in place of each word if given."""
        table = np.array([f"{word} " for word in spellings or self.words], dtype=object)
        table[BOUNDARY] = "\n"
        return "".join(table[self.ids].tolist()).replace(" \n", "\n").split("\n")[:-1]

    def without_blanks(self) -> "Batch":
        ends = self.ids == BOUNDARY
        blank = ends & np.concatenate(([True], ends[:-1]))
        return Batch(self.words, self.ids[~blank]) if blank.any() else self

    def as_rows(self) -> "Batch":
        """Drop each literal `<s>`, and each `</s>` that parts no two sentences. Respell `<UNK>`."""
        if _MARKERS.isdisjoint(islice(self.words, 1, None)):
            return self
        is_end, ids = self._spelled(END), self.ids[~self._spelled(START)[self.ids]]
        follows_end = np.append(True, (is_end[ids] | (ids == BOUNDARY))[:-1])
        ids = ids[~(is_end[ids] & follows_end)]
        ids = ids[~(is_end[ids] & np.append(ids[1:] == BOUNDARY, True))]
        return Batch([UNKNOWN if word == UPPER_UNKNOWN else word for word in self.words], ids)

    def inner_ends(self) -> np.ndarray:
        """The places at which a sentence ends and its row goes on."""
        if END not in islice(self.words, 1, None):
            return np.zeros(0, np.int64)
        return np.flatnonzero(self._spelled(END)[self.ids])

    def parted(self) -> "Batch":
        """The sentences of these rows, with no blank ones."""
        ids = self.ids.copy()
        ids[self.inner_ends()] = BOUNDARY
        return Batch(self.words, ids).without_blanks()

    def joined(self) -> "Batch":
        """Each of these rows as one sentence."""
        return Batch(self.words, np.delete(self.ids, self.inner_ends()))

    def _spelled(self, marker: str) -> np.ndarray:
        return np.array([False] + [word == marker for word in islice(self.words, 1, None)])
