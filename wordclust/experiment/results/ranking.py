"""Ranking the rows of one version of a text, and how sure a gap between two test perplexities is.

A gap is a difference of log perplexities, and two kinds of luck move it.

- The test text. Neighbouring sentences share a topic, so they are not independent. The text is cut into a few long
  blocks, which nearly are, and the two models are paired on each: the method of batch means.
- The search, where a setting ran with several seeds.

Each kind gives a variance, which is known only to a few degrees of freedom, so the interval is Student's t.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import combinations
from statistics import fmean, stdev
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from wordclust.classes.clustering import Clustering
from wordclust.classes.metrics import token_agreement
from wordclust.experiment.results.rows import Row, Spread, TagMeasures

_BLOCKS = 10  # about as many stretches as a held-out part is drawn in. More blocks would each share one with the next.
_ROUNDING = 1e-9  # of a log perplexity. Models that differ by no more are the same model.
_COMPARED_SEEDS = 10  # for their agreement. These make 45 pairs, and more would add only time.


class Estimate(NamedTuple):
    """The test perplexity of a row, or the mean of a setting's rows, and what it is on each block."""

    label: str
    text: tuple[str | None, ...]  # estimates are paired only if this is equal
    perplexity: float
    losses: np.ndarray  # (seeds, blocks), each row from `block_losses`
    seeded: bool = False  # whether it stands for a method that another seed might change, and not for fixed classes


@dataclass(frozen=True, kw_only=True)
class Difference:
    """How far the test perplexity of `label` is below that of `other`, in percent."""

    label: str
    other: str
    gain: float
    low: float  # the 95% interval
    high: float
    p_value: float  # two-sided


class _Variance(NamedTuple):
    value: float
    degrees: float  # of freedom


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


def block_losses(log10: np.ndarray) -> np.ndarray:
    """The natural log of the perplexity of each block, from the log10 probability of each test token."""
    edges = np.linspace(0, len(log10), min(_BLOCKS, len(log10)) + 1).astype(int)
    losses: np.ndarray = -math.log(10) * np.add.reduceat(log10, edges[:-1], dtype=float) / np.diff(edges)
    return losses


def difference(ours: Estimate, theirs: Estimate) -> Difference:
    gap, variances = math.log(theirs.perplexity / ours.perplexity), _variances(ours, theirs)
    total = sum(each.value for each in variances)
    # A harmonic mean, weighted by the variances. Satterthwaite's rule, which weighs by their squares, trusts two seeds
    # that happen to agree, and is then wrong twice as often as it should be.
    degrees = total / sum(each.value / each.degrees for each in variances)
    error = math.sqrt(total)
    margin = float(stdtrit(degrees, 0.975)) * error
    low, gain, high = (100 * (1 - math.exp(-value)) for value in (gap - margin, gap, gap + margin))
    p_value = float(2 * stdtr(degrees, -abs(gap) / error))
    return Difference(label=ours.label, other=theirs.label, gain=gain, low=low, high=high, p_value=p_value)


def _variances(ours: Estimate, theirs: Estimate) -> list[_Variance]:
    """The independent parts of the variance of a gap: the test text's, and the seeds'."""
    blocks = ours.losses.shape[1]
    of_text = np.var(ours.losses.mean(axis=0) - theirs.losses.mean(axis=0), ddof=1) / blocks
    # A method that ran with one seed is taken to be as much at the mercy of luck as the other.
    borrowed = any(each.seeded and len(each.losses) == 1 for each in (ours, theirs))
    of_seeds = []
    for losses in (each.losses for each in (ours, theirs) if len(each.losses) > 1):
        weight = 1 / len(losses) + (1 if borrowed else 0)
        by_seed = losses.mean(axis=1)
        of_seeds.append(_Variance(weight * np.var(by_seed, ddof=1), len(losses) - 1))
        # A seed may suit one block and not another. That is in both variances, and must count once.
        interaction = np.var(losses - by_seed[:, None], axis=0, ddof=1).sum() / (blocks - 1)
        of_text -= weight * interaction / blocks
    of_seeds = [each for each in of_seeds if each.value > 0]
    if len(of_seeds) == 2 and of_seeds[0].degrees == of_seeds[1].degrees:
        of_seeds = [_pooled(*of_seeds)]
    return [_Variance(max(of_text, _ROUNDING**2), blocks - 1), *of_seeds]


def _pooled(first: _Variance, second: _Variance) -> _Variance:
    """For equal numbers of seeds. By Welch's rule of 1947, the degrees of freedom add up if the variances are alike."""
    total = first.value + second.value
    degrees = (first.degrees + 2) * total**2 / (first.value**2 + second.value**2) - 2
    return _Variance(total, min(degrees, 2 * first.degrees))
