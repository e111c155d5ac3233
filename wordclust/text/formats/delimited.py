"""One column of a table in CSV or TSV, or parted by semicolons or bars.

The first rows settle the delimiter, the header and the column. `wanted` is the column's name or number, if given.
`csv.Sniffer` is not used, since the commas and quotes within sentences often mislead it.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from statistics import mode
from typing import NamedTuple

from wordclust.runtime.errors import InputError, notices
from wordclust.runtime.files import split_lines
from wordclust.text.formats.records import BLOCK_ROWS, SAMPLE_ROWS, choose_field, is_called

Row = list[str]

_TITLE_ROWS = 10  # the most that may stand above a header
_LONGEST_TITLE = 3  # words; a longer cell is a sentence, and its row is data
_LEAST_EVEN = 0.75  # of a table's rows have the same width; the others are titles, totals and notes
_LEAST_WORDY = 0.2  # of the cells in a column of text; one of numbers has only a few notes, such as `Total`
_NOT_WORDS = re.compile(r"(?i)[-+\d\s.,:/%$€£tze]*\d[-+\d\s.,:/%$€£z]*|true|false|nan?|null|")


class _Fit(NamedTuple):
    """How well a delimiter suits a file."""

    is_named: bool  # a header names the text's column
    is_table: bool  # most rows have one number of cells, and several
    even_share: float


def column_texts(chunks: Iterator[str], wanted: str | None, name: str, tabs: bool) -> Iterator[list[str]]:
    """The cells of the text's column, in blocks. With `tabs`, only a header can show another delimiter."""
    csv.field_size_limit(2**31 - 1)
    first = next(chunks)
    if declared := re.match(r'"?sep=(.)"?\n', first):  # Excel's way to name the delimiter
        delimiter, first = declared[1], "\n" + first[declared.end() :]
    else:
        delimiter = _delimiter(first, wanted, tabs)
    head = _first_rows(first, delimiter)
    rows = _rows(chain([first], chunks), delimiter, name)
    if not any(map(any, head)):
        if line := next((line for line, row in rows if any(row)), 0):
            raise InputError(f"{name} is blank until line {line}: remove the empty rows")
        return
    top, titles = _header(head, wanted)
    place = _column(titles, head[top:], wanted, name)

    texts: list[str] = []
    for line, row in islice(rows, top, None):
        if len(row) > len(titles) and any(row[len(titles) :]):
            raise _bad_row(name, line, f"{len(row)} fields where {len(titles)} are expected")
        is_blank = not row and len(titles) > 1  # where records have one field, a blank line is one
        is_header_again = top and len(titles) > 1 and row == titles  # in files that were joined
        if not (is_blank or is_header_again):
            texts.append(_cell(row, place))
        if len(texts) == BLOCK_ROWS:
            yield texts
            texts = []
    yield texts
    if top and not wanted and not is_called(titles[place], None):
        notices.info("read the column of %s whose header is %r", name, titles[place])


def has_column(head: str, wanted: str | None) -> bool:
    """Whether a file with no telling name is a table that has the text's column, by name or by number."""
    if wanted is None and "text" not in head.partition("\n")[0].lower():
        return False
    rows = _first_rows(head, _delimiter(head, wanted, tabs=False))
    is_named, is_table, _ = _fit(rows, wanted)
    if wanted is None:  # prose has a space after a comma
        return is_named and is_table and _are_titles(rows[0]) and all(cell == cell.strip() for cell in rows[0])
    return is_named or (is_table and wanted.isdecimal())


def _delimiter(head: str, wanted: str | None, tabs: bool) -> str:
    # Sentences often have a comma each, and seldom a tab or a bar, so those come first among equals.
    fits = {delimiter: _fit(_first_rows(head, delimiter), wanted) for delimiter in "\t|,;"}
    if tabs:
        return max((each for each, fit in fits.items() if fit.is_named or each == "\t"), key=fits.__getitem__)
    is_one_column = not any(fit.is_table for fit in fits.values())  # and then quoted as in CSV
    return max(",;\t|" if is_one_column else fits, key=fits.__getitem__)


def _fit(rows: list[Row], wanted: str | None) -> _Fit:
    named = _named_header(rows, wanted)
    widths = Counter(len(row) for row in rows[named or 0 :] if any(row)) or Counter([0])
    width = widths.most_common(1)[0][0] if named is None else len(rows[named])
    share = widths[width] / widths.total()
    return _Fit(named is not None, width > 1 and share >= _LEAST_EVEN, share)


def _header(rows: list[Row], wanted: str | None) -> tuple[int, Row]:
    """The number of rows above the data, and the title of each column. With no header, they are 1, 2 and so on."""
    is_number = wanted is not None and wanted.isdecimal()
    if (top := _named_header(rows, None if is_number else wanted)) is not None:
        return top + 1, rows[top]
    usual = mode(_reach(row) for row in rows if any(row))
    top = next(place for place, row in enumerate(rows) if _reach(row) >= usual)  # below any title or blank
    # A column's number says that there is no header, unless a word stands above a column of numbers.
    if top < _TITLE_ROWS and _are_titles(rows[top]) and (not is_number or _heads_numbers(rows[top], rows[top + 1 :])):
        return top + 1, rows[top]
    return 0, [str(number + 1) for number in range(mode(len(row) for row in rows if row))]


def _heads_numbers(titles: Row, rows: list[Row]) -> bool:
    filled = (place for place, title in enumerate(titles) if title and any(_cell(row, place) for row in rows))
    return any(not _words_in(rows, place) for place in filled)


