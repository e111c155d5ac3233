"""Threads. Work is cut into pieces that do not depend on their number, so results do not either."""

import math
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import cache, lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

CGROUP_MEMBERSHIP, CGROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")

_blas_lock = threading.Lock()
_blas_limit = ExitStack()
_blas_users = 0


def _cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cores or 1, *cpu_quotas()])


_limit: ContextVar[Callable[[], int]] = ContextVar("threads", default=_cores)


def thread_count() -> int:
    """How many threads the caller may use now. For a task of a scheduler, that changes as others start and finish."""
    return _limit.get()()


@cache
def cpu_quotas(membership: Path = CGROUP_MEMBERSHIP, root: Path = CGROUP_ROOT) -> list[int]:
    """The cores that each of this process's control groups allows."""
    found = cgroup_numbers(membership, root, "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"], "cpu.max")
    return [math.ceil(quota / period) for quota, period in found if quota > 0]


def cgroup_numbers(membership: Path, root: Path, controller: str, v1: list[str], v2: str) -> Iterator[list[int]]:
    """The numbers in the files `v1` or `v2`, for each control group of this process and each ancestor that has them."""
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controllers, group = line.split(":", 2)  # version 2 names no controllers
        if controllers and controller not in controllers.split(","):
            continue
        top, names = (root / controller, v1) if controllers else (root, [v2])
        own = Path(group.lstrip("/"))
        for folder in (own, *own.parents):
            with suppress(OSError, ValueError):  # no such level, or "max"
                yield [int(number) for name in names for number in (top / folder / name).read_text().split()]


@contextmanager
def use_threads(count: int | None) -> Iterator[None]:
    """Limit the work inside the block to `count` threads; None keeps the present limit."""
    token = _limit.set((lambda: count) if count else _limit.get())
    try:
        yield
    finally:
        _limit.reset(token)


@contextmanager
def thread_pool(limit: Callable[[], int] = lambda: 1) -> Iterator[ThreadPoolExecutor]:
    """A pool whose queue is dropped on an error or Ctrl-C. `limit` gives the `thread_count` of its tasks."""
    pool = ThreadPoolExecutor(thread_count(), initializer=_limit.set, initargs=(limit,))
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def parallel_map(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map` on every thread, in order, reading only a few items ahead."""
    items, limit = iter(items), _limit.get()
    while limit() == 1:  # This is asked before each item, since a core may have come free.
        if not (first := list(islice(items, 1))):
            return
        yield function(first.pop())
    first = list(islice(items, 2))  # A single item needs no pool, and may use all threads itself.
    alone, items = len(first) < 2, chain(iter(first), items)
    del first  # Otherwise it would keep those items in memory to the end.
    if alone:
        yield from map(function, items)
        return
    threads, last = limit(), list[Future[R]]()

    def share() -> int:
        """Once all items are under way, those that are left share the threads."""
        return max(threads // (sum(not task.done() for task in last) or threads), 1)

    with thread_pool(share) as pool:
        running: deque[Future[R]] = deque()
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > thread_count() + 1:
                yield running.popleft().result()
        last += running
        while running:
            yield running.popleft().result()


def blocks(length: int, size: int) -> list[slice]:
    """Slices of at most `size` that cover `range(length)`."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS to one thread: its own threads oversubscribe ours, and its rounding depends on their number.

    The limit is global to the process, so the last block to end is the one that lifts it.
    """
    global _blas_users
    with _blas_lock:
        if _blas_users == 0:
            _blas_limit.enter_context(_libraries(len(sys.modules)).limit(limits=1, user_api="blas"))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if _blas_users == 0:
                _blas_limit.close()


@lru_cache(1)
def _libraries(modules: int) -> Any:
    """Find the BLAS libraries. That is slow, so it is done again only when the number of `modules` changes."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
