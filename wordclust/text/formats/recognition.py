"""Which format a file is read in, and which files are refused.

An option, or else the file's name, settles the format. Content chooses only where no other reading is sensible.
Otherwise it serves to refuse, and `text_format` overrides that.
"""

import re
from collections import Counter
from pathlib import PurePath

from wordclust.runtime.errors import Flag, InputError
from wordclust.runtime.files import COMPRESSED, is_http
from wordclust.text.formats import delimited, tagged
from wordclust.text.settings import TokenSettings

SAMPLE_CHARACTERS = 1 << 16
DOC_LINE = re.compile(r"(?m)^(?:<doc(?: [^>\n]*)?>|</doc>)$")  # as Wikipedia's extractors put round each article

_SUFFIXES = {
    ".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json",
    ".conll": "conll", ".conllu": "conll", ".parquet": "parquet",
}  # fmt: skip
_JSON_LINES = re.compile(r'\s*\{ *"[^"\n]+" *:.*\} *(\n|\Z)')
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]+"\s*:')

_GIVE_TEXT = "give the text that it was made from"
_EXTRACT = "extract its text first"

# Files that their first characters give away: the pattern, what the file is, and what to do.
_STARTS = [
    (r"(?:.*\n){0,20}?\\data\\\s+ngram +1 *=", "an ARPA language model", _GIVE_TEXT),
    (r";KategProblem|0:(?:\$,)?\n1:\n2:", "mkcls's list of classes", _GIVE_TEXT),
    (r"(?:.*\n){0,8}?[\d:.,]{9,} --> \d", "a file of subtitles", _EXTRACT),
    (r"version https://git-lfs", "a Git LFS pointer", "run git lfs pull"),
    (
        r"""(?ix) \s* (?: <!-- [^>]* > \s* )*
            < (?: \?xml | !doctype | (?:html|head|body) \b
                | [\w:]+ \ + [\w:]+ = ["'] [^>]* >                      # a tag with an attribute
                | (?!s>|unk>) [\w:]+ > [\s\S]* </(?!s>)\w+> )           # a tag, and later a closing one
        """,
        "HTML or XML",
        _EXTRACT,
    ),
]

# Lists have a line of one shape for each word: its pattern, and how many lines make that certain. A log of commands may
# have the same shape, but it comes back to its words.
_NUMBER = r"-?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?"  # with only one way to match, or a near miss takes for ever
_LISTS = [
    (rf"(?P<word>\S+)(?:[\t ]{_NUMBER})+ ?", 2),  # a word and its class, count or vector
    (r"[01]+\t(?P<word>\S+)(?:\t\d+)?", 2),  # wcluster's paths
    (r"\S+ (?:0\.\d+|1\.0+|[\d.]+e-\d+) (?P<word>.+)", 5),  # SRILM's classes
    (r"(?:\S+ ){1,4}(?P<word>\S+) \d+", 50),  # n-grams and their counts, in the order of the alphabet
]

_TIME = re.compile(
    r"""(?ix) .{0,24}? \d:\d\d (?: :\d\d | (?:\ ?[ap]m)? (?: \] | \ - | \ < ))  # 9:15:30, [9:15], 9:15 -, 9:15 <a>
            | \W? \d+ [-/.] \d+ [-/.] \d                                       # a date
    """
)
# Words with digits that people start a line with: 7, 7., (7), 1/2, 3:7, 200g, 21st, @ann7.
_WRITTEN = re.compile(r"\W?\d{1,5}(?:[/:]\d)?(?:\W|[a-z]{1,4})?|@\w+")
_FEWEST_LINES = 4  # that can show a pattern
_MOST = 0.8  # of the lines; the rest may be headers, or messages that run on


def format_by_name(path: str) -> str | None:
    """The format that the extension names, as `csv` for `a.CSV.gz`."""
    name = PurePath(path.partition("?" if is_http(path) else "::")[0].lower())
    return _SUFFIXES.get(PurePath(name.stem).suffix if name.suffix in COMPRESSED else name.suffix)


def choose_format(path: str, start: str, settings: TokenSettings) -> str:
    """The format of a file that begins with `start`: a `TextFormat`, `json`, or `doc` for text in `<doc>` lines."""
    if settings.text_format:
        return settings.text_format
    named, head = format_by_name(path), start[:SAMPLE_CHARACTERS]
    if named is None:
        return _format_by_content(path, head, settings.text_field)
    if named == "json" and _JSON_LINES.match(head):
        return "jsonl"
    if named == "conll":
        if tagged.is_ragged(head):
            remedy = "if its lines are sentences, give ", Flag("text_format", "text")
            raise InputError(f"{path} has uneven columns: ", *remedy)
    elif not settings.text_field:
        _refuse_non_corpus(path, head, named if named in ("csv", "tsv") else "text")
    return named


