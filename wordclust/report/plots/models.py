"""Plots of how well models predict."""

import textwrap
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from wordclust.experiment.results.findings import Findings, Row
from wordclust.report.canvas import MOST_TICKS, add_legend, log_axis, new_axes
from wordclust.report.palette import COLOURS, GREY, PAPER
from wordclust.report.plots.series import MOST_SERIES, Series, coloured, families, first, varied
from wordclust.runtime.errors import printable

SWEEPS = {
    "k": "number of classes, k",
    "dims": "PCA dimensions",
    "variance": "share of variance retained",
    "window": "window",
    "order": "n-gram order",
    "share": "share of the training text",
}
_GAIN = "gain over the baseline (%)"
_MOST_RANKED = 30
_LEVEL_STYLES = ("--", ":", "-.", (0, (6, 2, 1, 2, 1, 2)))


def swept(rows: Sequence[Row], key: str) -> Series:
    """The rows that have the setting `key`: a series for each combination of their other settings."""
    if key != "share":
        return families([row for row in rows if row.settings.get(key) is not None], key)
    # A default k follows the vocabulary, and so the share.
    sizes = {(row.share, row.settings["k"]) for row in rows if "k" in row.settings}
    ignored = ("share", "k") if len(sizes) == len(dict(sizes)) else ("share",)
    return families([row for row in rows if row.gain is not None], *ignored)


def _means(rows: Sequence[Row], key: str, field: str) -> dict[float, float]:
    """For each value of the setting `key`, in order, the mean of a figure over seeds."""
    figures = defaultdict(list)
    for row in rows:
        figures[row.settings[key]].append(getattr(row, field))
    return {value: fmean(figures[value]) for value in sorted(figures)}


def against(rows: Sequence[Row], key: str) -> Axes:
    """Test perplexity against a setting. Shares have different vocabularies, so for them it is the gain."""
    series = swept(rows, key)
    field = "gain" if key == "share" else "perplexity"
    axes = new_axes(xlabel=SWEEPS[key], ylabel=_GAIN if key == "share" else "test perplexity")
    legend = {}
    for name, same, colour in coloured(first(series)):
        means = _means(same, key, field)
        (legend[name],) = axes.plot(list(means), list(means.values()), "o-", color=colour)
    if key != "share":
        levels = families(row for row in reversed(rows) if row.settings.get(key) is None)
        for (name, same), style in zip(levels.items(), _LEVEL_STYLES, strict=False):
            level = fmean(row.perplexity or 0 for row in same)
            legend[name] = axes.axhline(level, color=GREY, linestyle=style, linewidth=1.2)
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
    axes = new_axes(inches * len(names) + 0.8, xlabel=xlabel)
    axes.set_yticks(range(len(names)), wrapped)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.locator_params("x", nbins=4)
    return axes


def ranking(result: Findings, rows: Sequence[Row]) -> Axes:
    """Each row's test perplexity. A row that is significantly behind the best has a hollow dot."""
    baselines = {row.baseline for row in rows[:_MOST_RANKED]}
    rows = [row for place, row in enumerate(rows) if place < _MOST_RANKED or row.label in baselines]
    axes = _named_rows([row.name("corpus") for row in rows], 0.25, "test perplexity")
    for place, row in enumerate(rows):
        value = end = row.perplexity or 0
        colour = COLOURS[0] if row.baseline else GREY
        if row.baseline and row.gain_low is not None and row.gain_high is not None:
            base = result.row(row.baseline).perplexity or 0
            end = base * (1 - row.gain_low / 100)
            axes.plot([base * (1 - row.gain_high / 100), end], [place, place], color=colour, linewidth=1.4)
        else:
            axes.axvline(value, color=GREY, linestyle="--", linewidth=1)
        inside = PAPER if row.tied_with_best is False else colour
        axes.plot(value, place, "o", color=colour, markerfacecolor=inside, markersize=5.5)
        axes.annotate(f"{value:,.1f}", (end, place), (6, 0), textcoords="offset points", va="center")
    low, high = axes.get_xlim()
    axes.set_xlim(low, high + 0.25 * (high - low))
    return axes


