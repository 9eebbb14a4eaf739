"""A live test: how each arm did, whether the arms are alike, and how the gain has built up."""

from collections.abc import Iterator

import numpy as np

from validator.checks.comparison.arm_balance import (
    arm_names,
    arm_share,
    balance_doubt,
    mix_gaps,
    share_gaps,
    unmeasurable_doubt,
)
from validator.checks.comparison.live_gap import arms_of, holds_few, single_look
from validator.checks.comparison.looks import looks_chart
from validator.checks.comparison.settling import todays_profit
from validator.checks.presenting import measure_for, sentences
from validator.decisions.arms import (
    Arms,
    arm_lending,
    armed_loans,
    in_arm,
    is_tested_live,
    lacks_declined,
)
from validator.decisions.declines import without_outcome
from validator.decisions.evidence import with_later_risk
from validator.decisions.pooling import untaken_share
from validator.declaration import CHALLENGER, Need, check
from validator.results import (
    Block,
    Cell,
    Message,
    Table,
    Text,
    Unit,
    caveat,
    conclusion,
    count,
    lead,
    money,
    percent,
    say,
)
from validator.stats.arrays import Floats
from validator.stats.estimate import Estimate, normal_estimate
from validator.stats.proportions import part_rate
from validator.stats.ranking import Ranking, auc_influence
from validator.study import Study

_LIVE_TEST = Need(lambda study: study.portfolio.arm is not None, say("No live test is declared."), "data.arm")


@check("comparison.live_test", say("The live test"), needs=[CHALLENGER, _LIVE_TEST], limits=["arm_share", "arm_mix"])
def live_test(study: Study) -> Iterator[Block]:
    """Test whether the arms have their intended shares and like applicants, and show how each arm did."""
    challengers = arm_names(study)[1:]
    tested = [name for name in challengers if is_tested_live(study, name)]
    faults = list(filter(None, (balance_doubt(study, name) or unmeasurable_doubt(study, name) for name in challengers)))
    waiting = say(
        "No outcome from the arm of {models} is in the sample under review, so the gain is that of a back-test.",
        models=[name for name in challengers if name not in tested],
    )
    waits = [waiting] if tested != challengers else []
    yield lead(sentences(_design_in_words(study), *(faults[:1] or [_balance_in_words(study)]), *waits))
    yield from map(conclusion, waits)
    yield from (*share_gaps(study).values(), *mix_gaps(study).values())
    if any(arms_of(study, name).shares_vary for name in tested) and not lacks_declined(study):
        yield caveat(say("The arms' shares changed over time, so they are compared within each period that has both."))
    if unbooked := _unbooked_in_words(study):
        yield from (caveat(unbooked), Text(message=unbooked, role="caveat", placement="sign_off"))
    shown = [name for name in tested if not (holds_few(study, arms_of(study, name)) or unmeasurable_doubt(study, name))]
    if shown:
        yield _outcomes_table(study, shown)
    if mix_gaps(study):
        yield _balance_table(study)
    if shown and study.spec.economics:
        today = say("Scaled to all applicants, the arm of {model} earns {profit}.")
        yield conclusion(today.given(model=study.spec.champion, profit=money(todays_profit(study, shown[0]))))
        yield looks_chart(study, shown)


def _design_in_words(study: Study) -> Message:
    """A sentence on how many rows each arm has."""
    loans = armed_loans(study)
    sizes = [
        say("{rows} by {model}", rows=count(in_arm(study, model, loans).sum()), model=model)
        for model in arm_names(study)
    ]
    return say("The live test holds {rows} decisions: {sizes}.", rows=count(len(loans)), sizes=sizes)


def _balance_in_words(study: Study) -> Message:
    """A sentence on arms in which no fault was found."""
    if lacks_declined(study):
        return say("The declined are not in the data, so the arms' shares and mix are taken on trust.")
    if share_gaps(study):
        return say(
            "Their shares and their mix of scores differ from what was intended by no more than chance would bring."
        )
    return say("Their mix of scores differs by no more than chance would bring. No intended shares are stated.")


