"""Keeping files apart: outputs from inputs, and held-out files from training files. held_out/ compares their text."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from wordclust.runtime.errors import Flag, InputError, notices
from wordclust.runtime.files import PathLike, check_output, is_url
from wordclust.text.formats.recognition import format_by_name
from wordclust.text.reader import find_text
from wordclust.text.sources.arguments import Files, Sentences, Source, as_source, file_names
from wordclust.text.sources.catalogue import is_named
from wordclust.text.sources.documents import File, Table, find_files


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
            raise InputError(
                f"{output} is inside the corpus {name}, where it would be read as text: choose another ", Flag("output")
            )


def without_held_out(
    source: Source, given: Mapping[str, Any], *held_out: Source, beside: Iterable[Source] = ()
) -> Source:
    """A training text less the files of `held_out`, which a folder or glob takes in, unless it has no others.

    `text_field` may be meant for one of `held_out`, or for a background `beside` the text.
    """
    if not isinstance(source := as_source(source), Files | Sentences):
        return source
    text = find_text(source, given, fields_elsewhere=any(map(_may_have_fields, [*held_out, *beside])))
    if not (held := input_paths(*held_out)):
        return text
    own = {file.identity for file in text.files}
    if own.isdisjoint(held) or own <= held:
        return text
    notices.info("held-out files are left out of the training text: %d of its %d", len(own & held), len(own))
    return replace(text, documents=[d for d in text.documents if not (isinstance(d, File) and d.identity in held)])


def _may_have_fields(source: Source) -> bool:
    """Judged by names alone, since a background may be a model."""
    if isinstance(source, Sentences):
        return any(isinstance(document, Table) for document in source.documents)
    return any(format_by_name(path) for path in [*file_names(source), *input_paths(source)])


def _local_names(*sources: Source) -> list[str]:
    return [name for name in file_names(*sources) if not is_url(name)]
