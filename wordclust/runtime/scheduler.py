"""Where tasks run: on this machine's threads, or on a Dask cluster. The same functions serve both."""

import heapq
import logging
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any

from wordclust import __version__
from wordclust.runtime.errors import Flag, InputError, missing_extra, notices
from wordclust.runtime.parallel import parallel_map, thread_count, thread_pool, use_threads

_CONNECT_SECONDS = 4
_WORKER_SECONDS = 30
_WATCH_SECONDS = 2


class LocalScheduler:
    """Runs the earliest task whose arguments are ready. An argument that is a task's future stands for its result.

    When there are fewer such tasks than threads, they share the threads that are left.
    """

    def __init__(self) -> None:
        self._threads, self._numbers, self._lock = thread_count(), count(), threading.Lock()
        self._calls: dict[int, tuple[futures.Future[Any], Callable[..., Any], tuple[Any, ...]]] = {}
        self._ready: list[int] = []  # This is a heap of the numbers of those `_calls` whose arguments are ready.
        self._active = 0  # So many tasks are ready or running.

    @contextmanager
    def open(self) -> Iterator["LocalScheduler"]:
        with thread_pool(lambda: max(1, self._threads // max(1, self._active))) as self._pool:
            yield self

    def share(self, value: Any) -> Any:
        return value

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        task, number = futures.Future[Any](), next(self._numbers)
        self._calls[number] = task, function, arguments
        self._queue_when_ready(number)
        return task

    def _queue_when_ready(self, number: int) -> None:
        for argument in self._calls[number][2]:
            if isinstance(argument, futures.Future) and not argument.done():
                # A future never drops its callbacks, so this one holds a number, and none of the large arguments.
                argument.add_done_callback(lambda _: self._queue_when_ready(number))
                return
        with self._lock:
            heapq.heappush(self._ready, number)
            self._active += 1
        with suppress(RuntimeError):  # An error or Ctrl-C has closed the pool.
            self._pool.submit(self._run_earliest)

    def _run_earliest(self) -> None:
        with self._lock:
            task, function, arguments = self._calls.pop(heapq.heappop(self._ready))
        try:
            result = function(*(item.result() if isinstance(item, futures.Future) else item for item in arguments))
        except BaseException as error:  # It is raised again for whoever asks for the result.
            task.set_exception(error)
        else:
            task.set_result(result)
        with self._lock:
            self._active -= 1

    def as_completed(self, tasks: Iterable[Any]) -> Iterator[Any]:
        return futures.as_completed(tasks)

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        """`function` of each item, in order. Only a few items are taken ahead, so they may be large."""
        return parallel_map(function, items)


class DaskScheduler:
    """Does what `LocalScheduler` does on dask.distributed, which runs a lost worker's tasks again elsewhere."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def share(self, value: Any) -> Any:
        """Send `value` once for many tasks. As a task it outlives a worker, where scattered data would not."""
        return self._client.submit(_unbox, _Box(value), pure=False)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self._client.submit(_on_one_thread, function, *arguments, pure=False)

    def as_completed(self, tasks: Iterable[Any]) -> Iterator[Any]:
        import distributed

        finished: Iterable[Any] = distributed.as_completed(list(tasks), loop=self._client.loop)
        return iter(finished)

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        ahead = 2 * max(1, sum(self._client.nthreads().values()))
        running: deque[Any] = deque()
        for item in items:
            running.append(self.submit(_apply, _Box(function), _Box(item)))
            if len(running) >= ahead:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


Scheduler = LocalScheduler | DaskScheduler


@contextmanager
def open_scheduler(address: str | None) -> Iterator[Scheduler]:
    if address is None:
        with LocalScheduler().open() as local:
            yield local
        return
    with _connect(address) as client:
        watch = _Watch(client, address)
        try:
            _check_cluster(client, address)
            watch.start()
            yield DaskScheduler(client)
        except Exception as error:
            watch.raise_if_lost()
            if type(error).__name__ == "KilledWorker":
                raise InputError(f"a task killed each worker at {address} that ran it: give them more memory") from None
            raise
        finally:
            watch.finished.set()
        if watch.gave_up:
            watch.raise_if_lost()


def _check_cluster(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=_WORKER_SECONDS)
    except TimeoutError:
        raise InputError(f"the scheduler at {address} has no workers: run dask worker {address}") from None
    versions = {f"the scheduler at {address}": client.run_on_scheduler(_version_probe())}
    for worker, version in client.run(_version_probe(), on_error="return").items():
        versions[f"the worker at {worker}"] = version
    for machine, version in versions.items():
        if version != __version__ and not isinstance(version, OSError):
            raise InputError(f"{machine} does not have wordclust {__version__}: install it there")


class _Watch(threading.Thread):
    """Closes the client once the cluster has had no workers for a while. Dask itself would wait for ever."""

    def __init__(self, client: Any, address: str) -> None:
        super().__init__(daemon=True)
        self._client, self._address = client, address
        self.finished = threading.Event()
        self.gave_up = ""

    def run(self) -> None:
        seconds_alone = 0.0
        while not self.finished.wait(_WATCH_SECONDS):
            workers = self._workers()
            if workers == 0 and not seconds_alone:
                notices.warning("the scheduler has no workers left; waiting %g seconds for one", _WORKER_SECONDS)
            seconds_alone = 0 if workers else seconds_alone + _WATCH_SECONDS
            if seconds_alone >= _WORKER_SECONDS:
                self.gave_up = "lost all its workers" if workers == 0 else "stopped answering"
                self._client.close()
                return

    def raise_if_lost(self) -> None:
        if cause := self.gave_up or ("stopped answering" if self._workers() is None else ""):
            raise InputError(f"the scheduler at {self._address} {cause}: start the cluster, and run again") from None

    def _workers(self) -> int | None:
        """Count the workers, or return None if the scheduler does not answer."""
        try:
            return len(self._client.sync(self._client.scheduler.ncores, callback_timeout=_CONNECT_SECONDS))
        except Exception:  # a closed client fails in many ways
            return None


def _connect(address: str) -> Any:
    try:
        import distributed
    except ImportError:
        raise missing_extra(Flag("scheduler"), "dask") from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", "Sending large graph")  # the data are what we mean to send
    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"no Dask scheduler answers at {address}: check the address, or run dask scheduler") from None


class _Box:
    """Keeps Dask from searching a large value for futures."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _unbox(box: _Box) -> Any:
    return box.value


def _apply(function: _Box, item: _Box) -> Any:
    return function.value(item.value)


def _on_one_thread(function: Callable[..., Any], *arguments: Any) -> Any:
    with use_threads(1):
        return function(*arguments)


def _version_probe() -> Callable[[], str | None]:
    """A nested function is sent whole, so it runs even where wordclust is missing."""

    def version() -> str | None:
        try:
            import wordclust
        except ImportError:
            return None
        return getattr(wordclust, "__version__", None)

    return version
