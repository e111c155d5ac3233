"""From a source to a stream of batches."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from wordclust.runtime.errors import Flag, InputError, notices
from wordclust.runtime.parallel import parallel_map
from wordclust.runtime.terminal import progress
from wordclust.text.batch import BOUNDARY, END, Batch
from wordclust.text.formats.patterns import count_filled
from wordclust.text.formats.recognition import SAMPLE_CHARACTERS, recipe_by_name
from wordclust.text.settings import TextSettings, Tokenizer
from wordclust.text.sources.arguments import Files, Sentences, Settled, Source, as_source
from wordclust.text.sources.catalogue import is_named, read_named
from wordclust.text.sources.documents import (
    Chunk,
    Document,
    File,
    Passage,
    as_lines,
    find_files,
    refuse_nul,
    refuse_splits,
)
from wordclust.text.tokenizers.detection import is_raw, refuse_unsegmented
from wordclust.text.tokenizers.tokenize import Given, check_tokenizer, tokenize_line, tokenize_text
from wordclust.text.tokenizers.wrapping import is_wrapped, unwrap

R = TypeVar("R")

_GROUP_CHARACTERS = 2 << 20  # in a batch; much of the work is done once for each of its distinct words
_SAMPLED_DOCUMENTS = 8  # so that one odd file, such as a list of contents, does not choose the tokenizer
_ENOUGH_MATCHES, _MOST_SKIPPED = 100, 40  # A pattern with fewer matches may skip only so many lines for each.
_SHOWN_CHARACTERS = 100  # of the first sentence, in a notice


class _Lines(NamedTuple):
    """Some of a document, with each of its lines or records on a line."""

    text: str
    document: int
    given: Given
    are_records: bool
    were_joined: bool  # into paragraphs


class Located(NamedTuple):
    """A batch of sentences, and an entry in each array for each line or record that they came from."""

    batch: Batch
    starts: np.ndarray  # its first token
    documents: np.ndarray
    is_long_record: np.ndarray  # of several sentences


@dataclass(frozen=True)
class Text(Settled):
    """Documents, and the settings with which to read them. They are read each time that they are asked for.

    There is one reading: each line or record becomes a row of sentences. The methods differ in how they hand those on.
    """

    name: str
    documents: list[Document]
    settings: TextSettings
    is_announced: bool = False

    @property
    def files(self) -> list[File]:
        return [document for document in self.documents if isinstance(document, File)]

    def batches(self, blanks: bool = False) -> Iterator[Batch]:
        """The sentences in order. With `blanks`, each line or record is joined into one, even if it is empty."""
        if blanks:
            return self._on_threads(lambda rows, _: rows.joined(), unwrapped=False)
        return self.map(lambda batch: batch)

    def rows(self, unwrapped: bool) -> Iterator[Batch]:
        """A row for each line or record. If `unwrapped`, the first line of a wrapped paragraph has all of it."""
        return self._on_threads(lambda rows, _: rows, unwrapped)

    def map(self, function: Callable[[Batch], R]) -> Iterator[R]:
        """`function` of each of `batches`, on every thread, in order."""
        return self._on_threads(lambda rows, _: function(rows.parted()), unwrapped=True)

    def located(self) -> Iterator[Located]:
        """`batches`, with the edges of files and records."""
        return self._on_threads(_locate, unwrapped=True)

    def has_records(self) -> bool:
        return any(chunk.kind == "records" for chunk in self._first_chunks(self.documents))

    def resolved(self) -> "Text":
        """This text, checked, with `auto` replaced by the way of tokenizing that suits it, which is announced."""
        refuse_splits(self.files)
        settings = self.settings.self_contained()
        check_tokenizer(settings)
        how = [] if self.is_announced else self._check_patterns()
        if settings.tokenize == "auto" and not settings.tokenizer:  # SentencePiece takes raw lines.
            sample = self.sample()
            refuse_unsegmented(sample, self.name)
            if is_raw(sample):
                settings = replace(settings, tokenize="prose")
                how.append(f"as raw prose (if it is already tokenized, give {Flag('tokenize', 'whitespace')})")
            else:
                settings = replace(settings, tokenize="whitespace")
                how.append("as tokenized text, split at whitespace")
        if how or (len(self.files) > 1 and not self.is_announced):
            what = f"{self.name} ({len(self.files):,} files)" if len(self.files) > 1 else self.name
            notices.info("reading %s; its first sentence: %s", " ".join([what, *how]), self._first_sentence(settings))
        return replace(self, settings=settings, is_announced=True)

    def sample(self) -> str:
        """The starts of a few evenly spread documents, leaving out those that are words already."""
        raw = [chunk for chunk in self._starts if chunk.kind not in ("words", "tokens")]
        each = 2 * SAMPLE_CHARACTERS // max(len(raw), 2)  # Many documents share the room of two.
        return "\n".join("\n".join(chunk.texts)[:each] for chunk in raw)

    @cached_property
    def _starts(self) -> list[Chunk]:
        step = max(math.ceil(len(self.documents) / _SAMPLED_DOCUMENTS), 1)
        return list(self._first_chunks(self.documents[::step]))

    def _first_chunks(self, documents: list[Document]) -> Iterator[Chunk]:
        return (chunk for document in documents for chunk in islice(document.sample(self.settings), 1))

    def _first_sentence(self, settings: TextSettings) -> str:
        for lines in _chunk_lines(self._starts[:1], 0, settings, unwrapped=True):
            for sentence in tokenize_text(lines.text.lstrip()[:2000], settings, lines.given).parted().sentences():
                is_long = len(sentence) > _SHOWN_CHARACTERS
                return sentence[:_SHOWN_CHARACTERS].rsplit(" ", 1)[0] + " …" if is_long else sentence
        return "none in its first file"

    def _check_patterns(self) -> list[str]:
        """Check the user's pattern, or the recipes that the files' names choose, and say which is used."""
        if self.settings.text_pattern is not None:
            self._check_matches(self.documents, Flag("text_pattern"))
            return ["by the pattern"] if self.files else []
        named = [(file, recipe.title) for file in self.files if (recipe := recipe_by_name(file.path, self.settings))]
        recipes = "the recipe for " + " and ".join(sorted({title for _, title in named}))
        self._check_matches([file for file, _ in named], recipes)
        return [f"by {recipes}"] if named else []

    def _check_matches(self, documents: Sequence[Document], pattern: str | Flag) -> None:
        """Refuse a pattern that matches next to nothing. Reading stops as soon as it has matched enough."""
        kept = skipped = 0
        for document in documents:
            for chunk in document.sample(self.settings):
                if chunk.skipped is None:  # No pattern applies to this document.
                    break
                kept += count_filled("\n".join(chunk.texts).split("\n"))
                skipped += chunk.skipped
                if kept >= _ENOUGH_MATCHES:
                    return
        if skipped > _MOST_SKIPPED * kept and not (kept and self.settings.text_format):
            cause = f" finds text in {kept} of the {kept + skipped:,} lines of {self.name}: "
            if isinstance(pattern, str):
                raise InputError(pattern, cause, "to read it as plain text, give ", Flag("text_format", "text"))
            override = [", or if that is meant, give ", Flag("text_format", "text")] if kept and self.files else []
            raise InputError(pattern, cause, "mend it to suit every file of the command", *override)

    def _on_threads(self, hand_on: Callable[[Batch, list[_Lines]], R], unwrapped: bool) -> Iterator[R]:
        def work(group: list[_Lines]) -> R:
            return hand_on(_tokenize(group, self.settings), group)

        lines = _lines(self.documents, self.settings, unwrapped)
        if self.settings.tokenize == "speech" and not self.settings.numbers:
            lines = _noting_numbers(lines, self.name)
        with progress(None, "reading", unit=" characters") as bar:
            yield from parallel_map(work, _groups(lines, bar.update))


def open_text(source: Source, given: Mapping[str, Any]) -> Text:
    """`source`, ready to be read. `given` holds the text settings that the user chose, among others."""
    return find_text(source, given).resolved()


def find_text(source: Source, given: Mapping[str, Any], fields_elsewhere: bool = False) -> Text:
    """`source`'s documents, with `tokenize` perhaps still `auto`.

    A setting that describes files must apply to one of them, unless it is for another text too: `given` may be all the
    settings of a text that was read before, or `text_field` may be meant for `fields_elsewhere`.
    """
    source, chosen = as_source(source), TextSettings.chosen(given)
    if isinstance(source, Text):
        return replace(source, settings=replace(source.settings, **chosen))
    if isinstance(source, Sentences):
        text = Text("the text", source.documents, TextSettings(**chosen))
    elif isinstance(source, Files):
        text = _named_text(source.names, chosen)
    else:
        raise InputError(f"text is needed here, not {type(source).__name__}")
    is_inherited = given.keys() >= TextSettings.options().keys()
    if not is_inherited:
        if text.settings.text_format and not text.files:
            raise InputError(f"{text.name} is not in files: leave out ", Flag("text_format"))
        takes_pattern = any(not isinstance(each, Passage) or each.kind == "lines" for each in text.documents)
        if text.settings.text_pattern is not None and text.documents and not takes_pattern:
            raise InputError(f"{text.name} is a named corpus or lists of words: leave out ", Flag("text_pattern"))
        if text.settings.text_field is not None and not (fields_elsewhere or text.has_records()):
            raise InputError(
                *(f"{text.name} has no fields or columns: leave out ", Flag("text_field")),
                *(", or say what kind of table it is with ", Flag("text_format")),
            )
    return text


def sentence_batches(sentences: Iterable[Any] | Sentences, settings: TextSettings) -> Iterator[Batch]:
    """A row for each string, list of words or record. `auto` counts as `whitespace`."""
    if isinstance(sentences, Files):
        raise InputError("sentences are needed here, not files: to score a file, call wordclust.evaluate")
    documents = (sentences if isinstance(sentences, Sentences) else Sentences(sentences)).documents
    if settings.text_field is not None or settings.text_pattern is not None:  # They described the training files.
        settings = replace(settings, text_field=None, text_pattern=None)
    lines = _lines(documents, settings, unwrapped=False)
    return parallel_map(lambda group: _tokenize(group, settings), _groups(lines, lambda _: None))


def sentence_splitter(tokenizer: Tokenizer) -> Callable[[str], list[str]]:
    """A function that gives one string's row as `sentence_batches` would, without the cost of a batch."""

    def words(sentence: str) -> list[str]:
        refuse_nul(sentence)
        return tokenize_line(sentence, tokenizer)

    return words


