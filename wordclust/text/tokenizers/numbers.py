"""Numbers as they are said. A number is said only if the whole of it has a known form, and is otherwise `<unk>`.

num2words spells the whole numbers. Its decimals and signs are wrong in several languages, so those are built here.
"""

import math
import unicodedata
from functools import cached_property, lru_cache, partial

import regex

from wordclust.runtime.errors import Flag, InputError, missing_extra, suggest
from wordclust.text.batch import UNKNOWN
from wordclust.text.tokenizers.marks import GAP, ORDINAL_STOP, THOUSANDS

_LONGEST = 40  # characters of a number that is said
# num2words 0.5.14 says another value, or never ends, from these numbers on.
_TOO_LARGE = {"am": 1100, "az": 11_000, "cy": 10**9, "ro": 10**12, "tet": 100_000, "tr": 101_000}
_USUALLY_TOO_LARGE = 10**13
_LONGEST_QUANTITY = 7  # digits with no separator; more make a code or a telephone number
_YEARS = range(1100, 2100)

# The other languages have a decimal comma, and part thousands with spaces.
_DECIMAL_POINT = {"am", "bn", "cy", "en", "es_GT", "es_NI", "he", "hi", "ja", "kn", "ko", "te", "th", "zh"}
_POINT_FOR_THOUSANDS = {"az", "ca", "da", "de", "es", "id", "is", "it", "nl", "pt", "ro", "sl", "sr", "tr", "vi"}
_POINT_WORDS = {"ar": "فاصلة", "ru": "запятая", "tr": "virgül", "vi": "phẩy"}  # where num2words does not show one
_ORDINAL_ENDINGS = {
    **dict.fromkeys(["cs", "da", "de", "fi", "hu", "is", "lv", "no", "pl", "sk", "sl", "sr", "tr"], ORDINAL_STOP),
    **dict.fromkeys(["es", "it", "pt"], r"\.?º"),
    "en": "(?i:st|nd|rd|th)",
    "fr": "(?<=^1)er|e|i?ème",
    "nl": "e|de|ste",
}
_PERCENT = {
    "en": "percent", "de": "Prozent", "es": "por ciento", "fr": "pour cent", "it": "per cento", "nl": "procent",
    "pt": "por cento", "sv": "procent",
}  # fmt: skip
_CURRENCIES = {"$": ("dollar", "cent"), "£": ("pound", "penny"), "€": ("euro", "cent")}
SCALES = {
    **dict.fromkeys(["k", "thousand"], "thousand"),
    **dict.fromkeys(["m", "mn", "mln", "million"], "million"),
    **dict.fromkeys(["b", "bn", "bln", "billion"], "billion"),
    **dict.fromkeys(["tn", "trn", "trillion"], "trillion"),
}
"""What may follow a sum of money in English."""

_OTHER_DIGIT = regex.compile(r"(?![0-9])\d")
_SIGN = r"(?P<sign>[-−+]?)"
_TELEPHONE = regex.compile(
    rf"(?:\+?1[-.{GAP}])?(?:\d{{3}}[-.{GAP}]|\d{{3}}\)[-{GAP}]?)\d{{3}}[-.{GAP}]\d{{4}}|\d{{3}}-\d\d-\d{{4}}"
)
_TIME = regex.compile(  # 10:30, or 10.30am and 10am
    r"(?i)(?P<hour>[01]?\d|2[0-3])(?:(?::|\.(?=\d\d[ap]))(?P<minute>[0-5]\d)|(?=[ap]))(?P<half>[ap]\.?m)?"
)
_FRACTION = regex.compile(rf"{_SIGN}(?:(?P<whole>[1-9]\d*)[-{GAP}])?(?P<top>[1-9]\d?)(?P<bar>[/⁄])(?P<bottom>[1-9]\d?)")
_USUAL_DENOMINATORS = (2, 3, 4, 8)  # Other pairs are more often dates and scores, as 9/11 and 5/10 are.
_MONEY = regex.compile(
    rf"(?i){_SIGN}(?P<currency>[$£€])(?P<amount>[\d.,{THOUSANDS}]+)(?:[-{GAP}]?(?P<scale>{'|'.join(SCALES)}))?"
)
_COMMA_THOUSANDS = regex.compile(r"\D?[1-9]\d?\d?,\d{3}")
_DECADE = regex.compile(r"(?i)([1-9]0|(?:1[1-9]|20)\d0)'?s")
_WITH_LETTERS = regex.compile(rf"(\p{{L}}*)([-−+]?[\d.,{THOUSANDS}]+)((?:\p{{L}}+|'s)?)")  # mp3, 5km


