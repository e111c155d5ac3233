"""Adding words to a back-off n-gram, each with the contexts of some *examples*: the words that it is said to be like.

Every n-gram that has an example is copied, with the new word n in its place. With e for its examples, and h[e] for the
history h with e in place of n:

    Q(n | h) = scale(n) · mean P(e | h)          Q(w | h) = mean P(w | h[e])

Each context is then divided by what it has gained, so it adds up to what it did before. The scale is 1 unless the new
words would take too much of a text. A word that the model has already keeps its own contexts, and is topped up.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.sparse import csr_array, diags_array

from wordclust.lm.backoff.build import TableBuilder
from wordclust.lm.backoff.layout import locate
from wordclust.lm.backoff.table import Entries, Listing, table_record, table_size
from wordclust.lm.mixture.mixture import Mixture, sample_tokens
from wordclust.lm.model import Model
from wordclust.lm.query import Contexts
from wordclust.lm.schema import BackoffTable, ModelRecord
from wordclust.lm.settings import MixSettings
from wordclust.lm.train.examples import NewWord
from wordclust.runtime.errors import Flag, notices
from wordclust.runtime.memory import require_memory
from wordclust.runtime.parallel import blocks
from wordclust.text.batch import BOUNDARY
from wordclust.text.vocabulary import Vocabulary

# The new words' share of a text is also what they add to the perplexity of text without them.
_SHARE_OF_A_HUNDRED, _MOST_SHARE = 0.008, 0.05
_SAMPLED_TOKENS = 400_000  # They tell how often the examples occur, which a smoothed unigram does not.
_LEAST_COPIES = 2_000_000  # So many n-grams may be copied, or as many as the table has if that is more.
_BYTES_PER_COPY = 120
_BLOCK = 1 << 18
_TINY = 1e-99  # the least probability that a file holds


class _Blend(NamedTuple):
    """How each outcome of the new table is made of old words. Both matrices are (outcomes, outcomes)."""

    is_new: np.ndarray
    is_guessed: np.ndarray  # whether spelling chose its examples, so that only their bigrams say much of it
    as_target: csr_array  # an added word's probability is its row times the old probabilities; other rows are empty
    as_context: csr_array  # a new word's examples, in equal shares; any other word stands for itself
    constants: np.ndarray  # the unigram of each new word that has no examples

    @property
    def is_added(self) -> np.ndarray:
        """Whether a word gets probability from examples."""
        return np.asarray(np.diff(self.as_target.indptr) > 0)


def with_words(model: Model, added: Mapping[str, NewWord], settings: MixSettings) -> ModelRecord:
    """`model`, which is one back-off table, with the `added` words."""
    record, table = model.record, model.mixture.ngrams[0].table
    # The new words take the ids after the model's words, so an <unk> that is no word moves up past them.
    words = [*record.words, *(word for word in added if word not in model.vocabulary.ids)]
    vocabulary = Vocabulary(words, np.pad(record.counts, (0, len(words) - len(record.words))))
    old_ids = model.vocabulary.encode(vocabulary.outcomes)
    is_new = np.zeros(len(old_ids), bool)
    is_new[len(record.words) : len(words)] = True
    frequencies = _frequencies(model.mixture, table.unigrams, settings.seed)[old_ids] * ~is_new
    blend = _blend(added, vocabulary, is_new, frequencies, settings.new_share)

    # The new table lists the old entries and the copies with their values Q, and is then normalized.
    old_unigrams, before = table.unigrams[old_ids] * ~is_new, _Lookup(table, old_ids)
    unigrams = np.where(blend.is_added, blend.as_target @ old_unigrams, old_unigrams) + blend.constants
    builder, with_examples = _old_entries(table, unigrams.clip(_TINY), before, blend)
    copies = _copy(with_examples, blend, max(_LEAST_COPIES, table_size(table)))
    scored = [_scored(ngrams, places, before, blend) for ngrams, places in copies]
    for entries in scored:
        builder.add(builder.sorted_by_shard(entries))
    table = builder.build()
    _normalize(table, scored, before, blend, unigrams.sum() - old_unigrams.sum())
    mixture = table_record(table, words, vocabulary.counts, {}).mixture
    return replace(record, words=words, counts=vocabulary.counts, mixture=mixture)


def _frequencies(mixture: Mixture, unigrams: np.ndarray, seed: int) -> np.ndarray:
    """Each outcome's share of the model's own text. The unigram speaks for words too rare to be drawn."""
    text = np.concatenate(list(sample_tokens(mixture, _SAMPLED_TOKENS, seed)))
    counts = np.bincount(text, minlength=len(unigrams))
    return np.where(counts < 10, unigrams.clip(_TINY, 10 / len(text)), counts / len(text))


def _blend(
    added: Mapping[str, NewWord], vocabulary: Vocabulary, is_new: np.ndarray, frequencies: np.ndarray,
    share: float | None,
) -> _Blend:  # fmt: skip
    """Scale the added words to take at most `share` of a text in which the old ones have these `frequencies`."""
    size, ids = len(is_new), vocabulary.encode(list(added))
    sizes = np.array([len(new.examples) for new in added.values()], int)
    columns = vocabulary.encode([example for new in added.values() for example in new.examples])
    # Row n has an equal share for each example of n.
    examples = csr_array((1 / np.repeat(sizes, sizes), (np.repeat(ids, sizes), columns)), (size, size))
    is_guessed, has_examples = np.zeros(size, bool), np.diff(examples.indptr) > 0
    is_guessed[ids] = [new.is_guessed for new in added.values()]

    # A word aims at the frequency of the examples that the user gave, or else at the average one.
    # It wants what its own frequency lacks of that.
    of_examples, wanted = examples @ frequencies, np.zeros(size)
    wanted[ids] = (np.where(has_examples & ~is_guessed, of_examples, 1 / size) - frequencies)[ids].clip(0)
    granted = _capped(wanted, share or min(_SHARE_OF_A_HUNDRED * max(len(added) / 100, 1), _MOST_SHARE))
    scales = np.divide(granted, of_examples, out=np.zeros(size), where=has_examples)

    # A known word that is topped up keeps its own probability too.
    as_target = csr_array(diags_array(scales) @ examples + diags_array(1.0 * ((scales > 0) & ~is_new)))
    as_target.eliminate_zeros()
    borrows = is_new & has_examples
    as_context = csr_array(diags_array(1.0 * borrows) @ examples + diags_array(1.0 * ~borrows))
    return _Blend(is_new, is_guessed, as_target, as_context, np.where(has_examples, 0, granted))


def _capped(wanted: np.ndarray, share: float) -> np.ndarray:
    """`wanted`, with the largest cut down to one level if that is needed for a sum of `share`."""
    if wanted.sum() <= share:
        return wanted
    notices.info(
        "the added words would take %.1f%% of the probability, and get %.3g%%; %s sets that",
        *(100 * wanted.sum(), 100 * share, Flag("new_share")),
    )
    # If the k smallest stay whole, the others part what is left equally. The right k gives the highest level.
    rising = np.sort(wanted[wanted > 0])
    levels = (share - np.cumsum(rising) + rising) / np.arange(len(rising), 0, -1)
    return wanted.clip(0, levels.max())


def _old_entries(
    table: BackoffTable, unigrams: np.ndarray, before: "_Lookup", blend: _Blend
) -> tuple[TableBuilder, list[np.ndarray]]:
    """A builder with the table's entries in the new ids, and for each length from 2 up the n-grams with an example."""
    sizes = [len(unigrams), *(len(level.targets) for level in table.levels)]
    require_memory(TableBuilder.bytes_needed(sizes), "adding words to this model", "prune it first")
    builder, listing, with_examples = TableBuilder(unigrams, len(sizes)), Listing(table), []
    new_ids, is_added = np.flatnonzero(~blend.is_new).astype(np.int32), blend.is_added
    is_example = np.bincount(blend.as_target.indices, minlength=len(unigrams)) > 0

    # A new word backs off with the mean of its examples' weights, or with 1 if it has none.
    words = np.arange(len(unigrams), dtype=np.int32)[:, None]
    backoffs = blend.as_context @ np.where(blend.is_new, 1, 10 ** listing.backoffs(before.ids[words]))
    builder.add(builder.sorted_by_shard(_entries(words, np.log10(unigrams), np.log10(backoffs))))
    for length, size in enumerate(sizes[1:], 2):
        found = [np.empty((0, length), np.int32)]
        for block in blocks(size, _BLOCK):
            words, log10, backoffs = listing.entries(length, block)
            words = new_ids[words]
            kept = ~is_added[words[:, -1]]  # The entries of a word that is topped up are among the copies.
            builder.add(builder.sorted_by_shard(_entries(words[kept], log10[kept], backoffs[kept])))
            found.append(words[is_example[words].any(axis=1)])
        with_examples.append(np.concatenate(found))
    return builder, with_examples


