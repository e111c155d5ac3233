"""What a word's spelling shows: its shape, suffixes and prefixes, each as a 32-bit key that is the same everywhere.

Nothing here knows a language. A shape is the word's runs of like characters, such as a capital, small letters and
digits, where Unicode's categories and scripts say which are alike. Model files store the keys: keep them.
"""

import unicodedata
import zlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from wordclust.runtime.jit import inlined, inner_kernel

_LONGEST_SUFFIX, _LONGEST_PREFIX = 5, 4
_MOST_RUNS = 5  # that a shape tells apart
_LONG_WORD = 12  # longer words count as this long
_LEAST_WORDS = 5  # a feature that fewer words have is left out

# The columns of a word's keys. A word that is too short for an affix has the key 0 there.
_SHAPE, _SHAPE_AND_LENGTH, _SHAPE_AND_SUFFIX, _SUFFIXES = range(4)
_PREFIXES = _SUFFIXES + _LONGEST_SUFFIX
_COLUMNS = _PREFIXES + _LONGEST_PREFIX


class Spelling:
    """The features of a vocabulary, numbered commonest first. One serves any number of sets of classes."""

    def __init__(self, words: Sequence[str]) -> None:
        keys = feature_keys(words)
        distinct, sizes = np.unique(keys[keys > 0], return_counts=True)
        ranked = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes >= _LEAST_WORDS)]
        self.keys = distinct[ranked]  # (features,)
        # (words, columns) feature numbers, with len(self.keys) for one that was left out
        order = np.argsort(self.keys)
        self.features = np.append(order, len(order)).astype(np.int32)[find_keys(self.keys[order], keys)]


@lru_cache(1)
def spelling_of(words: tuple[str, ...]) -> Spelling:
    """The last one is kept, since an experiment asks for the same words again and again."""
    return Spelling(words)


def find_keys(known: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Where each of `keys` is in the sorted array `known`, or else `len(known)`."""
    places = known.searchsorted(keys)
    if len(known):
        places[known.take(places, mode="clip") != keys] = len(known)
    return places


def feature_keys(words: Sequence[str]) -> np.ndarray:
    """The (words, columns) keys of each word's features."""
    text = "".join(words)
    letters = np.frombuffer(text.translate(_FOLDED).encode("utf-32-le", "surrogatepass"), "<u4")
    kinds = np.frombuffer(text.translate(_KINDS).encode("utf-32-le"), "<u4")
    keys = np.zeros((len(words), _COLUMNS), np.uint32)
    _hash_words(letters, kinds, np.fromiter(map(len, words), np.int64, len(words)), keys)
    return keys


def describe(word: str) -> list[str]:
    """What each column of a word's keys stands for, in words."""
    folded = word.translate(_FOLDED)
    suffixes = [f"-{folded[-size:]}" for size in range(1, _LONGEST_SUFFIX + 1)]
    prefixes = [f"{folded[:size]}-" for size in range(1, _LONGEST_PREFIX + 1)]
    return ["shape", "shape and length", f"shape and {suffixes[1]}", *suffixes, *prefixes]


class _Folded(dict[int, int]):
    """For `str.translate`: each character in lower case, and still one character."""

    def __missing__(self, code: int) -> int:
        self[code] = ord(chr(code).lower()[0])
        return self[code]


class _Kinds(dict[int, int]):
    """For `str.translate`: one character for the letters of each script and case, one for digits, one for symbols."""

    def __missing__(self, code: int) -> int:
        category = unicodedata.category(chr(code))
        if category[0] in "LM":
            script = unicodedata.name(chr(code), "").replace("-", " ").partition(" ")[0]
            kind = f"{script} {category == 'Lu'}"
        else:
            kind = category if category in ("Nd", "So") else str(code)
        self[code] = zlib.crc32(kind.encode()) % 0xD800  # below the surrogates
        return self[code]


_FOLDED, _KINDS = _Folded(), _Kinds()


@inlined
def _mix(key: int, value: int | np.integer) -> int:
    key = ((key ^ int(value)) * 0x2C1B3C6D + 0x297A2D39) & 0xFFFFFFFF
    return key ^ (key >> 15)


@inner_kernel
def _hash_words(letters: np.ndarray, kinds: np.ndarray, lengths: np.ndarray, keys: np.ndarray) -> None:
    end = 0
    for word in range(len(lengths)):
        start, end = end, end + lengths[word]
        shape, runs = 0x1000000, 0  # each kind of feature starts from a value of its own
        for i in range(start, end):
            if runs < _MOST_RUNS and (i == start or kinds[i] != kinds[i - 1]):
                shape, runs = _mix(shape, np.int64(kinds[i])), runs + 1

        suffix, prefix = 0x2000000, 0x3000000
        for n in range(min(end - start, _LONGEST_SUFFIX)):
            keys[word, _SUFFIXES + n] = suffix = _mix(suffix, np.int64(letters[end - 1 - n]))
        for n in range(min(end - start, _LONGEST_PREFIX)):
            keys[word, _PREFIXES + n] = prefix = _mix(prefix, np.int64(letters[start + n]))
        keys[word, _SHAPE] = shape
        keys[word, _SHAPE_AND_LENGTH] = _mix(shape, 0x4000000 + min(end - start, _LONG_WORD))
        keys[word, _SHAPE_AND_SUFFIX] = _mix(shape, np.int64(keys[word, _SUFFIXES + 1]))
