"""The back-off n-gram of a given size that is nearest to a mixture.

With f(h) for how often the mixture's own text has the history h, the n-gram Q is nearest to the mixture P if it has
the least Kullback-Leibler divergence from it:

    Σ f(h) Σ P(w | h) log(P(w | h) / Q(w | h))

That is the n-gram that best predicts the mixture's text. It is found in three steps:

1. `candidates` grows a table of more n-grams than are wanted, with probabilities from one of the `teachers`;
2. `levels` computes how often that table expects each entry to be read, and `corrections` adjusts those counts;
3. `prune` drops the entries that add least to the likelihood of the counts, and fits the rest again.

A mixture with classes takes step 1 twice. Its word n-grams alone give the contexts and their frequencies, and then the
whole mixture gives the probabilities. With a *large background*, the file is far larger than the user's own text calls
for, and the whole mixture is asked only about the frequent contexts.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from wordclust.lm import schema
from wordclust.lm.backoff.table import table_record, table_size, word_tables
from wordclust.lm.distill.candidates import AMPLE, Limits, Source, Teacher, grow
from wordclust.lm.distill.corrections import discount_rare_words, raise_contexts, training_frequencies
from wordclust.lm.distill.levels import LinkedLevel, as_table, count, frequencies, normalize, restrict
from wordclust.lm.distill.prune import Budget, decoder_budgets, one_each, prune, sizes_of
from wordclust.lm.distill.teachers import Averager, back_off, by_frequency
from wordclust.lm.mixture.components.ngrams import GIVEN_CLASSES
from wordclust.lm.mixture.mixture import Mixture, sample_tokens
from wordclust.lm.query import Contexts
from wordclust.lm.settings import DistillSettings
from wordclust.runtime.errors import Flag, InputError, notices
from wordclust.runtime.hashing import ABSENT
from wordclust.runtime.memory import release_freed_memory, release_mapped_pages, require_memory


class _Effort(NamedTuple):
    min_gain: float  # of a candidate, times the file's entries. The last entry that is kept has 0.04 to 0.1.
    max_ratio: float  # A word is tried where it would have that gain if the context made it so many times as likely.
    tokens: float  # of sampled text, for each n-gram of the word tables
    taught: int  # With a large background, the classes get only as much work as in a file of so many entries.


_EFFORTS = {
    "fast": _Effort(0.04, 10, 0.05, 500_000),
    "normal": _Effort(0.02, 25, 0.15, 1_500_000),
    "best": _Effort(0.02, 40, 1.25, 5_000_000),
}
_SMALL_SAMPLE = 150_000  # So many tokens take about a second, so a small file gets up to that whatever the effort.
_MAX_GROWTH = 4  # A file has at most so many times its text's n-grams. More would only take longer.
_FREQUENT = 0.2  # With a large background, classes teach the contexts that are expected so often in `taught` tokens.
_UNKNOWN_MARGIN = 1.25  # This allows for the error of a sampled average. Kneser-Ney gives a word seen once about 1.5.
# The weights of a very small text are fitted on a few hundred tokens. Giving the word n-gram this share, over the root
# of the tokens, keeps the file from falling behind it.
_PLAIN_SHARE = 16
# On the mixture's own text, a file must beat the word n-gram by so many nats a token. Real text gives less.
_MIN_SAMPLED_GAIN = 0.02
# These are the bytes of the process itself, of an entry of the file while its candidates are fitted, and of an entry of
# the model while text is drawn from it.
_BYTES_OF_PROCESS, _BYTES_PER_ENTRY, _BYTES_TO_DRAW = 250e6, 150, 20


class _Plan(NamedTuple):
    """How large a file to aim at, and how much work to spend on it."""

    order: int
    sizes: np.ndarray  # (word tables, orders) how many entries each table has
    entries: int  # to aim at, above the unigrams
    taught: int  # The classes get as much work as in a file of so many entries.
    effort: _Effort
    unknown_rate: float  # the share of new text's tokens that are unknown words

    @property
    def listed(self) -> int:
        """How many entries the word tables have together, above the unigrams."""
        return int(self.sizes[:, 1:].sum())

    @property
    def has_large_background(self) -> bool:
        return self.taught < self.entries

    @property
    def drops_most(self) -> bool:
        return self.entries < self.listed / 2

    @property
    def limits(self) -> Limits:
        """The limits on the candidates that the file is chosen from."""
        keeps_listed = self.has_large_background and not self.drops_most
        size = max(self.taught if keeps_listed else self.entries, 1)
        return Limits(self.effort.min_gain / size, max(size * 5 // 4, AMPLE), keeps_listed)


def approximate(
    record: schema.MixtureRecord, counts: np.ndarray, settings: DistillSettings, keep: np.ndarray | None = None,
    held_out: np.ndarray | None = None,
) -> schema.BackoffTable:  # fmt: skip
    """A table of at most `settings.ngrams` entries, or by default no larger in a decoder than the word n-grams are.

    `counts` has each word's count in training, and lacks an `<unk>` that no text had. With `keep`, the table is for
    those outcomes alone. A mixture without classes gets no n-gram that its tables lack. At the default size, the table
    is the word n-gram if that does better on the ids of `held_out`, or does nearly as well on sampled text.
    """
    mixture, has_classes = Mixture(record), record.symbols.shape[1] > 1
    words = Mixture(_words_alone(mixture)) if has_classes else mixture
    sources = [Source(table, _own_ids(ids, len(counts))) for table, ids in word_tables(record) if table.levels]
    plan = _plan(mixture, sources, counts, settings, keep)
    release_freed_memory()
    text = None
    if has_classes and plan.entries:  # This comes first, since drawing needs much memory of its own.
        text = _sample(record, plan, settings.seed)
        release_mapped_pages()

    levels = _word_ngrams(words, sources, plan, keep)
    budgets = [Budget(plan.entries, one_each)]
    if settings.ngrams is None:
        sizes = plan.sizes.max(axis=0).tolist() if plan.has_large_background else sizes_of(levels)
        # Each order of KenLM's trie is rounded up to whole bytes.
        budgets = decoder_budgets(sizes, spare_bits=8 * plan.order if has_classes else 0)
    if text is not None and len(levels) > 1:
        levels = _with_classes(levels, mixture, words, sources, text, counts, plan)
    # What training saw tells how often words and phrases come again, but only if the model has no other text.
    if len(sources) == 1 and keep is None and len(levels) > 1:
        if not has_classes and sources[0].table.interpolated:
            raise_contexts(levels, sources[0])
        discount_rare_words(levels, counts)
    prune(levels, budgets, trusts_gains=has_classes)
    if text is None:
        return as_table(levels)

    text = text[:_SMALL_SAMPLE]
    may_be_plain = settings.ngrams is None and keep is None and _has_plain_substitute(mixture, words, counts)
    if may_be_plain and _is_plain_better(levels, mixture, words, text, held_out, len(counts)):
        notices.info("classes add next to nothing to a file of this text, so it holds the word n-gram")
        return replace(mixture.ngrams[0].table)  # It is a copy, since the model's own table marks an exact export.
    if len(counts) < mixture.outcomes:
        _set_unknown(levels, words, text, counts)
    return as_table(levels)


def _plan(
    mixture: Mixture, sources: list[Source], counts: np.ndarray, settings: DistillSettings, keep: np.ndarray | None
) -> _Plan:
    """How large a file to aim at, if there is the memory for that."""
    order, effort = max(mixture.history_length + 1, 2), _EFFORTS[settings.effort]
    has_classes = mixture.symbols.shape[1] > 1
    sizes = np.zeros((max(len(sources), 1), order), int)
    for row, source in zip(sizes, sources, strict=False):
        row[: len(source.table.levels) + 1] = [mixture.outcomes, *(len(level.targets) for level in source.table.levels)]
    entries = listed = int(sizes[:, 1:].sum())
    unigrams = 1 + (mixture.outcomes if keep is None else int(keep.sum()))
    if settings.ngrams is not None:
        if settings.ngrams < unigrams:
            cause = f"the model's words alone are {unigrams:,} entries"
            raise InputError(cause, ": give ", Flag("ngrams", unigrams), " or more")
        entries = min(settings.ngrams - unigrams, listed * _MAX_GROWTH)
    taught = entries
    if has_classes and keep is None and entries <= listed:
        taught = min(entries, max(_MAX_GROWTH * int(sizes[0, 1:].sum()), effort.taught))

    # An entry that is only copied takes half the bytes, and even a small file is chosen from many candidates.
    needed = _BYTES_PER_ENTRY * min(max(entries, AMPLE), listed / 2)
    if has_classes:
        tables = [*(ngram.table for ngram in mixture.ngrams), *(source.table for source in sources[1:])]
        needed = max(needed, _BYTES_PER_ENTRY * taught, _BYTES_TO_DRAW * sum(map(table_size, tables)))
    _require_memory(needed, f"a file of {entries + unigrams:,} entries", entries > AMPLE, settings)
    # This is Good and Turing's estimate. An ARPA file has no counts, and gets the floor.
    unknown_rate = float(np.clip(np.count_nonzero(counts == 1) / max(counts.sum(), 1), 0.01, 0.3))
    return _Plan(order, sizes, entries, taught, effort, unknown_rate)


def _require_memory(needed: float, task: str, could_be_smaller: bool, settings: DistillSettings) -> None:
    """A job that needs less than the process itself does is never refused."""
    require_memory(needed, task, "give a lower ", Flag("ngrams"))
    if settings.limit is not None and needed > max(settings.limit - _BYTES_OF_PROCESS, _BYTES_OF_PROCESS):
        cause = f"{task} needs about {(needed + _BYTES_OF_PROCESS) / 1e9:,.1f} GB: give more "
        raise InputError(cause, Flag("memory"), *((", or a lower ", Flag("ngrams")) if could_be_smaller else ()))


def _sample(record: schema.MixtureRecord, plan: _Plan, seed: int) -> np.ndarray:
    """The mixture's own text. It is drawn from a new `Mixture`, so that the sums which drawing adds to it are freed."""
    tokens = max(plan.effort.tokens * min(plan.listed, 5 * plan.taught), min(3 * plan.entries, _SMALL_SAMPLE))
    return np.concatenate(list(sample_tokens(Mixture(record), int(tokens), seed)))


