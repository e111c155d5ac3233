"""How often each word follows each other word, at each distance. Memory follows the number of distinct pairs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from wordclust.runtime.errors import Flag
from wordclust.runtime.memory import require_memory
from wordclust.runtime.parallel import parallel_map
from wordclust.text.batch import BOUNDARY, UNKNOWN, Batch, Lexicon
from wordclust.text.corpus import Corpus, new_cutoffs
from wordclust.text.reader import Text
from wordclust.text.settings import TextSettings
from wordclust.text.sources.arguments import Addable
from wordclust.text.vocabulary import Vocabulary, build_vocabulary


@dataclass(frozen=True, eq=False, repr=False)
class Counts(Addable):
    """`pairs[d - 1][v, w]` is how often word w comes d places after word v in a sentence.

    Id 0 is the boundary: `<s>` as a row and `</s>` as a column. So a word's row and column of `bigrams` have one sum.
    """

    name: str
    settings: TextSettings
    vocabulary: Vocabulary
    pairs: list[csr_array]

    @property
    def bigrams(self) -> csr_array:
        return self.pairs[0]

    def is_sound(self) -> bool:
        """Whether the pairs are as counting leaves them. Kernels index by counts, and by their differences."""
        counts = self.vocabulary.counts
        if any(part.shape != (len(self.vocabulary.words),) * 2 or (part.data <= 0).any() for part in self.pairs):
            return False
        return all(np.array_equal(self.bigrams.sum(axis), counts) for axis in (0, 1))

    def with_cutoffs(self, given: Mapping[str, Any]) -> "Counts":
        """These counts with rare words pooled, by the stored settings and those among `given`."""
        settings = new_cutoffs(self.settings, given, self.name)
        if settings.min_count == 1 and settings.max_words is None:
            return replace(self, settings=settings)
        vocabulary, new_ids = build_vocabulary(self.vocabulary.words, self.vocabulary.counts, settings)
        vocabulary = replace(vocabulary, pooled=vocabulary.pooled + self.vocabulary.pooled)
        pairs = list(parallel_map(partial(regroup, groups=new_ids, size=len(vocabulary.words)), self.pairs))
        return Counts(self.name, settings, vocabulary, pairs)

    def commonest(self, number: int | None) -> np.ndarray:
        """The ids of so many of the commonest words, leaving out `<unk>`. For None, those of all words."""
        words = self.vocabulary.words
        if number is None:
            return np.arange(1, len(words))
        first = [index for index, word in enumerate(words[1 : number + 2], 1) if word != UNKNOWN]
        return np.array(first[:number], np.int64)

    def among(self, ids: np.ndarray, pooled: bool) -> "Counts":
        """The bigrams of just the words `ids`. If `pooled`, any other word counts as the boundary."""
        kept = np.append(BOUNDARY, ids)
        if pooled:
            groups = np.full(len(self.vocabulary.words), BOUNDARY)
            groups[kept] = np.arange(len(kept))
            bigrams = regroup(self.bigrams, groups, len(kept))
        else:
            bigrams = self.bigrams[kept][:, kept]
        vocabulary = Vocabulary([self.vocabulary.words[index] for index in kept.tolist()], self.vocabulary.counts[kept])
        return Counts(self.name, self.settings, vocabulary, [bigrams])

    def __repr__(self) -> str:
        tokens, types = self.vocabulary.counts.sum(), len(self.vocabulary.words) - 1
        return f"<Counts {self.name}: {tokens:,} tokens, {types:,} word types, window {len(self.pairs)}>"


class PairShard(NamedTuple):
    """The pairs of one piece of text, in its own numbering."""

    words: list[str]
    pairs: list[csr_array]


def count_text(text: Text, window: int) -> Counts:
    """Count in one pass, with no cut-offs yet."""
    return add_shards(text.name, text.settings, text.map(partial(_shard, window=window)), window)


def count_corpus(corpus: Corpus, window: int) -> Counts:
    """Count over the corpus's vocabulary, its cut-offs applied."""
    pieces = parallel_map(partial(_pairs, size=len(corpus.vocabulary.words), window=window), corpus.chunks())
    return Counts(corpus.name, corpus.settings, corpus.vocabulary, _add_up(pieces, window))


