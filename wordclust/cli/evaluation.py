"""eval: a table of perplexities, or a row of scores for each sentence or token."""

from argparse import Namespace
from collections import deque
from collections.abc import Iterator
from dataclasses import asdict
from itertools import pairwise
from typing import Any

import numpy as np

from wordclust.cli.output import answer, emit, paths
from wordclust.lm.evaluation import Evaluation, summarize
from wordclust.lm.model import Model, load_model
from wordclust.lm.scoring import Scored
from wordclust.runtime.errors import Flag, InputError, notices
from wordclust.text.batch import BOUNDARY, UNKNOWN, Batch
from wordclust.text.corpus import as_held_out
from wordclust.text.reader import Text

_MANY_UNKNOWN = 0.25  # of the tokens; with more, a perplexity that leaves them out says little
_ROW_FIELDS = ("log10", "tokens", "unknown", "perplexity", "sentence")


def eval_command(arguments: Namespace) -> None:
    if arguments.per_sentence and arguments.per_token:
        raise InputError(Flag("per_sentence", True), " and ", Flag("per_token", True), " conflict: give one of them")
    model = load_model(arguments.model)
    text = as_held_out(paths(arguments.text), model.text_settings.passed_on(arguments.settings))
    assert isinstance(text, Text)
    if arguments.per_sentence and model.settings.cache:
        notices.warning("this model has a cache, so each sentence's score depends on those before it")
    itemized = arguments.per_sentence or arguments.per_token
    items: list[dict[str, Any]] = []  # under --json
    unknown: list[str] = []  # the first few tokens that the model lacks
    numbers = deque[np.ndarray]()
    if arguments.per_sentence:
        batches = _rows(text, arguments)
    elif arguments.per_token:
        batches = _numbered(text, numbers)
    else:
        batches = text.batches()

    def scores() -> Iterator[Scored]:
        for scored in model.stream(batches):
            if not unknown:
                words, ids = scored.batch
                unknown.extend(words[index] for index in ids[scored.ids == model.vocabulary.unknown][:1000])
            if arguments.per_sentence and arguments.json:
                items.extend(dict(zip(_ROW_FIELDS, row, strict=True)) for row in _sentences(scored, model))
            elif arguments.per_sentence:
                emit("".join(map("%.6f\t%d\t%d\t%.3f\t%s\n".__mod__, _sentences(scored, model))))
            elif arguments.per_token and arguments.json:
                items.extend(_token_items(scored, numbers.popleft(), model))
            elif arguments.per_token:
                emit(_token_lines(scored, numbers.popleft(), model))
            yield scored.without_blanks()

    evaluation = summarize(scores(), model.vocabulary, text.settings, text.name, strict=not itemized)
    lacks_unknown = model.record.lacks_unknown and evaluation.unknown > 0
    if lacks_unknown:
        notices.warning("%s has no <unk>, so each unknown word scores -100 in log10, as in KenLM", arguments.model)
    if evaluation.unknown_share > _MANY_UNKNOWN:
        notices.warning(
            "%.0f%% of the tokens are unknown: %s%s", 100 * evaluation.unknown_share, *_cause(unknown, model)
        )
    if itemized and not arguments.json:
        figure = evaluation.perplexity if lacks_unknown else evaluation.perplexity_with_unknown
        counts = evaluation.unknown + evaluation.pooled, evaluation.tokens
        of_what = " on known words" if lacks_unknown else ""
        notices.info("perplexity %.2f%s, with %d of %d tokens unknown or pooled", figure, of_what, *counts)
        return
    value = {**asdict(evaluation), "model": model.description, "cache": model.settings.cache}
    if itemized:
        value["per_sentence" if arguments.per_sentence else "per_token"] = items
    answer(arguments, value, _table(model, evaluation, lacks_unknown), left=2)


def _rows(text: Text, arguments: Namespace) -> Iterator[Batch]:
    """What gets a row of scores: each line or record, or each sentence of what the user says is running text."""
    is_running = arguments.settings.get("tokenize") in ("prose", "speech") and text.settings.finds_sentences
    if is_running and not text.has_records():
        return text.batches()
    return text.rows(unwrapped=False)  # rival candidates must never be taken for the wrapped lines of one paragraph