def _word_ngrams(words: Mixture, sources: list[Source], plan: _Plan, keep: np.ndarray | None) -> list[LinkedLevel]:
    """The n-grams that the word tables list, with the probabilities that `words` gives them."""
    limits = Limits()
    if plan.has_large_background:  # Only the frequent contexts are wanted yet, with a margin for the chain rule.
        limits = Limits(_FREQUENT / plan.taught / 10, plan.limits.max_entries)
    elif plan.drops_most and keep is None and all(source.table.interpolated for source in sources):
        # The worst entries go as they are read. That needs the true frequencies, which only our own tables tell.
        sources = [source._replace(frequencies=partial(training_frequencies, source.table)) for source in sources]
        limits = plan.limits._replace(min_gain=plan.limits.min_gain / 2)
    everything = np.arange(words.outcomes, dtype=np.int32)[None]
    unigrams = words.score(Contexts.of(everything[:, :0], words.symbols), everything)[0].clip(1e-30)
    levels = grow(sources, partial(back_off, words), unigrams, plan.order, limits, plan.unknown_rate)
    if keep is not None:
        restrict(levels, keep)
        count(levels, plan.unknown_rate)
    return levels


def _with_classes(
    levels: list[LinkedLevel], mixture: Mixture, words: Mixture, sources: list[Source], text: np.ndarray,
    counts: np.ndarray, plan: _Plan,
) -> list[LinkedLevel]:  # fmt: skip
    """The candidates that the whole mixture teaches in the contexts of `levels`, which is emptied to save memory."""
    totals = frequencies(levels)
    of_contexts = [below[level.prefixes] for below, level in zip(totals, levels[1:], strict=False)]
    source = Source(as_table(levels), levels[0].targets, lambda length, own, _: of_contexts[length - 1][own])
    levels.clear()
    del totals[1:]

    min_product = plan.effort.min_gain / plan.taught / plan.effort.max_ratio
    plain_share = min(_PLAIN_SHARE / np.sqrt(max(counts.sum(), 1)), 0.25)
    teacher: Teacher = Averager(mixture, source.table, text, totals[0][: len(counts)], min_product, plain_share)
    rare_sources = []
    if plan.has_large_background:  # Its rare contexts are not in `source`, and are read from the tables themselves.
        teacher = partial(by_frequency, teacher, partial(back_off, words), _FREQUENT / plan.taught)
        rare_sources = sources
    return grow([source, *rare_sources], teacher, source.table.unigrams, plan.order, plan.limits, plan.unknown_rate)


