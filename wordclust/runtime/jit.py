"""Compiling kernels with numba."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from wordclust.runtime.errors import notices

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F, **options: Any) -> F:
    """Compile `function` on first use, without the GIL, and cache it on disk where a folder is writable.

    numba's cache watches only the defining file, so a kernel may call only kernels of its own file.
    """
    compile_ = partial(numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    try:
        return cast(F, compile_(cache=True)(function))
    except RuntimeError:
        return cast(F, compile_()(function))


def inner_kernel(function: F) -> F:
    """A kernel that allocates nothing, and so can skip counting references to its arrays: threads contend for those."""
    return kernel(function, _nrt=False)


def checked_kernel(function: F) -> F:
    """A kernel that raises IndexError instead of reading out of bounds, for arrays that come from a file."""
    return kernel(function, boundscheck=True)


class _CompilationNotice(event.Listener):
    said = False

    def on_start(self, started: event.Event) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("wordclust"):
            self.said = True
            notices.info("compiling kernels on first use; later runs skip this")

    def on_end(self, ended: event.Event) -> None:
        pass


class _CompilationTime(event.Listener, threading.local):
    """How long each thread has spent compiling or loading kernels, or waiting while another did."""

    seconds = 0.0
    depth = 0

    def on_start(self, started: event.Event) -> None:
        self.seconds -= 0 if self.depth else time.perf_counter()
        self.depth += 1

    def on_end(self, ended: event.Event) -> None:
        self.depth -= 1
        self.seconds += 0 if self.depth else time.perf_counter()


_compilation_time = _CompilationTime()
event.register("numba:compile", _CompilationNotice())
event.register("numba:compiler_lock", _compilation_time)


def clock() -> float:
    """Seconds on a clock that stands still while this thread compiles, so that a first run's times are fair."""
    return time.perf_counter() - _compilation_time.seconds
