"""`--numbers` says a number rightly, or else as `<unk>`."""

import random
from decimal import Decimal

import pytest
from num2words import CONVERTER_CLASSES

from wordclust.text.settings import Tokenizer
from wordclust.text.tokenizers.tokenize import tokenize_line


def said(written, language="en"):
    return " ".join(tokenize_line(written, Tokenizer(tokenize="speech", numbers=language)))


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("-5 (−5) +5 COVID-19 so--5", "minus five minus five plus five COVID nineteen so five"),
        (".5%, 1.10, end.5", "point five percent one point one zero end five"),
        ("1/2, 3/4, 1 1/2, 2-3/8, 1½", "one half three quarters one and a half two and three eighths one and a half"),
        ("10:00, 10:05, 14:00", "ten o'clock ten oh five fourteen hundred"),
        ("10:00 am, 10.30pm, 5p.m.", "ten am ten thirty pm five p m"),
        ("$2.5bn, $5 Million, 5m", "two point five billion dollars five million dollars five m"),
        ("$0.50, -£1.01, $ 1100", "fifty cents minus one pound one penny one thousand one hundred dollars"),
        ("$5\u00a0million, $6  bn, 1\u00a01/2", "five million dollars six billion dollars one and a half"),
        ("$5 million-$6 million", "five million dollars six million dollars"),
        ("'$5 million', $5 B-movies, $01", "five million dollars five dollars B movies one dollar"),
        ("the 80s, 1900's, 100s", "the eighties nineteen hundreds one hundred s"),
        ("¥500, 5°", "<unk> five hundred five <unk>"),
        ("555-123-4567", "five five five one two three four five six seven"),
        ("(555) 123 4567", "five five five one two three four five six seven"),
        ("12345678", "one two three four five six seven eight"),
        ("10 000, in 1990 200", "ten thousand in nineteen ninety two hundred"),
    ],
)
def test_english(written, expected):
    assert said(written) == expected


@pytest.mark.parametrize(
    ("language", "written"),
    [
        ("en", "9/11|24/7|1/2/2020|5-10|555-1234|0:30|16:9|10:30:15|1.2.3|1,23|0,500|1e5|10^6|10²|±5|12 300|$1.5T"),
        ("en", "9" * 5000),
        ("en", "$5 MİLLİON|$5 thouſand"),
        ("fr", "1re|21er|3.14|1.000|12 500|10h30|1/2"),
        ("de", "1990er|1,000|3.5|12.05.2020"),
        ("ru", "5-й"),
        ("am", "1234567"),  # num2words never ends
        ("az", "11000"),  # it says 10000
        ("tr", "101001"),  # it says 100001
        ("bn", "-5"),  # it says 5
        ("vi", "-5"),  # it says 15
    ],
    ids=lambda value: value[:8],
)
def test_what_is_not_certain_is_unknown(language, written):
    assert {said(number, language) for number in written.split("|")} == {"<unk>"}


@pytest.mark.parametrize(
    ("language", "written", "expected"),
    [
        ("fr", "10 000, 1er, 2e, -3,50", "dix mille premier deuxième moins trois virgule cinq zéro"),
        ("fr", "il a 5. et", "il a cinq et"),
        ("tr", "3,05", "üç virgül sıfır beş"),
        ("es_GT", "1,000", "mil"),
        ("es", "1.000 1.º", "mil primero"),
        ("ja", "1,000円です", "千 円です"),
    ],
)
def test_other_languages(language, written, expected):
    assert said(written, language) == expected


def test_digits_that_python_may_not_know_are_not_skipped():
    assert said("\U00011f51") in ("one", "<unk>")  # Kawi, since Unicode 15
    assert said("1\U00011f51") in ("eleven", "<unk>")


def test_no_language_says_two_values_alike():
    numbers = [
        "5",
        "-5",
        "15",
        "50",
        "0,5",
        "0,05",
        "10001",
        "11001",
        "100001",
        "101001",
        "110001",
        "100011",
        "1234567",
    ]
    for language in CONVERTER_CLASSES:
        spoken = [words for number in numbers if (words := said(number, language)) != "<unk>"]
        assert len(set(spoken)) == len(spoken) >= 3, language


def value_of(words):
    """A naive reader of English numbers."""
    small = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
    values = {word: value for value, word in enumerate(f"{small} seventeen eighteen nineteen".split())}
    values |= {w: 10 * n for n, w in enumerate("twenty thirty forty fifty sixty seventy eighty ninety".split(), 2)}
    scales = {"thousand": 10**3, "million": 10**6, "billion": 10**9}
    whole, _, part = words.removeprefix("minus").partition("point")
    total = group = 0
    for word in whole.split():
        if word in scales:
            total, group = total + group * scales[word], 0
        elif word != "and":
            group = group * 100 if word == "hundred" else group + values[word]
    value = Decimal(f"{total + group}.{''.join(str(values[word]) for word in part.split())}")
    return -value if words.startswith("minus") else value


def test_english_numbers_read_back_as_their_values():
    draw = random.Random(0)
    for _ in range(300):
        whole = draw.randrange(10 ** draw.randrange(1, 12))
        part = "".join(draw.choices("0059", k=draw.randrange(12)))
        written = f"{draw.choice(['', '-'])}{whole:,}.{part}".rstrip(".")
        assert value_of(said(written)) == Decimal(written.replace(",", "")), written
