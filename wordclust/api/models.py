"""Training, mixing and evaluating language models."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Unpack

from wordclust.api.keywords import MixKeywords, TokenKeywords, TrainKeywords, takes
from wordclust.classes.settings import ReadSettings
from wordclust.lm.evaluation import Evaluation, summarize
from wordclust.lm.model import Model, load_model
from wordclust.lm.settings import MemorySettings, MixSettings, TrainSettings
from wordclust.lm.train.backgrounds import list_backgrounds, read_background
from wordclust.runtime.errors import Flag, InputError, notices
from wordclust.runtime.files import PathLike
from wordclust.runtime.parallel import parallel_map
from wordclust.runtime.settings import Seeded
from wordclust.text.batch import UNKNOWN
from wordclust.text.corpus import Corpus, as_corpus, as_held_out
from wordclust.text.held_out import without_held_out
from wordclust.text.reader import Text, open_text
from wordclust.text.settings import TextSettings, TokenSettings
from wordclust.text.sources.arguments import Source, as_source, named_part
from wordclust.text.vocabulary import require_words

if TYPE_CHECKING:
    from wordclust.classes.clustering import Classes, Clustering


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
        classes: one or more sets of classes to smooth with, each a `Clustering` or a class file. The name of
            an SRILM class stands for its members in the text.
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
    from wordclust.lm.train.training import prepare, resources_for, train_plain
    from wordclust.lm.train.vocabulary import check_held_out, read_word_list, spelled_alike

    corpus, valid = as_source(corpus), as_source(valid)
    wanted, seed = TrainSettings.take(settings), Seeded.take(settings).seed
    if "effort" in settings and not wanted.ensemble:
        notices.warning("only an ensemble makes use of %s", Flag("effort"))
    sets = _read_classes(classes, settings)
    if wanted.class_only and not sets:
        raise InputError("a class-only model needs classes: give ", Flag("classes"))
    sources = list_backgrounds(background)
    is_mixture = bool(sets or sources or wanted.adaptive)
    if valid is not None and not is_mixture:
        notices.warning("a plain model has no weights to fit on %s", Flag("valid"))
    valid = as_source(named_part(corpus, "valid")) if valid is None else valid
    limit = MemorySettings.take(settings).limit
    with _shard_map(scheduler) as shard_map:
        # Read the texts. Where they name a class, a member of it is drawn in its place.
        source = without_held_out(corpus, settings, valid, beside=sources)
        text = as_corpus(source, settings) if isinstance(source, Corpus) else open_text(source, settings)
        text = _with_slots_filled(text, sets, seed)
        backgrounds = [read_background(source, vars(text.settings), valid) for source in sources]

        # Copies would mislead the fit of a mixture's weights. A plain model counts its text as it is, as lmplz does.
        held_out = None
        if is_mixture:
            from wordclust.lm.train.held_out import once
            from wordclust.lm.train.pipeline import train_mixture

            if valid is not None:
                held_out = _with_slots_filled(as_held_out(valid, vars(text.settings)), sets, seed + 1)
            text = once(text, held_out)
            backgrounds = [once(each) if isinstance(each, Corpus) else each for each in backgrounds]

        # Gather the vocabulary from the texts, the classes and the backgrounds, or from `vocab`.
        listed = None if vocab is None else read_word_list(vocab, text.settings)
        words = listed.words if listed else None
        sets, members = _fitted_classes(sets, text, words)
        models, spellings = spelled_alike([each for each in backgrounds if isinstance(each, Model)], listed)
        backgrounds = [*(each for each in backgrounds if isinstance(each, Corpus)), *models]
        resources = resources_for([text, *backgrounds], limit, shard_map)
        training = prepare(text, wanted, backgrounds, vocab=words, members=members, resources=resources)
        if held_out is not None:
            check_held_out(held_out.batches(), training.vocabulary, held_out.name)
        model = train_mixture(training, held_out, sets, wanted, seed) if is_mixture else train_plain(training, wanted)

    # An exported file spells its words, and `<unk>`, as the decoder's list or the background does.
    unknown = [listed and listed.unknown_spelling, *(each.record.unknown_spelling for each in models)]
    model.record.unknown_spelling, model.record.spellings = next(filter(None, unknown), UNKNOWN), spellings
    return model


@takes(MixSettings, TokenSettings)
def mix(
    models: Model | PathLike | Iterable[Model | PathLike],
    weights: Sequence[float] | None = None,
    *,
    valid: Source = None,
    vocab: PathLike | Iterable[str] | None = None,
    add_words: PathLike | Iterable[str] | Mapping[str, str | Iterable[str] | None] | None = None,
    **settings: Unpack[MixKeywords],
) -> Model:
    """Interpolate models or ARPA files, add words to one, or cut one down to a vocabulary. It needs no training text.

    Parameters:
        models: each a `Model`, a model file or an ARPA file.
        weights: one for each model. They are equal by default.
        valid: text to fit the weights on, in place of `weights`.
        vocab: the words of the result, as a list or a file with one at the start of each line. A word that no model
            has becomes as likely as the average word.
        add_words: words to add, each to be as likely as its examples wherever those are. It is a dict from each word
            to its examples, a list of words, or a file with lines of `word` or `word<TAB>like,like`.
        settings: `ngrams` for a back-off n-gram of that size, `new_share`, and how to read `valid`.

    Returns:
        The mixture itself. With `add_words`, or if `ngrams` or `vocab` leave something out, it is a back-off n-gram.

    Example:
        >>> wordclust.mix([wordclust.train("weekdays"), wordclust.train("weekdays:valid")], [0.7, 0.3])
        <Model: interpolated 2-gram, ... words>
        >>> taught = wordclust.mix(wordclust.train("weekdays"), add_words={"oslo": ["paris", "rome"]})
    """
    from wordclust.lm.train.examples import read_additions
    from wordclust.lm.train.mix import mix_models, reader_of
    from wordclust.lm.train.vocabulary import read_word_list

    sources = [models] if isinstance(models, Model | str | os.PathLike) else list(models)
    if not sources:
        raise InputError("there is nothing to mix: give one model or more")
    if weights is not None and valid is not None:
        raise InputError(Flag("weights"), " and ", Flag("valid"), " both set the weights: give one of them")
    wanted, reading = MixSettings.take(settings), TokenSettings.select(settings)
    check_reading_options(reading, valid)
    if wanted.new_share is not None and add_words is None:
        raise InputError(Flag("new_share"), " is the share of ", Flag("add_words"), ": give that too, or leave it out")
    additions = {} if add_words is None else read_additions(add_words)
    loaded = [source if isinstance(source, Model) else load_model(source) for source in sources]
    reader = reader_of(loaded)
    listed = None if vocab is None else read_word_list(vocab, reader.text_settings)
    held_out = None if valid is None else as_corpus(reader.open_text(as_source(valid), reading), {})
    return mix_models(loaded, weights, held_out, listed, additions, wanted)


def check_reading_options(reading: Mapping[str, Any], valid: Source) -> None:
    """Refuse options on reading if there is no `valid`, which is the only text that `mix` and `export` read."""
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
    """Read each set of classes. A plain model has none, and then never pays for importing the clustering code."""
    if classes is None or (isinstance(classes, list | tuple) and not classes):
        return []
    from wordclust.classes.clustering import as_clustering

    sets = classes if isinstance(classes, list | tuple) else [classes]
    return [as_clustering(given, ReadSettings.take(settings)) for given in sets]


def _with_slots_filled(text: Text | Corpus, sets: list["Clustering"], seed: int) -> Corpus:
    if not sets:
        return as_corpus(text, {})
    from wordclust.lm.train.slots import fill_slots

    return fill_slots(text, sets, seed)


def _fitted_classes(
    sets: list["Clustering"], text: Corpus, vocab: list[str] | None
) -> tuple[list["Clustering"], list[str]]:
    """The classes as they apply to the text, and the words that they bring into the vocabulary."""
    if not sets:
        return [], []
    from wordclust.lm.train.members import member_words
    from wordclust.lm.train.slots import fit_to_text

    require_words(text.vocabulary, text.name)
    sets = [fit_to_text(classes, text, vocab) for classes in sets]
    return sets, [word for classes in sets for word in member_words(classes)]


@contextmanager
def _shard_map(address: str | None) -> Iterator[Callable[..., Iterator[Any]]]:
    if address is None:
        yield parallel_map
        return
    from wordclust.runtime.scheduler import open_scheduler

    with open_scheduler(address) as scheduler:
        yield scheduler.map
