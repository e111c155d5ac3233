"""From the outcomes of runs to rows, and from rows to a ranking."""

from collections import defaultdict
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np

from wordclust.classes.clustering import Clustering
from wordclust.experiment.results import Row, Spread
from wordclust.experiment.settings import ENSEMBLE
from wordclust.experiment.stages import Outcome
from wordclust.experiment.statistics import gain_intervals, spread
from wordclust.experiment.sweep import Run


def make_row(run: Run, labels: dict[str, str], outcomes: dict[str, Outcome], classes: Clustering | None) -> Row:
    """`labels` and `outcomes` are by the runs' keys."""
    label, settings, (found, measured, error) = labels[run.key], run.settings(), outcomes[run.key]
    row = Row(
        label=label,
        method=run.method,
        k=settings.get("k"),
        order=run.model.order,
        cache=run.model.cache,
        share=run.share,
        seed=settings.get("seed"),
        settings=settings,
        error=error,
    )
    if measured is None:
        return row
    test = measured.test
    row = replace(
        row,
        signature=test.signature,
        valid_perplexity=measured.valid_perplexity,
        perplexity=test.perplexity,
        class_only_perplexity=measured.class_only_perplexity,
        seen_bigram_perplexity=test.seen_bigram_perplexity,
        unseen_bigram_perplexity=test.unseen_bigram_perplexity,
        perplexity_by_frequency=test.perplexity_by_frequency,
        tokens_by_frequency=test.tokens_by_frequency,
        unknown_share=test.unknown_share,
        seconds=measured.seconds if run.method == ENSEMBLE else None,
    )
    if (baseline := run.baseline()) and (theirs := outcomes[baseline.key].measured):
        row = replace(row, baseline=labels[baseline.key], gain=100 * (1 - test.perplexity / theirs.test.perplexity))
    if found is None or classes is None:
        return row
    return replace(
        row,
        k=classes.k,
        ami=classes.ami,
        seconds=found.seconds,
        distortion=found.distortion_by_cut.get(classes.k),
        distortion_by_cut=found.distortion_by_cut,
        retained_variance=found.retained_variance,
        objective=found.objective,
        history=found.history,
    )


def ranked(rows: list[Row], runs: list[Run], outcomes: dict[str, Outcome], seed: int) -> list[Row]:
    """The rows of one version of the text, best first, each with the interval of its gain."""
    rows = _with_intervals(rows, runs, outcomes, seed)
    return sorted(rows, key=lambda row: (bool(row.error), row.saw_held_out, row.cache, row.valid_perplexity or 0))


def _with_intervals(rows: list[Row], runs: list[Run], outcomes: dict[str, Outcome], seed: int) -> list[Row]:
    measured: dict[str | None, Any] = {
        row.label: outcomes[run.key].measured for row, run in zip(rows, runs, strict=True)
    }
    compared = [row for row in rows if row.baseline]
    if not compared:
        return rows
    differences = np.array(
        [measured[row.label].sentence_logs - measured[row.baseline].sentence_logs for row in compared]
    )
    intervals = gain_intervals(differences, measured[compared[0].label].sentence_tokens, seed).tolist()
    bounded = [replace(row, gain_low=low, gain_high=high) for row, (low, high) in zip(compared, intervals, strict=True)]
    return bounded + [row for row in rows if not row.baseline]


def _families(rows: list[Row], families: dict[str, str]) -> dict[str, list[Row]]:
    """The finished rows, with those that differ only in their seed together."""
    grouped = defaultdict(list)
    for row in rows:
        if not row.error:
            grouped[families[row.label]].append(row)
    return grouped


def leaders(rows: list[Row], families: dict[str, str]) -> list[Row]:
    """In the first fair group that has classes, the best row of each setting.

    They are ranked by the setting's mean over seeds, so that luck does not choose.
    """
    fair = [row for row in rows if not (row.error or row.saw_held_out)]
    main = next((row for row in fair if row.k or row.method == ENSEMBLE), fair[0] if fair else None)
    settings = _families([row for row in fair if main and row.group == main.group], families).values()
    return [same[0] for same in sorted(settings, key=lambda same: fmean(row.valid_perplexity or 0 for row in same))]


def spreads(rows: list[Row], families: dict[str, str]) -> list[Spread]:
    compared = _families([row for row in rows if row.baseline], families)
    return [spread(label, same) for label, same in compared.items() if len(same) > 1]
