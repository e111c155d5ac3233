"""The stages of a run. Each is a function of its arguments alone, so it may run on any thread or machine."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import msgspec
import numpy as np

from wordclust.classes.clustering import Clustering
from wordclust.classes.tree import Tree
from wordclust.counts.pairs import Counts
from wordclust.experiment.data import HeldOut
from wordclust.experiment.results import MAPPED_WORDS, ClassMeasures, Example, ModelMeasures, WordMap
from wordclust.experiment.significance import block_losses
from wordclust.lm.evaluation import Evaluation, summarize
from wordclust.lm.scoring import Scored
from wordclust.lm.settings import TrainSettings
from wordclust.lm.train.pipeline import fit_model
from wordclust.lm.train.training import Training
from wordclust.methods.custom import CustomMethod
from wordclust.methods.driver import adopt, find_both
from wordclust.methods.fitting import as_points
from wordclust.methods.settings import ClusterSettings
from wordclust.methods.steps import with_memberships
from wordclust.methods.support import with_support
from wordclust.runtime.jit import clock
from wordclust.runtime.store import StoredMatrix
from wordclust.text.batch import BOUNDARY, START
from wordclust.text.corpus import Corpus
from wordclust.text.settings import TextSettings
from wordclust.text.vocabulary import Vocabulary
from wordclust.vectors.geometry import class_means, distortion
from wordclust.vectors.settings import VectorSettings
from wordclust.vectors.space import WordVectors, build_vectors, word_weights

_CUTS = 14  # points on the curve of distortion against k
_EXAMPLES = 12  # of words that the classes helped, and that they hurt
_CONTEXT_WORDS = 5  # shown before each


class _PlainFields(msgspec.Struct):
    """The fields of a `Clustering` that are stored as they are. They are copied to and fro by their names."""

    labels: np.ndarray
    given_names: list[str] | None
    pinned: tuple[str, ...]
    steps: tuple[str, ...]
    found_with: dict[str, Any]
    reruns: int
    support: np.ndarray | None
    branch_support: np.ndarray | None
    word_support: np.ndarray | None


class FoundClasses(msgspec.Struct):
    """Classes over the training vocabulary or its commonest words, in a form that can be stored, and their measures.

    What the text gives is left out, so that a long sweep does not hold a copy of the words for each row.
    """

    plain: _PlainFields
    tree: Tree
    class_bigrams: StoredMatrix
    memberships: StoredMatrix | None
    measures: ClassMeasures
    alone: np.ndarray  # the labels before any step
    ids: np.ndarray | None  # of their words, unless those are all

    @classmethod
    def of(cls, classes: Clustering, alone: np.ndarray, ids: np.ndarray | None, **measured: Any) -> "FoundClasses":
        assert classes.class_bigrams is not None
        return cls(
            _PlainFields(*(getattr(classes, name) for name in _PlainFields.__struct_fields__)),
            classes.tree,
            StoredMatrix.of(classes.class_bigrams),
            None if classes.memberships is None else StoredMatrix.of(classes.memberships),
            ClassMeasures(
                k=classes.k, ami=classes.ami, objective=classes.objective, history=classes.history, **measured
            ),
            alone,
            ids,
        )

    def clustering(
        self, method: str, vocabulary: Vocabulary, settings: TextSettings, counts: Counts | None = None
    ) -> Clustering:
        """With `counts`, the classes know their words' contexts too."""
        words, frequencies = vocabulary.words[1:], vocabulary.counts[1:]
        if self.ids is not None:
            words, frequencies = [vocabulary.words[index] for index in self.ids.tolist()], vocabulary.counts[self.ids]
            counts = counts and counts.among(self.ids, pooled=False)
        return Clustering(
            words,
            method=method,
            counts=frequencies,
            settings=settings,
            bigrams=counts and counts.bigrams,
            given_tree=self.tree,
            class_bigrams=self.class_bigrams.view().copy(),
            memberships=self.memberships and self.memberships.view().copy(),
            objective=self.measures.objective,
            history=self.measures.history,
            **msgspec.structs.asdict(self.plain),
        )


