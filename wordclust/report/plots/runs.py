"""Plots of a result's rows: how well their models predict, and how the search for their classes went."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import cycle
from statistics import fmean
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from wordclust.experiment.results import Findings, Row
from wordclust.experiment.settings import ENSEMBLE, WORD_MODELS
from wordclust.methods.settings import METHODS
from wordclust.report.plots.canvas import (
    MOST_TICKS,
    add_legend,
    log_axis,
    new_axes,
    new_panels,
    note_left_out,
    whole_ticks,
)
from wordclust.report.settings import COLOURS, GREY, INK, PAPER
from wordclust.runtime.errors import printable

Series = dict[str, list[Row]]  # by the name in the legend

SWEEPS = {
    "k": "number of classes, k",
    "cut": "classes after the cut",
    "dims": "PCA dimensions",
    "variance": "share of variance retained",
    "window": "window",
    "order": "n-gram order",
    "share": "share of the training text",
}
_GAIN = "gain over the baseline (%)"
_MOST_RANKED = 30  # lines that fit on a page
_MOST_SERIES = 12  # as many as a comparison of every method has
_OWN_COLOURS = dict(zip(METHODS, COLOURS, strict=False)) | {ENSEMBLE: INK} | dict.fromkeys(WORD_MODELS, GREY)
_MARKERS, _DASHES = "os^Dv", ("-", "--", ":", "-.")
_LEVEL_STYLES = ("--", ":", "-.", (0, (6, 2, 1, 2, 1, 2)))


class Colours:
    """One colour for each method, in every plot of a result.

    Our own methods have the same one in every result. A user's methods and classes get those that are left, and so
    does a method under a second label.
    """

    def __init__(self, rows: Sequence[Row]) -> None:
        kinds = sorted({_kind(row) for row in rows})  # so that the ranking has no say
        own = dict(_OWN_COLOURS)
        chosen = {(label, method): own.pop(method, None) for label, method in kinds}
        chosen |= {_kind(row): GREY for row in rows if not row.uses_classes}
        spare = cycle([colour for colour in COLOURS if colour not in chosen.values()] or COLOURS)
        self._colours = {kind: colour or next(spare) for kind, colour in chosen.items()}

    def of(self, row: Row) -> str:
        return self._colours[_kind(row)]

    def styled(self, series: Series) -> Iterator[tuple[str, list[Row], dict[str, Any]]]:
        """The name, rows and style of each series. Dashes and markers tell apart those of one colour."""
        uses = Counter[str]()
        for name, rows in series.items():
            colour = self.of(rows[0])
            dashes, marker = _DASHES[uses[colour] % len(_DASHES)], _MARKERS[uses[colour] % len(_MARKERS)]
            uses[colour] += 1
            yield name, rows, {"color": colour, "linestyle": dashes, "marker": marker}


def swept(rows: Sequence[Row], key: str) -> Series:
    """The rows that have the setting `key`: a series for each combination of their other settings."""
    if key != "share":
        return _by_setting([row for row in rows if row.settings.get(key) is not None], key)
    # A default k follows the vocabulary, and so the share.
    sizes = {(row.share, row.settings["k"]) for row in rows if "k" in row.settings}
    ignored = ("share", "k") if len(sizes) == len(dict(sizes)) else ("share",)
    return _by_setting([row for row in rows if row.gain is not None], *ignored)


def _means(rows: Sequence[Row], key: str, field: str) -> dict[float, float]:
    """For each value of the setting `key`, in order, the mean of a figure over seeds."""
    figures = defaultdict(list)
    for row in rows:
        figures[row.settings[key]].append(getattr(row, field))
    return {value: fmean(figures[value]) for value in sorted(figures)}


def against(rows: Sequence[Row], key: str, colours: Colours) -> Axes:
    """Test perplexity against a setting. Shares have different vocabularies, so for them it is the gain."""
    series = swept(rows, key)
    field = "gain" if key == "share" else "perplexity"
    axes = new_axes(xlabel=SWEEPS[key], ylabel=_GAIN if key == "share" else "test perplexity")
    # Rows without the setting are levels, the worst first, since that is the baseline.
    levels = {} if key == "share" else _by_setting(row for row in reversed(rows) if row.settings.get(key) is None)
    legend = {}
    for name, same, style in colours.styled(_best_first(series)):
        means = _means(same, key, field)
        (legend[name],) = axes.plot(list(means), list(means.values()), **style)
    for (name, same), dashes in zip(levels.items(), _LEVEL_STYLES, strict=False):
        level = fmean(row.perplexity or 0 for row in same)
        legend[name] = axes.axhline(level, color=colours.of(same[0]), linestyle=dashes, linewidth=1.2)
    note_left_out(axes, len(legend), len(series) + len(levels), "settings")
    if key != "share":
        _, x, y = min(
            (valid, x, _means(same, key, field)[x])
            for same in series.values()
            for x, valid in _means(same, key, "valid_perplexity").items()
        )
        (legend["best on validation"],) = axes.plot(x, y, "o", markersize=11, fillstyle="none", color=GREY)
    ticks = sorted({row.settings[key] for same in series.values() for row in same})
    if ticks[-1] >= 8 * ticks[0]:
        log_axis(axes, ticks)
    elif len(ticks) <= MOST_TICKS:
        axes.set_xticks(ticks)
    add_legend(axes, legend)
    return axes


def _named_rows(names: Sequence[str], inches: float, xlabel: str) -> Axes:
    """Axes with a named row for each of `names`, from the top down. Each is at least `inches` high."""
    wrapped = [textwrap.fill(printable(name), 22, break_on_hyphens=False) for name in names]
    inches = max(inches, 0.1 + 0.15 * max(name.count("\n") + 1 for name in wrapped))
    axes = new_axes(inches * len(names) + 0.3, xlabel=xlabel)
    axes.set_yticks(range(len(names)), wrapped)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.locator_params("x", nbins=4)
    return axes


def ranking(result: Findings, rows: Sequence[Row], colours: Colours) -> Axes:
    """Each setting's mean test perplexity. One that is significantly behind the best has a hollow dot."""
    labels = {row.label for row in rows}
    means = [mean for mean in result.means.values() if mean.best_row in labels]
    baselines = {mean.baseline for mean in means[:_MOST_RANKED]}
    shown = [mean for place, mean in enumerate(means) if place < _MOST_RANKED or mean.best_row in baselines]
    names = [result.row(mean.best_row).name("corpus", "seed") for mean in shown]
    axes = _named_rows(names, 0.25, "mean test perplexity" if len(means) < len(rows) else "test perplexity")
    for place, mean in enumerate(shown):
        value = end = mean.perplexity
        colour = colours.of(result.row(mean.best_row))
        if mean.baseline and mean.gain_low is not None and mean.gain_high is not None:
            base = result.row(mean.baseline).perplexity or 0
            end = base * (1 - mean.gain_low / 100)
            axes.plot([base * (1 - mean.gain_high / 100), end], [place, place], color=colour, linewidth=1.4)
        else:
            axes.axvline(value, color=GREY, linestyle="--", linewidth=1)
        inside = PAPER if mean.tied_with_best is False else colour
        axes.plot(value, place, "o", color=colour, markerfacecolor=inside, markersize=5.5)
        axes.annotate(f"{value:,.1f}", (end, place), (6, 0), textcoords="offset points", va="center")
    note_left_out(axes, len(shown), len(means), "settings")
    low, high = axes.get_xlim()
    axes.set_xlim(low, high + 0.25 * (high - low))
    return axes


