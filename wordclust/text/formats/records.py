"""The text of each record in JSON, Parquet and tables in memory."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import IO, Any, NamedTuple

import msgspec

from wordclust.runtime.errors import Flag, InputError, missing_extra, notices, suggest
from wordclust.text.batch import composed

SAMPLE_ROWS = 200  # that show which columns hold strings
BLOCK_ROWS = 2000
_DEEPEST_FIELD = 5  # a tree, such as a thread of replies, has no end of fields
_MOST_LACKING = 0.1  # of the records; a few may be notes, as a stream of tweets has, but more are lost text
_LEAST_SPACED = 0.25  # of the strings in lists of sentences. Replies may be one word, and few words hold a space.
_TEXT_FIELD = Flag("text_field")

Keys = tuple[Any, ...]  # that lead from a record to its text; none if the record is the text


class Field(NamedTuple):
    keys: Keys
    separator: str = " "  # between the strings of a list, which are words or else paragraphs

    @property
    def inner(self) -> "Field":
        return Field(self.keys[1:], self.separator)


def choose_field(columns: Mapping[Any, Sequence[Any]], wanted: str | None, name: str) -> Any:
    """The key of the column that holds the text: `wanted`, or `text` in any case, or the only one with strings."""
    if wanted in columns and wanted is not None:
        return wanted
    for key in columns:
        if is_called(key, wanted):
            return key
    if wanted is not None:
        raise InputError(f"{name} has no field {wanted!r}: {suggest(wanted, map(str, columns))}")
    strings = [key for key, values in columns.items() if any(isinstance(value, str | bytes) for value in values)]
    if len(strings) != 1:
        listed = ", ".join(f"{key!r:.40}" for key in (strings or list(columns))[:12]) or "none"
        raise InputError(f"{name} has no field called text: name one with ", _TEXT_FIELD, f"; it has {listed}")
    return strings[0]


def is_called(key: Any, wanted: str | None) -> bool:
    return composed(str(key)).strip().casefold() == composed(wanted or "text").strip().casefold()


def record_texts(records: Sequence[Any], wanted: str | None, name: str) -> Iterator[list[str]]:
    """The texts of dicts, in blocks."""
    field = _field_of(records, wanted, name)
    lacking = [number for number, record in enumerate(records, 1) if _lacks(record, field.keys)]
    for start in range(0, len(records), BLOCK_ROWS):
        yield _texts(records[start : start + BLOCK_ROWS], field, name)
    if lacking:
        _report_lacking(len(lacking), len(records), f"record {lacking[0]}", field, name)


def frame_texts(frame: Any, wanted: str | None, name: str) -> Iterator[list[str]]:
    """The texts of a pandas or Polars DataFrame, an Arrow table or a Hugging Face dataset."""
    keys = frame.column_names if hasattr(frame, "column_names") else frame.columns
    field = _field_in({key: _plain(frame[key][:SAMPLE_ROWS]) for key in keys}, wanted, name)
    column = frame[field.keys[0]]
    for start in range(0, len(column), BLOCK_ROWS):
        yield _texts(_plain(column[start : start + BLOCK_ROWS]), field.inner, name)


def parquet_texts(stream: IO[bytes], wanted: str | None, name: str) -> Iterator[list[str]]:
    """Reads the one column, a block at a time."""
    try:
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise missing_extra(f"{name} is a Parquet file, which", "parquet") from None
    file = ParquetFile(stream)
    for first in islice(file.iter_batches(SAMPLE_ROWS), 1):
        field = _field_in(first.to_pydict(), wanted, name)
        for block in file.iter_batches(BLOCK_ROWS, columns=[field.keys[0]]):
            yield _texts(block.column(0).to_pylist(), field.inner, name)


def json_texts(chunks: Iterable[str], wanted: str | None, name: str) -> Iterator[list[str]]:
    """One JSON value: a list of records, an object that holds one such list, or a single record."""
    value = _parse_json("".join(chunks), name, 0)
    if isinstance(value, dict) and not any(is_called(key, wanted) for key in value):
        lists = [key for key, inner in value.items() if isinstance(inner, list)]
        if len(lists) == 1 and not (wanted or "").startswith(f"{lists[0]}."):
            value = value[lists[0]]
    return record_texts(value if isinstance(value, list) else [value], wanted, name)


def jsonl_texts(chunks: Iterable[str], wanted: str | None, name: str) -> Iterator[list[str]]:
    """A JSON value on each line."""
    field = Field(())
    lines_before = total = lacking = first_lacking = 0
    for chunk in chunks:
        if not field.keys:
            first = _parse_lines(chunk.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS], name, lines_before)
            field = _field_of(first, wanted, name)
        texts = _strings_under(field.keys[0], chunk) if len(field.keys) == 1 else None
        if texts is None:
            lines = chunk.split("\n")
            records = _parse_lines(lines, name, lines_before)
            texts = _texts(records, field, name)
            numbers = (number for number, line in enumerate(lines, lines_before + 1) if line.strip("\ufeff").strip())
            found = [number for number, record in zip(numbers, records, strict=True) if _lacks(record, field.keys)]
            lacking, first_lacking = lacking + len(found), first_lacking or min(found, default=0)
        yield texts
        lines_before, total = lines_before + chunk.count("\n"), total + len(texts)
    if lacking:
        _report_lacking(lacking, total, f"line {first_lacking}", field, name)


def _strings_under(key: str, chunk: str) -> list[str] | None:
    """The usual case, in which every line has a string there. Given a schema, msgspec builds no other field."""
    schema: Any = msgspec.defstruct("Record", [("text", str)], rename={"text": key}, gc=False)
    try:
        return [record.text for record in msgspec.json.Decoder(schema).decode_lines(chunk)]
    except (msgspec.MsgspecError, RecursionError):
        return None


def _lacks(record: Any, keys: Keys) -> bool:
    """Whether a record has other fields, but not this one. A null is an empty text."""
    if not (keys and isinstance(record, Mapping) and record):
        return False
    return keys[0] not in record or _lacks(record[keys[0]], keys[1:])


def _report_lacking(lacking: int, total: int, first: str, field: Field, name: str) -> None:
    cause = f"{lacking:,} of the {total:,} records in {name} have no field {_title(field.keys)!r}, from {first} on"
    if lacking > max(_MOST_LACKING * total, 1):
        raise InputError(f"{cause}: give every record that field, or remove those")
    notices.warning("%s, and count as empty", cause)


def _title(keys: Keys) -> str:
    return ".".join(map(str, keys))


def _field_of(records: Sequence[Any], wanted: str | None, name: str) -> Field:
    """Where records have their text. Bare strings and lists of strings have no keys."""
    items = _items(records[:SAMPLE_ROWS])
    if sample := [item for item in items if isinstance(item, Mapping)]:
        return _field_in(_columns(sample), wanted, name)
    if items and wanted is not None:
        raise InputError(f"{name} has records with no fields: leave out ", _TEXT_FIELD)
    return Field((), _separator(items))


def _field_in(columns: Mapping[Any, Sequence[Any]], wanted: str | None, name: str) -> Field:
    """`choose_field` among nested fields too, which have names such as `messages.content`."""
    values = dict(_innermost(columns, ()))
    paths = {_title(keys): keys for keys in values}
    within = [title for title, keys in paths.items() if len(keys) > 1 and is_called(keys[0], wanted)]
    if within:
        listed = ", ".join(f"{title!r:.40}" for title in within[:12])
        raise InputError(f"{name} has records where text should be: name one of {listed} with ", _TEXT_FIELD)
    keys = paths[choose_field({title: values[keys] for title, keys in paths.items()}, wanted, name)]
    return Field(keys, _separator(values[keys]))


def _separator(items: list[Any]) -> str:
    """A field's lists hold sentences if many items have a space or a Chinese stop, which few words have."""
    strings = [item.strip() for item in items if isinstance(item, str)]
    sentences = sum(" " in string or "。" in string[1:] for string in strings)
    return "\n\n" if sentences > _LEAST_SPACED * len(strings) else " "


