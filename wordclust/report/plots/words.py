"""Pictures of words: their dendrogram, their map, and the variance that their vectors retain."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy
from wcwidth import wcswidth

from wordclust.classes.clustering import Clustering
from wordclust.experiment.results import Row, WordMap
from wordclust.report.plots.canvas import add_caption, add_legend, new_axes, note_left_out, whole_ticks
from wordclust.report.settings import COLOURS, GREY, INK, TreeSettings
from wordclust.report.trees import Outline, support_note, tree_note
from wordclust.runtime.errors import printable

_TREE_WIDTH, _TREE_SHARE = 8.0, 0.36  # the inches of a dendrogram, and the share of them that its branches take
_ROW_HEIGHT, _AVERAGE_LETTER = 0.0224, 0.008  # inches for each point of the type's size
_COLOURED_GROUPS = 7  # at most
_LETTER, _LINE = 0.078, 0.15  # inches that a label takes
_VECTOR_SETTINGS = ("weighting", "window", "contexts", "context_words", "weighted", "scale")


def dendrogram(classes: Clustering, settings: TreeSettings, title: str = "") -> Axes:
    """The root is on the left. A folded node is a wedge from its own height. Each row has its size and its words."""
    outline = Outline(classes)
    root, rows = outline.rows(settings)
    heights, width = outline.heights, settings.width or _TREE_WIDTH
    size = 8.5 if width >= 5 else 7.0  # of the words, in points

    # Rows are one apart. A fork lies midway between its children, which have lower numbers than it.
    places = {row.node: float(place) for place, row in enumerate(rows)}
    forks = []
    for node in range(classes.k, root + 1):
        if node not in places and all(child in places for child in outline.children[node]):
            places[node] = sum(places[child] for child in outline.children[node]) / 2
            forks.append(node)
    colours, groups = _branch_colours(outline, root, forks)
    branches = [(node, child) for node in forks for child in outline.children[node]]
    lines = [[(heights[a], places[a]), (heights[a], places[b]), (heights[b], places[b])] for a, b in branches]

    tree_width = _TREE_SHARE * width
    measure = textwrap.fill(classes.tree.measure, int(tree_width / (_AVERAGE_LETTER * size)))
    axes = new_axes(_ROW_HEIGHT * size * (len(rows) + 1), width)
    axes.set_xlabel(measure, size=size, loc="left", multialignment="left")
    axes.add_collection(LineCollection(lines, colors=[colours[b] for _, b in branches], linewidths=1.2, clip_on=False))
    wedges = [[(heights[node], places[node]), (0, places[node] - 0.36), (0, places[node] + 0.36)] for node, _ in rows]
    axes.add_collection(PolyCollection(wedges, facecolors=[colours[node] for node, _ in rows], alpha=0.3, linewidths=0))
    for node in filter(outline.percent, forks):
        # A fork's support stands on the outer side of its branch, which the parent's line does not cross.
        is_lower = places[node] > places.get(outline.parents[node], places[node])
        side, shift = ("top", -1.5) if is_lower else ("bottom", 0.5)
        look: dict[str, Any] = {"textcoords": "offset points", "ha": "right", "va": side, "size": size - 1.5}
        axes.annotate(outline.percent(node), (heights[node], places[node]), (-1.5, shift), **look)
    _label_rows(axes, outline, [node for node, _ in rows], settings.word, size, width - tree_width)
    axes.set(xlim=(1.02 * heights[root] or 1, 0), ylim=(len(rows) - 0.3, -0.7), yticks=[])
    axes.xaxis.set_major_locator(MaxNLocator(max(2, int(1.8 * tree_width)), steps=[1, 2, 5, 10]))
    axes.tick_params(labelsize=size)
    axes.spines["left"].set_visible(False)
    heading = textwrap.fill(printable(title), int(0.95 * width / (_AVERAGE_LETTER * size)))
    axes.set_title(heading, loc="left", size=size, pad=2 * size)

    notes = [f"Colours mark the {groups} main branches." if groups else ""]
    if any(node >= classes.k for node, _ in rows):
        notes.append("A wedge stands for several classes.")
    add_caption(axes, " ".join(filter(None, [*notes, support_note(classes), tree_note(classes)])), width, size=7)
    return axes


def _branch_colours(outline: Outline, root: int, forks: list[int]) -> tuple[dict[int, str], int]:
    """Each node's colour, and how many there are: one for each branch off the grey trunk of the highest forks."""
    colours, used = {root: GREY}, 0
    trunk = set(forks[-min(max(1, len(forks) // 4), _COLOURED_GROUPS - 1) :])
    for node in reversed(forks):
        for child in outline.children[node]:
            colours[child] = colours[node]
            if node in trunk and child not in trunk:
                colours[child], used = COLOURS[used % len(COLOURS)], used + 1
    return colours, used


def _label_rows(axes: Axes, outline: Outline, nodes: list[int], word: str | None, size: float, room: float) -> None:
    """In `room` inches to the right of the tree: columns of figures under their headings, and then each row's words."""

    def write(text: str, inches: float, row: float, **look: Any) -> None:
        at = offset_copy(axes.get_yaxis_transform(), cast(Figure, axes.figure), inches)
        axes.text(1, row, text, transform=at, va="center", **look)

    columns = {}
    if any(outline.sizes[node] != 1 for node in nodes):
        columns["words"] = [f"{outline.sizes[node]:,}" for node in nodes]
    if outline.classes.support is not None:
        columns["support"] = list(map(outline.percent, nodes))
    used, letter = 0.0, _AVERAGE_LETTER * size
    for heading, figures in columns.items():
        used += letter * max(len(heading), 1 + max(map(len, figures)))
        write(heading, used, -1.1, ha="right", size=size - 1.5, color=GREY)
        for row, figure in enumerate(figures):
            write(figure, used, row, ha="right", size=size, color=GREY)

    sought = None if word is None else outline.classes[word]
    fitting = int((room - used) / letter) - 3
    for row, node in enumerate(nodes):
        label = outline.label(node, fitting, word if node == sought else None, slack=0)
        write(label, used + 1.2 * letter, row, size=size, color=INK, weight="bold" if node == sought else "normal")


def word_map(found: WordMap, width: float = 10.5, every_word: bool = False) -> Axes:
    """Earlier words are labelled first. One that would cover another stays a dot or, for `every_word`, moves aside."""
    height = max(3.7, 0.51 * width)
    axes = new_axes(height, width, xlabel="first component", ylabel="second component")
    classes = np.zeros(len(found.words), int) if found.classes is None else found.classes
    colours = [GREY if label < 0 else COLOURS[label % len(COLOURS)] for label in classes.tolist()]
    axes.scatter(found.points[:, 0], found.points[:, 1], s=10, c=colours, alpha=0.45, linewidths=0)
    axes.margins(0.06)
    axes.grid(False)
    if found.classes is not None:
        caption = "The words of a class have one colour."
        if classes.max() >= len(COLOURS):
            caption += f" The {len(COLOURS)} colours are used again for further classes."
        if classes.min() < 0:
            caption += " Grey words are in no class."
        add_caption(axes, caption, width)

    # In inches: the axes, less their ticks; each label, to the right of its point; and where each point will lie.
    size, gap = np.array([width - 0.7, height]), 0.2 if every_word else 0.04
    labels = [printable(word[:30]) for word in found.words]
    lengths = [_LETTER * wcswidth(label) + 0.06 for label in labels]
    left, right = axes.get_xlim()
    room = min(gap + max(lengths), size[0] / 2) if every_word else 0.4
    axes.set_xlim(left, left + (right - left) * size[0] / (size[0] - room))
    low, high = np.array([axes.get_xlim(), axes.get_ylim()]).T
    places = (found.points - low) / (high - low) * size
    taken = np.zeros((0, 3))  # the left, right and y of each label so far
    for label, length, point, (x, y), colour in zip(labels, lengths, found.points, places, colours, strict=True):
        end = x + length
        rivals = taken[(taken[:, 0] < end) & (taken[:, 1] > x), 2]
        shift = _free_shift(y, rivals, size[1], 2 * len(rivals) if every_word else 0)
        if shift is not None and (every_word or end < size[0]):
            taken = np.vstack([taken, (x, end, y + shift)])
            look: dict[str, Any] = {"color": colour, "va": "center", "in_layout": False}
            axes.annotate(label, point, (72 * gap, 72 * shift), textcoords="offset points", **look)
            if every_word:
                tip = point + np.array([0.9 * gap, shift]) * (high - low) / size
                axes.plot(*np.array([point, tip]).T, color=colour, linewidth=0.4, scalex=False, scaley=False)
    return axes


def _free_shift(y: float, rivals: np.ndarray, height: float, most_lines: int) -> float | None:
    """The least move from `y`, in whole lines, that clears the labels at `rivals`; within the axes if that can be."""
    shifts = _LINE * np.arange(-most_lines, most_lines + 1)
    free = shifts[(np.abs(rivals - y - shifts[:, None]) > 0.95 * _LINE).all(axis=1)].tolist()
    return min(free, key=lambda shift: (not _LINE / 2 < y + shift < height - _LINE / 2, abs(shift)), default=None)


def variance_curves(rows: Sequence[Row]) -> dict[str, list[float]]:
    """The longest curve for each way in which the rows' vectors were made."""
    differing = [name for name in _VECTOR_SETTINGS if len({row.settings.get(name) for row in rows}) > 1]
    return {
        " ".join(f"{name}={row.settings.get(name)}" for name in differing): row.retained_variance
        for row in sorted(rows, key=lambda row: len(row.retained_variance))
    }


def variance(curves: Mapping[str, Sequence[float]]) -> Axes:
    """Each curve holds the share of variance that the first 1, 2, ... components retain."""
    axes = new_axes(xlabel="components", ylabel="variance retained (%)")
    legend = {name: axes.plot(100 * np.array([0, *curves[name]]))[0] for name in list(curves)[: len(COLOURS)]}
    note_left_out(axes, len(legend), len(curves), "kinds of vectors")
    axes.set_ylim(0, 101)
    whole_ticks(axes)
    if len(legend) > 1:
        add_legend(axes, legend)
    return axes
