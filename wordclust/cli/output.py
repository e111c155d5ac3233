"""What commands print."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from wordclust.runtime.errors import notices, printable
from wordclust.runtime.files import PathLike, write_text


def emit(pieces: Iterable[str] | str) -> None:
    """Write to stdout. A terminal gets control characters spelled out; a pipe gets the words as they are."""
    for piece in [pieces] if isinstance(pieces, str) else pieces:
        if sys.stdout.isatty():
            piece = "\n".join("\t".join(map(printable, line.split("\t"))) for line in piece.split("\n"))
        sys.stdout.write(piece)


def _emit_json(value: Any) -> None:
    emit(json.dumps(value, ensure_ascii=sys.stdout.isatty()) + "\n")


def answer(arguments: Namespace, value: Any, text: Iterable[str] | str) -> None:
    """Print `value` if the user gave --json, and otherwise `text`."""
    if arguments.json:
        _emit_json(value)
    else:
        emit(text)


def finish(arguments: Namespace, facts: dict[str, Any], summary: str, written: Sequence[PathLike]) -> None:
    """End a command whose product is a file."""
    if arguments.json:
        _emit_json({**facts, "written": list(map(str, written))})
    sys.stdout.flush()
    notices.info("%s", summary + (f"; wrote {' and '.join(map(str, written))}" if written else ""))


def deliver_lines(arguments: Namespace, lines: Iterable[str], output: str | None, summary: str) -> None:
    """Write the lines to `output`, or print them if it is None."""
    if output:
        write_text(output, _in_blocks(lines))
        finish(arguments, {}, summary, [output])
    elif arguments.json:
        _emit_json({"lines": list(lines)})
    else:
        emit(_in_blocks(lines))


def _in_blocks(lines: Iterable[str]) -> Iterator[str]:
    """Many lines to a piece, since a write for each one takes about as long as making it."""
    lines = iter(lines)
    while block := list(islice(lines, 256)):
        yield "\n".join(block) + "\n"


def output_path(arguments: Namespace, *inputs: Any) -> str | None:
    """Return the file to write, or None for stdout. A file that is one of the `inputs` is refused."""
    from wordclust.text.sources.arguments import check_apart

    if arguments.output in (None, "-"):
        return None
    inputs = (*inputs, arguments.settings.get("tokenizer"))
    check_apart(arguments.output, *(paths(names) if isinstance(names, str | list) else names for names in inputs))
    return str(arguments.output)


def paths(names: list[str] | str | None) -> Any:
    """Mark arguments as names of files, so that the name of a missing one is never taken for a sentence."""
    from wordclust.text.sources.arguments import Files

    return Files(names) if names else None
