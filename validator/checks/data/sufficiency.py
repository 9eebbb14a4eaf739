from collections.abc import Iterator

import numpy as np

from validator.checks.presenting import sentences
from validator.declaration import check
from validator.loans import Loans
from validator.performance.models import known_ranking
from validator.results import (
    SAMPLE_TITLES,
    Block,
    Cell,
    Figure,
    Measure,
    Table,
    Unit,
    conclusion,
    count,
    lead,
    percent,
    say,
)
from validator.stats.arrays import ratio
from validator.stats.estimate import normal_quantile
from validator.stats.proportions import group_rates
from validator.stats.ranking import auc_influence
from validator.study import Concern, Study, Trial

_FEW_DEFAULTS = Concern(
    limit="defaulted_borrowers",
    title=say("There are too few defaults to validate on"),
    observation=say("Defaulted borrowers in {sample}: {value}."),
    action=say("Pool more periods, or rely on the low-default bounds."),
)
_FEW_PER_FACTOR = Concern(
    limit="defaults_per_factor",
    title=say("The model has many factors for its defaults"),
    observation=say("{model} was fitted on {value} defaulted borrowers for each factor."),
    action=say("Use fewer factors, or develop on a longer history."),
)
_MISSED = 0.2


@check(
    "data.sufficiency", say("Whether there are enough defaults"), limits=["defaulted_borrowers", "defaults_per_factor"]
)
def sufficiency(study: Study) -> Iterator[Block]:
    found = {sample: (_defaulters(study, sample), *_precision(study, sample)) for sample in study.samples}
    defaulters, gini, level = found[study.headline]
    if defaulters.rating == "green":
        wording = say(
            "With {defaulters} defaulted borrowers, {sample} measures Gini to within {gini} points, "
            "and is likely to detect a relative error of {level} in the mean PD."
        )
    else:
        wording = say(
            "Defaulted borrowers in {sample}: {defaulters}. That is too few, or good "
            "loans are too few, to conclude on ranking or calibration."
        )
    verdict = wording.given(defaulters=defaulters, sample=study.reviewed.phrase, gini=gini, level=level)
    per_factor = list(_per_factor(study))
    yield lead(sentences(verdict, *(one.finding.observation for one in per_factor if one.finding)))
    if defaulters.rating != "green":
        yield conclusion(verdict, "caveat")
    yield from per_factor
    rows: list[list[Cell]] = [
        [SAMPLE_TITLES[sample], count(study.samples[sample].defaults), *figures] for sample, figures in found.items()
    ]
    yield Table(
        title=say("What each sample can resolve"),
        columns=[
            say("Sample"),
            say("Defaults"),
            say("Defaulted borrowers"),
            say("Gini, to within (points)"),
            say("Smallest error in mean PD that would show"),
        ],
        rows=rows,
    )


def _defaulted_borrowers(loans: Loans) -> int:
    return int((loans.known.design.by_unit(loans.known.outcome) > 0).sum())


def _defaulters(study: Study, sample: str) -> Measure:
    loans = study.samples[sample]
    defaulters = _defaulted_borrowers(loans)
    trial = Trial(_FEW_DEFAULTS, min(defaulters, loans.rarer_outcomes)) if sample == study.headline else None
    return study.measure("defaulted_borrowers", defaulters, Unit.COUNT, sample=sample, trial=trial)


def _precision(study: Study, sample: str) -> tuple[Figure, Figure]:
    known, reach = study.samples[sample].known, normal_quantile(study.tail)
    if not known.rarer_outcomes:
        return study.figure(np.nan, Unit.POINTS), percent(np.nan)
    _, influence = auc_influence(known_ranking(study, sample, study.spec.champion), known.outcome, known.design)
    observed = group_rates(known.outcome, known.design)
    detectable = (reach + normal_quantile(_MISSED)) * ratio(np.sqrt(observed.variance[0]), observed.rate[0])
    return study.figure(2 * reach * np.sqrt(known.design.variance(influence)), Unit.POINTS), percent(detectable)


def _per_factor(study: Study) -> Iterator[Measure]:
    if "train" not in study.samples:
        return
    for model in study.models:
        if factors := study.spec.models[model].all_factors:
            each = _defaulted_borrowers(study.samples["train"]) / len(factors)
            yield study.measure(
                "defaults_per_factor", each, Unit.NUMBER, model=model, sample="train", trial=Trial(_FEW_PER_FACTOR)
            )
