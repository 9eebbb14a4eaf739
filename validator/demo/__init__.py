"""A synthetic portfolio with a scorecard champion and a LightGBM challenger.

Four faults are planted for the dossier to find:

- Overdrafts rise in the out-of-time year, and defaults with them. The scorecard has no such factor, so its PD is
  too low there and it approves loans that lose money.
- The source of `overdraft_days` is empty for the first half-year.
- The scorecard's factor `age` adds nothing to the others, and its bins overlap.
- The challenger is somewhat overfitted.
"""

from pathlib import Path

import pandas as pd

from validator.demo.loans import simulate_loans
from validator.demo.models import boosting_pd, scorecard_pd
from validator.errors import InputError, Problems
from validator.spec import Spec, read_spec

SPEC_FILE = Path(__file__).with_name("validation.toml")


def scored_loans(spec: Spec) -> pd.DataFrame:
    loans = simulate_loans()
    return loans.assign(pd_scorecard=scorecard_pd(loans, spec).round(5), pd_boosting=boosting_pd(loans, spec).round(5))


def write_inputs(directory: Path) -> Path:
    """Write the loans and their spec, and return the spec's path. Files that someone has changed are kept."""
    spec = read_spec(SPEC_FILE, Problems())
    assert spec.data.path
    files = {
        directory / SPEC_FILE.name: SPEC_FILE.read_bytes(),
        directory / spec.data.path.name: scored_loans(spec).to_csv(index=False, lineterminator="\n").encode(),
    }
    if others := [path for path, content in files.items() if path.exists() and path.read_bytes() != content]:
        advice = "differs from the demo's own, so it is not overwritten. Remove it, or choose another folder with -o."
        raise InputError(*(f"{path} {advice}" for path in others))
    directory.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        path.write_bytes(content)
    return directory / SPEC_FILE.name