def _entries(words: np.ndarray, log10: np.ndarray, backoffs: np.ndarray) -> Entries:
    return Entries(words, log10.astype(np.float32), backoffs.astype(np.float32))


def _copy(with_examples: Sequence[np.ndarray], blend: _Blend, most: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each length from 2 up: the n-grams with an added word in place of one example, and that place in each.

    Each word may have an equal part of the `most` copies. It gets its bigrams, and then whole orders while they fit.
    """
    pairs, size = blend.as_target.tocoo(), len(blend.is_new)
    added, examples = pairs.row, pairs.col
    allowed, used = most / max(len(np.unique(added)), 1), np.zeros(size)
    is_example = np.bincount(examples, minlength=size) > 0
    for length, ngrams in enumerate(with_examples, 2):
        # Find each occurrence of an example, and count the copies that it would make for each added word.
        rows, places = np.nonzero(is_example[ngrams])
        found = ngrams[rows, places]
        used += np.bincount(added, np.bincount(found, minlength=size)[examples], size)
        # A word that is topped up is its own example too, and keeps all its entries that way.
        goes_on = (length == 2) | (added == examples) | ((used <= allowed) & ~blend.is_guessed)[added]
        by_example = csr_array((np.ones(goes_on.sum()), (examples[goes_on], added[goes_on])), (size, size))
        needed = _BYTES_PER_COPY * float(np.diff(by_example.indptr)[found].sum())
        require_memory(needed, "adding these words", "give fewer words, or rarer examples")
        # Each occurrence of an example becomes one copy for each word that is like it.
        copied = by_example[found].tocoo()
        words, places = ngrams[rows[copied.row]], places[copied.row]
        words[np.arange(len(words)), places] = copied.col
        is_wanted = blend.is_new[copied.col] | (places == length - 1)  # A known word has contexts of its own.
        words, first = np.unique(words[is_wanted], axis=0, return_index=True)
        yield words, places[is_wanted][first]


def _scored(words: np.ndarray, places: np.ndarray, before: "_Lookup", blend: _Blend) -> Entries:
    """Copied n-grams with their probabilities Q, and with the mean of their examples' back-off weights."""
    is_last, probabilities = places == words.shape[1] - 1, np.empty(len(words))
    for chosen, shares in ((is_last, blend.as_target), (~is_last, blend.as_context)):
        probabilities[chosen] = _over_examples(before.probabilities, words[chosen], places[chosen], shares)
    backoffs = _over_examples(before.backoffs, words, places, blend.as_context)
    return _entries(words, np.log10(probabilities.clip(_TINY)), np.log10(backoffs.clip(_TINY)))


def _over_examples(
    function: Callable[[np.ndarray], np.ndarray], words: np.ndarray, places: np.ndarray, shares: csr_array
) -> np.ndarray:
    """For each n-gram, Σ shares[n, e] · function(the n-gram with e for n), where n is the word at its place."""
    sums = np.zeros(len(words))
    for block in blocks(len(words), 1 + _BLOCK // int(np.diff(shares.indptr).max(initial=1))):
        own, at = words[block], places[block]
        pairs = shares[own[np.arange(len(own)), at]].tocoo()
        swapped = own[pairs.row]
        swapped[np.arange(len(swapped)), at[pairs.row]] = pairs.col
        sums[block] = np.bincount(pairs.row, pairs.data * function(swapped), len(own))
    return sums


def _normalize(table: BackoffTable, copies: list[Entries], before: "_Lookup", blend: _Blend, added: float) -> None:
    """Divide each context of the table by its total, given how much was `added` to the unigrams.

    With h' for the context that h backs off to, and b for the back-off weight of h, only the copies need looking up:

        total(h) = Σ over its copies w of (Q(w | h) - b · Q(w | h')) + b · total(h') + rest(h)

    The rest is what the old entries have beyond backing off. That is 1 - b, or 0 in a context that has a new word.
    """
    is_new = blend.is_new
    lent = blend.as_target.T @ is_new  # how much of each old word's probability the new words have taken on
    # For each context of a level: its total, the new words' part of that, and whether it has a new word in it.
    totals, of_new, has_new = [np.array([1 + added])], np.array([table.unigrams[is_new].sum()]), np.zeros(1, bool)
    # For each level, this is the number of each context's h' in the level before.
    parents = [np.zeros(len(level.symbols), np.int32) for level in table.levels[:1]]
    parents += [np.repeat(np.arange(len(level.symbols)), np.diff(level.children)) for level in table.levels[:-1]]
    for level, shorter, (words, log10, _) in zip(table.levels, parents, copies, strict=True):
        # The table is opened anew, since the last step changed the back-off weights of the level before.
        after, targets = _Lookup(table, np.arange(len(is_new), dtype=np.int32)), words[:, -1]
        contexts, lower = after.contexts(words[:, :-1]), after.probabilities(words[:, 1:])
        by_context = partial(np.bincount, contexts, minlength=len(shorter))
        has_new, of_new = has_new[shorter] | is_new[level.symbols], of_new[shorter]

        # No n-gram has two new words, so in "from spokane to tacoma" the second must back off. Where the examples are
        # listed, the back-off weight is raised to give the new words their due, but not beyond 1.
        backoffs = 10.0 ** level.backoffs.astype(np.float64)
        due = by_context(lent[targets] * (10**log10 - backoffs[contexts] * lower)) / of_new.clip(_TINY)
        backoffs = np.where(has_new, np.maximum(backoffs, np.minimum(backoffs + due, 1)), backoffs)
        level.backoffs = np.log10(backoffs).astype(np.float32)

        gains = 10**log10 - backoffs[contexts] * lower
        of_new = by_context(gains * is_new[targets]) + backoffs * of_new
        old = np.flatnonzero(~is_new[words].any(axis=1))  # These replace what a word had before it was topped up.
        gains[old] -= before.probabilities(words[old]) - backoffs[contexts[old]] * before.probabilities(words[old, 1:])
        total = by_context(gains) + backoffs * totals[-1][shorter] + np.where(has_new, 0, 1 - backoffs)
        totals.append(total.clip(_TINY))

    # Dividing h by total(h), and h' by total(h'), takes a back-off weight of b · total(h') / total(h).
    table.unigrams /= totals[0]
    for level, shorter, below, total in zip(table.levels, parents, totals, totals[1:], strict=False):
        level.values -= np.repeat(np.log10(total).astype(np.float32), np.diff(level.starts))
        level.backoffs += np.log10(below[shorter] / total).astype(np.float32)


class _Lookup:
    """A table's numbers for (n-grams, length) words. `ids` has the table's id for each of those."""

    def __init__(self, table: BackoffTable, ids: np.ndarray) -> None:
        self.ids, self._listing = ids, Listing(table)
        self._mixture = Mixture(table_record(table, [], ids[:0], {}).mixture)

    def probabilities(self, words: np.ndarray) -> np.ndarray:
        """The probability of each n-gram's last word after its others."""
        found = np.empty(len(words))
        for block in blocks(len(words), self._mixture.block):
            ids = self.ids[words[block]]
            found[block] = self._mixture.score(Contexts.of(ids[:, :-1]), ids[:, -1:].copy())[:, 0]
        return found

    def backoffs(self, words: np.ndarray) -> np.ndarray:
        """The back-off weight of each n-gram. One that ends a sentence is no context, and has 1."""
        return np.where(words[:, -1] == BOUNDARY, 1, 10 ** self._listing.backoffs(self.ids[words]))

    def contexts(self, words: np.ndarray) -> np.ndarray:
        """The number of each n-gram among the contexts of its length."""
        contexts: np.ndarray = locate(self._mixture.layout, Contexts.of(self.ids[words]))[words.shape[1] - 1]
        return contexts
