"""Gini, AUC and KS on each sample, with the ROC and CAP curves."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from validator.checks.discrimination.history import as_history, is_history, recovered_on
from validator.checks.presenting import about_models, measure_for, per_model, sentences
from validator.decisions.booked import booking_model
from validator.declaration import MODELS, OUTCOMES, check
from validator.loans import Loans, Sample
from validator.performance.gini_change import gini_of, widened
from validator.performance.latest import period_item
from validator.performance.models import discrimination, in_sample_doubt, known_ranking
from validator.performance.selection import selection
from validator.results import (
    Axis,
    Block,
    Cell,
    Chart,
    Measure,
    Message,
    Series,
    Table,
    Unit,
    caveat,
    conclusion,
    lead,
    percent,
    say,
)
from validator.stats.arrays import Floats, Ints
from validator.stats.estimate import Estimate
from validator.stats.ranking import Ranking, cumulative_from_riskiest
from validator.stats.separation import high_gini
from validator.study import Concern, Study, Trial

_WEAK = Concern(
    limit="gini",
    cause="weak_ranking",
    title=say("The model ranks poorly"),
    observation=say("On {sample}, {model} has a Gini of {value:full}."),
    action=say(
        "Redevelop the model, or restrict its use to where it is shown to rank well. If the data holds only approved "
        "loans, first add the declined applicants, with no outcome: a cut-off lowers Gini by itself."
    ),
)
"""The concern that a model's Gini is too low."""
_WEAK_ON_APPLICANTS = replace(
    _WEAK,
    observation=say("Even allowing for the declined applicants, {model} has a Gini of {value:full} on {sample}."),
    action=say("Redevelop the model, or restrict its use to where it is shown to rank well."),
)
"""The concern that a model's Gini is too low, beyond what the selection of the loans explains."""
_REVERSED = replace(
    _WEAK,
    title=say("The model ranks the wrong way round"),
    action=say("Check the score's declared direction and which label marks a default. Nothing has been flipped."),
)
"""The concern that a model ranks the wrong way round: its Gini is clearly negative."""
_UNKNOWN_APPLICANTS = say(
    "The loans stop at a cut-off, which lowers Gini by itself. "
    "Add the declined applicants, with no outcome, to settle it."
)
"""The doubt on a low Gini, where nothing shows how many applicants the declared cut-off turned down."""
_MOST_NARROWING = 2.5
"""The factor by which a strict cut-off, one that approves a fifth of the applicants, narrows the spread of risk."""
_CURVE_POINTS = 120
"""The most points with which a ROC or CAP curve is drawn."""


@check("discrimination.gini", say("Gini, AUC and KS"), needs=[MODELS, OUTCOMES], limits=["gini"])
def gini(study: Study) -> Iterator[Block]:
    """Test whether each model ranks the loans under review well enough, and the right way round."""
    rows: list[list[Cell]] = []
    shown: dict[str, Measure] = {}
    rated: dict[str, Measure] = {}
    for model in study.models:
        for name, sample in study.samples.items():
            measure = partial(study.measure, unit=Unit.INDEX, model=model, sample=name)
            draws = discrimination(study, name)[model]
            estimate = draws.gini.with_interval()
            if sample is study.reviewed:
                shown[model], rated[model] = _rate(study, model, estimate)
                cell = shown[model]
            else:
                cell = measure("gini", estimate)
            auc, ks = measure("auc", draws.auc.with_interval()), measure("ks", draws.ks.with_interval())
            rows.append([model, sample.title, cell, auc, ks])

    verdict = _result_in_words(study, shown, rated)
    yield lead(verdict)
    # The front page quotes no figure that rests on a handful of defaults, or on one weight.
    if _has_evidence(study) or not study.reviewed.rarer_outcomes or any(gini.flagged for gini in rated.values()):
        yield conclusion(verdict)
    if truncation := _truncation_in_words(study):
        yield conclusion(truncation, "caveat")
        yield caveat(truncation)
    yield Table(
        title=say("Ranking power of each model"),
        columns=[say("Model"), say("Sample"), say("Gini"), say("AUC"), say("KS")],
        rows=rows,
        groups=1,
    )
    yield from rated.values()
    if study.reviewed.rarer_outcomes:
        yield from _curves(study)


def _has_evidence(study: Study) -> bool:
    """Whether the loans under review hold enough defaults, and even enough weights, for a Gini to mean something."""
    loans = study.reviewed
    return loans.rarer_outcomes >= study.rating_rule.min_defaults and not loans.design.is_dominated


def _rate(study: Study, model: str, estimate: Estimate) -> tuple[Measure, Measure]:
    """The Gini under review, and the measure that is rated: the same, unless a selection may be what makes it low."""
    measure, sample, found = measure_for(study, model, unit=Unit.INDEX), study.reviewed, selection(study)
    narrowing = found.narrowing(model) if found else _MOST_NARROWING if booking_model(study) else None
    concern = _REVERSED if estimate.between(study.tail)[1] < 0 else _WEAK
    trial = Trial(concern, sample.rarer_outcomes, doubt=in_sample_doubt(study))
    rated = measure("gini", estimate, trial=trial)
    if 0 < sample.rarer_outcomes < study.rating_rule.min_defaults:
        # The bootstrap is too narrow here, but a clear failure must still count.
        cautious = high_gini(estimate.value, sample.known.outcome, sample.known.design)
        cautious = widened(cautious, narrowing) if narrowing and estimate.value > 0 else cautious
        failure = measure("cautious_gini", cautious, trial=replace(trial, exact=True))
        return rated, failure if failure.flagged else rated
    if narrowing and rated.rating != "green" and estimate.value > 0:
        metric, doubt = ("applicant_gini", trial.doubt) if found else ("best_case_gini", _UNKNOWN_APPLICANTS)
        trial = replace(trial, concern=_WEAK_ON_APPLICANTS, doubt=doubt)
        rated = measure(metric, widened(estimate, narrowing), trial=trial)
    else:
        metric, narrowing = "gini", 1.0

    def on_span(span: Sample) -> Measure:
        on_recent = replace(trial, defaults=span.rarer_outcomes, screening=True, details={"sample": span.phrase})
        return measure(metric, widened(gini_of(study, model, span), narrowing), item=period_item(span), trial=on_recent)

    if rated.flagged and (recent := recovered_on(study, model, sample, on_span)):
        judged = estimate if metric == "gini" else widened(estimate, narrowing)
        rated = measure(metric, judged, trial=as_history(trial, recent))
    return rated if metric == "gini" else measure("gini", estimate), rated


