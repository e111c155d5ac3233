"""Words and decimal numbers from the bytes of a text, for kernels."""

import numpy as np

from wordclust.runtime.hashing import SEED, hash_step
from wordclust.runtime.jit import eight_bytes, inlined

PADDING = b" " * 8  # must follow the last word of a text, since words are read eight bytes at a time
# Sets of bytes up to the space, as bits: what bytes.split() parts words at, and what str.split() does.
ASCII_SPACES = sum(1 << byte for byte in b" \t\n\v\f\r")
TEXT_SPACES = ASCII_SPACES | sum(1 << byte for byte in range(0x1C, 0x20))

_SPACE, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _LOWER_E, _UPPER_E = b" +-.09eE"
_MOST_POWER = 300
_POWERS_OF_TEN = 10.0 ** np.arange(-_MOST_POWER, _MOST_POWER + 1)
_FULL_MANTISSA = 10**17  # A float64 cannot tell any further digit.
_ONES = np.uint64(0x0101010101010101)


@inlined
def is_space(byte: int, spaces: int) -> bool:
    return byte <= _SPACE and spaces >> byte & 1 == 1


@inlined
def read_word(text: np.ndarray, position: int, spaces: int) -> tuple[np.uint64, int]:
    """The key of the bytes from `position` up to the next of the `spaces`, and where that is."""
    key = SEED
    while True:
        piece = eight_bytes(text, position)
        # Eight bytes are tested at once. Subtracting 0x21 from each sets the top bit of the first that is no greater
        # than a space, and `~piece` leaves out the bytes of 0x80 or more, which had that bit before.
        low = (piece - _ONES * np.uint64(_SPACE + 1)) & ~piece & _ONES << np.uint64(7)
        # `low & ~(low - 1)` is the lowest of those bits. The mask has all the bytes before it, which are the word's.
        mask = ((low & ~(low - np.uint64(1))) >> np.uint64(7)) - np.uint64(1)
        key = hash_step(key, piece & mask)
        # Multiplying by _ONES adds a 1 for each of those bytes into the top byte, which so holds their number.
        position += np.int64((mask & _ONES) * _ONES >> np.uint64(56))  # type: ignore[assignment]
        if low:
            if spaces >> text[np.uint64(position)] & 1:
                return key, position
            key = hash_step(key, text[position] + 1)  # This control character is part of the word.
            position += 1
        key = hash_step(hash_step(key, 0), 0)  # Eight bytes need more mixing than one symbol does.


@inlined
def read_decimal(text: np.ndarray, position: int, stop: int) -> tuple[float, int]:
    """The decimal number that starts at `position`, or NaN, and where it ends, which is at `stop` at the latest."""
    negative = text[position] == _MINUS
    position += negative or text[position] == _PLUS
    first = position
    mantissa, position, lost = _read_digits(text, position, stop, 0)
    digits, power = position - first, lost
    if position < stop and text[np.uint64(position)] == _POINT:
        first = position + 1
        mantissa, position, lost = _read_digits(text, first, stop, mantissa)
        digits, power = digits + position - first, power - (position - first - lost)
    # The value is mantissa · 10^power. An exponent such as e-5 adds to the power.
    if position + 1 < stop and (text[position] == _LOWER_E or text[position] == _UPPER_E):
        sign, exponent = -1 if text[position + 1] == _MINUS else 1, 0
        position += 1 + (text[position + 1] == _MINUS or text[position + 1] == _PLUS)
        if position == stop or not _ZERO <= text[position] <= _NINE:
            return np.nan, position
        while position < stop and _ZERO <= text[position] <= _NINE:
            exponent, position = min(10 * exponent + (text[position] - _ZERO), 10 * _MOST_POWER), position + 1
        power += sign * exponent
    if not digits:
        return np.nan, position
    value = mantissa * _POWERS_OF_TEN[min(max(power, -_MOST_POWER), _MOST_POWER) + _MOST_POWER]
    return -value if negative else value, position


@inlined
def _read_digits(text: np.ndarray, position: int, stop: int, number: int) -> tuple[int, int, int]:
    """`number` with the digits at `position` appended, where those end, and how many of them did not fit in it."""
    lost = 0
    while position < stop and _ZERO <= text[np.uint64(position)] <= _NINE:
        if number < _FULL_MANTISSA:
            number = 10 * number + (np.int64(text[np.uint64(position)]) - _ZERO)  # type: ignore[assignment]
        else:
            lost += 1
        position += 1
    return number, position, lost
