"""From a config to a ranked result."""

import platform
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from statistics import fmean
from typing import Any

import numpy as np

from wordclust import __version__
from wordclust.experiment.config import Config
from wordclust.experiment.folder import Folder
from wordclust.experiment.results import Result, Row, Spread, WordMap
from wordclust.experiment.settings import ENSEMBLE
from wordclust.experiment.stages import Outcome, run_stages
from wordclust.experiment.statistics import gain_intervals, spread
from wordclust.experiment.sweep import Run, label_runs
from wordclust.experiment.texts import TextReader, Texts
from wordclust.methods.driver import check_size
from wordclust.methods.settings import METHODS, default_k
from wordclust.runtime.errors import InputError, notices
from wordclust.runtime.scheduler import open_scheduler


def run_experiment(config: Config, folder: Folder | None = None, address: str | None = None) -> Result:
    """Run what `folder` has not kept, here or on the Dask scheduler at `address`."""
    with open_scheduler(address, sum(run.baseline() is not None for run in config.runs)) as scheduler:
        groups = _groups(config)
        runs = [run for _, members in groups for run in members]
        labels = dict(zip((run.key for run in runs), label_runs(runs), strict=True))
        files = _class_files([labels[run.key] for run in runs if run.has_classes]) if folder else {}
        if folder:
            folder.claim(files.values(), config.class_files)
        outcomes = _refusals(groups)
        word_maps = []
        for texts, members in groups:
            possible = [run for run in members if run.key not in outcomes]
            done, word_map = run_stages(texts, possible, scheduler, folder)
            outcomes |= dict(zip((run.key for run in possible), done, strict=True))
            word_maps.append(word_map)
    _require_success([outcomes[run.key] for run in _asked(runs)])

    rows, classes = [], {}
    for texts, members in groups:
        for run in members:
            if found := outcomes[run.key].found:
                classes[labels[run.key]] = found.clustering(run.method, texts.train.vocabulary, texts.train.settings)
        group = [_row(run, labels, outcomes, classes, files) for run in members]
        rows.append(sorted(_with_intervals(group, members, outcomes, config.split_seed), key=_rank))

    families = dict(zip(labels.values(), label_runs(runs, without="seed"), strict=True))
    leaders = _leaders(rows[0], families)
    by_label = {labels[key]: outcome.measured for key, outcome in outcomes.items()}
    showcase = next((by_label[row.label] for row in leaders if row.method == ENSEMBLE or row.k), None)
    coloured = next((row.label for row in leaders if row.k), None)
    return Result(
        signature=leaders[0].signature or "" if leaders else "",
        rows=[row for group in rows for row in group],
        best=leaders[0].label if leaders else None,
        best_classes=coloured,
        spreads=_spreads([row for group in rows for row in group], families),
        helped=showcase.helped if showcase else [],
        hurt=showcase.hurt if showcase else [],
        corpus=groups[0][0].facts,
        config=config.portable(folder.path if folder else "."),
        versions={"wordclust": __version__, "python": platform.python_version()}
        | {name: version(name) for name in ("numpy", "scipy", "numba", "nltk")},
        classes=classes,
        word_map=_coloured(word_maps[0], coloured, classes),
    )


def _groups(config: Config) -> list[tuple[Texts, list[Run]]]:
    """The runs on each version of the text, largest share first, with k filled in where it was left open."""
    by_text = defaultdict(list)
    for run in sorted(config.runs, key=lambda run: -run.share):
        by_text[run.text, run.share].append(run)
    reader, groups = TextReader(config), []
    for (given, share), runs in by_text.items():
        texts = reader.texts(dict(given), share)
        k = default_k(len(texts.train.vocabulary.words) - 1)
        runs = [replace(run, cluster=replace(run.cluster, k=run.cluster.k or k)) for run in runs]
        groups.append((texts, list({run.key: run for run in runs}.values())))
    return groups


def _asked(runs: Sequence[Run]) -> Sequence[Run]:
    return [run for run in runs if run.has_classes or run.method == ENSEMBLE] or runs


def _refusals(groups: list[tuple[Texts, list[Run]]]) -> dict[str, Outcome]:
    """The runs that are impossible or cannot fit, which is told at once."""
    refused = {}
    for texts, runs in groups:
        for run in runs:
            try:
                if run.method in METHODS:
                    check_size(len(texts.train.vocabulary.words) - 1, run.cluster)
            except InputError as error:
                refused[run.key] = Outcome(error=str(error))
    clustering = [run for _, runs in groups for run in runs if run.has_classes]
    _require_success([refused.get(run.key, Outcome()) for run in clustering] or [Outcome()])
    for reason in dict.fromkeys(outcome.error for outcome in refused.values()):
        notices.warning("leaving out a run: %s", reason)
    return refused


def _require_success(outcomes: list[Outcome]) -> None:
    if all(outcome.error for outcome in outcomes):
        raise InputError(outcomes[0].error)


def _class_files(labels: list[str]) -> dict[str, str]:
    files: dict[str, str] = {}
    taken = set()
    for label in labels:
        name = re.sub(r"[^\w+.-]+", "-", label.replace("=", ""), flags=re.ASCII).strip("-.")[-180:].lower()
        while name in taken or not name:
            name += "_"
        taken.add(name)
        files[label] = f"classes/{name}.tsv"
    return files


def _row(
    run: Run, labels: dict[str, str], outcomes: dict[str, Outcome], classes: dict[str, Any], files: dict[str, str]
) -> Row:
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
    if found is None:
        return row
    return replace(
        row,
        k=classes[label].k,
        ami=classes[label].ami,
        seconds=found.seconds,
        distortion=found.distortion_by_cut.get(classes[label].k),
        distortion_by_cut=found.distortion_by_cut,
        retained_variance=found.retained_variance,
        objective=found.objective,
        history=found.history,
        class_file=files.get(label),
    )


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


def _rank(row: Row) -> tuple[bool, bool, float]:
    return row.error is not None, row.cache, row.valid_perplexity or 0.0


def _families(rows: list[Row], families: dict[str, str]) -> dict[str, list[Row]]:
    """The finished rows, with those that differ only in their seed together."""
    grouped = defaultdict(list)
    for row in rows:
        if not row.error:
            grouped[families[row.label]].append(row)
    return grouped


def _leaders(rows: list[Row], families: dict[str, str]) -> list[Row]:
    """The best row of each setting, ranked by the setting's mean over seeds, so that luck does not choose."""
    ranked = sorted(
        _families(rows, families).values(), key=lambda same: (same[0].cache, fmean(_rank(row)[2] for row in same))
    )
    return [same[0] for same in ranked]


def _spreads(rows: list[Row], families: dict[str, str]) -> list[Spread]:
    compared = _families([row for row in rows if row.baseline], families)
    return [spread(label, same) for label, same in compared.items() if len(same) > 1]


def _coloured(word_map: WordMap | None, label: str | None, classes: dict[str, Any]) -> WordMap | None:
    if word_map is None or label is None:
        return None
    return replace(word_map, label=label, classes=classes[label].labels[: len(word_map.words)])
