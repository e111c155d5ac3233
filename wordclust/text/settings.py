"""How files hold text, and how text becomes words."""

import base64
import hashlib
import os
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from wordclust.runtime.errors import Flag, InputError
from wordclust.runtime.settings import Settings, setting

UNCUT = {"min_count": 1, "max_words": None}  # the settings that keep every word
CUTOFFS = set(UNCUT)  # the settings that can still change once a text is words
OF_FILES = ("encoding", "text_field", "text_format", "text_pattern")  # these describe files, and not their words

Tokenize = Literal["auto", "whitespace", "prose", "speech", "characters"]
TextFormat = Literal["text", "csv", "tsv", "jsonl", "conll", "kaldi"]
Tagset = Literal["universal"]

_EMBEDDED = "base64:"  # starts a `tokenizer` that is the SentencePiece model itself, and no longer its path


def check_encoding(name: str) -> None:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise InputError(f"an encoding cannot be {name!r}: try utf-8, utf-16 or cp1252") from None


@dataclass(frozen=True, kw_only=True, repr=False)
class Tokenizer(Settings):
    """All that decides which tokens a text has. Models, counts and classes keep it, and pass it on to new text."""

    section = "reading text"

    tokenize: Tokenize = setting(
        "auto",
        "whitespace is for tokenized text, prose for raw text, speech for words as they are said, and characters "
        "makes each one a token; auto chooses between whitespace and prose",
    )
    numbers: str | None = setting(None, "when tokenizing speech, spell numbers out in this language, such as en")
    tokenizer: str | None = setting(None, "a SentencePiece model, whose pieces are the tokens")
    lines: bool = setting(False, "take each line as exactly one sentence")
    lowercase: bool = setting(False, "put all words in lower case")
    uppercase: bool = setting(False, "put all words in upper case")

    def __post_init__(self) -> None:
        if isinstance(self.tokenizer, os.PathLike):
            object.__setattr__(self, "tokenizer", os.fspath(self.tokenizer))
        super().__post_init__()
        if self.lowercase and self.uppercase:
            raise InputError(Flag("lowercase", True), " and ", Flag("uppercase", True), " conflict: give one of them")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r:.60}' for name, value in vars(self).items())})"

    @property
    def signature(self) -> str:
        """Equal for tokenizers that make the same words of a sentence, such as `speech+numbers=en+uppercase`."""
        steps = [] if self.tokenizer and self.tokenize in ("auto", "whitespace") else [str(self.tokenize)]
        if self.numbers:
            steps.append(f"numbers={self.numbers}")
        steps += [case for case in ("lowercase", "uppercase") if getattr(self, case)]
        if self.tokenizer:
            steps.append(f"sentencepiece={hashlib.sha256(self.sentencepiece()).hexdigest()[:10]}")
        return "+".join(steps)

    @property
    def splits_at_spaces(self) -> bool:
        """Whether a sentence's tokens are just what stands between its spaces."""
        return self.tokenize in ("auto", "whitespace") and not (self.lowercase or self.uppercase or self.tokenizer)

    @property
    def finds_sentences(self) -> bool:
        """Whether sentences end at stops, and may run on past the end of a line."""
        return self.tokenize in ("prose", "speech") and not self.lines

    def sentencepiece(self) -> bytes:
        """The model that `tokenizer` names or holds."""
        from wordclust.runtime.files import open_bytes

        assert self.tokenizer
        if self.tokenizer.startswith(_EMBEDDED):
            return base64.b64decode(self.tokenizer.removeprefix(_EMBEDDED))
        with open_bytes(self.tokenizer) as stream:
            return stream.read()

    def self_contained(self) -> Self:
        """With the SentencePiece model in place of its path, so that whatever stores these settings needs no file."""
        if not self.tokenizer or self.tokenizer.startswith(_EMBEDDED):
            return self
        return replace(self, tokenizer=_EMBEDDED + base64.b64encode(self.sentencepiece()).decode())

    def passed_on(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The settings for new text: those among `given`, and this tokenizer's where they do not conflict."""
        own = {name: getattr(self, name) for name in Tokenizer.options()}
        if given.get("tokenize", self.tokenize) != self.tokenize:
            own |= {"numbers": None, "tokenizer": None}
        if given.get("lowercase") or given.get("uppercase"):
            own |= {"lowercase": False, "uppercase": False}
        changed = {name: value for name, value in own.items() if value != getattr(Tokenizer, name)}
        return changed | TextSettings.select(given)

    def fold(self, word: str) -> str:
        """One word in the case that was asked for. Markers keep theirs."""
        if self.uppercase and word not in ("<s>", "</s>", "<unk>"):
            return word.upper()
        if not self.lowercase:
            return word
        if "İ" in word or "ı" in word:  # Only Turkic alphabets have these, and there the capital of ı is I.
            word = word.replace("I", "ı").replace("İ", "i")
        return word.lower()

    def normalize(self, word: str) -> str:
        """One token as the reader would spell it. Pieces such as `<0xE4>` are made after folding, so they escape it."""
        word = unicodedata.normalize("NFC", word)
        word = word if self.tokenizer else self.fold(word)
        return "<unk>" if word == "<UNK>" else word


@dataclass(frozen=True, kw_only=True, repr=False)
class TokenSettings(Tokenizer):
    encoding: str = setting("utf-8", "encoding of the text files")
    text_field: str | None = setting(
        None,
        "the column, JSON field or XML element that holds the text "
        "(default: the field called text, or the only one that holds strings)",
    )
    text_pattern: str | None = setting(
        None,
        "keep only what this regular expression's first group matches in each line",
        has_commas=True,
    )
    text_format: TextFormat | None = setting(
        None,
        "format of the text files; in kaldi, each line starts with an id (default: told from their names)",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        check_encoding(self.encoding)
        if self.text_field is not None and self.text_format in ("text", "conll", "kaldi"):
            raise InputError(Flag("text_format", self.text_format), " has no fields: leave out ", Flag("text_field"))
        if self.text_pattern is not None and self.text_format in ("conll", "kaldi"):
            raise InputError(
                Flag("text_format", self.text_format), " and ", Flag("text_pattern"), " conflict: give one"
            )

    @classmethod
    def chosen(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """`select`, less `tokenize="auto"`, which leaves the choice open."""
        return {name: value for name, value in cls.select(given).items() if (name, value) != ("tokenize", "auto")}


@dataclass(frozen=True, kw_only=True, repr=False)
class TextSettings(TokenSettings):
    min_count: int = setting(1, "replace words seen fewer than N times by <unk>", 1, 2**62)
    max_words: int | None = setting(None, "keep the N commonest words, and replace the others by <unk>", 1, 2**31)


@dataclass(frozen=True, kw_only=True)
class TaggedSettings(Settings):
    tagset: Tagset | None = setting(None, "map a tagged NLTK corpus's tags to the 12 universal ones")
