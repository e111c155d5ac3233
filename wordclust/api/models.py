"""Training, mixing and evaluating language models."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from wordclust.api.keywords import MixKeywords, TokenKeywords, TrainKeywords, takes
from wordclust.classes.settings import ReadSettings
from wordclust.lm.evaluation import Evaluation, summarize
from wordclust.lm.model import Model, load_model
from wordclust.lm.settings import DistillSettings, MemorySettings, TrainSettings
from wordclust.lm.train.backgrounds import list_backgrounds, read_background
from wordclust.runtime.errors import Flag, InputError, notices
from wordclust.runtime.files import PathLike
from wordclust.runtime.settings import Seeded
from wordclust.text.batch import END, UNKNOWN
from wordclust.text.corpus import Corpus, as_corpus, as_held_out
from wordclust.text.held_out import without_held_out
from wordclust.text.settings import TextSettings, TokenSettings
from wordclust.text.sources.arguments import Source, as_source, named_part
from wordclust.text.vocabulary import Vocabulary, require_words

if TYPE_CHECKING:
    from wordclust.classes.clustering import Classes, Clustering
    from wordclust.lm.backoff.estimate import Resources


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
    sources = list_backgrounds(background)
    is_mixture = bool(sets or sources or wanted.adaptive)
    if valid is not None and not is_mixture:
        notices.warning("a plain model has no weights to fit on %s", Flag("valid"))
    valid = as_source(named_part(corpus, "valid")) if valid is None else valid
    with _resources(MemorySettings.take(settings).limit, scheduler) as resources:
        text = as_corpus(without_held_out(corpus, settings, valid, beside=sources), settings)
        backgrounds = [read_background(source, vars(text.settings), valid) for source in sources]
        if is_mixture:  # a plain model counts its text as it is, as lmplz does
            from wordclust.lm.train.held_out import once

            text, backgrounds = once(text), [once(each) if isinstance(each, Corpus) else each for each in backgrounds]
        members = _member_words(sets, text)
        listed, spelling = (None, None) if vocab is None else read_word_list(vocab, text.settings)
        training = prepare(text, wanted, backgrounds, vocab=listed, members=members, resources=resources)
        held_out = None
        if valid is not None and is_mixture:
            held_out = as_corpus(as_held_out(valid, vars(text.settings)), {})
            check_held_out(held_out.batches(), training.vocabulary, held_out.name)
        model = train_model(training, held_out, sets, wanted, seed)
    spellings = [each.record.unknown_spelling for each in backgrounds if isinstance(each, Model)]
    model.record.unknown_spelling = spelling or next(iter(spellings), UNKNOWN)
    return model


@takes(DistillSettings, TokenSettings)
def mix(
    models: Model | PathLike | Iterable[Model | PathLike],
    weights: Sequence[float] | None = None,
    *,
    valid: Source = None,
    vocab: PathLike | Iterable[str] | None = None,
    **settings: Unpack[MixKeywords],
) -> Model:
    """Interpolate models or ARPA files, add words to one, or cut one down to a vocabulary. It needs no training text.

    Parameters:
        models: each a `Model`, a model file or an ARPA file.
        weights: one for each model. They are equal by default.
        valid: text to fit the weights on, in place of `weights`.
        vocab: the words of the result, as a list or a file with one at the start of each line. A word that no model
            has becomes as likely as the average word.
        settings: `ngrams` for a back-off n-gram of that size, and how to read `valid`.

    Returns:
        The mixture itself or, if `ngrams` or `vocab` leave something out, the back-off n-gram nearest to it.

    Example:
        >>> wordclust.mix([wordclust.train("weekdays"), wordclust.train("weekdays:valid")], [0.7, 0.3])
        <Model: interpolated 2-gram, ... words>
    """
    from wordclust.lm.train.mix import interpolate, reader_of
    from wordclust.lm.train.vocabulary import read_word_list

    sources = [models] if isinstance(models, Model | str | os.PathLike) else list(models)
    if not sources:
        raise InputError("there is nothing to mix: give one model or more")
    if weights is not None and valid is not None:
        raise InputError(Flag("weights"), " and ", Flag("valid"), " both set the weights: give one of them")
    wanted, reading = DistillSettings.take(settings), TokenSettings.select(settings)
    check_reading_options(reading, valid)
    loaded = [source if isinstance(source, Model) else load_model(source) for source in sources]
    reader = reader_of(loaded)
    listed = None if vocab is None else read_word_list(vocab, reader.text_settings)
    held_out = None if valid is None else as_corpus(reader.open_text(as_source(valid), reading), {})
    record = interpolate(loaded, weights, held_out, listed.words if listed else ())
    keep = None
    if listed:
        record.unknown_spelling = listed.unknown_spelling or record.unknown_spelling
        kept = {END, UNKNOWN, *listed.words}
        keep = np.array([word in kept for word in Vocabulary(record.words, record.counts).outcomes])
        added = kept.difference([UNKNOWN], *(model.vocabulary.words for model in loaded))
        notices.info("the vocabulary adds %d words, and drops %d", len(added), np.count_nonzero(~keep))
    if wanted.ngrams is not None or (keep is not None and not keep.all()):
        from wordclust.lm.distill.export import distill

        record = distill(record, wanted, keep)
    return Model(record)


def check_reading_options(reading: Mapping[str, Any], valid: Source) -> None:
    """For `mix` and `export`, which read no text but `valid`."""
    if reading and valid is None:
        message = (" says how to read ", Flag("valid"), ", and does not change the file's words: leave it out")
        raise InputError(Flag(next(iter(reading))), *message)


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
    from wordclust.classes.clustering import as_clustering

    sets = classes if isinstance(classes, list | tuple) else [classes]
    return [as_clustering(given, ReadSettings.take(settings)) for given in sets]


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
