"""An experiment's output folder: one writer at a time, finished stages kept, and no one else's files touched."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from itertools import count
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

import wordclust
from wordclust.experiment.config.paths import to_folder
from wordclust.runtime import store
from wordclust.runtime.errors import InputError
from wordclust.runtime.files import PathLike, check_output, write_file, write_text

T = TypeVar("T")

OWN = ".wordclust"  # the hidden folder of stages and records
_INPUTS = "inputs.json"
_KIND, _VERSION = "stage", 1


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._record = path / OWN / "written.json"
        # The checksums of what was written under each name. A file that matches none is someone else's.
        self._written: dict[str, list[str]] = {}
        with suppress(OSError, ValueError):
            self._written = dict(json.loads(self._record.read_bytes()))

    def claim(self, names: Iterable[str], inputs: Iterable[PathLike] = ()) -> None:
        """Refuse, before the work, names that hold files which wordclust did not write or which were edited since."""
        inputs = list(inputs)
        for name in names:
            path = self.path / name
            check_output(path, inputs)
            if path.exists() and _checksum(path.read_bytes()) not in self._written.get(name, []):
                raise InputError(f"{path} is not as wordclust wrote it: move it away, or choose another folder with -o")

    def write(self, files: Mapping[str, bytes]) -> list[Path]:
        """In order. The record comes first and last, so that wherever this stops, both old and new files are ours."""
        self.claim(files)
        checksums = {name: [_checksum(content)] for name, content in files.items()}
        both = {name: self._written.get(name, []) + new for name, new in checksums.items()}
        write_text(self._record, json.dumps(self._written | both))
        for name, content in files.items():
            with write_file(self.path / name) as stream:
                stream.write(content)
        self._written |= checksums
        write_text(self._record, json.dumps(self._written))
        return [self.path / name for name in files]

    def recall(self, key: str, schema: type[T]) -> T | None:
        """A finished stage, or None if it is missing or damaged."""
        with suppress(InputError):
            return store.load(self._stage(key), _KIND, _VERSION, schema, mapped=False)
        return None

    def keep(self, key: str, value: object) -> None:
        store.save(self._stage(key), _KIND, _VERSION, value)

    def _stage(self, key: str) -> Path:
        return self._record.with_name(_checksum(f"{_code_version()} {key}".encode())[:32])


@contextmanager
def open_folder(path: PathLike) -> Iterator[Folder]:
    if Path(path).exists() and not Path(path).is_dir():
        raise InputError(f"{path} is a file: name a folder to write into")
    lock = Path(path, OWN, "lock")
    check_output(lock)
    try:
        with FileLock(lock, timeout=0):
            yield Folder(Path(path))
    except Timeout:
        raise InputError(f"another run is writing to {path}: wait for it, or choose another folder with -o") from None


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@cache
def _code_version() -> str:
    """Changes with any edit to the source, released or not."""
    return _checksum(b"".join(path.read_bytes() for path in sorted(Path(wordclust.__file__).parent.rglob("*.py"))))


def default_folder(names: Sequence[str]) -> Path:
    """results/NAME for these inputs or, if that has the results of others, the first free one of NAME-2, NAME-3..."""
    stem = re.sub(r"\W+", "-", Path(names[0]).name.partition(".")[0]).strip("-") or "corpus"
    candidates = (Path("results", stem if number == 1 else f"{stem}-{number}") for number in count(1))
    return next(path for path in candidates if not (path / "results.json").exists() or _came_from(path, names))


def note_inputs(path: PathLike, names: Sequence[str]) -> None:
    """Record whose results a folder has, for `default_folder`."""
    write_text(Path(path, OWN, _INPUTS), _identity(names, path))


def _came_from(path: Path, names: Sequence[str]) -> bool:
    record = path / OWN / _INPUTS
    return "-" not in names and record.exists() and record.read_text("ascii") == _identity(names, path)


def _identity(names: Sequence[str], folder: PathLike) -> str:
    return json.dumps([to_folder(name, folder) for name in names])
