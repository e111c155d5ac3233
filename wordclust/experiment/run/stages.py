"""A graph of stages. Each runs once, and not at all if the folder has kept its result.

A stage is a function and its arguments, and so is its key. A function can read only its arguments, so no setting
that bears on a result can be missing from the key.
"""

import traceback
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from wordclust.experiment.run.folder import Folder
from wordclust.runtime.errors import notices
from wordclust.runtime.progress import progress
from wordclust.runtime.scheduler import Scheduler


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


def run_stages(wanted: Iterable[Stage], scheduler: Scheduler, folder: Folder | None) -> dict[Stage, Any]:
    """The result of each stage that is `kept_as` something or, if it failed, the exception that it raised."""
    done: dict[Stage, Any] = {}
    running = _start(wanted, scheduler, folder, done)
    if done:
        notices.info("resuming: %d of %d stages are done", len(done), len(done) + len(running))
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
    wanted: Iterable[Stage], scheduler: Scheduler, folder: Folder | None, done: dict[Stage, Any]
) -> dict[Any, Stage]:
    """Put what the folder has into `done`, and submit the rest. Other stages are freed once their users finish."""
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
    return running
