"""Training, loading and evaluating language models."""

from collections.abc import Sequence
from typing import Any

from wordclust.api.classes import Classes, as_classes
from wordclust.api.keywords import takes
from wordclust.classes.settings import ReadSettings
from wordclust.lm.evaluation import Evaluation, summarize
from wordclust.lm.model import Model, load_model
from wordclust.lm.settings import TrainSettings
from wordclust.lm.training import train_model
from wordclust.runtime.errors import notices
from wordclust.runtime.files import PathLike
from wordclust.runtime.settings import Seeded
from wordclust.text.catalogue import named_part
from wordclust.text.corpus import as_corpus, as_held_out
from wordclust.text.overlap import is_held_out, without_held_out
from wordclust.text.reader import Source
from wordclust.text.settings import TextSettings, TokenSettings

__all__ = ["evaluate", "load_model", "train"]


@takes(TextSettings, TrainSettings, ReadSettings, Seeded)
def train(corpus: Source, valid: Source = None, *, classes: Classes | Sequence[Classes] = (), **settings: Any) -> Model:
    """An n-gram model, smoothed with each set of `classes`.

    Mixture weights are fitted on `valid`. Without it, they are fitted on a part of the corpus that is then counted too.
    """
    wanted, seed = TrainSettings.take(settings), Seeded.take(settings).seed
    several: Any = classes if isinstance(classes, list | tuple) else [classes] * (classes is not None)
    sets = [as_classes(given, settings) for given in several]
    valid = named_part(corpus, "valid") if valid is None else valid
    if is_held_out(corpus, valid):
        notices.warning("weights cannot be fitted on the training text itself, so a part of it is held out for them")
        valid = None
    text = as_corpus(without_held_out(corpus, settings, valid), settings)
    return train_model(text, None if valid is None else as_held_out(valid, vars(text.settings)), sets, wanted, seed)


@takes(TokenSettings)
def evaluate(model: Model | PathLike, text: Source, **settings: Any) -> Evaluation:
    """The model's perplexity on `text`, which is tokenized as its training text was unless the settings differ."""
    model = model if isinstance(model, Model) else load_model(model)
    read = model.open_text(text, settings)
    return summarize(model.stream(read.batches()), model.vocabulary, read.settings, read.name)
