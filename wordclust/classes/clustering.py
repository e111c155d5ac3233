"""What every method, and every class file, turns into: classes, with a tree above them and the text behind them."""

import os
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from scipy.sparse import csr_array

from wordclust.classes.assignment import UNLISTED, Assignment, of_groups
from wordclust.classes.files.read import read_file, read_mapping
from wordclust.classes.files.result import is_result, read_result, result_lines
from wordclust.classes.files.write import class_lines, write_mkcls
from wordclust.classes.metrics import count_class_bigrams, mutual_information, one_hot
from wordclust.classes.settings import Format, ReadSettings, WriteSettings
from wordclust.classes.tree import Tree, tree_from_bits
from wordclust.counts.pairs import Counts, regroup
from wordclust.runtime.errors import Flag, InputError
from wordclust.runtime.files import PathLike, write_text
from wordclust.text.batch import UNKNOWN

if TYPE_CHECKING:
    from wordclust.classes.memberships import Contexts


@dataclass(frozen=True, eq=False, repr=False)
class Clustering(Assignment):
    """A mapping from each word to its class, from 0 to k - 1, with a tree above the classes.

    `wordclust.cluster` and `wordclust.read_classes` make one.

    Attributes:
        words: every listed word.
        labels: the class of each of `words`.
        counts: how often each of `words` occurs, if that is known.
        memberships: a sparse (words, k) matrix, from `em`, from a `soft` file or from `soft()`.
        expansions: from an SRILM file, all its lines. There a member may be a phrase, and in several classes. `words`
            has each member once, in the class where it is likeliest.
        steps: those that followed the method, such as "spelling".
        found_with: the method's settings.
        support: with `cluster(..., support=N)`, how well each class recurs in N random halves of the text, from 0 to 1.
        branch_support: the same for the branch that each row of `linkage()` makes. The root's is NaN.
        word_support: for each of `words`, the share of those reruns in which it stays with its class, or NaN if no
            half had it.

    Example:
        >>> classes = wordclust.cluster("weekdays", k=10)
        >>> classes["paris"] == classes["rome"]
        True
    """

    class_bigrams: csr_array | None = None  # the boundary is at 0, and class c at c + 1
    given_tree: Tree | None = None  # from a method that makes its own
    bigrams: csr_array | None = None  # of the words in their text; the boundary is at 0, and word i at i + 1
    objective: str = ""
    history: list[float] = field(default_factory=list)  # of the objective, step by step
    steps: tuple[str, ...] = ()
    found_with: dict[str, Any] = field(default_factory=dict)
    pinned: tuple[str, ...] = ()  # the words that a user has put in their classes
    tree_is_lost: bool = False  # whether the tree that they were found with is gone, so that `tree` has to rebuild one
    reruns: int = 0  # behind the three kinds of support, in which NaN is a figure that is not known
    support: np.ndarray | None = None
    branch_support: np.ndarray | None = None
    word_support: np.ndarray | None = None

    notebook_view: ClassVar[Callable[["Clustering"], str] | None] = None  # supplied by the API, which knows the pages

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.bigrams is not None and self.bigrams.shape != (len(self) + 1, len(self) + 1):
            raise InputError("the bigrams are those of other words: make classes with read_classes, from a dict")
        if self.class_bigrams is None and self.bigrams is not None:
            object.__setattr__(self, "class_bigrams", count_class_bigrams(self.bigrams, self.labels))

    @property
    def ami(self) -> float | None:
        """Mutual information of adjacent classes, in bits, if a corpus has been seen."""
        return None if self.class_bigrams is None else mutual_information(self.class_bigrams)

    @property
    def pins(self) -> dict[str, str]:
        """Each pinned word, and the name of its class."""
        return {word: self.names[self[word]] for word in self.pinned}

    @property
    def has_tree(self) -> bool:
        """Whether there is a tree, or the text to make one from."""
        return not (self.given_tree is None and self.given_paths is None and self.class_bigrams is None)

    @cached_property
    def tree(self) -> Tree:
        """The tree of the method or of the bit strings, or else one made from contexts and shapes."""
        if self.given_tree is not None:
            return self.given_tree
        if self.class_bigrams is None:
            if self.given_paths:
                return tree_from_bits(self.given_paths)
            raise InputError(f"{self.title} holds no bit strings, so its tree needs the text: give ", Flag("corpus"))
        from wordclust.classes.linkage import measured, profile_tree

        if self.given_paths:
            return measured(tree_from_bits(self.given_paths), self, self.class_bigrams)
        return replace(profile_tree(self, self.class_bigrams), origin="text" if self.tree_is_lost else "own")

    @cached_property
    def paths(self) -> list[str]:
        """Each class's bit string. Words that a file of bit strings lacks have an empty one."""
        return self.given_paths or self.tree.bits()

    @cached_property
    def contexts(self) -> "Contexts":
        """The contexts of each class in the text."""
        from wordclust.classes.memberships import Contexts, neighbours_of

        if self.bigrams is None:
            raise InputError(f"{self.title} holds no contexts of its words: give ", Flag("corpus"))
        return Contexts(neighbours_of(self.bigrams), self.labels)

    @cached_property
    def membership_matrix(self) -> csr_array:
        """`membership` of every word, as a sparse (words, k) matrix."""
        return self._memberships_of(np.arange(len(self)))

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
            A `Clustering` of the same words. A class is called by the names that it takes in, as in `DAY+MONTH`,
            or `DAY+…` if it takes in unnamed classes too. Its support is that of the branch that it was.

        Example:
            >>> classes.cut(4).k
            4
        """
        # The groups are numbered anew, in the order of their first classes.
        groups = self.tree.cut(k)
        order = np.argsort(np.unique(groups, return_index=True)[1])
        numbers = np.argsort(order).astype(np.int32)
        groups, bigrams = numbers[groups], self.class_bigrams
        support = branch_support = word_support = None
        if self.support is not None and self.branch_support is not None:
            support = np.append(self.support, self.branch_support)[self.tree.tops(k)[order]]
            branch_support = self.branch_support[self.k - k :]
            if self.word_support is not None:  # It holds only where a word's class has taken in no other.
                is_alone = np.bincount(groups)[groups] == 1
                word_support = np.where(is_alone[self.labels], self.word_support, np.nan)
        return replace(
            self,
            labels=groups[self.labels],
            class_bigrams=None if bigrams is None else regroup(bigrams, np.append(0, groups + 1), k + 1),
            given_tree=self.tree.above(k).renumbered(numbers),
            given_names=of_groups(self.chosen_names, groups.tolist()),
            given_paths=None,
            memberships=None,
            expansions=None,
            support=support,
            branch_support=branch_support,
            word_support=word_support,
        )

    def on(self, counts: Counts) -> "Clustering":
        """These classes over another text's vocabulary. Words that they lack go where `classify` puts them."""
        words, frequencies = counts.vocabulary.words[1:], counts.vocabulary.counts[1:]
        places = self.cover(words, frequencies)
        used, labels = np.unique(self.classify(words), return_inverse=True)
        memberships = self.classify_softly(words)
        same_classes = len(used) == self.k and used[-1] < self.k
        # A tree that loses or gains a class lives on in its bit strings.
        by_bits = self.given_paths or (self.given_tree is not None and not same_classes)
        named = self.given_names or not self.given_paths
        # Each appended value below is for what these classes lack: class k, or the word at place -1.
        return Clustering(
            words,
            labels.astype(np.int32),
            self.method,
            frequencies,
            bigrams=counts.bigrams,
            given_tree=self.given_tree if same_classes else None,
            given_names=np.array([*self.names, UNLISTED], object)[used].tolist() if named else None,
            given_paths=np.array([*self.paths, ""], object)[used].tolist() if by_bits else None,
            memberships=None if memberships is None else memberships[:, used],
            settings=counts.settings,
            file=self.file,
            steps=self.steps,
            found_with=self.found_with,
            pinned=tuple(word for word in self.pinned if word in counts.vocabulary.ids),
            tree_is_lost=True,
            reruns=self.reruns,
            support=None if self.support is None else np.append(self.support, np.nan)[used],
            branch_support=self.branch_support if same_classes else None,
            word_support=None if self.word_support is None else np.append(self.word_support, np.nan)[places],
        )

    def save(self, path: PathLike, format: Format | None = None) -> list[str]:
        """Write a class file.

        Parameters:
            path: where to write. A name ending in .gz, .bz2, .xz or .zst is compressed.
            format: "json", which holds the whole result; or "tsv", "csv", "paths", "mkcls", "srilm" or "soft". A name
                that ends in .json, .csv or .paths chooses its format, and otherwise the default is tsv.

        Returns:
            The paths written; mkcls's format is two files.

        Example:
            >>> classes.save("weekdays.paths")
            ['weekdays.paths']
        """
        format = WriteSettings(format=format).format_of(path)
        if format == "mkcls":
            return write_mkcls(self, path)
        write_text(path, "".join(self.lines(format)))
        return [str(path)]

    def lines(self, format: Format) -> Iterator[str]:
        """The lines that `save` writes."""
        if format == "json":
            return iter(result_lines(self))
        if format == "paths":
            return class_lines(replace(self, given_paths=self.paths), format)
        return class_lines(self.soft() if format == "soft" else self, format)

    def _memberships_of(self, rows: np.ndarray) -> csr_array:
        if self.memberships is not None:
            return self.memberships[rows]
        if self.bigrams is not None:
            return self.contexts.memberships(rows)
        return one_hot(self.labels[rows], self.k)

    @cached_property
    def _word_paths(self) -> dict[str, str]:
        return dict(zip(self.words, map(self.paths.__getitem__, self.labels.tolist()), strict=True))

    def __repr__(self) -> str:
        quality = "" if self.ami is None else f", AMI {self.ami:.4f}"
        return f"<Clustering {self.method}: {len(self):,} words in {self.k:,} classes{quality}>"

    def _repr_html_(self) -> str | None:
        return Clustering.notebook_view(self) if Clustering.notebook_view else None


Classes = Clustering | PathLike | Mapping[str, Hashable]


def as_clustering(classes: Classes, settings: ReadSettings) -> Clustering:
    """Whatever a user may give as classes: a `Clustering`, a class file or a dict."""
    if isinstance(classes, Clustering):
        return classes
    if not isinstance(classes, Mapping | str | os.PathLike):
        raise InputError(f"classes are a class file, a dict or a Clustering, not {type(classes).__name__}")
    if not isinstance(classes, Mapping) and is_result(classes, settings):
        return Clustering(**read_result(classes, settings.class_encoding))
    read = read_mapping(classes) if isinstance(classes, Mapping) else read_file(classes, settings)
    return Clustering(**{part.name: getattr(read, part.name) for part in fields(read)})
