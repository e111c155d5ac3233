"""Training, loading and evaluating language models."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Unpack

from wordclust.api.keywords import takes
from wordclust.api.signatures import TokenKeywords, TrainKeywords
from wordclust.classes.settings import ReadSettings
from wordclust.lm.evaluation import Evaluation, summarize
from wordclust.lm.model import Model, load_model
from wordclust.lm.settings import MemorySettings, TrainSettings
from wordclust.lm.train.backgrounds import list_backgrounds, read_background
from wordclust.runtime.errors import Flag, notices
from wordclust.runtime.files import PathLike
from wordclust.runtime.settings import Seeded
from wordclust.text.corpus import Corpus, as_corpus, as_held_out
from wordclust.text.paths import without_held_out
from wordclust.text.settings import TextSettings, TokenSettings
from wordclust.text.sources.arguments import Source, as_source, named_part
from wordclust.text.vocabulary import require_words

if TYPE_CHECKING:
    from wordclust.api.classes import Classes
    from wordclust.classes.clustering import Clustering
    from wordclust.lm.backoff.estimate import Resources

__all__ = ["evaluate", "load_model", "train"]


@takes(TextSettings, TrainSettings, MemorySettings, ReadSettings, Seeded)
def train(
    corpus: Source,
    valid: Source = None,
    *,
    classes: "Classes | Sequence[Classes] | None" = (),
    background: Source = None,
    vocab: PathLike | Iterable[str] | None = None,
    scheduler: str | None = None,
    **settings: Unpack[TrainKeywords],
) -> Model:
    """Train an n-gram model: plain Kneser-Ney, smoothed with classes, or an ensemble.

    Parameters:
        corpus: the training text.
        valid: text to fit a mixture's weights on. Without it, they are fitted on a part of the corpus, which is then
            counted too.
        classes: one or more sets of classes to smooth with, each a `Clustering` or a class file.
        background: more text, a `Model`, a model file or an ARPA file to interpolate with; or a list of those.
        vocab: a fixed vocabulary, as a list of words or a file with one at the start of each line.
        scheduler: the address of a Dask cluster to count on.
        settings: the kind of model, such as `order`, `ensemble` and `cache`, and how to read the text.

    Returns:
        The model.

    Example:
        >>> wordclust.train("weekdays", order=3, classes=wordclust.cluster("weekdays", 10))
        <Model: class-smoothed 3-gram, kneser-ney, ... words>
    """
    from wordclust.lm.train.pipeline import check_held_out, prepare, train_model
    from wordclust.lm.train.vocabulary import read_word_list

    corpus, valid = as_source(corpus), as_source(valid)
    wanted, seed = TrainSettings.take(settings), Seeded.take(settings).seed
    if "effort" in settings and not wanted.ensemble:
        notices.warning("only an ensemble makes use of %s", Flag("effort"))
    sets = _read_classes(classes, settings)
    valid = as_source(named_part(corpus, "valid")) if valid is None else valid
    with _resources(MemorySettings.take(settings).limit, scheduler) as resources:
        text = as_corpus(without_held_out(corpus, settings, valid), settings)
        backgrounds = [read_background(source, vars(text.settings), valid) for source in list_backgrounds(background)]
        is_mixture = bool(sets or backgrounds or wanted.ensemble or wanted.cache)
        if is_mixture:  # a plain model counts its text as it is, as lmplz does
            from wordclust.lm.train.held_out import once

            text, backgrounds = once(text), [once(each) if isinstance(each, Corpus) else each for each in backgrounds]
        members = _member_words(sets, text)
        listed = None if vocab is None else read_word_list(vocab, text.settings)
        training = prepare(text, wanted, backgrounds, vocab=listed, members=members, resources=resources)
        held_out = None
        if valid is not None and is_mixture:
            held_out = as_corpus(as_held_out(valid, vars(text.settings)), {})
            check_held_out(held_out.batches(), training.vocabulary, held_out.name)
        return train_model(training, held_out, sets, wanted, seed)


@takes(TokenSettings)
def evaluate(model: Model | PathLike, text: Source, **settings: Unpack[TokenKeywords]) -> Evaluation:
    """Measure a model's perplexity.

    Parameters:
        model: a `Model`, a model file or an ARPA file.
        text: the text to score. It is tokenized as the training text was, unless the settings say otherwise.
        settings: how to read the text, such as `encoding` and `text_field`.

    Returns:
        The perplexity, with the counts of tokens and unknown words that it rests on.

    Example:
        >>> wordclust.evaluate(wordclust.train("weekdays"), ["we met on monday"]).tokens
        5
    """
    model = model if isinstance(model, Model) else load_model(model)
    read = model.open_text(as_source(text), settings)
    return summarize(model.stream(read.batches()), model.vocabulary, read.settings, read.name)


def _read_classes(classes: Any, settings: Mapping[str, Any]) -> list["Clustering"]:
    """A plain model has none, and then never pays for importing the clustering code."""
    if classes is None or (isinstance(classes, list | tuple) and not classes):
        return []
    from wordclust.api.classes import as_classes

    return [as_classes(given, settings) for given in (classes if isinstance(classes, list | tuple) else [classes])]


def _member_words(sets: list["Clustering"], text: Corpus) -> list[str]:
    """The words that `sets` bring into the vocabulary. Refuses a set that has nothing to do with the text."""
    if not sets:
        return []
    from wordclust.lm.train.class_maps import check_coverage, member_words

    require_words(text.vocabulary, text.name)
    for classes in sets:
        check_coverage(classes, text.vocabulary)
    return [word for classes in sets for word in member_words(classes)]


@contextmanager
def _resources(limit: int | None, address: str | None) -> Iterator["Resources"]:
    from wordclust.lm.backoff.estimate import Resources
    from wordclust.runtime.spill import Budget

    if address is None:
        yield Resources(Budget(limit))
        return
    from wordclust.runtime.scheduler import open_scheduler

    with open_scheduler(address) as scheduler:
        yield Resources(Budget(limit), scheduler.map)
