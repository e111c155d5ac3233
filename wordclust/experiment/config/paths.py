"""The paths in a config, which hold from the folder that the config is in."""

import glob
import os
from pathlib import Path

from wordclust.runtime.files import PathLike, is_url
from wordclust.text.sources.catalogue import is_named


def from_folder(name: str, folder: Path) -> str:
    """A path or glob that holds from `folder`, as one that holds from the working folder."""
    if not _is_local(name):
        return name
    path = Path(os.path.expanduser(name))  # noqa: PTH111
    is_glob = _has_wildcards(name) and not (folder / path).exists()
    return _as_local(Path(glob.escape(str(folder)), path) if is_glob else folder / path)


def to_folder(name: str, folder: PathLike) -> str:
    """The other way round."""
    if not _is_local(name):
        return name
    path, start = Path(os.path.expanduser(name)), Path(folder).resolve()  # noqa: PTH111
    if _has_wildcards(name) and not path.exists():
        path, start = Path(glob.escape(str(Path.cwd())), path), Path(glob.escape(str(start)))
    try:
        return _as_local(os.path.relpath(path.resolve(), start))
    except ValueError:  # on Windows, no relative path leads to another drive
        return str(path.resolve())


def _is_local(name: str) -> bool:
    return not (name == "-" or is_url(name) or is_named(name))


def _has_wildcards(name: str) -> bool:
    return glob.escape(name) != name


def _as_local(path: PathLike) -> str:
    return str(path) if _is_local(str(path)) else f"./{path}"
