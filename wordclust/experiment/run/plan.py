"""The graph of stages that the runs on one version of a text need. Each runs once, unless the folder has its result.

A stage is a function of tasks.py and its arguments, and so is its key. A function can read only its arguments, so no
setting that bears on a result can be missing from the key.
"""

import traceback
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from wordclust.classes.clustering import Clustering
from wordclust.experiment.data import Dataset, digest_of
from wordclust.experiment.results import WordMap
from wordclust.experiment.run import tasks
from wordclust.experiment.run.folder import Folder
from wordclust.experiment.run.tasks import FoundClasses, ModelScores, ScoresAlone
from wordclust.experiment.runs import GivenClasses, Run, Search, UserInput
from wordclust.lm.settings import ModelSettings
from wordclust.lm.train.training import prepare
from wordclust.methods.settings import METHODS
from wordclust.runtime.errors import notices
from wordclust.runtime.scheduler import Scheduler
from wordclust.runtime.terminal import progress
from wordclust.vectors.settings import VectorSettings
from wordclust.vectors.space import WordVectors


@dataclass(frozen=True)
class Input:
    """A large argument, known by a `digest` of its content, and made only if a stage that needs it has to run."""

    digest: str
    make: Callable[[], Any] = field(compare=False, repr=False)
    lasting: bool = True  # False if the digest holds only within this process


@dataclass(frozen=True, repr=False)
class Stage:
    """A call. Each argument is a stage, an `Input`, or a plain value such as settings."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    kept_as: type | None = None  # the type of the result, if the folder is to keep it

    @property
    def lasting(self) -> bool:
        """Whether the key means the same to a later run."""
        return all(argument.lasting for argument in self.arguments if isinstance(argument, Stage | Input))

    def __repr__(self) -> str:
        """The key."""
        return f"{self.function.__name__}{self.arguments!r}"


class Outcome(NamedTuple):
    """What became of a run."""

    found: FoundClasses | None = None
    measured: ModelScores | None = None
    alone: ScoresAlone | None = None
    cause: Exception | None = None  # of its failure


def execute(
    dataset: Dataset, runs: Sequence[Run], scheduler: Scheduler, folder: Folder | None, with_map: bool
) -> tuple[dict[Run, Outcome], WordMap | None]:
    """What became of each run, and `with_map` the map of the words."""
    plan = _Plan(dataset, runs)
    # Runs that share vectors are neighbours, so that those are soon freed.
    ordered = sorted(runs, key=lambda run: repr(plan.vectors(run)))
    stages = {run: (plan.classes(run), plan.figures(run), plan.figures_alone(run)) for run in ordered}
    # Ensembles take longest, and then searches. The short stages come last, where they keep every core busy.
    wanted = [figures for run, (_, figures, _) in stages.items() if run.model.ensemble]
    wanted += [stage for same_kind in zip(*stages.values(), strict=True) for stage in same_kind if stage]
    word_map = plan.word_map(runs)
    done, running = _start([*wanted, word_map] if with_map else wanted, scheduler, folder)
    done |= _finish(running, scheduler, folder)

    outcomes = {}
    for run, own in stages.items():
        results = [done[stage] if stage else None for stage in own]
        cause = next((result for result in results if isinstance(result, Exception)), None)
        outcomes[run] = Outcome(cause=cause) if cause else Outcome(*results)
    return outcomes, done[word_map] if isinstance(done.get(word_map), WordMap) else None


class _Plan:
    """The stages of each run. A method gives None for a run that has no such stage."""

    def __init__(self, dataset: Dataset, runs: Sequence[Run]) -> None:
        # One count serves every window, since a narrower one reads only a part of it.
        window = max((run.classes.cluster.needed_window for run in runs if isinstance(run.classes, Search)), default=1)
        train, valid, test, *others = dataset.digests.values()
        self._counts = Input(f"counts of {train}", lambda: dataset.counts(window))
        self._train = Input(train, lambda: dataset.train)
        self._held_out = Input(valid + test, lambda: dataset.held_out)
        self._backgrounds = Input(f"backgrounds {others}", lambda: [each.source for each in dataset.backgrounds])
        self._inputs: dict[UserInput[Any], Input] = {}

    def vectors(self, run: Run) -> Stage | None:
        search = run.classes
        if not isinstance(search, Search) or search.vectors or not METHODS[search.cluster.method].on_vectors:
            return None
        return self._vectors(VectorSettings.take(vars(search.cluster)))

    def word_map(self, runs: Sequence[Run]) -> Stage:
        """The map takes two components. It uses the default vectors if a run needs those anyway."""
        vectors = self._vectors(VectorSettings())
        if vectors not in map(self.vectors, runs):
            vectors = self._vectors(VectorSettings(dims=2))
        return Stage(tasks.map_words, (vectors,), WordMap)

    def classes(self, run: Run) -> Stage | None:
        if isinstance(given := run.classes, GivenClasses):
            return Stage(
                tasks.adopt_classes, (self._counts, self._input(given), given.cluster, run.model.soft), FoundClasses
            )
        if isinstance(search := run.classes, Search):
            custom, outside = (each and self._input(each) for each in (search.custom, search.vectors))
            corpus = self._train if search.cluster.support else None
            arguments = (self._counts, search.cluster, run.model.soft, self.vectors(run), custom, outside, corpus)
            return Stage(tasks.make_classes, arguments, FoundClasses)
        return None

    def figures(self, run: Run) -> Stage:
        baseline = run.baseline() if run.uses_classes else None
        before = baseline and Stage(tasks.score_baseline, (self._training(baseline), self._held_out, baseline.model))
        with_one_class = run.one_class or run.classes is not None
        return Stage(tasks.measure, (*self._of_model(run), run.seed, with_one_class, before), ModelScores)

    def figures_alone(self, run: Run) -> Stage | None:
        return None if run.classes is None else Stage(tasks.measure_alone, self._of_model(run), ScoresAlone)

    def _of_model(self, run: Run) -> tuple[Any, ...]:
        """The first arguments of both stages that train and score a run's model."""
        return self._training(run), self._held_out, run.model, self.classes(run)

    def _vectors(self, settings: VectorSettings) -> Stage:
        return Stage(tasks.make_vectors, (self._counts, settings))

    def _training(self, run: Run) -> Stage:
        """The word model. Runs share it if they differ only in what is added to it."""
        settings = replace(ModelSettings.take(vars(run.model)), soft=ModelSettings.soft, cache=ModelSettings.cache)
        return Stage(prepare, (self._train, settings, self._backgrounds))

    def _input(self, given: UserInput[Any]) -> Input:
        """Classes and vectors are known by their content. A user's code may change unseen, so it runs every time."""
        if given not in self._inputs:
            value = given.value
            if isinstance(value, Clustering):
                digest = digest_of(
                    value.words,
                    value.labels,
                    value.names,
                    value.memberships,
                    value.given_tree,
                    value.given_paths,
                    value.pinned,
                    value.steps,
                    value.found_with,
                    value.support,
                )
            elif isinstance(value, WordVectors):
                digest = digest_of(value.words, value.matrix, value.settings)
            else:
                digest = None
            self._inputs[given] = Input(digest or given.name, lambda: value, lasting=digest is not None)
        return self._inputs[given]


