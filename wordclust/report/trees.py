"""A tree as text, for the terminal and in Newick, and the `Outline` behind every drawing of one.

An outline says which words stand for each node, and which nodes fit in a limited number of rows.
"""

import heapq
import unicodedata
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from wordclust.classes.clustering import Clustering
from wordclust.report.settings import TreeSettings
from wordclust.runtime import terminal
from wordclust.runtime.errors import InputError, printable, suggest

_COMMONEST = 12  # words that stand for a node
_STRAY = 200  # times rarer than the commonest word of its node
_MOST_NAMES = 3  # shown for a folded node
_DEEPEST = 24  # levels drawn in a terminal, where more would leave the words no room


class Row(NamedTuple):
    """A class, or a folded node."""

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
        self._names = [[name] for name in classes.chosen_names]
        # Each node keeps the ranks of its commonest words, which a parent merges from its children's.
        by_class = np.split(np.argsort(classes.labels[self.ranked], kind="stable"), np.cumsum(self.sizes)[:-1])
        self._commonest: list[list[int]] = [ranks[:_COMMONEST].tolist() for ranks in by_class]
        for node, (left, right) in enumerate(self.children[classes.k :], classes.k):
            self.parents[left] = self.parents[right] = node
            self.sizes.append(self.sizes[left] + self.sizes[right])
            self.widths.append(self.widths[left] + self.widths[right])
            self._names.append([*dict.fromkeys(self._names[left] + self._names[right])][: _MOST_NAMES + 2])
            self._commonest.append(list(islice(heapq.merge(self._commonest[left], self._commonest[right]), _COMMONEST)))

    def commonest(self, node: int) -> list[str]:
        """A class that is almost all "of" would be misnamed by the stray words that share it, so they are left out."""
        found, counts = self.ranked[self._commonest[node]], self.classes.counts
        if counts is not None:
            found = found[_STRAY * counts[found] >= counts[found].max(initial=0)]
        return [self.classes.words[index] for index in found.tolist()]

    def label(self, node: int, width: int, first: str | None = None) -> str:
        """A node's names, as in `[DAY+MONTH]`, and as many of its commonest words as fit in `width` columns."""
        names = [name for name in self._names[node] if name][:_MOST_NAMES]
        others = "+…" if len(self._names[node]) > len(names) else ""  # classes with no name, or with one more
        heading = [printable(f"[{'+'.join(names)}{others}]")] if names else []
        words = [printable(word) for word in dict.fromkeys([*filter(None, [first]), *self.commonest(node)])]
        while len(words) > 1 and terminal.width(" ".join(heading + words)) > width:
            words.pop()
        # Left-to-right marks keep Persian words in their order of frequency, and their neighbours in place.
        label = " ".join(f"\u200e{word}\u200e" if right_to_left(word) else word for word in heading + words)
        return label[: width + 20] + (" …" if self.sizes[node] > len(words) else "")

    def class_of(self, word: str) -> int:
        if word not in self.classes:
            raise InputError(f"{word!r} is in no class: {suggest(word, self.classes.words, 'try another word')}")
        return self.classes[word]

    def rows(self, settings: TreeSettings) -> tuple[int, list[Row]]:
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

        rows, stack = [], [Row(root, "")]
        while stack:
            node, path = row = stack.pop()
            if node in opened:
                stack += [Row(self.children[node][1], path + "1"), Row(self.children[node][0], path + "0")]
            else:
                rows.append(row)
        return root, rows


def terminal_tree(classes: Clustering, settings: TreeSettings, width: int = 100) -> Iterator[str]:
    outline = Outline(classes)
    _, rows = outline.rows(settings)
    sought = None if settings.word is None else outline.class_of(settings.word)
    depth = min(max(len(row.path) for row in rows), _DEEPEST)
    for node, path in rows:
        # A row draws the fork where it leaves the row above, then the forks of which it is the first child.
        fork = path.rfind("1")
        cells = ["│ " if bit == "0" else "  " for bit in path[: max(fork, 0)][-depth:]]
        if fork >= 0:
            cells.append("└─")
        cells += ["┬─"] * min(len(path) - fork - 1, depth)
        lines = "".join(cells[-depth:]).ljust(2 * depth, "─")
        size = _size(outline, node)
        room = max(20, width - len(lines) - len(size) - 6)
        words = outline.label(node, room, settings.word if node == sought else None)
        yield f"{'…' if len(path) > depth else ''}{lines}{'▶' if node == sought else '─'} {words}{size}\n"


def _size(outline: Outline, node: int) -> str:
    words, classes = outline.sizes[node], outline.widths[node]
    if classes > 1:
        return f"  ({words:,} words in {classes:,} classes)"
    if words > 1:
        return f"  ({words:,} words)"
    return "" if len(outline.classes) == outline.classes.k else "  (1 word)"


def newick(classes: Clustering) -> Iterator[str]:
    """The leaves are the words. A class is the node, named as in its class file, from which its words hang."""
    children, heights = classes.tree.nodes()
    stack: list[tuple[int, str] | str] = [(len(children) - 1, ";\n")]
    while stack:
        item = stack.pop()
        if isinstance(item, str):
            yield item
            continue
        node, ending = item
        if children[node]:
            left, right = ((child, f":{heights[node] - heights[child]:.8g}") for child in children[node])
            stack += [")" + ending, right, ",", left, "("]
        else:
            words = ",".join(f"{_quoted(word)}:0" for word in classes.members[node])
            yield f"({words}){_quoted(classes.names[node])}{ending}"


def _quoted(label: str) -> str:
    return "'" + label.replace("'", "''") + "'"


def right_to_left(word: str) -> bool:
    return any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in word)