def _named_text(names: list[str], chosen: dict[str, Any]) -> Text:
    documents: list[Document] = []
    for name in names:
        if is_named(name):
            if Path(name).exists():
                notices.warning("reading the named corpus %s; for the file or folder, write ./%s", name, name)
            passages, tokenize = read_named(name)
            if not chosen.get("tokenizer"):
                chosen.setdefault("tokenize", tokenize)
            documents += passages
        else:
            documents += find_files(name)
    files = Counter(document.identity for document in documents if isinstance(document, File))
    for path, times in files.most_common(1):
        if times > 1:
            notices.warning("%s is named %d times, and counts that often", path, times)
    title = names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1} more"
    return Text("standard input" if title == "-" else title, documents, TextSettings(**chosen))


def _lines(documents: list[Document], settings: TextSettings, unwrapped: bool) -> Iterator[_Lines]:
    """The lines of all documents. A notice names the first file whose lines are joined, and those that give none."""
    is_told, unmatched = False, []
    for number, document in enumerate(documents):
        path, is_empty = document.path if isinstance(document, File) else None, True
        for lines in _chunk_lines(document.chunks(settings), number, settings, unwrapped):
            if lines.were_joined and path and not is_told:
                remedy = "if each line is a sentence, give", Flag("lines", True)
                notices.info("%s is hard-wrapped, so its lines were joined into paragraphs; %s %s", path, *remedy)
                is_told = True
            is_empty = False
            yield lines
        if is_empty and path and (settings.text_pattern is not None or recipe_by_name(path, settings)):
            unmatched.append(path)
    if unmatched:
        notices.warning("no line matches the pattern in %d of the files, such as %s", len(unmatched), unmatched[0])