def _has_plain_substitute(mixture: Mixture, words: Mixture, counts: np.ndarray) -> bool:
    """Whether the word n-gram knows all that matters: a background or a list of names may gain nothing on any text."""
    has_names = (counts == 0).any() and any(GIVEN_CLASSES in ngram.name for ngram in mixture.ngrams)
    return len(words.columns) == 1 and bool(mixture.ngrams[0].steps) and not has_names


def _is_plain_better(
    levels: list[LinkedLevel], mixture: Mixture, words: Mixture, text: np.ndarray, held_out: np.ndarray | None,
    known: int,
) -> bool:  # fmt: skip
    """Whether `words` beats `levels` on the `known` words of `held_out`, or else does nearly as well on `text`."""
    if held_out is not None:
        return bool(_log_ratios(levels, words, held_out, held_out)[held_out < known].sum() < 0)
    # Where lines recur, the sample is nearly all such lines, and does not show the gain on new ones.
    has_repeats = any(ngram.novel and not ngram.view for ngram in mixture.ngrams)
    return bool(_log_ratios(levels, words, text, text).mean() < (0 if has_repeats else _MIN_SAMPLED_GAIN))


def _own_ids(ids: np.ndarray, words: int) -> np.ndarray:
    """Our ids for a table's words, but ABSENT for those that we lack, and for an `<unk>` that none of our text had."""
    return np.where((ids >= words) | (np.bincount(ids)[ids] > 1), ABSENT, ids).astype(np.int32)


