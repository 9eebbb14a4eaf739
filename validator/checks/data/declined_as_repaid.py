"""The check that declined applicants are not recorded as loans that were repaid."""

from collections.abc import Iterator

import numpy as np

from validator.declaration import MODELS, OUTCOMES, check
from validator.loans import Loans
from validator.results import Block, Unit, conclusion, count, lead, say
from validator.stats.arrays import Flags, Floats
from validator.study import Concern, Study, Trial

_AS_REPAID = Concern(
    limit="declined_as_repaid",
    title=say("Declined applicants seem to be recorded as repaid"),
    observation=say(
        "In {sample}, none of the {rows} applicants ({value}) that {picker} puts last has defaulted, though the "
        "others do. They were probably declined, and so had no loan to default on."
    ),
    action=say("Leave the outcome of a declined applicant empty, and validate again."),
)
"""The concern that applicants who never had a loan count as good loans."""
_NEAREST_SHARE = 0.2
"""The share of the other loans, the riskiest, that must default more than those loans do on average."""


@check(
    "data.declined_as_repaid",
    say("Declined applicants recorded as repaid"),
    needs=[OUTCOMES, MODELS],
    limits=["declined_as_repaid"],
)
def declined_as_repaid(study: Study) -> Iterator[Block]:
    """Tests that the applicants whom a model declines, or ranks riskiest, are not free of defaults."""
    known = study.reviewed.known
    rows, picker = max(((_spotless(study, known, model), model) for model in study.models), key=lambda pair: pair[0])
    trial = Trial(_AS_REPAID, details={"rows": count(rows), "picker": picker})
    share = study.measure("declined_as_repaid", rows / len(known), Unit.PERCENT, sample=study.headline, trial=trial)
    yield share
    if share.finding:
        yield lead(share.finding.observation)
        yield conclusion(share.finding.observation)
    else:
        yield lead(say("Nothing suggests that declined applicants are recorded as repaid."))


def _spotless(study: Study, loans: Loans, model: str) -> int:
    """How many loans the model declines, or else ranks riskiest, if none has defaulted and chance cannot explain it."""
    defaulted, decisions = loans.outcome == 1, study.portfolio.recorded_decisions
    if not defaulted.any():
        return 0
    if model in decisions and not defaulted[declined := ~decisions[model][loans.rows]].any():
        rows = int(declined.sum())
    else:
        rows = _run_beyond_defaults(study.portfolio.scores[model].risk[loans.rows], defaulted)
    rate_of_others, draws = defaulted.sum() / (len(loans) - rows), rows * loans.design.units / len(loans)
    return rows if rate_of_others < 1 and (1 - rate_of_others) ** draws < study.evidence_rules.certain_by_chance else 0


def _run_beyond_defaults(risk: Floats, defaulted: Flags) -> int:
    """How many loans are riskier than every default; 0 if defaults fade out before them, as under a reversed score."""
    others = risk <= risk[defaulted].max()
    nearest = others & (risk >= np.quantile(risk[others], 1 - _NEAREST_SHARE))
    return int((~others).sum()) if defaulted[nearest].mean() > defaulted[others].mean() else 0