def _paired_bars(rows: Sequence[Row], pair: Mapping[str, Sequence[float]], xlabel: str) -> Axes:
    axes = _named_rows([row.name("corpus") for row in rows], 0.38, xlabel)
    legend: dict[str, Any] = {}
    for shift, (name, values) in zip((-0.2, 0.2), pair.items(), strict=True):
        legend[name] = axes.barh(np.arange(len(rows)) + shift, values, 0.38)
        axes.bar_label(legend[name], fmt="%.1f", padding=3)
    axes.margins(x=0.25)
    axes.grid(False, axis="y")
    add_legend(axes, legend)
    return axes


def _percent_below(value: Any, baseline: Any) -> float:
    return float(100 * (1 - value / baseline))


def unseen(result: Findings, rows: Sequence[Row]) -> Axes:
    def gains(field: str) -> list[float]:
        return [_percent_below(getattr(row, field), getattr(result.row(row.baseline or ""), field)) for row in rows]

    pair = {f"{kind} in training": gains(f"{kind}_bigram_perplexity") for kind in ("unseen", "seen")}
    return _paired_bars(rows, pair, _GAIN)


def tags(rows: Sequence[Row]) -> Axes:
    pair = {
        "many-to-one": [100 * (row.many_to_one or 0) for row in rows],
        "V-measure": [100 * (row.v_measure or 0) for row in rows],
    }
    return _paired_bars(rows, pair, "agreement with tags (%)")


def by_frequency(result: Findings, rows: Sequence[Row]) -> Axes:
    axes = new_axes(xlabel="the word's count in training (test tokens)", ylabel=_GAIN)
    tokens = rows[0].tokens_by_frequency
    bands = [band for band, count in tokens.items() if count >= 0.001 * sum(tokens.values())]  # the rest are noise
    legend = {}
    for name, (row,), colour in coloured({row.name("corpus"): [row] for row in varied(rows)}):
        ours, theirs = row.perplexity_by_frequency, result.row(row.baseline or "").perplexity_by_frequency
        (legend[name],) = axes.plot([_percent_below(ours[band], theirs[band]) for band in bands], "o-", color=colour)
    axes.set_xticks(range(len(bands)), [f"{band}\n({tokens[band]:,})" for band in bands])
    axes.axhline(0, color=GREY, linewidth=1)
    add_legend(axes, legend)
    return axes


def _by_method(rows: Sequence[Row]) -> Series:
    methods = dict.fromkeys(row.method for row in rows)
    return first({method: [row for row in rows if row.method == method] for method in methods}, 2 * MOST_SERIES)


def _marker(number: int) -> str:
    """Shapes tell series apart in grey print, and after the colours have run out."""
    return "os^Dv"[(number + number // MOST_SERIES) % 5]


def against_time(rows: Sequence[Row]) -> Axes:
    axes = new_axes(xlabel="seconds to find the classes", ylabel=_GAIN)
    legend = {}
    for number, (method, same, colour) in enumerate(coloured(_by_method(rows))):
        seconds, gains = [max(row.seconds or 0, 0.001) for row in same], [row.gain or 0 for row in same]
        (legend[method],) = axes.plot(seconds, gains, _marker(number), markersize=6, color=colour)
    log_axis(axes)
    add_legend(axes, legend)
    return axes


def by_corpus(ranked: Mapping[str, Sequence[Row]]) -> Axes:
    """The gain of each method's best setting on each corpus, as a mean over seeds. `ranked` is by corpus."""
    axes = _named_rows(list(ranked), 0.34, _GAIN)
    compared = [row for rows in ranked.values() for row in rows if row.gain is not None]
    legend = {}
    for number, (method, same, colour) in enumerate(coloured(_by_method(compared))):
        for place, corpus in enumerate(ranked):
            if settings := families(row for row in same if row.corpus == corpus).values():
                seeds = min(settings, key=lambda rows: fmean(row.valid_perplexity or 0 for row in rows))
                gain = fmean(row.gain or 0 for row in seeds)
                (legend[method],) = axes.plot(gain, place, _marker(number), markersize=6, color=colour)
    axes.axvline(0, color=GREY, linewidth=1)
    add_legend(axes, legend)
    return axes
