"""Training text in a model's vocabulary, as the n-grams that tables are estimated from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from wordclust.counts.ngrams import NgramSource, Windows, windows_of
from wordclust.runtime.hashing import ABSENT, KeyTable, spread
from wordclust.runtime.parallel import blocks, thread_count
from wordclust.runtime.spill import Budget, Spill
from wordclust.text.batch import BOUNDARY
from wordclust.text.corpus import Corpus, as_corpus
from wordclust.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_BLOCK = 1 << 20
_SMALLEST_BLOCK, _MOST_BLOCKS = 1 << 18, 200  # Each shard is read from every block, so many blocks would be slow.


@dataclass(frozen=True, eq=False)
class TrainingText:
    corpora: Sequence[Corpus]
    vocabulary: Vocabulary  # which may have words that this text lacks
    order: int
    budget: Budget

    def chunks(self) -> Iterator[np.ndarray]:
        """Yield the ids of the text, some whole sentences at a time."""
        for corpus, ids in self._encoded:
            yield from corpus.chunks() if ids is None else map(ids.take, corpus.chunks())

    @cached_property
    def counts(self) -> np.ndarray:
        """How often each outcome occurs."""
        counts = np.zeros(len(self.vocabulary.outcomes), np.int64)
        for corpus, ids in self._encoded:
            np.add.at(counts, np.arange(len(corpus.vocabulary.words)) if ids is None else ids, corpus.vocabulary.counts)
        return counts

    @cached_property
    def bigrams(self) -> "csr_array":
        """How often each outcome follows each other, as an (outcomes, outcomes) matrix."""
        from wordclust.counts.pairs import count_corpus, regroup

        parts = []
        for corpus, ids in self._encoded:
            parts.append(count_corpus(corpus, 1).bigrams)
            if ids is not None:
                parts[-1] = regroup(parts[-1], ids, len(self.counts))
            parts[-1].resize((len(self.counts), len(self.counts)))
        return sum(parts[1:], parts[0])

    def tokens(self) -> NgramSource:
        """An n-gram for each token, in blocks so small that those in hand fit the budget."""
        # Each thread holds a block twice over: as words, and sorted into shards.
        size = self.budget.left / (2 * 4 * (self.order + 1) * (thread_count() + 1))
        size = int(max(size, _SMALLEST_BLOCK, self.counts.sum() / _MOST_BLOCKS))

        def windows() -> Iterator[Windows]:
            for ids in self.chunks():
                # Cut at the first start of a sentence after each `size` tokens.
                starts = np.flatnonzero(ids[:-1] == BOUNDARY) + 1 if len(ids) > size else np.zeros(0, np.int64)
                cuts = starts[np.diff(starts // size, prepend=0) > 0]
                yield from (windows_of(block, self.order) for block in np.split(ids, cuts))

        return NgramSource(windows, self.counts)

    def ngrams(self) -> NgramSource:
        """The same counts as `tokens`. At order 2 they come from `bigrams`, which is faster for many tables."""
        if self.order != 2:
            return self.tokens()
        return NgramSource(lambda: self._pairs(weighted=True), self._distinct_pairs)

    def novel(self) -> NgramSource:
        """The first occurrence of each distinct bigram: a sample of what a word model has to back off for."""
        if self.order == 2:
            return NgramSource(lambda: self._pairs(weighted=False), self._distinct_pairs)
        return NgramSource(lambda: (Windows(words[:]) for words in self._first_occurrences), self._distinct_pairs)

    @cached_property
    def _encoded(self) -> list[tuple[Corpus, np.ndarray | None]]:
        """Each corpus with the model's id for each of its own, unless those are the same."""
        encoded: list[tuple[Corpus, np.ndarray | None]] = []
        for corpus in self.corpora:
            if corpus.vocabulary is self.vocabulary:
                encoded.append((corpus, None))
            else:
                uncut = as_corpus(corpus, {"min_count": 1, "max_words": None})
                encoded.append((uncut, self.vocabulary.encode(uncut.vocabulary.words)))
        return encoded

    @cached_property
    def _distinct_pairs(self) -> np.ndarray:
        return np.bincount(self.bigrams.indices, minlength=len(self.counts))

    def _pairs(self, weighted: bool) -> Iterator[Windows]:
        bigrams = self.bigrams
        previous = np.repeat(np.arange(len(self.counts), dtype=np.int32), np.diff(bigrams.indptr))
        for block in blocks(bigrams.nnz, _BLOCK):
            words = np.column_stack([bigrams.indices[block].astype(np.int32), previous[block]])
            yield Windows(words, bigrams.data[block] if weighted else None)

    @cached_property
    def _first_occurrences(self) -> list[np.ndarray]:
        seen, spill, found = KeyTable(self.bigrams.nnz), Spill(self.budget), []
        for words, _ in self.tokens().blocks():
            pairs = words[:, 1].astype(np.int64) << 32 | words[:, 0]
            found.append(spill.keep(words[seen.add(spread(pairs)) == ABSENT]))
        return found  # type: ignore[return-value]