def _format_by_content(path: str, head: str, text_field: str | None) -> str:
    is_long_record = head.startswith('{"') and "\n" not in head
    if _JSON_LINES.match(head) or is_long_record:
        return "jsonl"
    if _JSON_START.match(head):
        return "json"
    if tagged.is_tagged(head):
        return "conll"
    if delimited.has_column(head, text_field):
        return "csv"
    has_docs = DOC_LINE.match(head)
    text = DOC_LINE.sub("", head) if has_docs else head
    _refuse_non_corpus(path, text, "text")
    _refuse_fields(path, text)
    return "doc" if has_docs else "text"


def _first_lines(head: str) -> list[str]:
    """Less blank ones, and less the last of a long text, which may have been cut short."""
    lines = head.split("\n")
    if len(head) > SAMPLE_CHARACTERS / 2:
        lines.pop()
    return [line for line in lines if line.strip()][:200]


def _refuse_non_corpus(name: str, head: str, text_format: str) -> None:
    """Say what a file is, if its start shows that it is no text to learn from."""
    override = "; to read it all the same, give ", Flag("text_format", text_format)
    for pattern, kind, remedy in _STARTS:
        if re.match(pattern, head[:10_000]):
            if is_http(name) and "HTML" in kind:
                remedy += ", or if it lists a folder, give the URLs of its files"
            raise InputError(f"{name} is {kind}, not a corpus: {remedy}", *override)

    lines = _first_lines(head)
    if 2 * sum(line.replace(" ", "").isdecimal() for line in lines) > len(lines):  # classes, as `apply` writes
        return
    for pattern, fewest in _LISTS:
        words = {found["word"] for line in lines if (found := re.fullmatch(pattern, line))}
        if len(lines) >= fewest and len(words) > _MOST * len(lines):
            kind = "a class file, word vectors or a list of counts"
            raise InputError(f"{name} is {kind}, not a corpus: {_GIVE_TEXT}", *override)


def _refuse_fields(name: str, head: str) -> None:
    """Refuse lines that hold more than words: most have something else, such as an id or a time, in the same place."""
    lines = _first_lines(head)
    if len(lines) < _FEWEST_LINES:
        return
    most = _MOST * len(lines)
    override = "; to read it all as words, give ", Flag("text_format", "text")
    if tagged.is_in_columns(head):
        raise InputError(f"{name} has a word and its tags on each line: give ", Flag("text_format", "conll"), *override)

    # Tabs that part only words, as spaces would, make no columns.
    rows = [cells for line in lines if len(cells := line.strip().split("\t")) > 1]
    is_even = any(count > most for count in Counter(map(len, rows)).values())
    if is_even and any(" " in cell or cell.isdecimal() for row in rows for cell in row):
        remedy = "give the text's number as ", Flag("text_field")
        raise InputError(f"{name} has columns parted by tabs: ", *remedy, *override)

    rows = [words for line in lines if len(words := line.split()) > 1]
    inner = [word for words in rows for word in words[1:]]
    if sum(map(str.isalpha, inner)) < len(inner) / 10:  # the words have digits too, so none stands out
        return
    if len({tuple(words[1:]) for words in rows}) == 1:  # a template, whose first word is all that it says
        return
    firsts, lasts = [words[0] for words in rows], [words[-1] for words in rows]
    bracketed = [word for word in lasts if word.startswith("(")]  # the ids of NIST's and Sphinx's transcripts
    if _are_ids(bracketed, most) or sum(bool(_TIME.match(line)) for line in lines) > most:
        raise InputError(f"{name} has an id or a time on each line, as in {lines[-1][:40]!r}: remove them", *override)
    if _are_counts(lasts, most):
        raise InputError(f"{name} has a count at the end of each line: {_GIVE_TEXT}", *override)
    if _are_ids(firsts, most) or _are_counts(firsts, most):
        cause = f"{name} has an id or a count at the start of each line, such as {firsts[0][:40]!r}"
        raise InputError(f"{cause}: to drop it, give ", Flag("text_format", "kaldi"), *override)


def _are_ids(tokens: list[str], fewest: float) -> bool:
    """Whether over `fewest` tokens are numbers that rise, or are codes with digits that mostly differ."""
    numbers = _numbers(tokens)
    if len(numbers) > fewest and numbers == sorted(set(numbers)):
        return True
    codes = [token for token in tokens if re.search(r"\d", token) and not _WRITTEN.fullmatch(token)]
    return len(codes) > fewest and 2 * len(set(codes)) > len(codes)


def _are_counts(tokens: list[str], fewest: float) -> bool:
    """Whether over `fewest` tokens are numbers that fall, as in a list with the commonest first."""
    numbers = _numbers(tokens)
    return len(numbers) > fewest and numbers == sorted(numbers, reverse=True) and numbers[0] > numbers[-1]


def _numbers(tokens: list[str]) -> list[int]:
    return [int(token) for token in tokens if token.isdecimal() and len(token) < 20]
