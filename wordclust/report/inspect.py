"""Why a word is in its class: what its contexts and its spelling say of that class and of the runner-up."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Literal

import numpy as np

from wordclust.classes.assignment import is_chosen
from wordclust.classes.clustering import Clustering
from wordclust.counts.pairs import count_corpus
from wordclust.runtime.errors import printable
from wordclust.runtime.terminal import align
from wordclust.text.batch import BOUNDARY, END, START, UNKNOWN
from wordclust.text.corpus import Corpus

_NAMING_WORDS = 8  # that stand for a class
_CONTEXT_WORDS = 3  # that stand for a context
_LINE_WORDS = 7  # on each side of the word


@dataclass(frozen=True)
class WordClass:
    """A class: its number, its name in its file, its number of words, and the commonest of them."""

    label: int
    name: str
    size: int
    words: list[str]


@dataclass(frozen=True)
class Membership(WordClass):
    """A class, and the share of a word's tokens that belongs to it."""

    share: float


@dataclass(frozen=True)
class Context:
    """A class that stands next to a word `count` times, and the share of tokens that it stands next to."""

    side: Literal["before", "after"]
    words: list[str]  # those of the class that were seen there most
    count: int
    share: float  # of the word's tokens
    share_in_class: float | None  # of its classmates' tokens, if it has any
    share_in_runner_up: float | None
    name: str  # of the class; empty for the start or end of a sentence
    size: int  # its number of words


@dataclass(frozen=True)
class Inspection:
    """What `inspect_word` found. `print` shows it as `wordclust inspect` does.

    Attributes:
        word: as the classes spell it.
        word_class: its class.
        guessed: whether the classes lack the word, so that its spelling chose the class.
        memberships: the classes that share its tokens, largest share first.
        spelling: features such as `-ing`, each with the bits by which it favours the class, most first.
        count: how often the corpus has it; None without a corpus.
        runner_up: the other class that explains its contexts best.
        lead: bits for each token by which the rest of its class explains them better. It may be negative.
        contexts: its commonest neighbours on each side, class by class.
        lines: a few places where the corpus has it.
        pinned: whether a user has put it in its class.
        class_support: how well its class recurs in random halves of the text, from 0 to 1; None if not measured.
        word_support: the share of those reruns in which it stays with its class.

    Example:
        >>> found = wordclust.inspect_word(wordclust.cluster("weekdays", k=10), "saturday")
        >>> found.guessed, "monday" in found.word_class.words
        (True, True)
    """

    word: str
    word_class: WordClass
    guessed: bool
    memberships: list[Membership]
    spelling: dict[str, float]
    count: int | None = None
    runner_up: WordClass | None = None
    lead: float | None = None
    contexts: list[Context] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    pinned: bool = False
    class_support: float | None = None
    word_support: float | None = None

    def __str__(self) -> str:
        return _as_text(self)


def inspect(classes: Clustering, word: str, corpus: Corpus | None, top: int) -> Inspection:
    """Each list has at most `top` entries, or `top` for each side."""
    word = classes.spelled(word)
    label, guessed = classes.guess(word), word not in classes
    in_text = classes if corpus is None else _over_corpus(corpus, classes, word)
    occurs = corpus is not None and word in in_text
    if not occurs:
        in_text = classes

    def describe(label: int) -> WordClass:
        # A class's size is that in `classes`. The corpus only tells which of its words are the commonest.
        common = [member for member in in_text.members[label] if member in classes] or classes.members[label]
        return WordClass(label, classes.names[label], len(classes.members[label]), common[:_NAMING_WORDS])

    # Memberships that were stored with the classes come before those that the corpus gives.
    measured = in_text if guessed or classes.memberships is None else classes
    shares = measured.membership(word) if word in measured else {}
    memberships = [Membership(**vars(describe(label)), share=share) for label, share in islice(shares.items(), top)]
    spelling = {name: nats / math.log(2) for name, nats in classes.guesser.reasons(word, label)[:top] if nats > 0}
    found = Inspection(
        word=word,
        word_class=describe(label),
        guessed=guessed,
        memberships=memberships,
        spelling=spelling,
        count=None if corpus is None else 0,
        pinned=word in classes.pinned,
        class_support=_known(classes.support, label),
        word_support=None if guessed else _known(classes.word_support, classes.words.index(word)),
    )
    if corpus is None or not occurs:
        return found

    row = in_text.words.index(word)
    count = int(corpus.vocabulary.counts[row + 1])
    rival, lead = _runner_up(in_text, row)
    return replace(
        found,
        count=count,
        runner_up=None if rival is None else describe(rival),
        lead=None if rival is None else lead / count,
        contexts=[*_contexts(in_text, row, rival, "before", top), *_contexts(in_text, row, rival, "after", top)],
        lines=list(islice(_concordance(corpus, word), top)),
    )


def _known(figures: np.ndarray | None, index: int) -> float | None:
    return None if figures is None or math.isnan(figures[index]) else float(figures[index])


def _over_corpus(corpus: Corpus, classes: Clustering, word: str) -> Clustering:
    """The classes over the words of the corpus. Unlike `Clustering.on`, this keeps their numbers."""
    counts = count_corpus(corpus, 1)
    words, frequencies = counts.vocabulary.words[1:], counts.vocabulary.counts[1:]
    classes.cover(words, frequencies)
    labels = classes.classify(words, guess=UNKNOWN not in classes)
    if word in words:
        labels[words.index(word)] = classes.guess(word)
    return Clustering(words, labels, classes.method, frequencies, given_names=classes.names, bigrams=counts.bigrams)


