"""A model as an ARPA file: its own table if it is one, or else an approximation. A class n-gram gets SRILM classes."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from wordclust.lm import schema
from wordclust.lm.backoff.table import table_record, table_size
from wordclust.lm.files.write_arpa import write_arpa
from wordclust.lm.mixture.mixture import Mixture
from wordclust.lm.settings import DistillSettings, ExportSettings
from wordclust.runtime.errors import Flag, InputError, notices
from wordclust.runtime.files import COMPRESSED, PathLike, check_companion, check_output, write_compressible, write_text
from wordclust.text.batch import END, UNKNOWN
from wordclust.text.corpus import Corpus
from wordclust.text.vocabulary import Vocabulary, as_written


class Export(NamedTuple):
    written: list[str]
    entries: int  # of all orders
    exact: bool  # whether the file holds the model's own table
    record: schema.ModelRecord  # of a model that scores words as the file does


def export(record: schema.ModelRecord, path: PathLike, settings: ExportSettings, valid: Corpus | None = None) -> Export:
    """With `valid`, a file that would do worse on that text than the word n-gram holds the word n-gram."""
    check_output(path)
    by_class = [ngram for ngram in _ngrams(record.mixture) if ngram.role == "class n-gram"]
    is_whole = record.settings.get("class_only") and settings.part is None and settings.ngrams is None
    if settings.part == "classes" or (is_whole and len(by_class) == len(Mixture(record.mixture).columns)):
        return _export_classes(record, by_class, path, settings)

    if settings.part == "words":
        record = replace(record, mixture=_first_table(record.mixture))
    vocabulary, held_out = Vocabulary(record.words, record.counts), None
    if valid is not None:
        held_out = np.concatenate([vocabulary.encode(batch.words)[batch.ids] for batch in valid.batches()])
    distilled = distill(record, settings, held_out=held_out)
    table = _ngrams(distilled.mixture)[0].table
    names = as_written(vocabulary.outcomes, record.spellings)
    with write_compressible(path) as stream:
        write_arpa(stream, table, names, distilled.unknown_spelling, distilled.unknown_share)
    return Export([str(path)], table_size(table), table is _ngrams(record.mixture)[0].table, distilled)


def distill(
    record: schema.ModelRecord, settings: DistillSettings, keep: np.ndarray | None = None,
    held_out: np.ndarray | None = None,
) -> schema.ModelRecord:  # fmt: skip
    """The model as one back-off n-gram. With `keep`, a mask of its outcomes, the others' probability is shared out."""
    whole, first = Mixture(record.mixture), _ngrams(record.mixture)[0]
    mixture = whole.without_cache().record
    if mixture is not whole.record:
        notices.info("the cache is left out, since an ARPA file cannot remember the text")
    is_one_table = len(mixture.parts) == len(whole.ngrams) == 1
    if is_one_table:
        mixture = _first_table(mixture)
    table, words, counts = first.table, record.words, record.counts
    if not is_one_table or keep is not None or (settings.ngrams or np.inf) < table_size(table):
        from wordclust.lm.distill.approximate import approximate

        table = approximate(mixture, counts, settings, keep, held_out)
    if keep is not None:
        kept = np.flatnonzero(keep[: len(words)])
        words, counts = [words[index] for index in kept.tolist()], counts[kept]
    return replace(
        table_record(table, words, counts, record.text_settings),
        pooled=record.pooled,
        # An <unk> that stands for pooled words is far likelier than any one of them. The text's own is just a word.
        unknown_share=record.unknown_share if record.pooled else 1.0,
        unknown_spelling=record.unknown_spelling,
        spellings=record.spellings,
        lacks_unknown=record.lacks_unknown,
    )


def _ngrams(mixture: schema.MixtureRecord) -> list[schema.NgramRecord]:
    first = mixture.parts[0]
    assert isinstance(first, schema.NgramsRecord)
    return first.ngrams


def _first_table(mixture: schema.MixtureRecord) -> schema.MixtureRecord:
    return schema.MixtureRecord(mixture.symbols[:, :1], [schema.NgramsRecord(_ngrams(mixture)[:1])])


def _export_classes(
    record: schema.ModelRecord, by_class: list[schema.NgramRecord], path: PathLike, settings: ExportSettings
) -> Export:
    from wordclust.classes.files.write import srilm_lines, srilm_names

    if len(by_class) != 1:
        remedy = ("train one with ", Flag("classes"), " and ", Flag("class_only", True))
        raise InputError(f"this model has {len(by_class)} class n-grams: ", *remedy)
    if settings.ngrams is not None:
        raise InputError("a class n-gram is written whole: leave out ", Flag("ngrams"), " or ", Flag("part"))
    ngram, words, beside = by_class[0], as_written(record.words, record.spellings), _classes_path(path)
    assert ngram.emissions is not None
    check_companion(beside, path, rb"_*CLASS-0 ")
    classes, real = record.mixture.symbols[:, ngram.view], slice(1, len(words))
    names = [END, *srilm_names(words, len(ngram.table.unigrams) - 1)]
    if len(names) - 1 not in classes[real]:  # The last class has only the <unk> that training never saw.
        names[-1] = UNKNOWN
    with write_compressible(path) as stream:  # Neither file appears unless both are whole.
        write_arpa(stream, ngram.table, names, record.unknown_spelling)
        write_text(beside, srilm_lines(words[real], names, classes[real], ngram.emissions[real]))
    part = schema.NgramsRecord([_ngrams(record.mixture)[0], replace(ngram, backs_off=False)], class_only=True)
    exported = replace(record, mixture=schema.MixtureRecord(record.mixture.symbols, [part]), guesses=[])
    return Export([str(path), beside], table_size(ngram.table) + (UNKNOWN not in names), True, exported)


def _classes_path(path: PathLike) -> str:
    """model.arpa and model.arpa.gz both have model.classes beside them."""
    name = Path(path)
    name = name.with_suffix("") if name.suffix.lower() in COMPRESSED else name
    return f"{str(name).removesuffix('.arpa')}.classes"
