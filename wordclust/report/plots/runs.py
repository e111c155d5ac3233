"""Plots of a result's rows: how well their models predict, and how the search for their classes went."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import cycle
from statistics import fmean
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from wordclust.experiment.results import Findings, Row, Spread
from wordclust.experiment.settings import ENSEMBLE, ONE_CLASS, WORD_MODELS
from wordclust.methods.settings import METHODS
from wordclust.report.captions import doubted, steps_phrase
from wordclust.report.plots.canvas import add_legend, log_axis, new_axes, new_panels, note_left_out, whole_ticks
from wordclust.report.settings import COLOURS, GREY, INK, PAPER
from wordclust.runtime.errors import printable

Series = dict[str, list[Row]]  # by the name in the legend
_Points = Callable[[list[Row]], Sequence[tuple[Any, Any]]]  # gives the x and y of some rows

SWEEPS = {
    "k": "number of classes, k",
    "cut": "classes after the cut",
    "dims": "PCA dimensions",
    "variance": "share of variance retained",
    "window": "window",
    "order": "n-gram order",
    "share": "share of the training text",
}
_GAIN = "gain (%)"
_MOST_RANKED = 30  # lines that fit on a page
_MOST_TICKS = 8  # whose numbers fit side by side in a plot's width
_MOST_SERIES = 12  # as many as a comparison of every method has
_OWN_COLOURS = (
    dict(zip(METHODS, COLOURS, strict=False)) | {ENSEMBLE: INK} | dict.fromkeys((ONE_CLASS, *WORD_MODELS), GREY)
)
_PALE = 0.35  # the opacity of whatever shows a method alone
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
        """The name, rows and style of the best series. Dashes and markers tell apart those of one colour."""
        uses = Counter[str]()
        for name, rows in _best(series).items():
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
    return _by_setting([row for row in rows if row.uses_classes and row.gain is not None], *ignored)


def _means(rows: Sequence[Row], key: str, field: str) -> dict[float, float]:
    """For each value of the setting `key`, in order, the mean of a figure over seeds."""
    by_value = _grouped(rows, lambda row: row.settings[key])
    return {value: fmean(row.figure(field) for row in by_value[value]) for value in sorted(by_value)}


def _curves(axes: Axes, series: Series, key: str, field: str, colours: Colours, scale: int = 1) -> dict[str, Artist]:
    """Draw a figure against the setting `key`: a curve for each series, and a pale one for its method alone.

    Returns the legend's entries.
    """

    def curve(rows: Sequence[Row], field: str, **style: Any) -> Artist:
        means = _means(rows, key, field)
        return axes.plot(list(means), [scale * mean for mean in means.values()], **style)[0]

    legend = {name: curve(same, field, **style) for name, same, style in colours.styled(series)}
    for _, same, style in colours.styled(series):
        if same[0].steps:
            curve(same, f"{field}_alone", alpha=_PALE, **style)
    _tick_at(axes, {row.settings[key] for same in series.values() for row in same})
    return legend


def against(rows: Sequence[Row], key: str, colours: Colours) -> Axes:
    """Test perplexity against a setting. Shares have different vocabularies, so for them it is the gain."""
    series, is_share = swept(rows, key), key == "share"
    axes = new_axes(xlabel=SWEEPS[key], ylabel=_GAIN if is_share else "test perplexity")
    legend = _curves(axes, series, key, "gain" if is_share else "perplexity", colours)
    # Rows without the setting are level lines. The worst come first, since the baseline is among them.
    levels = {} if is_share else _by_setting(row for row in reversed(rows) if row.settings.get(key) is None)
    for (name, same), dashes in zip(levels.items(), _LEVEL_STYLES, strict=False):
        style: dict[str, Any] = {"color": colours.of(same[0]), "linestyle": dashes, "linewidth": 1.2}
        legend[name] = axes.axhline(fmean(row.figure("perplexity") for row in same), **style)
        if same[0].steps:
            axes.axhline(fmean(row.figure("perplexity_alone") for row in same), alpha=_PALE, **style)
    note_left_out(axes, len(legend), len(series) + len(levels), "settings")
    if not is_share:
        _, x, y = min(
            (valid, x, _means(same, key, "perplexity")[x])
            for same in series.values()
            for x, valid in _means(same, key, "valid_perplexity").items()
        )
        (legend["best on validation"],) = axes.plot(x, y, "o", markersize=11, fillstyle="none", color=GREY)
    add_legend(axes, legend | _two_ways(rows, linestyle="-"))
    return axes


def tags_against(rows: Sequence[Row], key: str, colours: Colours) -> Axes:
    """Pairwise precision and recall by word types, against a setting such as k."""
    series, (upper, lower) = swept(rows, key), new_panels(2, 1.5)
    for axes, measure in ((upper, "precision"), (lower, "recall")):
        legend = _curves(axes, series, key, f"type_pairwise_{measure}", colours, scale=100)
        axes.set(ylabel=f"{measure} of word pairs (%)", ylim=(0, None))
    lower.set_xlabel(SWEEPS[key])
    note_left_out(upper, len(legend), len(series), "settings")
    add_legend(lower, legend | _two_ways(rows, linestyle="-"))
    return lower


def _tick_at(axes: Axes, values: Iterable[float], may_be_logarithmic: bool = True) -> None:
    """Put the x axis's ticks at the values that ran, or at as many of them as can be read side by side."""
    ticks = sorted(values)
    is_logarithmic = may_be_logarithmic and ticks[-1] >= 8 * ticks[0]
    places = np.log(ticks) if is_logarithmic else np.array(ticks)
    kept = [0]
    for index in range(1, len(ticks)):
        if places[index] - places[kept[-1]] >= (places[-1] - places[0]) / (_MOST_TICKS + 1):
            kept.append(index)
    if is_logarithmic:
        log_axis(axes)
    axes.set_xticks([ticks[index] for index in kept])
    axes.set_xticks(ticks, labels=[""] * len(ticks), minor=True)


