"""Reading an ARPA file as lmplz, SRILM, pocolm and VariKN write it, to score exactly as KenLM does."""

import re
import unicodedata
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import IO, NamedTuple

import numpy as np

from wordclust.lm.backoff.build import Paths, TableBuilder
from wordclust.lm.backoff.table import Entries, table_record
from wordclust.lm.schema import ModelRecord
from wordclust.lm.settings import MOST_ORDER
from wordclust.runtime.errors import InputError
from wordclust.runtime.files import PathLike
from wordclust.runtime.hashing import ABSENT, KeyTable
from wordclust.runtime.jit import inlined, inner_kernel
from wordclust.runtime.memory import require_memory
from wordclust.runtime.parallel import parallel_map
from wordclust.runtime.scanning import ASCII_SPACES, PADDING, is_space, read_decimal, read_word
from wordclust.text.batch import BOUNDARY, END, START, UNKNOWN, UPPER_UNKNOWN
from wordclust.text.vocabulary import as_read

_PIECE = 1 << 21
_LONGEST_PREFACE = 1 << 16  # bytes of comments before \data\
_NO_UNKNOWN = -100.0  # KenLM's log10 probability for <unk> in a file without it
_TEXT_SETTINGS = {"tokenize": "whitespace"}
_COUNT = re.compile(rb"ngram\s+(\d+)\s*=\s*(\d+)")
_HEADING = re.compile(rb"\\(?:(\d+)-grams:|end\\)")
_NEWLINE, _BACKSLASH, _SPACE, _MINUS, _I = b"\n\\ -i"
_LOWER_CASE = 32  # the bit that makes an ASCII letter so
_BLANKS = ASCII_SPACES ^ 1 << _NEWLINE
_ENDING = b"\n" + PADDING


class _Piece(NamedTuple):
    """Whole lines of one section."""

    length: int  # of its n-grams
    line: int  # the number of the first
    data: bytes  # It holds the lines from `start` to `stop`, and ends with _ENDING.
    start: int
    stop: int


def read_arpa(stream: IO[bytes], path: PathLike) -> ModelRecord:
    """Its outcomes are `</s>`, the words from the likeliest on, and `<unk>`."""
    counts, pieces = _read_header(stream, path)
    if len(counts) > MOST_ORDER:
        raise InputError(f"{path} has order {len(counts)} and the limit is {MOST_ORDER}: use a lower order")
    require_memory(TableBuilder.bytes_needed(counts), f"reading {path}", "prune it, or use a machine with more")
    first_lines: list[_Piece] = []
    while (piece := next(pieces, None)) and piece.length == 1:
        first_lines.append(piece)
    names, ranked, probabilities, entries, index = _read_unigrams(first_lines, path)
    # Text is read in composed form, so the words are too. A file that we write spells them as this one does.
    words, spellings = as_read([END, *ranked], partial(unicodedata.normalize, "NFC"))

    builder, lines = TableBuilder(probabilities, len(counts)), [len(names), *([0] * (len(counts) - 1))]
    builder.add(builder.sorted_by_shard(entries))
    unknown, predicts_unknown = len(words), False

    def read_piece(piece: _Piece) -> tuple[int, int, bool, Paths]:
        ngrams, count = _read_ngrams(piece, index, unknown + 1, path)
        return piece.length, count, bool((ngrams.words[:, -1] == unknown).any()), builder.sorted_by_shard(ngrams)

    for length, count, has_unknown, paths in parallel_map(read_piece, chain([piece] if piece else [], pieces)):
        builder.add(paths)
        lines[length - 1] += count
        predicts_unknown |= has_unknown
    for length, (declared, present) in enumerate(zip(counts, lines, strict=True), 1):
        if declared != present:
            raise InputError(f"{path} declares {declared:,} {length}-grams and has {present:,}: write it again")
    # An <unk> that follows other words was in the training text. It is then a word like any other, as in our models.
    if predicts_unknown:
        words.append(UNKNOWN)
    record = table_record(builder.build(), words, np.zeros(len(words), np.int64), _TEXT_SETTINGS)
    record.spellings = spellings
    record.unknown_spelling = UPPER_UNKNOWN if UPPER_UNKNOWN in names and UNKNOWN not in names else UNKNOWN
    record.lacks_unknown = record.unknown_spelling not in names
    return record


