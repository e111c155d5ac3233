"""The stages that the runs on one version of a text need."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from wordclust.classes.clustering import Clustering
from wordclust.experiment.config.read import PARTS
from wordclust.experiment.config.runs import GivenClasses, Run, Search, UserInput, digest_of
from wordclust.experiment.data import Dataset
from wordclust.experiment.results.findings import WordMap
from wordclust.experiment.run import tasks
from wordclust.experiment.run.folder import Folder
from wordclust.experiment.run.stages import Input, Stage, run_stages
from wordclust.experiment.run.tasks import FoundClasses, ModelScores
from wordclust.lm.settings import ModelSettings
from wordclust.lm.train.pipeline import prepare
from wordclust.methods.settings import METHODS
from wordclust.runtime.scheduler import Scheduler
from wordclust.vectors.settings import VectorSettings
from wordclust.vectors.space import WordVectors


class Outcome(NamedTuple):
    """What became of a run."""

    found: FoundClasses | None = None
    measured: ModelScores | None = None
    cause: Exception | None = None  # of its failure


def execute(
    dataset: Dataset, runs: Sequence[Run], scheduler: Scheduler, folder: Folder | None, with_map: bool
) -> tuple[dict[Run, Outcome], WordMap | None]:
    """What became of each run, and `with_map` the map of the words."""
    plan = _Plan(dataset, runs)
    # The longest runs start first, and runs that share vectors are neighbours, so that those are soon freed.
    ordered = sorted(runs, key=lambda run: (not run.model.ensemble, repr(plan.vectors(run))))
    stages = {run: (plan.classes(run), plan.figures(run)) for run in ordered}
    wanted = [stage for pair in stages.values() for stage in pair if stage]
    word_map = plan.word_map(runs)
    done = run_stages([*wanted, word_map] if with_map else wanted, scheduler, folder)

    outcomes = {}
    for run, (classes, figures) in stages.items():
        found, measured = done[classes] if classes else None, done[figures]
        cause = next((result for result in (found, measured) if isinstance(result, Exception)), None)
        outcomes[run] = Outcome(cause=cause) if cause else Outcome(found, measured)
    return outcomes, done[word_map] if isinstance(done.get(word_map), WordMap) else None


class _Plan:
    def __init__(self, dataset: Dataset, runs: Sequence[Run]) -> None:
        # One count serves every window, since a narrower one reads only a part of it.
        window = max((run.classes.cluster.needed_window for run in runs if isinstance(run.classes, Search)), default=1)
        self._counts = Input(f"counts of {dataset.digest('train')}", lambda: dataset.counts(window))
        self._train = Input(dataset.digest("train"), lambda: dataset.train)
        self._held_out = Input(dataset.digest("valid") + dataset.digest("test"), lambda: dataset.held_out)
        digests = [dataset.digest(part) for part in dataset.facts if part not in PARTS]
        self._backgrounds = Input(f"backgrounds {digests}", lambda: [each.source for each in dataset.backgrounds])
        self._inputs: dict[UserInput[Any], Input] = {}

    def vectors(self, run: Run) -> Stage | None:
        search = run.classes
        if not isinstance(search, Search) or search.vectors or not METHODS[search.cluster.method].on_vectors:
            return None
        return Stage(tasks.make_vectors, (self._counts, VectorSettings.take(vars(search.cluster))))

    def word_map(self, runs: Sequence[Run]) -> Stage:
        """From the default vectors if a run needs those anyway, since their first two components are the same."""
        vectors = Stage(tasks.make_vectors, (self._counts, VectorSettings()))
        if vectors not in map(self.vectors, runs):
            vectors = Stage(tasks.make_vectors, (self._counts, VectorSettings(dims=2)))
        return Stage(tasks.map_words, (vectors,), WordMap)

    def classes(self, run: Run) -> Stage | None:
        if isinstance(run.classes, GivenClasses):
            return Stage(tasks.adopt_classes, (self._counts, self._input(run.classes)), FoundClasses)
        if search := run.classes:
            custom, outside = (each and self._input(each) for each in (search.custom, search.vectors))
            return Stage(
                tasks.make_classes, (self._counts, search.cluster, self.vectors(run), custom, outside), FoundClasses
            )
        return None

    def figures(self, run: Run) -> Stage:
        baseline = run.baseline() if run.uses_classes else None
        before = baseline and Stage(tasks.score_words, (self._training(baseline), self._held_out, baseline.model))
        arguments = (self._training(run), self._held_out, run.model, run.seed, self.classes(run), before)
        return Stage(tasks.measure, arguments, ModelScores)

    def _training(self, run: Run) -> Stage:
        """The word model. Runs share it if they differ only in what is added to it."""
        settings = replace(ModelSettings.take(vars(run.model)), soft=ModelSettings.soft, cache=ModelSettings.cache)
        return Stage(prepare, (self._train, settings, self._backgrounds))

    def _input(self, given: UserInput[Any]) -> Input:
        """Classes and vectors are known by their content. A user's code may change unseen, so it runs every time."""
        if given not in self._inputs:
            value = given.value
            if isinstance(value, Clustering):
                digest = digest_of(value.words, value.labels, value.names, value.memberships, value.given_tree)
            elif isinstance(value, WordVectors):
                digest = digest_of(value.words, value.matrix, value.settings)
            else:
                digest = None
            self._inputs[given] = Input(digest or given.name, lambda: value, lasting=digest is not None)
        return self._inputs[given]
