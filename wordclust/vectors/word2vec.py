"""word2vec's vector files, text and binary."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from wordclust.runtime.errors import InputError
from wordclust.runtime.files import PathLike, open_bytes, read_lines, write_compressible
from wordclust.runtime.parallel import blocks
from wordclust.vectors.geometry import Points, dense

_HEADER = re.compile(r"\s*([0-9]{1,10})\s+([0-9]{1,10})\s*")
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x1f]")


def named_binary(path: PathLike) -> bool:
    return ".bin" in Path(str(path).lower()).suffixes[-2:]


def encode(words: list[str], matrix: Points, binary: bool) -> Iterator[bytes]:
    dims = matrix.shape[1]
    yield f"{len(words)} {dims}\n".encode()
    for block in blocks(len(words), 1 + 200_000 // dims):
        rows = dense(matrix[block]).astype("<f4")
        values = [row.tobytes() for row in rows] if binary else _decimal_rows(rows)
        yield b"".join(b"%s %s\n" % (word.encode(), row) for word, row in zip(words[block], values, strict=True))


def _decimal_rows(rows: np.ndarray) -> list[bytes]:
    line = b" ".join([b"%.6g"] * rows.shape[1])
    return [line % tuple(row) for row in rows.tolist()]


def write(path: PathLike, words: list[str], matrix: Points, binary: bool) -> None:
    with write_compressible(path) as stream:
        for piece in encode(words, matrix, binary):
            stream.write(piece)


def read(path: PathLike) -> tuple[list[str], np.ndarray]:
    """Either form: the binary one is told by its name, or by bytes that no text has."""
    with open_bytes(path) as stream:
        start = stream.peek(4096)[:4096]  # type: ignore[attr-defined]
        header, _, rest = start.partition(b"\n")
        binary = _HEADER.fullmatch(header.decode("latin-1")) and (named_binary(path) or _looks_binary(rest))
        data = stream.read() if binary else b""
    try:
        words, matrix = _parse_binary(data) if binary else _parse_text(read_lines(path))
        if len(words) < 2 or not matrix.size or not (np.abs(matrix) < 1e15).all():
            raise ValueError("it needs two or more words, with finite values")
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{path} is not a whole word2vec file: {error!s:.100}") from None
    return [unicodedata.normalize("NFC", word) for word in words], matrix


def _looks_binary(start: bytes) -> bool:
    values = start.partition(b" ")[2][:4]
    return bool(_CONTROL_BYTES.search(start)) or not values.isascii()


def _parse_text(lines: Iterator[str]) -> tuple[list[str], np.ndarray]:
    rows = (line for line in lines if line.strip())
    if not (header := _HEADER.fullmatch(next(rows, ""))):
        raise ValueError("its first line must give the numbers of words and dimensions")
    fields = [line.split(None, 1) for line in rows]
    if not fields or len(fields) != int(header[1]) or min(map(len, fields)) < 2:
        raise ValueError(f"its first line promises {header[1]} words with values, and {len(fields)} lines follow")
    matrix = np.loadtxt([values for _, values in fields], np.float32, comments=None, ndmin=2)
    if matrix.shape[1] != int(header[2]):
        raise ValueError(f"its first line promises {header[2]} dimensions, and its words have {matrix.shape[1]}")
    return [word for word, _ in fields], matrix


def _parse_binary(data: bytes) -> tuple[list[str], np.ndarray]:
    position = data.find(b"\n") + 1
    count, dims = map(int, data[:position].split())
    words: list[str] = []
    rows = []
    for _ in range(count):
        space = data.find(b" ", position)
        if space < 0 or space + 1 + 4 * dims > len(data):
            raise ValueError(f"it ends after {len(words)} of its {count} words")
        words.append(data[position:space].lstrip(b"\n").decode())
        position = space + 1 + 4 * dims
        rows.append(data[space + 1 : position])
    return words, np.frombuffer(b"".join(rows), "<f4").reshape(count, dims)
