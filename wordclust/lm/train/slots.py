"""SRILM classes as people write them: a class's name in the text is a *slot*, which stands for any of its members.

A slot is found before the text is tokenized, which could fold `ARTIST` into an ordinary word or cut `$CITY_NAME` up.
It is filled with a member that is drawn by the file's probabilities. From there on the text is like any other that has
members in it, and `class_maps` and `members` let each stand for its whole class.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import regex

from wordclust.classes.assignment import Expansion, is_number
from wordclust.classes.clustering import Clustering
from wordclust.lm.train.members import Members, Phrase, draw_members, member_words
from wordclust.lm.train.vocabulary import some_of
from wordclust.runtime.errors import Flag, InputError, notices
from wordclust.text.batch import END, UNKNOWN, composed
from wordclust.text.corpus import Corpus, as_corpus
from wordclust.text.reader import Text, open_text, sentence_splitter
from wordclust.text.settings import UNCUT, TextSettings, TokenSettings
from wordclust.text.sources.arguments import Sentences
from wordclust.text.sources.documents import Chunk, Document

# A name in raw text must be a whole word. But not every letter prolongs it: Chinese has no space around a slot, and
# Korean or Arabic may attach a particle to `CITY`. So a letter with no case counts only beside another, as in Hindi.
_CASED = r"[\p{Cased}\d_]"
_CASELESS = r"[[\p{M}\p{Word_Break=ALetter}\p{Word_Break=Hebrew_Letter}]--[\p{Cased}\p{Hangul}]]"
_WHOLE_NAME = rf"(?V1)(?<!{_CASED})(?!(?<={_CASELESS}){_CASELESS})\L<names>(?!{_CASED}|(?<={_CASELESS}){_CASELESS})"


def fill_slots(text: Text | Corpus, sets: Sequence[Clustering], seed: int) -> Corpus:
    """The text, read with a member in place of each slot."""
    members = _members_by_name(sets)
    if isinstance(text, Corpus):
        if members.keys().isdisjoint(text.spool.words):
            return text
        text = open_text(Sentences(text), vars(text.settings))
    if members:
        filler = _Filler(members, text.settings, seed)
        text = replace(text, documents=[cast(Document, _Filled(document, filler)) for document in text.documents])
    return as_corpus(text, {})


def fit_to_text(classes: Clustering, text: Corpus, vocab: Sequence[str] | None) -> Clustering:
    """The classes with their members read as the text was. Refuses those that have nothing to do with the text."""
    vocabulary = as_corpus(text, UNCUT).vocabulary
    if classes.expansions is None:
        classes.cover(text.vocabulary.words[1:], text.vocabulary.counts[1:])
        if names := [name for name in classes.chosen_names if name in vocabulary.ids and name not in classes]:
            notices.warning(
                "%s is no SRILM class file, so its names are plain words in the text: %s; for slots, write lines of %s",
                *(classes.method, some_of(names), "'CLASS probability member'"),
            )
        return classes
    _check_nesting(classes)
    expansions = _read_members(classes, text.settings, vocabulary.ids)
    if expansions != classes.expansions:
        # A member of several classes is listed in the one where it is likeliest, which comes last here.
        homes = {" ".join(item.words): item.label for item in sorted(expansions, key=lambda item: item.probability)}
        labels = np.array(list(homes.values()), np.int32)
        classes = Clustering(list(homes), labels, classes.method, given_names=classes.names, expansions=expansions)
    if vocabulary.ids.keys().isdisjoint(member_words(classes)):
        cause = f"{text.name} has neither the name nor a member of any class of {classes.method}"
        remedy = "spell a name in the text as the file does, or check the members' case and "
        raise InputError(f"{cause} ({some_of(classes.names)}): {remedy}", Flag("lowercase", True))
    if vocab is not None and (lacking := sorted(set(member_words(classes)) - set(vocab))):
        message = "the vocabulary lacks these words of the members of %s, so they become <unk>: %s"
        notices.warning(message, classes.method, some_of(lacking))
    if absent := _absent_classes(expansions, text):
        notices.warning(
            "%s has neither the name nor a member of these classes of %s, so their members stay unlikely: %s",
            *(text.name, classes.method, some_of([classes.names[label] for label in absent])),
        )
    return classes


def _check_nesting(classes: Clustering) -> None:
    """Warn of a class's name among the members of another. A tag that is its own member, as `.` is, is a word."""
    expansions = classes.expansions or ()
    words = {item.words[0] for item in expansions if item.words == (classes.names[item.label],)}
    names = {name for name in classes.names if not is_number(name)} - words
    if nested := [word for word in member_words(classes) if word in names]:
        message = "%s has these classes among its members, where they are plain words: %s; list their members there"
        notices.warning(message, classes.method, some_of(nested))


