"""Estimating a mixture's components from texts and class maps. Their weights are still to fit."""

import numpy as np
from msgspec.structs import replace

from wordclust.lm import schema
from wordclust.lm.backoff.estimate import Recipe, estimate
from wordclust.lm.backoff.ngrams import TrainingText
from wordclust.lm.backoff.table import ngram_steps
from wordclust.lm.mixture.components.ngrams import IN_ALL_TEXT
from wordclust.lm.mixture.components.soft import train_soft
from wordclust.lm.model import Model
from wordclust.lm.settings import TrainSettings
from wordclust.lm.train import ensemble
from wordclust.lm.train.class_maps import ClassMap, ClassMaps, Plan, Views
from wordclust.lm.train.members import expand
from wordclust.lm.train.training import Training, model_record
from wordclust.runtime.parallel import parallel_map
from wordclust.runtime.terminal import progress

_WORD_CACHES = ((1, 15), (1, 120), (1, 1000), (2, 1000), (3, 1000))  # order and half-life
_CLASS_CACHE_HALF_LIFE = 120


def assemble(training: Training, maps: ClassMaps, settings: TrainSettings) -> schema.ModelRecord:
    """A model whose weights are still equal."""
    views = Views(maps, training.all_text.counts if maps.found else training.counts)
    # A plain model counts its text as it is, as lmplz does, and so does a class n-gram that stands alone.
    is_mixture = bool(any(maps) or training.backgrounds or settings.adaptive) and not settings.class_only
    by_level = settings.adaptive or (is_mixture and training.repeats[0])
    least = ensemble.cutoffs(training, settings).words
    words = training.estimate_word_ngrams(least) if least else training.word_ngrams
    ngrams = [*words, *_distinct_ngrams(training, least)] if is_mixture else words[:1]
    ngrams += _class_ngrams(training, maps, views, settings, by_level)
    if is_mixture:
        ngrams += [_expanded_ngram(training, given) for given in maps.given if given.expansions]
    if not by_level:
        ngrams = [_without_evidence(ngram) for ngram in ngrams]

    parts: list[schema.PartRecord] = [schema.NgramsRecord(ngrams, by_level, settings.class_only)]
    if settings.order > 1:
        parts += _soft_bigrams(training.distinct_text if is_mixture else training.text, maps.given, settings.class_only)
    models = [source for source in training.backgrounds if isinstance(source, Model)]
    for number, model in enumerate(models if is_mixture else [], 1):
        ids, mixture = model.vocabulary.encode(training.vocabulary.outcomes), model.mixture.without_cache().record
        parts.append(schema.BackgroundRecord(f"background model {number}", mixture, ids, training.vocabulary.unknown))
    if settings.cache:
        parts += _caches(views, training.text.counts)
    kind = _kind(training, maps, settings)
    record = model_record(training, settings, kind, schema.MixtureRecord(views.symbols, parts))
    return replace(record, guesses=views.guesses(training.vocabulary.unknown))


def _kind(training: Training, maps: ClassMaps, settings: TrainSettings) -> str:
    if settings.class_only:
        return "class-only"
    kind = "ensemble" if settings.ensemble else "class-smoothed" if maps.given else "word"
    return f"adapted {kind}" if training.backgrounds else kind


def _distinct_ngrams(training: Training, least: tuple[int, ...]) -> list[schema.NgramRecord]:
    """A word n-gram of the distinct lines of each text in which many recur."""
    ngrams = []
    for number in np.flatnonzero(training.repeats).tolist():
        name = "of the distinct lines" + (f" of background {number}" if number else "")
        text = training.text_of(training.distinct_backgrounds[number - 1]) if number else training.distinct_text
        ngrams.append(replace(training.other_word_ngram(name, text, least), novel=True))
    return ngrams


def _class_ngrams(
    training: Training, maps: ClassMaps, views: Views, settings: TrainSettings, evidence: bool
) -> list[schema.NgramRecord]:
    """The tables of the given classes, and then the ensemble's. With backgrounds, each is counted on all text too."""
    plans, least = [], ensemble.cutoffs(training, settings).others
    for given in maps.given:
        view = views.numbers[given.name]
        plans.append(Plan(f"n-gram of {given.name}", ngram_steps(settings.order, view), view))
        if settings.order > 1 and not settings.class_only:
            plans.append(plans[-1]._replace(name=f"back-off by {given.name}", novel=True))
    if settings.ensemble:
        plans += ensemble.plan_tables(training, settings, views.numbers)
    jobs = [(plan, training.text if settings.class_only else training.distinct_text) for plan in plans]
    if training.backgrounds and not settings.class_only:
        jobs += [(plan._replace(name=plan.name + IN_ALL_TEXT), training.all_text) for plan in plans]
    # The sources are made here, so that threads do not each make what they share.
    sources = [text.novel() if plan.novel else text.ngrams() for plan, text in jobs]

    def estimate_one(number: int) -> schema.NgramRecord:
        (plan, text), source = jobs[number], sources[number]
        recipe = Recipe(plan.steps, plan.view, least, evidence)
        table = estimate(source, views.symbols, recipe, views.floor(plan.view), settings, training.resources).table
        emissions = views.emissions(plan.view, source.rows if plan.novel else text.counts) if plan.view else None
        backs_off = bool(plan.view) and not settings.class_only
        return schema.NgramRecord(plan.name, table, plan.steps, plan.view, emissions, backs_off, plan.novel)

    return list(progress(parallel_map(estimate_one, range(len(jobs))), "estimating", len(jobs)))


def _expanded_ngram(training: Training, classes: ClassMap) -> schema.NgramRecord:
    expanded = expand(training.corpus, classes.expansions, use_all=True)
    return training.other_word_ngram(f"with the members of {classes.name}", training.text_of(expanded))


def _without_evidence(ngram: schema.NgramRecord) -> schema.NgramRecord:
    levels = [replace(level, evidence=None) for level in ngram.table.levels]
    return replace(ngram, table=replace(ngram.table, levels=levels))


def _soft_bigrams(text: TrainingText, given: list[ClassMap], class_only: bool) -> list[schema.SoftRecord]:
    soft = []
    for view, classes in enumerate(given, 1):
        if classes.memberships is None:
            continue
        memberships = classes.soft_symbols()
        soft.append(train_soft(f"soft bigram of {classes.name}", text.bigrams, memberships, class_only, view))
        if not class_only:  # This one counts each distinct pair once.
            soft.append(train_soft(f"soft back-off by {classes.name}", text.bigrams.sign(), memberships, False, view))
    return soft


def _caches(views: Views, counts: np.ndarray) -> list[schema.CacheRecord]:
    """Word caches, and one for each of the first few sets of classes, which in an ensemble are the finest."""
    caches = [schema.CacheRecord(order, half_life) for order, half_life in _WORD_CACHES]
    for view in list(views.numbers.values())[:3]:
        caches.append(schema.CacheRecord(1, _CLASS_CACHE_HALF_LIFE, view, views.emissions(view, counts)))
    return caches
