"""A model as an ARPA file: its own table if it is one, or else an approximation. A class n-gram gets SRILM classes."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from wordclust.lm import schema
from wordclust.lm.backoff.table import ngram_steps, table_size, word_tables
from wordclust.lm.files.model_file import table_model
from wordclust.lm.files.write_arpa import arpa_pieces
from wordclust.lm.mixture.mixture import Mixture
from wordclust.lm.model import Model
from wordclust.lm.settings import ExportSettings
from wordclust.runtime.errors import InputError, notices
from wordclust.runtime.files import COMPRESSED, PathLike, check_companion, check_output, write_compressible, write_text
from wordclust.runtime.spill import Budget
from wordclust.text.batch import END, UNKNOWN


class Export(NamedTuple):
    written: list[str]
    entries: int  # of all orders
    exact: bool
    model: Model  # that scores as the file does


def export(model: Model, path: PathLike, settings: ExportSettings) -> Export:
    check_output(path)
    if settings.part == "classes" or (model.settings.class_only and settings.part is None and settings.ngrams is None):
        by_class = _class_ngrams(model.mixture)
        if settings.part == "classes" or len(by_class) == len(model.mixture.columns):
            return _export_classes(model, by_class, path, settings)

    words = model.mixture.ngrams[0]
    teacher = model.mixture.without_cache()
    if settings.part != "words" and teacher is not model.mixture:
        notices.info("the cache is left out, since an ARPA file cannot remember the text")
    only_words = len(teacher.record.parts) == len(teacher.ngrams) == 1
    if settings.part == "words" or only_words:
        teacher = Mixture(schema.MixtureRecord(teacher.record.symbols, [schema.NgramsRecord([words])]))
    table, size = words.table, settings.ngrams or _word_entries(teacher.record)
    exact = (settings.part == "words" or only_words) and size >= table_size(table)
    if not exact:
        from wordclust.lm.distill.approximate import approximate

        unigrams = len(table.unigrams) + 1
        if size < unigrams:
            raise InputError(f"the model's words alone are {unigrams:,} entries: give --ngrams {unigrams} or more")
        table = approximate(
            teacher, max(teacher.history_length + 1, 2), size - unigrams, settings.seed, Budget(settings.limit)
        )
    with write_compressible(path) as stream:
        for piece in arpa_pieces(table, model.words):
            stream.write(piece)
    exported = table_model(table, model.vocabulary.words, model.vocabulary.counts, vars(model.text_settings))
    return Export([str(path)], table_size(table), exact, exported)


def _word_entries(mixture: schema.MixtureRecord) -> int:
    """The size of its word n-gram or, with backgrounds, of all their word n-grams together."""
    longer = (len(level.targets) for table, _ in word_tables(mixture) for level in table.levels)
    return len(mixture.symbols) + 1 + sum(longer)


def _class_ngrams(mixture: Mixture) -> list[schema.NgramRecord]:
    """The tables that predict a class from the classes before it, and were counted on all the text."""
    order = len(mixture.ngrams[0].steps) + 1
    return [
        ngram
        for ngram in mixture.ngrams
        if ngram.view and ngram.steps == ngram_steps(order, ngram.view) and "back-off" not in ngram.name
    ]


def _export_classes(
    model: Model, by_class: list[schema.NgramRecord], path: PathLike, settings: ExportSettings
) -> Export:
    from wordclust.classes.files.write import srilm_lines, srilm_names

    if len(by_class) != 1:
        raise InputError(f"this model has {len(by_class)} class n-grams: train one with --classes FILE --class-only")
    if settings.ngrams is not None:
        raise InputError("a class n-gram is written whole: leave out --ngrams, or --part")
    ngram, words, beside = by_class[0], model.vocabulary.words, _classes_path(path)
    assert ngram.emissions is not None
    check_companion(beside, path, rb"_*CLASS-0 ")
    classes, real = model.record.mixture.symbols[:, ngram.view], slice(1, len(words))
    names = [END, *srilm_names(words, len(ngram.table.unigrams) - 1)]
    if len(names) - 1 not in classes[real]:  # the last class has only the <unk> that training never saw
        names[-1] = UNKNOWN
    with write_compressible(path) as stream:  # neither file appears unless both are whole
        for piece in arpa_pieces(ngram.table, names):
            stream.write(piece)
        write_text(beside, srilm_lines(words[real], names, classes[real], ngram.emissions[real]))
    part = schema.NgramsRecord([model.mixture.ngrams[0], replace(ngram, backs_off=False)], class_only=True)
    exported = replace(model.record, mixture=schema.MixtureRecord(model.record.mixture.symbols, [part]), guesses=[])
    return Export([str(path), beside], table_size(ngram.table) + (UNKNOWN not in names), True, Model(exported))


def _classes_path(path: PathLike) -> str:
    """model.arpa and model.arpa.gz both have model.classes beside them."""
    name = Path(path)
    name = name.with_suffix("") if name.suffix.lower() in COMPRESSED else name
    return f"{str(name).removesuffix('.arpa')}.classes"
