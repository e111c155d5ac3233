"""Which format a file is read in, and which files are refused.

An option, or else the file's name, settles the format. Content chooses only where no other reading is sensible.
Otherwise it serves to refuse, and `text_format` overrides that.
"""

import re
from collections import Counter
from pathlib import PurePath

from wordclust.runtime.errors import Flag, InputError
from wordclust.runtime.files import COMPRESSED, is_http
from wordclust.text.formats import conll, delimited
from wordclust.text.settings import TokenSettings

SAMPLE_CHARACTERS = 1 << 16
DOC_LINE = re.compile(r"(?m)^(?:<doc(?: [^>\n]*)?>|</doc>)$")  # as Wikipedia's extractors put round each article

_SUFFIXES = {
    ".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json",
    ".conll": "conll", ".conllu": "conll", ".parquet": "parquet",
}  # fmt: skip
_JSON_LINES = re.compile(r'\s*\{ *"[^"\n]+" *:.*\} *(\n|\Z)')
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]+"\s*:')

_NUMBER = r"-?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?"  # with only one way to match, or a near miss takes for ever
_GIVE_TEXT = "give the text that it was made from"
_EXTRACT = "extract its text first"

# Files that their first characters give away: the pattern, what the file is, and what to do.
_STARTS = [
    (r"(?:.*\n){0,20}?\\data\\\s+ngram +1 *=", "an ARPA language model", _GIVE_TEXT),
    (r"(?is)\s*(?:<\?xml[^>]*>\s*)?(?:<!--[^>]*>\s*)*<(?:!doctype html|html|head|body)\b", "an HTML page", _EXTRACT),
    (r"(?is)\s*<(?:\?xml|!doctype)\b", "an XML file", _EXTRACT),
    (
        r"""\s*<(?!s>)([\w:]+)(?:>\s*<(?!unk>|s>)\w[\s\S]*</\w\w|(?: +[\w:]+=["'][^>]*)>)""",
        "XML or HTML markup",
        _EXTRACT,
    ),
    (r"(?:.*\n){0,8}?[\d:.,]{9,} --> \d", "a file of subtitles", _EXTRACT),
    (r";KategProblem|0:(?:\$,)?\n1:\n2:", "mkcls's list of classes", _GIVE_TEXT),
    (r"version https://git-lfs", "a Git LFS pointer", "run git lfs pull"),
]
# Files that list each word once, on lines of one shape: the pattern, how many lines make that certain, and the kind.
_LISTS = [
    (rf"(?:\d+ \d+|[^ ]+(?: {_NUMBER}){{2,}} ?)", 3, "a file of word vectors or word classes"),
    (rf"[01]+\t[^\t ]+(?:\t\d+)?|[^\t ]+\t\d+(?:\t{_NUMBER})*", 2, "a class file or a list of counts"),
    (r"[^ ]+ (?:0\.\d+|1|1\.0+|[\d.]+e-\d+) .+", 5, "a class file"),
    (r"(?:[^\d ][^ ]* ){1,5}\d+", 50, "a class file or a list of counts"),
]
_TIME = re.compile(r".{0,24}?\d:\d\d(?::\d\d|(?: ?[AaPp][Mm])?(?:\]| -| <))|\W?\d+[-/.]\d+[-/.]\d")
_DIGIT = re.compile(r"\d")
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
    if named in (None, "json") and (_JSON_LINES.match(head) or (not named and head[:2] == '{"' and "\n" not in head)):
        return "jsonl"
    if named == "conll" and conll.is_ragged(head):
        raise InputError(f"{path} has uneven columns: if its lines are sentences, give ", Flag("text_format", "text"))
    if named is None and _JSON_START.match(head):
        return "json"
    if named is None and conll.is_tagged(head):
        return "conll"
    if named is None and delimited.has_column(head, settings.text_field):
        return "csv"

    has_docs = named is None and bool(DOC_LINE.match(head))
    head = DOC_LINE.sub("", head) if has_docs else head
    lines = [line for line in head.split("\n")[: -1 if len(start) > SAMPLE_CHARACTERS else None] if line.strip()][:200]
    if named != "conll" and not (named and settings.text_field):
        _refuse_non_corpus(head, lines, path, named)
    if named is None and len(lines) >= _FEWEST_LINES:
        _refuse_fields(head, lines, path)
    return named or ("doc" if has_docs else "text")


def _refuse_non_corpus(head: str, lines: list[str], name: str, named: str | None) -> None:
    """Say what a file is, if its start shows that it is no text to learn from."""
    override = "; to read it all the same, give ", Flag("text_format", named if named in ("csv", "tsv") else "text")
    for pattern, kind, remedy in _STARTS:
        if re.match(pattern, head[:10_000]):
            if "://" in name and kind == "an HTML page":
                remedy += ", or if it lists a folder, give the URLs of its files"
            raise InputError(f"{name} is {kind}, not a corpus: {remedy}", *override)
    is_class_text = all(line.replace(" ", "").isdecimal() for line in lines)  # as `apply` writes
    if len(set(lines)) == len(lines) and not is_class_text:
        for pattern, least, kind in _LISTS:
            if len(lines) >= least and all(re.fullmatch(pattern, line) for line in lines):
                raise InputError(f"{name} is {kind}, not a corpus: {_GIVE_TEXT}", *override)


def _refuse_fields(head: str, lines: list[str], name: str) -> None:
    """Refuse lines that hold more than words: most have something else, such as an id or a time, in the same place."""
    most = _MOST * len(lines)
    override = "; to read it all as words, give ", Flag("text_format", "text")
    if conll.is_in_columns(head):
        raise InputError(f"{name} has a word and its tags on each line: give ", Flag("text_format", "conll"), *override)

    # Tabs that part only words, as spaces would, make no columns.
    rows = [cells for line in lines if len(cells := line.strip().split("\t")) > 1]
    is_even = bool(rows) and Counter(map(len, rows)).most_common(1)[0][1] > most
    if is_even and any(" " in cell or cell.isdecimal() for row in rows for cell in row):
        raise InputError(
            f"{name} has columns parted by tabs: give the text's number as ", Flag("text_field"), *override
        )

    rows = [words for line in lines if len(words := line.split()) > 1]
    inner = [word for words in rows for word in words[1:]]
    if sum(map(str.isalpha, inner)) < len(inner) / 10:  # the words have digits too, so none stands out
        return
    lasts = [words[-1] for words in rows if words[-1].startswith("(")]  # as in NIST's and Sphinx's transcripts
    if _are_ids(lasts, most) or sum(bool(_TIME.match(line)) for line in lines) > most:
        raise InputError(f"{name} has an id or a time on each line, as in {lines[-1][:40]!r}: remove them", *override)
    if _are_ids([words[0] for words in rows], most):
        raise InputError(
            f"{name} has an id or a count at the start of each line, such as {rows[0][0][:40]!r}: to drop it, give ",
            *(Flag("text_format", "kaldi"), *override),
        )


def _are_ids(tokens: list[str], least: float) -> bool:
    """Whether over `least` tokens have digits, and mostly differ. Short numbers are words, unless they run in order."""
    tokens = [token for token in tokens if _DIGIT.search(token)]
    numbers = [int(token) for token in tokens if token.isdecimal() and len(token) < 6]
    if len(numbers) > least:
        is_counting = numbers == sorted(set(numbers))
        return is_counting or (numbers == sorted(numbers, reverse=True) and numbers[0] > numbers[-1])
    return len(tokens) - len(numbers) > least and 2 * len(set(tokens)) > len(tokens)
