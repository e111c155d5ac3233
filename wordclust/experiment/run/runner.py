"""From a config to what it found."""

import platform
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np

from wordclust import __version__
from wordclust.classes.assignment import bare_names
from wordclust.classes.clustering import Clustering
from wordclust.experiment.config import Config
from wordclust.experiment.data import Dataset, DatasetReader
from wordclust.experiment.ranking import Ranking, rank
from wordclust.experiment.results import CorpusFindings, Findings, Row, Spread, WordMap, alone, make_label
from wordclust.experiment.run.folder import Folder
from wordclust.experiment.run.plan import Outcome, execute
from wordclust.experiment.runs import Run, Search, distinct, varied_settings
from wordclust.methods.limits import check_size
from wordclust.runtime.errors import InputError, notices
from wordclust.runtime.files import source_checksum
from wordclust.runtime.scheduler import open_scheduler


class _Group(NamedTuple):
    """The runs on one version of a text."""

    dataset: Dataset
    runs: list[Run]


def run_experiment(
    config: Config, folder: Folder | None, address: str | None, before_stages: Callable[[], object] = lambda: None
) -> Findings:
    """Run what `folder` has not kept, here or on the Dask scheduler at `address`.

    `before_stages` is called once the texts are read, to wait for any work that would distort the stages' times.
    """
    with open_scheduler(address) as scheduler:
        groups = _groups(config)
        rows = _blank_rows(groups)
        if folder:
            rows |= _with_class_files({run: row for run, row in rows.items() if run.classes})
            names = [name for row in rows.values() for name in (row.class_file, row.json_file) if name]
            folder.claim(names, config.files)
        outcomes, word_maps = _refusals(groups), list[WordMap | None]()
        before_stages()
        for dataset, runs in groups:
            possible = [run for run in runs if run not in outcomes]
            with_map = not word_maps and any(run.classes for run in possible)
            done, word_map = execute(dataset, possible, scheduler, folder, with_map)
            outcomes |= done
            word_maps.append(word_map)
    with_classes = [outcomes[run] for run in rows if run.uses_classes]
    _require_success(with_classes or outcomes.values())
    classes = _classes(groups, rows, outcomes, config)
    for group in groups:
        rows |= _filled_rows(group, rows, outcomes, classes)
    return _findings(groups, rows, outcomes, classes, word_maps[0], config.portable(folder.path if folder else "."))


def _groups(config: Config) -> list[_Group]:
    """The groups of runs by corpus, largest share first, with k filled in where it was left open."""
    readers = {label: DatasetReader(corpus) for label, corpus in config.corpora.items()}
    by_text = defaultdict(list)
    for run in sorted(config.runs, key=lambda run: (list(readers).index(run.text.corpus), -run.text.share)):
        by_text[run.text].append(run)
    groups = []
    for text, runs in by_text.items():
        dataset = readers[text.corpus].dataset(text)
        words = len(dataset.train.vocabulary.words) - 1
        groups.append(_Group(dataset, distinct(run.for_vocabulary(words) for run in runs)))
    return groups


def _blank_rows(groups: list[_Group]) -> dict[Run, Row]:
    """Each run's row, with all that is known before it runs."""
    varied = varied_settings([run for group in groups for run in group.runs])
    rows = {}
    for dataset, runs in groups:
        for run in runs:
            settings = run.settings()
            rows[run] = Row(
                label=make_label(run.label, run.method, run.model.cache, varied[run]),
                method=run.method,
                block_label=run.label,
                corpus=run.text.corpus,
                background=dataset.background_names,
                k=settings.get("k"),
                order=run.model.order,
                cache=run.model.cache,
                share=run.text.share,
                seed=settings.get("seed"),
                settings=settings,
                varied=varied[run],
            )
    label, uses = Counter(row.label for row in rows.values()).most_common(1)[0]
    if uses > 1:
        raise InputError(f"{uses} rows would be called {label!r}: give each [[run]] a label of its own")
    return rows


def _with_class_files(rows: dict[Run, Row]) -> dict[Run, Row]:
    """Each row's files are named after its label, as far as every file system allows."""
    named, taken = {}, set()
    for run, row in rows.items():
        name = re.sub(r"[^\w+.-]+", "-", row.label.replace("=", ""), flags=re.ASCII).strip("-.")[-180:].lower()
        while name in taken or not name:
            name += "_"
        taken.add(name)
        named[run] = replace(row, class_file=f"classes/{name}.tsv", json_file=f"classes/{name}.json")
    return named


def _refusals(groups: list[_Group]) -> dict[Run, Outcome]:
    """The runs that are impossible or cannot fit, which is told at once."""
    refused = {}
    for dataset, runs in groups:
        for run in runs:
            try:
                if isinstance(run.classes, Search):
                    settings = run.classes.cluster
                    check_size(settings.clustered(len(dataset.train.vocabulary.words) - 1), settings)
            except InputError as error:
                refused[run] = Outcome(cause=error)
    _require_success(refused.get(run, Outcome()) for group in groups for run in group.runs if run.classes)
    for reason in dict.fromkeys(str(outcome.cause) for outcome in refused.values()):
        notices.warning("leaving out a run: %s", reason)
    return refused


def _require_success(outcomes: Iterable[Outcome]) -> None:
    """If all of them failed, there is nothing to report but why the first did."""
    causes = [outcome.cause for outcome in outcomes]
    if causes and all(causes):
        raise InputError(_message(causes[0])) from causes[0]


def _message(cause: Exception | None) -> str:
    return str(cause) if isinstance(cause, InputError) else f"{type(cause).__name__}: {cause}"


