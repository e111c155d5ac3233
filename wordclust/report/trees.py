"""A tree as text, for the terminal or as Newick, and the choice of format for a file."""

from collections.abc import Iterator
from pathlib import Path

from wordclust.classes.clustering import Clustering
from wordclust.report.outline import Outline
from wordclust.report.settings import TreeSettings
from wordclust.runtime.errors import InputError
from wordclust.runtime.files import PathLike, write_file, write_text

PICTURES, PAGES, NEWICK = ("svg", "png", "pdf"), ("html", "htm"), ("nwk", "newick")
_DEEPEST = 24  # levels drawn in a terminal


def tree_format(path: PathLike) -> str:
    format = Path(path).suffix[1:].lower()
    if format not in (*PICTURES, *PAGES, *NEWICK):
        raise InputError(f"cannot tell a tree's format from {path}: end it in .html, .svg, .png, .pdf or .nwk")
    return format


def write_tree(classes: Clustering, path: PathLike, settings: TreeSettings) -> None:
    format = tree_format(path)
    if format in NEWICK:
        write_text(path, "".join(newick(classes)))
    elif format in PAGES:
        from wordclust.report.pages import explorer_page

        write_text(path, explorer_page(classes, settings.word))
    else:
        from wordclust.report.canvas import render
        from wordclust.report.dendrogram import dendrogram

        picture = render(lambda: dendrogram(classes, settings), format)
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
        cells = ["│ " if bit == "0" else "  " for bit in path[: max(fork, 0)][-depth:]] + ["└─"] * (fork >= 0)
        cells += ["┬─"] * min(len(path) - fork - 1, depth)
        lines = "".join(cells[-depth:]).ljust(2 * depth, "─")
        size = f"({outline.sizes[node]:,} words in {outline.widths[node]:,} classes)"
        if outline.widths[node] == 1:
            size = f"({outline.sizes[node]:,} word{'s' * (outline.sizes[node] > 1)})"
        words = outline.label(
            node, max(20, width - len(lines) - len(size) - 8), settings.word if node == sought else None
        )
        yield f"{'…' if len(path) > depth else ''}{lines}{'▶' if node == sought else '─'} {words}  {size}\n"


def newick(classes: Clustering) -> Iterator[str]:
    """The leaves are the words. A class is the node, named as in its class file, from which its words hang."""
    children = [[] for _ in range(classes.k)] + classes.tree.merges.tolist()
    heights = [0.0] * classes.k + classes.tree.heights.tolist()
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
