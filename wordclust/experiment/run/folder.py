"""An experiment's output folder.

It has one writer at a time and keeps finished stages. No one else's file is touched, and no figure is lost that
this code could not give again.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

import wordclust
from wordclust.experiment.config import to_folder
from wordclust.runtime import store
from wordclust.runtime.errors import Flag, InputError, notices
from wordclust.runtime.files import PathLike, check_output, source_checksum, write_file, write_text

T = TypeVar("T")

OWN = ".wordclust"  # the hidden folder of stages and records
RESULTS, TABLES = "results.json", "tables/"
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

    @property
    def tables(self) -> list[str]:
        """The names of the LaTeX tables that earlier runs wrote."""
        return [name for name in self._written if name.startswith(TABLES)]

    def claim(self, names: Iterable[str], inputs: Iterable[PathLike] = ()) -> None:
        """Refuse, before the work, names that hold files which wordclust did not write or which were edited since."""
        inputs = list(inputs)
        for name in names:
            path = self.path / name
            check_output(path, inputs)
            if path.exists() and not self._is_ours(name):
                cause = f"{path} is not as wordclust wrote it"
                raise InputError(f"{cause}: move it away, or choose another folder with ", Flag("output"))

    def write(self, files: Mapping[str, bytes]) -> list[Path]:
        """Write the files in order. The record comes first and last, so old and new files are ours if this stops."""
        self.claim(files)
        self._keep_earlier_results()
        checksums = {name: [_checksum(content)] for name, content in files.items()}
        both = {name: self._written.get(name, []) + new for name, new in checksums.items()}
        write_text(self._record, json.dumps(self._written | both))
        for name in self.tables:
            if name not in files and self._is_ours(name):  # a paper that reads it would show outdated figures
                (self.path / name).unlink()
        for name, content in files.items():
            _write(self.path / name, content)
        self._written |= checksums
        write_text(self._record, json.dumps(self._written))
        return [self.path / name for name in files]

    def _is_ours(self, name: str) -> bool:
        path = self.path / name
        is_inside = not Path(name).is_absolute() and ".." not in Path(name).parts  # the record may come from anyone
        return is_inside and path.is_file() and _checksum(path.read_bytes()) in self._written.get(name, [])

    def _keep_earlier_results(self) -> None:
        """Copy what another version of wordclust found into earlier/VERSION, since this one may find otherwise."""
        if not self._is_ours(RESULTS):
            return
        versions = json.loads((self.path / RESULTS).read_bytes())["versions"]
        if (versions["wordclust"], versions.get("source")) == (wordclust.__version__, source_checksum()):
            return
        release = re.sub(r"[^\w.+]", "-", versions["wordclust"])
        candidates = (self.path / "earlier" / name for name in numbered(release))
        copy = next(path for path in candidates if not path.exists())
        for name in filter(self._is_ours, self._written):
            _write(copy / name, (self.path / name).read_bytes())
        notices.warning("%s had results of another version of wordclust, which are kept in %s", self.path, copy)

    def recall(self, key: str, schema: type[T]) -> T | None:
        """A finished stage, or None if it is missing or damaged."""
        with suppress(InputError):
            return store.load(self._stage(key), _KIND, _VERSION, schema)
        return None

    def keep(self, key: str, value: object) -> None:
        store.save(self._stage(key), _KIND, _VERSION, value)

    def _stage(self, key: str) -> Path:
        return self._record.with_name(_checksum(f"{source_checksum()} {key}".encode())[:32])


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
        cause = f"another run is writing to {path}"
        raise InputError(f"{cause}: wait for it, or choose another folder with ", Flag("output")) from None


def _write(path: Path, content: bytes) -> None:
    with write_file(path) as stream:
        stream.write(content)


def numbered(name: str) -> Iterator[str]:
    """NAME, NAME-2, NAME-3..."""
    return (name if number == 1 else f"{name}-{number}" for number in count(1))


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def default_folder(names: Sequence[str]) -> Path:
    """results/NAME for these inputs or, if that has the results of others, the first free one of NAME-2, NAME-3..."""
    stem = re.sub(r"\W+", "-", Path(names[0]).name.partition(".")[0]).strip("-") or "corpus"
    candidates = (Path("results", name) for name in numbered(stem))
    return next(path for path in candidates if not (path / RESULTS).exists() or _came_from(path, names))


def note_inputs(path: PathLike, names: Sequence[str]) -> None:
    """Record whose results a folder has, for `default_folder`."""
    write_text(Path(path, OWN, _INPUTS), _identity(names, path))


def _came_from(path: Path, names: Sequence[str]) -> bool:
    record = path / OWN / _INPUTS
    return "-" not in names and record.exists() and record.read_text("ascii") == _identity(names, path)


def _identity(names: Sequence[str], folder: PathLike) -> str:
    return json.dumps([to_folder(name, folder) for name in names])
