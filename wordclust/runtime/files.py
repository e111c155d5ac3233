"""Reading users' files to the end or to an error, and writing outputs that appear whole or not at all."""

import bz2
import codecs
import hashlib
import io
import lzma
import os
import re
import shutil
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any

from wordclust.runtime.errors import Flag, InputError

PathLike = str | os.PathLike[str]

COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
STORED = b"\x89WCL"  # how the files of `runtime.store` start
CHUNK_CHARACTERS = 1 << 22
# Decoding would refuse most of these, but with advice about encodings, and a PDF or RTF file may be all ASCII.
_NOT_TEXT = {
    rb"%PDF-": "a PDF document",
    rb"\{\\rtf": "an RTF document",
    rb"PK\x03\x04": "a zip archive, or a Word or Excel file",
    rb"\xd0\xcf\x11\xe0": "a Word or Excel file",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "a picture",
    rb"(?s).{257}ustar(\x00|  \x00)": "a tar archive",
    rb"7z\xbc\xaf|Rar!\x1a": "an archive",
    rb"SQLite format 3\x00": "an SQLite database",
    rb"PAR1\x15": "a Parquet table",
    rb"ARROW1\x00|\xff\xff\xff\xff": "an Arrow table",
    rb"mmap lm http": "a KenLM model",
    rb"\d+ \d+\n\S+ [^\0-\x08]{0,400}[\0-\x08]": "a binary file of word vectors",
    re.escape(STORED): "a model or a count file of wordclust's",
}
_LONGEST_LINE = 500_000_000  # A line is held whole, and the corpus text8 has 100 million characters on one.
_STDOUT = "/dev/stdout"  # This stands for standard output on Windows too, which has no such file.
_HTTP_SECONDS = 60
_BUFFER_BYTES = 1 << 16
_URL_START = re.compile(r"[A-Za-z][\w+.-]+:/")  # pathlib leaves only one of the two slashes.

_unfinished: set[Path] = set()

# Undecodable bytes become NUL, which no text may hold, so that one search finds the line of either fault.
codecs.register_error("wordclust.nul", lambda error: ("\0", error.end))


def is_url(path: PathLike) -> bool:
    return "://" in str(path)


def is_http(path: PathLike) -> bool:
    return str(path).lower().startswith(("http://", "https://"))


def url_parts(url: str) -> tuple[str, str, str]:
    """The link of an fsspec chain that names the files, between what comes before and after it.

    Those of `simplecache::zip://*.txt::a.zip` are `simplecache::`, `zip://*.txt` and `::a.zip`.
    """
    found = re.fullmatch(r"(?s)((?:\w+::)*)(.*?://.*?)(::.*|)", url)
    return (found[1], found[2], found[3]) if found else ("", url, "")


def expand_home(path: PathLike) -> str:
    """Read `~` as the home folder, unless a file has that very name."""
    return os.fspath(path) if os.path.lexists(path) else os.path.expanduser(path)  # noqa: PTH111


def local_output(path: PathLike) -> Path:
    """The file or folder that the user means to write. `~` is the home folder, and a URL is refused."""
    if is_url(path) or _URL_START.match(str(path)):
        raise InputError(f"cannot write to the URL {path}: write to a local path, and copy it there")
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextmanager
def open_raw(path: PathLike) -> Iterator[IO[bytes]]:
    """The bytes of a file, an fsspec URL or `-` as they are stored. Any failure to read them is an InputError."""
    try:
        with ExitStack() as stack:
            if str(path) == "-":
                if sys.stdin.buffer.closed:
                    raise InputError("standard input can be read only once: save it to a file first")
                yield sys.stdin.buffer
            elif is_http(path):
                yield stack.enter_context(_open_http(str(path)))
            elif is_url(path):
                import fsspec

                yield io.BufferedReader(stack.enter_context(fsspec.open(str(path))))
            else:
                yield stack.enter_context(Path(expand_home(path)).open("rb"))
    except (InputError, MemoryError):
        raise
    except OSError as error:
        if type(error).__name__ == "BadGzipFile":  # each of xopen's gzip libraries has a class of this name
            raise _damaged(path, error) from error
        remedy = "; check the address, or download the file yourself" if is_http(path) else ""
        raise InputError(f"cannot read {path}: {error.strerror or error}{remedy}") from None
    except ImportError as error:  # fsspec names the package that a protocol needs
        raise InputError(f"cannot read {path}: {error}") from None
    except Exception as error:  # each decompressor has an error type of its own
        raise _damaged(path, error) from error


