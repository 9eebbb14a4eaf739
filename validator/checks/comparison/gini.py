"""The difference in Gini between each challenger and the champion."""

from collections.abc import Iterator

from validator.checks.comparison.gaps import gini_gap, gini_in_words
from validator.checks.presenting import sentences
from validator.declaration import CHALLENGER, ECONOMICS, OUTCOMES, RULE, check
from validator.performance.models import discrimination, known_ranking
from validator.results import Block, Cell, Table, Unit, conclusion, index, lead, say
from validator.stats.ranking import delong_p_value
from validator.study import Study


@check("comparison.gini", say("Difference in Gini"), needs=[CHALLENGER, OUTCOMES])
def gini(study: Study) -> Iterator[Block]:
    """Show each challenger's Gini less the champion's, with its interval and DeLong's p-value."""
    champion, known, draws = study.spec.champion, study.reviewed.known, discrimination(study, study.headline)
    rows: list[list[Cell]] = []
    for name in study.spec.challengers:
        new, old = (known_ranking(study, study.headline, model) for model in (name, champion))
        p = delong_p_value(new, old, known.outcome, known.design)
        delong = study.measure("delong_p", p, Unit.P_VALUE, model=name, sample=study.headline)
        ginis = (index(draws[model].gini.estimate) for model in (name, champion))
        rows.append([name, *ginis, gini_gap(study, name), delong])

    verdict = sentences(*(gini_in_words(study, name) for name in study.spec.challengers))
    yield lead(verdict)
    if not (ECONOMICS.met(study) and RULE.met(study)):
        unpriced = say(
            "Without economics and an approval rule the models cannot be "
            "compared in money, so no promotion is proposed."
        )
        yield conclusion(sentences(say("The champion is {model}.", model=champion), verdict, unpriced))
    yield Table(
        title=study.reviewed.caption(say("Gini of each challenger against {champion}", champion=champion)),
        columns=[
            say("Challenger"),
            say("Its Gini"),
            say("Champion's Gini"),
            say("Difference, points"),
            say("DeLong's p-value"),
        ],
        rows=rows,
        note=say("This is not rated: a challenger is judged in money."),
    )
