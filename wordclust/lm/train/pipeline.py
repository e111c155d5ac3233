"""From text, and classes or backgrounds, to a mixture. `train` and experiments both come through here.

`prepare` ─► hold text out ─► find classes ─► estimate the components ─► fit their weights
                                                         └─► estimate them again, on all the text
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from operator import call
from typing import Any

import numpy as np

from wordclust.classes.clustering import Clustering
from wordclust.lm.mixture.components.ngrams import GIVEN_CLASSES
from wordclust.lm.mixture.fit import fit_weights
from wordclust.lm.model import Model
from wordclust.lm.schema import ExponentialRecord, ModelRecord
from wordclust.lm.settings import TrainSettings
from wordclust.lm.train import ensemble, held_out
from wordclust.lm.train.class_maps import ClassMap, ClassMaps, given_map
from wordclust.lm.train.components import assemble
from wordclust.lm.train.training import Training
from wordclust.lm.train.vocabulary import encode_held_out
from wordclust.runtime.parallel import parallel_map
from wordclust.text.batch import BOUNDARY, Batch
from wordclust.text.corpus import Corpus


def fit_model(
    training: Training, valid: Iterable[Batch], classes: Sequence[Clustering], settings: TrainSettings, seed: int
) -> tuple[Model, float]:
    """A model with weights fitted on `valid`, and the perplexity that it would have there if they had not been."""
    record = assemble(training, _class_maps(training, classes, settings, seed), settings)
    perplexity = _fit(record, training, valid, settings, seed, check=True)
    return Model(record, training.vocabulary), perplexity


def train_mixture(
    training: Training, valid: Corpus | None, classes: Sequence[Clustering], settings: TrainSettings, seed: int
) -> Model:
    """`fit_model`, with the weights fitted on text that no component has seen, whatever the user gave.

    Without `valid`, a part of the text is held out for the weights, and is then counted too.
    """
    training = replace(training, evidence=settings.adaptive or training.repeats[0])
    part, held, is_new = held_out.set_apart(training, valid, seed)
    maps = _class_maps(part, classes, settings, seed)
    if held is None:  # There is too little text to hold any out, so the weights are equal.
        return Model(assemble(training, maps, settings))

    def fit_part() -> tuple[ModelRecord, list[int]]:
        """The model of `part` with its weights, and the views whose classes were stood in for."""
        was_split = part.corpus is not training.corpus
        given = held_out.without_held_out_contexts(maps.given, classes, part, held, was_split, settings.spelling)
        record = assemble(part, ClassMaps(given, maps.found), settings)
        batches = held_out.with_listed_members(held, classes, part.vocabulary)
        _fit(record, part, batches, settings, seed, check=False, is_new=is_new)
        return record, [view for view, own in enumerate(maps.given, 1) if given[view - 1] is not own]

    def estimate_whole() -> ModelRecord:
        found = ensemble.place_new_words(maps.found, training.all_text.bigrams) if settings.ensemble else []
        return assemble(training, ClassMaps(_given_maps(training, classes, settings), found), settings)

    # The two steps can run side by side, whereas `map` starts the second only on demand. That suits an ensemble, which
    # fills the threads and the memory as it is, and a text that was kept whole, whose first model may be the result.
    steps: list[Callable[[], Any]] = [fit_part, estimate_whole]
    results = (map if settings.ensemble or part is training else parallel_map)(call, steps)
    record, replaced = next(results)
    if part is training and not replaced:
        return Model(record)

    # The whole text's model takes the weights and the exponential model. The part's tables are freed first.
    weights = held_out.discount_classes(record, replaced, part.distinct_text.corpora[0].tokens)
    learned = [component for component in record.mixture.parts if isinstance(component, ExponentialRecord)]
    del record
    part = training
    whole = next(results)
    whole.mixture.parts += learned
    whole.mixture.weights = weights
    return Model(whole)


def _class_maps(training: Training, classes: Sequence[Clustering], settings: TrainSettings, seed: int) -> ClassMaps:
    given = _given_maps(training, classes, settings)
    return ClassMaps(given, ensemble.find_classes(training, settings, seed) if settings.ensemble else [])


def _given_maps(training: Training, classes: Sequence[Clustering], settings: TrainSettings) -> list[ClassMap]:
    return [
        given_map(f"{GIVEN_CLASSES} {number}", clustering, training.vocabulary, training.counts, settings)
        for number, clustering in enumerate(classes, 1)
    ]


def _fit(
    record: ModelRecord, training: Training, valid: Iterable[Batch], settings: TrainSettings, seed: int, check: bool,
    is_new: np.ndarray | None = None,
) -> float:  # fmt: skip
    """Add to `record` all that needs held-out text. Returns the perplexity that `fit_weights` expects of it."""
    mixture = record.mixture
    held = encode_held_out(record, training.vocabulary, (training.counts > 0) | training.listed, valid)
    if is_new is not None:
        # There is a flag for each line. `resize` repeats them for the copies that `with_listed_members` adds.
        lengths = np.diff(np.flatnonzero(held.ids == BOUNDARY), prepend=-1)
        held = held._replace(is_new=np.repeat(np.resize(is_new, len(lengths)), lengths))
    if settings.ensemble and settings.effort == "best":
        mixture.parts.append(ensemble.exponential_model(training, settings, held.text[1:], mixture.symbols, seed))
    mixture.weights, perplexity = fit_weights(mixture, held, seed, check)
    return perplexity
