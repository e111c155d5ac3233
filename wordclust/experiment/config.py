"""Reading a config, checked whole before any work, and writing one. docs/config.md is the reference.

The paths in a config hold from the folder that the config is in.
"""

import glob
import os
import tomllib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import tomli_w

from wordclust.classes.settings import ReadSettings
from wordclust.experiment.runs import Run, expand, values_of
from wordclust.experiment.settings import ShareSettings
from wordclust.lm.settings import ModelSettings
from wordclust.lm.train.backgrounds import list_backgrounds
from wordclust.methods.custom import is_custom_method, method_name
from wordclust.methods.settings import ClusterSettings
from wordclust.runtime.errors import InputError, suggest
from wordclust.runtime.files import PathLike, is_url, read_chunks
from wordclust.runtime.settings import Seeded, options_of
from wordclust.text.settings import TaggedSettings, TextSettings
from wordclust.text.sources.arguments import Files, Source, as_source, file_names, named_part
from wordclust.text.sources.catalogue import CATALOGUE, is_named

PARTS = ("train", "valid", "test")
_TEXTS = (*PARTS, "tagged")
_CORPUS_SETTINGS = options_of(TextSettings, TaggedSettings, ShareSettings, Seeded)
_RUN_SETTINGS = options_of(ClusterSettings, ModelSettings, ShareSettings, ReadSettings)
KEYS = {
    "corpus": ["name", "label", *_TEXTS, "background", *_CORPUS_SETTINGS],
    "model": [*options_of(ModelSettings)],
    "run": ["label", "classes", "vectors", "corpus", "compact_above", *_RUN_SETTINGS],
}
_TITLES = {"corpus": "[corpus]", "model": "[model]", "run": "[[run]]"}
_PATH_KEYS = {"corpus": (*_TEXTS, "background", "tokenizer"), "model": (), "run": ("classes", "vectors")}


@dataclass(frozen=True)
class CorpusConfig:
    sources: dict[str, Source]  # "train", and perhaps "valid", "test" and "tagged"
    backgrounds: list[Source]  # each is text, a model's file or a `Model`
    seed: int  # of the split
    tags: TaggedSettings


@dataclass(frozen=True)
class Config:
    tables: dict[str, Any]  # as given, but with paths that hold from the working folder
    corpora: dict[str | None, CorpusConfig]  # by label. A lone corpus needs none.
    runs: list[Run]

    @property
    def sources(self) -> list[Source]:
        return [
            source for corpus in self.corpora.values() for source in (*corpus.sources.values(), *corpus.backgrounds)
        ]

    @property
    def files(self) -> list[PathLike]:
        """The files of classes and of vectors that the runs read."""
        given = ((key, block[key]) for block in self.tables["run"] for key in _PATH_KEYS["run"] if key in block)
        return [item for key, value in given for item in values_of(key, value) if isinstance(item, str | os.PathLike)]

    def portable(self, folder: PathLike) -> dict[str, Any]:
        """The tables as plain values, with paths relative to `folder`."""
        return _map_tables(self.tables, partial(_plain_table, folder=folder))


def read_config(path: PathLike) -> Config:
    def with_paths(name: str, table: Mapping[str, Any]) -> dict[str, Any]:
        moved = dict(table)
        for key in table.keys() & _PATH_KEYS[name]:
            names = values_of(key, table[key])
            if not all(isinstance(item, str) and item and "\0" not in item for item in names):
                raise InputError(f"{key} must be a path or a list of paths, not {table[key]!r:.60}")
            names = [_from_folder(item, Path(path).parent) for item in names]
            if key == "background":
                moved[key] = [Files(item) for item in names]
            else:
                moved[key] = Files(names) if key in _TEXTS else names
        return moved

    text = "".join(read_chunks(path))
    try:
        tables = tomllib.loads(text)
        _check_tables(tables)
        return make_config(_map_tables(tables, with_paths))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    except InputError as error:
        raise InputError(f"{path}: ", *error.args) from None


