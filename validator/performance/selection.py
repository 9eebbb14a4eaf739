"""Whether outcomes exist only for the loans that some rule approved, and which rule that was."""

import math
from dataclasses import dataclass

import numpy as np

from validator.loans import Loans
from validator.performance.open_loans import open_loans_doubt
from validator.performance.relative_risk import comparable_risk, relative_risk, risk_spread
from validator.results import Message, say
from validator.stats.arrays import Floats, divide, sum_by, weighted_mean
from validator.stats.distribution import Distribution
from validator.stats.truncation import Uptake
from validator.study import Study, shared

_FEWEST_LOANS = 50
"""The fewest applicants, and loans with an outcome, among which a selection is sought."""
_TAIL_STARTS = 0.98
"""The quantile from which scores count as the very riskiest."""
_THINNED_TO = 0.7
"""The most that may be left of those for a selection to be sought in the scores."""
_NARROWER = 0.95
"""The most that may be left of the spread of risk for the scores to show a selection."""
_FEWEST_DECLINED = 0.01
"""The least share of the loans that must lack an outcome while others of their period have one."""
_TELLING_AUC = 0.65
"""How well a score must tell, within a period, who lacks an outcome, for those loans to count as declined."""
_DECIDING_AUC = 0.97
"""How well a model must tell who was declined to be taken for the rule, though it shows no single cut-off."""
_SKEW_OF_A_CUT = 1.2
"""The power of the narrowing that a model's own cut-off costs its Gini, as it skews the scores too (by simulation)."""
_CLEAR_LINK = 4.0
"""The standard errors by which the link between a score and a missing outcome must stand out."""
BENT_BY_MODEL = say("Only the loans that {model} approved have an outcome. That bends other models' PDs.")
"""The doubt about the PDs of every model but the one that picked the loans."""


@dataclass(frozen=True)
class Selection:
    """How the loans with an outcome were picked from the applicants."""

    model: str | None
    """The model whose cut-off or ranking picked them; None for some other rule, such as an older score."""
    share: float
    """The share of the applicants that have an outcome. It is an estimate where the declined ones are absent."""
    absent: bool
    """Whether the declined applicants are absent from the data, so that the selection shows only in the scores."""
    uptakes: dict[str, Uptake]
    """How the loans with an outcome spread along each model's ranking of the applicants."""
    within_periods: dict[str, Uptake]
    """The same along each model's comparable risk, where the declined applicants are there to show each period's."""

    def chance(self, study: Study, loans: Loans, model: str) -> Floats:
        """Each of these other loans' relative chance of being picked, for a figure of this model."""
        ranker = self.model or model
        risk = study.portfolio.scores[ranker].risk if self.absent else comparable_risk(study, ranker)
        return self.within_periods[ranker].chance(risk[loans.rows])

    def narrowing(self, model: str) -> float:
        """The factor by which the selection narrows the spread of risk that the model can tell apart."""
        uptake = self.within_periods[model]
        return (
            uptake.narrowing**_SKEW_OF_A_CUT
            if model == self.model
            else max(uptake.narrowing, uptake.narrowing_of_a_cut)
        )

    def unseen_narrowing(self, model: str) -> float:
        """The part of that factor that `chance` cannot reproduce, as the rule knew what the scores do not."""
        return 1.0 if self.model else self.narrowing(model) / self.within_periods[model].narrowing


@shared
def selection(study: Study) -> Selection | None:
    """How the loans under review came to have an outcome. None unless the risky ones were declined."""
    earlier = study.reference if study.reference is not study.reviewed else None
    return selection_among(study, study.reviewed, earlier)


def selection_doubt(study: Study, model: str) -> Message | None:
    """Why the model's PDs may not match the outcomes under review though they are right for all applicants."""
    found = selection(study)
    if found is None or found.model == model:
        return None
    if found.model is None:
        return say("Only approved loans have an outcome, and the approvals drew on more than this model knows.")
    return BENT_BY_MODEL.given(model=found.model)


@shared
def selection_among(study: Study, loans: Loans, others: Loans | None = None) -> Selection | None:
    """The selection of these loans: seen in those that lack an outcome, or else in a risky end that `others` have."""
    if not study.models or len(loans) < _FEWEST_LOANS:
        return None
    return _from_missing_outcomes(study, loans) or (None if others is None else _from_scores(study, loans, others))


