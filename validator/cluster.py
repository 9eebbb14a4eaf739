"""The work on each feature, spread over a Dask cluster. Each worker reads the columns of its own tasks."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any, TypeVar

from validator.errors import InputError
from validator.loaders.sources import is_parquet
from validator.spec import Data
from validator.workers import Workers

T = TypeVar("T")
R = TypeVar("R")

_SECONDS_TO_CONNECT = 5
_SECONDS_WITHOUT_WORKERS = 30
_MUST_MATCH = ("credit-validator", "numpy", "scipy", "pyarrow", "optbinning")


class Cluster(Workers):
    """Resampling and all else that needs only the scores stays on this machine's threads."""

    def __init__(self, client: Any, local: Workers) -> None:
        super().__init__(local.jobs, local.report)
        self._client = client

    def spread(self, task: Callable[[T], R], items: Sequence[T], label: str) -> list[R]:
        import cloudpickle
        from distributed import KilledWorker, wait

        # Submitted, not scattered: the scheduler then holds a copy, and can hand it out again if a worker is lost.
        shipped = self._client.submit(cloudpickle.loads, cloudpickle.dumps(task), pure=False)
        futures = [self._client.submit(_call, shipped, item, pure=False) for item in items]
        waiting, last_seen = set(futures), time.monotonic()
        try:
            while waiting:
                try:
                    with self._client.as_current():
                        waiting = wait(waiting, timeout=1, return_when="FIRST_COMPLETED").not_done
                except TimeoutError:
                    last_seen = time.monotonic() if self._client.nthreads() else last_seen
                    if time.monotonic() - last_seen > _SECONDS_WITHOUT_WORKERS:
                        raise InputError(
                            "--scheduler: the cluster has lost all its workers. Start some, and run again."
                        ) from None
                self.report(label, len(futures) - len(waiting), len(futures))
            results: list[R] = self._client.gather(futures)
        except (OSError, KilledWorker, CancelledError) as error:
            raise InputError(
                f"--scheduler: the cluster failed during the run ({type(error).__name__}). See its logs."
            ) from None
        return results


def _call(task: Callable[[T], R], item: T) -> R:
    return task(item)


def _versions() -> dict[str, str]:
    return {name: version(name) for name in _MUST_MATCH}


def refuse_unshared(data: Data, *, in_memory: bool) -> None:
    """Any other source is read whole on this machine, and would have to be sent to every worker."""
    files = [path for path in (data.path, *data.sample_files.values(), data.score_file) if path]
    if in_memory or not all(map(is_parquet, files)):
        raise InputError("--scheduler needs the loans as Parquet, at a path that the workers can read too.")


@contextmanager
def connected(address: str, local: Workers) -> Iterator[Cluster]:
    try:
        import dask
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs Dask. Install this package with its extra: pip install '.[cluster]'"
        ) from None

    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        try:
            client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError, TypeError):
            raise InputError(
                f"--scheduler: no Dask scheduler answers at {address}. Check the address, like tcp://HOST:8786."
            ) from None
        with client:
            _check_workers(client, address)
            yield Cluster(client, local)


def _check_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=_SECONDS_TO_CONNECT)
        found = client.run(_versions)
    except TimeoutError:
        raise InputError(f"--scheduler: the scheduler at {address} has no workers. Start some.") from None
    except (ImportError, RuntimeError):
        raise InputError(
            "--scheduler: the workers cannot import `validator`. Install it in their environment."
        ) from None
    own = _versions()
    for worker, theirs in found.items():
        if differing := [f"{name} {theirs[name]} (here {own[name]})" for name in own if theirs[name] != own[name]]:
            raise InputError(
                f"--scheduler: the worker {worker} has {', '.join(differing)}, so figures could differ. Align them."
            )
