"""The members of SRILM classes, which may be phrases, and copies of a text in which each is replaced by the others.

A class n-gram cannot hold a phrase or a word of several classes, and an ARPA file has room only for as many entries as
its word n-grams list. So a word n-gram is counted on such a copy, and joins the mixture.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from wordclust.classes.assignment import Assignment, Expansion
from wordclust.text.corpus import Corpus, as_corpus
from wordclust.text.sources.arguments import Sentences
from wordclust.text.vocabulary import Vocabulary

Phrase = tuple[str, ...]

# Members are drawn in *rounds*. A round has every member of a class, and the likelier ones more often.
_TIMES_EACH = 4  # A round has a member of average probability about so often.
_LONG_ROUND = 200  # For the sake of its rare members, a short round may grow to so many turns.
_SPARE_TOKENS = 100_000  # The copies may have so many more tokens than one round of each class needs.
_MOST_COPIED_TOKENS = 5_000_000  # for one class


class _Place(NamedTuple):
    """A sentence that has a class after some pair of words."""

    sentence: int  # its number
    tokens: int  # its length


def member_words(classes: Assignment) -> list[str]:
    """The words that an SRILM file brings into a model's vocabulary."""
    return list(dict.fromkeys(word for item in classes.expansions or () for word in item.words))


def is_hand_written(classes: Assignment, vocabulary: Vocabulary) -> bool:
    """Whether they are an SRILM file of a few classes, such as CITY, that leaves most of the text unlisted."""
    if classes.expansions is None:
        return False
    is_listed = classes.positions(vocabulary.words) >= 0
    return bool(min(is_listed.mean(), np.average(is_listed, weights=vocabulary.counts)) < 0.5)


def to_expand(classes: Assignment, vocabulary: Vocabulary) -> list[Expansion]:
    """The members to `expand`: all, if they are under half of the tokens.

    Otherwise only the classes that a class n-gram cannot hold, since they have a phrase or share a word.
    """
    expansions = list(classes.expansions or ())
    if np.average(classes.positions(vocabulary.words) >= 0, weights=vocabulary.counts) < 0.5:
        return expansions
    listings = Counter(item.words for item in expansions)
    irregular = {item.label for item in expansions if len(item.words) > 1 or listings[item.words] > 1}
    return [item for item in expansions if item.label in irregular]


class Members:
    """Finds the members of some classes in a sentence."""

    def __init__(self, expansions: Sequence[Expansion]) -> None:
        self.classes = defaultdict[Phrase, list[int]](list)  # each member's classes
        for expansion in expansions:
            self.classes[expansion.words].append(expansion.label)
        # For each word, this is the length of the longest member that starts with it.
        self._longest = {phrase[0]: len(phrase) for phrase in sorted(self.classes, key=len)}

    def find(self, words: list[str]) -> Iterator[tuple[int, Phrase]]:
        """Each member, with where it starts. Of those that overlap, the first and then the longest counts."""
        if self._longest.keys().isdisjoint(words):
            return
        end = 0
        for start, word in enumerate(words):
            for length in range(self._longest.get(word, 0), 0, -1):
                if start >= end and (phrase := tuple(words[start : start + length])) in self.classes:
                    yield start, phrase
                    end = start + len(phrase)


def expand(corpus: Corpus, expansions: Sequence[Expansion], use_all: bool) -> Corpus:
    """The text with each member replaced by a drawn one. To `use_all` of them, some sentences come several times."""
    return as_corpus(Sentences(_expanded(corpus, expansions, use_all)), {"tokenize": "whitespace"})


def _expanded(corpus: Corpus, expansions: Sequence[Expansion], use_all: bool) -> Iterator[list[str]]:
    members, by_class = Members(expansions), defaultdict[int, list[Expansion]](list)
    for expansion in expansions:
        by_class[expansion.label].append(expansion)
    places = _places(corpus, members) if use_all else {}
    copies = _copies(places, by_class)
    random = np.random.default_rng(0)
    draws = {label: draw_members(listed, random) for label, listed in by_class.items()}
    for number, words in enumerate(corpus):
        found = list(members.find(words))
        for _ in range(copies.get(number, 1)):
            copy = words.copy()
            for start, phrase in reversed(found):
                labels = members.classes[phrase]
                copy[start : start + len(phrase)] = next(draws[labels[random.integers(len(labels))]])
            yield copy
    if use_all:
        for label in by_class.keys() - places.keys():  # The text never has this class, but its phrases hold together.
            yield from (list(item.words) for item in by_class[label] if len(item.words) > 1)


def _places(corpus: Corpus, members: Members) -> dict[int, dict[Phrase, _Place]]:
    """For each class of the text, and each pair of words that it follows, the first sentence where it does."""
    places = defaultdict[int, dict[Phrase, _Place]](dict)
    for number, words in enumerate(corpus):
        for start, phrase in members.find(words):
            for label in members.classes[phrase]:
                places[label].setdefault(tuple(words[max(start - 2, 0) : start]), _Place(number, len(words)))
    return places


def _copies(places: dict[int, dict[Phrase, _Place]], by_class: dict[int, list[Expansion]]) -> dict[int, int]:
    """How often to copy the sentence of each place, by its number.

    A class's places together get at least one round of its members. While the spare tokens last, each gets its own.
    """
    copies: dict[int, int] = {}
    for label, own in places.items():
        round_size, tokens = len(_round(by_class[label])), sum(place.tokens for place in own.values())
        wanted = math.ceil(round_size / len(own)) + _SPARE_TOKENS // len(places) // tokens
        times = min(wanted, round_size, 1 + _MOST_COPIED_TOKENS // tokens)
        for place in own.values():
            copies[place.sentence] = max(copies.get(place.sentence, 1), times)
    return copies


def draw_members(members: Sequence[Expansion], random: np.random.Generator) -> Iterator[Phrase]:
    """Members without end, in one shuffled round after another."""
    numbers = _round(members)
    while True:
        yield from (members[number].words for number in random.permutation(numbers))


def _round(members: Sequence[Expansion]) -> np.ndarray:
    """Indices into `members`, each as often as its probability says. Only one of probability 0 is left out."""
    shares = np.array([member.probability for member in members])
    if not shares.any():  # Every likely member was unreadable, so the others must fill the slot.
        return np.arange(len(members))
    # In a short round, the one turn of a rare member would be far more than its share.
    size = max(_TIMES_EACH * len(members), min(1 / shares[shares > 0].min(), _LONG_ROUND))
    times = np.where(shares > 0, np.rint(size * shares).clip(1), 0).astype(int)
    return np.repeat(np.arange(len(members)), times)
