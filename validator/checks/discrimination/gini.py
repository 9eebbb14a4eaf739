from collections.abc import Iterator

from validator.checks.presenting import sentences, thinned_curve
from validator.declaration import OUTCOMES, check
from validator.performance.models import discrimination, in_sample_doubt, known_ranking
from validator.results import (
    SAMPLE_TITLES,
    Axis,
    Block,
    Cell,
    Chart,
    Measure,
    Message,
    Series,
    Table,
    Unit,
    conclusion,
    lead,
    say,
)
from validator.stats.estimate import percentile_estimate
from validator.stats.ranking import cumulative_from_riskiest
from validator.study import Concern, Study, Trial

_WEAK = Concern(
    limit="gini",
    cause="weak_ranking",
    title=say("The model ranks poorly"),
    observation=say("On {sample}, {model} has a Gini of {value:full}."),
    action=say("Redevelop the model, or restrict its use to where it is shown to rank well."),
)
_REVERSED = Concern(
    limit="gini",
    cause="weak_ranking",
    title=say("The model ranks the wrong way round"),
    observation=_WEAK.observation,
    action=say("Check the score's declared direction and which label marks a default. Nothing has been flipped."),
)


@check("discrimination.gini", say("Gini, AUC and KS"), needs=[OUTCOMES], limits=["gini"])
def gini(study: Study) -> Iterator[Block]:
    rows: list[list[Cell]] = []
    headline: list[Measure] = []
    for model in study.models:
        for sample, loans in study.samples.items():
            draws = discrimination(study, sample)[model]
            concern = _REVERSED if percentile_estimate(draws.gini).between(study.tail)[1] < 0 else _WEAK
            trial = (
                Trial(concern, loans.rarer_outcomes, doubt=in_sample_doubt(study)) if sample == study.headline else None
            )
            ginis = study.measure(
                "gini", percentile_estimate(draws.gini), Unit.INDEX, model=model, sample=sample, trial=trial
            )
            auc = study.measure("auc", percentile_estimate(draws.auc), Unit.INDEX, model=model, sample=sample)
            ks = study.measure("ks", percentile_estimate(draws.ks), Unit.INDEX, model=model, sample=sample)
            rows.append([model, SAMPLE_TITLES[sample], ginis, auc, ks])
            if trial:
                headline.append(ginis)

    verdict = _verdict(study, headline)
    yield lead(verdict)
    yield conclusion(verdict)
    yield Table(
        title=say("Ranking power of each model"),
        columns=[say("Model"), say("Sample"), say("Gini"), say("AUC"), say("KS")],
        rows=rows,
        groups=1,
    )
    if study.reviewed.rarer_outcomes:
        yield from _curves(study)


def _verdict(study: Study, ginis: list[Measure]) -> Message:
    sample = study.reviewed.phrase
    if not study.reviewed.rarer_outcomes:
        return say("Gini is undefined, because {sample} does not hold both defaults and good loans.", sample=sample)
    champion, *others = ginis
    first = say("On {sample}, {model} has a Gini of {gini:full}.", sample=sample, model=study.models[0], gini=champion)
    if others:
        first = say(
            "On {sample}, {model} has a Gini of {gini:full}, against {others}.",
            sample=sample,
            model=study.models[0],
            gini=champion,
            others=[say("{value} for {model}", value=one, model=one.model or "") for one in others],
        )
    faults = [
        (say("The ranking of {models} is too weak."), _WEAK),
        (say("The ranking of {models} runs the wrong way round."), _REVERSED),
    ]
    return sentences(
        first,
        *(
            wording.given(models=models)
            for wording, concern in faults
            if (models := [one.model or "" for one in ginis if one.finding and one.finding.title == concern.title])
        ),
    )


def _curves(study: Study) -> Iterator[Chart]:
    known = study.reviewed.known
    roc, cap = list[Series](), list[Series]()
    for model in study.models:
        good, bad = known_ranking(study, study.headline, model).classes(known.outcome, known.weight)
        for series, across in ((roc, good), (cap, good + bad)):
            x, y = thinned_curve(cumulative_from_riskiest(across), cumulative_from_riskiest(bad))
            series.append(Series(style="line", x=x, y=y, model=model, label=model))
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
