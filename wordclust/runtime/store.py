"""The container of model files, count files and saved runs: a typed header, then the arrays' bytes.

docs/formats.md gives the layout. Nothing in a file is ever executed.
"""

import math
import struct
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeVar

import msgspec
import numpy as np
from zlib_ng.zlib_ng import crc32

from wordclust.runtime.errors import InputError
from wordclust.runtime.files import STORED, PathLike, is_url, open_raw, write_file
from wordclust.runtime.memory import map_file, release_mapped_pages

if TYPE_CHECKING:  # loading a plain model should not wait for scipy
    from scipy.sparse import csr_array

T = TypeVar("T")

_PREAMBLE = struct.Struct("<4s8sIQQII")  # magic, kind, version, header and data sizes, header and data checksums
_ALIGNMENT = 64
_UNCHECKED_SIZE = 1 << 26  # files of version 1 with more data than this may have 0 in place of a checksum
_PIECE = 1 << 24
_READ_BYTES = 1 << 18
_MOST_IN_MEMORY = 1 << 26  # More bytes than this are loaded into a temporary file.


class StoredMatrix(msgspec.Struct):
    """A CSR matrix in a stored file."""

    values: np.ndarray
    columns: np.ndarray
    starts: np.ndarray
    width: int

    @classmethod
    def of(cls, matrix: "csr_array") -> "StoredMatrix":
        return cls(matrix.data, matrix.indices, matrix.indptr, int(matrix.shape[1]))

    def view(self) -> "csr_array":
        """Return the matrix. Its indices are checked first, since scipy trusts them."""
        from scipy.sparse import csr_array

        matrix = csr_array((self.values, self.columns, self.starts), (len(self.starts) - 1, self.width))
        matrix.check_format()
        return matrix


def save(path: PathLike, kind: str, version: int, value: object) -> None:
    """Store `value`, a tree of dataclasses, structs, JSON types and arrays."""
    arrays: list[np.ndarray] = []
    places: dict[int, dict[str, Any]] = {}  # an array that is used twice is stored once
    size = 0

    def place(array: np.ndarray) -> dict[str, Any]:
        if id(array) not in places:
            places[id(array)] = append(array)
        return places[id(array)]

    def append(array: np.ndarray) -> dict[str, Any]:
        nonlocal size
        array = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
        offset, padding = size, np.zeros(-array.nbytes % _ALIGNMENT, np.uint8)
        arrays.extend((array.reshape(-1).view(np.uint8), padding))
        size += array.nbytes + len(padding)
        return {"dtype": array.dtype.str, "shape": array.shape, "offset": offset}

    header = msgspec.json.encode(value, enc_hook=place)
    header += b" " * (-(_PREAMBLE.size + len(header)) % _ALIGNMENT)
    checksums = crc32(header), _checksum(_pieces(arrays))
    with write_file(path) as stream:
        stream.write(_PREAMBLE.pack(STORED, kind.encode(), version, len(header), size, *checksums) + header)
        for piece in _pieces(arrays):
            stream.write(piece)


def load(path: PathLike, kind: str, version: int, schema: type[T]) -> T:
    """What `save` stored. Its arrays are a read-only copy, so the file is free to be overwritten or replaced."""
    with open_raw(path) as stream:
        value: T = read(stream, path, kind, {version: schema})
    return value


def read(stream: IO[bytes], path: PathLike, kind: str, schemas: Mapping[int, type]) -> Any:
    """Do what `load` does on an open file, by the schema of the version that it has."""
    damaged = InputError(f"{path} is truncated or damaged: copy it or make it again")
    preamble = stream.read(_PREAMBLE.size)
    if _kind(preamble) != kind:
        raise InputError(f"{path} is not a wordclust {kind} file")
    if len(preamble) < _PREAMBLE.size:
        raise damaged
    _, _, version, header_size, size, header_checksum, checksum = _PREAMBLE.unpack(preamble)
    if version > (newest := max(schemas)):
        raise InputError(f"{path} has {kind} format {version} and this wordclust reads up to {newest}: upgrade it")
    header = b"".join(_read_pieces(stream, header_size))
    if version not in schemas or crc32(header) != header_checksum:
        raise damaged
    # Mapping the file itself would be quicker. But `cp` over it would change the arrays under the kernels that
    # index by them, and Windows would not let it be replaced.
    if size <= _MOST_IN_MEMORY:
        data, found_checksum = _copy_to_memory(stream, size)
    else:
        data, found_checksum = _copy_to_disk(stream, size, path)
    unchecked = version == 1 and size > _UNCHECKED_SIZE and checksum == 0
    if len(data) < size or stream.read(1) or not (unchecked or found_checksum == checksum):
        raise damaged

    def view(_: type, place: dict[str, Any]) -> np.ndarray:
        return np.frombuffer(data, place["dtype"], math.prod(place["shape"]), place["offset"]).reshape(place["shape"])

    try:
        return msgspec.json.decode(header, type=schemas[version], dec_hook=view)
    except (msgspec.MsgspecError, KeyError):
        raise damaged from None


def stored_kind(path: PathLike) -> str | None:
    """The kind of stored file at `path`, or None if it is something else. Pipes are left unread."""
    if not (is_url(path) or Path(path).is_file()):
        return None
    with open_raw(path) as stream:
        return _kind(stream.read(_PREAMBLE.size))


def _kind(preamble: bytes) -> str | None:
    return preamble[4:12].rstrip(b"\0").decode("latin-1") if preamble.startswith(STORED) else None


def _copy_to_memory(stream: IO[bytes], size: int) -> tuple[memoryview, int]:
    """Read up to `size` bytes, and return them with their checksum. They start on a cache line, as the arrays must."""
    buffer = np.empty(size + _ALIGNMENT, np.uint8)
    start = -buffer.ctypes.data % _ALIGNMENT
    length = stream.readinto(buffer.data[start : start + size])  # type: ignore[attr-defined]
    data = buffer.data[start : start + length].toreadonly()
    return data, crc32(data)


def _copy_to_disk(stream: IO[bytes], size: int, path: PathLike) -> tuple[memoryview, int]:
    """Do the same into a temporary file that has no name, and map it, so that only the pages in use take memory."""
    checksum = 0
    try:
        with tempfile.TemporaryFile() as copy:
            for piece in _read_pieces(stream, size):
                checksum = crc32(piece, checksum)
                copy.write(piece)
            copy.flush()
            return map_file(copy), checksum
    except OSError as error:
        cause = f"cannot copy {path} to {tempfile.gettempdir()}: {error.strerror or error}"
        raise InputError(f"{cause}; set TMPDIR to a folder with {size / 1e6:,.0f} MB free") from None


def _read_pieces(stream: IO[bytes], size: int) -> Iterator[bytes]:
    """Yield up to `size` bytes. One call of `read` would allocate them all, even for the size in a damaged file."""
    while piece := stream.read(min(size, _READ_BYTES)):
        size -= len(piece)
        yield piece


def _pieces(arrays: list[np.ndarray]) -> Iterator[memoryview]:
    """Yield the arrays' bytes. Those that are mapped from a file do not stay in memory."""
    touched = 0
    for array in arrays:
        for start in range(0, len(array), _PIECE):
            yield (piece := array[start : start + _PIECE].data)
            touched += len(piece)
            if touched >= _PIECE:
                release_mapped_pages()
                touched = 0


def _checksum(pieces: Iterable[Any]) -> int:
    checksum = 0
    for piece in pieces:
        checksum = crc32(piece, checksum)
    return checksum
