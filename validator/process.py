"""Settings of the whole process that a library call must change for a while, and then leave as it found them."""

import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from threading import Lock
from typing import Any


class SharedSetting:
    """A change to the process that lasts while any thread is inside it: the first makes it, and the last undoes it.

    Were each thread to save and restore the setting itself, one could save the other's change and restore that.
    """

    def __init__(self, change: Callable[[], AbstractContextManager[object]]) -> None:
        self._change, self._undo, self._lock, self._users = change, ExitStack(), Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._undo.enter_context(self._change())
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._undo.close()


def _limit_to_one_thread() -> Any:
    """Keep numerical libraries to one thread from now on, and return the object that lifts the limit."""
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1)


@contextmanager
def _limit_held_by_own_thread() -> Iterator[None]:
    """Keep numerical libraries to one thread, with the limit set and lifted by a thread of its own."""
    # threadpoolctl lets only the thread that set OpenBLAS's limit lift it, and the first caller may not be the last.
    with ThreadPoolExecutor(1) as holder:
        limit = holder.submit(_limit_to_one_thread).result()
        yield
        holder.submit(limit.restore_original_limits).result()


KEEPING_WARNING_FILTERS = SharedSetting(warnings.catch_warnings)
"""Restores the warning filters, which libraries change from several threads at once and can leave changed."""
_PROCESS_WIDE_LIMIT = SharedSetting(_limit_held_by_own_thread)
"""Keeps numerical libraries to one thread while any caller is inside it."""


@contextmanager
def repeatable_sums() -> Iterator[None]:
    """Keep numerical libraries to one thread, since the order in which they add depends on how many they have."""
    # Some libraries have one limit for the process, and others one for each calling thread.
    with KEEPING_WARNING_FILTERS, _PROCESS_WIDE_LIMIT, _limit_to_one_thread():
        yield
