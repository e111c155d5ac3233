"""train, eval, predict and export."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from wordclust.cli.output import answer, emit, finish, output_path, paths
from wordclust.lm.evaluation import Evaluation, summarize
from wordclust.lm.model import Model, Scored, load_model
from wordclust.lm.settings import TopSettings
from wordclust.runtime.errors import InputError, notices
from wordclust.text.batch import Batch


def train_command(arguments: Namespace) -> None:
    from wordclust.api.models import train

    output = output_path(arguments, arguments.corpus, arguments.valid, arguments.classes) or "/dev/stdout"
    model = train(paths(arguments.corpus), paths(arguments.valid), classes=arguments.classes, **arguments.settings)
    model.save(output)
    vocabulary = model.vocabulary
    tokens = int(vocabulary.counts.sum())
    facts = {
        "model": model.description,
        "tokens": tokens,
        "words": len(vocabulary.words) - 1,
        "pooled": vocabulary.pooled,
    }
    summary = "{model}, from {tokens:,} tokens and {words:,} word types".format(**facts)
    finish(arguments, facts, summary + f", {vocabulary.pooled / tokens:.1%} pooled" * bool(vocabulary.pooled), [output])


def eval_command(arguments: Namespace) -> None:
    if arguments.per_sentence and arguments.per_token:
        raise InputError("--per-sentence and --per-token print different things: give one of them")
    model = load_model(arguments.model)
    # Rival candidates must not run together as prose would, unless the user says that this text is prose.
    by_line = {"lines": True} if arguments.per_sentence and "tokenize" not in arguments.settings else {}
    text = model.open_text(paths(arguments.text), by_line | arguments.settings)
    batches = _noting_blanks(text.batches(blanks=True)) if by_line else text.batches()
    if arguments.per_sentence and model.settings.cache:
        notices.warning("this model has a cache, so each sentence's score depends on those before it")
    key, fields, line, rows = _PER_SENTENCE if arguments.per_sentence else _PER_TOKEN
    itemized, items = arguments.per_sentence or arguments.per_token, list[dict[str, Any]]()

    def listing(scored: Scored) -> Scored:
        if itemized and arguments.json:
            items.extend(dict(zip(fields, row, strict=True)) for row in rows(scored, model))
        elif itemized:
            emit("".join(map(line.__mod__, rows(scored, model))))
        return scored

    evaluation = summarize(map(listing, model.stream(batches)), model.vocabulary, text.settings, text.name)
    if itemized and not arguments.json:
        figures = (evaluation.perplexity, evaluation.unknown + evaluation.pooled, evaluation.tokens)
        notices.info("perplexity %.2f; %d of %d tokens unknown or pooled", *figures)
    else:
        value = {**asdict(evaluation), "model": model.description, "cache": model.settings.cache}
        answer(arguments, value | ({key: items} if itemized else {}), _table(model, evaluation), left=2)


def _noting_blanks(batches: Iterator[Batch]) -> Iterator[Batch]:
    blanks = 0
    for batch in batches:
        yield (kept := batch.without_blanks())
        blanks += len(batch.ids) - len(kept.ids)
    if blanks:
        notices.warning("blank lines are no sentences, so there are %d fewer rows than lines", blanks)


def _sentences(scored: Scored, model: Model) -> Iterator[tuple[Any, ...]]:
    counted = (scored.log10, np.ones(len(scored.ids)), scored.ids == model.vocabulary.unknown)
    log10, tokens, unknown = map(scored.by_sentence, counted)
    columns = (log10, tokens.astype(int), unknown.astype(int), 10 ** (-log10 / tokens))
    return zip(*(column.tolist() for column in columns), scored.batch.sentences(), strict=True)


def _tokens(scored: Scored, model: Model) -> Iterator[tuple[Any, ...]]:
    return zip(map(scored.batch.words.__getitem__, scored.batch.ids.tolist()), scored.log10.tolist(), strict=True)


_PER_SENTENCE = (
    "per_sentence", ("log10", "tokens", "unknown", "perplexity", "sentence"), "%.6f\t%d\t%d\t%.3f\t%s\n", _sentences
)  # fmt: skip
_PER_TOKEN = ("per_token", ("word", "log10"), "%s\t%.7f\n", _tokens)


def _table(model: Model, evaluation: Evaluation) -> list[list[str]]:
    figures = {
        "perplexity with cache" if model.settings.cache else "perplexity": evaluation.perplexity,
        "  with unknown words": evaluation.perplexity_with_unknown,
        "  on seen bigrams": evaluation.seen_bigram_perplexity,
        "  on unseen bigrams": evaluation.unseen_bigram_perplexity,
        **{f"  on words of count {band}": value for band, value in evaluation.perplexity_by_frequency.items()},
    }
    shares = {"unknown": evaluation.unknown, "pooled into <unk>": evaluation.pooled}
    return [
        ["model", model.description],
        *([name, f"{value:,.2f}"] for name, value in figures.items() if value is not None),
        ["tokens", f"{evaluation.tokens:,} in {evaluation.sentences:,} sentences"],
        *([f"  {name}", f"{count:,} ({count / evaluation.tokens:.2%})"] for name, count in shares.items()),
        ["signature", evaluation.signature],
    ]


def predict_command(arguments: Namespace) -> None:
    model = load_model(arguments.model)
    if arguments.word is None:
        predictions = model.predict(arguments.context, TopSettings.take(arguments.settings).top)
    else:
        predictions = [model.explain(arguments.context, arguments.word)]
    sources = [
        name for name in ("from_words", "from_classes", "from_cache") if any(getattr(p, name) for p in predictions)
    ]
    table = [["word", "probability", *(name.replace("_", " ") for name in sources)]]
    for prediction in predictions:
        shares = (f"{getattr(prediction, name) / prediction.probability:.1%}" for name in sources)
        table.append([prediction.word, f"{prediction.probability:#.4g}", *shares])
    answer(arguments, [prediction._asdict() for prediction in predictions], table)


def export_command(arguments: Namespace) -> None:
    output, part = output_path(arguments, arguments.model) or "/dev/stdout", arguments.settings.get("part")
    model = load_model(arguments.model)
    written = model.export(output, part)
    finish(arguments, {}, f"{f'only the {part} part of the ' if part else ''}{model.description}", written)
