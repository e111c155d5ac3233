"""What the start of a text shows of its words and lines: that it is raw prose, unsegmented, or hard-wrapped."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from wordclust.runtime.errors import Flag, InputError
from wordclust.text.formats.recognition import SAMPLE_CHARACTERS

_LONGEST_CHINESE_WORDS, _LONGEST_THAI_WORDS = 4, 12  # letters on average, in text that is segmented
_LEAST_TAGGED = 0.9  # of the tokens; in other text, only paths and names have a slash or an underscore

_LEAST_ATTACHED = 0.015  # of the words. Raw prose has a mark on about a tenth; the Penn Treebank's stops stay below.
_ATTACHED_PER_DETACHED = 10  # some tokenizers, as for Korean, detach only the commas
_LONGEST_TITLE = 4  # letters, as in Prof.

# A break is the end of a line that has no stop and is not the last of its paragraph.
_BREAKS_PER_SENTENCE = 20  # a text with more is a list of words
_BREAKS_PER_PARAGRAPH = 5  # a text with more may be a log of messages
_MOST_CAPITALS = 0.6  # after breaks. Verses, headings and the items of a list have more.
_CAPITALS_GAP = 0.55  # by which sentences start with capitals more often than lines that run on
_FEWEST_SENTENCES = 10  # that can show such a gap
_WIDEST_MARGIN = 160  # characters; longer lines are paragraphs, or the Bible's verses
_LEAST_FULL = 0.7  # of the lines before breaks; headings and tables are short even in wrapped text

_STOP = r"[.!?।॥؟۔։።]"
_CLOSED = r"""["'”’»)]*"""  # the quotes and brackets that may follow a mark
_ATTACHED_COMMA = re.compile(rf"""[^\s\d,.][,;،]{_CLOSED}(?=\s)(?<!/[,;])""")  # but not the tag in ,/,
_ATTACHED_STOP = re.compile(rf"(?<![^\s\"“«(])([^\s\d./]{{2,40}}){_STOP}{_CLOSED}(?=( *\n| +\S))")  # word, follower
_DETACHED = re.compile(r"(?<!\.) [,.،](?=\s)(?! \.)")  # but not the dots of . . .
_ENTITY = re.compile(r"&#?\w+;")
_LINE_END = re.compile(rf"{_STOP}{_CLOSED}$")
_PARAGRAPH_END = re.compile(rf"{_STOP}{_CLOSED} *\n\s*\n")
_AFTER_STOP = re.compile(rf"""{_STOP}{_CLOSED}\s+["'“‘«(—-]* ?([^\W\d_]?)""")
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_CHINESE_OR_JAPANESE = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_FILLED_LINE = re.compile(r"\S.*")
_PARAGRAPH = re.compile(r"\S.*(?:\n[^\S\n]*\S.*)*")


def refuse_unsegmented(sample: str, name: str) -> None:
    """Chinese, Japanese, Thai and their neighbours put no spaces between words, so each clause would be one word."""
    if sample.isascii():
        return
    words, letters = sample.split(), len(_UNSPACED_SCRIPT.findall(sample))
    longest = _LONGEST_CHINESE_WORDS if _CHINESE_OR_JAPANESE.search(sample) else _LONGEST_THAI_WORDS
    if letters > max(longest * len(words), sum(map(len, words)) / 3):  # and are no mere quotation in another script
        raise InputError(
            f"{name} is unsegmented text, as Chinese, Japanese and Thai are written: give ",
            *(Flag("tokenize", "characters"), ", or a SentencePiece model as ", Flag("tokenizer")),
            *(", or to read it as it stands ", Flag("tokenize", "whitespace")),
        )


def is_tagged_inline(sample: str) -> bool:
    """Whether nearly every token is `word/TAG` or `word_TAG`."""
    tokens = sample[:5000].split()
    return sum("/" in token[1:-1] or "_" in token[1:-1] for token in tokens) > _LEAST_TAGGED * len(tokens)


def is_raw(sample: str) -> bool:
    """Whether punctuation is common, and nearly always attached to a word.

    A tokenizer detaches at least the commas. Text from which it removed them still has stops, in abbreviations, but
    those are followed by a small letter, a name or `<unk>`, and end few of its lines.
    """
    sample = _ENTITY.sub("", sample).replace("▁", " ") + "\n"  # Moses writes &quot;, and SentencePiece ▁ for a space
    detached = len(_DETACHED.findall(sample))
    attached = len(_ATTACHED_COMMA.findall(sample))
    ending_lines = 0
    for word, after in _ATTACHED_STOP.findall(sample):
        is_title = len(word) <= _LONGEST_TITLE and word[0].isupper()  # Mr. Smith
        following = after[-1]
        if following == "\n":
            ending_lines += 1
        elif not (is_title or following.islower() or following == "<"):
            attached += 1
    is_folded = sample.isascii() and not re.search("[A-Z][a-z]", sample)  # so `calif.` looks like any other word
    if not is_folded or ending_lines > len(_FILLED_LINE.findall(sample)) / 3:
        attached += ending_lines
    return attached > max(1, _ATTACHED_PER_DETACHED * detached) and attached > _LEAST_ATTACHED * len(sample.split())


def unwrap(chunks: Iterable[str]) -> Iterator[str]:
    """One document with each paragraph on a line. Blank lines stand for those that were joined, to keep the count."""
    chunks = iter(chunks)
    rest = next(chunks, "")
    if not is_wrapped(rest):
        yield from chain([rest], chunks)
        return
    for chunk in chain(chunks, [""]):
        # Finish the last paragraph or, failing that, the last sentence.
        cut = chunk.find("\n\n") + 1 or chunk.find("\n", chunk.find(".\n")) + 1 or len(chunk)
        if text := rest + chunk[:cut]:
            yield _PARAGRAPH.sub(lambda found: found[0].replace("\n", " ") + "\n" * found[0].count("\n"), text)
        rest = chunk[cut:]


def is_wrapped(text: str) -> bool:
    """Whether lines break in the middle of sentences, because they were full, rather than where messages end."""
    text = text[:SAMPLE_CHARACTERS]
    lines = [line.rstrip() for line in text.split("\n")]
    # Only breaks are evidence either way. Each is its line's length and the next word.
    breaks = [
        (len(line), following.split(maxsplit=1)[0])
        for line, following in pairwise(lines)
        if line and following and not _LINE_END.search(line[-8:])
    ]
    first_letters = _AFTER_STOP.findall(text + "\n")  # of each sentence, or "" if it starts with no letter
    if not breaks or len(first_letters) < len(breaks) / _BREAKS_PER_SENTENCE:
        return False
    starts = [word.lstrip("\"'“‘«([") for _, word in breaks]
    capitals = 0 if text.isupper() else _share(word[:1].isupper() for word in starts)
    numbered = _share(word[:-1].isdecimal() and word[-1] in ".)" for word in starts)
    if capitals + numbered > _MOST_CAPITALS:
        return False

    # Where sentences start with capitals and these lines mostly do not, they seem to run on. Tweets can look so too,
    # but they do not come in paragraphs that end in stops.
    margin = sorted(length for length, _ in breaks)[len(breaks) * 9 // 10]
    letters = list(filter(None, first_letters))
    has_capitals = len(letters) >= _FEWEST_SENTENCES and _share(map(str.isupper, letters)) > capitals + _CAPITALS_GAP
    runs_on = has_capitals and margin <= _WIDEST_MARGIN
    if runs_on and len(_PARAGRAPH_END.findall(text)) > len(breaks) / _BREAKS_PER_PARAGRAPH:
        return True
    # A line is full if the next word would take it near the margin. For lines that run on, halfway is near enough.
    full = margin * (0.5 if runs_on else 0.85)
    return _share(length + 1 + len(word) > full for length, word in breaks) > _LEAST_FULL


def _share(tests: Iterable[bool]) -> float:
    results = list(tests)
    return sum(results) / len(results)
