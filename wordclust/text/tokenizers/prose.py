"""Raw prose to sentences and words, by rules that need no downloaded data.

The rules run once for each distinct whitespace-separated string of a batch rather than once for each token, and array
operations spread their answers over the text.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain

import numpy as np
import regex

from wordclust.text.batch import BOUNDARY, END, Batch
from wordclust.text.formats.recognition import is_wrapped
from wordclust.text.lexicon import composed, split_whitespace

# Only those that are rarely words of their own, in English, French, German, Spanish, Portuguese, Italian or Finnish.
_ABBREVIATIONS = (
    "mr|mrs|ms|messrs|dr|prof|st|jr|sr|sra|srta|rev|gov|capt|lt|sgt|mt|ft|inc|corp|ltd|co|bros|dept|vs|cf|viz|pp|"
    "feb|apr|aug|sept|oct|nov|dec|mme|mlle|mgr|hr|nr|bzw|vgl|dott|snr|snra|srs|dra|profa|exmo|exma|ilmo|exa|sta|sto|pág|esim"
)
_CLITIC = r"(?i:n't|'(?:s|re|ve|ll|d|m))(?![^\W_])"
_LETTERS = rf"(?:(?!{_CLITIC})[^\W_])+"
_TOKENS = regex.compile(
    "|".join(
        [
            r"\n|<unk>|<UNK>|</?s>",
            r"https?://\S*[\w/]",
            rf"(?i:{_ABBREVIATIONS})\.(?!\w)|(?:\p{{L}}\.){{2,}}|(?!I)\p{{Lu}}\.(?![\w.])",
            r"\d+(?:[.,:/]\d+)+",
            _CLITIC,
            r"(?i:[cdjlmnst]|qu)'(?i:(?=[aeiouyhàâéèêîôûœ]))",  # l'eau is l' eau
            rf"{_LETTERS}(?:(?!{_CLITIC})[-'_&]{_LETTERS})*",
            r"\.{2,}|-{2,}|\X",
        ]
    )
)
# Abbreviations and initials, whose stop ends no sentence.
_SHORTENED = regex.compile(rf"(?<![\w'])(?:(?i:{_ABBREVIATIONS})|\p{{L}})\.$")

_OPENERS, _CLOSERS = "\"'([{«»„¿¡_—-", "\"')]}«»_」』"
_STOPS = tuple(".!?…؟۔।॥։።。！？")
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")
_TYPOGRAPHY = {"’": "'", "‘": "'", "“": '"', "”": '"', "\u00ad": ""}
_UNSPACED_STOP = re.compile(r"(?<=[।॥。！？])(?=\w)")  # these end a sentence even with no space after them
_SPACED_CLOSER = re.compile(r"([.!?…])[^\S\n](»(?!\w))")  # « Non ! » ends after the quote
_LOWER, _OTHER, _PUNCTUATION = range(3)  # how the word after a stop may start


def unwrap(chunks: Iterable[str]) -> Iterator[str]:
    """One document with a line for each paragraph. Unless it is hard-wrapped, it has that already."""
    chunks = iter(chunks)
    rest = next(chunks, "")
    if not is_wrapped(rest):
        yield from chain([rest], chunks)
        return
    for chunk in chain(chunks, [""]):
        # Finish the last paragraph or, failing that, the last sentence.
        cut = chunk.find("\n\n") + 1 or chunk.find(".\n") + 1 or len(chunk)
        yield "\n".join(paragraph.replace("\n", " ") for paragraph in _PARAGRAPH_BREAK.split(rest + chunk[:cut]))
        rest = chunk[cut:]


def split_prose(text: str, lines: bool) -> Batch:
    """The sentences of `text`, which has a line for each paragraph; or with `lines`, exactly one for each line."""
    text = _plain(text)
    if lines:
        return _split_words(split_whitespace(text))
    if "»" in text:
        text = _SPACED_CLOSER.sub(r"\1\2", text)
    if any(stop in text for stop in "।॥。！？"):
        text = _UNSPACED_STOP.sub(" ", text)
    return _split_words(_split_sentences(split_whitespace(text)))


def prose_words(sentence: str) -> list[str]:
    """The words of one sentence."""
    return [word for string in composed(_plain(sentence)).split() for word in _words_of(string)]


@lru_cache(1 << 16)
def _words_of(string: str) -> list[str]:
    return [string] if string.isalnum() else _TOKENS.findall(string)


def _plain(text: str) -> str:
    if not text.isascii():
        for typographic, plain in _TYPOGRAPHY.items():
            text = text.replace(typographic, plain)
    return text


def _split_sentences(batch: Batch) -> Batch:
    words, ids = batch
    places = np.flatnonzero(np.array([word.rstrip(_CLOSERS).endswith(_STOPS) for word in words])[ids])
    # Decide once for each pair of a string that ends in a stop and a kind of follower.
    following, following_at = np.unique(ids[places + 1], return_inverse=True)
    followers = np.array([_follower(words[index]) for index in following.tolist()], np.int64)[following_at]
    cases, case_at = np.unique(ids[places].astype(np.int64) * 3 + followers, return_inverse=True)
    ends = np.array([_ends_sentence(words[case // 3], case % 3) for case in cases.tolist()], bool)
    return Batch(words, np.insert(ids, places[ends[case_at]] + 1, BOUNDARY))


def _follower(word: str) -> int:
    first = word.lstrip(_OPENERS)[:1]
    return _LOWER if first.islower() else _PUNCTUATION if first in (",", ";", ":", ".", "!", "?") else _OTHER


@lru_cache(1 << 18)
def _ends_sentence(word: str, follower: int) -> bool:
    bare = word.rstrip(_CLOSERS)
    if follower == _PUNCTUATION or (follower == _LOWER and bare != word):  # "Why?" she asked.
        return False
    if bare.endswith(("?", "!", "…", "..")) or bare.lstrip(_OPENERS) == "I.":  # Vem? perguntou.
        return follower != _LOWER
    if not bare.endswith("."):
        return True
    if bare[-2:-1].isdigit():  # am 3. des Monats
        return follower != _LOWER
    is_long_word = len(bare) > 7 and bare[-8:-1].isalpha()  # which is quicker to see
    return is_long_word or not _SHORTENED.search(bare[-12:])


def _split_words(batch: Batch) -> Batch:
    """Split each string that is not all letters and digits into its words and punctuation."""
    # Those strings are tokenized in one call, a line each. `ends` has where each one's parts end.
    plain = np.array([True] + [word.isalnum() for word in batch.words[1:]])
    mixed = [batch.words[index] for index in np.flatnonzero(~plain).tolist()]
    parts = split_whitespace(" ".join(_TOKENS.findall("\n".join(mixed) + "\n")))
    ends = np.flatnonzero(parts.ids == BOUNDARY)[: len(mixed)]

    # String i becomes table[first[i] : first[i] + length[i]]: itself if it is plain, else its parts.
    table = np.concatenate([np.cumsum(plain) - 1, parts.ids + plain.sum() - 1]).astype(np.int32)
    first, length = np.arange(len(plain)), np.ones(len(plain), np.int64)
    length[~plain] = np.diff(ends, prepend=-1) - 1
    first[~plain] = len(plain) + ends - length[~plain]

    # Spread those slices over the text: a token's place in the table is its slice's start plus its offset in it.
    lengths = length[batch.ids]
    places = np.repeat(first[batch.ids] - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())
    words = [END, *(batch.words[index] for index in np.flatnonzero(plain)[1:].tolist()), *parts.words[1:]]
    return Batch(words, table[places])
