"""The back-off n-gram of a given size that is nearest to a mixture.

Nearest means of least Kullback-Leibler divergence, which is the n-gram that best predicts the mixture's own text:

1. `candidates` grows a table of more n-grams than are wanted, with probabilities from one of the `teachers`;
2. `fit` computes how often that table expects each entry to be read;
3. `prune` drops the entries that add least to the likelihood of those counts, in rounds, with a new `fit` after each.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from wordclust.lm import schema
from wordclust.lm.backoff.table import word_tables
from wordclust.lm.distill.candidates import Limits, Source, grow, training_frequencies
from wordclust.lm.distill.fit import count, frequencies
from wordclust.lm.distill.levels import LinkedLevel, as_table, restrict
from wordclust.lm.distill.prune import Size, prune
from wordclust.lm.distill.teachers import Averager, back_off
from wordclust.lm.mixture.mixture import Mixture
from wordclust.lm.mixture.sample import sample_tokens
from wordclust.lm.settings import DistillSettings
from wordclust.runtime.errors import Flag, InputError
from wordclust.runtime.hashing import ABSENT
from wordclust.runtime.memory import release_mapped_pages, require_memory


class _Effort(NamedTuple):
    promise: float  # that a candidate needs, times the entries. The last entry that is kept gains 0.04 to 0.1.
    lift: float  # a word is tried where it would have that promise if the context made it so many times as likely
    tokens: float  # of sampled text, for each entry


_EFFORTS = {"fast": _Effort(0.04, 10, 0.05), "normal": _Effort(0.02, 25, 0.15), "best": _Effort(0.01, 40, 2.0)}
# What an n-gram below the highest order takes in KenLM's trie, beside one of the highest: it has a back-off weight and
# a pointer too. In the probing structure that is 1.33, and in Kaldi's G.fst 2.75.
_MIDDLE_WEIGHT = 2.05
_MOST_GROWTH = 8  # times the n-grams of its text; a file with more entries than that gains next to nothing
_AMPLE = 1 << 22  # candidates of one order, which any machine has room for
_BYTES_PER_CANDIDATE = 60


def approximate(
    record: schema.MixtureRecord, words: int, settings: DistillSettings, keep: np.ndarray | None = None
) -> schema.BackoffTable:
    """A table of at most `settings.ngrams` entries, or by default no larger in a decoder than the word n-grams are.

    The outcomes from `words` on are an `<unk>` that no text had, which only the unigram lists. With `keep`, the table
    is for those outcomes alone. A mixture without classes gets no n-gram that its tables lack.
    """
    mixture, effort = Mixture(record, room=0), _EFFORTS[settings.effort]
    order, has_classes = max(mixture.history_length + 1, 2), record.symbols.shape[1] > 1
    sources = [Source(table, _without_unknown(ids, words)) for table, ids in word_tables(record)]
    listed = sum(len(level.targets) for source in sources for level in source.table.levels)
    unigrams = (mixture.outcomes if keep is None else int(keep.sum())) + 1
    if settings.ngrams is not None and settings.ngrams < unigrams:
        raise InputError(
            f"the model's words alone are {unigrams:,} entries: give ", Flag("ngrams", unigrams), " or more"
        )
    entries = listed if settings.ngrams is None else min(settings.ngrams - unigrams, listed * _MOST_GROWTH)
    limits = Limits(effort.promise / max(entries, 1), max(entries, _AMPLE))
    _check_memory(min(3 * entries, np.inf if has_classes else listed), settings)

    # First the n-grams of its word tables: all of them, unless many are to go.
    teacher = Mixture(_words_alone(record), room=0) if has_classes else mixture
    first = Limits(0, 0)
    if entries < listed / 2 and keep is None and all(source.table.interpolated for source in sources):
        first = limits._replace(least=limits.least / 2)
        sources = [
            source._replace(frequencies=training_frequencies(source.table)) for source in sources if source.table.levels
        ]
    levels = grow(sources, partial(back_off, teacher), _unigrams(teacher), order, first)
    if keep is not None:
        restrict(levels, keep)
        count(levels)
    size = Size(entries, entries, [1.0] * order) if settings.ngrams else _same_size(levels, order)
    if has_classes and len(levels) > 1 and entries:
        totals = frequencies(levels)
        of_contexts = [totals[length - 1][level.prefixes] for length, level in enumerate(levels) if length]
        source = Source(
            as_table(levels), levels[0].targets, lambda length, contexts, _: of_contexts[length - 1][contexts]
        )
        of_words = totals[0][:words]
        del levels, totals
        text = np.concatenate(list(sample_tokens(Mixture(record, room=0), int(effort.tokens * entries), settings.seed)))
        release_mapped_pages()
        averager = Averager(mixture, source.table, text, of_words, limits.least / effort.lift)
        levels = grow([source], averager, source.table.unigrams, order, limits)
        del source, averager
    prune(levels, size)
    return as_table(levels)


def _same_size(levels: list[LinkedLevel], order: int) -> Size:
    """No more entries than `levels` have, and no more weight. Then no structure in between is larger either."""
    entries = [0, *(len(level.targets) for level in levels[1:])]
    weights = [_MIDDLE_WEIGHT] * (len(levels) - 1) + [1.0] * (order + 1 - len(levels))
    return Size(sum(entries), float(np.dot(entries, weights[: len(entries)])), weights)


def _without_unknown(ids: np.ndarray, words: int) -> np.ndarray:
    """A table's words that we lack all have the id of our `<unk>`. None of them stands for it, nor for an unseen one."""
    return np.where((ids >= words) | (np.bincount(ids)[ids] > 1), ABSENT, ids).astype(np.int32)


def _words_alone(record: schema.MixtureRecord) -> schema.MixtureRecord:
    """Its word n-grams and its backgrounds, with equal weights."""
    first = record.parts[0]
    assert isinstance(first, schema.NgramsRecord)
    ngrams = schema.NgramsRecord([ngram for ngram in first.ngrams if ngram.role == "word n-gram"])
    backgrounds = [part for part in record.parts if isinstance(part, schema.BackgroundRecord)]
    return schema.MixtureRecord(record.symbols[:, :1], [ngrams, *backgrounds])


def _unigrams(mixture: Mixture) -> np.ndarray:
    from wordclust.lm.mixture.sample import as_contexts

    nothing = as_contexts(mixture, np.zeros((1, 0), np.int32))
    return mixture.score(nothing, np.arange(mixture.outcomes, dtype=np.int32)[None])[0].clip(1e-30)


def _check_memory(candidates: float, settings: DistillSettings) -> None:
    require_memory(_BYTES_PER_CANDIDATE * candidates, "fitting so large a file", "give a lower ", Flag("ngrams"))
