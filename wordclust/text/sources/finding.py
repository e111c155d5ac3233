"""Finding the files that a path, folder, glob or URL stands for."""

import glob
import os
import re
from pathlib import Path

from wordclust.runtime.errors import InputError
from wordclust.runtime.files import is_http, is_url

# Names that hold no data. They count only if they are named outright.
_NOT_DATA = re.compile(
    r"""(?ix)
    \..* | ~\$.* | .*(~|\.bak|\.orig|\.swp) | \#.*\# | __macosx | thumbs\.db | desktop\.ini  # hidden files, backups
    | (readme|licen[cs]e|copying|citation|contents)(\.(md|txt|rst|cff|bib))?
    | _(success|metadata|common_metadata|temporary|delta_log|spark_metadata|(committed|started)_.*)  # Spark's
    | (dataset_infos?|dataset_dict|state)\.json  # Hugging Face's
    """
)
_SPLIT = re.compile(r"(?i)(?<![a-z])(train|test|valid|val|dev)(?:ing|ation)?(?![a-z])")


def find_paths(pattern: str) -> list[str]:
    """The files that `pattern` names, in order."""
    if is_url(pattern):
        found = _find_remote(pattern)
    else:
        local = pattern if os.path.lexists(pattern) else os.path.expanduser(pattern)  # noqa: PTH111
        found = _find_local(local)
    if not found:
        raise InputError(f"{pattern} holds no files" if Path(pattern).is_dir() else f"there is no file {pattern}")
    return list(dict.fromkeys(found))


def refuse_splits(found: list[tuple[str, str]]) -> None:
    """Refuse a folder that holds a data set's training and held-out parts. `found` has each file's folder and path."""
    for folder in dict(found):
        paths = [path for top, path in found if top == folder]
        shared = os.path.commonprefix(paths).rfind("/") + 1  # noqa: RUF071
        names = [path[shared:] for path in paths]
        splits = [split[1].lower() for name in names if (split := _SPLIT.search(name))]
        if 2 * len(splits) > len(names) and len(set(splits)) > 1:  # in most names, so not by chance
            parts, example = ", ".join(sorted(set(splits))), f"{folder.rstrip('/')}/**/*train*"
            raise InputError(f"{folder} holds several splits ({parts}): name the files of one, as in {example!r}")


def _is_skipped(name: str) -> bool:
    return bool(_NOT_DATA.fullmatch(name))


def _find_local(pattern: str) -> list[str]:
    if os.path.isdir(pattern):  # noqa: PTH112
        return _walk(pattern)
    if pattern == "-" or os.path.exists(pattern):  # noqa: PTH110
        return [pattern]
    # A folder that exists is meant as it is spelled, even if it is called `proj [2020]`.
    folder = next((str(parent) for parent in Path(pattern).parents if os.path.isdir(parent)), ".")  # noqa: PTH112
    if pattern.startswith(folder) and folder != ".":
        pattern = glob.escape(folder) + pattern.removeprefix(folder)
    matches = sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207
    if not _is_skipped(Path(pattern).name):
        matches = [match for match in matches if not _is_skipped(Path(match).name)]
    return [file for match in matches for file in (_walk(match) if Path(match).is_dir() else [match])]


def _walk(folder: str) -> list[str]:
    def refuse(error: OSError) -> None:
        raise InputError(f"cannot read {error.filename}: {error.strerror}")

    found = []
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        inside = Path(parent).resolve()
        folders[:] = [f for f in folders if not _is_skipped(f) and not inside.is_relative_to(Path(parent, f).resolve())]
        found += [str(Path(parent, name)) for name in files if not _is_skipped(name)]
    return sorted(found)


def _find_remote(url: str) -> list[str]:
    if is_http(url):  # where ? starts a query, and nothing lists a folder
        return [url]
    import fsspec

    _, chained, rest = url.partition("::")  # as in zip://*.txt::corpus.zip
    try:
        system, path = fsspec.url_to_fs(url)
        if system.isfile(path):
            return [url]
        magic = min((path.index(character) for character in "*?[" if character in path), default=None)
        found = system.find(path) if magic is None or system.isdir(path) else system.glob(path)
        top = path[:magic].rpartition("/")[0]
        kept = [file for file in sorted(found) if not any(map(_is_skipped, file.removeprefix(top).split("/")))]
        return [system.unstrip_protocol(file) + chained + rest for file in kept if system.isfile(file)]
    except Exception as error:  # each file system has error types of its own
        raise InputError(f"cannot read {url}: {error}") from None