class _UncertainError(Exception):
    """A number might be read in more than one way, or cannot be spelled."""


class Speller:
    """Says numbers in one of num2words's languages."""

    def __init__(self, language: str) -> None:
        try:
            from num2words import CONVERTER_CLASSES, num2words
        except ImportError:
            raise missing_extra("spelling numbers out", "speech") from None
        if language not in CONVERTER_CLASSES:
            remedy = suggest(language, CONVERTER_CLASSES)
            raise InputError(Flag("numbers"), f" knows no language {language!r}: {remedy}")
        self._num2words = lru_cache(1 << 14)(partial(num2words, lang=language))
        self.language = language.partition("_")[0]
        ending = _ORDINAL_ENDINGS.get(self.language, "(?!)")
        self._ordinal_form = regex.compile(rf"([1-9]\d{{0,2}}(?:,\d{{3}})*|[1-9]\d*)(?:{ending})")
        self.percent = _PERCENT.get(self.language, UNKNOWN)
        self._has_point = bool({language, self.language} & _DECIMAL_POINT)
        point = "." if self._has_point else ","
        thousands = "," if self._has_point else "." if self.language in _POINT_FOR_THOUSANDS else ""
        self._decimal = regex.compile(
            rf"{_SIGN}(?P<whole>[1-9]\d{{0,2}}(?:[{thousands}٬{THOUSANDS}]\d{{3}})+|\d*)(?:[{point}٫](?P<part>\d+))?"
        )

    def say(self, written: str) -> str:
        """A string with digits in it as words, or else as `<unk>`."""
        try:
            if len(written) > _LONGEST:
                raise _UncertainError
            if not written.isascii():
                written = "".join(map(_plain_digits, written))
                if _OTHER_DIGIT.search(written):  # `regex` may know digits that are too new for Python.
                    raise _UncertainError
            if ordinal := self._ordinal_form.fullmatch(written):
                return self._ordinal(ordinal[1])
            written = written.removesuffix(ORDINAL_STOP)
            return self._in_english(written) if self.language == "en" else self._number(written, may_be_year=True)
        except _UncertainError:
            return UNKNOWN

    def _number(self, written: str, may_be_year: bool = False) -> str:
        """A whole number or a decimal, with any sign, or a string of digits."""
        found = self._decimal.fullmatch(written)
        if not found or not (found["whole"] or found["part"]):
            raise _UncertainError
        whole, part = found["whole"], found["part"]
        if written.isdecimal():
            if whole.startswith("0") or len(whole) > _LONGEST_QUANTITY:
                return self._digits(whole)
            if may_be_year and int(whole) in _YEARS and self.language in ("en", "de"):
                return self._spell(int(whole), "year")
        # In a language with a decimal comma, 1,000 is still often a thousand. And 01.5 or -05 is part of a date.
        if (whole.startswith("0") and whole != "0") or (not self._has_point and _COMMA_THOUSANDS.fullmatch(written)):
            raise _UncertainError
        said = self._spell(int("".join(filter(str.isdecimal, whole)))) if whole else ""
        if part:
            said += f" {_certain(self._point_word)} {self._digits(part)}"
        return self._signed(found["sign"], said)

    def _ordinal(self, digits: str) -> str:
        if self.language != "en" and len(digits) > 3:
            raise _UncertainError
        return self._spell(int(digits.replace(",", "")), "ordinal")

    def _digits(self, written: str) -> str:
        return " ".join(self._spell(int(digit)) for digit in written if digit.isdecimal())

    def _signed(self, sign: str, said: str) -> str:
        if sign == "+" and self.language != "en":
            raise _UncertainError
        if sign == "+":
            return f"plus {said}"
        return f"{_certain(self._minus_word)} {said}" if sign else said

    def _spell(self, number: float, form: str = "cardinal") -> str:
        if number >= _TOO_LARGE.get(self.language, _USUALLY_TOO_LARGE):
            raise _UncertainError
        try:
            said = str(self._num2words(number, to=form))
        except Exception:  # Each language has its own error for a number or a form that it lacks.
            raise _UncertainError from None
        if any(map(str.isdigit, said)):
            raise _UncertainError
        return _certain(said)

    @cached_property
    def _point_word(self) -> str:
        return _POINT_WORDS.get(self.language) or self._word_between(7.5, self._spell(7), self._spell(5))

    @cached_property
    def _minus_word(self) -> str:
        return self._word_between(-5, "", self._spell(5))

    def _word_between(self, number: float, before: str, after: str) -> str:
        """The word that num2words says between two others in `number`, or "" if it says that in another way."""
        found = regex.fullmatch(rf"{before}\s*([\p{{L}}\p{{M}}]+)\s*{after}", self._spell(number))
        return found[1] if found else ""

    def _in_english(self, written: str) -> str:
        if _TELEPHONE.fullmatch(written):
            return self._signed("+" if written[0] == "+" else "", self._digits(written))
        if found := _TIME.fullmatch(written):
            return self._time(int(found["hour"]), int(found["minute"] or 0), found["half"] or "")
        if found := _FRACTION.fullmatch(written):
            return self._signed(found["sign"], self._fraction(found))
        if found := _MONEY.fullmatch(written):
            return self._signed(found["sign"], self._money(found["amount"], found["currency"], found["scale"]))
        if found := _DECADE.fullmatch(written):
            said = self._number(found[1], may_be_year=True)
            return said[:-1] + "ies" if said.endswith("y") else said + "s"
        if found := _WITH_LETTERS.fullmatch(written):
            before, number, after = found.groups()
            said = self._number(number, may_be_year=after in ("", "'s"))
            if after.lower() in ("bn", "mln", "bln"):  # A lone m or b may be a unit, or part of a name.
                after = SCALES[after.lower()]
            return f"{before} {said}{after}" if after == "'s" else f"{before} {said} {after}"
        raise _UncertainError

    def _time(self, hour: int, minute: int, half_of_day: str) -> str:
        if hour == 0:  # 0:30 is a length of time as often as a time of day.
            raise _UncertainError
        if minute:
            return f"{self._spell(hour)} {'oh ' if minute < 10 else ''}{self._spell(minute)} {half_of_day}"
        return f"{self._spell(hour)} " + (half_of_day or ("o'clock" if hour <= 12 else "hundred"))

    def _fraction(self, found: regex.Match[str]) -> str:
        top, bottom = int(found["top"]), int(found["bottom"])
        is_surely_fraction = found["bar"] == "⁄" or bottom in _USUAL_DENOMINATORS
        if top >= bottom or math.gcd(top, bottom) > 1 or not is_surely_fraction:
            raise _UncertainError
        parts = {2: "half", 4: "quarter"}.get(bottom) or self._spell(bottom, "ordinal")
        count = "a" if found["whole"] and top == 1 and bottom <= 4 else self._spell(top)
        said = f"{count} {parts}s" if top > 1 else f"{count} {parts}"
        return f"{self._number(found['whole'])} and {said}" if found["whole"] else said

    def _money(self, amount: str, currency: str, scale: str | None) -> str:
        unit, hundredth = _CURRENCIES[currency]
        if scale:  # The pattern ignores case, and so also takes spellings such as MİLLİON, which are not listed.
            return f"{self._quantity(amount)} {_certain(SCALES.get(scale.lower(), ''))} {unit}s"
        whole, _, cents = amount.partition(".")
        if len(cents) != 2 or not cents.isdecimal():
            return self._counted(amount, unit)
        if not whole.strip("0"):
            return self._counted(cents, hundredth)
        return self._counted(whole, unit) + (f" {self._counted(cents, hundredth)}" if int(cents) else "")

    def _counted(self, amount: str, unit: str) -> str:
        plural = "pence" if unit == "penny" else f"{unit}s"
        return f"{self._quantity(amount)} {unit if amount.lstrip('0') == '1' else plural}"

    def _quantity(self, amount: str) -> str:
        """An amount, which is never a year or a string of digits."""
        return self._spell(int(amount)) if amount.isdecimal() else self._number(amount)


def _certain(said: str) -> str:
    """`said`, unless it is empty because there is no word for it."""
    if not said:
        raise _UncertainError
    return said


def _plain_digits(character: str) -> str:
    """A digit of any script as an ASCII one, and ½ as 1⁄2."""
    if "⁄" in (decomposed := unicodedata.normalize("NFKD", character))[1:]:
        return decomposed
    return str(int(character)) if character.isdecimal() else character
