"""The lines of a text vector file, each a word and then numbers, parsed from bytes."""

import numpy as np

from wordclust.runtime.jit import inner_kernel
from wordclust.runtime.scanning import ASCII_SPACES, is_space, read_decimal

_NEWLINE = ord("\n")


def parse_rows(text: bytes, dims: int) -> tuple[list[bytes], np.ndarray]:
    """The words of whole lines, and the (lines, dims) numbers that end them. A word may hold spaces, or be blank."""
    most = min(text.count(b"\n"), len(text) // (2 * dims)) + 1
    spans, matrix = np.zeros((most, 2), np.int64), np.empty((most, dims), np.float32)
    rows = _parse(np.frombuffer(text, np.uint8), spans, matrix)
    if rows < 0:
        start, end = spans[0]
        raise ValueError(f"the line {text[start:end].decode(errors='replace')!r:.30} is not a word and {dims} numbers")
    return [text[start:end] for start, end in spans[:rows].tolist()], matrix[:rows]


@inner_kernel
def _parse(text: np.ndarray, spans: np.ndarray, matrix: np.ndarray) -> int:
    """Returns the number of rows. For a faulty line it returns -1, and puts that line's span first."""
    row = start = 0
    while start < len(text):
        line_end = start
        while line_end < len(text) and text[np.uint64(line_end)] != _NEWLINE:
            line_end += 1
        indented = is_space(text[start], ASCII_SPACES)
        while start < line_end and is_space(text[start], ASCII_SPACES):
            start += 1
        # The numbers are read from the end backwards, and whatever is left is the word.
        end = line_end
        while end > start and is_space(text[end - 1], ASCII_SPACES):
            end -= 1
        if end > start:
            for column in range(matrix.shape[1] - 1, -1, -1):
                first = end
                while first > start and not is_space(text[np.uint64(first - 1)], ASCII_SPACES):
                    first -= 1
                matrix[row, column], read = read_decimal(text, first, end)
                blank = first == start and column == 0 and indented
                if (first == start and not blank) or read < end or not abs(matrix[row, column]) < 1e15:
                    spans[0, 0], spans[0, 1] = start, line_end
                    return -1
                end = first
                while end > start and is_space(text[np.uint64(end - 1)], ASCII_SPACES):
                    end -= 1
            spans[row, 0], spans[row, 1] = start, end
            row += 1
        start = line_end + 1
    return row
