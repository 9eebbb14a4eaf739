"""The chart of a live test's gain as it stood at each look."""

import math

import numpy as np

from validator.checks.comparison.gaps import deciding_gap, swapped_gap
from validator.checks.comparison.live_gap import at_every_look
from validator.checks.presenting import ZERO_LINE, interval_series, sentences
from validator.decisions.arms import arms_among, change_between, in_arm, ripe_applicants
from validator.decisions.pooling import decided_differently
from validator.results import Axis, Chart, Unit, say
from validator.stats.arrays import Flags
from validator.study import Study

_MOST_LOOKS = 12
"""The most points in time at which the gain is read."""


def looks_chart(study: Study, challengers: list[str]) -> Chart:
    """A chart of each challenger's gain as it stood after each period, read as it is for the proposal."""
    loans, calendar, ripe = study.reviewed, study.portfolio.calendar, ripe_applicants(study)
    period = calendar.codes[loans.rows] if calendar else np.zeros(len(loans), np.intp)
    on_swapped = [name for name in challengers if deciding_gap(study, name) is swapped_gap(study, name)]
    counted = {name: ripe & decided_differently(study, name) if name in on_swapped else ripe for name in challengers}
    ends, series = _looks(study, counted), [ZERO_LINE]
    for name in challengers:
        looks = {
            place: arms
            for place, end in enumerate(ends)
            if (arms := arms_among(study, name, loans, ripe & (period <= end)))
        }
        gains = (
            at_every_look(study, arms, change_between(study, name, arms).among(counted[name]))
            for arms in looks.values()
        )
        series.append(interval_series(study, "points", list(looks), gains, model=name))
    labels = [calendar.labels[end] if calendar else loans.title for end in ends]
    return Chart(
        title=say("Gain over {champion} as the live test went on", champion=study.spec.champion),
        x=Axis(label=say("Last period included") if calendar else None, categories=labels),
        y=Axis(label=say("Difference in profit"), unit=Unit.MONEY),
        series=series,
        note=sentences(
            say("Each look is scaled to all the applicants under review. The intervals hold at all looks at once."),
            say("For {models}, applicants whom the champion decides alike are left out.", models=on_swapped)
            if on_swapped
            else None,
        ),
        decisive=True,
    )


def _looks(study: Study, counted: dict[str, Flags]) -> list[int]:
    """The periods after which the gain is read. Between any two, each arm has booked enough of the counted people."""
    loans, calendar = study.reviewed, study.portfolio.calendar
    if not calendar:
        return [0]
    booked = (
        loans.where(rows & in_arm(study, arm, loans)).known
        for name, rows in counted.items()
        for arm in (study.spec.champion, name)
    )
    steps = [(arm.rows, calendar.codes[arm.rows]) for arm in booked if len(arm)]
    is_end = study.portfolio.people.apart(steps, len(calendar.labels) + 1)[1:]
    first, periods = (
        max(codes.min() for _, codes in steps),
        np.unique(calendar.codes[loans.rows][ripe_applicants(study)]),
    )
    last_booked = max(codes.max() for _, codes in steps)
    ends = [*(end for end in periods.tolist() if first <= end < last_booked and is_end[end]), int(periods[-1])]
    return ends[:: -math.ceil(len(ends) / _MOST_LOOKS)][::-1]