class ScoresAlone(msgspec.Struct):
    """The figures of a method's own classes."""

    valid_perplexity: float
    perplexity: float
    losses: np.ndarray


@dataclass(frozen=True, eq=False)
class ModelScores:
    """A model's figures on the held-out texts."""

    measures: ModelMeasures
    losses: np.ndarray  # (blocks,) of the known test tokens, for the intervals
    helped: list[Example]
    hurt: list[Example]
    seconds: float


class TimedVectors(NamedTuple):
    vectors: WordVectors
    seconds: float


def make_vectors(counts: Counts, settings: VectorSettings) -> TimedVectors:
    started = clock()
    return TimedVectors(build_vectors(counts, settings), clock() - started)


def make_classes(
    counts: Counts, settings: ClusterSettings, soft: bool, timed: TimedVectors | None,
    custom: CustomMethod | None, outside: WordVectors | None, corpus: Corpus | None,
) -> FoundClasses:  # fmt: skip
    """Find one row's classes, and measure them. `corpus` is needed only for support."""
    vectors, vector_seconds = timed or (None, 0.0)
    started = clock()
    alone, classes = find_both(counts, settings, vectors, custom, outside)
    classes = with_memberships(classes) if soft else classes
    seconds = clock() - started + vector_seconds
    if corpus is not None:
        classes = with_support(classes, corpus, settings, custom, outside)
    ids = counts.commonest(settings.commonest) if settings.commonest else None
    if vectors is None:
        return FoundClasses.of(classes, alone, ids, seconds=seconds)
    by_cut = _distortions(as_points(vectors, settings), word_weights(counts, settings), classes)
    retained = np.cumsum(vectors.pca.explained_variance_ratio).tolist() if vectors.pca else []
    of_vectors = {"distortion": by_cut[classes.k], "distortion_by_cut": by_cut, "retained_variance": retained}
    return FoundClasses.of(classes, alone, ids, seconds=seconds, **of_vectors)