def _words_alone(mixture: Mixture) -> schema.MixtureRecord:
    """Its word n-grams and its backgrounds, with equal weights."""
    ngrams = schema.NgramsRecord([ngram for ngram in mixture.ngrams if ngram.role == "word n-gram"])
    backgrounds = [part for part in mixture.record.parts if isinstance(part, schema.BackgroundRecord)]
    return schema.MixtureRecord(mixture.record.symbols[:, :1], [ngrams, *backgrounds])


def _log_ratios(levels: list[LinkedLevel], words: Mixture, text: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """log(Q / W) for `levels` Q and the `words` n-gram W, of a target in place of each token of `text`."""
    ours = Mixture(table_record(as_table(levels), [], targets[:0], {}).mixture)
    contexts = Contexts(np.append(np.int32(0), text)[:, None], np.arange(1, len(text) + 1))
    return np.asarray(np.log(ours.score(contexts, targets[:, None]) / words.score(contexts, targets[:, None]))[:, 0])


def _set_unknown(levels: list[LinkedLevel], words: Mixture, text: np.ndarray, counts: np.ndarray) -> None:
    """Make an unseen word as likely as the `words` n-gram does, on average over the places where rare words stand.

    The mixture was fitted to known words, and classes leave less to back off with, so the fit alone gives far less.
    """
    gaps = -_log_ratios(levels, words, text, np.full(len(text), len(counts), np.int32))
    # A token weighs the inverse cube of its word's count, so nearly all the weight is on the words seen once.
    factor = _UNKNOWN_MARGIN * np.exp(np.average(gaps, weights=np.append(counts, 1).clip(1)[text] ** -3.0))
    unknown = levels[0].values[-1:].copy()  # P(<unk> | h) for the contexts of each level in turn, where none lists it
    factor = min(factor, 0.1 / unknown[0])
    levels[0].values[-1] *= factor
    # The listed words give way too, or else a context that lists every known word would have nothing more to give.
    for level in levels[1:]:
        unknown = level.backoffs * unknown[level.shorter]
        level.values /= (1 + (factor - 1) * unknown)[level.contexts()]
    normalize(levels)
