"""A synthetic portfolio with a scorecard champion and a LightGBM challenger.

Four faults are planted for the dossier to find:

- Overdrafts rise in the out-of-time year, and defaults with them. The scorecard has no such factor, so its PD is
  too low there and it approves loans that lose money.
- The source of `overdraft_days`, which the challenger uses, is empty for the first half-year.
- The scorecard's factor `age` adds nothing to the others, and its bins overlap.
- The challenger is somewhat overfitted.
"""

from pathlib import Path

from validator.demo.loans import simulate_loans
from validator.demo.models import fit_boosting, scorecard_pd
from validator.errors import Problems
from validator.spec import read_spec

SPEC_FILE = Path(__file__).with_name("validation.toml")
"""The path of the demo's spec."""


def input_files() -> dict[str, bytes]:
    """The spec, the scored loans and the challenger, by file name."""
    spec, loans = read_spec(SPEC_FILE, Problems()), simulate_loans()
    boosted, trees = fit_boosting(loans, spec)
    pds = {"pd_scorecard": scorecard_pd(loans, spec).round(5), "pd_boosting": boosted.round(8)}
    return {
        SPEC_FILE.name: SPEC_FILE.read_bytes(),
        "synthetic_loans.csv": loans.assign(**pds).to_csv(index=False, lineterminator="\n").encode(),
        "boosting.txt": trees.encode(),
    }
