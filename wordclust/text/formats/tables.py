"""The text of each record in JSON, CSV, TSV, Parquet and tables in memory."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import IO, Any

import msgspec

from wordclust.runtime.errors import InputError, missing_extra, suggest

_SAMPLE_ROWS = 200  # that show which columns hold strings
_BLOCK_ROWS = 2000
_TITLE_ROWS = 10  # the most that may stand above a header
_DEEPEST_FIELD = 5
_NOT_WORDS = re.compile(r"(?i)[-+\d\s.,:/%$€£tze]*\d[-+\d\s.,:/%$€£z]*|true|false|nan?|null|")

Field = tuple[Any, ...]  # the keys that lead from a record to its text; none if the record is the text


def choose_field(columns: Mapping[Any, Sequence[Any]], wanted: str | None, name: str) -> Any:
    """The key of the column that holds the text: `wanted`, or `text` in any case, or the only one with strings."""
    if wanted in columns and wanted is not None:
        return wanted
    for key in columns:
        if _is_called(key, wanted):
            return key
    if wanted is not None:
        raise InputError(f"{name} has no field {wanted!r} for --text-field: {suggest(wanted, map(str, columns))}")
    strings = [key for key, values in columns.items() if any(isinstance(value, str) for value in values)]
    if len(strings) != 1:
        listed = ", ".join(f"{key!r:.40}" for key in (strings or list(columns))[:12])
        raise InputError(f"{name} has no field called text: name one with --text-field; it has {listed or 'none'}")
    return strings[0]


def record_texts(records: Sequence[Any], wanted: str | None, name: str) -> Iterator[list[str]]:
    """The texts of dicts, in blocks."""
    field = _field_of(records, wanted, name)
    for start in range(0, len(records), _BLOCK_ROWS):
        yield _texts(records[start : start + _BLOCK_ROWS], field, name)


def frame_texts(frame: Any, wanted: str | None, name: str) -> Iterator[list[str]]:
    """The texts of a pandas or Polars DataFrame, an Arrow table or a Hugging Face dataset."""
    keys = frame.column_names if hasattr(frame, "column_names") else frame.columns
    field = _field_in({key: _plain(frame[key][:_SAMPLE_ROWS]) for key in keys}, wanted, name)
    column = frame[field[0]]
    for start in range(0, len(column), _BLOCK_ROWS):
        yield _texts(_plain(column[start : start + _BLOCK_ROWS]), field[1:], name)


def parquet_texts(stream: IO[bytes], wanted: str | None, name: str) -> Iterator[list[str]]:
    """Reads the one column, a block at a time."""
    try:
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise missing_extra(f"{name} is a Parquet file, which", "parquet") from None
    file = ParquetFile(stream)
    for first in islice(file.iter_batches(_SAMPLE_ROWS), 1):
        field = _field_in(first.to_pydict(), wanted, name)
        for block in file.iter_batches(_BLOCK_ROWS, columns=[field[0]]):
            yield _texts(block.column(0).to_pylist(), field[1:], name)


def json_texts(chunks: Iterable[str], wanted: str | None, name: str) -> Iterator[list[str]]:
    """One JSON value: a list of records, an object that holds one such list, or a single record."""
    value = _parse_json("".join(chunks), name, 0)
    if isinstance(value, dict) and not any(_is_called(key, wanted) for key in value):
        lists = [key for key, inner in value.items() if isinstance(inner, list)]
        if len(lists) == 1 and not (wanted or "").startswith(f"{lists[0]}."):
            value = value[lists[0]]
    return record_texts(value if isinstance(value, list) else [value], wanted, name)


def jsonl_texts(chunks: Iterable[str], wanted: str | None, name: str) -> Iterator[list[str]]:
    """A JSON value on each line."""
    field: Field = ()
    lines_before = 0
    for chunk in chunks:
        if not field:
            first = _parse_lines(chunk.split("\n", _SAMPLE_ROWS)[:_SAMPLE_ROWS], name, lines_before)
            field = _field_of(first, wanted, name)
            # Given a schema, msgspec builds nothing for the other fields.
            key = field[0] if field else "text"
            schema = msgspec.defstruct("Record", [("text", Any, None)], rename={"text": key}, gc=False)
        try:
            values = [record.text for record in msgspec.json.Decoder(schema).decode_lines(chunk)]  # type: ignore[attr-defined]
        except (msgspec.MsgspecError, RecursionError):  # json names the line, and allows NaN and lone surrogates
            yield _texts(_parse_lines(chunk.split("\n"), name, lines_before), field, name)
        else:
            yield _texts(values, field[1:], name)
        lines_before += chunk.count("\n")


def csv_texts(chunks: Iterator[str], wanted: str | None, name: str, delimiters: str) -> Iterator[list[str]]:
    """Rows parted by one of `delimiters`. Without a header, the columns are called 1, 2 and so on."""
    csv.field_size_limit(2**31 - 1)
    first = next(chunks)
    if declared := re.match(r'"?sep=(.)"?\n', first):  # Excel's way to name the delimiter
        delimiters, first = declared[1], "\n" + first[declared.end() :]
    dialect = max((_dialect(first, delimiter) for delimiter in delimiters), key=lambda d: _fit(first, d, wanted))
    head = _first_rows(first, dialect)
    if not any(map(any, head)):
        return
    skipped, titles = _header(head, wanted)
    columns = {title: _words_in(head[skipped:], place) for place, title in enumerate(titles)}
    if wanted and wanted not in titles and wanted.isdecimal() and 0 < int(wanted) <= len(titles):
        place = int(wanted) - 1
    else:
        place = 0 if len(titles) == 1 and not wanted else titles.index(choose_field(columns, wanted, name))

    reader = csv.reader(chain.from_iterable(map(io.StringIO, chain([first], chunks))), strict=True, **dialect)
    texts: list[str] = []
    try:
        for row in islice(reader, skipped, None):
            if len(row) > len(titles) and any(row[len(titles) :]):
                raise csv.Error(f"{len(row)} fields where {len(titles)} are expected")
            if row or len(titles) == 1:  # a blank line is a record only where records have one field
                texts.append(row[place] if place < len(row) else "")
            if len(texts) == _BLOCK_ROWS:
                yield texts
                texts = []
    except csv.Error as error:
        remedy = 'put quotes round each text, and write a quote within it as ""'
        raise InputError(f"{name}, line {reader.line_num}: {error}; {remedy}") from None
    yield texts


def has_header(line: str, wanted: str | None) -> bool:
    """Whether the first line of a file with no telling name lists columns, the text's among them."""
    cells = [cell.strip('"') for cell in re.split(r"[,;\t]", line)]
    is_list = len(cells) > 1 and all(cell == cell.strip() and cell.count(" ") < 2 for cell in cells)
    return (is_list or wanted is not None) and any(_is_called(cell, wanted) for cell in cells)


