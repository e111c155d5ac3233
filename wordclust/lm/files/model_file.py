"""A model's record to our own kind of file, and from one of either kind: ours, or ARPA."""

import re
from pathlib import Path
from typing import IO

from wordclust.lm.files.migrations import OLD_SCHEMAS, migrate
from wordclust.lm.schema import ModelRecord
from wordclust.runtime import store
from wordclust.runtime.errors import InputError
from wordclust.runtime.files import STORED, PathLike, is_url, open_bytes

_KIND, _VERSION = "model", 3
_ARPA_HEADER = re.compile(rb"\\data\\\s+ngram\s+1\s*=")


def write_model(record: ModelRecord, path: PathLike) -> None:
    store.save(path, _KIND, _VERSION, record)


def read_model(path: PathLike) -> ModelRecord:
    with open_bytes(path) as stream:
        if stream.peek(len(STORED)).startswith(STORED):  # type: ignore[attr-defined]
            return _read_stored(stream, path)
        from wordclust.lm.files.read_arpa import read_arpa

        return read_arpa(stream, path)


def is_model_file(path: PathLike) -> bool:
    """Whether `path` is one file that holds a model of either kind. A pipe is left unread, and taken for text."""
    if not (Path(path).expanduser().is_file() or (is_url(path) and "*" not in str(path) and Path(path).suffix)):
        return False
    with open_bytes(path) as stream:
        start = stream.read(1 << 16)
    return start.startswith((STORED, b"mmap lm ")) or bool(_ARPA_HEADER.search(start))


def _read_stored(stream: IO[bytes], path: PathLike) -> ModelRecord:
    stored = store.read(stream, path, _KIND, {**OLD_SCHEMAS, _VERSION: ModelRecord})
    try:
        return stored if type(stored) is ModelRecord else migrate(stored)
    except (ValueError, IndexError):
        raise InputError(f"{path} is damaged: copy it or train it again") from None
