"""A piece of text as integers, and the kernel that splits text on whitespace to make one."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordclust.runtime.jit import kernel

BOUNDARY = 0
START, END, UNKNOWN = "<s>", "</s>", "<unk>"

_WIDE_SPACES = [chr(code) for code in range(0x80, 0x3001) if chr(code).isspace()]


class Batch(NamedTuple):
    """Whole sentences. `words[ids[i]]` is token i, and `BOUNDARY` ends each sentence. `words` may hold repeats."""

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

    def without_markers(self) -> "Batch":
        """Drop literal `<s>` and `</s>`. A `</s>` within a line ends its sentence."""
        if START not in self.words and END not in self.words[1:]:
            return self
        starts, ends = (np.array([False] + [word == marker for word in self.words[1:]]) for marker in (START, END))
        ids = self.ids[~starts[self.ids]]
        ids = ids[~(ends[ids] & (np.roll(ids, -1) == BOUNDARY))]
        return Batch(self.words, np.where(ends[ids], np.int32(BOUNDARY), ids))


def split_whitespace(text: str) -> Batch:
    """The words of `text`, composed (NFC), with a boundary for each line, blank ones too."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
        for space in _WIDE_SPACES:
            text = text.replace(space, " ")
    data = np.frombuffer((text if text.endswith("\n") else text + "\n").encode(errors="replace"), np.uint8)
    ids = np.empty(np.count_nonzero(data <= 32) + text.count("\n") + 1, np.int32)
    spellings = np.empty(len(data) + 1, np.uint8)
    slots = 1 << min(18, len(ids).bit_length() + 1)
    while True:
        tokens, used = _intern(data, np.zeros((slots, 4), np.uint32), ids, spellings)
        if tokens >= 0:
            return Batch([END, *spellings[:used].tobytes().decode().split("\n")[:-1]], ids[:tokens])
        slots *= 4


@kernel
def _intern(data: np.ndarray, table: np.ndarray, ids: np.ndarray, spellings: np.ndarray) -> tuple[int, int]:
    """Number the distinct words of `data` from 1, by open addressing; a row of `table` is (id, hash, start, length).

    Returns how much of `ids` and of `spellings` was filled, or -1 if the table is too small.
    """
    mask = len(table) - 1
    tokens = used = types = start = 0
    code = np.uint64(0)
    for end in range(len(data)):
        byte = data[end]
        if byte > 32 or not (byte >= 28 or 9 <= byte <= 13):  # the ASCII characters that str.split keeps
            code = (code + np.uint64(byte)) * np.uint64(0x9E3779B97F4A7C15)
            continue
        length = end - start
        if length:
            tag = np.uint32(code >> np.uint64(32))
            slot = np.int64(tag) & mask
            while table[slot, 0]:
                if table[slot, 1] == tag and table[slot, 3] == length:
                    known = np.int64(table[slot, 2])
                    differ = 0
                    for i in range(length):
                        differ |= spellings[known + i] ^ data[start + i]
                    if not differ:
                        break
                slot = (slot + 1) & mask
            if not table[slot, 0]:
                types += 1
                if 2 * types > mask:
                    return -1, 0
                table[slot, 0], table[slot, 1], table[slot, 2], table[slot, 3] = types, tag, used, length
                for i in range(length):
                    spellings[used + i] = data[start + i]
                spellings[used + length] = 10
                used += length + 1
            ids[tokens] = table[slot, 0]
            tokens += 1
        if byte == 10:
            ids[tokens] = BOUNDARY
            tokens += 1
        start = end + 1
        code = np.uint64(0)
    return tokens, used
