"""Reading users' text files, and writing outputs that appear whole or not at all."""

import io
import os
import re
import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from wordclust.runtime.errors import InputError

PathLike = str | os.PathLike[str]

COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
STORED = b"\x89WCL"  # how the files of `runtime.store` start
_NOT_TEXT = (b"%PDF-", b"{\\rtf", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x89PNG", b"\xff\xd8\xff", b"GIF89a")
_LONGEST_LINE = 500_000_000

_unfinished: set[Path] = set()


def is_url(path: PathLike) -> bool:
    return "://" in str(path)


@contextmanager
def open_raw(path: PathLike) -> Iterator[IO[bytes]]:
    """The bytes of a file, an fsspec URL or `-` as they are stored. Any failure to read them is an InputError."""
    try:
        with ExitStack() as stack:
            if str(path) == "-":
                if sys.stdin.buffer.closed:
                    raise InputError("standard input can be read only once: save it to a file first")
                yield sys.stdin.buffer
            elif is_url(path):
                import fsspec

                yield io.BufferedReader(stack.enter_context(fsspec.open(str(path))))
            else:
                yield stack.enter_context(Path(path).open("rb"))
    except (InputError, MemoryError):
        raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except Exception as error:  # each decompressor has an error type of its own
        raise InputError(f"{path} is truncated or damaged ({error}): fetch or make it again") from error


@contextmanager
def open_bytes(path: PathLike) -> Iterator[IO[bytes]]:
    """`open_raw`, decompressed."""
    with open_raw(path) as raw:
        if str(path).lower().endswith(COMPRESSED) and len(raw.peek(8)) < 8:  # type: ignore[attr-defined]
            raise EOFError("it ends within its header")
        yield xopen(raw, "rb", threads=0)


def read_chunks(path: PathLike, encoding: str = "utf-8", option: str = "", size: int = 1 << 22) -> Iterator[str]:
    """A text file in pieces of about `size` characters that end at line ends, with newlines as `\\n`.

    `option` is the one that sets `encoding`, if there is any.
    """
    mend = f"name its encoding, such as {option} cp1252 or {option} utf-16" if option else "save it as UTF-8"
    garbled = InputError(f"{path} is not {encoding} text: {mend}")
    with open_bytes(path) as stream:
        start = stream.peek(8)  # type: ignore[attr-defined]
        if start.startswith(STORED):
            raise InputError(f"{path} holds wordclust's counts or a model, and text is needed here: give the text")
        if start.startswith(_NOT_TEXT):
            raise InputError(f"{path} is not a text file: save its text as plain text first")
        text = io.TextIOWrapper(stream, encoding)
        try:
            while chunk := text.read(size):
                chunk += text.readline(_LONGEST_LINE)
                if len(chunk) >= _LONGEST_LINE:
                    raise InputError(f"{path} has a line of over {_LONGEST_LINE:,} characters: break it into sentences")
                if "\0" in chunk:
                    raise garbled
                yield chunk.replace("\ufeff", "")
        except UnicodeError:
            raise garbled from None


def read_lines(path: PathLike, encoding: str = "utf-8", option: str = "") -> Iterator[str]:
    for chunk in read_chunks(path, encoding, option):
        yield from chunk.removesuffix("\n").split("\n")


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any work, a path that cannot be written or that is one of `inputs`."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{path} is a folder: name a file to write")
    if target.is_file() and any(Path(other).is_file() and target.samefile(other) for other in inputs):
        raise InputError(f"{path} is also an input: write to another path")
    if _is_stream(target):
        return
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"{path} is read-only: write to another path")
    try:
        target.resolve().parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=target.resolve().parent).close()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}; choose another folder") from None


def check_companion(path: PathLike, main: PathLike, start: bytes) -> None:
    """The user named `main` and not `path`, so this may replace only an earlier companion, which matches `start`."""
    if _is_stream(Path(main)):
        raise InputError(f"this format is two files, so it cannot go to {main}: name a file")
    check_output(path)
    if Path(path).is_file() and not (Path(main).exists() and re.match(start, Path(path).read_bytes())):
        raise InputError(f"{path} would be written beside {main}, and is another file: move it, or choose another name")


@contextmanager
def write_file(path: PathLike) -> Iterator[IO[bytes]]:
    """Write a hidden file beside `path`, and rename it into place when the block ends without an error."""
    target = Path(path)
    if _is_stream(target):
        with target.open("ab") as stream:
            yield stream
        return
    target = target.resolve()
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    _unfinished.add(partial)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, partial)
            yield stream
        partial.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        _discard(partial)


@contextmanager
def write_compressible(path: PathLike) -> Iterator[Any]:
    """`write_file`, compressed if the name ends in one of `COMPRESSED`."""
    suffix = Path(path).suffix.lower()
    with write_file(path) as stream:
        if suffix in COMPRESSED:
            with xopen(stream, "wb", format=suffix[1:], threads=0) as compressed:
                yield compressed
        else:
            yield stream


def write_text(path: PathLike, pieces: Iterable[str] | str) -> None:
    """Write UTF-8 text by `write_compressible`."""
    with write_compressible(path) as stream:
        for piece in [pieces] if isinstance(pieces, str) else pieces:
            stream.write(piece.encode(errors="replace"))


def discard_unfinished() -> None:
    """Remove what `write_file` has under way, before the process is ended from another thread."""
    for partial in list(_unfinished):
        _discard(partial)


def _discard(partial: Path) -> None:
    if partial.exists():
        partial.unlink(missing_ok=True)
    _unfinished.discard(partial)


def _is_stream(path: Path) -> bool:
    """Whether `path` is a device, a pipe or a descriptor, which a rename would replace instead of writing to."""
    return (path.exists() and not path.is_file()) or str(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/"))
