"""The commands on language models: making and exporting one, then asking it for words or for scores."""

from argparse import Namespace
from collections import deque
from collections.abc import Iterator
from dataclasses import asdict
from itertools import pairwise
from typing import Any

import numpy as np

import wordclust
from wordclust.cli.output import answer, deliver_lines, emit, finish, output_path, paths
from wordclust.lm.evaluation import Evaluation, likely_cause, summarize
from wordclust.lm.model import Model, load_model
from wordclust.lm.scoring import Scored
from wordclust.lm.settings import ExportSettings, SampleSettings, TopSettings, is_arpa_name
from wordclust.runtime.errors import Flag, InputError, notices
from wordclust.runtime.terminal import align
from wordclust.text.batch import BOUNDARY, Batch
from wordclust.text.corpus import Corpus, as_corpus, as_held_out
from wordclust.text.reader import Text
from wordclust.text.settings import TokenSettings

_MANY_UNKNOWN = 0.25  # If more of the tokens are unknown, a perplexity that leaves them out says little.
_ROW_FIELDS = ("log10", "tokens", "unknown", "perplexity", "sentence")


def train_command(arguments: Namespace) -> None:
    sources = (arguments.corpus, arguments.valid, arguments.classes, arguments.background, arguments.vocab)
    output = output_path(arguments, *sources) or "/dev/stdout"
    settings, to_arpa = dict(arguments.settings), is_arpa_name(output)
    if settings.pop("ngrams", None) and not to_arpa:
        raise InputError("--ngrams is the size of an ARPA file: give an -o that ends in .arpa, or leave it out")
    if to_arpa and settings.get("cache"):
        raise InputError("an ARPA file cannot hold a cache: leave out --cache, or give another -o")
    if to_arpa and not settings.get("ensemble"):
        settings.pop("effort", None)  # Without an ensemble, only the export has a use for it.
    model = wordclust.train(
        paths(arguments.corpus),
        paths(arguments.valid),
        classes=arguments.classes,
        background=[paths(name) for name in arguments.background or ()],
        vocab=arguments.vocab,
        scheduler=arguments.scheduler,
        **settings,
    )
    vocabulary = model.vocabulary
    tokens = int(vocabulary.counts.sum())
    facts = {
        "model": model.description,
        "tokens": tokens,
        "words": len(vocabulary.words) - 1,
        "pooled": vocabulary.pooled,
    }
    summary = "{model}, from {tokens:,} tokens and {words:,} word types".format(**facts)
    if vocabulary.pooled:
        summary += f", {vocabulary.pooled / tokens:.1%} pooled"
    _write(arguments, model, output, facts, summary)


def mix_command(arguments: Namespace) -> None:
    output = (
        output_path(arguments, arguments.models, arguments.valid, arguments.vocab, arguments.add_words) or "/dev/stdout"
    )
    try:
        weights = None if arguments.weights is None else [float(part) for part in arguments.weights.split(",")]
    except ValueError:
        raise InputError(f"--weights must be numbers such as 0.7,0.3, not {arguments.weights!r}") from None
    inputs = {"valid": paths(arguments.valid), "vocab": arguments.vocab, "add_words": arguments.add_words}
    model = wordclust.mix(arguments.models, weights, **inputs, **arguments.settings)
    facts = {"model": model.description, "words": len(model.vocabulary.words) - 1}
    _write(arguments, model, output, facts, "{model}, with {words:,} word types".format(**facts))


def export_command(arguments: Namespace) -> None:
    from wordclust.api.models import check_reading_options

    output = output_path(arguments, arguments.model, arguments.valid) or "/dev/stdout"
    model, reading = load_model(arguments.model), TokenSettings.select(arguments.settings)
    check_reading_options(reading, arguments.valid)
    valid = as_corpus(model.open_text(paths(arguments.valid), reading), {}) if arguments.valid else None
    part = arguments.settings.get("part")
    summary = f"only the {part} part of the {model.description}" if part else model.description
    _export(arguments, model, output, {"model": model.description}, summary, valid)


