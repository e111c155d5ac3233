"""Hard-wrapped text: telling it from text with a message on each line, and joining its lines.

To join messages makes sentences that nobody wrote, while to leave wrapped lines apart only cuts some sentences short.
So lines are joined only on good evidence.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from string import punctuation

from wordclust.text.formats.recognition import SAMPLE_CHARACTERS
from wordclust.text.tokenizers.detection import CLOSED, with_ascii_marks

# A break is the end of a line that has no stop and is not the last of its paragraph.
_BREAKS_PER_SENTENCE = 20  # A text with more is a list of words.
_BREAKS_PER_PARAGRAPH = 5  # A text with more may be a log of messages.
_MOST_CAPITALS = 0.6  # after breaks. Verses, headings and the items of a list have more.
_CAPITALS_GAP = 0.55  # by which sentences start with capitals more often than lines that run on
_FEWEST_SENTENCES = 10  # that can show such a gap
_USUAL_MARGINS = range(50, 101)  # characters. Messages are mostly shorter, and the limit of a tweet is wider.
_WIDEST_MARGIN = 160  # Longer lines are paragraphs, or the Bible's verses.
_NEARLY = 0.85  # of the margin, which a full line and the next word reach
_LEAST_FULL = 0.7  # of the lines. Headings and tables are short even in wrapped text.
_FEWEST_FAMILIAR = 12  # word pairs within lines, to which those across breaks can be compared
_LEAST_FAMILIAR = 0.3  # pairs across breaks, as a share of those within lines

_LINE_END = re.compile(rf"[.!?…]{CLOSED}$")
_PARAGRAPH_END = re.compile(rf"[.!?]{CLOSED} *\n\s*\n")
_AFTER_STOP = re.compile(rf"""[.!?]{CLOSED}\s+["'(—-]* ?([^\W\d_]?)""")
_PARAGRAPH = re.compile(r"\S.*(?:\n[^\S\n]*\S.*)*")
_SOFT_HYPHEN = "\u00ad"
_HYPHEN_BREAK = re.compile(rf"([-\u2010{_SOFT_HYPHEN}])(?<=[^\s-].)([^\S\n]*\n[^\S\n]*)(?=\w)")
_LONGEST_WORD = 50  # characters that are looked at on each side of a hyphen
_NEARBY = 4000  # characters on each side that are searched for other spellings. In typeset text they all meet.
_MARKS = punctuation + "“”‘’«»„…—"
_MENDED = "\ufdd2"  # stands for a line's end within a word. Unicode keeps this code point for internal use.

CONJUNCTIONS = ("ja", "tai", "sekä", "und", "oder", "bzw", "sowie", "och", "og", "eller", "en", "és")
"""A hyphen before one of these stands for the end of a compound, as in `talous- ja rahaliitto`."""


def unwrap(chunks: Iterable[str]) -> Iterator[str]:
    """One document with each paragraph on a line. Blank lines stand for those that were joined, to keep the count."""
    chunks = iter(chunks)
    rest = next(chunks, "")
    if not is_wrapped(rest):
        yield from chain([rest], chunks)
        return
    for chunk in chain(chunks, [""]):
        # Take enough of this chunk to finish the last one's paragraph or, failing that, its sentence.
        end = re.search(r"\n(?=\n)", chunk) or re.search(r"\.\n", chunk)
        cut = end.end() if end else len(chunk)
        if text := rest + chunk[:cut]:
            yield _PARAGRAPH.sub(_on_one_line, _mend_words(text))
        rest = chunk[cut:]


