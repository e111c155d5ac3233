"""Tasks on this machine's threads. Events fix the order, so that nothing here depends on timing."""

import threading
import time
import weakref

import numpy as np
import pytest

from wordclust.runtime.parallel import parallel_map, thread_count, use_threads
from wordclust.runtime.scheduler import open_scheduler

PATIENCE = 20  # seconds, which only a failure takes


def test_a_task_that_waits_for_its_argument_holds_no_thread():
    released = threading.Event()
    with use_threads(2), open_scheduler(None) as scheduler:
        first = scheduler.submit(released.wait, PATIENCE)
        second = scheduler.submit(str, first)
        scheduler.submit(released.set)
        assert second.result() == "True"


def test_the_earliest_task_goes_first_and_its_arguments_are_freed():
    released, order = threading.Event(), []
    with use_threads(1), open_scheduler(None) as scheduler:
        large = scheduler.submit(lambda: np.array([released.wait(PATIENCE)]))
        user = scheduler.submit(lambda array: order.append("user") or weakref.ref(array), large)
        last = scheduler.submit(order.append, "last")
        del large
        released.set()
        last.result()
    assert (order, user.result()()) == (["user", "last"], None)


def test_a_failure_reaches_the_tasks_that_need_it():
    with open_scheduler(None) as scheduler, pytest.raises(ZeroDivisionError):
        scheduler.submit(abs, scheduler.submit(divmod, 1, 0)).result()


def test_the_last_task_takes_up_the_thread_that_comes_free():
    begun, together = threading.Event(), threading.Barrier(2, timeout=PATIENCE)

    def items():
        yield threading.current_thread
        begun.set()
        for _ in range(1000 * PATIENCE):
            if thread_count() == 2:
                break
            time.sleep(0.001)
        yield from (threading.current_thread, together.wait, together.wait)

    def long_task():
        return threading.current_thread(), list(parallel_map(lambda call: call(), items()))

    with use_threads(2), open_scheduler(None) as scheduler:
        scheduler.submit(begun.wait, PATIENCE)
        own, (first, _, *met) = scheduler.submit(long_task).result()
    assert (first, sorted(met)) == (own, [0, 1])
