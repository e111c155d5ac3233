"""A tree as text, for the terminal and in Newick, and the `Outline` behind every drawing of one.

An outline says which words stand for each node, and which nodes fit in a limited number of rows.
"""

import heapq
import math
import textwrap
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

# What every view says of a tree that was not made with its classes, by its `origin`, and of one that is `edited`.
TREE_NOTES = {
    "text": "This tree was rebuilt from the text, and may not be the one that the classes were found with.",
    "bits": "This tree was rebuilt from bit strings, which hold its branches but not their heights.",
    "remeasured": "This tree was rebuilt: its branches are an earlier tree's, and its heights were measured anew.",
    "edited": "The classes were corrected after this tree was made. Any new class hangs from its root.",
}


class Row(NamedTuple):
    """A class, or a folded node."""

    node: int
    path: str  # bits from the picture's root


class Outline:
    """What a drawing needs to know of each node. Nodes are numbered as in `Tree`: the classes, and then the merges."""

    def __init__(self, classes: Clustering) -> None:
        self.classes = classes
        self.children, self.heights = classes.tree.nodes()
        self._ranked = np.arange(len(classes)) if classes.counts is None else np.argsort(-classes.counts, kind="stable")
        self.sizes: list[int] = np.bincount(classes.labels, minlength=classes.k).tolist()  # in words
        unknown = np.full(len(self.children), np.nan)
        self.support: list[float] = np.append(  # NaN where it is not known
            unknown[: classes.k] if classes.support is None else classes.support,
            unknown[classes.k :] if classes.branch_support is None else classes.branch_support,
        ).tolist()
        self.widths = [1] * classes.k  # in classes
        self.parents = [-1] * len(self.children)
        self._names = [[name] for name in classes.chosen_names]
        # Each node keeps the ranks of its commonest words, which a parent merges from its children's.
        by_class = np.split(np.argsort(classes.labels[self._ranked], kind="stable"), np.cumsum(self.sizes)[:-1])
        self._commonest: list[list[int]] = [ranks[:_COMMONEST].tolist() for ranks in by_class]
        for node, (left, right) in enumerate(self.children[classes.k :], classes.k):
            self.parents[left] = self.parents[right] = node
            self.sizes.append(self.sizes[left] + self.sizes[right])
            self.widths.append(self.widths[left] + self.widths[right])
            self._names.append([*dict.fromkeys(self._names[left] + self._names[right])][: _MOST_NAMES + 2])
            self._commonest.append(list(islice(heapq.merge(self._commonest[left], self._commonest[right]), _COMMONEST)))

    def _words(self, node: int) -> list[str]:
        """A node's commonest words. Strays are left out, since they would misname a class that is almost all "of"."""
        found, counts = self._ranked[self._commonest[node]], self.classes.counts
        if counts is not None:
            found = found[_STRAY * counts[found] >= counts[found].max(initial=0)]
        return [self.classes.words[index] for index in found.tolist()]

    def label(self, node: int, width: int, first: str | None = None, slack: int = 20) -> str:
        """A node's names, as in `[DAY+MONTH]`, and as many of its commonest words as fit in `width` columns.

        The word `first` leads the others. A lone word is shortened only if that takes over `slack` columns more.
        """
        names = [name for name in self._names[node] if name][:_MOST_NAMES]
        others = "+…" if len(self._names[node]) > len(names) else ""  # classes with no name, or with one more
        heading = [printable(f"[{'+'.join(names)}{others}]")] if names else []
        leading = [self.classes.spelled(first)] if first else []
        words = [printable(word) for word in dict.fromkeys(leading + self._words(node))]
        while len(words) > 1 and terminal.width(" ".join(heading + words)) > width:
            words.pop()
        # Left-to-right marks keep Persian words in their order of frequency, and their neighbours in place.
        label = " ".join(f"\u200e{word}\u200e" if right_to_left(word) else word for word in heading + words)
        shown = label[: width + slack]
        while terminal.width(shown) > width + slack:
            shown = shown[:-1]
        if shown != label:
            return f"{shown}…"
        return f"{label} …" if self.sizes[node] > len(words) else label

    def percent(self, node: int) -> str:
        """A node's support as a whole percentage without its sign, or "" if it has none."""
        return "" if math.isnan(self.support[node]) else f"{100 * self.support[node]:.0f}"

    def rows(self, settings: TreeSettings) -> tuple[int, list[Row]]:
        """The root and the rows: the top of the tree, or the part around a word, with the highest merges undone."""
        root, opened = len(self.children) - 1, set[int]()
        if settings.word is not None:
            root = class_of(self.classes, settings.word)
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


