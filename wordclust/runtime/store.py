"""The container of model files, count files and saved runs: a typed header, then arrays that can be memory-mapped.

docs/formats.md gives the layout. Nothing in a file is ever executed.
"""

import math
import mmap
import struct
import zlib
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from wordclust.runtime.errors import InputError
from wordclust.runtime.files import STORED, PathLike, is_url, open_raw, write_file

T = TypeVar("T")

_PREAMBLE = struct.Struct("<4s8sIQQII")  # magic, kind, version, header and data sizes, header and data checksums
_ALIGNMENT = 64
_CHECKED_SIZE = 1 << 26  # checking more data than this would undo the point of mapping it


def save(path: PathLike, kind: str, version: int, value: object) -> None:
    """Store `value`, a tree of dataclasses, structs, JSON types and arrays."""
    pieces: list[Any] = []
    places: dict[int, dict[str, Any]] = {}  # an array that is used twice is stored once
    size = 0

    def place(array: np.ndarray) -> dict[str, Any]:
        if id(array) not in places:
            places[id(array)] = append(array)
        return places[id(array)]

    def append(array: np.ndarray) -> dict[str, Any]:
        nonlocal size
        array = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
        offset = size
        pieces.extend((array.reshape(-1).view(np.uint8), bytes(-array.nbytes % _ALIGNMENT)))
        size += array.nbytes + len(pieces[-1])
        return {"dtype": array.dtype.str, "shape": array.shape, "offset": offset}

    header = msgspec.json.encode(value, enc_hook=place)
    header += b" " * (-(_PREAMBLE.size + len(header)) % _ALIGNMENT)
    checksum = 0
    for piece in pieces if size <= _CHECKED_SIZE else []:
        checksum = zlib.crc32(piece, checksum)
    with write_file(path) as stream:
        stream.write(_PREAMBLE.pack(STORED, kind.encode(), version, len(header), size, zlib.crc32(header), checksum))
        stream.writelines([header, *pieces])


def load(path: PathLike, kind: str, version: int, schema: type[T], mapped: bool = True) -> T:
    """What `save` stored, with read-only arrays. A `mapped` file is not read, and stays open while they live."""
    with open_raw(path) as stream:
        preamble = stream.read(_PREAMBLE.size)
        if _kind(preamble) != kind:
            raise InputError(f"{path} is not a wordclust {kind} file")
        if is_url(path) or not (mapped and Path(path).is_file()):
            body = memoryview(stream.read())
        else:
            body = memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))[_PREAMBLE.size :]
    damaged = InputError(f"{path} is truncated or damaged: copy it or make it again")
    if len(preamble) < _PREAMBLE.size:
        raise damaged
    _, _, found, header_size, size, header_checksum, checksum = _PREAMBLE.unpack(preamble)
    if found > version:
        raise InputError(f"{path} has {kind} format {found} and this wordclust reads up to {version}: upgrade it")
    header, data = body[:header_size], body[header_size:]
    if len(data) != size or zlib.crc32(header) != header_checksum:
        raise damaged
    if size <= _CHECKED_SIZE and zlib.crc32(data) != checksum:
        raise damaged

    def view(_: type, place: dict[str, Any]) -> np.ndarray:
        return np.frombuffer(data, place["dtype"], math.prod(place["shape"]), place["offset"]).reshape(place["shape"])

    try:
        return msgspec.json.decode(header, type=schema, dec_hook=view)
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
