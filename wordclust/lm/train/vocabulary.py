"""A model's vocabulary, where it is more than the training text's: a fixed list, or the union with other sources."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from wordclust.runtime.errors import InputError, notices
from wordclust.runtime.files import PathLike, read_lines
from wordclust.text.batch import END, START, UNKNOWN
from wordclust.text.corpus import Corpus, as_corpus
from wordclust.text.settings import TextSettings
from wordclust.text.vocabulary import Vocabulary

_MARKERS = {START, END, UNKNOWN, UNKNOWN.upper(), "<eps>"}
_VARIANT = re.compile(r"(?<=\S)\(\d+\)$")  # read(2) is a lexicon's second pronunciation of read


def read_word_list(source: PathLike | Iterable[str], settings: TextSettings) -> list[str]:
    """The words of a file that has one at the start of each line, or of a list, spelled as the text's are."""
    if isinstance(source, str | os.PathLike):
        lines = (line.split(maxsplit=1) for line in read_lines(source) if not line.startswith(";;;"))
        source = [_VARIANT.sub("", fields[0]) for fields in lines if fields]
    words = list(source)
    if spaced := [word for word in words if not isinstance(word, str) or len(word.split()) != 1]:
        raise InputError(f"a vocabulary is a list of single words, and {spaced[0]!r:.40} is not one")
    words = [word for word in dict.fromkeys(map(settings.normalize, words)) if word not in _MARKERS]
    if not words:
        raise InputError("the vocabulary lists no words: give one at the start of each line")
    return words


def model_vocabulary(corpora: Sequence[Corpus], listed: Sequence[str], fixed: bool) -> Vocabulary:
    """The words `listed` and, unless they are `fixed` as the only ones, those that each corpus's cut-offs keep."""
    if len(corpora) == 1 and not listed and not fixed:
        return corpora[0].vocabulary
    kept = dict.fromkeys(listed)
    counts = Counter[str]()
    for corpus in corpora:
        uncut = as_corpus(corpus, {"min_count": 1, "max_words": None}).vocabulary
        counts.update(dict(zip(uncut.words, uncut.counts.tolist(), strict=True)))
        if not fixed:
            kept |= dict.fromkeys(corpus.vocabulary.words)
    ends, literal = counts.pop(END), counts.pop(UNKNOWN, 0)
    totals = {word: counts.get(word, 0) for word in kept if word not in _MARKERS or word in counts}
    pooled = counts.total() - sum(totals.values())
    if fixed and not any(totals.values()):
        raise InputError(f"the vocabulary has no word of {corpora[0].name}: check its case, or give --lowercase")
    if fixed and 2 * pooled > counts.total():
        notices.warning(
            "the vocabulary lacks %.0f%% of the text's tokens: check its case", 100 * pooled / counts.total()
        )
    if pooled + literal:
        totals[UNKNOWN] = pooled + literal
    words = sorted(totals, key=lambda word: -totals[word])
    return Vocabulary([END, *words], np.array([ends, *map(totals.get, words)], np.int64), pooled)