def is_wrapped(text: str) -> bool:
    """Whether lines break in the middle of sentences, because they were full, rather than where messages end."""
    text = with_ascii_marks(text[:SAMPLE_CHARACTERS])
    lines = [line.rstrip() for line in text.split("\n")]
    pairs = list(filter(all, pairwise(lines)))
    breaks = [(line, following) for line, following in pairs if not _LINE_END.search(line[-8:])]
    first_letters = _AFTER_STOP.findall(text + "\n")  # of each sentence, or "" if it starts with no letter
    if not breaks or len(first_letters) < len(breaks) / _BREAKS_PER_SENTENCE:
        return False
    starts = [following.split()[0].lstrip("\"'([") for _, following in breaks]
    capitals = 0 if text.isupper() else _share(word[:1].isupper() for word in starts)
    numbered = _share(word[:-1].isdecimal() and word[-1] in ".)" for word in starts)
    margin = sorted(len(line) for line, _ in breaks)[len(breaks) * 9 // 10]  # A tenth of the lines may stick out.
    if capitals + numbered > _MOST_CAPITALS or margin > _WIDEST_MARGIN:
        return False

    # Where sentences start with capitals and these lines mostly do not, they seem to run on. Messages can look so too,
    # but they do not come in paragraphs that end in stops.
    letters, paragraphs = list(filter(None, first_letters)), len(_PARAGRAPH_END.findall(text + "\n\n"))
    runs_on = len(letters) >= _FEWEST_SENTENCES and _share(map(str.isupper, letters)) > capitals + _CAPITALS_GAP
    if runs_on and paragraphs > len(breaks) / _BREAKS_PER_PARAGRAPH:
        return True

    # Messages that were cut to a limit fill their lines too, but their words do not run on from one to the next.
    across, within = _familiar_pairs(lines, breaks)
    if within >= _FEWEST_FAMILIAR:
        return across >= _LEAST_FAMILIAR * within and _are_full(breaks, margin / 2 if runs_on else _NEARLY * margin)

    # The text is too short to show that. It must look like a filled paragraph, from its start to its stop.
    longest = max(map(len, lines))
    has_start = text.lstrip().lstrip("\"'([")[:1].isupper() and longest < _USUAL_MARGINS.start
    is_whole = paragraphs > 0 and (has_start or longest in _USUAL_MARGINS)
    return is_whole and 2 * len(breaks) >= len(pairs) and _are_full(breaks, _NEARLY * longest)


def _are_full(breaks: list[tuple[str, str]], width: float) -> bool:
    """Whether most lines would pass `width` with the next line's first word."""
    return _share(len(line) + 1 + len(following.split()[0]) > width for line, following in breaks) > _LEAST_FULL


def _familiar_pairs(lines: list[str], breaks: list[tuple[str, str]]) -> tuple[int, int]:
    """How many of the word pairs across `breaks` occur within some line, and how many from mid-line recur.

    One pair of each kind is taken from each line. In wrapped text a break falls anywhere, so the counts are alike.
    """
    words = {line: line.lower().split() for line in lines}  # a repeated line counts once
    pairs = Counter(chain.from_iterable(map(pairwise, words.values())))
    across = within = 0
    for line, following in dict(breaks).items():
        own, middle = words[line], len(words[line]) // 2
        if middle and not line.endswith("-"):
            across += (own[-1], words[following][0]) in pairs
            within += pairs[own[middle - 1], own[middle]] > 1
    return across, within


def _on_one_line(paragraph: re.Match[str]) -> str:
    text = paragraph[0]
    return text.replace("\n", " ").replace(_MENDED, "") + "\n" * (text.count("\n") + text.count(_MENDED))


def _mend_words(text: str) -> str:
    """Join each word that a line's end parts at a hyphen: `regu-` and `lations`, or `well-` and `known`.

    The hyphen goes or stays as the text spells that word elsewhere. Failing that, it stays if it looks like a
    compound's. Failing that too, it goes if more of the others went than stayed, which shows that the text was typeset.
    """
    # The parts are: text, a hyphen, the line's end, more text, and so on.
    parts = _HYPHEN_BREAK.split(text)
    if len(parts) == 1:
        return text
    texts, hyphens, ends = parts[::3], parts[1::3], parts[2::3]
    halves = [(_last_word(before), after[:_LONGEST_WORD].split()[0].strip(_MARKS)) for before, after in pairwise(texts)]
    # The halves themselves are no evidence, so they are run together with a character that no word has.
    nearby = (part if len(part) < 2 * _NEARBY else f"{part[:_NEARBY]} {part[-_NEARBY:]}" for part in texts)
    strings = set(_MENDED.join(nearby).replace("\u2010", "-").split())
    words = {string.strip(_MARKS).lower() for string in strings}
    is_typeset = sum(_votes(head, tail, words) for head, tail in halves) > 0

    def joint(hyphen: str, end: str, head: str, tail: str) -> str:
        if hyphen == _SOFT_HYPHEN or _votes(head, tail, words) > 0:
            return _MENDED
        has_hyphen_elsewhere = f"{head}-{tail}".lower() in words
        if tail in (*CONJUNCTIONS, "and", "or") and not has_hyphen_elsewhere:  # pre- and post-war
            return hyphen + end
        are_words = has_hyphen_elsewhere or {head.lower(), tail.lower()} <= words
        is_compound = are_words or "-" in head + tail or head[-1:].isdigit() or not tail[:1].isalpha() or tail.istitle()
        return _MENDED if is_typeset and not is_compound else "-" + _MENDED

    joints = [joint(hyphen, end, *pair) for hyphen, end, pair in zip(hyphens, ends, halves, strict=True)]
    return "".join(chain.from_iterable(zip(texts, [*joints, ""], strict=True)))


def _last_word(text: str) -> str:
    return text[-_LONGEST_WORD:].split()[-1].strip(_MARKS)


def _votes(head: str, tail: str, words: set[str]) -> int:
    """1 if `words` spell these halves only as one word, -1 if only with a hyphen, and otherwise 0."""
    return ((head + tail).lower() in words) - (f"{head}-{tail}".lower() in words)


def _share(tests: Iterable[bool]) -> float:
    results = list(tests)
    return sum(results) / len(results)
