"""What a mixture expects after a context that is shorter than its history.

A word n-gram has an answer of its own, which is what it backs off to. Classes know something of every history, so a
mixture with classes is averaged over histories that end in the context. Those are sampled, but the next word is not.
After one history, the mixture is a weighted sum of rows of its tables:

    P(w | h) = Σ factor_row(h) · row(the class of w, or w) · P(w | its class)

So the rows of all a context's histories are added up, and each word then costs one look at each table.

That costs some microseconds a context. A large background has millions of contexts that the user's domain will seldom
meet, and those are taught by the word n-grams alone.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from wordclust.lm.backoff.layout import find_in_rows, locate
from wordclust.lm.backoff.lookup import EPSILON
from wordclust.lm.backoff.table import row_starts
from wordclust.lm.distill.candidates import Block, Taught, Teacher, starts_of
from wordclust.lm.mixture.mixture import Mixture
from wordclust.lm.query import ABOVE, BACKOFF, NOTHING, Contexts, Scores
from wordclust.lm.schema import BackgroundRecord, BackoffTable
from wordclust.runtime.hashing import ABSENT
from wordclust.runtime.jit import array_at, inlined, inner_kernel, kernel
from wordclust.runtime.parallel import blocks
from wordclust.text.batch import BOUNDARY

_BARE_WEIGHT = 1.5  # The context with nothing before it counts as so many sampled histories.
_MAX_HISTORIES = 1000  # The error of an average over one context's histories falls as one over their number.
_MAX_SCORED_HISTORIES = 4  # A component that has no rows is scored word by word, and so gets fewer.


def back_off(mixture: Mixture, block: Block) -> Taught:
    """The teacher that adds no words, and scores each with nothing before its context."""
    targets, values = block.below.targets[block.suffixes], np.empty(len(block.suffixes), np.float32)
    for rows, entries in _rectangles(block.starts, np.arange(len(block.words)), mixture.block):
        values[entries] = mixture.score(Contexts.of(block.words[rows], mixture.symbols), targets[entries]).clip(1e-30)
    return Taught(block.starts, block.suffixes, values)


def by_frequency(frequent: Teacher, rare: Teacher, min_frequency: float, block: Block) -> Taught:
    """The teacher that asks one teacher about the contexts of at least `min_frequency`, and another about the rest."""
    is_frequent = block.frequencies >= min_frequency
    if is_frequent.all():
        return frequent(block)
    if not is_frequent.any():
        return rare(block)
    # Each teacher gets a block of its own contexts, and the rows of their answers are then put back in order.
    masks = is_frequent, ~is_frequent
    answers = frequent(_only(block, masks[0])), rare(_only(block, masks[1]))
    sizes = np.empty(len(is_frequent), np.int64)
    sizes[masks[0]], sizes[masks[1]] = (np.diff(answer.starts) for answer in answers)
    suffixes, values = np.empty(sizes.sum(), np.int32), np.empty(sizes.sum(), np.float32)
    for mask, answer in zip(masks, answers, strict=True):
        entries = np.repeat(mask, sizes)
        suffixes[entries], values[entries] = answer.suffixes, answer.values
    return Taught(starts_of(sizes), suffixes, values)


def _only(block: Block, mask: np.ndarray) -> Block:
    sizes = np.diff(block.starts)
    contexts = block.words[mask], block.frequencies[mask], block.shorter[mask], block.in_source[mask]
    return Block(*contexts, starts_of(sizes[mask]), block.suffixes[np.repeat(mask, sizes)], block.below)


class _Tables(NamedTuple):
    """A mixture's tables. The sums of their rows stand in one array: all words, and then each table's classes."""

    tables: np.ndarray  # These two are a `Layout`'s.
    levels: np.ndarray
    offsets: np.ndarray  # (tables,) where each one's sums start
    unigrams: np.ndarray  # of all tables, end to end
    cells: np.ndarray  # (tables of classes, outcomes) where each word's class is among the sums
    emissions: np.ndarray  # (tables of classes, outcomes)

    @classmethod
    def of(cls, mixture: Mixture) -> "_Tables":
        ngrams, outcomes = mixture.ngrams, mixture.outcomes
        sizes = np.array([len(ngram.table.unigrams) if ngram.view else 0 for ngram in ngrams])
        offsets = np.where(sizes, outcomes + np.cumsum(sizes) - sizes, 0)  # The tables of words share the first sums.
        unigrams = np.concatenate([ngram.table.unigrams for ngram in ngrams], dtype=np.float32)
        cells = [offsets[n] + mixture.symbols[:-1, ngram.view] for n, ngram in enumerate(ngrams) if ngram.view]
        emissions = [ngram.emissions for ngram in ngrams if ngram.view]
        return cls(
            mixture.layout.tables, mixture.layout.levels, offsets, unigrams,
            np.array(cells, np.uint32).reshape(-1, outcomes), np.array(emissions, np.float32).reshape(-1, outcomes),
        )  # fmt: skip


class _Reads(NamedTuple):
    """The rows that some histories read, and what each counts for."""

    groups: np.ndarray  # (contexts + 1,) where each context's histories start
    paths: np.ndarray  # (levels, histories) the row of each level, or ABSENT
    factors: np.ndarray  # (levels + tables, histories) for each of those rows, and then for each table's unigram
    word_backoffs: np.ndarray  # (histories,) the product of the word n-gram's back-off weights


class _Wanted(NamedTuple):
    """The words to score in each context."""

    starts: np.ndarray  # (contexts + 1,)
    targets: np.ndarray  # uint32, rising within a context
    cutoffs: np.ndarray  # (contexts,) Nearly all the words below this id are wanted, and only a few beyond it.


class Averager:
    """The teacher that averages over the histories of some sampled `text` for which `listed` has no longer context.

    It adds each word whose frequency, times the context's, is at least `min_product`. The word n-gram gets
    `plain_share` of the weight first.
    """

    def __init__(
        self, mixture: Mixture, listed: BackoffTable, text: np.ndarray, frequencies: np.ndarray, min_product: float,
        plain_share: float,
    ) -> None:  # fmt: skip
        self._mixture, self._min_product, self._frequencies = mixture, min_product, np.sort(frequencies)
        self._plain_share, self._tables = plain_share, _Tables.of(mixture)
        padded = np.append(np.full(mixture.history_length, BOUNDARY, np.int32), text)
        self._histories = np.lib.stride_tricks.sliding_window_view(padded, mixture.history_length)
        self._places = _by_longest_context(self._histories, listed)
        self._backs_off = np.array([column.backs_off for column in mixture.columns])
        # A background with no classes knows nothing of a history but the longest context that it lists.
        self._reads_history = any(
            not isinstance(part, BackgroundRecord) or part.mixture.symbols.shape[1] > 1
            for part in mixture.record.parts[1:]
        )

    def __call__(self, block: Block) -> Taught:
        mixture, below = self._mixture, block.below
        histories, groups, shares = self._histories_of(block)

        # The weights of each history's columns become a factor for each row of a table that it reads.
        contexts = Contexts.of(histories, mixture.symbols)
        weights = mixture.weights.at(mixture.read(contexts, np.empty((len(shares), 0), np.int32)).features)
        weights = weights * (1 - self._plain_share)
        weights[:, 0] += self._plain_share
        weights = weights * shares[:, None]
        paths = locate(mixture.layout, contexts)
        factors = np.empty((len(paths) + len(mixture.ngrams), len(shares)), np.float32)
        reads = _Reads(groups, paths, factors, np.empty(len(shares)))
        _weigh_rows(self._tables, weights, self._backs_off, reads)

        # Words are numbered from the commonest down, so those to add are the first few of the shorter context's.
        too_rare = self._frequencies.searchsorted(self._min_product / block.frequencies.clip(1e-30))
        cutoffs = len(self._frequencies) - too_rare
        starts, suffixes = _add_words(block.starts, block.suffixes, block.shorter, below.starts, below.targets, cutoffs)
        wanted = _Wanted(starts, below.targets.take(suffixes).view(np.uint32), cutoffs)

        sums = np.zeros(mixture.outcomes + len(self._tables.unigrams), np.float32)
        values = np.empty(len(suffixes), np.float32)
        _average(self._tables, reads, wanted, sums, values)
        if len(mixture.components) > 1:
            values += self._score_the_rest(histories, weights, reads, wanted)
        return Taught(starts, suffixes, values)

    def _histories_of(self, block: Block) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the histories of all contexts, where each context's group starts, and each one's share of its group.

        The first history of a group is the bare context, and the others are sampled.
        """
        length = block.words.shape[1]
        starts, places = self._places[length]
        firsts = starts[block.in_source]
        sampled = np.where(block.in_source == ABSENT, 0, starts[block.in_source + 1] - firsts)
        sizes = 1 + np.minimum(sampled, _MAX_HISTORIES).astype(np.int64)
        groups, owners = np.append(0, np.cumsum(sizes)), np.repeat(np.arange(len(sizes)), sizes)
        ranks = np.arange(len(owners)) - groups[owners]
        histories = np.full((len(owners), self._histories.shape[1]), NOTHING, np.int32)
        histories[ranks > 0] = self._histories[places[(firsts[owners] + ranks - 1)[ranks > 0]]]
        histories[groups[:-1], -length:] = block.words
        return histories, groups, np.where(ranks > 0, 1, _BARE_WEIGHT) / (sizes - 1 + _BARE_WEIGHT)[owners]

    def _score_the_rest(self, histories: np.ndarray, weights: np.ndarray, reads: _Reads, wanted: _Wanted) -> np.ndarray:
        """What the components after the tables add. They are scored word by word, after only a few of the histories."""
        mixture, first = self._mixture, self._mixture.components[1][1]  # This is their first column.
        groups, targets = reads.groups, wanted.targets.view(np.int32)
        # What a column that backs off has above the unigram is among the rows, and this is the weight of the rest.
        weights = weights[:, first:] * np.where(self._backs_off[first:], reads.word_backoffs[:, None], 1) + 1e-30
        # Each round has some contexts, and one history of each: the bare one, or else the last few in turn.
        rounds = [(np.arange(len(groups) - 1), groups[:-1])]
        if self._reads_history:
            ranks = range(1, _MAX_SCORED_HISTORIES + 1)
            rounds = [(np.flatnonzero(np.diff(groups) >= rank), groups[1:] - rank) for rank in ranks]
        # The histories that are scored take on the weight of the others, column by column.
        scored = np.zeros((len(groups) - 1, weights.shape[1]))
        for owners, chosen in rounds:
            scored[owners] += weights[chosen[owners]]
        scales, values = np.add.reduceat(weights, groups[:-1]) / scored, np.zeros(len(targets))
        for owners, chosen in rounds:
            for rows, entries in _rectangles(wanted.starts, owners, 16 * mixture.block):
                contexts = Contexts.of(histories[chosen[rows]], mixture.symbols)
                scores = Scores.empty(targets[entries], weights.shape[1], len(mixture.features))
                scores.words[..., ABOVE], scores.words[..., BACKOFF] = 0, 1
                for component, column, feature in mixture.components[1:]:
                    component.score(contexts, scores, column - first, feature)
                values[entries] += np.einsum("itc,ic->it", scores.columns, weights[chosen[rows]] * scales[rows])
        return values


