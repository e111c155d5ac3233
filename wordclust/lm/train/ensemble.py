"""The ensemble's recipe: which classes it finds, and which tables and exponential model it builds on them.

results/README.md has what each kind of table adds.
"""

from collections import ChainMap
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.sparse import csr_array

from wordclust.classes.spelling import fit_guesser
from wordclust.lm.backoff.table import ngram_steps
from wordclust.lm.schema import ExponentialRecord, Step
from wordclust.lm.settings import MOST_ORDER, TrainSettings
from wordclust.lm.train.class_maps import ClassMap, Plan
from wordclust.lm.train.training import Training
from wordclust.methods import exchange
from wordclust.methods.rare import place_by_spelling
from wordclust.methods.settings import ClusterSettings
from wordclust.runtime.parallel import parallel_map
from wordclust.runtime.terminal import progress
from wordclust.text.batch import BOUNDARY

_WORDS_PER_CLASS = 3  # at the least
_CACHE_HALF_LIVES = [20, 150]  # of the exponential model's members


class Size(NamedTuple):
    """A class map to find."""

    classes: int
    on_pairs: bool = False  # fitted on distinct pairs, where rare words have their say

    @property
    def name(self) -> str:
        return f"{self.classes} classes{' of pairs' if self.on_pairs else ''}"


# A chain's first map is searched for, and each other starts from the one before it. That takes half the time of
# searching for each, and predicts as well.
_FINEST = Size(1600)
_ALL_CHAINS = [[*map(Size, (800, 200, 100, 50, 25))], [Size(classes, True) for classes in (900, 300, 100)], [_FINEST]]
_CHAINS = {"fast": [[Size(200)], [Size(100, True)]], "normal": _ALL_CHAINS, "best": _ALL_CHAINS}
_GUESSED = Size(200)  # an unknown word's class is guessed in this map, and the others follow from it


def _is_compact(training: Training, settings: TrainSettings) -> bool:
    """Whether there is so much text that the ensemble must save memory. Bigram tables are small anyway."""
    return settings.order > 2 and training.tokens > settings.compact_above


def _sizes(training: Training, settings: TrainSettings) -> list[Size]:
    """The class maps in the order of their views: those of tokens and then those of pairs, finest first."""
    sizes = [size for chain in _CHAINS[settings.effort] for size in chain]
    if _is_compact(training, settings):  # This map gains little for the size of its tables.
        sizes = [size for size in sizes if size != Size(800)]
    return sorted(sizes, key=lambda size: (size.on_pairs, -size.classes))