def class_of(classes: Clustering, word: str) -> int:
    if word not in classes:
        raise InputError(f"{word!r} is in no class: {suggest(word, classes.words, 'try another word')}")
    return classes[word]


def tree_note(classes: Clustering) -> str:
    """What a reader must know of where the tree came from, or "" if it was made with the classes."""
    keys = [classes.tree.origin, "edited"] if classes.tree.edited else [classes.tree.origin]
    return " ".join(TREE_NOTES[key] for key in keys if key in TREE_NOTES)


def support_note(classes: Clustering) -> str:
    if classes.support is None:
        return ""
    halves = f"{classes.reruns:,} random {'half' if classes.reruns == 1 else 'halves'} of the text"
    return f"Support, in percent, is how well a class or a branch recurs in {halves}."


def terminal_tree(classes: Clustering, settings: TreeSettings, width: int = 100) -> Iterator[str]:
    outline = Outline(classes)
    _, rows = outline.rows(settings)
    sought = None if settings.word is None else classes[settings.word]
    cell = 2 if classes.branch_support is None else 4  # the columns of a level, which may hold a branch's support
    depth = min(max(len(row.path) for row in rows), 2 * _DEEPEST // cell)
    for node, path in rows:
        # A row draws the fork where it leaves the row above, then the forks of which it is the first child.
        fork = path.rfind("1")
        cells = [("│" if bit == "0" else "").ljust(cell) for bit in path[: max(fork, 0)][-depth:]]
        marks = ["└"] * (fork >= 0) + ["┬"] * (len(path) - fork - 1)
        # Each mark leads to the next fork, and the last to the row, whose own support stands with its size.
        figures, above = [""], node
        while len(figures) < len(marks):
            above = outline.parents[above]
            figures.append(outline.percent(above))
        cells += [mark + figure.rjust(cell - 1, "─") for mark, figure in zip(marks, reversed(figures), strict=False)]
        lines = "".join(cells[-depth:]).ljust(cell * depth, "─")
        facts = _facts(outline, node)
        room = max(20, width - len(lines) - len(facts) - 6)
        words = outline.label(node, room, settings.word if node == sought else None)
        yield f"{'…' if len(path) > depth else ''}{lines}{'▶' if node == sought else '─'} {words}{facts}\n"
    for note in (tree_note(classes), support_note(classes)):
        yield from (f"{line}\n" for line in textwrap.wrap(note, width))


def _facts(outline: Outline, node: int) -> str:
    words, classes, facts = outline.sizes[node], outline.widths[node], []
    if classes > 1:
        facts.append(f"{words:,} words in {classes:,} classes")
    elif len(outline.classes) > outline.classes.k:
        facts.append("1 word" if words == 1 else f"{words:,} words")
    if percent := outline.percent(node):
        facts.append(f"support {percent}")
    return f"  ({', '.join(facts)})" if facts else ""


def newick(classes: Clustering) -> Iterator[str]:
    """The leaves are the words. A class is the node, named as in its class file, from which its words hang.

    A branch's label is its support, as a bootstrap value would be. The root's says if the tree was rebuilt.
    """
    outline = Outline(classes)
    children, heights = outline.children, outline.heights
    is_rebuilt = classes.k > 1 and classes.tree.origin != "own"
    # A tree may be too deep for recursion. The stack holds text to write, and nodes with the text that follows them.
    stack: list[tuple[int, str] | str] = [(len(children) - 1, "'rebuilt';\n" if is_rebuilt else ";\n")]
    while stack:
        item = stack.pop()
        if isinstance(item, str):
            yield item
            continue
        node, ending = item
        if children[node]:
            left, right = ((child, f":{heights[node] - heights[child]:.8g}") for child in children[node])
            stack += [f"){outline.percent(node)}{ending}", right, ",", left, "("]
        else:
            words = ",".join(f"{_quoted(word)}:0" for word in classes.members[node])
            yield f"({words}){_quoted(classes.names[node])}{ending}"


def _quoted(label: str) -> str:
    return "'" + label.replace("'", "''") + "'"


def right_to_left(word: str) -> bool:
    return any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in word)