def _members_by_name(sets: Sequence[Clustering]) -> dict[str, list[Expansion]]:
    """The classes that can be slots. A name that is a number or a member, as the tag `.` is, stays a word."""
    by_name: dict[str, list[Expansion]] = {}
    for classes in sets:
        for item in classes.expansions or ():
            by_name.setdefault(classes.names[item.label], []).append(item)
    alone = {item.words for members in by_name.values() for item in members}
    return {name: members for name, members in by_name.items() if not is_number(name) and (name,) not in alone}


def _read_members(classes: Clustering, settings: TextSettings, known: dict[str, int]) -> list[Expansion]:
    """Read the members as the text is, and merge those that come out alike. A `known` word has been read already."""
    split = sentence_splitter(replace(settings, lines=True))
    shares, unreadable = defaultdict[tuple[int, Phrase], float](float), []
    for label, probability, words in classes.expansions or ():
        read = words if len(words) == 1 and words[0] in known else tuple(split(" ".join(words)))
        if _is_readable(read) or read == words:
            shares[label, read] += probability
        else:
            unreadable.append(" ".join(words))
    expansions = [Expansion(label, share, words) for (label, words), share in shares.items()]
    if not unreadable:
        return expansions
    notices.warning(
        "%s has members that are left out, since they are read as <unk> or as no word: %s; spell them as they are said",
        *(classes.method, some_of(unreadable)),
    )
    # The other members of each class add up to 1 again.
    totals = np.bincount([label for label, _ in shares], list(shares.values())).tolist() if shares else []
    return [item._replace(probability=item.probability / (totals[item.label] or 1)) for item in expansions]


def _is_readable(words: Sequence[str]) -> bool:
    return bool(words) and UNKNOWN not in words and END not in words


def _absent_classes(expansions: list[Expansion], text: Corpus) -> list[int]:
    """The classes of which the text has no member. It is searched only for phrases that its words leave in doubt."""
    known = set(text.spool.words)
    possible = [item for item in expansions if known.issuperset(item.words)]
    present = {item.label for item in possible if len(item.words) == 1}
    if phrases := [item for item in possible if item.label not in present]:
        members = Members(phrases)
        present.update(
            label for words in text for _, phrase in members.find(words) for label in members.classes[phrase]
        )
    return sorted({item.label for item in expansions} - present)


class _Filler:
    """Puts a member in place of each slot in a text that is still to be tokenized."""

    def __init__(self, members: dict[str, list[Expansion]], settings: TextSettings, seed: int) -> None:
        self._members, self._random = members, np.random.default_rng(seed)
        self._draws: dict[str, Iterator[Phrase]] = {}
        # A member goes in as its words, so that `St. Louis` ends no sentence. The reader folds and cuts them later.
        tokenize = settings.tokenize if settings.tokenize in ("prose", "speech") else "whitespace"
        self._split = sentence_splitter(TextSettings(tokenize=tokenize, numbers=settings.numbers, lines=True))
        self._is_tokenized = settings.tokenize == "whitespace" and not settings.tokenizer
        self._as_token = regex.compile(r"(?<!\S)\L<names>(?!\S)", names=members)
        self._in_raw_text = regex.compile(_WHOLE_NAME, names=members)

    def fill(self, chunk: Chunk) -> Chunk:
        pattern = self._as_token if self._is_tokenized or chunk.kind in ("words", "tokens") else self._in_raw_text
        return chunk._replace(texts=[pattern.sub(self._draw, composed(text)) for text in chunk.texts])

    def _draw(self, slot: regex.Match[str]) -> str:
        """The next member for a slot. A class's members are read when its name first occurs."""
        name = slot[0]
        if name not in self._draws:
            read = [item._replace(words=tuple(self._split(" ".join(item.words)))) for item in self._members[name]]
            usable = [item for item in read if _is_readable(item.words)] or [Expansion(0, 1, (UNKNOWN,))]
            self._draws[name] = draw_members(usable, self._random)
        return " ".join(next(self._draws[name]))


@dataclass(frozen=True)
class _Filled:
    """A document whose slots are filled as it is read."""

    document: Document
    filler: _Filler

    def chunks(self, settings: TokenSettings) -> Iterator[Chunk]:
        return map(self.filler.fill, self.document.chunks(settings))

    def sample(self, settings: TokenSettings) -> Iterator[Chunk]:
        return self.document.sample(settings)
