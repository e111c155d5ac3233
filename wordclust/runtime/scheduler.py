"""Where tasks run: on this machine's threads, or on a Dask cluster. The same functions serve both."""

import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from contextlib import contextmanager
from typing import Any

from wordclust import __version__
from wordclust.runtime.errors import InputError, missing_extra
from wordclust.runtime.parallel import thread_pool, use_threads

_CONNECT_SECONDS = 4
_WORKER_SECONDS = 30


class LocalScheduler:
    """Runs tasks in the order given. An argument that is an earlier task's future stands for its result."""

    def __init__(self, pool: futures.ThreadPoolExecutor) -> None:
        self._pool = pool

    def share(self, value: Any) -> Any:
        return value

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        def task() -> Any:
            return function(*(item.result() if isinstance(item, futures.Future) else item for item in arguments))

        return self._pool.submit(task)

    def as_completed(self, tasks: Iterable[Any]) -> Iterator[Any]:
        return futures.as_completed(tasks)


class DaskScheduler:
    """The same, on dask.distributed, which runs a lost worker's tasks again elsewhere."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def share(self, value: Any) -> Any:
        """Send `value` once for many tasks. As a task it outlives a worker, where scattered data would not."""
        return self._client.submit(_unbox, _Box(value), pure=False)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self._client.submit(_on_one_thread, function, *arguments, pure=False)

    def as_completed(self, tasks: Iterable[Any]) -> Iterator[Any]:
        import distributed

        return iter(distributed.as_completed(list(tasks), loop=self._client.loop))


Scheduler = LocalScheduler | DaskScheduler


@contextmanager
def open_scheduler(address: str | None, tasks: int | None = None) -> Iterator[Scheduler]:
    if address is None:
        with thread_pool(tasks) as pool:
            yield LocalScheduler(pool)
        return
    with _connect(address) as client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise InputError(f"the scheduler at {address} has no workers: run dask worker {address}") from None
        for worker, version in client.run(_version, on_error="return").items():
            if version != __version__ and not isinstance(version, OSError):
                raise InputError(f"the worker at {worker} does not have wordclust {__version__}: install it there")
        yield DaskScheduler(client)


def _connect(address: str) -> Any:
    try:
        import distributed
    except ImportError:
        raise missing_extra("--scheduler", "dask") from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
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


def _on_one_thread(function: Callable[..., Any], *arguments: Any) -> Any:
    with use_threads(1):
        return function(*arguments)


def _version() -> str:
    return __version__