def add_shards(name: str, settings: TextSettings, shards: Iterable[PairShard], window: int) -> Counts:
    """The counts of several texts together, with no cut-offs."""
    lexicon = Lexicon()

    def renumber(job: tuple[PairShard, np.ndarray, int]) -> list[csr_array]:
        shard, ids, size = job
        return [regroup(part, ids, size) for part in shard.pairs]

    jobs = ((shard, lexicon.add(shard.words), len(lexicon)) for shard in shards)
    pairs = _add_up(parallel_map(renumber, jobs), window)
    vocabulary, new_ids = build_vocabulary(lexicon.words, pairs[0].sum(axis=1), TextSettings())
    new_ids[new_ids == len(vocabulary.words)] = BOUNDARY  # dropped markers, which have no counts
    # Each matrix is let go as soon as it has been renumbered.
    ranked = [regroup(pairs.pop(0), new_ids, len(vocabulary.words)) for _ in range(window)]
    return Counts(name, settings, vocabulary, ranked)


def regroup(pairs: csr_array, groups: np.ndarray, size: int) -> csr_array:
    """Pair counts with each id i replaced by `groups[i]`, and those that then coincide added up."""
    groups = groups.astype(np.int32, copy=False)
    # Going by way of columns is a counting sort, which leaves each row in order.
    by_column = csr_array((pairs.data, groups[pairs.indices], pairs.indptr), (pairs.shape[0], size)).tocsc()
    columns = np.repeat(np.arange(size, dtype=np.int32), np.diff(by_column.indptr))
    return csr_array((by_column.data, (groups[by_column.indices], columns)), (size, size))


def _shard(batch: Batch, window: int) -> PairShard:
    return PairShard(batch.words, _pairs(batch.ids, len(batch.words), window))


def _pairs(ids: np.ndarray, size: int, window: int) -> list[csr_array]:
    """For each distance up to `window`, the counts of the pairs of tokens that lie so far apart in a sentence."""
    padded = np.concatenate([np.zeros(1, ids.dtype), ids])
    ends = np.cumsum(padded == BOUNDARY) if window > 1 else padded
    matrices = []
    for distance in range(1, window + 1):
        # A pair is one integer, so that sorting counts the pairs and leaves them in CSR's order.
        keys = (padded[:-distance].astype(np.int64) << 32) | padded[distance:]
        if distance > 1:  # drop those with a sentence end between them
            keys = keys[ends[:-distance] == ends[distance - 1 : -1]]
        keys, counts = np.unique(keys, return_counts=True)
        starts = np.concatenate([[0], np.cumsum(np.bincount(keys >> 32, minlength=size))]).astype(np.int32)
        matrices.append(csr_array((counts, keys.astype(np.int32), starts), (size, size)))
    return matrices


def _add_up(pieces: Iterable[list[csr_array]], window: int) -> list[csr_array]:
    """For each distance, the sum of the pieces' matrices. A piece may have more words than those before it.

    Partial sums wait on a stack, and those of like size are added first, so each entry is copied few times.
    """
    stacks = [[csr_array((1, 1), dtype=np.int64)] for _ in range(window)]
    for pairs in pieces:
        for stack, part in zip(stacks, pairs, strict=True):
            stack.append(part)
            while len(stack) > 1 and stack[-2].nnz + stack[-2].shape[0] <= 4 * (stack[-1].nnz + stack[-1].shape[0]):
                _add_top_two(stack)
    for stack in stacks:
        while len(stack) > 1:
            _add_top_two(stack)
    return [stack[0] for stack in stacks]


def _add_top_two(stack: list[csr_array]) -> None:
    later, earlier = stack.pop(), stack.pop()
    pairs = earlier.nnz + later.nnz
    require_memory(24 * pairs, f"counting {pairs:,} distinct word pairs", "use less text or lower ", Flag("window"))
    earlier.resize(later.shape)
    stack.append(earlier + later)
