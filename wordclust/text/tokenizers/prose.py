"""Raw prose to sentences and words, by rules that need no downloaded data.

The rules look at one whitespace-separated string at a time. So they run once for each distinct string of a batch, and
array operations spread their answers over the text.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import compress, pairwise

import numpy as np

from wordclust.text.batch import BOUNDARY, END, Batch, composed, split_whitespace
from wordclust.text.tokenizers.marks import (
    CLOSER,
    DOUBLED_STOP,
    ENGLISH_CLITIC,
    FINAL_MARK,
    INNER_MARK,
    LINE_END_OR_MARKER,
    OPEN_HYPHEN,
    OPENER,
    ORDINAL_STOP,
    OWN_APOSTROPHE,
    OWN_STOP,
    STOP,
    WORD_CHARACTER,
    compiled,
    with_ordinary_spaces,
)
from wordclust.text.tokenizers.wrapping import CONJUNCTIONS

# These are rarely words of their own in English, French, German, Spanish, Portuguese, Italian or Finnish.
_ABBREVIATIONS = (
    "mr|mrs|ms|messrs|dr|prof|st|jr|sr|sra|srta|rev|gov|capt|lt|sgt|mt|ft|inc|corp|ltd|co|bros|dept|vs|cf|viz|pp|"
    "feb|apr|aug|sept|oct|nov|dec|mme|mlle|mgr|hr|nr|bzw|vgl|dott|snr|snra|srs|dra|profa|exmo|exma|ilmo|exa|sta|sto|pág|esim"
)
_CLITIC = rf"{ENGLISH_CLITIC}(?![^\W_])"
_LETTERS = rf"(?:(?!{_CLITIC}){WORD_CHARACTER})+"
_DOTTED = r"(?:(?:\p{L}\p{M}*){1,2}\.){2,8}"  # U.S., t.ex., தி.மு.க.
_WITHIN_NUMBER = "[.,:/٫٬⁄]"
_JOINT = rf"(?!{_CLITIC})[-'_&]|{INNER_MARK}|(?<=\d)[.,٫٬](?=\d)"  # well-known, v1.2
# At each place, the first of these rules that fits gives the next token.
_TOKENS = compiled(
    "|".join(
        [
            LINE_END_OR_MARKER,
            # Most strings are one word and one mark. The rules below would give the same, in twice the time.
            r'\p{L}[\p{L}\p{M}]*+(?=(?:[,;!?]|(?<=\w{7})\.)"?\n)|[,.;!?"](?="?\n)',
            r"(?:https?://|www\.)\S*[\w/]",
            rf"(?i:{_ABBREVIATIONS})\.(?!\w)|{_DOTTED}|(?!I)\p{{Lu}}\.(?![\w.])",  # Dr., U.S., J.
            rf"\d+(?:{_WITHIN_NUMBER}\d+)+\p{{Hangul}}*|\d+{ORDINAL_STOP}|[όΌ],τι(?!\w)",  # 1,000.5, 3., ό,τι
            _CLITIC,
            r"(?i:[cdjlmnst]|qu)'(?i:(?=[aeiouyhàâéèêîôûœ]))",  # l'eau is l' eau
            rf"{_LETTERS}(?:(?:{_JOINT}){_LETTERS})*(?:[{OPEN_HYPHEN}{OWN_APOSTROPHE}]|{FINAL_MARK})?",  # any word
            rf"\.{{2,}}|-{{2,}}|``|''|{DOUBLED_STOP}|\X",  # a mark of several characters, or else one grapheme
        ]
    )
)
# The stop of an abbreviation or an initial ends no sentence. One character of Korean or Chinese is no initial.
_INITIAL = r"[\p{L}--\p{East_Asian_Width=Wide}]"
_SHORTENED = compiled(rf"""(?<![\w']|\w["״՛՜՞·`])(?:(?i:{_ABBREVIATIONS})\.|(?={_INITIAL})(?:.\.|{_DOTTED}))$""")
_LONGEST_SHORTENED = 11  # characters before a stop that are looked at
_ENDING = compiled(rf"(?r)(?P<stop>{STOP})(?P<closers>{CLOSER}*+)")  # (?r) matches from the end of a string
_BEGINNING = compiled(rf"{OPENER}*+(?:(?P<lower>\p{{Lowercase}})|(?P<mark>\p{{Terminal_Punctuation}}))")
_ARMENIAN = compiled(r"\p{Armenian}")

_TYPOGRAPHY = {"’": "'", "‘": "'", "´": "'", "“": '"', "”": '"', "\u2010": "-", "\u2011": "-", "\u200b": " "}
# These patterns scan the whole text. Each starts with one character or property, which `regex` finds fastest.
_INVISIBLE = compiled(r"\p{WB=Format}(?<!\u180e)")  # such as soft hyphens and the marks of direction
_ETHIOPIC_SPACE = compiled(r"፡(?:(?<=\p{L}፡)(?!፡)|(?<=፡፡)\K(?=\w))")  # the word space, or the gap after a stop
_UNSPACED_STOP = compiled(rf"\p{{SB=STerm}}(?<={OWN_STOP})(?=\w)(?!(?<=\d.)\d)")  # but not within the time 10։30
_SPACED_CLOSER = compiled(r"([.!?…])[^\S\n](»(?!\w))")  # « Non ! » ends after the quote
# A short number's stop makes it an ordinal before a small letter. German nouns have capitals, so there it takes a month
# after it or an article before it.
_MONTHS = "Januar|Jänner|Februar|März|April|Mai|Juni|Juli|August|September|Oktober|November|Dezember"
_ARTICLES = "(?<![Ii] )[Aa]m|[Ii]m|[Vv]om|[Zz]u[mr]|[Bb]eim|[Dd]e[rmns]|[Dd]ie|[Dd]as"
_ORDINAL = compiled(
    rf"\.(?<=(?<![^\s(])\d\d?\.)(?:(?= (?:\p{{Ll}}|(?:{_MONTHS})\b))|(?<=\b(?:{_ARTICLES}) \d+\.)(?= ))"
)
# English is left out, since there a hyphen before `and` is more often a dash.
_SUSPENDED = compiled(rf"-(?<=\p{{L}}-)(?=, | (?:{'|'.join(CONJUNCTIONS)})\b)")
# An apostrophe that ends a word belongs to it, unless it may close a quote or is the English possessive of `dogs'`.
_CLOSES_NOTHING = compiled(r"'(?<=[[\p{L}\p{M}]--[sS]]')(?![\w'])(?<!(?<!\w)['`‚]\S.{1,300})")
_FOLLOWERS = _LOWER, _OTHER, _PUNCTUATION = range(3)  # how the word after a stop may start

Splitter = Callable[[str], str]
"""Puts spaces between the words of some strings. Each string is followed by a newline, which must stay."""


def prose_words(strings: str) -> str:
    """The `Splitter` that keeps punctuation, as tokens of its own."""
    words = " ".join(_TOKENS.findall(strings))
    return words.replace(ORDINAL_STOP, ".").replace(OPEN_HYPHEN, "-").replace(OWN_APOSTROPHE, "'")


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
        text = with_ordinary_spaces(composed(_INVISIBLE.sub("", text)))
        for typographic, plain in _TYPOGRAPHY.items():
            text = text.replace(typographic, plain)
        text = _ETHIOPIC_SPACE.sub(" ", text)
        if find_sentences and "»" in text:
            text = _SPACED_CLOSER.sub(r"\1\2", text)
        if find_sentences:
            text = _UNSPACED_STOP.sub(r"\g<0> ", text)
    text = _CLOSES_NOTHING.sub(OWN_APOSTROPHE, text)
    text = _ORDINAL.sub(ORDINAL_STOP, text)
    marked: str = _SUSPENDED.sub(OPEN_HYPHEN, text)
    return marked


def _end_sentences(batch: Batch) -> Batch:
    """Put a `</s>` after each string that ends a sentence."""
    words, ids = batch
    places = np.flatnonzero(np.fromiter(map(_has_stop, words), bool)[ids])
    # Decide once for each pair of a string that ends in a stop and a kind of follower.
    following, following_at = np.unique(ids[places + 1], return_inverse=True)
    followers = np.array([_follower(words[index]) for index in following.tolist()], np.int64)[following_at]
    cases, case_at = np.unique(ids[places].astype(np.int64) * len(_FOLLOWERS) + followers, return_inverse=True)
    pairs = (divmod(case, len(_FOLLOWERS)) for case in cases.tolist())
    ends = np.array([_ends_sentence(words[index], follower) for index, follower in pairs], bool)
    return Batch([*words, END], np.insert(ids, places[ends[case_at]] + 1, len(words)))


def _has_stop(string: str) -> bool:
    last = string[-1]
    return not (last.isalnum() or last == ",") and bool(_ENDING.match(string))


def _follower(string: str) -> int:
    start = _BEGINNING.match(string)
    return _OTHER if not start else _LOWER if start["lower"] else _PUNCTUATION


@lru_cache(1 << 18)
def _ends_sentence(string: str, follower: int) -> bool:
    """Whether a string that has a stop ends its sentence, given how the next string starts."""
    ending = _ENDING.match(string)
    assert ending
    word, stop = string[: ending.start()], ending["stop"]
    if follower == _PUNCTUATION or (follower == _LOWER and ending["closers"]):  # "Why?" she asked.
        return False
    if stop != ".":
        return follower != _LOWER or stop not in "?!…:"  # Vem? perguntou.
    # Before a small letter, a period may belong to an ellipsis, an ordinal (Croatian 2003. godine) or a numeral. In
    # Armenian it is a semicolon.
    if word.endswith(".") or word[-1:].isdigit() or word.lstrip("\"'([«") == "I":
        return follower != _LOWER
    if follower == _LOWER and _ARMENIAN.match(word[-1:]):
        return False
    is_long_word = len(word) > 6 and word[-7:].isalpha()  # No abbreviation is, and this is quicker to see.
    return is_long_word or not _SHORTENED.search(word[-_LONGEST_SHORTENED:] + stop)


def _split_strings(batch: Batch, splitter: Splitter) -> Batch:
    """Split each string that is not all letters into its words."""
    # Those strings are tokenized in one call, a line each. `ends` has where each one's parts end.
    plain = np.fromiter(map(str.isalpha, batch.words), bool)
    plain[BOUNDARY] = True
    mixed = list(compress(batch.words, (~plain).tolist()))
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
    return Batch([*compress(batch.words, plain.tolist()), *parts.words[1:]], table[places])
