"""Ranking the rows of one version of a text, and their means over seeds, each against its baseline and the best."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import combinations
from statistics import fmean, stdev
from typing import Any

import numpy as np

from wordclust.classes.clustering import Clustering
from wordclust.classes.metrics import token_agreement
from wordclust.experiment.results import Row, Spread, TagMeasures
from wordclust.experiment.significance import Difference, Estimate, difference

_COMPARED_SEEDS = 10  # for their agreement. These make 45 pairs, and more would add only time.


@dataclass(frozen=True)
class Setting:
    """The finished rows that differ only in their seed, best first, and their means."""

    rows: list[Row]
    spread: Spread


@dataclass(frozen=True)
class Ranking:
    rows: list[Row]  # by group, best first, and then those that failed
    settings: list[Setting]  # by group, best mean first, so that luck does not choose
    estimates: dict[str, Estimate]  # by the label of a row or a spread

    @property
    def leaders(self) -> list[Setting]:
        """The settings of the first fair group that has classes."""
        fair = [setting for setting in self.settings if not setting.rows[0].saw_held_out]
        with_classes = [setting for setting in fair if setting.rows[0].uses_classes]
        groups = [setting.rows[0].group for setting in with_classes or fair]
        return [setting for setting in fair if setting.rows[0].group == groups[0]]

    @property
    def lead(self) -> Difference | None:
        """Of the best setting over the runner-up."""
        top = [self.estimates[setting.spread.label] for setting in self.leaders[:2]]
        return difference(*top) if len(top) == 2 else None


def rank(rows: Sequence[Row], losses: Mapping[str, np.ndarray], classes: Mapping[str, Clustering]) -> Ranking:
    """`losses` has each finished row's `block_losses`, and `classes` its classes if it has any, by label."""
    finished = sorted((row for row in rows if not row.error), key=lambda row: (_place(row), row.valid_perplexity or 0))
    estimates, by_setting = {}, defaultdict(list)
    for row in finished:
        text = row.corpus, row.signature
        estimates[row.label] = Estimate(row.label, text, row.perplexity or 0, losses[row.label][None])
        by_setting[row.name("seed")].append(row)
    for label, same in by_setting.items():
        stacked = np.vstack([losses[row.label] for row in same])
        text, seeded = (same[0].corpus, same[0].signature), same[0].seed is not None
        estimates[label] = Estimate(label, text, _mean(same, "perplexity"), stacked, seeded)

    settings = []
    best: dict[object, tuple[str, str]] = {}  # by group, the labels of the best setting and of its best row
    for same in sorted(by_setting.values(), key=lambda same: (_place(same[0]), _mean(same, "valid_perplexity"))):
        label = same[0].name("seed")
        best_setting, best_row = best.setdefault(same[0].group, (label, same[0].label))
        same = [replace(row, **_against(row.label, row.baseline, best_row, estimates)) for row in same]
        spread = replace(_spread(label, same, classes), **_against(label, same[0].baseline, best_setting, estimates))
        settings.append(Setting(same, spread))
    ranked = {row.label: row for setting in settings for row in setting.rows}
    return Ranking([ranked[row.label] for row in finished] + [row for row in rows if row.error], settings, estimates)


def _place(row: Row) -> tuple[bool, bool]:
    """Of the row's group among the others."""
    return row.saw_held_out, row.cache


def _against(label: str, baseline: str | None, best: str, estimates: Mapping[str, Estimate]) -> dict[str, Any]:
    """The fields of a row or a spread that compare it with its baseline and with the best."""
    behind = difference(estimates[best], estimates[label])
    figures: dict[str, Any] = {"behind_best": behind.gain, "tied_with_best": behind.low <= 0}
    if baseline is not None:
        gain = difference(estimates[label], estimates[baseline])
        figures |= {"gain": gain.gain, "gain_low": gain.low, "gain_high": gain.high}
    return figures


def _mean(rows: Sequence[Row], name: str) -> Any:
    values = [getattr(row, name) for row in rows]
    return None if None in values else fmean(values)


def _deviation(rows: Sequence[Row], name: str) -> float | None:
    values = [getattr(row, name) for row in rows]
    return None if None in values or len(values) < 2 else stdev(values)


def _spread(label: str, rows: Sequence[Row], classes: Mapping[str, Clustering]) -> Spread:
    of_tags = [measure.name for measure in fields(TagMeasures)]
    figures: dict[str, Any] = {name: _mean(rows, name) for name in ("valid_perplexity", "perplexity", *of_tags)}
    figures |= {f"{name}_deviation": _deviation(rows, name) for name in ("perplexity", "gain", *of_tags)}
    return Spread(
        label=label,
        corpus=rows[0].corpus,
        background=rows[0].background,
        signature=rows[0].signature,
        cache=rows[0].cache,
        seeds=len(rows),
        baseline=rows[0].baseline,
        seed_agreement=_seed_agreement(rows, classes),
        best_row=rows[0].label,
        **figures,
    )


def _seed_agreement(rows: Sequence[Row], classes: Mapping[str, Clustering]) -> float | None:
    """The mean over pairs of seeds. They are taken in their own order, since the best seeds may be more alike."""
    found = [classes[row.label] for row in sorted(rows, key=lambda row: row.seed or 0) if row.label in classes]
    pairs = list(combinations(found[:_COMPARED_SEEDS], 2))
    return fmean(token_agreement(*pair) for pair in pairs) if pairs else None
