"""Text as integers: a batch of sentences, and the lexicon that numbers its words without holding the GIL."""

import unicodedata
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from wordclust.runtime.hashing import KeyTable, find_slot
from wordclust.runtime.jit import inner_kernel
from wordclust.runtime.scanning import PADDING, TEXT_SPACES, read_word

BOUNDARY = 0
START, END, UNKNOWN = "<s>", "</s>", "<unk>"
UPPER_UNKNOWN = "<UNK>"  # the same word, as in KenLM
_MARKERS = {START, END, UPPER_UNKNOWN}
_WIDE_SPACES = [chr(code) for code in range(0x80, 0x3001) if chr(code).isspace()]
_SPACE, _NEWLINE = b" \n"
_PADDING = len(PADDING)


class Batch(NamedTuple):
    """Whole sentences. `words[ids[i]]` is token i, and `BOUNDARY` ends each sentence. `words` may hold repeats.

    In a batch of *rows*, `BOUNDARY` ends each line or record, and the sentences within one are parted by another id
    whose word is `</s>` too. A model takes both for the end of a sentence.
    """

    words: list[str]
    ids: np.ndarray

    def sentences(self) -> list[str]:
        """Each sentence as a line."""
        table = np.array([f"{word} " for word in self.words], dtype=object)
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


def split_whitespace(text: str) -> Batch:
    """The words of `text`, composed (NFC), with a boundary for each line, blank ones too."""
    text = with_plain_spaces(text)
    lexicon = Lexicon(min(1 << 17, len(text) + 2))
    ids = lexicon.number(text if text.endswith("\n") else text + "\n")
    return Batch(lexicon.words, ids)


def with_plain_spaces(text: str) -> str:
    """`text` composed, and with no white space beyond ASCII's, so that its bytes can be split."""
    if not text.isascii():
        text = composed(text)
        for space in () if text.isprintable() else _WIDE_SPACES:
            text = text.replace(space, " ")
    return text


def composed(text: str) -> str:
    """`text` in NFC, without the byte order marks that joining files leaves in it."""
    return unicodedata.normalize("NFC", text.replace("\ufeff", ""))


class Lexicon:
    """Gives each new word the next id, from 1."""

    def __init__(self, slots: int = 1 << 16) -> None:
        self._table = KeyTable(slots // 2)
        self._spellings = np.empty(0, np.uint8)  # UTF-8, with a space after each word
        self._used = self._types = 0

    def __len__(self) -> int:
        return self._types + 1

    @property
    def words(self) -> list[str]:
        return [END, *self._spellings[: self._used].tobytes().decode().split(" ")[:-1]]

    def add(self, words: Sequence[str]) -> np.ndarray:
        """The ids of another numbering's words, the first of which is the boundary."""
        return self.number("\n" + " ".join([*words[1:], ""]))

    def number(self, text: str) -> np.ndarray:
        """The ids of a text that ends in whitespace, with `BOUNDARY` for each newline."""
        data = np.frombuffer(text.encode(errors="replace") + PADDING, np.uint8)
        if self._used + len(data) > len(self._spellings):
            self._spellings, old = np.empty(2 * self._used + len(data), np.uint8), self._spellings
            self._spellings[: self._used] = old[: self._used]
        ids = np.empty(len(data), np.int32)  # only the pages that are filled take memory
        position = tokens = 0
        while True:
            state = (position, tokens, self._used, self._types)
            position, tokens, self._used, self._types = _intern(data, self._table.slots, ids, self._spellings, *state)
            if position >= len(data) - _PADDING:
                return ids[:tokens].copy()
            filled, self._table = self._table.slots[self._table.slots["key"] != 0], KeyTable(4 * self._types)
            self._table.add(filled["key"], filled["number"])


@inner_kernel
def _intern(
    data: np.ndarray, slots: np.ndarray, ids: np.ndarray, spellings: np.ndarray,
    start: int, tokens: int, used: int, types: int,
) -> tuple[int, int, int, int]:  # fmt: skip
    """Go on from the last four arguments until the data end or the table is half full, and return their new values."""
    while start < len(data) - _PADDING:
        key, end = read_word(data, start, TEXT_SPACES)
        if end > start:
            slot = slots[find_slot(slots, key)]
            if not slot.key:
                if 2 * types + 1 >= len(slots):
                    break
                types += 1
                slot.key, slot.number = key, types
                for i in range(start, end):
                    spellings[used + i - start] = data[i]
                used += end - start + 1
                spellings[used - 1] = _SPACE
            ids[tokens] = slot.number
            tokens += 1
        if data[end] == _NEWLINE:
            ids[tokens] = BOUNDARY
            tokens += 1
        start = end + 1
    return start, tokens, used, types
