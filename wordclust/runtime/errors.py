"""The one error that users see, and the notices that they get on stderr.

Messages are written with options spelled as on the command line. Everywhere else they are shown with keywords.
"""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

notices = logging.getLogger("wordclust")

# A quoted word, which is the user's own; or a flag that stands alone, with whatever may be its value.
_FLAG = re.compile(
    r"""(?<!\w)(?:'[^']*'|"[^"]*")|(?<![^\s(])(?P<flag>--[a-z][a-z-]*|-[kon])"""
    r"""(?: (?P<value>\w(?:[\w.-]*\w)?))?(?=$|[\s,;:)]|\.$)"""
)
_SHORT_FLAGS = {"-k": "k", "-o": "output", "-n": "n"}
_SHORT = {"k": "-k", "output": "-o", "n": "-n"}
_ARGUMENTS = "against background classes corpus init methods n output scheduler tagged test valid vectors vocab words"

_on_command_line = False


class Flag(NamedTuple):
    """A setting that a message names, with the value that it advises, if any.

    `Flag("min_count", 2)` reads `--min-count 2` on the command line, and `min_count=2` in Python.
    """

    name: str
    value: bool | int | str | None = None

    def __str__(self) -> str:
        if not _on_command_line:
            return f"{self.name}={'' if self.value is None else repr(self.value)}"
        flag = _SHORT.get(self.name, f"--{'no-' if self.value is False else ''}{self.name.replace('_', '-')}")
        return flag if self.value is None or isinstance(self.value, bool) else f"{flag} {self.value}"


class InputError(ValueError):
    """A mistake in the input or the call. Its message is one line that names the cause and the remedy.

    It is made from the pieces of that line, which are strings and a `Flag` for each setting that it names.

    Example:
        >>> wordclust.cluster("weekdays", k=100)
        Traceback (most recent call last):
        wordclust.runtime.errors.InputError: k is 100 and there are only 32 word types: choose a smaller k
    """

    verbatim: tuple[str, ...] = ()  # the user's own paths and words, which the message must show as they are

    def __str__(self) -> str:
        return "".join(
            spell_options(piece, self.verbatim) if isinstance(piece, str) else str(piece) for piece in self.args
        )


@contextmanager
def command_line() -> Iterator[None]:
    """Within the block, messages keep their flags."""
    global _on_command_line
    before, _on_command_line = _on_command_line, True
    try:
        yield
    finally:
        _on_command_line = before


def spell_options(message: str, verbatim: Iterable[str] = ()) -> str:
    """`message` for whoever reads it: in Python, `--min-count 2` becomes `min_count=2`."""
    if _on_command_line or "-" not in message:
        return message
    own = [found.span() for text in verbatim if "-" in text for found in re.finditer(re.escape(text), message)]

    def respell(match: re.Match[str]) -> str:
        is_own = not match["flag"] or any(start <= match.start() < stop for start, stop in own)
        return match[0] if is_own else _as_keyword(match["flag"], match["value"] or "") or match[0]

    return _FLAG.sub(respell, message)


def _as_keyword(flag: str, value: str) -> str | None:
    """`value` is the word after the flag, which may be no more than the rest of the sentence."""
    from wordclust.runtime.settings import declared_options

    options, rest = declared_options(), f" {value}" if value else ""
    name = _SHORT_FLAGS.get(flag, flag.lstrip("-").replace("-", "_"))
    if name.startswith("no_") and name[3:] in options:
        return f"{name[3:]}=False{rest}"
    if name not in options and name not in _ARGUMENTS.split():
        return None
    if name in options and options[name].kind is bool:
        return f"{name}=True{rest}"
    if re.fullmatch(r"[\d.]+|[A-Z]+", value):
        return f"{name}={value}"
    if (name in options and value in options[name].choices) or re.search(r"\d", value):
        return f"{name}={value!r}"
    return f"{name}={rest}" if name not in options else name + rest


def _spell_notice(record: logging.LogRecord) -> bool:
    """Only the template: the user's paths and words are among the arguments."""
    record.msg = spell_options(str(record.msg))
    return True


notices.addFilter(_spell_notice)


def suggest(name: str, valid: Iterable[str], otherwise: str = "") -> str:
    """The end of an error message: the valid name nearest to `name`, `otherwise`, or all of them."""
    from difflib import get_close_matches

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
