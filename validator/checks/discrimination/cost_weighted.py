"""Measures of ranking that weigh errors by their cost."""

from collections.abc import Iterator, Sequence

import numpy as np

from validator.checks.presenting import value_of
from validator.declaration import MODELS, OUTCOMES, NotRunError, check
from validator.performance.models import auc_statistic, discrimination, known_ranking
from validator.results import Block, Measure, Table, Unit, index, lead, say
from validator.stats.cost_measures import expected_maximum_profit, h_measure
from validator.stats.estimate import Estimate
from validator.study import Study

_ROUNDING_ERROR = 1e-12
"""The difference under which two models' measures count as equal."""


@check("discrimination.cost_weighted", say("Ranking weighted by cost"), needs=[MODELS, OUTCOMES])
def cost_weighted(study: Study) -> Iterator[Block]:
    """Test whether the model with the best AUC still leads by amount, H-measure and expected maximum profit."""
    known, amount = study.reviewed.known, study.portfolio.amount
    if not known.rarer_outcomes:
        raise NotRunError(say("The sample under review does not hold both defaults and good loans."), "data.target")
    orders = [known_ranking(study, study.headline, model) for model in study.models]
    classes = [order.classes(known.outcome, known.weight) for order in orders]

    def column(metric: str, unit: Unit, values: Sequence[Estimate | float]) -> list[Measure]:
        return [
            study.measure(metric, value, unit, model=model, sample=study.headline)
            for model, value in zip(study.models, values, strict=True)
        ]

    columns = []
    if amount is not None:
        statistics = [auc_statistic(order, known.outcome, known.design, amount[known.rows]) for order in orders]
        by_amount = [auc.with_interval() for auc, _ in study.bootstrap(study.headline).draws(statistics)]
        columns.append((say("AUC by amount"), column("amount_weighted_auc", Unit.INDEX, by_amount)))
    columns.append((say("H-measure"), column("h_measure", Unit.INDEX, [h_measure(*weights) for weights in classes])))
    columns.append((say("EMP"), column("emp", Unit.FINE, [expected_maximum_profit(*weights) for weights in classes])))

    auc = [discrimination(study, study.headline)[model].auc.estimate for model in study.models]
    first = int(np.argmax(auc))
    dissent = [
        title
        for title, measures in columns
        if any(value_of(rival) > value_of(measures[first]) + _ROUNDING_ERROR for rival in measures)
    ]
    if len(study.models) == 1:
        wording = say("{model} has an H-measure of {h} and an expected maximum profit of {emp} for each unit lent.")
    elif np.ptp(auc) < _ROUNDING_ERROR and not dissent:
        wording = say("The models have the same AUC, and none beats {model} when errors are weighted by their cost.")
    elif dissent:
        wording = say("No model has a higher AUC than {model}, but another leads on {measures}.")
    else:
        wording = say("{model} has the highest AUC, and no model beats it when errors are weighted by their cost.")
    yield lead(wording.given(model=study.models[first], measures=dissent, h=columns[-2][1][0], emp=columns[-1][1][0]))
    yield Table(
        title=study.reviewed.caption(say("Cost-weighted measures")),
        columns=[say("Model"), say("AUC"), *(title for title, _ in columns)],
        rows=[
            [model, index(auc[row]), *(measures[row] for _, measures in columns)]
            for row, model in enumerate(study.models)
        ],
        note=say(
            "EMP is the expected maximum profit for each unit lent, on its authors' economics and at the best cut-off: "
            "it says nothing of the deployed rule."
        ),
    )