def _damaged(path: PathLike, error: Exception) -> InputError:
    return InputError(f"{path} is truncated or damaged ({error}): fetch or make it again")


@contextmanager
def open_bytes(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a file as `open_raw` does, and decompress it if it is compressed."""
    with open_raw(path) as raw:
        if str(path).lower().endswith(COMPRESSED) and len(raw.peek(10)) < 10:  # type: ignore[attr-defined]
            raise EOFError("it ends within its header")
        yield _decompressed(raw)  # type: ignore[arg-type]


def read_chunks(
    path: PathLike, encoding: str = "utf-8", option: str = "", size: int = CHUNK_CHARACTERS
) -> Iterator[str]:
    """A text file in pieces of about `size` characters that end at line ends, with newlines as `\\n`.

    `option` is the name of the setting that gives `encoding`, if there is any.
    """
    with open_bytes(path) as stream:
        yield from decode_chunks(stream, path, encoding, option, size)


def decode_chunks(stream: IO[bytes], path: PathLike, encoding: str, option: str, size: int) -> Iterator[str]:
    """Do what `read_chunks` does, on a stream that `open_bytes` has opened."""
    start = stream.peek(512)  # type: ignore[attr-defined]
    for signature, kind in _NOT_TEXT.items():
        if re.match(signature, start[:512]):
            raise InputError(f"{path} is {kind}, not a text file: give plain text, unpacked or exported if need be")
    text, line = io.TextIOWrapper(stream, encoding, errors="wordclust.nul"), 1
    try:
        while chunk := text.read(size):
            chunk += text.readline(_LONGEST_LINE)
            if len(chunk) >= _LONGEST_LINE:
                raise InputError(f"{path} has a line of over {_LONGEST_LINE:,} characters: break it into sentences")
            if (fault := chunk.find("\0")) >= 0:
                line += chunk.count("\n", 0, fault)
                raise UnicodeError
            yield chunk.removeprefix("\ufeff") if line == 1 else chunk
            line += chunk.count("\n")
    except UnicodeError:
        remedy = _encoding_remedy(start, encoding, option) if option else ["save it as UTF-8"]
        raise InputError(f"{path}, line {line}, is not {encoding} text or holds a NUL: ", *remedy) from None
    finally:
        text.close()


def _encoding_remedy(start: bytes, encoding: str, option: str) -> list[str | Flag]:
    """Advise the first of the common encodings in which a file's first bytes are words."""
    for other in ("utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252"):
        with suppress(UnicodeError):
            text = codecs.getincrementaldecoder(other)().decode(start)
            # With no byte order mark, nearly any bytes pass for UTF-16, but then they make no words of usual length.
            longest_word = 30 if other.startswith("utf-16-") else len(text)
            if "\0" in text or len(text) > longest_word * (text.count(" ") + text.count("\n")):
                continue
            if codecs.lookup(other).name != codecs.lookup(encoding).name:
                return ["name its encoding, such as ", Flag(option, other)]
            if not text.isascii():  # The encoding is right, and that line is damaged.
                break
    return ["mend that line, or name the file's encoding with ", Flag(option)]


def read_lines(path: PathLike) -> Iterator[str]:
    return split_lines(read_chunks(path))


def split_lines(chunks: Iterable[str]) -> Iterator[str]:
    """The lines of `read_chunks`, without their newlines."""
    for chunk in chunks:
        yield from chunk.removesuffix("\n").split("\n")


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any work, a path that cannot be written or that is one of `inputs`."""
    target = local_output(path)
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
    """Check `path`, a second file that is written beside `main`.

    The user did not name it, so it may replace only an earlier such file, whose first bytes match `start`.
    """
    if _is_stream(Path(main)):
        raise InputError(f"this format is two files, so it cannot go to {main}: name a file")
    check_output(path)
    target = local_output(path)
    if target.is_file() and not (local_output(main).exists() and re.match(start, target.read_bytes())):
        raise InputError(f"{path} would be written beside {main}, and is another file: move it, or choose another name")


@contextmanager
def write_file(path: PathLike) -> Iterator[IO[bytes]]:
    """Write a hidden file beside `path`, and rename it into place when the block ends without an error."""
    target = local_output(path)
    if _is_stream(target):
        is_stdout = target.as_posix() == _STDOUT
        with open(1, "wb", closefd=False) if is_stdout else target.open("ab") as stream:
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
    """Write as `write_file` does, and compress the bytes if the name ends in one of `COMPRESSED`."""
    suffix = Path(path).suffix.lower()
    with write_file(path) as stream:
        if suffix in COMPRESSED:
            from xopen import xopen

            with xopen(stream, "wb", format=suffix[1:], threads=0) as compressed:
                yield compressed
        else:
            yield stream


def write_text(path: PathLike, pieces: Iterable[str] | str) -> None:
    """Write UTF-8 text by `write_compressible`."""
    with write_compressible(path) as stream:
        for piece in [pieces] if isinstance(pieces, str) else pieces:
            stream.write(piece.encode(errors="replace"))


@cache
def source_checksum() -> str:
    """Return a checksum that changes with any edit to the package's Python files, released or not."""
    paths = sorted(Path(__file__).parents[1].rglob("[!.]*.py"))  # An editor's hidden files are no part of it.
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]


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
    return path.as_posix().startswith((_STDOUT, "/dev/stderr", "/dev/fd/")) or (path.exists() and not path.is_file())


