"""The difference in Gini between each challenger and the champion."""

from collections.abc import Iterator

from validator.checks.comparison.differences import gini_gap
from validator.checks.comparison.wording import COMPARABLE, gini_in_words
from validator.checks.presenting import sentences
from validator.declaration import CHALLENGER, ECONOMICS, OUTCOMES, check
from validator.performance.models import discrimination, known_ranking
from validator.performance.selection import selection
from validator.results import Block, Cell, Message, Table, Text, Unit, conclusion, index, lead, say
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
    tilt = _tilt_in_words(study)
    yield lead(sentences(verdict, tilt))
    if not (ECONOMICS.met(study) and COMPARABLE.met(study)):
        yield conclusion(sentences(say("The champion is {model}.", model=champion), verdict, tilt))
    elif tilt:
        yield Text(message=tilt, role="caveat", placement="sign_off")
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


def _tilt_in_words(study: Study) -> Message | None:
    """A sentence on whom the difference in Gini favours, where only approved loans have an outcome."""
    if not (selected := selection(study)):
        return None
    if selected.model == study.spec.champion and study.portfolio.arm is None:
        return say("Gini is measured on the champion's approvals alone, which favours a challenger.")
    return say("Gini is measured on past approvals alone, which favours the model least like the rule that made them.")