def _named_header(rows: list[Row], wanted: str | None) -> int | None:
    """The row that names the text's column, unless that is a row of data with a cell that happens to say so."""
    for top, row in enumerate(rows[:_TITLE_ROWS]):
        for place, cell in enumerate(row):
            if not is_called(cell, wanted) or cell.isdecimal():
                continue
            # A full row above is the header. One that is shorter, or has gaps, is a title.
            if any(_reach(above) >= _reach(row) and all(above[1 : _reach(row)]) for above in rows[:top]):
                return None
            # With no header, a column of types may say `text` in the first row, as it does in others.
            recurs = any(other != row and _cell(other, place) == cell for other in rows)
            return None if wanted is None and recurs and not _are_titles(row) else top
    return None


def _column(titles: Row, rows: list[Row], wanted: str | None, name: str) -> int:
    if wanted and wanted.isdecimal() and 0 < int(wanted) <= len(titles):
        return int(wanted) - 1
    if len(titles) == 1 and not wanted:
        return 0
    columns = {title: _words_in(rows, place) for place, title in enumerate(titles) if title}
    return titles.index(choose_field(columns, wanted, name))


def _cell(row: Row, place: int) -> str:
    return row[place] if place < len(row) else ""


def _reach(row: Row) -> int:
    """The width of a row, less its empty cells on the right."""
    return max((place + 1 for place, cell in enumerate(row) if cell), default=0)


def _are_titles(row: Row) -> bool:
    """Whether no cell is a number or a sentence."""
    cells = list(filter(None, row))
    has_sentence = any(len(cell.split()) > _LONGEST_TITLE or cell[-1] in ".!?" for cell in cells)
    return not (has_sentence or any(_NOT_WORDS.fullmatch(cell[:50]) for cell in cells))


def _words_in(rows: list[Row], place: int) -> list[str]:
    """A column's cells that hold words. A column of numbers or dates has none, even with a few notes among them."""
    cells = [cell for row in rows if (cell := _cell(row, place)).strip()]
    words = [cell for cell in cells if not _NOT_WORDS.fullmatch(cell[:50])]
    return words if len(words) > _LEAST_WORDY * len(cells) else []


def _first_rows(chunk: str, delimiter: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(InputError):  # reading it all will name the line
        rows.extend(row for _, row in islice(_rows(iter([chunk]), delimiter, ""), SAMPLE_ROWS))
    return rows


def _rows(chunks: Iterator[str], delimiter: str, name: str) -> Iterator[tuple[int, Row]]:
    """Each row, with the line on which it starts. A trial has no `name`, and gives no warnings."""
    first = next(chunks)
    lines = split_lines(chain([first], chunks))
    if delimiter not in ",;":
        # A program that escapes quotes leaves none alone in the middle of a cell.
        inside = rf'[^"\n{re.escape(delimiter)}]'
        has_bare_quotes = re.search(f'"(?<={inside}"){inside}', first[:20_000])
        yield from _line_rows(lines, delimiter, bool(has_bare_quotes))
        return
    reader, start = csv.reader((line + "\n" for line in lines), delimiter=delimiter, strict=True), 1
    try:
        for row in reader:
            # Two stray quotes make a valid cell of the rows between them, which has just their delimiters.
            if (breaks := reader.line_num - start) > 1 and len(row) > 1 and name:
                swallowed = "".join(row).count(delimiter)
                if swallowed == breaks * (len(row) - 1) and swallowed > 3:  # fewer match by chance, in an address
                    notices.warning("%s, line %d: a quote seems to swallow the next %d rows", name, start, breaks)
            yield start, row
            start = reader.line_num + 1
    except csv.Error as error:
        raise _bad_row(name, start, f"its quotes do not pair up ({error})") from None


def _line_rows(lines: Iterable[str], delimiter: str, has_bare_quotes: bool) -> Iterator[tuple[int, Row]]:
    """A row for each line: spreadsheets quote such tables, but most programs leave quotes as they stand in the text.

    So a quote runs on into the next line only while the row has room for that line's cells, and counts only if it is
    closed as a spreadsheet would close it.
    """
    width = 0  # of the first row with several cells
    held: list[tuple[int, str]] = []  # the numbers and lines of a row with an open quote
    quotes = cells = 0  # in those

    def as_they_stand() -> list[tuple[int, Row]]:
        return [(number, line.split(delimiter) if line else []) for number, line in held]

    for number, line in enumerate(lines, 1):
        if held and cells + line.count(delimiter) > width:
            yield from as_they_stand()
            held = []
        if not width and delimiter in line:
            width = line.count(delimiter) + 1
        if not held:
            if not (line.startswith('"') or delimiter + '"' in line):
                yield number, line.split(delimiter) if line else []
                continue
            quotes, cells = 0, 1
        held.append((number, line))
        quotes, cells = quotes + line.count('"'), cells + line.count(delimiter)
        if quotes % 2 == 0:
            text, row = "\n".join(line for _, line in held), []
            if len(held) > 1 or '""' in text or not has_bare_quotes:
                with suppress(csv.Error):
                    row = next(csv.reader([text], delimiter=delimiter, strict=True))
            if row and len(row) >= min(width, cells):  # or else the quotes would hide some of the row's cells
                yield held[0][0], row
            else:
                yield from as_they_stand()
            held = []
    yield from as_they_stand()


def _bad_row(name: str, line: int, cause: str) -> InputError:
    return InputError(f'{name}, line {line}: {cause}; put quotes round each text, and write a quote within it as ""')