def _decompressed(raw: io.BufferedReader) -> IO[bytes]:
    """`raw` without its gzip, bzip2, xz or zstd compression, which its first bytes tell.

    xopen's own test misses pzstd's files, and importing it would slow the reading of every plain one.
    """
    start = raw.peek(10)
    if start.startswith(b"BZh") and start[4:10] in (b"1AY&SY", b"\x17rE8P\x90"):
        return io.BufferedReader(_Concatenated(raw, bz2.BZ2Decompressor), _BUFFER_BYTES)
    if start.startswith(b"\xfd7zXZ\0"):
        return io.BufferedReader(_Concatenated(raw, lzma.LZMADecompressor), _BUFFER_BYTES)
    # pzstd starts with a skippable frame, which has a magic number of its own.
    is_zstd = start.startswith(b"\x28\xb5\x2f\xfd") or start[1:4] == b"\x2a\x4d\x18"
    if is_zstd or start.startswith(b"\x1f\x8b"):
        from xopen import xopen

        return xopen(raw, "rb", threads=0, format="zst" if is_zstd else "gz")
    return raw


def _open_http(url: str) -> io.BufferedReader:
    """One plain GET, which every server can answer. fsspec would need aiohttp."""
    from urllib.parse import quote
    from urllib.request import urlopen

    response = urlopen(quote(url, safe="%/:=&?~#+!$,;'@()*[]"), timeout=_HTTP_SECONDS)
    return io.BufferedReader(_Download(response), _BUFFER_BYTES)


class _Concatenated(io.RawIOBase):
    """Compressed streams that follow each other. `bz2`, `lzma` and so xopen stop quietly at a damaged one."""

    def __init__(self, raw: IO[bytes], decompressor: Callable[[], Any]) -> None:
        self._raw, self._make, self._current = raw, decompressor, decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            data = b""
            if self._current.eof:
                data = self._current.unused_data.lstrip(b"\0")  # zeros may pad a stream
                while not data:
                    if not (more := self._raw.read(_BUFFER_BYTES)):
                        return 0
                    data = more.lstrip(b"\0")
                self._current = self._make()
            elif self._current.needs_input and not (data := self._raw.read(_BUFFER_BYTES)):
                raise EOFError("it ends within a compressed stream")
            try:
                plain = self._current.decompress(data, len(buffer))
            except OSError as error:  # bz2's word for bad data
                raise ValueError(str(error)) from None
            if plain:
                buffer[: len(plain)] = plain
                return len(plain)


class _Download(io.RawIOBase):
    """A response that must be as long as the server said. `http.client` takes a broken connection for the end."""

    def __init__(self, response: Any) -> None:
        self._response = response

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size: int = self._response.readinto(buffer)
        if not size and self._response.length:
            raise EOFError("the connection closed early")
        return size

    def close(self) -> None:
        self._response.close()
        super().close()
