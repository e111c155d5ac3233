"""A model's vocabulary, which may be a fixed list or the union of several sources; and held-out text in its terms.

A model holds each word as the text reader spells it, and remembers how a list or an ARPA file spelled it.
"""

import logging
import os
import re
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from wordclust.lm.evaluation import require_known_words
from wordclust.lm.files.model_file import is_model_file
from wordclust.lm.mixture.fit import HeldOut
from wordclust.lm.model import Model, load_model
from wordclust.lm.schema import ModelRecord
from wordclust.lm.scoring import guess_classes
from wordclust.runtime.errors import Flag, InputError, notices
from wordclust.runtime.files import PathLike, read_lines
from wordclust.text.batch import BOUNDARY, END, START, UNKNOWN, UPPER_UNKNOWN, Batch
from wordclust.text.corpus import Corpus, as_corpus
from wordclust.text.settings import UNCUT, TextSettings
from wordclust.text.vocabulary import Vocabulary, as_read, as_written

# What Kaldi, icefall, ESPnet and wav2vec2 list beside their words.
_SYMBOLS = {START, END, UNKNOWN, "<eps>", "<blk>", "<blank>", "<pad>", "<sos/eos>"}
_DISAMBIGUATION = re.compile(r"#\d+")  # Kaldi's, which start at #0
_VARIANT = re.compile(r"(?<=\S)\(\d+\)$")  # read(2) is a lexicon's second pronunciation of read
_FIELD = re.compile(r"\S+", re.ASCII)  # a decoder parts words at ASCII's white space alone


class WordList(NamedTuple):
    words: list[str]
    spellings: dict[str, str]  # as a model's record has them
    unknown_spelling: str | None  # if it lists <unk> or <UNK>


def read_word_list(source: PathLike | Iterable[str], settings: TextSettings) -> WordList:
    """The words of a file or a list, spelled as the text's are, and without the symbols that are no words."""
    entries = _entries(source) if isinstance(source, str | os.PathLike) else list(source)
    if spaced := [word for word in entries if not is_one_word(word)]:
        raise InputError(f"a vocabulary is a list of single words, and {spaced[0]!r:.40} is not one")
    if "#0" in entries:
        entries = [entry for entry in entries if not _DISAMBIGUATION.fullmatch(entry)]
    listed = [entry for entry in dict.fromkeys(entries) if entry.lower() not in _SYMBOLS]
    if not listed:
        raise InputError("the vocabulary lists no words: give one at the start of each line")
    unknown = next((spelling for spelling in (UNKNOWN, UPPER_UNKNOWN) if spelling in entries), None)
    return WordList(*as_read(listed, settings.normalize), unknown)


def is_one_word(word: object) -> bool:
    return isinstance(word, str) and bool(_FIELD.fullmatch(word))


def _entries(path: PathLike) -> list[str]:
    """A model's words; or all the words of a file of one line, as lmplz takes it; or else the first of each line."""
    if is_model_file(path):
        record = load_model(path).record
        return [
            record.unknown_spelling,
            *as_written((word for word in record.words if word != UNKNOWN), record.spellings),
        ]
    rows = [fields for line in read_lines(path) if not line.startswith(";;;") and (fields := _FIELD.findall(line))]
    return rows[0] if len(rows) == 1 else [_VARIANT.sub("", fields[0]) for fields in rows]


def spelled_alike(models: Sequence[Model], listed: WordList | None) -> tuple[list[Model], dict[str, str]]:
    """The models with one word for each spelling, and those spellings. The list's hold, and then the first model's.

    A model that folds case has the word `!sil` for the spelling `!SIL`, which an ARPA file has as a word of its own.
    """
    spellings = dict(listed.spellings) if listed else {}
    known = set(listed.words if listed else ())
    for model in models:
        spellings |= {word: spelling for word, spelling in model.record.spellings.items() if word not in known}
        known.update(model.vocabulary.words)
    # A model that has one of those spellings as a word gets the word that it stands for.
    readings = {spelling: word for word, spelling in spellings.items()}
    alike = []
    for model in models:
        renamed, own = {}, model.vocabulary.ids
        for spelling in readings.keys() & own.keys():
            if readings[spelling] not in own:
                renamed[spelling] = readings[spelling]
            elif listed is None:  # this model tells the two apart, so neither may be written as the other
                spellings.pop(readings[spelling], None)
        words = [renamed.get(word, word) for word in model.record.words]
        alike.append(Model(replace(model.record, words=words)) if renamed else model)
    return alike, spellings