def _chunk_lines(chunks: Iterable[Chunk], document: int, tokenizer: Tokenizer, unwrapped: bool) -> Iterator[_Lines]:
    for kind, group in groupby((chunk for chunk in chunks if chunk.texts), lambda chunk: chunk.kind):
        if kind == "records":
            yield from (_record_lines(chunk.texts, document, tokenizer) for chunk in group)
            continue
        texts: Iterator[str] = (chunk.texts[0] for chunk in group)
        first, were_joined = next(texts), False
        texts = chain([first], texts)
        if kind == "running" and unwrapped and tokenizer.finds_sentences and (were_joined := is_wrapped(first)):
            texts = unwrap(texts)
        given: Given = kind if kind in ("words", "tokens") else "text"
        for text in texts:
            yield _Lines(text if text.endswith("\n") else text + "\n", document, given, False, were_joined)


def _record_lines(records: list[str], document: int, tokenizer: Tokenizer) -> _Lines:
    """A line for each record, with `</s>` where its own lines or paragraphs end."""
    texts = records
    if tokenizer.finds_sentences:
        texts = ["".join(unwrap([record])) if "\n" in record else record for record in records]
    lines = as_lines([text.replace("\n", f" {END} ") for text in texts])
    return _Lines(lines, document, "text", True, texts != records)


def _noting_numbers(stream: Iterator[_Lines], name: str) -> Iterator[_Lines]:
    for lines in stream:
        yield lines
        if lines.given != "tokens" and re.search(r"\d", lines.text):
            notices.info("each number in %s becomes <unk>; to spell them out, give %s", name, Flag("numbers", "en"))
            yield from stream


def _groups(stream: Iterable[_Lines], report: Callable[[int], Any]) -> Iterator[list[_Lines]]:
    """Enough of `stream` for each batch."""
    group: list[_Lines] = []
    size = 0
    for lines in stream:
        if group and lines.given != group[0].given:
            yield group
            group, size = [], 0
        group.append(lines)
        size += len(lines.text)
        if size >= _GROUP_CHARACTERS:
            report(size)
            yield group
            group, size = [], 0
    if group:
        yield group


def _tokenize(group: list[_Lines], tokenizer: Tokenizer) -> Batch:
    return tokenize_text("".join([lines.text for lines in group]), tokenizer, group[0].given)


def _locate(rows: Batch, group: list[_Lines]) -> Located:
    sizes = [lines.text.count("\n") for lines in group]
    ends = np.flatnonzero(rows.ids == BOUNDARY)
    is_long = np.zeros(len(ends), bool)
    is_long[np.searchsorted(ends, rows.inner_ends())] = True
    is_long &= np.repeat([lines.are_records for lines in group], sizes)
    # Blank rows are dropped, and the others keep their lengths.
    lengths = np.diff(ends, prepend=-1)
    filled = lengths > 1
    documents = np.repeat([lines.document for lines in group], sizes)
    return Located(rows.parted(), np.cumsum(lengths[filled]) - lengths[filled], documents[filled], is_long[filled])