def _two_ways(rows: Sequence[Row], **style: Any) -> dict[str, Artist]:
    """The legend's entries for a method alone and after the steps, if any step ran."""
    if not (after := steps_phrase(rows)):
        return {}
    entries = {f"full: {after}": 1, "pale: the method alone": _PALE}
    return {name: Line2D([], [], color=INK, alpha=alpha, **style) for name, alpha in entries.items()}


def _after_steps(label: str, rows: Sequence[Row]) -> str:
    """An axis's label, for a plot that does not show the methods alone."""
    return f"{label}, {after}" if (after := steps_phrase(rows)) else label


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
    names = [doubted(row.name("corpus", "seed"), row) for row in (result.row(mean.best_row) for mean in shown)]
    has_steps = bool(steps_phrase(rows))
    label = "mean test perplexity" if len(means) < len(rows) else "test perplexity"
    axes = _named_rows(names, 0.36 if has_steps else 0.25, label)
    for place, mean in enumerate(shown):
        if has_steps and mean.perplexity_alone is not None:
            _dot(axes, result, mean, "", place - 0.2, colours)
            _dot(axes, result, mean, "_alone", place + 0.2, colours)
        else:
            _dot(axes, result, mean, "", place, colours)
    if has_steps:
        add_legend(axes, _two_ways(rows, marker="o"))
    note_left_out(axes, len(shown), len(means), "settings")
    low, high = axes.get_xlim()
    axes.set_xlim(low, high + 0.25 * (high - low))  # This leaves room for the figures beside the dots.
    return axes


def _dot(axes: Axes, result: Findings, mean: Spread, way: str, place: float, colours: Colours) -> None:
    """A test perplexity, with whiskers for its gap to the baseline. A model without classes is a level too."""
    row, value = result.row(mean.best_row), mean.figure(f"perplexity{way}")
    colour, end = colours.of(row), value
    style: dict[str, Any] = {"color": colour, "alpha": _PALE + 0.1 if way else 1}
    if row.uses_classes and mean.baseline:
        base = result.row(mean.baseline).perplexity or 0
        start, end = (base * (1 - mean.figure(f"gain{way}_{side}") / 100) for side in ("high", "low"))
        axes.plot([start, end], [place, place], linewidth=1.4, **style)
    else:
        axes.axvline(value, color=GREY, linestyle="--", linewidth=1)
    inside = PAPER if mean.figure(f"tied_with_best{way}") is False else colour
    axes.plot(value, place, "o", markerfacecolor=inside, markersize=5.5, **style)
    axes.annotate(
        f"{value:,.1f}", (end, place), (6, 0), textcoords="offset points", va="center", color=GREY if way else INK
    )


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
    return _paired_bars(rows, pair, _after_steps(_GAIN, rows), colours)


def tags(rows: Sequence[Row], colours: Colours) -> Axes:
    """Many-to-one accuracy both ways or, if no step ran, beside the V-measure."""

    def percent(name: str, row: Row) -> float:
        return float(100 * row.figure(name))

    if after := steps_phrase(rows):
        names, label = {after: "many_to_one", "the method alone": "many_to_one_alone"}, "many-to-one accuracy (%)"
    else:
        names, label = {"many-to-one": "many_to_one", "V-measure": "v_measure"}, "agreement with tags (%)"
    return _paired_bars(rows, {title: partial(percent, name) for title, name in names.items()}, label, colours)


def by_frequency(result: Findings, rows: Sequence[Row], colours: Colours) -> Axes:
    axes = new_axes(xlabel="the word's count in training (test tokens)", ylabel=_after_steps(_GAIN, rows))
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