def _innermost(columns: Mapping[Any, Sequence[Any]], above: Keys) -> Iterator[tuple[Keys, list[Any]]]:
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
    if isinstance(value, bytes):  # as Impala and older Spark store strings in Parquet
        with suppress(UnicodeError):
            return value.decode()
    elif isinstance(value, Mapping):
        if field.keys:
            return _text(value.get(field.keys[0]), field.inner, name)
    elif _is_list(value):
        # Lists of lists or of records are sentences, or the turns of a chat. A blank line never joins wrapped lines.
        is_flat = all(isinstance(item, str) for item in value)
        return (field.separator if is_flat else "\n\n").join(_texts(value, field, name))
    raise InputError(f"{name} has {value!r:.60} where text should be: name a field of strings with ", _TEXT_FIELD)


def _parse_lines(lines: list[str], name: str, lines_before: int) -> list[Any]:
    lines = [line.removeprefix("\ufeff") for line in lines]  # files that were joined have several
    return [_parse_json(line, name, number) for number, line in enumerate(lines, lines_before) if line.strip()]


def _parse_json(text: str, name: str, lines_before: int) -> Any:
    with suppress(msgspec.MsgspecError, RecursionError, UnicodeError):
        return msgspec.json.decode(text)
    try:  # json is slower, but names the line, and allows NaN and lone surrogates
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        line, cause = lines_before + getattr(error, "lineno", 1), getattr(error, "msg", error)
        remedy = "mend or remove that record, or name another format with ", Flag("text_format")
        raise InputError(f"{name}, line {line}: not valid JSON ({cause}); ", *remedy) from None