def _numbered(text: Text, numbers: deque[np.ndarray]) -> Iterator[Batch]:
    """Batches of the rows that are not blank. The numbers of each one's rows, from 1, are added to `numbers`."""
    first = 1
    for rows in text.rows(unwrapped=True):
        lengths = np.diff(np.flatnonzero(rows.ids == BOUNDARY), prepend=-1)
        if (lengths > 1).any():
            numbers.append(first + np.flatnonzero(lengths > 1))
            yield rows.without_blanks()
        first += len(lengths)


def _sentences(scored: Scored, model: Model) -> Iterator[tuple[Any, ...]]:
    log10 = scored.by_sentence(model.word_scores(scored))
    tokens = scored.by_sentence(np.ones(len(scored.ids))).astype(int)
    unknown = scored.by_sentence(scored.ids == model.vocabulary.unknown).astype(int)
    columns = (log10, tokens, unknown, 10 ** (-log10 / tokens))
    return zip(*(column.tolist() for column in columns), scored.batch.joined().sentences(), strict=True)


def _token_items(scored: Scored, numbers: np.ndarray, model: Model) -> Iterator[dict[str, Any]]:
    words, ids = scored.batch
    lines = np.repeat(numbers, np.diff(np.flatnonzero(ids == BOUNDARY), prepend=-1))
    columns = (ids, model.word_scores(scored), scored.ids == model.vocabulary.unknown, lines)
    for index, log10, unknown, line in zip(*(column.tolist() for column in columns), strict=True):
        yield {"word": words[index], "log10": log10, "unknown": unknown, "line": line}


def _token_lines(scored: Scored, numbers: np.ndarray, model: Model) -> str:
    from wordclust.lm.files.write_arpa import Spellings, format_lines

    words, ids = scored.batch
    lines = format_lines(Spellings.of(words), ids[:, None].copy(), None, model.word_scores(scored))
    # Cut the output where each row ends, and add the row's number to each of its lines.
    stops = np.flatnonzero(np.frombuffer(lines, np.uint8) == ord("\n"))[ids == BOUNDARY] + 1
    spans = zip(pairwise([0, *stops.tolist()]), numbers.tolist(), strict=True)
    return b"".join([lines[start:stop].replace(b"\n", b"\t%d\n" % number) for (start, stop), number in spans]).decode()


def _cause(unknown: list[str], model: Model) -> tuple[str, Flag | str]:
    def mostly_known(words: Iterator[str]) -> bool:
        return 2 * sum(word in model.vocabulary.ids and word != UNKNOWN for word in words) > len(unknown)

    if mostly_known(word.lower() for word in unknown):
        return "the model's words are in lower case, so give ", Flag("lowercase", True)
    if mostly_known(word.upper() for word in unknown):
        return "the model's words are in capitals, so give ", Flag("uppercase", True)
    if mostly_known(word.strip(".,;:!?\"'()“”") for word in unknown):
        return "punctuation clings to the text's words, so give ", Flag("tokenize", "prose")
    return "the text may be in another language, or tokenized another way, or the model's vocabulary is small", ""


def _table(model: Model, evaluation: Evaluation, lacks_unknown: bool) -> list[list[str]]:
    headline = "perplexity with cache" if model.settings.cache else "perplexity"
    figures: dict[str, float | None] = {
        headline: evaluation.perplexity,
        "  with unknown words": evaluation.perplexity_with_unknown,
    }
    if lacks_unknown:
        figures = {"perplexity, on known words only": evaluation.perplexity}
    elif evaluation.unknown > _MANY_UNKNOWN * evaluation.tokens:
        figures = {
            f"{headline}, with unknown words": evaluation.perplexity_with_unknown,
            "  on known words only": evaluation.perplexity,
        }
    figures |= {
        "  on seen bigrams": evaluation.seen_bigram_perplexity,
        "  on unseen bigrams": evaluation.unseen_bigram_perplexity,
        **{f"  on words of count {band}": value for band, value in evaluation.perplexity_by_frequency.items()},
    }
    shares = {"unknown": evaluation.unknown, "pooled into <unk>": evaluation.pooled}
    return [
        ["model", model.description],
        *([name, f"{value:,.2f}"] for name, value in figures.items() if value is not None),
        ["tokens", f"{evaluation.tokens:,} in {evaluation.sentences:,} sentences"],
        *([f"  {name}", f"{count:,} ({count / max(evaluation.tokens, 1):.2%})"] for name, count in shares.items()),
        ["signature", evaluation.signature],
    ]
