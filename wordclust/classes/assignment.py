"""Which class each word is in, and what the classes are called: all that a class file can hold.

A class has a number, or a name that someone chose, and one file may hold both. `rewrite` puts them in a text.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from itertools import compress, count, repeat
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.sparse import block_diag, csr_array

from wordclust.runtime.errors import Flag, InputError, notices
from wordclust.runtime.parallel import use_threads
from wordclust.text.batch import BOUNDARY, END, UNKNOWN, Batch
from wordclust.text.settings import CUTOFFS, OF_FILES, TextSettings
from wordclust.text.sources.arguments import Source, file_names

if TYPE_CHECKING:
    from wordclust.classes.spelling import Guesser

_MOST_REMEMBERED = 100_000  # guesses, so that a long-running program does not fill its memory with them
_MOST_PLACEHOLDERS = 0.01  # of the words of a lower-case text have capitals, as the Penn Treebank's N has
UNLISTED = "unlisted"  # the class of the words that a file lacks
_NUMBER = re.compile(r"-?[0-9]+")
_DECIMAL = re.compile(r"[-+.,\d ]*\d[-+.,\d eE]*")
_GENERATED = re.compile(rf"{_NUMBER.pattern}|_*CLASS-[0-9]+|{UNLISTED}")


class Expansion(NamedTuple):
    """A line of an SRILM class file: a word or phrase that a class may stand for."""

    label: int
    probability: float  # of these words, given the class
    words: tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Assignment(Mapping[str, int]):
    """A mapping from each word to its class, from 0 to k - 1. `Clustering` adds what a text and a tree say."""

    words: list[str]
    labels: np.ndarray
    method: str  # or the name of the file that it came from
    counts: np.ndarray | None = None
    _: KW_ONLY
    given_names: list[str] | None = None
    given_paths: list[str] | None = None  # a file's bit strings; the words that it lacks have an empty one
    memberships: csr_array | None = None  # (words, k) probabilities
    expansions: list[Expansion] | None = None
    settings: TextSettings = field(default_factory=TextSettings)  # how the words were read
    text_files: tuple[str, ...] = ()  # the names, without their folders, of the files that they were read from
    file: str = ""  # the NAME.json that these classes were read from, whose `method` is that of the result

    def __post_init__(self) -> None:
        # Kernels index by the labels, so they are checked here and cannot be changed afterwards.
        labels, names = np.array(self.labels), self.given_names or self.given_paths
        fits = labels.shape == (len(self.words),) and labels.dtype.kind in "iu"
        if not fits or (labels < 0).any() or (names and (labels >= len(names)).any()):
            raise InputError("each word needs one label from 0 to k - 1: make classes with read_classes, from a dict")
        labels.flags.writeable = False
        object.__setattr__(self, "labels", labels)

    @property
    def title(self) -> str:
        """What messages call these classes."""
        return self.file or self.method

    @cached_property
    def k(self) -> int:
        """The number of classes. In an SRILM file, one may have only members that are likelier in others."""
        return len(self.given_names) if self.given_names else int(self.labels.max()) + 1

    @cached_property
    def names(self) -> list[str]:
        """Each class's name: its number, or what its file called it."""
        if self.given_paths and not self.given_names:
            return [path or UNLISTED for path in self.given_paths]
        return self.given_names or [str(label) for label in range(self.k)]

    @cached_property
    def chosen_names(self) -> list[str | None]:
        """Each class's name if someone chose it, and None for a number or a bit string."""
        return [name if is_chosen(name) else None for name in self.names]

    @cached_property
    def members(self) -> list[list[str]]:
        """Each class's words, commonest first where counts are known."""
        order = np.arange(len(self.words)) if self.counts is None else np.argsort(-self.counts, kind="stable")
        members: list[list[str]] = [[] for _ in range(self.k)]
        for index, label in zip(order.tolist(), self.labels[order].tolist(), strict=True):
            members[label].append(self.words[index])
        return members

    @cached_property
    def guesser(self) -> "Guesser":
        """What these words' spelling says of their classes. It is learnt on first use."""
        from wordclust.classes.spelling import fit_guesser

        return fit_guesser(self.words, np.where(self.labels == self._unlisted_label, -1, self.labels))

    def guess(self, word: str) -> int:
        """The class of any word: its own if it is listed, and otherwise the one that its spelling suggests.

        Parameters:
            word: any string.

        Returns:
            A class from 0 to k - 1.

        Example:
            >>> classes.guess("saturday") == classes["monday"]
            True
        """
        if word not in self._guesses:
            if len(self._guesses) > _MOST_REMEMBERED:
                self._guesses.clear()
            self._guesses[word] = label = int(self.classify([self.settings.normalize(word)], guess=True)[0])
            return label
        return self._guesses[word]

    def spelled(self, word: str) -> str:
        """A word as it is if it is listed, and otherwise as these classes' text would spell it."""
        return word if word in self._positions else self.settings.normalize(word)

    def positions(self, words: Iterable[str]) -> np.ndarray:
        """Where each of `words` is in `self.words`, or -1."""
        return np.fromiter(map(self._positions.get, words, repeat(-1)), np.int64)

    def classify(self, words: Iterable[str], guess: bool = False) -> np.ndarray:
        """Each word's class. An unlisted word gets its guessed class if `guess`, or else that of `<unk>`, or else k."""
        if not guess:
            return self.labels_at(self.positions(words))
        words = list(words)
        places = self.positions(words)
        labels: np.ndarray = self.labels[places]
        unlisted = np.flatnonzero((places < 0) | (labels == self._unlisted_label))
        if len(unlisted):
            labels[unlisted] = self._guess_all([words[i] for i in unlisted.tolist()])
        return labels

    def labels_at(self, places: np.ndarray) -> np.ndarray:
        """`classify` without guessing, for words whose `positions` are known."""
        return np.append(self.labels, self.k).take(self._or_unknown(places))

    def classify_softly(self, words: Iterable[str]) -> csr_array | None:
        """`classify` as (words, k + 1) memberships, if these classes have any."""
        if self.memberships is None:
            return None
        return block_diag([self.memberships, csr_array([[1.0]])], "csr")[self._or_unknown(self.positions(words))]

    def text_settings(self, given: Mapping[str, Any], source: Source = None) -> dict[str, Any]:
        """How to read `source` for these classes: as their own text was, unless `given` says otherwise.

        Any text gets their tokenizer. An encoding or a pattern would silently misread other files, so those and the
        cut-offs are only for files of the same names. A wrong field is a clear error, so the same ending is enough.
        """
        names, kept = bare_names(source), list[str]()
        if set(names) & set(self.text_files):
            kept = [*OF_FILES, *CUTOFFS]
        elif _endings(names) & _endings(self.text_files):
            kept = ["text_field"]
        if any(name in given for name in OF_FILES if name != "encoding"):  # the user lays the files out another way
            kept = [name for name in kept if name in ("encoding", *CUTOFFS)]
        own = {name: value for name in kept if (value := getattr(self.settings, name)) != getattr(TextSettings, name)}
        return own | self.settings.passed_on(given)

    def cover(self, words: list[str], counts: np.ndarray) -> np.ndarray:
        """`positions(words)`, with a notice if some are missing and an error if all are."""
        places = self.positions(words)
        found = places >= 0
        if found.sum() <= (UNKNOWN in words and UNKNOWN in self):
            raise self.nothing_in_common()
        if not found.all():
            shares = (found.sum(), len(words), 100 * counts[found].sum() / counts.sum())
            advice = self.case_advice(compress(words, ~found))
            notices.warning(
                "%s covers %d of the text's %d word types, %.1f%% of its tokens%s", self.title, *shares, advice
            )
        return places

    def case_advice(self, unlisted: Iterable[str]) -> str:
        """The end of a notice if these classes are in lower case and list some of these words so, and otherwise ""."""
        if any(word.lower() in self._positions for word in unlisted) and self._all_lower_case:
            return f"; its words are in lower case, so give {Flag('lowercase', True)}"
        return ""

    def nothing_in_common(self) -> InputError:
        """The error for a text that has none of these words."""
        cause = f"{self.title} has no word in common with the text"
        return InputError(f"{cause}: check its format and ", Flag("lowercase", True))

    def _guess_all(self, words: list[str]) -> np.ndarray:
        """Classes made from lower-case text know nothing of capitals, so there `Monday` goes with `monday`."""
        if not self._all_lower_case:
            return self.guesser.guess(words)
        words = [word.lower() for word in words]
        places = self.positions(words)
        listed = (places >= 0) & (self.labels[places] != self._unlisted_label)
        return np.where(listed, self.labels[places], self.guesser.guess(words))

    def _position(self, word: str) -> int:
        return self._positions[self.spelled(word) if isinstance(word, str) else word]

    def _or_unknown(self, places: np.ndarray) -> np.ndarray:
        return np.where(places < 0, self._positions.get(UNKNOWN, -1), places)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {word: position for position, word in enumerate(self.words)}

    @cached_property
    def _unlisted_label(self) -> int:
        return self.names.index(UNLISTED) if UNLISTED in self.names else -1

    @cached_property
    def _all_lower_case(self) -> bool:
        return sum(word != word.lower() for word in self.words) < _MOST_PLACEHOLDERS * len(self.words)

    @cached_property
    def _guesses(self) -> dict[str, int]:
        return {}

    def __getitem__(self, word: str) -> int:
        return int(self.labels[self._position(word)])

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __len__(self) -> int:
        return len(self.words)


