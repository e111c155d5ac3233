"""A model's vocabulary, where it is more than the training text's: a fixed list, or the union with other sources."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from wordclust.lm.files.model_file import is_model_file
from wordclust.lm.model import load_model
from wordclust.runtime.errors import Flag, InputError, notices
from wordclust.runtime.files import PathLike, read_lines
from wordclust.text.batch import END, START, UNKNOWN, UPPER_UNKNOWN
from wordclust.text.corpus import Corpus, as_corpus
from wordclust.text.settings import UNCUT, TextSettings
from wordclust.text.vocabulary import Vocabulary

# What Kaldi, icefall, ESPnet and wav2vec2 list beside their words.
_SYMBOLS = {START, END, UNKNOWN, "<eps>", "<blk>", "<blank>", "<pad>", "<sos/eos>"}
_DISAMBIGUATION = re.compile(r"#\d+")  # Kaldi's, which start at #0
_VARIANT = re.compile(r"(?<=\S)\(\d+\)$")  # read(2) is a lexicon's second pronunciation of read


class WordList(NamedTuple):
    words: list[str]
    unknown_spelling: str | None  # if it lists <unk> or <UNK>


def read_word_list(source: PathLike | Iterable[str], settings: TextSettings) -> WordList:
    """The words of a file or a list, spelled as the text's are, and without the symbols that are no words."""
    entries = _entries(source) if isinstance(source, str | os.PathLike) else list(source)
    if spaced := [word for word in entries if not isinstance(word, str) or len(word.split()) != 1]:
        raise InputError(f"a vocabulary is a list of single words, and {spaced[0]!r:.40} is not one")
    if "#0" in entries:
        entries = [entry for entry in entries if not _DISAMBIGUATION.fullmatch(entry)]
    words = list(dict.fromkeys(settings.normalize(entry) for entry in entries if entry.lower() not in _SYMBOLS))
    if not words:
        raise InputError("the vocabulary lists no words: give one at the start of each line")
    return WordList(words, next((spelling for spelling in (UNKNOWN, UPPER_UNKNOWN) if spelling in entries), None))


def _entries(path: PathLike) -> list[str]:
    """A model's words; or all the words of a file of one line, as lmplz takes it; or else the first of each line."""
    if is_model_file(path):
        record = load_model(path).record
        return [record.unknown_spelling, *(word for word in record.words if word != UNKNOWN)]
    rows = [fields for line in read_lines(path) if not line.startswith(";;;") and (fields := line.split())]
    return rows[0] if len(rows) == 1 else [_VARIANT.sub("", fields[0]) for fields in rows]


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


def _check_coverage(counts: Counter[str], listed: set[str], name: str) -> None:
    """Name the commonest words that a fixed vocabulary lacks. Refuse one that has none, or is in another case."""
    as_is, lower, upper = (
        sum(count for word, count in counts.items() if fold(word) in listed) for fold in (str, str.lower, str.upper)
    )
    if max(lower, upper) > 2 * as_is:  # a decoder needs the list's own case, so it is the text that must change
        case = "upper" if upper > lower else "lower"
        raise InputError(f"the vocabulary is in {case} case, and {name} is not: give ", Flag(f"{case}case", True))
    if not as_is:
        raise InputError(f"the vocabulary has no word of {name}: give one at the start of each line, in its language")
    lacking = [word for word, _ in counts.most_common() if word not in listed]
    notices.log(
        logging.WARNING if 2 * as_is < counts.total() else logging.INFO,
        "the vocabulary lacks %d of the words of %s, which become <unk>: %s",
        *(len(lacking), name, ", ".join(map(repr, lacking[:5])) + " and more" * (len(lacking) > 5)),
    )
