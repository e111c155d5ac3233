"""Raw prose to sentences and words, by rules that need no downloaded data.

The rules look at one whitespace-separated string at a time. So they run once for each distinct string of a batch, and
array operations spread their answers over the text.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise

import numpy as np
import regex

from wordclust.text.batch import BOUNDARY, END, Batch, composed, split_whitespace

# Marks that belong to their word only because of its neighbours. Unicode keeps these code points for internal use.
ORDINAL_STOP = "\ufdd0"  # 3. Mai
_OPEN_HYPHEN = "\ufdd1"  # talous- ja rahaliitto

# Only those that are rarely words of their own, in English, French, German, Spanish, Portuguese, Italian or Finnish.
_ABBREVIATIONS = (
    "mr|mrs|ms|messrs|dr|prof|st|jr|sr|sra|srta|rev|gov|capt|lt|sgt|mt|ft|inc|corp|ltd|co|bros|dept|vs|cf|viz|pp|"
    "feb|apr|aug|sept|oct|nov|dec|mme|mlle|mgr|hr|nr|bzw|vgl|dott|snr|snra|srs|dra|profa|exmo|exma|ilmo|exa|sta|sto|pág|esim"
)
_CLITIC = r"(?i:n't|'(?:s|re|ve|ll|d|m))(?![^\W_])"
_LETTERS = rf"(?:(?!{_CLITIC})[\w\p{{No}}](?<!_))+"
_ENDING_COLON = r"(?<=[\p{Lu}\d]):(?=\p{Ll})|:(?=\p{Ll}(?!\w))"  # Finnish EU:ssa, Swedish s:t
_TOKENS = regex.compile(
    "|".join(
        [
            r"\n|<unk>|<UNK>|</?s>",
            r"https?://\S*[\w/]",
            rf"(?i:{_ABBREVIATIONS})\.(?!\w)|(?:\p{{L}}\.){{2,}}|(?!I)\p{{Lu}}\.(?![\w.])",
            rf"\d+(?:[.,:/]\d+)+|\d+{ORDINAL_STOP}|[όΌ],τι(?!\w)",
            _CLITIC,
            r"(?i:[cdjlmnst]|qu)'(?i:(?=[aeiouyhàâéèêîôûœ]))",  # l'eau is l' eau
            rf"{_LETTERS}(?:(?:(?!{_CLITIC})[-'_&]|{_ENDING_COLON}){_LETTERS})*{_OPEN_HYPHEN}?",
            r"\.{2,}|-{2,}|\X",
        ]
    )
)
# Abbreviations and initials, whose stop ends no sentence.
_SHORTENED = regex.compile(rf"(?<![\w'])(?:(?i:{_ABBREVIATIONS})|\p{{L}})\.$")

_OPENERS, _CLOSERS = "\"'([{«»„¿¡_—-", "\"')]}«»_」』"
_STOPS = tuple(".!?…؟۔।॥։።。！？")
_GREEK_QUESTION = re.compile(r"[ά-ώ];$")
_TYPOGRAPHY = {"’": "'", "‘": "'", "“": '"', "”": '"', "\u00ad": ""}
_UNSPACED_STOP = re.compile(r"(?<=[।॥。！？])(?=\w)")  # these end a sentence even with no space after them
_SPACED_CLOSER = re.compile(r"([.!?…])[^\S\n](»(?!\w))")  # « Non ! » ends after the quote
# A short number's stop makes it an ordinal before a small letter. German nouns have capitals, so there it takes a month
# after it or an article before it.
_MONTHS = "Januar|Jänner|Februar|März|April|Mai|Juni|Juli|August|September|Oktober|November|Dezember"
_ARTICLES = "(?<![Ii] )[Aa]m|[Ii]m|[Vv]om|[Zz]u[mr]|[Bb]eim|[Dd]e[rmns]|[Dd]ie|[Dd]as"
_ORDINAL = regex.compile(
    rf"\.(?<=(?<![^\s(])\d\d?\.)(?:(?= (?:\p{{Ll}}|(?:{_MONTHS})\b))|(?<=\b(?:{_ARTICLES}) \d+\.)(?= ))"
)
# English is left out, since there a hyphen before `and` is more often a dash.
_SUSPENDED = regex.compile(r"-(?<=\p{L}-)(?=, | (?:ja|tai|sekä|und|oder|bzw|sowie|och|og|eller|en|és)\b)")
_LOWER, _OTHER, _PUNCTUATION = range(3)  # how the word after a stop may start

Splitter = Callable[[str], str]
"""Puts spaces between the words of some strings. Each string is followed by a newline, which must stay."""


def prose_words(strings: str) -> str:
    """The `Splitter` that keeps punctuation, as tokens of its own."""
    return " ".join(_TOKENS.findall(strings)).replace(ORDINAL_STOP, ".").replace(_OPEN_HYPHEN, "-")


def split_text(text: str, splitter: Splitter, find_sentences: bool) -> Batch:
    """A row for each line of `text`."""
    strings = split_whitespace(_prepared(text, find_sentences))
    return _split_strings(_end_sentences(strings) if find_sentences else strings, splitter)


def split_line(line: str, splitter: Splitter, find_sentences: bool) -> list[str]:
    """The words of one row of `split_text`, without the cost of arrays."""
    words: list[str] = []
    for string, following in pairwise([*_prepared(line, find_sentences).split(), END]):
        words += [string] if string.isalpha() else _words_of(string, splitter)
        if find_sentences and _has_stop(string) and _ends_sentence(string, _follower(following)):
            words.append(END)
    return words


@lru_cache(1 << 16)
def _words_of(string: str, splitter: Splitter) -> list[str]:
    return splitter(string + "\n").split()


def _prepared(text: str, find_sentences: bool) -> str:
    """`text`, rewritten so that each string can be judged by itself and by how the next one starts."""
    if not text.isascii():
        text = composed(text)
        for typographic, plain in _TYPOGRAPHY.items():
            text = text.replace(typographic, plain)
    if find_sentences and "»" in text:
        text = _SPACED_CLOSER.sub(r"\1\2", text)
    if find_sentences and not text.isascii() and any(stop in text for stop in "।॥。！？"):
        text = _UNSPACED_STOP.sub(" ", text)
    marked: str = _SUSPENDED.sub(_OPEN_HYPHEN, _ORDINAL.sub(ORDINAL_STOP, text))
    return marked


def _end_sentences(batch: Batch) -> Batch:
    """Put a `</s>` after each string that ends a sentence."""
    words, ids = batch
    places = np.flatnonzero(np.array(list(map(_has_stop, words)))[ids])
    # Decide once for each pair of a string that ends in a stop and a kind of follower.
    following, following_at = np.unique(ids[places + 1], return_inverse=True)
    followers = np.array([_follower(words[index]) for index in following.tolist()], np.int64)[following_at]
    cases, case_at = np.unique(ids[places].astype(np.int64) * 3 + followers, return_inverse=True)
    ends = np.array([_ends_sentence(words[case // 3], case % 3) for case in cases.tolist()], bool)
    return Batch([*words, END], np.insert(ids, places[ends[case_at]] + 1, len(words)))


def _has_stop(string: str) -> bool:
    bare = string.rstrip(_CLOSERS)
    return bare.endswith(_STOPS) or (bare.endswith(";") and bool(_GREEK_QUESTION.search(bare[-2:])))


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
    if bare[-2:-1].isdigit():  # Croatian 2003. godine
        return follower != _LOWER
    is_long_word = len(bare) > 7 and bare[-8:-1].isalpha()  # which is quicker to see
    return is_long_word or not _SHORTENED.search(bare[-12:])


def _split_strings(batch: Batch, splitter: Splitter) -> Batch:
    """Split each string that is not all letters into its words."""
    # Those strings are tokenized in one call, a line each. `ends` has where each one's parts end.
    plain = np.array([True] + [word.isalpha() for word in batch.words[1:]])
    mixed = [batch.words[index] for index in np.flatnonzero(~plain).tolist()]
    parts = split_whitespace(splitter("\n".join(mixed) + "\n"))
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