def rewrite(
    classes: Assignment, batches: Iterator[Batch], names: Iterable[str], guess: bool, threads: int
) -> Iterator[str]:
    """A line for each sentence of `batches`, with the `names` of the classes in place of their words."""
    spellings = [END, *map(as_token, names), UNKNOWN]  # Class c is at c + 1, after the boundary.
    tokens, lacking, related, advice = 0, 0, False, ""
    while True:
        with use_threads(threads):  # the limit must not hold while the caller's own code runs
            batch = next(batches, None)
        if batch is None:
            break
        ids = batch.ids[batch.ids != BOUNDARY]
        places = classes.positions(batch.words)
        listed = places >= 0
        tokens, lacking = tokens + len(ids), lacking + int(np.count_nonzero(~listed[ids]))
        related = related or bool((listed & [word != UNKNOWN for word in batch.words])[ids].any())
        if lacking and not (related or guess):  # a batch is long enough to show that these are the wrong classes
            raise classes.nothing_in_common()
        advice = advice or classes.case_advice(compress(batch.words, (~listed).tolist()))
        class_ids = 1 + (classes.classify(batch.words, guess) if guess else classes.labels_at(places))
        class_ids[BOUNDARY] = BOUNDARY
        yield from Batch(spellings, class_ids[batch.ids]).sentences()
    if lacking:
        advice = advice or f"; {Flag('guess', True)} would classify them by spelling"
        ending = "; their classes were guessed" if guess else advice
        notices.info("%s lacks %d of the text's %d tokens%s", classes.title, lacking, tokens, ending)