def _read_header(stream: IO[bytes], path: PathLike) -> tuple[list[int], Iterator[_Piece]]:
    """How many n-grams of each length the file declares, and their lines."""
    counts: list[int] = []
    line = size = 0
    in_header = False
    while (text := stream.readline(_LONGEST_PREFACE)) and size < _LONGEST_PREFACE:
        line, size, text = line + 1, size + len(text), text.removeprefix(b"\xef\xbb\xbf").strip()
        if text == b"\\data\\":
            in_header = True
        elif in_header and (match := _COUNT.fullmatch(text)) and int(match[1]) == len(counts) + 1:
            counts.append(int(match[2]))
        elif counts and text == b"\\1-grams:":
            return counts, _read_pieces(stream, line + 1, len(counts), path)
        elif in_header and text:
            raise InputError(f"{path}, line {line}: expected 'ngram {len(counts) + 1}=COUNT' or '\\1-grams:'")
        elif text.split()[:1] in ([b"iARPA"], [b"qARPA"]):  # its numbers are not probabilities
            kind = text.split()[0].decode()
            remedy = "convert it with compile-lm --text=yes" if kind == "iARPA" else "give the file before quantize-lm"
            raise InputError(f"{path} is in IRSTLM's {kind} format, which is not ARPA: {remedy}")
        elif text.startswith(b"mmap lm "):
            raise InputError(f"{path} is one of KenLM's binary files: give the ARPA file that it was built from")
    raise InputError(f"{path} is not a wordclust model or an ARPA file: give one from wordclust train or lmplz")


def _read_pieces(stream: IO[bytes], line: int, order: int, path: PathLike) -> Iterator[_Piece]:
    length = 1
    while data := stream.read(_PIECE):
        data = b"".join([b"\n", data, stream.readline(), _ENDING])
        start, end = 1, len(data) - len(_ENDING)
        text = np.frombuffer(data, np.uint8)
        is_newline = text == _NEWLINE
        # A heading is a line that starts with a backslash, which no number does.
        headings = np.flatnonzero(is_newline[:-1] & (text[1:] == _BACKSLASH)) + 1
        for stop in [*headings.tolist(), end]:
            yield _Piece(length, line, data, start, stop)
            line += int(np.count_nonzero(is_newline[start:stop]))
            if stop == end:
                break
            heading = _HEADING.match(data, stop)
            if heading and not heading[1]:
                stream.read()  # A compressed file's checksum is at its very end.
                return
            if not heading or not length < int(heading[1]) <= order:
                raise InputError(f"{path}, line {line}: expected the heading of the next n-grams, or \\end\\")
            length, start = int(heading[1]), heading.end()
    raise InputError(f"{path} is truncated, since it has no \\end\\: fetch or make it again")


def _read_unigrams(pieces: list[_Piece], path: PathLike) -> tuple[list[str], list[str], np.ndarray, Entries, KeyTable]:
    """The lines' names, the ordinary words by rank, the probabilities, the entries, and each name's id by its key."""
    data = b"".join(piece.data[piece.start : piece.stop] for piece in pieces)
    keys, probabilities, backoffs = _parse(_Piece(1, pieces[0].line, data + _ENDING, 0, len(data)), path)
    try:
        names = [line.split()[1].decode() for line in data.split(b"\n") if line.strip()]
    except UnicodeDecodeError as error:
        raise InputError(f"{path} has a word that is not UTF-8, {error.object!r:.40}: convert it with iconv") from None
    if END not in names:
        raise InputError(f"{path} has no {END} among its 1-grams: give a model of whole sentences")

    # The ordinary words are numbered from the likeliest on, after </s>. Then come <unk>, in both spellings, and <s>.
    by_rank = np.argsort(-probabilities, kind="stable").tolist()
    ranked = [row for row in by_rank if names[row] not in (START, END, UNKNOWN, UPPER_UNKNOWN)]
    unknown, start = len(ranked) + 1, len(ranked) + 2
    special = {END: BOUNDARY, START: start}
    ids = np.array([special.get(name, unknown) for name in names], np.int32)
    ids[ranked] = np.arange(1, unknown)
    index = KeyTable(len(names))
    if len(repeated := np.flatnonzero(index.add(keys[:, 0], ids) != ABSENT)):
        raise InputError(f"{path} lists the word {names[repeated[0]]!r:.40} twice: write it again")

    # In a table, <s> and </s> share an id: only the one is a context, and only the other is a target.
    is_target, is_context = ids != start, ids != BOUNDARY
    log10 = np.full(unknown + 1, _NO_UNKNOWN)
    log10[ids[is_target]] = probabilities[is_target]
    ids[~is_target] = BOUNDARY
    entries = Entries(ids[is_context, None], probabilities[is_context], backoffs[is_context])
    return names, [names[row] for row in ranked], 10**log10, entries, index


