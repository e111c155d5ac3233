"""Configs, checked whole before any work. docs/config.md is the reference."""

import os
import tomllib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w

from wordclust.classes.settings import ReadSettings
from wordclust.experiment.settings import ShareSettings
from wordclust.experiment.sweep import Run, expand, values_of
from wordclust.lm.settings import ModelSettings
from wordclust.methods.settings import ClusterSettings
from wordclust.runtime.errors import InputError, suggest
from wordclust.runtime.files import PathLike, is_url, read_chunks
from wordclust.runtime.settings import Seeded, options_of
from wordclust.text.catalogue import CATALOGUE, is_named, named_part
from wordclust.text.corpus import Corpus
from wordclust.text.reader import Names, Source, Text, names_or_sentences, open_text
from wordclust.text.settings import TextSettings

PARTS = ("train", "valid", "test")


KEYS = {
    "corpus": ["name", *PARTS, *options_of(TextSettings, ShareSettings, Seeded)],
    "model": [*options_of(ModelSettings)],
    "run": ["classes", *options_of(ClusterSettings, ModelSettings, ShareSettings, ReadSettings)],
}
_TITLES = {"corpus": "[corpus]", "model": "[model]", "run": "[[run]]"}


@dataclass(frozen=True)
class Config:
    tables: dict[str, Any]  # as given, but with paths that hold from the working folder
    sources: dict[str, Source]  # by part; valid and test may be missing
    split_seed: int
    runs: list[Run]

    @property
    def class_files(self) -> list[str]:
        return [run.given.method for run in self.runs if run.given is not None]

    def portable(self, folder: PathLike) -> dict[str, Any]:
        """The tables as plain values, with paths relative to `folder`."""
        return _move_paths(self.tables, lambda path: os.path.relpath(Path(path).resolve(), Path(folder).resolve()))


def read_config(path: PathLike) -> Config:
    text = "".join(read_chunks(path))
    try:
        tables = tomllib.loads(text)
        _check_tables(tables)
        for table, key in _path_keys(tables):
            if not all(isinstance(item, str) and item and "\0" not in item for item in values_of(key, table[key])):
                raise InputError(f"{key} must be a path or a list of paths, not {table[key]!r:.60}")
        tables = _move_paths(tables, lambda name: Path(path).parent / os.path.expanduser(name))  # noqa: PTH111
        tables["corpus"] |= {
            part: Names(values_of(part, tables["corpus"][part])) for part in PARTS & tables["corpus"].keys()
        }
        return make_config(tables)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def config_text(tables: Mapping[str, Any]) -> str:
    """TOML with a `[[run]]` heading for each block, however short, so that more can be added."""
    blocks = (f"\n[[run]]\n{tomli_w.dumps(block)}" for block in tables["run"])
    return tomli_w.dumps({name: table for name, table in tables.items() if name != "run"}) + "".join(blocks)


def make_config(tables: Mapping[str, Any]) -> Config:
    """From the tables of a config file. In Python, a part of the corpus may be any `Source`."""
    _check_tables(tables)
    corpus = {key: _settled(value) if key in PARTS else value for key, value in tables["corpus"].items()}
    tables = {**tables, "corpus": corpus.copy()}
    sources = {"train": corpus.pop("name", None)} | {part: corpus.pop(part) for part in PARTS if part in corpus}
    for part in PARTS[1:]:
        if part not in sources and (named := named_part(sources["train"], part)):
            sources[part] = named
    split_seed = Seeded(seed=corpus.pop("seed", Seeded.seed)).seed
    runs = expand([{**corpus, **tables.get("model", {}), **block} for block in tables["run"]])
    return Config(tables, sources, split_seed, runs)


def _settled(source: Source) -> Source:
    """Paths and names as they are. Sentences in memory are taken in, so that they can be read twice."""
    if isinstance(source, Corpus | Text):
        return source
    names, sentences = names_or_sentences(source)
    return Names(names) if names else open_text(sentences, {})


def _check_tables(tables: Mapping[str, Any]) -> None:
    for name in tables:
        if name not in KEYS:
            raise InputError(_home(name) or f"there is no table {name!r}: {suggest(name, KEYS)}")
    if not isinstance(tables.get("run"), list) or not tables["run"]:
        raise InputError("a config needs at least one [[run]] block, in double brackets")
    named = [(name, tables.get(name, {})) for name in ("corpus", "model")]
    for name, table in [*named, *(("run", block) for block in tables["run"])]:
        if not isinstance(table, Mapping):
            raise InputError(f"{name} must be a table, written {_TITLES[name]}")
        for key in table:
            if key not in KEYS[name]:
                raise InputError(_home(key) or f"{_TITLES[name]} has no key {key!r}: {suggest(key, KEYS[name])}")
    corpus = tables.get("corpus", {})
    if ("name" in corpus) == ("train" in corpus):
        raise InputError('[corpus] needs one of name, such as "ptb", and train, a file')
    if "name" in corpus and not (isinstance(corpus["name"], str) and is_named(corpus["name"])):
        mend = suggest(str(corpus["name"]), CATALOGUE, "choose sotu, ptb or nltk:NAME, or give a file as train")
        raise InputError(f"name cannot be {corpus['name']!r:.60}: {mend}")


def _home(key: str) -> str | None:
    return next((f"{key!r} belongs in {_TITLES[name]}" for name, keys in KEYS.items() if key in keys), None)


def _path_keys(tables: Mapping[str, Any]) -> Iterator[tuple[dict[str, Any], str]]:
    for table, keys in [(tables["corpus"], PARTS), *((block, ("classes",)) for block in tables["run"])]:
        yield from ((table, key) for key in keys if key in table)


def _move_paths(tables: Mapping[str, Any], move: Callable[[Any], PathLike]) -> dict[str, Any]:
    """A copy with `move` applied to each local path, and a description in place of whatever is in memory."""

    def moved(item: Any) -> Any:
        if isinstance(item, list | tuple):
            return [moved(part) for part in item]
        if not isinstance(item, str | os.PathLike):
            return "(in memory)"
        if isinstance(item, str) and (item == "-" or is_url(item) or is_named(item)):
            return item
        path = str(move(item))
        return f"./{path}" if is_named(path) else path

    def plain(table: Mapping[str, Any]) -> dict[str, Any]:
        swept = {key: values_of(key, value) for key, value in table.items() if value is not None}
        return {key: values if len(values) > 1 else values[0] for key, values in swept.items()}

    copy = {name: list(map(plain, table)) if name == "run" else plain(table) for name, table in tables.items()}
    for table, key in _path_keys(copy):
        table[key] = moved(table[key])
    return copy
