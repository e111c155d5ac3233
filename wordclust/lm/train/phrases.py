"""Class members that are phrases, or are in several classes, as an SRILM class file allows.

A class n-gram gives each word one class, so it cannot hold those. They get a word n-gram of their own, counted on a
copy of the text in which each member is replaced by others of its class, as often as the file says.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from wordclust.classes.assignment import Expansion
from wordclust.text.corpus import Corpus, as_corpus
from wordclust.text.sources.arguments import Sentences

_TIMES_EACH = 4  # a member of average probability is used about so often
_MOST_COPIES = 1000

Phrase = tuple[str, ...]


def expand(corpus: Corpus, expansions: Sequence[Expansion], use_all: bool) -> Corpus:
    """Each sentence with its members replaced. To `use_all` of a large class's, a sentence may come several times."""
    return as_corpus(Sentences(_expanded(corpus, expansions, use_all)), {"tokenize": "whitespace"})


def _expanded(corpus: Corpus, expansions: Sequence[Expansion], use_all: bool) -> Iterator[list[str]]:
    by_class, classes_of = defaultdict[int, list[Expansion]](list), defaultdict[Phrase, list[int]](list)
    for expansion in expansions:
        by_class[expansion.label].append(expansion)
        classes_of[expansion.words].append(expansion.label)
    longest = {phrase[0]: len(phrase) for phrase in sorted(classes_of, key=len)}  # by first word

    def members(words: list[str]) -> Iterator[tuple[int, Phrase]]:
        """Where each starts. Of those that overlap, the first and then the longest counts."""
        end = 0
        for start, word in enumerate(words):
            for length in range(longest.get(word, 0), 0, -1):
                if start >= end and (phrase := tuple(words[start : start + length])) in classes_of:
                    yield start, phrase
                    end = start + len(phrase)

    uses = Counter(label for words in corpus for _, phrase in members(words) for label in classes_of[phrase])
    copies = {label: min(-(-_TIMES_EACH * len(by_class[label]) // uses[label]), _MOST_COPIES) for label in uses}
    random = np.random.default_rng(0)
    draws = {label: _draws(listed, random) for label, listed in by_class.items()}
    for words in corpus:
        found = list(members(words))
        needed = [copies[label] for _, phrase in found for label in classes_of[phrase]]
        for _ in range(max(needed) if needed and use_all else 1):
            copy = words.copy()
            for start, phrase in reversed(found):
                label = classes_of[phrase][random.integers(len(classes_of[phrase]))]
                copy[start : start + len(phrase)] = next(draws[label])
            yield copy
    if use_all:
        for label in by_class.keys() - uses.keys():  # the text never has this class, but its phrases hold together
            yield from (list(expansion.words) for expansion in by_class[label])


def _draws(members: list[Expansion], random: np.random.Generator) -> Iterator[Phrase]:
    """Without end: round after round, each with every member at least once, and otherwise by its probability."""
    times = np.rint([_TIMES_EACH * len(members) * member.probability for member in members]).clip(1).astype(int)
    while True:
        yield from (members[index].words for index in random.permutation(np.repeat(np.arange(len(members)), times)))