def model_vocabulary(corpora: Sequence[Corpus], listed: Sequence[str], fixed: bool) -> Vocabulary:
    """The words `listed` and, unless they are `fixed` as the only ones, those that each corpus's cut-offs keep."""
    if len(corpora) == 1 and not listed and not fixed:
        return corpora[0].vocabulary
    kept = dict.fromkeys(listed)
    counts = Counter[str]()
    for corpus in corpora:
        uncut = as_corpus(corpus, UNCUT).vocabulary
        counts.update(dict(zip(uncut.words, uncut.counts.tolist(), strict=True)))
        if not fixed:
            kept |= dict.fromkeys(corpus.vocabulary.words)
    ends, literal = counts.pop(END), counts.pop(UNKNOWN, 0)
    totals = {word: counts.get(word, 0) for word in kept if word not in (START, END, UNKNOWN)}
    pooled = counts.total() - sum(totals.values())
    if fixed and pooled:
        _check_coverage(counts, set(listed), corpora[0].name)
    if pooled + literal:
        totals[UNKNOWN] = pooled + literal
    words = sorted(totals, key=lambda word: -totals[word])
    return Vocabulary([END, *words], np.array([ends, *map(totals.get, words)], np.int64), pooled)


def check_held_out(batches: Iterable[Batch], vocabulary: Vocabulary, name: str) -> None:
    """Refuse a held-out text that has no known word, before any work is spent on it."""
    counts, words = np.zeros(len(vocabulary.outcomes), np.int64), list[str]()
    for batch in batches:
        words = batch.words[1:]
        counts += np.bincount(vocabulary.encode(batch.words)[batch.ids], minlength=len(counts))
    require_known_words(counts, vocabulary, name, words)


def encode_held_out(
    record: ModelRecord, vocabulary: Vocabulary, known: np.ndarray, batches: Iterable[Batch]
) -> HeldOut:
    """A text in the model's symbols. A word that is not `known`, such as one that only this text has, is `<unk>`."""
    symbols = record.mixture.symbols
    known = known & (np.arange(len(known)) < len(record.words))
    pieces = [symbols[[BOUNDARY]]]
    for batch in batches:
        ids = vocabulary.encode(batch.words)
        rows = symbols[np.where(known[ids], ids, vocabulary.unknown)]
        guess_classes(record.guesses, batch.words, rows, vocabulary.unknown)
        pieces.append(rows[batch.ids])
    text = np.concatenate(pieces)
    ids = text[1:, 0].copy()
    return HeldOut(text, ids, known[ids])


def other_case(weights: Mapping[str, float], listed: Container[str]) -> str | None:
    """The case, "lower" or "upper", in which `listed` would have over twice the weight of words that it has now."""
    as_is, lower, upper = (
        sum(weight for word, weight in weights.items() if fold(word) in listed) for fold in (str, str.lower, str.upper)
    )
    if max(lower, upper) <= 2 * as_is:
        return None
    return "upper" if upper > lower else "lower"


def some_of(words: Sequence[str]) -> str:
    """Quote the first few words, for a message."""
    return ", ".join(f"{word!r:.40}" for word in words[:5]) + (f" and {len(words) - 5:,} more" if words[5:] else "")


def _check_coverage(counts: Counter[str], listed: set[str], name: str) -> None:
    """Name the commonest words that a fixed vocabulary lacks. Refuse one that has none, or is in another case."""
    if case := other_case(counts, listed):  # a decoder needs the list's own case, so it is the text that must change
        raise InputError(f"the vocabulary is in {case} case, and {name} is not: give ", Flag(f"{case}case", True))
    covered = sum(count for word, count in counts.items() if word in listed)
    if not covered:
        raise InputError(f"the vocabulary has no word of {name}: give one at the start of each line, in its language")
    lacking = [word for word, _ in counts.most_common() if word not in listed]
    level = logging.WARNING if 2 * covered < counts.total() else logging.INFO
    message = "the vocabulary lacks %d of the words of %s, which become <unk>: %s"
    notices.log(level, message, len(lacking), name, some_of(lacking))
