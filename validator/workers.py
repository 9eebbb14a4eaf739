"""The threads that a run's tasks are shared among."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

T = TypeVar("T")
R = TypeVar("R")
Progress = Callable[[str, int, int], None]
"""A function that is told of progress: a label, the steps done and the steps in all."""

_LARGEST_REUSED_BYTES = 33_000_000
"""The size of an array that is made and freed at the start, so that glibc reuses memory up to that size."""


class Workers:
    """Runs pure tasks on threads and returns their results in order, so that the number of threads changes nothing."""

    def __init__(self, jobs: int | None = None, progress: Progress | None = None) -> None:
        self.jobs = jobs or os.cpu_count() or 1
        self.report = progress or (lambda label, done, total: None)
        # glibc hands freed arrays back to the system, to be faulted in again for the next column, until it has
        # seen one as large as this freed. That would be a quarter of the work on features.
        np.empty(_LARGEST_REUSED_BYTES, np.uint8)

    def map(self, task: Callable[[T], R], items: Sequence[T], label: str) -> list[R]:
        """Run the task on each item, on this machine, and report progress under the label."""
        results: list[R] = []
        with ThreadPoolExecutor(self.jobs) as pool:
            for result in pool.map(task, items):
                results.append(result)
                self.report(label, len(results), len(items))
        return results

    def spread(self, task: Callable[[T], R], items: Sequence[T], label: str) -> list[R]:
        """Like `map`, for tasks that read features and return small tables. A cluster runs these on its workers."""
        return self.map(task, items, label)
