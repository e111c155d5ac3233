"""eval."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from wordclust.cli.output import answer, emit, paths
from wordclust.lm.evaluation import Evaluation, summarize
from wordclust.lm.files.model_file import load_model
from wordclust.lm.model import Model
from wordclust.lm.scoring import Scored
from wordclust.runtime.errors import InputError, notices
from wordclust.text.batch import UNKNOWN

_MANY_UNKNOWN = 0.25  # of the tokens; with more, a perplexity that leaves them out says little


def eval_command(arguments: Namespace) -> None:
    if arguments.per_sentence and arguments.per_token:
        raise InputError("--per-sentence and --per-token print different things: give one of them")
    model = load_model(arguments.model)
    text = model.open_text(paths(arguments.text), arguments.settings)
    # Rival candidates must not run together as prose would, unless the user says that this text is prose.
    by_line = arguments.per_sentence and arguments.settings.get("tokenize") != "prose"
    if arguments.per_sentence and model.settings.cache:
        notices.warning("this model has a cache, so each sentence's score depends on those before it")
    itemized, items, unknown = arguments.per_sentence or arguments.per_token, list[dict[str, Any]](), list[str]()

    def listed() -> Iterator[Scored]:
        for scored in model.stream(text.batches(blanks=by_line)):
            if not unknown:
                unknown.extend(_unknown_words(scored, model))
            if itemized and arguments.json:
                items.extend(_sentence_items(scored, model) if arguments.per_sentence else _token_items(scored, model))
            elif arguments.per_sentence:
                emit("".join(map("%.6f\t%d\t%d\t%.3f\t%s\n".__mod__, _sentences(scored, model))))
            elif arguments.per_token:
                emit(_token_lines(scored, model))
            yield scored.without_blanks()

    evaluation = summarize(listed(), model.vocabulary, text.settings, text.name, strict=not itemized)
    if evaluation.unknown_share > _MANY_UNKNOWN:
        notices.warning("%.0f%% of the tokens are unknown: %s", 100 * evaluation.unknown_share, _cause(unknown, model))
    if itemized and not arguments.json:
        figures = (evaluation.perplexity_with_unknown, evaluation.unknown + evaluation.pooled, evaluation.tokens)
        notices.info("perplexity %.2f, with %d of %d tokens unknown or pooled", *figures)
        return
    value = {**asdict(evaluation), "model": model.description, "cache": model.settings.cache}
    if itemized:
        value["per_sentence" if arguments.per_sentence else "per_token"] = items
    answer(arguments, value, _table(model, evaluation), left=2)


def _sentences(scored: Scored, model: Model) -> Iterator[tuple[Any, ...]]:
    counted = (model.word_scores(scored), np.ones(len(scored.ids)), scored.ids == model.vocabulary.unknown)
    log10, tokens, unknown = map(scored.by_sentence, counted)
    columns = (log10, tokens.astype(int), unknown.astype(int), 10 ** (-log10 / tokens))
    return zip(*(column.tolist() for column in columns), scored.batch.sentences(), strict=True)


def _sentence_items(scored: Scored, model: Model) -> Iterator[dict[str, Any]]:
    fields = ("log10", "tokens", "unknown", "perplexity", "sentence")
    return (dict(zip(fields, row, strict=True)) for row in _sentences(scored, model))


def _token_items(scored: Scored, model: Model) -> Iterator[dict[str, Any]]:
    columns = (scored.batch.ids, model.word_scores(scored), scored.ids == model.vocabulary.unknown)
    for index, log10, unknown in zip(*(column.tolist() for column in columns), strict=True):
        yield {"word": scored.batch.words[index], "log10": log10, "unknown": unknown}


def _token_lines(scored: Scored, model: Model) -> str:
    from wordclust.lm.files.write_arpa import Spellings, format_lines

    words, ids = scored.batch
    return format_lines(Spellings.of(words), ids[:, None].copy(), None, model.word_scores(scored)).decode()


def _unknown_words(scored: Scored, model: Model) -> list[str]:
    """The first few tokens that the model lacks."""
    return [scored.batch.words[index] for index in scored.batch.ids[scored.ids == model.vocabulary.unknown][:1000]]


def _cause(unknown: list[str], model: Model) -> str:
    def mostly_known(words: Iterator[str]) -> bool:
        return 2 * sum(word in model.vocabulary.ids and word != UNKNOWN for word in words) > len(unknown)

    if mostly_known(word.lower() for word in unknown):
        return "the model's words are in lower case, so give --lowercase"
    if mostly_known(word.upper() for word in unknown):
        return "the model's words are in capitals, and the text's are not"
    if mostly_known(word.strip(".,;:!?\"'()“”") for word in unknown):
        return "punctuation clings to the text's words, so give --tokenize prose"
    return "the text may be in another language, or tokenized another way, or the model's vocabulary is small"


def _table(model: Model, evaluation: Evaluation) -> list[list[str]]:
    headline = "perplexity with cache" if model.settings.cache else "perplexity"
    figures: dict[str, float | None] = {
        headline: evaluation.perplexity,
        "  with unknown words": evaluation.perplexity_with_unknown,
    }
    if evaluation.unknown > _MANY_UNKNOWN * evaluation.tokens:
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
