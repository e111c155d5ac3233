"""The words that a model knows, and their ids."""

import hashlib
import zlib
from bisect import bisect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, repeat

import numpy as np

from wordclust.runtime.errors import Flag, InputError
from wordclust.text.batch import BOUNDARY, END, UNKNOWN
from wordclust.text.settings import TextSettings


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Id 0 is the sentence boundary. The words follow, commonest first and then in code point order.

    If the text has no `<unk>`, literal or pooled, unknown words get the id after the last word's.
    """

    words: list[str]
    counts: np.ndarray
    pooled: int = 0  # training tokens that a cut-off turned into <unk>

    @cached_property
    def ids(self) -> dict[str, int]:
        return dict(zip(self.words, count(), strict=False))

    @cached_property
    def unknown(self) -> int:
        """The id of `<unk>`."""
        return self.words.index(UNKNOWN) if UNKNOWN in self.words else len(self.words)

    @cached_property
    def outcomes(self) -> list[str]:
        """What a model can predict, by id: `</s>`, the words and `<unk>`."""
        return self.words if self.unknown < len(self.words) else [*self.words, UNKNOWN]

    @cached_property
    def digest(self) -> str:
        """Identifies the set of words, in whatever order they rank."""
        return hashlib.sha256(np.sort(word_codes(self.words)).data).hexdigest()

    def encode(self, words: Sequence[str]) -> np.ndarray:
        return np.fromiter(map(self.ids.get, words, repeat(self.unknown)), np.int32, len(words))


def word_codes(words: Sequence[str]) -> np.ndarray:
    """A checksum of each word that is the same on every machine."""
    return np.fromiter(map(zlib.crc32, map(str.encode, words)), "<u4", len(words))


def as_read(listed: Sequence[str], normalize: Callable[[str], str]) -> tuple[list[str], dict[str, str]]:
    """A decoder's distinct words as the text reader spells them, and the listed spelling of each that this changes.

    A word whose new spelling is taken keeps its own, so two listed words never become one.
    """
    words, taken, spellings = list(listed), set(listed), {}
    for place, spelling in enumerate(listed):
        if (word := normalize(spelling)) not in taken:
            words[place], spellings[word] = word, spelling
            taken.add(word)
    return words, spellings


def as_written(words: Iterable[str], spellings: Mapping[str, str]) -> list[str]:
    """The inverse of `as_read`. A decoder compares words byte for byte, so every file for one has these spellings."""
    return [spellings.get(word, word) for word in words]


def build_vocabulary(words: list[str], counts: np.ndarray, settings: TextSettings) -> tuple[Vocabulary, np.ndarray]:
    """Apply the cut-offs to a lexicon's words. Also returns the new id of each."""
    # Rank by count, with ties in code point order. A literal <unk> is set aside, to join the pooled words.
    seen = np.flatnonzero(counts[1:]) + 1
    by_spelling = np.array(sorted(seen[counts[seen] >= settings.min_count].tolist(), key=words.__getitem__), np.int64)
    ranked = by_spelling[np.argsort(-counts[by_spelling], kind="stable")]
    literal = words.index(UNKNOWN) if UNKNOWN in words else -1
    kept = ranked[ranked != literal][: settings.max_words]

    kept_words = [END, *map(words.__getitem__, kept.tolist())]
    kept_counts = np.concatenate([counts[:1], counts[kept]]).astype(np.int64)
    # <unk> takes the rank that its count and spelling give it.
    unknown_count = int(counts.sum() - kept_counts.sum())
    place = 1 + bisect(kept, (-unknown_count, UNKNOWN), key=lambda word: (-counts[word], words[word]))
    if unknown_count:
        kept_words.insert(place, UNKNOWN)
        kept_counts = np.insert(kept_counts, place, unknown_count)

    # The words that rank after it move down one, and every word that was not kept gets its id.
    new_ids = np.full(len(words), place, np.int32)
    ranks = np.arange(1, len(kept) + 1)
    new_ids[BOUNDARY], new_ids[kept] = BOUNDARY, ranks + (ranks >= place)
    pooled = unknown_count - (int(counts[literal]) if literal >= 0 else 0)
    return Vocabulary(kept_words, kept_counts, pooled), new_ids


def require_words(vocabulary: Vocabulary, name: str) -> None:
    """Refuse a text with nothing to learn from."""
    if len(vocabulary.words) == 1:
        raise InputError(f"{name} is empty: give text with at least two different words")
    if len(vocabulary.words) == 2:
        remedy = ["lower ", Flag("min_count")] if vocabulary.pooled else ["give text with at least two different words"]
        raise InputError(f"{name} has only one word type, {vocabulary.words[1]!r:.40}: ", *remedy)