def _paired_bars(
    rows: Sequence[Row], pair: Mapping[str, Callable[[Row], float]], xlabel: str, colours: Colours
) -> Axes:
    """Two figures for each of the `_representatives`: a full bar, and a pale one."""
    shown = [row for (row,) in _representatives(rows).values()]
    axes = _named_rows([row.name("corpus") for row in shown], 0.38, xlabel)
    legend = {}
    for shift, alpha, (name, figure) in zip((-0.2, 0.2), (1, 0.4), pair.items(), strict=True):
        places, values = np.arange(len(shown)) + shift, list(map(figure, shown))
        bars = axes.barh(places, values, 0.38, color=list(map(colours.of, shown)), alpha=alpha)
        axes.bar_label(bars, fmt="%.1f", padding=3)
        legend[name] = Patch(facecolor=GREY, alpha=alpha)
    axes.margins(x=0.25)
    axes.grid(False, axis="y")
    note_left_out(axes, len(shown), len(rows), "runs")
    add_legend(axes, legend)
    return axes


def _percent_below(value: Any, baseline: Any) -> float:
    return float(100 * (1 - value / baseline))


def unseen(result: Findings, rows: Sequence[Row], colours: Colours) -> Axes:
    def gain(field: str, row: Row) -> float:
        return _percent_below(getattr(row, field), getattr(result.row(row.baseline or ""), field))

    pair = {f"{kind} in training": partial(gain, f"{kind}_bigram_perplexity") for kind in ("unseen", "seen")}
    return _paired_bars(rows, pair, _GAIN, colours)


def tags(rows: Sequence[Row], colours: Colours) -> Axes:
    pair: dict[str, Callable[[Row], float]] = {
        "many-to-one": lambda row: 100 * (row.many_to_one or 0),
        "V-measure": lambda row: 100 * (row.v_measure or 0),
    }
    return _paired_bars(rows, pair, "agreement with tags (%)", colours)


