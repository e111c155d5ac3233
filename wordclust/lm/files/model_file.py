"""A model from a file of either kind: ours, or ARPA."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from wordclust.lm import schema
from wordclust.lm.backoff.table import ngram_steps
from wordclust.lm.files.migrations import read_model
from wordclust.lm.model import Model
from wordclust.lm.settings import MOST_ORDER
from wordclust.runtime.errors import InputError
from wordclust.runtime.files import STORED, PathLike, is_url, open_bytes

_ARPA_HEADER = re.compile(rb"\\data\\\s+ngram\s+1\s*=")


def load_model(path: PathLike) -> Model:
    """Open a model.

    Parameters:
        path: a file from `train`, whose tables are mapped and not copied; or an ARPA file, compressed or not.

    Returns:
        The model. One from an ARPA file splits sentences at white space, and scores them as KenLM does.

    Example:
        >>> wordclust.train("weekdays").export("weekdays.arpa")
        ['weekdays.arpa']
        >>> model = wordclust.load_model("weekdays.arpa")
    """
    with open_bytes(path) as stream:
        if stream.peek(len(STORED)).startswith(STORED):  # type: ignore[attr-defined]
            return Model(read_model(stream, path))
        from wordclust.lm.files.read_arpa import read_arpa

        words, table = read_arpa(stream, path)
    if len(table.levels) >= MOST_ORDER:
        raise InputError(f"{path} has order {len(table.levels) + 1} and the limit is {MOST_ORDER}: use a lower order")
    return table_model(table, words, np.zeros(len(words), np.int64), {"tokenize": "whitespace"})


def is_model_file(path: PathLike) -> bool:
    """Whether `path` is one file that holds a model of either kind. A pipe is left unread, and taken for text."""
    if not (Path(path).expanduser().is_file() or (is_url(path) and "*" not in str(path) and Path(path).suffix)):
        return False
    with open_bytes(path) as stream:
        start = stream.read(1 << 16)
    return start.startswith((STORED, b"mmap lm ")) or bool(_ARPA_HEADER.search(start))


def table_model(
    table: schema.BackoffTable, words: list[str], counts: np.ndarray, text_settings: Mapping[str, Any]
) -> Model:
    """The model that is just this table."""
    order = len(table.levels) + 1
    part = schema.NgramsRecord([schema.NgramRecord("word n-gram", table, ngram_steps(order))])
    mixture = schema.MixtureRecord(np.arange(len(table.unigrams), dtype=np.int32)[:, None], [part])
    return Model(schema.ModelRecord(words, counts, 0, dict(text_settings), {"order": order}, "ARPA", mixture))
