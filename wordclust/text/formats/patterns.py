"""The text that a regular expression picks out of a file: its first group, with a line for each match.

A pattern is tried on each line, unless it has a `\\n`, by which one match can take in several lines. A group that
repeats gives all that it caught, so `^(?:CODE|(\\S+)|\\s)+` is a line's words less its codes.
"""

import math
import re
import time
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, pairwise
from typing import Any, NamedTuple

from wordclust.runtime.errors import Flag, InputError
from wordclust.text.batch import composed

# A pattern has an allowance of processor time. Searches spend it, and each character that they pass earns some back.
_SECONDS = 3
_SECONDS_PER_CHARACTER = 2e-5  # A pattern that seldom backtracks needs under a twentieth of this.
_MOST_REPEATS = 10**6  # `regex` writes each repeat of {n} out as it compiles, and no time limit covers that
_KEPT_BEHIND = 1000  # characters of the last chunk, for ^ and lookbehinds to see
_SPACE = re.compile(r"\s")
_TEXT_PATTERN = Flag("text_pattern")


class Matches(NamedTuple):
    """What a pattern found in a piece of a text."""

    texts: list[str]
    skipped: int  # lines that are not blank, and that no match took in


class Pattern:
    """A checked pattern, and the time that it has left for the text called `name`."""

    def __init__(self, pattern: str, name: str) -> None:
        import regex  # which, unlike `re`, has a time limit and keeps every capture of a group

        self._name, self._seconds = name, float(_SECONDS)
        self._spans_lines = bool(re.search(r"(?<!\\)\\n|\n", re.sub(r"\[\^[^]]*\]", "", pattern)))  # but not in [^\n]
        # The counts of groups, as in (...){9}, multiply if the groups are nested.
        of_groups, others = (map(int, re.findall(rf"{end}\{{0*([1-9]\d{{0,9}})", pattern)) for end in (r"\)", "[^)]"))
        if math.prod(of_groups) * max(others, default=1) > _MOST_REPEATS:
            raise InputError(_TEXT_PATTERN, " repeats too often: write + or * in place of the numbers in braces")
        try:
            self._compiled = regex.compile(composed(pattern), regex.MULTILINE)
        except (regex.error, ValueError, KeyError, RecursionError) as error:
            raise InputError(_TEXT_PATTERN, f" is no regular expression ({error}): mend {pattern:.80}") from None
        if not self._compiled.groups:
            raise InputError(_TEXT_PATTERN, r" has no group: put brackets round the text, as in ^\S+ (.*)")

    def read(self, chunks: Iterable[str]) -> Iterator[Matches]:
        """The matches in a text that comes in pieces of whole lines. Both it and the pattern are put in NFC."""
        chunks = map(composed, chunks)
        return self._across_lines(chunks) if self._spans_lines else map(self._by_line, chunks)

    def _by_line(self, chunk: str) -> Matches:
        lines, texts = chunk.removesuffix("\n").split("\n"), []
        # The processor's clock is slower to read than most lines are to search. So the lines that come up within one
        # hundredth of a second are timed together.
        for _, timed_together in groupby(lines, lambda _: time.monotonic() // 0.01):
            began, characters = time.thread_time(), 0
            for line in timed_together:
                characters += len(line) + 1
                if (match := self._search(line)) and match.start(1) >= 0:
                    texts.append(_text(match))
            self._charge(began, characters, line)
        return Matches(texts, count_filled(lines) - count_filled(texts))

    def _across_lines(self, chunks: Iterable[str]) -> Iterator[Matches]:
        text, start = "", 0  # The search goes on from `start`.
        held = 0  # characters of `text` that were left over from the last search
        for chunk, following in pairwise(chain(chunks, [""])):
            text += chunk if chunk.endswith("\n") else chunk + "\n"
            if following and len(text) < 2 * held:  # To search what is held with each chunk would take quadratic time.
                continue
            found, end = list(self._find_all(text, start)), len(text)
            if following:  # The last match may go on in the next chunk, so it waits.
                del found[-1:]
                end = found[-1].end() if found else start
            found = [match for match in found if match.start(1) >= 0]
            edges = [start, *chain.from_iterable(match.span() for match in found), end]
            skipped = "\n".join(text[slice(*gap)] for gap in zip(edges[::2], edges[1::2], strict=True))
            yield Matches(list(map(_text, found)), count_filled(skipped.split("\n")))
            start = min(end, _KEPT_BEHIND)
            text = text[end - start :]
            held = len(text)

    def _find_all(self, text: str, start: int) -> Iterator[Any]:
        while start < len(text):
            began = time.thread_time()
            match = self._search(text, start)
            self._charge(began, (match.end() if match else len(text)) - start + 1, text[start : start + 30])
            if not match:
                return
            yield match
            start = max(match.end(), start + 1)

    def _search(self, text: str, start: int = 0) -> Any:
        limit = _SECONDS + len(text) * _SECONDS_PER_CHARACTER / 20
        try:
            return self._compiled.search(text, start, concurrent=False, timeout=limit)
        except (TimeoutError, MemoryError):
            raise self._too_slow(text[start:]) from None

    def _charge(self, began: float, characters: int, place: str) -> None:
        """Update the allowance after searches that passed so many `characters`."""
        earned, spent = characters * _SECONDS_PER_CHARACTER, time.thread_time() - began
        self._seconds = min(self._seconds + earned - spent, _SECONDS)
        if self._seconds <= 0:
            raise self._too_slow(place)

    def _too_slow(self, place: str) -> InputError:
        remedy = "start it with ^, and let no repeat within a repeat match the same text in two ways"
        return InputError(_TEXT_PATTERN, f" takes too long on {self._name}, at {place[:30]!r}: {remedy}")


def _text(match: Any) -> str:
    """The first group's captures on one line. Those that had a space between them still have."""
    pieces: list[str] = match.captures(1)
    if len(pieces) > 1:
        for place, ((_, end), (start, _)) in enumerate(pairwise(match.spans(1))):
            if _SPACE.search(match.string, end, start):
                pieces[place] += " "
    return "".join(pieces).replace("\n", " ")


def count_filled(lines: Iterable[str]) -> int:
    """How many of `lines` are not blank."""
    return sum(map(bool, map(str.strip, lines)))