def by_frequency(result: Findings, rows: Sequence[Row], colours: Colours) -> Axes:
    axes = new_axes(xlabel="the word's count in training (test tokens)", ylabel=_GAIN)
    tokens = rows[0].tokens_by_frequency
    bands = [band for band, count in tokens.items() if count >= 0.001 * sum(tokens.values())]  # the rest are noise
    legend = {}
    for name, (row,), style in colours.styled(_representatives(rows)):
        ours, theirs = row.perplexity_by_frequency, result.row(row.baseline or "").perplexity_by_frequency
        (legend[name],) = axes.plot([_percent_below(ours[band], theirs[band]) for band in bands], **style)
    axes.set_xticks(range(len(bands)), [f"{band}\n({tokens[band]:,})" for band in bands])
    axes.axhline(0, color=GREY, linewidth=1)
    note_left_out(axes, len(legend), len(rows), "runs")
    add_legend(axes, legend)
    return axes


def _scatter(axes: Axes, rows: Sequence[Row], colours: Colours, points: Callable[[list[Row]], Any]) -> None:
    """For each method, the `points` of its rows. Shapes tell them apart in grey print too."""
    methods, legend = _by_method(rows), {}
    for (name, same), marker in zip(_best_first(methods).items(), cycle(_MARKERS)):
        (legend[name],) = axes.plot(*np.array(points(same)).T, marker, markersize=6, color=colours.of(same[0]))
    note_left_out(axes, len(legend), len(methods), "methods")
    add_legend(axes, legend)


def against_time(rows: Sequence[Row], colours: Colours) -> Axes:
    axes = new_axes(xlabel="seconds to find the classes", ylabel=_GAIN)
    _scatter(axes, rows, colours, lambda same: [(max(row.seconds or 0, 0.001), row.gain) for row in same])
    log_axis(axes)
    return axes


def by_corpus(result: Findings, ranked: Mapping[str, Sequence[Row]], colours: Colours) -> Axes:
    """The gain of each method's best setting on each corpus, as a mean over seeds. `ranked` is by corpus."""

    def gains(rows: list[Row]) -> Iterator[tuple[float | None, int]]:
        for place, corpus in enumerate(ranked):
            if means := [result.means[row.name("seed")] for row in rows if row.corpus == corpus]:
                yield min(means, key=lambda mean: mean.valid_perplexity).gain, place

    axes = _named_rows(list(ranked), 0.34, _GAIN)
    compared = [row for rows in ranked.values() for row in rows if row.gain is not None]
    _scatter(axes, compared, colours, lambda same: list(gains(same)))
    axes.axvline(0, color=GREY, linewidth=1)
    return axes


def elbow(rows: Sequence[Row], colours: Colours) -> Axes:
    axes = new_axes(xlabel="number of classes, k", ylabel="distortion")
    series, legend = _by_setting(rows, "k", "cut"), {}
    for name, same, style in colours.styled(_best_first(series)):
        cuts = max(same, key=lambda row: row.k or 0).distortion_by_cut
        (legend[name],) = axes.plot(list(cuts), list(cuts.values()), linewidth=1.3, markevery=[], **style)
        axes.plot(*np.array([(row.k, row.distortion) for row in same]).T, style["marker"], color=style["color"])
    note_left_out(axes, len(legend), len(series), "settings")
    whole_ticks(axes)
    add_legend(axes, legend)
    return axes


def convergence(rows: Sequence[Row], colours: Colours) -> Axes:
    """A panel for each objective, since their scales have nothing in common."""
    shown = _representatives(rows)
    objectives = list(dict.fromkeys(row.objective for (row,) in shown.values()))
    panels = dict(zip(objectives, new_panels(len(objectives), 0.9), strict=True))
    legend = {}
    for name, (row,), style in colours.styled(shown):
        steps, change = range(1, len(row.history) + 1), np.subtract(row.history, row.history[0])
        (legend[name],) = panels[row.objective].plot(steps, change, markevery=[], **style)
    for objective, axes in panels.items():
        axes.set_title(textwrap.fill(f"change in {objective}", 46), loc="left")
        whole_ticks(axes)
    last = panels[objectives[-1]]
    last.set_xlabel("step")
    note_left_out(last, len(legend), len(rows), "runs")
    add_legend(last, legend)
    return last


def _kind(row: Row) -> tuple[str, str]:
    return row.block_label or "", row.method


def _by_setting(rows: Iterable[Row], *ignored: str) -> Series:
    """The rows of one corpus, with those that differ only in their seed and the `ignored` settings together."""
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.name("corpus", "seed", *ignored)].append(row)
    return dict(grouped)


def _by_method(rows: Iterable[Row]) -> Series:
    """Each label counts as a method of its own."""
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.name(*(row.varied.keys() - {"method"}))].append(row)
    return dict(grouped)


def _best_first(series: Series) -> Series:
    """As many as a legend can hold."""
    return dict(list(series.items())[:_MOST_SERIES])


def _representatives(rows: Sequence[Row]) -> Series:
    """The best row of each method or, where there are few methods, of each setting."""
    methods = _by_method(rows)
    series = methods if len(methods) > 2 else _by_setting(rows)
    return _best_first({same[0].name("corpus"): same[:1] for same in series.values()})