def _from_missing_outcomes(study: Study, loans: Loans) -> Selection | None:
    """The selection that shows in the riskier loans' lacking an outcome. Those of a period with none are not ripe."""
    if not _FEWEST_LOANS <= len(loans.known) < len(loans):
        return None
    calendar = study.portfolio.calendar
    if calendar:
        has_outcomes = np.bincount(calendar.codes[loans.known.rows], minlength=len(calendar.labels)) > 0
        loans = loans.where(has_outcomes[calendar.codes[loans.rows]])
    missing, weight = np.isnan(loans.outcome), loans.design.weight
    period = calendar.codes[loans.rows] if calendar else np.zeros(len(loans), np.intp)
    surprise = missing - divide(sum_by(period, weight * missing, 1), sum_by(period, weight, 1))[period]
    spread = weighted_mean(surprise**2, weight)
    if not spread >= _FEWEST_DECLINED or len(loans.known) < _FEWEST_LOANS:
        return None
    uptakes, aucs = _uptakes(study, loans, loans.known, len(loans)), {}
    for model, uptake in uptakes.items():
        place = np.searchsorted(uptake.scores, study.portfolio.scores[model].risk[loans.rows])
        rank = (uptake.applicants[place] + uptake.applicants[place + 1]) / 2
        link = weight * surprise * (rank - 0.5)
        if link.sum() > _CLEAR_LINK * math.sqrt(loans.design.variance(link)):
            aucs[model] = 0.5 + link.mean() / spread
    if max(aucs.values(), default=0) < _TELLING_AUC:
        return None
    best = max(aucs, key=lambda model: (uptakes[model].cut is not None, round(aucs[model], 3)))
    decided = uptakes[best].cut is not None or aucs[best] >= _DECIDING_AUC
    if not decided and open_loans_doubt(study):
        return None
    within_periods = uptakes | {
        model: _uptake(risk, loans, loans.known, len(loans))
        for model in study.models
        if (risk := relative_risk(study, model)) is not None
    }
    share = loans.known.weight.sum() / loans.weight.sum()
    return Selection(best if decided else None, share, False, uptakes, within_periods)


def _from_scores(study: Study, kept: Loans, applicants: Loans) -> Selection | None:
    """The selection that shows in the kept loans' lacking the risky end of the applicants' scores."""
    if len(applicants) < _FEWEST_LOANS:
        return None
    if not any(_has_thin_tail(score.risk, applicants, kept) for score in study.portfolio.scores.values()):
        return None
    uptakes = _uptakes(study, applicants, kept, 1 / (1 / kept.design.units + 1 / applicants.design.units))
    # A good year also empties the risky end, but it moves the scores without narrowing them.
    truncated = [
        model
        for model, uptake in uptakes.items()
        if uptake.lacks_risky_end
        and risk_spread(study, model, kept) < _NARROWER * risk_spread(study, model, applicants)
    ]
    if not truncated:
        return None
    best = max(truncated, key=lambda model: (uptakes[model].cut is not None, uptakes[model].gap))
    # A rule that is not one model's cut-off thins the risky end of every sound model. A fault in one model does not.
    if uptakes[best].cut is None and any(uptake.gap < uptakes[best].gap / 3 for uptake in uptakes.values()):
        return None
    model = None if uptakes[best].cut is None else best
    return Selection(model, min(1, 1 / uptakes[best].safe_end), True, uptakes, uptakes)


def _has_thin_tail(risk: Floats, applicants: Loans, kept: Loans) -> bool:
    """Whether the kept loans are short of the very riskiest scores: a quick test that spares most sorts."""
    edge = np.quantile(risk[applicants.rows], _TAIL_STARTS, method="lower")
    before, after = (weighted_mean(risk[side.rows] >= edge, side.weight) for side in (applicants, kept))
    return after < _THINNED_TO * before


def _uptakes(study: Study, applicants: Loans, kept: Loans, size: float) -> dict[str, Uptake]:
    """How the kept loans spread along each model's ranking of the applicants."""
    return {model: _uptake(study.portfolio.scores[model].risk, applicants, kept, size) for model in study.models}


def _uptake(risk: Floats, applicants: Loans, kept: Loans, size: float) -> Uptake:
    """How the kept loans spread along one ranking of the applicants."""
    first, second = (
        Distribution.of(risk[side.rows], side.weight if side.design.weighted else None) for side in (applicants, kept)
    )
    return Uptake.of(first, second, size)
