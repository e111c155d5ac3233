"""The one error that users see, and the notices that they get on stderr."""

import logging
from collections.abc import Iterable
from difflib import get_close_matches

notices = logging.getLogger("wordclust")


class InputError(ValueError):
    """A mistake in the input or the call. Its message is one line that names the cause and the mend."""


def suggest(name: str, valid: Iterable[str], otherwise: str = "") -> str:
    """The end of an error message: the valid name nearest to `name`, `otherwise`, or all of them."""
    names = list(valid)
    nearest = get_close_matches(name.lower(), names, n=1)
    return f"did you mean {nearest[0]!r}?" if nearest else otherwise or f"choose from {', '.join(names)}"


def missing_extra(purpose: str, extra: str) -> InputError:
    return InputError(f"{purpose} needs the {extra} extra: in wordclust's checkout, run pip install '.[{extra}]'")


def printable(text: str) -> str:
    """`text` with its control characters spelled out, so that a word cannot drive the terminal."""
    return text.translate(_CONTROLS)


_CONTROLS = {
    code: ascii(chr(code))[1:-1]
    for code in (*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A))
}