def _is_called(key: Any, wanted: str | None) -> bool:
    return str(key).strip().casefold() == (wanted or "text").strip().casefold()


def _field_of(records: Sequence[Any], wanted: str | None, name: str) -> Field:
    """Where records have their text. Bare strings and lists of words have no field."""
    sample = [item for item in _items(records[:_SAMPLE_ROWS]) if isinstance(item, Mapping)]
    return _field_in(_columns(sample), wanted, name) if sample else ()


def _field_in(columns: Mapping[Any, Sequence[Any]], wanted: str | None, name: str) -> Field:
    """`choose_field` among nested fields too, which have names such as `messages.content`."""
    values = dict(_innermost(columns, ()))
    fields = {".".join(map(str, field)): field for field in values}
    within = [title for title, field in fields.items() if len(field) > 1 and _is_called(field[0], wanted)]
    if within:
        listed = ", ".join(f"{title!r:.40}" for title in within[:12])
        raise InputError(f"{name} has records where text should be: name one of {listed} with --text-field")
    title: str = choose_field({title: values[field] for title, field in fields.items()}, wanted, name)
    return fields[title]


def _innermost(columns: Mapping[Any, Sequence[Any]], above: Field) -> Iterator[tuple[Field, list[Any]]]:
    """Each field that holds no further records, and its values."""
    for key, values in columns.items():
        items = _items(values)
        inner = _columns([item for item in items if isinstance(item, Mapping)])
        if inner and len(above) < _DEEPEST_FIELD:
            yield from _innermost(inner, (*above, key))
        else:
            yield (*above, key), items


def _columns(records: Sequence[Mapping[Any, Any]]) -> dict[Any, list[Any]]:
    columns: dict[Any, list[Any]] = {}
    for record in records:
        for key, value in record.items():
            columns.setdefault(key, []).append(value)
    return columns


def _items(values: Iterable[Any]) -> list[Any]:
    """`values`, with each list's items in its place."""
    return [item for value in values for item in (value if _is_list(value) else [value])]