def config_text(tables: Mapping[str, Any], folders: bool = True) -> str:
    """TOML with a heading for each table, however short, so that more can be added.

    Without `folders`, it does not tell where the files lie, and so can be passed on.
    """
    if not folders:
        tables = _map_tables(tables, _without_folders)
    headings = {name: f"[[{name}]]" if _is_list(value) else f"[{name}]" for name, value in tables.items()}
    return "\n".join(f"{headings[name]}\n{tomli_w.dumps(table)}" for name, table in _each_table(tables))


def make_config(tables: Mapping[str, Any]) -> Config:
    """Check the tables of a config file, and list their runs. In Python, a part of a corpus may be any `Source`."""
    _check_tables(tables)
    tables = _map_tables(tables, lambda name, table: _with_sources(table) if name == "corpus" else dict(table))
    listed = [table for name, table in _each_table(tables) if name == "corpus"]
    labels = [_label(table) if _is_list(tables["corpus"]) else table.get("label") for table in listed]
    for label in labels:
        if labels.count(label) > 1:
            raise InputError(f"two corpora are called {label!r}: give each [[corpus]] a label of its own")
    swept = [TextSettings.select(table) | ShareSettings.select(table) | tables.get("model", {}) for table in listed]
    runs = expand(dict(zip(labels, swept, strict=True)), tables["run"])
    for label in set(labels) - {run.text.corpus for run in runs}:
        raise InputError(f"no [[run]] is for the corpus {label!r}: add one, or take the corpus out")
    return Config(tables, dict(zip(labels, map(_corpus_config, listed), strict=True)), runs)


def _with_sources(table: Mapping[str, Any]) -> dict[str, Any]:
    """A corpus's table with each text as a `Source`. Text in memory is taken in, so that it can be read twice."""
    settled = {key: as_source(value) if key in PARTS else value for key, value in table.items() if value is not None}
    if (tagged := settled.get("tagged")) is not None and not isinstance(tagged, Files):
        items = [tagged] if isinstance(tagged, str | os.PathLike) else list(tagged)
        settled["tagged"] = Files(items) if items and isinstance(items[0], str | os.PathLike) else items
    if backgrounds := list_backgrounds(settled.pop("background", None)):
        settled["background"] = backgrounds
    return settled


def _corpus_config(table: Mapping[str, Any]) -> CorpusConfig:
    train = table["train"] if "train" in table else Files(table["name"])
    sources = {part: Files(name) for part in PARTS[1:] if (name := named_part(train, part))}
    sources |= {key: table[key] for key in _TEXTS if key in table} | {"train": train}
    return CorpusConfig(sources, table.get("background", []), Seeded.take(table).seed, TaggedSettings.take(table))


def _label(table: Mapping[str, Any]) -> str:
    """The label given, or else the corpus's name, or its first file's up to the first dot."""
    if label := table.get("label", table.get("name")):
        return str(label)
    if not (names := file_names(table["train"])):
        raise InputError("a [[corpus]] of text in memory needs a label")
    return Path(names[0]).name.partition(".")[0] or names[0]


def _check_tables(tables: Mapping[str, Any]) -> None:
    for name in tables:
        if name not in KEYS:
            raise InputError(_home(name) or f"there is no table {name!r}: {suggest(name, KEYS)}")
    if not _is_list(tables.get("run")) or not tables["run"]:
        raise InputError("a config needs at least one [[run]] block, in double brackets")
    if _is_list(tables.get("model")):
        raise InputError("model must be one table, written [model]: to try several values, give a key a list")
    for name, table in _each_table({**tables, "corpus": tables.get("corpus") or {}}):
        if not isinstance(table, Mapping):
            raise InputError(f"{name} must be a table, written {_TITLES[name]}")
        for key in table:
            if key not in KEYS[name]:
                raise InputError(_home(key) or f"{_TITLES[name]} has no key {key!r}: {suggest(key, KEYS[name])}")
        if "label" in table and not (isinstance(table["label"], str) and table["label"].strip()):
            raise InputError(f'label must be a name, such as "German" or "Our method", not {table["label"]!r:.60}')
        if name == "corpus":
            _check_corpus(table)


