"""Keeping files apart: outputs from inputs, and held-out files from training files. repeats.py compares their text."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from wordclust.runtime.errors import InputError, notices
from wordclust.runtime.files import PathLike, check_output, is_url
from wordclust.text.reader import open_text
from wordclust.text.sources.arguments import Source, file_names
from wordclust.text.sources.catalogue import is_named
from wordclust.text.sources.documents import File, find_files


def input_paths(*sources: Source) -> set[str]:
    """The real paths of the local files that `sources` stand for."""
    paths = set()
    for name in _local_names(*sources):
        with suppress(InputError):  # reading it will say what is wrong
            paths |= {file.identity for file in find_files(name) if file.path != "-"}
    return paths


def check_apart(output: PathLike, *sources: Source) -> None:
    """Refuse a file that cannot be written, that is one of `sources`, or that would become one."""
    check_output(output, input_paths(*sources))
    check_outside(output, *sources)


def check_outside(output: PathLike, *sources: Source) -> None:
    for name in _local_names(*sources):
        if Path(name).is_dir() and not is_named(name) and Path(output).resolve().is_relative_to(Path(name).resolve()):
            raise InputError(f"{output} is inside the corpus {name}, where it would be read as text: choose another -o")


def without_held_out(source: Source, given: Mapping[str, Any], *held_out: Source) -> Source:
    """A training text less the files of `held_out`, which a folder or glob takes in, unless it has no others."""
    held = input_paths(*held_out)
    if not held or not (own := input_paths(source)) & held or own <= held:
        return source
    notices.info("held-out files are left out of the training text: %d of its %d", len(own & held), len(own))
    text = open_text(source, given)
    return replace(text, documents=[d for d in text.documents if not (isinstance(d, File) and d.identity in held)])


def _local_names(*sources: Source) -> list[str]:
    return [name for name in file_names(*sources) if not is_url(name)]
