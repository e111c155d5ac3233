"""Choices about class files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from wordclust.runtime.errors import InputError
from wordclust.runtime.settings import Settings, setting
from wordclust.text.settings import check_encoding

Format = Literal["json", "tsv", "csv", "paths", "mkcls", "srilm", "soft"]
ReadFormat = Literal[Format, "clark"]

_BY_SUFFIX: dict[str, Format] = {".json": "json", ".csv": "csv", ".paths": "paths"}
_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
# Names that promise a format in which classes are never written, and what to do instead.
_NOT_WRITTEN = {
    ".xlsx .xlsm .xlsb .xls .ods .numbers": "end the name in .csv, which spreadsheets open",
    ".html .htm .svg .png .jpg .jpeg .pdf .nwk .newick": "end the name in .json, and give that file to wordclust tree",
    ".docx .doc .odt .rtf .xml .jsonl .yaml .yml .parquet .feather .arrow .npy .npz .pkl .pickle .sqlite .zip .tar": (
        "end the name in .json, .tsv or .csv"
    ),
}


def format_by_name(path: object) -> Format:
    """The format that a class file's name stands for."""
    return _BY_SUFFIX.get(_suffix(path), "paths" if ".paths" in Path(str(path)).suffixes[-2:] else "tsv")


def _suffix(path: object) -> str:
    name = Path(str(path).lower())
    return (name.with_suffix("") if name.suffix in _COMPRESSED else name).suffix


@dataclass(frozen=True, kw_only=True)
class WriteSettings(Settings):
    format: Format | None = setting(
        None,
        "json keeps the whole result, tsv and csv list each word's class, paths lists bit strings, soft adds "
        "memberships, and mkcls and srilm are those tools' formats (default: told from the output's name, or tsv)",
    )

    def format_of(self, path: object) -> Format:
        """Refuses a name that other programs would take for a format that is not written."""
        for suffixes, remedy in _NOT_WRITTEN.items():
            if _suffix(path) in suffixes.split():
                raise InputError(f"classes cannot be written as {_suffix(path)}: {remedy}")
        return self.format or format_by_name(path)


@dataclass(frozen=True, kw_only=True)
class ReadSettings(Settings):
    class_format: ReadFormat | None = setting(None, "format of the class files (default: told from their content)")
    class_encoding: str = setting("utf-8", "encoding of the class files; wordclust's own are always UTF-8")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_encoding(self.class_encoding)


@dataclass(frozen=True, kw_only=True)
class ApplySettings(Settings):
    bits: int | None = setting(None, "write the first N bits of each word's path in the tree, not its class", 1)
    guess: bool = setting(False, "guess the class of an unlisted word from its spelling")
