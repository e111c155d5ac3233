"""Choices about class files."""

from dataclasses import dataclass
from typing import Literal

from wordclust.runtime.settings import Settings, setting


@dataclass(frozen=True, kw_only=True)
class WriteSettings(Settings):
    format: Literal["tsv", "paths", "mkcls", "srilm", "soft"] = setting(
        "tsv", "tsv: word and class; paths: wcluster's bit strings; mkcls; srilm; soft: tsv with EM's memberships"
    )


@dataclass(frozen=True, kw_only=True)
class ReadSettings(Settings):
    class_format: Literal["tsv", "paths", "mkcls", "srilm", "soft"] | None = setting(
        None, "format of the class files (default: told from their content)"
    )


@dataclass(frozen=True, kw_only=True)
class ApplySettings(Settings):
    bits: int | None = setting(None, "write this many bits of each word's path, in place of its class", 1)