def _rectangles(starts: np.ndarray, rows: np.ndarray, cells: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield some `rows` at a time, with a (rows, width) array of their entries that has about so many `cells`.

    A mixture scores equally many words in each context, so a row is padded to a power of two with its last entry.
    """
    firsts, stops = starts[rows].astype(np.int64), starts[rows + 1].astype(np.int64)
    widths = np.where(stops > firsts, 1 << np.frexp(stops - firsts - 1)[1], 0)
    for width in np.unique(widths[widths > 0]).tolist():
        alike = np.flatnonzero(widths == width)
        for part in (alike[block] for block in blocks(len(alike), 1 + cells // width)):
            yield rows[part], np.minimum(firsts[part, None] + np.arange(width), stops[part, None] - 1)


def _by_longest_context(histories: np.ndarray, table: BackoffTable) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each length of context: where each context's histories start, and the rows of `histories` in that order.

    A history belongs to the longest context that the table has for it. One that is itself a context is left out, since
    that context speaks for itself.
    """
    rows, contexts = np.arange(len(histories), dtype=np.int32), np.zeros(len(histories), np.int32)
    children, size, found = np.array([0, len(table.levels[0].symbols)]), 1, []
    for length in range(histories.shape[1]):
        symbols, longer = histories[rows, -1 - length], np.full(len(rows), ABSENT, np.int32)
        if length < len(table.levels):
            level = table.levels[length]
            longer = find_in_rows(children, level.symbols, contexts, symbols)
        ending = contexts[longer == ABSENT]
        found.append((row_starts(ending, size), rows[longer == ABSENT][np.argsort(ending, kind="stable")]))
        goes_on = (longer != ABSENT) & (symbols != BOUNDARY)
        rows, contexts, children, size = rows[goes_on], longer[goes_on], level.children, len(level.symbols)
    return [*found, (np.zeros(size + 1, np.uint32), rows[:0])]


@inner_kernel
def _weigh_rows(model: _Tables, weights: np.ndarray, backs_off: np.ndarray, reads: _Reads) -> None:
    """Fill in the `factors` and `word_backoffs` of `reads`, from each history's weight for each column."""
    _, paths, factors, word_backoffs = reads
    for i in range(len(weights)):
        backing_off = 0.0
        for column in range(len(backs_off)):
            backing_off += backs_off[column] * weights[i, column]
        for number, table in enumerate(model.tables):
            first, stop = table.first_level, table.first_level + table.depth
            whole = weights[i, table.column] if table.column != ABSENT else 0.0
            if table.backoff_column != ABSENT:
                whole += weights[i, table.backoff_column] * word_backoffs[i]
            for level in range(first, stop):
                alone = 0.0
                if table.by_level:  # A level alone is (row + EPSILON · whole) / (the row's mass + EPSILON).
                    mass = 1 - _backoff(model.levels[level], paths[level, i])
                    alone = weights[i, table.column + 1 + level - first] / (mass + EPSILON)
                factors[level, i] = alone
                whole += EPSILON * alone
            # Every column that backs off has the word n-gram's rows, and only its unigram replaced.
            rows, backed_off = whole + (backing_off if number == 0 else 0.0), 1.0
            for level in range(stop - 1, first - 1, -1):
                factors[level, i] += rows * backed_off
                backed_off *= _backoff(model.levels[level], paths[level, i])
            factors[len(paths) + number, i] = whole * backed_off
            if number == 0:
                word_backoffs[i] = backed_off


@inlined
def _backoff(level: Any, context: int) -> Any:
    return 1.0 if context == ABSENT else array_at(level.backoffs, np.float32)[context]


@kernel
def _add_words(
    starts: np.ndarray, suffixes: np.ndarray, shorter: np.ndarray, lower_starts: np.ndarray, lower_targets: np.ndarray,
    cutoffs: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
    """New `starts` and `suffixes`, in which each context also has the shorter one's words that are below its cutoff."""
    size, most = 0, np.int64(len(suffixes))
    for context, cutoff in enumerate(cutoffs):
        most += min(cutoff, np.int64(lower_starts[shorter[context] + 1] - lower_starts[shorter[context]]))
    new_starts, new_suffixes = np.zeros(len(starts), np.uint32), np.empty(most, np.int32)
    for context, cutoff in enumerate(cutoffs):
        for entry in range(lower_starts[shorter[context]], lower_starts[shorter[context] + 1]):
            if lower_targets[entry] >= cutoff:
                break
            new_suffixes[size] = entry
            size += 1
        for entry in range(starts[context], starts[context + 1]):
            if lower_targets[suffixes[entry]] >= cutoff:
                new_suffixes[size] = suffixes[entry]
                size += 1
        new_starts[context + 1] = size
    return new_starts, new_suffixes[:size]


@inner_kernel
def _average(model: _Tables, reads: _Reads, wanted: _Wanted, sums: np.ndarray, values: np.ndarray) -> None:
    """Fill in the `values` of the wanted words, from the rows of each context's histories. `sums` is scratch."""
    (groups, paths, factors, _), (starts, targets, cutoffs) = reads, wanted
    for context, cutoff in enumerate(cutoffs):
        words, found = targets[starts[context] : starts[context + 1]], values[starts[context] : starts[context + 1]]
        first, stop, common, unigram = groups[context], groups[context + 1], len(words), model.unigrams
        while common and words[common - 1] >= cutoff:
            common -= 1
        for k in range(len(words)):
            sums[words[k]] = found[k] = 0
        # Each table's unigram and rows are added up, for the wanted words or else for all its classes.
        for number, table in enumerate(model.tables):
            part, factor = sums[model.offsets[number] :], np.float32(0)
            for i in range(first, stop):
                factor += factors[len(paths) + number, i]
            if table.seen_as:
                for cell in range(table.targets):
                    part[cell] = factor * unigram[cell]
            else:
                for k in range(len(words)):
                    found[k] += factor * unigram[words[k]]
            unigram = unigram[table.targets :]
            limit, rare = (table.targets, words[:0]) if table.seen_as else (cutoff, words[common:])
            for level in range(table.first_level, table.first_level + table.depth):
                factor = np.float32(0)
                for i in range(first, stop):  # Histories that share a row add it once.
                    factor += factors[level, i]
                    if i + 1 == stop or paths[level, i + 1] != paths[level, i]:
                        if paths[level, i] != ABSENT:
                            _add_row(model.levels[level], paths[level, i], factor, limit, rare, part)
                        factor = np.float32(0)
        # A word gets its own sum, and from each table of classes its share of its class's.
        for k in range(len(words)):
            found[k] += sums[words[k]]
        for number in range(len(model.cells)):
            cells, emissions = model.cells[number], model.emissions[number]
            for k in range(len(words)):
                found[k] += sums[cells[words[k]]] * emissions[words[k]]


@inlined
def _add_row(level: Any, context: int, factor: float, limit: int, rare: np.ndarray, sums: np.ndarray) -> None:
    """Add a row's values for the targets below `limit`, and for the rising `rare` ones beyond it."""
    starts, targets = array_at(level.starts, np.uint32), array_at(level.targets, np.uint32)
    values = array_at(level.values, np.float32)
    place, stop = np.int64(starts[context]), np.int64(starts[context + 1])
    while place < stop and targets[place] < limit:
        sums[targets[place]] += factor * values[place]
        place += 1
    if stop - place <= 16 * len(rare):  # A search takes about as long as 16 additions.
        for entry in range(place, stop):
            sums[targets[entry]] += factor * values[entry]
        return
    # This is a binary search for each word, from where the last one was. A mask takes the place of its branch.
    for word in rare:
        size = stop - place
        while size > 1:
            half = size >> 1
            place += half & -np.int64(targets[place + half] <= word)
            size -= half
        if targets[place] == word:
            sums[word] += factor * values[place]
