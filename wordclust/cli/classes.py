"""cluster, apply, score, tree and inspect."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from wordclust.api.classes import apply_classes, cluster, score_classes
from wordclust.classes.assignment import is_number
from wordclust.classes.files.write import check_cats, written_names
from wordclust.classes.settings import WriteSettings
from wordclust.cli.output import answer, deliver_lines, emit, emit_json, finish, output_path, paths
from wordclust.runtime.errors import Flag, notices
from wordclust.runtime.terminal import align
from wordclust.text.batch import UNKNOWN

_SCORES = {
    "k": ("classes", "{:,}"),
    "words": ("words", "{:,}"),
    "ami": ("AMI (bits)", "{:.4f}"),
    "coverage": ("corpus tokens with a class", "{:.1%}"),
    "shared_words": ("words in both files", "{:,}"),
    "token_agreement": ("tokens in matching classes", "{:.1%}"),
    "token_normalized_mutual_information": ("normalized mutual information of tokens", "{:.4f}"),
    "word_agreement": ("words in matching classes", "{:.1%}"),
    "adjusted_rand": ("adjusted Rand index", "{:.4f}"),
    "normalized_mutual_information": ("normalized mutual information", "{:.4f}"),
    "moved_words": ("words that moved", "{:,}"),
    "tagged_tokens": ("tagged tokens", "{:,}"),
    "tagged_coverage": ("tagged tokens with a class", "{:.1%}"),
    "many_to_one": ("many-to-one accuracy", "{:.1%}"),
    "v_measure": ("V-measure", "{:.4f}"),
}
_MOST_SHOWN = 10  # splits, and merges


def cluster_command(arguments: Namespace) -> None:
    output = output_path(arguments, arguments.corpus, arguments.init, arguments.pin, arguments.vectors)
    format = WriteSettings(format=arguments.settings.pop("format", None)).format_of(output)
    if output and format == "mkcls":
        check_cats(output)
    inputs = {name: getattr(arguments, name) for name in ("init", "pin", "vectors", "scheduler")}
    classes = cluster(paths(arguments.corpus), **inputs, **arguments.settings)
    facts: dict[str, Any] = {"method": classes.method, "k": classes.k, "words": len(classes), "ami": classes.ami}
    summary = "{words:,} words in {k:,} classes by {method}".format(**facts)
    if classes.ami is not None:
        summary += f", AMI {classes.ami:.4f} bits"
    if UNKNOWN in classes and classes.counts is not None:
        share = classes.counts[classes.words.index(UNKNOWN)] / classes.counts.sum()
        summary += f", {share:.1%} of tokens are {UNKNOWN}"
    if output is None and arguments.json:
        names = [int(name) if is_number(name) else name for name in written_names(classes)]
        facts["classes"] = dict(zip(classes.words, map(names.__getitem__, classes.labels.tolist()), strict=True))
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
    rows = [[_SCORES[key][0], _SCORES[key][1].format(value)] for key, value in scores.items() if key in _SCORES]
    answer(arguments, scores, rows)
    if arguments.against and not arguments.json:
        emit(_changes(scores))
    if arguments.against and "token_agreement" not in scores:
        notices.info("neither file has counts: give %s to weigh their agreement by tokens", Flag("corpus"))


def _changes(scores: dict[str, Any]) -> Iterator[str]:
    """A section for each kind of change that there is."""

    def called(change: dict[str, Any], side: str) -> str:
        return f"{change[side]} ({' '.join(scores['commonest'][side][change[side]])})"

    def words(part: dict[str, Any]) -> str:
        more = f" … ({part['size']:,} words)" if part["size"] > len(part["words"]) else ""
        return " ".join(part["words"]) + more

    kinds = (("Split", scores["splits"], "from", "to", "->"), ("Merged", scores["merges"], "to", "from", "<-"))
    for title, groups, whole, side, arrow in kinds:
        if groups:
            yield f"\n{title}" + (f" (the first {_MOST_SHOWN} of {len(groups):,})\n" if groups[_MOST_SHOWN:] else "\n")
            rows = [
                ["" if number else called(part, whole), arrow, part[side], words(part)]
                for group in groups[:_MOST_SHOWN]
                for number, part in enumerate(group)
            ]
            yield from (f"  {line}" for line in align(rows, left=4))
    if scores["moved"]:
        yield "\nMoved, commonest first\n"
        rows = [
            [
                move["word"],
                f"{move['count']:,} times" if move["count"] else "",
                called(move, "from"),
                "->",
                called(move, "to"),
            ]
            for move in scores["moved"]
        ]
        yield from (f"  {line}" for line in align(rows, left=5))


def tree_command(arguments: Namespace) -> None:
    from wordclust.api.words import draw_tree

    corpus = paths(arguments.corpus)
    text = draw_tree(arguments.classes, arguments.output, corpus=corpus, words=arguments.words, **arguments.settings)
    if text is None:
        finish(arguments, {}, f"drew the tree of {arguments.classes or 'the chosen words'}", [arguments.output])
    elif arguments.json:
        emit_json({"lines": text.splitlines()})
    else:
        emit(text)


def inspect_command(arguments: Namespace) -> None:
    from wordclust.api.words import inspect_word

    found = inspect_word(arguments.classes, arguments.word, paths(arguments.corpus), **arguments.settings)
    if arguments.json:
        emit_json(asdict(found))
    else:
        emit(f"{found}\n")
