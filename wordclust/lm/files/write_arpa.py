"""Writing a table as an ARPA file.

An interpolated model is exactly a back-off model whose listed probabilities already hold their lower orders' shares.
"""

from collections.abc import Sequence
from functools import partial
from typing import IO, NamedTuple

import numpy as np

from wordclust.lm.backoff.table import Listing
from wordclust.lm.schema import BackoffTable
from wordclust.runtime.jit import inlined, inner_kernel
from wordclust.runtime.memory import release_mapped_pages
from wordclust.runtime.parallel import blocks, parallel_map
from wordclust.runtime.terminal import progress
from wordclust.text.batch import BOUNDARY, START, UNKNOWN

_NEVER = -99  # the log10 probability of a word that is never predicted
_BLOCK = 1 << 16
_LARGEST = 999  # of a number's magnitude
_NUMBER_SIZE = 16  # the most bytes of a number and its separator
_TAB, _NEWLINE, _SPACE, _MINUS, _POINT, _ZERO = b"\t\n -.0"


def write_arpa(
    stream: IO[bytes], table: BackoffTable, names: list[str], unknown: str, unknown_share: float = 1.0
) -> None:
    """Write `table` to `stream`. `names` has the word for each target, from `</s>` on.

    `<unk>` is spelled `unknown`. A reader gives its probability to each word that the file lacks, so it is listed
    with only `unknown_share` of that.
    """
    order, listing = len(table.levels) + 1, Listing(table)
    # <s> is no target, and needs a line of its own. So may <unk>, on which readers insist.
    extra = f"{_NEVER}\t{START}" + (f"\t{listing.backoffs(np.array([[BOUNDARY]]))[0]:.7g}\n" if order > 1 else "\n")
    if UNKNOWN not in names:
        extra += f"{_NEVER}\t{unknown}\n"
    # KenLM reads no unigram model, so that gets an empty section of bigrams.
    sizes = [len(names), *([len(level.targets) for level in table.levels] or [0])]
    counts = [sizes[0] + extra.count("\n"), *sizes[1:]]
    stream.write(("\\data\\\n" + "".join(f"ngram {n}={count}\n" for n, count in enumerate(counts, 1))).encode())

    spellings = Spellings.of([*(unknown if name == UNKNOWN else name for name in names), START])
    unknown_id = names.index(UNKNOWN) if UNKNOWN in names else -1

    def lines(length: int, block: slice) -> bytes:
        words, probabilities, backoffs = listing.entries(length, block)
        if unknown_share != 1:
            probabilities[words[:, -1] == unknown_id] += np.log10(unknown_share)
        # Before the last place, id 0 means <s>, whose spelling comes after the names.
        words[:, :-1][words[:, :-1] == BOUNDARY] = len(names)
        return format_lines(spellings, words, probabilities, backoffs if length < order else None)

    for length, size in enumerate(sizes, 1):
        stream.write(f"\n\\{length}-grams:\n{extra if length == 1 else ''}".encode())
        parts = blocks(size, _BLOCK)
        pieces = parallel_map(partial(lines, length), parts)
        for number, piece in enumerate(progress(pieces, f"{length}-grams", len(parts)), 1):
            stream.write(piece)
            if number % 16 == 0:
                release_mapped_pages()
    stream.write(b"\n\\end\\\n")


class Spellings(NamedTuple):
    letters: np.ndarray  # UTF-8
    starts: np.ndarray  # Word i is letters[starts[i] : starts[i + 1]].

    @classmethod
    def of(cls, words: Sequence[str]) -> "Spellings":
        encoded = [word.encode(errors="replace") for word in words]
        return cls(np.frombuffer(b"".join(encoded), np.uint8), np.cumsum([0, *map(len, encoded)]))


def format_lines(spellings: Spellings, words: np.ndarray, before: np.ndarray | None, after: np.ndarray | None) -> bytes:
    """A line for each row of (lines, length) `words`, with tabs between them and the numbers `before` and `after`."""
    letters = (spellings.starts[words + 1] - spellings.starts[words]).sum()
    text = np.empty(letters + words.size + 2 * _NUMBER_SIZE * len(words), np.uint8)
    before, after = (np.zeros(0) if column is None else column for column in (before, after))
    return text[: _format(words, before, after, *spellings, text)].tobytes()


@inner_kernel
def _format(
    words: np.ndarray, before: np.ndarray, after: np.ndarray, letters: np.ndarray, starts: np.ndarray, text: np.ndarray
) -> int:
    size = 0
    for i in range(len(words)):
        if len(before):
            size = _format_number(before[i], text, size) + 1
            text[size - 1] = _TAB
        for word in words[i]:
            for letter in range(starts[word], starts[word + 1]):
                text[size] = letters[letter]
                size += 1
            text[size] = _SPACE
            size += 1
        if len(after):
            text[size - 1] = _TAB
            size = _format_number(after[i], text, size) + 1
        text[size - 1] = _NEWLINE
    return size


@inlined
def _format_number(value: float, text: np.ndarray, size: int) -> int:
    """Write `value` to seven decimal places at `size`, and return where it ends."""
    digits = np.uint64(min(abs(value), _LARGEST) * 1e7 + 0.5)
    if not digits:
        text[size] = _ZERO
        return size + 1
    if value < 0:
        text[size] = _MINUS
        size += 1
    # There are one to three digits, a point and seven more, and they are written from the last back.
    end = size + 9 + int(digits >= 10**8) + int(digits >= 10**9)
    for place in range(end - 1, size - 1, -1):
        if place == end - 8:
            text[place] = _POINT
        else:
            text[place] = _ZERO + np.uint8(digits % np.uint64(10))
            digits //= np.uint64(10)
    return end
