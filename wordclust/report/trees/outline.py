"""What each node of a tree holds, and which nodes a picture of limited size shows."""

import heapq
import unicodedata
from itertools import islice
from typing import NamedTuple

import numpy as np

from wordclust.classes.clustering import Clustering
from wordclust.report.settings import TreeSettings
from wordclust.runtime.errors import InputError, printable, suggest

_COMMONEST = 12
_STRAY = 200  # times rarer than the commonest word of its node


class Branch(NamedTuple):
    """A row of a picture: a class, or a folded node."""

    node: int
    path: str  # bits from the picture's root


class Outline:
    """Nodes are numbered as in `Tree`."""

    def __init__(self, classes: Clustering) -> None:
        self.classes, self.tree = classes, classes.tree
        self.children, self.heights = self.tree.nodes()
        self.ranked = np.arange(len(classes)) if classes.counts is None else np.argsort(-classes.counts, kind="stable")
        self.sizes: list[int] = np.bincount(classes.labels, minlength=classes.k).tolist()  # word types
        self.widths = [1] * classes.k  # classes
        self.parents = [-1] * len(self.children)
        # Each node keeps the ranks of its commonest words, which a parent merges from its children's.
        by_class = np.split(np.argsort(classes.labels[self.ranked], kind="stable"), np.cumsum(self.sizes)[:-1])
        self._commonest: list[list[int]] = [ranks[:_COMMONEST].tolist() for ranks in by_class]
        for node, (left, right) in enumerate(self.children[classes.k :], classes.k):
            self.parents[left] = self.parents[right] = node
            self.sizes.append(self.sizes[left] + self.sizes[right])
            self.widths.append(self.widths[left] + self.widths[right])
            self._commonest.append(list(islice(heapq.merge(self._commonest[left], self._commonest[right]), _COMMONEST)))

    def commonest(self, node: int) -> list[str]:
        """A class that is almost all "of" would be misnamed by the stray words that share it, so they are left out."""
        found, counts = self.ranked[self._commonest[node]], self.classes.counts
        if counts is not None:
            found = found[_STRAY * counts[found] >= counts[found].max(initial=0)]
        return [self.classes.words[index] for index in found.tolist()]

    def label(self, node: int, width: int, first: str | None = None) -> str:
        """As many of a node's commonest words as fit in `width` characters."""
        words = [printable(word) for word in dict.fromkeys([*filter(None, [first]), *self.commonest(node)])]
        while len(words) > 1 and len(" ".join(words)) > width:
            words.pop()
        # Left-to-right marks keep Persian words in their order of frequency, and their neighbours in place.
        label = " ".join(f"\u200e{word}\u200e" if right_to_left(word) else word for word in words)
        return label[: width + 20] + (" …" if self.sizes[node] > len(words) else "")

    def class_of(self, word: str) -> int:
        if word not in self.classes:
            raise InputError(f"{word!r} is in no class: {suggest(word, self.classes.words, 'try another word')}")
        return self.classes[word]

    def branches(self, settings: TreeSettings) -> tuple[int, list[Branch]]:
        """The root and the rows: the top of the tree, or the part around a word, with the highest merges undone."""
        root, opened = len(self.children) - 1, set[int]()
        if settings.word is not None:
            root = self.class_of(settings.word)
            while self.parents[root] >= 0 and (not opened or self.widths[self.parents[root]] <= settings.leaves):
                root = self.parents[root]
                opened.add(root)
        # A higher merge has a higher number, so a heap of negated nodes gives the next one to open.
        waiting = [-child for node in opened for child in self.children[node] if child not in opened] or [-root]
        heapq.heapify(waiting)
        while len(waiting) < settings.leaves and self.children[-waiting[0]]:
            node = -heapq.heappop(waiting)
            opened.add(node)
            for child in self.children[node]:
                heapq.heappush(waiting, -child)

        rows, stack = [], [Branch(root, "")]
        while stack:
            node, path = branch = stack.pop()
            if node in opened:
                stack += [Branch(self.children[node][1], path + "1"), Branch(self.children[node][0], path + "0")]
            else:
                rows.append(branch)
        return root, rows


def right_to_left(word: str) -> bool:
    return any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in word)