def _write(arguments: Namespace, model: Model, output: str, facts: dict[str, Any], summary: str) -> None:
    """Write an ARPA file if the name says so, and otherwise a model file."""
    if is_arpa_name(output):
        _export(arguments, model, output, facts, summary)
    else:
        model.save(output)
        finish(arguments, facts, summary, [output])


def _export(
    arguments: Namespace, model: Model, output: str, facts: dict[str, Any], summary: str, valid: Corpus | None = None
) -> None:
    """Write an ARPA file. Add its size to the facts and the summary, and with `valid` what the export cost."""
    from wordclust.lm.distill.export import export

    if valid is not None:
        facts["perplexity_before"] = _perplexity(model, valid)
    exported = export(model.record, output, ExportSettings.take(arguments.settings), valid)
    facts |= {"entries": exported.entries, "exact": exported.exact}
    summary += f", {'exactly in' if exported.exact else 'approximated by'} {exported.entries:,} entries"
    if valid is not None:
        facts["perplexity_after"] = _perplexity(Model(exported.record), valid)
        summary += "; perplexity {perplexity_before:.2f} before and {perplexity_after:.2f} after".format(**facts)
    finish(arguments, facts, summary, exported.written)


def _perplexity(model: Model, text: Corpus) -> float:
    return summarize(model.stream(text.batches()), model.vocabulary, text.settings, text.name).perplexity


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
    answer(arguments, [prediction._asdict() for prediction in predictions], align(table))


def sample_command(arguments: Namespace) -> None:
    output, settings = output_path(arguments, arguments.model), SampleSettings.take(arguments.settings)
    lines = load_model(arguments.model).sample_lines(settings)
    deliver_lines(arguments, lines, output, f"drew {settings.n:,} sentences")


def eval_command(arguments: Namespace) -> None:
    if arguments.per_sentence and arguments.per_token:
        raise InputError(Flag("per_sentence", True), " and ", Flag("per_token", True), " conflict: give one of them")
    model = load_model(arguments.model)
    text = as_held_out(paths(arguments.text), model.text_settings.passed_on(arguments.settings))
    assert isinstance(text, Text)
    if arguments.per_sentence and model.settings.cache:
        notices.warning("this model has a cache, so each sentence's score depends on those before it")
    itemized = arguments.per_sentence or arguments.per_token
    items: list[dict[str, Any]] = []  # Under --json, the rows wait here until the totals are known.
    unknown: list[str] = []  # This is a sample of the tokens that the model lacks, to tell the cause by.
    numbers = deque[np.ndarray]()  # These are the line numbers of each batch that is read and not yet scored.
    if arguments.per_sentence:
        batches = _rows(text, arguments)
    elif arguments.per_token:
        batches = _numbered(text, numbers)
    else:
        batches = text.batches()

    def scores() -> Iterator[Scored]:
        """Print each batch's rows as it is scored, and pass it on to be added up."""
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
        cause = likely_cause(unknown, model.vocabulary)
        notices.warning("%.0f%% of the tokens are unknown: %s%s", 100 * evaluation.unknown_share, *cause)
    if itemized and not arguments.json:
        figure = evaluation.perplexity if lacks_unknown else evaluation.perplexity_with_unknown
        counts = evaluation.unknown + evaluation.pooled, evaluation.tokens
        of_what = " on known words" if lacks_unknown else ""
        notices.info("perplexity %.2f%s, with %d of %d tokens unknown or pooled", figure, of_what, *counts)
        return
    value = {**asdict(evaluation), "model": model.description, "cache": model.settings.cache}
    if itemized:
        value["per_sentence" if arguments.per_sentence else "per_token"] = items
    answer(arguments, value, align(_table(model, evaluation, lacks_unknown), left=2))


def _rows(text: Text, arguments: Namespace) -> Iterator[Batch]:
    """Cut the text into what gets a row of scores: lines or records, or sentences if the user calls it prose."""
    is_running = arguments.settings.get("tokenize") in ("prose", "speech") and text.settings.finds_sentences
    if is_running and not text.has_records():
        return text.batches()
    return text.rows(unwrapped=False)  # Rival candidates must never be taken for the wrapped lines of a paragraph.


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