def bare_names(source: Source) -> tuple[str, ...]:
    """The names of the files of `source` without their folders, which a result that is passed on should not tell."""
    return tuple(dict.fromkeys(PurePath(name.partition("?")[0]).name for name in file_names(source) if name != "-"))


def _endings(names: Iterable[str]) -> set[str]:
    return {PurePath(name).suffix for name in names} - {""}


def is_number(name: str) -> bool:
    return bool(_NUMBER.fullmatch(name))


def looks_reformatted(name: str) -> bool:
    """Whether it is like `2.1` or `1,000`, which in a class file would pass for a number that a spreadsheet changed."""
    return bool(_DECIMAL.fullmatch(name)) and not is_number(name)


def check_names(names: Iterable[str]) -> None:
    """Refuses a name that would keep a class file from being read again."""
    for name in names:
        if looks_reformatted(name):
            raise InputError(f"a class called {name!r} would pass for a damaged number: add a letter, as in 'C{name}'")


def is_chosen(name: str) -> bool:
    """Whether it says something of its class, unlike a number, a bit string or SRILM's `CLASS-7`."""
    return not _GENERATED.fullmatch(name)


def as_token(name: str) -> str:
    """The name as one token, for the formats in which spaces part the fields."""
    return name.replace(" ", "_")


def number_the_rest(names: Sequence[str | None]) -> list[str]:
    """`names` with a number for each None: its own place if that is free, or else the next past the last place."""
    taken = set(names)
    spare = (name for name in map(str, count(len(names))) if name not in taken)
    return [name or (next(spare) if str(label) in taken else str(label)) for label, name in enumerate(names)]


def in_label_order(names: Iterable[str]) -> list[str]:
    """Distinct names, so that class n has the label n where the numbers allow it. Other names fill the gaps."""
    ordered = sorted(set(names), key=lambda name: (len(name), name))  # shorter first, which puts numbers in order
    places = [str(label) for label in range(len(ordered))]
    numbers = set(filter(is_number, ordered))
    if not numbers <= set(places):
        return ordered
    others = (name for name in ordered if name not in numbers)
    return [place if place in numbers else next(others) for place in places]


def of_groups(chosen: Sequence[str | None], groups: Sequence[int]) -> list[str]:
    """When class c joins group `groups[c]`, the group is called by the chosen names in it, as in `DAY+MONTH`.

    `DAY+…` has unnamed classes too. A group with no name in it gets a number.
    """
    within: list[dict[str | None, None]] = [{} for _ in range(max(groups) + 1)]
    for name, group in zip(chosen, groups, strict=True):
        within[group][name] = None
    joined = ["+".join(filter(None, names)) for names in within]
    return number_the_rest(
        [f"{name}+…" if name and None in names else name for name, names in zip(joined, within, strict=True)]
    )
