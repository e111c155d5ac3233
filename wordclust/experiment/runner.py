"""From a config to a ranked result."""

import platform
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import Any

from wordclust import __version__
from wordclust.experiment import ranking
from wordclust.experiment.config import Config
from wordclust.experiment.folder import Folder
from wordclust.experiment.results import Result, WordMap
from wordclust.experiment.settings import ENSEMBLE
from wordclust.experiment.stages import Outcome, run_stages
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
        group = []
        for run in members:
            label, found = labels[run.key], outcomes[run.key].found
            if found:
                classes[label] = found.clustering(run.method, texts.train.vocabulary, texts.train.settings)
            row = ranking.make_row(run, labels, outcomes, classes.get(label))
            seen = run.given is not None and texts.were_seen_by(run.given)
            group.append(replace(row, class_file=files.get(label), saw_held_out=seen) if found else row)
        rows.append(ranking.ranked(group, members, outcomes, config.split_seed))

    families = dict(zip(labels.values(), label_runs(runs, without="seed"), strict=True))
    leaders = ranking.leaders(rows[0], families)
    by_label = {labels[key]: outcome.measured for key, outcome in outcomes.items()}
    showcase = next((by_label[row.label] for row in leaders if row.method == ENSEMBLE or row.k), None)
    coloured = next((row.label for row in leaders if row.k), None)
    return Result(
        signature=leaders[0].signature or "" if leaders else "",
        rows=[row for group in rows for row in group],
        best=leaders[0].label if leaders else None,
        best_classes=coloured,
        spreads=ranking.spreads([row for group in rows for row in group], families),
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


def _coloured(word_map: WordMap | None, label: str | None, classes: dict[str, Any]) -> WordMap | None:
    if word_map is None or label is None:
        return None
    return replace(word_map, label=label, classes=classes[label].labels[: len(word_map.words)])
