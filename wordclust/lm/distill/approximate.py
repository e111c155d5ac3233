"""The back-off n-gram of a given size that is nearest to a mixture.

Nearest means of least Kullback-Leibler divergence, which is the n-gram that best predicts the mixture's own text:

1. `candidates` samples text from the mixture, draws many next words at each place, and counts them by context. The
   candidates are the n-grams that the mixture has `seen` in training, and the most promising of those that it draws;
2. `teaching` asks the mixture for each one's probability, which stands in where the sample says little;
3. `fitting` gives the listed n-grams the probabilities and back-off weights that make the counts likeliest;
4. `pruning` drops the entries that add least to that likelihood, in rounds, with a new fit after each.
"""

from wordclust.lm.backoff.table import table_size, word_tables
from wordclust.lm.distill.candidates import collect_candidates
from wordclust.lm.distill.fit import fit, start
from wordclust.lm.distill.prune import prune
from wordclust.lm.distill.teaching import teach
from wordclust.lm.mixture.mixture import Mixture
from wordclust.lm.schema import BackoffTable
from wordclust.runtime.memory import release_mapped_pages, require_memory
from wordclust.runtime.spill import Budget

_LAST_SWEEPS = 8
_BYTES_PER_CANDIDATE = 80


def approximate(mixture: Mixture, order: int, entries: int, seed: int, budget: Budget) -> BackoffTable:
    """A table with at most `entries` above its unigrams. A mixture that is one table keeps only entries of its own."""
    seen = sum(table_size(table) for table, _ in word_tables(mixture.record))
    remedy = "train at a lower --order or with a higher --min-count, or use a machine with more"
    require_memory(_BYTES_PER_CANDIDATE * (seen + entries // 2), f"fitting {seen:,} n-grams", remedy)
    trie = collect_candidates(mixture, order, entries, seed, budget)
    teach(trie, mixture)
    release_mapped_pages()
    start(trie)
    prune(trie, entries)
    fit(trie, _LAST_SWEEPS)
    return trie.table()
