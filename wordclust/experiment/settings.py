"""Settings that only experiments have."""

from dataclasses import dataclass
from typing import get_args, get_type_hints

from wordclust.lm.settings import ModelSettings
from wordclust.methods.settings import METHODS
from wordclust.runtime.settings import Settings, setting

ENSEMBLE = "ensemble"
ONE_CLASS = "one-class"  # the baseline of every row with classes
WORD_MODELS: tuple[str, ...] = get_args(get_type_hints(ModelSettings)["smoothing"])
DEFAULT_METHODS = (*METHODS, ENSEMBLE)
ROW_METHODS = (*DEFAULT_METHODS, ONE_CLASS, *WORD_MODELS)
STEP_SETTINGS = ("refine", "spelling", "soft")  # each turns on a step after the method


@dataclass(frozen=True, kw_only=True)
class ShareSettings(Settings):
    share: float = setting(1.0, "train on this share of the training text", 1e-6, 1)


@dataclass(frozen=True, kw_only=True)
class RowModelSettings(ModelSettings):
    section = ModelSettings.section

    soft: bool = setting(False, "let a word belong to several classes, in every row")
