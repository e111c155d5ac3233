"""What a user may give as backgrounds, in `train` and in experiments alike: more text, or a model of it."""

from collections.abc import Mapping
from typing import Any

from wordclust.lm.files.model_file import is_model_file, load_model
from wordclust.lm.model import Model
from wordclust.text.corpus import Corpus, as_corpus, as_held_out
from wordclust.text.paths import without_held_out
from wordclust.text.sources.arguments import Files, Settled, Source, as_source, file_names


def list_backgrounds(given: Source) -> list[Source]:
    """A `Model` or a settled source for each background.

    Each item of a list is a background of its own, unless the list is sentences by the rule for any corpus.
    """
    if given is None:
        return []
    items = given if isinstance(given, list | tuple) and not _is_sentences(given) else [given]
    return [item if isinstance(item, Model) else as_source(item) for item in items]


def read_background(source: Source, settings: Mapping[str, Any], *held_out: Source) -> Corpus | Model:
    """A model; or text, read with the training text's `settings`, less any of the files of `held_out`."""
    if isinstance(source, Model):
        return source
    names = file_names(source)
    if len(names) == 1 and is_model_file(names[0]):
        return load_model(names[0])
    return as_corpus(as_held_out(without_held_out(source, settings, *held_out), settings), {})


def _is_sentences(items: list[Any] | tuple[Any, ...]) -> bool:
    if not items or any(isinstance(item, Model | Settled) for item in items):
        return False
    return not isinstance(as_source(items), Files)