def _truncation_in_words(study: Study) -> Message | None:
    """Sentences on who has an outcome, and on what that does to the Ginis and to calibration; None if all have."""
    found = selection(study)
    selector = found.model if found else booking_model(study)
    if not (found or selector):
        return None
    if found and not found.absent:
        who = say(
            "Outcomes exist only for approved loans, and cover {share} of the applicants.", share=percent(found.share)
        )
    elif selector:
        who = say("The scores stop at a cut-off, so outcomes exist only for approved loans.")
    else:
        who = say("The riskiest applicants are largely missing, probably because they were declined.")
    others = [model for model in study.models if model != selector]
    if not selector:
        effect = say("This selection truncates the sample: it lowers Gini, and may bend calibration.")
    elif others:
        effect = say("This truncation lowers the Gini of {model} most, and bends the calibration of {others}.")
    else:
        effect = say("This truncation lowers the Gini of {model}, whose cut-off made the selection.")
    return sentences(who, effect.given(model=selector or "", others=others))


def _result_in_words(study: Study, ginis: dict[str, Measure], rated: dict[str, Measure]) -> Message:
    """Sentences on each model's Gini on the sample under review, and on any that ranks poorly or in reverse."""
    sample = study.reviewed.phrase
    if not study.reviewed.rarer_outcomes:
        return say("Gini is undefined, because {sample} does not hold both defaults and good loans.", sample=sample)
    champion, *others = study.models
    if others:
        first = say("On {sample}, {model} has a Gini of {gini:full}, against {others}.", others=per_model(ginis)[1:])
    else:
        first = say("On {sample}, {model} has a Gini of {gini:full}.")

    def models_with(concern: Concern) -> list[str]:
        return [model for model, gini in rated.items() if gini.finding and gini.finding.title == concern.title]

    on_all = {model: gini.bare() for model, gini in rated.items() if gini.metric == "applicant_gini"}
    return sentences(
        first.given(sample=sample, model=champion, gini=ginis[champion]),
        say("On all applicants it would be about {ginis}.", ginis=per_model(on_all)) if on_all else None,
        about_models(say("The ranking of {models} is too weak."), models_with(_WEAK)),
        about_models(say("The ranking of {models} runs the wrong way round."), models_with(_REVERSED)),
        about_models(
            say("The ranking of {models} was too weak in the past, and has recovered."),
            [model for model, gini in rated.items() if is_history(gini)],
        ),
    )


def _curves(study: Study) -> Iterator[Chart]:
    """The ROC and the CAP chart."""
    known = study.reviewed.known
    roc, cap = list[Series](), list[Series]()
    for model in study.models:
        order = known_ranking(study, study.headline, model)
        good, bad = order.classes(known.outcome, known.weight)
        for series, across in ((roc, good), (cap, good + bad)):
            x, y = cumulative_from_riskiest(across), cumulative_from_riskiest(bad)
            corners = _corners_shown(known, order, x + y)
            series.append(Series(style="line", x=_blurred(x[corners], known), y=y[corners], model=model, label=model))
    chance = Series(style="guide", x=[0, 1], y=[0, 1], label=say("Chance"))
    perfect = Series(style="dashed", x=[0, bad.sum() / (good + bad).sum(), 1], y=[0, 1, 1], label=say("Perfect"))
    caught = Axis(label=say("Share of defaults"), unit=Unit.PERCENT, span=(0, 1))
    for title, label, series in (
        (say("ROC curve"), say("Share of good loans, riskiest first"), [*roc, chance]),
        (say("CAP curve"), say("Share of all loans, riskiest first"), [*cap, chance, perfect]),
    ):
        yield Chart(
            title=study.reviewed.caption(title),
            x=Axis(label=label, unit=Unit.PERCENT, span=(0, 1)),
            y=caught,
            series=series,
            width="half",
            decisive=True,
        )


def _corners_shown(loans: Loans, order: Ranking, along: Floats) -> Ints:
    """Some of a rising curve's corners to draw it with: evenly spaced `along` it, with enough people between them."""
    corners = np.unique(np.searchsorted(along, np.linspace(0, along[-1], _CURVE_POINTS)).clip(max=len(along) - 1))
    steps = np.searchsorted(corners, np.arange(len(order.values), 0, -1)).clip(1, len(corners) - 1) - 1
    return np.asarray(corners[loans.portfolio.people.apart([(loans.rows, steps[order.level])], len(corners))])


def _blurred(shares: Floats, loans: Loans) -> Floats:
    """Shares of the loans, to the nearest ten people, so that a corner and a grade's edge close by enclose nobody."""
    people = loans.portfolio.people
    steps = max(loans.design.units // people.fewest, 1)
    return shares if people.fewest == 1 else np.round(shares * steps) / steps
