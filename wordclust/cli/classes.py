"""cluster, apply and score."""

from argparse import Namespace
from typing import Any

from wordclust.api.classes import apply_classes, cluster, score_classes
from wordclust.classes.files.write import check_cats
from wordclust.classes.settings import WriteSettings
from wordclust.cli.output import answer, deliver_lines, emit, finish, output_path, paths
from wordclust.text.batch import UNKNOWN

_SCORES = {
    "k": ("classes", "{:,}"),
    "words": ("words", "{:,}"),
    "ami": ("AMI (bits)", "{:.4f}"),
    "coverage": ("corpus tokens with a class", "{:.1%}"),
    "shared_words": ("words in both files", "{:,}"),
    "adjusted_rand": ("adjusted Rand index", "{:.4f}"),
    "normalized_mutual_information": ("normalized mutual information", "{:.4f}"),
    "tagged_tokens": ("tagged tokens", "{:,}"),
    "tagged_coverage": ("tagged tokens with a class", "{:.1%}"),
    "many_to_one": ("many-to-one accuracy", "{:.1%}"),
    "v_measure": ("V-measure", "{:.4f}"),
}


def cluster_command(arguments: Namespace) -> None:
    output = output_path(arguments, arguments.corpus, arguments.init, arguments.vectors)
    format = WriteSettings(format=arguments.settings.pop("format", None)).format_of(output)
    if output and format == "mkcls":
        check_cats(output)
    inputs = {"init": arguments.init, "vectors": arguments.vectors, "scheduler": arguments.scheduler}
    classes = cluster(paths(arguments.corpus), **inputs, **arguments.settings)
    facts: dict[str, Any] = {"method": classes.method, "k": classes.k, "words": len(classes), "ami": classes.ami}
    summary = "{words:,} words in {k:,} classes by {method}".format(**facts)
    if classes.ami is not None:
        summary += f", AMI {classes.ami:.4f} bits"
    if UNKNOWN in classes and classes.counts is not None:
        share = classes.counts[classes.words.index(UNKNOWN)] / classes.counts.sum()
        summary += f", {share:.1%} of tokens are {UNKNOWN}"
    if output is None and arguments.json:
        facts["classes"] = dict(zip(classes.words, classes.labels.tolist(), strict=True))
    elif output is None:
        emit("".join(classes.lines(format)))
    finish(arguments, facts, summary, classes.save(output, format) if output else [])


def apply_command(arguments: Namespace) -> None:
    output = output_path(arguments, arguments.classes, arguments.text, arguments.corpus)
    corpus = paths(arguments.corpus)
    lines = apply_classes(arguments.classes, paths(arguments.text), corpus=corpus, **arguments.settings)
    deliver_lines(arguments, lines, output, f"applied {arguments.classes}")


def score_command(arguments: Namespace) -> None:
    corpus = paths(arguments.text + (arguments.corpus or []))
    scores = score_classes(
        arguments.classes, corpus, against=arguments.against, tagged=arguments.tagged, **arguments.settings
    )
    answer(arguments, scores, [[_SCORES[key][0], _SCORES[key][1].format(value)] for key, value in scores.items()])