def find_classes(training: Training, settings: TrainSettings, seed: int) -> list[ClassMap]:
    """Find the ensemble's class maps, on all the text."""
    bigrams, words, compact = training.all_text.bigrams, training.vocabulary.outcomes, _is_compact(training, settings)
    seen = np.flatnonzero(bigrams.sum(axis=0))
    tokens = bigrams[seen][:, seen]
    pairs = _distinct_pairs(tokens)
    frequencies, seen_words = tokens.sum(axis=0)[1:], [words[index] for index in seen[1:].tolist()]
    # A small vocabulary gets as many maps, each of k ** shrink classes.
    shrink = np.log(np.clip(len(seen_words) // _WORDS_PER_CLASS, 1, _FINEST.classes)) / np.log(_FINEST.classes)
    # Exchange stops sooner if it is told that spelling follows. But with the fewer tables of a fast or a compact
    # ensemble, each map must be good: searching for longer gains 0.5% on 18 million tokens.
    stops_sooner = settings.spelling and settings.effort != "fast" and not compact
    search = ClusterSettings(seed=seed, effort="fast", spelling=stops_sooner)

    def find(chain: list[Size]) -> dict[Size, ClassMap]:
        counts, maps, found = pairs if chain[0].on_pairs else tokens, {}, None
        for size in chain:
            k = round(size.classes**shrink)
            if found is None:
                found = exchange.with_pooled_tail(exchange.fit, counts, k, search).labels
            else:
                found = exchange.coarsen(counts, found, k, rounds=2 if compact else 1)
            if settings.spelling and size != _FINEST:  # in the finest map it costs most, and gains nothing
                found = place_by_spelling(counts, seen_words, frequencies, found, seed, fewer_rounds=len(chain) > 1)
            labels = np.full(len(words), -1)
            labels[seen[1:]] = found
            guesser = cache(partial(fit_guesser, seen_words, found)) if settings.guesses and size == _GUESSED else None
            maps[size] = ClassMap(size.name, labels, guesser)
        return maps

    chains = _CHAINS[settings.effort]
    maps = ChainMap(*progress(parallel_map(find, chains), "finding classes", len(chains)))
    return [maps[size] for size in _sizes(training, settings)]


def place_new_words(maps: list[ClassMap], bigrams: csr_array) -> list[ClassMap]:
    """Extend the `maps` of a part of a text to the whole text's `bigrams`. A class keeps its number and its words."""
    seen = np.flatnonzero(bigrams.sum(axis=0))
    tokens, new = bigrams[seen][:, seen], np.flatnonzero(maps[0].labels[seen[1:]] < 0)

    def place(classes: ClassMap) -> ClassMap:
        labels = classes.labels.copy()
        labels[seen[1:]] = exchange.resettle(tokens, labels[seen[1:]].clip(0), lost=new)
        return classes._replace(labels=labels)

    return list(parallel_map(place, maps))


def plan_tables(training: Training, settings: TrainSettings, views: dict[str, int]) -> Iterator[Plan]:
    """The ensemble's tables, but for its word n-grams. `views` has the view of each class map, by its name."""
    order, wanted, compact = settings.order, _sizes(training, settings), _is_compact(training, settings)
    # Many tables add next to nothing beside the exponential model. They stay where they are small, and in a compact
    # ensemble, whose exponential model makes fewer passes over its large text.
    is_lean = settings.effort == "best" and order > 2 and not compact

    def view(classes: int | None) -> int:
        """The view of the class map that is nearest in size. None stands for the words themselves."""
        return views[min(wanted, key=lambda size: abs(size.classes - classes)).name] if classes else 0

    def plan(name: str, predicts: int | None, *history: tuple[int, int | None]) -> Plan:
        """Each step of the `history` is a distance back, and the number of classes that the word there is seen in."""
        steps = [Step(distance, view(classes)) for distance, classes in history if distance < order]
        return Plan(name, steps, view(predicts))

    for size in wanted:
        own = views[size.name]
        if size.on_pairs:
            yield Plan(f"back-off by {size.name}", ngram_steps(min(order, 4), own), own, novel=True)
        is_needless = is_lean and size != _GUESSED  # One class n-gram stays, for `export --part classes`.
        if order == 2 or not (size.on_pairs or is_needless):
            yield Plan(f"n-gram of {size.name}", ngram_steps(order, own), own)

    thorough, through_words = settings.effort != "fast", ((1, 100), (1, None), (2, 25), (2, 200), (2, None), (3, 50))
    if order > 3 and not is_lean:
        yield plan("skip of the last word but one", None, (1, None), (3, None), (4, None))
    if order > 2 and thorough:
        yield plan("skip to the last word's class", None, (1, 50), (2, None), (3, None))
    if compact:
        return
    if not is_lean:
        yield plan("fading history of classes", 100, *through_words)
    if order > 2:
        yield plan("skip of the last word", None, (2, None), (3, None))
    if thorough:
        yield plan("fading history of words", None, *through_words)
    if thorough and not is_lean:
        yield plan("coarse history of words", None, (1, 50), (1, 800), (2, 50), (2, 200), (3, 50), (4, 25))


class Cutoffs(NamedTuple):
    """The fewest occurrences that a table keeps a context for, by the context's length from 2 up."""

    words: tuple[int, ...]  # in the word n-grams
    others: tuple[int, ...]  # Rarer contexts would double these tables, and add little to what the word n-gram knows.


def cutoffs(training: Training, settings: TrainSettings) -> Cutoffs:
    """Only an ensemble of order 3 or more leaves out rare contexts."""
    if not settings.ensemble or settings.order == 2:
        return Cutoffs((), ())
    if _is_compact(training, settings):
        return Cutoffs((1, 1, *(2,) * MOST_ORDER), (6,) * MOST_ORDER)
    # Contexts of five or more words that occur once are most of a word 10-gram, and gain 0.3% at the best effort.
    # A small vocabulary keeps them: five characters or phones are not a long context.
    if settings.effort == "best" and len(training.vocabulary.outcomes) >= _WORDS_PER_CLASS * _FINEST.classes:
        return Cutoffs((1, 1, 1, *(2,) * MOST_ORDER), (6,) * MOST_ORDER)
    return Cutoffs((), (3,) * MOST_ORDER)


def exponential_model(
    training: Training, settings: TrainSettings, valid: np.ndarray, symbols: np.ndarray, seed: int
) -> ExponentialRecord:
    """Train on the ensemble's classes, which are the last views of `symbols`. `valid` is held-out text as symbols."""
    from wordclust.lm.mixture.components.exponential.training import train_exponential

    text, wanted, views = training.all_text, _sizes(training, settings), dict[int, int]()
    for view, size in enumerate(wanted, symbols.shape[1] - len(wanted)):
        views.setdefault(size.classes, view)
    record = train_exponential(text.chunks(), valid, symbols, views, text.counts, settings.order, seed)
    return replace(record, repeats=True, cache_half_lives=_CACHE_HALF_LIVES if settings.cache else [])


def _distinct_pairs(bigrams: csr_array) -> csr_array:
    """Count each pair once. Exchange needs a word's row and column to have one sum, so the boundary fills the gap."""
    pairs = bigrams.sign()
    gaps = pairs.sum(axis=0) - pairs.sum(axis=1)
    words = np.flatnonzero(gaps[1:]) + 1
    short_rows = gaps[words] > 0
    cells = (np.where(short_rows, words, BOUNDARY), np.where(short_rows, BOUNDARY, words))
    return pairs + csr_array((np.abs(gaps[words]), cells), pairs.shape)
