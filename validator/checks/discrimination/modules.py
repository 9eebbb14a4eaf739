"""The Gini of each module of a modular model."""

from collections.abc import Iterator

import numpy as np

from validator.binning.bins import is_ordinary
from validator.checks.grading import models_for, some_model
from validator.checks.presenting import sentences
from validator.declaration import OUTCOMES, check
from validator.results import Block, Cell, Measure, Table, Unit, count, lead, say
from validator.stats.arrays import Floats
from validator.stats.contrasts import delong_gini
from validator.stats.ranking import Ranking
from validator.study import Study

_SUB_SCORES = some_model(lambda model: model.sub_scores, say("No model declares sub-scores."), "models.NAME.sub_scores")
"""The need for a model that declares the scores of its modules."""


@check("discrimination.modules", say("Gini by module"), needs=[_SUB_SCORES, OUTCOMES])
def modules(study: Study) -> Iterator[Block]:
    """Show how well each sub-score ranks, beside the whole model."""
    rows: list[list[Cell]] = []
    readings, reviewed = [], list(study.samples).index(study.headline)
    for model in models_for(study, _SUB_SCORES):
        parts = []
        for name, module in study.spec.models[model].sub_scores.items():
            column = study.portfolio.read_numbers(module.score)
            risk = np.where(
                is_ordinary(column), -column.values if module.higher_is == "safer" else column.values, np.nan
            )
            ginis = list(_ginis(study, model, name, risk))
            scored = ~np.isnan(risk[study.reviewed.known.rows])
            rows.append([model, name, count(scored.sum()), *ginis])
            parts.append(say("{value} for {module}", value=ginis[reviewed], module=name))
        whole = list(_ginis(study, model, None, study.portfolio.scores[model].risk))
        rows.append([model, say("Whole model"), count(len(study.reviewed.known)), *whole])
        readings.append(
            say("{model} has a Gini of {whole}, against {parts}.", model=model, whole=whole[reviewed], parts=parts)
        )
    yield lead(sentences(*readings))
    yield Table(
        title=say("Gini of each module"),
        columns=[
            say("Model"),
            say("Module"),
            say("Loans under review"),
            *(sample.title for sample in study.samples.values()),
        ],
        rows=rows,
        groups=1,
        note=say("A module is measured on the loans that it scores."),
    )


def _ginis(study: Study, model: str, module: str | None, risk: Floats) -> Iterator[Measure]:
    """The Gini of a score on each sample, over the loans that have one."""
    for sample, loans in study.samples.items():
        scored = loans.known.where(~np.isnan(risk[loans.known.rows]))
        gini = delong_gini(Ranking.of(risk[scored.rows]), scored.outcome, scored.design)
        yield study.measure("module_gini", gini, Unit.INDEX, model=model, sample=sample, item=module, of=scored)
