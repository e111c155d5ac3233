"""The kinds of part that a mixture can have, a file for each. `interface` says what they have in common."""

from importlib import import_module

import numpy as np

from wordclust.lm import schema
from wordclust.lm.query import Part
from wordclust.lm.schema import ExponentialRecord

# Imported on first use, so that a plain model pays for none but the first.
_KINDS = {
    schema.NgramsRecord: "ngrams.Ngrams",
    schema.SoftRecord: "soft.SoftBigram",
    schema.CacheRecord: "cache.Cache",
    schema.BackgroundRecord: "background.Background",
    ExponentialRecord: "exponential.component.Exponential",
}


def open_part(record: schema.PartRecord, symbols: np.ndarray) -> Part:
    module, _, name = _KINDS[type(record)].rpartition(".")
    part: Part = getattr(import_module(f"{__name__}.{module}"), name)(record, symbols)
    return part