def _runner_up(classes: Clustering, row: int) -> tuple[int | None, float]:
    """The best other class for a word's contexts, and the bits by which its own class is better."""
    own = classes.labels[row]
    others = np.setdiff1d(classes.labels, own)
    if not len(others):
        return None, 0.0
    (scores,) = classes.contexts.log_likelihoods(np.array([row]))
    rival = int(others[scores[others].argmax()])
    return rival, float(scores[own] - scores[rival]) / math.log(2)


def _contexts(
    classes: Clustering, row: int, rival: int | None, side: Literal["before", "after"], top: int
) -> Iterator[Context]:
    assert classes.bigrams is not None and classes.class_bigrams is not None
    by_word, by_class = classes.bigrams, classes.class_bigrams
    if side == "before":
        by_word, by_class = by_word.T, by_class.T
    # In both matrices the boundary is at 0, and everything else one place further on.
    spellings, groups = [START if side == "before" else END, *classes.words], np.append(0, classes.labels + 1)
    names = ["", *classes.names]
    neighbours = by_word[[row + 1]].toarray()[0]
    own = np.bincount(groups, neighbours)
    classmates = by_class[[groups[row + 1]]].toarray()[0] - own
    rivals = np.zeros(len(own)) if rival is None else by_class[[rival + 1]].toarray()[0]

    def share(counts: np.ndarray, group: int) -> float | None:
        return float(counts[group] / counts.sum()) if counts.any() else None

    for group in _commonest(own, top):
        in_group = np.where(groups == group, neighbours, 0)
        words = [spellings[index] for index in _commonest(in_group, _CONTEXT_WORDS)]
        count = int(own[group])
        shares = count / int(own.sum()), share(classmates, group), share(rivals, group)
        yield Context(side, words, count, *shares, names[group], int(np.sum(groups == group)))


def _commonest(counts: np.ndarray, most: int) -> list[int]:
    return [index for index in np.argsort(-counts, kind="stable")[:most].tolist() if counts[index]]


def _concordance(corpus: Corpus, word: str) -> Iterator[str]:
    """Each different stretch of a sentence around the word, in the order of the text."""
    seen = set()
    for batch in corpus.batches():
        if word not in batch.words:
            continue
        ends = np.append(-1, np.flatnonzero(batch.ids == BOUNDARY))
        for place in np.flatnonzero(batch.ids == batch.words.index(word)).tolist():
            sentence = np.searchsorted(ends, place)
            first, end = ends[sentence - 1] + 1, ends[sentence]
            start, stop = max(first, place - _LINE_WORDS), min(end, place + _LINE_WORDS + 1)
            line = " ".join(batch.words[index] for index in batch.ids[start:stop].tolist())
            if line not in seen:
                seen.add(line)
                yield f"{'… ' if start > first else ''}{line}{' …' if stop < end else ''}"


def _as_text(found: Inspection) -> str:
    """Paragraphs, each left out if there is nothing to put in it."""
    memberships = [[f"{part.share:4.0%}", f"class {part.name}", _words(part)] for part in found.memberships]
    if found.count is None and len(memberships) == 1:  # With no text, 100% would pass for a finding.
        memberships = []
    spelling = [[feature, f"{bits:+.1f}"] for feature, bits in found.spelling.items()]
    sections = [
        _summary(found),
        _section("Memberships: the share of its tokens that fits each class", memberships, left=3),
        _section("Contexts: how often a class stands next to the word", _context_rows(found.contexts)),
        _section(f"Spelling: bits in favour of class {found.word_class.name}", spelling),
        _section("In the text", [[line] for line in found.lines]),
    ]
    return "\n".join(filter(None, sections)).rstrip("\n")


def _summary(found: Inspection) -> str:
    own = found.word_class
    place = "is not listed, and its spelling suggests" if found.guessed else "is pinned in" if found.pinned else "is in"
    lines = [f"{found.word} {place} class {own.name}: {_words(own)}"]
    if found.count == 0:
        lines.append("The corpus does not have it.")
    elif found.count:
        lines.append(f"It occurs {'once' if found.count == 1 else f'{found.count:,} times'}.")
    if found.class_support is not None:
        lines.append(f"In random halves of the text, its class recurs with a support of {found.class_support:.0%}.")
    if found.word_support is not None:
        lines.append(f"The word stays with its class in {found.word_support:.0%} of the halves that have it.")
    if found.runner_up and found.lead is not None:
        lines.append(f"The runner-up is class {found.runner_up.name}: {_words(found.runner_up)}")
        if found.contexts[0].share_in_class is not None:  # a word that is alone in its class has no one to be like
            better = own if found.lead >= 0 else found.runner_up
            lines.append(f"Its contexts alone fit class {better.name} better, by {abs(found.lead):.2f} bits a token.")
    return "".join(printable(line) + "\n" for line in lines)


def _words(word_class: WordClass) -> str:
    more = f" … ({word_class.size:,} words)" if word_class.size > len(word_class.words) else ""
    return " ".join(word_class.words) + more


def _context_rows(contexts: list[Context]) -> list[list[str]]:
    rows = []
    for context in contexts:
        name = f"{context.name}: " if context.name and is_chosen(context.name) else ""
        words = name + " ".join(context.words) + (" …" if context.size > len(context.words) else "")
        shares = (context.share, context.share_in_class, context.share_in_runner_up)
        pattern = f"[{words}] _" if context.side == "before" else f"_ [{words}]"
        rows.append([pattern, f"{context.count:,}", *("" if share is None else f"{share:.0%}" for share in shares)])
    return [["", "times", "this word", "its classmates", "runner-up"], *rows] if rows else []


def _section(title: str, rows: list[list[str]], left: int = 1) -> str:
    return f"{printable(title)}\n" + "".join(f"  {line}" for line in align(rows, left)) if rows else ""