def _classes(
    groups: list[_Group], rows: dict[Run, Row], outcomes: dict[Run, Outcome], config: Config
) -> dict[str, Clustering]:
    """Each row's classes, by its label."""
    classes = {}
    for dataset, runs in groups:
        train, files = dataset.train, bare_names(config.corpora[runs[0].text.corpus].sources["train"])
        for run in runs:
            if found := outcomes[run].found:
                whole = found.clustering(run.method, train.vocabulary, train.settings, dataset.counts())
                classes[rows[run].label] = replace(whole, text_files=files)
    return classes


def _filled_rows(
    group: _Group, rows: dict[Run, Row], outcomes: dict[Run, Outcome], classes: dict[str, Clustering]
) -> dict[Run, Row]:
    """The group's rows, with the figures that do not depend on the other rows."""
    flattered = group.dataset.split.flattered([run for run in group.runs if outcomes[run].found])
    filled = {}
    for run in group.runs:
        row, (found, measured, own, cause) = rows[run], outcomes[run]
        if measured is None:
            filled[run] = replace(row, error=_message(cause), class_file=None, json_file=None)
            continue
        figures = vars(measured.measures).copy()
        if run.model.ensemble:
            figures["seconds"] = measured.seconds
        if (baseline := run.baseline()) and outcomes[baseline].measured:
            figures["baseline"] = rows[baseline].label
        if found and own and run.classes:
            soft = ("memberships",) if run.model.soft and found.memberships else ()
            figures |= vars(found.measures) | {
                "steps": run.classes.cluster.steps + soft,
                "saw_held_out": run in flattered,
                "valid_perplexity_alone": own.valid_perplexity,
                "perplexity_alone": own.perplexity,
            }
            if tags := group.dataset.tags:
                final, only_listed = classes[row.label], found.ids is not None
                figures |= vars(tags.measures(final.words, final.labels, only_listed))
                figures["tags_alone"] = tags.measures(final.words, found.alone, only_listed)
        filled[run] = replace(row, **figures)
    return filled


def _findings(
    groups: list[_Group], rows: dict[Run, Row], outcomes: dict[Run, Outcome], classes: dict[str, Clustering],
    word_map: WordMap | None, config: dict[str, Any],
) -> Findings:  # fmt: skip
    measured = {rows[run].label: outcome.measured for run, outcome in outcomes.items() if outcome.measured}
    losses = {label: scores.losses for label, scores in measured.items()}
    losses |= {alone(rows[run].label): outcome.alone.losses for run, outcome in outcomes.items() if outcome.alone}
    rankings = [rank([rows[run] for run in group.runs], losses, classes) for group in groups]
    means = {setting.spread.label: setting.spread for ranking in rankings for setting in ranking.settings}
    corpora: dict[str | None, CorpusFindings] = {}
    for group, ranking in zip(groups, rankings, strict=True):
        corpora.setdefault(group.runs[0].text.corpus, _winners(group.dataset, ranking))
    first = next(iter(corpora.values()))

    showcase = measured[first.best] if first.best else None
    if word_map and (label := first.best_classes):
        places = classes[label].positions(word_map.words)
        word_map = replace(word_map, label=label, classes=np.where(places < 0, -1, classes[label].labels[places]))
    return Findings(
        signature=first.signature,
        rows=[row for ranking in rankings for row in ranking.rows],
        best=first.best,
        best_classes=first.best_classes,
        lead=first.lead,
        best_alone=first.best_alone,
        lead_alone=first.lead_alone,
        spreads=[spread for spread in means.values() if spread.seeds > 1],
        helped=showcase.helped if showcase else [],
        hurt=showcase.hurt if showcase else [],
        corpus=first.texts,
        corpora={label: found for label, found in corpora.items() if label is not None},
        summary=_summary(rankings, rows) if len(corpora) > 1 else {},
        config=config,
        versions={"wordclust": __version__, "source": source_checksum(), "python": platform.python_version()}
        | {name: version(name) for name in ("numpy", "scipy", "numba", "nltk")},
        classes=classes,
        causes={rows[run].label: outcome.cause for run, outcome in outcomes.items() if outcome.cause},
        means=means,
        estimates={label: estimate for ranking in rankings for label, estimate in ranking.estimates.items()},
        word_map=word_map if first.best_classes else None,
    )


def _winners(dataset: Dataset, ranking: Ranking) -> CorpusFindings:
    leaders = [setting.rows[0] for setting in ranking.leaders]
    return CorpusFindings(
        texts=dataset.facts,
        signature=(leaders[0].signature or "") if leaders else "",
        best=leaders[0].label if leaders else None,
        best_classes=next((row.label for row in leaders if row.k), None),
        lead=ranking.lead,
        best_alone=ranking.leaders_alone[0].best_row_alone.label if ranking.leaders_alone else None,
        lead_alone=ranking.lead_alone,
    )


def _summary(rankings: list[Ranking], rows: dict[Run, Row]) -> dict[str, dict[str, Spread]]:
    """The settings' means by corpus. A default k follows the vocabulary, so it does not tell settings apart."""
    open_k = {row.label for run, row in rows.items() if isinstance(run.classes, Search) and run.classes.k_is_default}
    summary: dict[str, dict[str, Spread]] = defaultdict(dict)
    for setting in (setting for ranking in rankings for setting in ranking.settings):
        row = setting.rows[0]
        name = row.name("corpus", "seed", "k") if row.label in open_k else row.name("corpus", "seed")
        summary[name][str(row.corpus)] = setting.spread
    return dict(summary)
