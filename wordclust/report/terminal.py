"""Columns in a terminal."""

from collections.abc import Iterator, Sequence

from wordclust.runtime.errors import printable


def align(rows: Sequence[Sequence[str]], left: int = 1) -> Iterator[str]:
    """Lines with the first `left` columns flush left and the others flush right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        gaps = [" " * (room - width(cell)) for cell, room in zip(row, widths, strict=True)]
        padded = [cell + gap if i < left else gap + cell for i, (cell, gap) in enumerate(zip(row, gaps, strict=True))]
        yield "  ".join(padded).rstrip() + "\n"


def width(text: str) -> int:
    """In columns. A Chinese character takes two."""
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return max(wcswidth(text), 0)
