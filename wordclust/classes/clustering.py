"""What every method, and every class file, turns into."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np
from scipy.sparse import block_diag, csr_array

from wordclust.classes.quality import count_class_bigrams, mutual_information
from wordclust.classes.settings import Format, WriteSettings
from wordclust.classes.tree import Tree, tree_from_bits
from wordclust.counts.pairs import Counts, regroup
from wordclust.runtime.errors import InputError, notices
from wordclust.runtime.files import PathLike
from wordclust.text.batch import UNKNOWN
from wordclust.text.settings import TextSettings

_UNLISTED = "unlisted"  # the name of the class of words that a file lacks


@dataclass(frozen=True, eq=False, repr=False)
class Clustering(Mapping[str, int]):
    """A mapping from each word to its class, from 0 to k - 1, with a tree above the classes."""

    words: list[str]
    labels: np.ndarray
    method: str  # or the name of the file that it came from
    counts: np.ndarray | None = None
    class_bigrams: csr_array | None = None  # the boundary is at 0, and class c at c + 1
    own_tree: Tree | None = None  # from a hierarchical method or from bit strings
    memberships: csr_array | None = None  # (words, k) probabilities, from EM
    objective: str = ""
    history: list[float] = field(default_factory=list)  # of the objective, step by step
    own_names: list[str] | None = None  # what a class file called each class
    named_by_bits: bool = False
    settings: TextSettings = field(default_factory=TextSettings)

    @cached_property
    def k(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def ami(self) -> float | None:
        """Mutual information of adjacent classes, in bits, if a corpus has been seen."""
        return None if self.class_bigrams is None else mutual_information(self.class_bigrams)

    @cached_property
    def names(self) -> list[str]:
        """Each class's name: its number, or what its file called it."""
        return self.own_names or [str(label) for label in range(self.k)]

    @cached_property
    def tree(self) -> Tree:
        """The tree of the method or of the bit strings, or else the one that merges by least loss of information."""
        if self.own_tree is not None:
            return self.own_tree
        if self.class_bigrams is None:
            if self.named_by_bits:
                return tree_from_bits(self.paths)
            raise InputError(f"{self.method} holds no bit strings, so its tree needs the text: give --corpus")
        from wordclust.classes.heights import measured
        from wordclust.classes.merging import merge_tree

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

    def bits(self, word: str, length: int | None = None) -> str:
        """A word's bit string, or its first `length` bits. An unlisted word gets `<unk>`'s, or else ""."""
        paths = self._word_paths
        return (paths.get(word) or paths.get(self.settings.normalize(word)) or paths.get(UNKNOWN, ""))[:length]

    def linkage(self) -> np.ndarray:
        """The tree as a scipy linkage matrix, whose leaf i is class i."""
        return self.tree.linkage()

    def cut(self, k: int) -> "Clustering":
        """Exactly k coarser classes, by undoing the tree's last merges."""
        groups = self.tree.cut(k)
        bigrams = self.class_bigrams
        if bigrams is not None:
            bigrams = regroup(bigrams, np.concatenate([[0], groups + 1]), k + 1)
        tree = self.tree.above(k)
        return Clustering(
            self.words, groups[self.labels], self.method, self.counts, bigrams, tree, settings=self.settings
        )

    def positions(self, words: Iterable[str]) -> np.ndarray:
        """Where each of `words` is in `self.words`, or -1."""
        return np.fromiter(map(self._positions.get, words, repeat(-1)), np.int64)

    def classify(self, words: Iterable[str]) -> np.ndarray:
        """Each word's class. An unlisted word gets that of `<unk>`, or else k."""
        return np.append(self.labels, self.k)[self._rows(words)]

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
        by_bits = self.named_by_bits or (self.own_tree is not None and not same_classes)
        names = [*(self.paths if by_bits else self.names), _UNLISTED]
        return Clustering(
            words,
            labels.astype(np.int32),
            self.method,
            frequencies,
            count_class_bigrams(counts.bigrams, labels),
            own_tree=self.own_tree if same_classes else None,
            memberships=None if memberships is None else memberships[:, used],
            own_names=[names[label] or _UNLISTED for label in used.tolist()],
            named_by_bits=by_bits,
            settings=counts.settings,
        )

    def cover(self, words: list[str], counts: np.ndarray) -> np.ndarray:
        """`positions(words)`, with a notice if some are missing and an error if all are."""
        places = self.positions(words)
        found = places >= 0
        if found.sum() <= (UNKNOWN in words and UNKNOWN in self):
            raise InputError(f"{self.method} has no word in common with the text: check its format and --lowercase")
        if not found.all():
            shares = (found.sum(), len(words), 100 * counts[found].sum() / counts.sum())
            notices.warning("%s covers %d of the text's %d word types, %.1f%% of its tokens", self.method, *shares)
        return places

    def save(self, path: PathLike, format: Format | None = None) -> list[str]:
        """Write a class file as tsv, paths, mkcls, srilm or soft. Returns the paths written."""
        from wordclust.classes.formats import write_classes

        return write_classes(self, path, WriteSettings(format=format).format_of(path))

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
        if isinstance(word, str) and word not in self._positions:
            word = self.settings.normalize(word)
        return int(self.labels[self._positions[word]])

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __len__(self) -> int:
        return len(self.words)

    def __repr__(self) -> str:
        quality = "" if self.ami is None else f", AMI {self.ami:.4f}"
        return f"<Clustering {self.method}: {len(self):,} words in {self.k:,} classes{quality}>"

    def _repr_html_(self) -> str:
        from wordclust.report.pages import notebook_clustering

        return notebook_clustering(self)
