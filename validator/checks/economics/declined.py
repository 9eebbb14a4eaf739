from collections.abc import Iterator

import numpy as np

from validator.checks.presenting import sentences
from validator.decisions.approvals import deployed_approvals
from validator.decisions.book import loan_book, profit_range
from validator.declaration import OUTCOMES, RULE, check
from validator.results import (
    Block,
    Cell,
    Table,
    Text,
    Unit,
    Value,
    conclusion,
    count,
    lead,
    percent,
    say,
    say_count,
)
from validator.stats.approval import default_rate_range
from validator.study import Study


@check("economics.declined", say("Applicants with no outcome"), needs=[RULE, OUTCOMES])
def declined(study: Study) -> Iterator[Block]:
    loans = study.reviewed
    unknown = np.isnan(loans.outcome)
    yield study.measure("rows_without_outcome", int(unknown.sum()), Unit.COUNT, sample=study.headline)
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

    with_money = bool(study.portfolio.pricing)
    rows: list[list[Cell]] = []
    for model in study.models:
        approved = deployed_approvals(study, model)
        row: list[Cell] = [
            model,
            study.measure(
                "approved_without_outcome", approved[unknown].sum(), Unit.COUNT, model=model, sample=study.headline
            ),
            *map(percent, default_rate_range(loans.outcome, approved * loans.weight)),
        ]
        if with_money:
            row += [
                study.measure(metric, value, Unit.MONEY, model=model, sample=study.headline)
                for metric, value in zip(
                    ("profit_worst_case", "profit_best_case"), profit_range(loan_book(study), approved), strict=True
                )
            ]
        rows.append(row)

    verdict = say_count(
        "In {sample}, {count} row ({share}) has no outcome. It counts in approval rates, and never as a good loan.",
        "In {sample}, {count} rows ({share}) have no outcome. They count in approval rates, and never as good loans.",
        int(unknown.sum()),
        sample=study.reviewed.phrase,
        share=percent(float(unknown.mean())),
    )
    yield lead(
        sentences(
            verdict,
            say(
                "Of the rows with no outcome, {model} approves {approved}.",
                model=study.models[0],
                approved=count(deployed_approvals(study, study.spec.champion)[unknown].sum()),
            ),
        )
    )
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
        columns=columns + ([say("Profit, worst case"), say("Profit, best case")] if with_money else []),
        rows=rows,
    )
