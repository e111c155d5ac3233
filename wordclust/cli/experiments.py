"""compare and run."""

import re
import sys
from argparse import Namespace
from pathlib import Path

from wordclust.api.experiments import compare, run
from wordclust.cli.output import emit, emit_json, paths
from wordclust.experiment.folder import OWN
from wordclust.experiment.results import Result
from wordclust.runtime.errors import InputError, notices


def compare_command(arguments: Namespace) -> None:
    output = arguments.output or _default_folder(arguments.corpus[0])
    texts = map(paths, (arguments.corpus, arguments.valid, arguments.test))
    result = compare(*texts, methods=arguments.methods, classes=arguments.classes, output=output, **arguments.settings)
    _report(arguments, result, output)


def run_command(arguments: Namespace) -> None:
    home = Path(arguments.config).parent
    resumed = Path(arguments.config).name == "config.toml" and (home / OWN).is_dir()
    output = arguments.output or (home if resumed else _default_folder(arguments.config))
    _report(arguments, run(arguments.config, output, scheduler=arguments.scheduler, **arguments.settings), output)


def _default_folder(source: str) -> Path:
    return Path("results", re.sub(r"\W+", "-", Path(source).name.partition(".")[0]).strip("-") or "corpus")


def _report(arguments: Namespace, result: Result, output: Path) -> None:
    if arguments.json:
        emit_json(result.to_json())
    else:
        emit(str(result))
    sys.stdout.flush()
    names = dict.fromkeys(f"{path.parent.name}/" if path.suffix == ".tsv" else path.name for path in result.written)
    notices.info("wrote %s, with %s", Path(output, "report.html"), ", ".join(sorted(names.keys() - {"report.html"})))
    if failed := result.failed:
        raise InputError(
            f"{len(failed)} of {len(result.rows)} runs failed, such as {failed[0].label}: {failed[0].error}"
        )
