"""Applicants with no outcome, usually because they were declined."""

from collections.abc import Iterator

import numpy as np

from validator.checks.economics.overrides import assumption_tested_in_words
from validator.checks.presenting import measure_for, sentences
from validator.decisions.alike import differ_for_few
from validator.decisions.approvals import deployed_approvals
from validator.decisions.declines import has_declines
from validator.decisions.evidence import shown_profit_range
from validator.decisions.lending import deployed_lending
from validator.declaration import MODELS, OUTCOMES, RULE, check
from validator.performance.selection import selection
from validator.results import Block, Cell, Table, Text, Unit, Value, conclusion, count, lead, percent, say, say_count
from validator.stats.approval import default_rate_range
from validator.study import Study


@check("economics.declined", say("Applicants with no outcome"), needs=[MODELS, RULE, OUTCOMES])
def declined(study: Study) -> Iterator[Block]:
    """Show how many loans have no outcome, and how far they could move each model's bad rate and profit."""
    loans = study.reviewed
    unknown = np.isnan(loans.outcome)
    study.measure("rows_without_outcome", int(unknown.sum()), Unit.COUNT, sample=study.headline)
    recorded = study.portfolio.recorded_decisions.get(study.spec.champion)
    if not unknown.any() and recorded is not None and not recorded[loans.rows].all():
        yield lead(
            say(
                "Every row has an outcome, even those recorded as declined. Confirm where those outcomes come from: "
                "an applicant who got no loan must have an empty outcome, never a good one."
            )
        )
        return
    if not unknown.any():
        warning = say(
            "Every row has an outcome, so the data holds approved loans only. It cannot show how any model treats "
            "the applicants who were turned down: approval rates are shares of past approvals, and a model that "
            "would accept some of those declined is not charged or credited for them."
        )
        yield lead(warning)
        yield conclusion(
            say("The data holds approved loans only, so nothing here shows how the models treat declined applicants."),
            "caveat",
        )
        yield Text(
            message=say("The data holds approved loans only: past declines are not in these figures."),
            role="caveat",
            placement="sign_off",
        )
        return

    rows: list[list[Cell]] = []
    for model in study.models:
        measure = measure_for(study, model)
        approved = deployed_approvals(study, model)
        unseen = measure("approved_without_outcome", approved[unknown].sum(), Unit.COUNT)
        is_shown = not differ_for_few(loans, approved, np.ones(len(loans)))
        rows.append(
            [model, unseen, *map(percent, default_rate_range(loans.outcome, approved * loans.weight * is_shown))]
        )
        if study.spec.is_priced:
            worst, best = shown_profit_range(study, deployed_lending(study, model))
            rows[-1] += [measure("profit_worst_case", worst, Unit.MONEY), measure("profit_best_case", best, Unit.MONEY)]

    verdict = say_count(
        "In {sample}, {count} row ({share}) has no outcome. It counts in approval rates, and never as a good loan.",
        "In {sample}, {count} rows ({share}) have no outcome. They count in approval rates, and never as good loans.",
        int(unknown.sum()),
        sample=study.reviewed.phrase,
        share=percent(float(unknown.mean())),
    )
    champion = study.spec.champion
    by_champion = count(deployed_approvals(study, champion)[unknown].sum())
    approves = say("Of the rows with no outcome, {model} approves {approved}.", model=champion, approved=by_champion)
    like_the_rest = say("Nothing shows that such rows were declined, so money is compared on the others.")
    yield lead(sentences(verdict, None if has_declines(study) else like_the_rest, approves))
    yield from (Text(message=tested) for tested in [assumption_tested_in_words(study)] if tested)
    # The summary tells of a selection already.
    if not (selected := selection(study)) or selected.absent:
        yield conclusion(verdict, "caveat")
    yield Text(message=verdict, role="caveat", placement="sign_off")
    columns: list[Value] = [
        say("Model"),
        say("Approved with no outcome"),
        say("Bad rate, observed"),
        say("If all repay"),
        say("If all default"),
    ]
    yield Table(
        title=study.reviewed.caption(say("What the unknown outcomes could change")),
        columns=columns + ([say("Profit, worst case"), say("Profit, best case")] if study.spec.is_priced else []),
        rows=rows,
    )
