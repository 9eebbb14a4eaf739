"""The difference in profit at every approval rate."""

from collections.abc import Iterator

import numpy as np

from validator.checks.comparison.differences import whole_gap
from validator.checks.comparison.wording import POOLED
from validator.checks.presenting import APPROVAL_AXIS, ZERO_LINE, interval_series, measure_for, profit_caveat, sentences
from validator.checks.unknowns import stop_in_words, unknown_caveat
from validator.decisions.approvals import approval_rate, deployed_approvals
from validator.decisions.arms import is_tested_live
from validator.decisions.declines import has_declines
from validator.decisions.inference import reject_inference
from validator.decisions.rules import APPROVAL_RATES, profit_curves, shown_rates
from validator.declaration import CHALLENGER, ECONOMICS, OUTCOMES, RULE, NotRunError, check
from validator.results import Axis, Block, Chart, Message, Series, Unit, exact, first_few, lead, say
from validator.stats.arrays import Flags, ratio
from validator.stats.draws import Draws, clear_of_zero_jointly
from validator.stats.estimate import Estimate
from validator.study import Study

_SHORTEST_STRETCH = 3
"""The fewest successive approval rates at which a challenger must be clearly ahead, or behind, to be reported.

The band is read at a hundred points, so it clears zero here and there by chance.
"""


@check("comparison.curve", say("Difference along the approval range"), needs=[CHALLENGER, ECONOMICS, OUTCOMES, POOLED])
def curve(study: Study) -> Iterator[Block]:
    """Show over which approval rates each challenger earns clearly more, or less, than the champion."""
    if has_declines(study) and not reject_inference(study):
        raise NotRunError(say("What the declined applicants would have earned can be neither measured nor estimated."))
    curves, gaps, verdicts = profit_curves(study), {}, []
    for name in study.spec.challengers:
        draws = list(map(Draws.gain_over, curves[name].realised, curves[study.spec.champion].realised))
        gaps[name] = [point.with_interval() for point in draws]
        low, high = np.array([gap.between(study.tail) for gap in gaps[name]]).T
        firm = clear_of_zero_jointly(draws, study.spec.confidence)
        ahead, behind = low > 0, high < 0
        seen = _stretches(ahead, ahead) + _stretches(behind, behind)
        verdicts.append(_result_in_words(name, _stretches(ahead, firm), _stretches(behind, firm), seen))
        measure = measure_for(study, name, unit=Unit.PERCENT)
        for metric, clear in (("range_ahead", ahead), ("range_behind", behind)):
            measure(metric, ratio(clear[1:-1].sum(), len(clear[1:-1])))
    yield lead(sentences(*verdicts, stop_in_words(study)))
    yield from profit_caveat(study)
    yield from unknown_caveat(study)
    yield _chart(study, gaps)


def _stretches(clear: Flags, firm: Flags) -> list[Message]:
    """In words, the runs of approval rates over which the gap in profit clears zero, somewhere beyond chance."""
    starts, stops = np.flatnonzero(np.diff(np.r_[0, clear, 0])).reshape(-1, 2).T
    return [
        say(
            "from {low}% to {high}%", low=exact(APPROVAL_RATES[start] * 100), high=exact(APPROVAL_RATES[stop - 1] * 100)
        )
        for start, stop in zip(starts, stops, strict=True)
        if stop - start >= _SHORTEST_STRETCH and firm[start:stop].any()
    ]


def _result_in_words(name: str, ahead: list[Message], behind: list[Message], seen: list[Message]) -> Message:
    """Sentences on the approval rates at which a challenger is clearly ahead of the champion, or behind it."""
    if ahead and behind:
        wording = say("At equal approval rates, {model} is clearly ahead {ahead}, and clearly behind {behind}.")
    elif ahead:
        wording = say("At equal approval rates, {model} is clearly ahead {ahead}, and nowhere clearly behind.")
    elif behind:
        wording = say("At equal approval rates, {model} is clearly behind {behind}, and nowhere clearly ahead.")
    elif seen:
        wording = say(
            "At equal approval rates, the band of {model} clears zero {seen}, "
            "but by no more than chance would bring somewhere along the range."
        )
    else:
        wording = say("At no stretch of approval rates is {model} clearly ahead or behind.")
    elsewhere = say("Elsewhere the band clears zero by no more than chance would bring somewhere along the range.")
    return sentences(
        wording.given(model=name, ahead=first_few(ahead, 3), behind=first_few(behind, 3), seen=first_few(seen, 3)),
        elsewhere if 0 < len(ahead) + len(behind) < len(seen) else None,
    )


def _chart(study: Study, gaps: dict[str, list[Estimate]]) -> Chart:
    """A chart of each challenger's gain over the champion at each approval rate."""
    champion = study.spec.champion
    series = [ZERO_LINE]
    for name, gap in gaps.items():
        points = np.intersect1d(shown_rates(study, name), shown_rates(study, champion))
        series.append(interval_series(study, "line", APPROVAL_RATES[points], map(gap.__getitem__, points), model=name))
    if RULE.met(study):
        rate = approval_rate(study, deployed_approvals(study, champion))
        series.append(Series(style="guide", x=[rate], label=say("Champion's deployed rate")))
        series += [
            Series(
                style="marker",
                x=[approval_rate(study, deployed_approvals(study, name))],
                y=[whole_gap(study, name)],
                model=name,
                label=say("Under the deployed rules"),
            )
            for name in gaps
            if not is_tested_live(study, name)
        ]
    return Chart(
        title=study.reviewed.caption(say("Gain over {champion} at each approval rate", champion=champion)),
        x=APPROVAL_AXIS,
        y=Axis(
            label=say("Estimated difference in profit") if has_declines(study) else say("Difference in profit"),
            unit=Unit.MONEY,
        ),
        series=series,
        note=say(
            "Along a line, both models approve the same share by a single cut-off; under the deployed rules they need "
            "not, so a ring can lie off its line. The band holds for each rate on its own."
        ),
        decisive=True,
    )
