"""A tree as text, for the terminal or as Newick, and the choice of format for a file."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from wordclust.classes.clustering import Clustering
from wordclust.report.settings import TreeSettings
from wordclust.report.trees.outline import Outline
from wordclust.runtime.errors import InputError
from wordclust.runtime.files import PathLike, write_file, write_text

PICTURES, PAGES, NEWICK = ("svg", "png", "pdf"), ("html", "htm"), ("nwk", "newick")
_DEEPEST = 24  # levels drawn in a terminal


def tree_format(path: PathLike) -> str:
    format = Path(path).suffix[1:].lower()
    if format not in (*PICTURES, *PAGES, *NEWICK):
        raise InputError(f"cannot tell a tree's format from {path}: end it in .html, .svg, .png, .pdf or .nwk")
    return format


def write_tree(classes: Clustering, path: PathLike, settings: TreeSettings, remark: str = "") -> None:
    """`remark` is printed on a page or a picture."""
    format = tree_format(path)
    if format in NEWICK:
        write_text(path, "".join(newick(classes)))
    elif format in PAGES:
        from wordclust.report.html.pages import explorer_page

        write_text(path, explorer_page(classes, settings.word, remark))
    else:
        from wordclust.report.canvas import render, styled
        from wordclust.report.trees.dendrogram import dendrogram

        picture = render(styled(lambda: dendrogram(classes, settings, remark)), format)
        with write_file(path) as stream:
            stream.write(picture)


def terminal_tree(classes: Clustering, settings: TreeSettings, width: int = 100) -> Iterator[str]:
    outline = Outline(classes)
    _, rows = outline.branches(settings)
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


def changes(read: Clustering, drawn: Clustering) -> str:
    """How the classes that are `drawn` over a corpus differ from those that were `read`, or "" if they do not."""
    unlisted = read.positions(drawn.words) < 0
    kept = drawn.positions(read.words) >= 0
    sentences = []
    if not kept.all():
        sentences.append(f"Left out, since the corpus lacks them: {np.sum(~kept):,} of the {len(read):,} words")
        if emptied := read.k - len(np.unique(read.labels[kept])):
            sentences[-1] += f", and with them {emptied:,} of the {read.k:,} classes"
    if unlisted.any():
        homes = np.unique(drawn.labels[unlisted])
        where = "to classes that were there"
        if not np.isin(homes, drawn.labels[~unlisted]).all():
            where = f"as the extra class {drawn.names[homes[0]]}"
        sentences.append(f"Added {where}: {unlisted.sum():,} of the corpus's {len(drawn):,} words, which had no class")
    return " ".join(f"{sentence}." for sentence in sentences)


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
