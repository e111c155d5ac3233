"""What Unicode says of letters and punctuation, as patterns for the `regex` module in its version 1 syntax.

The properties are those of UAX #29, on text segmentation: WB is Word_Break, and SB is Sentence_Break. Its boundaries
are not used whole, since they part hyphenated words and Burmese syllables. Where people type an ASCII mark in place of
their script's own, the letter before it tells which mark it is.
"""

import regex

# Before a text is split at spaces, these stand in for the marks and spaces whose meaning depends on their neighbours.
# Unicode keeps their code points for internal use.
ORDINAL_STOP = "\ufdd0"  # 3. Mai
OPEN_HYPHEN = "\ufdd1"  # talous- ja rahaliitto
THOUSANDS = "\ufdd3"  # 10 000
GAP = "\ufdd4"  # 1 1/2, or two groups of digits that may or may not be one number
OWN_APOSTROPHE = "\ufdd5"  # un po' di

NO_BREAK_SPACES = "\u00a0\u2009\u202f"
LINE_END_OR_MARKER = r"\n|<unk>|<UNK>|</?s>"
ENGLISH_CLITIC = r"(?i:n't|'(?:s|re|ve|ll|d|m))"

# The ALetters include the marks that Armenian writes inside a word, and Hebrew's geresh. Unicode leaves out Mongolian's
# invisible U+180E, Devanagari's sign of abbreviation, and the four signs that stand for Burmese endings.
WORD_CHARACTER = r"[[\w\p{No}\p{WB=ALetter}\u180e॰၌-၏]--_]"

INNER_MARK = "|".join(
    [
        r"[\p{WB=MidLetter}&&[\p{Hebrew}\p{Armenian}]]",
        r'"(?<=\p{WB=Hebrew_Letter}\p{M}*")(?=\p{WB=Hebrew_Letter})',  # the gershayim of an acronym
        r"[·`](?<=\p{Cased}.)(?=\p{Cased})",  # Catalan col·legi, Ukrainian п`ять; in Korean the dot parts words
        r":(?:(?<=[\p{Lu}\d]:)(?=\p{Ll})|(?=\p{Ll}(?!\w)))",  # Finnish EU:ssa, Swedish s:t
    ]
)
"""A mark that belongs to the word if letters stand on both sides. Hyphens and apostrophes are left to the caller."""

# Greek words end in these consonants only by elision, as απ' does, and its numerals end in a tonos.
FINAL_MARK = r"'(?<=[βγδζθκλμξπρστφχψ].)|[᾽΄](?<=\p{Greek}.)"
"""A mark that belongs to the word that it ends."""

# Unicode counts the Burmese ၊ among the stops, but it is used as a comma. It leaves out the ׃ that ends a Hebrew verse.
OWN_STOP = r"[[\p{SB=STerm}׃]--[!?၊]]"
"""A stop that has no other use, so that it ends a sentence even with no space after it."""

# Amharic's full stop is often typed as two word spaces or colons, Armenian's as a colon, and Greek's question mark is
# the semicolon.
DOUBLED_STOP = r"፡፡|::(?<=\p{Ethiopic}::)"
_ARMENIAN_COLON = r":(?<=\p{Armenian}\p{SB=Close}*:)"
STOP = rf"(?:[.!?…．]|{OWN_STOP}|{DOUBLED_STOP}|{_ARMENIAN_COLON}|(?<=[\p{{Greek}}&&\p{{Ll}}]);)"
_OWN_COMMA = r"[\p{Terminal_Punctuation}၊]"  # once the stops are taken out

CLOSER = r"[[\p{SB=Close}_]--\p{Ps}]"
OPENER = r"[[\p{SB=Close}¿¡_—\-]--\p{Pe}]"
UNSPACED_LETTER = r"[\p{Line_Break=Complex_Context}\p{Tibetan}]"  # Thai, Lao, Khmer, Burmese and their kin
IDEOGRAPH_OR_KANA = r"[\p{Han}\p{Hiragana}\p{Katakana}ー]"


def compiled(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern, regex.VERSION1)


def with_ordinary_spaces(text: str) -> str:
    """`text` without no-break spaces. Typesetters put them just where our rules look for a space, as in `3. Mai`."""
    for space in NO_BREAK_SPACES:
        text = text.replace(space, " ")
    return text


def as_ascii(text: str) -> str:
    """`text` with each stop of another script as `!`, each comma as `,` and each quote as `"`."""
    text = compiled(rf"{DOUBLED_STOP}|{_ARMENIAN_COLON}").sub("!", text)
    characters = "".join(character for character in set(text) if not character.isascii())
    for kind, plain in [(OWN_STOP, "!"), (_OWN_COMMA, ","), (r"\p{Quotation_Mark}", '"')]:
        for mark in compiled(kind).findall(characters):
            text = text.replace(mark, plain)
    return text