def _unbooked_in_words(study: Study) -> Message | None:
    """A sentence on the applicants whom their arm's rule approves and who have no outcome, if they are many."""
    wording = say("Of those whom their arm approves, {share} have no outcome. They count as not having taken the loan.")
    return wording.given(share=percent(untaken_share(study))) if untaken_share(study) else None


def _outcomes_table(study: Study, challengers: list[str]) -> Table:
    """A table of each arm's approval rate, bad rate, Gini and profit."""
    first = arms_of(study, challengers[0])
    rows = [_arm_row(study, study.spec.champion, first, first.champion_factor)]
    rows += [
        _arm_row(study, name, arms_of(study, name), arms_of(study, name).challenger_factor) for name in challengers
    ]
    columns = [say("Arm"), say("Rows"), say("Approval rate"), say("Bad rate"), say("Gini of its model")]
    if study.spec.economics:
        columns += [say("Profit for each applicant"), say("Profit on all applicants")]
    return Table(
        title=study.reviewed.caption(say("How each arm did")),
        columns=list(columns),
        rows=rows,
        note=say(
            "The approval rate is the share that got a loan. Each Gini is on that arm's own loans, so the better "
            "model, "
            "which books fewer bad ones, can show the lower. These intervals are for a single look."
        ),
    )


def _arm_row(study: Study, model: str, arms: Arms, factor: Floats) -> list[Cell]:
    """One arm's figures."""
    loans, measure = study.reviewed, measure_for(study, model)
    booked, applicants = loans.where(factor != 0).known, np.nan if lacks_declined(study) else loans.weight.sum()
    bad_rate = part_rate(loans.known.outcome, loans.known.design, factor[loans.known_positions])
    row: list[Cell] = [
        model,
        measure("arm_rows", np.count_nonzero(factor), Unit.COUNT),
        measure(
            "arm_approval_rate", arms.sum_of(factor * ~without_outcome(study) / applicants).clipped(0, 1), Unit.PERCENT
        ),
        measure("arm_default_rate", bad_rate, Unit.PERCENT),
    ]
    gini: Estimate | float = np.nan
    if booked.rarer_outcomes:
        auc, influence = auc_influence(
            Ranking.of(study.portfolio.scores[model].risk[booked.rows]), booked.outcome, booked.design
        )
        gini = normal_estimate(2 * auc - 1, 2 * np.sqrt(booked.design.variance(influence))).clipped(-1, 1)
    row.append(measure("arm_gini", gini, Unit.INDEX))
    if study.spec.economics:
        lending = arm_lending(study, model, factor)
        profit = with_later_risk(study, lending, single_look(study, arms, lending))
        row += [
            measure("arm_profit_per_applicant", profit.scaled(1 / applicants), Unit.MONEY),
            measure("arm_profit", profit, Unit.MONEY),
        ]
    return row


def _balance_table(study: Study) -> Table:
    """A table of each challenger's share of the applicants, and of how far the scores tell the arms apart."""
    champion, intended = study.spec.champion, study.spec.data.arm_shares
    rows: list[list[Cell]] = [
        [
            name,
            study.measure("arm_share", arm_share(study, name), Unit.PERCENT, item=name),
            percent(intended[name]) if name in intended else None,
            share_gaps(study).get(name),
            *(mix_gaps(study).get((name, ranker)) for ranker in (champion, name)),
        ]
        for name in arm_names(study)[1:]
    ]
    return Table(
        title=say("Whether the arms are alike"),
        columns=[
            say("Arm"),
            say("Share"),
            say("Intended"),
            say("Relative gap"),
            say("Mix, by the champion's score"),
            say("Mix, by the challenger's score"),
        ],
        rows=rows,
        note=say(
            "The mix is the Gini with which a score tells the arm from the champion's: above zero, it got the riskier "
            "applicants. These intervals hold at every look."
        ),
    )