def _is_list(value: Any) -> bool:
    """pandas has arrays for the lists of a Parquet file."""
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def _plain(column: Any) -> list[Any]:
    """A column as Python values, with None for the missing ones."""
    if hasattr(column, "notna"):
        column = column.astype(object).where(column.notna(), None)
    return list(column.to_pylist() if hasattr(column, "to_pylist") else column)


def _texts(records: Iterable[Any], field: Field, name: str) -> list[str]:
    return [record if isinstance(record, str) else _text(record, field, name) for record in records]


def _text(value: Any, field: Field, name: str) -> str:
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and value != value):
        return ""
    if isinstance(value, int | float):
        return str(value)
    if isinstance(value, Mapping):
        if field:
            return _text(value.get(field[0]), field[1:], name)
    elif isinstance(value, Iterable) and all(isinstance(item, str) for item in value):
        return " ".join(value)
    elif field and _is_list(value):  # the turns of a chat; a blank line keeps them from being taken for wrapped lines
        return "\n\n".join(_texts(value, field, name))
    raise InputError(f"{name} has {value!r:.60} where text should be: name a field of strings with --text-field")


def _parse_lines(lines: list[str], name: str, lines_before: int) -> list[Any]:
    lines = [line.removeprefix("\ufeff") for line in lines]  # files that were joined have several
    return [_parse_json(line, name, number) for number, line in enumerate(lines, lines_before) if line.strip()]


def _parse_json(text: str, name: str, lines_before: int) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        line, cause = lines_before + getattr(error, "lineno", 1), getattr(error, "msg", error)
        raise InputError(f"{name}, line {line}: not valid JSON ({cause}); mend or remove that record") from None


def _dialect(chunk: str, delimiter: str) -> dict[str, Any]:
    """Spreadsheets quote the fields of TSV, and most other programs leave quotes as they stand in the text."""
    quoted = delimiter != "\t"
    if not quoted and re.search(r'(?m)(^|\t)"', chunk):
        rows = csv.reader(io.StringIO(chunk), delimiter="\t", strict=True)
        try:
            widths = [len(row) for row in islice(rows, _TITLE_ROWS, None) if row]
            quoted = len(set(widths[:-1])) <= 1  # the last row may be a note or a total
        except csv.Error as error:  # the chunk may end within a quoted field
            quoted = "end of data" in str(error) and len(chunk) > 50_000 and '"\n' in chunk
    return {"delimiter": delimiter, "quoting": csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE}


def _first_rows(chunk: str, dialect: dict[str, Any]) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):  # reading it all will name the line
        rows.extend(islice(csv.reader(io.StringIO(chunk), **dialect), _SAMPLE_ROWS))
    return rows


def _fit(chunk: str, dialect: dict[str, Any], wanted: str | None) -> tuple[bool, bool, bool, bool]:
    """How well a dialect suits a file. It should find the text's column, and several in a row, and as many in each."""
    rows = [row for row in _first_rows(chunk, dialect) if any(row)]
    headers = [place for place, row in enumerate(rows[:_TITLE_ROWS]) if any(_is_called(cell, wanted) for cell in row)]
    widths = [len(row) for row in rows[headers[0] if headers else 0 :]] or [0]
    even = widths.count(widths[0]) > 0.9 * len(widths)
    return bool(headers), even and widths[0] > 1, even, len(set(widths)) == 1


def _header(rows: list[list[str]], wanted: str | None) -> tuple[int, list[str]]:
    """The number of rows above the data, and the title of each column."""
    width = Counter(len(row) for row in rows if row).most_common(1)[0][0]
    for place, row in enumerate(rows[:_TITLE_ROWS]):
        if any(_is_called(cell, wanted) and not cell.isdecimal() for cell in row):
            return place + 1, row
    for place, row in enumerate(rows[:_TITLE_ROWS]):
        filled = [cell for cell in row if cell]
        if filled and len(row) == width and (len(filled) > 1 or width == 1 or not row[0]):  # not a title or a blank
            if all(
                len(cell.split()) <= 3 and cell[-1] not in ".!?" and not _NOT_WORDS.fullmatch(cell[:50])
                for cell in filled
            ):
                return place + 1, row
            break
    return 0, [str(number) for number in range(1, width + 1)]


def _words_in(rows: list[list[str]], place: int) -> list[str]:
    """A column's cells, less those that are numbers, dates or missing."""
    return [row[place] for row in rows if place < len(row) and not _NOT_WORDS.fullmatch(row[place][:50])]
