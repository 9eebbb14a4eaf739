"""Synthetic scored loans of any size, with a spec that turns every chapter on."""

from contextlib import AbstractContextManager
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

{challengers}
[stability]
frequency = "month"

[economics]
interest_rate = 0.24
funding_rate = 0.10
operating_cost = 0.02
lgd = 0.60
illustrative = true
{money}"""
_PLAIN_MONEY = """
[rule]
kind = "approval_rate"
rate = 0.85
"""
_REAL_MONEY = """\
default_curve = { 12 = 0.4, 24 = 0.75, 36 = 0.92, 60 = 1 }
prepayment_rate = 0.12
discount_rate = 0.08

[models.challenger.economics]
interest_rate = [[0.02, 0.18], [0.05, 0.22], [0.1, 0.26], [1, 0.3]]
max_amount = [[0.05, 40000], [1, 15000]]

[rule]
kind = "cutoff"
pd = 0.12
segment = "channel"
cutoffs = { broker = 0.1 }
hard_declines = { policy = "feature_000 > 2" }
review = { pd = 0.16, cost = 25, acceptance_rate = 0.4 }
"""


@dataclass(frozen=True)
class Workload:
    """One feature in eight is text, one in five has gaps, and one in thirty drifts over the three years."""

    rows: int = 307_511
    features: int = 120
    format: Literal["parquet", "csv", "xlsx"] = "parquet"
    weights: bool = False
    rows_per_borrower: int = 1
    text_heavy: bool = False
    """Three features in four are text."""
    years: int = 3
    regions: int = 12
    challengers: int = 1
    lending: Literal["plain", "back-test", "live"] = "plain"
    """The last two have declines with no amount, a 12-month target, a strategy, and the challenger's own prices."""

    def spec_path(self, cache: Path) -> Path:
        """Where it is kept. The name changes with this file, so that stale data is never timed."""
        recipe = sha256(Path(__file__).read_bytes()).hexdigest()[:8]
        return cache / "-".join(map(str, [*astuple(self), recipe])) / "validation.toml"

    def write(self, cache: Path) -> None:
        spec = self.spec_path(cache)
        spec.parent.mkdir(parents=True, exist_ok=True)
        chunks = map(self._chunk, range(0, self.rows, _CHUNK_ROWS))
        first = next(chunks)
        writer = {"parquet": ParquetWriter, "csv": CSVWriter, "xlsx": _Workbook}[self.format]
        with writer(spec.with_name(f"loans.{self.format}"), first.schema) as file:
            file.write_table(first)
            for chunk in chunks:
                file.write_table(chunk)
        design = ['weight = "weight"'] * self.weights + ['borrower = "borrower"'] * (self.rows_per_borrower > 1)
        design += ["horizon = 12"] * (self.lending != "plain") + ['arm = "arm"'] * (self.lending == "live")
        names, money = self._names, _PLAIN_MONEY if self.lending == "plain" else _REAL_MONEY
        # The spec comes last: where it exists, the data is whole.
        challengers = "".join(f'[models.{name}]\npd = "pd_{name}"\n' for name in self._challengers)
        keys = {"features": names, "factors": names[:_FACTORS], "design": "\n".join(design), "challengers": challengers}
        spec.write_text(_SPEC.format(format=self.format, money=money, **keys))

    @property
    def _challengers(self) -> list[str]:
        return ["challenger", *(f"challenger_{number}" for number in range(2, self.challengers + 1))]

    @property
    def _names(self) -> list[str]:
        return [f"feature_{number:03}" for number in range(self.features)]

    def _chunk(self, start: int) -> pa.Table:
        rng = np.random.default_rng(start)
        rows = min(_CHUNK_ROWS, self.rows - start)
        loan_id = np.arange(start, start + rows)
        borrower = loan_id // self.rows_per_borrower
        in_chunk = borrower - borrower[0]
        day = rng.integers(0, self.years * 365, rows)
        columns = {}
        seen_by_champion, unseen = np.zeros(rows), np.zeros(rows)
        for number, name in enumerate(self._names):
            latent = rng.normal(size=rows) + (number % 30 == 13) * day / 1000
            if number < _FACTORS:
                seen_by_champion += (0.36 - 0.02 * number) * latent
            elif number < 3 * _FACTORS:
                unseen += 0.08 * latent
            gaps = rng.random(rows) < 0.05 * (1 + number % 7) if number % 5 == 4 else None
            columns[name] = pa.array(_observed(latent, number, self.text_heavy and number % 4 > 0), mask=gaps)

        log_odds = seen_by_champion + unseen - 2.85
        personal = rng.normal(0, 0.3, rows)[in_chunk]
        columns |= {
            "loan_id": loan_id,
            "issued": np.datetime64("2021-01-01") + day,
            "sample": rng.choice(["train", "test"], rows, p=[0.6, 0.4])[in_chunk],
            "amount": rng.lognormal(9, 0.6, rows).round(-1),
            "term_months": rng.choice([6, 12, 24, 36, 48, 60], rows),
            "region": rng.choice([f"region {number}" for number in range(self.regions)], rows),
            "channel": rng.choice(["branch", "online", "broker"], rows),
            "defaulted": rng.binomial(1, expit(log_odds + personal)),
            "pd_champion": expit(seen_by_champion - 2.72),
        }
        columns |= {f"pd_{name}": expit(log_odds + rng.normal(0, 0.2, rows)) for name in self._challengers}
        if self.weights:
            columns["weight"] = rng.choice([1.0, 2.5, 10.0], rows, p=[0.6, 0.3, 0.1])
        if self.rows_per_borrower > 1:
            columns["borrower"] = borrower
        return pa.table(columns if self.lending == "plain" else self._with_declines(columns, rng))

    def _with_declines(self, columns: dict, rng: np.random.Generator) -> dict:
        """The columns with an arm, and with no outcome or amount for those whom the strategy declines."""
        is_tested = rng.random(len(columns["amount"])) < 0.1 * (self.lending == "live")
        pd = np.where(is_tested, columns["pd_challenger"], columns["pd_champion"])
        is_accepted = (pd <= 0.16) & (rng.random(len(pd)) < 0.4)
        passes = (pd <= np.where(columns["channel"] == "broker", 0.1, 0.12)) | is_accepted
        is_declined = ~passes | (columns["feature_000"].to_numpy() > 2)
        hidden = {name: pa.array(columns[name], mask=is_declined) for name in ("defaulted", "amount")}
        return columns | hidden | {"arm": np.where(is_tested, "challenger", "champion")}


class _Workbook(AbstractContextManager["_Workbook"]):
    """Like Arrow's writers, for a table of one chunk."""

    def __init__(self, path: Path, schema: pa.Schema) -> None:
        self._path = path

    def write_table(self, table: pa.Table) -> None:
        table.to_pandas().to_excel(self._path, index=False, engine="xlsxwriter")

    def __exit__(self, *details: object) -> None:
        return None


def _observed(latent: np.ndarray, number: int, text: bool) -> np.ndarray:
    """A feature as a lender would store it: a label, a count, an amount or a ratio."""
    if text or number % 8 == 7:
        levels = 3 + number // 4
        labels = np.array([f"level {level}" for level in range(levels)])
        return labels[np.digitize(latent, np.linspace(-2, 2, levels - 1))]
    if number % 8 == 3:
        return np.exp(0.7 * latent).astype(int)
    if number % 8 == 1:
        return np.exp(10 + 0.6 * latent).round(2)
    return latent.round(6)
