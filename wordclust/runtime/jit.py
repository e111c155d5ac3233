"""Compiling kernels with numba. This uses parts of numba that are not public, so pyproject.toml bounds its version."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils, event
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.dispatcher import Dispatcher
from numba.core.runtime.nrt import rtsys
from numba.extending import intrinsic

from wordclust.runtime.errors import InputError, notices
from wordclust.runtime.files import source_checksum

F = TypeVar("F", bound=Callable[..., Any])

if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
    raise InputError("NUMBA_DISABLE_JIT is set, and wordclust's kernels run only when they are compiled: unset it")


_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: F, **options: Any) -> F:
    """Compile `function` on first use, without the GIL, and cache it on disk where a folder is writable."""
    dispatcher: Any = numba.njit(function, **(_OPTIONS | options))
    with suppress(RuntimeError):  # no folder is writable
        dispatcher._cache = _Cache(function)
    return cast(F, dispatcher)


def inner_kernel(function: F) -> F:
    """A kernel that allocates nothing, and so can skip counting references to its arrays: threads contend for those."""
    return kernel(function, _nrt=False)


def vector_kernel(function: F) -> F:
    """An `inner_kernel` that may add floats up in any order, as vector instructions do. It must meet no NaN.

    A kernel that calls it gets it inlined. Otherwise the run that compiles would call this function's own machine code,
    and later runs the copy that is cached with the caller, which was optimized again and rounds differently.
    """
    return kernel(function, _nrt=False, fastmath=True, forceinline=True)


def inlined(function: F) -> F:
    """A helper that allocates nothing and that only kernels call. With no entry from Python, it compiles sooner."""
    options: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True, "_nrt": False, "forceinline": True}
    return cast(F, numba.njit(function, **options))


def entry_point(function: Callable[..., Any], *examples: Any) -> Callable[..., Any]:
    """A kernel's machine code for arguments like these. A call of it neither looks at their types nor checks them."""
    compiled: Callable[..., Any] = cast(Dispatcher, function).compile(tuple(map(numba.typeof, examples)))
    return compiled


# The next four functions define operations that numba lacks. Each gets the types of its arguments, and returns the
# operation's signature and a function that writes its LLVM code. Kernels use them by the names that follow.


def _type_pointer(context: Any, address: Any, dtype: Any) -> Any:
    pointer = numba.types.CPointer(dtype.dtype)

    def cast_address(target: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], target.get_value_type(pointer))

    return pointer(address, dtype), cast_address


def _type_records(context: Any, address: Any, dtype: Any, length: Any) -> Any:
    kind = numba.types.Array(dtype.dtype, 1, "C")

    def wrap(target: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, size = target.make_array(kind)(target, builder), cgutils.intp_t(dtype.dtype.size)
        data = builder.inttoptr(arguments[0], array.data.type)
        target.populate_array(array, data=data, shape=[arguments[2]], strides=[size], itemsize=size, meminfo=None)
        return array._getvalue()

    return kind(address, dtype, numba.types.intp), wrap


def _type_prefetch(context: Any, array: Any, index: Any) -> Any:
    def ask(target: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _item_address(target, builder, array, *arguments)
        flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # for reading, into every cache, as data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(flag.type for flag in flags)])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind), [address, *flags])

    return numba.types.void(array, index), ask


def _type_eight_bytes(context: Any, array: Any, index: Any) -> Any:
    def load(target: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _item_address(target, builder, array, *arguments)
        return builder.load(builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)

    return numba.types.uint64(array, index), load


def _item_address(target: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    data = target.make_array(kind)(target, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), cgutils.voidptr_t)


# An index counts the items of a contiguous array. None of these is checked, even with NUMBA_BOUNDSCHECK.
array_at: Any = intrinsic(_type_pointer)  # (address, dtype): the array that starts there, which must be kept alive
records_at: Any = intrinsic(_type_records)  # (address, dtype, length): the same for an array of records
prefetch: Any = intrinsic(_type_prefetch)  # (array, index): start reading an item that will soon be needed
eight_bytes: Any = intrinsic(_type_eight_bytes)  # (array, index): the bytes from there on, as a uint64


class _Cache(FunctionCache):
    """numba's cache, with three changes: any edit expires it, a fault only means compiling, and loading is quick."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        # numba watches only the function's own file. But a kernel holds other files' constants, dtypes and kernels,
        # and an upgrade leaves the cache behind.
        stamp = (source_checksum(), numba.__version__, self._impl.locator.get_source_stamp())
        self._cache_file = _CacheFiles(self.cache_path, self._impl.filename_base, stamp)  # type: ignore[no-untyped-call]

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import its whole library of implementations, which takes a quarter of a short command's
        # time. Machine code needs none of that, only the memory allocator.
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # a full disk, a read-only folder, or a damaged index that cannot be replaced
            super().save_overload(signature, compiled)  # type: ignore[no-untyped-call]


class _CacheFiles(IndexDataCacheFile):
    """A kernel's index and its files of machine code, each of which says what it was compiled from and for.

    numba renews the index before the code. After a kill or a full disk in between, it would trust the old code.
    """

    def save(self, key: Any, code: Any) -> None:
        super().save(key, (self._source_stamp, key, code))  # type: ignore[no-untyped-call]

    def load(self, key: Any) -> Any:
        entry = super().load(key)  # type: ignore[no-untyped-call]
        return entry[2] if entry and entry[:2] == (self._source_stamp, key) else None


class _CompilationNotice(event.Listener):
    """Tells the user, once, why a first run is slow."""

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
