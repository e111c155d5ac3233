"""What the start of a file shows it to hold besides text. These tests serve only to refuse, and to try advice.

Each looks for something that people do not write, in the same place on most lines.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from wordclust.runtime.errors import Flag
from wordclust.text.formats import tagged

MOST = 0.8  # of the lines; the rest may be headers, or messages that run on
_MOST_CODED = 0.6  # of the lines of prose. In a diary, every second one may be a date.
_FEWEST_LINES = 4  # that can show a pattern
_GIVE_TEXT = "give the text that it was made from"


class Finding(NamedTuple):
    """Why a file is no plain text."""

    cause: str  # which follows the file's name
    remedy: str = ""  # if no option can read such a file
    option: Flag | None = None  # one that may read it, and has yet to be tried


_ENDS_IN_COUNTS = Finding("has a count at the end of each line", _GIVE_TEXT)
_INLINE = r"(?: (?: [ibus] | em | strong | su[bp] | unk ) > | (?: a | font | span ) \  )"  # tags that prose may have
MARKUP = re.compile(
    rf"""(?ix) \s* (?: <!-- [^>]* > \s* )* < (?! {_INLINE} )
    (?: \?xml | !doctype | (?:html|head|body) \b
      | [\w:]+ \ + [\w:]+ = ["'] [^>]* >         # a tag with an attribute
      | [\w:]+ > [\s\S]*? </(?!s>)\w+> )         # a tag, and later a closing one
    """
)
# Files that their first characters give away.
_STARTS = {
    re.compile(r"(?:.*+\n){0,20}?\\data\\\s+ngram +1 *="): Finding("is an ARPA model, not a corpus", _GIVE_TEXT),
    re.compile(r";KategProblem|0:(?:\$,)?\n1:\n2:"): Finding("is mkcls's list of classes, not a corpus", _GIVE_TEXT),
    re.compile(r"version https://git-lfs"): Finding("is a Git LFS pointer, not a corpus", "run git lfs pull"),
    re.compile(r"(?:.*+\n){0,30}?\d+:\d\d[\d:.,]{4,}(?: --> |,)\d+:"): Finding("is a file of subtitles"),
    re.compile(r'File type = "ooTextFile'): Finding("is a file of Praat's"),
    MARKUP: Finding("is HTML or XML"),
}

# Lists have a line of one shape for each word: its pattern, and how many lines make that certain. A log of commands may
# have the same shape, but it comes back to its words.
_NUMBER = r"-?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?"  # with only one way to match, or a near miss takes for ever
_LISTS = {
    re.compile(rf"(\S++)(?:[\t ]{_NUMBER})+ ?"): 2,  # a word and its class, count or vector
    re.compile(r"[01]+\t(\S+)(?:\t\d+)?"): 2,  # wcluster's paths
    re.compile(r"\S++ (?:0\.\d+|1\.0+|[\d.]+e-\d+) (.+)"): 5,  # SRILM's classes
    re.compile(r"(?:\S++ ){1,4}(\S++) \d+"): 50,  # n-grams and their counts, in the order of the alphabet
}

_CODES = (
    r"\\\w+ (?!\S) | [*%]\w+:\s | @\w+:\t",  # markers, such as \tx and *CHI:
    r"__label__ | [A-Z]+ : [a-z]{2}",  # a classifier's labels
    r"\s* \( (?: [^\s()]* \s* (?: \( | $ ) | .* \)\ ?\) \s* $ | \S+ \  \S+ \) \s* $ )",  # part of a bracketed tree
    rf"\s* < (?! {_INLINE} ) [\w:]+ (?: \ [^<>=]*= [^<>]* > | > .* </\w+> \s* $ )",  # an element
    r".{0,24}? \d:\d\d (?: :\d\d | (?i: \s?[ap]m )? (?: \] | \ - | \ < ))",  # 9:15:30, [9:15] or 9:15 <ann>
    r"(?: \S++ \s+ ){0,3} \d+\.\d+ \s+ \d+\.\d+ \s",  # a start and an end, in seconds
    r"\W? (?: \d{4} [-/.] \d\d? [-/.] \d+ | \d\d? [-/.] \d\d? [-/.] \d{4} | \d\d?/\d\d?/\d\d )",  # a date
)
_CODED_LINE = re.compile("|".join(_CODES), re.VERBOSE)
_TAGGED_WORD = re.compile(r"(?<!\S)(\S+)[/_]([^\s/_]{1,20})(?!\S)")
# Words with digits that people start a line with: 7, (7), 1/2, 3:7, 3.1.6, 200g, 21st; A.1, Q7., 1.2(a), $1.50, @ann7.
_WRITTEN_NUMBER = re.compile(
    r"\W?\d{1,5}(?:[/:]\d|(?:\.\d\d?){2,})?(?:\W|[a-z]{1,4})?"
    r"|[A-Z]\.\d\d?\.?|[A-Z]\d\d?[.)]|[\d.]+\(\w+\)|[$£€][\d.,]+|@\w+:?"
)
_CLAUSE = re.compile(r"\s*\W?([1-9]\d{0,2}(?:[.:](?!0\d)\d{1,3})+)[^\w\s]?\s+")  # as in 1.2, or chapter and verse
# A list's mark has a tab after it if a word processor wrote it, and a space within it if a tokenizer did.
_LIST_MARK = re.compile(r"\s*(?:[^\w\s]|o|\(?\w{1,4}[.)]|\[\d+\]|\d+(?:\.\d+){2,}\.?)\t(?!.*\t)|\d{1,3} [.:)] ")
_NO_WORD = re.compile(r"[ \d]|\w[-,=]\w")  # in a cell: several words, a number, or a code such as B-PER
_ID = re.compile(r"(?!.*[]|,;:})>][^\W\d]).*\d.*")  # but not 1|the, whose word would go with it


def find_other_kind(head: str) -> Finding | None:
    """What a file is, if its start shows that it is neither text nor a table of texts."""
    for pattern, finding in _STARTS.items():
        if pattern.match(head, 0, 10_000):
            return finding
    lines = _first_lines(head)
    if 2 * sum(line.replace(" ", "").isdecimal() for line in lines) > len(lines):  # classes, as `apply` writes
        return None
    for pattern, fewest in _LISTS.items():
        words = {found[1] for found in map(pattern.fullmatch, lines) if found}
        if len(lines) >= fewest and len(words) > MOST * len(lines):
            return Finding("is a class file, word vectors or a list of counts, not a corpus", _GIVE_TEXT)
    return None


def find_annotation(head: str) -> Finding | None:
    """What keeps a file that begins with `head` from being plain text, if anything does."""
    lines = _first_lines(head)
    if (finding := find_other_kind(head)) or len(lines) < _FEWEST_LINES:
        return finding
    if tagged.is_in_columns(head):
        return Finding("has a word and its tags on each line", option=Flag("text_format", "conll"))
    coded = [line for line in lines if _CODED_LINE.match(line, 0, 1000)]
    lines = _without_list_marks(lines)
    if finding := _find_columns(lines, "\t", "tabs") or _find_columns(lines, "|", "bars"):
        return finding
    if len(coded) > _MOST_CODED * len(lines):
        return Finding(f"has a code or a time on most lines, as in {coded[-1].strip()[:40]!r}")
    return _find_attached_tags(lines) or _find_tag_column(lines) or _find_ids(lines)


def _first_lines(head: str) -> list[str]:
    """The first 200 lines, less blank ones, and less a last one that may have been cut short."""
    lines = head.split("\n", 400)
    if len(head) > 30_000 or len(lines) > 400:
        lines.pop()
    return list(filter(str.strip, lines))[:200]


def _without_list_marks(lines: list[str]) -> list[str]:
    """Lines less their bullets, and the numbers of their clauses. Unlike times, those go up by one or start again."""
    numbers = [list(map(int, re.findall(r"\d+", found[1]))) for found in map(_CLAUSE.match, lines) if found]
    # Either the last part starts again, as in 1.7 then 2.1, or it is one more than it was, as in 1.2.5 then 1.3.
    steps = [new[-1] <= 1 or [new[-1] - 1] == old[len(new) - 1 : len(new)] for old, new in pairwise(numbers)]
    are_clauses = sum(steps) > 0.6 * len(steps) and any(number[-1] for number in numbers)
    marks = (_LIST_MARK.match(line) or (are_clauses and _CLAUSE.match(line)) for line in lines)
    return [line[mark.end() :] if mark else line for line, mark in zip(lines, marks, strict=True)]


def _find_columns(lines: list[str], delimiter: str, title: str) -> Finding | None:
    rows = [line.strip().split(delimiter) for line in lines if delimiter in line.strip()]
    if len(rows) <= MOST * len(lines):
        return None
    width = sorted(map(len, rows))[len(rows) // 5]  # Four rows in five have at least so many cells.
    columns = list(zip(*(row for row in rows if len(row) >= width), strict=False))
    spaces = ["".join(cells).count(" ") for cells in columns]
    place = spaces.index(max(spaces))  # The text is the column with the most words.
    are_ngrams = place == 0 and spaces[0] and all(cell.count(" ") < 4 for cell in columns[0])
    if are_ngrams and len(set(_numbers(columns[-1]))) > 5:  # which is more than a label or a rating has
        return _ENDS_IN_COUNTS
    if delimiter == "|":  # which is a stop in some texts, so the first column must hold ids or names
        is_table = spaces[0] == 0 and place > 0
    else:  # Tabs that part only words, as spaces would, make no columns.
        is_table = any(2 * sum(map(bool, map(_NO_WORD.search, cells))) > len(cells) for cells in columns)
    return Finding(f"has columns parted by {title}", option=Flag("text_field", str(place + 1))) if is_table else None


def _find_attached_tags(lines: list[str]) -> Finding | None:
    """Tags after most words, of which there are fewer kinds than of words."""
    text = " ".join(lines)[:5000]
    if text.count("/") + text.count("_") > text.count(" ") / 10:
        words = [token for token in text.split() if any(map(str.isalpha, token))]
        pairs = _TAGGED_WORD.findall(" ".join(words))
        stems, tags = {stem for stem, _ in pairs}, {tag for _, tag in pairs}
        if len(pairs) > MOST * len(words) and 1 < len(tags) < len(stems) and not all(map(str.isupper, stems)):
            return Finding(f"has word/TAG pairs, such as {words[len(words) // 2][:40]!r}")
    return None


def _find_tag_column(lines: list[str]) -> Finding | None:
    """A column in capitals whose cells go with the words of another, though no blank lines set sentences apart."""
    rows = list(map(str.split, lines))
    if len(set(map(len, rows))) == 1:
        columns = list(zip(*rows, strict=True))
        capitals = [cells for cells in columns if sum(map(str.isupper, cells)) > MOST * len(lines)]
        recurring = [cells for cells in columns if any(map(str.islower, cells)) and len(set(cells)) < MOST * len(lines)]
        if any(len(set(cells)) > 2 and tagged.are_tags_of(other, cells) for cells in capitals for other in recurring):
            return Finding(f"has a word and its tags on each line, as in {lines[-1][:40]!r}")
    return None


def _find_ids(lines: list[str]) -> Finding | None:
    """An id or a count as the first or the last word of most lines."""
    most, rows = MOST * len(lines), [row for line in lines if len(row := line.split(None, 1)) > 1]
    firsts, lasts = [first for first, _ in rows], [rest.rsplit(None, 1)[-1] for _, rest in rows]
    if _are_ids([word for word in lasts if word.startswith("(")], most):  # as in NIST's and Sphinx's transcripts
        finding = Finding(f"has an id at the end of each line, such as {lasts[-1][:40]!r}")
    elif _are_counts(lasts, most):
        finding = _ENDS_IN_COUNTS
    elif _are_ids(firsts, most) or _are_counts(firsts, most):
        cause = f"has an id, a time or a count at the start of each line, such as {firsts[-1][:40]!r}"
        finding = Finding(cause, option=Flag("text_format", "kaldi") if all(map(_ID.fullmatch, firsts)) else None)
    else:
        return None
    # Nothing stands out if the other words have digits too, or if the first word is all that a template says.
    inner = [word for _, rest in rows for word in rest.split()]
    has_words = sum(word[0].isalpha() and not re.search(r"\d", word) for word in inner) >= len(inner) / 10
    return finding if has_words and len({rest for _, rest in rows}) > 1 else None


def _are_ids(tokens: list[str], fewest: float) -> bool:
    """Whether over `fewest` tokens are numbers that rise, or are codes with digits that mostly differ."""
    numbers = _numbers(tokens)
    if len(numbers) > fewest and numbers == sorted(set(numbers)):
        return True
    codes = [token for token in filter(re.compile(r"\d").search, tokens) if not _WRITTEN_NUMBER.fullmatch(token)]
    return len(codes) > fewest and 2 * len(set(codes)) > len(codes)


def _are_counts(tokens: list[str], fewest: float) -> bool:
    """Whether over `fewest` tokens are numbers that fall, as in a list with the commonest first."""
    numbers = _numbers(tokens)
    return len(numbers) > fewest and numbers == sorted(numbers, reverse=True) and numbers[0] > numbers[-1]


def _numbers(tokens: Sequence[str]) -> list[int]:
    return [int(token) for token in tokens if token.isdecimal() and len(token) < 20]
