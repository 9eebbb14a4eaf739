"""A real scheduler and two worker processes, on loopback."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import validator
from tests.support import loans

_DASK = [sys.executable, "-m", "dask"]
_SPEC = {"replicates": 100, "models": {"m": {"pd": "pd", "factors": ["x1", "x2"]}}, "bins": {"x1": [0], "x2": [0]}}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    meeting_place = ["--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", str(folder / "scheduler.json")]
    commands = [[*_DASK, "scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0", *meeting_place]]
    commands += [
        [*_DASK, "worker", "--no-nanny", "--nthreads", "1", "--dashboard-address", "127.0.0.1:0", *meeting_place]
    ] * 2
    processes = [subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) for command in commands]
    try:
        from distributed import Client

        with Client(scheduler_file=str(folder / "scheduler.json"), timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield json.loads((folder / "scheduler.json").read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture
def spec(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = loans(3000)
    more = {f"extra_{at}": np.roll(table.noise, at) for at in range(1, 9)}
    table.assign(period=table.id % 5, **more).to_parquet("loans.parquet")
    return _SPEC | {
        "data": {"path": "loans.parquet", "target": "y", "id": "id", "sample": "sample", "period": "period"}
    }


def test_the_results_equal_a_local_runs_also_when_a_worker_is_ended(cluster, spec):
    address, workers = cluster
    local = validator.validate(spec).results
    assert not [check.id for check in local.checks if check.state == "failed"]
    remote = validator.validate(spec, scheduler=address).results
    assert [check.reason for check in remote.checks] == [check.reason for check in local.checks]
    assert remote.fingerprint == local.fingerprint

    def end_a_worker_midway(label, done, total):
        if label == "Binning features" and 0 < done < total:
            workers[0].kill()

    again = validator.validate(spec, scheduler=address, progress=end_a_worker_midway).results
    assert workers[0].poll() is not None
    assert again.fingerprint == local.fingerprint


def test_an_unreachable_scheduler_is_named(spec, monkeypatch):
    monkeypatch.setattr("validator.cluster._SECONDS_TO_CONNECT", 0.5)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # Held, and never listening.
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(validator.InputError, match=f"no Dask scheduler answers at {address}"):
            validator.validate(spec, scheduler=address)


def test_only_shared_parquet_is_taken(spec):
    loans(100).to_csv("loans.csv")
    with pytest.raises(validator.InputError, match="needs the loans as Parquet"):
        validator.validate(spec | {"data": {"path": Path("loans.csv"), "target": "y"}}, scheduler="unused")