def _finish(running: dict[Any, Stage], scheduler: Scheduler, folder: Folder | None) -> dict[Stage, Any]:
    """The result of each stage or, if it failed, the exception that it raised. `running` is emptied."""
    done: dict[Stage, Any] = {}
    for task in progress(scheduler.as_completed(list(running)), "runs", len(running)):
        stage = running.pop(task)
        try:
            done[stage] = task.result()
        except Exception as error:  # whatever it is, it must not cost the other runs
            traceback.clear_frames(error.__traceback__)  # frees their arrays
            done[stage] = error
        else:
            if folder and stage.lasting:
                folder.keep(repr(stage), done[stage])
    return done


def _start(
    wanted: Iterable[Stage], scheduler: Scheduler, folder: Folder | None
) -> tuple[dict[Stage, Any], dict[Any, Stage]]:
    """The results that the folder has, and the rest by their tasks. Other stages are freed once their users finish."""
    done: dict[Stage, Any] = {}
    handles: dict[Stage | Input, Any] = {}  # a value or its future, as the scheduler's tasks take it
    running = {}

    def start(stage: Stage) -> None:
        if stage in done or stage in handles:
            return
        if folder and stage.kept_as and stage.lasting and (kept := folder.recall(repr(stage), stage.kept_as)):
            done[stage] = kept
            return
        handles[stage] = scheduler.submit(stage.function, *map(handle, stage.arguments))
        if stage.kept_as:
            running[handles[stage]] = stage

    def handle(argument: Any) -> Any:
        if not isinstance(argument, Stage | Input):
            return argument
        if isinstance(argument, Stage):
            start(argument)
        if argument not in handles:
            handles[argument] = scheduler.share(done[argument] if isinstance(argument, Stage) else argument.make())
        return handles[argument]

    for stage in wanted:
        start(stage)
    handles.clear()
    if done:
        notices.info("resuming: %d of %d stages are done", len(done), len(done) + len(running))
    return done, running
