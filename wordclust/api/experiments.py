"""Comparisons and experiments."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from wordclust.api.classes import Classes
from wordclust.api.keywords import takes
from wordclust.classes.settings import ReadSettings
from wordclust.experiment.config import Config, make_config, read_config
from wordclust.experiment.folder import open_folder
from wordclust.experiment.results import Result
from wordclust.experiment.runner import run_experiment
from wordclust.experiment.settings import DEFAULT_METHODS, ShareSettings
from wordclust.experiment.sweep import values_of
from wordclust.lm.settings import ModelSettings
from wordclust.methods.settings import ClusterSettings
from wordclust.runtime.files import PathLike
from wordclust.text.overlap import check_outside, input_paths
from wordclust.text.reader import Source
from wordclust.text.settings import TextSettings

_FILES = (
    "perplexity.png", "dendrogram.png", "config.toml",
    "results.csv", "results.md", "results.tex", "report.html", "results.json",
)  # fmt: skip


@takes(TextSettings, ClusterSettings, ModelSettings, ShareSettings, ReadSettings)
def compare(
    corpus: Source,
    valid: Source = None,
    test: Source = None,
    *,
    methods: str | Sequence[str] | None = None,
    classes: Classes | Sequence[Classes] = (),
    output: PathLike | None = None,
    **settings: Any,
) -> Result:
    """Cluster by each method, smooth an n-gram model with each result, and rank them by held-out perplexity.

    Any setting may be a list. `classes` join as rows. Held-out text that is not given is split off the corpus. The
    report and the other files are written only with an `output` folder.
    """
    settings = {name: value for name, value in settings.items() if value is not None}
    parts = {part: text for part, text in (("train", corpus), ("valid", valid), ("test", test)) if text is not None}
    split = {"seed": values_of("seed", settings["seed"])[0]} if "seed" in settings else {}
    methods = settings.pop("method", DEFAULT_METHODS) if methods is None else methods
    methods = methods.replace(",", " ").split() if isinstance(methods, str) else list(methods)
    blocks = [{"method": methods, **ClusterSettings.select(settings)}] if methods else []
    if classes:
        blocks.append({"classes": classes, **ReadSettings.select(settings)})
    tables = {
        "corpus": parts | split | TextSettings.select(settings) | ShareSettings.select(settings),
        "model": ModelSettings.select(settings),
        "run": blocks,
    }
    return run(tables, output)


@takes()
def run(
    config: PathLike | Mapping[str, Any],
    output: PathLike | None = None,
    *,
    scheduler: str | None = None,
    **settings: Any,
) -> Result:
    """Run an experiment from a TOML file, or from its tables as a dict.

    With an `output` folder, write the results there, and take up whatever an earlier run into it had finished.
    """
    checked = make_config(config) if isinstance(config, Mapping) else read_config(config)
    if output is None:
        return run_experiment(checked, None, scheduler)
    own_config = Path(output, "config.toml")
    edited_in_place = not isinstance(config, Mapping) and own_config.exists() and own_config.samefile(config)
    return _run_into(checked, output, scheduler, skipped="config.toml" if edited_in_place else "")


def _run_into(config: Config, output: PathLike, scheduler: str | None, skipped: str) -> Result:
    inputs = input_paths(*config.sources.values(), *config.class_files)
    check_outside(output, *config.sources.values())
    with open_folder(output) as folder:
        folder.claim([name for name in _FILES if name != skipped], inputs)
        result = run_experiment(config, folder, scheduler)
        from wordclust.report.outputs import result_files  # matplotlib is slow to import, and errors should not wait

        files = result_files(result)
        return replace(result, written=folder.write({name: files[name] for name in files if name != skipped}))
