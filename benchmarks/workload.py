"""Synthetic scored loans of any size, with a spec that turns every chapter on."""

from dataclasses import astuple, dataclass
from hashlib import sha256
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
from pyarrow.csv import CSVWriter
from pyarrow.parquet import ParquetWriter
from scipy.special import expit

_CHUNK_ROWS = 500_000
_FACTORS = 12
_SPEC = """\
title = "Benchmark"

[data]
path = "loans.{format}"
synthetic = true
target = "defaulted"
id = "loan_id"
date = "issued"
sample = "sample"
amount = "amount"
term_months = "term_months"
segments = ["region", "channel"]
features = {features}
{design}

[models.champion]
pd = "pd_champion"
factors = {factors}

[models.challenger]
pd = "pd_challenger"

[economics]
interest_rate = 0.24
funding_rate = 0.10
operating_cost = 0.02
lgd = 0.60
illustrative = true

[rule]
kind = "approval_rate"
rate = 0.85
"""


@dataclass(frozen=True)
class Workload:
    """One feature in eight is text, one in five has gaps, and one in thirty drifts over the three years."""

    rows: int = 307_511
    features: int = 120
    format: Literal["parquet", "csv"] = "parquet"
    weights: bool = False
    rows_per_borrower: int = 1

    def spec_path(self, cache: Path) -> Path:
        """Where it is kept. The name changes with this file, so that stale data is never timed."""
        recipe = sha256(Path(__file__).read_bytes()).hexdigest()[:8]
        return cache / "-".join(map(str, [*astuple(self), recipe])) / "validation.toml"

    def write(self, cache: Path) -> None:
        spec = self.spec_path(cache)
        spec.parent.mkdir(parents=True, exist_ok=True)
        chunks = map(self._chunk, range(0, self.rows, _CHUNK_ROWS))
        first = next(chunks)
        writer = {"parquet": ParquetWriter, "csv": CSVWriter}[self.format]
        with writer(spec.with_name(f"loans.{self.format}"), first.schema) as file:
            file.write_table(first)
            for chunk in chunks:
                file.write_table(chunk)
        design = ['weight = "weight"'] * self.weights + ['borrower = "borrower"'] * (self.rows_per_borrower > 1)
        names = self._names
        # The spec comes last: where it exists, the data is whole.
        spec.write_text(
            _SPEC.format(format=self.format, features=names, factors=names[:_FACTORS], design="\n".join(design))
        )

    @property
    def _names(self) -> list[str]:
        return [f"feature_{number:03}" for number in range(self.features)]

    def _chunk(self, start: int) -> pa.Table:
        rng = np.random.default_rng(start)
        rows = min(_CHUNK_ROWS, self.rows - start)
        loan_id = np.arange(start, start + rows)
        borrower = loan_id // self.rows_per_borrower
        in_chunk = borrower - borrower[0]
        day = rng.integers(0, 3 * 365, rows)
        columns = {}
        seen_by_champion, unseen = np.zeros(rows), np.zeros(rows)
        for number, name in enumerate(self._names):
            latent = rng.normal(size=rows) + (number % 30 == 13) * day / 1000
            if number < _FACTORS:
                seen_by_champion += (0.36 - 0.02 * number) * latent
            elif number < 3 * _FACTORS:
                unseen += 0.08 * latent
            gaps = rng.random(rows) < 0.05 * (1 + number % 7) if number % 5 == 4 else None
            columns[name] = pa.array(_observed(latent, number), mask=gaps)

        log_odds = seen_by_champion + unseen - 2.85
        personal = rng.normal(0, 0.3, rows)[in_chunk]
        columns |= {
            "loan_id": loan_id,
            "issued": np.datetime64("2021-01-01") + day,
            "sample": rng.choice(["train", "test"], rows, p=[0.6, 0.4])[in_chunk],
            "amount": rng.lognormal(9, 0.6, rows).round(-1),
            "term_months": rng.choice([6, 12, 24, 36, 48, 60], rows),
            "region": rng.choice([f"region {number}" for number in range(12)], rows),
            "channel": rng.choice(["branch", "online", "broker"], rows),
            "defaulted": rng.binomial(1, expit(log_odds + personal)),
            "pd_champion": expit(seen_by_champion - 2.72),
            "pd_challenger": expit(log_odds + rng.normal(0, 0.2, rows)),
        }
        if self.weights:
            columns["weight"] = rng.choice([1.0, 2.5, 10.0], rows, p=[0.6, 0.3, 0.1])
        if self.rows_per_borrower > 1:
            columns["borrower"] = borrower
        return pa.table(columns)


def _observed(latent: np.ndarray, number: int) -> np.ndarray:
    """A feature as a lender would store it: a label, a count, an amount or a ratio."""
    if number % 8 == 7:
        levels = 3 + number // 4
        labels = np.array([f"level {level}" for level in range(levels)])
        return labels[np.digitize(latent, np.linspace(-2, 2, levels - 1))]
    if number % 8 == 3:
        return np.exp(0.7 * latent).astype(int)
    if number % 8 == 1:
        return np.exp(10 + 0.6 * latent).round(2)
    return latent.round(6)
