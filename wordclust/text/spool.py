"""A text's tokens as integers. They wait in a temporary file, four bytes each, so memory does not grow with them."""

import mmap
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from wordclust.runtime.errors import InputError
from wordclust.text.lexicon import Lexicon
from wordclust.text.reader import Located, Text

_KEPT_IN_MEMORY = 1 << 24  # bytes


class Spool:
    """The ids of a text's tokens, numbered by `words`. `spans` has each document's start, stop and number.

    A file is a document, and so is a record of several sentences. A run of one-sentence records is a single one, just
    as the same sentences are in a plain file, so the format in which a corpus was saved does not change its splits.
    """

    words: list[str]
    spans: np.ndarray

    def __init__(self, text: Text) -> None:
        lexicon, starts = Lexicon(), [np.zeros(0, np.int64)]

        def chunks() -> Iterator[np.ndarray]:
            size, previous = 0, (-1, False)
            for piece in text.located():
                found, previous = _document_starts(piece, previous)
                starts.append(size + found)
                size += len(piece.batch.ids)
                yield lexicon.add(piece.batch.words)[piece.batch.ids]

        self._store(chunks())
        self.words = lexicon.words
        edges = np.concatenate([*starts, [self._size]])
        self.spans = np.column_stack([edges[:-1], edges[1:], np.arange(len(edges) - 1)])

    @classmethod
    def of(cls, words: list[str], chunks: Iterable[np.ndarray]) -> "Spool":
        """A spool of these ids, as one document."""
        spool = cls.__new__(cls)
        spool._store(chunks)
        spool.words, spool.spans = words, np.array([[0, spool._size, 0]], np.int64)
        return spool

    def read(self, start: int, stop: int) -> np.ndarray:
        """Never moves the file's offset, which threads and forked processes share."""
        stop = min(stop, self._size)
        if self._ids is not None:
            return self._ids[start:stop]
        if stop <= start:
            return np.zeros(0, np.int32)
        skipped = 4 * start % mmap.ALLOCATIONGRANULARITY
        window: dict[str, Any] = {"length": skipped + 4 * (stop - start), "offset": 4 * start - skipped}
        with mmap.mmap(self._file.fileno(), access=mmap.ACCESS_READ, **window) as mapped:
            return np.frombuffer(mapped[skipped:], np.int32)

    def _store(self, chunks: Iterable[np.ndarray]) -> None:
        self._file = tempfile.SpooledTemporaryFile(_KEPT_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        for ids in chunks:
            try:
                self._file.write(np.ascontiguousarray(ids, np.int32).data)
                self._file.flush()
            except OSError as error:
                where = tempfile.gettempdir()
                raise InputError(f"cannot keep the text in {where}: {error.strerror}; set TMPDIR elsewhere") from None
        self._size, self._ids = self._file.tell() // 4, None
        if 4 * self._size <= _KEPT_IN_MEMORY:
            self._file.seek(0)
            self._ids = np.frombuffer(self._file.read(), np.int32)
            self._file.close()

    def __getstate__(self) -> tuple[list[str], np.ndarray, np.ndarray]:
        return self.words, self.spans, self.read(0, self._size)

    def __setstate__(self, state: tuple[list[str], np.ndarray, np.ndarray]) -> None:
        self.words, self.spans, ids = state
        self._store([ids])


def _document_starts(piece: Located, previous: tuple[int, bool]) -> tuple[np.ndarray, tuple[int, bool]]:
    """Where documents start in a piece. `previous` is the last row's file, and whether it was a long record."""
    files, is_long = np.append(previous[0], piece.documents), np.append(previous[1], piece.is_long_record)
    # A document starts with each file, with each long record, and after each long record.
    is_start = (files[1:] != files[:-1]) | is_long[1:] | is_long[:-1]
    return piece.starts[is_start], (int(files[-1]), bool(is_long[-1]))