def _scatter(axes: Axes, rows: Sequence[Row], colours: Colours, points: _Points, alone: _Points | None = None) -> None:
    """For each method, the `points` of its rows, and pale ones `alone`. Shapes tell them apart in grey print too."""
    methods, legend = _by_method(rows), {}
    for (name, same), marker in zip(_best(methods).items(), cycle(_MARKERS)):
        style: dict[str, Any] = {"markersize": 6, "color": colours.of(same[0])}
        (legend[name],) = axes.plot(*np.array(points(same)).T, marker, **style)
        if alone and same[0].steps:
            axes.plot(*np.array(alone(same)).T, marker, alpha=_PALE, **style)
    note_left_out(axes, len(legend), len(methods), "methods")
    add_legend(axes, {**legend, **_two_ways(rows if alone else [], marker="o", linestyle="")})


def against_time(rows: Sequence[Row], colours: Colours) -> Axes:
    axes = new_axes(xlabel="seconds to find the classes", ylabel=_after_steps(_GAIN, rows))
    _scatter(axes, rows, colours, lambda same: [(max(row.seconds or 0, 0.001), row.gain) for row in same])
    log_axis(axes)
    return axes


def by_corpus(result: Findings, ranked: Mapping[str, Sequence[Row]], colours: Colours) -> Axes:
    """The gain of each method's best setting on each corpus, as a mean over seeds. `ranked` is by corpus."""

    def gains(way: str, rows: list[Row]) -> list[tuple[float | None, float]]:
        points = []
        for place, corpus in enumerate(ranked):
            if means := [result.means[row.name("seed")] for row in rows if row.corpus == corpus]:
                best = min(means, key=lambda mean: mean.figure(f"valid_perplexity{way}"))
                points.append((best.figure(f"gain{way}"), place + (0.2 if way else 0)))
        return points

    axes = _named_rows(list(ranked), 0.34, _GAIN)
    compared = [row for rows in ranked.values() for row in rows if row.gain is not None and row.method != ONE_CLASS]
    _scatter(axes, compared, colours, partial(gains, ""), partial(gains, "_alone"))
    axes.axvline(0, color=GREY, linewidth=1)
    return axes


def elbow(rows: Sequence[Row], colours: Colours) -> Axes:
    axes = new_axes(xlabel="number of classes, k", ylabel=_after_steps("distortion", rows))
    series, legend = _by_setting(rows, "k", "cut"), {}
    for name, same, style in colours.styled(series):
        cuts = max(same, key=lambda row: row.k or 0).distortion_by_cut
        (legend[name],) = axes.plot(list(cuts), list(cuts.values()), linewidth=1.3, markevery=[], **style)
        axes.plot(*np.array([(row.k, row.distortion) for row in same]).T, style["marker"], color=style["color"])
    note_left_out(axes, len(legend), len(series), "settings")
    _tick_at(axes, {1, *(row.k or 1 for row in rows)}, may_be_logarithmic=False)
    add_legend(axes, legend)
    return axes


def convergence(rows: Sequence[Row], colours: Colours) -> Axes:
    """Each objective as the share of its whole change, since their scales have nothing in common."""
    axes, legend = new_axes(xlabel="step", ylabel="change in the objective so far (%)"), {}
    for name, (row,), style in colours.styled(_representatives(rows)):
        change = np.subtract(row.history, row.history[0])
        shares = 100 * change / change[-1] if change[-1] else np.full(len(change), 100)
        (legend[f"{name}: {row.objective}"],) = axes.plot(range(1, len(change) + 1), shares, markevery=[], **style)
    whole_ticks(axes)
    note_left_out(axes, len(legend), len(rows), "runs")
    add_legend(axes, legend)
    return axes


def _kind(row: Row) -> tuple[str, str]:
    return row.block_label or "", row.method


def _grouped(rows: Iterable[Row], key: Callable[[Row], Any]) -> dict[Any, list[Row]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[key(row)].append(row)
    return dict(grouped)


def _by_setting(rows: Iterable[Row], *ignored: str) -> Series:
    """The rows of one corpus, with those that differ only in their seed and the `ignored` settings together."""
    return _grouped(rows, lambda row: row.name("corpus", "seed", *ignored))


def _by_method(rows: Iterable[Row]) -> Series:
    """The rows of each method. Each label of a [[run]] block counts as a method of its own."""
    return _grouped(rows, lambda row: row.name(*(row.varied.keys() - {"method"})))


def _best(series: Series) -> Series:
    """The first series, as many as a legend can hold. They are the best, since rows come ranked."""
    return dict(list(series.items())[:_MOST_SERIES])


def _representatives(rows: Sequence[Row]) -> Series:
    """The best row of each method or, where there are few methods, of each setting."""
    methods = _by_method(rows)
    series = methods if len(methods) > 2 else _by_setting(rows)
    return _best({same[0].name("corpus"): same[:1] for same in series.values()})
