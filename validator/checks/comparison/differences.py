"""The plain differences between a challenger and the champion on the same loans: in money, and in Gini."""

from validator.decisions.earnings import deployed_profit
from validator.decisions.inference import whole_total, with_declined
from validator.decisions.lending import change_at_equal_rate, change_of_model
from validator.performance.models import discrimination
from validator.results import Measure, Unit
from validator.stats.draws import Draws
from validator.study import Study, shared


def profit_gap_draws(study: Study, challenger: str) -> Draws:
    """Bootstrap draws of the challenger's profit less the champion's, on the loans with an outcome."""
    return deployed_profit(study)[challenger].gain_over(deployed_profit(study)[study.spec.champion])


@shared
def whole_gap(study: Study, challenger: str) -> float:
    """The challenger's profit less the champion's, with what is inferred for declined applicants."""
    return with_declined(study, change_of_model(study, challenger), profit_gap_draws(study, challenger)).estimate


@shared
def equal_rate_gap(study: Study, challenger: str) -> float:
    """What the challenger would gain if it approved as many as the champion; the declined count by inference."""
    return whole_total(study, change_at_equal_rate(study, challenger))


@shared
def gini_gap(study: Study, challenger: str) -> Measure:
    """The challenger's Gini less the champion's."""
    draws = discrimination(study, study.headline)
    gap = (draws[challenger].gini - draws[study.spec.champion].gini).with_interval()
    return study.measure("gini_difference", gap, Unit.POINTS, model=challenger, sample=study.headline, signed=True)
