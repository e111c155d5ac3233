"""What every method, and every class file, turns into."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import repeat
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.sparse import block_diag, csr_array

from wordclust.classes.metrics import count_class_bigrams, mutual_information, one_hot
from wordclust.classes.settings import Format, WriteSettings
from wordclust.classes.tree.tree import Tree, tree_from_bits
from wordclust.counts.pairs import Counts, regroup
from wordclust.runtime.errors import InputError, notices
from wordclust.runtime.files import PathLike
from wordclust.text.batch import UNKNOWN
from wordclust.text.settings import TextSettings

if TYPE_CHECKING:
    from wordclust.classes.memberships import Contexts
    from wordclust.classes.spelling.guesser import Guesser

_UNLISTED = "unlisted"  # the name of the class of words that a file lacks
_MOST_REMEMBERED = 100_000  # guesses


class Expansion(NamedTuple):
    """A line of an SRILM class file: a word or phrase that a class may stand for."""

    label: int
    probability: float  # of these words, given the class
    words: tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Clustering(Mapping[str, int]):
    """A mapping from each word to its class, from 0 to k - 1, with a tree above the classes.

    `wordclust.cluster` and `wordclust.read_classes` make one.

    Attributes:
        words: every listed word.
        labels: the class of each of `words`.
        counts: how often each of `words` occurs, if that is known.
        memberships: a sparse (words, k) matrix, from `em`, from a `soft` file or from `soft()`.
        expansions: from an SRILM file, all its lines. There a member may be a phrase, and in several classes. `words`
            has each member once, in the class where it is likeliest.

    Example:
        >>> classes = wordclust.cluster("weekdays", k=10)
        >>> classes["paris"] == classes["rome"]
        True
    """

    words: list[str]
    labels: np.ndarray
    method: str  # or the name of the file that it came from
    counts: np.ndarray | None = None
    class_bigrams: csr_array | None = None  # the boundary is at 0, and class c at c + 1
    given_tree: Tree | None = None  # from a hierarchical method or from bit strings
    memberships: csr_array | None = None  # (words, k) probabilities
    objective: str = ""
    history: list[float] = field(default_factory=list)  # of the objective, step by step
    given_names: list[str] | None = None  # what a class file called each class
    named_by_bits: bool = False
    settings: TextSettings = field(default_factory=TextSettings)
    bigrams: csr_array | None = None  # of the words in their text; the boundary is at 0, and word i at i + 1
    expansions: list[Expansion] | None = None

    @cached_property
    def k(self) -> int:
        """The number of classes. In an SRILM file, one may have only members that are likelier in others."""
        return len(self.given_names) if self.given_names else int(self.labels.max()) + 1

    @property
    def ami(self) -> float | None:
        """Mutual information of adjacent classes, in bits, if a corpus has been seen."""
        return None if self.class_bigrams is None else mutual_information(self.class_bigrams)

    @cached_property
    def names(self) -> list[str]:
        """Each class's name: its number, or what its file called it."""
        return self.given_names or [str(label) for label in range(self.k)]

    @cached_property
    def tree(self) -> Tree:
        """The tree of the method or of the bit strings, or else the one that merges by least loss of information."""
        if self.given_tree is not None:
            return self.given_tree
        if self.class_bigrams is None:
            if self.named_by_bits:
                return tree_from_bits(self.paths)
            raise InputError(f"{self.method} holds no bit strings, so its tree needs the text: give --corpus")
        from wordclust.classes.tree.merge import merge_tree
        from wordclust.classes.tree.tree import measured

        bigrams = self.class_bigrams
        return measured(tree_from_bits(self.paths), bigrams) if self.named_by_bits else merge_tree(bigrams)

    @cached_property
    def paths(self) -> list[str]:
        """Each class's bit string. Words that a file of bit strings lacks have an empty one."""
        return ["" if name == _UNLISTED else name for name in self.names] if self.named_by_bits else self.tree.bits()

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
        from wordclust.classes.spelling.guesser import fit_guesser

        return fit_guesser(self.words, np.where(self.labels == self._unlisted_label, -1, self.labels))

    @cached_property
    def contexts(self) -> "Contexts":
        """The contexts of each class in the text."""
        from wordclust.classes.memberships import Contexts, neighbours_of

        if self.bigrams is None:
            raise InputError(f"{self.method} holds no contexts of its words: give --corpus")
        return Contexts(neighbours_of(self.bigrams), self.labels)

    @cached_property
    def membership_matrix(self) -> csr_array:
        """`membership` of every word, as a sparse (words, k) matrix."""
        return self._memberships_of(np.arange(len(self)))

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

    def membership(self, word: str) -> dict[int, float]:
        """The classes that a word belongs to, judged by its contexts in the text.

        Classes that were read with neither a corpus nor memberships put each word wholly in its own.

        Parameters:
            word: a listed word. Any other raises `KeyError`.

        Returns:
            The share of the word's tokens that belongs to each class, largest first. They add up to 1.

        Example:
            >>> shares = classes.membership("paris")
            >>> max(shares, key=shares.get) == classes["paris"]
            True
        """
        row = self._memberships_of(np.array([self._position(word)]))
        return dict(sorted(zip(row.indices.tolist(), row.data.tolist(), strict=True), key=lambda pair: -pair[1]))

    def soft(self) -> "Clustering":
        """These classes with their `memberships` filled in, which language models then learn from.

        Returns:
            A `Clustering` of the same words.

        Example:
            >>> model = wordclust.train("weekdays", classes=classes.soft())
        """
        return replace(self, memberships=self.membership_matrix)

    def bits(self, word: str, length: int | None = None, *, guess: bool = False) -> str:
        """A word's path from the root of the tree to its class.

        Parameters:
            word: any string.
            length: keep only this many bits, which names a coarser class.
            guess: give an unlisted word the path of its guessed class. Without it, it gets that of `<unk>`, or else "".

        Returns:
            A string of 0s and 1s.

        Example:
            >>> features = {f"bits{n}": classes.bits("monday", n, guess=True) for n in (4, 6, 10)}
        """
        paths = self._word_paths
        path = paths.get(word) or paths.get(self.settings.normalize(word))
        if not path:
            path = self.paths[self.guess(word)] if guess else paths.get(UNKNOWN, "")
        return path[:length]

    def linkage(self) -> np.ndarray:
        """The tree, for scipy's `dendrogram` and `fcluster`.

        Returns:
            A linkage matrix, whose leaf i is class i.

        Example:
            >>> classes.linkage().shape
            (9, 4)
        """
        return self.tree.linkage()

    def cut(self, k: int) -> "Clustering":
        """Coarser classes, made by undoing the last k - 1 merges of the tree.

        Parameters:
            k: the number of classes, from 1 to `self.k`.

        Returns:
            A `Clustering` of the same words.

        Example:
            >>> classes.cut(4).k
            4
        """
        groups = self.tree.cut(k)
        bigrams = self.class_bigrams
        if bigrams is not None:
            bigrams = regroup(bigrams, np.concatenate([[0], groups + 1]), k + 1)
        labels, tree = groups[self.labels], self.tree.above(k)
        return Clustering(
            self.words, labels, self.method, self.counts, bigrams, tree, settings=self.settings, bigrams=self.bigrams
        )

    def positions(self, words: Iterable[str]) -> np.ndarray:
        """Where each of `words` is in `self.words`, or -1."""
        return np.fromiter(map(self._positions.get, words, repeat(-1)), np.int64)

    def classify(self, words: Iterable[str], guess: bool = False) -> np.ndarray:
        """Each word's class. An unlisted word gets its guessed class if `guess`, or else that of `<unk>`, or else k."""
        if not guess:
            return np.append(self.labels, self.k).take(self._rows(words))
        words = list(words)
        places = self.positions(words)
        labels: np.ndarray = self.labels[places]
        unlisted = np.flatnonzero((places < 0) | (labels == self._unlisted_label))
        if len(unlisted):
            labels[unlisted] = self._guess_all([words[i] for i in unlisted.tolist()])
        return labels

    def classify_softly(self, words: Iterable[str]) -> csr_array | None:
        """`classify` as (words, k + 1) memberships, if these classes have any."""
        if self.memberships is None:
            return None
        return block_diag([self.memberships, csr_array([[1.0]])], "csr")[self._rows(words)]

    def text_settings(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """How to read more text for these classes: as their own text was, unless `given` says otherwise."""
        own = {name: value for name, value in vars(self.settings).items() if value != getattr(TextSettings, name)}
        return {name: own[name] for name in ("tokenize", "lowercase") if name in own} | TextSettings.select(given)

    def on(self, counts: Counts) -> "Clustering":
        """These classes over another text's vocabulary. Words that they lack go where `classify` puts them."""
        words, frequencies = counts.vocabulary.words[1:], counts.vocabulary.counts[1:]
        self.cover(words, frequencies)
        used, labels = np.unique(self.classify(words), return_inverse=True)
        memberships = self.classify_softly(words)
        same_classes = len(used) == self.k and used[-1] < self.k
        # A tree that loses or gains a class lives on in its bit strings.
        by_bits = self.named_by_bits or (self.given_tree is not None and not same_classes)
        names = [*(self.paths if by_bits else self.names), _UNLISTED]
        return Clustering(
            words,
            labels.astype(np.int32),
            self.method,
            frequencies,
            count_class_bigrams(counts.bigrams, labels),
            given_tree=self.given_tree if same_classes else None,
            memberships=None if memberships is None else memberships[:, used],
            given_names=[names[label] or _UNLISTED for label in used.tolist()],
            named_by_bits=by_bits,
            settings=counts.settings,
            bigrams=counts.bigrams,
        )

    def cover(self, words: list[str], counts: np.ndarray) -> np.ndarray:
        """`positions(words)`, with a notice if some are missing and an error if all are."""
        places = self.positions(words)
        found = places >= 0
        if found.sum() <= (UNKNOWN in words and UNKNOWN in self):
            raise self.nothing_in_common()
        if not found.all():
            shares = (found.sum(), len(words), 100 * counts[found].sum() / counts.sum())
            notice = "%s covers %d of the text's %d word types, %.1f%% of its tokens"
            if self.needs_lowercase(words):
                notice += "; its words are in lower case, so give --lowercase"
            notices.warning(notice, self.method, *shares)
        return places

    def needs_lowercase(self, words: Iterable[str]) -> bool:
        """Whether these classes are in lower case, and would list more of `words` if those were too."""
        listed = self._positions
        return self._all_lower_case and any(word not in listed and word.lower() in listed for word in words)

    def nothing_in_common(self) -> InputError:
        """The error for a text that has none of these words."""
        return InputError(f"{self.method} has no word in common with the text: check its format and --lowercase")

    def save(self, path: PathLike, format: Format | None = None) -> list[str]:
        """Write a class file.

        Parameters:
            path: where to write. A name ending in .gz, .bz2, .xz or .zst is compressed.
            format: "tsv", "paths", "mkcls", "srilm" or "soft". The default is tsv, or paths for a .paths file.

        Returns:
            The paths written; mkcls's format is two files.

        Example:
            >>> classes.save("weekdays.paths")
            ['weekdays.paths']
        """
        from wordclust.classes.files.write import write_classes

        return write_classes(self, path, WriteSettings(format=format).format_of(path))

    def _guess_all(self, words: list[str]) -> np.ndarray:
        """Classes made from lower-case text know nothing of capitals, so there `Monday` goes with `monday`."""
        if not self._all_lower_case:
            return self.guesser.guess(words)
        words = [word.lower() for word in words]
        places = self.positions(words)
        listed = (places >= 0) & (self.labels[places] != self._unlisted_label)
        return np.where(listed, self.labels[places], self.guesser.guess(words))

    def _memberships_of(self, rows: np.ndarray) -> csr_array:
        if self.memberships is not None:
            return self.memberships[rows]
        if self.bigrams is not None:
            return self.contexts.memberships(rows)
        return one_hot(self.labels[rows], self.k)

    def _position(self, word: str) -> int:
        if isinstance(word, str) and word not in self._positions:
            word = self.settings.normalize(word)
        return self._positions[word]

    @cached_property
    def _unlisted_label(self) -> int:
        return self.names.index(_UNLISTED) if _UNLISTED in self.names else -1

    @cached_property
    def _all_lower_case(self) -> bool:
        """But for a few placeholders, such as the Penn Treebank's `N`."""
        return 100 * sum(word != word.lower() for word in self.words) < len(self.words)

    @cached_property
    def _guesses(self) -> dict[str, int]:
        return {}

    def _rows(self, words: Iterable[str]) -> np.ndarray:
        places = self.positions(words)
        return np.where(places < 0, self._positions.get(UNKNOWN, -1), places)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {word: position for position, word in enumerate(self.words)}

    @cached_property
    def _word_paths(self) -> dict[str, str]:
        return dict(zip(self.words, map(self.paths.__getitem__, self.labels.tolist()), strict=True))

    def __getitem__(self, word: str) -> int:
        return int(self.labels[self._position(word)])

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __len__(self) -> int:
        return len(self.words)

    def __repr__(self) -> str:
        quality = "" if self.ami is None else f", AMI {self.ami:.4f}"
        return f"<Clustering {self.method}: {len(self):,} words in {self.k:,} classes{quality}>"

    def _repr_html_(self) -> str:
        from wordclust.report.html.pages import notebook_clustering

        return notebook_clustering(self)
