"""How text becomes words."""

import unicodedata
from dataclasses import dataclass
from typing import Literal

from wordclust.runtime.errors import InputError
from wordclust.runtime.settings import Settings, setting

CUTOFFS = {"min_count", "max_words"}  # the settings that can still change once a text is words


def check_encoding(name: str) -> None:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise InputError(f"an encoding cannot be {name!r}: try utf-8, utf-16 or cp1252") from None


@dataclass(frozen=True, kw_only=True)
class TokenSettings(Settings):
    section = "reading text"

    tokenize: Literal["whitespace", "prose"] = setting(
        "whitespace", "whitespace: a sentence a line, already tokenized; prose: split raw text into sentences and words"
    )
    lines: bool = setting(False, "take each line of prose as exactly one sentence")
    lowercase: bool = setting(False, "fold words to lower case")
    encoding: str = setting("utf-8", "encoding of the text files")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_encoding(self.encoding)

    def normalize(self, word: str) -> str:
        """One word as the reader would spell it."""
        word = unicodedata.normalize("NFC", word)
        return word.lower() if self.lowercase else word


@dataclass(frozen=True, kw_only=True)
class TextSettings(TokenSettings):
    min_count: int = setting(1, "pool words seen fewer times than this into <unk>", 1, 2**62)
    max_words: int | None = setting(None, "keep this many of the commonest words and pool the rest", 1, 2**31)


@dataclass(frozen=True, kw_only=True)
class TaggedSettings(Settings):
    tagset: Literal["universal"] | None = setting(None, "map a tagged NLTK corpus's tags to the 12 universal ones")
