"""What the start of a text shows: that it is no corpus, that it is raw prose, or that its lines are hard-wrapped."""

import re
from collections.abc import Iterable
from itertools import pairwise

from wordclust.runtime.errors import InputError

SAMPLE_CHARACTERS = 1 << 16
_WIDEST_MARGIN = 160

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
    (r";KategProblem|0:(?:\$,)?\n1:\n2:", "mkcls's list of classes", _GIVE_TEXT),
    (r"version https://git-lfs", "a Git LFS pointer", "run git lfs pull"),
]
# Files whose lines all have one shape: the pattern, how many lines make that certain, and what the file is.
_LINES = [
    (rf"(?:\d+ \d+|[^ ]+(?: {_NUMBER}){{2,}} ?)", 3, "a file of word vectors or word classes"),
    (r"[01]+\t[^\t ]+(?:\t\d+)?", 2, "a class file"),
    (rf"[^\t ]+\t\d+(?:\t{_NUMBER})*", 2, "a class file or a list of counts"),
    (r"[^ ]+ (?:0\.\d+|1|1\.0+|[\d.]+e-\d+) .+", 5, "a class file"),
    (r"[^\d ][^ ]* \d+", 50, "a class file or a list of counts"),
]

_STOP = r"[.!?।॥؟۔։።]"
_CLOSED = r"""["'”’»)]*"""
_ATTACHED_COMMA = re.compile(rf"""[^\s\d,.][,;،]{_CLOSED}(?=\s)(?<!/[,;])""")
_ATTACHED_STOP = re.compile(rf"(?<![^\s\"“«(])([^\s\d./]{{2,40}}){_STOP}{_CLOSED}(?=( *\n| +\S))")
_DETACHED = re.compile(r"(?<!\.) [,.،](?=\s)(?! \.)")
_ENTITY = re.compile(r"&#?\w+;")
_LINE_END = re.compile(rf"{_STOP}{_CLOSED}$")
_AFTER_STOP = re.compile(rf"""{_STOP}{_CLOSED}\s+["'“‘«(—-]* ?([^\W\d_]?)""")
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_CHINESE_OR_JAPANESE = re.compile("[\u3040-\u30ff\u3400-\u9fff]")


def refuse_non_corpus(head: str, name: str) -> None:
    """Say what a file is, if its start shows that it is no text to learn from."""
    for pattern, kind, remedy in _STARTS:
        if re.match(pattern, head[:10_000]):
            if "://" in name and kind == "an HTML page":
                remedy += ", or if it lists a folder, give the URLs of its files"
            raise InputError(f"{name} is {kind}, not a corpus: {remedy}")
    lines = [line for line in head.split("\n")[: -1 if len(head) >= SAMPLE_CHARACTERS else None][:100] if line]
    if len(set(lines)) < len(lines):  # such files list each word once
        return
    for pattern, least, kind in _LINES:
        if len(lines) >= least and all(re.fullmatch(pattern, line) for line in lines) and not _all_numbers(lines):
            raise InputError(f"{name} is {kind}, not a corpus: {_GIVE_TEXT}")


def refuse_unsegmented(sample: str, name: str) -> None:
    """Chinese, Japanese and Thai put no spaces between words, so each of their clauses would be one word."""
    if sample.isascii() or (letters := len(_UNSPACED_SCRIPT.findall(sample))) < len(sample) / 3:
        return
    longest_words = 4 if _CHINESE_OR_JAPANESE.search(sample) else 12  # on average, in segmented text
    if letters > longest_words * len(sample.split()):
        raise InputError(
            f"{name} is unsegmented text, as Chinese, Japanese and Thai are written: put spaces between its words "
            "with a segmenter, or to read it as it stands give --tokenize whitespace"
        )


def is_raw(sample: str) -> bool:
    """Whether punctuation is common, and nearly always attached to a word.

    A tokenizer detaches at least the commas. Text from which it removed them still has stops, in abbreviations, but
    those are short and seldom end a line.
    """
    sample = _ENTITY.sub("", sample) + "\n"
    detached = len(_DETACHED.findall(sample))
    attached = len(_ATTACHED_COMMA.findall(sample))
    if detached > attached + sample.count("\n"):  # the common case, settled quickly
        return False
    for word, after in _ATTACHED_STOP.findall(sample):
        is_title = len(word) <= 4 and word[0].isupper()  # Mr. Smith
        attached += after[-1] == "\n" or not (is_title or after[-1].islower() or after[-1] == "<")
    return attached > max(1, 10 * detached) and attached > 0.015 * len(sample.split())


def is_wrapped(text: str) -> bool:
    """Whether lines break in the middle of sentences, because they were full, rather than where messages end."""
    lines = [line.rstrip() for line in text[:SAMPLE_CHARACTERS].split("\n")]
    # Only a break with no stop before it is evidence either way. Each is its line's length and the next word.
    breaks = [
        (len(line), following.split(maxsplit=1)[0])
        for line, following in pairwise(lines)
        if line and following and not _LINE_END.search(line[-8:])
    ]
    if not breaks:
        return False
    width = sorted(length for length, _ in breaks)[len(breaks) * 9 // 10]
    fullness = [(length + 1 + len(word)) / width for length, word in breaks]
    sentence_starts = _AFTER_STOP.findall(text[:SAMPLE_CHARACTERS] + "\n")
    is_cased = not text[:SAMPLE_CHARACTERS].isupper()
    capitals = _share(is_cased and word.lstrip("\"'“‘«([")[:1].isupper() for _, word in breaks)
    if capitals > 0.6 or len(sentence_starts) < len(breaks) / 20:
        return False
    # Where sentences start with capitals and these lines do not, a ragged margin is evidence enough.
    letters = [first for first in sentence_starts if first]
    runs_on = len(letters) >= 10 and _share(map(str.isupper, letters)) > capitals + 0.55 and width <= _WIDEST_MARGIN
    return _share(share > (0.5 if runs_on else 0.85) for share in fullness) > 0.7


def _share(tests: Iterable[bool]) -> float:
    results = list(tests)
    return sum(results) / len(results)


def _all_numbers(lines: list[str]) -> bool:
    """Text whose words were replaced by their classes is a corpus."""
    return all(line.replace(" ", "").isdecimal() for line in lines)
