"""Text that has been read once and can be passed over again, in whole or in part."""

import hashlib
import mmap
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from wordclust.runtime.errors import Flag, InputError, notices
from wordclust.text.batch import BOUNDARY, Batch, Lexicon
from wordclust.text.reader import Text, open_text
from wordclust.text.settings import TextSettings
from wordclust.text.sources.arguments import Sentences, Settled, Source
from wordclust.text.tokenizers.detection import is_raw
from wordclust.text.vocabulary import Vocabulary, build_vocabulary, word_codes

_KEPT_IN_MEMORY = 1 << 24  # bytes
_CHUNK_TOKENS = 1 << 20


class Spool:
    """The ids of a text's tokens. Those of a large one wait in a temporary file, so memory does not grow with them."""

    def __init__(self, words: list[str], chunks: Iterable[np.ndarray]) -> None:
        self.words = words  # by id
        self._file = tempfile.SpooledTemporaryFile(_KEPT_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        for ids in chunks:
            try:
                self._file.write(np.ascontiguousarray(ids, np.int32).data)
                self._file.flush()
            except OSError as error:
                where = tempfile.gettempdir()
                raise InputError(f"cannot keep the text in {where}: {error.strerror}; set TMPDIR elsewhere") from None
        self.size, self._ids = self._file.tell() // 4, None
        if 4 * self.size <= _KEPT_IN_MEMORY:
            self._file.seek(0)
            self._ids = np.frombuffer(self._file.read(), np.int32)
            self._file.close()

    @cached_property
    def codes(self) -> np.ndarray:
        """A checksum of each word, by which the words of two texts can be compared."""
        return word_codes(self.words)

    def read(self, start: int, stop: int) -> np.ndarray:
        """Never moves the file's offset, which threads and forked processes share."""
        stop = min(stop, self.size)
        if self._ids is not None:
            return self._ids[start:stop]
        if stop <= start:
            return np.zeros(0, np.int32)
        skipped = 4 * start % mmap.ALLOCATIONGRANULARITY
        window: dict[str, Any] = {"length": skipped + 4 * (stop - start), "offset": 4 * start - skipped}
        with mmap.mmap(self._file.fileno(), access=mmap.ACCESS_READ, **window) as mapped:
            return np.frombuffer(mapped[skipped:], np.int32)

    def __reduce__(self) -> tuple[Any, ...]:
        """A file cannot be pickled, so its ids are."""
        return Spool, (self.words, [self.read(0, self.size)])


@dataclass(frozen=True, eq=False, repr=False)
class Corpus(Settled):
    """Sentences and their vocabulary. `read_corpus` makes one, and every function takes it as text.

    Iterating gives each sentence as a list of words, before any cut-off.

    Attributes:
        name: what messages call it.
        settings: how it was read.
        vocabulary: its `words`, commonest first after `</s>`, and their `counts`.

    Example:
        >>> corpus = wordclust.read_corpus(["we met", "we left"])
        >>> corpus.tokens, list(corpus)
        (6, [['we', 'met'], ['we', 'left']])
    """

    name: str
    settings: TextSettings
    spool: Spool
    spans: np.ndarray  # (start, stop, document) of each run of whole sentences in the spool

    @property
    def tokens(self) -> int:
        """Words and sentence ends."""
        return int((self.spans[:, 1] - self.spans[:, 0]).sum())

    @property
    def vocabulary(self) -> Vocabulary:
        return self._numbering[0]

    @cached_property
    def raw_counts(self) -> np.ndarray:
        """Of each word of the spool, before any cut-off."""
        counts = np.zeros(len(self.spool.words), np.int64)
        for ids in self.raw_chunks():
            counts += np.bincount(ids, minlength=len(counts))
        return counts

    @cached_property
    def _numbering(self) -> tuple[Vocabulary, np.ndarray]:
        return build_vocabulary(self.spool.words, self.raw_counts, self.settings)

    def chunks(self) -> Iterator[np.ndarray]:
        """Whole sentences as vocabulary ids."""
        return (self._numbering[1][ids] for ids in self.raw_chunks())

    def batches(self, blanks: bool = False) -> Iterator[Batch]:
        """The sentences as `Text.batches` gives them. Blank lines are gone by now."""
        for ids in self.raw_chunks():
            present = np.bincount(ids) > 0
            words = [self.spool.words[index] for index in np.flatnonzero(present).tolist()]
            yield Batch(words, (np.cumsum(present, dtype=np.int32) - 1)[ids])

    def checksum(self) -> str:
        """SHA-256 of the tokens, whichever files they came from and however those were saved."""
        first_seen = np.zeros(len(self.spool.words), np.int32)
        tokens, spellings, types = hashlib.sha256(), hashlib.sha256(), 0
        for ids in self.raw_chunks():
            # Words are numbered in the order in which they first occur, whatever ids the spool gave them.
            fresh, places = np.unique(ids[(first_seen[ids] == 0) & (ids != BOUNDARY)], return_index=True)
            fresh = fresh[np.argsort(places)]
            first_seen[fresh] = types + 1 + np.arange(len(fresh))
            types += len(fresh)
            tokens.update(first_seen[ids].astype("<i4").data)
            spellings.update("".join(f"{self.spool.words[index]} " for index in fresh.tolist()).encode())
        return hashlib.sha256(tokens.digest() + spellings.digest()).hexdigest()

    def raw_chunks(self) -> Iterator[np.ndarray]:
        """Whole sentences as the spool's ids, about a million tokens at a time."""
        starts, stops = self.spans[:, 0], self.spans[:, 1]
        gaps = np.flatnonzero(starts[1:] != stops[:-1])  # spans with no gap between them are read as one
        runs = zip(np.append(starts[:1], starts[gaps + 1]), np.append(stops[gaps], stops[-1:]), strict=True)
        pending: list[np.ndarray] = []
        size = 0
        for start, stop in runs:
            while start < stop:
                pending.append(self._sentences(int(start), int(stop), _CHUNK_TOKENS - size))
                start, size = start + len(pending[-1]), size + len(pending[-1])
                if size >= _CHUNK_TOKENS:
                    yield np.concatenate(pending)
                    pending, size = [], 0
        if pending:
            yield np.concatenate(pending)

    def _sentences(self, start: int, stop: int, least: int) -> np.ndarray:
        """The tokens from `start` to the first sentence end after `least` of them, or to `stop`."""
        extra = 1000
        while True:
            ids = self.spool.read(start, min(stop, start + least + extra))
            ends = np.flatnonzero(ids[least - 1 :] == BOUNDARY)
            if len(ends):
                return ids[: least + ends[0]]
            if start + len(ids) == stop:
                return ids
            extra *= 8

    def __iter__(self) -> Iterator[list[str]]:
        return (line.split(" ") for batch in self.batches() for line in batch.sentences())

    def __repr__(self) -> str:
        return f"<Corpus {self.name}: {self.tokens:,} tokens, {len(self.vocabulary.words) - 1:,} word types>"


def as_corpus(source: Source, given: Mapping[str, Any]) -> Corpus:
    """`source`, read with the text settings among `given`."""
    if isinstance(source, Corpus):
        return replace(source, settings=new_cutoffs(source.settings, given, source.name))
    return _read(open_text(source, given))


def as_held_out(source: Source, given: Mapping[str, Any]) -> Text | Corpus:
    """`source`, to be streamed with the training text's settings. Text that is already words only changes its case."""
    if isinstance(source, Corpus):
        must_fold = any(given.get(case) and not getattr(source.settings, case) for case in ("lowercase", "uppercase"))
        return open_text(Sentences(source), vars(TextSettings.take(given))) if must_fold else source
    text = open_text(source, given)
    in_files = text.files == text.documents and not any(file.is_pipe for file in text.files)
    if given.get("tokenize") == "whitespace" and not text.settings.tokenizer and in_files and is_raw(text.sample()):
        notices.warning(
            "%s looks like raw prose, but is split at whitespace: tokenize it as the model's text was, with %s or %s",
            *(text.name, Flag("tokenize", "prose"), Flag("tokenize", "speech")),
        )
    return text


def new_cutoffs(settings: TextSettings, given: Mapping[str, Any], name: str) -> TextSettings:
    """`settings` with the cut-offs among `given`. Text that is already words cannot be tokenized another way."""
    wanted = replace(settings, **TextSettings.chosen(given)).self_contained()
    if wanted.signature != settings.signature:
        raise InputError(f"{name} was read as {settings.signature}, not {wanted.signature}: start again from the text")
    return wanted


def _read(text: Text) -> Corpus:
    """Spool a text, with a span for each document.

    A file is a document, and so is a record of several sentences. A run of one-sentence records is a single one, just
    as the same sentences are in a plain file, so the format in which a corpus was saved does not change its splits.
    """
    lexicon, starts = Lexicon(), []

    def chunks() -> Iterator[np.ndarray]:
        size, last_file, last_is_long = 0, -1, False  # of the rows so far
        for piece in text.located():
            files, is_long = np.append(last_file, piece.documents), np.append(last_is_long, piece.is_long_record)
            # A document starts with each file, with each long record, and after each long record.
            is_start = (files[1:] != files[:-1]) | is_long[1:] | is_long[:-1]
            starts.append(size + piece.starts[is_start])
            size, last_file, last_is_long = size + len(piece.batch.ids), files[-1], is_long[-1]
            yield lexicon.add(piece.batch.words)[piece.batch.ids]

    spool = Spool([], chunks())
    spool.words = lexicon.words  # They are known only once all chunks have been read.
    edges = np.concatenate([*starts, [spool.size]])
    spans = np.column_stack([edges[:-1], edges[1:], np.arange(len(edges) - 1)])
    return Corpus(text.name, text.settings, spool, spans)
