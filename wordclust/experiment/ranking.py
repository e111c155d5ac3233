"""Ranking the rows of one version of a text, and their means over seeds, each against its baseline and the best.

There are two rankings. One is of the classes after the shared steps, which are the classes to use. The other is of
each method alone, which says which algorithm is better. Its fields end in `_alone`.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, groupby
from statistics import fmean, stdev
from typing import Any

import numpy as np

from wordclust.classes.clustering import Clustering
from wordclust.classes.metrics import token_agreement
from wordclust.experiment.results import TAG_MEASURES, Row, Spread, TagMeasures, alone
from wordclust.experiment.settings import ENSEMBLE, ONE_CLASS
from wordclust.experiment.significance import Difference, Estimate, difference, mean_interval

_COMPARED_SEEDS = 10  # for their agreement. These make 45 pairs, and more would add only time.


@dataclass(frozen=True)
class Setting:
    """The finished rows that differ only in their seed, best first, and their means."""

    rows: list[Row]
    spread: Spread

    @property
    def best_row_alone(self) -> Row:
        """The row whose method did best before any step."""
        return min(self.rows, key=lambda row: row.valid_perplexity_alone or 0)


@dataclass(frozen=True)
class Ranking:
    rows: list[Row]  # by group, best first, and then those that failed
    settings: list[Setting]  # by group, best mean first, so that luck does not choose
    estimates: dict[str, Estimate]  # by the label of a row or a spread, and by `alone` of that

    @property
    def leaders(self) -> list[Setting]:
        """The contenders of the first group that has classes, best first."""
        groups = _by_group(self.settings)
        with_classes = [group for group in groups if any(setting.rows[0].uses_classes for setting in group)]
        return _contenders((with_classes or groups)[0]) if groups else []

    @property
    def leaders_alone(self) -> list[Setting]:
        return _ranked_alone(self.leaders)

    @property
    def lead(self) -> Difference | None:
        """The lead of the best setting over the runner-up."""
        return self._lead([setting.spread.label for setting in self.leaders])

    @property
    def lead_alone(self) -> Difference | None:
        return self._lead([alone(setting.spread.label) for setting in self.leaders_alone])

    def _lead(self, labels: list[str]) -> Difference | None:
        return difference(self.estimates[labels[0]], self.estimates[labels[1]]) if len(labels) > 1 else None


def rank(rows: Sequence[Row], losses: Mapping[str, np.ndarray], classes: Mapping[str, Clustering]) -> Ranking:
    """`losses` has the `block_losses` of each finished row and of its method alone. `classes` is by label too."""
    finished = sorted((row for row in rows if not row.error), key=lambda row: (row.cache, row.valid_perplexity or 0))
    by_setting = defaultdict(list)
    for row in finished:
        by_setting[row.name("seed")].append(row)
    estimates: dict[str, Estimate] = {}
    for label, same in by_setting.items():
        for row in same:
            estimates |= _estimates(row.label, [row], losses, seeded=False)
        estimates |= _estimates(label, same, losses, seeded=same[0].seed is not None)

    unranked = [Setting(same, _spread(label, same, classes)) for label, same in by_setting.items()]
    unranked.sort(key=lambda setting: (setting.spread.cache, setting.spread.valid_perplexity))
    settings = []
    for group in _by_group(unranked):
        contenders = _contenders(group)
        best, best_alone = contenders[0], (_ranked_alone(contenders) or contenders)[0]
        settings += [_compared(setting, best, best_alone, estimates) for setting in group]
    ranked = {row.label: row for setting in settings for row in setting.rows}
    return Ranking([ranked[row.label] for row in finished] + [row for row in rows if row.error], settings, estimates)


def _by_group(settings: Sequence[Setting]) -> list[list[Setting]]:
    return [list(group) for _, group in groupby(settings, lambda setting: setting.spread.cache)]


def _contenders(group: Sequence[Setting]) -> list[Setting]:
    """Those that may win: the sets of classes or, if there are none, the ensembles and the word models."""
    methods = [setting for setting in group if setting.rows[0].k is not None]
    return methods or [setting for setting in group if setting.rows[0].method != ONE_CLASS] or list(group)


def _ranked_alone(settings: Sequence[Setting]) -> list[Setting]:
    """The settings by their method alone, best first. Those that differ only in their steps are one method here."""
    measured = [setting for setting in settings if setting.spread.valid_perplexity_alone is not None]
    distinct: dict[str, Setting] = {}
    for setting in sorted(measured, key=lambda setting: setting.spread.valid_perplexity_alone or 0):
        distinct.setdefault(setting.rows[0].method_name("seed"), setting)
    return list(distinct.values())


def _estimates(label: str, rows: Sequence[Row], losses: Mapping[str, np.ndarray], seeded: bool) -> dict[str, Estimate]:
    """The estimate of the mean of some rows, and that of their method alone if they have one."""
    text, stacked = (rows[0].corpus, rows[0].signature), np.vstack([losses[row.label] for row in rows])
    found = [Estimate(label, text, _mean(rows, "perplexity"), stacked, seeded)]
    if rows[0].perplexity_alone is not None:
        stacked = np.vstack([losses[alone(row.label)] for row in rows])
        found.append(Estimate(alone(label), text, _mean(rows, "perplexity_alone"), stacked, seeded))
    return {estimate.label: estimate for estimate in found}


def _compared(setting: Setting, best: Setting, best_alone: Setting, estimates: Mapping[str, Estimate]) -> Setting:
    """Fill in how its rows and its means compare with their baseline, and with the winners of its group."""
    first = setting.rows[0]
    baseline = estimates[first.baseline] if first.baseline else None

    def figures(label: str, of_best: str, of_best_alone: str) -> dict[str, Any]:
        found = _against(estimates[label], baseline, estimates[of_best], "")
        if alone(label) in estimates:
            found |= _against(estimates[alone(label)], baseline, estimates[alone(of_best_alone)], "_alone")
        if first.method == ENSEMBLE and best.rows[0].k is not None:  # The ensemble was not among the contenders.
            found["tied_with_best"] = None
        return found

    # A row is held against the winners' best rows, and a mean against their means.
    rows = [
        replace(row, **figures(row.label, best.rows[0].label, best_alone.best_row_alone.label)) for row in setting.rows
    ]
    means = figures(setting.spread.label, best.spread.label, best_alone.spread.label)
    means |= {f"{name}_deviation": _deviation(rows, name) for name in ("gain", "gain_alone")}
    return Setting(rows, replace(setting.spread, **means))


def _against(ours: Estimate, baseline: Estimate | None, best: Estimate, way: str) -> dict[str, Any]:
    """Fields of `Compared`. `way` is what their names end in: nothing, or "_alone"."""
    behind = difference(best, ours)
    figures: dict[str, Any] = {f"behind_best{way}": behind.gain, f"tied_with_best{way}": behind.low <= 0}
    if baseline is not None:
        gain = difference(ours, baseline)
        figures |= {f"gain{way}": gain.gain, f"gain{way}_low": gain.low, f"gain{way}_high": gain.high}
    return figures


def _values(rows: Sequence[Row], name: str) -> list[float]:
    """The figure of each row, or none if any lacks it."""
    values = [row.figure(name) for row in rows]
    return [] if None in values else values


def _mean(rows: Sequence[Row], name: str) -> Any:
    values = _values(rows, name)
    return fmean(values) if values else None


def _deviation(rows: Sequence[Row], name: str) -> float | None:
    values = _values(rows, name)
    return stdev(values) if len(values) > 1 else None


def _spread(label: str, rows: Sequence[Row], classes: Mapping[str, Clustering]) -> Spread:
    of_models = ("valid_perplexity", "valid_perplexity_alone", "perplexity", "perplexity_alone")
    figures: dict[str, Any] = {name: _mean(rows, name) for name in (*of_models, *TAG_MEASURES)}
    for name in ("perplexity", "many_to_one", "v_measure"):
        figures |= {f"{name}{way}_deviation": _deviation(rows, name + way) for way in ("", "_alone")}
    if rows[0].tags_alone is not None:
        figures["tags_alone"] = TagMeasures(**{name: _mean(rows, f"{name}_alone") for name in TAG_MEASURES})
    of_tags = {name + way: _values(rows, name + way) for way in ("", "_alone") for name in TAG_MEASURES}
    return Spread(
        label=label,
        corpus=rows[0].corpus,
        background=rows[0].background,
        signature=rows[0].signature,
        cache=rows[0].cache,
        seeds=len(rows),
        baseline=rows[0].baseline,
        tag_intervals={name: _tag_interval(name, values) for name, values in of_tags.items() if len(values) > 1},
        seed_agreement=_seed_agreement(rows, classes),
        best_row=rows[0].label,
        **figures,
    )


def _tag_interval(name: str, values: Sequence[float]) -> tuple[float, float]:
    """No score is below 0, and all but the variation of information are shares."""
    low, high = mean_interval(values)
    return max(low, 0), high if "variation_of_information" in name else min(high, 1)


def _seed_agreement(rows: Sequence[Row], classes: Mapping[str, Clustering]) -> float | None:
    """The mean over pairs of seeds. They are taken in their own order, since the best seeds may be more alike."""
    found = [classes[row.label] for row in sorted(rows, key=lambda row: row.seed or 0) if row.label in classes]
    pairs = list(combinations(found[:_COMPARED_SEEDS], 2))
    return fmean(token_agreement(*pair) for pair in pairs) if pairs else None