def _read_ngrams(piece: _Piece, index: KeyTable, start: int, path: PathLike) -> tuple[Entries, int]:
    """The entries that a sentence can meet, and the number of all. `start` is the index's id for `<s>`."""
    keys, probabilities, backoffs = _parse(piece, path)
    words = index.find(keys)
    if words.min(initial=0) == ABSENT:
        lines = re.finditer(rb"\S.*", piece.data[piece.start : piece.stop])
        line = next(islice(lines, int(words.argmin()) // piece.length, None))
        raise _faulty_line(piece, piece.start + line.start(), "has a word that the 1-grams lack", path)
    size = _keep_possible(words, probabilities, backoffs, start)
    return Entries(words[:size], probabilities[:size], backoffs[:size]), len(words)


def _parse(piece: _Piece, path: PathLike) -> Entries:
    """The lines' entries, with each word's hash key in place of its id."""
    most = (piece.stop - piece.start) // (2 * piece.length + 1) + 1
    entries = Entries(np.empty((most, piece.length), np.uint64), np.empty(most, np.float32), np.empty(most, np.float32))
    count, position = _parse_lines(np.frombuffer(piece.data, np.uint8), piece.start, piece.stop, *entries)
    if position < piece.stop:
        fault = "is not a log10 probability, an n-gram of this section's length, and perhaps a back-off weight"
        raise _faulty_line(piece, position, fault, path)
    return Entries(*(array[:count] for array in entries))


def _faulty_line(piece: _Piece, position: int, fault: str, path: PathLike) -> InputError:
    line = piece.line + piece.data.count(b"\n", piece.start, position)
    text = piece.data[position : piece.data.index(b"\n", position)].decode(errors="replace").strip()
    return InputError(f"{path}, line {line}: {text!r:.60} {fault}; the file may be truncated or damaged")


@inner_kernel
def _keep_possible(words: np.ndarray, probabilities: np.ndarray, backoffs: np.ndarray, start: int) -> int:
    """Give `<s>` the table's id for it, and drop n-grams with `<s>` or `</s>` inside. Returns how many stay."""
    size, last = 0, words.shape[1] - 1
    for row in range(len(words)):
        possible = True
        for place in range(last + 1):
            word = words[row, place]
            possible &= (word != start or place == 0) and (word != BOUNDARY or place == last)
            words[size, place] = BOUNDARY if word == start else word
        probabilities[size], backoffs[size] = probabilities[row], 0 if words[size, last] == BOUNDARY else backoffs[row]
        size += possible
    return size


@inlined
def _skip_blanks(data: np.ndarray, position: int) -> int:
    while is_space(data[np.uint64(position)], _BLANKS):
        position += 1
    return position


@inner_kernel
def _parse_lines(
    data: np.ndarray, position: int, stop: int, keys: np.ndarray, probabilities: np.ndarray, backoffs: np.ndarray
) -> tuple[int, int]:
    """Returns how many lines were read, and where it stopped. That is before `stop` only at a malformed line."""
    count = 0
    while position < stop:
        start = position = _skip_blanks(data, position)
        if data[np.uint64(position)] != _NEWLINE:
            probability, position = _parse_number(data, position)
            for place in range(keys.shape[1]):
                first = _skip_blanks(data, position)
                key, position = read_word(data, first, ASCII_SPACES)
                if position == first or not probability < 1e-4:
                    return count, start
                keys[np.uint64(count), place] = key
            backoff, position = 0.0, _skip_blanks(data, position)
            if data[np.uint64(position)] != _NEWLINE:
                backoff, position = _parse_number(data, position)
                position = _skip_blanks(data, position)
                if data[np.uint64(position)] != _NEWLINE or not backoff < 99:
                    return count, start
            probabilities[count], backoffs[count] = min(probability, 0.0), backoff
            count += 1
        position += 1
    return count, position


@inlined
def _parse_number(data: np.ndarray, position: int) -> tuple[float, int]:
    """The decimal number at `position`, or NaN, and where it ends."""
    if data[position] == _MINUS and data[position + 1] | _LOWER_CASE == _I:  # -inf
        return _NO_UNKNOWN, read_word(data, position, ASCII_SPACES)[1]
    value, position = read_decimal(data, position, len(data))
    return value if data[position] <= _SPACE else np.nan, position
