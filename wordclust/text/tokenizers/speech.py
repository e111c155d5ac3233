"""Words as they are said, and as a recognizer's lexicon lists them. Sentences are found as in prose."""

from collections.abc import Callable
from functools import cache, partial

import regex

from wordclust.runtime.errors import Flag, InputError, missing_extra, suggest
from wordclust.text.batch import UNKNOWN
from wordclust.text.tokenizers.prose import ORDINAL_STOP, Splitter

_LETTERS = r"\p{L}[\p{L}\p{M}\u200c\u200d]*"
_WORDS = regex.compile(rf"\n|<unk>|<UNK>|</?s>|{_LETTERS}(?:(?:'|(?<=\p{{Lu}}):(?=\p{{Ll}})){_LETTERS})*")
_WITH_DIGITS = regex.compile(r"(?<![\p{L}\p{M}])[\p{L}\p{M}]*+\p{N}(?:[\p{L}\p{M}\p{N}]|[.,:/](?=\d)|'(?=s))*")
_NUMBER = regex.compile(
    r"(?P<currency>[$£€])?(?P<digits>\d+(?:[.,]\d+)*)"
    rf"(?P<ending>{ORDINAL_STOP}|(?i:st|nd|rd|th|'?s|e|er|ème|º)(?!\w))?|\p{{N}}"
)
_PARTED_CLITIC = regex.compile(r" (?<=\w )(?=(?i:n't|'(?:s|re|ve|ll|d|m))(?![\w'-]))")  # did n't, in treebanks
_SPACED_THOUSANDS = regex.compile(r"[\u00a0\u2009\u202f](?<=\d.)(?=\d{3}(?!\d))")
_LARGE_SUM = regex.compile(r"([$£€])(\d[\d.,]* (?:thousand|[mb]illion|trillion))\b")

_DECIMAL_POINT = {"am", "bn", "en", "he", "ja", "kn", "ko", "te", "th"}  # the other languages write a comma
_CURRENCIES = {"$": ("dollar", "cent"), "£": ("pound", "penny"), "€": ("euro", "cent")}
_PERCENT = {
    "en": "percent", "de": "Prozent", "es": "por ciento", "fr": "pour cent", "it": "per cento", "nl": "procent",
    "pt": "por cento", "sv": "procent",
}  # fmt: skip
_YEARS = range(1100, 2100)  # four digits with no separator, which are said as a year is


def join_spoken(text: str, language: str | None) -> str:
    """Mend what is said as one but written with a space, before the text is split at spaces."""
    text = _PARTED_CLITIC.sub("", text) if "'" in text else text
    if language and language.startswith("en"):
        text = _LARGE_SUM.sub(lambda found: f"{found[2]} {_CURRENCIES[found[1]][0]}s", text)
    return text if text.isascii() else _SPACED_THOUSANDS.sub("", text)


@cache
def spoken_words(language: str | None) -> Splitter:
    """The `Splitter` that drops punctuation, and spells numbers in `language` or else makes each an `<unk>`."""
    if language is None:
        return lambda strings: " ".join(_WORDS.findall(_WITH_DIGITS.sub(f" {UNKNOWN} ", strings)))
    try:
        from num2words import CONVERTER_CLASSES, num2words
    except ImportError:
        raise missing_extra("spelling numbers out", "speech") from None
    if language not in CONVERTER_CLASSES:
        raise InputError(Flag("numbers"), f" knows no language {language!r}: {suggest(language, CONVERTER_CLASSES)}")
    base = language[:2]
    say = partial(_say, spell=partial(num2words, lang=language), language=base)

    def splitter(strings: str) -> str:
        strings = _NUMBER.sub(lambda number: f" {say(number)} ", strings)
        strings = strings.replace("%", f" {_PERCENT.get(base, UNKNOWN)} ")
        return " ".join(_WORDS.findall(strings.replace("&", " and ") if base == "en" else strings))

    return splitter


def _say(number: regex.Match[str], spell: Callable[..., str], language: str) -> str:
    if not number["digits"]:  # such as ½
        return UNKNOWN
    try:
        if language == "en":
            return _in_english(number["digits"], number["ending"] or "", number["currency"], spell)
        if number["ending"] and number["digits"].isdecimal() and not number["ending"].endswith("s"):
            return spell(int(number["digits"]), to="ordinal")
        return _cardinal(number["digits"], spell, language)
    except Exception:  # each of num2words's languages has its own error for a number or a form that it lacks
        return UNKNOWN


def _in_english(digits: str, ending: str, currency: str | None, spell: Callable[..., str]) -> str:
    if currency:
        unit, hundredth = _CURRENCIES[currency]
        whole, _, cents = digits.partition(".")
        if len(cents) != 2:
            whole, cents = digits, "00"
        said = f"{_cardinal(whole, spell, 'en')} {_counted(unit, whole)}"
        return f"{said} {spell(int(cents))} {_counted(hundredth, cents)}" if int(cents) else said
    if ending.lower() in ("st", "nd", "rd", "th"):
        return spell(int(digits.replace(",", "")), to="ordinal")
    said = _cardinal(digits, spell, "en")
    if ending.lower() in ("s", "'s"):  # the 1990s
        return said[:-1] + "ies" if said.endswith("y") else said + "s"
    return f"{said} {ending}"


def _counted(unit: str, digits: str) -> str:
    return unit if digits.lstrip("0") == "1" else "pence" if unit == "penny" else unit + "s"


def _cardinal(digits: str, spell: Callable[..., str], language: str) -> str:
    point, comma = ".," if language in _DECIMAL_POINT else ",."
    if digits.isdecimal():
        if digits.startswith("0"):  # a code, or the minutes of a time
            return " ".join(spell(int(digit)) for digit in digits)
        is_year = int(digits) in _YEARS and language in ("en", "de")
        return spell(int(digits), to="year" if is_year else "cardinal")
    if found := regex.fullmatch(rf"(\d{{1,3}}(?:[{comma}]\d{{3}})+|\d+)(?:[{point}](\d+))?", digits):
        whole = found[1].replace(comma, "")
        return spell(float(f"{whole}.{found[2]}") if found[2] else int(whole))
    return " ".join(_cardinal(part, spell, language) for part in regex.split("[.,]", digits))  # a date or a version
