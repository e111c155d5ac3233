"""train, mix, predict, sample and export."""

from argparse import Namespace
from typing import Any

from wordclust.cli.output import answer, deliver_lines, finish, output_path, paths
from wordclust.lm.evaluation import summarize
from wordclust.lm.model import Model, load_model
from wordclust.lm.settings import ExportSettings, SampleSettings, TopSettings, is_arpa_name
from wordclust.runtime.errors import InputError
from wordclust.text.settings import TokenSettings


def train_command(arguments: Namespace) -> None:
    from wordclust.api.models import train

    sources = (arguments.corpus, arguments.valid, arguments.classes, arguments.background, arguments.vocab)
    output = output_path(arguments, *map(paths, sources)) or "/dev/stdout"
    settings, to_arpa = dict(arguments.settings), is_arpa_name(output)
    if settings.pop("ngrams", None) and not to_arpa:
        raise InputError("--ngrams is the size of an ARPA file: give an -o that ends in .arpa, or leave it out")
    if to_arpa and settings.get("cache"):
        raise InputError("an ARPA file cannot hold a cache: leave out --cache, or give another -o")
    if to_arpa and not settings.get("ensemble"):
        settings.pop("effort", None)  # it is the export's alone
    model = train(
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
    from wordclust.api.models import mix

    output = output_path(arguments, arguments.models, arguments.valid, arguments.vocab) or "/dev/stdout"
    try:
        weights = None if arguments.weights is None else [float(part) for part in arguments.weights.split(",")]
    except ValueError:
        raise InputError(f"--weights must be numbers such as 0.7,0.3, not {arguments.weights!r}") from None
    model = mix(arguments.models, weights, valid=paths(arguments.valid), vocab=arguments.vocab, **arguments.settings)
    facts = {"model": model.description, "words": len(model.vocabulary.words) - 1}
    _write(arguments, model, output, facts, "{model}, with {words:,} word types".format(**facts))


def _write(arguments: Namespace, model: Model, output: str, facts: dict[str, Any], summary: str) -> None:
    """As an ARPA file if the name says so, and otherwise as a model file."""
    if not is_arpa_name(output):
        model.save(output)
        finish(arguments, facts, summary, [output])
        return
    from wordclust.lm.distill.export import export

    exported = export(model.record, output, ExportSettings.take(arguments.settings))
    summary += f", {'exactly in' if exported.exact else 'approximated by'} {exported.entries:,} entries"
    finish(arguments, facts | {"entries": exported.entries, "exact": exported.exact}, summary, exported.written)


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


def sample_command(arguments: Namespace) -> None:
    output, settings = output_path(arguments, arguments.model), SampleSettings.take(arguments.settings)
    lines = load_model(arguments.model).sample_lines(settings)
    deliver_lines(arguments, lines, output, f"drew {settings.n:,} sentences")


def export_command(arguments: Namespace) -> None:
    from wordclust.api.models import check_reading_options
    from wordclust.lm.distill.export import export
    from wordclust.text.corpus import as_corpus

    output = output_path(arguments, arguments.model, paths(arguments.valid)) or "/dev/stdout"
    settings, model = ExportSettings.take(arguments.settings), load_model(arguments.model)
    reading = TokenSettings.select(arguments.settings)
    check_reading_options(reading, arguments.valid)
    valid = as_corpus(model.open_text(paths(arguments.valid), reading), {}) if arguments.valid else None

    def perplexity(scorer: Model) -> float:
        assert valid is not None
        return summarize(scorer.stream(valid.batches()), scorer.vocabulary, valid.settings, valid.name).perplexity

    facts: dict[str, Any] = {"model": model.description}
    if valid is not None:
        facts["perplexity_before"] = perplexity(model)
    exported = export(model.record, output, settings)
    facts |= {"entries": exported.entries, "exact": exported.exact}
    summary = f"only the {settings.part} part of the {model.description}" if settings.part else model.description
    summary += f", {'exactly in' if exported.exact else 'approximated by'} {exported.entries:,} entries"
    if valid is not None:
        facts["perplexity_after"] = perplexity(Model(exported.record))
        summary += "; perplexity {perplexity_before:.2f} before and {perplexity_after:.2f} after".format(**facts)
    finish(arguments, facts, summary, exported.written)