def _distortions(points: np.ndarray, weights: np.ndarray, classes: Clustering) -> dict[int, float]:
    """The distortion at a few cuts of the tree, up to k. Merging adds the distortion of the classes' means."""
    labels = classes.labels
    within, means = distortion(points, weights, labels), class_means(points, weights, labels, classes.k)
    # Squares of evenly spaced numbers lie closer where k is small, which is where the curve bends.
    sizes = np.unique(np.linspace(1, classes.k**0.5, _CUTS)[:-1] ** 2 // 1).astype(int).tolist()
    between = {k: distortion(means, np.bincount(labels, weights), classes.tree.cut(k)) for k in sizes}
    return {k: within + extra for k, extra in between.items()} | {classes.k: within}


def adopt_classes(counts: Counts, given: Clustering, settings: ClusterSettings, soft: bool) -> FoundClasses:
    alone, classes = adopt(given, counts, settings)
    return FoundClasses.of(with_memberships(classes) if soft else classes, alone, None)


def map_words(timed: TimedVectors) -> WordMap:
    vectors = timed.vectors
    points = vectors.matrix[:MAPPED_WORDS, :2]
    return WordMap(None, vectors.words[:MAPPED_WORDS], np.pad(points, ((0, 0), (0, 2 - points.shape[1]))))


def score_baseline(training: Training, held_out: HeldOut, settings: TrainSettings) -> np.ndarray:
    """Each test token's log10 probability under the model with one class."""
    model, _ = fit_model(training, held_out.valid, [_one_class(training)], settings, 0)
    return np.concatenate([part.log10 for part in model.stream(held_out.test)])


def _one_class(training: Training) -> Clustering:
    """Every row's mixture has these classes too, and its baseline has no others. So a gain is what its classes add.

    Even one class helps. It offers the word n-gram a second unigram to back off to, which is fitted on held-out text,
    and it knows how often a sentence ends after an unknown word.
    """
    words = training.corpus.vocabulary.words[1:]
    return Clustering(words, np.zeros(len(words), np.int32), "")


def measure_alone(training: Training, held_out: HeldOut, settings: TrainSettings, found: FoundClasses) -> ScoresAlone:
    """Score the method's own hard classes. Spelling does not guess the class of an unknown word either."""
    words = found.clustering("", training.corpus.vocabulary, held_out.settings).words
    classes = [Clustering(words, found.alone, ""), _one_class(training)]
    model, valid_perplexity = fit_model(training, held_out.valid, classes, replace(settings, spelling=False), 0)
    known = len(training.vocabulary.words)
    logs = np.concatenate([part.log10[part.ids < known] for part in model.stream(held_out.test)])
    return ScoresAlone(valid_perplexity, float(10 ** -logs.mean(dtype=np.float64)), block_losses(logs))


def measure(
    training: Training, held_out: HeldOut, settings: TrainSettings, found: FoundClasses | None,
    seed: int, with_one_class: bool, baseline: np.ndarray | None,
) -> ModelScores:  # fmt: skip
    """Train on the classes `found`, if any, and score. `baseline` is from `score_baseline`, to pick examples by."""
    vocabulary, started = training.vocabulary, clock()
    # The classes are of the training text's words. A background adds more to the model's vocabulary.
    classes = [found.clustering("", training.corpus.vocabulary, held_out.settings)] if found else []
    control = [_one_class(training)] if with_one_class else []
    model, valid_perplexity = fit_model(training, held_out.valid, classes + control, settings, seed)
    seconds = clock() - started

    def evaluate(scored: Iterable[Scored]) -> Evaluation:
        return summarize(scored, vocabulary, held_out.settings, "the test text")

    scored, class_only = list(model.stream(held_out.test)), None
    del model
    if found:
        model, _ = fit_model(training, held_out.valid, classes, replace(settings, class_only=True, cache=False), seed)
        class_only = evaluate(model.stream(held_out.test)).perplexity
    test = evaluate(scored)
    measures = ModelMeasures(
        valid_perplexity=valid_perplexity,
        perplexity=test.perplexity,
        class_only_perplexity=class_only,
        seen_bigram_perplexity=test.seen_bigram_perplexity,
        unseen_bigram_perplexity=test.unseen_bigram_perplexity,
        perplexity_by_frequency=test.perplexity_by_frequency,
        tokens_by_frequency=test.tokens_by_frequency,
        unknown_share=test.unknown_share,
        left_out_share=test.unknown / test.tokens,
        signature=test.signature,
    )

    ids, logs = np.concatenate([part.ids for part in scored]), np.concatenate([part.log10 for part in scored])
    helped, hurt = ([], []) if baseline is None else _helped_and_hurt(ids, baseline, logs, vocabulary)
    return ModelScores(measures, block_losses(logs[ids < len(vocabulary.words)]), helped, hurt, seconds)


def _helped_and_hurt(
    ids: np.ndarray, before: np.ndarray, after: np.ndarray, vocabulary: Vocabulary
) -> tuple[list[Example], list[Example]]:
    """`before` and `after` are the log10 probabilities of the tokens `ids`, with one class and with the row's."""

    def example(position: int) -> Example:
        return Example(
            context=_context(ids, position, vocabulary),
            word=vocabulary.words[ids[position]],
            baseline=float(10 ** before[position]),
            with_classes=float(10 ** after[position]),
        )

    rises = np.where(ids == vocabulary.unknown, 0, after - before)
    order = np.argsort(rises, kind="stable")
    helped, hurt = order[rises[order] > 0][::-1], order[rises[order] < 0]
    return list(map(example, _first_words(helped, ids))), list(map(example, _first_words(hurt, ids)))


def _first_words(positions: np.ndarray, ids: np.ndarray) -> list[int]:
    """The first few of `positions`, with each word at most once."""
    by_word: dict[int, int] = {}
    for position in positions:
        if len(by_word) == _EXAMPLES:
            break
        by_word.setdefault(ids[position], int(position))
    return list(by_word.values())


def _context(ids: np.ndarray, position: int, vocabulary: Vocabulary) -> str:
    """The few words before `position` in its sentence."""
    words: list[str] = []
    for before in range(position - 1, position - 1 - _CONTEXT_WORDS, -1):
        if before < 0 or ids[before] == BOUNDARY:
            return " ".join([START, *words])
        words.insert(0, vocabulary.outcomes[ids[before]])
    return " ".join(words)
