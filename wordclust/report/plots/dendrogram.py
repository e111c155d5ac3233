"""A dendrogram as a picture."""

import textwrap

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from wordclust.classes.clustering import Clustering
from wordclust.report.canvas import Picture
from wordclust.report.settings import COLOURS, GREY, INK, TreeSettings
from wordclust.report.trees import Outline
from wordclust.runtime.errors import printable

_ROW_INCHES = 0.19
_COLOURED_GROUPS = 7  # at most
_LABEL_COLUMNS = 58


def dendrogram(classes: Clustering, settings: TreeSettings, title: str = "") -> Axes:
    """The root is on the left. A folded node is a wedge from its own height."""
    outline = Outline(classes)
    root, rows = outline.rows(settings)
    heights, sought = outline.heights, None if settings.word is None else outline.class_of(settings.word)

    # Rows are one apart. A fork lies midway between its children, which have lower numbers than it.
    places = {row.node: float(place) for place, row in enumerate(rows)}
    forks = []
    for node in range(classes.k, root + 1):
        if node not in places and all(child in places for child in outline.children[node]):
            places[node] = sum(places[child] for child in outline.children[node]) / 2
            forks.append(node)

    # The highest forks are a grey trunk, and each branch that leaves it takes the next colour.
    colours, used = {root: GREY}, 0
    trunk = set(forks[-(_COLOURED_GROUPS - 1) :][-max(1, len(forks) // 4) :])
    lines, line_colours = [], []
    for node in reversed(forks):
        for child in outline.children[node]:
            colours[child] = colours[node]
            if node in trunk and child not in trunk:
                colours[child], used = COLOURS[used % len(COLOURS)], used + 1
            lines.append(
                [(heights[node], places[node]), (heights[node], places[child]), (heights[child], places[child])]
            )
            line_colours.append(colours[child])

    picture = Picture((3.2, _ROW_INCHES * (len(rows) + 1)))
    picture.grows = True  # to hold the words beside the axes
    axes = picture.add_axes((0, 0, 1, 1), xlabel=outline.tree.measure)
    axes.add_collection(LineCollection(lines, colors=line_colours, linewidths=1.2, clip_on=False))
    wedges = [[(heights[node], places[node]), (0, places[node] - 0.36), (0, places[node] + 0.36)] for node, _ in rows]
    axes.add_collection(PolyCollection(wedges, facecolors=[colours[node] for node, _ in rows], alpha=0.3, linewidths=0))
    for node, _ in rows:
        label = outline.label(node, _LABEL_COLUMNS, settings.word if node == sought else None)
        weight = "bold" if node == sought else "normal"
        at = axes.get_yaxis_transform()
        axes.text(1.015, places[node], label, transform=at, va="center", size=8.5, color=INK, weight=weight)
    axes.set(xlim=(1.02 * heights[root] or 1, 0), ylim=(len(rows) - 0.3, -0.7), yticks=[])
    axes.spines["left"].set_visible(False)
    axes.set_title(textwrap.fill(printable(title), 90), loc="left")
    return axes
