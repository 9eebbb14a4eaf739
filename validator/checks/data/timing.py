"""The check that no information is dated after the loan's own date."""

from collections.abc import Iterator

import numpy as np

from validator.checks.presenting import flagged_items, rates_on_each_side
from validator.declaration import DATES, Need, check
from validator.results import Block, Cell, Message, Table, Unit, count, first_few, lead, say
from validator.stats.arrays import Flags, Floats, Ints
from validator.study import Concern, Study, Trial

_INFORMATION_DATES = Need(
    lambda study: study.portfolio.information_lags,
    say("No column says when the information was recorded."),
    "data.information_dates",
)
"""The need for columns that say when a loan's information was recorded."""
_FROM_THE_FUTURE = Concern(
    limit="late_information",
    title=say("Information is dated after the decision"),
    observation=say("In {rows} of the rows ({value}), {item} is later than the loan's own date."),
    action=say("Rebuild those features as they stood on the day of the decision, and refit the models."),
    cause="leak",
)
"""The concern that information is dated after the lending decision."""


@check(
    "data.timing",
    say("Information dated after the decision"),
    needs=[_INFORMATION_DATES, DATES],
    limits=["late_information"],
)
def timing(study: Study) -> Iterator[Block]:
    """Tests the share of rows in which each date of information is later than the decision."""
    calendar = study.portfolio.calendar
    assert calendar
    rows: list[list[Cell]] = []
    shares = []
    for name, lag in study.portfolio.information_lags.items():
        late, doubt = _late_rows(calendar.moment, lag)
        trial = Trial(_FROM_THE_FUTURE, doubt=doubt, details={"rows": count(late.sum())})
        share = study.measure("late_information", late.mean(), Unit.PERCENT, item=name, trial=trial)
        rates = rates_on_each_side(study, late)
        delay = count(np.median(lag[late])) if late.any() and not study.portfolio.people.are_few(late) else None
        rows.append([name, count(np.isnan(lag).sum()), count(late.sum()), share, delay, *rates])
        shares.append(share)

    late_columns = flagged_items(shares)
    wording = (
        say("Some loans were scored on information from after the decision, as dated by {names}.")
        if late_columns
        else say("No more information is dated after the decision than the policy allows.")
    )
    doubt = next((share.doubt for share in shares if share.doubt), None)
    yield lead(doubt if doubt and not late_columns else wording.given(names=first_few(late_columns)))
    yield Table(
        title=say("Dates of information against the date of the loan"),
        columns=[
            say("Column"),
            say("Undated"),
            say("Late"),
            say("Share"),
            say("Median delay, days"),
            say("Default rate if late"),
            say("Default rate otherwise"),
        ],
        rows=rows,
    )


def _late_rows(decided: Ints, lag: Floats) -> tuple[Flags, Message | None]:
    """Which rows' information is dated after the decision, and the reason if that cannot be told of the others."""
    late = lag > 0
    if np.isnan(lag).all():
        return late, say("The column holds no dates.")
    if late.mean() > 0.5:
        day = decided.astype("datetime64[D]")
        month = day.astype("datetime64[M]")
        after_month = lag >= ((month + 1).astype("datetime64[D]") - day).astype(np.float64)
        if (day == month).all() and (late & ~after_month).mean() > 0.5:
            return after_month, say("The loans are dated by month only, so information of that month may be in time.")
    return late, None
