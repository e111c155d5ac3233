"""compare and run."""

import sys
from argparse import Namespace
from pathlib import Path

from wordclust.api.experiments import Result, compare, run
from wordclust.cli.output import emit, emit_json, paths
from wordclust.experiment.run.folder import OWN, default_folder, note_inputs
from wordclust.runtime.errors import InputError, notices


def compare_command(arguments: Namespace) -> None:
    result = compare(
        *map(paths, (arguments.corpus, arguments.valid, arguments.test)),
        methods=arguments.methods,
        classes=arguments.classes,
        vectors=arguments.vectors,
        tagged=paths(arguments.tagged),
        background=[paths(name) for name in arguments.background or ()],
        output=arguments.output or default_folder(arguments.corpus),
        **arguments.settings,
    )
    note_inputs(result.written[-1].parent, arguments.corpus)
    _report(arguments, result)


def run_command(arguments: Namespace) -> None:
    home = Path(arguments.config).parent
    resumed = Path(arguments.config).name == "config.toml" and (home / OWN).is_dir()
    output = arguments.output or (home if resumed else default_folder([arguments.config]))
    result = run(arguments.config, output, scheduler=arguments.scheduler, **arguments.settings)
    if not resumed or arguments.output:
        note_inputs(result.written[-1].parent, [arguments.config])
    _report(arguments, result)


def _report(arguments: Namespace, result: Result) -> None:
    folder = result.written[-1].parent
    if arguments.json:
        emit_json(result.to_json())
    else:
        emit(str(result))
    sys.stdout.flush()
    names = {path.name if path.parent == folder else f"{path.parent.name}/" for path in result.written}
    notices.info("wrote %s, with %s", folder / "report.html", ", ".join(sorted(names - {"report.html"})))
    if failed := result.failed:
        raise InputError(
            f"{len(failed)} of {len(result.rows)} runs failed, such as {failed[0].label}: {failed[0].error}"
        )