def _check_corpus(corpus: Mapping[str, Any]) -> None:
    if ("name" in corpus) == (corpus.get("train") is not None):
        raise InputError('[corpus] needs one of name, such as "ptb", and train, a file')
    if "name" in corpus and not (isinstance(corpus["name"], str) and is_named(corpus["name"])):
        choices = f"choose {', '.join(CATALOGUE)} or nltk:NAME, or give a file as train"
        remedy = suggest(str(corpus["name"]), CATALOGUE, choices)
        raise InputError(f"name cannot be {corpus['name']!r:.60}: {remedy}")


def _home(key: str) -> str | None:
    return next((f"{key!r} belongs in {_TITLES[name]}" for name, keys in KEYS.items() if key in keys), None)


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple)


def _each_table(tables: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in tables.items():
        yield from ((name, table) for table in (value if _is_list(value) else [value]))


def _map_tables(tables: Mapping[str, Any], change: Callable[[str, Any], dict[str, Any]]) -> dict[str, Any]:
    return {
        name: [change(name, table) for table in value] if _is_list(value) else change(name, value)
        for name, value in tables.items()
    }


def _plain_table(name: str, table: Mapping[str, Any], folder: PathLike) -> dict[str, Any]:
    """The table as TOML can hold it, with a description in place of whatever is in memory."""

    def plain(key: str, item: Any) -> Any:
        if key in _PATH_KEYS[name]:
            return to_folder(os.fspath(item), folder) if isinstance(item, str | os.PathLike) else "(in memory)"
        if is_custom_method(item):
            return f"{method_name(item)} (in memory)"
        return item.tolist() if hasattr(item, "dtype") else item

    found = {}
    for key, value in table.items():
        if value is not None:
            values = [plain(key, item) for item in _items(key, value)]
            found[key] = values if len(values) > 1 else values[0]
    return found


def _without_folders(name: str, table: Mapping[str, Any]) -> dict[str, Any]:
    def last_part(value: str | list[str]) -> str | list[str]:
        return Path(value).name if isinstance(value, str) else [Path(item).name for item in value]

    return {key: last_part(value) if key in _PATH_KEYS[name] else value for key, value in table.items()}


def _items(key: str, value: Any) -> list[Any]:
    """The values of a key. Text stands for the names of its files, if it has any."""
    if key in _TEXTS:
        return file_names(value) or [value]
    if key == "background":
        return [item for source in value for item in file_names(source) or [source]]
    return values_of(key, value)


def _from_folder(name: str, folder: Path) -> str:
    """A path or glob that holds from `folder`, as one that holds from the working folder."""
    if not _is_local(name):
        return name
    path = Path(os.path.expanduser(name))  # noqa: PTH111
    is_glob = _has_wildcards(name) and not (folder / path).exists()
    return _as_local(Path(glob.escape(str(folder)), path) if is_glob else folder / path)


def to_folder(name: str, folder: PathLike) -> str:
    """A path or glob that holds from the working folder, as one that holds from `folder` on any system."""
    if not _is_local(name):
        return name
    path, start = Path(os.path.expanduser(name)), Path(folder).resolve()  # noqa: PTH111
    if _has_wildcards(name) and not path.exists():
        path, start = Path(glob.escape(str(Path.cwd())), path), Path(glob.escape(str(start)))
    try:
        return _as_local(Path(os.path.relpath(path.resolve(), start)).as_posix())
    except ValueError:  # on Windows, no relative path leads to another drive
        return str(path.resolve())


def _is_local(name: str) -> bool:
    return not (name == "-" or is_url(name) or is_named(name))


def _has_wildcards(name: str) -> bool:
    return glob.escape(name) != name


def _as_local(path: PathLike) -> str:
    return str(path) if _is_local(str(path)) else f"./{path}"
