"""Words as they are said, and as a recognizer's lexicon lists them. Sentences are found as in prose."""

import re
from functools import cache

import regex

from wordclust.text.batch import UNKNOWN
from wordclust.text.tokenizers.marks import (
    ENGLISH_CLITIC,
    FINAL_MARK,
    GAP,
    INNER_MARK,
    LINE_END_OR_MARKER,
    NO_BREAK_SPACES,
    ORDINAL_STOP,
    OWN_APOSTROPHE,
    THOUSANDS,
    WORD_CHARACTER,
    compiled,
    with_ordinary_spaces,
)
from wordclust.text.tokenizers.numbers import SCALES, Speller
from wordclust.text.tokenizers.prose import Splitter

_LETTERS = rf"\p{{L}}[{WORD_CHARACTER}--\p{{N}}]*"
_WORDS = compiled(
    rf"{LINE_END_OR_MARKER}|{_LETTERS}(?:(?:'|{INNER_MARK}){_LETTERS})*(?:{OWN_APOSTROPHE}|{FINAL_MARK})?"
)
_INTONATION = compiled("[՛՜՞]")  # Armenian writes its stress, exclamation and question marks inside the word.
_PARTED_CLITIC = re.compile(rf" (?=[nN]?')(?<=\w )(?={ENGLISH_CLITIC}(?![\w'-]))")  # did n't, in treebanks

_WITH_DIGITS = compiled(
    rf"(?<![\p{{L}}\p{{M}}])[\p{{L}}\p{{M}}]*+\p{{N}}(?:[\p{{L}}\p{{M}}\p{{N}}]|[.,:/{THOUSANDS}](?=\d)|'(?=s))*"
)
# All that bears on a number's value is taken with it, so that it is said whole or not at all. Letters without case are
# left out, since their scripts may write the next word with no space.
_CASED = r"[\p{Cased}--\p{Georgian}]"
_NUMBER = compiled(
    r"(?:[-−–+±](?<=(?:^|[=~])[\p{Ps}\"'«]{0,3}.))?"  # a sign, but not the hyphen of COVID-19
    rf"(?:[$£€][-−]?|(?<!{_CASED}){_CASED}++)?(?:(?<![\w.,)])[.,])?"  # what may come first: $5, mp3, .5
    r"\p{N}(?:"
    rf"[\p{{N}}{_CASED}{GAP}{ORDINAL_STOP}]"
    r"|[^\s\p{L}\p{N}%$£€，、]{1,2}(?<!--)(?=\p{N})"  # the marks between digits, but for those that part a list
    rf"|(?<=\p{{N}})[':](?={_CASED})|(?<=\d[apAP])\.(?=[mM])|\.(?=º)"  # 1990's, Finnish 5:n, 5p.m.
    r"|(?<=[$£€][\d.,]{1,20})-(?=(?i:thousand|[mb]illion|trillion))"  # $5-million
    r"|(?<=\d)-(?=\p{Cyrillic}{1,3}\b)"  # Russian 5-й
    r")*"
)
_STRING_WITH_NUMERAL = compiled(r"(?m)^[^\n\p{N}]*+\p{N}.*")
_UNSAID_SYMBOL = compiled(r"[\p{Sc}‰°٪％]|(?<![^\n])[−±](?=\n)")

_NO_BREAK_THOUSANDS = compiled(rf"[{NO_BREAK_SPACES}](?<=\d.)(?=\d{{3}}(?!\d))")
_SPACED_THOUSANDS = compiled(r"(?<![\w.,:/-])\d{1,3}(?: \d{3}(?!\d))+")
_SPACE_IN_ENGLISH = compiled(
    r"[\d)]\K (?:"
    rf"(?<=[$£€][\d.,]{{1,20}} ) *+(?=(?i:{'|'.join(SCALES)})\b)(?!.['-])"  # $5 million, but not $5 B-movies
    r"|(?<=(?<![\w.,:/-])-?\d{1,3} )(?=[1-7]/[2348](?![\d/])|[¼-¾⅐-⅞])"  # 1 1/2
    r"|(?<=\(\d{3}\) |\b\d{3} )(?=\d{3}[- ]\d{4}\b)|(?<=\b\d{3}\)? \d{3} )(?=\d{4}\b)"  # (555) 123 4567
    r")"
)
_BEFORE_FRACTION = compiled(r"(?<=\d)(?=[¼-¾⅐-⅞])")
# 10:00 am and $ 5 are said as 10:00am and $5 are.
_NEEDLESS_SPACE = compiled(r"[\d$£€]\K (?:(?<=\d[:.]\d\d )(?=(?i:[ap]\.?m)\b)|(?<=(?<!\d ?)[$£€] )(?=\d))")


def join_spoken(text: str, language: str | None) -> str:
    """Mend what is said as one but written with a space, before the text is split at spaces."""
    if "'" in text:
        text = _PARTED_CLITIC.sub("", text)
    if not text.isascii():
        text = with_ordinary_spaces(_NO_BREAK_THOUSANDS.sub(THOUSANDS, text))
    if language and language.startswith("en"):
        text = _SPACE_IN_ENGLISH.sub(GAP, _NEEDLESS_SPACE.sub("", text))
    if language:
        text = _SPACED_THOUSANDS.sub(_join_groups, text)
    return text


def _join_groups(groups: regex.Match[str]) -> str:
    """`10 000` is one number. `12 300` may be one or two, and the gap makes it unknown."""
    digits: str = groups[0]
    return digits.replace(" ", THOUSANDS if digits.endswith(" 000") else GAP)


@cache
def spoken_words(language: str | None) -> Splitter:
    """The `Splitter` that drops punctuation, and spells numbers in `language` or else makes each an `<unk>`."""
    if language is None:
        return lambda strings: _words(_WITH_DIGITS.sub(f" {UNKNOWN} ", strings))
    speller = Speller(language)

    def say_numbers(string: regex.Match[str]) -> str:
        said: str = _NUMBER.sub(lambda number: f" {speller.say(number[0])} ", _BEFORE_FRACTION.sub(GAP, string[0]))
        return said

    def splitter(strings: str) -> str:
        strings = _STRING_WITH_NUMERAL.sub(say_numbers, strings)
        strings = _UNSAID_SYMBOL.sub(f" {UNKNOWN} ", strings).replace("%", f" {speller.percent} ")
        return _words(strings.replace("&", " and ") if speller.language == "en" else strings)

    return splitter


def _words(strings: str) -> str:
    return " ".join(_WORDS.findall(_INTONATION.sub("", strings))).replace(OWN_APOSTROPHE, "'")
